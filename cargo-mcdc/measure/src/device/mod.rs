//! Tests that do not share our files. Their vectors come as lines of text, through a runner or in
//! a log.

mod images;
mod logs;
mod received;
mod relay;
mod sieve;

pub use images::{Built, Image};
pub use logs::{Logged, read_logs};
pub use relay::{Inbox, RELAY_FLAG, relay};
