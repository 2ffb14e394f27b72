//! Which mutants are tried and by which tests: reused verdicts, `--since`, batches and doctests.

use crate::measuring::all;
use crate::project::Project;
use serde_json::Value;

/// The mutants of kind `true`, each as its text and status, and `reused` if it is.
fn verdicts(report: &Value) -> String {
    let words = |it: &Value| {
        let reused = if it["reused"] == true { " reused" } else { "" };
        format!("{} {}{reused}", it["text"].as_str().unwrap(), it["status"].as_str().unwrap())
    };
    let forced = all(report, "mutants").iter().filter(|it| it["kind"] == "true");
    Vec::from_iter(forced.map(words)).join(", ")
}

fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert!(text.contains(old), "{old}");
    project.write(file, text.replace(old, new));
}

#[test]
fn a_verdict_is_reused_until_something_that_it_rests_on_changes() {
    let outside = tempfile::NamedTempFile::new().unwrap();
    let mut project = Project::library(
        &r#"const BASE: u8 = 1;
        const STEP: u8 = BASE;
        pub struct Guard;
        fn detour() -> u8 { 1 }
        pub fn a(strays: bool) -> u8 { if strays { detour() } else { 0 } }
        pub fn b(steps: bool) -> u8 { if steps { STEP } else { 0 } }
        pub fn c(reads: bool) -> u64 { if reads { 0 } else { 1 } }
        fn expected() -> u64 { std::fs::read(OUTSIDE).unwrap().len() as u64 }
        #[test] fn first() { assert_eq!(a(false), 0) }
        #[test] fn second() { assert_eq!(b(false), 0) }
        #[test] fn third() { assert!(c(false) >= expected()) }"#
            .replace("OUTSIDE", &format!("{:?}", outside.path())),
    );
    let test = ["test", "--lib", "--mutants", "--html=pages"];
    let after = |old: &str, new: &str| {
        edit(&project, "src/lib.rs", old, new);
        verdicts(&project.json(&test))
    };
    assert_eq!(verdicts(&project.json(&test)), "strays caught, steps caught, reads missed");
    assert_eq!(
        after("pub struct", "// More.\n#[test] fn fourth() {}\npub fn idle() {}\npub struct"),
        "strays caught reused, steps caught reused, reads missed reused"
    );
    // Only the mutant leads to `detour`.
    assert_eq!(
        after("u8 { 1 }", "u8 { 0 }"),
        "strays missed, steps caught reused, reads missed reused"
    );
    std::fs::write(&outside, "1").unwrap();
    assert_eq!(after("u8 = 1", "u8 = 0"), "strays missed reused, steps missed, reads caught");
    assert_eq!(
        after("fourth() {}", "fourth() { assert_eq!(b(false), 0) }"),
        "strays missed reused, steps missed, reads caught reused"
    );

    let none_reused = "strays missed, steps missed, reads caught";
    assert_eq!(
        after("Guard;", "Guard; impl Drop for Guard { fn drop(&mut self) {} }"),
        none_reused
    );
    assert_eq!(verdicts(&project.json(&[&test[..], &["--fresh"]].concat())), none_reused);
    project.write("tests/data", "new");
    project.mcdc(&test).says("no verdict, since `tests/data` has changed");
    project.set("GITHUB_RUN_ID", "2");
    assert_eq!(verdicts(&project.json(&test)).matches("reused").count(), 3);
    project.set("TZ", "Pacific/Apia");
    project.mcdc(&test).says("no verdict, since the environment of the tests has changed");
}

#[test]
fn a_macro_call_that_moves_does_not_take_the_verdict_of_another() {
    let project = Project::library(
        "macro_rules! level { ($on:expr) => { if $on { 1 } else { 0 } } }
        pub fn a(on: bool) -> u8 { level!(on) }
        pub fn b(on: bool) -> u8 { level!(on) }
        #[test] fn both() { assert_eq!(a(false), 0); b(false); }",
    );
    let statuses = || {
        let report = project.json(&["test", "--lib", "--mutants"]);
        let forced = all(&report, "mutants").iter().filter(|it| it["kind"] == "true");
        let line = |it: &Value| it["expansion"]["line"].as_u64().unwrap();
        let mut found = Vec::from_iter(forced.map(|it| (line(it), it["status"] == "caught")));
        found.sort();
        found
    };
    assert_eq!(statuses(), [(2, true), (3, false)]);
    edit(&project, "src/lib.rs", "macro_rules", "\nmacro_rules");
    assert_eq!(statuses(), [(3, true), (4, false)]);
}

#[test]
fn since_skips_old_mutants_unless_something_else_judges_them() {
    let project = Project::library(
        "pub fn a(old: bool) -> u8 { if old { 1 } else { 0 } }
        pub fn b(was: bool) -> u8 { if was { 1 } else { 0 } }
        #[test] fn both() { a(false); assert_eq!([b(false), b(true)], [0, 1]); }",
    );
    project.write(".gitignore", "target\n*.json\nCargo.lock");
    ["init -q", "add -A", "commit -qm one"].iter().for_each(|it| project.git(it));
    edit(&project, "src/lib.rs", "was", "new");
    let test = ["test", "--lib", "--since=HEAD", "--fail-under=mutants=100"];
    project.mcdc(&test).exits(0).says("2 caught, 2 skipped");
    assert_eq!(verdicts(&project.json(&["report", "--since=HEAD"])), "old skipped, new caught");
    project.mcdc(&["report", "--fail-under=mutants=100"]).exits(1).says("it was not tried");
    let saving = project.json(&[&test[..], &["--save-baseline=old.json"]].concat());
    assert_eq!(verdicts(&saving), "old missed, new caught reused");
}

#[test]
fn a_test_that_fails_is_found_among_many_that_pass_or_never_end() {
    let passing = (0..6).map(|n| format!("#[test] fn calm_{n}() {{ count(false); }}\n"));
    let project = Project::library(&format!(
        "pub fn count(far: bool) -> u64 {{ if far {{ u64::MAX }} else {{ 1 }} }}
        pub fn walk(steps: u64) {{ let mut at = 0; while let true = at < steps {{ at += 1 }} }}
        pub fn more() -> bool {{ count(false) > 0 && count(false) < u64::MAX }}
        #[test] fn endless() {{ walk(count(false)) }}
        #[test] fn notices() {{ walk(1); assert!(more()) }}\n{}",
        String::from_iter(passing)
    ));
    let report = project.json(&["test", "--lib", "--mutants"]);
    let far = all(&report, "mutants").iter().find(|it| it["text"] == "far" && it["kind"] == "true");
    assert_eq!(far.unwrap()["test"], "notices");
}

#[test]
fn doctests_catch_what_no_other_test_does() {
    let source = "/// ```
        /// assert_eq!([subject::a(false), subject::b(false)], [0, 0]);
        /// ```
        pub fn a(shared: bool) -> u8 { if shared { 1 } else { 0 } }
        pub fn b(shown: bool) -> u8 { if shown { 1 } else { 0 } }
        /// ```should_panic
        /// subject::c(false);
        /// ```
        pub fn c(calm: bool) { if calm { return } panic!() }
        /// ```
        /// fn main() { subject::d(false); }
        /// ```
        pub fn d(unchecked: bool) -> u8 { if unchecked { 1 } else { 0 } }
        #[test] fn unit() { assert_eq!(a(false), 0) }";
    // From edition 2024 on, rustdoc makes one program of them all.
    for (edition, catcher) in [("2021", "src/lib.rs - a (line 1)"), ("2024", "doctests")] {
        let project = Project::library(source);
        let package = "[workspace]\n[package]\nname = 'subject'";
        project.write("Cargo.toml", format!("{package}\nedition = '{edition}'"));
        let report = project.json(&["test", "--mutants"]);
        assert_eq!(verdicts(&report), "shared caught, shown caught, calm caught, unchecked missed");
        assert_eq!([1, 3].map(|it| &report["mutants"][it]["test"]), ["unit", catcher]);
        edit(&project, "src/lib.rs", "assert_eq!([subject", "drop([subject");
        edit(&project, "src/lib.rs", "], [0, 0])", "])");
        assert_eq!(
            verdicts(&project.json(&["test", "--mutants"])),
            "shared caught reused, shown missed, calm caught, unchecked missed"
        );
    }
}
