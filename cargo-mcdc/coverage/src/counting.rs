//! Counts the goals that are met at each level of coverage, for a decision, a file or a whole run.

use crate::file::FileCoverage;
use crate::model::{Coverage, Decision, Function, Statement, Status};
use crate::placed_mutant::PlacedMutant;
use crate::totals::Totals;
use mcdc_logic::{Formula, Operator};
use mcdc_run::site::{Condition, Role};

impl Totals {
    fn of<'a>(
        decisions: &[Decision],
        functions: &[Function],
        statements: Option<&[Statement]>,
        mutants: Option<impl Iterator<Item = PlacedMutant<'a>>>,
        is_traced: bool,
    ) -> Self {
        let mut totals = Self {
            functions: functions.iter().map(|one| !one.entered_by.is_empty()).collect(),
            statements: statements.map(|all| all.iter().map(|one| !one.is_gap()).collect()),
            mutants: mutants.map(|all| all.filter_map(|it| it.mutant.is_met()).collect()),
            traced: is_traced.then(Default::default),
            ..Self::default()
        };
        for decision in decisions {
            totals += decision.totals();
        }
        totals
    }
}

impl Coverage {
    pub fn totals(&self) -> Totals {
        let mutants = self.mutant_set.is_any().then(|| self.mutants());
        let (statements, is_traced) = (self.statements.as_deref(), self.traceability.is_some());
        Totals::of(&self.decisions, &self.functions, statements, mutants, is_traced)
    }
}

impl FileCoverage<'_> {
    pub fn totals(&self) -> Totals {
        let mutants = self.mutant_set.is_any().then(|| self.mutants());
        Totals::of(self.decisions, self.functions, self.statements, mutants, self.is_traced)
    }
}

impl Decision {
    pub fn totals(&self) -> Totals {
        let count = |fits: fn(&Status) -> bool| self.statuses.iter().filter(|s| fits(s)).count();
        let values = (0..self.statuses.len()).flat_map(|condition| self.values(condition));
        Totals {
            conditions: count(|status| *status != Status::Constant),
            covered: count(|status| matches!(status, Status::Covered(_))),
            justified: count(|status| matches!(status, Status::Justified { .. })),
            outcomes: self.outcomes().map(|(_, met)| met).collect(),
            values: values.map(|(_, met)| met).collect(),
            traced: self.traced.as_ref().map(|it| it.met.iter().flatten().copied().collect()),
            ..Totals::default()
        }
    }

    /// Each outcome that decision coverage asks for, and whether it is met. Justifying every gap of
    /// a decision justifies its outcomes too, so that a weaker level never fails where MC/DC
    /// passes.
    pub fn outcomes(&self) -> impl Iterator<Item = (bool, bool)> {
        let counted = self.statuses.iter().any(|status| *status != Status::Constant);
        let fixed = self.fixed_outcome();
        let settled = !self.has_gaps();
        let asked = move |outcome: &bool| counted && fixed.is_none_or(|only| only == *outcome);
        [true, false]
            .into_iter()
            .filter(asked)
            .map(move |outcome| (outcome, settled || self.took(outcome)))
    }

    /// The one outcome that its constants leave to it, if they leave only one.
    pub fn fixed_outcome(&self) -> Option<bool> {
        fixed_value(&self.site.formula, &self.site.conditions)
    }

    /// Each value that condition coverage asks of `condition`, and whether it is met.
    pub fn values(&self, condition: usize) -> impl Iterator<Item = (bool, bool)> {
        let asked: &[bool] = match self.site.conditions[condition].role {
            Role::Ordinary => &[true, false],
            Role::Alternative { .. } => &[true],
            Role::Constant(_) => &[],
        };
        let settled = !self.statuses[condition].is_gap();
        asked.iter().map(move |&value| {
            let seen = || self.vectors.iter().any(|seen| seen.vector.0[condition] == Some(value));
            (value, settled || seen())
        })
    }
}

fn fixed_value(formula: &Formula, conditions: &[Condition]) -> Option<bool> {
    match formula {
        Formula::Condition(index) => match conditions[*index].role {
            Role::Constant(value) => value,
            Role::Alternative { forced: true } => Some(true),
            _ => None,
        },
        Formula::Not(inner) => fixed_value(inner, conditions).map(|value| !value),
        Formula::Join(operator, operands) => {
            let values = operands.iter().map(|operand| fixed_value(operand, conditions));
            values.reduce(|left, right| combine(*operator, left, right)).flatten()
        }
    }
}

fn combine(operator: Operator, left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match (left, right) {
        (Some(left), Some(right)) => Some(operator.apply(left, right)),
        _ => left.or(right).filter(|&known| operator.dominant() == Some(known)),
    }
}
