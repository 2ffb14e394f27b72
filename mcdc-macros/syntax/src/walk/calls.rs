//! Macro calls: enters the arguments that are sure to be plain code, and lists the rest.

use super::{Context, Walker};
use crate::macros::{Captured, Definition, Known, Treatment};
use crate::patterns::METAVARIABLE;
use crate::site::Cause;
use crate::spans::{self, last_segment};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;
use std::rc::Rc;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{Expr, Stmt, Token};

enum Callee {
    Known(Known),
    Own(Rc<Definition>),
    /// Named in the setting `macros.enter`.
    Trusted,
    Foreign,
}

impl Walker {
    fn callee(&self, call: &syn::Macro) -> Callee {
        let name = last_segment(&call.path);
        if self.options.ignore.contains(&name) {
            return Callee::Known(Known::Quotes);
        } else if self.options.enter.contains(&name) {
            return Callee::Trusted;
        }
        let known = Known::named(&name);
        let root = call.path.segments[0].ident.to_string().replace(METAVARIABLE, "");
        let own = if call.path.segments.len() > 1 {
            self.survey
                .definition(&name)
                .filter(|_| ["crate", "self", "super"].contains(&root.as_str()))
        } else {
            // The prelude wins over a macro that is neither in textual scope nor imported.
            let by_path = || {
                self.survey
                    .definition(&name)
                    .filter(|_| known.is_none() || self.survey.imported.contains(&name))
            };
            self.macros_in_scope.iter().rfind(|own| own.name == name).cloned().or_else(by_path)
        };
        own.map(Callee::Own).or(known.map(Callee::Known)).unwrap_or(Callee::Foreign)
    }

    pub(super) fn is_standard(&self, call: &syn::Macro, name: &str) -> bool {
        last_segment(&call.path) == name && matches!(self.callee(call), Callee::Known(_))
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) {
        let (name, tokens) =
            (last_segment(&call.path).replace(METAVARIABLE, "$"), call.tokens.clone());
        match self.callee(call) {
            Callee::Known(Known::Asserts | Known::Quotes) => {}
            Callee::Known(Known::Evaluates) => match expressions.parse2(tokens.clone()) {
                Ok(arguments) => self.statements(&arguments),
                Err(_) => self.arguments(tokens, &name),
            },
            Callee::Known(Known::Include) => self.include(call),
            Callee::Known(Known::LazyStatics) if let Ok(all) = statics.parse2(tokens.clone()) => {
                all.iter().for_each(|(attributes, value)| self.lazy_initialiser(attributes, value));
            }
            Callee::Known(Known::Matches) if self.matches(call) => {}
            Callee::Known(Known::Try) if let Ok(operand) = syn::parse2::<Expr>(tokens.clone()) => {
                self.tried(
                    &operand,
                    spans::macro_range(call).start..spans::end(call.bang_token.span),
                );
            }
            Callee::Known(Known::Selects) if let Some(branches) = branches(&tokens) => {
                self.select(branches, &name)
            }
            Callee::Trusted => self.handed_over(|this| this.arguments(tokens, &name)),
            Callee::Own(own)
                if let Some(arguments) =
                    own.arguments(&tokens, &|name| self.survey.definition(name)) =>
            {
                let change = |context: &mut Context| context.compile_time &= !own.may_defer();
                self.within(change, |this| {
                    for (argument, treatment) in arguments {
                        this.own_argument(argument, treatment, &name);
                    }
                });
            }
            _ => self.opaque(&name, |this| this.arguments(tokens, &name)),
        }
    }

    fn lazy_initialiser(&mut self, attributes: &[syn::Attribute], value: &Expr) {
        self.attributed(attributes, |this| {
            this.within(|context| context.enter_body(false), |this| this.visit_expr(value));
        });
    }

    fn own_argument(&mut self, argument: Captured, treatment: Treatment, name: &str) {
        let walk = |this: &mut Self| match argument {
            Captured::Statement(statement) => this.statements(&[*statement]),
            Captured::Tokens(tokens) => this.arguments(tokens, name),
        };
        match treatment {
            Treatment::Enter => self.handed_over(walk),
            Treatment::Opaque => self.opaque(name, walk),
            // Still walked, so that the files of its modules are known for what they are.
            Treatment::Skip => self
                .within(|context| context.reach = context.reach.max(crate::cfg::Reach::Test), walk),
        }
    }

    /// Walks code that a macro may discard, or put in a function or closure of its own.
    fn handed_over(&mut self, walk: impl FnOnce(&mut Self)) {
        let change = |context: &mut Context| {
            context.may_be_discarded();
            context.declarations = None;
        };
        self.within(change, |this| this.binding(walk));
    }

    fn opaque(&mut self, name: &str, walk: impl FnOnce(&mut Self)) {
        let reason = format!(
            "`{name}!` may depend on the exact tokens of its arguments; move the decision out of the \
            call, or name `{name}` in `macros.enter` or `macros.ignore` in mcdc.toml"
        );
        let change = |context: &mut Context| {
            context.barrier.get_or_insert((Cause::Macro, reason.into()));
            // Even in a constant, the macro may put its arguments in a closure.
            context.compile_time = false;
        };
        self.within(change, |this| this.binding(walk));
    }

    /// Walks a list of expressions, or of statements and items.
    fn arguments(&mut self, tokens: TokenStream, name: &str) {
        // Statements come first: `let x = a && b` and `if a {} *p` also parse as expressions.
        match syn::Block::parse_within
            .parse2(tokens.clone())
            .or_else(|_| expressions.parse2(tokens.clone()))
        {
            Ok(statements) => self.statements(&statements),
            Err(_) => {
                let reason = format!(
                    "the arguments of `{name}!` are not plain Rust; move the decision out of the call"
                );
                self.list_unparsed(tokens, Cause::Macro, &reason);
            }
        }
    }

    fn statements(&mut self, statements: &[Stmt]) {
        if self.surveying && self.context.reach == crate::cfg::Reach::Product {
            let items = statements.iter().filter_map(|one| {
                if let Stmt::Item(item) = one { Some(item.clone()) } else { None }
            });
            self.survey.learn_items(self.context.home(), &items.collect::<Vec<_>>());
        }
        statements.iter().for_each(|statement| self.statement(statement, None));
    }

    /// Walks the branches of `cfg_if!` or `cfg_select!`, of which the first that holds is compiled.
    fn select(&mut self, branches: Vec<(TokenStream, TokenStream)>, name: &str) {
        let mut earlier = Vec::new();
        for (predicate, code) in branches {
            let reach = self.reach_if(&quote!(all(#predicate, not(any(#(#earlier),*)))));
            self.within(
                |context| context.reach = context.reach.max(reach),
                |this| this.arguments(code, name),
            );
            earlier.push(predicate);
        }
    }
}

/// Expressions that commas or semicolons separate.
fn expressions(input: ParseStream) -> syn::Result<Vec<Stmt>> {
    let mut statements = Vec::new();
    while !input.is_empty() {
        statements.push(Stmt::Expr(input.parse()?, None));
        if !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
            input.parse::<Token![;]>()?;
        }
    }
    Ok(statements)
}

/// The attributes and the initialiser of each `static NAME: Type = value;`, with or without `ref`.
fn statics(input: ParseStream) -> syn::Result<Vec<(Vec<syn::Attribute>, Expr)>> {
    let mut statics = Vec::new();
    while !input.is_empty() {
        let attributes = input.call(syn::Attribute::parse_outer)?;
        input.parse::<syn::Visibility>()?;
        input.parse::<Token![static]>()?;
        input.parse::<syn::PatType>()?;
        input.parse::<Token![=]>()?;
        statics.push((attributes, input.parse()?));
        input.parse::<Option<Token![;]>>()?;
    }
    Ok(statics)
}

/// The predicate and the code of each branch, in the syntax of either macro.
fn branches(tokens: &TokenStream) -> Option<Vec<(TokenStream, TokenStream)>> {
    let branch = |input: ParseStream| {
        input.parse::<Option<Token![else]>>()?;
        let mut predicate = quote!(true);
        if input.parse::<Option<Token![if]>>()?.is_some() {
            let attribute = input
                .call(syn::Attribute::parse_outer)?
                .pop()
                .ok_or_else(|| input.error("no `cfg`"))?;
            let tokens = &attribute.meta.require_list()?.tokens;
            predicate = quote!(all(#tokens));
        } else if !input.peek(syn::token::Brace) {
            if input.parse::<Option<Token![_]>>()?.is_none() {
                predicate = TokenStream::new();
                while !input.peek(Token![=>]) {
                    predicate.extend([input.parse::<TokenTree>()?]);
                }
            }
            input.parse::<Token![=>]>()?;
        }
        let code = match input.cursor().group(Delimiter::Brace) {
            Some((inside, ..)) => input.parse::<TokenTree>().map(|_| inside.token_stream())?,
            None => input.parse::<Expr>().map(|expr| quote!(#expr))?,
        };
        input.parse::<Option<Token![,]>>()?;
        Ok((predicate, code))
    };
    let all = |input: ParseStream| {
        std::iter::from_fn(|| (!input.is_empty()).then(|| branch(input))).collect()
    };
    all.parse2(tokens.clone()).ok()
}
