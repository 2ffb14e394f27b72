//! Reads what only the source can tell: who may call a function, by which path, and in which
//! builds.

mod bodies;
mod cfg_needs;
mod cfg_simplify;
mod declaration;
mod krate;
mod libraries;
mod macro_items;
mod names;
mod program;
mod reading;
mod spelling;

pub use cfg_needs::Conditionals;
pub use declaration::{Constant, Declaration, Generics, ImplDeclaration, SourceLines, Trait};
pub use krate::{CrateLayout, HomeModule};
pub use names::{Names, OTHER_VERSION, segments};
pub use program::{BREAKS_INVARIANT, Program};
pub use spelling::{Speller, variant_of};
