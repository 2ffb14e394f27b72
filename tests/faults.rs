//! Each fault ends in a right result or a clear error, with the user's files intact.

use crate::layouts::LIBRARY;
use crate::measuring::{snapshot, unmeasured};
use crate::project::{Outcome, Project};
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

/// Code that, while the file `stall` exists, writes its process id to `pid` and waits.
fn stalling(project: &Project) -> String {
    let [stall, part, pid] =
        ["target/stall", "target/pid.part", "target/pid"].map(|file| project.path(file));
    project.write("target/stall", "");
    format!(
        "if std::fs::exists({stall:?}).unwrap() {{\n\
             std::fs::write({part:?}, std::process::id().to_string()).unwrap();\n\
             std::fs::rename({part:?}, {pid:?}).unwrap();\n\
             while std::fs::exists({stall:?}).unwrap() {{ std::thread::sleep(std::time::Duration::from_millis(10)); }}\n}}"
    )
}

/// The limit only keeps a failure from hanging the suite.
#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    assert!(
        (0..30_000).any(|_| holds() || (sleep(Duration::from_millis(10)), false).1),
        "never: {what}"
    );
}

fn is_running(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

/// Signals our process alone: in a terminal its children would get the signal too.
fn stop_and_start_again(project: &Project) {
    let before = snapshot(project);
    for (signal, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let mut run = project
            .command(&["mcdc", "test", "--lib"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the stall", || project.path("target/pid").exists());
        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), code);
        eventually("the end of the stalled process", || !is_running(&project.read("target/pid")));
        project.mcdc(&["report"]).exits(5).says("no finished run");
        fs::remove_file(project.path("target/pid")).unwrap();
    }
    fs::remove_file(project.path("target/stall")).unwrap();
    project.mcdc(&["test", "--lib"]).exits(0);
    assert_eq!(snapshot(project), before);
}

#[test]
fn stopped_while_building() {
    let project = Project::library(LIBRARY);
    project.write("build.rs", format!("fn main() {{ {} }}", stalling(&project)));
    stop_and_start_again(&project);
}

#[test]
fn stopped_while_testing() {
    let project = Project::empty();
    project.write("Cargo.toml", Project::library("").read("Cargo.toml"));
    project
        .write("src/lib.rs", format!("{LIBRARY}#[test] fn stalls() {{ {} }}", stalling(&project)));
    stop_and_start_again(&project);
}

#[test]
fn two_runs_at_once_keep_their_vectors_apart() {
    let project = Project::library("");
    let source = "pub fn both(a: bool, b: bool) -> bool { a && b }\n#[test] fn no() { assert!(!both(false, true)); }";
    project.write(
        "src/lib.rs",
        format!(
            "{source}\n#[test] fn yes() {{ assert!(both(true, true)); {} }}",
            stalling(&project)
        ),
    );
    let start = |filter: &str| {
        let log = fs::File::create(project.path(&format!("target/{filter}.log"))).unwrap();
        project
            .command(&["mcdc", "test", "--lib", "--json=-", filter])
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap()
    };
    let first = start("yes");
    eventually("the stall", || project.path("target/pid").exists());
    let second = start("no");
    eventually("the wait", || {
        project.read("target/no.log").contains("waiting for another `cargo mcdc`")
    });
    fs::remove_file(project.path("target/stall")).unwrap();
    for (run, vector) in [(first, "TT"), (second, "F-")] {
        let report = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
        crate::measuring::assert_vectors(&report, &[("a && b", vector)]);
    }
}

#[test]
fn a_process_left_by_a_test_neither_holds_up_the_run_nor_adds_to_the_next() {
    let project = Project::library("pub fn both(a: bool, b: bool) -> bool { a && b }");
    let done = project.path("target/done");
    project.write("src/main.rs", format!("fn main() {{ {} subject::both(true, true); std::fs::write({done:?}, \"\").unwrap(); }}", stalling(&project)));
    let wait = |file: &str| {
        format!(
            "while !std::fs::exists({:?}).unwrap() {{ std::thread::yield_now() }}",
            project.path(file)
        )
    };
    let leaves = "std::process::Command::new(env!(\"CARGO_BIN_EXE_subject\")).stderr(std::process::Stdio::null()).spawn().unwrap();";
    let releases = format!("std::fs::remove_file({:?}).unwrap();", project.path("target/stall"));
    project.write(
        "tests/t.rs",
        format!(
            "#[test] fn leaves() {{ {leaves} {} }}\n#[test] fn releases() {{ {releases} {} }}",
            wait("target/pid"),
            wait("target/done")
        ),
    );
    project.mcdc(&["test", "--test=t", "--fail-under=0", "leaves"]).exits(0);
    let report = project.json(&["test", "--test=t", "releases"]);
    assert_eq!(crate::measuring::vectors(&report)[0], ("a && b", String::new()));
}

/// The test stands in for the disk: it makes the trace a link to a device that is always full.
#[test]
fn a_full_disk_or_a_damaged_trace_gives_no_verdict() {
    let project = Project::library("");
    let trace = project.path("target/mcdc/build/trace");
    let full = format!(
        "std::fs::remove_file({trace:?}).unwrap(); std::os::unix::fs::symlink(\"/dev/full\", {trace:?}).unwrap();"
    );
    let restore = format!(
        "std::fs::remove_file({trace:?}).unwrap(); std::fs::write({trace:?}, \"\").unwrap();"
    );
    project.write(
        "src/lib.rs",
        format!(
            "{LIBRARY}#[test] fn full() {{ {full} assert!(both(true, true)); {restore} }}\n\
             #[test] fn foreign() {{ std::fs::write({trace:?}, \"no trace\").unwrap(); }}"
        ),
    );
    for test in ["full", "foreign"] {
        project.mcdc(&["test", "--lib", test]).exits(5).says("could not record everything");
    }
    project.mcdc(&["test", "--lib", "--", "--exact", "t"]).exits(0);
    project.mcdc(&["report", "--json", "/dev/full"]).exits(2).says("No space left on device");
}

#[test]
fn a_damaged_unit_file_says_how_to_recover() {
    let project = Project::library(LIBRARY);
    project.mcdc(&["test", "--lib"]).exits(0);
    for entry in fs::read_dir(project.path("target/mcdc/build/target/debug/deps")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "mcdc") {
            fs::write(path, "{\"entries\": [").unwrap();
        }
    }
    project.mcdc(&["test", "--lib"]).exits(5).says("cargo mcdc clean");
    project.mcdc(&["clean"]).exits(0);
    project.mcdc(&["test", "--lib"]).exits(0);
}

#[test]
fn a_closed_pipe_does_not_change_the_verdict() {
    let project = Project::library(LIBRARY);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = Outcome::of(project.command(&["mcdc", "test", "--lib"]).stdout(writer)).exits(0);
    assert!(!outcome.stderr.contains("panicked"));
}

#[test]
fn a_source_past_the_limits_is_listed_with_the_limit() {
    let project = Project::library(&format!("mod deep;\nmod large;\n{LIBRARY}"));
    let (open, close) = ("(".repeat(600), ")".repeat(600));
    project.write("src/deep.rs", format!("pub const TEXT: &str = stringify!({open}{close});"));
    project.write("src/large.rs", format!("/*{}*/", "\u{1f600}".repeat(9 << 20)));
    let outcome = project.mcdc(&["test", "--lib"]).exits(1);
    outcome.says("nest more than 512 deep").says("larger than 32 MiB");
    assert_eq!(unmeasured(&project.json(&["report"])), [(1, "unsupported"), (1, "unsupported")]);
}
