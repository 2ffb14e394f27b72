//! Runs a process that may never end, and that may leave others behind.

use super::{marker::Marker, was_interrupted};
use crate::platform::Supervisor;
use crate::threads::or_resume_panic;
use std::os::windows::{io::AsRawHandle, process::CommandExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{fs::File, io, thread, time::Duration};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, DEBUG_PROCESS};

const TICK: Duration = Duration::from_millis(4);

/// Runs `command` until it exits or `is_overdue`, which gives `None`. Then kills all that has the
/// `marker`. Also returns its time on a processor. Its standard output goes to `output`, if anywhere.
pub fn run_bounded(
    mut command: Command,
    output: Option<&File>,
    marker: &Marker,
    supervisor: Option<Supervisor>,
    is_overdue: &mut (dyn FnMut() -> bool + Send),
) -> io::Result<(Option<ExitStatus>, Duration)> {
    let output = output.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from);
    command.stdin(Stdio::null()).stdout(output).stderr(Stdio::null());
    // In a group of its own it ignores Ctrl-C, and so is not taken to have failed.
    command.creation_flags(
        CREATE_NEW_PROCESS_GROUP | supervisor.as_ref().map_or(0, |_| DEBUG_PROCESS),
    );
    // Under a debugger, Windows would otherwise give it another, slower heap.
    let mut child = command.env("_NO_DEBUG_HEAP", "1").spawn()?;
    let added = marker.job.add(child.as_raw_handle());
    let (sender, ended) = mpsc::channel::<()>();
    let (was_overdue, waited) = thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let is_running = || ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
            let mut checks = std::iter::from_fn(|| is_running().then(&mut *is_overdue));
            checks.any(|it| it).then(|| marker.job.kill()).is_some()
        });
        let waited = added.and_then(|()| match supervisor {
            Some(supervisor) => supervise(&child, marker, supervisor),
            None => child.wait().map(drop),
        });
        drop(sender);
        (or_resume_panic(watchdog.join()), waited)
    });
    if waited.is_err() {
        // It fails only if the child has ended.
        let _ = child.kill();
    }
    let (time, status) = (marker.finish(), waited.and_then(|()| child.wait())?);
    Ok(((!was_overdue && !was_interrupted(status)).then_some(status), time))
}

#[cfg(target_arch = "x86_64")]
fn supervise(child: &Child, marker: &Marker, supervisor: Supervisor) -> io::Result<()> {
    super::debugger::supervise(super::Process(child.id()), marker, supervisor)
}

#[cfg(not(target_arch = "x86_64"))]
fn supervise(_: &Child, _: &Marker, _: Supervisor) -> io::Result<()> {
    Err(io::Error::other("on Windows, that needs x86-64"))
}
