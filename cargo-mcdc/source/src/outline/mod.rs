//! The *outline* of a source: its tokens with their brackets paired, divided into items, statements
//! and arms.
//!
//! Unlike a syntax tree, it keeps comments, reaches into macros, and exists for any text. Other
//! crates know a token only by its index, and ask what stands there.

mod comments;
mod conditional;
mod definitions;
mod digest;
mod docs;
mod elision;
mod expressions;
mod files;
mod flow;
mod highlight;
mod items;
mod layout;
mod lexer;
mod node;
mod reachability;
mod reflection;
mod relocation;
mod surroundings;
#[cfg(test)]
mod tests;
mod tokens;
mod unparsed;

pub use comments::{DirectiveComment, ModuleFiles};
pub use definitions::{Definition, Influence, Passage, Sensitivity};
pub use digest::Digest;
pub use elision::ElidedBodies;
pub use files::DeclaredFile;
pub use flow::{ClosedRegion, FlowAnalysis};
pub use highlight::Highlight;
pub use items::OutlineItem;
pub(crate) use lexer::{TokenClass, lex};
pub(crate) use node::{NodeKind, SyntaxNode};
pub use reachability::{Reachability, UNREACHABLE};
pub use reflection::{LISTERS, Reflection};
pub use relocation::Relocation;
pub use surroundings::Outline;
pub use tokens::Tokens;
pub use unparsed::Unparsed;
