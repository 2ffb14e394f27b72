//! Measures what each technique of the search is worth, for the benchmark.

use super::problem::SearchProblem;
use super::rounds::{SearchOptions, search};
use super::technique::Technique;
use anyhow::Result;
use clap::ValueEnum;
use mcdc_system::status::say;
use std::time::Instant;

/// Searches with every technique, and then without each of the `chosen` in turn, or each of all if
/// none is chosen. Prints how many goals were met with each of `seeds` seeds.
pub fn weigh<'a>(
    problem_without: impl Fn(&'a [Technique]) -> SearchProblem<'a>,
    chosen: &'a [Technique],
    effort: SearchOptions<'_>,
    seeds: u64,
) -> Result<()> {
    let chosen = if chosen.is_empty() { Technique::value_variants() } else { chosen };
    // The goals were chosen before this, with the proofs or without.
    let each = chosen.chunks(1).filter(|it| *it != [Technique::Proofs]);
    for without in [&[][..]].into_iter().chain(each) {
        let (problem, start) = (problem_without(without), Instant::now());
        let goals = problem.goals.len();
        let met =
            |seed| Ok(goals - search(&problem, &SearchOptions { seed, ..effort })?.open.len());
        let counts = (1..=seeds).map(met).collect::<Result<Vec<_>>>()?;
        let seconds = start.elapsed().as_secs_f64();
        say("Weighed", &format!("without {without:?}: {counts:?} of {goals} in {seconds:.1} s"));
    }
    Ok(())
}
