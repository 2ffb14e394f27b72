//! `generate`, `review`, `accept` and `reject`, on plain libraries.

use super::assert_holds;
use crate::project::{Outcome, Project, files_under};
use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

fn tree(project: &Project) -> Vec<Vec<u8>> {
    let root = project.path("");
    files_under(&root).iter().map(|file| fs::read(root.join(file)).unwrap()).collect()
}

#[test]
fn test_and_generate_leave_each_others_builds_fresh() {
    let project =
        Project::library("pub fn f(a: bool) -> u8 { if a { 1 } else { 0 } } #[test] fn t() {}");
    project.mcdc(&["test", "--lib"]).exits(1).says("Compiling subject");
    assert!(!project.mcdc(&["test", "--lib"]).exits(1).stderr.contains("Compiling"));
    project.mcdc(&["generate", "--budget=1"]).exits(0);
    assert!(!project.mcdc(&["test", "--lib"]).exits(1).stderr.contains("Compiling"));
}

#[test]
fn accepted_tests_close_every_gap() {
    let project = Project::fixture("every-kind-of-caller");
    let state = "src/valve/state.rs";
    project.write(state, project.read(state).replace('\n', "\r\n"));
    fs::set_permissions(project.path(state), Permissions::from_mode(0o640)).unwrap();
    let before = tree(&project);

    let generate = |jobs| {
        project.mcdc(&["generate", "--budget=120", "--seed=1", jobs]).exits(0).says("(1 private)");
        project.mcdc(&["review"]).exits(0).says("cargo mcdc accept --all").stdout
    };
    let listed = generate("--jobs=1");
    assert_eq!(generate("--jobs=3"), listed, "the number of processes changed the tests");
    assert!(tree(&project) == before, "the source changed before anything was accepted");
    for code in [
        "Reading { bar: 81, trusted: true",
        "\"`frame[0] == 0xA5` is false (TF-)\", &[0x00, 0x00, 0x00][..], false,",
        "let result = Reading::from(&[10][..]); assert_eq!(result.bar, 1);",
        "cap(&mut values[..], 1_i16); assert_eq!(values, vec![0]);",
        "assert_eq!(&mut valve[true], &mut 0);",
        "FailingWriter::after(0)",
        "|_| true).take(16)",
        "Valve::numbered(10).err().unwrap()",
        "assert_eq!(valve.turn(), None); } assert_eq!(valve.turn(), Some(1));",
        "FailingWriter::after(100); assert_eq!(announce(&mut out, \"example\"), Ok(()));",
        "It uses private items",
        "assert_eq!(share(10, 0), 0);",
        "not what it is required to do",
    ] {
        assert_holds(&listed, code);
    }

    project.mcdc(&["accept", "no_such_test"]).exits(2).says("no pending test is named");
    project
        .mcdc(&["accept", "share_returns_0_when_parts_is_0"])
        .exits(0)
        .says("Added 1 test to src/lib.rs");
    project.mcdc(&["accept", "--all"]).exits(0);
    let accepted = tree(&project);
    project.mcdc(&["accept", "--all"]).exits(0).says("No tests were added");
    assert_eq!(project.read("src/lib.rs").matches("mod mcdc_generated").count(), 1);
    assert!(!project.read(state).replace("\r\n", "").contains('\n'), "the line endings are mixed");
    assert_eq!(fs::metadata(project.path(state)).unwrap().permissions().mode() & 0o777, 0o640);

    // The fixture denies warnings.
    project.cargo(&["test", "--lib"]).exits(0);
    if project.cargo(&["fmt", "--version"]).code == 0 {
        project.cargo(&["fmt", "--check"]).exits(0);
    }
    project.mcdc(&["generate"]).exits(0).says("There are no gaps");
    project.mcdc(&["report"]).exits(0);
    assert!(tree(&project) == accepted, "a second round changed the source");
}

#[test]
fn harm_is_prevented_and_faults_are_reported() {
    let project = Project::fixture("dangerous-to-call");
    let before = tree(&project);
    // Hangs take most of the time, so a short budget would find less on a busy machine.
    let said = project.mcdc(&["generate", "--calls=3000"]).exits(0).stdout;
    assert!(tree(&project) == before, "a file was removed or made");

    let section = |heading: &str| said.split("\n\n").find(|it| it.contains(heading)).unwrap_or("");
    for (heading, words) in [
        ("has side effects: it uses files", &["::tidy`", "::spawn`", "::listen`", "::quit`"][..]),
        ("has side effects: it reads the clock", &["`precise`"]),
        ("not callable: it is an `unsafe fn`", &["`at.is_null()`"]),
        ("not callable: no test can make a `Token`", &["`token.0 > 1`"]),
        ("finding: division by zero", &["src/lib.rs:29", "mean(0, 0);"]),
        ("finding: overflow", &["src/lib.rs:33", "next(255);"]),
        ("finding: out of bounds", &["src/lib.rs:37", "gear(3);"]),
        ("finding: hang", &["src/lib.rs:41", "settle(4);"]),
        ("finding: abort", &["give_up(7);"]),
        ("finding: exit", &["quit(42);"]),
    ] {
        let is_there = |word: &&str| section(heading).contains(word);
        assert!(words.iter().all(is_there), "no {words:?} under {heading:?} in:\n{said}");
    }

    project.mcdc(&["accept", "--all"]).exits(0);
    project.cargo(&["test", "--lib"]).exits(0).says("test mcdc_generated::mean_returns_");
    assert!(project.path("keep.txt").exists() && !project.path("spawned").exists());
}

#[test]
fn ctrl_c_keeps_tests_and_a_changed_source_refuses_them() {
    let project = Project::library("");
    let program = "fn main() {}\n\
        fn wanted(a: u8) -> u8 { if a > 5 { 1 } else { 0 } }\n\
        fn unwanted(b: u8) -> u8 { if b > 5 { 1 } else { 0 } }\n";
    project.write("src/main.rs", program);
    project.write("mcdc.toml", "[generate]\nentry-points = ['wanted', 'misspelt']\nbudget = 900\n");

    // Cargo replaces itself by the subcommand, so the signal reaches us alone.
    let mut command = project.command(&["mcdc", "generate"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    while !said.contains("Searching") {
        assert!(stderr.read_line(&mut said).unwrap() > 0, "{said}");
    }
    let interrupt = format!("sleep 1; kill -INT {}", child.id());
    Outcome::of(Command::new("sh").args(["-c", &interrupt])).exits(0);
    stderr.read_to_string(&mut said).unwrap();
    let output = child.wait_with_output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout, stderr: said }
        .exits(130)
        .says("2 tests (2 private) would close 1 of 2 gaps")
        .says("not callable: mcdc.toml rules out a direct call")
        .says("`misspelt` in mcdc.toml matches no function");

    project
        .mcdc(&["reject", "wanted_returns_0_when_a_is_at_most_5"])
        .exits(0)
        .says("Rejected 1 test");
    let changed = program.replace("a > 5", "a > 6");
    project.write("src/main.rs", &changed);
    project
        .mcdc(&["accept", "--all"])
        .exits(5)
        .says("refused 1 test, since `src/main.rs` has changed");
    assert_eq!(project.read("src/main.rs"), changed);
    project.write("src/main.rs", program);
    project.mcdc(&["accept", "src"]).exits(0).says("Added 1 test");
    assert_holds(&project.read("src/main.rs"), "assert_eq!(wanted(6), 1);");
}
