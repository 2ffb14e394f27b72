//! Chooses the callees that a proof names, of all those that its execution has followed.

use crate::model::{Activation, CallTarget};
use mcdc_logic::Vector;
use mcdc_run::site::Decision;
use mcdc_source::{Extent, items::DefId};
use std::collections::BTreeSet;

/// For a proof that rests on callees alone, a set of them from which none can be spared, nearest
/// first. `holds_without` tries the proof with some of them not followed.
pub fn needed(
    activation: &Activation,
    site: &Decision,
    mut holds_without: impl FnMut(&[DefId]) -> bool,
) -> Vec<DefId> {
    let (mut calls, mut met) = (Vec::from_iter(followed(activation)), BTreeSet::new());
    // A call after the decision matters only in a loop.
    calls.sort_by_key(|(name, _)| name.end > site.extent.end);
    let mut needed = Vec::from_iter(calls.into_iter().map(|it| it.1).filter(|&it| met.insert(it)));
    let enough = (0..needed.len()).find(|&count| holds_without(&needed[count..]));
    let mut skipped = needed.split_off(enough.unwrap_or(needed.len()));
    // The proof has just failed without the last.
    for index in (0..needed.len().saturating_sub(1)).rev() {
        if holds_without(&[&skipped, &needed[index..=index]].concat()) {
            skipped.push(needed.remove(index));
        }
    }
    needed
}

/// For a proof that also rests on callers or lemmas, those in the conditions that `vector` evaluates.
pub fn evaluated(activation: &Activation, site: &Decision, vector: &Vector) -> Vec<DefId> {
    let is_evaluated = |name: Extent| {
        let mut conditions = site.conditions.iter().zip(&vector.0);
        conditions.any(|(condition, value)| value.is_some() && condition.extent.contains(name))
    };
    followed(activation).filter(|(name, _)| is_evaluated(*name)).map(|it| it.1).collect()
}

/// The extent of the name in each call that was followed, and the callee, with the last call first.
fn followed(activation: &Activation) -> impl Iterator<Item = (Extent, DefId)> {
    activation.calls.iter().rev().filter_map(|(name, target)| match target {
        CallTarget::Followed { function, .. } => Some((*name, *function)),
        _ => None,
    })
}
