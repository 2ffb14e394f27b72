//! Supervises a process and its descendants as their debugger, with a breakpoint on each system call
//! that changes a file or ends a process.
//!
//! A token of low integrity could refuse those calls too, but it tells neither what a test writes
//! nor that it has refused anything, and a verdict needs both. If we die, Windows ends them all.

use super::calls::{CALLS, Caller, Syscall, path_of};
use super::handles::{checked, owned};
use super::stubs::{BREAKPOINT_OFFSET, Registers, set_breakpoints, stub};
use super::threads::{Thread, Wait};
use super::{job::TIME_TO_END, marker::Marker, process::Process};
use crate::platform::{Effect, Supervisor};
use std::collections::{BTreeMap, HashMap};
use std::os::windows::io::BorrowedHandle;
use std::time::{Duration, Instant};
use std::{io, sync::LazyLock, thread};
use windows_sys::Win32::Foundation::{
    DBG_CONTINUE, DBG_EXCEPTION_NOT_HANDLED, EXCEPTION_BREAKPOINT, EXCEPTION_INVALID_HANDLE,
    HANDLE, NTSTATUS, STATUS_WX86_BREAKPOINT,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    CREATE_PROCESS_DEBUG_EVENT, CREATE_THREAD_DEBUG_EVENT, ContinueDebugEvent, DEBUG_EVENT,
    EXCEPTION_DEBUG_EVENT, EXCEPTION_RECORD, EXIT_PROCESS_DEBUG_EVENT, EXIT_THREAD_DEBUG_EVENT,
    LOAD_DLL_DEBUG_EVENT, WaitForDebugEvent,
};
use windows_sys::Win32::System::Threading::INFINITE;

/// By the address of its stub. A call that this version of Windows lacks is left out.
static STUBS: LazyLock<BTreeMap<u64, Syscall>> =
    LazyLock::new(|| CALLS.iter().filter_map(|(name, call)| Some((stub(name)?, *call))).collect());

struct Debugger<'a, 'b> {
    marker: &'a Marker,
    supervisor: Supervisor<'b>,
    processes: HashMap<Process, Debuggee>,
}

struct Debuggee {
    /// Windows closes it once the process has ended.
    handle: HANDLE,
    /// The kinds of breakpoint that its loader has raised. It raises each once, for the debugger.
    greetings: Vec<NTSTATUS>,
}

/// Answers until `child` has ended, and ends the rest. This thread has started it with `DEBUG_PROCESS`.
///
/// A process that has not yet run is in the job, but has sent no event. Its events must be taken
/// too, or the next test of this thread would get them.
pub fn supervise(child: Process, marker: &Marker, supervisor: Supervisor) -> io::Result<()> {
    let mut debugger = Debugger { marker, supervisor, processes: HashMap::new() };
    let (mut outcome, mut ended) = (Ok(()), None::<Instant>);
    loop {
        let mut event = DEBUG_EVENT::default();
        // SAFETY: there is room for the event.
        match checked(unsafe { WaitForDebugEvent(&mut event, ended.map_or(INFINITE, |_| 0)) }) {
            Ok(()) => {
                let answer = debugger.answer(&event).unwrap_or_else(|error| {
                    outcome = Err(error);
                    DBG_CONTINUE
                });
                if (event.dwDebugEventCode, event.dwProcessId)
                    == (EXIT_PROCESS_DEBUG_EVENT, child.0)
                {
                    ended = Some(Instant::now());
                }
                if outcome.is_err() {
                    marker.job.kill();
                }
                // SAFETY: it takes only numbers. It fails if the thread has been killed meanwhile.
                unsafe { ContinueDebugEvent(event.dwProcessId, event.dwThreadId, answer) };
            }
            Err(error) if ended.is_none() => return Err(error),
            // A time limit on the wait would be rounded up to 15 ms.
            Err(_) => thread::sleep(Duration::from_millis(1)),
        }
        let Some(ended) = ended else { continue };
        let is_empty = debugger.processes.is_empty() && marker.processes().is_empty();
        if is_empty || ended.elapsed() > TIME_TO_END {
            marker.threads.all().clear();
            return outcome;
        } else if !child.exists() {
            // Before that, the kill could replace the child's own status.
            marker.job.kill();
        }
    }
}

impl Debugger<'_, '_> {
    fn answer(&mut self, event: &DEBUG_EVENT) -> io::Result<NTSTATUS> {
        let (process, thread, details) = (Process(event.dwProcessId), event.dwThreadId, &event.u);
        match event.dwDebugEventCode {
            CREATE_PROCESS_DEBUG_EVENT => {
                // SAFETY: the event's code says which field of the union it has.
                let new = unsafe { details.CreateProcessInfo };
                self.processes
                    .insert(process, Debuggee { handle: new.hProcess, greetings: vec![] });
                self.note_program(new.hFile);
                self.follow(process, thread, new.hThread)?;
            }
            CREATE_THREAD_DEBUG_EVENT => {
                // SAFETY: as above.
                self.follow(process, thread, unsafe { details.CreateThread.hThread })?
            }
            // SAFETY: as above.
            LOAD_DLL_DEBUG_EVENT => self.note_program(unsafe { details.LoadDll.hFile }),
            EXIT_THREAD_DEBUG_EVENT => self.marker.threads.all().retain(|it| it.id != thread),
            EXIT_PROCESS_DEBUG_EVENT => {
                self.processes.remove(&process);
                self.marker.threads.all().retain(|it| it.process != process);
            }
            EXCEPTION_DEBUG_EVENT => {
                // SAFETY: as above.
                let exception = unsafe { details.Exception.ExceptionRecord };
                let is_ours = self.take_exception(process, thread, &exception)?;
                return Ok(if is_ours { DBG_CONTINUE } else { DBG_EXCEPTION_NOT_HANDLED });
            }
            _ => {}
        }
        Ok(DBG_CONTINUE)
    }

    /// A program or library is an input, and no refusal could stop it now.
    fn note_program(&mut self, file: HANDLE) {
        // SAFETY: the debugger must close the handle of such an event.
        let path = unsafe { owned(file) }.ok().and_then(|file| path_of(&file));
        path.map(|path| (self.supervisor.allows)(Effect::Read(path)));
    }

    fn follow(&self, process: Process, id: u32, handle: HANDLE) -> io::Result<()> {
        // SAFETY: it stays open until the thread has ended.
        let handle = unsafe { BorrowedHandle::borrow_raw(handle) }.try_clone_to_owned()?.into();
        self.marker.threads.all().push(Thread { id, process, handle, last_wait: None });
        Ok(())
    }

    /// False if the exception is the program's own, as a panic or a crash is.
    fn take_exception(
        &mut self,
        process: Process,
        thread: u32,
        &EXCEPTION_RECORD { ExceptionCode: code, ExceptionAddress: address, .. }: &EXCEPTION_RECORD,
    ) -> io::Result<bool> {
        let stub = (address as u64).wrapping_sub(BREAKPOINT_OFFSET);
        let Some(Debuggee { handle, greetings }) = self.processes.get_mut(&process) else {
            return Ok(false);
        };
        let handle = *handle;
        match (code, STUBS.get(&stub)) {
            (EXCEPTION_BREAKPOINT, Some(call)) => {
                Ok(self.answer_call(handle, thread, stub, *call).is_some())
            }
            (EXCEPTION_BREAKPOINT | STATUS_WX86_BREAKPOINT, _) if !greetings.contains(&code) => {
                greetings.push(code);
                // So far only the system's loader has run. A process that was killed has no memory left.
                let stubs = Vec::from_iter(STUBS.keys().copied());
                match (greetings.len() == 1).then(|| set_breakpoints(handle, &stubs)) {
                    Some(Err(error)) if process.exists() => Err(error),
                    _ => Ok(true),
                }
            }
            // Closing a wrong handle raises this only under a debugger.
            _ => Ok(code == EXCEPTION_INVALID_HANDLE),
        }
    }

    /// `None` if the thread has been killed meanwhile.
    fn answer_call(&mut self, process: HANDLE, id: u32, stub: u64, call: Syscall) -> Option<()> {
        let thread = self.marker.threads.all().iter().find(|it| it.id == id)?.handle.clone();
        let registers = Registers::of_stopped(&thread).ok()?;
        let caller = Caller { process, registers: &registers };
        let last_wait =
            caller.wait(call).map(|it| Wait { stub, activity: it, start: Instant::now() });
        self.marker.threads.all().iter_mut().find(|it| it.id == id)?.last_wait = last_wait;
        let effects = caller.effects(call, self.supervisor.supervision);
        let unreadable = || vec![Effect::Unknown("change a file whose name cannot be read")];
        match effects.unwrap_or_else(unreadable).into_iter().all(&mut self.supervisor.allows) {
            true => registers.allow(&thread, stub).ok(),
            false => registers.refuse(&thread, stub).ok(),
        }
    }
}
