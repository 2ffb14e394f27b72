//! Confines this process with seccomp, so that the code under test can affect only its own memory
//! and the descriptors that are already open.

use super::deadlock;
use super::traps::{self, ARCH, BAD_SYSTEM_CALL, GETPID, GETRANDOM, GETTID, READ};
use crate::os::unix::checked;
use std::ffi::{c_int, c_long, c_ulong};
use std::{io, process};

const AUDIT_ARCH: u32 = [0xC000_003E, 0xC000_00B7][ARCH];
const SECCOMP: c_long = [317, 277][ARCH];
const FUTEX: u32 = [202, 98][ARCH];
const TGKILL: u32 = [234, 131][ARCH];

/// Nothing here opens, spawns, sleeps or connects.
const ALLOWED: [[u32; 2]; 22] = [
    [0, 63],    // read
    [1, 64],    // write
    [20, 66],   // writev
    [9, 222],   // mmap
    [10, 226],  // mprotect
    [11, 215],  // munmap
    [25, 216],  // mremap
    [28, 233],  // madvise
    [12, 214],  // brk
    [13, 134],  // rt_sigaction
    [14, 135],  // rt_sigprocmask
    [15, 139],  // rt_sigreturn
    [131, 132], // sigaltstack
    [24, 124],  // sched_yield
    [232, 22],  // epoll_wait, by which a runtime looks for events
    [281, 22],  // epoll_pwait
    [39, 172],  // getpid
    [186, 178], // gettid
    [228, 113], // clock_gettime
    [318, 278], // getrandom
    [219, 128], // restart_syscall, by which a wait goes on after the process has been paused
    [231, 94],  // exit_group
];

/// `struct sock_filter`: an opcode, how far to jump if true and if false, and an operand.
#[repr(C)]
struct Instruction(u16, u8, u8, u32);

#[repr(C)]
struct FilterProgram(u16, *const Instruction);

extern "C" {
    fn prctl(option: c_int, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
}

fn filter(audits: bool) -> Vec<Instruction> {
    let [number, architecture, first_argument] = [0, 4, 16];
    let load = |offset| Instruction(0x20, 0, 0, offset);
    let skip_unless = |value, count| Instruction(0x15, 0, count, value);
    let skip_if = |value| Instruction(0x15, 1, 0, value);
    let allow = || Instruction(0x06, 0, 0, 0x7FFF_0000);
    let kill = || Instruction(0x06, 0, 0, 0x8000_0000);
    let trap = || Instruction(0x06, 0, 0, 0x3_0000);
    let mut filter = vec![load(architecture), skip_if(AUDIT_ARCH), kill(), load(number)];
    if audits {
        let noted = [GETRANDOM, GETPID, GETTID];
        filter.extend(noted.into_iter().flat_map(|call| [skip_unless(call, 1), trap()]));
        filter.extend([skip_unless(READ, 4), load(first_argument), skip_unless(0, 1)]);
        filter.extend([trap(), allow()]);
    }
    // With no thread to wake it, a wait that has no time limit never ends.
    let ([operation, limit], [wait, wait_bitset]) = ([24, 40], [0, 9]);
    let keep_bits = Instruction(0x54, 0, 0, 0x7F);
    filter.extend([
        skip_unless(FUTEX, 10),
        load(operation),
        keep_bits,
        skip_if(wait),
        skip_unless(wait_bitset, 5),
    ]);
    filter.extend([
        load(limit),
        skip_unless(0, 3),
        load(limit + 4),
        skip_unless(0, 1),
        trap(),
        allow(),
    ]);
    filter.extend(ALLOWED.iter().flat_map(|call| [skip_unless(call[ARCH], 1), allow()]));
    // `abort` signals its own process, and may signal no other.
    filter.extend([skip_unless(TGKILL, 3), load(first_argument)]);
    filter.extend([skip_unless(process::id(), 1), allow(), kill()]);
    filter
}

pub fn forbid_side_effects(audits: bool) -> io::Result<()> {
    const SET_PARENT_DEATH_SIGNAL: c_int = 1;
    const SET_NO_NEW_PRIVILEGES: c_int = 38;
    let [zero, yes, kill, set_filter, on_all_threads]: [c_ulong; 5] = [0, 1, 9, 1, 1];
    deadlock::watch_this_thread();
    let filter = filter(audits);
    let program = FilterProgram(filter.len() as u16, filter.as_ptr());
    // SAFETY: the arguments are as the manual pages give them, and the kernel copies the filter.
    unsafe {
        signal(BAD_SYSTEM_CALL, deadlock::on_endless_wait);
        if audits {
            traps::handle_system_calls();
        }
        checked(prctl(SET_PARENT_DEATH_SIGNAL, kill))?;
        checked(prctl(SET_NO_NEW_PRIVILEGES, yes, zero, zero, zero))?;
        checked(syscall(SECCOMP, set_filter, on_all_threads, std::ptr::addr_of!(program)))
    }
}
