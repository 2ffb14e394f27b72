//! Answers queries within a fixed effort: by repair where that works, and else by SAT.

use super::answer::Answer;
use super::circuit::Circuit;
use super::repair::{next_float, repair};
use super::{Assignment, Node, Op, Term, Terms, Valuation, mask};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Limits on SAT solving. They count steps and not time, so that answers are reproducible.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// For one query.
    conflicts: usize,
    /// For all queries on one decision.
    propagations: usize,
}

impl Effort {
    /// For each of what may be thousands of decisions.
    pub const RUN: Self = Self { conflicts: 2_000, propagations: 2_000_000 };
    /// For one decision that the user waits for.
    pub const TABLE: Self = Self { conflicts: 20_000, propagations: 60_000_000 };
}

pub struct Solver {
    pub terms: Terms,
    effort: Effort,
    circuit: Option<Circuit>,
    /// The work outside the circuit, in its units.
    spent: usize,
    /// The work on earlier decisions.
    earlier: usize,
    variables: FxHashMap<Term, Rc<[Term]>>,
    answers: FxHashMap<Query, Answer>,
}

/// Goals that share no variable with any others.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Query {
    strict: bool,
    goals: Vec<Term>,
    /// Those of the goals whose comparisons should hold or fail only just.
    tight: Vec<Term>,
    /// Whether people will read the values.
    shown: bool,
}

impl Solver {
    pub fn new(terms: Terms, effort: Effort) -> Self {
        let (variables, answers) = Default::default();
        Self { terms, effort, circuit: None, spent: 0, earlier: 0, variables, answers }
    }

    /// Starts on another decision, with the whole effort.
    pub fn renew(&mut self) {
        (self.earlier, self.circuit, self.spent) = (self.steps(), None, 0);
        self.answers.retain(|_, answer| *answer != Answer::Unknown);
    }

    /// All the work so far, in the units of [`Effort`].
    pub fn steps(&self) -> usize {
        self.earlier + self.spent + self.circuit.as_ref().map_or(0, Circuit::cost)
    }

    /// Whether enough effort is left to spend some on a better answer.
    pub fn is_fresh(&self) -> bool {
        self.steps() - self.earlier < self.effort.propagations / 8
    }

    pub fn check(&mut self, goals: &[Term], strict: bool) -> Answer {
        self.answer(goals, None, strict)
    }

    /// Whether `goals` can hold in no build at all.
    pub fn refutes(&mut self, goals: &[Term]) -> bool {
        [true, false].into_iter().all(|strict| self.check(goals, strict) == Answer::Impossible)
    }

    /// Like [`Self::check`], with small values, and with the comparisons in `tight` at their
    /// boundaries where that can be, the earlier ones first.
    pub fn values(&mut self, goals: &[Term], tight: &[Term], strict: bool) -> Answer {
        self.answer(goals, Some(tight), strict)
    }

    /// Whether some variable occurs in more than one of `terms`, for each of them.
    pub fn coupled(&mut self, terms: &[Term]) -> Vec<bool> {
        let groups = self.groups(terms);
        groups
            .iter()
            .map(|group| groups.iter().filter(|other| *other == group).count() > 1)
            .collect()
    }

    fn answer(&mut self, goals: &[Term], tight: Option<&[Term]>, strict: bool) -> Answer {
        let goals = self.conjuncts(goals);
        let all = [&goals[..], tight.unwrap_or_default()].concat();
        self.spent += 4 * all.len();
        let mut queries: BTreeMap<usize, Query> = BTreeMap::new();
        for (k, group) in self.groups(&all).into_iter().enumerate() {
            let blank = Query { strict, shown: tight.is_some(), ..Query::default() };
            let query = queries.entry(group).or_insert(blank);
            if k < goals.len() { &mut query.goals } else { &mut query.tight }.push(all[k]);
        }
        let mut whole = Some(Assignment { strict, ..Assignment::default() });
        for query in queries.into_values() {
            if !self.answers.contains_key(&query) {
                let answer = self.solve(&query);
                self.answers.insert(query.clone(), answer);
            }
            match (&self.answers[&query], &mut whole) {
                (Answer::Impossible, _) => return Answer::Impossible,
                (Answer::Found(part), Some(whole)) => whole.values.extend(&part.values),
                _ => whole = None,
            }
        }
        whole.map_or(Answer::Unknown, Answer::Found)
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
                Node::Binary(Op::And, left, right) => stack.extend([right, left]),
                Node::Not(inner)
                    if let Node::Binary(Op::Or, left, right) = self.terms.node(inner) =>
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

    /// For each term, the first of those that it is linked to through shared variables.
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

    fn solve(&mut self, query: &Query) -> Answer {
        let mut goals = query.goals.clone();
        let blank = Assignment { strict: query.strict, ..Assignment::default() };
        if goals.iter().all(|&goal| self.variables_of(goal).is_empty()) {
            return repair(&self.terms, &goals, blank, 1).map_or(Answer::Impossible, Answer::Found);
        }
        let patience = if self.circuit.is_none() || query.shown { 16 + 2 * goals.len() } else { 3 };
        self.spent += 4 * self.terms.cone(goals.iter().copied()).len();
        let repaired = repair(&self.terms, &goals, blank, patience);
        let by_sat = repaired.is_none();
        let mut best =
            match repaired.map_or_else(|| self.search(&goals, query.strict), Answer::Found) {
                Answer::Found(assignment) if query.shown => assignment,
                other => return other,
            };
        let mut wishes = Vec::new();
        query.tight.iter().for_each(|&term| self.boundaries(term, &best, &mut wishes));
        if by_sat {
            self.small_values(&goals, &mut wishes);
        }
        for wish in wishes {
            goals.push(wish);
            let mut granted = repair(&self.terms, &goals, best.clone(), 6);
            if granted.is_none() && by_sat && self.is_fresh() {
                granted = self.sat(&goals, query.strict, 10).found();
            }
            match granted {
                Some(assignment) => best = assignment,
                None => _ = goals.pop(),
            }
        }
        Answer::Found(best)
    }

    /// Products of unknowns defeat a SAT solver at full width, but mostly have small solutions.
    fn search(&mut self, goals: &[Term], strict: bool) -> Answer {
        let terms = &mut self.terms;
        let multiplies_unknowns = |&term: &Term| matches!(terms.node(term), Node::Binary(Op::Mul, _, factor) if terms.as_constant(factor).is_none());
        if terms.cone(goals.iter().copied()).iter().any(multiplies_unknowns) {
            let mut narrowed = goals.to_vec();
            for variable in terms.variables(goals.iter().copied()) {
                narrowed.extend(
                    (terms.width(variable) > 8).then(|| terms.with(Op::Less, variable, 1 << 10)),
                );
            }
            if let found @ Answer::Found(_) = self.sat(&narrowed, strict, 2) {
                return found;
            }
        }
        self.sat(goals, strict, 1)
    }

    /// Asks the SAT solver, allowing it one part in `share` of the usual conflicts.
    fn sat(&mut self, goals: &[Term], strict: bool, share: usize) -> Answer {
        let circuit = self.circuit.get_or_insert_with(Circuit::new);
        let cost = circuit.cost() + circuit.estimate(&self.terms, goals);
        let Some(left) = self.effort.propagations.checked_sub(cost) else { return Answer::Unknown };
        match circuit.solve(&self.terms, goals, strict, self.effort.conflicts / share, left) {
            // This changes nothing unless the circuit left some float arithmetic free.
            Answer::Found(found) => {
                repair(&self.terms, goals, found, 16).map_or(Answer::Unknown, Answer::Found)
            }
            other => other,
        }
    }

    /// Wishes that put each comparison behind the Boolean `term` on the edge of its result.
    fn boundaries(&mut self, term: Term, now: &Assignment, wishes: &mut Vec<Term>) {
        let mut valuation = Valuation::new(&self.terms, now);
        let mut comparisons = Vec::new();
        let mut stack = vec![term];
        // The Boolean skeleton of a condition is small, unless it is made of earlier branches.
        for _ in 0..16 {
            let Some(term) = stack.pop() else { break };
            match self.terms.node(term) {
                Node::Binary(op, left, right) if self.terms.width(left) > 1 => {
                    comparisons.push((op, left, right, valuation.holds(term)));
                }
                Node::Binary(_, left, right) => stack.extend([right, left]),
                Node::Not(inner) => stack.push(inner),
                _ => {}
            }
        }
        drop(valuation);
        let terms = &mut self.terms;
        for (op, left, right, holds) in comparisons {
            let width = terms.width(left);
            match (op, holds, terms.as_constant(left), terms.as_constant(right)) {
                (Op::Less | Op::SignedLess, false, ..) => {
                    wishes.push(terms.binary(Op::Equal, left, right))
                }
                (Op::Less | Op::SignedLess, true, ..) => {
                    let above = terms.with(Op::Add, left, 1);
                    wishes.push(terms.binary(Op::Equal, above, right));
                }
                (Op::Equal, false, _, Some(constant)) => {
                    // One above is a neighbour, unless it wraps as signed or as unsigned.
                    let above = (constant | 1 << (width - 1) != mask(width)).then(|| constant + 1);
                    let neighbours = above.into_iter().chain(constant.checked_sub(1));
                    wishes.extend(neighbours.map(|value| terms.with(Op::Equal, left, value)));
                }
                (Op::FloatLess, false, ..) => {
                    wishes.push(terms.binary(Op::FloatEqual, left, right))
                }
                (Op::FloatLess, true, Some(low), _) => {
                    wishes.push(terms.with(Op::Equal, right, next_float(low, width, true)));
                }
                (Op::FloatLess, true, _, Some(high)) => {
                    wishes.push(terms.with(Op::Equal, left, next_float(high, width, false)));
                }
                _ => {}
            }
        }
    }

    /// Wishes against the arbitrary bits that a SAT solver leaves in what it finds.
    fn small_values(&mut self, goals: &[Term], wishes: &mut Vec<Term>) {
        let terms = &mut self.terms;
        for variable in terms.variables(goals.iter().copied()) {
            let width = terms.width(variable);
            for digits in [16, 12, 8, 4, 0].into_iter().filter(|&digits| digits < width) {
                let offset = terms.with(Op::Add, variable, (1 << digits) / 2);
                wishes.push(terms.with(Op::Less, offset, 1 << digits));
            }
        }
    }
}
