//! Keeps the switch of a statement from making a future that was `Send` no longer so.
//!
//! A variable that the statement may or may not move is held across each later `.await`. The error
//! could be another crate's, so the switch itself asks that such a variable is `Send`.

use crate::walk::state::Walker;
use mcdc_source::tokens::{METAVARIABLE, unraw};
use syn::Expr;
use syn::visit::{self, Visit};

/// The variables of the enclosing future that `statement`, which stops at `end`, may move before
/// the future is suspended.
pub fn moved_variables(walker: &Walker, statement: &Expr, end: usize) -> Vec<String> {
    let Some(future) = walker.context.body.future else { return Vec::new() };
    let later = walker.context.source.text.get(end..future.end).unwrap_or_default();
    if !["await", "select", "join"].iter().any(|it| later.contains(it)) {
        return Vec::new();
    }
    let mut moves = Moves { later, found: Vec::new() };
    moves.visit_expr(statement);
    // The future holds its parameters and captures in any case.
    let own = walker.variables.get(future.outer_variables..).unwrap_or_default();
    let found = moves.found.iter().filter(|name| own.iter().any(|it| it.name == unraw(name)));
    found.map(|name| name.to_string().replace(METAVARIABLE, "$")).collect()
}

/// Collects the names that stand as values.
struct Moves<'a> {
    /// The rest of the future.
    later: &'a str,
    found: Vec<&'a syn::Ident>,
}

impl<'a> Visit<'a> for Moves<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        let is_used_later = |path: &syn::Path| {
            let mut words = self.later.split(|it: char| !(it.is_alphanumeric() || it == '_'));
            words.any(|word| path.is_ident(word))
        };
        match expr {
            Expr::Path(it) => self.found.extend(it.path.get_ident()),
            Expr::Assign(assignment) => self.visit_expr(&assignment.right),
            Expr::MethodCall(call) if matches!(&*call.receiver, Expr::Path(it) if is_used_later(&it.path)) => {
                call.args.iter().for_each(|it| self.visit_expr(it))
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Reference(syn::ExprReference { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. })
                if matches!(**inner, Expr::Path(_)) => {}
            // What is awaited holds its operands, and so is not `Send` unless they are.
            Expr::Await(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }
}
