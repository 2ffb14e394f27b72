//! Solves constraints within a fixed budget: by local search where that works, and else by SAT.

use super::answer::QueryResult;
use super::circuit::Circuit;
use super::local_search::{local_search, next_float};
use super::{Assignment, Op, Term, TermNode, Terms, Valuation, mask};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Limits on SAT solving. They count steps and not time, so that answers are reproducible.
#[derive(Clone, Copy, Debug)]
pub struct SolverBudget {
    /// The limit for one query.
    conflicts: usize,
    /// The limit for all queries about one decision.
    propagations: usize,
}

impl SolverBudget {
    /// The budget for each decision of a run, which may have thousands.
    pub const RUN: Self = Self { conflicts: 2_000, propagations: 2_000_000 };
    /// The budget for each query about a function with its callees. Most of those fail to prove
    /// anything, and the others tend to be easy.
    pub const ACROSS: Self = Self { conflicts: 2_000, propagations: 600_000 };
    /// The budget for the single decision of `cargo mcdc table`.
    pub const TABLE: Self = Self { conflicts: 20_000, propagations: 60_000_000 };
}

pub struct Solver {
    pub terms: Terms,
    budget: SolverBudget,
    circuit: Option<Circuit>,
    /// The work done outside the circuit, in propagations.
    spent: usize,
    /// The work on earlier decisions.
    earlier: usize,
    /// What the circuit had cost when the budget was last renewed.
    paid: usize,
    variables: FxHashMap<Term, Rc<[Term]>>,
    answers: FxHashMap<Query, QueryResult>,
}

/// A group of goals that shares no variable with the rest, and so is solved and cached alone.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Query {
    test_build: bool,
    goals: Vec<Term>,
    /// The goals whose comparisons should be at their boundary, as `x == 9` is for `x < 10`.
    at_boundary: Vec<Term>,
    /// Whether people will read the values.
    is_displayed: bool,
}

impl Solver {
    pub fn new(terms: Terms, budget: SolverBudget) -> Self {
        let (variables, answers) = Default::default();
        Self { terms, budget, circuit: None, spent: 0, earlier: 0, paid: 0, variables, answers }
    }

    /// Starts on another decision, with the whole budget.
    pub fn reset_budget(&mut self) {
        (self.earlier, self.circuit, self.spent) = (self.steps(), None, 0);
        self.renew_budget();
    }

    /// Gives the whole budget to a query that is much like the last, and so keeps the circuit.
    pub fn renew_budget(&mut self) {
        self.paid = self.circuit.as_ref().map_or(0, Circuit::cost);
        self.answers.retain(|_, answer| *answer != QueryResult::Unknown);
    }

    /// All the work so far, in the units of [`SolverBudget`].
    pub fn steps(&self) -> usize {
        self.earlier + self.spent + self.circuit.as_ref().map_or(0, Circuit::cost)
    }

    /// Whether enough of the budget is left to spend some on a more readable answer.
    pub fn has_spare_budget(&self) -> bool {
        self.steps() - self.earlier < self.budget.propagations / 8
    }

    pub fn check(&mut self, goals: &[Term], test_build: bool) -> QueryResult {
        self.answer(goals, None, test_build)
    }

    /// Whether `goals` can hold in no build at all.
    pub fn refutes(&mut self, goals: &[Term]) -> bool {
        [true, false]
            .into_iter()
            .all(|test_build| self.check(goals, test_build) == QueryResult::Impossible)
    }

    /// Like [`Self::check`], but prefers small values. It also puts the comparisons in
    /// `at_boundary` at their boundaries where it can, the earlier ones first.
    pub fn values(
        &mut self,
        goals: &[Term],
        at_boundary: &[Term],
        test_build: bool,
    ) -> QueryResult {
        self.answer(goals, Some(at_boundary), test_build)
    }

    /// For each of `terms`, whether shared variables link it to another of them.
    pub fn coupled(&mut self, terms: &[Term]) -> Vec<bool> {
        let groups = self.groups(terms);
        groups
            .iter()
            .map(|group| groups.iter().filter(|other| *other == group).count() > 1)
            .collect()
    }

    fn answer(
        &mut self,
        goals: &[Term],
        at_boundary: Option<&[Term]>,
        test_build: bool,
    ) -> QueryResult {
        let goals = self.conjuncts(goals);
        let all = [&goals[..], at_boundary.unwrap_or_default()].concat();
        self.spent += 4 * all.len();
        let mut queries: BTreeMap<usize, Query> = BTreeMap::new();
        for (k, group) in self.groups(&all).into_iter().enumerate() {
            let blank =
                Query { test_build, is_displayed: at_boundary.is_some(), ..Query::default() };
            let query = queries.entry(group).or_insert(blank);
            if k < goals.len() { &mut query.goals } else { &mut query.at_boundary }.push(all[k]);
        }
        let mut whole = Some(Assignment { test_build, ..Assignment::default() });
        for query in queries.into_values() {
            if !self.answers.contains_key(&query) {
                let answer = self.solve(&query);
                self.answers.insert(query.clone(), answer);
            }
            match (&self.answers[&query], &mut whole) {
                (QueryResult::Impossible, _) => return QueryResult::Impossible,
                (QueryResult::Found(part), Some(whole)) => whole.values.extend(&part.values),
                _ => whole = None,
            }
        }
        whole.map_or(QueryResult::Unknown, QueryResult::Found)
    }

    /// `goals` split at each AND, with the domains of their variables.
    fn conjuncts(&mut self, goals: &[Term]) -> Vec<Term> {
        let mut stack: Vec<_> = goals.iter().rev().copied().collect();
        let (mut met, mut conjuncts) = (FxHashSet::from_iter([Terms::TRUE]), Vec::new());
        while let Some(goal) = stack.pop() {
            if !met.insert(goal) {
                continue;
            }
            match self.terms.node(goal) {
                TermNode::Binary(Op::And, left, right) => stack.extend([right, left]),
                TermNode::Not(inner)
                    if let TermNode::Binary(Op::Or, left, right) = self.terms.node(inner) =>
                {
                    stack.extend([right, left].map(|side| self.terms.not(side)));
                }
                _ => {
                    conjuncts.push(goal);
                    stack.extend(self.variables_of(goal).iter().map(|&v| self.terms.domain(v)));
                }
            }
        }
        conjuncts
    }

    fn variables_of(&mut self, term: Term) -> Rc<[Term]> {
        self.variables.entry(term).or_insert_with(|| self.terms.variables([term]).into()).clone()
    }

    /// Union-find by shared variables. Gives each term the index of the first term of its group.
    fn groups(&mut self, terms: &[Term]) -> Vec<usize> {
        let root = |leaders: &[usize], mut k: usize| {
            while leaders[k] != k {
                k = leaders[k];
            }
            k
        };
        let mut leaders: Vec<usize> = (0..terms.len()).collect();
        let mut first_user = FxHashMap::default();
        for (k, &term) in terms.iter().enumerate() {
            let variables = self.variables_of(term);
            self.spent += variables.len();
            for &variable in variables.iter() {
                let (a, b) =
                    (root(&leaders, *first_user.entry(variable).or_insert(k)), root(&leaders, k));
                leaders[a.max(b)] = a.min(b);
            }
        }
        (0..terms.len()).map(|k| root(&leaders, k)).collect()
    }

    fn solve(&mut self, query: &Query) -> QueryResult {
        let mut goals = query.goals.clone();
        let blank = Assignment { test_build: query.test_build, ..Assignment::default() };
        if goals.iter().all(|&goal| self.variables_of(goal).is_empty()) {
            return local_search(&self.terms, &goals, blank, 1)
                .map_or(QueryResult::Impossible, QueryResult::Found);
        }
        let max_steps =
            if self.circuit.is_none() || query.is_displayed { 16 + 2 * goals.len() } else { 3 };
        self.spent += 4 * self.terms.subterms(goals.iter().copied()).len();
        let searched = local_search(&self.terms, &goals, blank, max_steps);
        let by_sat = searched.is_none();
        let mut best = match searched
            .map_or_else(|| self.search(&goals, query.test_build), QueryResult::Found)
        {
            QueryResult::Found(assignment) if query.is_displayed => assignment,
            other => return other,
        };
        let mut preferences = Vec::new();
        query.at_boundary.iter().for_each(|&term| self.boundaries(term, &best, &mut preferences));
        if by_sat {
            self.small_values(&goals, &mut preferences);
        }
        for preference in preferences {
            goals.push(preference);
            let mut improved = local_search(&self.terms, &goals, best.clone(), 6);
            if improved.is_none() && by_sat && self.has_spare_budget() {
                improved = self.sat(&goals, query.test_build, 10).found();
            }
            match improved {
                Some(assignment) => best = assignment,
                None => _ = goals.pop(),
            }
        }
        QueryResult::Found(best)
    }

    /// Products of unknowns defeat a SAT solver at full width, but mostly have small solutions.
    fn search(&mut self, goals: &[Term], test_build: bool) -> QueryResult {
        let terms = &mut self.terms;
        let multiplies_unknowns = |&term: &Term| matches!(terms.node(term), TermNode::Binary(Op::Mul, _, factor) if terms.as_constant(factor).is_none());
        if terms.subterms(goals.iter().copied()).iter().any(multiplies_unknowns) {
            let mut narrowed = goals.to_vec();
            for variable in terms.variables(goals.iter().copied()) {
                narrowed.extend(
                    (terms.width(variable) > 8).then(|| terms.with(Op::Less, variable, 1 << 10)),
                );
            }
            if let found @ QueryResult::Found(_) = self.sat(&narrowed, test_build, 2) {
                return found;
            }
        }
        self.sat(goals, test_build, 1)
    }

    /// Asks the SAT solver, with the usual limit on conflicts divided by `share`.
    fn sat(&mut self, goals: &[Term], test_build: bool, share: usize) -> QueryResult {
        let circuit = self.circuit.get_or_insert_with(Circuit::new);
        let cost = circuit.cost() - self.paid + circuit.estimate(&self.terms, goals);
        let Some(left) = self.budget.propagations.checked_sub(cost) else {
            return QueryResult::Unknown;
        };
        match circuit.solve(&self.terms, goals, test_build, self.budget.conflicts / share, left) {
            // This changes nothing unless the circuit left some float arithmetic free.
            QueryResult::Found(found) => local_search(&self.terms, goals, found, 16)
                .map_or(QueryResult::Unknown, QueryResult::Found),
            other => other,
        }
    }

    /// Adds preferences, or soft constraints, that put each comparison in the Boolean `term` at its
    /// boundary without changing its result.
    fn boundaries(&mut self, term: Term, now: &Assignment, preferences: &mut Vec<Term>) {
        let mut valuation = Valuation::new(&self.terms, now);
        let mut comparisons = Vec::new();
        let mut stack = vec![term];
        // The Boolean skeleton of a condition is small, unless it is made of earlier branches.
        for _ in 0..16 {
            let Some(term) = stack.pop() else { break };
            match self.terms.node(term) {
                TermNode::Binary(op, left, right) if self.terms.width(left) > 1 => {
                    comparisons.push((op, left, right, valuation.holds(term)));
                }
                TermNode::Binary(_, left, right) => stack.extend([right, left]),
                TermNode::Not(inner) => stack.push(inner),
                _ => {}
            }
        }
        drop(valuation);
        let terms = &mut self.terms;
        for (op, left, right, holds) in comparisons {
            let width = terms.width(left);
            match (op, holds, terms.as_constant(left), terms.as_constant(right)) {
                (Op::Less | Op::SignedLess, false, ..) => {
                    preferences.push(terms.binary(Op::Equal, left, right))
                }
                (Op::Less | Op::SignedLess, true, ..) => {
                    let above = terms.with(Op::Add, left, 1);
                    preferences.push(terms.binary(Op::Equal, above, right));
                }
                (Op::Equal, false, _, Some(constant)) => {
                    // One above is a neighbour, unless it wraps as signed or as unsigned.
                    let above = (constant | 1 << (width - 1) != mask(width)).then(|| constant + 1);
                    let neighbours = above.into_iter().chain(constant.checked_sub(1));
                    preferences.extend(neighbours.map(|value| terms.with(Op::Equal, left, value)));
                }
                (Op::FloatLess, false, ..) => {
                    preferences.push(terms.binary(Op::FloatEqual, left, right))
                }
                (Op::FloatLess, true, Some(low), _) => {
                    preferences.push(terms.with(Op::Equal, right, next_float(low, width, true)));
                }
                (Op::FloatLess, true, _, Some(high)) => {
                    preferences.push(terms.with(Op::Equal, left, next_float(high, width, false)));
                }
                _ => {}
            }
        }
    }

    /// Adds preferences for small values, since a SAT solver leaves arbitrary bits in its answer.
    fn small_values(&mut self, goals: &[Term], preferences: &mut Vec<Term>) {
        let terms = &mut self.terms;
        for variable in terms.variables(goals.iter().copied()) {
            let width = terms.width(variable);
            for digits in [16, 12, 8, 4, 0].into_iter().filter(|&digits| digits < width) {
                let offset = terms.with(Op::Add, variable, (1 << digits) / 2);
                preferences.push(terms.with(Op::Less, offset, 1 << digits));
            }
        }
    }
}
