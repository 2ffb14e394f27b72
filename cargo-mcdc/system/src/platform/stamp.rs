//! Detects that a file has changed without reading it, even if its modification time was set back.

use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    pub(super) inode: u64,
    pub(super) modified: Duration,
    pub(super) replaced: Duration,
}

impl FileStamp {
    /// The time that cargo goes by, which a program can set.
    pub fn modified(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.modified
    }

    /// When it was last written, renamed or given a time. No program can set this.
    pub fn replaced(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.replaced
    }
}
