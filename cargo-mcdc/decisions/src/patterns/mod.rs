//! Splits patterns into their tests, and finds the tests that can go only one way.
//!
//! `tree` reads each pattern, with `constructor` and `literal` saying what its names and values
//! mean, and turns each test into a `claim` about the matched value. `model` makes sets of values
//! out of the claims, held in a `diagram`. `plan` follows those sets through the arms to find each
//! test's role, and `probe` writes the patterns that observe the tests.

mod claim;
mod configured;
mod constructor;
mod diagram;
mod literal;
mod model;
mod plan;
mod probe;
#[cfg(test)]
mod tests;
mod tree;

use crate::names::{Home, Names};
use constructor::Trust;
use mcdc_logic::Formula;
use mcdc_run::site::Role;
use plan::Simulation;
use proc_macro2::{Span, TokenStream};
use tree::Forest;

/// Where a pattern stands.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub names: &'a Names,
    /// As given to [`Names::learn`], with any inline modules added.
    pub home: Home<'a>,
    /// The last segment of the enclosing `impl`'s type.
    pub self_type: Option<&'a str>,
    /// The value that is matched. Its type, where declared, tells an array from a slice.
    pub scrutinee: Option<&'a syn::Expr>,
    /// Whether to leave out the variants that `cfg` removed from this build.
    pub as_built: bool,
}

/// One arm of a `match`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Without its guard.
    pub pattern: &'a syn::Pat,
    pub guarded: bool,
    /// Under `#[cfg]` or in a macro's repetition, so that it may be absent or multiplied.
    pub conditional: bool,
}

#[derive(Clone, Debug)]
pub struct Test {
    /// The sub-pattern.
    pub span: Span,
    /// The sub-pattern. Equal tokens may well test different parts of the value.
    pub tokens: TokenStream,
    pub role: Role,
    /// A pattern without bindings. Whenever this test is evaluated, it matches exactly when the
    /// test holds.
    pub probe: TokenStream,
}

impl PartialEq for Test {
    fn eq(&self, other: &Self) -> bool {
        (self.span.byte_range(), self.role, self.probe.to_string())
            == (other.span.byte_range(), other.role, other.probe.to_string())
    }
}

/// The tests of one pattern, in source order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tests {
    /// `None` if the pattern tests nothing.
    pub formula: Option<Formula>,
    pub tests: Vec<Test>,
    /// The pattern is a list of alternatives, each one test, of which no two match one value.
    pub disjoint: bool,
    /// An or-pattern may match one value in several ways, so a guard may run more than once.
    pub overlapping: bool,
}

/// The tests of each row of one `match`, which must be exhaustive.
pub fn analyse(rows: &[Row], scope: &Scope) -> Vec<Tests> {
    let mut forest = Forest::read(rows, scope, Trust::Conventions);
    let mut simulation = Simulation::run(&forest, rows);
    // rustc warns of unreachable patterns, so one is more likely a wrong guess of ours.
    if simulation.found_unreachable {
        forest = Forest::read(rows, scope, Trust::Declarations);
        simulation = Simulation::run(&forest, rows);
    }
    forest.trees.iter().zip(&simulation.plans).map(|(tree, plan)| plan.tests(tree)).collect()
}

/// Whether `pattern` is sure to match every value.
pub fn is_irrefutable(pattern: &syn::Pat, scope: &Scope) -> bool {
    let row = Row { pattern, guarded: false, conditional: false };
    plan::always_matches(&Forest::read(&[row], scope, Trust::Declarations))
}
