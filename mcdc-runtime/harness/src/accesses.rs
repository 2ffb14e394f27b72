//! The log of what a trial uses besides its arguments.

use crate::protocol::AmbientAccess;
use std::cell::{Cell, RefCell};

/// The log has room for this many accesses, and two more for each static.
const MAX_READS: usize = 256;

thread_local! {
    // With no destructor to register, these can be used in a signal handler or an allocator.
    static LOG: Cell<Option<&'static RefCell<Vec<AmbientAccess>>>> = const { Cell::new(None) };
    static IS_NOTING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn open_log(statics: usize) {
    let log = Vec::with_capacity(MAX_READS + 2 * statics);
    LOG.set(Some(Box::leak(Box::new(RefCell::new(log)))));
}

pub(crate) fn is_on() -> bool {
    LOG.get().is_some()
}

/// Empties the log, which keeps its room.
pub(crate) fn take() -> Vec<AmbientAccess> {
    LOG.get().map_or(Vec::new(), |log| log.borrow_mut().drain(..).collect())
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
