//! The `?` operator, and whether its error type can have values.
//!
//! A probe reports whether the error type has values in the instance that ran. That speaks for all
//! instances only where the source shows that none can differ, which [`Errors`] keeps track of.

use super::Walker;
use super::register::Candidate;
use crate::entry::Content;
use crate::patterns::is_uninhabited;
use crate::spans;
use mcdc_run::site::{Kind, Role};
use mcdc_source::Extent;
use mcdc_source::items::Certainty;
use mcdc_source::tokens::{last_segment, segments_of, unraw};
use quote::ToTokens;
use std::ops::Range;
use syn::visit::Visit;
use syn::{Expr, GenericArgument, Generics, PathArguments, TypeParamBound, WherePredicate};

impl Walker {
    pub(super) fn question_mark(&mut self, attempt: &syn::ExprTry) {
        self.tried(&attempt.expr, attempt.question_token.span.byte_range());
    }

    /// `operator` is the `?`, or the `try!` that stands for one.
    pub(super) fn tried(&mut self, operand: &Expr, operator: Range<usize>) {
        let range = spans::range(operand);
        let whole = range.start.min(operator.start)..range.end.max(operator.end);
        let crosses_seam = self.crosses_seam(&range) || self.crosses_seam(&whole);
        self.note_code();
        let id = self.identify(Kind::Try.name(), &whole);
        let candidate = Candidate { id, kind: Kind::Try, range: operator, width: 1, crosses_seam };
        let Some(probe) = self.measure_lone(&candidate, |_| role_of_tried(operand)) else {
            return self.visit_expr(operand);
        };
        let instances_agree = self.instances_agree();
        if let Some(Content::Decision(_, decoding)) =
            self.found.entries.last_mut().map(|entry| &mut entry.content)
        {
            decoding.one_instance_speaks_for_all = instances_agree;
        }
        // The second bit says that the error type has no values.
        let probe = probe.with_width(2);
        let call = [format!("{}::Tried::tried(", probe.runtime), format!(",{})", probe.argument())];
        self.wrap(range, call, id, |this| this.visit_expr(operand));
    }

    fn instances_agree(&self) -> bool {
        let context = &self.context;
        // A macro may make several copies, and tests may have other types than the product has.
        let is_single = !context.in_macro && context.twins.is_empty();
        let is_as_written = context.discarder.is_none() && !self.survey.differs_in_tests;
        is_single
            && (context.errors.are_impossible || (context.errors.is_concrete && is_as_written))
    }

    /// Enters an `impl` with these items, or a function.
    pub(super) fn enter_generics(&mut self, generics: &Generics, items: &[syn::ImplItem]) {
        let mut empty = self.context.errors.empty.to_vec();
        let parameters = generics.type_params().map(|one| (unraw(&one.ident), &one.bounds));
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let clauses = clauses.filter_map(|clause| match clause {
            WherePredicate::Type(one) => {
                Some((one.bounded_ty.to_token_stream().to_string(), &one.bounds))
            }
            _ => None,
        });
        for (owner, bounds) in parameters.chain(clauses) {
            let arguments = bounds.iter().flat_map(|bound| match bound {
                TypeParamBound::Trait(bound) => last_arguments(&bound.path),
                _ => Vec::new(),
            });
            empty.extend(arguments.filter_map(|argument| match argument {
                GenericArgument::AssocType(one) if self.has_no_values(&one.ty) => {
                    Some([owner.clone(), unraw(&one.ident)])
                }
                _ => None,
            }));
        }
        empty.extend(items.iter().filter_map(|item| match item {
            syn::ImplItem::Type(one) if one.attrs.is_empty() && self.has_no_values(&one.ty) => {
                Some(["Self".to_owned(), unraw(&one.ident)])
            }
            _ => None,
        }));
        let errors = &mut self.context.errors;
        errors.is_concrete &= generics.params.len() == generics.lifetimes().count();
        errors.empty = empty.into();
    }

    pub(super) fn enter_signature(&mut self, signature: &syn::Signature) {
        struct Anonymous(bool);
        impl Visit<'_> for Anonymous {
            fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
                self.0 = true;
            }
        }
        let mut anonymous = Anonymous(false);
        signature.inputs.iter().for_each(|input| anonymous.visit_fn_arg(input));
        self.enter_generics(&signature.generics, &[]);
        self.context.errors.is_concrete &= !anonymous.0;
        self.context.errors.are_impossible = match &signature.output {
            syn::ReturnType::Type(_, result) if let syn::Type::Path(result) = &**result => {
                last_segment(&result.path) == "Result"
                    && matches!(last_arguments(&result.path)[..],
                        [_, GenericArgument::Type(error)] if self.has_no_values(error))
            }
            _ => false,
        };
    }

    fn has_no_values(&self, declared: &syn::Type) -> bool {
        let syn::Type::Path(syn::TypePath { qself: None, path, .. }) = declared else {
            return matches!(declared, syn::Type::Never(_));
        };
        let (segments, context) = (segments_of(path), &self.context);
        let is_named_empty = |last: &syn::PathSegment| {
            let scope = self.items.scope_at(context.home(), Extent::of(last.ident.span()));
            let ty = scope.map(|scope| self.items.type_of(scope, declared, Certainty::Likely));
            ty.is_some_and(|ty| is_uninhabited(&self.items, &ty))
        };
        self.is_counting()
            && (context.errors.empty.iter().any(|known| *known == segments[..])
                || path.segments.last().is_some_and(is_named_empty))
    }
}

fn last_arguments(path: &syn::Path) -> Vec<&GenericArgument> {
    match path.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
        _ => Vec::new(),
    }
}

/// `Err(error)?` is a way to write `return`, and can never go on.
fn role_of_tried(operand: &Expr) -> Role {
    let is_named = |expr: &Expr, name| matches!(expr, Expr::Path(one) if one.path.is_ident(name));
    match operand {
        Expr::Call(call) if is_named(&call.func, "Err") => Role::Constant(Some(false)),
        _ if is_named(operand, "None") => Role::Constant(Some(false)),
        _ => Role::Ordinary,
    }
}
