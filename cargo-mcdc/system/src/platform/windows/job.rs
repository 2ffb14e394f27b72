//! A job: a set of processes, to which each one's children belong too, whatever they do.

use super::handles::{checked, owned, size, wide};
use super::process::Process;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::time::{Duration, Instant};
use std::{io, ptr, thread};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};

/// More processes than these are not listed.
const MAX_LISTED: usize = 1024;
/// How long we wait for killed processes to go.
pub const TIME_TO_END: Duration = Duration::from_secs(5);

pub struct Job(OwnedHandle);

impl Job {
    pub fn new(name: Option<&str>, limits: JOB_OBJECT_LIMIT) -> io::Result<Self> {
        let name = name.map(wide);
        let name = name.as_ref().map_or(ptr::null(), Vec::as_ptr);
        // SAFETY: the name is null or ends in a zero, and the handle is new.
        let job = Self(unsafe { owned(CreateJobObjectW(ptr::null(), name)) }?);
        job.set_limits(limits).map(|()| job)
    }

    pub fn set_limits(&self, flags: JOB_OBJECT_LIMIT) -> io::Result<()> {
        let (job, class) = (self.0.as_raw_handle(), JobObjectExtendedLimitInformation);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        // SAFETY: the class takes this structure.
        checked(unsafe {
            SetInformationJobObject(job, class, (&raw const limits).cast(), size(&limits))
        })
    }

    pub fn add(&self, process: RawHandle) -> io::Result<()> {
        // SAFETY: a wrong handle only makes it fail.
        checked(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    pub fn processes(&self) -> Vec<Process> {
        /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its ids.
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            ids: [usize; MAX_LISTED],
        }
        let (job, class) = (self.0.as_raw_handle(), JobObjectBasicProcessIdList);
        let mut list = List { assigned: 0, listed: 0, ids: [0; MAX_LISTED] };
        let (room, length) = ((&raw mut list).cast(), size(&list));
        // SAFETY: the class takes this structure. If the call fails, the list is empty or cut short.
        unsafe { QueryInformationJobObject(job, class, room, length, ptr::null_mut()) };
        list.ids.iter().take(list.listed as usize).map(|id| Process(*id as u32)).collect()
    }

    /// Of all the processes that have ever been in it.
    pub fn processor_time(&self) -> Duration {
        let (job, class) = (self.0.as_raw_handle(), JobObjectBasicAccountingInformation);
        let mut used = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (room, length) = ((&raw mut used).cast(), size(&used));
        // SAFETY: the class takes this structure. If the call fails, the times are zero.
        unsafe { QueryInformationJobObject(job, class, room, length, ptr::null_mut()) };
        Duration::from_nanos((used.TotalUserTime + used.TotalKernelTime).cast_unsigned()) * 100
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open. It fails only if nothing is left to end.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    /// Also waits a while for the processes to go, since their files cannot be removed until then.
    pub fn kill_and_wait(&self) {
        self.kill();
        let deadline = Instant::now() + TIME_TO_END;
        while !self.processes().is_empty() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
