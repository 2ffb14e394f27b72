//! Records what a trial uses besides its arguments: the clock, randomness, the environment,
//! statics.
//!
//! Only a process in which [`AUDIT_VARIABLE`](crate::protocol::AUDIT_VARIABLE) is set records them.
//! It must be a fresh process, since code may read such a thing once and cache it.

use crate::os;
use crate::protocol::AmbientAccess;
use std::cell::{Cell, RefCell};
use std::collections::hash_map::RandomState;
use std::mem;

/// The log has room for this many accesses, and two more for each static.
const MAX_READS: usize = 256;

thread_local! {
    // With no destructor to register, these can be used in a signal handler or an allocator.
    static LOG: Cell<Option<&'static RefCell<Vec<AmbientAccess>>>> = const { Cell::new(None) };
    static IS_NOTING: Cell<bool> = const { Cell::new(false) };
}

/// Turns auditing on. `statics` is the value of the audit variable.
pub(crate) fn install(statics: &str) {
    let log = Vec::with_capacity(MAX_READS + 2 * statics.split(' ').count());
    LOG.set(Some(Box::leak(Box::new(RefCell::new(log)))));
    os::watch(statics);
}

pub(crate) fn is_on() -> bool {
    LOG.get().is_some()
}

/// Runs `work`, and also returns its accesses in order.
pub(crate) fn audited<T>(work: impl FnOnce() -> T) -> (T, Vec<AmbientAccess>) {
    let Some(log) = LOG.get() else { return (work(), Vec::new()) };
    let before = seed();
    os::set_armed(true);
    IS_NOTING.set(true);
    let result = work();
    IS_NOTING.set(false);
    os::set_armed(false);
    let mut accesses = Vec::from_iter(log.borrow_mut().drain(..));
    // The standard library draws a seed once for each thread, and then counts up from it.
    let [after, next] = [seed(), seed()];
    let step = next.wrapping_sub(after);
    accesses.extend((after.wrapping_sub(before) != step).then_some(AmbientAccess::HashSeed));
    (result, accesses)
}

/// Runs `work` with reads noted or not, since those of the harness itself are not the trial's.
pub(crate) fn noting<T>(is_noting: bool, work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_NOTING.set(self.0);
        }
    }
    let _restore = Restore(IS_NOTING.replace(is_noting));
    work()
}

/// Records an access. This does not allocate, so a signal handler may call it.
#[cfg_attr(not(any(windows, target_os = "linux")), allow(dead_code))]
pub(crate) fn note(access: impl FnOnce() -> AmbientAccess) {
    let Some(log) = LOG.get().filter(|_| IS_NOTING.get()) else { return };
    let access = access();
    let Ok(mut log) = log.try_borrow_mut() else { return };
    // A hasher's seed is recognised by its position in the log, so these two are recorded each
    // time.
    let earlier = match access {
        AmbientAccess::Clock | AmbientAccess::Randomness => &log[log.len().saturating_sub(1)..],
        _ => &log[..],
    };
    if !earlier.contains(&access) && log.len() < log.capacity() {
        log.push(access);
    }
}

/// The sum of the keys of a new hash map.
#[allow(unsafe_code)]
fn seed() -> u64 {
    // SAFETY: it is two integers, and this does not compile if it has another size.
    let keys: [u64; 2] = unsafe { mem::transmute(RandomState::new()) };
    keys[0].wrapping_add(keys[1])
}
