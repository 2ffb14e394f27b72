//! Advises on the decisions of a workspace.

use super::{Advice, Missing};
use crate::logic::{Criterion, Evaluation, Formula, Vector, find_pairs};
use mcdc_syntax::site;
use std::collections::BTreeMap;

pub struct Advisor<'a> {
    sources: BTreeMap<String, &'a str>,
}

impl<'a> Advisor<'a> {
    /// `sources` holds the text of each file, by its path from the workspace root.
    pub fn new(sources: &BTreeMap<String, &'a str>) -> Self {
        Self { sources: sources.clone() }
    }

    /// What it takes to close `gaps`, the conditions of `site` that `seen` leaves open.
    pub fn advise(
        &mut self,
        _file: &str,
        site: &site::Decision,
        seen: &[Vector],
        criterion: Criterion,
        gaps: &[usize],
    ) -> Advice {
        let formula = &site.formula;
        let same_as: Vec<_> = site.conditions.iter().map(|condition| condition.same_as).collect();
        let rules = criterion.rules(&same_as);
        let mut all: Vec<_> = seen.iter().map(|v| Evaluation::new(formula, v.clone())).collect();
        for &gap in gaps {
            let mut values = vec![false; formula.width()];
            expose(formula, gap, true, &mut values);
            for value in [false, true] {
                values[gap] = value;
                let vector = Vector::observe(formula, |index| values[index]);
                let known = all.iter().any(|one| one.vector == vector);
                if !known && find_pairs(&all, &rules)[gap].is_none() {
                    all.push(Evaluation::new(formula, vector));
                }
            }
        }
        let missing = all.drain(seen.len()..);
        let missing =
            missing.map(|e| Missing { vector: e.vector, outcome: e.outcome, inputs: vec![] });
        Advice { missing: missing.collect(), ..Advice::default() }
    }
}

/// Sets `values` so that `gap` decides `formula`, or else so that `formula` is `wanted`.
fn expose(formula: &Formula, gap: usize, wanted: bool, values: &mut [bool]) {
    match formula {
        Formula::Condition(index) => values[*index] = wanted,
        Formula::Not(inner) => expose(inner, gap, !wanted, values),
        Formula::Join(operator, operands) => {
            let mut holds_gap = false;
            let mut stack = vec![formula];
            while let Some(part) = stack.pop() {
                match part {
                    Formula::Condition(index) => holds_gap |= *index == gap,
                    Formula::Not(inner) => stack.push(inner),
                    Formula::Join(_, parts) => stack.extend(parts),
                }
            }
            for (k, operand) in operands.iter().enumerate() {
                let wanted = match operator.dominant() {
                    Some(dominant) if holds_gap => !dominant,
                    Some(_) => wanted,
                    None => wanted && k == 0,
                };
                expose(operand, gap, wanted, values);
            }
        }
    }
}
