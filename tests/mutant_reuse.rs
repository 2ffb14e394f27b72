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

/// Each function `f` has a mutant that is caught while something which its body does not name is 1.
#[test]
fn an_edit_is_followed_through_code_that_has_no_probes_or_is_read_as_text() {
    let function = |name: &str, value: &str| {
        format!(
            "pub fn {name}(by_{name}: bool) -> u8 {{ if by_{name} {{ {value} }} else {{ 0 }} }}
            #[test] fn checks_{name}() {{ assert_eq!({name}(false), 0) }}\n"
        )
    };
    let functions = [
        ("foreign", "helper::first!()"),
        ("text", "shown::second()"),
        ("included", r#"include!("third.in")"#),
        ("generated", r#"include!(concat!(env!("OUT_DIR"), "/fourth.rs"))"#),
    ];
    let project = Project::library(&format!(
        r#"mod shown; const SHOWN: &str = include_str!("shown.rs");
        const A: u8 = 1; const B: u8 = 1; const C: u8 = 1; const D: u8 = 1; {}
        pub fn gated(by_cfg: bool) -> u8 {{ if by_cfg {{ 1 }} else {{ 0 }} }}
        #[cfg(test)] mod tests {{
            #[cfg_attr(all(), test)] fn maybe() {{ assert!(crate::gated(false) < 1) }}
        }}"#,
        String::from_iter(functions.map(|(name, value)| function(name, value)))
    ));
    let helper = Project::library("#[macro_export] macro_rules! first { () => { crate::A } }");
    helper.write("Cargo.toml", "[package]\nname = 'helper'\nedition = '2021'");
    let dependency = format!("[dependencies]\nhelper.path = {:?}", helper.path(""));
    let package = "[workspace]\n[package]\nname = 'subject'\nedition = '2021'";
    project.write("Cargo.toml", format!("{package}\n{dependency}"));
    project.write("src/shown.rs", "pub fn second() -> u8 { crate::B }");
    project.write("src/third.in", "C");
    project.write(
        "build.rs",
        r#"fn main() {
            println!("cargo:rerun-if-changed=build.rs");
            std::fs::write(std::env::var("OUT_DIR").unwrap() + "/fourth.rs", "D").unwrap()
        }"#,
    );
    let run = || verdicts(&project.json(&["test", "--lib", "--mutants"]));
    assert_eq!(run().matches("caught").count(), 5);
    edit(&project, "src/lib.rs", "< 1", "< 2");
    assert_eq!(run().matches("caught reused").count(), 4);
    for (constant, name) in [("B", "text"), ("C", "included"), ("D", "generated"), ("A", "foreign")]
    {
        let old = format!("{constant}: u8 = 1");
        edit(&project, "src/lib.rs", &old, &old.replace('1', "0"));
        let verdicts = run();
        assert!(verdicts.contains(&format!("by_{name} missed")), "{verdicts}");
    }
}

#[test]
fn a_verdict_rests_on_what_a_mutant_lists_and_on_the_tests_in_its_process() {
    let mut project = Project::library(
        r#"use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        static IS_READY: AtomicBool = AtomicBool::new(false);
        pub fn start(lazy: bool) { if lazy { return } IS_READY.store(true, SeqCst) }
        fn size() -> u64 {
            std::fs::read_dir("src").unwrap().flatten().flat_map(|it| it.metadata()).map(|it| it.len()).sum()
        }
        pub fn weight(lists: bool) -> u64 { if lists { size() } else { 0 } }
        #[test] fn a() { start(false) }
        #[test] fn b() { IS_READY.store(true, SeqCst); start(false) }
        #[test] fn c() { start(false); assert!(IS_READY.load(SeqCst)) }
        #[test] fn light() { assert!(weight(false) < 2000) }"#,
    );
    project.set("API_TOKEN", "hunter2");
    let run = || verdicts(&project.json(&["test", "--lib", "--mutants"]));
    assert!(run().ends_with("lists missed"));
    edit(&project, "src/lib.rs", "b() { IS_READY.store(true, SeqCst);", "b() {");
    edit(&project, "src/lib.rs", "fn size", &format!("// {}\nfn size", "-".repeat(2000)));
    assert_eq!(run(), "lazy caught, lists caught");
    assert!(!project.read("target/mcdc/verdicts.json").contains("hunter2"));
}

#[test]
fn no_verdict_is_reused_for_a_program_with_other_features_or_values_of_cfg() {
    let project = Project::empty();
    project.write("Cargo.toml", "[workspace]\n[package]\nname = 'subject'\n[features]\nflat = []");
    project.write(
        "src/main.rs",
        r#"const STEP: u8 = 1 - cfg!(any(feature = "flat", shape = "flat")) as u8;
        fn step(up: bool) -> u8 { if up { STEP } else { 0 } }
        fn main() {}
        #[test] fn level() { assert_eq!(step(false), 0) }"#,
    );
    let run = |shape: &str, features: &str| {
        let flags = format!(r#"--config=build.rustflags=['--cfg', 'shape="{shape}"']"#);
        verdicts(&project.json(&["test", "--mutants", &flags, "--features", features]))
    };
    assert_eq!(
        [run("flat", ""), run("steep", ""), run("steep", "flat")],
        ["up missed", "up caught", "up missed"]
    );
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
