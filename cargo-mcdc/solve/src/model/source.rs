//! The span and the source text of an expression.

use proc_macro2::Span;
use syn::{BinOp, Expr, spanned::Spanned};

/// Like [`Spanned::span`], but faster: that prints every token of an expression to find its ends.
pub fn span(expression: &Expr) -> Span {
    join(first(expression), last(expression))
}

pub fn join(first: Span, last: Span) -> Span {
    first.join(last).unwrap_or(first)
}

fn first(expression: &Expr) -> Span {
    match expression {
        Expr::Binary(syn::ExprBinary { left: inner, .. })
        | Expr::Call(syn::ExprCall { func: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: inner, .. })
        | Expr::Try(syn::ExprTry { expr: inner, .. }) => first(inner),
        Expr::Let(test) => test.let_token.span,
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::Path(path) if let Some(name) = path.path.get_ident() => name.span(),
        other => other.span(),
    }
}

fn last(expression: &Expr) -> Span {
    match expression {
        Expr::Binary(syn::ExprBinary { right: inner, .. })
        | Expr::Let(syn::ExprLet { expr: inner, .. }) => last(inner),
        Expr::Call(syn::ExprCall { paren_token, .. })
        | Expr::MethodCall(syn::ExprMethodCall { paren_token, .. })
        | Expr::Paren(syn::ExprParen { paren_token, .. }) => paren_token.span.close(),
        Expr::Field(field) => field.member.span(),
        Expr::Index(index) => index.bracket_token.span.close(),
        Expr::Lit(literal) => literal.lit.span(),
        Expr::Try(attempt) => attempt.question_token.span,
        Expr::Path(path) if let Some(name) = path.path.get_ident() => name.span(),
        other => other.span(),
    }
}

/// The source, on one line.
pub fn text_at(span: Span) -> String {
    let text = span.source_text().unwrap_or_default();
    let text = mcdc_source::without_comments(&text);
    let lines = text.lines().map(str::trim);
    lines.fold(String::new(), |mut text, line| {
        let runs_on = text.is_empty() || text.ends_with('(') || line.starts_with(['.', ')']);
        text.extend((!runs_on).then_some(' '));
        text + line
    })
}

pub fn text(expression: &Expr) -> String {
    text_at(span(expression))
}

pub fn text_of(node: &impl Spanned) -> String {
    text_at(node.span())
}

/// Rust text for a test being false, and for its being true.
pub fn outcomes(test: &Expr) -> [String; 2] {
    let negated = match test {
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(_), expr, .. }) => text(expr),
        Expr::Let(test) => format!("!{}", matching(&test.expr, &test.pat)),
        Expr::Binary(syn::ExprBinary {
            left,
            op: op @ (BinOp::Eq(_) | BinOp::Ne(_)),
            right,
            ..
        }) => {
            let opposite = if matches!(op, BinOp::Eq(_)) { "!=" } else { "==" };
            format!("{} {opposite} {}", text(left), text(right))
        }
        Expr::Binary(_) => format!("!({})", text(test)),
        _ => format!("!{}", text(test)),
    };
    [negated, text(test)]
}

pub fn matching(value: &Expr, pattern: &syn::Pat) -> String {
    format!("matches!({}, {})", text(value), text_of(pattern))
}
