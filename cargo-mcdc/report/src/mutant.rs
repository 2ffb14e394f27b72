//! Describes a mutant in words: the change, what the tests did with it, and what would catch it.

use crate::remark::{Remark, in_words};
use mcdc_coverage::{Coverage, PlacedMutant};
use mcdc_run::{KindRow, MutantOutcome};
use mcdc_solve::AdviceTable;
use mcdc_system::wording::count;

const MAX_TESTS_NAMED: usize = 3;

/// Such as "no test tells it from `load <= 800`", or "no test fails with `load < 800` always true".
fn change(PlacedMutant { mutant, label, .. }: PlacedMutant) -> Remark {
    let KindRow { noun, effect, .. } = mutant.mutation.kind().row();
    let lead = match (&mutant.outcome, effect) {
        (MutantOutcome::Undecided(_), _) => "no test is known to fail with",
        (_, None) => "no test tells it from",
        (_, Some(_)) => "no test fails with",
    };
    match effect {
        Some(effect) => {
            Remark::plain(format!("{lead} {noun}").trim_end()).code(label).prose(effect)
        }
        None => Remark::plain(lead).code(&mutant.replacement),
    }
}

/// The remarks on a mutant that no test caught.
pub fn remarks(coverage: &Coverage, advice: &AdviceTable, placed: PlacedMutant) -> Vec<Remark> {
    let (mutant, mut remarks) = (placed.mutant, vec![change(placed)]);
    if let Some(reason) = mutant.status.justification() {
        return remarks
            .into_iter()
            .chain([Remark::plain(format!("justified: {reason}"))])
            .collect();
    }
    remarks.push(Remark::plain(fate_in_words(coverage, placed)));
    let inputs = advice.killing_inputs(mutant);
    if !inputs.is_empty()
        && !matches!(mutant.outcome, MutantOutcome::Untried(_) | MutantOutcome::Undecided(_))
    {
        remarks.push(Remark::plain("try").code(in_words(inputs)));
    }
    remarks
}

pub fn fate_in_words(coverage: &Coverage, placed: PlacedMutant) -> String {
    let (mutant, KindRow { reaching, unchanged, .. }) =
        (placed.mutant, placed.mutant.mutation.kind().row());
    let names = mutant.outcome.tests().map(|tests| coverage.test_names(tests)).unwrap_or_default();
    let more = if names.len() > MAX_TESTS_NAMED { ", …" } else { "" };
    let (tests, listed) =
        (count(names.len(), "test"), names[..names.len().min(MAX_TESTS_NAMED)].join(", ") + more);
    match &mutant.outcome {
        MutantOutcome::Untried(reason) => format!("it was not tried: {reason}"),
        MutantOutcome::Undecided(reason) => format!("it is undecided: {reason}"),
        MutantOutcome::Caught(_) => format!("caught by {listed}"),
        _ if names.is_empty() && placed.is_point_reached => {
            format!("{unchanged} in the tests")
        }
        _ if names.is_empty() => format!("no test {reaching}"),
        MutantOutcome::NotInfected(_) => format!("{unchanged} in {tests}: {listed}"),
        MutantOutcome::Survived(_) => {
            format!("the changed code runs and passes in {tests}: {listed}")
        }
    }
}
