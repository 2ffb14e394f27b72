//! Finds the probes to leave out when a crate compiles without them but not with them.

use super::compile::Compiled;
use super::instrumented::{DroppedProbes, InstrumentedCrate};
use super::needed_statements;
use crate::cargo::with_call_sites;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::{BTreeSet, VecDeque};

/// How many compilations may go into putting back probes that did no harm.
const MAX_RETRIES: usize = 24;

/// Drops the probes nearest to each error, and more until the crate compiles. Then it puts back
/// those that it can.
pub fn probes_to_drop(
    instrumented: &mut InstrumentedCrate,
    mut failed: Compiled,
) -> Result<DroppedProbes> {
    let (mut dropped, mut functions) = (DroppedProbes::new(), BTreeSet::new());
    loop {
        let mut nearest = DroppedProbes::new();
        for error in failed.errors() {
            let suspects = needed_statements::suspects(instrumented, &failed, &error);
            if suspects.iter().all(|id| dropped.contains_key(id)) {
                nearest.extend(nearest_probes(instrumented, &failed, &error, &dropped));
            } else {
                nearest.extend(suspects.iter().map(|id| (*id, error.message.clone())));
                functions.insert(suspects);
            }
        }
        drop(failed);
        if nearest.is_empty() {
            return Ok(dropped);
        }
        dropped.extend(nearest);
        failed = instrumented.check(dropped.clone())?;
        if failed.succeeded {
            break;
        }
    }
    drop(failed);

    let is_other = |id: &&u64| !functions.iter().any(|it| it.contains(id));
    let groups = Vec::from_iter(dropped.keys().filter(is_other).map(|id| vec![*id]));
    if !instrumented.is_for_search() {
        needed_statements::put_back(instrumented, &mut dropped, functions)?;
    }
    put_back(instrumented, dropped, &groups, InstrumentedCrate::check)
}

/// The same for a failure with no source location, such as a link error or a crash. It drops all
/// mutants, or else all probes, and then puts them back function by function.
pub fn probes_to_drop_blindly(
    instrumented: &mut InstrumentedCrate,
    dropped: DroppedProbes,
    failed: Compiled,
) -> Result<DroppedProbes> {
    let first = failed.errors().into_iter().next();
    let message = first.map_or("rustc crashed".into(), |error| error.message);
    drop(failed);
    let instrumenter = &instrumented.instrumenter;
    let all = [instrumenter.switches(), &instrumenter.everything()]
        .map(|it| instrumenter.by_function(it));
    for groups in all.iter().filter(|groups| !groups.is_empty()) {
        let mut more = dropped.clone();
        more.extend(groups.iter().flatten().map(|id| (*id, message.clone())));
        if instrumented.link(more.clone())?.succeeded {
            return put_back(instrumented, more, groups, InstrumentedCrate::link);
        }
    }
    Ok(dropped)
}

/// Bisects `groups`, and takes out of `dropped` those with which `trial` succeeds.
fn put_back<'a>(
    instrumented: &mut InstrumentedCrate<'a>,
    mut dropped: DroppedProbes,
    groups: &[Vec<u64>],
    trial: fn(&mut InstrumentedCrate<'a>, DroppedProbes) -> Result<Compiled>,
) -> Result<DroppedProbes> {
    let mut pending = VecDeque::from_iter(halves(groups));
    // The generator's build reports no coverage, so nothing is put back there.
    for _ in 0..if instrumented.is_for_search() { 0 } else { MAX_RETRIES } {
        let Some(groups) = pending.pop_front() else { break };
        let mut fewer = dropped.clone();
        groups.iter().flatten().for_each(|id| _ = fewer.remove(id));
        match trial(instrumented, fewer.clone())?.succeeded {
            true => dropped = fewer,
            false => pending.extend(halves(groups)),
        }
    }
    Ok(dropped)
}

fn halves<T>(all: &[T]) -> impl Iterator<Item = &[T]> {
    all.chunks(all.len().div_ceil(2).max(1)).filter(|_| all.len() > 1)
}

/// The probes still in place at an error, or else in its function, or else in its file.
fn nearest_probes(
    instrumented: &InstrumentedCrate,
    failed: &Compiled,
    error: &Diagnostic,
    dropped: &DroppedProbes,
) -> DroppedProbes {
    let mut ranges: [BTreeSet<u64>; 3] = Default::default();
    let spans = error.spans.iter().chain(error.children.iter().flat_map(|child| &child.spans));
    for span in spans.flat_map(with_call_sites) {
        let Some(file) = failed.mirror.original(span.file_name.as_ref()) else {
            continue;
        };
        let found = instrumented
            .instrumenter
            .probes_near(&file, span.byte_start as usize..span.byte_end as usize);
        ranges.iter_mut().zip(found).for_each(|(range, found)| range.extend(found));
    }
    let not_dropped = |range: BTreeSet<u64>| -> DroppedProbes {
        range
            .into_iter()
            .filter(|id| !dropped.contains_key(id))
            .map(|id| (id, error.message.clone()))
            .collect()
    };
    // Mutant switches are dropped first, so that they never cost a decision its probes.
    let switches = |range: &BTreeSet<u64>| range & instrumented.instrumenter.switches();
    let [here, function, file] = ranges;
    let all = [switches(&here), switches(&function), here, function, file];
    all.into_iter().map(not_dropped).find(|range| !range.is_empty()).unwrap_or_default()
}
