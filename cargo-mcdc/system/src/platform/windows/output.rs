//! A child's output, which ends with the child even if it leaves a process that holds the pipe open.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{ptr::null_mut, thread, time::Duration};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

/// Windows cannot wait for such a pipe and for something else at once.
const POLLING_PERIOD: Duration = Duration::from_millis(2);

pub struct ChildOutput {
    output: PipeReader,
    has_ended: AtomicBool,
}

impl ChildOutput {
    /// Also returns the end of the pipe to give the child.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (output, for_child) = io::pipe()?;
        Ok((Self { output, has_ended: AtomicBool::new(false) }, for_child))
    }

    /// Call this when the child has exited. What it wrote can still be read.
    pub fn end(&self) {
        self.has_ended.store(true, SeqCst);
    }
}

impl Read for &ChildOutput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let pipe = self.output.as_raw_handle();
        loop {
            let (had_ended, mut waiting) = (self.has_ended.load(SeqCst), 0);
            // SAFETY: only the count is asked for, and there is room for that.
            let is_open =
                unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut waiting, null_mut()) };
            if waiting > 0 || is_open == 0 {
                return (&self.output).read(buffer);
            } else if had_ended {
                return Ok(0);
            }
            thread::sleep(POLLING_PERIOD);
        }
    }
}
