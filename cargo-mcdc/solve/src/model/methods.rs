//! Models the standard library's methods on primitives, options, slices and strings.

use super::value::Arithmetic;
use super::{Interpreter, ObjectOrigin, ObjectPart, SymValue, ValueShape};
use crate::bits::{Op, Term, Terms, float_bits};
use crate::program::{Int, Scalar, SymType};
use proc_macro2::Span;
use syn::Expr;

impl Interpreter<'_> {
    /// The result of a method that the model follows. None of them changes its receiver.
    pub(super) fn standard_method(
        &mut self,
        receiver: SymValue,
        name: &str,
        arguments: &[SymValue],
        written: &[&Expr],
    ) -> Option<SymValue> {
        match (receiver.shape, self.type_of(receiver)) {
            (ValueShape::Scalar(term, scalar), _)
                if let Some(class) = name.strip_prefix("is_ascii") =>
            {
                self.ascii_class(term, scalar, class).map(SymValue::boolean)
            }
            (ValueShape::Scalar(term, Scalar::Int(int)), _) => {
                self.integer_method(term, int, name, arguments)
            }
            (ValueShape::Scalar(term, Scalar::Float(width)), _) => {
                self.float_method(term, width, name)
            }
            (_, ty @ (SymType::Option(_) | SymType::Result(..))) => {
                self.option_method(receiver, &ty, name, arguments)
            }
            (_, SymType::Sequence(..) | SymType::Str) => {
                self.sequence_method(receiver, name, arguments, written)
            }
            _ => None,
        }
    }

    fn integer_method(
        &mut self,
        x: Term,
        int: Int,
        name: &str,
        arguments: &[SymValue],
    ) -> Option<SymValue> {
        let (scalar, unsigned) = (Scalar::Int(int), Int { signed: false, ..int });
        if name == "pow" {
            let exponent = self.as_int(*arguments.first()?, Int::U32)?;
            let exponent =
                self.terms.as_constant(exponent).filter(|exponent| (1..=64).contains(exponent))?;
            let base = SymValue::integer(x, int);
            return (1..exponent)
                .try_fold(base, |power, _| self.arithmetic(Arithmetic::Mul, power, base));
        }
        let others: Vec<_> =
            arguments.iter().map(|&one| self.as_int(one, int)).collect::<Option<_>>()?;
        if let (Some((mode, operation)), &[y]) = (name.split_once('_'), &others[..])
            && let Some(value) = self.overflowing(mode, operation, [x, y], int)
        {
            return Some(value);
        }
        let (zero, negative) = (self.terms.constant(0, int.width), self.is_negative(x, int));
        let integer = |term| SymValue::integer(term, int);
        Some(match (name, &others[..]) {
            ("min", &[y]) => integer(self.extreme(x, y, scalar, false)),
            ("max", &[y]) => integer(self.extreme(x, y, scalar, true)),
            ("clamp", &[low, high]) => {
                let (backwards, raised) =
                    (self.less(high, low, scalar), self.extreme(x, low, scalar, true));
                let in_order = self.terms.not(backwards);
                self.require(in_order);
                integer(self.extreme(raised, high, scalar, false))
            }
            ("abs" | "wrapping_abs", []) if int.signed => {
                let size = self.magnitude(x, int);
                let overflows = self.terms.with(Op::Equal, x, int.min_bits());
                let fits = self.terms.not(overflows);
                self.debug_require(if name == "abs" { fits } else { Terms::TRUE });
                integer(self.portable(Arithmetic::Add, [zero, zero, size], fits, int))
            }
            ("unsigned_abs", []) => SymValue::integer(self.magnitude(x, int), unsigned),
            ("wrapping_neg", []) => self.overflowing("wrapping", "sub", [zero, x], int)?,
            ("abs_diff", &[y]) => {
                let (below, difference) =
                    (self.less(x, y, scalar), self.terms.binary(Op::Sub, x, y));
                SymValue::integer(self.negated_if(below, difference), unsigned)
            }
            ("signum", []) => {
                let (is_zero, one) =
                    (self.terms.binary(Op::Equal, x, zero), self.terms.constant(1, int.width));
                let sign = self.negated_if(negative, one);
                integer(self.terms.select(is_zero, zero, sign))
            }
            ("rem_euclid", &[y]) => {
                let (remainder, fits) = self.checked(Arithmetic::Rem, x, y, int);
                self.require(fits);
                let (below_zero, size) = (self.is_negative(remainder, int), self.magnitude(y, int));
                let raised = self.terms.binary(Op::Add, remainder, size);
                integer(self.terms.select(below_zero, raised, remainder))
            }
            ("is_multiple_of", &[y]) if !int.signed => {
                let remainder = self.terms.binary(Op::Rem, x, y);
                SymValue::boolean(self.terms.binary(Op::Equal, remainder, zero))
            }
            ("is_negative", []) if int.signed => SymValue::boolean(negative),
            ("is_positive", []) if int.signed => SymValue::boolean(self.less(zero, x, scalar)),
            ("is_power_of_two", []) if !int.signed => {
                let below = self.terms.with(Op::Sub, x, 1);
                let shared = self.terms.and(x, below);
                let tests =
                    [self.terms.binary(Op::Equal, shared, zero), self.less(zero, x, scalar)];
                SymValue::boolean(self.terms.all(tests))
            }
            ("count_ones" | "leading_zeros" | "trailing_zeros", []) => {
                let count = self.count_bits(x, int, name);
                SymValue::integer(
                    self.unless_narrower_as(count, Terms::FALSE, &[x], int, Scalar::Int(Int::U32)),
                    Int::U32,
                )
            }
            _ => return None,
        })
    }

    /// A method such as `wrapping_add`, by the two halves of its name.
    fn overflowing(
        &mut self,
        mode: &str,
        operation: &str,
        [x, y]: [Term; 2],
        int: Int,
    ) -> Option<SymValue> {
        let operation = match (operation, mode) {
            ("add", _) => Arithmetic::Add,
            ("sub", _) => Arithmetic::Sub,
            ("mul", _) => Arithmetic::Mul,
            ("div", "checked") => Arithmetic::Div,
            ("rem", "checked") => Arithmetic::Rem,
            _ => return None,
        };
        let (wrapped, fits) = self.checked(operation, x, y, int);
        let same_anywhere = Terms::truth(operation == Arithmetic::Sub && !int.signed);
        Some(match mode {
            "wrapping" => {
                SymValue::integer(self.portable(operation, [x, y, wrapped], fits, int), int)
            }
            "checked" if int == Int::USIZE && self.follows_calls() => {
                let [x_fits, y_fits, result_fits] = [x, y, wrapped].map(|term| {
                    let kept = self.truncated_to_usize(term);
                    self.terms.binary(Op::Equal, kept, term)
                });
                let are_values = self.terms.and(x_fits, y_fits);
                self.require(are_values);
                let fits = self.terms.and(fits, result_fits);
                self.some_if(fits, SymValue::integer(wrapped, int))
            }
            "checked" => {
                let fits = self.unless_narrower_as(fits, same_anywhere, &[x, y], int, Scalar::Bool);
                self.some_if(fits, SymValue::integer(wrapped, int))
            }
            "saturating" => {
                let [x_negative, y_negative] = [x, y].map(|term| self.is_negative(term, int));
                let downward = match operation {
                    Arithmetic::Mul => self.terms.binary(Op::Xor, x_negative, y_negative),
                    Arithmetic::Sub if !int.signed => Terms::TRUE,
                    _ => x_negative,
                };
                let [min, max] = [int.min_bits(), int.max_bits()]
                    .map(|bits| self.terms.constant(bits, int.width));
                let limit = self.terms.select(downward, min, max);
                let result = self.terms.select(fits, wrapped, limit);
                SymValue::integer(self.unless_narrower(result, same_anywhere, &[x, y], int), int)
            }
            _ => return None,
        })
    }

    fn extreme(&mut self, x: Term, y: Term, scalar: Scalar, greatest: bool) -> Term {
        let below = self.less(x, y, scalar);
        if greatest { self.terms.select(below, y, x) } else { self.terms.select(below, x, y) }
    }

    fn count_bits(&mut self, x: Term, int: Int, name: &str) -> Term {
        let mut count =
            self.terms.constant(if name == "count_ones" { 0 } else { int.width.into() }, 32);
        for zeros in (0..int.width).rev() {
            let place = if name == "leading_zeros" { int.width - 1 - zeros } else { zeros };
            let bit = self.terms.with(Op::And, x, 1 << place);
            let is_clear = self.terms.with(Op::Equal, bit, 0);
            let if_set = match name {
                "count_ones" => self.terms.with(Op::Add, count, 1),
                _ => self.terms.constant(zeros.into(), 32),
            };
            count = self.terms.select(is_clear, count, if_set);
        }
        count
    }

    /// `to::from(value)`, or `to::try_from(value)`.
    pub(super) fn convert(
        &mut self,
        value: SymValue,
        to: Scalar,
        fallible: bool,
        span: Span,
    ) -> SymValue {
        let ty = SymType::Scalar(to);
        match (value.shape, to) {
            (ValueShape::Scalar(..), _) if !fallible && let Some(cast) = self.cast(value, to) => {
                cast
            }
            (ValueShape::Scalar(term, from @ Scalar::Int(source)), Scalar::Int(int))
                if fallible && source != Int::ANY && int.least_width == int.width =>
            {
                let there = self.terms.resize(term, int.width, source.signed);
                let back = self.terms.resize(there, from.width(), int.signed);
                let signs = [self.is_negative(term, source), self.is_negative(there, int)];
                let alike = [
                    self.terms.binary(Op::Equal, back, term),
                    self.terms.binary(Op::Equal, signs[0], signs[1]),
                ];
                let (fits, ty) =
                    (self.terms.all(alike), SymType::Result(ty.into(), SymType::Unknown.into()));
                let option = self.some_if(fits, SymValue::integer(there, int));
                self.object(ty, ObjectOrigin::Updated(option), Vec::new())
            }
            _ if fallible => self.unknown_result(
                SymType::Result(ty.into(), SymType::Unknown.into()),
                span,
                &[value],
            ),
            _ => self.unknown_result(ty, span, &[value]),
        }
    }

    fn ascii_class(&mut self, term: Term, scalar: Scalar, class: &str) -> Option<Term> {
        let ranges: &[[u8; 2]] = match class {
            _ if scalar != Scalar::Char && scalar != Scalar::Int(Int::U8) => return None,
            "" => &[[0, 127]],
            "_digit" => &[*b"09"],
            "_hexdigit" => &[*b"09", *b"af", *b"AF"],
            "_lowercase" => &[*b"az"],
            "_uppercase" => &[*b"AZ"],
            "_alphabetic" => &[*b"az", *b"AZ"],
            "_alphanumeric" => &[*b"09", *b"az", *b"AZ"],
            "_whitespace" => &[*b"  ", *b"\t\n", *b"\x0c\r"],
            "_graphic" => &[*b"!~"],
            "_control" => &[[0, 31], [127, 127]],
            _ => return None,
        };
        let mut inside = Terms::FALSE;
        for &[first, last] in ranges {
            let [before, up_to] =
                [first, last + 1].map(|end| self.terms.with(Op::Less, term, end.into()));
            let from = self.terms.not(before);
            let here = self.terms.and(from, up_to);
            inside = self.terms.or(inside, here);
        }
        Some(inside)
    }

    fn float_method(&mut self, x: Term, width: u32, name: &str) -> Option<SymValue> {
        let size = self.terms.with(Op::And, x, (1 << (width - 1)) - 1);
        let infinity = float_bits(f64::INFINITY, width);
        Some(SymValue::boolean(match name {
            "abs" => return Some(SymValue::scalar(size, Scalar::Float(width))),
            "is_finite" => self.terms.with(Op::FloatLess, size, infinity),
            "is_infinite" => self.terms.with(Op::FloatEqual, size, infinity),
            "is_nan" => {
                let is_itself = self.terms.binary(Op::FloatEqual, x, x);
                self.terms.not(is_itself)
            }
            _ => return None,
        }))
    }

    fn option_method(
        &mut self,
        option: SymValue,
        ty: &SymType,
        name: &str,
        arguments: &[SymValue],
    ) -> Option<SymValue> {
        let (SymType::Option(inner) | SymType::Result(inner, _)) = ty else { return None };
        let present = self.is_variant(option, ty, 1);
        let content = self.part(option, ObjectPart::Payload(1, "0".into()), inner);
        let of_option = matches!(ty, SymType::Option(_));
        Some(match (name, arguments) {
            ("is_some" | "is_none", []) if of_option => {
                SymValue::boolean(self.terms.is(present, name == "is_some"))
            }
            ("is_ok" | "is_err", []) if !of_option => {
                SymValue::boolean(self.terms.is(present, name == "is_ok"))
            }
            ("unwrap" | "expect", _) => {
                self.require(present);
                content
            }
            ("unwrap_or", &[default]) => self.merge(present, content, default),
            ("as_ref" | "copied", []) => option.with(super::value::ValueAccess::Owned),
            ("ok", []) if !of_option => self.some_if(present, content),
            ("map", [_]) if self.follows_calls() => {
                self.invalidate_escaped();
                let (unknown, mapped) =
                    (|| SymType::Unknown.into(), self.opaque(SymType::Unknown, &[]));
                let ty = if of_option {
                    SymType::Option(unknown())
                } else {
                    SymType::Result(unknown(), unknown())
                };
                let option = self.some_if(present, mapped);
                self.object(ty, ObjectOrigin::Updated(option), Vec::new())
            }
            ("ok_or" | "ok_or_else" | "map_err", [_]) => {
                let ty = SymType::Result(inner.clone(), SymType::Unknown.into());
                let option = self.some_if(present, content);
                self.object(ty, ObjectOrigin::Updated(option), Vec::new())
            }
            _ => return None,
        })
    }

    pub(super) fn sequence_method(
        &mut self,
        sequence: SymValue,
        name: &str,
        arguments: &[SymValue],
        written: &[&Expr],
    ) -> Option<SymValue> {
        let (ty, length) = (self.type_of(sequence), self.length(sequence));
        let zero = self.terms.constant(0, Int::USIZE.width);
        let (within, element) = match (name, arguments) {
            ("len", []) => return Some(SymValue::integer(length, Int::USIZE)),
            ("is_empty", []) => {
                return Some(SymValue::boolean(self.terms.binary(Op::Equal, length, zero)));
            }
            ("as_str" | "as_slice", []) => {
                // The variable that takes a slice can later take one of any length.
                let slice = if ty == SymType::Str {
                    ty
                } else {
                    SymType::Sequence(ty.element().into(), None)
                };
                return Some(self.coerce(sequence, &slice).with(super::value::ValueAccess::Shared));
            }
            ("as_bytes", []) if ty == SymType::Str => {
                return Some(self.object(
                    SymType::Sequence(SymType::U8.into(), None),
                    ObjectOrigin::Updated(sequence),
                    Vec::new(),
                ));
            }
            ("starts_with", &[prefix])
                if matches!(self.type_of(prefix), SymType::Str | SymType::Sequence(..)) =>
            {
                // For a string, an array of characters means any one of them, and is not a prefix.
                let count = self.length(prefix);
                let known = self
                    .terms
                    .as_constant(count)
                    .filter(|_| (ty == SymType::Str) == (self.type_of(prefix) == SymType::Str))?;
                let (short, alike) = (
                    self.terms.binary(Op::Less, length, count),
                    self.prefixes_equal(sequence, prefix, known)?,
                );
                let long_enough = self.terms.not(short);
                return Some(SymValue::boolean(self.terms.and(long_enough, alike)));
            }
            _ if ty == SymType::Str => return None,
            ("get", &[at]) => self.element(sequence, at, written.first()?)?,
            ("first", []) => self.element_at(sequence, zero),
            _ => return None,
        };
        Some(self.some_if(within, element))
    }
}

/// The return type of a standard method whose value is not modelled, but which is known to change
/// no variable. `asked` is the type in its turbofish.
pub(super) fn pure_method_type(receiver: &SymType, name: &str, asked: SymType) -> Option<SymType> {
    let element = receiver.element();
    let iterator = |item: SymType| SymType::Iterator(item.into());
    Some(match (receiver, name) {
        (SymType::Str, "chars") => iterator(SymType::Scalar(Scalar::Char)),
        (SymType::Str, "char_indices") => {
            iterator(SymType::Tuple([SymType::USIZE, SymType::Scalar(Scalar::Char)].into()))
        }
        (SymType::Str, "bytes") | (SymType::Sequence(..), "iter") => iterator(element),
        (SymType::Str, "parse") => SymType::Result(asked.into(), SymType::Unknown.into()),
        (SymType::Str, "trim" | "trim_start" | "trim_end") => SymType::Str,
        (SymType::Str, "strip_prefix" | "strip_suffix") => SymType::Str.optional(),
        (SymType::Str, "find" | "rfind") | (SymType::Iterator(_), "position") => {
            SymType::USIZE.optional()
        }
        (SymType::Str | SymType::Sequence(..), "contains" | "starts_with" | "ends_with")
        | (SymType::Iterator(_), "any" | "all") => SymType::BOOL,
        (SymType::Sequence(..), "split_first" | "split_last") => {
            SymType::Tuple([element.clone(), SymType::Sequence(element.into(), None)].into())
                .optional()
        }
        (SymType::Sequence(..), "last") | (SymType::Iterator(_), "next" | "peek" | "next_back") => {
            element.optional()
        }
        (SymType::Iterator(_), "enumerate") => {
            iterator(SymType::Tuple([SymType::USIZE, element].into()))
        }
        (
            SymType::Iterator(_),
            "rev" | "copied" | "cloned" | "skip" | "take" | "peekable" | "filter",
        ) => iterator(element),
        (SymType::Iterator(_), "count") => SymType::USIZE,
        (SymType::Option(_), "is_some_and" | "is_none_or") => SymType::BOOL,
        (
            SymType::Scalar(Scalar::Float(_)),
            "min" | "max" | "clamp" | "sqrt" | "floor" | "ceil" | "round" | "powi",
        ) => receiver.clone(),
        (SymType::Scalar(_) | SymType::Str, "to_string") => SymType::Str,
        _ => return None,
    })
}
