//! Calls the function round a goal itself, with small values.
//!
//! The cases that reach a stubborn goal have grown on their way to other goals, so that a change
//! seldom touches the part that matters. A close-up has little else.

use super::case::Case;
use super::corpus::Corpus;
use super::mutate::Mutator;
use super::problem::Problem;
use super::text::Text;
use crate::api::Api;
use crate::goals::Site;
use fastrand::Rng;
use mcdc_harness::Call;

const CASES: usize = 64;

/// `tails` are ends of a text that got to `site` through callers: the function may read just one such.
pub fn cases(
    problem: &Problem<'_>,
    corpus: &Corpus,
    site: Site,
    privately: bool,
    tails: &[Vec<u8>],
    rng: &mut Rng,
) -> Vec<Case> {
    let (api, own) = (problem.api, Vec::from_iter(problem.functions_around(site)));
    let witnesses = |site: Site| site.among(&corpus.events).map(|event| &corpus.witnesses[event]);
    let known = Vec::from_iter(witnesses(site).chain(twins(problem, site).flat_map(witnesses)));
    let close_up = |_| {
        let entry = *rng.choice(&own)?;
        let grammar = problem.grammar_with(entry, privately, rng)?;
        let mut mutator = Mutator {
            api,
            grammar: &problem.grammars[grammar],
            pools: [&corpus.pools[0], &corpus.pools[grammar]],
            promising: &own,
            leaves: problem.leaves(Some(site), rng).modest(),
        };
        let model =
            rng.choice(&known).filter(|it| [0, grammar].contains(&it.grammar) && rng.bool());
        let call = match model {
            Some(model) if model.call.operation == entry => {
                let mut call = model.call.clone();
                mutator.mutate(&mut call);
                call
            }
            Some(model) => mutator.with_values_of(entry, &model.call)?,
            None if rng.u8(..3) == 0 => with_equal_operands(api, mutator.invent(entry)?),
            None => mutator.invent(entry)?,
        };
        let mut case = Case::new(call, grammar);
        if let (Some(tail), Some(text)) = (rng.choice(tails), Text::of(api, &case))
            && rng.bool()
        {
            case = text.with(tail.clone());
        }
        Some(Case { is_close_up: true, ..case })
    };
    (0..CASES).filter_map(close_up).collect()
}

/// With its first argument in the place of each other one of that type.
fn with_equal_operands(api: &Api, mut call: Call) -> Call {
    let inputs = &api.operation(call.operation).inputs;
    for position in (1..inputs.len()).filter(|&at| inputs[at] == inputs[0]) {
        call.arguments[position] = call.arguments[0].clone();
    }
    call
}

/// The other decisions with the same text, unless that is one condition, which is too common to mean
/// anything. What decided one of them may well decide `site`.
fn twins<'a>(problem: &Problem<'a>, site: Site) -> impl Iterator<Item = Site> + use<'a> {
    let all = &problem.coverage.decisions;
    let is_twin = move |&other: &usize| match site {
        Site::Decision(own) => {
            own != other
                && all[own].site.conditions.len() > 1
                && all[own].site.text == all[other].site.text
        }
        Site::Function(_) => false,
    };
    (0..all.len()).filter(is_twin).map(Site::Decision)
}
