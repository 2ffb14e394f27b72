//! A child's output, which ends with the child even if it leaves a process that holds the pipe open.

use rustix::event::{PollFd, PollFlags, poll};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::{Mutex, PoisonError};

pub struct ChildOutput {
    output: PipeReader,
    /// A pipe that is closed when the child has ended.
    ending: (PipeReader, Mutex<Option<PipeWriter>>),
}

impl ChildOutput {
    /// Also returns the end of the pipe to give the child.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let ((output, for_child), (ended, ender)) = (io::pipe()?, io::pipe()?);
        Ok((Self { output, ending: (ended, Mutex::new(Some(ender))) }, for_child))
    }

    /// Call this when the child has exited. What it wrote can still be read.
    pub fn end(&self) {
        self.ending.1.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Read for &ChildOutput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut pipes = [&self.output, &self.ending.0].map(|it| PollFd::new(it, PollFlags::IN));
        rustix::io::retry_on_intr(|| poll(&mut pipes, None))?;
        // The child's last write may have come between the checks of the two pipes.
        if pipes[0].revents().is_empty() && poll(&mut pipes[..1], Some(&Default::default()))? == 0 {
            return Ok(0);
        }
        (&self.output).read(buffer)
    }
}
