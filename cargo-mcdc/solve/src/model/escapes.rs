//! Escape analysis: tracks the places whose address has been taken, and when they may change.
//!
//! Code that borrows a place can keep a raw pointer to it, and write through that after the borrow
//! has ended. A driver does so with a buffer, and a C library with a callback. Only
//! [`Assumptions::Conservative`] allows for this.

use super::places::ChangePoint;
use super::value::ValueAccess;
use super::variable::VariablePlace;
use super::{Assumptions, Interpreter, SymValue, ValueShape};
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
            escaped.retain(|inner| !inner.starts_with(&place.fields));
            escaped.push(place.fields.clone());
        }
        if let Some(hidden) = self.aliased_variable(place.variable) {
            self.escape(&VariablePlace::whole(hidden));
        }
    }

    /// The fields that lead from `place` to each place in it that has escaped.
    pub(super) fn escaped_within(&self, place: &VariablePlace) -> Vec<Vec<String>> {
        let inner = |escaped: &Vec<String>| match place.fields.starts_with(escaped) {
            true => Some(Vec::new()),
            false => escaped.strip_prefix(&place.fields[..]).map(<[_]>::to_vec),
        };
        self.variables[place.variable].escaped.iter().filter_map(inner).collect()
    }

    /// Call this where unmodelled code runs, since it may write to any place that has escaped.
    pub(super) fn invalidate_escaped(&mut self) {
        self.unfollowed += 1;
        for variable in 0..self.variables.len() {
            for fields in self.variables[variable].escaped.clone() {
                self.invalidate(&VariablePlace { variable, fields }, ChangePoint::Escaped, &[]);
            }
        }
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
        captured.iter().for_each(|place| self.escape(place));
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
