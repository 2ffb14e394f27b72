//! The name of the current thread, which libtest makes that of its test.

use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use core::{mem, ptr};

/// Hands the current thread's name to a callback.
type Namer = fn(&mut dyn FnMut(&str));

static NAMER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
static MAIN: AtomicUsize = AtomicUsize::new(0);

#[cfg_attr(windows, link(name = "kernel32"))]
extern "system" {
    #[cfg_attr(windows, link_name = "GetCurrentThreadId")]
    fn pthread_self() -> usize;
}

/// Never 0. On some systems the id has only 32 bits, and the rest of its register is arbitrary.
pub fn current() -> usize {
    // SAFETY: it takes nothing and cannot fail.
    let id = unsafe { pthread_self() };
    if cfg!(any(target_os = "linux", target_vendor = "apple")) {
        id
    } else {
        (id as u32 as usize).wrapping_add(1)
    }
}

/// Called on the main thread, before `main`.
pub fn name_threads_with(namer: Namer) {
    MAIN.store(current(), Relaxed);
    NAMER.store(namer as *mut (), Relaxed);
}

/// Gives `take` the thread's name, or "". `std` is never asked about the main thread: an older
/// `std` aborts if asked before `main`, and panics if asked after it.
pub fn with_name(take: &mut dyn FnMut(&str)) {
    // SAFETY: the pointer is null, which is `None`, or was stored from this very type.
    let namer: Option<Namer> = unsafe { mem::transmute(NAMER.load(Relaxed)) };
    match namer {
        Some(namer) if current() != MAIN.load(Relaxed) => namer(take),
        _ => take(""),
    }
}
