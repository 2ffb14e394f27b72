//! The advice that the solver gives about a decision with gaps, or about a missed mutant.

use crate::needs::MustHappen;
use mcdc_coverage::Decision;
use mcdc_logic::Vector;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Advice {
    /// The fewest vectors that, with those seen, close every gap that can close.
    pub missing: Vec<MissingVector>,
    /// Whether the search ran out of budget before it proved that `missing` is minimal.
    pub may_have_spare: bool,
    /// The conditions proved to have no pair, each with its cause in plain words.
    pub infeasible: BTreeMap<usize, String>,
    /// Whether no test has reached a decision with such a condition, and it is proved that none can.
    pub is_unreachable: bool,
    /// Flaws that are not gaps, such as a redundant condition or a guard in the wrong order.
    pub warnings: Vec<String>,
    /// What must hold for control to reach the decision, outermost first, as Rust text.
    pub path: Vec<String>,
    /// Vectors that the crate's own code is proved never to produce. A test that uses private items
    /// may be able to.
    pub ruled_out: Vec<Vector>,
    /// The names of the structs whose private fields have bounds or relations on which that proof rests.
    pub bounded_structs: BTreeSet<String>,
}

impl Advice {
    /// The name of a condition's status in reports, which call a gap `infeasible` if it is proved so.
    pub fn status(&self, decision: &Decision, condition: usize) -> &'static str {
        match self.infeasible.contains_key(&condition) {
            true => "infeasible",
            false => decision.statuses[condition].name(),
        }
    }

    /// Why a condition is infeasible or justified, if it is.
    pub fn reason<'a>(&'a self, decision: &'a Decision, condition: usize) -> Option<&'a str> {
        let proof = self.infeasible.get(&condition).map(String::as_str);
        proof.or(decision.statuses[condition].justification())
    }
}

/// What the solver has to say about a mutant that no test caught.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MutantAdvice {
    /// Proved to do what the code does.
    Equivalent,
    /// With these inputs the mutant changes its decision's outcome. Empty if none are known.
    KilledBy(Vec<Input>),
}

/// A vector that no test has produced, and how to produce it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingVector {
    pub vector: Vector,
    pub outcome: bool,
    pub inputs: Vec<Input>,
    /// What must happen for the conditions that the inputs do not determine.
    pub needs: Vec<MustHappen>,
}

impl MissingVector {
    /// The inputs worth showing beside `needs`. Each has a value, and neither repeats a need nor
    /// only says that an earlier call succeeds.
    pub fn useful_inputs(&self) -> Vec<Input> {
        let is_useful = |input: &&Input| {
            let name = input.name.rsplit_once(" #").map_or(&*input.name, |(call, _)| call);
            let is_call = name.ends_with(')');
            let repeats_need = self.needs.iter().any(|need| need.code.ends_with(name));
            let is_redundant = is_call && (repeats_need || input.value == "Ok(_)");
            input.is_known() && (self.needs.is_empty() || !is_redundant)
        };
        self.inputs.iter().filter(is_useful).cloned().collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    /// A Rust expression; `?` if it cannot be derived, `-` if a guard makes it undefined.
    pub value: String,
    /// The value without the names of constants. Beside a `?` it is a starting point for a
    /// search: it meets every condition that the solver can follow, but perhaps not the others.
    pub literal: Option<String>,
}

impl Input {
    pub fn is_known(&self) -> bool {
        self.value != "?"
    }
}
