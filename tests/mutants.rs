//! `--mutants`: verdicts as edits would give them, safety, and the gate.

use crate::measuring::all;
use crate::project::{Project, files_under, skip};
use mcdc_system::platform::{Marker, Supervision, Supervisor, run_bounded};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

const LIFT: &str = "pub fn may_move(shut: bool, load: u32) -> bool {
    shut && load < 800
}
#[test] fn empty() { assert!(may_move(true, 0)); }
#[test] fn overloaded() { assert!(!may_move(true, 900)); }
#[test] fn open() { may_move(false, 0); }
";

/// Each as `text kind status`.
fn verdicts(report: &Value) -> Vec<String> {
    let words =
        |it: &Value| ["text", "kind", "status"].map(|key| it[key].as_str().unwrap()).join(" ");
    all(report, "mutants").iter().map(words).collect()
}

#[test]
fn a_missed_mutant_says_what_would_catch_it() {
    let project = Project::library(LIFT);
    let report = project.json(&["test", "--mutants"]);
    let expected = [
        "shut false caught",
        "shut true missed",
        "load < 800 false caught",
        "load < 800 true caught",
        "load < 800 boundary missed",
    ];
    assert_eq!(verdicts(&report), expected);
    assert_eq!(report["totals"]["levels"]["mutants"], json!({ "met": 3, "total": 5 }));
    assert_eq!(report["mutants"][3]["test"], "overloaded");
    let said =
        project.mcdc(&["report"]).exits(0).says("the changed code runs and passes in 1 test: open");
    said.says("no test tells it from `load <= 800`").says("try `shut = true, load = 800`");
    for format in ["--markdown", "--csv", "--junit", "--sarif", "--gitlab"] {
        project.mcdc(&["report", format, "-"]).says("its sides are never equal in 2 tests");
    }
    assert_eq!(project.json(&["test"])["mutants"], Value::Null);
}

#[test]
fn every_verdict_is_that_of_the_edit() {
    let project = Project::fixture("mutants");
    let (report, source) = (project.json(&["test", "--mutants"]), project.read("src/lib.rs"));
    let passes = |text: &str| {
        project.write("edited.rs", text);
        let mut rustc = Command::new("rustc");
        rustc.args([
            "--edition=2024",
            "--test",
            "--cap-lints=allow",
            "-Cprefer-dynamic",
            "-Crpath",
            "edited.rs",
        ]);
        assert!(rustc.current_dir(project.path("")).status().unwrap().success(), "{text}");
        Command::new(project.path("edited")).output().unwrap().status.success()
    };
    assert_eq!(all(&report, "unmeasured").len(), 0);
    assert!(all(&report, "mutants").len() >= 40 && passes(&source));
    for mutant in all(&report, "mutants") {
        let word = |key: &str| mutant[key].as_str().unwrap();
        let lines =
            source.split_inclusive('\n').take(mutant["line"].as_u64().unwrap() as usize - 1);
        let at =
            lines.map(str::len).sum::<usize>() + mutant["column"].as_u64().unwrap() as usize - 1;
        let edit = match word("kind") {
            "true" => format!("((({}) | true))", word("text")),
            "false" => format!("((({}) & false))", word("text")),
            _ => word("replacement").into(),
        };
        let edited = format!("{}{edit}{}", &source[..at], &source[at + word("text").len()..]);
        // An edit to a macro changes all its expansions.
        let is_same_edit =
            |other: &&Value| ["line", "column", "kind"].iter().all(|it| other[it] == mutant[it]);
        let mut expansions = all(&report, "mutants").iter().filter(is_same_edit);
        assert_eq!(expansions.any(|it| it["status"] == "caught"), !passes(&edited), "{mutant}");
    }
}

#[test]
fn switches_change_no_vector_and_cost_no_decision_its_probes() {
    for fixture in ["awkward-syntax", "everyday-macros"] {
        let project = Project::fixture(fixture);
        if project.cargo(&["fetch"]).code != 0 {
            return skip("mutants in other crates' macros: cargo cannot fetch them");
        }
        let [plain, mutated] = [&["test"][..], &["test", "--mutants"]].map(|it| project.json(it));
        for key in ["conditions", "covered"] {
            assert_eq!(plain["totals"][key], mutated["totals"][key]);
        }
        assert_eq!(plain["unmeasured"], mutated["unmeasured"]);
        // No guard can stand on an arm that binds a packed field, so the edit would not compile either.
        let refused = |it: &&Value| {
            it["reason"]
                .as_str()
                .is_some_and(|it| it.contains("did not compile") && !it.contains("packed"))
        };
        assert_eq!(
            Vec::from_iter(all(&mutated, "mutants").iter().filter(refused)),
            Vec::<&Value>::new()
        );
    }
}

#[test]
fn a_strict_build_keeps_the_order_of_evaluation_and_every_mutant() {
    let project = Project::fixture("mutants");
    project.mcdc(&["test", "--mutants", "--strict"]).exits(1);
    let fates = fates(&project.json(&["report"]), "boundary");
    assert!(fates.iter().any(|it| it.starts_with("self.cursor().0 < self + 1: ")), "{fates:#?}");
    assert!(!fates.iter().any(|it| it.contains("not tried")), "{fates:#?}");
}

#[test]
fn only_a_proof_makes_a_mutant_equivalent() {
    let project = Project::library(
        "pub fn far(a: u8, b: u8) -> bool { a > b && a - b > 30 }
        pub fn noted(a: u8, b: u8, log: &mut Vec<u8>) -> bool { a > b && { log.push(a); a - b > 30 } }
        pub fn least<T: PartialOrd>(a: T, b: T) -> T { if a < b { a } else { b } }
        #[test] fn none() {}",
    );
    let report = project.json(&["test", "--mutants"]);
    let proved = all(&report, "mutants").iter().filter(|it| it["status"] == "equivalent");
    assert_eq!(
        json!(Vec::from_iter(proved.map(|it| [&it["function"], &it["replacement"]]))),
        json!([["subject::far", "a >= b"]])
    );
}

/// Each of those of one kind as `text: what became of it`.
pub fn fates(report: &Value, kind: &str) -> Vec<String> {
    let words = |it: &Value| {
        format!("{}: {}", it["text"].as_str().unwrap(), it["reason"].as_str().unwrap_or("caught"))
    };
    all(report, "mutants").iter().filter(|it| it["kind"] == kind).map(words).collect()
}

#[test]
fn a_mutant_that_hangs_or_crashes_is_caught_and_leaves_no_process() {
    // A file in the workspace would be put back after the mutant.
    let note = tempfile::NamedTempFile::new().unwrap();
    let project = Project::library(
        &r#"pub fn spin(mut n: u64) { while n != 0 { n = n.wrapping_sub(1) } }
        pub fn walk(idle: bool) { let mut at = 0; loop { if !idle { at += 1 } let 0..3 = at else { break }; } }
        pub fn seek(blind: bool) { let mut rest = 0..1; loop { if let Some(_) = rest.next() { if blind { continue } break } } }
        pub fn wait(stuck: bool) { if stuck { std::thread::park() } }
        pub fn quit(fatal: bool) { if fatal { std::process::abort() } }
        pub fn fork(daemon: bool, note: &mut std::fs::File) {
            if daemon {
                use std::{io::Write, os::unix::process::CommandExt};
                let child = std::process::Command::new("sleep").arg("1000").env_clear().process_group(0).spawn();
                writeln!(note, "{}", child.unwrap().id()).unwrap();
            }
        }
        #[test] fn calm() { spin(3); walk(false); seek(false); wait(false); quit(false); }
        #[test] fn alone() { fork(false, &mut std::fs::File::options().append(true).open(NOTE).unwrap()) }"#
            .replace("NOTE", &format!("{:?}", note.path())),
    );
    let before = files_under(&project.path(""));
    let report = project.json(&["test", "--mutants"]);
    let caught = Vec::from_iter(verdicts(&report).into_iter().filter(|it| it.ends_with("caught")));
    assert_eq!(
        caught,
        ["n != 0", "idle", "blind", "stuck", "fatal"].map(|it| format!("{it} true caught")),
        "{:#?}",
        fates(&report, "true")
    );
    assert_eq!(files_under(&project.path("")), before);
    let child: u32 = std::fs::read_to_string(note.path()).unwrap().trim().parse().unwrap();
    let state = std::fs::read_to_string(format!("/proc/{child}/stat"));
    assert!(state.as_ref().ok().is_none_or(|it| it.contains(") Z ")), "{state:?}");
}

#[test]
fn our_own_limits_catch_no_mutant() {
    let mut project = Project::library(
        r#"pub fn fib(n: usize, memo: &mut [u64], forget: bool) -> u64 {
            let 2.. = n else { return n as u64 };
            let known = if forget { 0 } else { memo[n] };
            let 0 = known else { return known };
            memo[n] = fib(n - 1, memo, forget) + fib(n - 2, memo, forget);
            memo[n]
        }
        pub fn table(roomy: bool) -> Vec<u8> { vec![0; if roomy { 1 << 31 } else { 8 }] }
        pub fn file(sparse: bool) {
            let file = std::fs::File::create(std::env::temp_dir().join("table")).unwrap();
            file.set_len(if sparse { 1 << 32 } else { 0 }).unwrap();
        }
        pub fn search(thorough: bool) { for _ in 0..u64::MAX { if !thorough { break } } }
        #[test] fn slow() { assert_eq!(fib(30, &mut [0; 31], false), 832_040) }
        #[test] fn large() { assert_eq!(table(false)[7], 0); file(false) }
        #[test] fn long() { search(false) }"#,
    );
    project.set("TMPDIR", project.path(""));
    let expected = [
        "forget: the changed code runs and passes in 1 test: slow",
        "roomy: the changed code runs and passes in 1 test: large",
        "sparse: the changed code runs and passes in 1 test: large",
        "thorough: it is undecided: `long` was stopped when it had run for over",
    ];
    let fates = fates(&project.json(&["test", "--mutants"]), "true");
    assert_eq!(fates.len(), expected.len());
    assert!(fates.iter().zip(expected).all(|(it, start)| it.starts_with(start)), "{fates:#?}");
}

#[test]
fn changed_code_alters_nothing_that_the_tests_leave_alone() {
    let mut project = Project::library(
        r#"use std::{env::var, fs, process::Command};
        pub fn harm([absolute, home, stored, mode, child, fresh, signal, stray]: [bool; 8]) {
            if absolute { fs::remove_dir_all(concat!(env!("CARGO_MANIFEST_DIR"), "/notes")).unwrap() }
            if home { let _ = fs::write(var("HOME").unwrap() + "/profile", ""); }
            if stored { let _ = fs::remove_file("target/mcdc/build/lock"); }
            if mode { let _ = Command::new("chmod").args(["0", "notes/draft"]).status(); }
            if child { let _ = Command::new("sh").args(["-c", "mv notes $TMPDIR"]).status(); }
            if fresh { let _ = fs::write(var("HOME").unwrap() + "/new", ""); }
            if signal { let _ = Command::new("sh").args(["-c", "kill $BYSTANDER"]).status(); }
            if stray { fs::create_dir("made").and_then(|()| fs::write("made/file", "")).unwrap() }
        }
        #[test] fn calm() { harm([false; 8]); assert!(fs::metadata("made").is_err()) }"#,
    );
    let (home, mut bystander) =
        (Project::empty(), Command::new("sleep").arg("100").spawn().unwrap());
    // Changed code may create files in the temporary directory, so the home must lie outside it.
    let temporary = Project::empty();
    project.set("TMPDIR", temporary.path(""));
    home.write("profile", "kept");
    project.write("notes/draft", "kept");
    project.set("BYSTANDER", bystander.id().to_string());
    let setting = format!("[env]\nHOME = {{ value = {:?}, force = true }}", home.path(""));
    project.write(".cargo/config.toml", setting);
    let before = files_under(&project.path(""));
    let fates = fates(&project.json(&["test", "--mutants"]), "true");
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    let expected = [
        "`calm` was stopped when it tried to remove `notes/draft`, which the unchanged tests leave alone",
        "/profile`",
        "remove `target/mcdc/build/lock`",
        "change `notes/draft`",
        "remove `notes`",
        "/new`",
        "signal a process",
        "stray: caught",
    ];
    assert_eq!(fates.len(), expected.len());
    assert!(fates.iter().zip(expected).all(|(it, words)| it.contains(words)), "{fates:#?}");
    assert_eq!((project.read("notes/draft"), home.read("profile")), ("kept".into(), "kept".into()));
    assert_eq!(files_under(&project.path("")), before);
    assert!(!home.path("new").exists());
}

#[test]
fn mutants_run_unconfined_only_if_asked() {
    let mut project = Project::library(LIFT);
    // The kernel gives a process no second supervisor, so ours cannot confine anything here.
    let marker = Marker::several(1, &project.path("trace")).unwrap().remove(0);
    let run = |project: &Project| {
        let test = project.program("sh", &["-c", "cargo mcdc test --fail-under=mutants=60 2>log"]);
        let allows = &mut |_| true;
        let supervisor = Supervisor { supervision: Supervision::Changes, own_files: &[], allows };
        run_bounded(test, None, &marker, Some(supervisor), &mut || false).unwrap().0.unwrap().code()
    };
    assert_eq!(run(&project), Some(1));
    let log = project.read("log");
    assert!(
        log.contains("no mutant was tried") && log.contains("MCDC_UNCONFINED_MUTANTS=1"),
        "{log}"
    );
    project.set("MCDC_UNCONFINED_MUTANTS", "1");
    assert_eq!(run(&project), Some(0));
}

#[test]
fn tests_that_write_catch_mutants_and_their_files_survive() {
    let project = Project::library(
        "pub fn one(a: bool) -> &'static str { if a { \"yes\" } else { \"no\" } }
        pub fn two(b: bool) -> &'static str { if b { \"yes\" } else { \"no\" } }
        pub fn three(c: bool) -> bool { if c { true } else { false } }",
    );
    project.write("settings", "mine");
    project.write(
        "tests/writes.rs",
        r#"use std::{fs, path::Path};
        fn round_trip(file: &Path, text: &str) { fs::write(file, text).unwrap(); assert_eq!(fs::read(file).unwrap(), b"yes") }
        #[test] fn in_the_package() { round_trip(&Path::new(env!("CARGO_MANIFEST_DIR")).join("out"), subject::one(true)) }
        #[test] fn under_new_names() {
            for parent in [env!("CARGO_TARGET_TMPDIR").into(), std::env::temp_dir()] {
                let folder = parent.join(format!("subject-{}", std::process::id()));
                fs::create_dir(&folder).unwrap();
                round_trip(&folder.join("file"), subject::two(true));
                fs::remove_dir_all(folder).unwrap();
            }
        }
        #[test] fn moves_a_file_aside() {
            fs::rename("settings", "aside").unwrap();
            assert!(subject::three(true));
            fs::rename("aside", "settings").unwrap();
        }"#,
    );
    let report = project.json(&["test", "--mutants"]);
    assert_eq!(fates(&report, "false"), ["a: caught", "b: caught", "c: caught"]);
    assert_eq!((project.read("out"), project.read("settings")), ("yes".into(), "mine".into()));
}

#[test]
fn a_test_that_fails_without_a_mutant_catches_nothing() {
    let project = Project::library(
        r#"pub fn on(a: bool) -> u8 { if a { 1 } else { 0 } }
        #[test] fn fails() { on(true); panic!() }
        #[test] fn fails_most_times() {
            on(false);
            let runs = std::fs::read("target/runs").unwrap_or_default();
            std::fs::write("target/runs", [&runs[..], b"."].concat()).unwrap();
            assert!(runs.len() < 2 || runs.len() % 3 == 0);
        }"#,
    );
    let run = project.mcdc(&["test", "--mutants"]).exits(3);
    let run =
        run.says("1 test failed when run alone").says("`fails` has failed with no mutant too");
    run.says("`fails_most_times` passed and later failed");
    assert_eq!(verdicts(&project.json(&["report"])), ["a false missed", "a true missed"]);
}

#[test]
fn a_child_with_no_environment_has_the_mutant_too() {
    let project = Project::library("");
    project.write(
        "src/main.rs",
        "fn main() { if std::env::args().len() > 1 { std::process::exit(1) } }",
    );
    let test = r#"#[test] fn t() {
        assert!(std::process::Command::new(env!("CARGO_BIN_EXE_subject")).env_clear().status().unwrap().success());
    }"#;
    project.write("tests/run.rs", test);
    let report = project.json(&["test", "--mutants"]);
    assert_eq!(verdicts(&report)[1], "std::env::args().len() > 1 true caught");
    assert_eq!(all(&report["decisions"][0], "vectors").len(), 1);
}

#[test]
fn the_gate_takes_mutants_as_it_takes_gaps() {
    let project = Project::library(LIFT);
    project.write(".gitignore", "target\n*.json\nCargo.lock");
    ["init -q", "add -A", "commit -qm one"].iter().for_each(|it| project.git(it));
    project.mcdc(&["test", "--fail-under=mutants=60", "--save-baseline=old.json"]).exits(0);
    let strict =
        |more: &[&str]| project.mcdc(&[&["report", "--fail-under=mutants=100"], more].concat());
    strict(&[]).exits(1).says("mutant coverage is 60.0% (3 of 5 mutants), under 100%");
    strict(&["--baseline=old.json"]).exits(0);
    strict(&["--since=HEAD"]).exits(0);

    project.write("src/lib.rs", LIFT.replace("800", "801"));
    project.write("mcdc.toml", "[[path]]\nfiles = ['src']\nfail-under = { mutants = 100 }");
    project.mcdc(&["test", "--since=HEAD"]).exits(1);
    project.mcdc(&["report", "--baseline=old.json"]).exits(1);
    project.mcdc(&["test", "--no-mutants"]).exits(0);
    project.mcdc(&["report"]).exits(5).says("threshold on mutants");

    let excused = |comments: &str| {
        project.write("src/lib.rs", LIFT.replacen('\n', &format!("\n{comments}\n"), 1))
    };
    excused("// mcdc: justify mutants C2: see HAZ-1");
    assert_eq!(verdicts(&project.json(&["test"]))[4], "load < 800 boundary justified");
    excused("// mcdc: justify mutants: see HAZ-1\n// mcdc: justify mutants C2: see HAZ-2");
    project.mcdc(&["test"]).exits(0).says("3 caught, 2 justified");
    assert_eq!(project.json(&["test", "--no-mutants"])["justifications"], json!([]));
}

#[test]
fn shards_merge_and_excluded_code_is_not_changed() {
    let excluded = "// mcdc: exclude: it writes\npub fn f(a: bool) { if a { std::fs::write(\"stray\", \"\").unwrap() } }";
    let project = Project::library(&format!("{LIFT}{excluded}\n#[test] fn over() {{ f(false) }}"));
    for (filter, file) in [("empty", "--save-run=1.json"), ("over", "--save-run=2.json")] {
        project.mcdc(&["test", "--mutants", filter, file]);
    }
    let merged = project.json(&["report", "--run=1.json", "--run=2.json"]);
    assert_eq!(merged["totals"]["levels"]["mutants"], json!({ "met": 3, "total": 5 }));
    assert!(!project.path("stray").exists());
    if project.cargo(&["nextest", "--version"]).code != 0 {
        return skip("`cargo mcdc nextest --mutants`: cargo-nextest is not installed");
    }
    let selected = project.json(&["nextest", "--mutants", "-E", "not test(empty)"]);
    assert_eq!(selected["totals"]["levels"]["mutants"], json!({ "met": 1, "total": 5 }));
}

#[test]
fn where_they_cannot_run_nothing_is_built() {
    let project = Project::library(LIFT);
    project
        .mcdc(&["test", "--mutants", "--transport=console"])
        .exits(2)
        .says("mutants cannot run here");
    assert!(!project.path("target/mcdc/build/target").exists());
}

#[test]
fn ctrl_c_keeps_the_run_and_says_what_was_not_tried() {
    let project = Project::library(
        r#"pub fn wait(stuck: bool) { if stuck { std::fs::write("target/stuck", "").unwrap(); loop { std::thread::park() } } }
        #[test] fn calm() { wait(false) }"#,
    );
    let mut command = project.command(&["mcdc", "test", "--mutants"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while !project.path("target/stuck").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let lines =
        Vec::from_iter(BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(
        lines.iter().any(|it| it.contains("it was not tried: the run was interrupted")),
        "{lines:?}"
    );
    assert_eq!(all(&project.json(&["report"]), "mutants").len(), 2);
}

#[test]
fn the_environment_is_in_no_file_while_the_tests_run() {
    let mut project = Project::library(
        r#"pub fn on(a: bool) -> u8 { if a { 1 } else { 0 } }
        #[test] fn looks() {
            let secret = std::env::var("TOKEN").unwrap();
            let as_numbers = format!("{:?}", secret.as_bytes()).replace(['[', ']', ' '], "");
            let mut grep = std::process::Command::new("grep");
            grep.args(["-rq", "-e", &secret, "-e", &as_numbers, "temporary", "target"]);
            assert_eq!(grep.status().unwrap().code(), Some(1));
        }"#,
    );
    std::fs::create_dir(project.path("temporary")).unwrap();
    project.set("TOKEN", "open-sesame");
    project.set("TMPDIR", project.path("temporary"));
    project.mcdc(&["test", "--mutants", "--fail-under=0"]).exits(0);
}

#[test]
fn generated_tests_catch_what_was_missed() {
    let project = Project::library(LIFT);
    project.mcdc(&["generate", "--mutants"]).exits(0).says("catch 2 of 2 missed mutants");
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs");
    assert!(source.contains("fn may_move_returns_false_when_load_is_exactly_800()"), "{source}");
    project.mcdc(&["test", "--fail-under=mutants=100"]).exits(0);
}

#[test]
fn a_test_for_a_gap_notices_its_condition_without_the_flag() {
    let project = Project::library(
        "pub fn fast(armed: bool, speed: u8) -> bool { armed && speed > 120 }
        pub fn valid(month: u8, day: u8) -> bool {
            let last = match month { 1 => 31, 2 => 28, _ => 0 };
            day != 0 && day <= last
        }
        #[test] fn none() {}",
    );
    project.mcdc(&["generate"]).exits(0);
    project.mcdc(&["accept", "--all"]).exits(0);
    let missed = Vec::from_iter(
        verdicts(&project.json(&["test", "--mutants"]))
            .into_iter()
            .filter(|it| it.ends_with("missed")),
    );
    assert_eq!(missed, Vec::<String>::new(), "{}", project.read("src/lib.rs"));
}

#[test]
fn a_file_that_a_test_edits_and_puts_back_survives_a_mutant_that_does_not() {
    let project = Project::library(
        r#"pub fn edit(restores: bool) {
            let old = std::fs::read("notes").unwrap();
            std::fs::write("notes", "draft").unwrap();
            if restores { std::fs::write("notes", old).unwrap() }
        }
        #[test] fn t() { edit(true) }"#,
    );
    project.write("notes", "mine");
    project.mcdc(&["test", "--lib", "--mutants"]).exits(1).says("2 missed");
    assert_eq!(project.read("notes"), "mine");
}
