//! What generated tests may need besides the crate under test. Each file is copied into the test
//! modules that use it, so it imports nothing and suits every edition.

mod failing_reader;
mod failing_writer;
mod hash_of;
mod write_until;

pub use failing_reader::FailingReader;
pub use failing_writer::FailingWriter;
pub use hash_of::hash_of;
pub use write_until::write_until;
