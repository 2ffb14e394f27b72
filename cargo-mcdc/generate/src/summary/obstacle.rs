//! Explains why a goal still has no test.

use super::unreachable::ValueCounts;
use crate::api::{Api, Operation, OperationId, OperationKind};
use crate::audit::Auditor;
use crate::discard::DiscardReason;
use crate::goals::{Goal, Site};
use crate::harness::{Sandbox, Termination, TrialOutcome, case};
use crate::search::{Corpus, SearchProblem};
use crate::source::{BREAKS_INVARIANT, Declaration, SourceLines};
use anyhow::Result;
use mcdc_coverage::{Coverage, PROBABLY_UNREACHABLE};
use mcdc_harness::protocol::Detail;
use mcdc_settings::GenerateSettings;
use mcdc_source::has_word;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Infeasible(String),
    NotCallable(String),
    SideEffects(String),
    /// Only a device can run the code, and the search is on the host.
    NotOnHost(&'static str),
    /// No test can call its function, and the harness for a part of the crate lacked some callers.
    NotTried,
    /// With the evidence.
    ProbablyUnreachable(String),
    NotFound,
}

impl From<&DiscardReason> for Obstacle {
    fn from(reason: &DiscardReason) -> Self {
        let reads = |what: &str| {
            Self::SideEffects(format!("it reads {what}, so a test of it might not keep passing"))
        };
        match reason {
            DiscardReason::Unrepeatable => {
                Self::SideEffects("the result differs from run to run".into())
            }
            DiscardReason::Reads(what) => reads(what),
            DiscardReason::ReadsVariable(what) => reads(what),
            DiscardReason::Discloses(name) => {
                Self::SideEffects(format!("its test would hold the value of `{name}`"))
            }
            DiscardReason::BreaksProof => Self::NotCallable(
                "the call that was found uses a private item as the crate never does".into(),
            ),
            DiscardReason::NothingToAssert => Self::NotCallable(NOTHING_TO_ASSERT.into()),
            DiscardReason::NotConfirmed(why) => {
                Self::NotCallable(format!("the test that was found {why}"))
            }
        }
    }
}

impl Obstacle {
    /// One of the reasons that the manual lists for a gap that is left.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Infeasible(_) => "infeasible",
            Self::NotCallable(_) => "not callable",
            Self::SideEffects(_) => "has side effects",
            Self::NotOnHost(_) => "not on the host",
            Self::NotTried => "not tried",
            Self::ProbablyUnreachable(_) => PROBABLY_UNREACHABLE,
            Self::NotFound => "not found in time",
        }
    }

    /// How the reason applies to this gap, if there is more to say.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Infeasible(detail)
            | Self::ProbablyUnreachable(detail)
            | Self::NotCallable(detail)
            | Self::SideEffects(detail) => Some(detail),
            Self::NotOnHost(detail) => Some(detail),
            Self::NotTried => {
                Some("only its callers can reach it, and they need a search of the whole crate")
            }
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
    pub auditor: &'a Auditor,
    pub settings: &'a GenerateSettings,
    /// What rustc said of the operations that it refused.
    pub errors: &'a BTreeMap<OperationId, String>,
    pub refusals: &'a [(&'a Declaration, String)],
    pub discarded: &'a [(Goal, DiscardReason)],
}

impl Diagnosis<'_> {
    /// Each of `goals` with what stands in its way.
    pub fn obstacles(&self, goals: impl Iterator<Item = Goal>) -> Result<Vec<(Goal, Obstacle)>> {
        let mut left = Vec::from_iter(goals.map(|goal| (goal, self.obstacle(goal))));
        let unassertable = Obstacle::NotCallable(NOTHING_TO_ASSERT.into());
        let sites_with = |wanted: &Obstacle| {
            BTreeSet::from_iter(left.iter().filter(|(_, it)| it == wanted).map(|(it, _)| it.site))
        };
        let ambient = self.ambient_reads(sites_with(&Obstacle::NotFound))?;
        let at_fixed_address = self.using_fixed_addresses(sites_with(&unassertable))?;
        for (goal, obstacle) in &mut left {
            match ambient.get(&goal.site) {
                Some(reason) if *obstacle == Obstacle::NotFound => *obstacle = reason.into(),
                _ if at_fixed_address.contains(&goal.site) => *obstacle = FIXED_ADDRESS,
                _ => {}
            }
        }
        let counts = ValueCounts::new(self.problem, &self.corpus.tallies);
        for (goal, obstacle) in left.iter_mut().filter(|(_, it)| *it == Obstacle::NotFound) {
            let evidence = counts.evidence(&self.problem.coverage.decisions, *goal);
            *obstacle = evidence.map_or(Obstacle::NotFound, Obstacle::ProbablyUnreachable);
        }
        Ok(left)
    }

    /// What the simplest call that gets to each site reads besides its arguments. The search cannot
    /// vary the clock or the environment, however long it runs.
    fn ambient_reads(&self, sites: BTreeSet<Site>) -> Result<BTreeMap<Site, DiscardReason>> {
        let (api, corpus) = (self.problem.api, self.corpus);
        let simplest_arrival = |site: Site| {
            let cases = site.among(&corpus.events).filter_map(|it| corpus.best_cases.get(it));
            Some((site, cases.min_by_key(|it| it.rank(api))?.trial(api, Detail::Hits)))
        };
        let (sites, trials): (Vec<_>, Vec<_>) =
            sites.into_iter().filter_map(simplest_arrival).unzip();
        let refusals = self.auditor.refusals(self.problem, &trials)?;
        Ok(refusals.into_iter().map(|(index, reason)| (sites[index], reason)).collect())
    }

    /// Those of `sites` whose function uses a fixed address in its simplest call. The search has
    /// not made that call, since it gives back nothing, as a write to a register does.
    fn using_fixed_addresses(&self, sites: BTreeSet<Site>) -> Result<BTreeSet<Site>> {
        let SearchProblem { api, grammars, executable, .. } = self.problem;
        let function = |site: &Site| self.problem.functions_around(*site).next();
        let simplest_call = |id: OperationId| {
            let mut able = grammars.iter().filter(|it| it.cost(api.operation(id)).is_some());
            let call = able.find_map(|it| it.simplest_call(api, id))?;
            Some((id, case::trial(api, call, Detail::IfNew)))
        };
        let unreached = Vec::from_iter(sites.into_iter().filter(|&it| !self.is_reached(it)));
        let functions = BTreeSet::from_iter(unreached.iter().filter_map(function));
        let (functions, trials): (Vec<_>, Vec<_>) =
            functions.into_iter().filter_map(simplest_call).unzip();
        let outcomes =
            Sandbox::new(executable)?.run(&trials, &|it| *it == Termination::TimedOut)?;
        let died = outcomes.into_iter().filter_map(|(index, outcome)| {
            matches!(outcome, TrialOutcome::Died(Termination::FixedAddress, _))
                .then(|| functions[index])
        });
        let died = BTreeSet::from_iter(died);
        Ok(unreached
            .into_iter()
            .filter(|it| function(it).is_some_and(|id| died.contains(&id)))
            .collect())
    }

    fn obstacle(&self, goal: Goal) -> Obstacle {
        if let Some((_, reason)) = self.discarded.iter().find(|(it, _)| *it == goal) {
            return reason.into();
        }
        if goal.mutation.is_some() && self.problem.probes.switch_of(goal).is_none() {
            return Obstacle::NotCallable("no build can hold this mutant".into());
        }
        let uncallable = || match self.refusal(goal.site) {
            Some(BREAKS_INVARIANT) => Some(BREAKS_INVARIANT.into()),
            _ if self.is_reached(goal.site) => self.missing_variant(goal),
            _ => self.why_not_called(goal.site),
        };
        let otherwise = || uncallable().map_or(Obstacle::NotFound, Obstacle::NotCallable);
        self.interruption(goal).unwrap_or_else(otherwise)
    }

    /// Whether a call that could be a test has got to `site`.
    fn is_reached(&self, site: Site) -> bool {
        site.among(&self.corpus.events).next().is_some()
    }

    /// What ended the calls that came to `goal`, if they did not return.
    fn interruption(&self, goal: Goal) -> Option<Obstacle> {
        let (SearchProblem { api, coverage, .. }, faults) = (self.problem, &self.corpus.faults);
        let (function, is_reached) = (goal.site.place(coverage).2, self.is_reached(goal.site));
        let is_kept_from_it = |passed: &BTreeSet<Site>| {
            !is_reached && passed.iter().any(|it| it.place(coverage).2 == function)
        };
        let own = || self.problem.functions_around(goal.site);
        let forms = || own().map(|id| api.operation(id));
        let is_endless = forms().any(|it| it.function().is_some_and(|it| it.is_endless));
        let all_events = [&self.corpus.events, &faults.events].map(|it| goal.site.among(it));
        let all_events = BTreeSet::from_iter(all_events.into_iter().flatten().cloned());
        // A function that returns whenever it is called directly only ran before what went wrong.
        let is_cleared = is_reached
            && own().any(|id| self.problem.grammars.iter().any(|it| it.entries.contains(&id)))
            && !own().any(|id| faults.fatal_operations.contains(&id));
        let uses_fixed_address = faults.before_fixed_address.contains(&goal.site)
            || is_kept_from_it(&faults.before_fixed_address);
        Some(if faults.with_side_effects.contains(function) && !is_cleared {
            Obstacle::SideEffects(CONFINED.into())
        } else if uses_fixed_address && !is_cleared {
            FIXED_ADDRESS
        } else if faults.waiting.contains(function) {
            Obstacle::SideEffects(WAITS.into())
        } else if is_endless && !is_reached && !forms().any(Operation::runs_until_script_ends) {
            Obstacle::NotCallable(ENDLESS.into())
        } else if goal.is_met(coverage, &all_events) || is_kept_from_it(&faults.before_crash) {
            Obstacle::NotCallable(FAULTS.into())
        } else {
            return None;
        })
    }

    /// If the goal's condition names a variant that the function takes and no test can make, says
    /// what is lacking.
    fn missing_variant(&self, goal: Goal) -> Option<String> {
        let SearchProblem { api, coverage, grammars, .. } = self.problem;
        let Site::Decision(index) = goal.site else { return None };
        let condition = &coverage.decisions[index].site.conditions.get(goal.condition)?.text;
        let inputs =
            self.problem.functions_around(goal.site).flat_map(|id| &api.operation(id).inputs);
        let taken = inputs.filter_map(|&input| api.node_of(api.ty(input).referent()));
        let producers = taken.flat_map(|node| &api.nodes[node].producers);
        let is_named = |it: &&Operation| {
            matches!(&it.kind, OperationKind::Variant(variant)
                if variant.name.as_ref().is_some_and(|name| has_word(condition, name)))
        };
        let lacking = |variant: &Operation| {
            variant.inputs.iter().copied().find(|&it| !grammars.iter().any(|one| one.can_make(it)))
        };
        let named = producers.map(|&id| api.operation(id)).filter(is_named);
        let node = *named.map(lacking).collect::<Option<Vec<_>>>()?.first()?;
        Some(format!("no test can make a `{}`", api.ty(node).referent()))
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
            "mcdc.toml rules out a direct call, and no other that was tried reached it".into()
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
const FIXED_ADDRESS: Obstacle =
    Obstacle::NotOnHost("it reads or writes a fixed address, which only the device has");
const CONFINED: &str =
    "it uses files, sockets, threads, processes or unlinked code, or it sleeps or exits";
const WAITS: &str = "it waits for a timer, another task, or something that never comes";
const ENDLESS: &str = "it never returns, and no stand-in's script can end it";
const FAULTS: &str = "each call that was found for it panics, aborts or runs too long, and a test \
    may expect only a documented panic";
