//! Forks a test binary for each test of `--per-test`, so that it is loaded and relocated only once.
//!
//! glibc calls [`serve`] before any constructor, so nothing of the user's has run, and each child is
//! as a new process would be. [`FORK_SERVER_VARIABLE`] describes the requests.

use crate::trace::{FORK_SERVER_VARIABLE, MAX_FORK_REQUEST, TEST_VARIABLE};
use core::ffi::c_int;
use core::ptr;

const READ_AND_WRITE: c_int = 2;
/// The server's standard input, on which it also answers.
const SOCKET: c_int = 0;

/// A child's argument and variable stay here. The last byte is always zero.
static mut REQUEST: [u8; MAX_FORK_REQUEST + 1] = [0; MAX_FORK_REQUEST + 1];

extern "C" {
    fn read(file: c_int, buffer: *mut u8, size: usize) -> isize;
    fn write(file: c_int, status: *const c_int, size: usize) -> isize;
    fn open(path: *const u8, flags: c_int, ...) -> c_int;
    fn dup2(old: c_int, new: c_int) -> c_int;
    fn close(file: c_int) -> c_int;
    fn strlen(text: *const u8) -> usize;
    fn fork() -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn _exit(code: c_int) -> !;
}

/// Returns at once in a process that is no server, and otherwise in each child.
///
/// # Safety
///
/// The parameters are those of C's `main`, and there is no other thread.
pub unsafe extern "C" fn serve(
    count: c_int,
    arguments: *mut *const u8,
    mut variable: *mut *const u8,
) {
    // `getenv` does not work this early.
    while !(*variable).is_null() && !is_server_variable(*variable) {
        variable = variable.add(1);
    }
    if (*variable).is_null() {
        return;
    }
    let request = ptr::addr_of_mut!(REQUEST) as *mut u8;
    loop {
        let length = read(SOCKET, request, MAX_FORK_REQUEST);
        if length <= 0 || *request.offset(length - 1) != 0 {
            _exit(0);
        }
        let input = open("/dev/null\0".as_ptr(), READ_AND_WRITE);
        let output = open(request, READ_AND_WRITE);
        let (child, mut status) = (if input < 0 || output < 0 { -1 } else { fork() }, 0);
        if child == 0 {
            dup2(input, 0);
            dup2(output, 1);
            dup2(output, 2);
        }
        close(input);
        close(output);
        if child == 0 {
            let setting = request.add(strlen(request) + 1);
            *variable = setting;
            *arguments.add(count as usize - 1) = setting.add(TEST_VARIABLE.len());
            return;
        }
        if child < 0 || waitpid(child, &mut status, 0) != child || write(SOCKET, &status, 4) != 4 {
            _exit(1);
        }
    }
}

unsafe fn is_server_variable(setting: *const u8) -> bool {
    let (name, mut at) = (FORK_SERVER_VARIABLE.as_bytes(), 0);
    while name[at] != 0 && *setting.add(at) == name[at] {
        at += 1;
    }
    name[at] == 0 && *setting.add(at) == b'='
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_name_makes_a_server() {
        for (setting, expected) in [
            ("__MCDC_FORK_SERVER=1\0", true),
            ("__MCDC_FORK_SERVERS=1\0", false),
            ("__MCDC_FORK=1\0", false),
            ("\0", false),
        ] {
            // SAFETY: each setting ends in a zero.
            assert_eq!(unsafe { is_server_variable(setting.as_ptr()) }, expected, "{setting}");
        }
    }
}
