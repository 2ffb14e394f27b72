//! Tells a test that will never end from one that is only slow.

use super::control::Control;
use mcdc_runtime::control::{PAUSE, PAUSE_ASKED, PAUSED, REGISTERS};
use mcdc_system::platform::{Activity, Marker, Process};
use rustc_hash::{FxHashSet, FxHasher};
use std::hash::Hasher;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// How long one step may take, and all of them. A quiet machine needs a small part of that.
const STEP_TIMEOUT: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(8);
/// All memory is compared at most this often, since that is slow.
const MAX_STATES: usize = 128;
/// So much of the paused thread's stack is compared at each step, and all memory only if that repeats.
const STACK_BYTES: usize = 8192;

/// Examines the processes of one test that is taking too long.
pub struct HangDetector<'a> {
    pub marker: &'a Marker,
    pub control: &'a Control<'a>,
    /// The test binary, if it has libtest.
    pub libtest: Option<&'a Path>,
}

impl HangDetector<'_> {
    /// Whether every thread waits for another, and goes on doing so.
    pub fn is_deadlocked(&self) -> bool {
        (0..5).all(|_| {
            thread::sleep(Duration::from_millis(10));
            let processes = self.marker.processes();
            !processes.is_empty() && self.busy_threads(&processes) == 0
        })
    }

    /// Whether the only thread that runs comes back to a probe with all memory as it was, and with
    /// nothing read or written. It will then do so for ever. A step runs the test to its next probe,
    /// and a loop with more probes than half of `max_steps` is not recognised.
    pub fn repeats_itself(&self, max_steps: usize) -> bool {
        let (processes, start) = (self.marker.processes(), Instant::now());
        let stack_at_next_probe = || {
            let deadline = Instant::now() + STEP_TIMEOUT;
            self.control.set(PAUSE, PAUSE_ASKED).ok()?;
            while self.control.get(PAUSE).ok()? != PAUSED {
                (Instant::now() < deadline && self.has_live(&processes)).then_some(())?;
                thread::sleep(Duration::from_micros(50));
            }
            let (address, mut hasher) = (self.control.get(REGISTERS).ok()?, FxHasher::default());
            processes.iter().for_each(|it| it.hash_bytes(address, STACK_BYTES, &mut hasher));
            Some(hasher.finish())
        };
        let state = || {
            (self.busy_threads(&processes) == 1).then_some(())?;
            let mut hasher = FxHasher::default();
            processes.iter().try_for_each(|it| it.hash_state(&mut hasher))?;
            Some(hasher.finish())
        };
        let (mut stacks, mut states) = (FxHashSet::default(), FxHashSet::default());
        let repeats = (0..max_steps)
            .take_while(|_| start.elapsed() < TIMEOUT)
            .map_while(|_| stack_at_next_probe())
            .filter(|stack| !stacks.insert(*stack))
            .take(MAX_STATES)
            .map_while(|_| state())
            .any(|state| !states.insert(state));
        // If this fails, the test stays paused until its time is up.
        let _ = self.control.set(PAUSE, 0);
        repeats
    }

    fn has_live(&self, processes: &[Process]) -> bool {
        processes.iter().any(|it| it.memory() > 0)
    }

    fn busy_threads(&self, processes: &[Process]) -> usize {
        let in_one = |process: &Process| {
            let activities = self.marker.activities(*process);
            // libtest's main thread wakes only to say that the test is taking long.
            let has_timer = matches!(activities[..], [Activity::TimedWait, _, ..])
                && self.libtest.is_some_and(|it| process.runs(it));
            activities.iter().skip(has_timer.into()).filter(|it| **it != Activity::Blocked).count()
        };
        processes.iter().map(in_one).sum()
    }
}
