//! The runner that cargo starts in place of a test binary. For `--per-test` it runs each test in a
//! process of its own.
//!
//! One process would not do: it reports each vector once, and a thread that a test spawns has no name.

use super::doctests::{self, is_doctest};
use super::fork_server::ForkServer;
use super::launch::RecordedStart;
use super::runners::{RunnerTask, TestBinary};
use crate::cargo::flag_values;
use crate::cargo::libtest::{self, SuiteSummary};
use crate::instrument::is_libtest;
use anyhow::{Context, Result, anyhow};
use mcdc_runtime::trace::{TEST_VARIABLE, variable};
use mcdc_system::platform::replace_process;
use mcdc_system::threads::or_resume_panic;
use mcdc_system::wording::count;
use std::io::{self, Read, Seek, Write};
use std::process::{self, Stdio};
use std::sync::{Mutex, PoisonError};
use std::{env, thread};

/// What is shown of each test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OutputMode {
    Verdict,
    VerdictAndOutput,
    /// libtest's own report, in JSON or JUnit.
    Report,
}

/// Runs the binary whole, unless its tests can and are to run apart. Returns whether all passed.
pub fn run_test_binary(binary: &TestBinary, arguments: &[String]) -> Result<bool> {
    let has = |flags: &[&str]| arguments.iter().any(|argument| flags.contains(&argument.as_str()));
    let runs_no_test = has(&["--list", "--help", "-h"]);
    let address = binary.starts.as_ref().filter(|_| !runs_no_test);
    let start = || RecordedStart::of(binary.path, &binary.without_relay(), arguments);
    if let Some(address) = address.filter(|_| !is_doctest(binary.path)) {
        start()?.send(address)?;
    }
    if binary.task == RunnerTask::RecordLaunch {
        return Ok(true);
    }
    if binary.task == RunnerTask::RunWhole || !is_libtest(binary.path) || runs_no_test {
        let mut command = binary.command();
        // A relay would take the label for the test's name.
        if !binary.has_relay() {
            doctests::label(&mut command, binary.path);
        }
        command.args(arguments);
        if let Some((address, directory)) = address.zip(binary.doctests.as_ref())
            && is_doctest(binary.path)
        {
            // Rustdoc removes the program once it has run, and alone knows whether it should fail.
            let mut start = start()?.of_copy(directory).context("cannot keep the doctest")?;
            let status = command.status().context("cannot run the test")?;
            start.should_fail = !status.success();
            start.send(address)?;
            process::exit(status.code().unwrap_or(1));
        }
        return Err(anyhow!(replace_process(&mut command)).context("cannot run the test"));
    }
    let tests = libtest::list(binary.command(), arguments).context("cannot list the tests")?;
    let workers = libtest::threads(arguments, env::var(libtest::THREADS_VARIABLE).ok().as_deref())
        .unwrap_or(thread::available_parallelism()?.get());
    let shown = match flag_values(arguments, "--format").last() {
        Some("json" | "junit") => OutputMode::Report,
        _ if has(&["--nocapture", "--no-capture", "--show-output"]) => OutputMode::VerdictAndOutput,
        _ => OutputMode::Verdict,
    };

    if shown != OutputMode::Report {
        writeln!(
            io::stdout(),
            "\nrunning {}, each in its own process",
            count(tests.len(), "test")
        )?;
    }
    let pending = Mutex::new(tests.iter());
    let next = || pending.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        // A server's children have one file for both streams, which would spoil a report.
        let server =
            (shown != OutputMode::Report).then(|| ForkServer::start(binary, arguments)).flatten();
        std::iter::from_fn(next)
            .map(|test| run_one(binary, server.as_ref(), test, arguments, shown))
            .collect::<Vec<_>>()
    };
    let summaries = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers.min(tests.len())).map(|_| scope.spawn(work)).collect();
        let results = workers.into_iter().flat_map(|worker| or_resume_panic(worker.join()));
        results.collect::<Result<Vec<SuiteSummary>>>()
    })?;
    let total = |count: fn(&SuiteSummary) -> usize| summaries.iter().map(count).sum::<usize>();
    let (passed, failed, ignored) =
        (total(|one| one.passed), total(|one| one.failed), total(|one| one.ignored));
    let verdict = if failed == 0 { "ok" } else { "FAILED" };
    if shown != OutputMode::Report {
        writeln!(
            io::stdout(),
            "\ntest result: {verdict}. {passed} passed; {failed} failed; {ignored} ignored; 0 measured\n"
        )?;
    }
    Ok(failed == 0)
}

fn run_one(
    binary: &TestBinary,
    server: Option<&ForkServer>,
    test: &str,
    arguments: &[String],
    shown: OutputMode,
) -> Result<SuiteSummary> {
    // A file, since a process that the test leaves running would keep a pipe open.
    let mut capture = tempfile::tempfile()?;
    let start = || {
        let mut command = binary.command();
        command.args(libtest::only(test, arguments)).env(variable(TEST_VARIABLE), test);
        if shown != OutputMode::Report {
            command.stderr(capture.try_clone()?);
        }
        command.stdin(Stdio::null()).stdout(capture.try_clone()?).status()
    };
    let status = server.and_then(|it| it.run(test, &capture)).map_or_else(start, Ok)?;
    let mut output = Vec::new();
    capture.rewind().and_then(|()| capture.read_to_end(&mut output))?;
    let output = String::from_utf8_lossy(&output);

    let (verdict, summary) = match output.lines().filter_map(SuiteSummary::of).next_back() {
        _ if !status.success() => ("FAILED", SuiteSummary { failed: 1, ..SuiteSummary::default() }),
        // A runner may lose the exit code.
        Some(summary) if summary.failed > 0 => ("FAILED", summary),
        Some(summary) if summary.ignored > 0 => ("ignored", summary),
        _ => ("ok", SuiteSummary { passed: 1, ..SuiteSummary::default() }),
    };
    let mut out = io::stdout().lock();
    if shown == OutputMode::Report {
        out.write_all(output.as_bytes())?;
        return Ok(summary);
    }
    writeln!(out, "test {test} ... {verdict}")?;
    if shown == OutputMode::VerdictAndOutput || summary.failed > 0 {
        output.trim().lines().try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    Ok(summary)
}
