//! Finds what would close a decision's gaps, or proves that nothing can, in a model of its function.

use crate::bits::Solver;
use crate::inputs::InputWriter;
use crate::model::{Activation, Assumptions, CfgValues, FunctionModel};
use crate::mutants::MutantDifference;
use crate::plan::{PlannedCase, SuitePlan, plan};
use crate::problem::DecisionProblem;
use crate::program::ParsedProgram;
use crate::prover::{Premises, Prover};
use crate::request::{AdviceRequest, problem_of};
use crate::{Input, flaws};
use mcdc_logic::{Evaluation, Gap, Need, Recording, Vector};
use mcdc_run::Mutation;
use mcdc_run::site::Role;
use mcdc_source::items::DefId;
use std::collections::BTreeSet;

/// How often a decision is planned anew, after some of its missing vectors were ruled out.
const MAX_REPLANS: usize = 8;

/// A function's conditions under each set of assumptions. Most need no conservative run.
#[derive(Default)]
pub(super) struct ConditionCache {
    optimistic: Option<Activation>,
    conservative: Option<Activation>,
}

/// One function's model, and a solver for its terms.
pub(super) struct FunctionSolver<'a> {
    pub program: &'a ParsedProgram,
    pub solver: &'a mut Solver,
    pub model: &'a mut FunctionModel,
    pub function: Option<DefId>,
    pub cfg_values: Option<&'a CfgValues>,
    pub cache: &'a mut ConditionCache,
    pub prover: Option<&'a mut Prover>,
    /// Whether the source is sure to be what rustc compiled, which a proof needs.
    pub trusted: bool,
    /// Whether the function's budget is used up, so that its conditions are treated as unknowns.
    pub is_out_of_budget: bool,
}

/// A decision, and what would close its gaps.
pub(super) struct DecisionAnalysis {
    pub problem: DecisionProblem,
    pub plan: SuitePlan,
    /// The conservative problem that proved the plan's infeasible gaps, if it is not `problem`.
    pub proof: Option<DecisionProblem>,
    pub across: CrateProof,
}

/// What the rest of the crate adds to the proofs within the function.
#[derive(Default)]
pub(super) struct CrateProof {
    pub ruled_out: Vec<Vector>,
    /// The gaps that are infeasible only because of those.
    pub infeasible: Vec<Gap>,
    pub premises: Premises,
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

    /// Whether it is proved that no vector occurs, given that those `ruled_out` do not.
    pub(super) fn is_unreachable(&mut self, request: &AdviceRequest, ruled_out: &[Vector]) -> bool {
        let request = &AdviceRequest { ruled_out: ruled_out.to_vec(), ..request.clone() };
        let problem = self.problem(request, self.trusted.then_some(Assumptions::Conservative));
        let goals = problem.view(&mut self.solver.terms).possible;
        self.solver.reset_budget();
        self.solver.refutes(&goals)
            || self.rule_out(request, &Vector(vec![None; problem.conditions.len()])).is_some()
    }

    fn rule_out(&mut self, request: &AdviceRequest, vector: &Vector) -> Option<Premises> {
        let decision = (self.function.filter(|_| self.trusted)?, request.site);
        let request = &AdviceRequest { ruled_out: Vec::new(), ..request.clone() };
        let problem_in = |terms: &mut _, model: &_, met: &_| problem_of(terms, model, met, request);
        self.prover.as_mut()?.rule_out(self.program, decision, &problem_in, vector, request.seen)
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

    pub(super) fn proves_equivalent(
        &mut self,
        request: &AdviceRequest,
        mutation: Mutation,
    ) -> bool {
        let problem = self.problem(request, self.trusted.then_some(Assumptions::Conservative));
        let difference = MutantDifference::new(&mut self.solver.terms, &problem, mutation);
        difference.is_some_and(|it| it.is_proved_empty(self.solver))
            && !self.refutes_a_seen_vector(request, &problem)
    }

    /// Inputs on which the mutant changes the outcome. `None` unless every input has a value.
    pub(super) fn killing_inputs(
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
    pub(super) fn flaws(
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
