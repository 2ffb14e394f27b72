//! Types as the compiler resolved them, read from the debug information of the test binaries.

mod debug_info;
mod dwarf;
mod lower;
mod pattern;
mod ty;

pub use debug_info::{DebugInfo, Instance};
pub use lower::Lowering;
pub use pattern::Bindings;
pub use ty::{Definition, Field, Ty, Variant};
