//! `cargo mcdc`: MC/DC coverage for stable Rust.

mod commands;

use mcdc_measure::{self as measure, device, instrument};
use mcdc_system::threads::STACK_BYTES;
use mcdc_system::{exit::Exit, interrupt, platform};
use std::io::Write;
use std::{env, path::PathBuf, process::ExitCode, thread};

/// Syntax trees are many small allocations, which took a third of our time with the system allocator.
/// It is written in C, so it is used only where a C compiler is sure to be at hand.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    platform::allow_huge_pages();
    let work = thread::Builder::new().name("cargo-mcdc".into()).stack_size(STACK_BYTES).spawn(run);
    let exit = match work.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(exit))) => exit,
        Ok(Ok(Err(error))) => report_error(&error),
        Ok(Err(_panic)) => Exit::Internal,
        Err(error) => report_error(&error.into()),
    };
    ExitCode::from(exit as u8)
}

fn run() -> anyhow::Result<Exit> {
    let words: Vec<String> =
        env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // Cargo also starts this program in place of rustdoc, rustc and a test binary.
    let program = PathBuf::from(env::args_os().next().unwrap_or_default());
    if program.file_stem().is_some_and(|name| name == measure::RUSTDOC_LINK) {
        return Err(measure::run_rustdoc(words));
    }
    let succeeded = match &words[..] {
        _ if instrument::is_nested_wrapper(&program) => instrument::wrap_nested(words)?,
        [flag, arguments @ ..] if flag == platform::HELPER_FLAG => {
            platform::run_helper(arguments).map(|()| true)?
        }
        [flag, runner, test, arguments @ ..] if flag == measure::RUNNER_FLAG => {
            let binary = measure::TestBinary::new(runner.parse()?, test.as_ref())?;
            measure::run_test_binary(&binary, arguments)?
        }
        [flag, directory] if flag == measure::CLOSE_NESTED_FLAG => {
            measure::close_nested(directory.as_ref());
            true
        }
        [flag, doctest] if flag == measure::DOCTEST_FLAG => {
            return Err(measure::run_doctest(doctest.as_ref()));
        }
        [] if let Some(doctests) = env::var_os(measure::MERGED_DOCTESTS_VARIABLE) => {
            return Err(measure::run_merged_doctest(doctests.as_ref()));
        }
        [flag, inbox, test, command @ ..] if flag == device::RELAY_FLAG => {
            device::relay(inbox.as_ref(), test.as_ref(), command)?
        }
        [first, _, ..] if first != "mcdc" && instrument::Session::is_open() => {
            instrument::wrap(words)?
        }
        _ => {
            interrupt::watch()?;
            return commands::Command::from_arguments(env::args_os().collect()).run();
        }
    };
    // Cargo reads 1 as the failure of rustc or of a test.
    Ok(if succeeded { Exit::Passed } else { Exit::GateFailed })
}

fn report_error(error: &anyhow::Error) -> Exit {
    let red = anstyle::AnsiColor::BrightRed.on_default().bold();
    // A failure to write to standard error cannot be reported anywhere.
    let _ = writeln!(anstream::stderr(), "{red}error{red:#}: {error:#}");
    Exit::of(error)
}
