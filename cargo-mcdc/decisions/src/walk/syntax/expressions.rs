//! Hands each kind of expression to the file that handles it.

use super::{arms, bodies, branches, strict, tries};
use crate::assumption::Assumed;
use crate::spans;
use crate::walk::conditions::{boolean, taps, tree};
use crate::walk::points::{operators, unnoticed};
use crate::walk::queries::operand_types;
use crate::walk::queries::operand_types::{OperatorKind, eager_operator};
use crate::walk::record::{assumptions, declarations, entries, exclusions, variables};
use crate::walk::state::{Context, EvaluationTime, Walker};
use mcdc_run::site::{Cause, Kind};
use syn::visit::Visit;
use syn::{Expr, ExprBinary, visit};

/// Walks an `&`, `|` or `^` that joins no conditions.
fn bitwise(walker: &mut Walker, binary: &ExprBinary) {
    let assumption = match operand_types::classify(walker, binary, false) {
        OperatorKind::Bitwise(assumption) => assumption,
        OperatorKind::Boolean(_) => None,
        OperatorKind::Undecided(reason) => {
            let range = spans::range(&binary.left).start..spans::range(&binary.right).end;
            let candidate = entries::candidate(walker, Kind::Expression, range, 2);
            entries::list_if_counted(walker, &candidate, Cause::Unsupported, reason);
            None
        }
    };
    let sides = [Assumed::LeftIsNotBoolean, Assumed::RightIsNotBoolean];
    for (side, operand) in sides.into_iter().zip([&*binary.left, &*binary.right]) {
        let walk = |walker: &mut Walker| walker.visit_expr(operand);
        match assumption {
            Some((assumed, id)) if assumed == side => {
                assumptions::confirm_operand(walker, id, assumed, operand, walk)
            }
            _ => walk(walker),
        }
    }
}

/// Walks an expression that a macro was given in a constant, and may have put in a closure.
fn likely_constant(walker: &mut Walker, expr: &Expr) {
    let range = spans::range(expr);
    let id = walker.context.assumption_id(Assumed::CompileTime, &range);
    if !walker.can_confirm()
        || walker.feedback.is_refuted(id)
        || walker.context.crosses_repetition(&range)
    {
        let change = |context: &mut Context| context.body.evaluation = EvaluationTime::RunTime;
        return walker.within(change, |walker| walk(walker, expr));
    }
    let (slot, before) = (walker.edits.reserve_for(range.start, id), walker.found.constants);
    walker.at_compile_time(|walker| walk(walker, expr));
    if walker.found.constants > before {
        assumptions::assume(walker, id, Assumed::CompileTime, &range, id);
        let runtime = walker.context.runtime();
        *walker.edits.text_in(slot) = format!("{{let _:&'static _=&{runtime}::promoted();");
        walker.edits.insert(range.end, "}", id);
    }
}

/// Walks a call, which may keep mutation points out of its parts.
fn call(walker: &mut Walker, expr: &Expr) {
    let change = |context: &mut Context| {
        context.has_no_points |= unnoticed::is_hint(expr);
        context.body.is_in_receiver |= matches!(expr, Expr::MethodCall(call) if matches!(
            *call.receiver,
            Expr::Array(_) | Expr::Repeat(_) | Expr::Struct(_) | Expr::Tuple(_)
        ));
    };
    walker.within(change, |walker| visit::visit_expr(walker, expr));
}

/// Walks an expression whose attributes have been dealt with.
pub fn walk(walker: &mut Walker, expr: &Expr) {
    match expr {
        _ if walker.context.body.evaluation == EvaluationTime::Unconfirmed => {
            likely_constant(walker, expr)
        }
        Expr::If(branch) => declarations::with_room(walker, spans::range(expr), |walker| {
            branches::if_expression(walker, branch)
        }),
        Expr::While(repeat) => declarations::with_room(walker, spans::range(expr), |walker| {
            branches::while_loop(walker, repeat)
        }),
        Expr::Match(choice) => declarations::with_room(walker, spans::range(expr), |walker| {
            arms::match_expression(walker, choice)
        }),
        Expr::Try(attempt) => tries::question_mark(walker, attempt),
        Expr::Binary(_) | Expr::Unary(_) if tree::joins_conditions(walker, expr) => {
            boolean::walk_value(walker, expr)
        }
        Expr::Binary(binary) if walker.options.strict && spans::is_comparison(&binary.op) => {
            strict::compared_value(walker, expr)
        }
        Expr::Binary(binary) if let Some(operator) = strict::boolean_assignment(walker, binary) => {
            declarations::with_room(walker, spans::range(expr), |walker| {
                strict::assignment(walker, binary, operator)
            })
        }
        Expr::Binary(binary)
            if eager_operator(&binary.op)
                .is_some_and(|(_, assigns)| !assigns || walker.options.strict) =>
        {
            operators::binary(walker, binary, |walker| bitwise(walker, binary))
        }
        Expr::Binary(binary) if walker.options.taps || walker.wants_points() => {
            operators::binary(walker, binary, |walker| taps::comparison(walker, binary))
        }
        Expr::Unary(unary) => {
            operators::unary(walker, unary, |walker| walker.visit_expr(&unary.expr))
        }
        Expr::Call(_) | Expr::MethodCall(_) if walker.wants_points() => call(walker, expr),
        Expr::Closure(closure) => bodies::closure(walker, closure),
        Expr::Async(block) => walker.within(Context::enter_closure, |walker| {
            walker.enter_future(spans::range(expr).end);
            walker.visit_block(&block.block)
        }),
        Expr::Const(block) => walker.at_compile_time(|walker| walker.visit_block(&block.block)),
        Expr::Repeat(array) => {
            walker.visit_expr(&array.expr);
            walker.at_compile_time(|walker| walker.visit_expr(&array.len));
        }
        Expr::Reference(borrow) => {
            exclusions::exempt_double_borrow(walker, spans::start(borrow.and_token.span));
            walker.within(
                |context| context.body.borrowed = true,
                |walker| walker.visit_expr(&borrow.expr),
            )
        }
        Expr::Let(binding) => {
            walker.visit_expr(&binding.expr);
            variables::bind(walker, &binding.pat);
        }
        Expr::ForLoop(each) => {
            strict::for_iterator(walker, each);
            walker.with_scope(|walker| {
                variables::bind(walker, &each.pat);
                walker.visit_block(&each.body);
            });
        }
        _ => visit::visit_expr(walker, expr),
    }
}
