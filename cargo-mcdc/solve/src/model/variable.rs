//! The variables of a function, and the places in them.

use super::value::Value;

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub value: Value,
    pub mutable: bool,
    /// Whether it may be no new variable at all, but the one that it seems to hide.
    pub doubtful: bool,
    /// The fields that lead to each place in it whose address has escaped.
    pub escaped: Vec<Vec<String>>,
}

impl Variable {
    pub fn new(name: String, value: Value, mutable: bool) -> Self {
        Self { name, value, mutable, doubtful: false, escaped: Vec::new() }
    }
}

/// A variable, and the known fields that lead into it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Place {
    pub variable: usize,
    pub fields: Vec<String>,
}

impl Place {
    pub fn whole(variable: usize) -> Self {
        Self { variable, fields: Vec::new() }
    }
}
