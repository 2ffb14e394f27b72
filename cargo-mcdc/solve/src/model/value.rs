//! What a value of the model is: a scalar term, or an object with parts.

use crate::bits::Term;
use crate::program::{Int, Scalar, Ty};
use proc_macro2::Span;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub shape: Shape,
    pub(super) access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(Term, Scalar),
    Object(ObjectId),
}

/// References are otherwise invisible: a value stands for what it refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    /// Behind a `&`, so that nothing in it can change.
    Shared,
    Owned,
    /// Perhaps a `&mut`, so that whoever is given it may change it.
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(super) usize);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The object itself, as a scalar.
    View(Scalar),
    Tag,
    /// Whether it matches a pattern that we cannot resolve.
    Is(String),
    Length,
    Element(Term),
    Field(String),
    /// One reading of a field of an unknown type, which may go through a `Deref`.
    Glimpse(String, usize),
    Payload(usize, String),
}

#[derive(Clone, Debug)]
pub enum Root {
    Input(String),
    /// Something that the model cannot derive `from` what it depends on.
    Computed {
        label: Label,
        from: Vec<Value>,
    },
}

/// How to speak of a computed value.
#[derive(Clone, Debug)]
pub enum Label {
    Hidden,
    /// The expression that gave it.
    Source(Span),
    /// The pattern to which a loop, or the caller of a closure, gives it.
    Binding(Span),
    Text(String),
}

#[derive(Clone, Debug)]
pub enum Origin {
    Root(Root),
    Part(ObjectId, Part),
    /// Made from parts that are all known.
    Built,
    /// As another value, but for the parts that were set.
    Updated(Value),
    Either(Term, Value, Value),
    Integer(i128),
    Decimal(String),
    /// Arithmetic on numbers whose type is not yet known. `None` is `!`.
    Deferred(Option<Arithmetic>, Value, Value),
}

pub struct Object {
    pub ty: Ty,
    /// What patterns have told of an unknown type. It serves only to write the value.
    pub learned: Option<Ty>,
    pub origin: Origin,
    pub parts: BTreeMap<Part, Value>,
}

#[derive(Default)]
pub struct Objects {
    pub(super) all: Vec<Object>,
    pub(super) owners: FxHashMap<Term, (ObjectId, Part)>,
    /// How each index is written, unless it is a constant.
    pub(super) indexes: FxHashMap<Term, Span>,
}

impl Objects {
    pub fn get(&self, id: ObjectId) -> &Object {
        &self.all[id.0]
    }

    /// The part that a variable stands for.
    pub fn owner(&self, variable: Term) -> Option<&(ObjectId, Part)> {
        self.owners.get(&variable)
    }

    pub fn index_text(&self, index: Term) -> Option<String> {
        self.indexes.get(&index).copied().map(super::source::text_at)
    }
}

impl Label {
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Hidden => None,
            Self::Source(span) | Self::Binding(span) => Some(super::source::text_at(*span)),
            Self::Text(text) => Some(text.clone()),
        }
    }
}

impl Value {
    pub(super) fn scalar(term: Term, scalar: Scalar) -> Self {
        Self { shape: Shape::Scalar(term, scalar), access: Access::Owned }
    }

    pub fn boolean(term: Term) -> Self {
        Self::scalar(term, Scalar::Bool)
    }

    pub(super) fn integer(term: Term, int: Int) -> Self {
        Self::scalar(term, Scalar::Int(int))
    }

    pub(super) fn with(self, access: Access) -> Self {
        Self { access, ..self }
    }
}
