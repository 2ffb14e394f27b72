//! What generated tests may need besides the crate under test. Each file is copied into the test
//! modules that use it, so it imports nothing and suits every edition.

mod block_on;
mod failing_reader;
mod failing_writer;
mod hash_of;
mod in_own_process;
mod pending_once;
// A crate may implement other crates' traits only for a type of its own, so the harness too gets
// these two as text.
pub mod stand_in;
pub mod stand_in_error;
mod until_script_ends;
mod write_until;

pub use crate::statics::CrateStatics;
pub use block_on::block_on;
pub use failing_reader::FailingReader;
pub use failing_writer::FailingWriter;
pub use hash_of::hash_of;
pub use in_own_process::in_own_process;
pub use pending_once::PendingOnce;
pub use until_script_ends::until_script_ends;
pub use write_until::write_until;
