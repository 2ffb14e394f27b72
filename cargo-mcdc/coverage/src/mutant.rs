//! A mutant, with whether it was caught, missed, proved equivalent or justified.

use crate::aliases::Aliases;
use mcdc_run::{MutantKind, MutantOutcome, Mutation, site};
use mcdc_source::{Extent, source_hash, without_comments};

/// Code other than a decision that has mutants.
#[derive(Clone, Debug)]
pub struct MutationPoint {
    pub id: String,
    pub aliases: Aliases,
    pub file: String,
    pub site: site::MutationPoint,
    pub is_reached: bool,
    pub mutants: Vec<Mutant>,
}

impl MutationPoint {
    /// Leaves out the replacements that would not compile.
    pub(crate) fn new(point: mcdc_run::MutationPoint) -> Self {
        let mcdc_run::MutationPoint { id, file, site, is_reached, ruled_out, mut mutants } = point;
        mutants.retain(
            |it| !matches!(it.mutation, Mutation::Replaced(_, k) if ruled_out >> k & 1 == 1),
        );
        let mutants = mutants.into_iter().map(Mutant::new).collect();
        Self { id, aliases: Aliases::default(), file, site, is_reached, mutants }
    }

    /// How a reader knows it. A body is too long to quote, and has the name of its function.
    pub fn label(&self) -> &str {
        if self.site.kind == MutantKind::Body { &self.site.function } else { &self.site.text }
    }
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub id: String,
    pub aliases: Aliases,
    pub mutation: Mutation,
    pub replacement: String,
    pub outcome: MutantOutcome,
    pub is_reused: bool,
    pub status: MutantStatus,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MutantStatus {
    Caught,
    Missed,
    /// Proved to do what the code does.
    Equivalent,
    Justified {
        reason: String,
    },
    /// It was not tried, and lies outside what the gate judges.
    Skipped,
}

impl MutantStatus {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Missed => "missed",
            Self::Equivalent => "equivalent",
            Self::Justified { .. } => "justified",
            Self::Skipped => "skipped",
        }
    }

    pub fn justification(&self) -> Option<&str> {
        if let Self::Justified { reason } = self { Some(reason) } else { None }
    }
}

impl Mutant {
    pub(crate) fn new(
        mcdc_run::Mutant { mutation, replacement, outcome, is_reused }: mcdc_run::Mutant,
    ) -> Self {
        let status = if outcome.is_caught() { MutantStatus::Caught } else { MutantStatus::Missed };
        Self {
            id: String::new(),
            aliases: Aliases::default(),
            mutation,
            replacement,
            outcome,
            is_reused,
            status,
        }
    }

    /// Derives the mutant's id and aliases from those of its decision or point.
    pub(crate) fn identify(&mut self, id: &str, aliases: &Aliases) {
        let part = match (self.mutation, self.mutation.condition()) {
            // Its number may go to another replacement in a later release.
            (Mutation::Replaced(..), _) => {
                let is_layout = |it: char| it.is_whitespace() || it == ',';
                let code = without_comments(&self.replacement).replace(is_layout, "");
                format!("{:.6}-", source_hash(&code))
            }
            (_, condition) => condition.map(|it| format!("c{}-", it + 1)).unwrap_or_default(),
        };
        let own = |whole: &str| format!("{whole}-{part}{}", self.mutation.kind());
        (self.id, self.aliases) = (own(id), aliases.of_part(own));
    }

    pub fn is_missed(&self) -> bool {
        self.status == MutantStatus::Missed
    }

    /// Whether it is caught or justified. `None` for one that does not count.
    pub fn is_met(&self) -> Option<bool> {
        let counts = !matches!(self.status, MutantStatus::Equivalent | MutantStatus::Skipped);
        counts.then(|| !self.is_missed())
    }

    /// The text and the place of what it changes in `site`: a condition, or an arm.
    pub fn code<'a>(&self, site: &'a site::Decision) -> (&'a str, Extent) {
        let condition = self.mutation.condition().map(|it| &site.conditions[it]);
        condition.map_or((&site.text, site.extent), |it| (&it.text, it.extent))
    }
}
