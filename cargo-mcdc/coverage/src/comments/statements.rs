//! Extends a justification to the statements that only the justified outcome reaches.

use crate::reach::BranchPoint;
use crate::{Coverage, FileCoverage, Location, Statement};
use mcdc_logic::Criterion;
use std::collections::BTreeMap;

impl Coverage {
    /// Call this once the decisions are justified.
    pub(crate) fn justify_statements(&mut self) {
        let Some(statements) = &self.statements else { return };
        let (mut found, criterion) = (Vec::new(), self.criterion);
        for file in self.files().filter(|file| {
            file.branch_points().into_iter().any(|it| reason(it, criterion).is_some())
        }) {
            let first = statements.partition_point(|one| one.file.as_str() < file.name);
            found.extend(
                justified_statements(file, criterion)
                    .map(|(index, reason)| (first + index, reason.to_owned())),
            );
        }
        let Some(statements) = &mut self.statements else { return };
        for (index, reason) in found {
            statements[index].justification.get_or_insert(reason);
        }
    }
}

/// Indexes into the file's statements, each with its reason.
fn justified_statements(
    file: FileCoverage<'_>,
    criterion: Criterion,
) -> impl Iterator<Item = (usize, &str)> {
    let (statements, points) = (file.statements.unwrap_or_default(), file.branch_points());
    let mut by_expansion = BTreeMap::<_, Vec<usize>>::new();
    for (index, one) in statements.iter().enumerate().filter(|(_, it)| it.reached_by.is_empty()) {
        by_expansion.entry(one.expansion.as_ref().map(|it| &it.id)).or_default().push(index);
    }
    by_expansion.into_values().flat_map(move |unreached| {
        let own = points_before(&statements[unreached[0]], file, &points);
        let is_any_justified = own.iter().any(|&point| reason(point, criterion).is_some());
        if is_any_justified { justified_by(file, &own, &unreached, criterion) } else { Vec::new() }
    })
}

/// The decisions that can run before `statement` in its expansion. Where a macro's repetition
/// leaves several copies of one, an outcome is open if it is open in any copy.
fn points_before<'a>(
    statement: &Statement,
    file: FileCoverage<'a>,
    all: &[BranchPoint<'a>],
) -> Vec<BranchPoint<'a>> {
    let Some(own) = &statement.expansion else { return all.to_vec() };
    let is_its_own =
        |point: &BranchPoint| point.location().expansion.is_some_and(|it| it.id == own.id);
    let agrees = |code: Location| code.expansion.is_some_and(|it| it.agrees_with(own));
    let is_like_it = |it: &&Statement| it.extent == statement.extent && agrees(it.location());
    let is_alone = file.statements.into_iter().flatten().filter(is_like_it).count() == 1;
    // What follows some repeated arms is reached only past the last of them.
    let is_last = |point: &BranchPoint| {
        is_alone && matches!(point, BranchPoint::Measured(it) if file.is_last_repetition(it))
    };
    let of_one_decision = |points: &[BranchPoint<'a>]| {
        let agreeing = points.iter().copied().filter(|point| agrees(point.location()));
        match agreeing.clone().find(is_its_own).or_else(|| agreeing.clone().find(is_last)) {
            Some(point) => vec![point],
            None => agreeing.collect(),
        }
    };
    all.chunk_by(|one, next| one.site() == next.site()).flat_map(of_one_decision).collect()
}

/// `unreached` indexes the file's statements, in order.
fn justified_by<'a>(
    file: FileCoverage<'a>,
    points: &[BranchPoint<'a>],
    unreached: &[usize],
    criterion: Criterion,
) -> Vec<(usize, &'a str)> {
    let (outline, statements) = (file.source.outline(), file.statements.unwrap_or_default());
    let start = |&index: &usize| (outline.tokens.in_extent(statements[index].extent).start, index);
    let (starts, mut found) = (Vec::from_iter(unreached.iter().map(start)), Vec::new());
    for region in file.behind_untaken(points, |point| reason(point, criterion).is_some()) {
        let point = points[region.behind[0]];
        let item = outline.surroundings(outline.tokens.in_extent(point.site().1).start).item;
        let from = &starts[starts.partition_point(|(start, _)| *start < region.tokens.start)..];
        let inside = from.iter().take_while(|(start, _)| *start < region.tokens.end);
        // A nested function can be called from elsewhere.
        let own = inside.filter(|(start, _)| outline.surroundings(*start).item == item);
        found.extend(own.filter_map(|(_, index)| Some((*index, reason(point, criterion)?))));
    }
    found
}

/// An outcome is justified only once its decision has no gap left.
fn reason(point: BranchPoint<'_>, criterion: Criterion) -> Option<&str> {
    match point {
        BranchPoint::Measured(one) => one.reason_for_untaken(criterion),
        BranchPoint::Unmeasured(one) => one.justification.as_deref(),
    }
}
