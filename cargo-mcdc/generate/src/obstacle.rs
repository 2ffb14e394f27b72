//! Why a goal still has no test.

use super::api::{Operation, OperationId};
use super::emit::Inspection;
use super::goals::{Goal, Site};
use super::search::{Corpus, Problem};
use super::select::Loss;
use crate::source::segments;
use mcdc_settings::Generate;
use mcdc_source::items::Visibility;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Infeasible(String),
    NotCallable(String),
    SideEffects(&'static str),
    /// The run was on a device, and the search is on the host.
    NotOnHost(&'static str),
    NotFound,
}

impl Obstacle {
    pub fn unbuilt() -> Self {
        Self::NotCallable("its crate cannot be built with unit tests".into())
    }
}

pub struct Diagnosis<'a> {
    pub problem: &'a Problem<'a>,
    pub corpus: &'a Corpus,
    pub inspection: &'a Inspection<'a>,
    pub settings: &'a Generate,
    /// What rustc said of the operations that it refused.
    pub errors: &'a BTreeMap<OperationId, String>,
    pub lost: &'a [(Goal, Loss)],
}

impl Diagnosis<'_> {
    pub fn obstacle(&self, goal: Goal) -> Obstacle {
        let function = goal.site.place(self.problem.coverage).2;
        match self.lost.iter().find(|(lost, _)| *lost == goal).map(|(_, loss)| loss) {
            Some(Loss::Unrepeatable) => Obstacle::SideEffects("the result differs from run to run"),
            Some(Loss::NothingToAssert) => Obstacle::NotCallable(NOTHING_TO_ASSERT.into()),
            Some(Loss::NotConfirmed(why)) => {
                Obstacle::NotCallable(format!("the test that was found {why}"))
            }
            None if self.corpus.faults.with_side_effects.contains(function) => {
                Obstacle::SideEffects(
                    "it uses files, sockets, threads or processes, or it sleeps or exits",
                )
            }
            None if goal.site.among(&self.corpus.events).next().is_some() => Obstacle::NotFound,
            None => {
                self.why_not_called(goal.site).map_or(Obstacle::NotFound, Obstacle::NotCallable)
            }
        }
    }

    /// `None` if the search did call or enter the function around `site`.
    fn why_not_called(&self, site: Site) -> Option<String> {
        let Problem { api, coverage, grammars, .. } = self.problem;
        let (file, extent, name) = site.place(coverage);
        let function = coverage
            .functions
            .iter()
            .rposition(|it| it.file == file && it.site.extent.contains(extent));
        let operations: Vec<_> = self.problem.functions_around(site).collect();
        let is_entered = function
            .is_some_and(|index| Site::Function(index).among(&self.corpus.events).next().is_some());
        if is_entered
            || name.ends_with('!') && function.is_none()
            || grammars.iter().any(|it| operations.iter().any(|id| it.entries.contains(id)))
        {
            return None;
        }
        let Some(&id) = operations.first() else {
            let file = api.krate.file_at(Path::new(file));
            let refusal = api
                .refusals
                .iter()
                .find(|(at, lines, _)| Some(*at) == file && lines.contains(&extent.start.line));
            return Some(refusal.map_or(NO_PATH, |(.., reason)| reason).into());
        };
        Some(self.why_unused(id, api.operation(id)))
    }

    fn why_unused(&self, id: OperationId, operation: &Operation) -> String {
        let api = self.problem.api;
        let grammars = self.problem.grammars;
        let grammar = grammars.get(1 + api.home(operation)).unwrap_or(&grammars[0]);
        let path = operation.function().map_or("", |function| &function.path);
        let module = &api.krate.files[api.home(operation)].module;
        if !self.settings.admits(path)
            || (operation.scope != Visibility::Public && grammars.len() == 1)
        {
            "mcdc.toml rules it out".into()
        } else if let Some(error) = self.errors.get(&id) {
            format!("a call of it does not compile: {error}")
        } else if !operation.scope.admits(&segments(module)) {
            "it is private to a module that has no file of its own".into()
        } else if let Some(&input) =
            operation.inputs.iter().find(|&&input| !grammar.can_make(input))
        {
            format!("no test can make a `{}`", api.ty(input).referent())
        } else if !self.inspection.can_check(operation) {
            NOTHING_TO_ASSERT.into()
        } else {
            NO_PATH.into()
        }
    }
}

const NO_PATH: &str = "no path leads to it from a test module";
const NOTHING_TO_ASSERT: &str = "it gives back nothing that a test could assert";
