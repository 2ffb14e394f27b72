//! Macros that instrumented code expands.

/// A block of edition 2021. It gives a decision room for its local variables, and unlike a block
/// of edition 2024 it does not shorten the life of the temporaries in its last expression.
#[macro_export]
macro_rules! scoped {
    ($($code:tt)*) => {{ $($code)* }};
}

/// A probe's id with a compile marker, for code that a macro may discard. rustc's dependency file
/// lists every variable that `option_env!` reads, and so shows whether this code was compiled.
#[macro_export]
macro_rules! compiled {
    ($id:literal $variable:literal) => {{
        let _ = $crate::option_env!($variable);
        $id
    }};
}

/// Expanded in a test binary, so that the trace shows that it ran even if it reaches no probe.
#[macro_export]
macro_rules! test_binary {
    ($($more:tt)*) => {
        extern "C" fn start() {
            $crate::introduce();
            $($more)*
        }

        #[used]
        #[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
        #[cfg_attr(windows, link_section = ".CRT$XCU")]
        #[cfg_attr(not(any(target_vendor = "apple", windows)), link_section = ".init_array")]
        static START: extern "C" fn() = start;
    };
}

/// Lets a test binary act as a fork server. Only glibc runs code of ours before all constructors.
#[cfg(all(not(mcdc_lines), target_os = "linux", target_env = "gnu"))]
#[macro_export]
macro_rules! fork_server {
    () => {
        #[used]
        #[link_section = ".preinit_array"]
        static SERVE: unsafe extern "C" fn(i32, *mut *const u8, *mut *const u8) = $crate::serve;
    };
}

#[cfg(not(all(not(mcdc_lines), target_os = "linux", target_env = "gnu")))]
#[macro_export]
macro_rules! fork_server {
    () => {};
}

/// Like [`test_binary`], with libtest, where `std` is at hand and each thread is named after its test.
#[macro_export]
macro_rules! libtest_binary {
    () => {
        extern crate std;

        $crate::fork_server!();
        $crate::test_binary!($crate::name_threads_with(|take| {
            // It panics in the very last destructors of a thread.
            let thread = std::panic::catch_unwind(std::thread::current).ok();
            take(thread.as_ref().and_then(std::thread::Thread::name).unwrap_or(""))
        }));
    };
}

/// Expanded at the root of a crate whose vectors leave as lines: a bit for each of its slots.
#[cfg(mcdc_lines)]
#[macro_export]
macro_rules! slots {
    ($stamp:literal $bytes:literal) => {
        #[doc(hidden)]
        pub fn __mcdc_crate() -> &'static $crate::CrateSlots {
            static SENT: $crate::Shared<[u8; $bytes]> = $crate::Shared::new([0; $bytes]);
            static SENT_FOR: $crate::Shared<usize> = $crate::Shared::new(0);
            static CRATE: $crate::CrateSlots = $crate::CrateSlots::new($stamp, &SENT, &SENT_FOR);
            &CRATE
        }
    };
}

/// The first statement of a test whose harness gives it no thread.
#[cfg(mcdc_lines)]
#[macro_export]
macro_rules! begin_test {
    (ignored) => {
        let _test = $crate::RunningTest::begin(&"");
    };
    ($name:literal) => {
        let _test =
            $crate::RunningTest::begin(&$crate::concat!($crate::module_path!(), "::", $name));
    };
}
