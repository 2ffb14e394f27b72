//! Builds a [`Coverage`] from a run: gives each condition its status, and then applies the
//! justifications and exclusions.

use super::{
    Aliases, Coverage, Decision, ExcludedFiles, Function, JustifyRules, Mutant, MutationPoint,
    NotCompiled, Observation, Proofs, Statement, Status, Unmeasured, comments,
};
use anyhow::Result;
use mcdc_logic::{Criterion, Evaluation, PairRule, find_pairs};
use mcdc_run as run;
use mcdc_run::site::Role;
use mcdc_run::{Evidence, MutantSet, Run, Test};
use mcdc_source::{Unit, without_comments};
use std::{borrow::Cow, collections::BTreeSet, mem};

/// The name of the modules that hold generated tests.
pub const GENERATED_MODULE: &str = "mcdc_generated";

/// The exclusions and the justification rules from the settings.
#[derive(Clone, Debug, Default)]
pub struct Exemptions {
    pub excluded: Vec<ExcludedFiles>,
    pub rules: JustifyRules,
}

impl Coverage {
    /// This leaves out the rule `infeasible`, which needs the solver.
    pub fn new(evidence: Evidence, criterion: Criterion, exemptions: &Exemptions) -> Result<Self> {
        Self::with_proofs(evidence, criterion, exemptions, |_| Proofs::new())
    }

    /// `prove` is asked about the gaps only if the rule `infeasible` is set.
    pub fn with_proofs(
        Evidence { mut run, sources }: Evidence,
        criterion: Criterion,
        Exemptions { excluded, rules }: &Exemptions,
        prove: impl FnOnce(&Self) -> Proofs,
    ) -> Result<Self> {
        let wanted = sources
            .iter()
            .filter(|(file, _)| !excluded.iter().any(|exclusion| exclusion.files.matches(file)));
        let directives = comments::read(wanted, rules)?;
        let analyse = |run: Run| -> Result<Self> {
            let mut coverage = judge_run(run, criterion);
            coverage.sources = sources.clone();
            coverage.identify();
            coverage.strip_comments();
            let exclusions = coverage.find_exclusions(&directives, excluded);
            coverage.justify(&directives, &exclusions)?;
            coverage.justify_by(rules);
            coverage.justify_statements();
            coverage.justify_mutants();
            coverage.exclude(exclusions);
            coverage.digest_unbuilt();
            Ok(coverage)
        };
        run.sort();
        let mut ungenerated = without_generated_tests(&run).map(analyse).transpose()?;
        let mut whole = analyse(run)?;
        if let Some(reason) = &rules.infeasible {
            let proofs = prove(&whole);
            ungenerated
                .iter_mut()
                .chain([&mut whole])
                .for_each(|it| it.justify_proved(reason, &proofs));
        }
        Ok(Self { without_generated_tests: ungenerated.map(|it| it.totals()), ..whole })
    }

    /// Reports put code on one line, where a line comment would swallow the rest.
    fn strip_comments(&mut self) {
        let strip = |text: &mut String| match without_comments(text) {
            Cow::Owned(bare) => Some(mem::replace(text, bare)),
            Cow::Borrowed(_) => None,
        };
        for Decision { site, aliases, mutants, .. } in &mut self.decisions {
            aliases.commented_text = strip(&mut site.text);
            let parts = site.conditions.iter_mut().map(|it| &mut it.text);
            parts
                .chain(mutants.iter_mut().map(|it| &mut it.replacement))
                .for_each(|it| _ = strip(it));
        }
        for MutationPoint { site, mutants, .. } in &mut self.points {
            let replacements = mutants.iter_mut().map(|it| &mut it.replacement);
            replacements.chain([&mut site.text]).for_each(|it| _ = strip(it));
        }
        for Unmeasured { site, aliases, .. } in &mut self.unmeasured {
            aliases.commented_text = strip(&mut site.text);
        }
    }

    /// Whether `generate` can work from this run: it finds the same probes in a new build, and has
    /// tried all the mutants if it is to catch them.
    pub fn can_guide_search(&self, wanted: MutantSet) -> bool {
        let is_lacking =
            |it: &Mutant| it.mutation.kind().row().set <= wanted && it.outcome.is_left_out();
        self.provenance.iter().all(|run| !run.has_stale_keys)
            && self.mutant_set >= wanted
            && !self.mutants().any(|it| is_lacking(it.mutant))
    }

    /// Whether some tests ran on a device, which reports through lines of text and not through
    /// files.
    pub fn is_from_device(&self) -> bool {
        self.provenance.iter().any(|run| run.transport.sends_lines())
    }
}

impl Decision {
    /// What a pair must satisfy, for each condition.
    pub fn rules(&self, criterion: Criterion) -> Vec<PairRule> {
        let same_as: Vec<_> = self.site.conditions.iter().map(|one| one.same_as).collect();
        criterion.rules(&same_as)
    }

    pub fn evaluations(&self) -> Vec<Evaluation> {
        let evaluate =
            |seen: &Observation| Evaluation::new(&self.site.formula, seen.vector.clone());
        self.vectors.iter().map(evaluate).collect()
    }

    /// The statuses that these evaluations give, before any justification. A pair indexes them.
    pub(super) fn statuses_from(
        &self,
        evaluations: &[Evaluation],
        criterion: Criterion,
    ) -> Vec<Status> {
        let taken = |index: usize| evaluations.iter().any(|it| it.vector.0[index] == Some(true));
        let status = |(index, pair): (usize, Option<_>)| match self.site.conditions[index].role {
            Role::Constant(_) => Status::Constant,
            Role::Alternative { .. } if taken(index) => Status::Covered(None),
            Role::Ordinary if pair.is_some() => Status::Covered(pair),
            _ => Status::Uncovered,
        };
        find_pairs(evaluations, &self.rules(criterion))
            .into_iter()
            .enumerate()
            .map(status)
            .collect()
    }
}

fn judge_run(run: Run, criterion: Criterion) -> Coverage {
    let unmeasured = |run::Unmeasured { id, file, site }| Unmeasured {
        id,
        aliases: Aliases::default(),
        file,
        site,
        unbuilt_items: Vec::new(),
        justification: None,
    };
    let function = |run::Function { id, file, site, entered_by }| Function {
        id,
        aliases: Aliases::default(),
        file,
        site,
        entered_by,
    };
    let statement = |run::Statement { id, file, extent, expansion, reached_by }| Statement {
        id,
        aliases: Aliases::default(),
        file,
        extent,
        expansion,
        reached_by,
        justification: None,
    };
    let not_compiled = |run::NotCompiled { file, site }| NotCompiled {
        id: String::new(),
        aliases: Aliases::default(),
        file,
        site,
    };
    let all = BTreeSet::from_iter(run.tests.iter().chain(run.results.iter().map(|it| &it.test)));
    let names = Vec::from_iter(all.into_iter().flat_map(|test| &test.name));
    Coverage {
        criterion,
        mutant_set: run.mutant_set(),
        shared_names: names
            .windows(2)
            .filter(|it| it[0] == it[1])
            .map(|it| it[0].clone())
            .collect(),
        results: run.results,
        test_crates: run.test_crates,
        provenance: run.provenance,
        tests: run.tests,
        tests_run: run.tests_run,
        tests_failed: run.tests_failed,
        per_test: run.per_test,
        points: run.points.into_iter().flatten().map(MutationPoint::new).collect(),
        decisions: run.decisions.into_iter().map(|one| judge(one, criterion)).collect(),
        unmeasured: run.unmeasured.into_iter().map(unmeasured).collect(),
        functions: run.functions.into_iter().map(function).collect(),
        statements: run.statements.map(|all| all.into_iter().map(statement).collect()),
        not_compiled: run.not_compiled.into_iter().map(not_compiled).collect(),
        crates: Unit::by_crate(&run.units),
        unbuilt: run.unbuilt,
        ..Coverage::default()
    }
}

fn judge(
    run::Decision { id, file, site, vectors, mutants }: run::Decision,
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
    let aliases = Aliases::default();
    let mutants = mutants.into_iter().map(Mutant::new).collect();
    let bare = Decision {
        id,
        aliases,
        file,
        site,
        statuses: vec![],
        vectors,
        mutants,
        traced: None,
        search_failures: [].into(),
    };
    Decision { statuses: bare.statuses_from(&bare.evaluations(), criterion), ..bare }
}

/// The run without the generated tests. `None` if there are none, or if the run does not record
/// every test behind each vector.
fn without_generated_tests(run: &Run) -> Option<Run> {
    let is_generated = |test: &Test| {
        test.name.iter().flat_map(|name| name.split("::")).any(|part| part == GENERATED_MODULE)
    };
    let generated: Vec<bool> = run.tests.iter().map(is_generated).collect();
    let mut rest = (run.per_test && generated.contains(&true)).then(|| run.clone())?;
    rest.witnesses_mut().for_each(|tests| tests.retain(|&test| !generated[test]));
    for decision in &mut rest.decisions {
        decision.vectors.retain(|_, tests| !tests.is_empty());
        // A mutant's trial ends with the first test that catches it.
        decision.mutants.clear();
    }
    (rest.has_mutants, rest.points) = (false, None);
    Some(rest)
}
