//! Valid Rust that is easy to break by inserting text compiles with all its probes.

use crate::project::Project;

#[test]
fn every_decision_takes_its_probes() {
    let project = Project::fixture("awkward-syntax");
    project.mcdc(&["test", "--lib", "--statements", "--fail-under", "0"]).exits(0);
    let report = project.json(&["report"]);
    let unmeasured = report["unmeasured"].as_array().unwrap().iter();
    let causes: Vec<_> = unmeasured.filter(|one| one["cause"] != "compile-time").collect();
    assert!(causes.is_empty(), "{causes:#?}");
    assert!(report["decisions"].as_array().unwrap().len() > 100);
}
