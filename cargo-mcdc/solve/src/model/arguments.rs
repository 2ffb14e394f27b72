//! Parses the arguments of the macros that the model follows.

use syn::{Expr, Ident, Pat, Token, ext::IdentExt, parse::ParseStream, punctuated::Punctuated};

/// The two arguments of `matches!`, with any guard as part of the pattern.
pub fn matches_arguments(input: ParseStream<'_>) -> syn::Result<(Expr, Pat)> {
    let (scrutinee, _) = (input.parse()?, input.parse::<Token![,]>()?);
    let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
    if let Some(if_token) = input.parse()? {
        let (pat, guard) = (pattern.into(), input.parse()?);
        pattern = Pat::Guard(syn::PatGuard { attrs: Vec::new(), pat, if_token, guard });
    }
    input.parse::<Option<Token![,]>>()?;
    Ok((scrutinee, pattern))
}

/// Expressions with commas between them, or a semicolon as in `vec![0; n]`.
pub fn list_arguments(input: ParseStream<'_>) -> syn::Result<Vec<Expr>> {
    let mut arguments = Vec::new();
    while !input.is_empty() {
        arguments.push(input.parse()?);
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(arguments)
}

/// The expressions in such as `target: "bus", port.id = %id, ?state; "sent {}", n`.
pub fn log_arguments(input: ParseStream<'_>) -> syn::Result<Vec<Expr>> {
    let mut arguments = Vec::new();
    while !input.is_empty() {
        let sign = input.cursor().punct().map(|(sign, _)| sign.as_char());
        if sign.is_some_and(|sign| ",;%?=:".contains(sign)) && !input.peek(Token![::]) {
            input.parse::<proc_macro2::Punct>()?;
        } else if field_name(&input.fork()).is_ok() {
            field_name(input)?;
        } else {
            arguments.push(input.parse()?);
        }
    }
    Ok(arguments)
}

fn field_name(input: ParseStream<'_>) -> syn::Result<()> {
    if input.parse::<Option<syn::LitStr>>()?.is_none() {
        Punctuated::<_, Token![.]>::parse_separated_nonempty_with(input, Ident::parse_any)?;
    }
    let is_named = (input.peek(Token![=]) && !input.peek(Token![==]))
        || (input.peek(Token![:]) && !input.peek(Token![::]));
    if is_named { Ok(()) } else { Err(input.error("expected `=` or `:`")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse::Parser;

    #[test]
    fn a_log_has_values_behind_its_names_and_sigils() {
        let text =
            r#"target: "bus", port.id = %id, ?state, "a b" = n == 1, k:? = ::m::f(); "{}", x"#;
        let found = log_arguments.parse_str(text).unwrap();
        let found = Vec::from_iter(found.iter().map(super::super::text));
        assert_eq!(found, ["\"bus\"", "id", "state", "n == 1", "::m::f()", "\"{}\"", "x"]);
    }
}
