//! Matches patterns symbolically: the checks that they make, and the variables that they bind.

use super::places::member_name;
use super::value::ValueAccess;
use super::variable::SymVariable;
use super::{Interpreter, ObjectPart, SymValue, ValueShape, source};
use crate::bits::{Op, Term, Terms};
use crate::program::{Int, Scalar, SureMeaning, SymType};
use mcdc_source::Extent;
use mcdc_source::items::{DefKind, Namespace};
use mcdc_source::tokens::identifiers;
use syn::{Expr, Pat, ext::IdentExt, spanned::Spanned};

/// The constructor that a pattern's path names.
enum PatternKind {
    Variant(SymType, usize),
    Struct(SymType),
    Unresolved(String),
}

impl Interpreter<'_> {
    /// Matches the value of `scrutinee`, as a `let` does.
    pub(super) fn destructure(&mut self, pattern: &Pat, scrutinee: &Expr) -> Term {
        let (value, declared) = (self.peek(scrutinee), self.variables.len());
        let matches = self.bind(pattern, value);
        self.inherit_escapes(declared, scrutinee);
        let bound = self.variables.split_off(declared);
        self.borrow_for_bindings(scrutinee, value, &bound);
        self.variables.extend(bound);
        matches
    }

    /// The variables that a pattern has `bound` may be able to write to its scrutinee.
    pub(super) fn borrow_for_bindings(
        &mut self,
        scrutinee: &Expr,
        value: SymValue,
        bound: &[SymVariable],
    ) {
        let hides_borrow = |this: &Self| {
            value.access != ValueAccess::Shared && !this.program.is_plain(&this.type_of(value))
        };
        if bound.iter().any(|variable| variable.value.access == ValueAccess::Exclusive)
            || (!bound.is_empty() && hides_borrow(self))
        {
            self.borrow_mutably(scrutinee, &[]);
        }
    }

    /// Declares the pattern's variables, and tells whether `value` matches it.
    pub(super) fn bind(&mut self, pattern: &Pat, value: SymValue) -> Term {
        self.alternative(pattern, value, Terms::TRUE)
    }

    /// A whole pattern or one alternative, either of which may count as a single condition.
    fn alternative<'p>(&mut self, pattern: &'p Pat, value: SymValue, so_far: Term) -> Term {
        self.matched_so_far = so_far;
        let matches = self.matches(pattern, value);
        let is_test = self.matched_so_far != Terms::TRUE && !self.is_dry_run;
        let inner = |outer: &&'p Pat| match outer {
            Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Reference(syn::PatReference { pat, .. })
            | Pat::Ident(syn::PatIdent { subpat: Some((_, pat)), .. }) => Some(&**pat),
            _ => None,
        };
        for form in std::iter::successors(is_test.then_some(pattern), inner) {
            let symbolic = self.condition_since(self.path, self.fixed.len(), self.matched_so_far);
            self.recorded.alternatives.insert(Extent::of(form.span()), symbolic);
        }
        matches
    }

    fn matches(&mut self, pattern: &Pat, value: SymValue) -> Term {
        let named = self.fixed.len();
        let test = match pattern {
            Pat::Wild(_) | Pat::Rest(_) => return Terms::TRUE,
            Pat::Paren(inner) => return self.matches(&inner.pat, value),
            Pat::Reference(inner) => return self.matches(&inner.pat, value),
            Pat::Type(typed) => {
                let (ty, access) = self.declared(self.scope, &typed.ty);
                let access = if matches!(*typed.ty, syn::Type::Reference(_)) {
                    access
                } else {
                    value.access
                };
                let value = if matches!(*typed.ty, syn::Type::Infer(_)) {
                    value
                } else {
                    let value = self.coerce(value, &ty);
                    let written = self
                        .follows_calls()
                        .then(|| self.program.capacity_argument(self.scope, &typed.ty));
                    self.with_written_capacity(value, written.flatten())
                };
                return self.matches(&typed.pat, value.with(access));
            }
            Pat::Ident(name) => return self.identifier(name, value),
            Pat::Or(alternatives) => return self.alternatives(alternatives, value),
            Pat::Tuple(tuple) => {
                let form = PatternKind::Struct(self.type_of(value));
                return self.fields(&form, value, numbered(&tuple.elems, self.arity(&form)));
            }
            Pat::TupleStruct(tuple) => {
                let form = self.form(tuple.qself.is_none(), &tuple.path, Namespace::Value, value);
                let fields = numbered(&tuple.elems, self.arity(&form));
                return self.constructor(pattern, &form, value, fields);
            }
            Pat::Struct(record) => {
                let form = self.form(record.qself.is_none(), &record.path, Namespace::Type, value);
                let fields =
                    record.fields.iter().map(|field| (member_name(&field.member), &*field.pat));
                return self.constructor(pattern, &form, value, fields.collect());
            }
            Pat::Slice(slice) => return self.slice(slice, value),
            Pat::Path(path) => self.is_named(path, value),
            Pat::Lit(literal) => {
                let constant = self.literal(&literal.lit);
                self.is_constant(value, constant, pattern)
            }
            Pat::Range(range) => {
                let end = range.start.as_ref().or(range.end.as_ref()).map(|end| self.peek(end));
                let like = end.map_or(value, |end| self.typed_like(value, end));
                self.within(like, range).unwrap_or_else(|| self.opaque_term(Scalar::Bool, &[value]))
            }
            _ => {
                let declared = self.variables.len();
                match pattern {
                    Pat::Macro(invocation) => self.declare_by(&invocation.mac),
                    _ => self.shadow(identifiers(quote::ToTokens::to_token_stream(pattern))),
                }
                // It may bind with `ref mut`.
                self.variables[declared..]
                    .iter_mut()
                    .for_each(|one| one.value.access = ValueAccess::Exclusive);
                self.opaque_term(Scalar::Bool, &[value])
            }
        };
        self.record_check(pattern, named, test)
    }

    /// Records a check together with those before it, since one condition may cover several.
    fn record_check(&mut self, pattern: &impl Spanned, named: usize, test: Term) -> Term {
        self.matched_so_far = self.terms.and(self.matched_so_far, test);
        let symbolic = self.condition_since(self.path, named, self.matched_so_far);
        self.record(pattern.span(), symbolic);
        test
    }

    fn identifier(&mut self, pattern: &syn::PatIdent, value: SymValue) -> Term {
        let name = pattern.ident.unraw().to_string();
        let is_bare =
            pattern.by_ref.is_none() && pattern.mutability.is_none() && pattern.subpat.is_none();
        let meaning =
            self.program.resolve_names(self.scope, std::slice::from_ref(&name), Namespace::Value);
        let is_sure_binding = match meaning {
            SureMeaning::Defined(id) => self.program.items.function(id).is_some(),
            _ => meaning == SureMeaning::Absent && !name.starts_with(char::is_uppercase),
        };
        let mut test = Terms::TRUE;
        if is_bare && !is_sure_binding {
            if name.starts_with(char::is_uppercase)
                || matches!(meaning, SureMeaning::Defined(_) | SureMeaning::Variant(..))
            {
                let path = syn::ExprPath {
                    attrs: Vec::new(),
                    qself: None,
                    path: pattern.ident.clone().into(),
                };
                let (named, test) = (self.fixed.len(), self.is_named(&path, value));
                if !matches!(
                    meaning,
                    SureMeaning::Defined(_) | SureMeaning::Variant(..) | SureMeaning::Std(_)
                ) {
                    self.shadow(vec![name]);
                }
                return self.record_check(&pattern.ident, named, test);
            }
            // Another crate may supply a constant with a name like a variable's.
            let is_constant = self.opaque_term(Scalar::Bool, &[]);
            test = self.terms.or(Terms::TEST_BUILD, is_constant);
        }
        let value = match (pattern.by_ref, pattern.mutability) {
            (Some(_), Some(_)) => self.borrowed(value),
            _ => value,
        };
        self.note_droppable(value);
        self.variables.push(SymVariable::new(name, value, pattern.mutability.is_some()));
        pattern.subpat.as_ref().map_or(test, |(_, inner)| self.matches(inner, value))
    }

    fn alternatives(&mut self, pattern: &syn::PatOr, value: SymValue) -> Term {
        let declared = self.variables.len();
        let (before, mut after) = (self.matched_so_far, Terms::FALSE);
        let test = |case| {
            let test = self.alternative(case, value, before);
            after = self.terms.or(after, self.matched_so_far);
            test
        };
        let tests: Vec<_> = pattern.cases.iter().map(test).collect();
        self.matched_so_far = after;
        let bound = self.variables.split_off(declared);
        for variable in &bound {
            let mut same_name = bound.iter().filter(|other| other.name == variable.name);
            let access = same_name
                .clone()
                .map(|other| other.value.access)
                .max()
                .unwrap_or(ValueAccess::Owned);
            // A guard that fails is tried again with the bindings of the next alternative.
            let value = match same_name.all(|other| other.value == variable.value) {
                true => variable.value,
                false => self.opaque(self.type_of(variable.value), &[value]).with(access),
            };
            self.variables.push(SymVariable { value, ..variable.clone() });
        }
        self.terms.any(tests)
    }

    /// Whether `value` is the unit variant or the constant that `path` names.
    fn is_named(&mut self, path: &syn::ExprPath, value: SymValue) -> Term {
        match self.form(path.qself.is_none(), &path.path, Namespace::Value, value) {
            PatternKind::Variant(ty, index) => self.is_variant(value, &ty, index),
            PatternKind::Struct(_) => Terms::TRUE,
            PatternKind::Unresolved(_) => {
                let constant = self.named(path);
                self.note_compared_constant(value, constant, &Expr::Path(path.clone()));
                self.is_constant(value, constant, path)
            }
        }
    }

    fn is_constant(&mut self, value: SymValue, constant: SymValue, written: &impl Spanned) -> Term {
        let like = self.typed_like(value, constant);
        self.equal(like, constant)
            .unwrap_or_else(|| self.is_unresolved(value, source::text_of(written)))
    }

    fn is_unresolved(&mut self, value: SymValue, text: String) -> Term {
        // A block with items of its own may give the same text another meaning, as may a callee.
        if self.function.is_some_and(|id| self.program.items.get(id).scope != self.scope)
            || self.frame.as_ref().is_some_and(|frame| frame.stack.len() > 1)
        {
            return self.opaque_term(Scalar::Bool, &[value]);
        }
        self.scalar_part(value, ObjectPart::Is(text), Scalar::Bool)
    }

    /// A pattern runs no user code, so a value of unknown type has the type of a constant in it.
    fn typed_like(&mut self, value: SymValue, constant: SymValue) -> SymValue {
        match (self.type_of(value), self.type_of(constant)) {
            (SymType::Unknown, SymType::Scalar(scalar)) => {
                SymValue::scalar(self.as_scalar(value, scalar), scalar)
            }
            (SymType::Unknown, SymType::Integer) => {
                SymValue::integer(self.as_scalar(value, Scalar::Int(Int::ANY)), Int::ANY)
            }
            (SymType::Unknown, ty @ (SymType::Str | SymType::Sequence(..))) => {
                let ty = if ty == SymType::Str {
                    ty
                } else {
                    SymType::Sequence(ty.element().into(), None)
                };
                self.learn(value, &ty);
                self.object(ty, super::ObjectOrigin::Updated(value), Vec::new())
            }
            _ => value,
        }
    }

    fn form(
        &mut self,
        plain: bool,
        path: &syn::Path,
        namespace: Namespace,
        value: SymValue,
    ) -> PatternKind {
        let own = self.type_of(value);
        let form = match self.constructed(path, namespace).filter(|_| plain) {
            Some((SymType::Option(_) | SymType::Result(..), Some(index)))
                if matches!(own, SymType::Option(_) | SymType::Result(..)) =>
            {
                Some(PatternKind::Variant(own, index))
            }
            Some((ty, Some(index))) => Some(PatternKind::Variant(ty, index)),
            Some((ty, None)) => Some(PatternKind::Struct(ty)),
            None => None,
        };
        form.unwrap_or_else(|| PatternKind::Unresolved(source::text_of(path)))
    }

    /// The struct, or the enum and its variant, that `path` names.
    pub(super) fn constructed(
        &self,
        path: &syn::Path,
        namespace: Namespace,
    ) -> Option<(SymType, Option<usize>)> {
        let unknown = || std::rc::Rc::new(SymType::Unknown);
        let meaning = self.program.resolve(self.scope, path, namespace);
        let (ty, name) = match &meaning {
            SureMeaning::Std(name) if name == "Some" || name == "None" => {
                (SymType::Option(unknown()), name.clone())
            }
            SureMeaning::Std(name) if name == "Ok" || name == "Err" => {
                (SymType::Result(unknown(), unknown()), name.clone())
            }
            SureMeaning::Variant(id, index) => {
                let ty = self.program.defined_type(*id);
                return matches!(ty, SymType::Enum(_)).then_some((ty, Some(*index)));
            }
            SureMeaning::Defined(id)
                if matches!(
                    self.program.items.get(*id).kind,
                    DefKind::Struct(_) | DefKind::Alias(..)
                ) =>
            {
                let ty = self.program.defined_type(*id);
                return matches!(ty, SymType::Struct(_)).then_some((ty, None));
            }
            _ => self.program.associated(self.scope, path)?,
        };
        let index = self.program.variant_named(&ty, &name)?;
        Some((ty, Some(index)))
    }

    fn field_types(&self, form: &PatternKind) -> Vec<(String, SymType)> {
        match form {
            PatternKind::Variant(ty, index) => {
                self.program.variant(ty, *index).map_or(Vec::new(), |one| one.fields)
            }
            PatternKind::Struct(ty) => self.program.fields(ty),
            PatternKind::Unresolved(_) => Vec::new(),
        }
    }

    /// The number of fields, unless it depends on `cfg` or the type is unknown.
    fn arity(&self, form: &PatternKind) -> Option<usize> {
        let fields = self.field_types(form);
        fields.iter().any(|(_, ty)| *ty != SymType::Unknown).then_some(fields.len())
    }

    fn constructor(
        &mut self,
        pattern: &Pat,
        form: &PatternKind,
        value: SymValue,
        fields: Vec<(String, &Pat)>,
    ) -> Term {
        let test = match form {
            PatternKind::Variant(ty, index) => self.is_variant(value, ty, *index),
            PatternKind::Struct(_) => Terms::TRUE,
            PatternKind::Unresolved(path) => self.is_unresolved(value, format!("{path} {{ .. }}")),
        };
        self.record_check(pattern, self.fixed.len(), test);
        let inner = self.fields(form, value, fields);
        self.terms.and(test, inner)
    }

    fn fields(&mut self, form: &PatternKind, whole: SymValue, fields: Vec<(String, &Pat)>) -> Term {
        let types = self.field_types(form);
        let mut tests = Vec::new();
        for (name, pattern) in fields {
            let ty = types
                .iter()
                .find(|field| field.0 == name)
                .map_or(SymType::Unknown, |field| field.1.clone());
            let part = match form {
                _ if name.is_empty() => None,
                PatternKind::Variant(_, index) => Some(ObjectPart::Payload(*index, name)),
                PatternKind::Struct(_) => Some(ObjectPart::Field(name)),
                PatternKind::Unresolved(_) => None,
            };
            let value = match part {
                Some(part) => self.part(whole, part, &ty),
                None => self.opaque(SymType::Unknown, &[whole]),
            };
            let value = self.reached_through(whole, value);
            tests.push(self.matches(pattern, value));
        }
        self.terms.all(tests)
    }

    /// A part of what a reference points to is bound by reference.
    fn reached_through(&mut self, whole: SymValue, part: SymValue) -> SymValue {
        match whole.access {
            ValueAccess::Owned if self.type_of(whole) == SymType::Unknown => self.borrowed(part),
            ValueAccess::Owned => part,
            ValueAccess::Shared => part.with(ValueAccess::Shared),
            ValueAccess::Exclusive => self.borrowed(part),
        }
    }

    fn slice(&mut self, pattern: &syn::PatSlice, whole: SymValue) -> Term {
        let is_rest = |one: &Pat| match one {
            Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => {
                matches!(**inner, Pat::Rest(_))
            }
            _ => matches!(one, Pat::Rest(_)),
        };
        let (rest, count) = (pattern.elems.iter().position(is_rest), pattern.elems.len() as u128);
        let length = self.length(whole);
        let fits = match rest {
            None => self.terms.with(Op::Equal, length, count),
            Some(_) => {
                let short = self.terms.with(Op::Less, length, count - 1);
                self.terms.not(short)
            }
        };
        let mut tests = vec![self.record_check(pattern, self.fixed.len(), fits)];
        for (k, element) in pattern.elems.iter().enumerate() {
            let index = match rest {
                Some(rest) if k > rest => self.terms.with(Op::Sub, length, count - k as u128),
                _ => self.terms.constant(k as u128, Int::USIZE.width),
            };
            let value = match self.type_of(whole) {
                SymType::Sequence(ty, _) if rest == Some(k) => {
                    self.opaque(SymType::Sequence(ty, None), &[whole])
                }
                _ if rest == Some(k) || matches!(whole.shape, ValueShape::Scalar(..)) => {
                    self.opaque(SymType::Unknown, &[whole])
                }
                _ => self.element_at(whole, index).1,
            };
            let value = self.reached_through(whole, value);
            tests.push(self.matches(element, value));
        }
        self.terms.all(tests)
    }
}

/// Numbers the fields of a tuple pattern. Past a `..`, that takes the `arity`: without it, the
/// names are empty.
fn numbered<'p>(
    patterns: impl IntoIterator<Item = &'p Pat>,
    arity: Option<usize>,
) -> Vec<(String, &'p Pat)> {
    let patterns = Vec::from_iter(patterns);
    let rest = patterns.iter().position(|one| matches!(one, Pat::Rest(_)));
    let name = |k: usize| match rest {
        Some(rest) if k >= rest => {
            arity.and_then(|arity| (arity + k).checked_sub(patterns.len())).filter(|_| k > rest)
        }
        _ => Some(k),
    };
    let field = |(k, &pattern): (usize, &&'p Pat)| {
        (name(k).map_or(String::new(), |n| n.to_string()), pattern)
    };
    patterns.iter().enumerate().map(field).collect()
}
