//! Merges the missing vectors of one function's decisions, so that one test can produce several.

use super::analysis::{DecisionAnalysis, FunctionSolver};
use super::bits::{Assignment, TermNode, Valuation};
use super::plan::boundary_terms;
use super::problem::DecisionProblem;
use super::request::Question;
use super::{Advisor, Input};
use mcdc_coverage::Decision;
use mcdc_logic::Vector;

/// One test, with what it does at each decision.
pub struct CombinedCase {
    pub inputs: Vec<Input>,
    /// One entry for each decision of the function.
    pub expected: Vec<Expected>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    /// The test is there to give the decision this missing vector, with this outcome.
    Missing(Vector, bool),
    /// The outcome follows from inputs that were chosen for other decisions.
    Follows(bool),
    NotReached,
    /// It depends on something that the test leaves open.
    Open,
}

struct CombinedRow<'a> {
    /// The vectors that the test produces, each with the index of its decision.
    cases: Vec<(usize, &'a Vector)>,
    found: Option<Assignment>,
}

impl Advisor<'_> {
    /// `decisions` are those of one function, in order.
    pub fn combine(&mut self, decisions: &[&Decision], fill: Option<bool>) -> Vec<CombinedCase> {
        let questions = Vec::from_iter(decisions.iter().map(|one| Question::about(one)));
        let requests = Vec::from_iter(questions.iter().map(|one| self.request(one)));
        let Some(first) = requests.iter().find(|request| !request.gaps.is_empty()) else {
            return Vec::new();
        };
        let mut work = self.solver_for(first);
        let analyses: Vec<DecisionAnalysis> =
            requests.iter().map(|request| work.analyse(request)).collect();
        let problems: Vec<_> = analyses.iter().map(|analysis| &analysis.problem).collect();
        let mut rows: Vec<CombinedRow> = Vec::new();
        // The deepest decisions go first, as their paths leave the least choice.
        for (decision, analysis) in analyses.iter().enumerate().rev() {
            work.solver.reset_budget();
            for case in &analysis.plan.cases {
                let new = (decision, &case.vector);
                let mut open = rows
                    .iter_mut()
                    .filter(|_| analysis.problem.is_located && case.inputs.is_some());
                if !open.any(|row| row.try_add(&mut work, &problems, new)) {
                    rows.push(CombinedRow { cases: vec![new], found: case.inputs.clone() });
                }
            }
        }
        rows.iter_mut().for_each(|row| row.cases.sort());
        rows.sort_by(|a, b| a.cases.cmp(&b.cases));
        rows.into_iter().map(|row| row.finish(&mut work, &problems, fill)).collect()
    }
}

impl<'a> CombinedRow<'a> {
    /// Adds a vector, if one call can produce it as well as those so far.
    fn try_add(
        &mut self,
        work: &mut FunctionSolver,
        problems: &[&DecisionProblem],
        new: (usize, &'a Vector),
    ) -> bool {
        if self.found.is_none()
            || self.cases.iter().any(|old| old.0 == new.0 || !problems[old.0].is_located)
        {
            return false;
        }
        let (mut goals, mut boundaries) = (Vec::new(), Vec::new());
        for &(decision, vector) in self.cases.iter().chain([&new]) {
            goals.extend(problems[decision].goals_with_path(&mut work.solver.terms, &vector.0));
            boundaries.extend(boundary_terms(problems[decision], vector));
        }
        let Some(found) = work.solver.values(&goals, &boundaries, true).found() else {
            return false;
        };
        self.found = Some(found);
        self.cases.push(new);
        true
    }

    fn finish(
        self,
        work: &mut FunctionSolver,
        problems: &[&DecisionProblem],
        fill: Option<bool>,
    ) -> CombinedCase {
        let cases: Vec<_> =
            self.cases.iter().map(|&(decision, vector)| (problems[decision], vector)).collect();
        let mut expected = vec![Expected::Open; problems.len()];
        let inputs = match self.found {
            None => work.unknown_inputs(cases[0].0),
            Some(found) => {
                let (inputs, found, chosen) = work.inputs(&cases, found, fill, problems);
                for (problem, expected) in
                    problems.iter().zip(&mut expected).filter(|one| one.0.is_located)
                {
                    let terms = &mut work.solver.terms;
                    let flow = problem.flow(terms);
                    let reached = terms.all(
                        problem
                            .path
                            .iter()
                            .filter(|fact| !fact.is_debug_check)
                            .map(|fact| fact.term),
                    );
                    let mut valuation = Valuation::new(terms, &found);
                    let mut known = |term| {
                        let is_open = |it: &_| {
                            matches!(terms.node(*it), TermNode::Variable(_)) && !chosen.contains(it)
                        };
                        (!valuation.relevant_terms(&[term]).iter().any(is_open))
                            .then(|| valuation.holds(term))
                    };
                    *expected = match (known(reached), known(flow.outcome), known(flow.completes)) {
                        (Some(false), ..) => Expected::NotReached,
                        (Some(true), Some(outcome), Some(true)) => Expected::Follows(outcome),
                        _ => Expected::Open,
                    };
                }
                inputs
            }
        };
        for (decision, vector) in self.cases {
            expected[decision] =
                Expected::Missing(vector.clone(), vector.outcome(&problems[decision].formula));
        }
        CombinedCase { inputs, expected }
    }
}
