//! Satisfies constraints by changing one variable at a time, working back from what is wanted.
//!
//! This proves nothing, but it answers most queries in microseconds, and with values that lie
//! next to the constants in the code.

use super::{Assignment, Node, Op, Term, Terms, Valuation, float_bits, float_value, mask};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// How far one step looks for changes, in terms visited.
const REACH: usize = 96;
/// Terms evaluated before giving up.
const EFFORT: usize = 100_000;

/// An assignment near `start` that meets every goal. `patience` is the steps it may take.
pub fn repair(
    terms: &Terms,
    goals: &[Term],
    start: Assignment,
    patience: usize,
) -> Option<Assignment> {
    let mut queue = BTreeMap::new();
    let mut tried = FxHashSet::default();
    let mut fresh = vec![start];
    let mut cost = 0;
    for _ in 0..patience {
        for assignment in fresh.drain(..) {
            if !tried.insert(assignment.clone()) {
                continue;
            }
            let mut valuation = Valuation::new(terms, &assignment);
            let unmet: Vec<_> = goals.iter().filter(|&&goal| !valuation.holds(goal)).collect();
            cost += valuation.cost() + goals.len();
            drop(valuation);
            let Some(&&first) = unmet.first() else { return Some(assignment) };
            queue.insert((unmet.len(), tried.len()), (first, assignment));
        }
        let (goal, assignment) = queue.pop_first().filter(|_| cost < EFFORT)?.1;
        let valuation = Valuation::new(terms, &assignment);
        let mut step = Step { valuation, changes: Vec::new(), reach: REACH };
        step.make(goal, 1);
        for &(variable, value) in &step.changes {
            let mut next = assignment.clone();
            next.values.insert(variable, value);
            fresh.push(next);
        }
    }
    None
}

struct Step<'a> {
    valuation: Valuation<'a>,
    changes: Vec<(Term, u128)>,
    reach: usize,
}

impl Step<'_> {
    /// Lists changes that may give `term` the value `wanted`, or bring that nearer.
    fn make(&mut self, term: Term, wanted: u128) {
        let terms = self.valuation.terms;
        let width = terms.width(term);
        let wanted = wanted & mask(width);
        if self.reach == 0 || terms.as_constant(term).is_some() || self.valuation.of(term) == wanted
        {
            return;
        }
        self.reach -= 1;
        match terms.node(term) {
            Node::Constant(_) | Node::Strict => {}
            Node::Variable(_) => self.changes.push((term, wanted)),
            Node::Not(inner) => self.make(inner, !wanted),
            Node::Select(test, then, otherwise) => {
                let taken = self.valuation.holds(test);
                self.make(if taken { then } else { otherwise }, wanted);
                self.make(test, (!taken).into());
                self.make(if taken { otherwise } else { then }, wanted);
            }
            Node::Resize { of, .. } if terms.width(of) < width => self.make(of, wanted),
            Node::Resize { of, .. } => {
                let kept = self.valuation.of(of) & !mask(width) | wanted;
                self.make(of, kept);
                self.make(of, kept.wrapping_add(1 << width));
            }
            Node::Binary(op, left, right) => {
                let values = [left, right].map(|side| self.valuation.of(side));
                let [lefts, rights] = operands_for(op, wanted, values, terms.width(left));
                rights.into_iter().for_each(|value| self.make(right, value));
                lefts.into_iter().for_each(|value| self.make(left, value));
            }
        }
    }
}

/// Values of the left operand, and of the right, that may give `op` the result `wanted`.
fn operands_for(op: Op, wanted: u128, [l, r]: [u128; 2], width: u32) -> [Vec<u128>; 2] {
    let (up, down) = (|x: u128| x.wrapping_add(1), |x: u128| x.wrapping_sub(1));
    let each = |of_other: &dyn Fn(u128) -> Vec<u128>| [of_other(r), of_other(l)];
    let float = |bits| float_value(bits, width);
    let above = |bits| next_float(bits, width, true);
    let below = |bits| next_float(bits, width, false);
    let near = |value: f64| {
        let bits = float_bits(value, width);
        vec![
            bits,
            above(bits),
            below(bits),
            float_bits(value + 1.0, width),
            float_bits(value - 1.0, width),
        ]
    };
    let amount = (r % u128::from(width)) as u32;
    match (op, wanted) {
        (Op::And | Op::Or, _) if width == 1 => [vec![wanted], vec![wanted]],
        (Op::And, _) => [vec![l & !r | wanted], vec![r & !l | wanted]],
        (Op::Or, _) => [vec![wanted], vec![wanted]],
        (Op::Xor, _) => each(&|other| vec![wanted ^ other]),
        (Op::Add, _) => each(&|other| vec![wanted.wrapping_sub(other)]),
        (Op::Sub, _) => [vec![wanted.wrapping_add(r)], vec![l.wrapping_sub(wanted)]],
        (Op::Mul, _) => each(&|other| factors(wanted, other, width)),
        (Op::Div | Op::Rem, _) if r == 0 => [vec![], vec![1]],
        (Op::Div, _) => {
            let least = wanted.wrapping_mul(r);
            [vec![least, down(least.wrapping_add(r))], vec![l.checked_div(wanted).unwrap_or(up(l))]]
        }
        (Op::Rem, _) => {
            let same_round = (l - l % r).wrapping_add(wanted);
            [vec![same_round, same_round.wrapping_add(r)], vec![up(wanted)]]
        }
        (Op::Shl, _) => {
            let distance = wanted.trailing_zeros().wrapping_sub(l.trailing_zeros());
            [vec![wanted >> amount, up(wanted >> amount)], vec![distance.into()]]
        }
        (Op::Shr, _) => [vec![wanted << amount | l & !(u128::MAX << amount)], vec![]],
        (Op::Equal | Op::FloatEqual, 1) | (Op::Less | Op::SignedLess | Op::FloatLess, 0) => {
            [vec![r], vec![l]]
        }
        (Op::Equal, _) => each(&|other| vec![up(other), down(other)]),
        (Op::Less | Op::SignedLess, _) => [vec![down(r)], vec![up(l)]],
        (Op::FloatEqual, _) => each(&|other| {
            vec![float_bits(float(other) + 1.0, width), above(other), float_bits(f64::NAN, width)]
        }),
        (Op::FloatLess, _) => [vec![below(r)], vec![above(l)]],
        (Op::FloatAdd, _) => each(&|other| near(float(wanted) - float(other))),
        (Op::FloatSub, _) => [near(float(wanted) + float(r)), near(float(l) - float(wanted))],
        (Op::FloatMul, _) => each(&|other| match float(other) {
            0.0 => near(1.0),
            other => near(float(wanted) / other),
        }),
        (Op::FloatDiv, _) if float(r) == 0.0 => [vec![], near(1.0)],
        (Op::FloatDiv, _) => [near(float(wanted) * float(r)), near(float(l) / float(wanted))],
    }
}

/// Numbers that, times `other`, give `product` or come close to it.
fn factors(product: u128, other: u128, width: u32) -> Vec<u128> {
    let Some(quotient) = super::signed(product, width).checked_div(super::signed(other, width))
    else {
        return vec![1];
    };
    let mut factors = [0, 1, -1].map(|step| quotient.wrapping_add(step).cast_unsigned()).to_vec();
    // Newton's method doubles the correct bits of an odd number's inverse in each round.
    let odd = other >> other.trailing_zeros();
    let round = |x: u128, _| x.wrapping_mul(2_u128.wrapping_sub(odd.wrapping_mul(x)));
    factors.push((product >> other.trailing_zeros()).wrapping_mul((0..6).fold(odd, round)));
    factors
}

/// The neighbour of a float. That of zero is one, as nobody wants to read `5e-324`.
pub(super) fn next_float(bits: u128, width: u32, upward: bool) -> u128 {
    let value = float_value(bits, width);
    if value == 0.0 {
        return float_bits(if upward { 1.0 } else { -1.0 }, width);
    }
    if (value > 0.0) == upward { bits + 1 } else { bits - 1 }
}
