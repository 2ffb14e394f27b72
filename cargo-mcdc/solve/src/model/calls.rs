//! Evaluates constants, constructors and calls. A call that is not followed gives an unknown value.

use super::activation::CallTarget;
use super::places::{ChangePoint, member_name};
use super::value::ValueAccess;
use super::{Assumptions, Interpreter, ObjectOrigin, ObjectPart, SymValue, ValueShape, source};
use crate::bits::{Terms, float_bits};
use crate::program::{Scalar, SureMeaning, SymType};
use mcdc_source::attributes::has_active_attribute;
use mcdc_source::items::{DefId, DefKind, Namespace};
use proc_macro2::Span;
use quote::ToTokens;
use std::mem::{replace, take};
use syn::{Expr, ext::IdentExt, spanned::Spanned};

impl Interpreter<'_> {
    /// The value of a path that does not name a variable.
    pub(super) fn named(&mut self, path: &syn::ExprPath) -> SymValue {
        let known = path.qself.is_none().then(|| self.constant_at(&path.path)).flatten();
        known.unwrap_or_else(|| self.unknown_result(SymType::Unknown, path.span(), &[]))
    }

    fn constant_at(&mut self, path: &syn::Path) -> Option<SymValue> {
        if let Some((ty, Some(index))) = self.constructed(path, Namespace::Value) {
            let is_unit = self.program.variant(&ty, index)?.fields.is_empty();
            return is_unit.then(|| self.variant(ty, index, Vec::new()));
        }
        if let Some((SymType::Scalar(scalar), name)) = self.program.associated(self.scope, path) {
            return self.primitive_constant(scalar, &name);
        }
        let id = self.definition(path)?;
        if let DefKind::Constant(ty, _) = &self.program.items.get(id).kind
            && !self.program.has_one_value(self.scope, path, id)
        {
            let ty = self.program.type_of(self.program.items.get(id).scope, ty);
            return Some(self.constant_result(ty, path.span()));
        }
        let value = self.constant(id, path.span())?;
        self.fixed.push(source::text_of(path));
        Some(value)
    }

    /// The constant or function that `path` names, in a module or in an `impl`.
    fn definition(&self, path: &syn::Path) -> Option<DefId> {
        match self.program.resolve(self.scope, path, Namespace::Value) {
            SureMeaning::Defined(id) => Some(id),
            _ => self
                .program
                .associated(self.scope, path)
                .and_then(|(ty, name)| self.program.member(&ty, &name)),
        }
    }

    pub(super) fn constant(&mut self, id: DefId, span: Span) -> Option<SymValue> {
        let definition = self.program.items.get(id);
        let DefKind::Constant(ty, written) = &definition.kind else { return None };
        if let Some(&known) = self.constants.get(&id) {
            return known;
        }
        self.constants.insert(id, None);
        let ty = self.program.type_of(definition.scope, ty);
        let computed = written.as_deref().filter(|written| {
            !definition.conditional
                && (is_simple(written)
                    || (self.follows_calls() && matches!(written, Expr::Call(_))))
                && !has_active_attribute(written.to_token_stream())
        });
        let value = computed.map(|written| {
            let scope = replace(&mut self.scope, definition.scope);
            let outer =
                (scope, take(&mut self.variables), self.function.take(), self.path, self.diverged);
            let (is_dry_run, changes, named) =
                (replace(&mut self.is_dry_run, true), self.changed.len(), self.fixed.len());
            let only_learns_changes = take(&mut self.only_learns_changes);
            let value = self.expression(written);
            (self.scope, self.variables, self.function, self.path, self.diverged) = outer;
            (self.is_dry_run, self.only_learns_changes) = (is_dry_run, only_learns_changes);
            self.changed.truncate(changes);
            self.fixed.truncate(named);
            value
        });
        let value = match value.filter(|&value| self.type_of(value) != SymType::Unknown) {
            Some(value) => self.coerce(value, &ty),
            None => self.constant_result(ty, span),
        };
        self.constants.insert(id, Some(value));
        Some(value)
    }

    /// An associated constant of a primitive type.
    fn primitive_constant(&mut self, scalar: Scalar, name: &str) -> Option<SymValue> {
        let bits = match (scalar, name) {
            (Scalar::Int(int), "MAX") => int.max_bits(),
            (Scalar::Int(int), "MIN") => int.min_bits(),
            (Scalar::Int(int), "BITS") if int.least_width == int.width => {
                let bits = self.terms.constant(int.width.into(), 32);
                return Some(SymValue::integer(bits, crate::program::Int::U32));
            }
            (Scalar::Char, "MAX") => char::MAX.into(),
            (Scalar::Float(width), _) => {
                let of_width =
                    |single: f32, double: f64| if width == 32 { single.into() } else { double };
                let value = match name {
                    "MAX" => of_width(f32::MAX, f64::MAX),
                    "MIN" => of_width(f32::MIN, f64::MIN),
                    "EPSILON" => of_width(f32::EPSILON, f64::EPSILON),
                    "INFINITY" => f64::INFINITY,
                    "NEG_INFINITY" => f64::NEG_INFINITY,
                    "NAN" => f64::NAN,
                    _ => return None,
                };
                float_bits(value, width)
            }
            _ => return None,
        };
        let mut term = self.terms.constant(bits, scalar.width());
        if let Scalar::Int(int) = scalar {
            term = self.unless_narrower(term, Terms::truth(bits == 0), &[term], int);
        }
        Some(SymValue::scalar(term, scalar))
    }

    pub(super) fn struct_literal(&mut self, literal: &syn::ExprStruct) -> SymValue {
        let constructed =
            self.constructed(&literal.path, Namespace::Type).filter(|_| literal.qself.is_none());
        let ty = constructed.as_ref().map(|(ty, _)| ty);
        let values = Vec::from_iter(literal.fields.iter().map(|field| self.field_value(ty, field)));
        let rest = self.each(literal.rest.as_deref());
        let names = literal.fields.iter().map(|field| member_name(&field.member));
        match constructed {
            Some((ty, index)) => {
                let built = self.build(ty, index, names.zip(values).collect(), rest.first());
                self.finish_struct(literal, built)
            }
            None => self.opaque(SymType::Unknown, &[values, rest].concat()),
        }
    }

    /// `Some(x)` takes its type from `x`, unless its `path` states one, to which `x` is coerced.
    fn inferred(
        &self,
        ty: SymType,
        index: Option<usize>,
        path: &syn::Path,
        from: &[SymValue],
    ) -> SymType {
        let is_bare = path.segments.iter().all(|segment| segment.arguments.is_none())
            && matches!(
                self.program.resolve(self.scope, path, Namespace::Value),
                SureMeaning::Std(_)
            );
        let held = |variant: usize| {
            let payload = from.first().filter(|_| index == Some(variant));
            payload.map_or(SymType::Unknown, |&payload| self.held_type(payload)).into()
        };
        match ty {
            SymType::Option(_) if is_bare => SymType::Option(held(1)),
            SymType::Result(..) if is_bare => SymType::Result(held(1), held(0)),
            ty => ty,
        }
    }

    fn build(
        &mut self,
        ty: SymType,
        index: Option<usize>,
        mut fields: Vec<(String, SymValue)>,
        rest: Option<&SymValue>,
    ) -> SymValue {
        let declared = index
            .and_then(|index| self.program.variant(&ty, index))
            .map_or(self.program.fields(&ty), |one| one.fields);
        for (name, value) in &mut fields {
            let declared = declared.iter().find(|field| field.0 == *name);
            *value = self.coerce(*value, declared.map_or(&SymType::Unknown, |field| &field.1));
        }
        let built = match index {
            Some(index) => self.variant(ty, index, fields),
            None => {
                let parts =
                    fields.into_iter().map(|(name, value)| (ObjectPart::Field(name), value));
                self.object(
                    ty,
                    rest.map_or(ObjectOrigin::Built, |&rest| ObjectOrigin::Updated(rest)),
                    parts.collect(),
                )
            }
        };
        self.note_droppable(built);
        built
    }

    /// A `&mut` that is passed is written to only after all the arguments have been read.
    fn arguments<'e>(
        &mut self,
        arguments: impl IntoIterator<Item = &'e Expr>,
        call: Span,
    ) -> Vec<SymValue> {
        let changes = self.changed.len();
        let values = self.each(arguments);
        self.invalidate_since(changes, ChangePoint::After(call));
        values
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall, span: Span) -> SymValue {
        let path = match &*call.func {
            Expr::Path(path) if path.qself.is_none() && self.variable_named(path).is_none() => {
                &path.path
            }
            callee => {
                let from = [vec![self.peek(callee)], self.arguments(&call.args, span)].concat();
                self.borrow_mutably(callee, &[]);
                return self.unknown_result(SymType::Unknown, span, &from);
            }
        };
        let (function, owner) = (self.definition(path), self.program.associated(self.scope, path));
        if let Some(last) = path.segments.last().filter(|_| self.follows_calls()) {
            let written = Vec::from_iter(&call.args);
            match (function, &owner) {
                (Some(id), _)
                    if let Some(result) = self.follow((id, &last.ident), None, &written, span) =>
                {
                    return result;
                }
                (None, Some((ty, _))) => {
                    self.record_call(&last.ident, CallTarget::MemberOf(ty.clone()))
                }
                _ => {}
            }
        }
        let arguments = self.arguments(&call.args, span);
        if let Some((ty, index)) = self.constructed(path, Namespace::Value) {
            let ty = self.inferred(ty, index, path, &arguments);
            let names = (0..).map(|k: usize| k.to_string());
            return self.build(ty, index, names.zip(arguments).collect(), None);
        }
        let known = match (
            &owner,
            self.program.resolve(self.scope, path, Namespace::Value),
            &arguments[..],
        ) {
            (Some((_, name)), ..) if self.program.impls.is_trait_member(name) => None,
            (Some((SymType::Scalar(to), name)), _, &[value])
                if name == "from" || name == "try_from" =>
            {
                Some(self.convert(value, *to, name == "try_from", span))
            }
            (Some((SymType::Scalar(scalar), name)), _, [first, rest @ ..])
                if self.type_of(*first) == SymType::Scalar(*scalar) =>
            {
                self.standard_method(*first, name, rest, &[])
            }
            (Some((ty, name)), ..)
                if self.follows_calls()
                    && ty.has_length()
                    && (name == "new" || name == "with_capacity") =>
            {
                Some(self.empty(ty.clone()))
            }
            (Some((ty, name)), ..)
                if name == "try_from" && self.program.has_standard_try_from(self.scope, ty) =>
            {
                let ty = SymType::Result(ty.clone().into(), SymType::Unknown.into());
                Some(self.unknown_result(ty, span, &arguments))
            }
            (None, SureMeaning::Std(name), [first, rest @ ..])
                if name == "min" || name == "max" =>
            {
                self.standard_method(*first, &name, rest, &[])
            }
            _ => None,
        };
        known.unwrap_or_else(|| self.call_result(function, span, &arguments))
    }

    /// The unknown result of a call, with its type if we know the function.
    fn call_result(&mut self, function: Option<DefId>, span: Span, from: &[SymValue]) -> SymValue {
        let ty = function.map_or(SymType::Unknown, |id| self.program.result_type(id));
        self.unknown_result(ty, span, from)
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall, span: Span) -> SymValue {
        let name = call.method.unraw().to_string();
        let is_standard = !self.program.impls.is_trait_member(&name);
        if let (Expr::Paren(inner), "contains", Some(item)) =
            (&*call.receiver, name.as_str(), call.args.first())
            && let Expr::Range(range) = &*inner.expr
            && is_standard
            && is_simple(&inner.expr)
        {
            // The range is read last here, so nothing may have changed by then.
            let (changes, item) = (self.changed.len(), self.expression(item));
            return self.within(item, range).filter(|_| changes == self.changed.len()).map_or_else(
                || self.unknown_result(SymType::BOOL, span, &[item]),
                SymValue::boolean,
            );
        }
        let receiver = self.peek(&call.receiver);
        let (ty, written) = (self.type_of(receiver), Vec::from_iter(&call.args));
        let method = self.program.method(self.scope, &ty, &name);
        let receives = method.and_then(|id| self.program.items.function(id)?.signature.receiver());
        match method.filter(|_| receives.is_some() && self.follows_calls()) {
            Some(id) => {
                let all = [&[&*call.receiver], &written[..]].concat();
                if let Some(result) = self.follow((id, &call.method), Some(receiver), &all, span) {
                    return result;
                }
            }
            None => self.record_call(&call.method, CallTarget::MemberOf(ty.clone())),
        }
        let is_standard = is_standard && !self.may_be_shadowed(receiver, &name);
        if is_standard && let Some(result) = self.slice_method(call, receiver, &name) {
            return result;
        }
        let arguments = self.arguments(&call.args, span);
        let from = [&[receiver], &arguments[..]].concat();
        if is_standard {
            if let Some(value) = self
                .standard_method(receiver, &name, &arguments, &written)
                .or_else(|| self.collection_method((receiver, &call.receiver), &name, &arguments))
            {
                return value;
            }
            if let Some(result) = super::methods::pure_method_type(&ty, &name, self.turbofish(call))
            {
                return self.unknown_result(result, span, &from);
            }
        }
        self.borrow_shared(&call.receiver);
        if !receives
            .is_some_and(|receiver| matches!(receiver.kind, syn::ReceiverKind::Reference(.., None)))
        {
            self.borrow_mutably(&call.receiver, &arguments);
        }
        self.trait_call(call, &ty)
            .unwrap_or_else(|| self.call_result(method.filter(|_| receives.is_some()), span, &from))
    }

    /// Whether another crate's trait may shadow the standard method. A trait's method wins if it
    /// takes the `receiver` with fewer borrows.
    fn may_be_shadowed(&mut self, receiver: SymValue, name: &str) -> bool {
        let comes_first = match (receiver.shape, receiver.access) {
            (ValueShape::Scalar(..), ValueAccess::Owned) => !name.starts_with("is_ascii"),
            (ValueShape::Object(_), ValueAccess::Owned) => {
                matches!(self.type_of(receiver), SymType::Option(_) | SymType::Result(..))
                    && matches!(name, "map" | "map_err" | "ok" | "ok_or" | "ok_or_else")
            }
            (ValueShape::Object(_), ValueAccess::Shared) => {
                matches!(self.type_of(receiver), SymType::Str | SymType::Sequence(_, None))
                    && matches!(name, "len" | "is_empty")
            }
            _ => false,
        };
        let (program, scope) = (self.program, self.scope);
        self.assumptions == Assumptions::Conservative
            && !comes_first
            && *self
                .foreign_traits
                .entry(scope)
                .or_insert_with(|| program.items.may_see_foreign_trait(scope))
    }

    fn turbofish(&self, call: &syn::ExprMethodCall) -> SymType {
        match call.turbofish.as_ref().and_then(|list| list.args.first()) {
            Some(syn::GenericArgument::Type(ty)) => self.program.type_of(self.scope, ty),
            _ => SymType::Unknown,
        }
    }
}

/// Whether `expression` has only names, literals and operators, and no long array. It then has no
/// side effect, and is cheap to evaluate.
pub(super) fn is_simple(expression: &Expr) -> bool {
    let all = |list: &syn::punctuated::Punctuated<Expr, _>| {
        list.len() <= 32 && list.iter().all(is_simple)
    };
    match expression {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => is_simple(&binary.left) && is_simple(&binary.right),
        Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, mutability: None, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => is_simple(inner),
        Expr::Range(range) => range.start.iter().chain(&range.end).all(|end| is_simple(end)),
        Expr::Array(array) => all(&array.elems),
        Expr::Tuple(tuple) => all(&tuple.elems),
        Expr::Struct(literal) => {
            literal.fields.iter().all(|field| is_simple(&field.expr))
                && literal.rest.as_deref().is_none_or(is_simple)
        }
        Expr::Index(index) => is_simple(&index.expr) && is_simple(&index.index),
        _ => false,
    }
}
