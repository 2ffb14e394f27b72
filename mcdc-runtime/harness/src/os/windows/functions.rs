//! Says which of Windows's functions a trial may not call, and which the audit notes.

use super::api::*;
use super::breakpoints::Action;
use crate::accesses::note;
use crate::protocol::AmbientAccess::{self, *};
use crate::protocol::{DEADLOCK_CODE, SIDE_EFFECT_CODE};
use std::collections::BTreeMap;
use std::ffi::{c_char, CStr};
use std::{io, mem, panic, slice};

/// The system calls that a trial may make. Nothing here opens, spawns, sleeps or connects.
const ALLOWED: &str = "\
    NtAllocateVirtualMemory NtAllocateVirtualMemoryEx NtFreeVirtualMemory NtProtectVirtualMemory \
    NtQueryVirtualMemory NtSetInformationVirtualMemory NtFlushInstructionCache \
    NtFlushProcessWriteBuffers NtReadFile NtWriteFile NtDeviceIoControlFile NtClose \
    NtContinue NtContinueEx NtRaiseException NtGetContextThread NtTestAlert NtTraceEvent \
    NtYieldExecution NtAlertThreadByThreadId NtWaitForAlertByThreadId NtWaitForSingleObject \
    NtRemoveIoCompletion NtRemoveIoCompletionEx NtSetIoCompletion NtSetIoCompletionEx \
    NtQueryPerformanceCounter NtQuerySystemTime NtGetTickCount NtCurrentTeb \
    NtQueryInformationProcess NtQueryInformationThread NtGetCurrentProcessorNumber \
    NtGetCurrentProcessorNumberEx NtQuerySystemInformation NtQuerySystemInformationEx \
    NtTerminateProcess";

/// These ask about the machine or reach the network, and may do it with no other system call.
const FORBIDDEN: &str = "\
    GetCurrentDirectoryW GetFullPathNameW GetModuleFileNameW GetTempPathW GetTempPath2W \
    GetSystemInfo GetNativeSystemInfo GetComputerNameW GetComputerNameExW GlobalMemoryStatusEx \
    WSAStartup getaddrinfo GetAddrInfoW";

const NOTED: [(&str, AmbientAccess); 5] = [
    (
        "QueryPerformanceCounter GetSystemTimePreciseAsFileTime GetSystemTimeAsFileTime \
         GetSystemTime GetLocalTime GetTickCount GetTickCount64 QueryInterruptTime \
         QueryUnbiasedInterruptTime GetTimeZoneInformation GetTimeZoneInformationForYear \
         GetDynamicTimeZoneInformation GetProcessTimes GetThreadTimes \
         clock _time32 _time64 _timespec32_get _timespec64_get",
        Clock,
    ),
    ("ProcessPrng SystemFunction036 BCryptGenRandom", Randomness),
    (
        "GetEnvironmentStringsW GetEnvironmentVariableA SetEnvironmentVariableW \
         SetEnvironmentVariableA ExpandEnvironmentStringsW getenv _wgetenv",
        Environment,
    ),
    ("GetCommandLineW GetCommandLineA", CommandLine),
    ("GetCurrentProcessId", ProcessId),
];

/// Where a function is looked for by its name. Some of them pass a call on to another.
const MODULES: &str = "ntdll kernel32 kernelbase advapi32 bcrypt bcryptprimitives ucrtbase ws2_32";

/// The action for each address. `memory_limit` is in bytes, and is set if no job enforces it.
pub fn to_intercept(
    audits: bool,
    memory_limit: Option<usize>,
) -> io::Result<BTreeMap<usize, Action>> {
    let refuse = |_: &mut Registers| end(SIDE_EFFECT_CODE as u32);
    let mut all = Actions::default();
    all.at(["ntdll", "win32u"].into_iter().flat_map(forbidden_system_calls), refuse);
    if all.0.is_empty() {
        return Err(io::Error::other("the system calls of `ntdll.dll` cannot be found"));
    }
    all.at(named(FORBIDDEN), refuse);
    // An orderly exit unloads libraries, which would be taken for a side effect.
    all.at(named("RtlExitUserProcess"), |call| end(call.first_argument as u32));
    // With no thread to wake it, a wait that has no time limit never ends.
    all.at(named("NtWaitForAlertByThreadId"), |call| {
        if call.second_argument == 0 {
            end(DEADLOCK_CODE as u32);
        }
    });
    if let Some(limit) = memory_limit {
        all.at(named("NtAllocateVirtualMemory"), move |call| limit_memory(call, limit));
    }
    if audits {
        for (names, access) in NOTED {
            all.at(named(names), move |_| note(|| access.clone()));
        }
        all.at(named("GetEnvironmentVariableW"), |call| note(|| variable(call.first_argument)));
        all.at(named("GetStdHandle"), |call| {
            if call.first_argument as u32 == STANDARD_INPUT {
                note(|| Input);
            }
        });
        let hooks = [panic::set_hook as *const () as usize, panic::take_hook as *const () as usize];
        all.at(hooks, |_| note(|| PanicHook));
    }
    Ok(all.0)
}

#[derive(Default)]
struct Actions(BTreeMap<usize, Action>);

impl Actions {
    fn at(
        &mut self,
        addresses: impl IntoIterator<Item = usize>,
        action: impl Fn(&mut Registers) + Clone + Send + Sync + 'static,
    ) {
        self.0.extend(addresses.into_iter().map(|it| (it, Box::new(action.clone()) as Action)));
    }
}

/// `None` unless it is loaded. A trial cannot load it later, since that opens a file.
fn module(name: &str) -> Option<usize> {
    // SAFETY: the name is a C string.
    Some(unsafe { GetModuleHandleA(format!("{name}.dll\0").as_ptr()) }).filter(|&it| it != 0)
}

/// The addresses of the functions with these `names`.
fn named(names: &str) -> Vec<usize> {
    let in_module = |module| {
        // SAFETY: the module is loaded, and the name is a C string.
        let find = move |name| unsafe { GetProcAddress(module, format!("{name}\0").as_ptr()) };
        names.split(' ').map(find)
    };
    MODULES.split(' ').filter_map(module).flat_map(in_module).filter(|&it| it != 0).collect()
}

/// The addresses of the system calls that a module exports, except those that are allowed.
fn forbidden_system_calls(name: &str) -> Vec<usize> {
    let Some(base) = module(name) else { return Vec::new() };
    let allowed = Vec::from_iter(ALLOWED.split(' '));
    // SAFETY: the offsets are those of the PE format for 64 bits, and a module stays loaded.
    unsafe {
        let word = |offset: usize| *((base + offset) as *const u32) as usize;
        let exports = word(word(0x3C) + 0x88);
        let [count, addresses, names, ordinals] = [24, 28, 32, 36].map(|at| word(exports + at));
        let forbidden = |index: usize| {
            let name = CStr::from_ptr((base + word(names + 4 * index)) as *const c_char);
            let name = name.to_str().ok()?;
            let is_call = name.strip_prefix("Nt")?.starts_with(char::is_uppercase);
            let ordinal = *((base + ordinals + 2 * index) as *const u16) as usize;
            (is_call && !allowed.contains(&name)).then(|| base + word(addresses + 4 * ordinal))
        };
        (0..count).filter_map(forbidden).collect()
    }
}

/// Makes a large allocation fail if it would pass the `limit`.
fn limit_memory(call: &mut Registers, limit: usize) {
    const LARGE: usize = 1 << 20;
    const COMMITTED: usize = 7;
    let mut counters = [0; 9];
    let size = mem::size_of_val(&counters) as u32;
    // SAFETY: the argument points to the size, and the array is a `PROCESS_MEMORY_COUNTERS`.
    let is_too_much = unsafe {
        let wanted = *(call.fourth_argument as *const usize);
        wanted >= LARGE
            && K32GetProcessMemoryInfo(THIS_PROCESS, &mut counters, size) != 0
            && wanted > limit.saturating_sub(counters[COMMITTED])
    };
    if is_too_much {
        // No process has this handle.
        call.first_argument = 0;
    }
}

fn variable(name: usize) -> AmbientAccess {
    let name = name as *const u16;
    // SAFETY: `GetEnvironmentVariableW` is given a string that ends in a zero.
    let name =
        unsafe { slice::from_raw_parts(name, (0..).take_while(|&at| *name.add(at) != 0).count()) };
    Variable(String::from_utf16_lossy(name))
}
