//! Escape analysis: tracks the places whose address has been taken, and when they may change.
//!
//! Code that borrows a place can keep a raw pointer to it, and write through that after the borrow
//! has ended. A driver does so with a buffer, and a C library with a callback. Only
//! [`Assumptions::Conservative`] allows for this.

use super::places::ChangePoint;
use super::value::{EscapedPlaces, Object, ValueAccess, ValueLabel};
use super::variable::{Change, SymVariable, VariablePlace};
use super::{Assumptions, Interpreter, ObjectOrigin, ObjectPart, Root, SymValue, ValueShape};
use crate::program::SymType;
use mcdc_source::tokens::identifiers;
use quote::ToTokens;
use syn::Expr;

impl Interpreter<'_> {
    pub(super) fn escape(&mut self, place: &VariablePlace) {
        if self.assumptions == Assumptions::Optimistic {
            return;
        }
        let escaped = &mut self.variables[place.variable].escaped;
        if !escaped.iter().any(|outer| place.fields.starts_with(outer)) {
            let others = escaped.iter().filter(|inner| !inner.starts_with(&place.fields));
            *escaped = others.chain([&place.fields]).cloned().collect();
        }
        if let Some(hidden) = self.aliased_variable(place.variable) {
            self.escape(&VariablePlace::whole(hidden));
        }
    }

    pub(super) fn escaped_within(&self, place: &VariablePlace) -> EscapedPlaces {
        within(&self.variables[place.variable].escaped, &place.fields)
    }

    /// Call this where unmodelled code runs, since it may write to any place that has escaped.
    pub(super) fn invalidate_escaped(&mut self) {
        self.unfollowed += 1;
        for variable in 0..self.variables.len() {
            self.invalidate_escaped_in(variable);
        }
    }

    /// Where calls are followed, this happens thousands of times and few of the new values are ever
    /// read. So those of a struct's fields are made only when they are.
    pub(super) fn invalidate_escaped_in(&mut self, variable: usize) {
        let SymVariable { value, escaped, may_alias_outer, .. } = &self.variables[variable];
        if escaped.is_empty() {
            return;
        }
        let (escaped, can_wait) = (escaped.clone(), self.follows_calls() && !may_alias_outer);
        if can_wait && let Some(new) = self.invalidated(*value, &escaped) {
            self.variables[variable].value = new;
            return self.changed.push(Change::Escaped(variable));
        }
        for fields in escaped.iter().cloned() {
            self.invalidate(&VariablePlace { variable, fields }, ChangePoint::Escaped, &[]);
        }
    }

    /// `None` unless `old` is a struct that has not escaped as a whole.
    fn invalidated(&mut self, old: SymValue, escaped: &EscapedPlaces) -> Option<SymValue> {
        let ValueShape::Object(id) = old.shape else { return None };
        let Object { ty, origin, parts, .. } = self.model.objects.get(id);
        (matches!(ty, SymType::Struct(_)) && !escaped.iter().any(Vec::is_empty)).then_some(())?;
        let base = match origin {
            ObjectOrigin::Invalidated(base, same) if parts.all().is_empty() && same == escaped => {
                *base
            }
            _ => old,
        };
        let origin = ObjectOrigin::Invalidated(base, escaped.clone());
        Some(self.object(ty.clone(), origin, Vec::new()).with(old.access))
    }

    /// The field `name` of the struct `old`, after its `escaped` places have been invalidated.
    pub(super) fn invalidated_field(
        &mut self,
        (old, escaped): (SymValue, &EscapedPlaces),
        name: &String,
        ty: &SymType,
    ) -> SymValue {
        let part = ObjectPart::Field(name.clone());
        let escaped = within(escaped, std::slice::from_ref(name));
        if !escaped.iter().any(Vec::is_empty) {
            let field = self.part(old, part.clone(), ty);
            let field = self.coerce(field, ty);
            let new =
                if escaped.is_empty() { Some(field) } else { self.invalidated(field, &escaped) };
            if let Some(new) = new {
                return new;
            }
        }
        let owner =
            self.unknown_like(old, Root::Computed { label: ValueLabel::Hidden, from: vec![old] });
        self.part(owner, part, ty)
    }

    /// `expression` is borrowed with `&`. Writing through that is undefined, but is done, and works.
    pub(super) fn borrow_shared(&mut self, expression: &Expr) {
        if self.assumptions == Assumptions::Conservative
            && let Some(place) = self.enclosing_place(expression)
            && (self.variables[place.variable].mutable || self.has_pointers())
        {
            self.escape_borrowable(&place);
        }
    }

    /// A closure or a future captures the address of each place that it changed since `mark`.
    pub(super) fn capture_since(&mut self, mark: usize) {
        let captured = self.changed[mark..].to_vec();
        captured.iter().filter_map(Change::place).for_each(|place| self.escape(place));
    }

    /// Whether `value`, which comes from `source`, may refer to an escaped place or own its buffer.
    pub(super) fn may_share_escaped(&self, value: SymValue, source: &Expr) -> bool {
        let is_copy = value.access == ValueAccess::Owned
            && (!self.may_need_drop(value) || self.program.is_fieldless(&self.type_of(value)));
        let mut escaped = self.variables.iter().filter(|one| !one.escaped.is_empty()).peekable();
        !is_copy && escaped.peek().is_some() && {
            let names = identifiers(source.to_token_stream());
            escaped.any(|one| names.contains(&one.name))
        }
    }

    /// Lets the variables from `first` on, which were bound to parts of `source`, escape if it has.
    pub(super) fn inherit_escapes(&mut self, first: usize, source: &Expr) {
        for variable in first..self.variables.len() {
            if self.may_share_escaped(self.variables[variable].value, source) {
                self.escape(&VariablePlace::whole(variable));
            }
        }
    }

    /// Notes that `value` is made or moved here, so that an enclosing scope may drop it.
    pub(super) fn note_droppable(&mut self, value: SymValue) {
        self.droppables +=
            usize::from(value.access != ValueAccess::Shared && self.may_need_drop(value));
    }

    /// Walks a statement, a block or an operand, at whose end destructors may run.
    pub(super) fn with_drop_scope<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let droppables = self.droppables;
        let result = walk(self);
        if self.droppables != droppables {
            self.invalidate_escaped();
        }
        result
    }

    /// Whether `value` is more than a number, and so may have a buffer or a destructor.
    pub(super) fn may_need_drop(&self, value: SymValue) -> bool {
        matches!(value.shape, ValueShape::Object(_))
            && !matches!(self.type_of(value), SymType::Integer | SymType::Decimal)
            && !self.is_unit(value)
    }
}

/// Those of the `escaped` places that lie in the place to which `fields` lead, as seen from there.
fn within(escaped: &EscapedPlaces, fields: &[String]) -> EscapedPlaces {
    let inner = |escaped: &Vec<String>| match fields.starts_with(escaped) {
        true => Some(Vec::new()),
        false => escaped.strip_prefix(fields).map(<[_]>::to_vec),
    };
    if fields.is_empty() { escaped.clone() } else { escaped.iter().filter_map(inner).collect() }
}
