//! Walks the body of a function, a branch, an arm or a closure, and inserts a probe at its start.

use crate::entry::Content;
use crate::spans;
use crate::walk::record::{entries, variables};
use crate::walk::state::{Context, Walker};
use std::ops::Range;
use syn::visit::Visit;
use syn::{Block, Expr, Stmt};

/// Where a block's first statement may be inserted. `None` if the block is a metavariable.
pub fn block_start(walker: &Walker, block: &Block) -> Option<usize> {
    let range = block.brace_token.span.join().byte_range();
    let after_attributes = Some(walker.inner_attributes_end).filter(|end| range.contains(end));
    // cortex-m-rt's attributes give a meaning of their own to the statics that come first.
    let statics = block.stmts.iter().map_while(|statement| match statement {
        Stmt::Item(syn::Item::Static(item)) => Some(spans::end(item.semi_token.span)),
        _ => None,
    });
    let after_statics = statics.last().filter(|_| walker.context.in_macro.rule.is_none());
    walker.context.source.text[range.start..]
        .starts_with(['{', '(', '['])
        .then(|| after_statics.or(after_attributes).unwrap_or(range.start + 1))
}

/// Walks a block that is to start with `statement`.
pub fn block_starting_with(walker: &mut Walker, block: &Block, statement: String, owner: u64) {
    let Some(opening) = block_start(walker, block) else {
        let range = block.brace_token.span.join().byte_range();
        return walker.wrap(range, [format!("{{{statement}"), "}".into()], owner, |_| {});
    };
    walker.edits.insert(opening, statement, owner);
    walker.visit_block(block);
}

/// Walks the body of an arm or a closure, which is to start with `statements`.
pub fn body_starting_with(walker: &mut Walker, body: &Expr, mut statements: String, owner: u64) {
    let range = spans::range(body);
    match body {
        Expr::Block(block) if block.label.is_none() && block.attrs.is_empty() => {
            return match statements.is_empty() {
                true => walker.visit_block(&block.block),
                false => block_starting_with(walker, &block.block, statements, owner),
            };
        }
        Expr::Block(_) => {}
        _ => statements.extend(statement_probe(walker, &range).map(|(_, probe)| probe)),
    }
    if statements.is_empty() {
        return walker.visit_expr(body);
    }
    // At the end of a block, a macro would expand as statements and not as an expression.
    let (open, close) = if matches!(body, Expr::Macro(_)) { ("(", ")}") } else { ("", "}") };
    let range = spans::start_with(spans::attributes(body), range.start)..range.end;
    walker.wrap(range, [format!("{{{statements}{open}"), close.into()], owner, |walker| {
        walker.visit_expr(body)
    });
}

pub fn statement_probe(walker: &mut Walker, range: &Range<usize>) -> Option<(u64, String)> {
    if !walker.options.statements {
        return None;
    }
    let id = entries::assign_id(walker, "statement", range);
    if !walker.is_counting()
        || walker.obstacle().is_some()
        || walker.context.crosses_repetition(range)
    {
        return None;
    }
    let content = Content::Statement(walker.context.source.extent(range), None);
    Some((id, entries::point_statement(walker, id, range.start, content)?))
}

/// Walks an expression that is a statement of its own, as the body of a closure is.
pub fn body(walker: &mut Walker, body: &Expr) {
    let owner = walker
        .options
        .statements
        .then(|| entries::assign_id(walker, "statement", &spans::range(body)));
    body_starting_with(walker, body, String::new(), owner.unwrap_or_default());
}

pub fn closure(walker: &mut Walker, closure: &syn::ExprClosure) {
    // Its bars may look like `||`.
    for bar in [closure.inputs_begin.span, closure.inputs_end.span] {
        walker.exempt(bar.byte_range());
    }
    let walk = |walker: &mut Walker| {
        for input in &closure.inputs {
            match input {
                syn::Pat::Type(typed) => {
                    variables::bind_parameter(walker, &typed.pat, Some(&typed.ty), None)
                }
                _ => variables::bind_parameter(walker, input, None, None),
            }
        }
        walker.visit_return_type(&closure.output);
        if closure.asyncness.is_some() {
            walker.enter_future(spans::range(&closure.body).end);
        }
        body(walker, &closure.body);
    };
    walker.within(Context::enter_closure, |walker| walker.with_scope(walk));
}
