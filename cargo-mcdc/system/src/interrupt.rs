//! Handles Ctrl-C. It ends the program at once, unless some work has asked to finish cleanly.

use crate::exit::Exit;
use crate::platform::ProcessGuard;
use anyhow::{Context, Result, ensure};
use std::process::{self, Child, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

static DEFERRED: AtomicBool = AtomicBool::new(false);
static REQUESTED: AtomicBool = AtomicBool::new(false);
/// The guard of the child that is being waited for.
static GUARD: Mutex<Option<ProcessGuard>> = Mutex::new(None);

pub fn watch() -> Result<()> {
    let handler = || {
        let is_repeated = REQUESTED.swap(true, SeqCst);
        let mut guard = GUARD.lock().unwrap_or_else(PoisonError::into_inner);
        drop(guard.take());
        if is_repeated || !DEFERRED.load(SeqCst) {
            process::exit(Exit::Interrupted as i32);
        }
    };
    ctrlc::set_handler(handler).context("cannot watch for Ctrl-C")
}

/// From now on the first Ctrl-C only sets [`is_requested`], and ends a child that is waited for.
pub fn defer() {
    DEFERRED.store(true, SeqCst);
}

/// Has the effect of [`defer`] until it is ended.
pub struct Deferral {
    was_deferred: bool,
}

impl Deferral {
    pub fn start() -> Self {
        Self { was_deferred: DEFERRED.swap(true, SeqCst) }
    }

    /// Fails if Ctrl-C has come meanwhile, and would otherwise have ended the program.
    pub fn end(self) -> Result<()> {
        DEFERRED.store(self.was_deferred, SeqCst);
        ensure!(self.was_deferred || !is_requested(), Exit::Interrupted.because("interrupted"));
        Ok(())
    }
}

pub fn is_requested() -> bool {
    REQUESTED.load(SeqCst)
}

/// Waits for a child, which will not outlive us.
pub fn wait_for(child: &mut Child) -> Result<ExitStatus> {
    let lock = || GUARD.lock().unwrap_or_else(PoisonError::into_inner);
    *lock() = Some(ProcessGuard::of(child).context("cannot start a process")?);
    let status = child.wait()?;
    match lock().take() {
        // Ctrl-C may have reached the child before it reached us.
        Some(guard) if !crate::platform::was_interrupted(status) => guard.dismiss(),
        _ => return Err(Exit::Interrupted.because("interrupted").into()),
    }
    Ok(status)
}
