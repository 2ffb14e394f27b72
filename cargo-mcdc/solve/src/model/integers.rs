//! Rust's arithmetic and casts, as terms.
//!
//! A result wraps, which covers every evaluation that completes, whether or not overflow is
//! checked. The absence of overflow is assumed only for a test build.

use super::value::Arithmetic;
use super::{Interpreter, ObjectOrigin, SymValue, ValueShape};
use crate::bits::{Op, Term, Terms};
use crate::program::{Int, Scalar, SymType};
use mcdc_source::tokens::is_compound_assignment;
use syn::BinOp;

impl Arithmetic {
    /// The operation, and whether it also assigns.
    pub(super) fn of(op: BinOp) -> Option<(Self, bool)> {
        use BinOp::*;
        let operation = match op {
            Add(_) | AddAssign(_) => Self::Add,
            Sub(_) | SubAssign(_) => Self::Sub,
            Mul(_) | MulAssign(_) => Self::Mul,
            Div(_) | DivAssign(_) => Self::Div,
            Rem(_) | RemAssign(_) => Self::Rem,
            BitAnd(_) | BitAndAssign(_) => Self::And,
            BitOr(_) | BitOrAssign(_) => Self::Or,
            BitXor(_) | BitXorAssign(_) => Self::Xor,
            Shl(_) | ShlAssign(_) => Self::Shl,
            Shr(_) | ShrAssign(_) => Self::Shr,
            _ => return None,
        };
        Some((operation, is_compound_assignment(&op)))
    }

    fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

impl Interpreter<'_> {
    /// `None` unless both sides are primitive, which rules out a user-defined operator.
    pub(super) fn arithmetic(
        &mut self,
        operation: Arithmetic,
        left: SymValue,
        right: SymValue,
    ) -> Option<SymValue> {
        let types = [left, right].map(|side| self.type_of(side));
        let scalar = match &types {
            [SymType::Scalar(scalar @ Scalar::Int(_)), SymType::Scalar(Scalar::Int(_))]
                if operation.shifts() =>
            {
                *scalar
            }
            [SymType::Integer, SymType::Scalar(Scalar::Int(_))] if operation.shifts() => {
                return Some(self.object(
                    SymType::Integer,
                    ObjectOrigin::Deferred(Some(operation), left, right),
                    Vec::new(),
                ));
            }
            [ty @ SymType::Integer, SymType::Integer]
            | [ty @ SymType::Decimal, SymType::Decimal] => {
                return Some(self.object(
                    ty.clone(),
                    ObjectOrigin::Deferred(Some(operation), left, right),
                    Vec::new(),
                ));
            }
            _ => common_scalar(&types)?,
        };
        self.typed_arithmetic(operation, left, right, scalar)
    }

    /// Works out arithmetic on untyped numbers, now that their type is known.
    pub(super) fn deferred(
        &mut self,
        operation: Option<Arithmetic>,
        left: SymValue,
        right: SymValue,
        scalar: Scalar,
    ) -> SymValue {
        // Any panic belongs to where the arithmetic was written, so it adds no fact to this path.
        let path = self.path;
        let value = match (operation, scalar) {
            (Some(operation), _) => self.typed_arithmetic(operation, left, right, scalar),
            (None, Scalar::Int(int)) => {
                let term = self.as_scalar(left, scalar);
                Some(self.complement(term, int))
            }
            (None, _) => None,
        };
        self.path = path;
        value.unwrap_or_else(|| self.opaque(SymType::Scalar(scalar), &[left, right]))
    }

    fn typed_arithmetic(
        &mut self,
        operation: Arithmetic,
        left: SymValue,
        right: SymValue,
        scalar: Scalar,
    ) -> Option<SymValue> {
        use Arithmetic::*;
        let l = self.as_scalar(left, scalar);
        if let (Shl | Shr, Scalar::Int(int)) = (operation, scalar) {
            return Some(SymValue::integer(self.shift(operation, l, right, int), int));
        }
        let r = self.as_scalar(right, scalar);
        let op = match (operation, scalar) {
            (And, Scalar::Bool | Scalar::Int(_)) => Op::And,
            (Or, Scalar::Bool | Scalar::Int(_)) => Op::Or,
            (Xor, Scalar::Bool | Scalar::Int(_)) => Op::Xor,
            (Add, Scalar::Float(_)) => Op::FloatAdd,
            (Sub, Scalar::Float(_)) => Op::FloatSub,
            (Mul, Scalar::Float(_)) => Op::FloatMul,
            (Div, Scalar::Float(_)) => Op::FloatDiv,
            (_, Scalar::Int(int)) => {
                let (result, fits) = self.checked(operation, l, r, int);
                if matches!(operation, Div | Rem) {
                    self.require(fits)
                } else {
                    self.debug_require(fits)
                }
                return Some(SymValue::integer(
                    self.portable(operation, [l, r, result], fits, int),
                    int,
                ));
            }
            _ => return None,
        };
        Some(SymValue::scalar(self.terms.binary(op, l, r), scalar))
    }

    /// The wrapped result of `+ - * / %`, and whether it is the true one.
    pub(super) fn checked(
        &mut self,
        operation: Arithmetic,
        l: Term,
        r: Term,
        int: Int,
    ) -> (Term, Term) {
        let [l_negative, r_negative] = [l, r].map(|term| self.is_negative(term, int));
        let signs_differ = self.terms.binary(Op::Xor, l_negative, r_negative);
        match operation {
            Arithmetic::Add | Arithmetic::Sub => {
                let adds = operation == Arithmetic::Add;
                let result = self.terms.binary(if adds { Op::Add } else { Op::Sub }, l, r);
                let overflows = match (int.signed, adds) {
                    (false, true) => {
                        let room = self.terms.not(r);
                        self.terms.binary(Op::Less, room, l)
                    }
                    (false, false) => self.terms.binary(Op::Less, l, r),
                    (true, _) => {
                        let (outward, negative) =
                            (self.terms.is(signs_differ, !adds), self.is_negative(result, int));
                        let flipped = self.terms.binary(Op::Xor, negative, l_negative);
                        self.terms.and(outward, flipped)
                    }
                };
                (result, self.terms.not(overflows))
            }
            Arithmetic::Mul => {
                let mut sizes = [l, r].map(|term| self.magnitude(term, int));
                sizes.sort_by_key(|&size| self.terms.as_constant(size).is_some());
                // Dividing by zero gives all ones, which is no limit, as it should be.
                let [ahead, behind] = [int.max_bits(), int.min_bits()].map(|most| {
                    let most = self.terms.constant(most, int.width);
                    let limit = self.terms.binary(Op::Div, most, sizes[1]);
                    self.terms.binary(Op::Less, limit, sizes[0])
                });
                let overflows = self.terms.select(signs_differ, behind, ahead);
                (self.terms.binary(Op::Mul, l, r), self.terms.not(overflows))
            }
            _ => {
                let [dividend, divisor] = [l, r].map(|term| self.magnitude(term, int));
                let (op, negative) = if operation == Arithmetic::Div {
                    (Op::Div, signs_differ)
                } else {
                    (Op::Rem, l_negative)
                };
                let size = self.terms.binary(op, dividend, divisor);
                let extreme = [
                    self.terms.with(Op::Equal, l, int.min_bits()),
                    self.terms.with(Op::Equal, r, u128::MAX),
                ];
                let overflows = self.terms.all([Terms::truth(int.signed), extreme[0], extreme[1]]);
                let by_zero = self.terms.with(Op::Equal, r, 0);
                let panics = self.terms.or(by_zero, overflows);
                (self.negated_if(negative, size), self.terms.not(panics))
            }
        }
    }

    /// `result` where it is the same for every width that `int` may have, and else an unknown.
    pub(super) fn portable(
        &mut self,
        operation: Arithmetic,
        [l, r, result]: [Term; 3],
        fits: Term,
        int: Int,
    ) -> Term {
        match operation {
            Arithmetic::Div | Arithmetic::Rem if int != Int::ANY => result,
            _ if int == Int::USIZE && self.follows_calls() => self.truncated_to_usize(result),
            Arithmetic::Sub if !int.signed => self.unless_narrower(result, fits, &[l, r], int),
            _ => {
                let small = [l, r, result].map(|term| self.fits_least(term, int));
                let small = self.terms.all(small);
                self.unless_narrower(result, small, &[l, r], int)
            }
        }
    }

    /// `result` if `int` has its full width or `sure` holds, and else anything.
    pub(super) fn unless_narrower(
        &mut self,
        result: Term,
        sure: Term,
        from: &[Term],
        int: Int,
    ) -> Term {
        self.unless_narrower_as(result, sure, from, int, Scalar::Int(int))
    }

    pub(super) fn unless_narrower_as(
        &mut self,
        result: Term,
        sure: Term,
        from: &[Term],
        int: Int,
        to: Scalar,
    ) -> Term {
        if int.least_width == int.width || sure == Terms::TRUE {
            return result;
        }
        let from: Vec<_> = from.iter().map(|&term| SymValue::integer(term, int)).collect();
        let (anything, exact) =
            (self.opaque_term(to, &from), self.terms.or(Terms::TEST_BUILD, sure));
        self.terms.select(exact, result, anything)
    }

    fn fits_least(&mut self, term: Term, int: Int) -> Term {
        if int.least_width == int.width {
            return Terms::TRUE;
        }
        self.terms.with(Op::Less, term, 1 << (int.least_width - u32::from(int.signed)))
    }

    pub(super) fn complement(&mut self, term: Term, int: Int) -> SymValue {
        let flipped = self.terms.not(term);
        SymValue::integer(self.unless_narrower(flipped, Terms::FALSE, &[term], int), int)
    }

    fn shift(&mut self, operation: Arithmetic, value: Term, by: SymValue, int: Int) -> Term {
        let scalar = if let ValueShape::Scalar(_, scalar) = by.shape {
            scalar
        } else {
            Scalar::Int(Int::ANY)
        };
        let amount = self.as_scalar(by, scalar);
        let [within, surely] = [int.width, int.least_width]
            .map(|width| self.terms.with(Op::Less, amount, width.into()));
        self.debug_require(within);
        let amount = self.terms.resize(amount, int.width, false);
        let (result, fits) = if operation == Arithmetic::Shl {
            let result = self.terms.binary(Op::Shl, value, amount);
            (result, [value, result].map(|term| self.fits_least(term, int)))
        } else {
            let (negative, flipped) = (self.is_negative(value, int), self.terms.not(value));
            let [plain, flipped] =
                [value, flipped].map(|term| self.terms.binary(Op::Shr, term, amount));
            let filled = self.terms.not(flipped);
            // What is shifted in depends on the sign, which an unknown type may not have.
            let is_sure = if int == Int::ANY { self.fits_least(value, int) } else { Terms::TRUE };
            (self.terms.select(negative, filled, plain), [is_sure; 2])
        };
        let sure = self.terms.all([surely, fits[0], fits[1]]);
        self.unless_narrower(result, sure, &[value, amount], int)
    }

    pub(super) fn is_negative(&mut self, term: Term, int: Int) -> Term {
        if int.signed { self.terms.with(Op::SignedLess, term, 0) } else { Terms::FALSE }
    }

    /// The absolute value, to be read as unsigned.
    pub(super) fn magnitude(&mut self, term: Term, int: Int) -> Term {
        let negative = self.is_negative(term, int);
        self.negated_if(negative, term)
    }

    pub(super) fn negated_if(&mut self, test: Term, term: Term) -> Term {
        let zero = self.terms.constant(0, self.terms.width(term));
        let negated = self.terms.binary(Op::Sub, zero, term);
        self.terms.select(test, negated, term)
    }

    /// `value` as an `int`, if that is its type or it is an untyped integer.
    pub(super) fn as_int(&mut self, value: SymValue, int: Int) -> Option<Term> {
        let scalar = common_scalar(&[self.type_of(value), SymType::Scalar(Scalar::Int(int))])?;
        Some(self.as_scalar(value, scalar))
    }

    /// `value as to`, but for floats.
    pub(super) fn cast(&mut self, value: SymValue, to: Scalar) -> Option<SymValue> {
        let ty = self.type_of(value);
        let term = match (value.shape, to) {
            (ValueShape::Scalar(term, from), _) if from == to => {
                return Some(SymValue::scalar(term, to));
            }
            (ValueShape::Scalar(_, Scalar::Float(_)), _) | (_, Scalar::Float(_) | Scalar::Bool) => {
                return None;
            }
            (ValueShape::Scalar(term, from), _) => {
                self.terms.resize(term, to.width(), from.is_signed())
            }
            _ if ty == SymType::Integer => {
                let term = self.as_scalar(value, Scalar::Int(Int::ANY));
                let small = self.fits_least(term, Int::ANY);
                let resized = self.terms.resize(term, to.width(), true);
                self.unless_narrower_as(resized, small, &[term], Int::ANY, to)
            }
            _ => {
                let (discriminants, mut term) =
                    (self.program.discriminants(&ty)?, self.terms.constant(0, to.width()));
                for (index, discriminant) in discriminants.into_iter().enumerate() {
                    let (is, number) = (
                        self.is_variant(value, &ty, index),
                        self.terms.constant(discriminant, to.width()),
                    );
                    term = self.terms.select(is, number, term);
                }
                term
            }
        };
        let Scalar::Int(int) = to else { return Some(SymValue::scalar(term, to)) };
        let always_fits = matches!(ty, SymType::Scalar(from) if from.width() < int.least_width && !from.is_signed());
        if int == Int::USIZE && !always_fits && self.follows_calls() {
            return Some(SymValue::integer(self.truncated_to_usize(term), int));
        }
        let fits = if always_fits { Terms::TRUE } else { self.fits_least(term, int) };
        Some(SymValue::integer(self.unless_narrower(term, fits, &[term], int), int))
    }
}

/// The one primitive type that both sides of an operator have.
pub(super) fn common_scalar(types: &[SymType; 2]) -> Option<Scalar> {
    match types {
        [SymType::Scalar(left), SymType::Scalar(right)] => (left == right).then_some(*left),
        [SymType::Scalar(scalar @ Scalar::Int(_)), SymType::Integer]
        | [SymType::Integer, SymType::Scalar(scalar @ Scalar::Int(_))]
        | [SymType::Scalar(scalar @ Scalar::Float(_)), SymType::Decimal]
        | [SymType::Decimal, SymType::Scalar(scalar @ Scalar::Float(_))] => Some(*scalar),
        _ => None,
    }
}
