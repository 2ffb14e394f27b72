//! What cargo runs in place of a test binary for `--per-test`: each test in a process of its own.
//!
//! Within one process a vector is reported once, and a thread that a test spawns has no name.

use super::witnesses::list_tests;
use crate::cargo::{flag_values, output::Summary};
use crate::instrument::is_libtest;
use crate::platform::replace_process;
use anyhow::{Context, Result, anyhow};
use mcdc_runtime::trace::TEST_VARIABLE;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::{env, panic, thread};

pub const RUNNER_FLAG: &str = "--mcdc-runner";

/// libtest's flags whose value is the next argument. Any other bare word is a filter.
const TAKE_A_VALUE: [&str; 7] =
    ["--color", "--format", "--logfile", "--shuffle-seed", "--skip", "--test-threads", "-Z"];

/// Returns whether every test passed.
pub fn run_one_by_one(executable: &Path, arguments: &[String]) -> Result<bool> {
    let has = |flags: &[&str]| arguments.iter().any(|argument| flags.contains(&argument.as_str()));
    if !is_libtest(executable) || has(&["--list", "--help", "-h"]) {
        return Err(anyhow!(replace_process(Command::new(executable).args(arguments)))
            .context("cannot run the test"));
    }
    let tests = list_tests(executable, arguments).context("cannot list the tests")?;
    let is_flag = |index: &usize| {
        let is_value = index
            .checked_sub(1)
            .is_some_and(|flag| TAKE_A_VALUE.contains(&arguments[flag].as_str()));
        is_value || (arguments[*index].starts_with('-') && arguments[*index] != "--exact")
    };
    let flags: Vec<&String> =
        (0..arguments.len()).filter(is_flag).map(|index| &arguments[index]).collect();
    let asked = flag_values(arguments, "--test-threads")
        .last()
        .map(String::from)
        .or(env::var("RUST_TEST_THREADS").ok());
    let workers = asked
        .and_then(|count| count.parse().ok())
        .unwrap_or(thread::available_parallelism()?.get());
    let shows_output = has(&["--nocapture", "--no-capture", "--show-output"]);

    writeln!(
        io::stdout(),
        "\nrunning {}, each in its own process",
        crate::wording::count(tests.len(), "test")
    )?;
    let pending = Mutex::new(tests.iter());
    let next = || pending.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        std::iter::from_fn(next)
            .map(|test| run_one(executable, test, &flags, shows_output))
            .collect::<Vec<_>>()
    };
    let summaries = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        let results = workers.into_iter().flat_map(|worker| {
            worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        });
        results.collect::<Result<Vec<Summary>>>()
    })?;
    let total = |count: fn(&Summary) -> usize| summaries.iter().map(count).sum::<usize>();
    let (passed, failed, ignored) =
        (total(|one| one.passed), total(|one| one.failed), total(|one| one.ignored));
    let verdict = if failed == 0 { "ok" } else { "FAILED" };
    writeln!(
        io::stdout(),
        "\ntest result: {verdict}. {passed} passed; {failed} failed; {ignored} ignored; 0 measured\n"
    )?;
    Ok(failed == 0)
}

fn run_one(
    executable: &Path,
    test: &str,
    flags: &[&String],
    shows_output: bool,
) -> Result<Summary> {
    // A file, since a process that the test leaves running would keep a pipe open.
    let mut capture = tempfile::tempfile()?;
    let mut command = Command::new(executable);
    command
        .args(flags)
        .args(["--exact", test])
        .env(TEST_VARIABLE.to_str()?, test)
        .stdin(Stdio::null());
    let status = command.stdout(capture.try_clone()?).stderr(capture.try_clone()?).status()?;
    let mut output = Vec::new();
    capture.rewind().and_then(|()| capture.read_to_end(&mut output))?;
    let output = String::from_utf8_lossy(&output);

    let (verdict, summary) = match output.lines().filter_map(Summary::of).next_back() {
        _ if !status.success() => ("FAILED", Summary { failed: 1, ..Summary::default() }),
        Some(summary) if summary.ignored > 0 => ("ignored", summary),
        _ => ("ok", Summary { passed: 1, ..Summary::default() }),
    };
    let mut out = io::stdout().lock();
    writeln!(out, "test {test} ... {verdict}")?;
    if shows_output || !status.success() {
        output.trim().lines().try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    Ok(summary)
}
