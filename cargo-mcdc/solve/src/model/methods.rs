//! The standard library's methods on primitives, options, slices and strings.

use super::value::Arithmetic;
use super::{Origin, Part, Shape, Value, Walker};
use crate::bits::{Op, Term, Terms, float_bits};
use crate::program::{Int, Scalar, Ty};
use proc_macro2::Span;
use syn::Expr;

impl Walker<'_> {
    /// The result of a method that the model follows. None of them changes its receiver.
    pub(super) fn standard_method(
        &mut self,
        receiver: Value,
        name: &str,
        arguments: &[Value],
        written: &[&Expr],
    ) -> Option<Value> {
        match (receiver.shape, self.type_of(receiver)) {
            (Shape::Scalar(term, scalar), _) if let Some(class) = name.strip_prefix("is_ascii") => {
                self.ascii_class(term, scalar, class).map(Value::boolean)
            }
            (Shape::Scalar(term, Scalar::Int(int)), _) => {
                self.integer_method(term, int, name, arguments)
            }
            (Shape::Scalar(term, Scalar::Float(width)), _) => self.float_method(term, width, name),
            (_, ty @ (Ty::Option(_) | Ty::Result(..))) => {
                self.option_method(receiver, &ty, name, arguments)
            }
            (_, Ty::Sequence(..) | Ty::Str) => {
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
        arguments: &[Value],
    ) -> Option<Value> {
        let (scalar, unsigned) = (Scalar::Int(int), Int { signed: false, ..int });
        if name == "pow" {
            let exponent = self.as_int(*arguments.first()?, Int::U32)?;
            let exponent =
                self.terms.as_constant(exponent).filter(|exponent| (1..=64).contains(exponent))?;
            let base = Value::integer(x, int);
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
        let integer = |term| Value::integer(term, int);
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
                self.expect(if name == "abs" { fits } else { Terms::TRUE });
                integer(self.portable(Arithmetic::Add, [zero, zero, size], fits, int))
            }
            ("unsigned_abs", []) => Value::integer(self.magnitude(x, int), unsigned),
            ("wrapping_neg", []) => self.overflowing("wrapping", "sub", [zero, x], int)?,
            ("abs_diff", &[y]) => {
                let (below, difference) =
                    (self.less(x, y, scalar), self.terms.binary(Op::Sub, x, y));
                Value::integer(self.negated_if(below, difference), unsigned)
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
                Value::boolean(self.terms.binary(Op::Equal, remainder, zero))
            }
            ("is_negative", []) if int.signed => Value::boolean(negative),
            ("is_positive", []) if int.signed => Value::boolean(self.less(zero, x, scalar)),
            ("is_power_of_two", []) if !int.signed => {
                let below = self.terms.with(Op::Sub, x, 1);
                let shared = self.terms.and(x, below);
                let tests =
                    [self.terms.binary(Op::Equal, shared, zero), self.less(zero, x, scalar)];
                Value::boolean(self.terms.all(tests))
            }
            ("count_ones" | "leading_zeros" | "trailing_zeros", []) => {
                let count = self.count_bits(x, int, name);
                Value::integer(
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
    ) -> Option<Value> {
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
            "wrapping" => Value::integer(self.portable(operation, [x, y, wrapped], fits, int), int),
            "checked" => {
                let fits = self.unless_narrower_as(fits, same_anywhere, &[x, y], int, Scalar::Bool);
                self.maybe(fits, Value::integer(wrapped, int))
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
                Value::integer(self.unless_narrower(result, same_anywhere, &[x, y], int), int)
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
        value: Value,
        to: Scalar,
        fallible: bool,
        span: Span,
    ) -> Value {
        let ty = Ty::Scalar(to);
        match (value.shape, to) {
            (Shape::Scalar(..), _) if !fallible && let Some(cast) = self.cast(value, to) => cast,
            (Shape::Scalar(term, from @ Scalar::Int(source)), Scalar::Int(int))
                if fallible
                    && source.least_width == source.width
                    && int.least_width == int.width =>
            {
                let there = self.terms.resize(term, int.width, source.signed);
                let back = self.terms.resize(there, from.width(), int.signed);
                let signs = [self.is_negative(term, source), self.is_negative(there, int)];
                let alike = [
                    self.terms.binary(Op::Equal, back, term),
                    self.terms.binary(Op::Equal, signs[0], signs[1]),
                ];
                let (fits, ty) = (self.terms.all(alike), Ty::Result(ty.into(), Ty::Unknown.into()));
                let option = self.maybe(fits, Value::integer(there, int));
                self.object(ty, Origin::Updated(option), Vec::new())
            }
            _ if fallible => self.result(Ty::Result(ty.into(), Ty::Unknown.into()), span, &[value]),
            _ => self.result(ty, span, &[value]),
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

    fn float_method(&mut self, x: Term, width: u32, name: &str) -> Option<Value> {
        let size = self.terms.with(Op::And, x, (1 << (width - 1)) - 1);
        let infinity = float_bits(f64::INFINITY, width);
        Some(Value::boolean(match name {
            "abs" => return Some(Value::scalar(size, Scalar::Float(width))),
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
        option: Value,
        ty: &Ty,
        name: &str,
        arguments: &[Value],
    ) -> Option<Value> {
        let (Ty::Option(inner) | Ty::Result(inner, _)) = ty else { return None };
        let present = self.is_variant(option, ty, 1);
        let content = self.part(option, Part::Payload(1, "0".into()), inner);
        let of_option = matches!(ty, Ty::Option(_));
        Some(match (name, arguments) {
            ("is_some" | "is_none", []) if of_option => {
                Value::boolean(self.terms.is(present, name == "is_some"))
            }
            ("is_ok" | "is_err", []) if !of_option => {
                Value::boolean(self.terms.is(present, name == "is_ok"))
            }
            ("unwrap" | "expect", _) => {
                self.require(present);
                content
            }
            ("unwrap_or", &[default]) => self.merge(present, content, default),
            ("as_ref" | "copied", []) => option.with(super::value::Access::Owned),
            ("ok", []) if !of_option => self.maybe(present, content),
            ("ok_or" | "ok_or_else" | "map_err", [_]) => {
                let ty = Ty::Result(inner.clone(), Ty::Unknown.into());
                let option = self.maybe(present, content);
                self.object(ty, Origin::Updated(option), Vec::new())
            }
            _ => return None,
        })
    }

    fn sequence_method(
        &mut self,
        sequence: Value,
        name: &str,
        arguments: &[Value],
        written: &[&Expr],
    ) -> Option<Value> {
        let (ty, length) = (self.type_of(sequence), self.length(sequence));
        let zero = self.terms.constant(0, Int::USIZE.width);
        let (within, element) = match (name, arguments) {
            ("len", []) => return Some(Value::integer(length, Int::USIZE)),
            ("is_empty", []) => {
                return Some(Value::boolean(self.terms.binary(Op::Equal, length, zero)));
            }
            ("as_str" | "as_slice", []) => {
                // The variable that takes a slice can later take one of any length.
                let slice =
                    if ty == Ty::Str { ty } else { Ty::Sequence(ty.element().into(), None) };
                return Some(self.adopt(sequence, &slice).with(super::value::Access::Shared));
            }
            ("as_bytes", []) if ty == Ty::Str => {
                return Some(self.object(
                    Ty::Sequence(Ty::U8.into(), None),
                    Origin::Updated(sequence),
                    Vec::new(),
                ));
            }
            ("starts_with", &[prefix])
                if matches!(self.type_of(prefix), Ty::Str | Ty::Sequence(..)) =>
            {
                // To a string, an array of characters is a choice and no prefix.
                let count = self.length(prefix);
                let known = self
                    .terms
                    .as_constant(count)
                    .filter(|_| (ty == Ty::Str) == (self.type_of(prefix) == Ty::Str))?;
                let (short, alike) = (
                    self.terms.binary(Op::Less, length, count),
                    self.start_alike(sequence, prefix, known)?,
                );
                let long_enough = self.terms.not(short);
                return Some(Value::boolean(self.terms.and(long_enough, alike)));
            }
            _ if ty == Ty::Str => return None,
            ("get", &[at]) => self.element(sequence, at, written.first()?)?,
            ("first", []) => self.element_at(sequence, zero),
            _ => return None,
        };
        Some(self.maybe(within, element))
    }
}

/// The type of what a method returns that the model does not follow, if the method is known to
/// change nothing that the model keeps. `asked` is the type in its turbofish.
pub(super) fn observer(receiver: &Ty, name: &str, asked: Ty) -> Option<Ty> {
    let element = receiver.element();
    let iterator = |item: Ty| Ty::Iterator(item.into());
    Some(match (receiver, name) {
        (Ty::Str, "chars") => iterator(Ty::Scalar(Scalar::Char)),
        (Ty::Str, "char_indices") => {
            iterator(Ty::Tuple([Ty::USIZE, Ty::Scalar(Scalar::Char)].into()))
        }
        (Ty::Str, "bytes") | (Ty::Sequence(..), "iter") => iterator(element),
        (Ty::Str, "parse") => Ty::Result(asked.into(), Ty::Unknown.into()),
        (Ty::Str, "trim" | "trim_start" | "trim_end") => Ty::Str,
        (Ty::Str, "strip_prefix" | "strip_suffix") => Ty::Str.optional(),
        (Ty::Str, "find" | "rfind") | (Ty::Iterator(_), "position") => Ty::USIZE.optional(),
        (Ty::Str | Ty::Sequence(..), "contains" | "starts_with" | "ends_with")
        | (Ty::Iterator(_), "any" | "all") => Ty::BOOL,
        (Ty::Sequence(..), "split_first" | "split_last") => {
            Ty::Tuple([element.clone(), Ty::Sequence(element.into(), None)].into()).optional()
        }
        (Ty::Sequence(..), "last") | (Ty::Iterator(_), "next" | "peek" | "next_back") => {
            element.optional()
        }
        (Ty::Iterator(_), "enumerate") => iterator(Ty::Tuple([Ty::USIZE, element].into())),
        (
            Ty::Iterator(_),
            "rev" | "copied" | "cloned" | "skip" | "take" | "peekable" | "filter",
        ) => iterator(element),
        (Ty::Iterator(_), "count") => Ty::USIZE,
        (Ty::Option(_), "is_some_and" | "is_none_or") => Ty::BOOL,
        (
            Ty::Scalar(Scalar::Float(_)),
            "min" | "max" | "clamp" | "sqrt" | "floor" | "ceil" | "round" | "powi",
        ) => receiver.clone(),
        (Ty::Scalar(_) | Ty::Str, "to_string") => Ty::Str,
        _ => return None,
    })
}
