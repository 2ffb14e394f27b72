//! Mutants on Windows, where a debugger confines them.

use super::on_windows;
use crate::mutants::fates;
use crate::project::{Project, files_under};

#[test]
fn a_mutant_that_fails_hangs_or_crashes_is_caught() {
    let here = Project::library(
        r#"use std::{process::Command, thread, time::Duration};
        pub fn walk(idle: bool) { let mut at = 0; loop { if !idle { at += 1 } let 0..3 = at else { break }; } }
        pub fn wait(stuck: bool) { if stuck { thread::park() } }
        pub fn rest(tired: bool) { if tired { thread::sleep(Duration::from_secs(100)) } }
        pub fn quit(fatal: bool) { if fatal { std::process::abort() } }
        pub fn check(wrong: bool) { if wrong { panic!() } }
        #[test] fn calm() { walk(false); wait(false); rest(false); quit(false); }
        #[test] #[should_panic] fn refuses() { panic!() }
        #[test] #[ignore] fn child() { check(false) }
        #[test] fn parent() {
            let mut child = Command::new(std::env::current_exe().unwrap());
            assert!(child.args(["--ignored", "child"]).env_clear().status().unwrap().success());
        }"#,
    );
    let Some(windows) = on_windows(&here, "mutants that hang") else { return };
    let said = windows.mcdc(&["test", "--lib", "--mutants"]).text();
    assert!(!said.contains("failed when run alone"), "{said}");
    let fates = fates(&windows.json(&["report"]), "true");
    let of = |text: &str| fates.iter().find_map(|it| it.strip_prefix(text)).unwrap();
    assert_eq!(["idle: ", "stuck: ", "fatal: ", "wrong: "].map(of), ["caught"; 4], "{fates:#?}");
    assert!(of("tired: ").starts_with("it is undecided"), "{fates:#?}");
}

#[test]
fn changed_code_alters_nothing_that_the_tests_leave_alone() {
    let here = Project::library(
        r#"use std::{fs, process::Command};
        pub fn harm([tree, text, moved, mode, child, outside, stray, own]: [bool; 8]) {
            if tree { let _ = fs::remove_dir_all("notes"); }
            if text { let _ = fs::write("NOTES/Draft", ""); }
            if moved { let _ = fs::rename("notes", std::env::temp_dir().join("notes")); }
            if mode { let _ = lock("notes/draft"); }
            if child { let _ = Command::new("cmd").args(["/c", r"del notes\draft"]).status(); }
            if outside { let _ = fs::write("../new", ""); }
            if stray { fs::create_dir("made").and_then(|()| fs::write("made/file", "")).unwrap() }
            if own { fs::write("log", "wrong").unwrap() }
        }
        fn lock(file: &str) -> std::io::Result<()> {
            fs::metadata(file).map(|it| it.permissions()).and_then(|mut it| { it.set_readonly(true); fs::set_permissions(file, it) })
        }
        #[test] fn calm() {
            fs::write("log", "right").unwrap();
            harm([false; 8]);
            assert!(fs::metadata("made").is_err());
            assert_eq!(fs::read("log").unwrap(), b"right");
        }"#,
    );
    here.write("notes/draft", "kept");
    here.write("log", "right");
    let Some(windows) = on_windows(&here, "confining mutants") else { return };
    let before = files_under(&windows.path(""));
    let fates = fates(&windows.json(&["test", "--lib", "--mutants"]), "true");
    let expected = [
        "`calm` was stopped when it tried to remove `notes/draft`, which the unchanged tests leave",
        "write to `notes/draft`",
        "remove `notes`",
        "change `notes/draft`",
        "remove `notes/draft`",
        "/new`",
        "stray: caught",
        "own: caught",
    ];
    assert_eq!(fates.len(), expected.len());
    assert!(fates.iter().zip(expected).all(|(it, words)| it.contains(words)), "{fates:#?}");
    assert_eq!(["notes/draft", "log"].map(|it| windows.read(it)), ["kept", "right"]);
    assert_eq!(files_under(&windows.path("")), before);
}

#[test]
fn a_child_that_has_not_run_yet_fails_no_later_test() {
    let here = Project::library(
        r#"use std::{os::windows::process::CommandExt, process::Command};
        pub fn log(loud: bool, late: bool) { if loud || late { println!() } }
        #[test] fn leaves_a_child() {
            const SUSPENDED: u32 = 4;
            let mut child = Command::new(std::env::current_exe().unwrap());
            log(false, false);
            assert!(child.arg("--list").output().unwrap().status.success());
            if std::env::var("__MCDC_MUTANTS").is_ok() { child.creation_flags(SUSPENDED).spawn().unwrap(); }
        }"#,
    );
    let Some(windows) = on_windows(&here, "the children that mutants leave") else { return };
    let fates = fates(&windows.json(&["test", "--lib", "--mutants"]), "true");
    assert_eq!(fates.len(), 2);
    assert!(fates.iter().all(|it| it.contains("passes")), "{fates:#?}");
}
