//! Gives each condition of a run its status.

use super::run::{self, Run, Test};
use super::{
    Aliases, Coverage, Decision, Evidence, ExcludedFiles, Function, Observation, Source, Statement,
    Status, Unmeasured, comments,
};
use crate::logic::{Criterion, Evaluation, Rule, find_pairs};
use crate::solve::{Advice, Advisor, Request};
use crate::threads;
use anyhow::Result;
use mcdc_syntax::site::Role;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The name of the modules that hold generated tests.
pub const GENERATED_MODULE: &str = "mcdc_generated";

/// They take the functions in turn. Each parses all the sources for itself, so more would cost
/// much memory; and their number is fixed, so that every machine gives the same advice.
const ADVISORS: usize = 2;

impl Coverage {
    /// Without advice, so that no gap is yet known to be infeasible.
    pub fn new(
        Evidence { mut run, sources }: Evidence,
        criterion: Criterion,
        excluded: &[ExcludedFiles],
    ) -> Result<Self> {
        let wanted = sources
            .iter()
            .filter(|(file, _)| !excluded.iter().any(|exclusion| exclusion.files.matches(file)));
        let directives = comments::read(wanted)?;
        let analyse = |run: Run| -> Result<Self> {
            let mut coverage = judge_run(run, criterion);
            coverage.sources = sources.clone();
            coverage.identify();
            coverage.justify(&directives)?;
            coverage.justify_statements();
            coverage.exclude(&directives, excluded);
            Ok(coverage)
        };
        run.sort();
        let by_hand = without_generated_tests(&run).map(analyse).transpose()?;
        let without_generated_tests = by_hand.map(|coverage| coverage.totals());
        Ok(Self { without_generated_tests, ..analyse(run)? })
    }

    /// Asks the solver which gaps cannot close, and what would close the others.
    pub fn advised(mut self) -> Result<Self> {
        let open =
            Vec::from_iter(self.decisions.iter().enumerate().filter(|(_, one)| one.has_gaps()));
        if open.is_empty() {
            return Ok(self);
        }
        let functions =
            open.chunk_by(|(_, one), (_, next)| one.site.function == next.site.function);
        let functions = Vec::from_iter(functions);
        let advise_share = |first: usize| {
            let mut advisor = advisor(&self.sources, &self);
            let share = functions.iter().skip(first).step_by(ADVISORS).copied().flatten();
            let advise = |&(place, one): &(usize, &Decision)| {
                (place, advisor.advise(&one.request(self.criterion), None))
            };
            share.map(advise).collect::<Vec<_>>()
        };
        let advice: Vec<_> = threads::in_parallel(|| {
            (0..ADVISORS).into_par_iter().flat_map_iter(advise_share).collect()
        })?;
        for (place, advice) in advice {
            self.decisions[place].take_advice(advice);
        }
        Ok(self)
    }
}

/// It borrows the sources alone, so that the decisions can take its advice.
pub fn advisor<'a>(sources: &'a BTreeMap<String, Source>, coverage: &Coverage) -> Advisor<'a> {
    let texts = sources.iter().map(|(file, source)| (file.clone(), &*source.text));
    let sites = coverage.decisions.iter().map(|one| (&*one.file, &one.site));
    Advisor::new(texts.collect(), &coverage.dependencies, sites)
}

impl Decision {
    /// What to ask the solver about this decision.
    pub fn request(&self, criterion: Criterion) -> Request<'_> {
        let seen = self.vectors.iter().map(|seen| seen.vector.clone()).collect();
        Request { file: &self.file, site: &self.site, seen, gaps: self.gaps().collect(), criterion }
    }

    pub fn take_advice(&mut self, advice: Advice) {
        for (&gap, reason) in &advice.infeasible {
            self.statuses[gap] = Status::Infeasible { reason: reason.clone() };
        }
        self.advice = advice;
    }

    /// What a pair must satisfy, for each condition.
    pub fn rules(&self, criterion: Criterion) -> Vec<Rule> {
        let same_as: Vec<_> = self.site.conditions.iter().map(|one| one.same_as).collect();
        criterion.rules(&same_as)
    }

    pub fn evaluations(&self) -> Vec<Evaluation> {
        let evaluate =
            |seen: &Observation| Evaluation::new(&self.site.formula, seen.vector.clone());
        self.vectors.iter().map(evaluate).collect()
    }
}

fn judge_run(run: Run, criterion: Criterion) -> Coverage {
    let unmeasured = |run::Unmeasured { id, file, site }| Unmeasured {
        id,
        aliases: Aliases::default(),
        file,
        site,
        justification: None,
    };
    let function = |run::Function { id, file, site, entered_by }| Function {
        id,
        aliases: Aliases::default(),
        file,
        site,
        entered_by,
    };
    let statement = |run::Statement { id, file, extent, reached_by }| Statement {
        id,
        aliases: Aliases::default(),
        file,
        extent,
        reached_by,
        justification: None,
    };
    Coverage {
        criterion,
        provenance: run.provenance,
        tests: run.tests,
        tests_run: run.tests_run,
        tests_failed: run.tests_failed,
        per_test: run.per_test,
        decisions: run.decisions.into_iter().map(|one| judge(one, criterion)).collect(),
        unmeasured: run.unmeasured.into_iter().map(unmeasured).collect(),
        functions: run.functions.into_iter().map(function).collect(),
        statements: run.statements.map(|all| all.into_iter().map(statement).collect()),
        not_compiled: run.not_compiled,
        dependencies: run.dependencies,
        ..Coverage::default()
    }
}

fn judge(
    run::Decision { id, file, site, vectors }: run::Decision,
    criterion: Criterion,
) -> Decision {
    let vectors = vectors
        .into_iter()
        .map(|(vector, tests)| Observation {
            outcome: vector.outcome(&site.formula),
            vector,
            tests,
        })
        .collect();
    let (aliases, advice) = Default::default();
    let bare = Decision { id, aliases, file, site, statuses: vec![], vectors, advice };
    let pairs = find_pairs(&bare.evaluations(), &bare.rules(criterion));
    let taken = |index: usize| bare.vectors.iter().any(|seen| seen.vector.0[index] == Some(true));
    let status = |(index, pair): (usize, Option<_>)| match bare.site.conditions[index].role {
        Role::Constant(_) => Status::Constant,
        Role::Alternative { .. } if taken(index) => Status::Covered(None),
        Role::Ordinary if pair.is_some() => Status::Covered(pair),
        _ => Status::Uncovered,
    };
    Decision { statuses: pairs.into_iter().enumerate().map(status).collect(), ..bare }
}

/// The run that the other tests would have made alone, where that can be known and differs.
fn without_generated_tests(run: &Run) -> Option<Run> {
    let is_generated = |test: &Test| {
        test.name.iter().flat_map(|name| name.split("::")).any(|part| part == GENERATED_MODULE)
    };
    let generated: Vec<bool> = run.tests.iter().map(is_generated).collect();
    let mut rest = (run.per_test && generated.contains(&true)).then(|| run.clone())?;
    rest.witnesses_mut().for_each(|tests| tests.retain(|&test| !generated[test]));
    for decision in &mut rest.decisions {
        decision.vectors.retain(|_, tests| !tests.is_empty());
    }
    Some(rest)
}
