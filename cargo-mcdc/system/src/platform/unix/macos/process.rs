//! What macOS shows of a running process. Its threads and its memory are only for a signed debugger,
//! so no test is ever known to hang by those.

use crate::paths::canonical;
use crate::platform::Activity;
use mcdc_runtime::{control::MARKER_VARIABLE, trace::variable};
use std::{hash::Hasher, mem::MaybeUninit, path::Path, time::Duration};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process(pub u32);

impl Process {
    pub fn all() -> impl Iterator<Item = Self> {
        let all = look_at(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
        let ids = all.iter().flat_map(|it| it.processes().keys());
        Vec::from_iter(ids.map(|id| Self(id.as_u32()))).into_iter()
    }

    pub fn parent(self) -> Option<Self> {
        self.ask(|it| Some(Self(it.parent()?.as_u32())))?
    }

    /// Another process's limits cannot be read, so this goes by the variable from which they are set.
    /// The kernel hides the variables of a restricted program, such as `/bin/sh`.
    pub fn marker(self) -> Option<u32> {
        let number = |setting: &str| {
            setting.strip_prefix(variable(MARKER_VARIABLE))?.strip_prefix('=')?.parse().ok()
        };
        self.ask(|it| it.environ().iter().find_map(|it| number(it.to_str()?)))?
    }

    pub fn exists(self) -> bool {
        self.ask(|_| ()).is_some()
    }

    pub fn runs(self, executable: &Path) -> bool {
        let own = self.ask(|it| canonical(it.exe()?).ok()).flatten();
        own.is_some() && own == canonical(executable).ok()
    }

    /// Its footprint, which unlike its resident size has the pages that are compressed or swapped.
    /// It is zero once the process has exited.
    #[allow(unsafe_code)]
    pub fn memory(self) -> u64 {
        let (id, mut usage) = (self.0.cast_signed(), MaybeUninit::<libc::rusage_info_v2>::zeroed());
        // SAFETY: the struct is that of the version asked for, and has only integers. A call that
        // fails leaves them zero.
        unsafe {
            libc::proc_pid_rusage(id, libc::RUSAGE_INFO_V2, usage.as_mut_ptr().cast());
            usage.assume_init().ri_phys_footprint
        }
    }

    pub fn output(self) -> u64 {
        self.ask(|it| it.disk_usage().total_written_bytes).unwrap_or(0)
    }

    /// Without that of its children, and zero once it has exited.
    pub fn processor_time(self) -> Duration {
        Duration::from_millis(self.ask(sysinfo::Process::accumulated_cpu_time).unwrap_or(0))
    }

    pub fn time_queued(self) -> Duration {
        Duration::ZERO
    }

    pub fn activities(self) -> Vec<Activity> {
        vec![Activity::Other]
    }

    pub fn hash_bytes(self, _address: u64, _length: usize, _hasher: &mut impl Hasher) {}

    pub fn hash_state(self, _hasher: &mut impl Hasher) -> Option<()> {
        None
    }

    fn ask<T>(self, question: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
        let (id, usage) = (Pid::from_u32(self.0), ProcessRefreshKind::nothing().with_cpu());
        let usage = usage.with_disk_usage();
        let details = usage.with_environ(UpdateKind::Always).with_exe(UpdateKind::Always);
        look_at(ProcessesToUpdate::Some(&[id]), details)?.process(id).map(question)
    }
}

fn look_at(processes: ProcessesToUpdate, details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(processes, true, details);
    Some(system)
}
