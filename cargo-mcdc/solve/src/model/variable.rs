//! The local variables of a function, and the places within them.

use super::value::SymValue;

#[derive(Clone)]
pub(super) struct SymVariable {
    pub name: String,
    pub value: SymValue,
    pub mutable: bool,
    /// Whether it may really be the outer variable of the same name, since a macro declared it.
    pub may_alias_outer: bool,
    /// The fields that lead to each place in it whose address has escaped.
    pub escaped: Vec<Vec<String>>,
}

impl SymVariable {
    pub fn new(name: String, value: SymValue, mutable: bool) -> Self {
        Self { name, value, mutable, may_alias_outer: false, escaped: Vec::new() }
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
