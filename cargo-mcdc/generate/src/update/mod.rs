//! `update`: works out what must change in the accepted tests, now that the code has changed.
//!
//! `triage` builds and runs the tests until all that are left pass. It leaves out those that do not
//! compile, and gives those that fail a new result, which `results` observes, `respell` writes and
//! `truth` checks. `revision` turns that into pending changes.

mod respell;
mod results;
mod revision;
mod triage;
mod truth;

pub use revision::Revision;
pub use triage::{Triage, TriageRun};
