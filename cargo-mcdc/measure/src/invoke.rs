//! Builds cargo's command line, with our wrapper and runners, and runs it.

use super::artifacts::Artifacts;
use super::nested::NestedBuilds;
use super::runners::{self, RunnerTask};
use super::rustdoc::{self, RUSTDOC_LINK};
use crate::cargo::config::{Config, path_setting};
use crate::cargo::output::{CargoResult, OutputHandling};
use crate::cargo::{self, CargoArguments, MessageFormat, Workspace};
use crate::instrument::{Announcement, NESTED_WRAPPER, Session, WRAPPER_VARIABLE, doctest_flag};
use anyhow::{Context, Result};
use cargo_metadata::Message;
use mcdc_runtime::trace::{ATTEMPT_VARIABLE, NEXTEST_VARIABLE, TEST_VARIABLE, variable};
use mcdc_system::exit::Exit;
use mcdc_system::platform;
use std::env;
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Cargo,
    Nextest,
    /// The user runs what `cargo build` makes, and captures its output.
    Rig,
    /// Cargo runs no test. We only record a [`Launch`](crate::Launch) for each test binary.
    Recorder,
    /// Cargo only checks the product, without its tests.
    Check,
    /// The command after `--` is one test, and starts any cargo itself.
    Command,
}

impl Runner {
    pub(super) fn subcommand(self) -> &'static [&'static str] {
        match self {
            Self::Cargo | Self::Recorder => &["test"],
            Self::Nextest => &["nextest", "run"],
            Self::Rig => &["build"],
            Self::Check => &["check", "--keep-going"],
            Self::Command => &[],
        }
    }
}

/// Where the tests' output goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestOutput {
    Stdout,
    Stderr,
    /// Into a log, with cargo's own.
    Captured,
}

/// Why cargo is run. Purposes share dependencies, and each has its own build of the workspace's crates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Measuring,
    Generating,
    Validating,
    /// Asking rustc about the product.
    Checking,
    /// Without the wrapper, and so without probes.
    CrossChecking,
}

pub struct CargoInvocation<'a> {
    pub purpose: Purpose,
    pub workspace: &'a Workspace,
    pub session: &'a Session,
    pub config: &'a Config,
    pub arguments: &'a CargoArguments,
    pub runner: Runner,
    pub per_test: bool,
    pub format: &'a MessageFormat,
    /// Where the relays leave what they receive, if the tests run behind them.
    pub inbox: Option<&'a Path>,
    /// The socket that records how each test binary is started, if it is to be started again.
    pub starts: Option<&'a Path>,
    pub nested: Option<&'a NestedBuilds>,
}

impl CargoInvocation<'_> {
    /// Also returns the log: the output if that is captured, or cargo's JSON if the user wants it.
    /// `when_built` is called as the tests start.
    pub fn run(
        &self,
        output: TestOutput,
        artifacts: &mut Artifacts,
        when_built: &mut (dyn FnMut(&Artifacts) + Send),
    ) -> Result<(CargoResult, String)> {
        let mut cargo = self.command()?;
        let mut capture = (output == TestOutput::Captured)
            .then(|| tempfile::tempfile_in(&self.session.directory))
            .transpose()?;
        let mut out: Box<dyn Write + Send> = match &capture {
            Some(file) => {
                cargo.stdin(Stdio::null());
                Box::new(file.try_clone()?)
            }
            None if output == TestOutput::Stderr => Box::new(io::stderr()),
            None => Box::new(io::stdout()),
        };
        let (format, mut log) = (self.format, Vec::new());
        let mut on_message = |message: Message, json: &[u8]| {
            let is_withheld = matches!(&message, Message::CompilerMessage(about)
                if format.renders() || Announcement::of(&about.message).is_some());
            if format.is_json && !is_withheld {
                log.extend_from_slice(json);
            }
            if matches!(message, Message::BuildFinished(_)) {
                when_built(artifacts);
            }
            let Some(diagnostic) = artifacts.record_message(message) else { return };
            let rendered = diagnostic.rendered.as_ref();
            if let Some(rendered) =
                rendered.filter(|_| output != TestOutput::Captured && format.renders())
            {
                // A failure to write to standard error cannot be reported anywhere.
                let _ = write!(anstream::stderr(), "{rendered}");
            }
            artifacts.diagnostic_lines.extend_from_slice(json);
        };
        // On a terminal, cargo keeps its colours and its progress bar.
        let is_one_log = output == TestOutput::Stderr || platform::stdout_is_stderr();
        let and_stderr = capture.is_some() || (is_one_log && !io::stderr().is_terminal());
        let handling = OutputHandling { and_stderr, hides_events: self.asks_for_events() };
        let finished = cargo::output::run(cargo, handling, &mut on_message, &mut out)?;
        capture.iter_mut().try_for_each(|file| {
            file.rewind().and_then(|()| file.read_to_end(&mut log)).map(drop)
        })?;
        self.check_accepted(&finished)?;
        Ok((finished, String::from_utf8_lossy(&log).into_owned()))
    }

    /// The build is configured by flags and not variables, which a test that runs cargo would inherit.
    fn command(&self) -> Result<Command> {
        let mut cargo = cargo::command();
        cargo.args(self.runner.subcommand());
        if self.asks_for_events() {
            cargo.arg("--message-format=libtest-json-plus");
            cargo.env("NEXTEST_EXPERIMENTAL_LIBTEST_JSON", "1");
        }
        let is_nextest = self.runner == Runner::Nextest;
        cargo.arg(if is_nextest { "--cargo-message-format" } else { "--message-format" });
        let (target, (for_cargo, for_tests)) = (self.session.target(), self.arguments.split());
        cargo.arg(self.format.value()).arg("--target-dir").arg(&target);
        // Of two values of `--config` the later wins, so ours come after the user's.
        cargo.args(for_cargo);
        if self.workspace.has_build_directory() {
            cargo.arg("--config").arg(path_setting("build.build-dir", &target));
        }
        if self.runner == Runner::Cargo {
            rustdoc::replace(&mut cargo, self.config, &link(self.session, RUSTDOC_LINK)?);
        }
        if self.purpose == Purpose::CrossChecking {
            cargo.args(for_tests);
            return Ok(cargo);
        }
        cargo.arg("--config").arg(path_setting("build.rustc-workspace-wrapper", &self.wrapper()?));
        cargo.env_remove(WRAPPER_VARIABLE);
        if let Some(nested) = self.nested {
            nested.hand_to_tests(&mut cargo, &link(self.session, NESTED_WRAPPER)?);
        }
        if self.runner == Runner::Cargo && self.session.toolchain.is_at_least(89) {
            rustdoc::set_runner(&mut cargo, &env::current_exe()?);
        }
        if cfg!(target_os = "linux") && self.has_plain_doctests() {
            let flag = toml::Value::from(doctest_flag(self.session)?);
            cargo.arg(format!("--config=build.rustdocflags=[{flag}]"));
        }
        let task = match self.runner {
            Runner::Cargo if self.per_test => RunnerTask::RunEachTest,
            Runner::Recorder => RunnerTask::RecordLaunch,
            _ => RunnerTask::RunWhole,
        };
        let keeps_doctests = self.runner == Runner::Cargo && self.starts.is_some();
        let doctests = keeps_doctests.then(|| self.session.empty_doctests()).transpose()?;
        let paths = [self.inbox, self.starts, doctests.as_deref()];
        if task != RunnerTask::RunWhole || self.inbox.or(self.starts).is_some() {
            runners::replace(
                self.config,
                &mut cargo,
                &link(self.session, "mcdc-runner")?,
                task,
                paths,
            )?;
        }
        if self.purpose == Purpose::Generating {
            // The generator's harness is built against the toolchain's own `std`.
            cargo.env_remove("CARGO_UNSTABLE_BUILD_STD");
        }
        // These are inherited if this program itself runs in a test.
        for name in [TEST_VARIABLE, NEXTEST_VARIABLE, ATTEMPT_VARIABLE] {
            cargo.env_remove(variable(name));
        }
        self.session.hand_to(cargo.args(for_tests))?;
        Ok(cargo)
    }

    /// Whether we ask nextest for its JSON events, which alone say how each test ended.
    fn asks_for_events(&self) -> bool {
        self.runner == Runner::Nextest && !self.arguments.has("--message-format")
    }

    /// Whether doctests may run on the host, with no `rustdocflags` of the user's.
    fn has_plain_doctests(&self) -> bool {
        self.runner == Runner::Cargo
            && !self.arguments.has("--target")
            && self.config.targets().is_empty()
            && !self.config.sets("rustdocflags")
    }

    /// Cargo keeps apart what it builds through wrappers of different paths.
    fn wrapper(&self) -> Result<PathBuf> {
        match self.purpose {
            Purpose::Generating => link(self.session, "generating-wrapper"),
            Purpose::Validating => link(self.session, "validating-wrapper"),
            Purpose::Checking => link(self.session, "checking-wrapper"),
            _ => Ok(env::current_exe()?),
        }
    }

    fn check_accepted(&self, finished: &CargoResult) -> Result<()> {
        let refusal = match (self.runner, finished.built, finished.status.code()) {
            (Runner::Cargo, None, Some(1)) => {
                "cargo did not accept these arguments\nhelp: `cargo mcdc test --help` lists our own"
            }
            (Runner::Rig, None, Some(1)) => {
                "cargo did not accept these arguments\nhelp: `cargo mcdc build --help` lists our own"
            }
            (Runner::Nextest, None, Some(2 | 94)) => {
                "nextest did not accept these arguments; is it up to date?"
            }
            (Runner::Nextest, None, _)
                if !cargo::command().args(["nextest", "--version"]).output()?.status.success() =>
            {
                "cargo-nextest is not installed\nhelp: run `cargo install --locked cargo-nextest`"
            }
            _ => return Ok(()),
        };
        Err(Exit::BadInput.because(refusal).into())
    }
}

/// Gives this program another name.
pub(super) fn link(session: &Session, name: &str) -> Result<PathBuf> {
    let link = session.directory.join(name).with_extension(env::consts::EXE_EXTENSION);
    platform::link_program(&env::current_exe()?, &link)
        .with_context(|| format!("cannot write `{}`", link.display()))?;
    Ok(link)
}
