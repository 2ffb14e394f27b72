//! The user's crate: its files, modules, `cfg`, items, names and types.

pub mod cfg;
mod extent;
mod known;
pub mod outline;
mod parsed;
mod tables;
mod text;
pub mod tokens;

pub use extent::{Extent, Position};
pub use known::{Known, Unworded};
pub use parsed::{Origin, Parsed, Syntax, declarations, lex, line_starts};
pub use text::{Source, normalise, relative_name, source_hash};

/// For each name under which code knows a crate from outside the workspace, that crate's own name.
pub type Dependencies = std::collections::BTreeMap<String, String>;
