//! Where syntax stands in its text.
//!
//! `Spanned` prints a whole subtree to find its ends, which is quadratic over nested expressions.
//! These functions follow only the edges.

pub(crate) use mcdc_source::tokens::{is_comparison, one_line};
pub(crate) use mcdc_source::without_line_breaks;
use proc_macro2::Span;
use quote::ToTokens;
use std::ops::Range;
use syn::{Attribute, Expr, spanned::Spanned};

pub(crate) fn start(span: Span) -> usize {
    span.byte_range().start
}

pub(crate) fn end(span: Span) -> usize {
    span.byte_range().end
}

/// The bytes of an expression, without its outer attributes.
pub(crate) fn range(expr: &Expr) -> Range<usize> {
    start(first_token(expr))..end(last_token(expr))
}

pub(crate) fn first_token(expr: &Expr) -> Span {
    let labelled = |label: &Option<syn::Label>, keyword: Span| {
        label.as_ref().map_or(keyword, |label| label.name.apostrophe)
    };
    match expr {
        Expr::Assign(syn::ExprAssign { left: inner, .. })
        | Expr::Await(syn::ExprAwait { base: inner, .. })
        | Expr::Binary(syn::ExprBinary { left: inner, .. })
        | Expr::Call(syn::ExprCall { func: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: inner, .. })
        | Expr::Range(syn::ExprRange { start: Some(inner), .. })
        | Expr::Try(syn::ExprTry { expr: inner, .. }) => first_token(inner),
        Expr::Block(block) => labelled(&block.label, block.block.brace_token.span.open()),
        Expr::ForLoop(each) => labelled(&each.label, each.for_token.span),
        Expr::Loop(forever) => labelled(&forever.label, forever.loop_token.span),
        Expr::While(repeat) => labelled(&repeat.label, repeat.while_token.span),
        Expr::If(branch) => branch.if_token.span,
        Expr::Let(binding) => binding.let_token.span,
        Expr::Macro(call) => call.mac.path.span(),
        Expr::Match(choice) => choice.match_token.span,
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::Path(syn::ExprPath { qself: None, path, .. })
            if let Some(name) = path.get_ident() =>
        {
            name.span()
        }
        Expr::Unary(unary) => unary.op.span(),
        Expr::Unsafe(block) => block.unsafe_token.span,
        // An outer attribute is two token trees: `#` and its brackets.
        _ => {
            let outer =
                attributes(expr).iter().filter(|one| matches!(one.style, syn::AttrStyle::Outer));
            let mut tokens = expr.to_token_stream().into_iter();
            tokens.nth(2 * outer.count()).map_or_else(|| expr.span(), |token| token.span())
        }
    }
}

fn last_token(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(syn::ExprAssign { right: inner, .. })
        | Expr::Binary(syn::ExprBinary { right: inner, .. })
        | Expr::Closure(syn::ExprClosure { body: inner, .. })
        | Expr::If(syn::ExprIf { else_branch: Some((_, inner)), .. })
        | Expr::Let(syn::ExprLet { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. })
        | Expr::Return(syn::ExprReturn { expr: Some(inner), .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => last_token(inner),
        Expr::Async(syn::ExprAsync { block, .. })
        | Expr::Block(syn::ExprBlock { block, .. })
        | Expr::ForLoop(syn::ExprForLoop { body: block, .. })
        | Expr::If(syn::ExprIf { then_branch: block, .. })
        | Expr::Loop(syn::ExprLoop { body: block, .. })
        | Expr::Unsafe(syn::ExprUnsafe { block, .. })
        | Expr::While(syn::ExprWhile { body: block, .. }) => block.brace_token.span.close(),
        Expr::Call(syn::ExprCall { paren_token, .. })
        | Expr::MethodCall(syn::ExprMethodCall { paren_token, .. })
        | Expr::Paren(syn::ExprParen { paren_token, .. }) => paren_token.span.close(),
        Expr::Index(access) => access.bracket_token.span.close(),
        Expr::Macro(call) => call.mac.delimiter.span().close(),
        Expr::Match(choice) => choice.brace_token.span.close(),
        Expr::Try(attempt) => attempt.question_token.span,
        _ => expr.span(),
    }
}

pub(crate) fn attributes(expr: &Expr) -> &[Attribute] {
    macro_rules! of_any {
        ($($variant:ident)*) => {
            match expr {
                $(Expr::$variant(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    of_any! {
        Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        Group If Index Infer Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference
        Repeat Return Struct Try TryBlock Tuple Unary Unsafe While Yield
    }
}

/// Where something starts, counting its outer attributes.
pub(crate) fn start_with(attributes: &[Attribute], bare_start: usize) -> usize {
    attributes.first().map_or(bare_start, |first| start(first.pound_token.span).min(bare_start))
}

pub(crate) fn macro_range(call: &syn::Macro) -> Range<usize> {
    start(call.path.span())..end(call.delimiter.span().close())
}
