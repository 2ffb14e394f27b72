//! Tests the rules that justify gaps, and the check on reasons.

use crate::{Coverage, Exemptions};
use mcdc_run::sample::Sample;
use mcdc_run::site::Kind;

const RULES: &str = "must-match = 'HAZ-\\d+'\nfmt-errors = 'HAZ-1'\nunreachable = 'HAZ-2'";

fn judged(sample: Sample) -> anyhow::Result<Coverage> {
    let excuses = Exemptions { rules: toml::from_str(RULES).unwrap(), ..Exemptions::default() };
    Coverage::new(sample.0, Default::default(), &excuses)
}

/// The first letter of each condition's status.
fn statuses(text: &str, (kind, decision): (Kind, &str), seen: &[&str]) -> String {
    let coverage = judged(Sample::new(text).decision(decision, seen).kind(kind)).unwrap();
    coverage.decisions[0].statuses.iter().map(|status| &status.name()[..1]).collect()
}

#[test]
fn a_condition_beside_unreachable_must_still_decide_the_other_outcome() {
    let (text, decision) =
        ("fn f() { if p || q { g() } else { unreachable!() } }", (Kind::If, "p || q"));
    assert_eq!(statuses(text, decision, &["T-"]), "ju");
    assert_eq!(statuses(text, decision, &["T-", "FT"]), "jj");
    assert_eq!(statuses(text, decision, &[]), "uu");
}

#[test]
fn an_outcome_that_can_lead_elsewhere_stays_a_gap() {
    for (kind, seen, body, expected) in [
        (
            Kind::Arm,
            "T",
            "match x { Q => 1, R => { core::unreachable!() } _ => unreachable!() }",
            "j",
        ),
        (Kind::Arm, "T", "match x { Q => 1, R => 2, _ => unreachable!() }", "u"),
        (Kind::Arm, "F", "match x { Q => unreachable!(), _ => 2 }", "j"),
        (Kind::Arm, "T", "match x { Q => unreachable!(), _ => 2 }", "u"),
        (Kind::If, "T", "if Q { return } unreachable!()", "j"),
        (Kind::If, "T", "if Q { return } log(); unreachable!()", "u"),
        (Kind::If, "F", "if Q { if y { unreachable!() } }", "u"),
        (Kind::LetElse, "T", "Q else { unreachable!() };", "j"),
    ] {
        assert_eq!(
            statuses(&format!("fn f() {{ {body} }}"), (kind, "Q"), &[seen]),
            expected,
            "{body}"
        );
    }
}

#[test]
fn every_reason_needs_its_reference() {
    let sample = |reason: &str| {
        Sample::new(&format!("fn f() {{\n// mcdc: justify: {reason}\nQ }}")).decision("Q", &[])
    };
    assert!(judged(sample("see\n// HAZ-7")).is_ok());
    assert!(judged(sample("trust me")).unwrap_err().to_string().contains("src/lib.rs:2:1"));
    for (rules, problem) in [
        ("must-match = '('", "no regular expression"),
        ("unreachable = ' '", "needs a reason"),
        ("must-match = 'HAZ'\nfmt-errors = 'none'", "`fmt-errors`: this reason"),
    ] {
        let error = toml::from_str::<super::JustifyRules>(rules).unwrap_err();
        assert!(error.message().contains(problem), "{error}");
    }
}

#[test]
fn what_is_proved_is_justified_with_its_proof_unless_a_comment_came_first() {
    let text = "fn f() { if «a» {}\n// mcdc: justify: own\nif «b» {} if «c» {} if «d» {} }";
    let rules = toml::from_str("infeasible = ' proved '").unwrap();
    let prove = |coverage: &Coverage| {
        let proved = coverage.decisions[..3].iter().zip([true, true, false]);
        let proof =
            |is_unreachable| crate::Proof { reasons: [(0, "so".into())].into(), is_unreachable };
        proved.map(|(it, is_unreachable)| (it.id.clone(), proof(is_unreachable))).collect()
    };
    let excuses = Exemptions { rules, ..Exemptions::default() };
    let coverage =
        Coverage::with_proofs(Sample::marked(text).0, Default::default(), &excuses, prove).unwrap();
    let statuses = coverage.decisions.iter().map(|it| &it.statuses[0]);
    assert_eq!(
        Vec::from_iter(statuses.map(|it| [it.justification(), it.rule(), it.proof()])),
        [
            [Some("proved"), Some("infeasible"), Some("so")],
            [Some("own"), None, None],
            [None; 3],
            [None; 3]
        ]
    );
}
