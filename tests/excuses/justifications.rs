//! What a justification answers for.

use crate::project::Project;

#[test]
fn statements_behind_a_justified_outcome_are_no_gaps() {
    let project = Project::library("");
    let source = "pub fn f(v: u8) -> u8 {
            // mcdc: justify: defensive
            if v & 3 > 3 { return 0; }
            // more
            v
        }
        #[test] fn t() { f(1); }";
    let flags = ["--fail-under", "statement=100"];
    project.test_source(&[source], &flags).exits(0).says("only a justified outcome reaches it");
    let unreached = source.replace("// more", "for _ in 1..v { drop(v); }");
    project.test_source(&[&unreached], &flags).exits(1).says("Statements never reached (1)");
}
