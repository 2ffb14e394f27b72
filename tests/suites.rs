//! `cargo mcdc exec`, and the programs that a test builds through a cargo of its own.

use crate::layouts::package;
use crate::measuring::{all, assert_vectors, unmeasured};
use crate::project::Project;
use serde_json::Value;
use std::{fs, process::Stdio, thread, time::Duration};

const MAIN: &str = r#"fn main() {
    let n: u8 = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{}", n > 3 && n < 9);
}"#;
const DECISION: &str = "n > 3 && n < 9";

fn program(main: &str) -> Project {
    let project = Project::empty();
    project.write("Cargo.toml", package("subject", "[workspace]"));
    project.write("src/main.rs", main);
    project
}

#[track_caller]
fn exec(project: &Project, flags: &[&str], script: &str, code: i32) -> Value {
    let arguments = [&["exec", "--json=-"], flags, &["--", "sh", "-ec", script]].concat();
    serde_json::from_str(&project.mcdc(&arguments).exits(code).stdout).unwrap_or_default()
}

fn has_probes(project: &Project, file: &str) -> bool {
    fs::read(project.path(file)).unwrap().windows(6).any(|bytes| bytes == b"__mcdc")
}

#[test]
fn a_script_earns_with_what_it_builds_in_this_run_if_it_passes() {
    let project = program(MAIN);
    let first = "cargo install -q --debug --path . --root kept; kept/bin/subject 5 # s3cret";
    let report = exec(&project, &["--save-run=a.json"], first, 1);
    assert_vectors(&report, &[(DECISION, "TT")]);
    assert_eq!(report["runs"][0]["command"], "sh -e<hidden> <hidden>");
    assert!(!project.read("a.json").contains("s3cret"));

    let second = "kept/bin/subject 5; cargo run -q 1; cargo build -qr; env -i \"$CARGO_TARGET_DIR/release/subject\" 9";
    let report = exec(&project, &["--save-run=b.json"], second, 1);
    assert_vectors(&report, &[(DECISION, "F- TF")]);
    assert_eq!(report["runs"][0]["profile"], "dev, release");
    project.mcdc(&["report", "--run", "a.json", "b.json"]).exits(0);
    assert!(!project.path("target/debug").exists());

    exec(&project, &[], "\"$CARGO_TARGET_DIR/debug/subject\" 5", 5);
    exec(&project, &[], "false", 3);
    exec(&project, &[], "for n in 1 5 9; do cargo run -q $n; done; false", 3);
    let edits = "cp src/main.rs old; sed s/parse/trim\\(\\).parse/ old >src/main.rs; cargo run -q 5; \
        cp old src/main.rs; cargo run -q 1";
    let outcome = project.mcdc(&["exec", "--", "sh", "-ec", edits]).exits(5);
    outcome.says("`src/main.rs` has changed during the run");
}

#[test]
fn bad_input_is_refused_before_the_command_runs() {
    let project = program(MAIN);
    project.mcdc(&["exec"]).exits(2).says("<COMMAND>");
    project.mcdc(&["exec", "--", "./absent"]).exits(2).says("cannot run `./absent`");
    for (flag, words) in [("--transport=console", "runs no device"), ("-pother", "is no member")] {
        project.mcdc(&["exec", flag, "--", "touch", "ran"]).exits(2).says(words);
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_killed_server_earns_and_a_build_script_does_not() {
    let server = r#"fn main() {
        if std::env::args().len() > 1 { std::fs::write("ready", "").unwrap(); loop { std::thread::park() } }
    }"#;
    let project = program(server);
    project.write("Cargo.toml", project.read("Cargo.toml") + "members = ['user', 'idle']");
    for name in ["user", "idle"] {
        project.write(&format!("{name}/Cargo.toml"), package(name, ""));
        project.write(&format!("{name}/src/lib.rs"), "");
    }
    let run =
        r#"std::process::Command::new(env!("CARGO_TARGET_DIR").to_owned() + "/debug/subject")"#;
    project.write("user/build.rs", format!("fn main() {{ {run}.status().unwrap(); }}"));
    let script = "cargo build -q; \"$CARGO_TARGET_DIR/debug/subject\" serve & \
        until [ -e ready ]; do sleep 0.1; done; kill -9 $!; cargo build -qp user";
    let report = exec(&project, &["--save-run=a.json"], script, 1);
    assert_vectors(&report, &[("std::env::args().len() > 1", "T")]);
    assert_eq!(report["unmeasured"][0]["file"], "idle/src/lib.rs");

    project.mcdc(&["test", "-pidle", "--lib", "--save-run=b.json"]);
    assert_eq!(unmeasured(&project.json(&["report", "--run", "a.json", "b.json"])), []);
    project.write("user/build.rs", "fn main() {}");
    project.mcdc(&["report", "--run", "a.json"]).exits(5).says("`user/build.rs` has changed");
}

#[test]
fn a_script_may_choose_features_a_target_directory_and_another_workspace() {
    let project = Project::library(
        "/// ```\n/// subject::f(false);\n/// ```
        pub fn f(a: bool) { if a {} }
        #[cfg(feature = \"more\")] pub fn g(b: bool) { if b {} }
        #[test] fn t() { f(true) }",
    );
    project.write("Cargo.toml", project.read("Cargo.toml") + "[features]\nmore = []");
    let dependency = "[workspace]\n[dependencies]\nsubject = { path = '..', features = ['more'] }";
    project.write("other/Cargo.toml", package("other", dependency));
    project.write("other/src/main.rs", "fn main() { let c = false; if !c { subject::g(c) } }");
    let script = "cargo check -q; cargo test -q; cd other; cargo run -q --target-dir out";
    assert_vectors(&exec(&project, &[], script, 1), &[("a", "F T"), ("b", "F")]);
    assert!(!project.path("other/out/debug/other").exists());
}

#[test]
fn a_script_catches_mutants_and_is_cross_checked() {
    let project = program(MAIN);
    let script = "[ $(cargo run -q 5) = true ]; [ $(cargo run -q 1) = false ]; cargo run -q 9";
    let report = exec(&project, &["--mutants", "--cross-check"], script, 0);
    let mutants = all(&report, "mutants").iter();
    let missed = mutants.filter(|it| it["status"] != "caught").map(|it| &it["replacement"]);
    assert_eq!(Vec::from_iter(missed), ["n >= 3", "true", "n <= 9"]);
    let differs = "cargo run -q 5; [ \"$RUSTC_WRAPPER\" ]";
    let outcome = project.mcdc(&["exec", "--cross-check", "--", "sh", "-ec", differs]).exits(3);
    outcome.says("passed with probes, and failed without");
}

#[test]
fn a_program_that_a_test_builds_earns_and_the_ordinary_one_comes_back() {
    let project = program(MAIN);
    project.write(
        "tests/cli.rs",
        r#"use std::process::Command;
        #[test] fn runs() { assert_eq!(Command::new(env!("CARGO")).args(["run", "5"]).output().unwrap().stdout, b"true\n"); }
        #[test] fn finds() {
            assert!(Command::new("cargo").arg("build").status().unwrap().success());
            assert!(Command::new("target/debug/subject").arg("1").status().unwrap().success());
        }"#,
    );
    project.mcdc(&["test", "--mutants", "runs"]).exits(1).says("2 caught");
    assert!(!project.path("target/debug/subject").exists());
    project.cargo(&["build"]).exits(0);
    let report = project.json(&["test", "--per-test"]);
    let tests = all(&report["decisions"][0], "vectors").iter().map(|it| &it["tests"][0]);
    assert_eq!(Vec::from_iter(tests), ["finds", "runs"]);
    assert!(!has_probes(&project, "target/debug/subject"));
    if project.has_nextest("a nested build") {
        assert_vectors(&project.json(&["nextest", "runs"]), &[(DECISION, "TT")]);
    }
    for file in fs::read_dir(project.path("target/debug/deps")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert!(
            name.ends_with(".mcdc") || !has_probes(&project, &format!("target/debug/deps/{name}")),
            "{name}"
        );
    }
    project.write("mcdc.toml", "nested-builds = false");
    assert_vectors(&project.json(&["test"]), &[(DECISION, "")]);
}

#[test]
fn the_ordinary_program_comes_back_after_a_kill() {
    let project = program(MAIN);
    project.write(
        "tests/cli.rs",
        r#"#[test] fn waits() {
            assert!(std::process::Command::new(env!("CARGO")).arg("build").status().unwrap().success());
            if std::fs::File::create_new("built").is_ok() {
                std::thread::sleep(std::time::Duration::from_secs(600));
            }
        }"#,
    );
    project.cargo(&["build"]).exits(0);
    let bytes = || fs::read(project.path("target/debug/subject")).unwrap();
    let (ordinary, pause) = (bytes(), || thread::sleep(Duration::from_millis(50)));
    let is_open = || fs::read_dir(project.path("target/mcdc/build/nested")).unwrap().count() > 0;
    for runs_again_at_once in [false, true] {
        let mut run = project.command(&["mcdc", "test"]);
        let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !project.path("built").exists() && run.try_wait().unwrap().is_none() {
            pause();
        }
        assert!(has_probes(&project, "target/debug/subject"));
        run.kill().and_then(|()| run.wait()).unwrap();
        if runs_again_at_once {
            project.mcdc(&["test"]).exits(1);
        }
        (0..2000).take_while(|_| is_open()).for_each(|_| pause());
        assert!(bytes() == ordinary);
        fs::remove_file(project.path("built")).unwrap();
    }
}

/// Outside the tests, the limit on file locks is no marker.
#[cfg(target_os = "linux")]
#[test]
fn a_listing_has_no_probes_and_a_program_that_another_starts_does_not_earn() {
    let project = program(MAIN);
    let script = "cargo rustc -q -- --emit=asm; if grep -q __mcdc target/debug/deps/*.s; then exit 1; fi; \
        cargo run -q 1; ulimit -Sx hard; target/debug/subject 5";
    let run = format!("std::process::Command::new(\"bash\").args([\"-ec\", {script:?}]).status()");
    project
        .write("tests/cli.rs", format!("#[test] fn t() {{ assert!({run}.unwrap().success()) }}"));
    assert_vectors(&project.json(&["test"]), &[(DECISION, "F-")]);
}

#[test]
fn a_wrapper_that_is_turned_off_stays_off_and_a_run_may_start_another() {
    let project = program(MAIN);
    project.write(".cargo/config.toml", "build.rustc-wrapper = 'absent'");
    project.write("tests/cli.rs", r#"#[test] fn t() { std::process::Command::new("cargo").args(["run", "5"]).status().unwrap(); }"#);
    let tool = env!("CARGO_BIN_EXE_cargo-mcdc");
    let script = format!(
        "RUSTC_WRAPPER= '{tool}' mcdc test --fail-under 0; '{tool}' mcdc test --fail-under 0 --json=inner.json"
    );
    exec(&project, &[], &script, 5);
    assert_vectors(
        &serde_json::from_str(&project.read("inner.json")).unwrap(),
        &[(DECISION, "TT")],
    );
}

/// The test does what trybuild does.
#[test]
fn a_crate_that_a_test_compiles_expands_our_macros_and_gets_the_ordinary_errors() {
    let project = Project::library("pub fn small<const N: u8>() { const { assert!(N < 4) } }");
    project.write("Cargo.toml", project.read("Cargo.toml") + "members = ['macros']");
    project.write("macros/Cargo.toml", package("macros", "[lib]\nproc-macro = true"));
    project.write(
        "macros/src/lib.rs",
        "use proc_macro::TokenStream as S;
        #[proc_macro] pub fn m(code: S) -> S { if code.is_empty() { S::new() } else { code } }",
    );
    let dependencies =
        "[workspace]\n[dependencies]\nsubject.path = '..'\nmacros.path = '../macros'";
    project.write("case/Cargo.toml", package("case", dependencies));
    project.write("case/src/main.rs", "macros::m! {} fn main() { subject::small::<9>(); }");
    project.write(
        "tests/ui.rs",
        r#"#[test] fn ui() {
            let mut cargo = std::process::Command::new(env!("CARGO"));
            let errors = cargo.arg("build").current_dir("case").output().unwrap().stderr;
            let errors = String::from_utf8(errors).unwrap();
            assert!(errors.contains("1 | pub fn small<const N: u8>()"), "{errors}");
        }"#,
    );
    project.mcdc(&["test", "--workspace", "--tests"]).exits(1);
    assert_vectors(&project.json(&["report"]), &[("code.is_empty()", "T")]);
}
