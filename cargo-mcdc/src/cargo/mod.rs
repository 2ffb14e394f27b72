//! Talking to cargo: its metadata, its command lines and its messages.

mod arguments;
pub mod compiler;
pub mod output;
mod workspace;

pub use arguments::{Arguments, flag_values};
pub use workspace::{Workspace, command};
