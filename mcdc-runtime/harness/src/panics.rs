//! Learns where and why a trial panics, though the code under test may set a panic hook of its own.

use crate::progress::ProgressPage;
use crate::protocol::Panic;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, Location};
use std::path::MAIN_SEPARATOR;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

// Rust 1.75 has no other name for the argument.
#[allow(deprecated)]
type Hook = dyn Fn(&panic::PanicInfo<'_>) + Send + Sync;

thread_local! {
    static LAST_PANIC: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// The panic hook of one trial. Each has its own, since an earlier one may have replaced it.
pub(crate) struct PanicHook {
    page: &'static ProgressPage,
    address: *const Hook,
    has_run: Cell<bool>,
}

impl PanicHook {
    pub fn set(page: &'static ProgressPage) -> Self {
        let hook: Box<Hook> = Box::new(move |panic| {
            LAST_PANIC.set(Some(describe(panic.payload(), panic.location(), page)));
        });
        let address = &*hook as *const Hook;
        panic::set_hook(hook);
        Self { page, address, has_run: Cell::new(false) }
    }

    /// Runs `work`. A panic that the hook did not see is described without its place.
    pub fn catch<T>(&self, work: impl FnOnce() -> T) -> Result<T, (Panic, Box<dyn Any + Send>)> {
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        let seen = LAST_PANIC.take();
        self.has_run.set(self.has_run.get() || seen.is_some());
        result.map_err(|it| (seen.unwrap_or_else(|| describe(&*it, None, self.page)), it))
    }

    /// Takes off whatever hook is set. Says whether that is still this one, and a panic has run it.
    pub fn remove(self) -> bool {
        ptr::eq(&*panic::take_hook(), self.address) && self.has_run.get()
    }
}

fn describe(payload: &(dyn Any + Send), place: Option<&Location>, page: &ProgressPage) -> Panic {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied());
    Panic {
        message: message.unwrap_or("a value that is not text").into(),
        file: place.map_or("", Location::file).replace(MAIN_SEPARATOR, "/"),
        line: place.map_or(0, Location::line),
        last_probe: page.last_probe(),
        operation: page.operation.load(Relaxed) as u32,
    }
}
