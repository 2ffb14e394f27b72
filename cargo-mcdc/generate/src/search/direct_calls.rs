//! Makes *direct calls*: small cases that call the very function in which a goal stands.
//!
//! The corpus's cases have grown on their way to other goals, so a random change seldom touches the
//! part that matters to this one. A direct call has little else to change.

use super::case_text::CaseText;
use super::corpus::Corpus;
use super::mutate::Mutator;
use super::problem::SearchProblem;
use super::tuning;
use crate::api::Api;
use crate::goals::Site;
use crate::harness::Case;
use fastrand::Rng;
use mcdc_harness::Call;

const CALLS_PER_BATCH: usize = 64;

/// Direct calls for `site`. `suffixes` are the ends of a text that reached it through callers,
/// since a parser's helper is often given only the rest of the input.
pub fn cases(
    problem: &SearchProblem<'_>,
    corpus: &Corpus,
    site: Site,
    allows_private: bool,
    suffixes: &[Vec<u8>],
    rng: &mut Rng,
) -> Vec<Case> {
    let (api, own) = (problem.api, Vec::from_iter(problem.functions_around(site)));
    let best_cases = |site: Site| site.among(&corpus.events).map(|event| &corpus.best_cases[event]);
    let known = Vec::from_iter(
        best_cases(site).chain(same_text_decisions(problem, site).flat_map(best_cases)),
    );
    let direct_call = |_| {
        let entry = *rng.choice(&own)?;
        let grammar = problem.grammar_with(entry, allows_private, rng)?;
        let leaves = problem.leaves(Some(site), rng).preferring_small();
        let mut mutator = Mutator::new(problem, corpus, grammar, &own, leaves);
        let template =
            rng.choice(&known).filter(|it| [0, grammar].contains(&it.grammar) && rng.bool());
        let call = match template {
            Some(template) if template.call.operation == entry => {
                let mut call = template.call.clone();
                mutator.mutate(&mut call);
                call
            }
            Some(template) => mutator.with_values_of(entry, &template.call)?,
            None if tuning::EQUAL_ARGUMENTS.happens(rng) => {
                with_equal_operands(api, mutator.generate(entry)?)
            }
            None => mutator.generate(entry)?,
        };
        let mut case = Case::new(call, grammar);
        if let (Some(suffix), Some(text)) = (rng.choice(suffixes), CaseText::of(api, &case))
            && rng.bool()
        {
            case = text.with(suffix.clone());
        }
        Some(Case { is_direct_call: true, ..case })
    };
    (0..CALLS_PER_BATCH).filter_map(direct_call).collect()
}

/// Copies the first argument over every other argument of the same type.
fn with_equal_operands(api: &Api, mut call: Call) -> Call {
    let inputs = &api.operation(call.operation).inputs;
    for position in (1..inputs.len()).filter(|&at| inputs[at] == inputs[0]) {
        call.arguments[position] = call.arguments[0].clone();
    }
    call
}

/// The other decisions with the same text, whose inputs may suit `site` too. A decision of one
/// condition has none, since such text repeats by chance.
fn same_text_decisions<'a>(
    problem: &SearchProblem<'a>,
    site: Site,
) -> impl Iterator<Item = Site> + use<'a> {
    let all = &problem.coverage.decisions;
    let has_same_text = move |&other: &usize| match site {
        Site::Decision(own) => {
            own != other
                && all[own].site.conditions.len() > 1
                && all[own].site.text == all[other].site.text
        }
        Site::Function(_) | Site::Point(_) => false,
    };
    (0..all.len()).filter(has_same_text).map(Site::Decision)
}
