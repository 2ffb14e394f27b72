//! Runs a process that may never end, and that may leave others behind.

use super::kernel::{self, Process};
use super::{NULL_DEVICE, marker::Marker};
use crate::platform::Supervisor;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

const TICK: Duration = Duration::from_millis(4);

/// Runs `command` until it exits or `is_overdue`, which gives `None`. Then kills its process group,
/// and whatever else has the `marker`. Also returns its [time on a processor](Process::processor_time).
///
/// `command` must name its whole environment. Its standard output goes to `output`, if anywhere.
pub fn run_bounded(
    command: Command,
    output: Option<&File>,
    marker: &Marker,
    supervisor: Option<Supervisor>,
    is_overdue: &mut (dyn FnMut() -> bool + Send),
) -> io::Result<(Option<ExitStatus>, Duration)> {
    // With `Stdio::null()`, the supervised thread would open it, and wait for leave to do so.
    let null = File::options().write(true).open(NULL_DEVICE)?;
    let output = output.unwrap_or(&null).try_clone()?;
    let run = |mut command: Command| {
        run_in_group(command.stdin(Stdio::null()).stdout(output).stderr(null), is_overdue)
    };
    let ended = match supervisor {
        Some(supervisor) => kernel::supervise(supervisor, command, run),
        None => run(command),
    };
    marker.kill_leftovers();
    ended
}

fn run_in_group(
    command: &mut Command,
    is_overdue: &mut dyn FnMut() -> bool,
) -> io::Result<(Option<ExitStatus>, Duration)> {
    let mut child = command.process_group(0).spawn()?;
    let (id, (sender, ended)) = (Pid::from_child(&child), mpsc::channel());
    let is_running = || ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
    let was_overdue = thread::scope(|scope| {
        // The child is not reaped yet, so that its id cannot be reused before its group is killed.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        scope
            .spawn(move || sender.send(retry_on_intr(|| waitid(WaitId::Pid(id), options)).is_ok()));
        let was_overdue = std::iter::from_fn(|| is_running().then(&mut *is_overdue)).any(|it| it);
        // Either fails only if nothing is left to end.
        let _ = (kill_process_group(id, Signal::KILL), child.kill());
        was_overdue
    });
    let time = Process(child.id()).processor_time();
    child.wait().map(|status| ((!was_overdue).then_some(status), time))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_keeps_its_status_unless_it_is_overdue() {
        let run = |script: &str, is_overdue: bool| {
            let status = run_in_group(Command::new("sh").args(["-c", script]), &mut || is_overdue);
            status.unwrap().0.map(|it| it.code())
        };
        assert_eq!(run("sleep 1000 & exit 3", false), Some(Some(3)));
        assert_eq!(run("sleep 1000", true), None);
    }
}
