//! Finds the statements without which a function does not compile, such as the assignment in
//! `all.push(word); word = String::new();`. Leaving one out is no edit that a user could make.
//!
//! rustc blames the later code, and not the statement. So the switches are put back by binary search,
//! in all such functions at once.

use super::compile::Compiled;
use super::instrumented::{DroppedProbes, InstrumentedCrate};
use crate::cargo::with_call_sites;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::{BTreeMap, BTreeSet};

/// How many compilations the search may take. What is left then counts as not tried.
const MAX_ROUNDS: usize = 32;
/// The errors about moves and borrows that a statement can cause by being left out.
const FLOW_ERRORS: [&str; 10] =
    ["E0381", "E0382", "E0499", "E0501", "E0502", "E0503", "E0505", "E0506", "E0597", "E0713"];

/// The ids of the statement switches of one function.
pub type Suspects = Vec<u64>;

/// The switches that may have caused `error`.
pub fn suspects(
    instrumented: &InstrumentedCrate,
    failed: &Compiled,
    error: &Diagnostic,
) -> Suspects {
    let is_of_flow = error.code.as_ref().is_some_and(|it| FLOW_ERRORS.contains(&&*it.code));
    let primary = error.spans.iter().filter(|it| is_of_flow && it.is_primary);
    let mut by_span = primary.flat_map(with_call_sites).filter_map(|span| {
        let file = failed.mirror.original(span.file_name.as_ref())?;
        Some(instrumented.instrumenter.statements_around(&file, span.byte_start as usize))
    });
    by_span.find(|it| !it.is_empty()).unwrap_or_default()
}

/// Takes out of `dropped`, with which the crate compiles, the switches of `functions` that do no
/// harm. The others cease to be mutants.
pub fn put_back(
    instrumented: &mut InstrumentedCrate,
    dropped: &mut DroppedProbes,
    functions: BTreeSet<Suspects>,
) -> Result<()> {
    let mut searches = BTreeMap::from_iter(functions.iter().map(|it| (it, Search::of(it))));
    let mut needed = Vec::new();
    for _ in 0..MAX_ROUNDS {
        searches.retain(|_, search| !search.rest.is_empty());
        if searches.is_empty() {
            break;
        }
        let mut fewer = dropped.clone();
        searches.values().flat_map(Search::trial).for_each(|id| _ = fewer.remove(id));
        let compiled = instrumented.check(fewer)?;
        let errors = compiled.errors().into_iter().filter(|it| !it.spans.is_empty());
        let blamed = BTreeSet::from_iter(errors.map(|it| suspects(instrumented, &compiled, &it)));
        // Any other error may hide those that the search goes by.
        if compiled.succeeded != blamed.is_empty()
            || blamed.iter().any(|it| !searches.contains_key(it))
        {
            break;
        }
        for (function, search) in &mut searches {
            let fails = blamed.contains(*function);
            search.trial().iter().filter(|_| !fails).for_each(|id| _ = dropped.remove(id));
            needed.extend(search.advance(fails));
        }
    }
    instrumented.instrumenter.rule_out_statements(&needed);
    Ok(())
}

struct Search<'a> {
    /// The switches that are still in doubt.
    rest: &'a [u64],
    /// How many of the first of those are known to fail together.
    failing: Option<usize>,
}

impl<'a> Search<'a> {
    fn of(suspects: &'a [u64]) -> Self {
        Self { rest: suspects, failing: None }
    }

    /// The switches to put back next.
    fn trial(&self) -> &'a [u64] {
        &self.rest[..self.failing.map_or(self.rest.len(), |count| count / 2)]
    }

    /// Takes the result of the trial. Returns a switch if that is now known to be at fault.
    fn advance(&mut self, fails: bool) -> Option<u64> {
        let count = self.trial().len();
        if fails {
            self.failing = Some(count);
        } else {
            (self.rest, self.failing) = (&self.rest[count..], self.failing.map(|it| it - count));
        }
        self.failing.take_if(|count| *count == 1)?;
        self.rest.split_off_first().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::Search;

    #[test]
    fn the_search_finds_just_the_switches_at_fault() {
        let all = Vec::from_iter(0..7);
        for set in 0..1 << all.len() {
            let is_at_fault = |id: &u64| set >> id & 1 == 1;
            let (mut search, mut found) = (Search::of(&all), Vec::new());
            while !search.rest.is_empty() {
                found.extend(search.advance(search.trial().iter().any(is_at_fault)));
            }
            assert_eq!(found, Vec::from_iter(all.iter().copied().filter(is_at_fault)));
        }
    }
}
