//! What an execution that follows calls knows of the crate's structs, beyond their fields' values.
//!
//! A struct's *capacity* is its first `const` parameter of type `usize`, as `N` is in `Buffer<N>`.
//! It is kept like a field that never changes. A field that holds a `&mut` to a struct stands for
//! that struct, as a variable would.

use super::activation::FieldWrite;
use super::places::ChangePoint;
use super::value::{Objects, ValueAccess};
use super::variable::VariablePlace;
use super::{Interpreter, ObjectOrigin, ObjectPart, Root, SymValue, ValueShape, source};
use crate::bits::Term;
use crate::program::{CapacityArgument, FieldDetails, Int, Scalar, SymType};
use mcdc_source::Extent;
use mcdc_source::items::DefId;
use proc_macro2::Span;

/// No field can have this name.
const CAPACITY: &str = "{capacity}";
/// How far [`Interpreter::escape_borrowable`] looks into a struct.
const MAX_FIELD_DEPTH: usize = 4;

/// A solver variable that stands for the value of an integer field.
pub struct FieldVariable {
    pub term: Term,
    pub owner: DefId,
    pub name: String,
    pub int: Int,
    pub capacity: Option<Term>,
}

impl Objects {
    pub fn field_variable(&self, term: Term) -> Option<FieldVariable> {
        let (id, ObjectPart::AsScalar(Scalar::Int(int))) = self.owner(term)? else { return None };
        let object = self.get(*id);
        let ObjectOrigin::Part(whole, ObjectPart::Field(name)) = &object.origin else {
            return None;
        };
        let SymType::Struct(owner) = self.get(*whole).ty else { return None };
        let capacity = match self.get(*whole).parts.get(&capacity_part()).map(|it| it.shape) {
            Some(ValueShape::Scalar(capacity, _)) => Some(capacity),
            _ => None,
        };
        let found = FieldVariable { term, owner, name: name.clone(), int: *int, capacity };
        (object.ty == SymType::Scalar(Scalar::Int(*int))).then_some(found)
    }
}

fn capacity_part() -> ObjectPart {
    ObjectPart::Field(CAPACITY.into())
}

impl Interpreter<'_> {
    pub(super) fn capacity(&mut self, value: SymValue) -> Option<Term> {
        let SymType::Struct(id) = self.type_of(value) else { return None };
        self.program.capacity_position(id)?;
        Some(self.scalar_part(value, capacity_part(), Scalar::Int(Int::USIZE)))
    }

    /// `value`, of which it is now known that it has this capacity.
    fn with_capacity(&mut self, value: SymValue, capacity: Option<Term>) -> SymValue {
        let (Some(capacity), ValueShape::Object(id)) = (capacity, value.shape) else {
            return value;
        };
        let capacity = SymValue::integer(capacity, Int::USIZE);
        let parts = &mut self.model.objects.all[id.0].parts;
        match parts.get(&capacity_part()) {
            None => {
                parts.set(capacity_part(), capacity);
                value
            }
            Some(known) if known == capacity => value,
            _ => {
                let parts = vec![(capacity_part(), capacity)];
                self.object(self.type_of(value), ObjectOrigin::Updated(value), parts)
                    .with(value.access)
            }
        }
    }

    /// `value`, with the capacity that its type is written to have, if that is a known number.
    pub(super) fn with_written_capacity(
        &mut self,
        value: SymValue,
        written: Option<CapacityArgument>,
    ) -> SymValue {
        let capacity = match written.filter(|_| matches!(self.type_of(value), SymType::Struct(_))) {
            Some(CapacityArgument::Literal(number)) => {
                Some(self.terms.constant(number, Int::USIZE.width))
            }
            Some(CapacityArgument::Constant(id)) => self.usize_constant(id),
            _ => None,
        };
        self.with_capacity(value, capacity.filter(|&it| self.terms.as_constant(it).is_some()))
    }

    fn usize_constant(&mut self, id: DefId) -> Option<Term> {
        let value = self.constant(id, Span::call_site())?;
        self.as_int(value, Int::USIZE)
    }

    /// Gives the parameter of a method's `impl` the capacity of `self`.
    pub(super) fn bind_own_capacity(&mut self, function: DefId) {
        if let Some(receiver) = self.variables.first().filter(|it| it.name == "self")
            && let receiver = receiver.value
            && let Some(parameter) = self.program.capacity_parameter(function)
            && let Some(capacity) = self.capacity(receiver)
        {
            self.constants.insert(parameter, Some(SymValue::integer(capacity, Int::USIZE)));
        }
    }

    /// A part of `whole`, of type `ty`, with what the declaration of a field adds to that.
    pub(super) fn part(&mut self, whole: SymValue, part: ObjectPart, ty: &SymType) -> SymValue {
        let ValueShape::Object(id) = whole.shape else { return self.opaque(ty.clone(), &[whole]) };
        let FieldDetails { borrowed, capacity } = match (&self.model.objects.get(id).ty, &part) {
            (SymType::Struct(owner), ObjectPart::Field(name)) if self.follows_calls() => {
                self.program.field_details(*owner, name)
            }
            _ => FieldDetails::default(),
        };
        let value = self.plain_part(id, part, borrowed.as_ref().unwrap_or(ty));
        match borrowed {
            Some(_) => value.with(ValueAccess::Exclusive),
            None => self.with_written_capacity(value, capacity),
        }
    }

    /// An unknown value for `place`. It is made as the field of an unknown struct, if `place` is one,
    /// so that a bound on that field applies to it.
    pub(super) fn unknown_contents(&mut self, place: &VariablePlace, root: Root) -> SymValue {
        let (old, _) = self.contents(place);
        if !self.follows_calls() {
            return self.unknown(self.type_of(old), root);
        }
        if place.fields.is_empty()
            && !self.variables[place.variable].mutable
            && let Some(length) = self.length_of_mutable_slice(old)
        {
            return self.mutable_slice(length);
        }
        let (like, field) = match place.split_last() {
            Some((owner, name)) => (self.contents(&owner).0, Some(name)),
            None => (old, None),
        };
        let new = self.unknown_like(like, root);
        field.map_or(new, |name| self.field(new, name))
    }

    /// An unknown value with the type and the capacity of `like`.
    pub(super) fn unknown_like(&mut self, like: SymValue, root: Root) -> SymValue {
        let (new, capacity) = (self.unknown(self.type_of(like), root), self.capacity(like));
        self.with_capacity(new, capacity)
    }

    /// `owner` is the struct after the write.
    pub(super) fn record_write(&mut self, name: &syn::Ident, owner: SymValue, value: SymValue) {
        if self.follows_calls() && !self.is_dry_run {
            let (name, capacity, path) = (Extent::of(name.span()), self.capacity(owner), self.path);
            let (after, owner) = (self.snapshot(owner), self.type_of(owner));
            let write = FieldWrite { name, owner, value, capacity, path, after };
            self.recorded.writes.push(write);
        }
    }

    /// Completes the value that a struct expression has `built`, and records its fields.
    pub(super) fn finish_struct(&mut self, literal: &syn::ExprStruct, built: SymValue) -> SymValue {
        let own = self.function.filter(|_| self.follows_calls() && literal.path.is_ident("Self"));
        let parameter = own.and_then(|it| self.program.capacity_parameter(it));
        let capacity = parameter.and_then(|id| self.usize_constant(id));
        let built = self.with_capacity(built, capacity);
        for field in &literal.fields {
            if let syn::Member::Named(name) = &field.member
                && self.follows_calls()
            {
                let value = self.field(built, &mcdc_source::tokens::unraw(name));
                self.record_write(name, built, value);
            }
        }
        built
    }

    /// Evaluates the `field` of an expression for the struct `ty`.
    pub(super) fn field_value(
        &mut self,
        ty: Option<&SymType>,
        field: &syn::FieldValue,
    ) -> SymValue {
        if let Some(SymType::Struct(owner)) = ty.filter(|_| self.follows_calls())
            && let name = super::places::member_name(&field.member)
            && let Some(referent) = self.program.field_details(*owner, &name).borrowed
            && let Some(place) = self.mutably_borrowed(&field.expr)
            && self.type_at(&place) == referent
        {
            self.invalidate(&place, ChangePoint::After(source::span(&field.expr)), &[]);
            self.escape_borrowable(&place);
            return self.opaque(SymType::Unknown, &[]).with(ValueAccess::Exclusive);
        }
        self.expression(&field.expr)
    }

    /// Lets `place` escape, apart from the private fields that the crate never borrows mutably. In
    /// a crate without `unsafe`, no pointer can lead to those.
    pub(super) fn escape_borrowable(&mut self, place: &VariablePlace) {
        let ty = if self.follows_calls() { self.type_at(place) } else { SymType::Unknown };
        let (SymType::Struct(owner), true) = (&ty, place.fields.len() < MAX_FIELD_DEPTH) else {
            return self.escape(place);
        };
        for (name, field) in self.program.fields(&ty) {
            let inner = place.inner(std::slice::from_ref(&name));
            match field {
                SymType::Scalar(Scalar::Int(_))
                    if self.program.writes_of(*owner, &name).is_some() => {}
                SymType::Struct(_) => self.escape_borrowable(&inner),
                _ => self.escape(&inner),
            }
        }
    }
}
