//! The statements and the mutants for which the rule `infeasible` answers.

use mcdc_coverage::{Coverage, Exemptions};
use mcdc_decisions::sample;
use mcdc_logic::Criterion::{self, Masking, UniqueCause};
use mcdc_run::{Mutant, MutantOutcome, Mutation, Statement};
use mcdc_solve::AdviceTable;
use mcdc_source::{Extent, Position};
use mcdc_system::paths::canonical;

/// For `if test { g() }` with the vectors that were `seen`, whether the rule justifies the unreached
/// `g()`, and whether the missed mutant that forces the first condition to `forced`.
fn justified(test: &str, seen: &str, forced: bool, criterion: Criterion) -> [bool; 2] {
    let directory = tempfile::tempdir().unwrap();
    let root = canonical(directory.path()).unwrap().join("lib.rs");
    let seen = if seen.is_empty() { String::new() } else { format!("//~ {seen}") };
    std::fs::write(&root, format!("pub fn f(a: u8, b: u8) {{ if {test} {{ {seen}\ng()\n}} }}"))
        .unwrap();
    let mut evidence = sample::evidence(&root);
    let (mutation, outcome) = (Mutation::Forced(0, forced), MutantOutcome::NotInfected([0].into()));
    evidence.run.decisions[0].mutants =
        vec![Mutant { mutation, replacement: "".into(), outcome, is_reused: false }];
    let [start, end] = [1, 4].map(|column| Position { line: 2, column });
    let (id, file, extent) = ("g".into(), "lib.rs".into(), Extent { start, end });
    evidence.run.statements =
        Some(vec![Statement { id, file, extent, expansion: None, reached_by: [].into() }]);

    let rules = toml::from_str("infeasible = 'proved'").unwrap();
    let exemptions = Exemptions { rules, ..Exemptions::default() };
    let coverage =
        Coverage::with_proofs(evidence, criterion, &exemptions, AdviceTable::proofs).unwrap();
    assert_eq!(coverage.decisions[0].has_gaps(), seen.is_empty(), "{test}");
    [
        coverage.statements.unwrap()[0].justification.is_some(),
        coverage.decisions[0].mutants[0].status.justification().is_some(),
    ]
}

#[test]
fn a_proof_answers_for_what_only_the_impossible_value_shows() {
    assert_eq!(justified("a < 0", "F", false, UniqueCause), [true, true]);
    assert_eq!(justified("a < 0 || b < 0", "FF", false, Masking), [true, true]);
}

#[test]
fn a_proof_answers_for_nothing_that_a_test_can_show() {
    assert_eq!(justified("a >= 0", "", true, Masking), [false, false]);
    assert_eq!(justified("a > 10 && a < 5", "TF", true, Masking), [true, false]);
    assert_eq!(justified("(a > 5) & (a >= 6)", "FF", false, Masking), [false, false]);
    let equal = "(a > 0) & (b > 0) | !(a > 0) & !(b > 0)";
    assert_eq!(justified(equal, "TFTF", true, UniqueCause), [false, false]);
}

#[test]
fn a_decision_that_no_test_reaches_stays_a_gap_unless_none_can() {
    let directory = tempfile::tempdir().unwrap();
    let root = canonical(directory.path()).unwrap().join("lib.rs");
    let source = "pub fn f(a: u8, b: u8) { if a < 0 { if b > 1 && b < 9 {} } g(1, b) }
        fn g(a: u8, b: u8) { if a > 1 { if b > 1 && b < 9 {} } }";
    std::fs::write(&root, source).unwrap();
    let rules = toml::from_str("infeasible = 'proved'").unwrap();
    let exemptions = Exemptions { rules, ..Exemptions::default() };
    let coverage =
        Coverage::with_proofs(sample::evidence(&root), Masking, &exemptions, AdviceTable::proofs);
    let gaps = Vec::from_iter(coverage.unwrap().decisions.iter().map(|it| it.has_gaps()));
    assert_eq!(gaps, [true, false, true, false]);
}
