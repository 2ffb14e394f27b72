//! Turns what the solver found for a vector into the inputs to show, and what else must happen.

use super::bits::{Assignment, Term};
use super::inputs::InputWriter;
use super::plan::{PlannedCase, boundary_terms};
use super::problem::DecisionProblem;
use super::{Input, MissingVector};
use crate::analysis::FunctionSolver;
use crate::needs::MustHappen;
use mcdc_logic::Vector;
use std::collections::BTreeSet;

/// The longest path that is simplified. Each fact costs one query for each missing vector.
const MAX_SIMPLIFIED_FACTS: usize = 32;

impl FunctionSolver<'_> {
    /// The inputs that give each problem its vector, and the assignment behind them. `fill` sets
    /// the other conditions of the problems in `around`, as far as it can.
    pub(super) fn inputs(
        &mut self,
        cases: &[(&DecisionProblem, &Vector)],
        mut found: Assignment,
        fill: Option<bool>,
        around: &[&DecisionProblem],
    ) -> (Vec<Input>, Assignment, Vec<Term>) {
        let (mut goals, mut debug_checks, mut boundaries) = (Vec::new(), Vec::new(), Vec::new());
        let mut shown = Vec::new();
        for (problem, vector) in cases {
            let first = goals.len();
            goals.extend(problem.goals(&mut self.solver.terms, &vector.0));
            boundaries.extend(boundary_terms(problem, vector));
            for fact in &problem.path {
                if fact.is_debug_check { &mut debug_checks } else { &mut goals }.push(fact.term);
            }
            shown.push((boundary_terms(problem, vector), first..goals.len()));
        }
        let mut filled = Vec::new();
        for (condition, value) in around
            .iter()
            .flat_map(|problem| &problem.conditions)
            .filter_map(|one| Some((one, fill?)))
        {
            let terms = &mut self.solver.terms;
            let preference = [terms.is(condition.value, value), condition.defined];
            boundaries.push(condition.value);
            filled.extend(preference);
            if let Some(better) = self
                .solver
                .values(
                    &[&goals[..], &debug_checks, &preference].concat(),
                    &boundaries,
                    found.test_build,
                )
                .found()
            {
                debug_checks.extend(preference);
                found = better;
            }
        }
        let mut writer = InputWriter::new(self.program, self.model, &self.solver.terms, &found);
        let mut variables = BTreeSet::new();
        for (conditions, needs) in &shown {
            // Inputs that only reach the decision would wrongly seem to produce this vector.
            if let Some(named) = writer.independent_of_inputs(conditions) {
                variables.extend(named);
                continue;
            }
            writer.mention_sources(conditions);
            variables.extend(writer.relevant_terms(&goals[needs.clone()]));
            // If zero avoids an overflow then almost any value does, so the input is not worth
            // showing.
            variables.extend(writer.inputs_among(&debug_checks, |value| value != 0));
        }
        variables.extend(writer.inputs_among(&filled, |_| true));
        (writer.write(variables.iter().copied()), found, Vec::from_iter(variables))
    }

    pub(super) fn missing(
        &mut self,
        problem: &DecisionProblem,
        case: PlannedCase,
        fill: Option<bool>,
        need: impl Fn(usize, bool) -> MustHappen,
    ) -> MissingVector {
        let PlannedCase { vector, inputs: found, .. } = case;
        let describe = |this: &mut Self, problem: &DecisionProblem| match found.clone() {
            Some(found) => {
                let (inputs, found, _) =
                    this.inputs(&[(problem, &vector)], found, fill, &[problem]);
                (inputs, found)
            }
            None => (this.unknown_inputs(problem), Assignment::default()),
        };
        let (mut inputs, found) = describe(self, problem);
        let open = self.left_open(problem, &vector, &inputs, &found);
        // A value that is shown beside a need looks necessary. So drop the facts that always hold,
        // such as those of a `match` that continues whichever arm is taken.
        if !open.is_empty()
            && inputs.iter().any(Input::is_known)
            && problem.path.len() <= MAX_SIMPLIFIED_FACTS
        {
            let mut simplified = problem.clone();
            simplified.path.retain(|fact| {
                let broken = self.solver.terms.is(fact.term, false);
                fact.is_debug_check || !self.solver.refutes(&[broken])
            });
            inputs = describe(self, &simplified).0;
        }
        let needs = open.into_iter().map(|(index, value)| need(index, value)).collect();
        MissingVector { outcome: vector.outcome(&problem.formula), vector, inputs, needs }
    }

    /// The conditions of `vector`, with their values, that `inputs` are not enough to bring about.
    fn left_open(
        &self,
        problem: &DecisionProblem,
        vector: &Vector,
        inputs: &[Input],
        found: &Assignment,
    ) -> Vec<(usize, bool)> {
        if !inputs.is_empty() && inputs.iter().all(Input::is_known) {
            return Vec::new();
        }
        let mut writer = InputWriter::new(self.program, self.model, &self.solver.terms, found);
        let all = problem.conditions.iter().zip(&vector.0).enumerate();
        let open = all.filter(|(_, (one, value))| {
            value.is_some() && !one.constant && !writer.follows_from(one.value, inputs)
        });
        open.filter_map(|(index, (_, value))| Some((index, (*value)?))).collect()
    }

    /// The inputs of a decision, each as `?`.
    pub(super) fn unknown_inputs(&self, problem: &DecisionProblem) -> Vec<Input> {
        InputWriter::unknown(self.program, self.model, &self.solver.terms, &problem.values())
    }
}
