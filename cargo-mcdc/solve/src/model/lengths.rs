//! Follows the lengths of the standard collections where calls are followed.

use super::{Interpreter, ObjectOrigin, ObjectPart, SymValue};
use crate::bits::{Op, Term, Terms};
use crate::program::{Int, Scalar, SymType};
use syn::Expr;

const LENGTH: Scalar = Scalar::Int(Int::USIZE);

impl SymType {
    /// Of these, only the collections have methods that change their length.
    pub(super) fn has_length(&self) -> bool {
        matches!(self, Self::Sequence(_, None) | Self::Str | Self::Collection)
    }
}

impl Interpreter<'_> {
    /// A value of which only the length is known.
    pub(super) fn of_length(&mut self, ty: SymType, length: Term) -> SymValue {
        let (rest, length) = (self.opaque(ty.clone(), &[]), SymValue::integer(length, Int::USIZE));
        self.object(ty, ObjectOrigin::Updated(rest), vec![(ObjectPart::Length, length)])
    }

    pub(super) fn empty(&mut self, ty: SymType) -> SymValue {
        let zero = self.terms.constant(0, Int::USIZE.width);
        self.of_length(ty, zero)
    }

    /// The result of a standard method of `receiver`, which may change the place that is `written`.
    pub(super) fn collection_method(
        &mut self,
        (receiver, written): (SymValue, &Expr),
        name: &str,
        arguments: &[SymValue],
    ) -> Option<SymValue> {
        let ty = self.type_of(receiver);
        if !self.follows_calls() || !ty.has_length() {
            return None;
        }
        if let ("len" | "is_empty", []) = (name, arguments) {
            return self.sequence_method(receiver, name, &[], &[]);
        }
        let place = self.whole_place(written)?;
        // Dropping, hashing and comparing elements runs code that is not followed.
        self.invalidate_escaped();
        let (old, _) = self.contents(&place);
        let length = self.length(old);
        let [zero, one, four] = [0, 1, 4].map(|it| self.terms.constant(it, Int::USIZE.width));
        let is_empty = self.terms.binary(Op::Equal, length, zero);
        let mut result = self.opaque(SymType::Unknown, &[]);
        let new = match (name, arguments) {
            ("clear", []) => zero,
            ("push", [_]) if ty == SymType::Str => self.grown_between(length, one, four),
            ("push" | "push_back" | "push_front", [_]) => self.grown(length, one),
            ("insert", [_, _]) if matches!(ty, SymType::Sequence(..)) => self.grown(length, one),
            ("insert", _) if ty == SymType::Collection => {
                let least = self.terms.select(is_empty, one, zero);
                self.grown_between(length, least, one)
            }
            ("extend_from_slice" | "push_str", &[more])
                if matches!(self.type_of(more), SymType::Sequence(..) | SymType::Str) =>
            {
                let more = self.length(more);
                self.grown(length, more)
            }
            ("truncate", &[most]) => {
                let most = self.as_int(most, Int::USIZE)?;
                let is_longer = self.less(most, length, LENGTH);
                self.terms.select(is_longer, most, length)
            }
            ("resize", &[size, _]) => self.as_int(size, Int::USIZE)?,
            ("pop" | "pop_back" | "pop_front", []) if ty != SymType::Str => {
                let (has_one, shorter) =
                    (self.terms.not(is_empty), self.terms.binary(Op::Sub, length, one));
                result = self.some_if(has_one, result);
                self.terms.select(is_empty, zero, shorter)
            }
            _ => return None,
        };
        let new = self.of_length(ty, new);
        self.store(&place, new.with(old.access));
        self.note_droppable(result);
        Some(result)
    }

    /// A collection panics before its length would wrap.
    fn grown(&mut self, length: Term, by: Term) -> Term {
        let (sum, fits) = self.checked(super::value::Arithmetic::Add, length, by, Int::USIZE);
        self.require(fits);
        sum
    }

    fn grown_between(&mut self, length: Term, least: Term, most: Term) -> Term {
        let by = self.opaque_term(LENGTH, &[]);
        let outside = [self.less(by, least, LENGTH), self.less(most, by, LENGTH)];
        let outside = self.terms.any(outside);
        let inside = self.terms.not(outside);
        self.require(inside);
        self.grown(length, by)
    }

    /// What a `usize` keeps of `bits`. All of an execution shares the mask, as it has one target.
    pub(super) fn truncated_to_usize(&mut self, bits: Term) -> Term {
        let terms = &mut *self.terms;
        let mask = *self.model.usize_mask.get_or_insert_with(|| {
            let [narrow, medium, wide] = [16, 32, 64]
                .map(|width| terms.constant(crate::bits::mask(width), Int::USIZE.width));
            let [is_narrow, is_medium] = [(); 2].map(|()| terms.variable(1));
            let other = terms.select(is_medium, medium, wide);
            let any = terms.select(is_narrow, narrow, other);
            terms.select(Terms::TEST_BUILD, wide, any)
        });
        let is_small = terms.as_constant(bits).is_some_and(|it| it >> Int::USIZE.least_width == 0);
        if is_small { bits } else { terms.and(bits, mask) }
    }
}
