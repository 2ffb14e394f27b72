//! Stands in for the functions of Apple's C library that read the clock, randomness and the
//! environment, so that an audit sees them.
//!
//! The linker binds the executable's calls to these definitions, and the library's own to its own.

use crate::accesses::note;
use crate::protocol::AmbientAccess::{self, *};
use std::ffi::{c_char, CStr};

/// None of the functions is variadic, so its arguments and its result are in these registers.
type Function = unsafe extern "C" fn(usize, usize, usize) -> usize;

const RTLD_NEXT: isize = -1;

extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> Option<Function>;
}

macro_rules! noted {
    ($($($name:ident)* => $access:expr;)*) => {$($(
        #[no_mangle]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name(first: usize, second: usize, third: usize) -> usize {
            let access: fn(usize) -> AmbientAccess = $access;
            note(|| access(first));
            let name = concat!(stringify!($name), "\0").as_ptr().cast();
            // SAFETY: the name is a C string, and the caller vouches for the arguments.
            unsafe { dlsym(RTLD_NEXT, name).map_or(usize::MAX, |it| it(first, second, third)) }
        }
    )*)*};
}

noted! {
    clock_gettime clock_gettime_nsec_np gettimeofday time => |_| Clock;
    mach_absolute_time mach_continuous_time => |_| Clock;
    CCRandomGenerateBytes getentropy arc4random arc4random_buf arc4random_uniform => |_| Randomness;
    getenv => variable;
    setenv unsetenv _NSGetEnviron => |_| Environment;
    _NSGetArgv => |_| CommandLine;
    getpid getppid => |_| ProcessId;
}

fn variable(name: usize) -> AmbientAccess {
    // SAFETY: `getenv` is given a C string.
    Variable(unsafe { CStr::from_ptr(name as *const c_char) }.to_string_lossy().into())
}
