//! What is known to hold on a path.

use crate::bits::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FactId(pub(super) usize);

#[derive(Clone, Debug)]
pub struct Fact {
    pub term: Term,
    /// As Rust. The absence of a panic goes without saying, and has none.
    pub text: Option<String>,
    /// Whether it only rules out an overflow or a failed debug assertion.
    pub minor: bool,
}

/// A tree: each fact knows the one before it, so a path is its last fact.
#[derive(Default)]
pub struct Facts(pub(super) Vec<(Fact, Option<FactId>)>);

impl Facts {
    /// The facts of the path `to`, after those that it shares with `from`.
    pub fn between(&self, from: Option<FactId>, to: Option<FactId>) -> Vec<&Fact> {
        let ids = std::iter::successors(to, |id| self.0[id.0].1).take_while(|&id| Some(id) != from);
        let mut facts: Vec<_> = ids.map(|id| &self.0[id.0].0).collect();
        facts.reverse();
        facts
    }
}
