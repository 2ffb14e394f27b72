//! What the reports put first, and what they leave out or fold.

use super::*;
use serde_json::{Value, json};

fn two_files() -> Project {
    let project = Project::library(
        "mod flag;
pub fn small(a: bool) { if a {} }
pub fn large(a: bool, b: bool, c: bool) -> bool { a && b && c }
#[test] fn t() { small(true); large(false, false, false); flag::f(9); flag::f(0); }
const LIMIT: u8 = 3;",
    );
    project.write("src/flag.rs", "pub fn f(n: u8) -> bool { n > 8 && n > crate::LIMIT }");
    project
}

#[test]
fn functions_are_ranked_and_a_path_narrows_the_view_alone() {
    let project = two_files();
    let ranking = "most first (3)\n  src/lib.rs:3  subject::large: 3 of 3 conditions not covered\n";
    project.mcdc(&["test", "--lib"]).exits(1).says(ranking);
    let narrowed =
        project.mcdc(&["report", "src/flag.rs"]).exits(1).says("only src/flag.rs is shown");
    assert!(
        !narrowed
            .says("C2 is infeasible")
            .says("(1 of 6 conditions)")
            .text()
            .contains("src/lib.rs")
    );
    assert_eq!(project.json(&["report", "src/flag.rs"])["totals"]["conditions"], 2);
    project.mcdc(&["report", "docs"]).exits(2).says("no measured file");
}

#[test]
fn a_summary_folds_all_that_does_not_gate() {
    let project = two_files();
    project.mcdc(&["test", "--lib", "--save-baseline=old"]).exits(1);
    project.write("src/lib.rs", project.read("src/lib.rs") + "pub fn fresh() {}");
    let summary =
        project.mcdc(&["test", "--lib", "--baseline=old", "--markdown=-"]).exits(1).stdout;
    let (open, folded) = summary.split_once("<details>").unwrap();
    assert!(open.contains("subject::fresh") && !open.contains("a && b"), "{open}");
    assert!(folded.starts_with("<summary>Old gaps (3)") && !folded.contains("###"), "{folded}");
}

#[test]
fn what_no_value_can_say_is_said_in_words() {
    let project = Project::library(
        r#"use std::fmt;
pub struct V { pub major: u8, pub pre: bool, pub kind: Kind }
pub enum Kind { Plus, Minus }
impl fmt::Display for V {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sign = match self.kind { Kind::Plus => "+", Kind::Minus => "-" };
        if self.pre { write!(f, "{}", self.major)?; }
        f.write_str(sign)
    }
}
#[test] fn t() { for (pre, kind) in [(true, Kind::Plus), (false, Kind::Minus)] { V { major: 1, pre, kind }.to_string(); } }"#,
    );
    let need = r#"`write!(f, "{}", self.major)` must fail"#;
    let report = project
        .mcdc(&["test", "--lib", "--html=html"])
        .says(&format!("missing: {need}, with `self.pre = true`"));
    let suggestions = project.mcdc(&["suggest"]).says(&format!("needs: {need}")).stdout;
    assert!(
        !report.stdout.contains("= ?") && !suggestions.contains("self.major  "),
        "{suggestions}"
    );
    assert_eq!(project.json(&["report"])["decisions"][3]["missing"][0]["needs"], json!([need]));
    let page = crate::project::files_under(&project.path("html/source")).remove(0);
    assert_has(&project.read(&format!("html/source/{}", page.display())), "</code> must fail");
}

#[test]
fn sarif_keeps_the_weightiest_findings_that_github_takes() {
    let reason = "word ".repeat(20_000);
    let excluded = (0..60).map(|k| format!("// mcdc: exclude: {reason}\npub fn f{k}() {{}}\n"));
    let project =
        Project::library(&(String::from_iter(excluded) + "pub fn last() {}\n#[test] fn t() {}"));
    project.mcdc(&["test", "--lib", "--sarif=r.sarif"]).exits(1);
    let text = project.read("r.sarif");
    assert!((9_000_000..=10_000_000).contains(&text.len()), "{}", text.len());
    let run = &serde_json::from_str::<Value>(&text).unwrap()["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.last().unwrap()["ruleId"], "mcdc/never-entered");
    assert_eq!(run["properties"]["omitted"], 61 - results.len());
}
