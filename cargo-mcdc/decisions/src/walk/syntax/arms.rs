//! Walks the arms of a `match`, and `matches!`.

use super::attributes::Attributed;
use super::{attributes, bodies};
use crate::edits::Placeholder;
use crate::entry::Content;
use crate::patterns::{Checks, MatchRow};
use crate::walk::conditions::arm_probes::{ArmHead, ArmProbes, UnreportedMiss};
use crate::walk::conditions::mutants::ArmGuard;
use crate::walk::conditions::{arm_probes, boolean, mutants, tree};
use crate::walk::queries::pattern_checks;
use crate::walk::record::entries::VARYING_STRUCTURE;
use crate::walk::record::probe::{conditional_attributes, probe_arm};
use crate::walk::record::{assumptions, declarations, entries, macro_paths, variables};
use crate::walk::state::Walker;
use crate::{Entry, Presence, spans};
use mcdc_run::site::{Cause, Kind};
use mcdc_source::cfg::{Predicate, Reach, unfold};
use mcdc_source::grammar;
use std::ops::Range;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Pat};

/// Where an arm stands among the others of its `match`.
struct ArmPosition<'a> {
    scrutinee: &'a Expr,
    /// Whether `cfg` may remove the arm, or a macro may repeat it.
    conditional: bool,
    /// Whether a later arm matches everything, so that a mutant can skip this one.
    can_be_skipped: bool,
    /// Whether no arm is sure to follow it.
    is_last: bool,
}

fn has_cfg(choice: &syn::ExprMatch) -> bool {
    choice.arms.iter().any(|arm| !conditional_attributes(&arm.attrs).is_empty())
}

fn without_guard(pattern: &Pat) -> (&Pat, Option<&Expr>) {
    match pattern {
        Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        _ => (pattern, None),
    }
}

pub fn match_expression(walker: &mut Walker, choice: &syn::ExprMatch) {
    walker.visit_expr(&choice.expr);
    let rows = choice.arms.iter().map(|arm| {
        let (pattern, guard) = without_guard(&arm.pat);
        let conditional =
            repeats(walker, choice, arm) || !conditional_attributes(&arm.attrs).is_empty();
        MatchRow { pattern, guarded: guard.is_some(), conditional }
    });
    let rows: Vec<MatchRow> = rows.collect();
    let mut checks = pattern_checks::analyse(walker, &rows, &choice.expr, false);
    let reshaped = apply_cfg(walker, choice, &rows, &mut checks);
    let catches_all = |row: &MatchRow| {
        !row.guarded
            && !row.conditional
            && pattern_checks::irrefutable(walker, row.pattern, &choice.expr).is_some()
    };
    let catch_all =
        walker.options.mutants.is_any().then(|| rows.iter().position(catches_all)).flatten();
    let opening = walker.edits.reserve(spans::end(choice.brace_token.span.open()));
    let mut above: Option<(UnreportedMiss, &syn::Arm)> = None;
    for (index, (arm, checks)) in choice.arms.iter().zip(checks).enumerate() {
        let entry = walker.found.entries.len();
        let stands_alone = rows[index].conditional || reshaped.contains(&index);
        let walk = |walker: &mut Walker| {
            let place = ArmPosition {
                scrutinee: &choice.expr,
                conditional: stands_alone,
                can_be_skipped: Some(index) < catch_all,
                is_last: rows[index + 1..].iter().all(|row| row.conditional),
            };
            above = walk_arm(walker, arm, place, checks, above).map(|miss| (miss, arm))
        };
        let end = || arm_end(arm);
        attributes::with_attributes(walker, &Attributed::nameless(&arm.attrs, &end), |walker| {
            walker.with_scope(walk)
        });
        if index + 1 == rows.len() && repeats(walker, choice, arm) && arm.attrs.is_empty() {
            force_last_round(walker, choice, &rows, entry, opening);
        }
    }
}

/// The last round of a repetition of arms is the last arm, so it cannot fail. This records the
/// roles for that round in the arm's `entry`. `opening` is reserved at the start of the `match`.
fn force_last_round(
    walker: &mut Walker,
    choice: &syn::ExprMatch,
    rows: &[MatchRow],
    entry: usize,
    opening: Placeholder,
) {
    let (Some(last), Some(arm)) = (rows.last().filter(|it| !it.guarded), choice.arms.last()) else {
        return;
    };
    let (range, at) = (arm.pat.span().byte_range(), spans::end(choice.brace_token.span.open()));
    let extent = walker.context.source.extent(&range);
    let Some(found) = walker.found.entries.get(entry).filter(|it| it.extent() == Some(extent))
    else {
        return;
    };
    let (Content::Decision(..), Some(text)) =
        (&found.content, macro_paths::rounds_arm(walker, found.probe, at, range.start))
    else {
        return;
    };
    *walker.edits.text_in(opening) = text;
    let mut own =
        pattern_checks::analyse(walker, rows, &choice.expr, false).pop().unwrap_or_default();
    let alone = pattern_checks::analyse(
        walker,
        &[MatchRow { conditional: false, ..*last }],
        &choice.expr,
        false,
    );
    alone.into_iter().for_each(|forced| _ = own.take_roles(forced));
    walker.found.entries[entry].last_roles = Some(own.checks.iter().map(|it| it.role).collect());
}

/// Whether the arm stands in a macro's repetition.
fn repeats(walker: &Walker, choice: &syn::ExprMatch, arm: &syn::Arm) -> bool {
    let opening = spans::start(choice.brace_token.span.open());
    let arrow = spans::start(arm.fat_arrow_token.spans[0]);
    walker.context.in_macro.rule.as_ref().is_some_and(|rule| rule.repeats(arrow, opening))
}

/// Refines the role of each check by which arms this build has. Returns the arms that can then no
/// longer share their probes with their neighbours.
fn apply_cfg(
    walker: &Walker,
    choice: &syn::ExprMatch,
    rows: &[MatchRow],
    checks: &mut [Checks],
) -> Vec<usize> {
    // An exported macro asks about the crate that expands it.
    if !has_cfg(choice) || walker.context.build.presence == Presence::Exported {
        return Vec::new();
    }
    let cfg = &walker.options.cfg;
    let built = |(index, arm): (usize, &syn::Arm)| {
        let conditional = match Predicate::of(&unfold(&arm.attrs)) {
            Some(demand) if cfg.reach(&demand) == Reach::Removed => return None,
            Some(demand) => cfg.holds(&demand) != Some(true) || repeats(walker, choice, arm),
            None => rows[index].conditional,
        };
        Some((index, MatchRow { conditional, ..rows[index] }))
    };
    let (kept, rows): (Vec<usize>, Vec<MatchRow>) =
        choice.arms.iter().enumerate().filter_map(built).unzip();
    let refined = kept.into_iter().zip(pattern_checks::analyse(walker, &rows, &choice.expr, true));
    refined.filter_map(|(index, built)| checks[index].take_roles(built).then_some(index)).collect()
}

/// Walks one arm. Returns its miss, if a later arm has to report that.
fn walk_arm(
    walker: &mut Walker,
    arm: &syn::Arm,
    ArmPosition { scrutinee, conditional, can_be_skipped, is_last }: ArmPosition,
    checks: Checks,
    above: Option<(UnreportedMiss, &syn::Arm)>,
) -> Option<UnreportedMiss> {
    let mut head = head(walker, Kind::Arm, arm.pat.span().byte_range(), &arm.pat, checks);
    let whole = spans::start_with(&arm.attrs, head.candidate.range.start)..arm_end(arm);
    head.candidate.crosses_repetition |= walker.context.crosses_repetition(&whole);
    (head.conditional, head.attributes) = (conditional, conditional_attributes(&arm.attrs));
    if head.candidate.width == 0 {
        walker.exempt(arm.fat_arrow_token.spans[0].byte_range());
    }
    if !walker.can_confirm() || head.candidate.crosses_repetition {
        // An arm that checked nothing would have no arm after it.
        if head.candidate.width == 0 && !is_last && !conditional {
            entries::list_if_counted(walker, &head.candidate, Cause::Macro, VARYING_STRUCTURE);
        }
    } else if let Some((text, owner)) =
        assumptions::premise_arm(walker, &head.checks, scrutinee, (&whole, &head.attributes), None)
    {
        walker.edits.insert(whole.start, text, owner);
    }
    let entry = walker.found.entries.len();
    let guard = head.guard.as_ref().filter(|_| can_be_skipped).map(|(guard, tree)| ArmGuard {
        opening: (!tree.has_let()).then(|| walker.edits.reserve(spans::range(guard).start)),
    });
    let probes = arm_probes::observe(walker, &head, above.map(|(miss, _)| miss));
    if can_be_skipped
        && walker.found.entries.get(entry).is_some_and(|it| it.id == head.candidate.id)
    {
        mutants::add_to_arm(walker, entry, arm, guard);
    }
    if let Some((miss, upper)) = above.filter(|_| !probes.reports_miss_above)
        && let Some(report) = arm_probes::report_miss(walker, miss)
    {
        insert_after(walker, upper, probe_arm("", "_", &report), miss.miss_id());
    }
    let owner = head.candidate.id;
    walker.edits.insert(whole.start, probes.before, owner);
    assumptions::confirm_bindings(walker, &head.checks.bindings);
    bodies::body_starting_with(walker, &arm.body, probes.taken, owner);
    if !probes.after.is_empty() {
        insert_after(walker, arm, probes.after, owner);
    }
    probes.unreported_miss
}

fn insert_after(walker: &mut Walker, arm: &syn::Arm, arms: String, owner: u64) {
    let comma = if arm.comma.is_some() { "" } else { "," };
    walker.edits.insert(arm_end(arm), format!("{comma}{arms}"), owner);
}

fn head<'a>(
    walker: &mut Walker,
    kind: Kind,
    range: Range<usize>,
    pattern: &'a Pat,
    checks: Checks,
) -> ArmHead<'a> {
    let (pattern, guard) = without_guard(pattern);
    variables::bind(walker, pattern);
    let guard = guard.map(|guard| (guard, tree::parse(walker, guard, checks.checks.len())));
    let width = checks.checks.len() + guard.as_ref().map_or(0, |(_, tree)| tree.width());
    let mut candidate = entries::candidate(walker, kind, range, width);
    candidate.crosses_repetition |=
        guard.as_ref().is_some_and(|(_, tree)| boolean::crosses_repetition(walker, tree));
    ArmHead { candidate, pattern, checks, guard, conditional: false, attributes: String::new() }
}

/// Rewrites `matches!` to the `match` that it stands for. Returns false if the arguments do not
/// parse.
pub fn matches_macro(walker: &mut Walker, call: &syn::Macro) -> bool {
    let Ok((scrutinee, comma, pattern, trailing)) = grammar::matches.parse2(call.tokens.clone())
    else {
        return false;
    };
    let (range, brackets) = (spans::macro_range(call), call.delimiter.span());
    let (bare, guard) = without_guard(&pattern);
    let checks = pattern_checks::analyse_alone(walker, bare, guard.is_some(), &scrutinee);
    let walk = |walker: &mut Walker| {
        walker.visit_expr(&scrutinee);
        let mut head = head(walker, Kind::Expression, range.clone(), &pattern, checks);
        head.candidate.crosses_repetition |= walker
            .context
            .crosses_repetition(&(spans::end(brackets.open())..spans::start(brackets.close())));
        if head.candidate.width == 0 {
            walker.exempt(call.path.span().byte_range());
        }
        let known = walker.found.entries.len();
        let ArmProbes { before, taken, after, unreported_miss, .. } =
            arm_probes::observe(walker, &head, None);
        let is_measured = |entry: &Entry| {
            entry.id == head.candidate.id && matches!(entry.content, Content::Decision(..))
        };
        if !walker.found.entries[known..].iter().any(is_measured) {
            return assumptions::confirm_bindings(walker, &head.checks.bindings);
        }
        let missed = unreported_miss
            .and_then(|miss| arm_probes::report_miss(walker, miss))
            .unwrap_or_default();
        let end = spans::start(trailing.map_or(brackets.close(), |comma| comma.span));
        let owner = Some(head.candidate.id);
        walker.edits.replace(range.start..spans::end(brackets.open()), "(match(", owner);
        walker.edits.replace(comma.span.byte_range(), format!("){{{before}"), owner);
        if let Some((text, owner)) = assumptions::premise_arm(
            walker,
            &head.checks,
            &scrutinee,
            (&pattern.span().byte_range(), ""),
            None,
        ) {
            walker.edits.insert(spans::end(comma.span), text, owner);
        }
        assumptions::confirm_bindings(walker, &head.checks.bindings);
        walker.edits.replace(
            end..range.end,
            format!(" =>{{{taken}true}}{after} _=>{{{missed}false}}}})"),
            owner,
        );
    };
    declarations::with_room(walker, range.clone(), |walker| walker.with_scope(walk));
    true
}

fn arm_end(arm: &syn::Arm) -> usize {
    arm.comma.map_or_else(|| spans::range(&arm.body).end, |comma| spans::end(comma.span))
}
