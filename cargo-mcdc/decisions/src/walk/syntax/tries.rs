//! Walks the `?` operator, and finds out whether it can fail.

use crate::assumption::Assumed;
use crate::entry::Content;
use crate::spans;
use crate::walk::queries::formatting;
use crate::walk::record::entries::Candidate;
use crate::walk::record::{assumptions, entries};
use crate::walk::state::Walker;
use mcdc_run::site::{Kind, Role};
use std::ops::Range;
use syn::Expr;
use syn::visit::Visit;

pub fn question_mark(walker: &mut Walker, attempt: &syn::ExprTry) {
    walk_operand(walker, &attempt.expr, attempt.question_token.span.byte_range());
}

/// Records the decision, and walks its operand. `operator` is the `?`, or the `try!` that stands
/// for one.
pub fn walk_operand(walker: &mut Walker, operand: &Expr, operator: Range<usize>) {
    let range = spans::range(operand);
    let whole = range.start.min(operator.start)..range.end.max(operator.end);
    let crosses_repetition =
        walker.context.crosses_repetition(&range) || walker.context.crosses_repetition(&whole);
    walker.note_code();
    let id = entries::assign_id(walker, Kind::Try.name(), &whole);
    let candidate =
        Candidate { id, kind: Kind::Try, range: operator, width: 1, crosses_repetition };
    let formatting = formatting::confirmation(walker, operand);
    let is_asked = walker.options.infallible.contains(id) && walker.can_confirm();
    let infallible = (is_asked && formatting.is_none())
        .then(|| walker.context.assumption_id(Assumed::Infallible, &whole))
        .filter(|id| !walker.feedback.is_refuted(*id));
    let role = infallible.map_or_else(|| role_of_tried(operand), |_| Role::Constant(Some(true)));
    let Some(probe) = entries::measure_single(walker, &candidate, |_| role) else {
        return walker.visit_expr(operand);
    };
    if let Some(Content::Decision(site, _)) =
        walker.found.entries.last_mut().map(|entry| &mut entry.content)
    {
        site.is_formatting = formatting.is_some();
    }
    // At run time, a second bit says whether the error type is one with no values, as `Infallible` is.
    let probe = probe.with_width(2);
    let runtime = probe.runtime;
    let confirmation = match (infallible, formatting) {
        (_, Some((id, writer))) => Some((id, Assumed::Formatting, "written", writer)),
        (Some(id), _) => {
            let refute = "|__mcdc_error|match __mcdc_error{}".into();
            Some((id, Assumed::Infallible, "infallible", refute))
        }
        (None, None) => None,
    };
    let (tried, argument) = probe.argument_for("Tried::tried");
    let call = [format!("{tried}("), format!(",{argument})")];
    walker.wrap(range.clone(), call, id, |walker| {
        let Some((id, assumed, function, argument)) = confirmation else {
            return walker.visit_expr(operand);
        };
        assumptions::assume(walker, id, assumed, &range, id);
        let call = [format!(" {runtime}::{function}("), format!(",{argument})")];
        walker.wrap(range, call, id, |walker| walker.visit_expr(operand));
    });
}

/// `Err(error)?` is a way to write `return`, and can never go on.
fn role_of_tried(operand: &Expr) -> Role {
    let is_named = |expr: &Expr, name| matches!(expr, Expr::Path(one) if one.path.is_ident(name));
    match operand {
        Expr::Call(call) if is_named(&call.func, "Err") => Role::Constant(Some(false)),
        _ if is_named(operand, "None") => Role::Constant(Some(false)),
        _ => Role::Ordinary,
    }
}
