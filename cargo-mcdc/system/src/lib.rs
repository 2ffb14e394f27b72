//! Files, processes, git, exit codes and messages, for every other crate. It knows nothing of coverage.

pub mod exit;
pub mod files;
pub mod git;
pub mod interrupt;
pub mod paths;
pub mod platform;
pub mod status;
pub mod stored;
pub mod threads;
pub mod wording;
