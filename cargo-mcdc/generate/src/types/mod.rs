//! Types as the compiler resolved them, read from the debug information of the test binaries.

mod compiled;
mod debug_info;
mod dwarf;
mod future;
mod ident;
mod llvm_ir;
mod lower;
mod msvc_name;
mod pattern;
mod signature;
mod ty;

pub use compiled::CompiledFunction;
pub use debug_info::DebugInfo;
pub use ident::{ident, member, words};
pub use lower::Lowering;
pub use pattern::TypeBindings;
pub use signature::Signature;
pub use ty::{Field, Ty, TypeDefinition, Variant};
