//! A writer that fails at its nth call.

/// Keeps what it is given, and fails once `writes_left` calls have been made.
#[derive(Debug)]
pub struct FailingWriter {
    pub written: String,
    writes_left: u8,
}

impl FailingWriter {
    pub fn after(writes_left: u8) -> Self {
        Self { written: String::new(), writes_left }
    }
}

impl std::fmt::Write for FailingWriter {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.writes_left = self.writes_left.checked_sub(1).ok_or(std::fmt::Error)?;
        self.written.push_str(text);
        Ok(())
    }
}

impl std::io::Write for FailingWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match std::fmt::Write::write_str(self, &String::from_utf8_lossy(bytes)) {
            Ok(()) => Ok(bytes.len()),
            Err(_) => Err(std::io::ErrorKind::Other.into()),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.write(&[]).map(drop)
    }
}
