//! A test that still has to be compiled.

use crate::goals::Event;
use proc_macro2::TokenStream;
use std::collections::BTreeSet;

pub struct Draft {
    /// Indexes the crate's files.
    pub file: usize,
    /// The name of the function that it ends with, after its type's if it has namesakes.
    pub subject: String,
    pub body: TokenStream,
    pub private: bool,
    pub uses_deprecated: bool,
    pub events: BTreeSet<Event>,
}
