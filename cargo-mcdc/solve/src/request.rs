//! The question that is put to the solver about a decision, and that decision as terms.

use crate::bits::Terms;
use crate::model::{Activation, FunctionModel, PathFact, SymbolicCondition};
use crate::problem::{DecisionProblem, ProblemCondition};
use mcdc_coverage::Decision;
use mcdc_logic::{Criterion, Recording, Vector};
use mcdc_run::site::{self, Kind, Role};
use mcdc_source::Source;
use serde::{Deserialize, Serialize};

/// What the advice on a decision depends on, apart from its crate and the criterion.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub file: String,
    pub site: site::Decision,
    pub seen: Vec<Vector>,
    pub gaps: Vec<usize>,
    /// The conditions that a proof justifies.
    pub justified: Vec<usize>,
}

impl Question {
    pub fn about(decision: &Decision) -> Self {
        let statuses = decision.statuses.iter().enumerate();
        Self {
            file: decision.file.clone(),
            site: decision.site.clone(),
            seen: decision.vectors.iter().map(|seen| seen.vector.clone()).collect(),
            gaps: decision.gaps().collect(),
            justified: statuses.filter_map(|(index, it)| it.proof().map(|_| index)).collect(),
        }
    }

    /// About a decision that no test has reached.
    pub fn for_untested(file: &str, site: &site::Decision) -> Self {
        let counts = |&index: &usize| !matches!(site.conditions[index].role, Role::Constant(_));
        let gaps = (0..site.conditions.len()).filter(counts).collect();
        Self { file: file.into(), site: site.clone(), seen: vec![], gaps, justified: vec![] }
    }

    pub fn shares_function(&self, other: &Self) -> bool {
        self.file == other.file && self.site.function == other.site.function
    }

    pub fn request<'a>(&'a self, source: &'a Source, criterion: Criterion) -> AdviceRequest<'a> {
        let Self { file, site, seen, gaps, .. } = self;
        let (gaps, ruled_out) = (gaps.clone(), Vec::new());
        AdviceRequest { file, source, site, seen, gaps, criterion, ruled_out }
    }
}

/// A [`Question`] as the solver works on it.
#[derive(Clone)]
pub struct AdviceRequest<'a> {
    pub file: &'a str,
    pub source: &'a Source,
    pub site: &'a site::Decision,
    pub seen: &'a [Vector],
    /// The conditions that are still to be covered.
    pub gaps: Vec<usize>,
    pub criterion: Criterion,
    /// The vectors that the rest of the crate is known to rule out.
    pub ruled_out: Vec<Vector>,
}

impl AdviceRequest<'_> {
    /// The operand, if the decision is a `?`.
    pub fn tried(&self) -> &str {
        self.source.tried(self.site.extent)
    }
}

/// A condition that the model has not read is a free variable.
pub fn problem_of(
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

pub fn is_cfg(condition: &site::Condition) -> bool {
    condition.text.contains("cfg!")
}
