//! Refutes a query with what holds throughout the crate, and says which of that it needed.

use super::bounds::FieldBounds;
use super::execution::{Execution, Executions};
use super::relations::{FieldRelation, domain_of};
use crate::bits::{Op, Term, Terms};
use crate::model::{Append, PathFact, Snapshot};
use crate::program::{FieldDomain, ParsedProgram, SymType};
use mcdc_source::items::DefId;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// No relation is sought for a test that depends on more fields, since there would be too many.
const MAX_TESTED_FIELDS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lemma {
    /// These are all the implementations of a trait's method, and none returns `None` or `Err`.
    NeverFails(Vec<DefId>),
    /// This `write_str` succeeds whenever the text fits, and counts at most its bytes.
    TakesWhatFits(DefId),
    Bounds(Rc<FieldBounds>),
    /// What the relation says for one value of its first field.
    Relation(Rc<FieldRelation>, u128),
}

#[derive(Default)]
pub struct Lemmas {
    pub executions: Executions,
    bounds: FxHashMap<(DefId, String), Option<Rc<FieldBounds>>>,
    relations: FxHashMap<(DefId, [String; 2]), Option<Rc<FieldRelation>>>,
    /// For each `write_str` that takes what fits, the field that counts the bytes.
    counters: FxHashMap<DefId, Option<String>>,
    /// For each function that never fails, the lemmas that show it.
    never_fails: FxHashMap<DefId, Option<Vec<Lemma>>>,
}

/// A lemma applied to one execution, with those that it rests on.
type Instance = (Term, Vec<Lemma>);

impl Lemmas {
    /// The lemmas with which `goals` are refuted on this `path`. `None` if they are not.
    pub fn refute(
        &mut self,
        program: &ParsedProgram,
        execution: &Execution,
        goals: &[Term],
        facts: &[PathFact],
    ) -> Option<Vec<Lemma>> {
        let path = Vec::from_iter(facts.iter().map(|fact| fact.term));
        let all = [goals, &path].concat();
        if execution.refutes(&all) {
            return Some(Vec::new());
        }
        let mut variables = variables_near(execution, goals, &path);
        let mut instances = self.appends_among(program, execution, &mut variables);
        instances.extend(self.bounds_on(program, execution, &variables));
        instances.extend(self.successes_among(program, execution, &variables));
        refute_with(execution, &all, instances.clone()).or_else(|| {
            // Where a branch is never taken, the decisions in it are about other fields.
            let branch = facts.iter().rfind(|fact| fact.text.is_some()).map(|fact| fact.term);
            let relations =
                self.relations_among(program, execution, [goals, branch.as_slice()], &all);
            (!relations.is_empty()).then_some(())?;
            refute_with(execution, &all, [instances, relations].concat())
        })
    }

    /// The relations between a field that is `tested` and one that `all` the constraints name.
    fn relations_among(
        &mut self,
        program: &ParsedProgram,
        execution: &Execution,
        tested: [&[Term]; 2],
        all: &[Term],
    ) -> Vec<Instance> {
        let variables =
            |terms: &[Term]| execution.solver.borrow().terms.variables(terms.iter().copied());
        let (tested, all) = (tested.map(variables), variables(all));
        let mut instances = Vec::new();
        for (is_reached, snapshot) in &execution.model.snapshots {
            if all.binary_search(is_reached).is_err() {
                continue;
            }
            let tested = tested.iter().map(|it| fields_with(execution, snapshot, it));
            let tested =
                Vec::from_iter(tested.filter(|it| it.len() <= MAX_TESTED_FIELDS).flatten());
            let all = fields_with(execution, snapshot, &all);
            let pairs = tested.iter().flat_map(|&one| all.iter().map(move |&other| [one, other]));
            let pairs = pairs.filter_map(|pair| in_order(program, snapshot.owner, pair));
            for names in BTreeSet::from_iter(pairs) {
                let known = self.relations.entry((snapshot.owner, names.clone()));
                let infer =
                    || FieldRelation::of(program, &mut self.executions, snapshot.owner, names);
                let Some(relation) = known.or_insert_with(|| infer().map(Rc::new)) else {
                    continue;
                };
                let terms = &mut execution.solver.borrow_mut().terms;
                instances.extend(relation.telling_values(program).into_iter().filter_map(
                    |value| {
                        let holds = relation.holds_for(terms, snapshot, value)?;
                        let lemma = Lemma::Relation(relation.clone(), value);
                        Some((terms.implies(*is_reached, holds), vec![lemma]))
                    },
                ));
            }
        }
        instances
    }

    /// Adds to `variables` those on which each append depends in turn.
    fn appends_among(
        &mut self,
        program: &ParsedProgram,
        execution: &Execution,
        variables: &mut Vec<Term>,
    ) -> Vec<Instance> {
        let instance = |append: &Append| {
            let results = append.fields.values().map(|[_, after]| *after).chain([append.succeeds]);
            let own = execution.solver.borrow().terms.variables(results);
            own.iter().find(|it| variables.contains(it))?;
            let counter = self.counter(program, append.function)?;
            let terms = &mut execution.solver.borrow_mut().terms;
            let holds = takes_what_fits(terms, append, &counter)?;
            variables.extend(terms.variables([holds]));
            Some((holds, vec![Lemma::TakesWhatFits(append.function)]))
        };
        execution.model.appends.iter().rev().filter_map(instance).collect()
    }

    /// What holds of one call of `write_str` then holds of any number, by induction.
    fn counter(&mut self, program: &ParsedProgram, write_str: DefId) -> Option<String> {
        let find = || {
            let execution = self.executions.of(program, write_str)?;
            let append = execution.append.as_ref()?;
            let owner = program.self_type(program.items.get(write_str).scope);
            let SymType::Struct(owner) = owner else { return None };
            let is_counter = |name: &&String| {
                let holds = takes_what_fits(&mut execution.solver.borrow_mut().terms, append, name);
                let fails = holds.map(|it| execution.solver.borrow_mut().terms.not(it));
                // No pointer may change the field between two calls.
                program.writes_of(owner, name).is_some()
                    && fails.is_some_and(|it| execution.refutes(&[it]))
            };
            append.fields.keys().find(is_counter).cloned()
        };
        self.counters.entry(write_str).or_insert_with(find).clone()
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
            if execution.refutes(&goals) {
                return Some(Vec::new());
            }
            refute_with(&execution, &goals, self.bounds_on(program, &execution, &variables))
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

/// The fields of `snapshot` whose values depend on one of the sorted `variables`.
fn fields_with<'a>(
    execution: &Execution,
    snapshot: &'a Snapshot,
    variables: &[Term],
) -> Vec<&'a str> {
    let terms = &execution.solver.borrow().terms;
    // The variable that tells a loop's first round from the others is shared by unrelated fields.
    let is_shared =
        |it: &Term| variables.binary_search(it).is_ok() && execution.model.objects.is_of_part(*it);
    let depends = |value| terms.variables([value]).iter().any(is_shared);
    snapshot.fields.iter().filter(|(_, value)| depends(**value)).map(|(name, _)| &**name).collect()
}

/// The two fields, with the one first that is more likely to be a state. `None` for two integers.
fn in_order(program: &ParsedProgram, owner: DefId, mut names: [&str; 2]) -> Option<[String; 2]> {
    let rank = |name| match domain_of(program, owner, name) {
        Some(FieldDomain::Variants(SymType::Enum(_))) => 0,
        Some(FieldDomain::Variants(_) | FieldDomain::OptionalVariants(_)) => 1,
        Some(FieldDomain::Bool) => 2,
        Some(FieldDomain::Integer(_)) | None => u8::MAX,
    };
    names.sort_by_key(|&name| (rank(name), name));
    (rank(names[0]) != u8::MAX).then(|| names.map(String::from))
}

/// The constraint that `append` succeeds if its bytes fit, and adds no more than those to `counter`.
fn takes_what_fits(terms: &mut Terms, append: &Append, counter: &str) -> Option<Term> {
    let &[before, after] = append.fields.get(counter)?;
    let sum = terms.binary(Op::Add, before, append.bytes);
    let [is_over, has_grown_more] =
        [(append.capacity, sum), (sum, after)].map(|(low, high)| terms.binary(Op::Less, low, high));
    // Below this limit no sum wraps.
    let are_small = [before, append.bytes, sum].map(|it| terms.with(Op::Less, it, 1 << 32));
    let [fits, is_counted] = [is_over, has_grown_more].map(|it| terms.not(it));
    let premise = terms.all(are_small.into_iter().chain([append.returns, fits]));
    let conclusion = terms.and(append.succeeds, is_counted);
    Some(terms.implies(premise, conclusion))
}

/// Refutes `goals` with few of the `instances`.
fn refute_with(
    execution: &Execution,
    goals: &[Term],
    mut instances: Vec<Instance>,
) -> Option<Vec<Lemma>> {
    let suffice = |instances: &[Instance]| {
        let all = goals.iter().copied().chain(instances.iter().map(|it| it.0));
        !instances.is_empty() && execution.refutes_similar(&Vec::from_iter(all))
    };
    suffice(&instances).then_some(())?;
    for lemma in BTreeSet::from_iter(instances.iter().map(|it| it.1[0].clone())) {
        let others = Vec::from_iter(instances.iter().filter(|it| it.1[0] != lemma).cloned());
        if suffice(&others) {
            instances = others;
        }
    }
    Some(instances.into_iter().flat_map(|it| it.1).collect())
}
