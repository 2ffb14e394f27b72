//! Walks blocks and their statements.

use super::attributes::Attributed;
use super::{attributes, bodies, branches, expressions};
use crate::spans;
use crate::walk::conditions::mutants;
use crate::walk::points;
use crate::walk::record::probe::conditional_attributes;
use crate::walk::record::variables;
use crate::walk::state::Walker;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, Expr, Stmt};

pub fn walk_block(walker: &mut Walker, block: &Block) {
    let Some(opening) = bodies::block_start(walker, block) else { return };
    let slot = walker.edits.reserve(opening);
    let outer_macros = walker.macros_in_scope.len();
    let walk = |walker: &mut Walker| {
        let mut previous_end = opening;
        for statement in &block.stmts {
            walk_statement(walker, statement, Some(previous_end));
            if walker.options.statements {
                previous_end = spans::end(statement.span());
            }
        }
    };
    walker
        .within(|context| context.body.declarations = Some(slot), |walker| walker.with_scope(walk));
    walker.macros_in_scope.truncate(outer_macros);
}

/// Walks a statement. Its probe goes at `previous_end`, the end of the statement before, which
/// leaves the columns of its own line alone. That is `None` at the top of a macro, where no
/// statement may be added.
pub fn walk_statement(walker: &mut Walker, statement: &Stmt, previous_end: Option<usize>) {
    let (attributes, range) = match statement {
        Stmt::Item(item) => return walker.visit_item(item),
        Stmt::Expr(Expr::Verbatim(tokens), _) if tokens.is_empty() => return,
        Stmt::Expr(expr, _) => (spans::attributes(expr), spans::range(expr)),
        Stmt::Local(local) => (
            &local.attrs[..],
            spans::start(local.let_token.span)..spans::end(local.semi_token.span),
        ),
        Stmt::Macro(call) => (&call.attrs[..], spans::macro_range(&call.mac)),
    };
    attributes::with_attributes(
        walker,
        &Attributed::nameless(attributes, &|| range.end),
        |walker| {
            if walker.options.strict {
                walker.note_code();
            }
            let start = spans::start_with(attributes, range.start);
            if let Some(previous_end) = previous_end
                && !walker.context.crosses_repetition(&(start..range.end))
                && let Some((id, probe)) = bodies::statement_probe(walker, &range)
            {
                // In a macro, a repetition may begin in between.
                let at = if walker.context.in_macro.rule.is_some() { start } else { previous_end };
                walker.edits.insert(
                    at,
                    format!(" {}{probe}", conditional_attributes(attributes)),
                    id,
                );
            }
            match statement {
                Stmt::Local(local) => walk_local(walker, local),
                Stmt::Expr(expr, Some(semicolon)) if walker.wants_points() => {
                    let end = spans::end(semicolon.span);
                    points::statements::statement(walker, expr, end, |it| walk_expression(it, expr))
                }
                Stmt::Expr(expr, _) => walk_expression(walker, expr),
                Stmt::Macro(call) => walker.visit_macro(&call.mac),
                Stmt::Item(_) => {}
            }
        },
    );
}

fn walk_expression(walker: &mut Walker, expr: &Expr) {
    mutants::with_endless_mutants(walker, expr, |walker| expressions::walk(walker, expr));
}

fn walk_local(walker: &mut Walker, local: &syn::Local) {
    match &local.init {
        Some(syn::LocalInit { expr, diverge: Some((_, otherwise)), .. }) => {
            branches::let_else(walker, local, expr, otherwise)
        }
        Some(init) => walker.visit_expr(&init.expr),
        None => {}
    }
    let outer = walker.variables.len();
    variables::bind(walker, &local.pat);
    walker.variables[outer..].iter_mut().for_each(|it| it.is_deferred = local.init.is_none());
}
