//! Shrinks the loops of a case, so that each ends on the count that the code waits for.

use super::sequence::{MIN_ROUNDS, repeated, round_of};
use crate::api::Api;
use crate::harness::case::{self, as_call};
use mcdc_harness::{Call, Value};

/// Copies of `call` with fewer rounds, or with fewer steps in or beside a loop.
pub fn with_simpler_loops(api: &Api, call: &Call) -> Vec<Call> {
    let mut all = Vec::new();
    for (index, (value, node)) in case::values(api, call).into_iter().enumerate() {
        let Some(owner) = as_call(value).filter(|_| !api.ty(node).is_stand_in()) else { continue };
        let with =
            |steps| case::replaced(call, index, Value::Call(Call { steps, ..owner.clone() }));
        all.extend(simpler_steps(&owner.steps).into_iter().map(with));
    }
    all
}

fn simpler_steps(steps: &[Call]) -> Vec<Vec<Call>> {
    let mut all = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let (times, round) = (step.times, round_of(step.clone()));
        let mut replace = |range: std::ops::Range<usize>, round: Vec<Call>, times: u32| {
            let new = match times {
                MIN_ROUNDS.. => repeated(round, times),
                _ => vec![round; times as usize].concat(),
            };
            all.push([&steps[..range.start], &new, &steps[range.end..]].concat());
        };
        let equal = steps[at..].iter().take_while(|it| *it == step).count();
        if times == 1 {
            if equal >= MIN_ROUNDS as usize {
                replace(at..at + equal, round, equal as u32);
            }
            continue;
        }
        for fewer in std::iter::successors(Some(times), |it| Some(it / 2).filter(|&it| it > 0)) {
            replace(at..at + 1, round.clone(), times - fewer);
        }
        for left_out in (0..round.len()).filter(|_| round.len() > 1) {
            let rest = [&round[..left_out], &round[left_out + 1..]].concat();
            replace(at..at + 1, rest.clone(), times);
            replace(at..at + 1, rest, times * 2);
        }
        // A step beside a loop may only count, as one more round would.
        for other in [at.wrapping_sub(1), at + 1].into_iter().filter(|&it| it < steps.len()) {
            let together = times + steps[other].times;
            if together >= MIN_ROUNDS && round.len() == 1 {
                replace(at.min(other)..at.max(other) + 1, round.clone(), together);
            }
        }
        if times < MIN_ROUNDS {
            replace(at..at + 1, round, times);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_comes_to_rest_on_the_count_that_is_needed() {
        let step = |operation| Call::new(operation, Vec::new());
        let start = [vec![step(1)], repeated(vec![step(1), step(2)], 4000), vec![step(1)]].concat();
        let ticks = |it: &Call| {
            it.times * round_of(it.clone()).iter().filter(|it| it.operation == 1).count() as u32
        };
        let expires = |steps: &Vec<Call>| steps.iter().map(ticks).sum::<u32>() >= 1000;
        let all =
            std::iter::successors(Some(start), |it| simpler_steps(it).into_iter().find(expires));
        assert_eq!(all.last(), Some(repeated(vec![step(1)], 1000)));
    }
}
