//! The walk over a crate's syntax, which finds each decision and inserts its probes.
//!
//! A crate is walked twice. The first pass only fills the [index](crate::index). Each directory
//! here uses only those above it:
//!
//! | Directory | Its job |
//! | --- | --- |
//! | `state` | holds the [`Walker`], which every other function takes |
//! | `queries` | answers questions about the code at hand |
//! | `record` | records entries, exclusions and assumptions, and writes the text of probes |
//! | `points` | puts the switches of the other mutants round operators, bodies and statements |
//! | `conditions` | puts probes and mutants round the conditions of one decision |
//! | `syntax` | recurses through the tree, with a file for each kind of syntax |

mod conditions;
mod endless_loops;
mod points;
mod queries;
mod record;
mod state;
mod syntax;
pub(crate) mod unfollowed;

pub(crate) use record::{entries::list_range, exclusions::list_omissions};
pub(crate) use state::{AttributeSite, Collected, Context, OutermostCall, Walker};
pub(crate) use syntax::modules::{walk_root, walk_source};
