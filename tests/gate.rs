//! The gate as a CI job uses it: each way to pass, and each way to fail.

use crate::project::{Outcome, Project};
use serde_json::json;

/// C3 has no pair.
const BRAKE: &str = "\
pub fn engage(armed: bool, speed: u8, wet: bool) -> bool {
    // note
    armed && (speed > 80 || wet)
}
#[test] fn idle() { assert!(!engage(false, 0, false)); }
#[test] fn fast() { assert!(engage(true, 99, false)); }
#[test] fn slow() { assert!(!engage(true, 0, false)); }
";
const WET: &str = "#[test] fn wet() { assert!(engage(true, 0, true)); }\n";
const EITHER: &str = "pub fn either(a: bool, b: bool) -> bool { a || b }\n";
const EITHER_TEST: &str = "#[test] fn any() { assert!(either(true, false) && either(false, true) && !either(false, false)); }\n";

impl Project {
    /// Runs the tests of a new `src/lib.rs`.
    pub fn test_source(&self, parts: &[&str], flags: &[&str]) -> Outcome {
        self.write("src/lib.rs", parts.concat());
        self.mcdc(&[&["test", "--lib"], flags].concat())
    }
}

#[test]
fn a_gap_is_drawn_with_its_vectors() {
    let project = Project::library("");
    let report = project.test_source(&[BRAKE], &[]).exits(1);
    let picture = "\
warning: 1 of 3 conditions not shown independent (masking)
 --> src/lib.rs:3:29
  |
3 |     armed && (speed > 80 || wet)
  |                             ^^^ C3 was never true
  |
  |     C1 C2 C3  result  test
  |     F  -  -   false   idle
  |     T  F  F   false   slow
  |     T  T  -   true    fast
  |     T  F  T   true    missing";
    report.says(picture).says("MC/DC coverage is 66.6% (2 of 3 conditions), under 100%");
    project.mcdc(&["report", "--show", "all"]).exits(1).says("C2 has the pair #2 and #3");

    let piped = project.mcdc(&["test", "--lib", "--json", "-"]).exits(1).says("Gate failed");
    let json: serde_json::Value = serde_json::from_str(&piped.stdout).unwrap();
    assert_eq!(json["decisions"][0]["conditions"][1]["pair"], json!([1, 2]));
    assert_eq!(json["totals"]["levels"]["condition"], json!({ "met": 5, "total": 6 }));
}

#[test]
fn thresholds_come_from_flags_and_then_from_settings() {
    let project = Project::library("");
    project.test_source(&[BRAKE], &["--fail-under", "66.6"]).exits(0);
    let report = |flags: &[&str]| project.mcdc(&[&["report"], flags].concat());
    report(&["--fail-under", "66.7"]).exits(1);
    report(&["--fail-under", "101"]).exits(2).says("from 0 to 100");
    report(&["--fail-under", "0", "--fail-under", "condition=90"]).exits(1).says("5 of 6 values");
    report(&["--fail-under", "statement=1"]).exits(5).says("--statements");

    project.write("mcdc.toml", "fail-under = 0\n[[path]]\nfiles = ['src', 'lbi']\nfail-under = 70");
    report(&[]).exits(1).says("coverage of `src`, `lbi` is").says("`lbi` in mcdc.toml matches no");
    report(&["--fail-under", "60"]).exits(0);
    project.write("mcdc.toml", "[[exclude]]\nfiles = ['**/lib.rs']\nreason = 'bought in'");
    report(&[]).exits(0).says("file excluded, with 3 conditions").says("bought in");
    project.write("mcdc.toml", "fail-undr = 60");
    report(&[]).exits(2).says("unknown field `fail-undr`");
}

#[test]
fn comments_excuse_gaps_only_while_they_are_needed() {
    let project = Project::library("");
    let justified = BRAKE.replace("// note", "// mcdc: justify C3: see HAZ-12");
    project.test_source(&[&justified], &[]).exits(0).says("C3 `wet` is justified: see HAZ-12");
    project.test_source(&[&justified, WET], &[]).exits(1).says("1 justification no longer needed");
    let misnumbered = justified.replace("C3", "C4");
    project.test_source(&[&misnumbered], &[]).exits(2).says("no C4").says("src/lib.rs:2:5");

    let unused = "pub fn unused() {}\n";
    project.test_source(&[BRAKE, WET, unused], &[]).exits(1).says("1 function never entered");
    let excluded = [BRAKE, WET, "// mcdc: exclude: for the debugger\n", unused];
    project.test_source(&excluded, &[]).exits(0).says("for the debugger");
}

#[test]
fn a_run_that_is_no_evidence_has_reports_and_no_baseline() {
    let project = Project::library("");
    let flags = ["--json", "out.json", "--save-baseline", "base.json"];
    project.test_source(&[BRAKE, WET, "#[test] fn bad() { panic!() }"], &flags).exits(3);
    assert!(project.read("out.json").contains("a test failed"));
    project.mcdc(&["report"]).exits(3);
    project.mcdc(&[&["test", "--lib", "no_such_test"][..], &flags].concat()).exits(5);
    assert!(project.read("out.json").contains("no test ran"));
    assert!(!project.path("base.json").exists());
}

#[test]
fn a_baseline_survives_reformatting_and_stops_new_gaps() {
    let project = Project::library("");
    project.test_source(&[BRAKE], &["--baseline", "base.json"]).exits(2).says("cannot read");
    project.write("mcdc.toml", "baseline = 'base.json'");
    project.test_source(&[BRAKE], &["--fail-under", "0", "--save-baseline", "base.json"]).exits(0);

    let moved = format!("\n\n{}", BRAKE.replace(" && ", "\n        && "));
    project.test_source(&[&moved], &[]).exits(0).says("Gate passed for new gaps");
    project.mcdc(&["report", "--save-baseline", "again.json"]);
    assert_eq!(project.read("again.json"), project.read("base.json"));
    project.test_source(&[BRAKE, EITHER], &[]).exits(1).says("(2 of 4 conditions)");

    project.mcdc(&["report", "--criterion", "hybrid"]).exits(2).says("under masking, not");
    project.write("base.json", project.read("base.json").replace("\"version\":", "\"version\":9"));
    project.mcdc(&["report"]).exits(2).says("a newer cargo-mcdc");
}

#[test]
fn since_gates_changed_lines_and_new_files() {
    let project = Project::library(BRAKE);
    project.git("init -q");
    project.mcdc(&["test", "--since", "HEAD"]).exits(2).says("names no commit");
    project.git("add src Cargo.toml");
    project.git("commit -qm first");
    project.git("config diff.mnemonicPrefix true");
    project.git("config color.ui always");

    let since = ["--since", "HEAD"];
    let from_windows = [BRAKE, EITHER, EITHER_TEST].concat().replace('\n', "\r\n");
    project.test_source(&[&from_windows], &since).exits(0).says("code changed since HEAD");
    project.test_source(&[&BRAKE.replace("80", "81")], &since).exits(1).says("2 of 3 conditions");
    project.write("src/né w.rs", EITHER);
    let module = "#[path = \"né w.rs\"] pub mod new;\n";
    project.test_source(&[BRAKE, module], &since).exits(1).says("0 of 2 conditions");

    project.git("add src");
    project.git("commit -qm second");
    project.mcdc(&["report", "--since", "HEAD"]).exits(0);
    project.mcdc(&["report", "--since", "HEAD~"]).exits(1).says("0 of 2 conditions");
}

#[test]
fn runs_merge_across_checkouts_but_not_across_sources() {
    let (here, there) = (Project::library(""), Project::library(""));
    here.test_source(&[BRAKE], &["--save-run", "one.json", "idle"]).exits(1);
    let from_windows = format!("\u{feff}{}", BRAKE.replace('\n', "\r\n"));
    there.test_source(&[&from_windows], &["--save-run", "two.json", "fast"]).exits(1);
    here.write("two.json", there.read("two.json"));
    let merge = ["report", "--run", "one.json", "--run", "two.json"];
    assert_eq!(here.json(&merge)["totals"]["covered"], 1);

    here.write("two.json", &there.read("two.json")[..200]);
    here.mcdc(&merge).exits(5).says("`two.json` is damaged");
    there.test_source(&[BRAKE, WET], &["--save-run", "two.json"]).exits(0);
    here.write("two.json", there.read("two.json"));
    here.mcdc(&merge).exits(5).says("`src/lib.rs` has changed since `two.json`");
}

#[test]
fn only_a_finished_run_of_these_sources_is_reported() {
    let project = Project::library(BRAKE);
    project.mcdc(&["report"]).exits(5).says("run `cargo mcdc test` first");
    project.test_source(&[BRAKE, WET], &[]).exits(0);
    project.write("src/lib.rs", BRAKE);
    project.mcdc(&["report"]).exits(5).says("`src/lib.rs` has changed since the last run");

    project.mcdc(&["clean"]).exits(0).says("Removed");
    project.mcdc(&["clean"]).exits(0).says("Nothing to remove");
    assert!(!project.path("target/mcdc").exists());
    assert_eq!(project.read("src/lib.rs"), BRAKE);
}

#[test]
fn per_test_runs_tell_what_each_test_adds() {
    let project = Project::library("");
    let again = "#[test] fn slow_again() { assert!(!engage(true, 1, false)); }\n";
    let source = [BRAKE, again, "#[cfg(test)] mod mcdc_generated { use super::*;\n", WET, "}\n"];
    project.test_source(&source, &[]).exits(0);
    project.mcdc(&["minimize"]).exits(5).says("--per-test");

    let run = project.test_source(&source, &["--per-test"]).exits(0);
    run.says("MC/DC 66.6% without generated tests");
    let kept = project.mcdc(&["minimize"]).exits(0).says("4 of 5 tests");
    assert_eq!(kept.stdout, "fast\nidle\nmcdc_generated::wet\nslow\n");
}
