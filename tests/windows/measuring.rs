//! Measuring on Windows gives what it gives here.

use super::on_windows;
use crate::measuring::all;
use crate::project::{Project, repository};
use serde_json::json;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

/// A library with a program, a build script, files that only rustc knows of, and tests of every kind.
fn pump() -> Project {
    let project = Project::library(
        r#"#![doc = include_str!("../README.md")]
pub mod valve;
#[path = "../common/limits.rs"]
pub mod limits;
include!(concat!(env!("OUT_DIR"), "/built.rs"));

macro_rules! both { ($a:expr, $b:expr) => { $a && $b } }

/// ```
/// assert!(!subject::runs(false, true));
/// ```
pub fn runs(primed: bool, wet: bool) -> bool { both!(primed, wet) }

#[test] fn on_a_thread() { std::thread::spawn(|| assert!(runs(true, true))).join().unwrap() }
#[test] fn sees_its_own_paths() {
    assert_eq!(std::path::Path::new(file!()), std::path::Path::new("src/lib.rs"));
    assert_eq!(include_str!(concat!("../common/", "table.txt")).trim(), "7");
}
"#,
    );
    project.write("README.md", "A pump.\n");
    project.write("common/table.txt", "7\n");
    project.write("common/limits.rs", "pub fn is_safe(bar: u8) -> bool { bar > 1 && bar < 9 }\n");
    project.write("src/valve.rs", "pub fn opens(a: bool, b: bool) -> bool {\n    a || b\n}\n");
    project.write(
        "build.rs",
        r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/built.rs", "pub const N: u8 = 1;").unwrap();
        println!("cargo:rerun-if-changed=build.rs") }"#,
    );
    project.write(
        "src/main.rs",
        "fn main() { subject::limits::is_safe(std::env::args().len() as u8); }",
    );
    project.write("tests/support/mod.rs", "pub const NO: bool = false;\n");
    project.write(
        "tests/outside.rs",
        r#"mod support;
        #[test] fn shut() { assert!(!subject::valve::opens(support::NO, support::NO)) }
        #[test] fn with_no_environment() {
            let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_subject"));
            assert!(program.arg("two").env_clear().status().unwrap().success());
        }"#,
    );
    project
}

#[test]
fn verdicts_and_baselines_are_the_same_and_runs_merge() {
    let here = pump();
    let Some(windows) = on_windows(&here, "measuring") else { return };
    for mode in ["--save-run=run.json", "--per-test"] {
        let [ours, theirs] =
            [&here, &windows].map(|it| it.json(&["test", mode, "--save-baseline=base.json"]));
        assert_eq!(ours["totals"]["conditions"], 6);
        for list in ["decisions", "unmeasured", "tests"] {
            assert_eq!(theirs[list].to_string(), ours[list].to_string());
        }
        assert_eq!(windows.read("base.json"), here.read("base.json"));
    }
    let theirs = windows.path("run.json");
    let merged = here.json(&["report", "--run", "run.json", theirs.to_str().unwrap()]);
    assert_eq!(merged["totals"], here.json(&["report", "--run=run.json"])["totals"]);
    assert!(!windows.read("run.json").contains("Zoë"));

    // Cargo must know the user's files, and not the mirror's.
    let again = windows.mcdc(&["test"]).exits(1);
    assert!(!again.text().contains("Compiling"), "{}", again.text());
    windows.write("common/table.txt", "8\r\n");
    windows.mcdc(&["report"]).exits(5).says("`common/table.txt` has changed");
    windows.mcdc(&["test", "--lib"]).exits(3);
    windows.mcdc(&["clean"]).exits(0);
    assert!(!windows.path("target/mcdc").exists());
}

#[test]
fn any_spelling_of_a_path_will_do() {
    let here = Project::library("mod gate;\n#[test] fn t() { gate::open(true, true); }");
    here.write("src/Gate.rs", "pub fn open(a: bool, b: bool) -> bool { a && b }");
    let Some(windows) = on_windows(&here, "the spellings of a path") else { return };
    let manifest = windows.path("Cargo.toml").display().to_string().replace('/', "\\");
    let shouted = manifest.replace("code", "CODE");
    for spelling in [format!(r"\\?\Z:{manifest}"), format!("z:{shouted}")] {
        let report = windows.json(&["test", "--lib", "--manifest-path", &spelling]);
        let [decision] = all(&report, "decisions") else { panic!("{report}") };
        assert_eq!((&decision["file"], all(decision, "vectors").len()), (&json!("src/Gate.rs"), 1));
        assert_eq!(report["unmeasured"], json!([]));
    }
    windows.mcdc(&["report", r"SRC\gate.rs", "--json=NUL"]).exits(1).says("src/Gate.rs:1");

    let source = windows.path("src/Gate.rs");
    let mut permissions = fs::metadata(&source).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(source, permissions).unwrap();
    windows.mcdc(&["justify", r"src\Gate.rs:1", "--reason=why"]).exits(2).says("marked read-only");
    assert_eq!(windows.read("src/Gate.rs"), here.read("src/Gate.rs"));
}

#[test]
fn a_long_command_line_and_a_runner_work() {
    let here = Project::library(
        "pub fn f(a: bool) -> u8 { if a { 1 } else { 0 } }\n#[test] fn t() { f(true); f(false); }",
    );
    let flags = Vec::from_iter(
        (0..700).map(|it| format!("--cfg=an_option_whose_name_is_very_long_indeed_{it}")),
    );
    let settings =
        "[target.x86_64-pc-windows-msvc]\nrustflags = [\"@flags\"]\nrunner = \"cmd /c call\"";
    here.write("flags", flags.join("\n"));
    here.write(".cargo/config.toml", settings);
    let Some(windows) = on_windows(&here, "long command lines") else { return };
    windows.mcdc(&["test", "--lib", "--per-test"]).exits(0).says("1 of 1 condition");
}

#[test]
fn a_script_is_measured() {
    let here = Project::library("");
    // Its child asks to leave the jobs that it is in, as every child of Git's `bash` does.
    here.write(
        "src/main.rs",
        r#"use std::{env, os::windows::process::CommandExt, process::Command};
        fn main() {
            if env::args().len() == 1 {
                Command::new(env::current_exe().unwrap()).arg("child").creation_flags(1 << 24).status().unwrap();
            }
        }"#,
    );
    here.write("suite.bat", "cargo build -q\n\"%CARGO_TARGET_DIR%\\debug\\subject.exe\"\n");
    let Some(windows) = on_windows(&here, "`exec`") else { return };
    windows.mcdc(&["exec", "--", "cmd", "/c", "suite.bat"]).exits(0).says("1 of 1 condition");
}

#[test]
fn the_attribute_marks_what_is_measured() {
    let here = Project::library(
        "#[mcdc_macros::mcdc] pub fn marked(a: bool, b: bool) -> bool { a && b }
        pub fn other(a: bool, b: bool) -> bool { a || b }
        #[test] fn t() { marked(true, true); marked(true, false); marked(false, true); }",
    );
    let Some(windows) = on_windows(&here, "`#[mcdc]`") else { return };
    let dependency =
        format!("[dependencies]\nmcdc-macros.path = {:?}\n", repository().join("mcdc-macros"));
    for project in [&here, &windows] {
        project.write("Cargo.toml", project.read("Cargo.toml") + &dependency);
        fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    }
    let vendor = windows.path("vendor");
    let settings = here.cargo(&["vendor", vendor.to_str().unwrap()]).exits(0).stdout;
    windows.write(".cargo/config.toml", settings);
    windows
        .mcdc(&["test", "--lib", "--only-marked", "--ignore-rust-version"])
        .exits(0)
        .says("2 of 2 conditions");
}

#[test]
fn the_validation_suite_passes() {
    let Some(windows) = on_windows(&Project::library(""), "`validate`") else { return };
    windows.mcdc(&["validate"]).exits(0);
}

#[test]
fn a_kill_ends_every_child() {
    let here = Project::library(
        r#"#[test] fn waits() {
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            child.args(["--ignored", "beats"]).status().unwrap();
        }
        #[test] #[ignore] fn beats() {
            for beat in 0..3000 {
                std::fs::write("beat", beat.to_string()).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            std::fs::write("survived", "").unwrap();
        }"#,
    );
    let Some(windows) = on_windows(&here, "killing") else { return };
    let mut cargo = windows.command(&["mcdc", "test", "--lib"]);
    let mut cargo = cargo.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let pause = || thread::sleep(Duration::from_millis(500));
    while !windows.path("beat").exists() && cargo.try_wait().unwrap().is_none() {
        pause();
    }
    cargo.kill().and_then(|()| cargo.wait()).unwrap();
    while fs::remove_file(windows.path("beat")).is_ok() {
        pause();
    }
    assert!(windows.path("target").exists() && !windows.path("survived").exists());
}
