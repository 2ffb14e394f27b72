//! The mutant that leaves out a call or an assignment which stands as a statement.

use super::switch::{self, Replacement};
use super::{futures, unnoticed};
use crate::assumption::Assumed;
use crate::spans;
use crate::walk::record::assumptions;
use crate::walk::state::Walker;
use mcdc_run::MutantKind::Statement;
use mcdc_source::tokens::{METAVARIABLE, identifiers, is_compound_assignment};
use quote::ToTokens;
use syn::Expr;
use syn::visit::{self, Visit};

/// Puts a switch round `expr`, whose semicolon stops at `end`. `walk` walks it.
pub fn statement(walker: &mut Walker, expr: &Expr, end: usize, walk: impl FnOnce(&mut Walker)) {
    if !walker.wants_points() {
        return walk(walker);
    }
    let (range, is_call) = (spans::range(expr), is_call(expr));
    let assumption = walker.context.assumption_id(Assumed::Skippable, &range);
    let can_skip = match expr {
        _ if Initialisations::are_in(walker, expr) => false,
        Expr::Assign(_) => true,
        Expr::Binary(binary) => is_compound_assignment(&binary.op),
        _ if !is_call || unnoticed::is_hint(expr) => false,
        _ if walker.can_confirm() => !walker.feedback.refuted.contains(&assumption),
        // Only the last call of a block is likely never to return.
        _ => !walker.context.source.text[end..].trim_start().starts_with(['}', ')', ']', '/']),
    };
    let id = can_skip.then(|| switch::point_id(walker, Statement, &(range.start..end))).flatten();
    let (moved, runtime) = (futures::moved_variables(walker, expr, end), walker.context.runtime());
    let checks = String::from_iter(moved.iter().map(|it| format!("{runtime}::is_send(&{it});")));
    let left_out = vec![Replacement {
        is_sure: moved.is_empty() || walker.can_confirm(),
        ..Replacement::sure(String::new(), format!("{{{checks}}}"))
    }];
    let Some(switch) =
        id.and_then(|id| switch::record(walker, (id, Statement), range.start..end, left_out))
    else {
        return walk(walker);
    };
    walker.edits.insert(range.start, switch.opening(), switch.id);
    switch.insert_arms(walker, range.start, ["", ""]);
    let arm = ["_=>{".into(), format!(";}}{}", switch.closing())];
    walker.wrap(range.clone(), arm, switch.id, |walker| {
        if !is_call || !walker.can_confirm() || walker.context.body.in_const_fn {
            return walk(walker);
        }
        assumptions::assume(walker, assumption, Assumed::Skippable, &(range.end..end), assumption);
        let call =
            [format!(" {}::Returned::of(&(", walker.context.runtime()), ")).exists()".into()];
        walker.wrap(range, call, assumption, walk);
    });
}

/// A macro counts only with a `?` or the like after it, since alone it may declare variables.
fn is_call(expr: &Expr) -> bool {
    match expr {
        Expr::Call(_) | Expr::MethodCall(_) => true,
        Expr::Try(syn::ExprTry { expr: inner, .. })
        | Expr::Await(syn::ExprAwait { base: inner, .. }) => {
            matches!(**inner, Expr::Macro(_)) || is_call(inner)
        }
        _ => false,
    }
}

/// Sets its flag at each assignment that later code may need in order to compile.
struct Initialisations<'a>(&'a Walker, bool);

impl Initialisations<'_> {
    fn are_in(walker: &Walker, expr: &Expr) -> bool {
        let mut search = Initialisations(walker, false);
        search.visit_expr(expr);
        search.1
    }
}

impl Visit<'_> for Initialisations<'_> {
    fn visit_expr_assign(&mut self, assignment: &syn::ExprAssign) {
        self.1 |= may_initialise(self.0, &assignment.left);
        visit::visit_expr_assign(self, assignment);
    }
}

/// Whether an assignment to `place` may give a variable its first value.
fn may_initialise(walker: &Walker, place: &Expr) -> bool {
    let is_deferred = |name: &String| match walker.variable(name) {
        Some(variable) => variable.is_deferred,
        None => name.starts_with(METAVARIABLE) && !walker.can_confirm(),
    };
    !matches!(place, Expr::Field(_) | Expr::Index(_) | Expr::Unary(_))
        && identifiers(place.to_token_stream()).iter().any(is_deferred)
}
