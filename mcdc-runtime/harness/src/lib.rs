//! Runs candidate tests, confined, inside the crate under test.
//!
//! `cargo mcdc generate` searches in its own process, and sends each candidate here as a tree of
//! calls. The code that it generates for the user's crate is only a table of one-line operations.
//! This crate is compiled with the user's rustc, so it has no dependencies and keeps to Rust 1.75.
//! It is internal to `cargo mcdc`: its API changes with every release.

mod accesses;
mod audit;
mod cast;
mod executor;
pub mod helpers;
mod inspect;
mod machine;
mod operand;
mod os;
mod panics;
pub mod progress;
pub mod protocol;
mod recorder;
mod serve;
pub mod signature;
mod statics;
mod switches;
mod value;
pub mod wire;

pub use cast::cast;
pub use executor::{await_with, awaited};
pub use inspect::{fields, items, Inspectors, Parts, TraitAbsent, TraitCheck};
pub use machine::{Machine, OperationFn};
pub use os::WATCHES_STATICS;
pub use recorder::{on_hit, on_operand, unrecorded};
pub use serve::serve;
pub use switches::on_switch;
pub use value::{Call, Float, Integer, Value};

/// The type `!`, which stable Rust lets us write only as a function's result.
pub type Never = <fn() -> ! as Returns>::Value;

pub trait Returns {
    type Value;
}

impl<T> Returns for fn() -> T {
    type Value = T;
}

#[cfg(feature = "sources")]
macro_rules! sources {
    // The path is absolute so that a self-check, which compiles a mirror, embeds no probes.
    ($($file:literal)*) => {
        &[$(($file, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $file)))),*]
    };
}

/// The path and text of each file of this crate, the root first.
#[cfg(feature = "sources")]
pub const SOURCES: &[(&str, &str)] = sources!(
    "lib.rs" "audit.rs" "inspect.rs" "machine.rs" "operand.rs" "progress.rs" "protocol.rs"
    "recorder.rs" "serve.rs" "value.rs" "wire.rs" "helpers/mod.rs" "helpers/failing_reader.rs"
    "helpers/failing_writer.rs" "helpers/hash_of.rs" "helpers/write_until.rs"
    "executor.rs" "signature.rs" "helpers/block_on.rs" "helpers/stand_in.rs"
    "helpers/stand_in_error.rs" "switches.rs" "statics.rs" "helpers/in_own_process.rs"
    "helpers/until_script_ends.rs" "helpers/pending_once.rs" "cast.rs" "accesses.rs"
    "os/mod.rs" "os/apple.rs" "os/unconfined.rs" "os/unix.rs" "os/linux/mod.rs"
    "os/linux/bad_address.rs" "os/linux/deadlock.rs" "os/linux/libc.rs" "os/linux/seccomp.rs"
    "os/linux/traps.rs" "os/windows/mod.rs" "os/windows/api.rs" "os/windows/breakpoints.rs"
    "os/windows/functions.rs" "os/windows/pages.rs" "panics.rs"
);
