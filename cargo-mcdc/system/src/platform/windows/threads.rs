//! The threads that the debugger follows, and what each of them waits for.
//!
//! Windows does not show whether a wait has a time limit, so the debugger notes that as it begins.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

use super::process::Process;
use crate::platform::Activity;
use std::os::windows::io::OwnedHandle;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A thread that has waited for less may be taking turns with another.
const SHORTEST_WAIT: Duration = Duration::from_millis(5);

/// In the order in which they began.
#[derive(Default)]
pub struct Threads(Mutex<Vec<Thread>>);

pub struct Thread {
    pub id: u32,
    pub process: Process,
    pub handle: Arc<OwnedHandle>,
    pub last_wait: Option<Wait>,
}

#[derive(Clone, Copy)]
pub struct Wait {
    /// The address of the system call's stub, in which the thread is while it waits.
    pub stub: u64,
    pub activity: Activity,
    pub start: Instant,
}

impl Threads {
    pub fn all(&self) -> MutexGuard<'_, Vec<Thread>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A process that no debugger follows counts as busy.
    pub fn activities(&self, process: Process) -> Vec<Activity> {
        let all = self.all();
        let own =
            Vec::from_iter(all.iter().filter(|it| it.process == process).map(Thread::activity));
        if own.is_empty() { vec![Activity::Other] } else { own }
    }
}

impl Thread {
    #[cfg(target_arch = "x86_64")]
    fn activity(&self) -> Activity {
        use super::stubs::{IDLE_WORKER_STUB, Registers, STUB_BYTES};
        let Ok(registers) = Registers::of_running(&self.handle) else { return Activity::Other };
        let is_in = |stub: u64| (stub..stub + STUB_BYTES).contains(&registers.0.Rip);
        match self.last_wait {
            Some(wait) if is_in(wait.stub) && wait.start.elapsed() >= SHORTEST_WAIT => {
                wait.activity
            }
            _ if IDLE_WORKER_STUB.is_some_and(is_in) => Activity::Blocked,
            _ => Activity::Other,
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn activity(&self) -> Activity {
        Activity::Other
    }
}
