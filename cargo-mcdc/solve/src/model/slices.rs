//! Follows where a slice comes from: a range, a `Deref` or a `split`. Only an execution that follows
//! calls does this.
//!
//! A `&mut [T]` and the iterator of a `split` have no type in the model, so that whatever is given one
//! may change it. A part with a reserved name tells them from other values of unknown type.

use super::value::ValueAccess;
use super::{Interpreter, ObjectOrigin, ObjectPart, SymValue, ValueShape};
use crate::bits::{Op, Term, Terms};
use crate::program::{Int, Scalar, SymType};
use syn::Expr;

/// No field can have these names.
const SLICE_LENGTH: &str = "{slice length}";
const HAS_FIRST_PIECE: &str = "{has first piece}";

impl Interpreter<'_> {
    /// `whole[range]`, for a sequence or a string.
    pub(super) fn subslice(&mut self, whole: SymValue, range: &syn::ExprRange) -> SymValue {
        let ty = slice_of(self.type_of(whole));
        let Some((is_inside, length)) = self.range_in(whole, range) else {
            return self.opaque(ty, &[whole]);
        };
        self.require(is_inside);
        self.of_length(ty, length)
    }

    /// Evaluates `range`, and gives whether `whole` has all of it, and its length.
    fn range_in(&mut self, whole: SymValue, range: &syn::ExprRange) -> Option<(Term, Term)> {
        let (changes, length) = (self.changed.len(), self.length(whole));
        let zero = self.terms.constant(0, Int::USIZE.width);
        let ends = [(&range.start, zero), (&range.end, length)].map(|(written, default)| {
            let value = written.as_ref().map(|it| self.expression(it));
            value.map_or(Some(default), |it| self.as_int(it, Int::USIZE))
        });
        let ([Some(start), Some(mut end)], true) = (ends, changes == self.changed.len()) else {
            return None;
        };
        let mut outside = Vec::new();
        if matches!(range.limits, syn::RangeLimits::Closed(_)) {
            outside.push(self.terms.with(Op::Equal, end, Int::USIZE.max_bits()));
            end = self.terms.with(Op::Add, end, 1);
        }
        let scalar = Scalar::Int(Int::USIZE);
        outside.extend([self.less(end, start, scalar), self.less(length, end, scalar)]);
        let outside = self.terms.any(outside);
        Some((self.terms.not(outside), self.terms.binary(Op::Sub, end, start)))
    }

    /// Evaluates the arguments of a standard method and gives its result, or does neither.
    pub(super) fn slice_method(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: SymValue,
        name: &str,
    ) -> Option<SymValue> {
        let ty = Some(self.type_of(receiver)).filter(|_| self.follows_calls())?;
        let is_sequence = matches!(ty, SymType::Sequence(..));
        match (name, call.args.first()) {
            ("get" | "get_mut", Some(Expr::Range(range))) if is_sequence => {
                let (is_inside, length) = self.range_in(receiver, range).unwrap_or_else(|| {
                    let length = self.opaque_term(Scalar::Int(Int::USIZE), &[]);
                    (self.opaque_term(Scalar::Bool, &[]), length)
                });
                let slice = if name == "get" {
                    self.borrow_shared(&call.receiver);
                    self.of_length(slice_of(ty), length).with(ValueAccess::Shared)
                } else {
                    self.borrow_mutably(&call.receiver, &[]);
                    self.mutable_slice(length)
                };
                Some(self.some_if(is_inside, slice))
            }
            // Even an empty slice is split into one piece. But bytes also have the `split` of `BufRead`,
            // which may give none, and which takes no closure.
            ("split" | "rsplit", Some(separator))
                if ty == SymType::Str
                    || (matches!(separator, Expr::Closure(_))
                        && (is_sequence || self.program.means_slices(&ty, name))) =>
            {
                self.expression(separator);
                self.borrow_shared(&call.receiver);
                self.invalidate_escaped();
                Some(self.untyped(HAS_FIRST_PIECE, SymValue::boolean(Terms::TRUE)))
            }
            ("next", None) if self.untyped_part(receiver, HAS_FIRST_PIECE).is_some() => {
                self.borrow_mutably(&call.receiver, &[]);
                let piece = self.opaque(SymType::Unknown, &[]);
                Some(self.some_if(Terms::TRUE, piece))
            }
            _ => None,
        }
    }

    /// `value`, where a shared reference to a `ty` is expected.
    pub(super) fn coerced_to_slice(&mut self, value: SymValue, ty: &SymType) -> SymValue {
        if !matches!(ty, SymType::Sequence(_, None)) {
            return value;
        }
        if let Some(length) = self.length_of_mutable_slice(value) {
            return self.of_length(ty.clone(), length);
        }
        let deref = self.program.standard_impl(&self.type_of(value), ["ops", "Deref"], "deref");
        let deref = deref.filter(|_| self.program.derefs_to_slice(&self.type_of(value)));
        deref.and_then(|id| self.follow_implicit(id, value, ty.clone())).unwrap_or(value)
    }

    /// A `&mut [T]`, through which its length cannot be changed.
    pub(super) fn mutable_slice(&mut self, length: Term) -> SymValue {
        let length = SymValue::integer(length, Int::USIZE);
        self.untyped(SLICE_LENGTH, length).with(ValueAccess::Exclusive)
    }

    pub(super) fn length_of_mutable_slice(&mut self, value: SymValue) -> Option<Term> {
        if let Some(&ObjectOrigin::Merged(_, one, other)) = self.origin(value) {
            let length = self.length_of_mutable_slice(one)?;
            return self.length_of_mutable_slice(other).filter(|&it| it == length);
        }
        let length = self.untyped_part(value, SLICE_LENGTH)?;
        self.as_int(length, Int::USIZE)
    }

    fn untyped(&mut self, name: &str, part: SymValue) -> SymValue {
        let parts = vec![(ObjectPart::Field(name.into()), part)];
        self.object(SymType::Unknown, ObjectOrigin::Built, parts)
    }

    fn untyped_part(&self, value: SymValue, name: &str) -> Option<SymValue> {
        let ValueShape::Object(id) = value.shape else { return None };
        self.model.objects.get(id).parts.get(&ObjectPart::Field(name.into()))
    }
}

fn slice_of(whole: SymType) -> SymType {
    match whole {
        SymType::Str => SymType::Str,
        sequence => SymType::Sequence(sequence.element().into(), None),
    }
}
