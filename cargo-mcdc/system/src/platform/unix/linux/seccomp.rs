//! The seccomp filter that holds up system calls, and the loop that answers for them.
#![allow(unsafe_code)]

use super::calls::{self, CALLS, Syscall, WRITING};
use crate::platform::{Effect, Supervision};
use crate::threads::or_resume_panic;
use libc::{seccomp_notif, seccomp_notif_resp, sock_filter, sock_fprog};
use rustix::event::{PollFd, PollFlags, poll};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::sync::mpsc;
use std::{io, mem, thread};

/// Linux's `AUDIT_ARCH_*`. The calls of another architecture have other numbers.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };
/// The system call numbers of the x32 ABI start here.
const FOREIGN_NUMBERS: u32 = 0x4000_0000;

/// Does `work`, and asks `allows` about each effect of the processes that it starts, and of their
/// descendants. A call that is not allowed fails, and so does every such call after we return or die.
pub fn supervise<T: Send>(
    supervision: Supervision,
    work: impl FnOnce() -> T + Send,
    allows: &mut dyn FnMut(Effect) -> bool,
) -> io::Result<T> {
    let ((ended, ender), (sender, receiver)) = (io::pipe()?, mpsc::channel());
    thread::scope(|scope| {
        // A filter cannot be taken off, so it goes on a thread of its own.
        let worker = scope.spawn(move || {
            let _ender = ender;
            // No decision may come between these two calls. When this code measures itself, its
            // probe would wait to open the trace, and nobody could answer yet.
            install(supervision)
                .and_then(|listener| sender.send(listener).map_err(io::Error::other))?;
            Ok(work())
        });
        if let Ok(listener) = receiver.recv() {
            loop {
                let mut files =
                    [PollFd::new(&listener, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
                rustix::io::retry_on_intr(|| poll(&mut files, None))?;
                if !files[1].revents().is_empty() {
                    break;
                }
                answer(&listener, allows)?;
            }
        }
        or_resume_panic(worker.join())
    })
}

/// Puts the filter on this thread, and returns the descriptor that receives its notifications.
fn install(supervision: Supervision) -> io::Result<OwnedFd> {
    rustix::thread::set_no_new_privs(true)?;
    let mut filter = filter(supervision);
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // Without `SPEC_ALLOW`, some kernels slow the process down to guard it against speculation.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the arguments are as seccomp(2) gives them, and the kernel copies the program.
    let result = unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    };
    let listener = u32::try_from(result).map_err(|_| io::Error::last_os_error());
    // SAFETY: the descriptor is new, and nothing else owns it.
    listener.map(|listener| unsafe { OwnedFd::from_raw_fd(listener.cast_signed()) })
}

fn filter(supervision: Supervision) -> Vec<sock_filter> {
    use libc::{
        BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data,
    };
    let instruction = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let skip_unless = |test, value, count| instruction(BPF_JMP | test, value, 0, count);
    let [ask, allow] = [libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW]
        .map(|action| instruction(BPF_RET, action, 0, 0));

    let mut filter = vec![load(mem::offset_of!(seccomp_data, arch))];
    filter.extend([instruction(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0), ask]);
    filter.extend([
        load(mem::offset_of!(seccomp_data, nr)),
        skip_unless(BPF_JGE, FOREIGN_NUMBERS, 1),
        ask,
    ]);
    for &(number, call) in CALLS {
        let action = match call {
            _ if supervision == Supervision::ChangesAndInputs => vec![ask],
            Syscall::Execute(_) | Syscall::Socket => continue,
            // Most files are opened only to be read, which need not wait.
            Syscall::Open(_, flags) => vec![
                load(mem::offset_of!(seccomp_data, args) + 8 * flags),
                skip_unless(BPF_JSET, WRITING as u32, 1),
                ask,
                allow,
            ],
            _ => vec![ask],
        };
        filter.push(skip_unless(BPF_JEQ, number as u32, action.len() as u8));
        filter.extend(action);
    }
    filter.push(allow);
    filter
}

fn answer(listener: &OwnedFd, allows: &mut dyn FnMut(Effect) -> bool) -> io::Result<()> {
    let listener = listener.as_raw_fd();
    // SAFETY: it holds only integers, and the kernel wants it zeroed.
    let mut request: seccomp_notif = unsafe { mem::zeroed() };
    // SAFETY: this request fills in a `seccomp_notif`.
    if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request) } != 0 {
        return unless_caller_is_gone();
    }
    let seccomp_notif { id, pid, data, .. } = request;
    let effects = if Path::new(&format!("/proc/self/task/{pid}")).exists() {
        // The caller is our own worker thread, which starts and ends the processes.
        Vec::new()
    } else if data.arch != ARCHITECTURE || data.nr as u32 >= FOREIGN_NUMBERS {
        vec![Effect::Unknown("run a program of another architecture")]
    } else {
        calls::effects(pid, data.nr.into(), data.args)
            .unwrap_or(vec![Effect::Unknown("change a file whose name cannot be read")])
    };
    // SAFETY: this request reads an id. If the caller is gone, what we have read means nothing.
    if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const id) } != 0 {
        return unless_caller_is_gone();
    }
    let (error, flags) =
        match effects.into_iter().filter(|it| !calls::is_on_no_file(it)).all(allows) {
            true => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            false => (-libc::EPERM, 0),
        };
    let response = seccomp_notif_resp { id, val: 0, error, flags };
    // SAFETY: this request reads a `seccomp_notif_resp`.
    match unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response) } {
        0 => Ok(()),
        _ => unless_caller_is_gone(),
    }
}

/// The last OS error, unless it only means that a signal cut short the supervised call.
fn unless_caller_is_gone() -> io::Result<()> {
    let error = io::Error::last_os_error();
    if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) {
        Ok(())
    } else {
        Err(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::FileAccess::{self, Create, Metadata, RemoveDirectory, RemoveFile, Write};
    use std::{fs, process::Command};

    #[test]
    fn each_effect_names_its_real_file_and_a_refused_one_does_not_happen() {
        let scratch = tempfile::tempdir().unwrap();
        let root = crate::paths::canonical(scratch.path()).unwrap();
        fs::create_dir(root.join("folder")).unwrap();
        fs::write(root.join("folder/file"), "kept").unwrap();
        std::os::unix::fs::symlink("folder", root.join("link")).unwrap();
        let at = |access: FileAccess, path: &str| Effect::File(access, root.join(path));
        let renamed = Effect::Rename { from: root.join("link"), to: root.join("other") };
        for (script, effect) in [
            ("echo lost > link/../link/file", at(Write, "folder/file")),
            ("exec 5< link/file; echo lost > /dev/fd/5", at(Write, "folder/file")),
            ("chmod 0 link/file", at(Metadata, "folder/file")),
            ("ln link/file other", at(Metadata, "folder/file")),
            ("rm -r folder", at(RemoveFile, "folder/file")),
            ("rm link", at(RemoveFile, "link")),
            ("rmdir folder/", at(RemoveDirectory, "folder")),
            ("cd link; mkdir new", at(Create, "folder/new")),
            ("mv link other", renamed),
        ] {
            let run =
                || Command::new("sh").args(["-c", script]).current_dir(&root).output().unwrap();
            let mut seen = Vec::new();
            let mut allows = |it: Effect| {
                seen.push(it.clone());
                matches!(it, Effect::File(Create, path) if path.exists())
            };
            let output = supervise(Supervision::Changes, run, &mut allows).unwrap();
            assert!(!output.status.success(), "{script}");
            assert!(seen.contains(&effect), "{script}: {seen:?}");
            assert_eq!(fs::read_to_string(root.join("link/file")).unwrap(), "kept");
        }
    }
}
