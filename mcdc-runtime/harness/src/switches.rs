//! Switches a trial's mutant on, and notes which mutants would change a value.
#![cfg_attr(windows, allow(unsafe_code))]

use crate::protocol::{Trial, EVERY_MUTANT};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

// Every condition reads these, so they are not in the recorder.
#[cfg_attr(windows, link_section = ".mcdc")]
static ON: AtomicU64 = AtomicU64::new(0);
#[cfg_attr(windows, link_section = ".mcdc")]
static WATCHED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static INFECTING: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn begin(trial: &Trial) {
    ON.store(trial.mutant, Relaxed);
    WATCHED.store(trial.watched, Relaxed);
}

/// The watched mutants that would have changed a value.
pub(crate) fn end() -> Vec<u64> {
    ON.store(0, Relaxed);
    WATCHED.store(0, Relaxed);
    INFECTING.take()
}

/// Called at each mutant's switch, and returns whether the mutant applies there. A call from the
/// allocator, while this function itself allocates, is not recorded.
pub fn on_switch(mutant: u64, differs: bool) -> bool {
    let is_watched = [mutant, EVERY_MUTANT].contains(&WATCHED.load(Relaxed));
    if is_watched && differs {
        let _ = INFECTING.try_with(|cell| {
            let Ok(mut all) = cell.try_borrow_mut() else { return };
            if let Err(place) = all.binary_search(&mutant) {
                all.insert(place, mutant);
            }
        });
    }
    ON.load(Relaxed) == mutant || (is_watched && !differs)
}
