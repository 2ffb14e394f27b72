//! Reads and writes places, which are variables and their fields.
//!
//! While a `&mut` lives, Rust lets nobody else read what it points to. So it is enough to give a
//! place an unknown value when it is borrowed. `escapes` deals with pointers that outlive the
//! borrow.

use super::value::{ValueAccess, ValueLabel};
use super::variable::{Change, SymVariable, VariablePlace};
use super::{Interpreter, ObjectOrigin, ObjectPart, Root, SymValue, ValueShape, source};
use crate::bits::{Term, TermNode, Terms};
use crate::program::{SymType, field_named_by};
use mcdc_source::tokens::identifiers;
use proc_macro2::Span;
use quote::ToTokens;
use syn::{Expr, ext::IdentExt};

/// The place that an expression refers to.
struct ResolvedPlace {
    place: VariablePlace,
    /// Whether it is all of the place, and not something inside that the model cannot name.
    whole: bool,
}

/// When an invalidated place got its unknown value.
#[derive(Clone, Copy)]
pub(super) enum ChangePoint {
    After(Span),
    /// At the top of a loop. The term is false in the first iteration, which keeps the old value.
    LoopIteration(Term),
    /// After a write through a pointer that has escaped.
    Escaped,
}

pub(super) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Interpreter<'_> {
    pub(super) fn variable_named(&self, path: &syn::ExprPath) -> Option<usize> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?.unraw();
        self.variables.iter().rposition(|variable| name == variable.name)
    }

    pub(super) fn read(&mut self, path: &syn::ExprPath) -> Option<SymValue> {
        let index = self.variable_named(path)?;
        let SymVariable { name, value, mutable, .. } = self.variables[index].clone();
        let changeable = mutable || value.access == ValueAccess::Exclusive;
        if changeable && self.has_pointers() {
            let span = path.path.segments[0].ident.span();
            return Some(
                self.unknown_result(self.type_of(value), span, &[value]).with(value.access),
            );
        }
        let is_computed = match value.shape {
            ValueShape::Scalar(term, _) => !matches!(self.terms.node(term), TermNode::Variable(_)),
            _ => matches!(
                self.type_of(value),
                SymType::Integer | SymType::Decimal | SymType::Enum(_) | SymType::Option(_)
            ),
        };
        if is_computed
            && !matches!(self.origin(value), Some(ObjectOrigin::Root(_) | ObjectOrigin::Part(..)))
        {
            self.fixed.push(name);
        }
        Some(value)
    }

    /// The place that `expression` is, or is inside.
    pub(super) fn enclosing_place(&mut self, expression: &Expr) -> Option<VariablePlace> {
        self.target(expression).map(|target| target.place)
    }

    /// The place that `expression` is, if the model can name it.
    pub(super) fn whole_place(&mut self, expression: &Expr) -> Option<VariablePlace> {
        self.target(expression).filter(|target| target.whole).map(|target| target.place)
    }

    /// The place that `expression` is a `&mut` to, if the model can name it.
    pub(super) fn mutably_borrowed(&mut self, expression: &Expr) -> Option<VariablePlace> {
        match expression {
            Expr::Reference(borrow) => {
                borrow.mutability.and_then(|_| self.whole_place(&borrow.expr))
            }
            _ => self
                .whole_place(expression)
                .filter(|it| self.contents(it).0.access == ValueAccess::Exclusive),
        }
    }

    pub(super) fn type_at(&mut self, place: &VariablePlace) -> SymType {
        let (value, _) = self.contents(place);
        self.type_of(value)
    }

    fn target(&mut self, expression: &Expr) -> Option<ResolvedPlace> {
        let inside = |target: ResolvedPlace| ResolvedPlace { whole: false, ..target };
        match expression {
            Expr::Path(path) => Some(ResolvedPlace {
                place: VariablePlace::whole(self.variable_named(path)?),
                whole: true,
            }),
            Expr::Paren(inner) => self.target(&inner.expr),
            Expr::Index(index) => self.target(&index.expr).map(inside),
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => {
                let target = self.target(expr)?;
                let (value, _) = self.contents(&target.place);
                let is_own = !self.is_plain_reference(expr, value)
                    || matches!(self.type_of(value), SymType::Sequence(..) | SymType::Str);
                Some(if is_own { inside(target) } else { target })
            }
            Expr::Field(field) => {
                let mut target = self.target(&field.base)?;
                let (name, (base, _)) = (member_name(&field.member), self.contents(&target.place));
                if !target.whole
                    || self.program.field(self.scope, &self.type_of(base), &name).is_none()
                {
                    return Some(inside(target));
                }
                target.place.fields.push(name);
                Some(target)
            }
            _ => None,
        }
    }

    /// Whether `*written`, where `written` has this `value`, is sure to run no user-defined
    /// `Deref`.
    pub(super) fn is_plain_reference(&self, written: &Expr, value: SymValue) -> bool {
        let is_receiver = value.access != ValueAccess::Owned
            && matches!(written, Expr::Path(name) if name.path.is_ident("self"));
        let ty = self.type_of(value);
        let may_deref = self.program.may_deref(&ty) || self.program.derefs_to_slice(&ty);
        ty != SymType::Unknown && (is_receiver || !may_deref)
    }

    /// Whether a variable that `expression` names may have changed since there were `mark` changes.
    pub(super) fn has_changed_since(&self, mark: usize, expression: &Expr) -> bool {
        let changed = self.changed[mark..].iter();
        let mut changed = changed.filter_map(|change| self.variables.get(change.variable()));
        self.has_pointers()
            || changed
                .any(|variable| identifiers(expression.to_token_stream()).contains(&variable.name))
    }

    pub(super) fn has_pointers(&self) -> bool {
        self.function.and_then(|id| self.program.code(id)).is_some_and(|code| code.has_pointers)
    }

    /// What is in a place, and whether it can be changed from here.
    pub(super) fn contents(&mut self, place: &VariablePlace) -> (SymValue, bool) {
        let SymVariable { mut value, mutable, .. } = self.variables[place.variable];
        let (mut changeable, mut shared) = (mutable, false);
        for name in &place.fields {
            changeable |= value.access == ValueAccess::Exclusive;
            shared |= value.access == ValueAccess::Shared;
            value = self.field(value, name);
        }
        shared |= value.access == ValueAccess::Shared;
        changeable = changeable
            || value.access == ValueAccess::Exclusive
            || (!shared && !self.program.is_plain(&self.type_of(value)));
        (value, changeable)
    }

    pub(super) fn field(&mut self, whole: SymValue, name: &str) -> SymValue {
        let part = match self.program.field(self.scope, &self.type_of(whole), name) {
            Some(ty) => self.part(whole, ObjectPart::Field(name.into()), &ty),
            None => {
                self.unknown_fields_read += 1;
                self.part(
                    whole,
                    ObjectPart::UntypedField(name.into(), self.unknown_fields_read),
                    &SymType::Unknown,
                )
            }
        };
        if whole.access == ValueAccess::Shared { part.with(ValueAccess::Shared) } else { part }
    }

    pub(super) fn assign(&mut self, to: &Expr, value: SymValue) {
        // It may write through a pointer, or drop what was there.
        if !matches!(to, Expr::Path(_)) || self.may_need_drop(value) {
            self.invalidate_escaped();
        }
        match (self.target(to), to) {
            (Some(ResolvedPlace { place, whole: true }), _) => {
                let (old, _) = self.contents(&place);
                let new = self.coerce(value, &self.type_of(old));
                // `*r = x` leaves `r` what it was, and `r = &mut x` shows what it is.
                let access = if matches!(to, Expr::Unary(_)) {
                    old.access
                } else {
                    old.access.max(new.access)
                };
                self.store(&place, new.with(access));
                if let Some((name, (owner, _))) = field_named_by(to).zip(place.split_last()) {
                    let (owner, _) = self.contents(&owner);
                    self.record_write(name, owner, new);
                }
            }
            (Some(target), _) => {
                self.peek(to);
                self.invalidate(&target.place, ChangePoint::After(source::span(to)), &[value]);
            }
            (
                None,
                Expr::Tuple(_)
                | Expr::Array(_)
                | Expr::Struct(_)
                | Expr::Call(_)
                | Expr::Paren(_)
                | Expr::Macro(_),
            ) => {
                self.invalidate_all(source::span(to));
            }
            (None, _) => _ = self.expression(to),
        }
    }

    pub(super) fn store(&mut self, place: &VariablePlace, value: SymValue) {
        let old = self.variables[place.variable].value;
        self.variables[place.variable].value = self.updated(old, &place.fields, value);
        self.changed.push(Change::Place(place.clone()));
        if let Some(variable) = self.aliased_variable(place.variable) {
            let hidden = self.variables[variable].value;
            let unknown = self.opaque(self.type_of(hidden), &[hidden]).with(hidden.access);
            self.store(&VariablePlace::whole(variable), unknown);
        }
    }

    /// The outer variable that `variable` may really be, if that one can change.
    pub(super) fn aliased_variable(&mut self, variable: usize) -> Option<usize> {
        let (earlier, written) = (&self.variables[..variable], &self.variables[variable]);
        let name = written.may_alias_outer.then_some(&written.name)?;
        let hidden = earlier.iter().rposition(|one| one.name == *name)?;
        self.contents(&VariablePlace::whole(hidden)).1.then_some(hidden)
    }

    fn updated(&mut self, whole: SymValue, fields: &[String], value: SymValue) -> SymValue {
        let Some((name, deeper)) = fields.split_first() else { return value };
        let old = self.field(whole, name);
        let new = (ObjectPart::Field(name.clone()), self.updated(old, deeper, value));
        self.object(self.type_of(whole), ObjectOrigin::Updated(whole), vec![new]).with(whole.access)
    }

    pub(super) fn invalidate(
        &mut self,
        place: &VariablePlace,
        change_point: ChangePoint,
        causes: &[SymValue],
    ) {
        let (old, _) = self.contents(place);
        let variable = std::slice::from_ref(&self.variables[place.variable].name);
        let name = || [variable, &place.fields].concat().join(".");
        let label = match change_point {
            // Such an execution gives no advice.
            _ if self.follows_calls() => ValueLabel::Hidden,
            ChangePoint::After(span) => {
                ValueLabel::Text(format!("({} after line {})", name(), span.end().line))
            }
            ChangePoint::LoopIteration(_) => ValueLabel::Hidden,
            ChangePoint::Escaped => {
                ValueLabel::Text(format!("({} after a write through a pointer)", name()))
            }
        };
        let from = [&[old], causes].concat();
        let mut new = self.unknown_contents(place, Root::Computed { label, from }).with(old.access);
        if let ChangePoint::LoopIteration(later) = change_point {
            new = self.merge(later, new, old);
        }
        self.store(place, new);
    }

    /// `&mut value`. Its access records one level of borrowing, so a second makes it unknown.
    pub(super) fn borrowed(&mut self, value: SymValue) -> SymValue {
        let is_second =
            value.access == ValueAccess::Exclusive || self.length_of_mutable_slice(value).is_some();
        let value = if is_second { self.opaque(SymType::Unknown, &[value]) } else { value };
        value.with(ValueAccess::Exclusive)
    }

    /// Invalidates the place of `expression`, which is or may be borrowed mutably.
    pub(super) fn borrow_mutably(&mut self, expression: &Expr, causes: &[SymValue]) {
        self.invalidate_escaped();
        if let Some(place) = self.enclosing_place(expression)
            && self.contents(&place).1
        {
            self.invalidate(&place, ChangePoint::After(source::span(expression)), causes);
            self.escape(&place);
        }
    }

    /// Invalidates every mutable variable, and lets it escape. The code at `span` may also return.
    pub(super) fn invalidate_all(&mut self, span: Span) {
        self.invalidate_escaped();
        for place in (0..self.variables.len()).map(VariablePlace::whole) {
            if self.contents(&place).1 {
                self.invalidate(&place, ChangePoint::After(span), &[]);
                self.escape(&place);
            }
        }
        self.exit(Terms::TRUE, None);
    }

    /// Invalidates each place that has changed since there were `mark` changes.
    pub(super) fn invalidate_since(&mut self, mark: usize, change_point: ChangePoint) {
        let mut changes = Vec::new();
        for change in self.changed.split_off(mark) {
            if change.variable() < self.variables.len() && !changes.contains(&change) {
                changes.push(change);
            }
        }
        for change in changes {
            match change {
                Change::Place(place) => self.invalidate(&place, change_point, &[]),
                Change::Escaped(variable) => self.invalidate_escaped_in(variable),
            }
        }
    }
}
