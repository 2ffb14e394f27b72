//! Talking to cargo: its metadata, its configuration, its command lines and its messages.

mod arguments;
mod compiler;
pub mod config;
pub mod dep_info;
mod diagnostics;
mod directory;
mod earlier;
mod flags;
pub mod libtest;
mod message_format;
pub mod nextest;
pub mod output;
mod recorded;
mod selection;
pub mod suites;
mod workspace;

pub use arguments::CargoArguments;
pub use compiler::{Compiler, RustcVersion, tool};
pub use diagnostics::with_call_sites;
pub use earlier::earlier_roots;
pub use flags::flag_values;
pub use message_format::MessageFormat;
pub use selection::selected_packages;
pub use workspace::{Workspace, command, is_product};
