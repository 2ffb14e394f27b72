//! Macros that instrumented code expands.

/// A block of edition 2021. It gives a decision room for its local variables, and unlike a block
/// of edition 2024 it does not shorten the life of the temporaries in its last expression.
#[macro_export]
macro_rules! scoped {
    ($($code:tt)*) => {{ $($code)* }};
}

/// A probe's id, in code that a macro may discard. rustc lists every variable that `option_env!`
/// reads in its dependency file, which so tells whether this code was compiled.
#[macro_export]
macro_rules! compiled {
    ($id:literal $variable:literal) => {{
        let _ = $crate::option_env!($variable);
        $id
    }};
}

/// Expanded in a test binary, where `std` is at hand: libtest names each thread after its test.
#[macro_export]
macro_rules! name_threads {
    () => {
        extern crate std;

        extern "C" fn start() {
            $crate::name_threads_with(|take| {
                // It panics in the very last destructors of a thread.
                let thread = std::panic::catch_unwind(std::thread::current).ok();
                take(thread.as_ref().and_then(std::thread::Thread::name))
            });
        }

        #[used]
        #[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
        #[cfg_attr(not(target_vendor = "apple"), link_section = ".init_array")]
        static START: extern "C" fn() = start;
    };
}
