//! The value of a term, given values for its variables.

use super::{Node, Op, Term, Terms, mask, signed};
use rustc_hash::FxHashSet;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// A variable that is not listed is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Assignment {
    pub strict: bool,
    pub values: BTreeMap<Term, u128>,
}

pub struct Valuation<'a> {
    pub terms: &'a Terms,
    assignment: &'a Assignment,
    known: Memo,
}

/// Values by term. A search makes valuations by the million, so each takes over the memory of the
/// last, and forgets what that holds by starting another round.
#[derive(Default)]
struct Memo {
    /// The round in which each term was last worked out, and its value then.
    slots: Vec<(u64, u128)>,
    round: u64,
    count: usize,
}

thread_local! {
    static SPARE: Cell<Memo> = Cell::default();
}

impl Drop for Valuation<'_> {
    fn drop(&mut self) {
        SPARE.set(std::mem::take(&mut self.known));
    }
}

impl<'a> Valuation<'a> {
    pub fn new(terms: &'a Terms, assignment: &'a Assignment) -> Self {
        let Memo { mut slots, round, .. } = SPARE.take();
        slots.resize(slots.len().max(terms.count()), (0, 0));
        Self { terms, assignment, known: Memo { slots, round: round + 1, count: 0 } }
    }

    /// How many terms it has had to work out.
    pub fn cost(&self) -> usize {
        self.known.count
    }

    pub fn holds(&mut self, term: Term) -> bool {
        self.of(term) == 1
    }

    pub fn of(&mut self, term: Term) -> u128 {
        let (round, value) = self.known.slots[term.index()];
        if round == self.known.round {
            return value;
        }
        let value = match self.terms.node(term) {
            Node::Constant(bits) => return bits,
            Node::Strict => return self.assignment.strict.into(),
            Node::Variable(_) => return self.assignment.values.get(&term).copied().unwrap_or(0),
            Node::Not(inner) => !self.of(inner),
            Node::Binary(op, l, r) => apply(op, self.of(l), self.of(r), self.terms.width(l)),
            Node::Select(test, then, otherwise) => {
                let taken = if self.holds(test) { then } else { otherwise };
                self.of(taken)
            }
            Node::Resize { of, signed: false } => self.of(of),
            Node::Resize { of, .. } => signed(self.of(of), self.terms.width(of)).cast_unsigned(),
        } & mask(self.terms.width(term));
        self.known.slots[term.index()] = (self.known.round, value);
        self.known.count += 1;
        value
    }

    /// The terms on which the values of `roots` rest: not a branch that is not taken, nor an
    /// operand beside one that settles the result.
    pub fn grounds(&mut self, roots: &[Term]) -> BTreeSet<Term> {
        let mut stack = roots.to_vec();
        let mut met = FxHashSet::default();
        while let Some(term) = stack.pop() {
            if !met.insert(term) {
                continue;
            }
            match self.terms.node(term) {
                Node::Select(test, then, otherwise) => {
                    stack.extend([test, if self.holds(test) { then } else { otherwise }]);
                }
                Node::Binary(op @ (Op::And | Op::Or), l, r) if self.terms.width(term) == 1 => {
                    match [l, r].into_iter().find(|&side| self.holds(side) == (op == Op::Or)) {
                        Some(settling) => stack.push(settling),
                        None => stack.extend([l, r]),
                    }
                }
                node => stack.extend(node.operands()),
            }
        }
        met.into_iter().collect()
    }
}

pub fn float_value(bits: u128, width: u32) -> f64 {
    if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

pub fn float_bits(value: f64, width: u32) -> u128 {
    if width == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

/// The result may have bits beyond its width.
pub(super) fn apply(op: Op, left: u128, right: u128, width: u32) -> u128 {
    // An `f64` has so many more digits than an `f32` that rounding twice does no harm.
    let float = |bits| float_value(bits, width);
    match op {
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::Div => left.checked_div(right).unwrap_or(u128::MAX),
        Op::Rem => left.checked_rem(right).unwrap_or(left),
        Op::Shl => left << (right % u128::from(width)),
        Op::Shr => left >> (right % u128::from(width)),
        Op::Equal => (left == right).into(),
        Op::Less => (left < right).into(),
        Op::SignedLess => (signed(left, width) < signed(right, width)).into(),
        Op::FloatEqual => (float(left) == float(right)).into(),
        Op::FloatLess => (float(left) < float(right)).into(),
        Op::FloatAdd => float_bits(float(left) + float(right), width),
        Op::FloatSub => float_bits(float(left) - float(right), width),
        Op::FloatMul => float_bits(float(left) * float(right), width),
        Op::FloatDiv => float_bits(float(left) / float(right), width),
    }
}
