//! Computes the advice for a decision, from a symbolic model of the function that holds it.

use super::bits::{Solver, SolverBudget, Terms};
use super::cause::{CauseFinder, ruled_out_in_words};
use super::inputs::InputWriter;
use super::model::{
    Activation, Assumptions, CfgValues, FunctionModel, PathFact, SymbolicCondition,
};
use super::mutants::MutantDifference;
use super::plan::{PlannedCase, SuitePlan, plan};
use super::problem::{DecisionProblem, ProblemCondition};
use super::program::ParsedProgram;
use super::prover::{Premises, Prover};
use super::{Advice, Input, MutantAdvice, flaws};
use crate::needs::MustHappen;
use mcdc_coverage::{Coverage, Decision};
use mcdc_logic::{Criterion, Evaluation, Gap, Need, Recording, Vector};
use mcdc_run::Mutation;
use mcdc_run::site::{self, Kind, Role};
use mcdc_source::items::DefId;
use std::collections::{BTreeMap, BTreeSet};

/// Past this many steps, a function's further decisions get their vectors and no inputs.
const MAX_STEPS_PER_FUNCTION: usize = 8_000_000;
/// How many parsed crates are cached. Syntax trees are large, and decisions come in file order, in
/// which only the crates of one package alternate.
const CACHED_CRATES: usize = 3;
/// How often a decision is planned anew, after some of its missing vectors were ruled out.
const MAX_REPLANS: usize = 8;
/// What a brief report spends on proofs across functions in one crate, in evaluated expressions.
const BRIEF_ALLOWANCE: usize = 2_000;
/// How much source takes about as long to index as one expression takes to evaluate.
const BYTES_PER_EXPRESSION: usize = 100;
const OUT_OF_BUDGET: &str = "the solver has used up its steps for this function, so it gives no inputs; \
    ask `cargo mcdc suggest FILE:LINE` about this decision alone";

pub struct Advisor<'a> {
    coverage: &'a Coverage,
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
    /// For each crate's [`Prover`].
    allowance: usize,
}

/// The model and the solver of the function that was last asked about.
struct FunctionState {
    /// The index of the function's crate, and its id there.
    function: Option<(usize, DefId)>,
    solver: Solver,
    model: FunctionModel,
    cache: ConditionCache,
}

/// A function's conditions under each set of assumptions. Most need no conservative run.
#[derive(Default)]
struct ConditionCache {
    optimistic: Option<Activation>,
    conservative: Option<Activation>,
}

#[derive(Clone)]
pub struct AdviceRequest<'a> {
    pub file: &'a str,
    pub site: &'a site::Decision,
    pub seen: Vec<Vector>,
    /// The conditions that are still to be covered.
    pub gaps: Vec<usize>,
    pub criterion: Criterion,
    /// The vectors that the rest of the crate is known to rule out.
    ruled_out: Vec<Vector>,
}

/// One function's model, and a solver for its terms.
pub(super) struct FunctionSolver<'a> {
    pub program: &'a ParsedProgram,
    pub solver: &'a mut Solver,
    pub model: &'a mut FunctionModel,
    function: Option<DefId>,
    cfg_values: Option<&'a CfgValues>,
    cache: &'a mut ConditionCache,
    prover: Option<&'a mut Prover>,
    /// Whether the source is sure to be what rustc compiled, which a proof needs.
    trusted: bool,
    /// Whether the function's budget is used up, so that its conditions are treated as unknowns.
    is_out_of_budget: bool,
}

/// A decision, and what would close its gaps.
pub(super) struct DecisionAnalysis {
    pub problem: DecisionProblem,
    pub plan: SuitePlan,
    /// The conservative problem that proved the plan's infeasible gaps, if it is not `problem`.
    proof: Option<DecisionProblem>,
    across: CrateProof,
}

/// What the rest of the crate adds to the proofs within the function.
#[derive(Default)]
struct CrateProof {
    ruled_out: Vec<Vector>,
    /// The gaps that are infeasible only because of those.
    infeasible: Vec<Gap>,
    premises: Premises,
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
        let mut crates_of = BTreeMap::<_, BTreeSet<_>>::new();
        for (number, unit) in coverage.crates.iter().enumerate() {
            for place in &unit.files {
                crates_of.entry(place.file.as_str()).or_default().insert(number);
            }
        }
        let no_program = ParsedProgram::of_file(&syn::parse_quote!());
        let (programs, allowance) = (Vec::new(), usize::MAX);
        Self { coverage, cfg_values, programs, no_program, crates_of, last: None, allowance }
    }

    /// One that gives up proofs across functions before a user would notice the wait.
    pub(super) fn brief(coverage: &'a Coverage) -> Self {
        Self { allowance: BRIEF_ALLOWANCE, ..Self::new(coverage) }
    }

    /// What it takes to close a decision's gaps. With `fill`, the inputs of the conditions that a
    /// vector skips are chosen too, to give those that value.
    pub fn advise(&mut self, decision: &Decision, fill: Option<bool>) -> Advice {
        let (coverage, request) = (self.coverage, &self.request(decision));
        let mut work = self.solver_for(request);
        let DecisionAnalysis { problem, plan, proof, mut across } = work.analyse(request);
        let CrateProof { ruled_out, premises, .. } = &across;
        let (program, proof) = (work.program, proof.as_ref().unwrap_or(&problem));
        let mut causes = CauseFinder { solver: work.solver, model: work.model, problem: proof };
        let mut cause = |gap: Gap| match across.infeasible.contains(&gap) {
            true => {
                let claim = ruled_out_in_words(coverage, decision, &problem, ruled_out);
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
                MustHappen::new(coverage, decision, index, value)
            })
        };
        let mut missing: Vec<_> = plan.cases.into_iter().map(missing).collect();
        missing.sort_by(|a, b| a.vector.cmp(&b.vector));
        let path = problem.path.into_iter().filter_map(|fact| fact.text).collect();
        let may_have_spare = !plan.minimal && missing.len() > 1;
        // A condition that a proof justifies is no gap, but tests must still keep to that proof.
        let statuses = decision.statuses.iter().enumerate();
        let gaps = Vec::from_iter(statuses.filter_map(|(index, it)| it.proof().map(|_| index)));
        if !gaps.is_empty() {
            let justified = work.analyse(&AdviceRequest { gaps, ..request.clone() }).across;
            across.ruled_out.extend(justified.ruled_out);
            across.premises.absorb(justified.premises);
        }
        let (bounded_structs, ruled_out) =
            (across.premises.bounded_structs(program), across.ruled_out);
        Advice { missing, may_have_spare, infeasible, warnings, path, ruled_out, bounded_structs }
    }

    pub fn advise_on_mutant(&mut self, decision: &Decision, mutation: Mutation) -> MutantAdvice {
        let request = &self.request(decision);
        let mut work = self.solver_for(request);
        work.solver.reset_budget();
        if work.proves_equivalent(request, mutation) {
            return MutantAdvice::Equivalent;
        }
        MutantAdvice::KilledBy(work.killing_inputs(request, mutation).unwrap_or_default())
    }

    pub(super) fn request<'d>(&self, decision: &'d Decision) -> AdviceRequest<'d> {
        AdviceRequest {
            file: &decision.file,
            site: &decision.site,
            seen: decision.vectors.iter().map(|seen| seen.vector.clone()).collect(),
            gaps: decision.gaps().collect(),
            criterion: self.coverage.criterion,
            ruled_out: Vec::new(),
        }
    }

    pub(super) fn solver_for(&mut self, request: &AdviceRequest) -> FunctionSolver<'_> {
        let (coverage, crates) = (self.coverage, self.crates_of.get(request.file));
        let number = crates.and_then(|all| all.first().copied());
        let (program, prover) = number.map_or((&self.no_program, None), |number| {
            let kept = self.programs.extract_if(.., |(kept, ..)| *kept == number).next();
            self.programs.drain(..self.programs.len().saturating_sub(CACHED_CRATES - 1));
            let read = || {
                let program = ParsedProgram::new(&coverage.crates[number], &coverage.sources);
                let sources = coverage.crates[number]
                    .files
                    .iter()
                    .filter_map(|it| coverage.sources.get(&it.file));
                let indexing =
                    sources.map(|it| it.text.len()).sum::<usize>() / BYTES_PER_EXPRESSION;
                (number, program, Prover::new(self.allowance.saturating_sub(indexing)))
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

impl FunctionSolver<'_> {
    /// Plans within the function, and again whenever the crate rules out a vector of the plan.
    pub(super) fn analyse(&mut self, request: &AdviceRequest) -> DecisionAnalysis {
        let (local, mut request) = (self.analyse_locally(request), request.clone());
        let (mut premises, mut tried) = (Premises::default(), BTreeSet::new());
        let mut latest: Option<DecisionAnalysis> = None;
        for _ in 0..MAX_REPLANS {
            let known = request.ruled_out.len();
            for PlannedCase { vector, inputs } in &latest.as_ref().unwrap_or(&local).plan.cases {
                // What is too hard for the solver within the function only gets harder.
                if inputs.is_some()
                    && tried.insert(vector.clone())
                    && let Some(more) = self.rule_out(&request, vector)
                {
                    premises.absorb(more);
                    request.ruled_out.push(vector.clone());
                }
            }
            if request.ruled_out.len() == known {
                break;
            }
            latest = Some(self.analyse_locally(&request));
        }
        let Some(DecisionAnalysis { mut problem, plan, .. }) = latest else { return local };
        problem.path.truncate(problem.path.len() - request.ruled_out.len());
        let infeasible = plan.infeasible.iter().filter(|gap| !local.plan.infeasible.contains(gap));
        let across = CrateProof {
            ruled_out: request.ruled_out,
            infeasible: infeasible.copied().collect(),
            premises,
        };
        DecisionAnalysis { problem, plan, proof: local.proof.or(Some(local.problem)), across }
    }

    fn rule_out(&mut self, request: &AdviceRequest, vector: &Vector) -> Option<Premises> {
        let decision = (self.function.filter(|_| self.trusted)?, request.site);
        let request = &AdviceRequest { ruled_out: Vec::new(), ..request.clone() };
        let problem_in = |terms: &mut _, model: &_, met: &_| problem_of(terms, model, met, request);
        self.prover.as_mut()?.rule_out(self.program, decision, &problem_in, vector, &request.seen)
    }

    /// Inputs come from the optimistic model. A claim that something cannot happen must also hold
    /// in the conservative one.
    fn analyse_locally(&mut self, request: &AdviceRequest) -> DecisionAnalysis {
        let optimistic = self.analyse_with(request, Some(Assumptions::Optimistic));
        let needs_other_build = |analysis: &DecisionAnalysis| {
            analysis.plan.cases.iter().any(|one| one.warning().is_some())
        };
        if optimistic.plan.infeasible.is_empty()
            && !(self.trusted && needs_other_build(&optimistic))
        {
            return optimistic;
        }
        if !self.trusted {
            return self.analyse_with(request, None);
        }
        let conservative = self.analyse_with(request, Some(Assumptions::Conservative));
        if !conservative.plan.infeasible.is_empty()
            && self.refutes_a_seen_vector(request, &conservative.problem)
        {
            return self.analyse_with(request, None);
        }
        let agree = conservative.plan.infeasible == optimistic.plan.infeasible
            && needs_other_build(&conservative) == needs_other_build(&optimistic);
        if agree {
            DecisionAnalysis { proof: Some(conservative.problem), ..optimistic }
        } else {
            conservative
        }
    }

    /// A model that rules out a vector which a test produced is wrong, and proves nothing.
    fn refutes_a_seen_vector(
        &mut self,
        request: &AdviceRequest,
        problem: &DecisionProblem,
    ) -> bool {
        request.seen.iter().take(64).any(|vector| {
            let goals = problem.goals_with_path(&mut self.solver.terms, &vector.0);
            self.solver.refutes(&goals)
        })
    }

    fn proves_equivalent(&mut self, request: &AdviceRequest, mutation: Mutation) -> bool {
        let problem = self.problem(request, self.trusted.then_some(Assumptions::Conservative));
        let difference = MutantDifference::new(&mut self.solver.terms, &problem, mutation);
        difference.is_some_and(|it| it.is_proved_empty(self.solver))
            && !self.refutes_a_seen_vector(request, &problem)
    }

    /// Inputs on which the mutant changes the outcome. `None` unless every input has a value.
    fn killing_inputs(
        &mut self,
        request: &AdviceRequest,
        mutation: Mutation,
    ) -> Option<Vec<Input>> {
        let problem = self.problem(request, Some(Assumptions::Optimistic));
        let goals = MutantDifference::new(&mut self.solver.terms, &problem, mutation)?.goals();
        let found = self.solver.values(&goals, &[], true).found()?;
        let vector = problem.vector(&self.solver.terms, &found);
        // The operands that the code skips, and the mutant does not, need their values too.
        let mut full = problem.clone();
        full.recording = Recording::Full;
        let skipped = full.vector(&self.solver.terms, &found);
        let flipped = |index: usize| {
            (skipped.0[index] == Some(true)) != (Some(index) == mutation.condition())
        };
        let other = Vector::observe(&problem.formula, flipped);
        let both = vector
            .0
            .iter()
            .zip(other.0)
            .zip(&skipped.0)
            .map(|((one, other), value)| one.or(other.and(*value)));
        let (inputs, found, variables) =
            self.inputs(&[(&problem, &Vector(both.collect()))], found, None, &[]);
        let mut writer = InputWriter::new(self.program, self.model, &self.solver.terms, &found);
        (inputs.iter().all(Input::is_known) && writer.can_be_set(&variables)).then_some(inputs)
    }

    /// Warnings about the conditions that are not `infeasible`. They must hold in the conservative
    /// model.
    fn flaws(
        &mut self,
        request: &AdviceRequest,
        problem: &DecisionProblem,
        infeasible: &[usize],
    ) -> Vec<String> {
        if !self.trusted || flaws::warnings(self.solver, problem, infeasible).is_empty() {
            return Vec::new();
        }
        let problem = self.problem(request, Some(Assumptions::Conservative));
        flaws::warnings(self.solver, &problem, infeasible)
    }

    /// With `None`, the code is not modelled, and each condition is a free variable.
    fn problem(
        &mut self,
        request: &AdviceRequest,
        assumptions: Option<Assumptions>,
    ) -> DecisionProblem {
        let (terms, unmodelled) = (&mut self.solver.terms, Activation::default());
        let recorded = match self.function.zip(assumptions) {
            Some((id, assumptions)) => {
                let cached = match assumptions {
                    Assumptions::Optimistic => &mut self.cache.optimistic,
                    Assumptions::Conservative => &mut self.cache.conservative,
                };
                cached.get_or_insert_with(|| {
                    self.model.read_function(self.program, terms, id, self.cfg_values, assumptions)
                })
            }
            None => &unmodelled,
        };
        problem_of(terms, self.model, recorded, request)
    }

    fn analyse_with(
        &mut self,
        request: &AdviceRequest,
        assumptions: Option<Assumptions>,
    ) -> DecisionAnalysis {
        let site = request.site;
        let rules =
            request.criterion.rules(&Vec::from_iter(site.conditions.iter().map(|one| one.same_as)));
        let gap = |&condition: &usize| match site.conditions[condition].role {
            Role::Alternative { .. } => Gap { condition, need: Need::Taken },
            _ => Gap { condition, need: Need::Pair(rules[condition]) },
        };
        let gaps: Vec<_> = request.gaps.iter().map(gap).collect();
        let seen: Vec<_> = request
            .seen
            .iter()
            .map(|vector| Evaluation::new(&site.formula, vector.clone()))
            .collect();
        self.solver.reset_budget();
        let problem = self.problem(request, assumptions);
        let plan = plan(self.solver, &problem, &seen, &gaps);
        DecisionAnalysis { plan, problem, proof: None, across: CrateProof::default() }
    }
}

impl PlannedCase {
    pub(super) fn warning(&self) -> Option<String> {
        let relaxed = self.inputs.as_ref().is_some_and(|found| !found.test_build);
        relaxed.then(|| format!("{} needs arithmetic that wraps, or another target or `cfg`: a debug build here cannot produce it", self.vector))
    }
}

/// A condition that the model has not read is a free variable.
fn problem_of(
    terms: &mut Terms,
    model: &FunctionModel,
    recorded: &Activation,
    request: &AdviceRequest,
) -> DecisionProblem {
    let site = request.site;
    let symbolic = |index: usize| -> Option<&SymbolicCondition> {
        let extent = site.conditions[index].extent;
        let holds_next =
            site.conditions.get(index + 1).is_some_and(|next| extent.contains(next.extent));
        recorded
            .alternatives
            .get(&extent)
            .filter(|_| !holds_next)
            .or_else(|| recorded.conditions.get(&extent))
    };
    let condition = |(index, written): (usize, &site::Condition)| {
        let (mut value, mut defined, fixed) = match symbolic(index) {
            Some(symbolic) => (symbolic.value, symbolic.defined, symbolic.fixed.clone()),
            None => (terms.variable(1), Terms::TRUE, Vec::new()),
        };
        let (known, in_any_build) = match written.role {
            // Another build may set a `cfg!` otherwise.
            Role::Constant(Some(known)) => (Some(known), !is_cfg(written)),
            Role::Alternative { forced: true } => (Some(true), true),

            Role::Constant(None) => (request.seen.iter().find_map(|vector| vector.0[index]), false),
            _ => (None, false),
        };
        if let Some(known) = known {
            let agrees = terms.is(value, known);
            let agrees =
                terms.implies(if in_any_build { Terms::TRUE } else { Terms::TEST_BUILD }, agrees);
            defined = terms.and(defined, agrees);
            value = if in_any_build { Terms::truth(known) } else { value };
        }
        let text = written.text.split_whitespace().collect::<Vec<_>>().join(" ");
        ProblemCondition {
            text,
            value,
            defined,
            constant: known.is_some() || matches!(written.role, Role::Constant(_)),
            is_followed: symbolic(index).is_some_and(|it| it.is_followed),
            fixed,
        }
    };
    let conditions = site.conditions.iter().enumerate().map(condition).collect();
    let path = model
        .facts
        .between(None, symbolic(0).and_then(|first| first.path))
        .into_iter()
        .cloned()
        .collect();
    let is_pattern = site.kind == Kind::Arm
        || site.conditions.iter().any(|condition| condition.is_check)
        || site.text.split(['(', '[', '{']).next().is_some_and(|head| head.ends_with("matches!"))
            && !site.conditions[0].text.contains("matches!");
    let mut problem = DecisionProblem {
        formula: site.formula.clone(),
        recording: Recording::ShortCircuit,
        conditions,
        path,
        is_expression: !is_pattern,
        is_located: symbolic(0).is_some(),
    };
    for vector in &request.ruled_out {
        let goals = problem.goals(terms, &vector.0);
        let occurs = terms.all(goals);
        problem.path.push(PathFact { term: terms.not(occurs), text: None, is_debug_check: false });
    }
    problem
}

fn is_cfg(condition: &site::Condition) -> bool {
    condition.text.contains("cfg!")
}
