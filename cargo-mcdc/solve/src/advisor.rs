//! Gives the advice for one decision after another, and keeps the crates and the function that they share.

use crate::analysis::{ConditionCache, CrateProof, DecisionAnalysis, FunctionSolver};
use crate::bits::{Solver, SolverBudget, Terms};
use crate::cause::{CauseFinder, ruled_out_in_words};
use crate::model::{CfgValues, FunctionModel};
use crate::needs::MustHappen;
use crate::plan::PlannedCase;
use crate::program::ParsedProgram;
use crate::prover::Prover;
use crate::request::{AdviceRequest, Question, is_cfg};
use crate::{Advice, MutantAdvice};
use mcdc_coverage::{Coverage, Decision};
use mcdc_logic::{Criterion, Gap};
use mcdc_run::Mutation;
use mcdc_run::site::Role;
use mcdc_source::{Source, Unit, items::DefId};
use std::collections::{BTreeMap, BTreeSet};

/// Past this many steps, a function's further decisions get their vectors and no inputs.
const MAX_STEPS_PER_FUNCTION: usize = 8_000_000;
/// How many parsed crates are cached. Syntax trees are large, and decisions come in file order, in
/// which only the crates of one package alternate.
const CACHED_CRATES: usize = 3;
const OUT_OF_BUDGET: &str = "the solver has used up its steps for this function, so it gives no inputs; \
    ask `cargo mcdc suggest FILE:LINE` about this decision alone";

pub struct Advisor<'a> {
    crates: &'a [Unit],
    sources: &'a BTreeMap<String, Source>,
    criterion: Criterion,
    /// The value that each `cfg!` had in the run, by file.
    cfg_values: BTreeMap<String, CfgValues>,
    /// The cache of parsed crates, by index, with the most recently used last.
    programs: Vec<(usize, ParsedProgram, Prover)>,
    /// An empty crate, for a file that belongs to none.
    no_program: ParsedProgram,
    /// The crates that each file is in.
    crates_of: BTreeMap<&'a str, BTreeSet<usize>>,
    /// Decisions come in order, so the last function's model is the only one worth keeping.
    last: Option<FunctionState>,
}

/// The model and the solver of the function that was last asked about.
struct FunctionState {
    /// The index of the function's crate, and its id there.
    function: Option<(usize, DefId)>,
    solver: Solver,
    model: FunctionModel,
    cache: ConditionCache,
}

impl<'a> Advisor<'a> {
    pub fn new(coverage: &'a Coverage) -> Self {
        let sites = coverage.decisions.iter().map(|one| (&*one.file, &one.site));
        let mut cfg_values = BTreeMap::<_, CfgValues>::new();
        for (file, site) in sites {
            for condition in &site.conditions {
                if let Role::Constant(Some(value)) = condition.role
                    && is_cfg(condition)
                {
                    cfg_values.entry(file.to_owned()).or_default().insert(condition.extent, value);
                }
            }
        }
        Self { cfg_values, ..Self::of(&coverage.crates, &coverage.sources, coverage.criterion) }
    }

    /// It knows the value of no `cfg!`, and so needs no run.
    pub(super) fn of(
        crates: &'a [Unit],
        sources: &'a BTreeMap<String, Source>,
        criterion: Criterion,
    ) -> Self {
        let mut crates_of = BTreeMap::<_, BTreeSet<_>>::new();
        for (number, unit) in crates.iter().enumerate() {
            for place in &unit.files {
                crates_of.entry(place.file.as_str()).or_default().insert(number);
            }
        }
        let no_program = ParsedProgram::of_file(&syn::parse_quote!());
        let (cfg_values, programs, last) = Default::default();
        Self { crates, sources, criterion, cfg_values, programs, no_program, crates_of, last }
    }

    /// Whether it advises on `file` as one would that has only the file's crate, and no run.
    pub(super) fn needs_only_the_crate_of(&self, file: &str) -> bool {
        self.crates_of.get(file).is_some_and(|all| all.len() == 1)
            && !self.cfg_values.contains_key(file)
    }

    /// The crate that it last worked on, and what it has learnt of that.
    pub(super) fn into_program(mut self) -> Option<(ParsedProgram, Prover)> {
        self.programs.pop().map(|(_, program, prover)| (program, prover))
    }

    /// Starts with these crates, each after its index in the coverage.
    pub(super) fn with_programs(self, programs: Vec<(usize, ParsedProgram, Prover)>) -> Self {
        Self { programs, ..self }
    }

    /// What it takes to close a decision's gaps. With `fill`, the inputs of the conditions that a
    /// vector skips are chosen too, to give those that value.
    pub fn advise(&mut self, decision: &Decision, fill: Option<bool>) -> Advice {
        self.answer(&Question::about(decision), fill)
    }

    pub(super) fn answer(&mut self, question: &Question, fill: Option<bool>) -> Advice {
        let request = &self.request(question);
        let mut work = self.solver_for(request);
        let DecisionAnalysis { problem, plan, proof, mut across } = work.analyse(request);
        let CrateProof { ruled_out, premises, .. } = &across;
        let (program, proof) = (work.program, proof.as_ref().unwrap_or(&problem));
        let mut causes = CauseFinder { solver: work.solver, model: work.model, problem: proof };
        let mut cause = |gap: Gap| match across.infeasible.contains(&gap) {
            true => {
                let claim = ruled_out_in_words(request, &problem, ruled_out);
                format!("{claim}, given {}", premises.in_words(program))
            }
            false => causes.cause(gap),
        };
        let infeasible: BTreeMap<_, _> =
            plan.infeasible.iter().map(|&gap| (gap.condition, cause(gap))).collect();
        let mut warnings =
            work.flaws(request, &problem, &Vec::from_iter(infeasible.keys().copied()));
        warnings.extend(plan.cases.iter().filter_map(PlannedCase::warning));
        warnings.extend(
            (work.is_out_of_budget && !request.gaps.is_empty()).then(|| OUT_OF_BUDGET.into()),
        );
        let missing = |case: PlannedCase| {
            work.missing(&problem, case, fill, |index, value| {
                MustHappen::new(request, index, value)
            })
        };
        let mut missing: Vec<_> = plan.cases.into_iter().map(missing).collect();
        missing.sort_by(|a, b| a.vector.cmp(&b.vector));
        let path = problem.path.into_iter().filter_map(|fact| fact.text).collect();
        let may_have_spare = !plan.minimal && missing.len() > 1;
        let is_unreachable = request.seen.is_empty()
            && !infeasible.is_empty()
            && work.is_unreachable(request, &across.ruled_out);
        // A condition that a proof justifies is no gap, but tests must still keep to that proof.
        let gaps = question.justified.clone();
        if !gaps.is_empty() {
            let justified = work.analyse(&AdviceRequest { gaps, ..request.clone() }).across;
            across.ruled_out.extend(justified.ruled_out);
            across.premises.absorb(justified.premises);
        }
        let (bounded_structs, ruled_out) =
            (across.premises.bounded_structs(program), across.ruled_out);
        Advice {
            missing,
            may_have_spare,
            infeasible,
            is_unreachable,
            warnings,
            path,
            ruled_out,
            bounded_structs,
        }
    }

    pub fn advise_on_mutant(&mut self, decision: &Decision, mutation: Mutation) -> MutantAdvice {
        let question = Question::about(decision);
        let request = &self.request(&question);
        let mut work = self.solver_for(request);
        work.solver.reset_budget();
        if work.proves_equivalent(request, mutation) {
            return MutantAdvice::Equivalent;
        }
        MutantAdvice::KilledBy(work.killing_inputs(request, mutation).unwrap_or_default())
    }

    pub(super) fn request<'q>(&self, question: &'q Question) -> AdviceRequest<'q>
    where
        'a: 'q,
    {
        question.request(&self.sources[&question.file], self.criterion)
    }

    pub(super) fn solver_for(&mut self, request: &AdviceRequest) -> FunctionSolver<'_> {
        let crates = self.crates_of.get(request.file);
        let number = crates.and_then(|all| all.first().copied());
        let (program, prover) = number.map_or((&self.no_program, None), |number| {
            let kept = self.programs.extract_if(.., |(kept, ..)| *kept == number).next();
            self.programs.drain(..self.programs.len().saturating_sub(CACHED_CRATES - 1));
            let read = || {
                let program = ParsedProgram::new(&self.crates[number], self.sources);
                (number, program, Prover::default())
            };
            let (_, program, prover) = self.programs.push_mut(kept.unwrap_or_else(read));
            (program, Some(prover))
        });
        let function = program
            .function_at(request.file, request.site.extent)
            .filter(|_| !request.site.in_macro);
        self.last.take_if(|last| last.function != number.zip(function) || function.is_none());
        let FunctionState { solver, model, cache, .. } =
            self.last.get_or_insert_with(|| FunctionState {
                function: number.zip(function),
                solver: Solver::new(Terms::default(), SolverBudget::RUN),
                model: FunctionModel::default(),
                cache: ConditionCache::default(),
            });
        let is_out_of_budget = solver.steps() > MAX_STEPS_PER_FUNCTION;
        let function = function.filter(|_| !is_out_of_budget);
        let trusted = program.trusts(request.file)
            && crates.is_some_and(|all| all.len() == 1)
            && !function.and_then(|id| program.code(id)).is_some_and(|code| code.rewritten);
        let cfg_values = self.cfg_values.get(request.file);
        FunctionSolver {
            program,
            solver,
            model,
            function,
            cfg_values,
            cache,
            prover,
            trusted,
            is_out_of_budget,
        }
    }
}
