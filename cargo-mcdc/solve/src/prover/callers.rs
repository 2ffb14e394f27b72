//! Refutes a vector in its own function, or else in each chain of calls that leads there.

use super::callees;
use super::execution::Execution;
use super::lemmas::Lemmas;
use super::premises::Premises;
use crate::bits::Terms;
use crate::model::{Activation, CallTarget, FunctionModel};
use crate::problem::DecisionProblem;
use crate::program::{CodeLocation, ParsedProgram};
use mcdc_logic::Vector;
use mcdc_run::site::Decision;
use mcdc_source::items::DefId;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most functions in a chain of calls.
const MAX_CHAIN: usize = 8;
/// The most queries about one vector.
const MAX_QUERIES: usize = 200;

/// Holds what has been learnt about one crate.
#[derive(Default)]
pub struct Prover {
    lemmas: Lemmas,
    /// The decisions of a function at which it has failed to rule out a vector.
    failures: FxHashMap<(DefId, Vector), Vec<Decision>>,
}

/// Gives the decision as terms, in one activation of its function.
pub type ProblemIn<'a> = &'a dyn Fn(&mut Terms, &FunctionModel, &Activation) -> DecisionProblem;

struct Refutation<'a> {
    program: &'a ParsedProgram,
    lemmas: &'a mut Lemmas,
    problem_in: ProblemIn<'a>,
    vector: &'a Vector,
    queries: usize,
    premises: Premises,
}

impl Prover {
    /// What shows that the product never gives the decision `site` of `function` this `vector`.
    pub fn rule_out(
        &mut self,
        program: &ParsedProgram,
        (function, site): (DefId, &Decision),
        problem_in: ProblemIn,
        vector: &Vector,
        seen: &[Vector],
    ) -> Option<Premises> {
        let failures = self.failures.entry((function, vector.clone())).or_default();
        (!failures.contains(site)).then_some(())?;
        let execution = self.lemmas.executions.of(program, function)?;
        let (lemmas, premises) = (&mut self.lemmas, Premises::default());
        let mut refutation =
            Refutation { program, lemmas, problem_in, vector, queries: 0, premises };
        if refutation.refute_from(&[function]).is_none() {
            failures.push(site.clone());
            return None;
        }
        let mut premises = refutation.premises;
        let refutes = |execution: &Execution, vector: &Vector| {
            let goals = {
                let terms = &mut execution.solver.borrow_mut().terms;
                problem_in(terms, &execution.model, &execution.root)
                    .goals_with_path(terms, &vector.0)
            };
            execution.refutes(&goals)
        };
        // Test code can break a lemma or a caller's check, but not what a callee does. So a model
        // that rules out a seen vector without those is wrong, and proves nothing.
        if seen.iter().take(64).any(|seen| refutes(&execution, seen)) {
            return None;
        }
        premises.callees = match premises.is_empty() {
            true => callees::needed(&execution.root, site, |skipped| {
                refutes(&self.lemmas.executions.without(program, function, skipped), vector)
            }),
            false => callees::evaluated(&execution.root, site, vector),
        };
        Some(premises)
    }
}

impl Refutation<'_> {
    /// Refutes the vector for all calls down the `chain`, whose last function holds the decision.
    fn refute_from(&mut self, chain: &[DefId]) -> Option<()> {
        let execution = self.lemmas.executions.of(self.program, chain[0])?;
        let mut activations = vec![&execution.root];
        for pair in chain.windows(2) {
            let sites = self.sites_by_caller(pair[1])?.remove(&pair[0])?;
            let inner = activations.iter().map(|it| self.activations_of(pair[1], it, &sites));
            activations = inner.collect::<Option<Vec<_>>>()?.concat();
        }
        let before = self.premises.clone();
        if activations.iter().all(|it| self.refute_in(&execution, it).is_some()) {
            if let [caller, callee, ..] = *chain
                && !activations.is_empty()
            {
                let site = self.sites_by_caller(callee)?.remove(&caller)?.remove(0);
                self.premises.callers.entry(caller).or_insert(site);
            }
            return Some(());
        }
        self.premises = before;
        (chain.len() < MAX_CHAIN && self.queries < MAX_QUERIES).then_some(())?;
        let mut is_called = false;
        for (caller, sites) in self.sites_by_caller(chain[0])? {
            let outer = self.lemmas.executions.of(self.program, caller)?;
            if !self.activations_of(chain[0], &outer.root, &sites)?.is_empty() {
                (!chain.contains(&caller)).then_some(())?;
                self.refute_from(&[&[caller], chain].concat())?;
                is_called = true;
            }
        }
        // Anything would follow for a function that only tests call.
        is_called.then_some(())
    }

    fn refute_in(&mut self, execution: &Execution, activation: &Activation) -> Option<()> {
        self.queries += 1;
        let (goals, path) = {
            let terms = &mut execution.solver.borrow_mut().terms;
            let problem = (self.problem_in)(terms, &execution.model, activation);
            (problem.goals(terms, &self.vector.0), problem.path)
        };
        self.premises.lemmas.extend(self.lemmas.refute(self.program, execution, &goals, &path)?);
        Some(())
    }

    /// Every place that may call `function`, by the function that it stands in.
    fn sites_by_caller(&self, function: DefId) -> Option<BTreeMap<DefId, Vec<CodeLocation>>> {
        let mut sites = BTreeMap::<_, Vec<_>>::new();
        for site in self.program.calls_of(function)? {
            let caller = self.program.function_at(&site.file, site.extent)?;
            sites.entry(caller).or_default().push(site.clone());
        }
        Some(sites)
    }

    /// The activations of `callee` that start at the `sites` of `caller`. `None` unless each site
    /// was followed, or is sure to call something else.
    fn activations_of<'a>(
        &self,
        callee: DefId,
        caller: &'a Activation,
        sites: &[CodeLocation],
    ) -> Option<Vec<&'a Activation>> {
        let mut found = Vec::new();
        for site in sites {
            let mut calls = caller.calls.iter().filter(|(name, _)| *name == site.extent).peekable();
            calls.peek()?;
            for (_, target) in calls {
                match target {
                    CallTarget::Followed { function, activation } => {
                        found.extend((*function == callee).then_some(activation))
                    }
                    CallTarget::NotFollowed(function) if *function != callee => {}
                    CallTarget::MemberOf(ty) if !self.program.may_be_member_of(callee, ty) => {}
                    _ => return None,
                }
            }
        }
        Some(found)
    }
}
