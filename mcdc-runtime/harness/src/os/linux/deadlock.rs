//! Ends the harness when the code under test waits for a thread that does not exist.
//!
//! A confined process cannot start threads, so a wait without a time limit would never end. The
//! seccomp filter turns such a wait into a signal, which is handled here.

use crate::protocol::DEADLOCK_CODE;
use std::cell::Cell;
use std::ffi::c_int;
use std::{thread, time::Duration};

thread_local! {
    static RUNS_TRIALS: Cell<bool> = const { Cell::new(false) };
}

extern "C" {
    fn _exit(code: c_int) -> !;
}

/// Makes an endless wait on the calling thread count as a deadlock.
pub(crate) fn watch_this_thread() {
    RUNS_TRIALS.set(true);
}

pub(crate) extern "C" fn on_endless_wait(_signal: c_int) {
    // libtest's own thread waits for the test that runs the trials, and must go on waiting.
    while !RUNS_TRIALS.get() {
        thread::park_timeout(Duration::from_secs(3600));
    }
    // SAFETY: `_exit` may be called anywhere, even in a signal handler.
    unsafe { _exit(DEADLOCK_CODE) }
}
