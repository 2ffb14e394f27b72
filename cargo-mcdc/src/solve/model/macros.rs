//! Macro invocations: the standard ones are followed, and any other may do anything.

use super::places::{Moment, Variable};
use super::{Value, Walker, source};
use crate::solve::bits::Terms;
use crate::solve::items::{Scalar, Ty, identifiers};
use mcdc_syntax::site::Extent;
use proc_macro2::TokenStream;
use syn::{Expr, Pat, Token, parse::ParseStream, punctuated::Punctuated};

const PANICS: [&str; 4] = ["panic", "todo", "unimplemented", "unreachable"];
/// These evaluate their arguments at most once, in order, and only look at them.
const PRINTS: &str = "assert_eq assert_ne debug debug_assert_eq debug_assert_ne eprint eprintln \
    error format format_args info print println trace warn";

impl Walker<'_> {
    pub(super) fn invocation(&mut self, invocation: &syn::Macro, is_statement: bool) -> Value {
        let span = syn::spanned::Spanned::span(invocation);
        let name = invocation.path.segments.last().map(|last| last.ident.to_string());
        let name = name.filter(|name| {
            !self.items.macros.claims(name) && self.is_standard(&invocation.path, name)
        });
        let name = name.unwrap_or_default();
        let arguments =
            || invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok();
        match name.as_str() {
            "matches"
                if let Ok((scrutinee, pattern)) = invocation.parse_body_with(matches_arguments) =>
            {
                let (value, declared) = (self.peek(&scrutinee), self.variables.len());
                let matches = self.arm_test(&pattern, value);
                self.variables.truncate(declared);
                Value::boolean(matches)
            }
            "cfg" => {
                let elsewhere = self.result(Ty::BOOL, span, &[]);
                match self.configuration.and_then(|known| known.get(&Extent::of(span))) {
                    Some(&here) => {
                        self.merge(Terms::STRICT, Value::boolean(Terms::truth(here)), elsewhere)
                    }
                    None => elsewhere,
                }
            }
            "assert" if let Some(test) = arguments().and_then(|all| all.into_iter().next()) => {
                let holds = self.test(&test);
                self.assume(holds, Some(source::text(&test)));
                self.unit()
            }
            "debug_assert"
                if let Some(test) = arguments().and_then(|all| all.into_iter().next()) =>
            {
                let (changes, path, holds) = (self.changed.len(), self.path, self.test(&test));
                self.path = path;
                self.forget_since(changes, Moment::After(span));
                self.expect(holds);
                self.unit()
            }
            _ if PANICS.contains(&name.as_str())
                && let Some(arguments) = arguments() =>
            {
                self.print(&arguments, span);
                self.diverge()
            }
            _ if PRINTS.split(' ').any(|known| known == name)
                && let Some(arguments) = arguments() =>
            {
                let from = self.print(&arguments, span);
                if let Some(logger) = arguments.first().filter(|_| !name.contains("assert")) {
                    self.lend(logger, &[]);
                }
                if let (Some(check), [left, right, ..]) = (name.split_once("assert_"), &from[..])
                    && let Some(equal) = self.equal(*left, *right)
                {
                    let holds = self.terms.is(equal, check.1 == "eq");
                    self.expect(holds);
                }
                self.result(if name == "format" { Ty::Str } else { Ty::Unknown }, span, &from)
            }
            "vec" | "write" | "writeln" | "dbg" if let Some(arguments) = arguments() => {
                let mut from = Vec::new();
                self.repeatedly(span, |walker| {
                    from = walker.each(&arguments);
                    arguments.first().into_iter().for_each(|sink| walker.lend(sink, &[]));
                });
                let ty = if name == "vec" {
                    Ty::Sequence(Ty::Unknown.into(), None)
                } else {
                    Ty::Unknown
                };
                self.result(ty, span, &from)
            }
            _ => {
                let from = self.values_named_in(invocation.tokens.clone());
                self.breaks += 1;
                self.forget_all(span);
                // It may return early, for some of the values that it is given.
                let goes_on = self.opaque_term(Scalar::Bool, &from);
                self.assume(goes_on, Some(source::text_at(span)));
                if is_statement {
                    self.shadow(invocation.tokens.clone());
                }
                self.result(Ty::Unknown, span, &from)
            }
        }
    }

    /// Whether this is not some other crate's macro of a standard name, as `anyhow::assert`.
    fn is_standard(&self, path: &syn::Path, name: &str) -> bool {
        let is_harmless = PRINTS.split(' ').any(|known| known == name);
        let home = path.segments.first().filter(|_| path.segments.len() > 1);
        is_harmless
            || home.map_or(!self.items.imports(self.scope, name), |home| {
                home.ident == "std" || home.ident == "core"
            })
    }

    fn print(
        &mut self,
        arguments: &Punctuated<Expr, Token![,]>,
        span: proc_macro2::Span,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        self.repeatedly(span, |walker| {
            let look = |argument: &Expr| match argument {
                Expr::Assign(named) => walker.peek(&named.right),
                _ => walker.peek(argument),
            };
            values = arguments.iter().map(look).collect();
        });
        values
    }

    pub(super) fn values_named_in(&self, tokens: TokenStream) -> Vec<Value> {
        let value_of = |name: &String| {
            self.variables.iter().rfind(|one| one.name == *name).map(|one| one.value)
        };
        identifiers(tokens).iter().filter_map(value_of).collect()
    }

    /// Any name in `tokens` may now be a new variable.
    pub(super) fn shadow(&mut self, tokens: TokenStream) {
        let mut names = identifiers(tokens);
        names.retain(|name| {
            name != "self" && !["Some", "None", "Ok", "Err"].contains(&name.as_str())
        });
        names.sort();
        names.dedup();
        self.shadow_names(names);
    }

    /// Each of `names` may be a new variable, or still the old one.
    pub(super) fn shadow_names(&mut self, names: Vec<String>) {
        for name in names {
            let from = Vec::from_iter(
                self.variables.iter().rfind(|one| one.name == name).map(|one| one.value),
            );
            let value = self.opaque(Ty::Unknown, &from);
            self.variables.push(Variable { doubtful: true, ..Variable::new(name, value, true) });
        }
    }
}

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
