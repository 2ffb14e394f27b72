//! Refutes a query with what holds throughout the crate, and says which of that it needed.

use super::bounds::FieldBounds;
use super::execution::{Execution, Executions};
use crate::bits::Term;
use crate::program::ParsedProgram;
use mcdc_source::items::DefId;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lemma {
    /// These are all the implementations of a trait's method, and none returns `None` or `Err`.
    NeverFails(Vec<DefId>),
    Bounds(Rc<FieldBounds>),
}

pub struct Lemmas {
    pub executions: Executions,
    bounds: FxHashMap<(DefId, String), Option<Rc<FieldBounds>>>,
    /// For each function that never fails, the lemmas that show it.
    never_fails: FxHashMap<DefId, Option<Vec<Lemma>>>,
}

/// A lemma applied to one execution, with those that it rests on.
type Instance = (Term, Vec<Lemma>);

impl Lemmas {
    pub fn new(executions: Executions) -> Self {
        Self { executions, bounds: FxHashMap::default(), never_fails: FxHashMap::default() }
    }

    /// The lemmas with which `goals` are refuted on this `path`. `None` if they are not.
    pub fn refute(
        &mut self,
        program: &ParsedProgram,
        execution: &Execution,
        goals: &[Term],
        path: &[Term],
    ) -> Option<Vec<Lemma>> {
        refute_with(execution, &[goals, path].concat(), || {
            let variables = variables_near(execution, goals, path);
            let mut instances = self.bounds_on(program, execution, &variables);
            instances.extend(self.successes_among(program, execution, &variables));
            instances
        })
    }

    fn bounds_on(
        &mut self,
        program: &ParsedProgram,
        execution: &Execution,
        variables: &[Term],
    ) -> Vec<Instance> {
        let fields = variables.iter().filter_map(|&it| execution.model.objects.field_variable(it));
        let instance = |field: crate::model::FieldVariable| {
            let infer = || FieldBounds::of(program, &mut self.executions, &field).map(Rc::new);
            let known = self.bounds.entry((field.owner, field.name.clone())).or_insert_with(infer);
            let (known, terms) = (known.clone()?, &mut execution.solver.borrow_mut().terms);
            let term = known.bounds.hold(terms, field.term, field.int, field.capacity);
            Some((term, vec![Lemma::Bounds(known)]))
        };
        fields.filter_map(instance).collect()
    }

    fn successes_among(
        &mut self,
        program: &ParsedProgram,
        execution: &Execution,
        variables: &[Term],
    ) -> Vec<Instance> {
        let instance = |call: &crate::model::TraitCall| {
            let own = execution.solver.borrow().terms.variables([call.succeeds]);
            own.iter().find(|it| variables.contains(it))?;
            let mut lemmas = vec![Lemma::NeverFails(call.implementations.clone())];
            for &function in &call.implementations {
                lemmas.extend(self.never_fails(program, function)?);
            }
            Some((call.succeeds, lemmas))
        };
        execution.model.trait_calls.iter().filter_map(instance).collect()
    }

    fn never_fails(&mut self, program: &ParsedProgram, function: DefId) -> Option<Vec<Lemma>> {
        if let Some(known) = self.never_fails.get(&function) {
            return known.clone();
        }
        let proof = self.executions.of(program, function).and_then(|execution| {
            let goals = [execution.fails?];
            let variables = variables_near(&execution, &goals, &[]);
            refute_with(&execution, &goals, || self.bounds_on(program, &execution, &variables))
        });
        self.never_fails.entry(function).or_insert(proof).clone()
    }
}

/// The variables of `goals`, and of each fact of the `path` that shares one with them.
fn variables_near(execution: &Execution, goals: &[Term], path: &[Term]) -> Vec<Term> {
    let terms = &execution.solver.borrow().terms;
    let own = terms.variables(goals.iter().copied());
    let is_near =
        |fact: &&Term| terms.variables([**fact]).iter().any(|it| own.binary_search(it).is_ok());
    terms.variables(path.iter().filter(is_near).chain(goals).copied())
}

/// Refutes `goals` with no lemma if it can, and else with few of the `instances`.
fn refute_with(
    execution: &Execution,
    goals: &[Term],
    instances: impl FnOnce() -> Vec<Instance>,
) -> Option<Vec<Lemma>> {
    if execution.refutes(goals) {
        return Some(Vec::new());
    }
    let mut instances = instances();
    let suffice = |instances: &[Instance]| {
        let all = goals.iter().copied().chain(instances.iter().map(|it| it.0));
        !instances.is_empty() && execution.refutes(&Vec::from_iter(all))
    };
    suffice(&instances).then_some(())?;
    for lemma in std::collections::BTreeSet::from_iter(instances.iter().map(|it| it.1[0].clone())) {
        let others = Vec::from_iter(instances.iter().filter(|it| it.1[0] != lemma).cloned());
        if suffice(&others) {
            instances = others;
        }
    }
    Some(instances.into_iter().flat_map(|it| it.1).collect())
}
