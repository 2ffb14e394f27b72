//! Reads the user's crate: its files, modules, `cfg`, items, names and types.
//!
//! No other crate of the workspace reads Rust itself. There are two views of a file: syn's tree
//! ([`Parsed`]), on which [`items`] resolves names, and the [`outline`], which is made from tokens
//! and so exists for any text. [`usage`] says which items mention which.

pub mod attributes;
pub mod cfg;
mod directory;
mod extent;
pub mod grammar;
mod inline;
pub mod items;
mod kind;
mod known;
mod literals;
mod module_tree;
pub mod outline;
mod parsed;
mod tables;
mod text;
pub mod tokens;
mod unit;
pub mod usage;
mod user_input;

pub use directory::{ModuleDirectory, PathChoice, path_choices};
pub use extent::{Extent, Position, line_starts};
pub use inline::inline_module;
pub use kind::Kind;
pub use known::{AssertionKind, DefaultMessage, Known};
pub use literals::{Literal, Literals};
pub use module_tree::{ModuleText, module_tree};
pub use parsed::{Parsed, Syntax, TokenOrigin, has_word};
pub use text::{
    Source, code_hash, normalise, relative_name, sections, sha256, source_hash, without_comments,
    without_line_breaks,
};
pub use unit::{Dependencies, ModuleFile, Unit};
pub use user_input::{InputFlaw, lex_user_input};
