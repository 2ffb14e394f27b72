//! Gives the goals that are left, and the findings, in the form that JSON has them.

use super::{FaultFinding, GenerateSummary, Obstacle};
use crate::goals::{Goal, Site};
use crate::pending::{FindingEntry, LeftEntry};

impl GenerateSummary<'_> {
    pub(crate) fn left_entries(&self) -> Vec<LeftEntry> {
        let entry = |(goal, obstacle): (&Goal, &Obstacle)| {
            let (coverage, code) = (self.coverage, goal.site.location(self.coverage));
            let (kind, id, (text, extent)) = match goal.site {
                Site::Function(_) => {
                    ("function", goal.site.id(coverage), (goal.site.place(coverage).2, code.extent))
                }
                Site::Decision(index) => {
                    let decision = &coverage.decisions[index];
                    let condition = &decision.site.conditions[goal.condition];
                    match decision.mutants.iter().find(|it| Some(it.mutation) == goal.mutation) {
                        Some(mutant) => ("mutant", &*mutant.id, mutant.code(&decision.site)),
                        None => ("gap", &*decision.id, (&*condition.text, condition.extent)),
                    }
                }
            };
            LeftEntry {
                kind: kind.into(),
                id: id.into(),
                file: code.file.into(),
                line: extent.start.line,
                column: extent.start.column,
                text: text.into(),
                reason: obstacle.reason().into(),
                detail: obstacle.detail().map(String::from),
            }
        };
        self.left.iter().map(entry).collect()
    }

    pub(crate) fn finding_entries(&self) -> Vec<FindingEntry> {
        let entry = |FaultFinding { kind, message, file, line, input, private }| FindingEntry {
            kind: kind.name().into(),
            message,
            file,
            line,
            input,
            private,
        };
        self.findings.iter().cloned().map(entry).collect()
    }
}
