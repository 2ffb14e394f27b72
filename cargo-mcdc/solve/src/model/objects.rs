//! Creates and merges symbolic values. The parts of an object are created when first read.

use super::Interpreter;
use super::value::{
    Object, ObjectId, ObjectOrigin, ObjectPart, Parts, Root, SymValue, ValueAccess, ValueLabel,
    ValueShape,
};
use crate::bits::{Op, Term, Terms, float_bits};
use crate::program::{Int, Scalar, SymType};
use proc_macro2::Span;

const TAG_WIDTH: u32 = 16;
/// Ties grow with the square of the elements, and a parser's callees read thousands of them.
const MAX_TIED_ELEMENTS: usize = 8;

impl Interpreter<'_> {
    pub(super) fn object(
        &mut self,
        ty: SymType,
        origin: ObjectOrigin,
        parts: Vec<(ObjectPart, SymValue)>,
    ) -> SymValue {
        let all = &mut self.model.objects.all;
        let object = all.push_mut(Object { ty, learned: None, origin, parts: Parts::default() });
        parts.into_iter().for_each(|(part, value)| object.parts.set(part, value));
        SymValue::object(ObjectId(all.len() - 1))
    }

    pub(super) fn unknown(&mut self, ty: SymType, root: Root) -> SymValue {
        self.unfollowed += 1;
        self.fresh(ty, ObjectOrigin::Root(root))
    }

    /// An unknown that stands for no expression in particular.
    pub(super) fn opaque(&mut self, ty: SymType, from: &[SymValue]) -> SymValue {
        self.unknown(ty, Root::Computed { label: ValueLabel::Hidden, from: from.to_vec() })
    }

    pub(super) fn opaque_term(&mut self, scalar: Scalar, from: &[SymValue]) -> Term {
        let value = self.opaque(SymType::Scalar(scalar), from);
        self.as_scalar(value, scalar)
    }

    /// The unknown result of the expression at `span`, which runs code that is not followed.
    pub(super) fn unknown_result(
        &mut self,
        ty: SymType,
        span: Span,
        from: &[SymValue],
    ) -> SymValue {
        self.invalidate_escaped();
        let value = self
            .unknown(ty, Root::Computed { label: ValueLabel::Source(span), from: from.to_vec() });
        self.note_droppable(value);
        value
    }

    /// The unknown value of the expression at `span`, which is fixed at compile time.
    pub(super) fn constant_result(&mut self, ty: SymType, span: Span) -> SymValue {
        self.unknown(ty, Root::Computed { label: ValueLabel::Source(span), from: Vec::new() })
    }

    /// What a loop, or the caller of a closure, gives to the pattern at `span`.
    pub(super) fn unknown_binding(
        &mut self,
        ty: SymType,
        span: Span,
        from: &[SymValue],
    ) -> SymValue {
        self.unknown(ty, Root::Computed { label: ValueLabel::Binding(span), from: from.to_vec() })
    }

    fn fresh(&mut self, ty: SymType, origin: ObjectOrigin) -> SymValue {
        let object = self.object(ty.clone(), origin, Vec::new());
        match ty {
            SymType::Scalar(scalar) => SymValue::scalar(self.as_scalar(object, scalar), scalar),
            _ => object,
        }
    }

    pub(super) fn unit(&mut self) -> SymValue {
        self.object(SymType::Tuple([].into()), ObjectOrigin::Built, Vec::new())
    }

    pub(super) fn is_unit(&self, value: SymValue) -> bool {
        matches!(self.type_of(value), SymType::Tuple(types) if types.is_empty())
    }

    pub(super) fn variant(
        &mut self,
        ty: SymType,
        index: usize,
        fields: Vec<(String, SymValue)>,
    ) -> SymValue {
        let tag = self.terms.constant(index as u128, TAG_WIDTH);
        let tag = (ObjectPart::Tag, SymValue::integer(tag, Int::fixed(false, TAG_WIDTH)));
        let payload =
            fields.into_iter().map(|(name, value)| (ObjectPart::Payload(index, name), value));
        self.object(ty, ObjectOrigin::Built, payload.chain([tag]).collect())
    }

    /// `Some(value)` if `present`, and else `None`.
    pub(super) fn some_if(&mut self, present: Term, value: SymValue) -> SymValue {
        let ty = self.held_type(value).optional();
        if self.follows_calls() {
            // With no merge, `value` comes out again as it went in.
            let tag = self.terms.resize(present, TAG_WIDTH, false);
            let tag = (ObjectPart::Tag, SymValue::integer(tag, Int::fixed(false, TAG_WIDTH)));
            let payload = (ObjectPart::Payload(1, "0".into()), value);
            return self.object(ty, ObjectOrigin::Built, vec![tag, payload]);
        }
        let some = self.variant(ty.clone(), 1, vec![("0".into(), value)]);
        let none = self.variant(ty, 0, Vec::new());
        self.merge(present, some, none)
    }

    pub(super) fn sequence(&mut self, ty: SymType, elements: Vec<SymValue>) -> SymValue {
        let length = self.terms.constant(elements.len() as u128, Int::USIZE.width);
        let mut parts = vec![(ObjectPart::Length, SymValue::integer(length, Int::USIZE))];
        for (index, element) in (0..).zip(elements) {
            parts
                .push((ObjectPart::Element(self.terms.constant(index, Int::USIZE.width)), element));
        }
        self.object(ty, ObjectOrigin::Built, parts)
    }

    pub(super) fn type_of(&self, value: SymValue) -> SymType {
        match value.shape {
            ValueShape::Scalar(_, scalar) => SymType::Scalar(scalar),
            ValueShape::Object(id) => self.model.objects.get(id).ty.clone(),
        }
    }

    /// The type of `value` inside another value, where the model cannot record that it is a `&mut`.
    pub(super) fn held_type(&self, value: SymValue) -> SymType {
        if value.access == ValueAccess::Exclusive { SymType::Unknown } else { self.type_of(value) }
    }

    /// An array literal, whose `elements` are all coerced to one type.
    pub(super) fn array(&mut self, elements: Vec<SymValue>) -> SymValue {
        let types = elements.iter().map(|&element| self.held_type(element));
        let ty = types.reduce(SymType::common).unwrap_or(SymType::Unknown);
        let elements: Vec<_> = elements.into_iter().map(|one| self.coerce(one, &ty)).collect();
        self.sequence(SymType::Sequence(ty.into(), Some(elements.len() as u128)), elements)
    }

    pub(super) fn origin(&self, value: SymValue) -> Option<&ObjectOrigin> {
        let ValueShape::Object(id) = value.shape else { return None };
        Some(&self.model.objects.get(id).origin)
    }

    pub(super) fn learn(&mut self, value: SymValue, ty: &SymType) {
        if let ValueShape::Object(id) = value.shape {
            self.model.objects.all[id.0].learned = Some(ty.clone());
        }
    }

    pub(super) fn as_scalar(&mut self, value: SymValue, scalar: Scalar) -> Term {
        self.scalar_part(value, ObjectPart::AsScalar(scalar), scalar)
    }

    pub(super) fn length(&mut self, value: SymValue) -> Term {
        match self.type_of(value) {
            SymType::Sequence(_, Some(length)) => self.terms.constant(length, Int::USIZE.width),
            _ => self.scalar_part(value, ObjectPart::Length, Scalar::Int(Int::USIZE)),
        }
    }

    /// Which variant of the enum `ty` it is.
    pub(super) fn tag(&mut self, value: SymValue, ty: &SymType) -> Term {
        self.learn(value, ty);
        let part = self.part(value, ObjectPart::Tag, ty);
        self.as_scalar(part, Scalar::Int(Int::fixed(false, TAG_WIDTH)))
    }

    pub(super) fn is_variant(&mut self, value: SymValue, ty: &SymType, index: usize) -> Term {
        let tag = self.tag(value, ty);
        self.terms.with(Op::Equal, tag, index as u128)
    }

    pub(super) fn scalar_part(
        &mut self,
        value: SymValue,
        part: ObjectPart,
        scalar: Scalar,
    ) -> Term {
        let found = match (value.shape, &part) {
            (ValueShape::Scalar(..), ObjectPart::AsScalar(_)) => value,
            _ => self.part(value, part, &SymType::Scalar(scalar)),
        };
        match found.shape {
            ValueShape::Scalar(term, actual) if actual == scalar => term,
            _ => self.opaque_term(scalar, &[value]),
        }
    }

    /// A part of an object, of type `ty`. For a tag, `ty` is the enum.
    pub(super) fn plain_part(&mut self, id: ObjectId, part: ObjectPart, ty: &SymType) -> SymValue {
        let object = self.model.objects.get(id);
        if let Some(known) = object.parts.get(&part) {
            return known;
        }
        let value = match (object.origin.clone(), &part) {
            (ObjectOrigin::Root(_) | ObjectOrigin::Part(..), _) => self.fresh_part(id, &part, ty),
            (ObjectOrigin::Invalidated(base, escaped), ObjectPart::Field(name)) => {
                self.invalidated_field((base, &escaped), name, ty)
            }
            // Whether it matches a constant may change with any of its fields.
            (ObjectOrigin::Updated(_), ObjectPart::Is(_))
                if matches!(object.ty, SymType::Struct(_) | SymType::Tuple(_)) =>
            {
                self.opaque(ty.clone(), &[SymValue::object(id)])
            }
            (ObjectOrigin::Updated(base), _) => {
                let value = self.part_or_view(base, &part, ty);
                if part == ObjectPart::Tag { value } else { self.coerce(value, ty) }
            }
            (ObjectOrigin::Merged(test, then, otherwise), _) => {
                let [then, otherwise] =
                    [then, otherwise].map(|one| self.part_or_view(one, &part, ty));
                self.merge(test, then, otherwise)
            }
            (ObjectOrigin::Integer(value), ObjectPart::AsScalar(Scalar::Int(int))) => {
                SymValue::integer(self.terms.constant(value.cast_unsigned(), int.width), *int)
            }
            (ObjectOrigin::Decimal(digits), ObjectPart::AsScalar(Scalar::Float(width))) => {
                let value = if *width == 32 {
                    digits.parse::<f32>().map(f64::from)
                } else {
                    digits.parse()
                };
                let bits = float_bits(value.unwrap_or(f64::NAN), *width);
                SymValue::scalar(self.terms.constant(bits, *width), Scalar::Float(*width))
            }
            (ObjectOrigin::Deferred(operation, left, right), ObjectPart::AsScalar(scalar)) => {
                self.deferred(operation, left, right, *scalar)
            }
            _ => self.opaque(ty.clone(), &[SymValue::object(id)]),
        };
        self.model.objects.all[id.0].parts.set(part, value);
        value
    }

    fn part_or_view(&mut self, whole: SymValue, part: &ObjectPart, ty: &SymType) -> SymValue {
        match part {
            ObjectPart::AsScalar(scalar) => {
                SymValue::scalar(self.as_scalar(whole, *scalar), *scalar)
            }
            ObjectPart::Length => SymValue::integer(self.length(whole), Int::USIZE),
            _ => self.part(whole, part.clone(), ty),
        }
    }

    fn fresh_part(&mut self, id: ObjectId, part: &ObjectPart, ty: &SymType) -> SymValue {
        let scalar = match part {
            ObjectPart::AsScalar(scalar) => *scalar,
            ObjectPart::Tag => Scalar::Int(Int::fixed(false, TAG_WIDTH)),
            ObjectPart::Is(_) => Scalar::Bool,
            ObjectPart::Length => Scalar::Int(Int::USIZE),
            _ => {
                let value = self.fresh(ty.clone(), ObjectOrigin::Part(id, part.clone()));
                self.tie_to_other_elements(id, part, value);
                return value;
            }
        };
        let variable = self.terms.variable(scalar.width());
        let terms = &mut *self.terms;
        let domain = match (part, scalar) {
            (ObjectPart::Tag, _) => {
                terms.with(Op::Less, variable, self.program.variant_count(ty) as u128)
            }
            (_, Scalar::Char) => {
                let [low, surrogate, valid] =
                    [0xD800, 0xE000, 0x11_0000].map(|end| terms.with(Op::Less, variable, end));
                let no_surrogate = terms.implies(surrogate, low);
                terms.and(valid, no_surrogate)
            }
            // An integer of unknown type may be unsigned.
            (_, Scalar::Int(Int::ANY)) => {
                let not_negative = terms.with(Op::Less, variable, Int::ANY.min_bits());
                terms.implies(Terms::TEST_BUILD, not_negative)
            }
            _ => Terms::TRUE,
        };
        terms.restrict(variable, domain);
        self.model.objects.owners.insert(variable, (id, part.clone()));
        SymValue::scalar(variable, scalar)
    }

    /// Makes `v[i]` equal to `v[j]` whenever `i` is equal to `j`.
    fn tie_to_other_elements(&mut self, id: ObjectId, part: &ObjectPart, new: SymValue) {
        let (&ObjectPart::Element(index), ValueShape::Scalar(variable, scalar)) = (part, new.shape)
        else {
            return;
        };
        let parts = self.model.objects.all[id.0].parts.all();
        if self.follows_calls() && parts.len() > MAX_TIED_ELEMENTS {
            return;
        }
        for (other, value) in parts {
            if let (&ObjectPart::Element(other), ValueShape::Scalar(old, old_scalar)) =
                (other, value.shape)
                && old_scalar == scalar
                && let same_index = self.terms.binary(Op::Equal, index, other)
                && same_index != Terms::FALSE
            {
                let same_value = self.terms.binary(Op::Equal, variable, old);
                let tie = self.terms.implies(same_index, same_value);
                self.terms.restrict(variable, tie);
            }
        }
    }

    /// The value `then` where `test` holds, and else `otherwise`.
    pub(super) fn merge(&mut self, test: Term, then: SymValue, otherwise: SymValue) -> SymValue {
        let types = [then, otherwise].map(|value| self.type_of(value));
        let merged = match &types {
            _ if then.shape == otherwise.shape => then,
            [SymType::Scalar(scalar), other] | [other, SymType::Scalar(scalar)]
                if matches!(other, SymType::Integer | SymType::Decimal | SymType::Scalar(_)) =>
            {
                let [then, otherwise] =
                    [then, otherwise].map(|value| self.as_scalar(value, *scalar));
                SymValue::scalar(self.terms.select(test, then, otherwise), *scalar)
            }
            [SymType::Sequence(element, length), SymType::Sequence(_, other)] => {
                let ty = SymType::Sequence(element.clone(), length.filter(|_| length == other));
                self.object(ty, ObjectOrigin::Merged(test, then, otherwise), Vec::new())
            }
            [SymType::Option(inner), ty @ SymType::Option(_)] if **inner == SymType::Unknown => {
                self.object(ty.clone(), ObjectOrigin::Merged(test, then, otherwise), Vec::new())
            }
            [ty, other] if are_alike(ty, other) => {
                self.object(ty.clone(), ObjectOrigin::Merged(test, then, otherwise), Vec::new())
            }
            _ => self.opaque(SymType::Unknown, &[SymValue::boolean(test), then, otherwise]),
        };
        merged.with(then.access.max(otherwise.access))
    }

    /// `value` after it has been stored as a `ty`, which may have coerced it.
    pub(super) fn coerce(&mut self, value: SymValue, ty: &SymType) -> SymValue {
        match (self.type_of(value), ty) {
            (SymType::Integer | SymType::Decimal, SymType::Scalar(scalar)) => {
                SymValue::scalar(self.as_scalar(value, *scalar), *scalar).with(value.access)
            }
            (SymType::Scalar(_), SymType::Integer | SymType::Decimal) => value,
            (own, _) if own == *ty => value,
            (own, _) if are_alike(&own, ty) && !matches!(ty, SymType::Sequence(_, None)) => {
                self.object(ty.clone(), ObjectOrigin::Updated(value), Vec::new()).with(value.access)
            }
            (SymType::Sequence(..), SymType::Sequence(..)) => {
                let length =
                    (ObjectPart::Length, SymValue::integer(self.length(value), Int::USIZE));
                self.object(ty.clone(), ObjectOrigin::Updated(value), vec![length])
                    .with(value.access)
            }
            _ => {
                let label = match self.origin(value) {
                    Some(ObjectOrigin::Root(Root::Computed { label, .. })) => label.clone(),
                    _ => ValueLabel::Hidden,
                };
                self.unknown(ty.clone(), Root::Computed { label, from: vec![value] })
                    .with(value.access)
            }
        }
    }
}

/// Whether two types differ at most in how much is known of their parts.
fn are_alike(a: &SymType, b: &SymType) -> bool {
    match a {
        SymType::Scalar(_) | SymType::Struct(_) | SymType::Enum(_) => a == b,
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}
