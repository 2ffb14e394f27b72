//! Finds the decisions, functions and statements of one file that its edits affect.

use super::alignment::Alignment;
use super::earlier::EarlierFile;
use crate::comments::{self, Directives};
use crate::reach::BranchPoint;
use crate::{FileCoverage, Justification, JustifyRules, ids, macros};
use mcdc_run::{MutantSet, site::Kind};
use mcdc_source::Extent;
use mcdc_source::outline::{DirectiveComment, Outline};
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

pub struct FileEdits<'a> {
    file: FileCoverage<'a>,
    old: &'a Outline,
    new: &'a Outline,
    alignment: Alignment,
    old_rules: JustifyRules,
    /// The old tokens that were excluded, or that a `cfg` or a macro may have removed.
    uncounted: Vec<Range<usize>>,
    was_only_marked: bool,
    /// The decisions and the macro calls that had a justification which they have no more.
    unexcused: BTreeSet<Extent>,
    /// The old tokens below each comment that could justify mutation points, and is gone.
    unexcused_points: Vec<Range<usize>>,
}

impl<'a> FileEdits<'a> {
    /// `calls` are the file's macro calls that expand to decisions.
    pub fn new(
        file: FileCoverage<'a>,
        earlier: &EarlierFile<'a>,
        calls: &BTreeSet<Extent>,
    ) -> Self {
        let (old, new) = (earlier.source.outline(), file.source.outline());
        let (tokens, alignment) = (&old.tokens, Alignment::new(&old.tokens, &new.tokens));
        let (old_directives, _mistakes) = comments::read_one(earlier.source);
        let excluded = old_directives.exclusions().filter_map(|(_, comment)| comment.next);
        let mut uncounted = Vec::from_iter(excluded.map(|extent| tokens.in_extent(extent)));
        uncounted.extend(earlier.in_doubt.iter().cloned());
        let gone = tokens.all().filter(|&at| !alignment.survives(at));
        uncounted.extend(gone.filter_map(|at| tokens.removable_by(at)));
        let settings = &earlier.settings.then;
        let (old_rules, was_only_marked) = (settings.justify.clone(), settings.only_marked);
        let (unexcused, unexcused_points) = Default::default();
        let edits = Self {
            file,
            old,
            new,
            alignment,
            old_rules,
            uncounted,
            was_only_marked,
            unexcused,
            unexcused_points,
        };
        let for_points = old_directives.iter().filter(|(it, _)| it.is_for_points());
        let gone = for_points.filter(|(it, comment)| edits.kept(&it.reason, comment).is_none());
        let unexcused_points =
            gone.filter_map(|(_, it)| Some(tokens.in_extent(it.next?))).collect();
        Self { unexcused: edits.unexcused(&old_directives, calls), unexcused_points, ..edits }
    }

    pub fn has_changed(&self, code: Extent) -> bool {
        self.old_tokens(code).is_none()
    }

    /// Whether the macro call at `call` is as it was, and is excused as it was.
    pub fn is_call_unchanged(&self, call: Extent) -> bool {
        let has_lost_excuse = self.unexcused.contains(&call)
            || (self.file.mutant_set == MutantSet::All && self.has_lost_comment(call));
        !self.has_changed(call) && !has_lost_excuse
    }

    /// The justification of mutants that an old comment has become, if it still stands where it did.
    fn kept(&self, reason: &str, comment: &DirectiveComment) -> Option<&Justification> {
        let below = self.old.tokens.in_extent(comment.extent).start;
        self.file.justifications.iter().find(|now| {
            now.is_for_mutants
                && now.reason == reason
                && self.alignment.origin(self.code(now.extent).start) == Some(below)
        })
    }

    /// Whether `code` was below a comment that could justify its mutants, and that is gone.
    fn has_lost_comment(&self, code: Extent) -> bool {
        let was_at = |at| self.unexcused_points.iter().any(|below| below.contains(&at));
        self.alignment.origin(self.code(code).start).is_some_and(was_at)
    }

    /// The names of the macros that have a new call.
    pub fn called(&self) -> impl Iterator<Item = &'a str> {
        let is_new = |&(at, _): &(usize, &str)| {
            self.old_tokens(self.new.tokens.extent(at..at + 1)).is_none()
        };
        macros::calls(self.file).filter(is_new).map(|(_, name)| name)
    }

    /// The ids of all that the edits affect.
    pub fn affected(&self) -> HashSet<&'a str> {
        let (file, points) = (self.file, self.file.branch_points());
        let items = file.gated().filter(|one| self.has_changed(one.location.extent));
        let mut ids: HashSet<_> = items.map(|one| one.id).collect();
        ids.extend(
            points.iter().filter(|&&point| !self.means_the_same(point)).map(|point| point.id()),
        );
        let bare = file.points.iter().filter(|it| self.has_lost_comment(it.site.extent));
        ids.extend(bare.map(|it| it.id.as_str()));
        let unexcused =
            HashSet::<_>::from_iter((0..points.len()).filter(|&it| self.is_unexcused(points[it])));
        ids.extend(unexcused.iter().map(|&index| points[index].id()));
        let calls =
            BTreeSet::from_iter(unexcused.iter().filter_map(|&it| points[it].location().call()));
        let statements = file.statements.unwrap_or_default().iter();
        let expanded =
            statements.filter(|it| it.location().call().is_some_and(|it| calls.contains(&it)));
        ids.extend(expanded.map(|one| one.id.as_str()));
        for region in file.behind_untaken(&points, |_| true) {
            if self.alignment.is_edited(&region.tokens) {
                ids.extend(region.behind.iter().map(|&index| points[index].id()));
            }
            // A lost justification covered these statements too.
            if region.behind.iter().any(|index| unexcused.contains(index)) {
                let statements = file.statements.unwrap_or_default().iter();
                let inside =
                    statements.filter(|one| region.tokens.contains(&self.code(one.extent).start));
                ids.extend(inside.map(|one| one.id.as_str()));
            }
        }
        ids
    }

    fn code(&self, extent: Extent) -> Range<usize> {
        self.new.tokens.in_extent(extent)
    }

    /// The old tokens of some code, if it has not changed, and counted then as it does now.
    fn old_tokens(&self, extent: Extent) -> Option<Range<usize>> {
        let code = self.code(extent);
        let old = self.alignment.unchanged(&code)?;
        let (then, now) = (self.old.surroundings(old.start), self.new.surroundings(code.start));
        let counted = (then.cfg == now.cfg || then.cfg.is_empty())
            && (then.marked || !self.was_only_marked)
            && !self.uncounted.iter().any(|uncounted| uncounted.contains(&old.start));
        counted.then_some(old)
    }

    fn means_the_same(&self, point: BranchPoint) -> bool {
        let (kind, extent) = point.site();
        let Some(old) = self.old_tokens(extent) else { return false };
        let meaning = |outline: &'a Outline, code: &Range<usize>| {
            let above = (kind == Kind::Arm).then(|| outline.surroundings(code.start).arms_above);
            // A decision that loses its first or last line has other neighbours.
            let neighbours = (kind != Kind::Try).then(|| outline.tokens.neighbours(code));
            (ids::operand(outline, kind, code.start), above, neighbours)
        };
        meaning(self.old, &old) == meaning(self.new, &self.code(extent))
    }

    fn is_unexcused(&self, point: BranchPoint) -> bool {
        let had_rule = |one| self.old_rules.justified_gaps(self.file, one).next().is_some();
        self.unexcused.contains(&point.site().1)
            || matches!(point, BranchPoint::Measured(one) if had_rule(one))
    }

    fn unexcused(&self, old_directives: &Directives, calls: &BTreeSet<Extent>) -> BTreeSet<Extent> {
        let all = self
            .file
            .branch_points()
            .into_iter()
            .map(|point| point.site().1)
            .chain(calls.iter().copied());
        let placed = |extent| Some((self.alignment.origin(self.code(extent).start)?, extent));
        let starts = Vec::from_iter(BTreeSet::from_iter(all.filter_map(placed)));
        let remains = |subject, reason: &str, targets: &[Extent]| {
            self.file.justifications.iter().any(|now| {
                ((now.condition, now.is_for_mutants), &*now.reason) == (subject, reason)
                    && targets.contains(&now.decision)
            })
        };
        let mut unexcused = BTreeSet::new();
        for (directive, comment) in old_directives.iter() {
            let Some((subject, scope)) = directive.justified(self.file).zip(comment.scope) else {
                continue;
            };
            // Such a comment is for mutation points alone.
            let is_decision = |extent| starts.iter().any(|it| it.1 == extent);
            if self
                .kept(&directive.reason, comment)
                .is_some_and(|it| subject.1 && !is_decision(it.decision))
            {
                continue;
            }
            if let Some((quote, statement)) = directive.quote.as_ref().zip(comment.next) {
                let statement = self.old.tokens.in_extent(statement);
                let was_there =
                    |it| placed(it).is_some_and(|(start, _)| statement.contains(&start));
                let found = self.file.quoted(quote, was_there).map(|(it, k)| (it.site.extent, k));
                let is_lost =
                    |&(extent, k): &_| !remains((Some(k), subject.1), &directive.reason, &[extent]);
                unexcused.extend(found.filter(is_lost).map(|(extent, _)| extent));
                continue;
            }
            let scope = self.old.tokens.in_extent(scope);
            let later = &starts[starts.partition_point(|&(start, _)| start < scope.start)..];
            let Some(&(start, _)) = later.first().filter(|(start, _)| *start < scope.end) else {
                continue;
            };
            // The comment was for a decision that has gone or changed. The token before `start` is
            // the present decision's own `if`.
            let has_gone = |at| !self.alignment.survives(at) && self.old.tokens.may_decide(at);
            if (scope.start..start.saturating_sub(1)).any(has_gone) {
                continue;
            }
            // Where several decisions start together, the comment was for one of them.
            let targets =
                Vec::from_iter(later.iter().take_while(|one| one.0 == start).map(|one| one.1));
            if !remains(subject, &directive.reason, &targets) {
                let called = targets.iter().filter(|it| calls.contains(it));
                unexcused.extend(called.filter_map(|&it| comments::tested_argument(self.file, it)));
                unexcused.extend(targets);
            }
        }
        unexcused
    }
}
