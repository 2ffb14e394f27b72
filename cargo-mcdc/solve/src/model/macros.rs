//! Evaluates macro calls. Standard and logging macros are modelled, and any other may do anything.

use super::places::ChangePoint;
use super::variable::{SymVariable, VariablePlace};
use super::{Assumptions, Interpreter, SymValue, source};
use crate::bits::Terms;
use crate::program::{MacroKind, Scalar, SymType};
use mcdc_source::grammar;
use mcdc_source::tokens::identifiers;
use mcdc_source::{Extent, Known};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Expr;

impl Interpreter<'_> {
    pub(super) fn invocation(&mut self, invocation: &syn::Macro, is_statement: bool) -> SymValue {
        let span = syn::spanned::Spanned::span(invocation);
        let followed = match self.callee(invocation) {
            MacroKind::Standard(name) => self.standard_macro(&name, invocation, span),
            MacroKind::Logs => invocation.parse_body_with(grammar::fields).ok().map(|arguments| {
                self.borrow_arguments(&arguments, span);
                self.unit()
            }),
            MacroKind::Familiar | MacroKind::Unknown => None,
        };
        followed.unwrap_or_else(|| {
            let from = self.values_named_in(invocation.tokens.clone());
            self.breaks += 1;
            self.invalidate_all(span);
            // It may return early, for some of the values that it is given.
            let goes_on = self.opaque_term(Scalar::Bool, &from);
            self.assume(goes_on, Some(source::text_at(span)));
            if is_statement {
                self.declare_by(invocation);
            }
            self.unknown_result(SymType::Unknown, span, &from)
        })
    }

    fn callee(&self, invocation: &syn::Macro) -> MacroKind {
        match self.program.callee(self.scope, &invocation.path) {
            (_, true) if self.assumptions == Assumptions::Conservative => MacroKind::Unknown,
            (callee, _) => callee,
        }
    }

    fn standard_macro(
        &mut self,
        name: &str,
        invocation: &syn::Macro,
        span: Span,
    ) -> Option<SymValue> {
        if name == "matches" {
            let (scrutinee, _, pattern, _) = invocation.parse_body_with(grammar::matches).ok()?;
            let (value, declared) = (self.peek(&scrutinee), self.variables.len());
            let matches = self.arm_test(&pattern, value);
            self.variables.truncate(declared);
            return Some(SymValue::boolean(matches));
        }
        if name == "cfg" {
            let elsewhere = self.constant_result(SymType::BOOL, span);
            let here = self.cfg_values.and_then(|known| known.get(&Extent::of(span)));
            let here = here.map(|&here| SymValue::boolean(Terms::truth(here)));
            return Some(
                here.map_or(elsewhere, |here| self.merge(Terms::TEST_BUILD, here, elsewhere)),
            );
        }
        if Known::of("std", name) == Some(Known::Quotes) {
            return Some(self.constant_result(SymType::Unknown, span));
        }
        let arguments = invocation.parse_body_with(grammar::expressions).ok()?;
        Some(match (name, &arguments[..]) {
            ("assert" | "debug_assert", [test, message @ ..]) => {
                let (changes, before, holds) =
                    (self.changed.len(), (self.path, self.diverged), self.boolean_test(test));
                if !message.iter().all(is_literal) {
                    self.borrow_arguments(message, span);
                }
                if name == "assert" {
                    self.assume(holds, Some(source::text(test)));
                } else {
                    (self.path, self.diverged) = before;
                    self.invalidate_since(changes, ChangePoint::After(span));
                    self.debug_require(holds);
                }
                self.unit()
            }
            ("assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne", [_, _, ..]) => {
                let values = self.borrow_arguments(&arguments, span);
                if let Some(equal) = self.equal(values[0], values[1]) {
                    let holds = self.terms.is(equal, name.ends_with("eq"));
                    let [left, right] = [&arguments[0], &arguments[1]].map(source::span);
                    let symbolic = self.condition_since(self.path, self.fixed.len(), holds);
                    self.record(source::join(left, right), symbolic);
                    self.debug_require(holds);
                }
                self.unit()
            }
            _ if Known::of("std", name) == Some(Known::Diverges) => {
                self.borrow_arguments(&arguments, span);
                self.diverge()
            }
            ("eprint" | "eprintln" | "format" | "format_args" | "print" | "println", _) => {
                let from = self.borrow_arguments(&arguments, span);
                self.unknown_result(
                    if name == "format" { SymType::Str } else { SymType::Unknown },
                    span,
                    &from,
                )
            }
            ("write" | "writeln", [sink, Expr::Lit(format), values @ ..])
                if let Some(result) = self.write_to_buffer(sink, &format.lit, values, span) =>
            {
                result
            }
            ("vec", []) if self.follows_calls() => {
                self.empty(SymType::Sequence(SymType::Unknown.into(), None))
            }
            ("vec" | "write" | "writeln" | "dbg", _) => {
                let mut from = Vec::new();
                self.walk_repeated(span, |this| {
                    from = this.each((0..arguments.len()).map(|k| argument_value(&arguments, k)));
                    if let Some(sink) = arguments.first().filter(|_| name.starts_with("write")) {
                        this.borrow_mutably(sink, &[]);
                    }
                });
                let elements = SymType::Sequence(SymType::Unknown.into(), None);
                self.unknown_result(
                    if name == "vec" { elements } else { SymType::Unknown },
                    span,
                    &from,
                )
            }
            _ => return None,
        })
    }

    /// Walks arguments that are only borrowed, in any order, and perhaps not at all.
    fn borrow_arguments(&mut self, arguments: &[Expr], span: Span) -> Vec<SymValue> {
        let mut values = Vec::new();
        self.walk_repeated(span, |this| {
            let path = this.path;
            let borrow = |k| {
                this.path = path;
                this.peek(argument_value(arguments, k))
            };
            values = (0..arguments.len()).map(borrow).collect();
        });
        values
    }

    pub(super) fn values_named_in(&self, tokens: TokenStream) -> Vec<SymValue> {
        let value_of = |name: &String| {
            self.variables.iter().rfind(|one| one.name == *name).map(|one| one.value)
        };
        identifiers(tokens).iter().filter_map(value_of).collect()
    }

    /// A macro may declare any name that it is given, and a procedural one any name at all.
    pub(super) fn declare_by(&mut self, invocation: &syn::Macro) {
        let mut names = identifiers(invocation.tokens.clone());
        if self.assumptions == Assumptions::Conservative
            && (self.callee(invocation) == MacroKind::Unknown
                || self.program.items.expansion(self.scope, invocation.to_token_stream()).foreign)
        {
            names.extend(self.variables.iter().map(|one| one.name.clone()));
        }
        self.shadow(names);
    }

    /// Declares each of `names` as a variable that may be new, or may still be the outer one.
    pub(super) fn shadow(&mut self, mut names: Vec<String>) {
        names.retain(|name| !["self", "Some", "None", "Ok", "Err"].contains(&name.as_str()));
        names.sort();
        names.dedup();
        for name in names {
            let old = self.variables.iter().rfind(|one| one.name == name);
            let from = Vec::from_iter(old.map(|one| one.value));
            let value = self.opaque(SymType::Unknown, &from);
            self.variables
                .push(SymVariable { may_alias_outer: true, ..SymVariable::new(name, value, true) });
            self.escape(&VariablePlace::whole(self.variables.len() - 1));
        }
    }
}

/// The expression that a macro evaluates for its argument at this `position`.
fn argument_value(arguments: &[Expr], position: usize) -> &Expr {
    let may_be_format = |it: &Expr| is_literal(it) || matches!(it, Expr::Macro(_));
    match &arguments[position] {
        // After the format string, `name = value` is a named argument and not an assignment.
        Expr::Assign(named) if arguments[..position].iter().any(may_be_format) => &named.right,
        other => other,
    }
}

fn is_literal(argument: &Expr) -> bool {
    matches!(argument, Expr::Lit(_))
}
