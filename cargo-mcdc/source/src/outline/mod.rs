//! The structure of a source, told from its tokens.
//!
//! Unlike a syntax tree, it reaches into macros, does not depend on `cfg`, and exists for any text.

mod digest;
mod lexer;
mod node;
mod phrase;
mod place;
#[cfg(test)]
mod tests;
mod tokens;

pub use digest::Digest;
pub use lexer::Class;
pub use node::{Node, Shape};
pub use place::Outline;
pub use tokens::Tokens;
