//! Talking to cargo: its metadata, its command lines and its messages.

mod workspace;

pub use workspace::{Workspace, command};
