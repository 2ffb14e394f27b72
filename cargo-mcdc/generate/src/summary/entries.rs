//! Gives the goals that are left, and the findings, in the form that JSON has them.

use super::{FaultFinding, GenerateSummary, Obstacle};
use crate::goals::{Goal, Site};
use crate::pending::{FindingEntry, LeftEntry};

impl GenerateSummary<'_> {
    pub(crate) fn left_entries(&self) -> Vec<LeftEntry> {
        let entry = |(goal, obstacle): (&Goal, &Obstacle)| {
            let (coverage, code) = (self.coverage, goal.site.location(self.coverage));
            let mutant = goal.mutation.and_then(|it| goal.site.mutant(coverage, it));
            let (kind, id, text, extent) = match (mutant, goal.site) {
                (Some(it), _) => ("mutant", &*it.mutant.id, it.label, it.location.extent),
                (None, Site::Decision(index)) => {
                    let condition = &coverage.decisions[index].site.conditions[goal.condition];
                    ("gap", goal.site.id(coverage), &*condition.text, condition.extent)
                }
                _ => ("function", goal.site.id(coverage), goal.site.place(coverage).2, code.extent),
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
