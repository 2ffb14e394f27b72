//! The value of a term, given values for its variables.

use super::op::{Op, apply, mask, signed};
use super::{Node, Term, Terms};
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
