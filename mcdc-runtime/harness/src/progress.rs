//! A small memory-mapped file in which the harness records its progress, so that the search can
//! tell where it was if it crashes or hangs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The variable that holds the file's path.
pub const VARIABLE: &str = "MCDC_PROGRESS";
pub const BYTES: usize = std::mem::size_of::<ProgressPage>();
const RECENT: usize = 16;

#[repr(C)]
#[derive(Default)]
pub(crate) struct ProgressPage {
    trial: AtomicU64,
    pub operation: AtomicU64,
    probes_passed: AtomicU64,
    passed_before_operation: AtomicU64,
    pub bad_address: AtomicU64,
    /// Each probe with the first word of its mask.
    recent: [[AtomicU64; 2]; RECENT],
    operations_begun: AtomicU64,
}

impl ProgressPage {
    pub fn begin(&self, trial: usize) {
        self.trial.store(trial as u64, Relaxed);
        self.probes_passed.store(0, Relaxed);
        self.operations_begun.store(0, Relaxed);
    }

    pub fn enter(&self, operation: u32) {
        self.operation.store(operation.into(), Relaxed);
        self.operations_begun.store(self.operations_begun() + 1, Relaxed);
        self.passed_before_operation.store(self.probes_passed.load(Relaxed), Relaxed);
    }

    /// Returns how many probes this trial had passed before.
    pub fn pass(&self, probe: u64, mask: &[u64]) -> u64 {
        let passed = self.probes_passed.load(Relaxed);
        let [last_probe, last_mask] = &self.recent[passed as usize % RECENT];
        last_probe.store(probe, Relaxed);
        last_mask.store(mask.first().copied().unwrap_or(0), Relaxed);
        self.probes_passed.store(passed + 1, Relaxed);
        passed
    }

    pub fn operations_begun(&self) -> u64 {
        self.operations_begun.load(Relaxed)
    }

    pub fn passed(&self) -> u64 {
        self.probes_passed.load(Relaxed)
    }

    pub fn last_probe(&self) -> u64 {
        let last = self.probes_passed.load(Relaxed).checked_sub(1);
        last.map_or(0, |last| self.recent[last as usize % RECENT][0].load(Relaxed))
    }
}

/// The file's content, as the search reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    pub trial: usize,
    pub operation: u32,
    /// The last probes that the operation passed, the latest first, each with the first word of its
    /// mask.
    pub recent: Vec<(u64, u64)>,
    /// The address of the segmentation fault that ended the process, or 0.
    pub bad_address: u64,
}

impl Progress {
    pub fn read(bytes: &[u8; BYTES]) -> Self {
        let word = |index: usize| u64::from_ne_bytes(std::array::from_fn(|k| bytes[8 * index + k]));
        let places = (word(3)..word(2)).rev().take(RECENT).map(|k| 5 + 2 * (k as usize % RECENT));
        let recent = places.map(|at| (word(at), word(at + 1)));
        Self {
            trial: word(0) as usize,
            operation: word(1) as u32,
            recent: recent.collect(),
            bad_address: word(4),
        }
    }
}
