//! Types as the compiler resolved them, read from the debug information of the test binaries.

mod dwarf;
mod ty;

pub use dwarf::DebugInfo;
pub use dwarf::Instance;
pub use ty::{Definition, Field, Ty, Variant, generic_arguments, joined};
