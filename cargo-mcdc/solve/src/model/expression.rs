//! Evaluates an expression to a symbolic value.

use super::places::member_name;
use super::value::{Arithmetic, ValueAccess};
use super::{Interpreter, ObjectOrigin, ObjectPart, SymValue, ValueShape, source};
use crate::bits::{Op, Term, Terms};
use crate::program::{Int, Scalar, SymType};
use syn::{BinOp, Expr, Lit, UnOp};

impl Interpreter<'_> {
    /// Evaluates an expression whose value is passed on. If it is a `&mut`, the receiver may write
    /// to it.
    pub(super) fn expression(&mut self, expression: &Expr) -> SymValue {
        let value = self.peek(expression);
        let may_be_exclusive = match value.access {
            ValueAccess::Shared => false,
            ValueAccess::Owned => self.type_of(value) == SymType::Unknown,
            ValueAccess::Exclusive => true,
        };
        if may_be_exclusive {
            self.borrow_mutably(expression, &[]);
        }
        self.note_droppable(value);
        value
    }

    /// Evaluates an expression that is only read, and is not moved or passed on.
    pub(super) fn peek(&mut self, expression: &Expr) -> SymValue {
        self.fuel = self.fuel.saturating_sub(1);
        match expression {
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Path(path) => self.read(path).unwrap_or_else(|| self.named(path)),
            Expr::Paren(inner) => self.peek(&inner.expr),
            Expr::Group(inner) => self.peek(&inner.expr),
            Expr::Field(field) => {
                let base = self.peek(&field.base);
                let (unknown_fields_read, part) =
                    (self.unknown_fields_read, self.field(base, &member_name(&field.member)));
                // An unknown field may be behind a user-defined `Deref`.
                if self.unknown_fields_read != unknown_fields_read {
                    self.invalidate_escaped();
                }
                part
            }
            Expr::Index(index) => self.index(index, expression),
            Expr::Reference(reference) if reference.mutability.is_none() => {
                let value = self.peek(&reference.expr);
                self.borrow_shared(&reference.expr);
                value.with(ValueAccess::Shared)
            }
            Expr::Reference(reference) => {
                let value = self.peek(&reference.expr);
                self.borrow_mutably(&reference.expr, &[]);
                self.borrowed(value)
            }
            Expr::Unary(unary) => self.unary(unary, expression),
            Expr::Binary(binary) => self.binary(binary, expression),
            Expr::Let(_) => SymValue::boolean(self.boolean_test(expression)),
            Expr::Assign(assignment) => {
                let value = self.expression(&assignment.right);
                self.assign(&assignment.left, value);
                if self.may_share_escaped(value, &assignment.right)
                    && let Some(place) = self.enclosing_place(&assignment.left)
                {
                    self.escape(&place);
                }
                self.unit()
            }
            Expr::Cast(cast) => {
                let value = self.expression(&cast.expr);
                let is_literal = matches!(&*cast.expr, Expr::Lit(_));
                match self.program.type_of(self.scope, &cast.ty) {
                    // A literal takes the type that it is cast to.
                    SymType::Scalar(to @ Scalar::Int(_))
                        if is_literal && self.type_of(value) == SymType::Integer =>
                    {
                        SymValue::scalar(self.as_scalar(value, to), to)
                    }
                    SymType::Scalar(to) if let Some(cast) = self.cast(value, to) => cast,
                    ty => self.unknown_result(ty, source::span(expression), &[value]),
                }
            }
            Expr::Tuple(tuple) => {
                let values = self.each(&tuple.elems);
                let ty =
                    SymType::Tuple(values.iter().map(|&value| self.held_type(value)).collect());
                let names = (0..).map(|k: usize| ObjectPart::Field(k.to_string()));
                self.object(ty, ObjectOrigin::Built, names.zip(values).collect())
            }
            Expr::Array(array) => {
                let values = self.each(&array.elems);
                self.array(values)
            }
            Expr::Repeat(repeat) => {
                let value = self.expression(&repeat.expr);
                let ty = SymType::Sequence(self.held_type(value).into(), None);
                let length = (self.follows_calls() && super::calls::is_simple(&repeat.len))
                    .then(|| self.peek(&repeat.len));
                match length.and_then(|it| self.as_int(it, Int::USIZE)) {
                    Some(length) => self.of_length(ty, length),
                    None => self.unknown_result(ty, source::span(expression), &[value]),
                }
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Range(range) => {
                let ends = self.each(range.start.iter().chain(&range.end).map(|end| &**end));
                self.opaque(SymType::Unknown, &ends)
            }
            Expr::Call(call) => self.call(call, source::span(expression)),
            Expr::MethodCall(call) => self.method_call(call, source::span(expression)),
            Expr::Macro(invocation) => self.invocation(&invocation.mac, false),
            Expr::Await(awaited) => {
                let future = self.expression(&awaited.base);
                self.unknown_result(SymType::Unknown, source::span(expression), &[future])
            }
            _ => self.with_drop_scope(|this| this.control(expression)),
        }
    }

    pub(super) fn each<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Vec<SymValue> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    /// Evaluates a Boolean expression, and records each of its conditions.
    pub(super) fn boolean_test(&mut self, test: &Expr) -> Term {
        match test {
            Expr::Paren(inner) => self.boolean_test(&inner.expr),
            // A user-defined `Not` may turn another type into a Boolean.
            Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. })
                if !self.program.impls.is_implemented("Not") =>
            {
                let inner = self.boolean_test(expr);
                self.terms.not(inner)
            }
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ (BinOp::And(_) | BinOp::Or(_)),
                right,
                ..
            }) => {
                let goes_on = matches!(op, BinOp::And(_));
                let first = self.boolean_test(left);
                let (reached, mut texts) = (self.terms.is(first, goes_on), source::outcomes(left));
                texts.rotate_left(usize::from(!goes_on));
                let mut second = Terms::truth(goes_on);
                let walk_right = |this: &mut Self| {
                    second = this.boolean_test(right);
                    SymValue::boolean(Terms::TRUE)
                };
                self.fork(reached, texts, walk_right, |_| SymValue::boolean(Terms::TRUE));
                self.terms.binary(if goes_on { Op::And } else { Op::Or }, first, second)
            }
            _ => {
                let symbolic = self.symbolic_condition(|this| match test {
                    Expr::Let(test) => {
                        this.with_drop_scope(|this| this.destructure(&test.pat, &test.expr))
                    }
                    _ => {
                        let value = this.with_drop_scope(|this| this.peek(test));
                        this.as_scalar(value, Scalar::Bool)
                    }
                });
                let value = symbolic.value;
                self.record(source::span(test), symbolic);
                value
            }
        }
    }

    /// An operand of `!`, `&`, `|` or `^`, which is a condition if it is a Boolean.
    fn operand(&mut self, operand: &Expr) -> SymValue {
        if let Expr::Paren(inner) = operand {
            return self.operand(&inner.expr);
        }
        let (path, named) = (self.path, self.fixed.len());
        let value = self.expression(operand);
        if let ValueShape::Scalar(term, Scalar::Bool) = value.shape {
            let symbolic = self.condition_since(path, named, term);
            self.record(source::span(operand), symbolic);
        }
        value
    }

    pub(super) fn literal(&mut self, literal: &Lit) -> SymValue {
        let mut constant = |bits: u128, scalar: Scalar| {
            SymValue::scalar(self.terms.constant(bits, scalar.width()), scalar)
        };
        let mut bytes = |bytes: &[u8]| -> Vec<_> {
            bytes.iter().map(|&byte| constant(byte.into(), Scalar::Int(Int::U8))).collect()
        };
        let untyped = match literal {
            Lit::Str(text) => {
                let bytes = bytes(text.value().as_bytes());
                return self.sequence(SymType::Str, bytes);
            }
            Lit::ByteStr(text) => {
                let bytes = bytes(&text.value());
                return self.sequence(SymType::Sequence(SymType::U8.into(), None), bytes);
            }
            Lit::Bool(truth) => return SymValue::boolean(Terms::truth(truth.value)),
            Lit::Byte(byte) => return bytes(&[byte.value()])[0],
            Lit::Char(letter) => return constant(letter.value().into(), Scalar::Char),
            Lit::Int(int) if !int.suffix().starts_with('f') => {
                let digits =
                    int.base10_parse().or_else(|_| int.base10_parse().map(u128::cast_signed));
                match digits {
                    // `Int::ANY` must have room on both sides of each literal that it stands for.
                    Ok(value) if int.base10_digits().len() < 30 || !int.suffix().is_empty() => {
                        self.object(SymType::Integer, ObjectOrigin::Integer(value), Vec::new())
                    }
                    _ => self.opaque(SymType::Integer, &[]),
                }
            }
            Lit::Int(float) => self.object(
                SymType::Decimal,
                ObjectOrigin::Decimal(float.base10_digits().into()),
                Vec::new(),
            ),
            Lit::Float(float) => self.object(
                SymType::Decimal,
                ObjectOrigin::Decimal(float.base10_digits().into()),
                Vec::new(),
            ),
            _ => return self.opaque(SymType::Unknown, &[]),
        };
        match Scalar::named(literal.suffix()) {
            Some(scalar) => SymValue::scalar(self.as_scalar(untyped, scalar), scalar),
            None => untyped,
        }
    }

    fn unary(&mut self, unary: &syn::ExprUnary, whole: &Expr) -> SymValue {
        let value = match unary.op {
            UnOp::Deref(_) => self.peek(&unary.expr),
            _ => self.operand(&unary.expr),
        };
        match (&unary.op, value.shape, self.type_of(value)) {
            (UnOp::Deref(_), ..) if self.is_plain_reference(&unary.expr, value) => {
                value.with(value.access.min(ValueAccess::Owned))
            }
            (UnOp::Not(_), ValueShape::Scalar(term, Scalar::Bool), _) => {
                SymValue::boolean(self.terms.not(term))
            }
            (UnOp::Not(_), ValueShape::Scalar(term, Scalar::Int(int)), _) => {
                self.complement(term, int)
            }
            (UnOp::Not(_), _, SymType::Integer) => self.object(
                SymType::Integer,
                ObjectOrigin::Deferred(None, value, value),
                Vec::new(),
            ),
            (UnOp::Neg(_), ..) if let Some(negative) = self.negative(value, &unary.expr) => {
                negative
            }
            _ => self.unknown_result(SymType::Unknown, source::span(whole), &[value]),
        }
    }

    fn negative(&mut self, value: SymValue, written: &Expr) -> Option<SymValue> {
        let origin = match (self.origin(value), value.shape) {
            (Some(ObjectOrigin::Integer(number)), _) => {
                ObjectOrigin::Integer(number.wrapping_neg())
            }
            (Some(ObjectOrigin::Decimal(digits)), _) if !digits.starts_with('-') => {
                ObjectOrigin::Decimal(format!("-{digits}"))
            }
            (_, ValueShape::Scalar(term, Scalar::Float(width))) => {
                return Some(SymValue::scalar(
                    self.terms.with(Op::Xor, term, 1 << (width - 1)),
                    Scalar::Float(width),
                ));
            }
            // `-128i8` is one literal, and no overflow.
            (_, ValueShape::Scalar(term, Scalar::Int(int))) if matches!(written, Expr::Lit(_)) => {
                let bits = self.terms.as_constant(term)?.wrapping_neg();
                return Some(SymValue::integer(self.terms.constant(bits, int.width), int));
            }
            _ => {
                let zero = self.object(SymType::Integer, ObjectOrigin::Integer(0), Vec::new());
                return self.arithmetic(Arithmetic::Sub, zero, value);
            }
        };
        Some(self.object(self.type_of(value), origin, Vec::new()))
    }

    fn binary(&mut self, binary: &syn::ExprBinary, whole: &Expr) -> SymValue {
        let (left, right) = (&*binary.left, &*binary.right);
        let Some((operation, assigns)) = Arithmetic::of(binary.op) else {
            return SymValue::boolean(match binary.op {
                BinOp::And(_) | BinOp::Or(_) => self.boolean_test(whole),
                _ => self.evaluate_and_record(source::span(whole), |this| this.comparison(binary)),
            });
        };
        // A compound assignment to a primitive reads its right side first, and any other last.
        if assigns && !is_simple_place(left) {
            let end = source::span(whole);
            self.walk_repeated(end, |this| {
                for side in [left, right] {
                    this.walk_repeated(end, |this| _ = this.expression(side));
                }
            });
            self.borrow_mutably(left, &[]);
            return self.unit();
        }
        let [l, r] = if assigns {
            let (r, l) = (self.operand(right), self.peek(left));
            if let ValueShape::Scalar(term, Scalar::Bool) = l.shape {
                self.evaluate_and_record(source::span(left), |_| term);
            }
            [l, r]
        } else {
            [self.operand(left), self.operand(right)]
        };
        let result = self.arithmetic(operation, l, r);
        if !assigns {
            return result.unwrap_or_else(|| {
                self.unknown_result(SymType::Unknown, source::span(whole), &[l, r])
            });
        }
        match result {
            Some(result) => self.assign(left, result),
            None => self.borrow_mutably(left, &[r]),
        }
        self.unit()
    }

    fn index(&mut self, index: &syn::ExprIndex, whole: &Expr) -> SymValue {
        let base = self.peek(&index.expr);
        if let (Expr::Range(range), SymType::Sequence(..) | SymType::Str) =
            (&*index.index, self.type_of(base))
            && self.follows_calls()
        {
            return self.subslice(base, range);
        }
        let changes = self.changed.len();
        let at = self.expression(&index.index);
        let ty = match self.type_of(base) {
            SymType::Sequence(element, _) if matches!(*index.index, Expr::Range(_)) => {
                SymType::Sequence(element, None)
            }
            SymType::Str if matches!(*index.index, Expr::Range(_)) => SymType::Str,
            SymType::Sequence(..)
                if changes == self.changed.len()
                    && let Some((within, element)) = self.element(base, at, &index.index) =>
            {
                self.require(within);
                return element;
            }
            _ => SymType::Unknown,
        };
        self.unknown_result(ty, source::span(whole), &[base, at])
    }

    /// Whether the index `at` is within bounds, and the element there.
    pub(super) fn element(
        &mut self,
        sequence: SymValue,
        at: SymValue,
        written: &Expr,
    ) -> Option<(Term, SymValue)> {
        let index = self.as_int(at, Int::USIZE)?;
        if self.terms.as_constant(index).is_none() {
            self.model.objects.indexes.insert(index, source::span(written));
        }
        Some(self.element_at(sequence, index))
    }

    pub(super) fn element_at(&mut self, sequence: SymValue, index: Term) -> (Term, SymValue) {
        let length = self.length(sequence);
        let element =
            self.part(sequence, ObjectPart::Element(index), &self.type_of(sequence).element());
        (self.terms.binary(Op::Less, index, length), element)
    }
}

/// Whether evaluating it twice, or late, makes no difference.
fn is_simple_place(place: &Expr) -> bool {
    match place {
        Expr::Path(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. }) => {
            is_simple_place(inner)
        }
        _ => false,
    }
}
