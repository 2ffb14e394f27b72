//! Resolves a crate's names, types and macros for the solver, giving only what holds in every
//! build.
//!
//! Whatever is in doubt is `Unknown`, which the model then leaves unconstrained.

mod cache;
mod callee;
mod closed_world;
mod code;
mod domains;
mod generics;
mod impls;
mod members;
mod names;
mod read;
mod ty;
mod types;
mod use_collector;
mod uses;

pub use cache::{CapacityArgument, FieldDetails};
pub use callee::MacroKind;
pub use domains::FieldDomain;
pub use read::ParsedProgram;
pub use ty::{Int, Scalar, SureMeaning, SymType};
pub use use_collector::field_named_by;
pub use uses::CodeLocation;
