//! The marker: a number that every process of a run inherits, to tell it from other runs'.
//!
//! It is stored as the soft value of a resource limit that restricts nothing. Unlike a variable, a
//! file descriptor, a parent or a process group, that stays with a child that clears its
//! environment or becomes a daemon. The runtime reads it.

use super::Process;
use super::guard::{ProcessGuard, kill_marked};
use crate::platform::Activity;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, ops::Range, path::Path, time::Duration};

/// Linux ignores this limit.
#[cfg(target_os = "linux")]
const LIMIT: Resource = Resource::Locks;
/// This limit is in seconds, so any marker allows over thirty years.
#[cfg(not(target_os = "linux"))]
const LIMIT: Resource = Resource::Cpu;

/// The values that are markers. A 32-bit process can read them.
const MARKERS: Range<u32> = 1 << 30..1 << 31;

/// This run's marker. `None` if it could not be set, or if the user has set the limit to a value
/// below the markers, which is then left alone.
pub struct RunMarker(Option<u32>);

impl RunMarker {
    /// Gives a new marker to every process that we start from here on.
    pub fn renew(_control: &Path) -> Self {
        let Rlimit { current, maximum } = getrlimit(LIMIT);
        let is_free = current.is_none_or(|limit| limit >= MARKERS.start.into());
        let set =
            |marker: &u32| setrlimit(LIMIT, Rlimit { current: Some((*marker).into()), maximum });
        Self(Some(fastrand::u32(MARKERS)).filter(|marker| is_free && set(marker).is_ok()))
    }

    /// False for a process with no marker, since it may be ours and have been started in a container.
    pub fn is_of_another_run(&self, limit: u32) -> bool {
        MARKERS.contains(&limit) && self.0.is_some_and(|marker| marker != limit)
    }

    /// True for every process if no marker could be set.
    pub fn is_of_this_run(&self, limit: u32) -> bool {
        self.0.is_none_or(|marker| marker == limit)
    }
}

/// Mutants are tried in several test processes at once, and each gets a marker of its own, so that
/// its children can be found and killed. That happens too when this is dropped, or we are killed.
pub struct Marker {
    number: u32,
    /// The processes that were there before the test. Checking all costs as much as a quick test.
    older: Mutex<HashSet<Process>>,
    _guard: Arc<ProcessGuard>,
}

impl Marker {
    /// Makes `count` markers, for programs whose control files start with the path `control`.
    pub fn several(count: u32, _control: &Path) -> io::Result<Vec<Self>> {
        let first = fastrand::u32(MARKERS.start..MARKERS.end - count);
        let numbers = first..first + count;
        let guard = Arc::new(ProcessGuard::of_markers(&numbers)?);
        let older = || Mutex::new(Process::all().collect());
        Ok(numbers.map(|number| Self { number, older: older(), _guard: guard.clone() }).collect())
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn is_set_on(&self, process: Process) -> bool {
        process.marker() == Some(self.number)
    }

    pub fn processes(&self) -> Vec<Process> {
        let older = self.older();
        Process::all().filter(|it| !older.contains(it) && self.is_set_on(*it)).collect()
    }

    /// Of the present test's processes.
    pub fn processor_time(&self) -> Duration {
        self.processes().into_iter().map(Process::processor_time).sum()
    }

    /// What each thread of one of its processes is doing, with the main one first.
    pub fn activities(&self, process: Process) -> Vec<Activity> {
        process.activities()
    }

    /// A daemon left behind would have no limits, and be taken for part of the next test.
    pub(super) fn kill_leftovers(&self) {
        let (present, mut older) = (HashSet::from_iter(Process::all()), self.older());
        if present.difference(&older).any(|it| self.is_set_on(*it)) {
            kill_marked(self.number..self.number + 1);
        }
        *older = present;
    }

    fn older(&self) -> MutexGuard<'_, HashSet<Process>> {
        self.older.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
