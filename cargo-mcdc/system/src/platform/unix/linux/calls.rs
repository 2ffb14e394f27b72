//! The system calls that use files or reach other processes, and how to read their arguments.

use crate::platform::Effect;
use crate::platform::FileAccess::{self, Create, Metadata, RemoveDirectory, RemoveFile, Write};
use LinkHandling::{Followed, FollowedIf, FollowedUnless, Kept};
use PathArgument::{At, Descriptor, Plain};
use Syscall::{Alter, Bind, Creat, Execute, HardLink, Kill, Open, OpenHow, Rename, Socket};
use Syscall::{Unknown, UnlinkAt};
use libc::{c_int, c_long};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::{ffi::OsStrExt, fs::FileExt};
use std::path::{Component, Path, PathBuf};

/// The flags with which opening a file may change it.
pub const WRITING: c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// Writing to these changes no file.
const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/urandom"];

/// What a system call does. Each number here, in [`PathArgument`] and in [`LinkHandling`] is the
/// index of an argument.
#[derive(Clone, Copy)]
pub enum Syscall {
    Alter(FileAccess, PathArgument, LinkHandling),
    /// Opens a path, with flags.
    Open(PathArgument, usize),
    OpenHow,
    Creat,
    UnlinkAt,
    /// Renames the first path to the second, perhaps with flags.
    Rename(PathArgument, PathArgument, Option<usize>),
    HardLink(PathArgument, LinkHandling, PathArgument),
    Bind,
    Kill,
    Execute(PathArgument),
    Socket,
    Unknown(&'static str),
}

#[derive(Clone, Copy)]
pub enum PathArgument {
    Plain(usize),
    /// A directory's descriptor, and after it a path.
    At(usize),
    Descriptor,
}

/// What becomes of a symbolic link at the end of a path.
#[derive(Clone, Copy)]
pub enum LinkHandling {
    Followed,
    Kept,
    /// Unless these flags have `AT_SYMLINK_NOFOLLOW`.
    FollowedUnless(usize),
    /// If these flags have `AT_SYMLINK_FOLLOW`.
    FollowedIf(usize),
}

const MOUNT: Syscall = Unknown("change what is mounted");

pub const CALLS: &[(c_long, Syscall)] = &[
    (libc::SYS_openat, Open(At(0), 2)),
    (libc::SYS_openat2, OpenHow),
    (libc::SYS_truncate, Alter(Write, Plain(0), Followed)),
    (libc::SYS_mkdirat, Alter(Create, At(0), Kept)),
    (libc::SYS_mknodat, Alter(Create, At(0), Kept)),
    (libc::SYS_symlinkat, Alter(Create, At(1), Kept)),
    (libc::SYS_bind, Bind),
    (libc::SYS_linkat, HardLink(At(0), FollowedIf(4), At(2))),
    (libc::SYS_unlinkat, UnlinkAt),
    // `renameat`, which `libc` does not name for every architecture.
    (if cfg!(target_arch = "x86_64") { 264 } else { 38 }, Rename(At(0), At(2), None)),
    (libc::SYS_renameat2, Rename(At(0), At(2), Some(4))),
    (libc::SYS_fchmod, Alter(Metadata, Descriptor, Followed)),
    (libc::SYS_fchmodat, Alter(Metadata, At(0), Followed)),
    (libc::SYS_fchown, Alter(Metadata, Descriptor, Followed)),
    (libc::SYS_fchownat, Alter(Metadata, At(0), FollowedUnless(4))),
    (libc::SYS_utimensat, Alter(Metadata, At(0), FollowedUnless(3))),
    (libc::SYS_setxattr, Alter(Metadata, Plain(0), Followed)),
    (libc::SYS_lsetxattr, Alter(Metadata, Plain(0), Kept)),
    (libc::SYS_fsetxattr, Alter(Metadata, Descriptor, Followed)),
    (libc::SYS_removexattr, Alter(Metadata, Plain(0), Followed)),
    (libc::SYS_lremovexattr, Alter(Metadata, Plain(0), Kept)),
    (libc::SYS_fremovexattr, Alter(Metadata, Descriptor, Followed)),
    // `fchmodat2`, `setxattrat`, `removexattrat` and `file_setattr`, which are newer than `libc`.
    (452, Alter(Metadata, At(0), FollowedUnless(3))),
    (463, Alter(Metadata, At(0), FollowedUnless(2))),
    (466, Alter(Metadata, At(0), FollowedUnless(2))),
    (469, Alter(Metadata, At(0), FollowedUnless(4))),
    (libc::SYS_kill, Kill),
    (libc::SYS_execve, Execute(Plain(0))),
    (libc::SYS_execveat, Execute(At(0))),
    (libc::SYS_socket, Socket),
    (libc::SYS_io_uring_setup, Unknown("use io_uring")),
    (libc::SYS_open_by_handle_at, Unknown("open a file by its handle")),
    (libc::SYS_mount, MOUNT),
    (libc::SYS_umount2, MOUNT),
    (libc::SYS_move_mount, MOUNT),
    (libc::SYS_pivot_root, MOUNT),
    (libc::SYS_chroot, MOUNT),
    (libc::SYS_setns, MOUNT),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Open(Plain(0), 1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Creat),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Alter(Create, Plain(0), Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Alter(Create, Plain(0), Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Alter(Create, Plain(1), Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, HardLink(Plain(0), Kept, Plain(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Alter(RemoveFile, Plain(0), Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Alter(RemoveDirectory, Plain(0), Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Rename(Plain(0), Plain(1), None)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Alter(Metadata, Plain(0), Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Alter(Metadata, Plain(0), Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Alter(Metadata, Plain(0), Kept)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Alter(Metadata, Plain(0), Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Alter(Metadata, Plain(0), Followed)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Alter(Metadata, At(0), Followed)),
];

/// The effects of a call that `thread` is making. `None` if its memory or its files cannot be read.
pub fn effects(thread: u32, number: c_long, arguments: [u64; 6]) -> Option<Vec<Effect>> {
    let caller = Caller { directory: format!("/proc/{thread}").into(), arguments };
    let flags = |index: usize| arguments[index] as c_int;
    let one = |access, name, links| Some(vec![Effect::File(access, caller.file(name, links)?)]);
    match CALLS.iter().find(|it| it.0 == number)?.1 {
        Alter(access, name, links) => one(access, name, links),
        Open(name, index) => caller.opening(name, flags(index)),
        OpenHow => {
            caller.opening(At(0), c_int::from_ne_bytes(caller.bytes(2, 4)?.try_into().ok()?))
        }
        Creat => caller.opening(Plain(0), WRITING),
        UnlinkAt if flags(2) & libc::AT_REMOVEDIR != 0 => one(RemoveDirectory, At(0), Kept),
        UnlinkAt => one(RemoveFile, At(0), Kept),
        Rename(.., Some(index)) if flags(index) as u32 & libc::RENAME_EXCHANGE != 0 => {
            Some(vec![Effect::Unknown("exchange two files")])
        }
        Rename(from, to, _) => Some(vec![Effect::Rename {
            from: caller.file(from, Kept)?,
            to: caller.file(to, Kept)?,
        }]),
        HardLink(from, links, to) => {
            Some([one(Metadata, from, links)?, one(Create, to, Kept)?].concat())
        }
        Bind => {
            let address =
                caller.bytes(1, (flags(2) as usize).min(size_of::<libc::sockaddr_un>()))?;
            match address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes()).map(up_to_zero) {
                Some(path) if path != Path::new("") => Some(vec![Effect::File(
                    Create,
                    caller.resolve(caller.directory.join("cwd").join(path), false),
                )]),
                _ => Some(Vec::new()),
            }
        }
        // Signal 0 only tests that a process exists, and process 0 is the caller's own group.
        Kill if flags(0) == 0 || flags(1) == 0 => Some(Vec::new()),
        Kill => Some(vec![Effect::Signal(flags(0).unsigned_abs())]),
        Execute(name) => Some(vec![Effect::Read(caller.file(name, Followed)?)]),
        Socket => Some(vec![Effect::Socket]),
        Unknown(what) => Some(vec![Effect::Unknown(what)]),
    }
}

/// Whether it is on something that only looks like a file.
pub fn is_on_no_file(effect: &Effect) -> bool {
    match effect {
        Effect::Read(path) => ["/proc", "/sys", "/dev"].iter().any(|it| path.starts_with(it)),
        Effect::File(Write, path) => DEVICES.iter().any(|it| path.starts_with(it)),
        // A pipe that is opened again, as `/dev/stdout`, leads to no file under `/proc`.
        Effect::File(Create, path) => path.starts_with("/proc"),
        _ => false,
    }
}

struct Caller {
    /// Its directory in `/proc`.
    directory: PathBuf,
    arguments: [u64; 6],
}

impl Caller {
    fn opening(&self, name: PathArgument, flags: c_int) -> Option<Vec<Effect>> {
        let has = |wanted| flags & wanted != 0;
        let is_new = has(libc::O_CREAT) && has(libc::O_EXCL);
        let path =
            self.file(name, if is_new || has(libc::O_NOFOLLOW) { Kept } else { Followed })?;
        if !has(WRITING) {
            return Some(vec![Effect::Read(path)]);
        }
        let accesses =
            [(Create, has(libc::O_CREAT)), (Write, !is_new && has(WRITING & !libc::O_CREAT))];
        Some(
            accesses
                .into_iter()
                .filter(|it| it.1)
                .map(|it| Effect::File(it.0, path.clone()))
                .collect(),
        )
    }

    fn file(&self, name: PathArgument, links: LinkHandling) -> Option<PathBuf> {
        let (start, index) = match name {
            Plain(index) => (libc::AT_FDCWD, Some(index)),
            At(index) => (self.arguments[index] as c_int, Some(index + 1)),
            Descriptor => (self.arguments[0] as c_int, None),
        };
        let text = match index.filter(|index| self.arguments[*index] != 0) {
            Some(index) => self.bytes(index, libc::PATH_MAX as usize)?,
            None => Vec::new(),
        };
        let path = up_to_zero(&text);
        let is_followed = match links {
            // An empty path names the descriptor's own file.
            _ if path == Path::new("") => true,
            Followed => true,
            Kept => false,
            FollowedUnless(index) => {
                self.arguments[index] as c_int & libc::AT_SYMLINK_NOFOLLOW == 0
            }
            FollowedIf(index) => self.arguments[index] as c_int & libc::AT_SYMLINK_FOLLOW != 0,
        };
        let start = if start == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{start}") };
        Some(self.resolve(self.directory.join(start).join(path), is_followed))
    }

    /// As `fs::canonicalize` would for the caller, but the file need not exist.
    fn resolve(&self, mut path: PathBuf, is_followed: bool) -> PathBuf {
        /// The kernel gives up after 40 links. One more leads from `/proc` to where the path starts.
        const MAX_LINKS: usize = 41;
        'links: for _ in 0..=MAX_LINKS {
            let (mut real, mut parts) = (PathBuf::new(), path.components());
            while let Some(part) = parts.next() {
                match part {
                    Component::ParentDir => drop(real.pop()),
                    _ => real.push(part),
                }
                if real == Path::new("/proc/self") || real == Path::new("/proc/thread-self") {
                    real.clone_from(&self.directory);
                }
                if (is_followed || parts.clone().next().is_some())
                    && let Ok(target) = fs::read_link(&real)
                {
                    real.pop();
                    path = real.join(target).join(parts);
                    continue 'links;
                }
            }
            return real;
        }
        path
    }

    /// Reads up to `most` bytes from the address in the argument at `index`.
    fn bytes(&self, index: usize, most: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; most];
        let memory = File::open(self.directory.join("mem")).ok()?;
        let length = memory.read_at(&mut bytes, self.arguments[index]).ok()?;
        bytes.truncate(length);
        Some(bytes)
    }
}

fn up_to_zero(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes.split(|byte| *byte == 0).next().unwrap_or_default()))
}
