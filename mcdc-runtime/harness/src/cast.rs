//! Gives a value its type back.
//!
//! The generic functions here are compiled for each type that the harness uses, so they are kept
//! small and are never inlined.

use std::any::{type_name, Any};

#[inline(never)]
pub fn cast<T: Any>(value: &dyn Any) -> &T {
    match value.downcast_ref() {
        Some(value) => value,
        None => mismatch(type_name::<T>()),
    }
}

#[inline(never)]
pub(crate) fn cast_mut<T: Any>(value: &mut dyn Any) -> &mut T {
    match value.downcast_mut() {
        Some(value) => value,
        None => mismatch(type_name::<T>()),
    }
}

/// The search recognises this message, and does not blame the code under test for it.
pub(crate) fn mismatch(expected: &str) -> ! {
    panic!("{} {expected}", crate::protocol::MISMATCH)
}
