//! Lists the mutants of decisions and of mutation points alike, each with the code that it changes.

use crate::{Coverage, Decision, FileCoverage, Location, Mutant, MutationPoint};

#[derive(Clone, Copy, Debug)]
pub struct PlacedMutant<'a> {
    pub mutant: &'a Mutant,
    /// Of the code that it changes.
    pub location: Location<'a>,
    pub text: &'a str,
    /// What a sentence quotes for that code.
    pub label: &'a str,
    pub function: &'a str,
    /// `None` for the mutant of a point.
    pub decision: Option<&'a Decision>,
    /// Whether a test is known to get to its point.
    pub is_point_reached: bool,
}

impl Decision {
    pub fn placed_mutants(&self) -> impl Iterator<Item = PlacedMutant<'_>> {
        self.mutants.iter().map(|mutant| {
            let (text, extent) = mutant.code(&self.site);
            PlacedMutant {
                mutant,
                location: Location { extent, ..self.location() },
                text,
                label: text,
                function: &self.site.function,
                decision: Some(self),
                is_point_reached: false,
            }
        })
    }
}

impl MutationPoint {
    pub fn placed_mutants(&self) -> impl Iterator<Item = PlacedMutant<'_>> {
        self.mutants.iter().map(|mutant| PlacedMutant {
            mutant,
            location: self.location(),
            text: &self.site.text,
            label: self.label(),
            function: &self.site.function,
            decision: None,
            is_point_reached: self.is_reached,
        })
    }
}

impl Coverage {
    /// Those of the decisions come first.
    pub fn mutants(&self) -> impl Iterator<Item = PlacedMutant<'_>> {
        all(&self.decisions, &self.points)
    }
}

impl<'a> FileCoverage<'a> {
    pub fn mutants(&self) -> impl Iterator<Item = PlacedMutant<'a>> + use<'a> {
        all(self.decisions, self.points)
    }
}

fn all<'a>(
    decisions: &'a [Decision],
    points: &'a [MutationPoint],
) -> impl Iterator<Item = PlacedMutant<'a>> {
    let of_points = points.iter().flat_map(MutationPoint::placed_mutants);
    decisions.iter().flat_map(Decision::placed_mutants).chain(of_points)
}
