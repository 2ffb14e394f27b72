//! What is known of the error types in some code.

use std::rc::Rc;

#[derive(Clone, Default)]
pub(super) struct Errors {
    /// Whether the code is compiled once, with no type left open.
    pub is_concrete: bool,
    /// The associated types that are declared to have no values, such as `["P", "Error"]`.
    pub empty: Rc<[[String; 2]]>,
    /// Whether the function's result has no way to hold an error.
    pub are_impossible: bool,
}

impl Errors {
    /// In an item that stands on its own.
    pub fn of_item() -> Self {
        Self { is_concrete: true, ..Self::default() }
    }
}
