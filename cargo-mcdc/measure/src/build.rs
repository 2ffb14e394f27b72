//! Sets up an instrumented build, runs cargo on it, and collects what cargo leaves behind.

use super::artifacts::{Artifacts, CompiledCrate};
use super::device::Inbox;
use super::freshness::Freshness;
use super::git_status::GitStatus;
use super::inputs::{self, HashedInputs};
use super::invoke::{CargoInvocation, Purpose, Runner, TestOutput};
use super::launch::{RecordedStart, StartListener};
use super::nested::NestedBuilds;
use super::suite::Suite;
use super::targets::TargetTransports;
use super::trace::Trace;
use crate::cargo::{self, CargoArguments, Compiler, MessageFormat, Workspace, is_product};
use crate::cargo::{config::Config, output::CargoResult};
use crate::instrument::{self, Session, WrapperOptions, is_nested_wrapper};
use anyhow::{Context, Result, ensure};
use cargo_metadata::PackageId;
use mcdc_run::{Transports, VerdictWords};
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::paths::canonical;
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::{env, thread};

pub struct Build<'a> {
    pub workspace: &'a Workspace,
    pub purpose: Purpose,
    pub options: WrapperOptions,
    /// The user's arguments for cargo. With `--no-run` no test is run.
    pub arguments: CargoArguments,
    pub runner: Runner,
    pub per_test: bool,
    /// Whether the tests are to run without probes too.
    pub cross_check: bool,
    pub transports: Transports,
    /// How to tell pass from fail in the output of a custom harness behind a runner.
    pub verdict_words: VerdictWords,
    pub output: TestOutput,
    /// Gets the file of each [`mcdc_run::CratePreview`], as rustc starts on its crate.
    pub previews: Option<&'a Sender<PathBuf>>,
}

/// Everything that later steps need from a finished run of cargo.
pub(super) struct FinishedBuild {
    pub session: Session,
    pub artifacts: Artifacts,
    pub finished: CargoResult,
    pub log: String,
    pub packages: BTreeSet<PackageId>,
    pub git_status: Option<GitStatus>,
    /// The input files, hashed before the tests ran, since the user may edit them meanwhile.
    pub inputs: HashedInputs,
    /// Cargo's arguments, including any that we added.
    pub arguments: CargoArguments,
    pub trace: Trace,
    pub inbox: Option<Inbox>,
    /// How cargo started each test binary. Empty unless they are to be started again.
    pub starts: Vec<RecordedStart>,
    pub nested: Option<NestedBuilds>,
    pub lock: File,
}

impl Build<'_> {
    pub(super) fn run_cargo(&self, format: &MessageFormat) -> Result<FinishedBuild> {
        let Self { workspace, purpose, runner, per_test, .. } = *self;
        let config = &self.arguments.config();
        let targets = match runner {
            // A misspelt package is reported before the command runs.
            Runner::Command => cargo::selected_packages(workspace, &self.arguments, &[])
                .map(|_| TargetTransports::default())?,
            _ => TargetTransports::of(
                &self.arguments,
                config,
                &self.transports,
                runner == Runner::Rig,
            )?,
        };
        let tries_mutants = self.options.mutants.is_any() && runner != Runner::Recorder;
        ensure!(!(tries_mutants && targets.may_send_lines()), Exit::BadInput.because(NO_MUTANTS));
        let starts =
            (tries_mutants || runner == Runner::Recorder).then(StartListener::open).transpose()?;
        let added = targets.added.iter().map(|host| format!("--target={host}"));
        let arguments = &CargoArguments(added.chain(self.arguments.0.clone()).collect());
        let directory = workspace.our_directory().join("build");
        let lock = lock(&directory)
            .with_context(|| format!("cannot write in `{}`", directory.display()))?;
        let mut session = self.session(&directory, config, &targets)?;
        let freshness = Freshness::check(directory.join("inputs.json"), &session.target())?;
        let runs_tests = matches!(runner, Runner::Cargo | Runner::Nextest);
        let has_relays = targets.may_send_lines() || (runs_tests && !config.runners().is_empty());
        let inbox =
            has_relays.then(|| Inbox::new(&session.directory, &self.verdict_words)).transpose()?;
        let probes_nested = runner == Runner::Command
            || (runs_tests && purpose == Purpose::Measuring && self.options.nested_builds);
        let mut nested = probes_nested
            .then(|| NestedBuilds::open(workspace, &mut session, config, runner == Runner::Command))
            .transpose()
            .with_context(|| format!("cannot write in `{}`", directory.display()))?;
        let trace = Trace::start(&session)?;
        // After Ctrl-C too, no program with probes may stay in the user's target directory.
        let deferral = nested.is_some().then(interrupt::Deferral::start);

        let (mut artifacts, mut inputs) = (Artifacts::new(workspace), HashedInputs::default());
        artifacts.previews = self.previews.cloned();
        let (finished, log, git_status) = thread::scope(|scope| {
            let (session, inbox) = (&session, inbox.as_ref().map(Inbox::path));
            let git_status = scope.spawn(|| GitStatus::of(&session.workspace_root));
            if let Some(suite) = self.suite(nested.as_ref()) {
                return Ok((
                    suite.run(self.output)?,
                    String::new(),
                    git_status.join().ok().flatten(),
                ));
            }
            if targets.transports.is_empty() {
                scope.spawn(|| {
                    instrument::prepare_runtime(session, &|| Compiler::of(config).command())
                });
            }
            let cargo = CargoInvocation {
                purpose,
                workspace,
                session,
                config,
                arguments,
                runner,
                per_test,
                format,
                inbox,
                starts: starts.as_ref().map(StartListener::address),
                nested: nested.as_ref(),
            };
            let mut hash =
                |built: &Artifacts| inputs = HashedInputs::now(built, workspace, config, session);
            let (finished, log) = cargo.run(self.output, &mut artifacts, &mut hash)?;
            anyhow::Ok((finished, log, git_status.join().ok().flatten()))
        })?;
        // Mutants use the same builds again.
        if let Some(nested) = nested.as_ref().filter(|_| !tries_mutants) {
            nested.restore_outputs();
        }
        deferral.map(interrupt::Deferral::end).transpose()?;
        let packages = cargo::selected_packages(workspace, arguments, &artifacts.built);
        if let Some(nested) = &mut nested
            && nested.collect(workspace, &mut artifacts)?
        {
            let earlier = inputs.files;
            inputs = HashedInputs::now(&artifacts, workspace, config, &session);
            inputs.files.extend(earlier);
        }
        artifacts.previews = None;
        freshness.record(inputs::read_by(&artifacts, workspace, &session.directory))?;
        Ok(FinishedBuild {
            session,
            artifacts,
            finished,
            log,
            packages: packages?,
            git_status,
            inputs,
            arguments: arguments.clone(),
            trace,
            inbox,
            starts: starts.map(StartListener::close).transpose()?.unwrap_or_default(),
            nested,
            lock,
        })
    }

    /// The command of `cargo mcdc exec`, if this is a run of that.
    pub(super) fn suite<'a>(&'a self, nested: Option<&'a NestedBuilds>) -> Option<Suite<'a>> {
        Suite::new(
            self.workspace,
            nested.filter(|_| self.runner == Runner::Command)?,
            &self.arguments,
        )
    }

    fn session(
        &self,
        directory: &Path,
        config: &Config,
        built_for: &TargetTransports,
    ) -> Result<Session> {
        let toolchain = Compiler::of(config).version()?;
        let known =
            built_for.transports.iter().filter_map(|(name, it)| Some((name.clone(), (*it)?)));
        let targets = self.workspace.metadata.packages.iter().flat_map(|package| &package.targets);
        let program = fs::metadata(env::current_exe()?)?;
        let mentions = |words: &[&str]| inputs::sources_mention(self.workspace, words);
        Ok(Session {
            options: self.options.clone(),
            workspace_root: canonical(self.workspace.root())?,
            directory: canonical(directory)?,
            nested: None,
            control: canonical(directory)?.join("trace"),
            members: targets
                .clone()
                .filter(|target| is_product(target) && !target.is_bin())
                .map(|target| target.name.replace('-', "_"))
                .collect(),
            product_roots: targets
                .filter(|target| is_product(target))
                .filter_map(|target| canonical(&target.src_path).ok())
                .collect(),
            transports: known.collect(),
            runs_each_test: self.per_test && self.runner == Runner::Cargo,
            gives_previews: self.previews.is_some(),
            resends_for_each_test: self.per_test && built_for.may_send_lines(),
            // From Rust 1.93 an allocator may ask for the current thread, so a probe in one may too.
            names_threads: toolchain.is_at_least(93) || !mentions(&["global_allocator"]),
            toolchain,
            // What only a test used is dead code once an overlay has left that test out.
            enforces_lints: self.purpose == Purpose::Measuring && self.options.overlay.is_empty(),
            needs_types: self.purpose == Purpose::Generating,
            needs_all_lines: env::var_os("RUST_BACKTRACE").is_some_and(|style| style == "full")
                || mentions(&["Backtrace", "backtrace", "BACKTRACE"]),
            tool: format!(
                "{} {} {:?}",
                env!("CARGO_PKG_VERSION"),
                program.len(),
                program.modified()?
            ),
            inner_wrapper: config
                .tool("rustc-workspace-wrapper")
                .filter(|it| !is_nested_wrapper(it)),
        })
    }
}

const NO_MUTANTS: &str = "mutants cannot run here: each needs a process of its own, and the transport `file`\n\
    help: try them in a run on the host, and pass `--no-mutants` for this one";

pub(super) const NO_PRODUCT: &str = "nothing was measured: this run builds no library or binary of the \
    packages that it selects\nhelp: select the packages under test too, with `-p` or `--workspace`";

pub(super) fn has_product(crates: &[CompiledCrate]) -> bool {
    crates.iter().any(|one| one.is_measured && is_product(&one.target))
}

pub(super) fn warnings(crates: &[CompiledCrate]) -> Vec<String> {
    let all = crates.iter().flat_map(|one| one.record.warnings.clone());
    Vec::from_iter(all.collect::<BTreeSet<_>>())
}

/// Locks our directory. Two runs there would share one trace, so they must take turns.
pub fn lock(directory: &Path) -> io::Result<File> {
    fs::create_dir_all(directory)?;
    let file = File::create(directory.join("lock"))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        writeln!(io::stderr(), "    Blocking waiting for another `cargo mcdc` in this workspace")?;
        file.lock()?;
    }
    Ok(file)
}
