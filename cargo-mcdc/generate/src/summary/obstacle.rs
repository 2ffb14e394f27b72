//! Explains why a goal still has no test.

use crate::api::{Api, Operation, OperationId};
use crate::discard::DiscardReason;
use crate::goals::{Goal, Site};
use crate::search::{Corpus, SearchProblem};
use crate::source::{BREAKS_INVARIANT, Declaration, SourceLines};
use mcdc_coverage::Coverage;
use mcdc_settings::GenerateSettings;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Infeasible(String),
    NotCallable(String),
    SideEffects(String),
    /// The run was on a device, and the search is on the host.
    NotOnHost(&'static str),
    NotFound,
}

impl Obstacle {
    /// One of the reasons that the manual lists for a gap that is left.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Infeasible(_) => "infeasible",
            Self::NotCallable(_) => "not callable",
            Self::SideEffects(_) => "has side effects",
            Self::NotOnHost(_) => "not on the host",
            Self::NotFound => "not found in time",
        }
    }

    /// How the reason applies to this gap, if there is more to say.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Infeasible(detail) | Self::NotCallable(detail) | Self::SideEffects(detail) => {
                Some(detail)
            }
            Self::NotOnHost(detail) => Some(detail),
            Self::NotFound => None,
        }
    }
}

/// Returns a test of whether a function, given by its name and lines, encloses `site`. A function
/// that a macro generated has no lines, so it is matched by name if no other function encloses the
/// site.
pub fn encloses<'a>(
    coverage: &'a Coverage,
    api: &Api,
    site: Site,
) -> impl Fn(&str, Option<&SourceLines>) -> bool + use<'a> {
    let ((file, extent, _), function) = (site.place(coverage), site.function_name(coverage));
    let holds = move |(own, lines): &SourceLines| own == file && lines.contains(&extent.start.line);
    let is_placed = api.operations.iter().filter_map(|it| it.function()?.place.as_ref()).any(holds);
    move |name, place| place.map_or(!is_placed && function == name, holds)
}

pub struct Diagnosis<'a> {
    pub problem: &'a SearchProblem<'a>,
    pub corpus: &'a Corpus,
    pub settings: &'a GenerateSettings,
    /// What rustc said of the operations that it refused.
    pub errors: &'a BTreeMap<OperationId, String>,
    pub refusals: &'a [(&'a Declaration, String)],
    pub discarded: &'a [(Goal, DiscardReason)],
}

impl Diagnosis<'_> {
    pub fn obstacle(&self, goal: Goal) -> Obstacle {
        let function = goal.site.place(self.problem.coverage).2;
        let reads = |what: &str| {
            Obstacle::SideEffects(format!(
                "it reads {what}, so a test of it might not keep passing"
            ))
        };
        match self.discarded.iter().find(|(discarded, _)| *discarded == goal).map(|(_, reason)| reason) {
            Some(DiscardReason::Unrepeatable) => {
                Obstacle::SideEffects("the result differs from run to run".into())
            }
            Some(DiscardReason::Reads(what)) => reads(what),
            Some(DiscardReason::ReadsVariable(what)) => reads(what),
            Some(DiscardReason::Discloses(name)) => {
                Obstacle::SideEffects(format!("its test would hold the value of `{name}`"))
            }
            Some(DiscardReason::SharesState(name)) => Obstacle::SideEffects(format!(
                "it uses the static `{name}`, which tests would share"
            )),
            Some(DiscardReason::NothingToAssert) => Obstacle::NotCallable(NOTHING_TO_ASSERT.into()),
            Some(DiscardReason::NotConfirmed(why)) => {
                Obstacle::NotCallable(format!("the test that was found {why}"))
            }
            None if goal.mutation.is_some() && self.problem.probes.switch_of(goal).is_none() => {
                Obstacle::NotCallable("no build can hold this mutant".into())
            }
            None if self.corpus.faults.with_side_effects.contains(function) => {
                Obstacle::SideEffects(
                    "it uses files, sockets, threads, processes or unlinked code, or it sleeps or exits".into(),
                )
            }
            None if self.corpus.faults.waiting.contains(function) => Obstacle::SideEffects(
                "it waits for a timer, another task, or something that never comes".into(),
            ),
            None if self.refusal(goal.site) == Some(BREAKS_INVARIANT) => {
                Obstacle::NotCallable(BREAKS_INVARIANT.into())
            }
            None if goal.site.among(&self.corpus.events).next().is_some() => Obstacle::NotFound,
            None => {
                self.why_not_called(goal.site).map_or(Obstacle::NotFound, Obstacle::NotCallable)
            }
        }
    }

    /// Why no test may call the function that encloses `site`.
    fn refusal(&self, site: Site) -> Option<&str> {
        let encloses = encloses(self.problem.coverage, self.problem.api, site);
        let refusal = self.refusals.iter().find(|(it, _)| encloses(&it.name, it.place.as_ref()));
        refusal.map(|(_, reason)| &**reason)
    }

    /// `None` if the search did call or enter the function around `site`.
    fn why_not_called(&self, site: Site) -> Option<String> {
        let SearchProblem { coverage, grammars, .. } = self.problem;
        let function = site.function(coverage).map(|(index, _)| index);
        let operations: Vec<_> = self.problem.functions_around(site).collect();
        let is_entered = function
            .is_some_and(|index| Site::Function(index).among(&self.corpus.events).next().is_some());
        let is_in_macro =
            matches!(site, Site::Decision(it) if coverage.decisions[it].site.in_macro);
        if is_entered
            || is_in_macro && function.is_none()
            || grammars.iter().any(|it| operations.iter().any(|id| it.entries.contains(id)))
        {
            return None;
        }
        let Some(&id) = operations.first() else {
            return Some(self.refusal(site).unwrap_or(NO_PATH).into());
        };
        Some(self.why_unused(id, self.problem.api.operation(id)))
    }

    fn why_unused(&self, id: OperationId, operation: &Operation) -> String {
        let (api, grammars) = (self.problem.api, self.problem.grammars);
        let grammar =
            grammars.iter().rfind(|it| it.home == api.home(operation)).unwrap_or(&grammars[0]);
        let path = operation.function().map_or("", |function| &function.path);
        if !self.settings.admits(path) || (operation.is_private && !self.settings.private) {
            "mcdc.toml rules it out".into()
        } else if let Some(error) = self.errors.get(&id) {
            format!("a call of it does not compile: {error}")
        } else if let Some(&input) =
            operation.inputs.iter().find(|&&input| !grammar.can_make(input))
        {
            format!("no test can make a `{}`", api.ty(input).referent())
        } else if !self.problem.inspection.can_check(operation) {
            NOTHING_TO_ASSERT.into()
        } else {
            NO_PATH.into()
        }
    }
}

const NO_PATH: &str = "no test can name it, and no call that was tried reached it";
const NOTHING_TO_ASSERT: &str = "it gives back nothing that a test could assert";
