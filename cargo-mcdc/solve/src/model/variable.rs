//! The local variables of a function, and the places within them.

use super::value::{EscapedPlaces, SymValue};
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct SymVariable {
    pub name: String,
    pub value: SymValue,
    pub mutable: bool,
    /// Whether it may really be the outer variable of the same name, since a macro declared it.
    pub may_alias_outer: bool,
    pub escaped: EscapedPlaces,
}

impl SymVariable {
    pub fn new(name: String, value: SymValue, mutable: bool) -> Self {
        Self { name, value, mutable, may_alias_outer: false, escaped: Rc::default() }
    }
}

/// A variable, and the known fields that lead into it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct VariablePlace {
    pub variable: usize,
    pub fields: Vec<String>,
}

impl VariablePlace {
    pub fn whole(variable: usize) -> Self {
        Self { variable, fields: Vec::new() }
    }

    pub fn inner(&self, fields: &[String]) -> Self {
        Self { variable: self.variable, fields: [&self.fields, fields].concat() }
    }

    /// The place of which this is a field, and the field's name.
    pub fn split_last(&self) -> Option<(Self, &str)> {
        let (name, outer) = self.fields.split_last()?;
        Some((Self { variable: self.variable, fields: outer.to_vec() }, name))
    }
}

/// What may have got a new value.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Change {
    Place(VariablePlace),
    /// Each place in this variable whose address has escaped.
    Escaped(usize),
}

impl Change {
    pub fn variable(&self) -> usize {
        let (Self::Place(VariablePlace { variable, .. }) | Self::Escaped(variable)) = self;
        *variable
    }

    pub fn place(&self) -> Option<&VariablePlace> {
        if let Self::Place(place) = self { Some(place) } else { None }
    }
}
