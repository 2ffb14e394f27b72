//! Writes the tests that close gaps.
//!
//! `session` takes each crate through these stages:
//!
//! 1. `source` and `types` read the crate's items, and their types as rustc resolved them. If
//!    only a part of the crate is wanted, `focus` chooses the functions that matter to it.
//! 2. `instances` chooses types for generic functions, and `stand_in` writes test doubles for them.
//! 3. `api` lists the operations that a test can use, and `harness` makes those callable.
//! 4. `search` looks for calls that meet the `goals`, and `select` picks and shrinks a few of them.
//! 5. `audit` rejects those that might not keep passing, and `emit` writes the rest as Rust.
//! 6. `confirm` compiles and measures each test, which is then `pending` until the user accepts it.
//!
//! Before those, `update` may work out what must change in the tests that were `accepted` earlier.
//!
//! A *goal* is something that a new test should do, such as closing a gap. A *home* is a module of
//! the user's crate in which generated tests can stand. It decides which items they can name.

mod accepted;
mod api;
mod audit;
mod builds;
mod confirm;
mod discard;
mod emit;
mod focus;
mod goals;
mod harness;
mod instances;
mod pending;
mod proofs;
mod run_flags;
mod search;
mod select;
mod session;
mod source;
mod stand_in;
mod summary;
mod types;
mod update;

pub use emit::CAUTION;
pub use pending::{Accepted, Change, Pending, PendingTest};
pub use search::Technique;
pub use session::{GenerateOptions, generate};
pub use update::{Revision, Triage, TriageRun};
