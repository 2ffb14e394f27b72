//! Ends a child and all its descendants if we end first, even by a signal that cannot be caught.
//!
//! The guard is a second process of ours. It waits on a pipe, which the kernel closes however we
//! die. The child stays in our process group, so the terminal treats it as it treats plain cargo.

use super::Process;
use crate::platform::HELPER_FLAG;
use rustix::process::{Pid, Signal, kill_process};
use std::env;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// What we tell the guard. If we tell it nothing, we have died.
const DISMISSED: u8 = b'.';
const DROPPED: u8 = b'!';
/// Ends the guard's own arguments.
const THEN: &str = "--then";

static AFTER_KILL: Mutex<Vec<OsString>> = Mutex::new(Vec::new());

/// If we are killed, each later guard starts this program with `arguments`, once its processes have ended.
pub fn run_after_kill(arguments: Vec<OsString>) {
    *AFTER_KILL.lock().unwrap_or_else(PoisonError::into_inner) = arguments;
}

/// Dropping it ends the guarded processes.
pub struct ProcessGuard(Child);

impl ProcessGuard {
    pub fn of(child: &Child) -> io::Result<Self> {
        Self::start(&[child.id()])
    }

    /// Guards the processes that have these markers, whenever they start.
    pub(super) fn of_markers(markers: &Range<u32>) -> io::Result<Self> {
        Self::start(&[markers.start, markers.end])
    }

    fn start(numbers: &[u32]) -> io::Result<Self> {
        let mut guard = Command::new(env::current_exe()?);
        guard
            .args([HELPER_FLAG, "guard"])
            .args(numbers.iter().map(u32::to_string))
            .arg(THEN)
            .args(&*AFTER_KILL.lock().unwrap_or_else(PoisonError::into_inner))
            .process_group(0);
        guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    /// Ends the guard without killing anything, once the child has exited by itself.
    pub fn dismiss(mut self) {
        self.tell(DISMISSED);
    }

    fn tell(&mut self, message: u8) {
        // This fails only if the guard has already exited.
        let _ = self.0.stdin.take().map(|mut pipe| pipe.write_all(&[message]));
    }
}

impl Drop for ProcessGuard {
    fn drop(&mut self) {
        self.tell(DROPPED);
        let _ = self.0.wait();
    }
}

/// The guard's `main`. Its own arguments are a process id, or the start and the end of a range of markers.
pub fn run(arguments: &[String]) -> io::Result<()> {
    let mut message = Vec::new();
    io::stdin().take(1).read_to_end(&mut message)?;
    let mut arguments = arguments.iter();
    match Vec::from_iter(arguments.by_ref().take_while(|it| *it != THEN).flat_map(|it| it.parse()))
        [..]
    {
        [child] if message != [DISMISSED] => kill_tree(Process(child)),
        [start, end] => kill_marked(start..end),
        _ => {}
    }
    if message.is_empty() && arguments.len() > 0 {
        Command::new(env::current_exe()?).args(arguments).status()?;
    }
    Ok(())
}

pub(super) fn kill_marked(markers: Range<u32>) {
    /// A process may start another before its signal arrives.
    const ROUNDS: usize = 8;
    for _ in 0..ROUNDS {
        let marked =
            Process::all().filter(|it| it.marker().is_some_and(|it| markers.contains(&it)));
        if marked.filter(|it| signal(*it, Signal::KILL)).count() == 0 {
            break;
        }
    }
}

fn kill_tree(child: Process) {
    // Each is stopped before its children are listed, so that it can start no more.
    let mut family = vec![child];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        signal(parent, Signal::STOP);
        family.extend(Process::all().filter(|it| it.parent() == Some(parent)));
        next += 1;
    }
    family.into_iter().for_each(|process| _ = signal(process, Signal::KILL));
}

/// False if it has ended meanwhile.
fn signal(Process(id): Process, signal: Signal) -> bool {
    Pid::from_raw(id.cast_signed()).is_some_and(|process| kill_process(process, signal).is_ok())
}
