//! Turns the claims of a match into sets of values.
//!
//! Each real value has a counterpart in the model on which every check gives the same result. The
//! model may hold more besides, so only what it shows to be impossible can be relied on.

use super::claim::{Atom, Claim, Place, Step};
use super::diagram::{Diagram, Set};
use super::tree::{Forest, Form, Node};
use std::collections::HashMap;

/// Operations on a diagram recurse once for each bit.
const MOST_BITS: usize = 1500;

pub(super) struct Model {
    pub diagram: Diagram,
    /// The values that the types allow.
    pub possible: Set,
    /// For each claim of the forest, where it holds.
    claims: Vec<Set>,
}

/// The numbers at one place, cut into cells that no claim divides, and the bits of a cell's index.
#[derive(Default)]
struct Axis {
    /// The first number of each cell but the lowest, in order.
    cuts: Vec<i128>,
    first_bit: usize,
}

impl Axis {
    fn width(&self) -> usize {
        (usize::BITS - self.cuts.len().leading_zeros()) as usize
    }

    fn at_least(&self, number: i128, diagram: &mut Diagram) -> Set {
        let cell = self.cuts.partition_point(|&cut| cut <= number);
        (0..self.width()).fold(Set::FULL, |lower_bits, weight| {
            let bit = self.first_bit + self.width() - 1 - weight;
            match cell >> weight & 1 {
                1 => diagram.branch(bit, Set::EMPTY, lower_bits),
                _ => diagram.branch(bit, lower_bits, Set::FULL),
            }
        })
    }

    fn holds(&self, atom: &Atom, diagram: &mut Diagram) -> Set {
        atom.values.iter().fold(Set::EMPTY, |others, range| {
            let from = self.at_least(*range.start(), diagram);
            let beyond = range.end().checked_add(1).map(|next| self.at_least(next, diagram));
            let inside = diagram.without(from, beyond.unwrap_or(Set::EMPTY));
            diagram.either(others, inside)
        })
    }
}

impl Model {
    /// `None` if the match is too large.
    pub(super) fn of(forest: &Forest) -> Option<Self> {
        let atoms = || forest.claims.iter().flatten().chain(&forest.facts);
        let fronts = atoms().flat_map(|atom| &atom.place.0).fold(0, |most, step| match step {
            Step::Front(index) => most.max(index + 1),
            _ => most,
        });
        let cases: Vec<Vec<Claim>> =
            atoms().map(|atom| atom.cases(fronts)).collect::<Option<_>>()?;
        let axes = lay_out(cases.iter().flatten().flatten())?;

        let mut diagram = Diagram::new();
        let mut sets = Vec::new();
        for atom in &cases {
            sets.push(atom.iter().fold(Set::EMPTY, |others, case| {
                let case = case.iter().rfold(Set::FULL, |rest, atom| {
                    let holds = axes[&atom.place].holds(atom, &mut diagram);
                    diagram.both(holds, rest)
                });
                diagram.either(others, case)
            }));
        }
        let mut sets = sets.into_iter();
        let mut claims = Vec::new();
        for claim in &forest.claims {
            let parts = sets.by_ref().take(claim.len());
            claims.push(parts.fold(Set::FULL, |all, part| diagram.both(all, part)));
        }
        // A fact about `[.., x]` says nothing of a slice that is too short to have an `x`.
        let mut possible = Set::FULL;
        for (holds, cases) in sets.zip(&cases[cases.len() - forest.facts.len()..]) {
            let applies = cases.iter().fold(Set::EMPTY, |others, case| {
                let lengths = case[..case.len() - 1].iter().fold(Set::FULL, |rest, length| {
                    let holds = axes[&length.place].holds(length, &mut diagram);
                    diagram.both(holds, rest)
                });
                diagram.either(others, lengths)
            });
            let broken = diagram.without(applies, holds);
            possible = diagram.without(possible, broken);
        }
        Some(Self { diagram, possible, claims })
    }

    pub(super) fn claim(&self, index: usize) -> Set {
        self.claims[index]
    }

    /// The values that `node` matches.
    pub(super) fn matched(&mut self, node: &Node) -> Set {
        match &node.form {
            Form::Alternatives(alternatives) => alternatives.iter().fold(Set::EMPTY, |any, one| {
                let one = self.matched(one);
                self.diagram.either(any, one)
            }),
            Form::Parts(parts) => {
                let own = node.claim.map_or(Set::FULL, |claim| self.claim(claim));
                parts.iter().fold(own, |all, part| {
                    let part = self.matched(part);
                    self.diagram.both(all, part)
                })
            }
        }
    }
}

/// Gives each place its bits in order of appearance, which keeps those of one arm together.
fn lay_out<'a>(atoms: impl Iterator<Item = &'a Atom>) -> Option<HashMap<&'a Place, Axis>> {
    let mut order = Vec::new();
    let mut axes: HashMap<&Place, Axis> = HashMap::new();
    for atom in atoms {
        let axis = axes.entry(&atom.place).or_insert_with(|| {
            order.push(&atom.place);
            Axis::default()
        });
        for range in &atom.values {
            axis.cuts.extend(Some(*range.start()).filter(|&start| start > i128::MIN));
            axis.cuts.extend(range.end().checked_add(1));
        }
    }
    let mut bits = 0;
    for place in order {
        let axis = axes.get_mut(place)?;
        axis.cuts.sort_unstable();
        axis.cuts.dedup();
        axis.first_bit = bits;
        bits += axis.width();
    }
    (bits <= MOST_BITS).then_some(axes)
}
