//! Ends a child and all its descendants if we end first, however that happens.

use super::job::Job;
use std::os::windows::io::AsRawHandle;
use std::{ffi::OsString, io, process::Child};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
};

/// No process of ours outlives us here, so nothing is run.
pub fn run_after_kill(_arguments: Vec<OsString>) {}

/// Dropping it ends the guarded processes, and so does Windows when it closes our handles.
pub struct ProcessGuard(Job);

impl ProcessGuard {
    pub fn of(child: &Child) -> io::Result<Self> {
        let job = Job::new(None, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        // A process may ask to start another outside its jobs, as Git's `bash` always does if it may.
        // This inner job grants that, so that the start does not fail, and the outer one still holds.
        let inner = Job::new(None, JOB_OBJECT_LIMIT_BREAKAWAY_OK)?;
        // This fails if the child has ended already.
        let _ = job.add(child.as_raw_handle()).and_then(|()| inner.add(child.as_raw_handle()));
        Ok(Self(job))
    }

    /// Ends the guard without killing anything, once the child has exited by itself.
    pub fn dismiss(self) {
        // If this fails, a server such as sccache's ends with us.
        let _ = self.0.set_limits(0);
    }
}
