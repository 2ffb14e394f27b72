//! The types of a symbolic value, which is a scalar term or an object with parts.

use crate::bits::Term;
use crate::program::{Int, Scalar, SymType};
use proc_macro2::Span;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The fields that lead from a value to each place in it whose address has escaped.
pub(super) type EscapedPlaces = Rc<[Vec<String>]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// A symbolic value: what an expression evaluates to, in terms of the unknown inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymValue {
    pub shape: ValueShape,
    pub(super) access: ValueAccess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueShape {
    Scalar(Term, Scalar),
    Object(ObjectId),
}

/// How a value is held. The model has no references: a value stands for what it refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ValueAccess {
    /// Behind a `&`, so that nothing in it can change.
    Shared,
    Owned,
    /// Perhaps a `&mut`, so that whoever is given it may change it.
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(super) usize);

/// One way to look into an object, such as a field or its length.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectPart {
    /// The object itself, as a scalar.
    AsScalar(Scalar),
    Tag,
    /// Whether it matches a pattern that we cannot resolve.
    Is(String),
    Length,
    Element(Term),
    Field(String),
    /// One read of a field of an unknown type. It may go through a `Deref`, so each read has a
    /// number.
    UntypedField(String, usize),
    Payload(usize, String),
}

/// Where an unknown value that is no part of another comes from.
#[derive(Clone, Debug)]
pub enum Root {
    Input(String),
    /// A value that the model cannot compute, with the values that it depends on.
    Computed {
        label: ValueLabel,
        from: Vec<SymValue>,
    },
}

/// What to call a computed value in advice.
#[derive(Clone, Debug)]
pub enum ValueLabel {
    Hidden,
    /// The expression that gave it.
    Source(Span),
    /// The pattern to which a loop, or the caller of a closure, gives it.
    Binding(Span),
    Text(String),
    /// It is a Boolean that is false in the first iteration of a loop.
    IsLaterIteration,
    /// It is a Boolean that stands for what it takes to get into a loop, or past it.
    PassesLoop,
}

/// How an object was made, which says how to compute a part of it when that is first read.
#[derive(Clone, Debug)]
pub enum ObjectOrigin {
    Root(Root),
    Part(ObjectId, ObjectPart),
    /// Made from parts that are all known.
    Built,
    /// A copy of another value, except for the parts that were set.
    Updated(SymValue),
    /// A copy of a struct, except that these places in it have unknown values.
    Invalidated(SymValue, EscapedPlaces),
    /// The first value where the term holds, and else the second.
    Merged(Term, SymValue, SymValue),
    Integer(i128),
    Decimal(String),
    /// Arithmetic on numbers whose type is not yet known. `None` is `!`.
    Deferred(Option<Arithmetic>, SymValue, SymValue),
}

pub struct Object {
    pub ty: SymType,
    /// What patterns have told of an unknown type. It serves only to write the value.
    pub learned: Option<SymType>,
    pub origin: ObjectOrigin,
    pub parts: Parts,
}

/// The parts of an object that have been read or set, in order. Most objects have one or two, and the
/// nodes of a `BTreeMap` would be most of the prover's memory.
#[derive(Default)]
pub struct Parts(Vec<(ObjectPart, SymValue)>);

impl Parts {
    pub fn get(&self, part: &ObjectPart) -> Option<SymValue> {
        Some(self.0[self.position(part).ok()?].1)
    }

    pub fn all(&self) -> &[(ObjectPart, SymValue)] {
        &self.0
    }

    pub(super) fn set(&mut self, part: ObjectPart, value: SymValue) {
        match self.position(&part) {
            Ok(at) => self.0[at].1 = value,
            Err(_) if self.0.is_empty() => self.0 = vec![(part, value)],
            Err(at) => self.0.insert(at, (part, value)),
        }
    }

    fn position(&self, part: &ObjectPart) -> Result<usize, usize> {
        self.0.binary_search_by(|(own, _)| own.cmp(part))
    }
}

#[derive(Default)]
pub struct Objects {
    pub(super) all: Vec<Object>,
    pub(super) owners: FxHashMap<Term, (ObjectId, ObjectPart)>,
    /// How each index is written, unless it is a constant.
    pub(super) indexes: FxHashMap<Term, Span>,
}

impl Objects {
    pub fn get(&self, id: ObjectId) -> &Object {
        &self.all[id.0]
    }

    /// The object and the part that a solver variable stands for.
    pub fn owner(&self, variable: Term) -> Option<&(ObjectId, ObjectPart)> {
        self.owners.get(&variable)
    }

    /// Whether a solver variable stands for something within a larger unknown value.
    pub fn is_of_part(&self, variable: Term) -> bool {
        self.owner(variable)
            .is_some_and(|(id, _)| matches!(self.get(*id).origin, ObjectOrigin::Part(..)))
    }

    pub fn index_text(&self, index: Term) -> Option<String> {
        self.indexes.get(&index).copied().map(super::source::text_at)
    }
}

impl ValueLabel {
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Hidden | Self::IsLaterIteration | Self::PassesLoop => None,
            Self::Source(span) | Self::Binding(span) => Some(super::source::text_at(*span)),
            Self::Text(text) => Some(text.clone()),
        }
    }
}

impl SymValue {
    pub(super) fn scalar(term: Term, scalar: Scalar) -> Self {
        Self { shape: ValueShape::Scalar(term, scalar), access: ValueAccess::Owned }
    }

    pub(super) fn object(id: ObjectId) -> Self {
        Self { shape: ValueShape::Object(id), access: ValueAccess::Owned }
    }

    pub fn boolean(term: Term) -> Self {
        Self::scalar(term, Scalar::Bool)
    }

    pub(super) fn integer(term: Term, int: Int) -> Self {
        Self::scalar(term, Scalar::Int(int))
    }

    pub(super) fn with(self, access: ValueAccess) -> Self {
        Self { access, ..self }
    }
}
