//! Coverage by requirement, from the tags to each report.

use crate::measuring::all;
use crate::project::Project;
use serde_json::json;

fn brake() -> Project {
    let project = Project::library(
        "/// Implements: LLR-1
pub fn brake(armed: bool, wet: bool) -> bool { armed && wet }
pub fn stray() {}
/// Verifies: LLR-1
#[test] fn on() { assert!(brake(true, true)); stray(); }
",
    );
    project.write(
        "tests/outside.rs",
        "/// Verifies: LLR-1, LLR-2\n#[test] fn off() { subject::brake(false, true); }",
    );
    project.write(
        "list.csv",
        "\u{feff}Brakes;\r\nText;ID\r\n<b>Brake</b>;LLR-1\r\n=1+1;LLR-2\r\nLamp;LLR-3\r\n",
    );
    project
}

#[test]
fn a_generated_test_closes_a_gap_and_verifies_nothing() {
    let project = brake();
    project.mcdc(&["test", "--fail-under=traced=100"]).exits(2).says("--requirements");
    project.mcdc(&["test"]).exits(1);
    project.mcdc(&["report", "--requirements=list.csv"]).exits(5).says("--per-test");
    project.mcdc(&["generate", "--budget=10"]).exits(0);
    project.mcdc(&["accept", "--all"]).exits(0);
    project.write("mcdc.toml", "fail-under = { traced = 100 }\n[requirements]\nfile = 'list.csv'");
    project
        .mcdc(&["test", "--markdown=r.md", "--csv=r.csv", "--html=html"])
        .exits(1)
        .says("C2 `wet` is covered only with tests that verify no requirement")
        .says("not covered by its tests\n      src/lib.rs:2:57 `wet`\n")
        .says("LLR-2  no code\n  LLR-3  no code, no test")
        .says("implement no requirement (1)\n  src/lib.rs:3:5  subject::stray");
    for file in ["r.md", "r.csv", "html/index.html"] {
        for fact in ["LLR-3", "no code, no test", "1 of 2 conditions not covered by its tests"] {
            assert!(project.read(file).contains(fact), "{file} lacks {fact}");
        }
        assert!(!project.read(file).contains(",=1+1"));
    }
    for file in ["r.md", "r.csv"] {
        assert!(project.read(file).contains("src/lib.rs:2:57 `wet`"), "{file}");
    }
    assert!(!project.read("html/index.html").contains("<b>Brake"));
    let report = project.json(&["report"]);
    crate::reports::schema::check(&report).unwrap();
    assert_eq!(report["requirements"][0]["tests"], json!(["off", "on"]));
    let open = json!([{ "file": "src/lib.rs", "line": 2, "column": 57, "text": "wet" }]);
    assert_eq!(report["requirements"][0]["open"], open);
    assert_eq!(report["functions"][0]["requirements"], json!(["LLR-1"]));
    let traced = all(&report["decisions"][0], "conditions").iter().map(|it| &it["traced"]);
    assert_eq!(Vec::from_iter(traced), [true, false]);
}

#[test]
fn a_tag_or_a_test_that_has_changed_is_refused() {
    let project = brake();
    project.mcdc(&["test", "--requirements=list.csv"]).exits(1);
    project.write("short.csv", "ID\nLLR-1\n");
    project
        .mcdc(&["report", "--requirements=short.csv"])
        .exits(2)
        .says("`LLR-2` is no requirement");
    project.write("tests/outside.rs", "/// Verifies: LLR-3\n#[test] fn off() {}");
    project.mcdc(&["report", "--requirements=list.csv"]).exits(5).says("tests/outside.rs");
}
