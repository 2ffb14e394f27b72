//! Adds facts to the path condition, and forks and merges the state at branches.

use super::facts::{FactId, PathFact};
use super::{Interpreter, SymValue};
use crate::bits::{Term, Terms};

/// The state at the end of one side of a fork.
struct BranchState {
    value: SymValue,
    values: Vec<SymValue>,
    /// The path just after the test, and at the end.
    path: [Option<FactId>; 2],
    diverged: bool,
}

impl Interpreter<'_> {
    pub(super) fn assume(&mut self, term: Term, text: Option<String>) {
        self.add_fact(PathFact { term, text, is_debug_check: false });
    }

    fn add_fact(&mut self, fact: PathFact) {
        if fact.term != Terms::TRUE {
            self.model.facts.0.push((fact, self.path));
            self.path = Some(FactId(self.model.facts.0.len() - 1));
        }
    }

    /// The code panics unless `term` holds.
    pub(super) fn require(&mut self, term: Term) {
        self.assume(term, None);
    }

    /// A new variable that holds on every path through this point. What is known only here can be
    /// stated as following from it.
    pub(super) fn mark_reached(&mut self) -> Term {
        let is_reached = self.terms.variable(1);
        self.require(is_reached);
        is_reached
    }

    /// A debug build panics unless `term` holds.
    pub(super) fn debug_require(&mut self, term: Term) {
        let term = self.terms.implies(Terms::TEST_BUILD, term);
        self.add_fact(PathFact { term, text: None, is_debug_check: true });
    }

    pub(super) fn diverge(&mut self) -> SymValue {
        self.diverged = true;
        self.assume(Terms::FALSE, Some("false".into()));
        self.unit()
    }

    /// Walks each side of `test`, whose `texts` say that it is false and that it is true.
    /// Variables that a side leaves declared are still there afterwards.
    pub(super) fn fork(
        &mut self,
        test: Term,
        texts: [String; 2],
        then: impl FnOnce(&mut Self) -> SymValue,
        otherwise: impl FnOnce(&mut Self) -> SymValue,
    ) -> SymValue {
        let (start, diverged) = (self.path, self.diverged);
        let before: Vec<_> = self.variables.iter().map(|variable| variable.value).collect();
        let tests = [self.terms.not(test), test];
        let taken = self.side(test, &texts[1], then);
        let declared = self.variables.split_off(before.len());
        self.variables.iter_mut().zip(before).for_each(|(variable, value)| variable.value = value);
        self.path = start;
        let skipped = self.side(tests[0], &texts[0], otherwise);
        self.diverged = diverged || (taken.diverged && skipped.diverged);

        let value = if skipped.diverged {
            self.path = taken.path[1];
            let kept = self.variables.iter_mut().zip(taken.values);
            kept.for_each(|(variable, value)| variable.value = value);
            self.coerce_to_diverging(taken.value, skipped.value)
        } else if taken.diverged {
            self.coerce_to_diverging(skipped.value, taken.value)
        } else {
            self.path = start;
            self.assume_within(test, &texts[0], taken.path);
            self.assume_within(tests[0], &texts[1], skipped.path);
            for (k, (&then, &otherwise)) in taken.values.iter().zip(&skipped.values).enumerate() {
                if then != otherwise {
                    self.variables[k].value = self.merge(test, then, otherwise);
                }
            }
            self.merge(test, taken.value, skipped.value)
        };
        self.variables.extend(declared);
        value
    }

    /// A branch that diverges still has a type, to which the other branch's `value` is coerced.
    fn coerce_to_diverging(&mut self, value: SymValue, unreached: SymValue) -> SymValue {
        if self.is_unit(unreached) { value } else { self.merge(Terms::TRUE, value, unreached) }
    }

    fn side(
        &mut self,
        test: Term,
        text: &str,
        walk: impl FnOnce(&mut Self) -> SymValue,
    ) -> BranchState {
        self.diverged = false;
        self.assume(test, Some(text.to_owned()));
        let (entered, droppables) = (self.path, self.droppables);
        let value = walk(self);
        if self.diverged {
            self.droppables = droppables;
        }
        let values = self.variables.iter().map(|variable| variable.value).collect();
        BranchState { value, values, path: [entered, self.path], diverged: self.diverged }
    }

    /// After a merge, keeps the facts of one branch as `test` implies those facts. `unless` is the
    /// text of the negated test.
    fn assume_within(&mut self, test: Term, unless: &str, [from, to]: [Option<FactId>; 2]) {
        let facts = self.model.facts.between(from, to);
        let [debug_checks, others] = [true, false].map(|is_debug_check| {
            let all = self.terms.all(
                facts
                    .iter()
                    .filter(|fact| fact.is_debug_check == is_debug_check)
                    .map(|fact| fact.term),
            );
            self.terms.implies(test, all)
        });
        let text = match facts.iter().filter_map(|fact| fact.text.as_deref()).collect::<Vec<_>>()[..]
        {
            [] => None,
            [only] => Some(format!("{unless} || {only}")),
            ref several => Some(format!("{unless} || ({})", several.join(") && ("))),
        };
        self.assume(others, text);
        self.add_fact(PathFact { term: debug_checks, text: None, is_debug_check: true });
    }
}
