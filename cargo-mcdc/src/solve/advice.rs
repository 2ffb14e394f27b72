//! What the solver has to say about a decision with gaps.

use crate::logic::Vector;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Advice {
    /// The fewest vectors that, with those seen, close every gap that can close.
    pub missing: Vec<Missing>,
    /// Whether a limit ended the search before it proved that no fewer will do.
    pub may_have_spare: bool,
    /// The conditions proved to have no pair, each with its cause in plain words.
    pub infeasible: BTreeMap<usize, String>,
    /// Flaws that are no gaps: a redundant condition, a guard in the wrong order.
    pub warnings: Vec<String>,
    /// What must hold for control to reach the decision, outermost first, as Rust text.
    pub path: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Missing {
    pub vector: Vector,
    pub outcome: bool,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    /// A Rust expression; `?` if it cannot be derived, `-` if a guard makes it undefined.
    pub value: String,
    /// The value without the names of constants. Beside a `?` it is a starting point for a
    /// search: it meets every condition that the solver can follow, but perhaps not the others.
    pub literal: Option<String>,
}
