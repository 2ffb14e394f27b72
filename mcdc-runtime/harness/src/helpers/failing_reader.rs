//! A reader that fails at its nth call.

/// Gives one byte a call, and fails once `reads_left` calls have been made.
#[derive(Debug)]
pub struct FailingReader {
    bytes: Vec<u8>,
    reads_left: u8,
}

impl FailingReader {
    pub fn after(reads_left: u8, bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), reads_left }
    }
}

impl std::io::Read for FailingReader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.reads_left = self.reads_left.checked_sub(1).ok_or(std::io::ErrorKind::Other)?;
        match buffer.first_mut() {
            Some(first) if !self.bytes.is_empty() => {
                *first = self.bytes.remove(0);
                Ok(1)
            }
            _ => Ok(0),
        }
    }
}
