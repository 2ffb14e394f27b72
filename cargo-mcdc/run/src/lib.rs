//! What a run observed, before any criterion is applied, and how runs are stored and merged.

mod checkout;
mod edits;
mod key;
mod merge;
mod model;
mod mutant;
mod mutant_kind;
pub mod names;
mod preview;
mod provenance;
pub mod redaction;
mod relocate;
#[cfg(any(test, feature = "sample"))]
pub mod sample;
mod saved;
mod shards;
pub mod site;
mod staleness;
mod test;
mod transport;
mod verdict_words;

pub use key::stable_hash;
pub use merge::outer_first;
pub use model::*;
pub use mutant::{Mutant, MutantOutcome, Mutation, merge_mutants};
pub use mutant_kind::{KindRow, MutantKind, MutantSet};
pub use preview::CratePreview;
pub use provenance::{Project, Provenance};
pub use saved::Evidence;
pub use staleness::has_hash;
pub use test::{DOCTESTS, Outcome, Test, TestResult, Witnesses, dedup_results};
pub use transport::{Transport, Transports};
pub use verdict_words::VerdictWords;
