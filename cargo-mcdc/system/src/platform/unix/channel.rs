//! A socket through which the user's own processes can talk to us.

use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Listener {
    socket: UnixListener,
    address: PathBuf,
    /// A socket's path must be short, which one in the target directory may not be.
    _directory: TempDir,
}

impl Listener {
    pub fn open() -> io::Result<Self> {
        let directory = tempfile::tempdir()?;
        let address = directory.path().join("mcdc");
        let socket = UnixListener::bind(&address).map_err(|error| {
            let place = address.display();
            io::Error::other(format!("cannot make a socket in TMPDIR, at `{place}`: {error}"))
        })?;
        Ok(Self { socket, address, _directory: directory })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.socket.accept()?.0)
    }
}

pub fn connect(address: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(address)
}
