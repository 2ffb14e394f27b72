//! macOS shows less of a process than Linux does, and its sandbox asks nobody before it refuses.

mod process;
mod sandbox;

pub use process::Process;
pub use sandbox::supervise;
