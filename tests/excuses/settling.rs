//! Settling the last gaps: `justify`, the rule `infeasible`, `--only`, and edits to comments.

use crate::project::Project;
use serde_json::Value;

const LIBRARY: &str = "pub mod other;
/// ```
/// assert_eq!(subject::fits(\"3\", true), Ok(false));
/// ```
pub fn fits(text: &str, spare: bool) -> Result<bool, std::num::ParseIntError> {
    if text.trim_start_matches('+').trim_end().parse::<u8>()?.is_power_of_two() && spare { return Ok(true); }
    Ok(match text.len() { 1 => false, length if length > 0 => text.trim().parse::<u8>()?.min(1) > 0, _ => false })
}
#[test] fn t() { assert_eq!([fits(\"2\", true), fits(\"10\", true)], [Ok(true), Ok(true)]); }
";

const OTHER: &str = "pub fn low(v: u8) -> u8 { if v & 3 > 3 { 0 } else { 1 } }
#[test] fn t() { assert_eq!(low(1), 1); }";

/// What a report says of the code, and not of how the run was made.
fn findings(report: &Value) -> [&Value; 5] {
    ["decisions", "functions", "justifications", "tests", "totals"].map(|key| &report[key])
}

#[test]
fn comments_and_formatting_leave_the_last_run_as_a_new_one_would_be() {
    let project = Project::library(&LIBRARY.replace('\n', "\r\n"));
    project.write("src/other.rs", OTHER);
    project.mcdc(&["test", "--only", "src/missing.rs"]).exits(2);
    project.mcdc(&["test"]).exits(1);

    let justify = |place: &str| project.mcdc(&["justify", place, "--reason", "see HAZ-3"]);
    justify("src/lib.rs:6:8").exits(2).says("`spare` is one, at src/lib.rs:6:84");
    justify("src/lib.rs:7").exits(0);
    justify("src/lib.rs:6").exits(0).says("Justified `spare`, now at src/lib.rs:8:84.");
    let text = project.read("src/lib.rs");
    assert!(text.contains("\r\n    // mcdc: justify C2: see HAZ-3\r\n"), "{text}");
    project.mcdc(&["report", "--only", "src/lib.rs"]).exits(0).says("Gate passed for src/lib.rs");
    project.mcdc(&["report"]).exits(1);

    project.write(
        "src/lib.rs",
        text.replace("/// ```\r\n/// assert", "/// Fits.\r\n/// ```\r\n/// assert"),
    );
    project.cargo(&["fmt"]).exits(0);
    project.write("mcdc.toml", "justify.infeasible = 'proved'");
    project.mcdc(&["report"]).exits(0).says("by the rule `justify.infeasible`, with the proof");
    let moved = project.json(&["report"]);
    assert_eq!(findings(&moved), findings(&project.json(&["test"])));
    assert!(moved["runs"][0]["edited"]["src/other.rs"].is_string());

    let text = project.read("src/lib.rs");
    project.write("src/lib.rs", text.replace("\"3\"", "\"5\""));
    project.mcdc(&["report"]).exits(5).says("`src/lib.rs` has changed");
}

#[test]
fn code_that_can_see_its_lines_makes_a_new_comment_a_change() {
    let source = "pub fn here() -> bool { line!() == 1 }\n#[test] fn t() { assert!(here()); }";
    let project = Project::library(source);
    project.mcdc(&["test"]).exits(0);
    project.write("src/lib.rs", format!("// A comment.\n{source}"));
    project.mcdc(&["report"]).exits(5).says("`src/lib.rs` asks for the line");
}

#[test]
fn a_gap_on_which_the_search_has_failed_is_not_sent_back_to_it() {
    let project = Project::library(
        "pub fn f(text: &str) -> u8 {
            if text.to_uppercase().contains('a') { return 0; }
            if text.is_empty() { 1 } else { 2 }
        }
        #[test] fn t() { assert_eq!(f(\"a\"), 2); }",
    );
    let advice = "`cargo mcdc generate` can try";
    project.mcdc(&["test", "--lib"]).exits(1).says(advice);
    let search = project.mcdc(&["generate", "--calls=30000", "--budget=600", "-j1"]).exits(0);
    search.says("probably unreachable: it was false in at least");
    project.mcdc(&["accept", "--all"]).exits(0);
    let report = project.mcdc(&["test", "--lib"]).exits(1).says("1 probably unreachable");
    assert!(!report.says("run `cargo mcdc justify src/lib.rs:2:16").text().contains(advice));
}
