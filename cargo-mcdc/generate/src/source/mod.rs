//! What only the source can tell: who may call a function, by which path, and with what literals.

mod declaration;
mod literals;
mod modules;
mod names;

pub use declaration::Declaration;
pub use literals::{Literal, Literals};
pub use modules::Crate;
pub use names::segments;
