//! The marker: a number that tells the processes of one run from those of another.
//!
//! It is the name of a job that holds them, so it stays with a child that clears its environment. A
//! process cannot list its jobs. The runtime therefore tries each marker of a range, whose start and
//! end are in a file beside the control files.

use super::{job::Job, process::Process, threads::Threads};
use crate::platform::Activity;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, io, ops::Range, path::Path, time::Duration};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// The runtime gives 0 for a process that is in none of the jobs.
const MARKERS: Range<u32> = 1 << 30..1 << 31;

/// This run's marker. `None` if it could not be set.
pub struct RunMarker(Option<Marker>);

impl RunMarker {
    /// Gives a new marker to every process that we start from here on.
    pub fn renew(control: &Path) -> Self {
        let marker = Marker::with_limits(1, control, 0);
        // SAFETY: it takes nothing and cannot fail.
        let ourselves = unsafe { GetCurrentProcess() };
        Self(marker.ok().and_then(|mut it| it.pop()).filter(|it| it.job.add(ourselves).is_ok()))
    }

    pub fn is_of_another_run(&self, marker: u32) -> bool {
        self.0.as_ref().is_some_and(|ours| ours.number != marker)
    }

    pub fn is_of_this_run(&self, marker: u32) -> bool {
        !self.is_of_another_run(marker)
    }
}

/// The marker of one test process and its children. They end when this is dropped, or we are killed.
pub struct Marker {
    number: u32,
    pub(super) job: Job,
    pub(super) threads: Threads,
    /// The job's time on a processor at the end of the last test, in nanoseconds.
    earlier_time: AtomicU64,
}

impl Marker {
    /// Makes `count` markers, for programs whose control files start with the path `control`.
    pub fn several(count: u32, control: &Path) -> io::Result<Vec<Self>> {
        // A crash must not wait for someone to close a dialog.
        let limits =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        Self::with_limits(count, control, limits)
    }

    fn with_limits(count: u32, control: &Path, limits: JOB_OBJECT_LIMIT) -> io::Result<Vec<Self>> {
        let first = fastrand::u32(MARKERS.start..MARKERS.end - count);
        let range = [first, first + count].map(u32::to_le_bytes);
        fs::write(control.with_added_extension("markers"), range.as_flattened())?;
        let marker = |number| {
            let job = Job::new(Some(&format!("mcdc-{number:010}")), limits)?;
            Ok(Self { number, job, threads: Threads::default(), earlier_time: 0.into() })
        };
        (first..first + count).map(marker).collect()
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn is_set_on(&self, process: Process) -> bool {
        self.processes().contains(&process)
    }

    pub fn processes(&self) -> Vec<Process> {
        self.job.processes()
    }

    /// Of the present test's processes.
    pub fn processor_time(&self) -> Duration {
        let earlier = Duration::from_nanos(self.earlier_time.load(Relaxed));
        self.job.processor_time().saturating_sub(earlier)
    }

    /// Ends what is left of a test, and returns its time on a processor.
    pub(super) fn finish(&self) -> Duration {
        self.job.kill_and_wait();
        let time = self.processor_time();
        self.earlier_time.fetch_add(time.as_nanos() as u64, Relaxed);
        time
    }

    /// What each thread of one of its processes is doing, with the main one first.
    pub fn activities(&self, process: Process) -> Vec<Activity> {
        self.threads.activities(process)
    }
}
