//! Expressions over bit vectors, each stored once. A Boolean is a vector of one bit.

use super::op::{Op, apply, mask, signed};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// Below [`Terms::count`].
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Op {
    pub fn compares(self) -> bool {
        use Op::*;
        matches!(self, Equal | Less | SignedLess | FloatEqual | FloatLess)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TermNode {
    Constant(u128),
    Variable(u32),
    /// See [`Terms::TEST_BUILD`].
    TestBuild,
    Not(Term),
    Binary(Op, Term, Term),
    /// If the first, then the second, else the third.
    Select(Term, Term, Term),
    /// Truncates, or extends with zeros or with the sign.
    Resize {
        of: Term,
        signed: bool,
    },
}

impl TermNode {
    pub fn operands(self) -> impl Iterator<Item = Term> {
        let operands = match self {
            Self::Constant(_) | Self::Variable(_) | Self::TestBuild => [None; 3],
            Self::Not(of) | Self::Resize { of, .. } => [Some(of), None, None],
            Self::Binary(_, left, right) => [Some(left), Some(right), None],
            Self::Select(test, then, otherwise) => [Some(test), Some(then), Some(otherwise)],
        };
        operands.into_iter().flatten()
    }
}

/// The arena that holds every term. Equal terms are shared, and constants are folded.
pub struct Terms {
    nodes: Vec<(TermNode, u32)>,
    known: FxHashMap<(TermNode, u32), Term>,
    /// What always holds of a variable, such as that a `char` is no surrogate.
    domains: FxHashMap<Term, Term>,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms =
            Self { nodes: Vec::new(), known: FxHashMap::default(), domains: FxHashMap::default() };
        for node in [TermNode::Constant(0), TermNode::Constant(1), TermNode::TestBuild] {
            terms.intern(node, 1);
        }
        terms
    }
}

impl Terms {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
    /// A Boolean that each query sets. When true, it adds what holds in an ordinary test build but
    /// not in every build: overflow and debug assertions panic, and `usize` has 64 bits.
    pub const TEST_BUILD: Term = Term(2);

    fn intern(&mut self, node: TermNode, width: u32) -> Term {
        *self.known.entry((node, width)).or_insert_with(|| {
            self.nodes.push((node, width));
            Term(self.nodes.len() as u32 - 1)
        })
    }

    pub(super) fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, term: Term) -> TermNode {
        self.nodes[term.index()].0
    }

    pub fn width(&self, term: Term) -> u32 {
        self.nodes[term.index()].1
    }

    pub fn as_constant(&self, term: Term) -> Option<u128> {
        if let TermNode::Constant(bits) = self.node(term) { Some(bits) } else { None }
    }

    pub fn truth(value: bool) -> Term {
        if value { Self::TRUE } else { Self::FALSE }
    }

    pub fn constant(&mut self, bits: u128, width: u32) -> Term {
        self.intern(TermNode::Constant(bits & mask(width)), width)
    }

    pub fn variable(&mut self, width: u32) -> Term {
        self.intern(TermNode::Variable(self.nodes.len() as u32), width)
    }

    pub fn restrict(&mut self, variable: Term, domain: Term) {
        let both = self.and(self.domain(variable), domain);
        self.domains.insert(variable, both);
    }

    pub fn domain(&self, variable: Term) -> Term {
        self.domains.get(&variable).copied().unwrap_or(Self::TRUE)
    }

    pub fn not(&mut self, term: Term) -> Term {
        match self.node(term) {
            TermNode::Constant(bits) => self.constant(!bits, self.width(term)),
            TermNode::Not(inner) => inner,
            _ => self.intern(TermNode::Not(term), self.width(term)),
        }
    }

    pub fn binary(&mut self, op: Op, left: Term, right: Term) -> Term {
        let width = self.width(left);
        assert_eq!(width, self.width(right), "the operands of {op:?} differ in width");
        let result_width = if op.compares() { 1 } else { width };
        let ones = Some(mask(width));
        match (op, self.as_constant(left), self.as_constant(right)) {
            (_, Some(l), Some(r)) => self.constant(apply(op, l, r, width), result_width),
            (Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Equal, Some(_), None) => {
                self.binary(op, right, left)
            }
            (Op::And | Op::Or, ..) if left == right => left,
            (Op::Equal, ..) if left == right => Self::TRUE,
            (Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Shl | Op::Shr, _, Some(0)) => left,
            (Op::And, _, Some(0)) => right,
            (Op::And, _, constant) if constant == ones => left,
            (Op::Or, _, constant) if constant == ones => right,
            (Op::Equal, _, Some(bit)) if width == 1 => self.is(left, bit == 1),
            _ => self.intern(TermNode::Binary(op, left, right), result_width),
        }
    }

    /// `left op right`, for a constant `right`.
    pub fn with(&mut self, op: Op, left: Term, right: u128) -> Term {
        let right = self.constant(right, self.width(left));
        self.binary(op, left, right)
    }

    pub fn select(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        match test {
            Self::TRUE => then,
            _ if test == Self::FALSE || then == otherwise => otherwise,
            _ => self.intern(TermNode::Select(test, then, otherwise), self.width(then)),
        }
    }

    pub fn resize(&mut self, of: Term, width: u32, sign: bool) -> Term {
        match self.as_constant(of) {
            _ if self.width(of) == width => of,
            Some(bits) if sign => {
                self.constant(signed(bits, self.width(of)).cast_unsigned(), width)
            }
            Some(bits) => self.constant(bits, width),
            None => self.intern(TermNode::Resize { of, signed: sign }, width),
        }
    }

    /// The constraint that the Boolean `term` has this value.
    pub fn is(&mut self, term: Term, value: bool) -> Term {
        if value { term } else { self.not(term) }
    }

    pub fn and(&mut self, left: Term, right: Term) -> Term {
        self.binary(Op::And, left, right)
    }

    pub fn or(&mut self, left: Term, right: Term) -> Term {
        self.binary(Op::Or, left, right)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let not_premise = self.not(premise);
        self.or(not_premise, conclusion)
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Self::TRUE, |all, term| self.and(all, term))
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Self::FALSE, |any, term| self.or(any, term))
    }

    /// All subterms of `roots`, operands before their users.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut stack = Vec::from_iter(roots);
        let (mut is_met, mut subterms) = (vec![false; self.count()], Vec::new());
        while let Some(term) = stack.pop() {
            if !std::mem::replace(&mut is_met[term.index()], true) {
                subterms.push(term);
                self.node(term).operands().for_each(|operand| stack.push(operand));
            }
        }
        subterms.sort_unstable();
        subterms
    }

    pub fn variables(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut subterms = self.subterms(roots);
        subterms.retain(|&term| matches!(self.node(term), TermNode::Variable(_)));
        subterms
    }

    /// Copies `term` with fresh variables, to stand for a second, unrelated evaluation.
    pub fn duplicate(&mut self, term: Term, copies: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(&copy) = copies.get(&term) {
            return copy;
        }
        let (node, width) = self.nodes[term.index()];
        let parts: Vec<_> = node.operands().map(|part| self.duplicate(part, copies)).collect();
        let copy = match node {
            TermNode::Constant(_) | TermNode::TestBuild => term,
            TermNode::Variable(_) => self.variable(width),
            TermNode::Not(_) => self.not(parts[0]),
            TermNode::Binary(op, ..) => self.binary(op, parts[0], parts[1]),
            TermNode::Select(..) => self.select(parts[0], parts[1], parts[2]),
            TermNode::Resize { signed, .. } => self.resize(parts[0], width, signed),
        };
        copies.insert(term, copy);
        if let Some(&domain) = self.domains.get(&term) {
            let domain = self.duplicate(domain, copies);
            self.restrict(copy, domain);
        }
        copy
    }
}
