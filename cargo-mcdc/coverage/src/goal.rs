//! Breaks coverage down into *goals*, such as "C2 has a pair", which the gate and baselines count.

use super::{Aliases, Decision, FileCoverage, Level, Location, Mutant, Status};
use mcdc_run::{Mutation, site::Cause};
use mcdc_source::outline::Digest;
use std::{fmt, iter};

/// A decision, function, statement or mutant, with what is asked of it.
pub struct GatedItem<'a> {
    pub id: &'a str,
    /// The id under which `--since` looks for changes: its own, or that of its decision or point.
    pub owner: &'a str,
    pub aliases: &'a Aliases,
    pub location: Location<'a>,
    pub function: Option<&'a str>,
    /// The source text, for a decision or a mutant.
    pub text: Option<&'a str>,
    /// Each goal, with whether it is met.
    pub goals: Vec<(CoverageGoal, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoverageGoal {
    Entered,
    Reached,
    Outcome(bool),
    Value(usize, bool),
    Independent(usize),
    Traced(usize),
    Measured,
    /// One item of a target that was not built.
    Built(Digest),
    Compiled,
    Caught(Mutation),
}

impl CoverageGoal {
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Entered => Some(Level::Function),
            Self::Reached => Some(Level::Statement),
            Self::Outcome(_) => Some(Level::Decision),
            Self::Value(..) => Some(Level::Condition),
            Self::Independent(_) => Some(Level::Mcdc),
            Self::Caught(_) => Some(Level::Mutants),
            Self::Traced(_) => Some(Level::Traced),
            Self::Measured | Self::Built(_) | Self::Compiled => None,
        }
    }
}

/// Baselines store these words.
impl fmt::Display for CoverageGoal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entered => write!(out, "never entered"),
            Self::Reached => write!(out, "never reached"),
            Self::Outcome(outcome) => write!(out, "never {outcome}"),
            Self::Value(condition, value) => write!(out, "C{} never {value}", condition + 1),
            Self::Independent(condition) => write!(out, "C{}", condition + 1),
            Self::Traced(condition) => write!(out, "C{} untraced", condition + 1),
            Self::Compiled => write!(out, "not compiled"),
            Self::Measured => write!(out, "unmeasured"),
            Self::Built(item) => write!(out, "unbuilt {}", item.hex()),
            Self::Caught(mutation) => {
                let condition = mutation.condition().map(|it| format!("C{} ", it + 1));
                write!(out, "{}mutant {}", condition.unwrap_or_default(), mutation.kind())
            }
        }
    }
}

impl<'a> FileCoverage<'a> {
    pub fn gated(&self) -> impl Iterator<Item = GatedItem<'a>> + use<'a> {
        let decisions = self.decisions.iter().map(|one| {
            let counted = (0..one.statuses.len()).filter(|&k| one.statuses[k] != Status::Constant);
            let pairs =
                counted.clone().map(|k| (CoverageGoal::Independent(k), !one.statuses[k].is_gap()));
            let outcomes =
                one.outcomes().map(|(outcome, met)| (CoverageGoal::Outcome(outcome), met));
            let values = counted.flat_map(|k| {
                one.values(k).map(move |(value, met)| (CoverageGoal::Value(k, value), met))
            });
            one.as_gated(pairs.chain(outcomes).chain(values).collect())
        });
        let at_run_time = self.unmeasured.iter().filter(|one| one.site.cause != Cause::CompileTime);
        let unmeasured = at_run_time.map(|one| GatedItem {
            id: &one.id,
            owner: &one.id,
            aliases: &one.aliases,
            location: one.location(),
            function: Some(&one.site.function),
            text: Some(&one.site.text),
            goals: iter::once(CoverageGoal::Measured)
                .chain(one.unbuilt_items.iter().copied().map(CoverageGoal::Built))
                .map(|goal| (goal, !one.is_gap()))
                .collect(),
        });
        let functions = self.functions.iter().map(|one| GatedItem {
            id: &one.id,
            owner: &one.id,
            aliases: &one.aliases,
            location: one.location(),
            function: Some(&one.site.name),
            text: None,
            goals: vec![(CoverageGoal::Entered, !one.entered_by.is_empty())],
        });
        let statements = self.statements.into_iter().flatten().map(|one| GatedItem {
            id: &one.id,
            owner: &one.id,
            aliases: &one.aliases,
            location: one.location(),
            function: None,
            text: None,
            goals: vec![(CoverageGoal::Reached, !one.is_gap())],
        });
        let mutants = self.decisions.iter().flat_map(|one| {
            one.mutants.iter().map(|mutant| {
                let (text, goals) = (Some(mutant.code(&one.site).0), mutant.goals());
                GatedItem { id: &mutant.id, aliases: &mutant.aliases, text, ..one.as_gated(goals) }
            })
        });
        let points = self.points.iter().flat_map(|one| {
            let item = move |id, aliases, goals| GatedItem {
                id,
                owner: &one.id,
                aliases,
                location: one.location(),
                function: Some(&one.site.function),
                text: Some(one.label()),
                goals,
            };
            let mutants = one.mutants.iter().map(move |it| item(&it.id, &it.aliases, it.goals()));
            mutants.chain([item(&one.id, &one.aliases, Vec::new())])
        });
        let removed = if self.is_strict { self.not_compiled } else { &[] };
        let removed = removed.iter().map(|one| GatedItem {
            id: &one.id,
            owner: &one.id,
            aliases: &one.aliases,
            location: Location::written(&one.file, one.site.extent),
            function: Some(&one.site.item),
            text: None,
            goals: vec![(CoverageGoal::Compiled, false)],
        });
        let traced = self.decisions.iter().flat_map(|one| {
            one.traced.iter().map(|traced| {
                let goals =
                    traced.conditions().map(|(k, met)| (CoverageGoal::Traced(k), met)).collect();
                GatedItem { id: &traced.id, aliases: &traced.aliases, ..one.as_gated(goals) }
            })
        });
        let own = decisions.chain(unmeasured).chain(functions).chain(statements).chain(removed);
        own.chain(mutants).chain(points).chain(traced)
    }
}

impl Mutant {
    fn goals(&self) -> Vec<(CoverageGoal, bool)> {
        Vec::from_iter(self.is_met().map(|met| (CoverageGoal::Caught(self.mutation), met)))
    }
}

impl Decision {
    fn as_gated(&self, goals: Vec<(CoverageGoal, bool)>) -> GatedItem<'_> {
        GatedItem {
            id: &self.id,
            owner: &self.id,
            aliases: &self.aliases,
            location: self.location(),
            function: Some(&self.site.function),
            text: Some(&self.site.text),
            goals,
        }
    }
}

impl GatedItem<'_> {
    pub fn gaps(&self) -> impl Iterator<Item = CoverageGoal> {
        self.goals.iter().filter(|(_, met)| !met).map(|(goal, _)| *goal)
    }
}
