//! Writes and reads the [control file](mcdc_runtime::control), which tells a test its mutant.

use anyhow::{Context, Result};
use mcdc_runtime::control::{ACTIVE, TABLE};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

pub struct Control<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> Control<'a> {
    pub fn create(path: &'a Path, active: u64, table_length: usize) -> Result<Self> {
        let create = || {
            // Not a sparse file: on a full disk, a write to its mapping would kill the test.
            fs::write(path, vec![0; 8 * (TABLE + table_length)])?;
            let control = Self { path, file: File::options().read(true).write(true).open(path)? };
            control.set(ACTIVE, active).map(|()| control)
        };
        create().with_context(|| format!("cannot write `{}`", path.display()))
    }

    pub fn get(&self, index: usize) -> io::Result<u64> {
        let mut word = [0; 8];
        self.at(index)?.read_exact(&mut word)?;
        Ok(u64::from_le_bytes(word))
    }

    pub fn set(&self, index: usize, word: u64) -> io::Result<()> {
        self.at(index)?.write_all(&word.to_le_bytes())
    }

    /// The numbers that the test has stored. `None` if some may have found no room.
    pub fn table(&self) -> io::Result<Option<Vec<u64>>> {
        let mut bytes = Vec::new();
        self.at(TABLE)?.read_to_end(&mut bytes)?;
        let words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let stored = Vec::from_iter(words.filter(|word| *word != 0));
        Ok((8 * stored.len() < bytes.len()).then_some(stored))
    }

    fn at(&self, index: usize) -> io::Result<&File> {
        (&self.file).seek(SeekFrom::Start(8 * index as u64)).map(|_| &self.file)
    }
}

impl Drop for Control<'_> {
    /// Removes the file, so that a process that is still alive cannot touch the next run's.
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path);
    }
}
