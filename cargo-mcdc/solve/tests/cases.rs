//! The solver's advice for each file in `cases/` is the `.snap` beside it. `UPDATE_EXPECT=1` writes
//! those.

use expect_test::expect_file;
use mcdc_coverage::{Coverage, Decision};
use mcdc_decisions::sample;
use mcdc_logic::Criterion;
use mcdc_solve::{Advice, AdviceTable};
use mcdc_system::paths::canonical;
use std::fs;
use std::path::Path;

fn advised(case: &Path) -> (Coverage, AdviceTable) {
    let coverage =
        Coverage::new(sample::evidence(case), Criterion::Masking, &Default::default()).unwrap();
    let advice = AdviceTable::for_every_gap(&coverage);
    assert_eq!(advice.warnings().next(), None);
    (coverage, advice)
}

fn described(decision: &Decision, advice: &Advice) -> String {
    let mut lines = vec![format!("{}: {}", decision.site.extent.start.line, decision.site.text)];
    lines.extend(advice.path.iter().map(|step| format!("path: {step}")));
    for missing in &advice.missing {
        let inputs = missing.inputs.iter().map(|one| format!("  {} = {}", one.name, one.value));
        lines.push(format!("{}{}", missing.vector, String::from_iter(inputs)));
    }
    lines.extend(
        advice.infeasible.iter().map(|(k, why)| format!("C{} is infeasible: {why}", k + 1)),
    );
    lines.extend(advice.warnings.iter().map(|text| format!("warning: {text}")));
    lines.join("\n    ") + "\n"
}

#[test]
fn each_case_gets_its_advice() {
    for case in sample::cases("tests/cases") {
        let (coverage, advice) = advised(&case);
        let open = coverage.decisions.iter().filter(|one| one.has_gaps());
        let text = String::from_iter(open.map(|one| described(one, advice.of(one))));
        expect_file![case.with_extension("snap")].assert_eq(&text);
    }
}

#[test]
fn a_function_has_a_budget_and_past_it_gets_vectors_alone() {
    let directory = tempfile::tempdir().unwrap();
    let case = canonical(directory.path()).unwrap().join("lib.rs");
    let steps = String::from_iter((0..2000).map(|k| format!("if n == {k} {{ return; }}\n")));
    fs::write(&case, format!("fn long(n: u32) {{ {steps} }} fn short(a: bool) {{ if a {{}} }}"))
        .unwrap();
    let (coverage, advice) = advised(&case);
    let [first, .., last, next] = &coverage.decisions[..] else { panic!() };
    let has_inputs = |one| advice.of(one).missing.iter().all(|it| !it.inputs.is_empty());
    assert_eq!([first, last, next].map(has_inputs), [true, false, true]);
    assert_eq!(advice.of(last).missing.len(), 2);
    assert!(advice.of(last).warnings[0].contains("used up its steps"));
}
