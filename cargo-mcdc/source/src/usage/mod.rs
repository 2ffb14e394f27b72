//! Analyses that tell the test generator what a test may safely call or rely on.
//!
//! They go by the names that each item mentions, without resolving them, so each answer errs on the
//! safe side.

mod caches;
mod callers;
mod conditionals;
mod endless;
mod environment;
mod invariants;
mod statics;
mod test_style;
mod token_items;

pub use caches::{has_constant_user, is_initialised_alone};
pub use callers::Callers;
pub use conditionals::Conditional;
pub use endless::loops_for_ever;
pub use environment::Environment;
pub use invariants::Invariants;
pub use statics::{is_static_mut, users_of_statics};
pub use test_style::async_test_attribute;
pub use token_items::{ItemKind, TokenItem, has};
