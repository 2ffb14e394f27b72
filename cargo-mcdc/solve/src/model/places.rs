//! Variables, and what may change them.
//!
//! While a `&mut` lives, Rust lets nobody else read what it points to. So it is enough to forget
//! a place at the moment when it is lent, but for pointers that outlive the borrow.

use super::value::{Access, Label};
use super::variable::{Place, Variable};
use super::{Origin, Part, Root, Shape, Value, Walker, source};
use crate::bits::{Node, Term};
use crate::program::Ty;
use mcdc_source::tokens::identifiers;
use proc_macro2::Span;
use quote::ToTokens;
use syn::{Expr, ext::IdentExt};

/// Where an expression points.
struct Target {
    place: Place,
    /// Whether it is all of the place, and not something inside that the model cannot name.
    whole: bool,
}

/// When a place has the value that was forgotten.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    After(Span),
    /// At the top of a loop: in the first round, it is as before.
    Round(Term),
    /// After a write through a pointer that has escaped.
    Escaped,
}

pub(super) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Walker<'_> {
    pub(super) fn variable_named(&self, path: &syn::ExprPath) -> Option<usize> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?.unraw();
        self.variables.iter().rposition(|variable| name == variable.name)
    }

    pub(super) fn read(&mut self, path: &syn::ExprPath) -> Option<Value> {
        let index = self.variable_named(path)?;
        let Variable { name, value, mutable, .. } = self.variables[index].clone();
        let changeable = mutable || value.access == Access::Exclusive;
        if changeable && self.has_pointers() {
            let span = path.path.segments[0].ident.span();
            return Some(self.result(self.type_of(value), span, &[value]).with(value.access));
        }
        let is_computed = match value.shape {
            Shape::Scalar(term, _) => !matches!(self.terms.node(term), Node::Variable(_)),
            _ => matches!(
                self.type_of(value),
                Ty::Integer | Ty::Decimal | Ty::Enum(_) | Ty::Option(_)
            ),
        };
        if is_computed && !matches!(self.origin(value), Some(Origin::Root(_) | Origin::Part(..))) {
            self.fixed.push(name);
        }
        Some(value)
    }

    /// The place that `expression` is, or is inside.
    pub(super) fn place_round(&mut self, expression: &Expr) -> Option<Place> {
        self.target(expression).map(|target| target.place)
    }

    fn target(&mut self, expression: &Expr) -> Option<Target> {
        let inside = |target: Target| Target { whole: false, ..target };
        match expression {
            Expr::Path(path) => {
                Some(Target { place: Place::whole(self.variable_named(path)?), whole: true })
            }
            Expr::Paren(inner) => self.target(&inner.expr),
            Expr::Index(index) => self.target(&index.expr).map(inside),
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => {
                let target = self.target(expr)?;
                let (value, _) = self.contents(&target.place);
                let is_own = !self.is_plain_reference(expr, value)
                    || matches!(self.type_of(value), Ty::Sequence(..) | Ty::Str);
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

    /// Whether `*written`, where that has this `value`, runs nobody's `Deref`.
    pub(super) fn is_plain_reference(&self, written: &Expr, value: Value) -> bool {
        let is_receiver = value.access != Access::Owned
            && matches!(written, Expr::Path(name) if name.path.is_ident("self"));
        let ty = self.type_of(value);
        ty != Ty::Unknown && (is_receiver || !self.program.may_deref(&ty))
    }

    /// Whether a variable that `expression` names may have changed since there were `mark` changes.
    pub(super) fn has_changed_since(&self, mark: usize, expression: &Expr) -> bool {
        let changed = self.changed[mark..].iter();
        let mut changed = changed.filter_map(|place| self.variables.get(place.variable));
        self.has_pointers()
            || changed
                .any(|variable| identifiers(expression.to_token_stream()).contains(&variable.name))
    }

    pub(super) fn has_pointers(&self) -> bool {
        self.function.and_then(|id| self.program.code(id)).is_some_and(|code| code.has_pointers)
    }

    /// What is in a place, and whether it can be changed from here.
    fn contents(&mut self, place: &Place) -> (Value, bool) {
        let Variable { mut value, mutable, .. } = self.variables[place.variable];
        let (mut changeable, mut shared) = (mutable, false);
        for name in &place.fields {
            changeable |= value.access == Access::Exclusive;
            shared |= value.access == Access::Shared;
            value = self.field(value, name);
        }
        shared |= value.access == Access::Shared;
        changeable = changeable
            || value.access == Access::Exclusive
            || (!shared && !self.program.is_plain(&self.type_of(value)));
        (value, changeable)
    }

    pub(super) fn field(&mut self, whole: Value, name: &str) -> Value {
        let part = match self.program.field(self.scope, &self.type_of(whole), name) {
            Some(ty) => self.part(whole, Part::Field(name.into()), &ty),
            None => {
                self.unknown_fields_read += 1;
                self.part(whole, Part::Glimpse(name.into(), self.unknown_fields_read), &Ty::Unknown)
            }
        };
        if whole.access == Access::Shared { part.with(Access::Shared) } else { part }
    }

    pub(super) fn assign(&mut self, to: &Expr, value: Value) {
        // It may write through a pointer, or drop what was there.
        if !matches!(to, Expr::Path(_)) || self.may_own(value) {
            self.interfere();
        }
        match (self.target(to), to) {
            (Some(Target { place, whole: true }), _) => {
                let (old, _) = self.contents(&place);
                let new = self.adopt(value, &self.type_of(old));
                // `*r = x` leaves `r` what it was, and `r = &mut x` shows what it is.
                let access = if matches!(to, Expr::Unary(_)) {
                    old.access
                } else {
                    old.access.max(new.access)
                };
                self.store(&place, new.with(access));
            }
            (Some(target), _) => {
                self.peek(to);
                self.forget(&target.place, Moment::After(source::span(to)), &[value]);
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
                self.forget_all(source::span(to));
            }
            (None, _) => _ = self.expression(to),
        }
    }

    fn store(&mut self, place: &Place, value: Value) {
        let old = self.variables[place.variable].value;
        self.variables[place.variable].value = self.updated(old, &place.fields, value);
        self.changed.push(place.clone());
        if let Some(variable) = self.may_stand_for(place.variable) {
            let hidden = self.variables[variable].value;
            let unknown = self.opaque(self.type_of(hidden), &[hidden]).with(hidden.access);
            self.store(&Place::whole(variable), unknown);
        }
    }

    /// The variable that a doubtful one may really be, if that can change.
    pub(super) fn may_stand_for(&mut self, variable: usize) -> Option<usize> {
        let (earlier, written) = (&self.variables[..variable], &self.variables[variable]);
        let name = written.doubtful.then_some(&written.name)?;
        let hidden = earlier.iter().rposition(|one| one.name == *name)?;
        self.contents(&Place::whole(hidden)).1.then_some(hidden)
    }

    fn updated(&mut self, whole: Value, fields: &[String], value: Value) -> Value {
        let Some((name, deeper)) = fields.split_first() else { return value };
        let old = self.field(whole, name);
        let new = (Part::Field(name.clone()), self.updated(old, deeper, value));
        self.object(self.type_of(whole), Origin::Updated(whole), vec![new]).with(whole.access)
    }

    pub(super) fn forget(&mut self, place: &Place, moment: Moment, causes: &[Value]) {
        let (old, _) = self.contents(place);
        let name =
            [&[self.variables[place.variable].name.clone()], &place.fields[..]].concat().join(".");
        let label = Label::Text(match moment {
            Moment::After(span) => format!("({name} after line {})", span.end().line),
            Moment::Round(_) => format!("({name} in a later round)"),
            Moment::Escaped => format!("({name} after a write through a pointer)"),
        });
        let from = [&[old], causes].concat();
        let mut new =
            self.unknown(self.type_of(old), Root::Computed { label, from }).with(old.access);
        if let Moment::Round(later) = moment {
            new = self.merge(later, new, old);
        }
        self.store(place, new);
    }

    /// `&mut value`. The mark counts one level, so a second makes the value unknown.
    pub(super) fn borrowed(&mut self, value: Value) -> Value {
        let value = if value.access == Access::Exclusive {
            self.opaque(Ty::Unknown, &[value])
        } else {
            value
        };
        value.with(Access::Exclusive)
    }

    /// `expression` is borrowed mutably, or may be.
    pub(super) fn lend(&mut self, expression: &Expr, causes: &[Value]) {
        self.interfere();
        if let Some(place) = self.place_round(expression)
            && self.contents(&place).1
        {
            self.forget(&place, Moment::After(source::span(expression)), causes);
            self.escape(&place);
        }
    }

    /// Anything that can change may have, or may have been lent.
    pub(super) fn forget_all(&mut self, span: Span) {
        self.interfere();
        for place in (0..self.variables.len()).map(Place::whole) {
            if self.contents(&place).1 {
                self.forget(&place, Moment::After(span), &[]);
                self.escape(&place);
            }
        }
    }

    /// Forgets each place that has changed since there were `mark` changes.
    pub(super) fn forget_since(&mut self, mark: usize, moment: Moment) {
        let mut places: Vec<Place> = Vec::new();
        for place in self.changed.split_off(mark) {
            if place.variable < self.variables.len() && !places.contains(&place) {
                places.push(place);
            }
        }
        places.iter().for_each(|place| self.forget(place, moment, &[]));
    }
}
