//! An expression with holes for its operands and for the types that it mentions.

use crate::source::Speller;
use crate::types::Ty;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Expr;

/// A call of this stands for `.await`, or for whatever runs a future in its place.
pub const AWAIT: &str = "__mcdc_await";

/// In the tokens, `_0` is the first operand and `_all` is all of them. `T0` is the first of
/// `mentions` as a type, `P0` is the same as the start of a path, and `N0` is its bare name.
#[derive(Clone)]
pub struct Template {
    /// Kept as text, since the search shares operations between threads, which tokens do not allow.
    tokens: String,
    pub mentions: Vec<Ty>,
}

impl Template {
    pub fn new(tokens: TokenStream, mentions: impl IntoIterator<Item = Ty>) -> Self {
        Self { tokens: tokens.to_string(), mentions: mentions.into_iter().collect() }
    }

    /// Whether the first operand's type decides which method is called.
    pub fn has_receiver(&self) -> bool {
        let call = self.tokens.trim_start_matches(AWAIT).trim_start_matches([' ', '(']);
        let is_formatted = ["format ! (", "format_args ! ("].iter().any(|it| call.contains(it));
        is_formatted || ["_0 . ", "P1 :: "].iter().any(|start| call.starts_with(start))
    }

    /// Fills in the operands, and leaves the holes for types open.
    pub fn with_operands(&self, operands: &[TokenStream]) -> TokenStream {
        let tokens = self.tokens.parse().unwrap_or_default();
        self.fill_within(tokens, None, operands).unwrap_or_default()
    }

    /// `None` if the speller's module cannot name a type.
    pub fn fill(&self, speller: &Speller<'_>, operands: &[TokenStream]) -> Option<TokenStream> {
        self.fill_within(self.tokens.parse().ok()?, Some(speller), operands)
    }

    fn fill_within(
        &self,
        tokens: TokenStream,
        speller: Option<&Speller<'_>>,
        operands: &[TokenStream],
    ) -> Option<TokenStream> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is = |token: Option<&TokenTree>, symbol| matches!(token, Some(TokenTree::Punct(p)) if p.as_char() == symbol);
        let mut filled: Vec<TokenStream> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (at.checked_sub(1).map(|at| &tokens[at]), tokens.get(at + 1));
            let word =
                if let TokenTree::Ident(word) = token { word.to_string() } else { String::new() };
            let is_field = is(after, ':') && !is(tokens.get(at + 2), ':');
            let hole = word
                .split_at_checked(1)
                .and_then(|(kind, number)| Some((kind, number.parse::<usize>().ok()?)));
            let next = match (token, hole.filter(|_| !is_field)) {
                (TokenTree::Group(group), _) => {
                    let inner = self.fill_within(group.stream(), speller, operands)?;
                    Group::new(group.delimiter(), inner).into_token_stream()
                }
                (_, Some(("T" | "P" | "N", _))) if speller.is_none() => token.to_token_stream(),
                (_, Some(("T", index))) => speller?.ty(self.mentions.get(index)?)?,
                (_, Some(("P", index))) => speller?.path(self.mentions.get(index)?)?,
                (_, Some(("N", index))) => speller?.item(self.mentions.get(index)?.path())?,
                (_, Some(("_", index))) => {
                    let operand = operands.get(index)?;
                    let is_indexed = matches!(after, Some(TokenTree::Group(g)) if g.delimiter() == Delimiter::Bracket);
                    if is_indexed || (is(after, '.') && !is(tokens.get(at + 2), '.')) {
                        parenthesized(referent(operand).as_ref().unwrap_or(operand))
                    } else if let Some(referent) = referent(operand).filter(|_| is(before, '*')) {
                        filled.pop();
                        parenthesized(&referent)
                    } else if is_split(operand, before, after) {
                        quote!((#operand))
                    } else if let [.., field, _] = &filled[..]
                        && is(before, ':')
                        && field.to_string() == operand.to_string()
                    {
                        // A field and its value have one name.
                        filled.pop();
                        continue;
                    } else {
                        operand.clone()
                    }
                }
                _ if word == "_all" => quote!(#(#operands),*),
                _ => token.to_token_stream(),
            };
            filled.push(next);
        }
        Some(filled.into_iter().collect())
    }
}

/// Whether an operator beside `operand` could bind more tightly than one within it.
fn is_split(operand: &TokenStream, before: Option<&TokenTree>, after: Option<&TokenTree>) -> bool {
    let sign = |token: Option<&TokenTree>| match token {
        Some(TokenTree::Punct(it)) if "+-*/%&|^<>!".contains(it.as_char()) => Some(it.as_char()),
        _ => None,
    };
    let Some(outer) = sign(before).or(sign(after)) else { return false };
    // A union of flags is the same in any order.
    syn::parse2::<syn::ExprBinary>(operand.clone())
        .is_ok_and(|inner| outer != '|' || !matches!(inner.op, syn::BinOp::BitOr(_)))
}

/// The `x` of `&x` or `&mut x`.
pub fn referent(expression: &TokenStream) -> Option<TokenStream> {
    Some(syn::parse2::<syn::ExprReference>(expression.clone()).ok()?.expr.into_token_stream())
}

/// Adds parentheses if a method call on `expression` would otherwise apply to only a part of it.
pub fn parenthesized(expression: &TokenStream) -> TokenStream {
    match syn::parse2(expression.clone()) {
        Ok(
            Expr::Unary(_) | Expr::Binary(_) | Expr::Range(_) | Expr::Cast(_) | Expr::Reference(_),
        ) => {
            quote!((#expression))
        }
        _ => expression.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operand_keeps_its_own_operator() {
        let filled = |tokens| {
            let operands = [quote!(A | B), quote!(C)];
            Template::new(tokens, []).with_operands(&operands).to_string()
        };
        assert_eq!(filled(quote!(_0 & _1)), "(A | B) & C");
        assert_eq!(filled(quote!(!_0)), "! (A | B)");
        assert_eq!(filled(quote!(_1 | _0)), "C | A | B");
        assert_eq!(filled(quote!(f(_0, _1))), "f (A | B , C)");
    }
}
