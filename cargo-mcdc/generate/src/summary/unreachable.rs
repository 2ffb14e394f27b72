//! Tells a gap that is probably unreachable from one that the search has hardly come to.

use crate::goals::{Event, Goal, Site};
use crate::harness::HitTallies;
use crate::search::SearchProblem;
use mcdc_coverage::Decision;
use mcdc_run::site::Kind;
use std::collections::HashMap;

/// With fewer calls than this, one value is no evidence.
const MIN_CALLS: u64 = 10_000;

/// For each decision and condition, in how many calls at least it was false, and true.
pub struct ValueCounts(HashMap<(usize, usize), [u64; 2]>);

impl ValueCounts {
    pub fn new(problem: &SearchProblem<'_>, tallies: &HitTallies) -> Self {
        let mut counts = HashMap::<_, [u64; 2]>::new();
        for ((probe, mask), &calls) in tallies {
            for event in problem.probes.events(*probe, mask) {
                let Event::Vector(decision, vector) = event else { continue };
                for (condition, value) in vector.0.iter().enumerate() {
                    let Some(value) = *value else { continue };
                    // One call can produce several vectors, so a sum would count it twice.
                    let most =
                        &mut counts.entry((decision, condition)).or_default()[usize::from(value)];
                    *most = calls.max(*most);
                }
            }
        }
        Self(counts)
    }

    /// The evidence, if `goal` is a gap that the search came to very often, always with one value.
    pub fn evidence(&self, decisions: &[Decision], goal: Goal) -> Option<String> {
        let (Site::Decision(index), None) = (goal.site, goal.mutation) else { return None };
        let (value, calls) = only_value(*self.0.get(&(index, goal.condition))?)?;
        let decision = &decisions[index];
        let what = match (decision.site.kind, value) {
            (Kind::Try, true) => ["went on", "returned early"],
            (Kind::Try, false) => ["returned early", "went on"],
            (_, true) => ["was true", "was false"],
            (_, false) => ["was false", "was true"],
        };
        let has_other =
            decision.vectors.iter().any(|it| it.vector.0[goal.condition] == Some(!value));
        let evidence = format!("it {} in at least {calls} calls, and {} in none", what[0], what[1]);
        (!has_other).then_some(evidence)
    }
}

/// The count is rounded down to its first digit, so that gaps with like evidence are listed together.
fn only_value(counts: [u64; 2]) -> Option<(bool, u64)> {
    let (value, calls) = match counts {
        [0, calls] => (true, calls),
        [calls, 0] => (false, calls),
        _ => return None,
    };
    (calls >= MIN_CALLS).then(|| (value, calls - calls % 10_u64.pow(calls.ilog10())))
}

#[cfg(test)]
mod tests {
    use super::only_value;

    #[test]
    fn it_takes_many_calls_with_one_value_and_none_with_the_other() {
        assert_eq!(only_value([0, 48_213]), Some((true, 40_000)));
        assert_eq!(only_value([10_000, 0]), Some((false, 10_000)));
        assert_eq!([[0, 9_999], [1, 900_000], [0, 0]].map(only_value), [None; 3]);
    }
}
