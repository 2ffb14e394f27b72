//! Records what a trial uses besides its arguments: the clock, randomness, the environment,
//! statics.
//!
//! Only a process in which [`AUDIT_VARIABLE`](crate::protocol::AUDIT_VARIABLE) is set records them.
//! It must be a fresh process, since code may read such a thing once and cache it.

use crate::protocol::AmbientAccess;
use crate::{accesses, os};
use std::collections::hash_map::RandomState;
use std::mem;

/// Turns auditing on. `statics` is the value of the audit variable.
pub(crate) fn install(statics: &str) {
    accesses::open_log(statics.split(' ').count());
    os::watch(statics);
}

/// Runs `work`, and also returns its accesses in order.
pub(crate) fn audited<T>(work: impl FnOnce() -> T) -> (T, Vec<AmbientAccess>) {
    if !accesses::is_on() {
        return (work(), Vec::new());
    }
    let before = seed();
    os::set_armed(true);
    let result = accesses::noting(true, work);
    os::set_armed(false);
    let mut accesses = accesses::take();
    // The standard library draws a seed once for each thread, and then counts up from it.
    let [after, next] = [seed(), seed()];
    let step = next.wrapping_sub(after);
    accesses.extend((after.wrapping_sub(before) != step).then_some(AmbientAccess::HashSeed));
    (result, accesses)
}

/// The sum of the keys of a new hash map.
#[allow(unsafe_code)]
fn seed() -> u64 {
    // SAFETY: it is two integers, and this does not compile if it has another size.
    let keys: [u64; 2] = unsafe { mem::transmute(RandomState::new()) };
    keys[0].wrapping_add(keys[1])
}
