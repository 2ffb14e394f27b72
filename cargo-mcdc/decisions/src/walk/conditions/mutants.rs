//! Compiles the mutants of a decision into its text. Each is behind a *switch*: a call to the runtime,
//! which applies the mutant only while its number is turned on.

use super::taps;
use super::tree::{BoolExpr, ConditionLeaf};
use crate::assumption::Assumed;
use crate::edits::Placeholder;
use crate::entry::{Content, Switch};
use crate::walk::endless_loops::{Forcing, endless, skipping};
use crate::walk::points::operators;
use crate::walk::queries::effects::has_temporaries;
use crate::walk::record::assumptions;
use crate::walk::state::{BoundaryForm, PendingMutants, Walker};
use crate::{Entry, spans};
use mcdc_run::site::{Kind, Role};
use mcdc_run::{Mutation, stable_hash};
use std::collections::BTreeSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{BinOp, Expr, ExprBinary, UnOp};

/// A switch's number, which also owns its edits. The next number owns a [`BoundaryForm::Copy`].
fn number(entry: &Entry, condition: usize, place: u64) -> u64 {
    let Content::Decision(site, _) = &entry.content else { return 0 };
    (stable_hash([format!("{} {} {condition}", entry.id, site.formula)]) & !7 | 8) + place
}

const FORCED: u64 = 0;
const BOUNDARY: u64 = 2;
const ARM: u64 = 4;

fn other_operator(binary: &ExprBinary) -> Option<[&'static str; 2]> {
    Some(match binary.op {
        BinOp::Lt(_) => ["<", "<="],
        BinOp::Le(_) => ["<=", "<"],
        BinOp::Gt(_) => [">", ">="],
        BinOp::Ge(_) => [">=", ">"],
        _ => return None,
    })
}

/// Walks `expr`. If it is a loop, the mutants that would make it endless are known meanwhile.
pub fn with_endless_mutants(walker: &mut Walker, expr: &Expr, walk: impl FnOnce(&mut Walker)) {
    let outer = walker.found.mutants.endless.len();
    // A macro's arguments may bring exits of their own.
    if walker.options.mutants.is_any() && walker.context.in_macro.rule.is_none() {
        walker.found.mutants.endless.extend(endless(expr));
    }
    walk(walker);
    walker.found.mutants.endless.truncate(outer);
}

/// Adds the mutants of each condition. Call this straight after the decision of `tree` is recorded.
pub fn add_to_decision(walker: &mut Walker, tree: &BoolExpr) {
    let entry = walker.found.entries.len() - 1;
    let Content::Decision(site, _) = &walker.found.entries[entry].content else { return };
    if !walker.options.mutants.is_any() {
        return;
    }
    let counts = |leaf: &&ConditionLeaf| {
        !leaf.is_let() && site.conditions[leaf.index].role == Role::Ordinary
    };
    let is_eager =
        |node: &&BoolExpr| matches!(node, BoolExpr::Join(operator, ..) if !operator.is_lazy());
    let under_eager = tree.nodes().into_iter().filter(is_eager).flat_map(BoolExpr::leaves);
    let under_eager = BTreeSet::from_iter(under_eager.map(|leaf| leaf.index));
    let is_value = site.kind == Kind::Value;
    for leaf in Vec::from_iter(tree.leaves().into_iter().filter(counts)) {
        add_to_condition(walker, entry, leaf, is_value || under_eager.contains(&leaf.index));
    }
}

fn add_to_condition(walker: &mut Walker, entry: usize, leaf: &ConditionLeaf, is_eager: bool) {
    let first = number(&walker.found.entries[entry], leaf.index, FORCED);
    for value in [true, false] {
        let own = first + u64::from(value == leaf.inverted);
        let number = walker.feedback.unless_refused(first).map(|_| own);
        let forcing = Some((spans::range(leaf.condition).start, value));
        add_switch(
            walker,
            entry,
            Mutation::Forced(leaf.index, value),
            value.to_string(),
            number,
            forcing,
        );
    }
    let mut boundary = None;
    if let Expr::Binary(binary) = leaf.condition
        && let Some([_, other]) = other_operator(binary)
    {
        let id = first + BOUNDARY;
        let form = boundary_form(walker, binary, other, id, is_eager);
        let [left, right] = [&binary.left, &binary.right]
            .map(|it| walker.context.source.written_text(&spans::range(it)));
        let (replacement, number) = (format!("{left} {other} {right}"), form.as_ref().map(|_| id));
        add_switch(
            walker,
            entry,
            Mutation::Boundary(leaf.index),
            replacement,
            number.map_err(String::clone),
            None,
        );
        boundary = form.ok().map(|form| (id, form));
    }
    let may_be_borrowed = is_eager && !walker.context.body.in_const_fn;
    let pending = PendingMutants {
        forced: walker.feedback.unless_refused(first).ok(),
        boundary,
        may_be_borrowed,
    };
    walker.found.mutants.pending.insert(spans::range(leaf.whole), pending);
}

fn boundary_form(
    walker: &Walker,
    binary: &ExprBinary,
    other: &str,
    id: u64,
    is_eager: bool,
) -> Result<BoundaryForm, String> {
    if walker.feedback.unless_refused(id).is_ok() {
        return Ok(BoundaryForm::Borrowing);
    }
    walker.feedback.unless_refused(id + 1)?;
    let text =
        |side: &Expr| spans::without_line_breaks(&walker.context.source.text[spans::range(side)]);
    // In a branch of its own, it would drop its temporaries before the next operand.
    let drops_early = is_eager && (has_temporaries(&binary.left) || has_temporaries(&binary.right));
    let sides = text(&binary.left).zip(text(&binary.right)).filter(|_| !drops_early);
    let (left, right) = sides.ok_or("its operands can be neither borrowed nor repeated")?;
    Ok(BoundaryForm::Copy(format!("({left}){other}({right})")))
}

fn add_switch(
    walker: &mut Walker,
    entry: usize,
    mutation: Mutation,
    replacement: String,
    number: Result<u64, String>,
    forcing: Option<Forcing>,
) {
    let is_endless = forcing.is_some_and(|it| walker.found.mutants.endless.contains(&it));
    walker.found.entries[entry].switches.push(Switch { mutation, replacement, number, is_endless });
}

/// Adds the mutants that leave out a `!` before joined conditions. Call this before the probes of
/// `tree` are inserted, since those of an outer operator must enclose the switch.
pub fn add_to_negations(walker: &mut Walker, tree: &BoolExpr) {
    for node in tree.nodes().into_iter().rev() {
        if let BoolExpr::Not(_, unary) = node {
            operators::unary(walker, unary, |_| {});
        }
    }
}

/// Lets the lone operand of a macro be a `&bool`, as that macro does.
pub fn allow_borrowed(walker: &mut Walker, tree: &BoolExpr) {
    walker.found.mutants.pending.entry(tree.range()).and_modify(|it| it.may_be_borrowed = true);
}

/// Takes back the mutants of the decision just recorded, whose text must stay as it is.
pub fn withdraw(walker: &mut Walker, tree: &BoolExpr, reason: &str) {
    walker.found.mutants.pending.remove(&tree.range());
    for switch in walker.found.entries.last_mut().into_iter().flat_map(|it| &mut it.switches) {
        switch.number = Err(reason.into());
    }
}

/// Walks one operand, and wraps it in the switches of its mutants.
pub fn walk_operand(walker: &mut Walker, leaf: &ConditionLeaf) {
    let range = spans::range(leaf.whole);
    let PendingMutants { forced, boundary, may_be_borrowed } =
        walker.found.mutants.pending.remove(&range).unwrap_or_default();
    let assumption = leaf.assumption.filter(|_| !walker.context.crosses_repetition(&range));
    let bare = |walker: &mut Walker| walk_condition(walker, leaf.whole, boundary);
    let walk = |walker: &mut Walker| match assumption {
        Some(id) => assumptions::confirm_operand(walker, id, Assumed::Boolean, leaf.whole, bare),
        None => bare(walker),
    };
    let Some(first) = forced else { return walk(walker) };
    let function = if may_be_borrowed { "forced_borrowed" } else { "forced" };
    let text = [
        format!("{}::{function}(", walker.context.runtime()),
        format!(",{})", walker.context.mutant_number(first, range.start)),
    ];
    switch(walker, range, text, first, walk);
}

/// Walks a condition from its parentheses and `!` inwards. A comparison that is a condition is no
/// decision of its own, even under `--strict`.
fn walk_condition(walker: &mut Walker, code: &Expr, boundary: Option<(u64, BoundaryForm)>) {
    match (code, boundary) {
        (Expr::Paren(inner), boundary) => walk_condition(walker, &inner.expr, boundary),
        (Expr::Unary(unary), boundary) if matches!(unary.op, UnOp::Not(_)) => {
            operators::unary(walker, unary, |walker| walk_condition(walker, &unary.expr, boundary))
        }
        (Expr::Binary(binary), Some((id, form))) => switch_boundary(walker, binary, id, form),
        (Expr::Binary(binary), None) if spans::is_comparison(&binary.op) => {
            operators::comparison(walker, binary, true, |walker| taps::comparison(walker, binary))
        }
        _ => walker.visit_expr(code),
    }
}

/// Inserts at `at` the mutants of the place that `|=` assigns to, which `pointer` leads to.
pub fn switch_assigned_place(walker: &mut Walker, place: &Expr, pointer: &str, at: usize) {
    if let Some(PendingMutants { forced: Some(first), .. }) =
        walker.found.mutants.pending.remove(&spans::range(place))
    {
        walker.found.mutants.switches.insert(first);
        let (runtime, number) = (walker.context.runtime(), walker.context.mutant_number(first, at));
        let statement = format!("*{pointer}={runtime}::forced(*{pointer},{number});");
        walker.edits.insert(at, statement, first);
    }
}

/// Inserts the mutant that turns `<` into `<=`, or the reverse.
fn switch_boundary(walker: &mut Walker, binary: &ExprBinary, id: u64, form: BoundaryForm) {
    let (runtime, [written, other]) =
        (walker.context.runtime(), other_operator(binary).unwrap_or_default());
    let range = spans::range(&binary.left).start..spans::range(&binary.right).end;
    let number = walker.context.mutant_number(id, range.start);
    let walk = |walker: &mut Walker| taps::comparison(walker, binary);
    if let BoundaryForm::Copy(copy) = form {
        let open = format!("(if {runtime}::flips({number}){{{copy}}}else{{");
        let walk = |walker: &mut Walker| operators::comparison(walker, binary, true, walk);
        return switch(walker, range, [open, "})".into()], id + 1, walk);
    }
    let [written, other] = [written, other].map(|it| format!("(*__mcdc_left){it}(*__mcdc_right)"));
    // The user's own `partial_cmp` may count its calls, so it is never called twice.
    let choice = format!(
        "if !{runtime}::watches({number}){{{written}}}\
         else if {runtime}::compare_purely(__mcdc_left,__mcdc_right){{{runtime}::either({written},{other},{number})}}\
         else if {runtime}::flips({number}){{{other}}}else{{{written}}}"
    );
    walker.found.mutants.switches.insert(id + 1);
    let point = operators::comparison_point(walker, binary, true);
    operators::with_borrowed_operands(walker, binary, (id, false), &choice, point, walk);
}

/// Adds the mutant that skips the arm which was recorded at `entry`.
pub fn add_to_arm(walker: &mut Walker, entry: usize, arm: &syn::Arm, guard: Option<ArmGuard>) {
    let Some(found) = walker.found.entries.get(entry).filter(|_| walker.options.mutants.is_any())
    else {
        return;
    };
    let Content::Decision(site, _) = &found.content else { return };
    if site.conditions.iter().all(|it| matches!(it.role, Role::Constant(_))) {
        return;
    }
    let id = number(found, 0, ARM);
    let replacement = format!("{} {} false", site.text, if guard.is_some() { "&&" } else { "if" });
    add_switch(
        walker,
        entry,
        Mutation::Arm,
        replacement,
        walker.feedback.unless_refused(id),
        Some(skipping(arm)),
    );
    if walker.feedback.unless_refused(id).is_err() {
        return;
    }
    walker.found.mutants.switches.insert(id);
    let number = walker.context.mutant_number(id, spans::start(arm.pat.span()));
    let (kept, arrow) =
        (format!("!{}::flips({number})", walker.context.runtime()), arm.fat_arrow_token.spans[0]);
    let joint = match guard {
        None => " if",
        Some(ArmGuard { opening: None }) => "&&",
        Some(ArmGuard { opening: Some(slot) }) => {
            *walker.edits.text_in(slot) = "(".into();
            ")&&"
        }
    };
    walker.edits.insert(spans::start(arrow), format!("{joint} {kept} "), id);
}

fn switch(
    walker: &mut Walker,
    range: Range<usize>,
    text: [String; 2],
    owner: u64,
    walk: impl FnOnce(&mut Walker),
) {
    walker.found.mutants.switches.insert(owner);
    walker.wrap(range, text, owner, walk);
}

/// An arm's own guard, which the mutant's guard has to join.
pub struct ArmGuard {
    /// Room for a parenthesis before it, unless it is a chain with a `let`.
    pub opening: Option<Placeholder>,
}
