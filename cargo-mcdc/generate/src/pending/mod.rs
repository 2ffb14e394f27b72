//! Keeps the changes to the generated tests until the user accepts or rejects them.

mod accept;
mod change;
mod hashes;
mod insert;
mod json;
mod offer;
mod place;
mod remove;
mod store;

pub use accept::Accepted;
pub use change::{Change, PendingTest, Replaced};
pub use hashes::CodeHashes;
pub use json::{FindingEntry, LeftEntry};
pub use offer::{Destination, likely_tables, offer};
pub use place::{GeneratedModule, OwnFile};
pub use store::Pending;
