//! Runs the command of `cargo mcdc exec`, which is one test, and credits it with all that it ran.

use super::admission::TestResults;
use super::artifacts::{Artifacts, CompiledCrate};
use super::attribution::Hits;
use super::invoke::{TestOutput, link};
use super::launch::RecordedStart;
use super::nested::NestedBuilds;
use super::proc_macros;
use super::trace::{Trace, TracedProcess};
use crate::cargo::{CargoArguments, Workspace, libtest, output::CargoResult};
use crate::instrument::{NESTED_WRAPPER, WRAPPER_VARIABLE};
use anyhow::{Context, Result};
use mcdc_run::{Outcome, Test, TestResult, redaction};
use mcdc_system::status::say;
use mcdc_system::{exit::Exit, interrupt};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

pub const NO_VECTORS: &str = "the command ran no code with probes\n\
    help: it must build the workspace with cargo, for this machine, and run what that has built, \
    which is under `$CARGO_TARGET_DIR`. A program from before this run does not count";

pub struct Suite<'a> {
    workspace: &'a Workspace,
    nested: &'a NestedBuilds,
    program: &'a String,
    arguments: &'a [String],
    /// The command line, without what may be a secret.
    pub name: String,
}

impl<'a> Suite<'a> {
    /// The command is what follows `--` in `arguments`.
    pub fn new(
        workspace: &'a Workspace,
        nested: &'a NestedBuilds,
        arguments: &'a CargoArguments,
    ) -> Option<Self> {
        let words = arguments.split().1.get(1..)?;
        let (program, arguments) = words.split_first()?;
        Some(Self { workspace, nested, program, arguments, name: redaction::command(words) })
    }

    pub fn run(&self, output: TestOutput) -> Result<CargoResult> {
        Ok(CargoResult::of_one_test(self.wait_for(self.with_probes()?, output)?))
    }

    /// Runs it again without probes, and describes the difference, if there is one.
    pub fn differences(&self, probed: ExitStatus) -> Result<Vec<String>> {
        say("Running", "the command again, without probes");
        let command = self.building_in(&self.nested.session().target().join("plain"));
        let plain = self.wait_for(command, TestOutput::Stderr)?;
        let [with, without] = [probed, plain].map(|it| outcome(it).name());
        let difference = format!("`{}` {with} with probes, and {without} without", self.name);
        Ok(Vec::from_iter((with != without).then_some(difference)))
    }

    pub fn observe(
        &self,
        status: ExitStatus,
        trace: &Trace,
        artifacts: &Artifacts,
        crates: &[CompiledCrate],
    ) -> Result<(Hits, TestResults)> {
        let (compilers, programs): (Vec<_>, Vec<_>) =
            self.nested.processes(trace)?.into_iter().partition(TracedProcess::is_compiler);
        let (mut hits, mut of_macros) = (Hits::default(), Hits::default());
        proc_macros::add_hits(&mut of_macros, self.workspace, artifacts, crates, compilers)?;
        let test = hits.index(self.test());
        hits.tests_by_hit.extend(of_macros.tests_by_hit.into_keys().map(|it| (it, [test].into())));
        let processes = programs.into_iter().chain(self.nested.expanders()?);
        let all = processes.filter(|it| !it.is_of_build_script()).flat_map(|it| it.hits);
        all.for_each(|hit| hits.add(hit, test));
        hits.has_reported = !hits.tests_by_hit.is_empty();
        let all = vec![TestResult { test: self.test(), outcome: outcome(status) }];
        Ok((hits, TestResults { all, ..TestResults::default() }))
    }

    /// How to start it for each mutant.
    pub fn start(&self) -> Result<RecordedStart> {
        let mut command = self.with_probes()?;
        // Two copies of a suite may clash over a port or a file, so one mutant is tried at a time.
        command.env(libtest::THREADS_VARIABLE, "1");
        RecordedStart::of_command(&command)
    }

    pub fn test(&self) -> Test {
        Test { name: None, binary: self.name.clone() }
    }

    fn with_probes(&self) -> Result<Command> {
        let session = self.nested.session();
        let mut command = self.building_in(&session.target());
        session.hand_to(command.env_remove(WRAPPER_VARIABLE))?;
        self.nested.hand_to(&mut command, &link(session, NESTED_WRAPPER)?);
        Ok(command)
    }

    fn building_in(&self, target: &Path) -> Command {
        let mut command = Command::new(self.program);
        command.args(self.arguments).env("CARGO_TARGET_DIR", target);
        if self.workspace.has_build_directory() {
            command.env("CARGO_BUILD_BUILD_DIR", target);
        }
        command
    }

    fn wait_for(&self, mut command: Command, output: TestOutput) -> Result<ExitStatus> {
        if output != TestOutput::Stdout {
            command.stdout(io::stderr());
        }
        let missing = || Exit::BadInput.because(format!("cannot run `{}`", self.program));
        interrupt::wait_for(&mut command.spawn().with_context(missing)?)
    }
}

fn outcome(status: ExitStatus) -> Outcome {
    if status.success() { Outcome::Passed } else { Outcome::Failed }
}
