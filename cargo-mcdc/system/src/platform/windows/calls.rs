//! The system calls that use files, reach other processes or wait, and how to read their arguments.

use super::handles::{checked, owned};
use super::process::read_memory;
use super::stubs::{Registers, read_word};
use crate::paths::{canonical, without_verbatim_prefix};
use crate::platform::FileAccess::{self, Create, Metadata, RemoveDirectory, RemoveFile, Write};
use crate::platform::{Activity, Effect, Supervision};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::{ffi::CStr, ptr};
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_CREATE, FILE_DELETE_ON_CLOSE, FILE_OPEN, FILE_OPEN_BY_FILE_ID, FILE_OPEN_IF,
    FILE_OPEN_REPARSE_POINT, FILE_OVERWRITE, FileBasicInformation, FileDispositionInformation,
    FileDispositionInformationEx, FileLinkInformation, FileLinkInformationEx,
    FileRenameInformation, FileRenameInformationEx,
};
use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, GENERIC_ALL, GENERIC_WRITE, HANDLE,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_APPEND_DATA, FILE_TYPE_DISK, FILE_WRITE_DATA, GetFileType, GetFinalPathNameByHandleW,
};
use windows_sys::Win32::System::SystemServices::MAXIMUM_ALLOWED;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessId, GetThreadId};

/// The rights with which a file's content can be changed.
const WRITING: u32 =
    FILE_WRITE_DATA | FILE_APPEND_DATA | GENERIC_WRITE | GENERIC_ALL | MAXIMUM_ALLOWED;
/// Opening these changes no file, and brings nothing in. They are in lower case.
const DEVICES: [&str; 8] = [
    r"\??\nul",
    r"\??\con",
    r"\??\mountpointmanager",
    r"\device\null",
    r"\device\condrv",
    r"\device\cng",
    r"\device\ksecdd",
    r"\device\deviceapi",
];
const SOCKETS: [&str; 5] =
    [r"\device\afd", r"\??\nsi", r"\device\nsi", r"\??\pipe", r"\device\namedpipe"];

#[derive(Clone, Copy)]
pub enum Syscall {
    /// Opens a file, with the arguments at these indexes: how to create it, if at all, and options.
    Open(Option<usize>, usize),
    Delete,
    SetInformation,
    SetSecurity,
    Terminate,
    /// Waits for a lock, a condition variable or a channel.
    WaitForAlert,
    WaitForObject,
    WaitForObjects,
    Unknown(&'static str),
}

const REGISTRY: Syscall = Syscall::Unknown("change the registry");

pub const CALLS: &[(&CStr, Syscall)] = &[
    (c"NtCreateFile", Syscall::Open(Some(7), 8)),
    (c"NtOpenFile", Syscall::Open(None, 5)),
    (c"NtDeleteFile", Syscall::Delete),
    (c"NtSetInformationFile", Syscall::SetInformation),
    (c"NtSetSecurityObject", Syscall::SetSecurity),
    (c"NtTerminateProcess", Syscall::Terminate),
    (c"NtWaitForAlertByThreadId", Syscall::WaitForAlert),
    (c"NtWaitForSingleObject", Syscall::WaitForObject),
    (c"NtWaitForMultipleObjects", Syscall::WaitForObjects),
    (c"NtSetValueKey", REGISTRY),
    (c"NtDeleteValueKey", REGISTRY),
    (c"NtDeleteKey", REGISTRY),
    (c"NtRenameKey", REGISTRY),
];

/// A thread that is about to make a call.
pub struct Caller<'a> {
    pub process: HANDLE,
    pub registers: &'a Registers,
}

/// What a name in a call stands for.
enum Target {
    /// Its directory is canonical, if that exists.
    File(PathBuf),
    Socket,
    HarmlessDevice,
    OtherDevice,
}

impl Caller<'_> {
    /// `None` if the caller's memory or its files cannot be read.
    pub fn effects(&self, call: Syscall, supervision: Supervision) -> Option<Vec<Effect>> {
        match call {
            Syscall::Open(creation, options) => {
                let creation = creation.map_or(Some(FILE_OPEN), |index| self.number(index))?;
                self.opening(creation, self.number(options)?, supervision)
            }
            Syscall::Delete => match self.named_in(self.argument(0)?)? {
                Target::File(path) => Some(vec![removal(path)]),
                _ => None,
            },
            Syscall::SetInformation => self.setting_information(),
            Syscall::SetSecurity => Some(Vec::from_iter(
                self.file(self.argument(0)?).map(|it| Effect::File(Metadata, it)),
            )),
            Syscall::Terminate => {
                // Null and -1 mean the caller itself.
                let other = Some(self.argument(0)?).filter(|it| ![0, u64::MAX].contains(it));
                let Some(other) = other.and_then(|it| self.handle(it)) else { return Some(vec![]) };
                // SAFETY: the handle is open.
                Some(vec![match unsafe { GetProcessId(other.as_raw_handle()) } {
                    0 => Effect::Unknown("end a process that cannot be named"),
                    id => Effect::Signal(id),
                }])
            }
            Syscall::WaitForAlert | Syscall::WaitForObject | Syscall::WaitForObjects => {
                Some(Vec::new())
            }
            Syscall::Unknown(what) => Some(vec![Effect::Unknown(what)]),
        }
    }

    /// What the thread will be doing, if the call waits for another thread or process.
    pub fn wait(&self, call: Syscall) -> Option<Activity> {
        let timeout = match call {
            Syscall::WaitForAlert => self.argument(1)?,
            Syscall::WaitForObject if self.is_thread_or_process(self.argument(0)?) => {
                self.argument(2)?
            }
            Syscall::WaitForObjects if self.number(0)? == 1 => {
                let object = read_word(self.process, self.argument(1)?)?;
                self.is_thread_or_process(object).then(|| self.argument(4))??
            }
            _ => return None,
        };
        Some(if timeout == 0 { Activity::Blocked } else { Activity::TimedWait })
    }

    /// Any other object may be a timer, as in `thread::sleep`.
    fn is_thread_or_process(&self, object: u64) -> bool {
        // SAFETY: the handle is open, and each gives 0 for another kind of object.
        self.handle(object).is_some_and(|it| unsafe {
            GetThreadId(it.as_raw_handle()) != 0 || GetProcessId(it.as_raw_handle()) != 0
        })
    }

    fn opening(&self, creation: u32, options: u32, wanted: Supervision) -> Option<Vec<Effect>> {
        let creates = ![FILE_OPEN, FILE_OVERWRITE].contains(&creation);
        let empties = ![FILE_OPEN, FILE_OPEN_IF, FILE_CREATE].contains(&creation);
        let writes = empties || (creation != FILE_CREATE && self.number(1)? & WRITING != 0);
        let removes = options & FILE_DELETE_ON_CLOSE != 0;
        let changes = creates || writes || removes;
        if !changes && wanted == Supervision::Changes {
            return Some(Vec::new());
        } else if options & FILE_OPEN_BY_FILE_ID != 0 {
            return Some(vec![Effect::Unknown("open a file by its number")]);
        }
        let path = match self.named_in(self.argument(2)?)? {
            Target::File(path) if options & FILE_OPEN_REPARSE_POINT != 0 && path.is_symlink() => {
                path
            }
            Target::File(path) => canonical(&path).unwrap_or(path),
            Target::Socket => return Some(vec![Effect::Socket]),
            Target::HarmlessDevice => return Some(Vec::new()),
            Target::OtherDevice => return Some(vec![Effect::Unknown("open a device")]),
        };
        let access =
            |kind: FileAccess, is_asked: bool| is_asked.then(|| Effect::File(kind, path.clone()));
        let removal = removes.then(|| removal(path.clone()));
        let reading = (!changes).then(|| Effect::Read(path.clone()));
        Some(
            [access(Create, creates), access(Write, writes), removal, reading]
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    #[allow(non_upper_case_globals)]
    fn setting_information(&self) -> Option<Vec<Effect>> {
        let (file, details) = (|| self.file(self.argument(0)?), self.argument(2)?);
        // Both a rename and a link have flags, a directory, and the length of the name that follows.
        let new_name = |old: &Path| {
            let name = self.text(details + 20, read_word(self.process, details + 16)? as u32)?;
            match read_word(self.process, details + 8)? {
                0 if !name.contains('\\') => Some(old.with_file_name(name)),
                directory => match self.target(directory, &name)? {
                    Target::File(path) => Some(path),
                    _ => None,
                },
            }
        };
        Some(match self.number(4)?.cast_signed() {
            FileBasicInformation => Vec::from_iter(file().map(|it| Effect::File(Metadata, it))),
            FileDispositionInformation | FileDispositionInformationEx => vec![removal(file()?)],
            FileRenameInformation | FileRenameInformationEx => {
                let from = file()?;
                let to = new_name(&from)?;
                let is_link = to.is_symlink();
                vec![Effect::Rename {
                    from,
                    to: canonical(&to).ok().filter(|_| !is_link).unwrap_or(to),
                }]
            }
            FileLinkInformation | FileLinkInformationEx => {
                let from = file()?;
                let to = new_name(&from)?;
                // A link can take the place of a file.
                let uses = [(Metadata, from), (RemoveFile, to.clone()), (Create, to)];
                uses.map(|(access, path)| Effect::File(access, path)).into()
            }
            _ => Vec::new(),
        })
    }

    /// What the `OBJECT_ATTRIBUTES` at `address` name.
    fn named_in(&self, address: u64) -> Option<Target> {
        let word = |at| read_word(self.process, at);
        let name = match word(address + 16)? {
            0 => String::new(),
            string => self.text(word(string + 8)?, (word(string)? as u16).into())?,
        };
        self.target(word(address + 8)?, &name)
    }

    /// `name` is relative to the handle `directory`, unless that is null.
    fn target(&self, directory: u64, name: &str) -> Option<Target> {
        let path = if directory != 0 {
            // Relative to a pipe or a console, it is another end of that.
            let Some(directory) = self.handle(directory).filter(is_on_disk) else {
                return Some(Target::HarmlessDevice);
            };
            let directory = path_of(&directory)?;
            if name.is_empty() { directory } else { directory.join(name) }
        } else if let Some(path) = without_verbatim_prefix(&name.replacen(r"\??\", r"\\?\", 1)) {
            path.into()
        } else {
            let name = name.to_lowercase();
            let is_among = |all: &[&str]| all.iter().any(|it| name.starts_with(it));
            return Some(match (is_among(&SOCKETS), is_among(&DEVICES)) {
                (true, _) => Target::Socket,
                (_, true) => Target::HarmlessDevice,
                _ => Target::OtherDevice,
            });
        };
        let resolved = || Some(canonical(path.parent()?).ok()?.join(path.file_name()?));
        Some(Target::File(resolved().unwrap_or(path)))
    }

    fn file(&self, handle: u64) -> Option<PathBuf> {
        path_of(&self.handle(handle)?)
    }

    /// Our own copy of one of the caller's handles.
    fn handle(&self, theirs: u64) -> Option<OwnedHandle> {
        let mut ours = ptr::null_mut();
        // SAFETY: a wrong handle only makes it fail, and the copy is new.
        unsafe {
            let (to, options) = (GetCurrentProcess(), DUPLICATE_SAME_ACCESS);
            checked(DuplicateHandle(self.process, theirs as _, to, &mut ours, 0, 0, options))
                .ok()?;
            owned(ours).ok()
        }
    }

    fn text(&self, address: u64, bytes: u32) -> Option<String> {
        if bytes == 0 {
            return Some(String::new());
        }
        let bytes = read_memory(self.process, address, u16::try_from(bytes).ok()?.into())?;
        let units = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes));
        String::from_utf16(&units).ok()
    }

    fn argument(&self, index: usize) -> Option<u64> {
        self.registers.argument(self.process, index)
    }

    /// An argument of 32 bits. The rest of its word is arbitrary.
    fn number(&self, index: usize) -> Option<u32> {
        Some(self.argument(index)? as u32)
    }
}

fn removal(path: PathBuf) -> Effect {
    let is_directory = path.symlink_metadata().is_ok_and(|it| it.is_dir());
    Effect::File(if is_directory { RemoveDirectory } else { RemoveFile }, path)
}

fn is_on_disk(file: &OwnedHandle) -> bool {
    // SAFETY: the handle is open.
    unsafe { GetFileType(file.as_raw_handle()) == FILE_TYPE_DISK }
}

/// The canonical path of an open file. `None` for anything else, and on a volume with no name.
pub fn path_of(file: &OwnedHandle) -> Option<PathBuf> {
    let mut name = vec![0; 1 << 15];
    // SAFETY: the length is that of the buffer. Asking for a pipe's name could wait for its reader.
    let length = is_on_disk(file).then(|| unsafe {
        GetFinalPathNameByHandleW(file.as_raw_handle(), name.as_mut_ptr(), name.len() as u32, 0)
    })?;
    without_verbatim_prefix(&String::from_utf16(name.get(..length as usize)?).ok()?)
        .map(PathBuf::from)
}
