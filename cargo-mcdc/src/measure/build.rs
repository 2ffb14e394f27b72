//! One instrumented run of cargo, from start to finish.

use super::artifacts::{Artifacts, is_product};
use super::assemble::assemble;
use super::catalog::Catalog;
use super::{RUNNER_FLAG, unbuilt, witnesses};
use crate::cargo::{self, Arguments, Workspace, compiler, output::Finished};
use crate::coverage::run::{Provenance, Run};
use crate::exit::Exit;
use crate::instrument::{self, Options, Session};
use crate::platform;
use anyhow::{Context, Result};
use cargo_metadata::{Message, PackageId};
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

pub struct Build<'a> {
    pub workspace: &'a Workspace,
    /// Of its directory. Builds with different options keep apart, so as not to undo each other.
    pub name: &'a str,
    pub options: Options,
    /// With `--no-run` it only builds.
    pub arguments: Arguments,
    pub runner: Runner,
    pub per_test: bool,
    pub output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Cargo,
    Nextest,
}

/// Where the tests' output goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Stdout,
    Stderr,
    /// Into [`Measurement::log`], with cargo's own.
    Captured,
}

pub struct Measurement {
    pub artifacts: Artifacts,
    pub log: String,
    /// `None` if the build failed.
    pub result: Option<(Catalog, Run)>,
    pub warnings: Vec<String>,
}

impl Build<'_> {
    pub fn run(&self) -> Result<Measurement> {
        let packages = self.arguments.packages(self.workspace)?;
        let directory = self.workspace.our_directory().join(self.name);
        let _lock = lock(&directory)
            .with_context(|| format!("cannot write in `{}`", directory.display()))?;
        let session = self.session(&directory)?;
        witnesses::start(&session)?;

        let mut artifacts = Artifacts::default();
        let (finished, log, commit) = thread::scope(|scope| {
            if !self.arguments.has("--target") {
                scope.spawn(|| instrument::prepare_runtime(&session, &compiler::command));
            }
            let commit = scope.spawn(|| commit(&session.workspace_root));
            let (finished, log) = self.run_cargo(&session, &mut artifacts)?;
            anyhow::Ok((finished, log, commit.join().ok().flatten()))
        })?;
        if !self.has_built(&finished)? {
            return Ok(Measurement { artifacts, log, result: None, warnings: Vec::new() });
        }

        let units = artifacts.load_units(&packages)?;
        let warnings: BTreeSet<String> =
            units.iter().flat_map(|(unit, _)| unit.warnings.clone()).collect();
        let target = units.iter().find_map(|(unit, _)| unit.target.clone());
        let catalog = Catalog::new(units);
        let hits = witnesses::read(&session, &artifacts.built)?;
        let mut run = assemble(&catalog, &hits, self.per_test, self.options.statements);
        (run.tests_run, run.tests_failed) = match self.runner {
            Runner::Cargo => {
                let custom =
                    if self.arguments.has("--no-run") { 0 } else { artifacts.custom_harnesses() };
                (finished.tests_run + custom, !finished.status.success())
            }
            Runner::Nextest => {
                (hits.isolated.len(), !matches!(finished.status.code(), Some(0 | NEXTEST_NO_TESTS)))
            }
        };
        let has_named_tests = hits.tests.iter().any(|test| test.name.is_some());
        if self.per_test && hits.isolated.is_empty() && has_named_tests {
            let message = "`--per-test` cannot work beside the `runner` in your cargo configuration\n\
                           help: use `cargo mcdc nextest --per-test`";
            return Err(Exit::BadInput.because(message).into());
        }
        run.provenance = vec![self.provenance(&session, &artifacts, &packages, target, commit)];
        let warnings = warnings
            .into_iter()
            .chain(unbuilt::note(self, &artifacts, &packages, &mut run)?)
            .collect();
        Ok(Measurement { artifacts, log, result: Some((catalog, run)), warnings })
    }

    fn session(&self, directory: &Path) -> Result<Session> {
        let targets = self.workspace.metadata.packages.iter().flat_map(|package| &package.targets);
        let program = fs::metadata(env::current_exe()?)?;
        Ok(Session {
            options: self.options.clone(),
            workspace_root: fs::canonicalize(self.workspace.root())?,
            directory: fs::canonicalize(directory)?,
            members: targets
                .clone()
                .filter(|target| is_product(target) && !target.is_bin())
                .map(|target| target.name.replace('-', "_"))
                .collect(),
            product_roots: targets
                .filter(|target| is_product(target))
                .filter_map(|target| fs::canonicalize(&target.src_path).ok())
                .collect(),
            toolchain: compiler::version()?,
            tool: format!(
                "{} {} {:?}",
                env!("CARGO_PKG_VERSION"),
                program.len(),
                program.modified()?
            ),
            inner_wrapper: env::var_os(WRAPPER_VARIABLE)
                .filter(|path| !path.is_empty())
                .map(Into::into),
        })
    }

    /// Everything is set by flags, which a test that runs cargo itself does not inherit.
    fn command(&self, session: &Session) -> Result<Command> {
        let mut cargo = cargo::command();
        match self.runner {
            Runner::Cargo => cargo.args(["test", "--message-format"]),
            Runner::Nextest => cargo.args(["nextest", "run", "--cargo-message-format"]),
        };
        let quoted = |path: &Path| toml::Value::from(path.to_string_lossy().as_ref());
        let (ourselves, target) = (quoted(&env::current_exe()?), session.directory.join("target"));
        cargo.arg("json-diagnostic-rendered-ansi").arg("--target-dir").arg(&target);
        cargo
            .arg(format!("--config=build.rustc-workspace-wrapper={ourselves}"))
            .env_remove(WRAPPER_VARIABLE);
        let metadata = &self.workspace.metadata;
        if metadata
            .build_directory
            .as_ref()
            .is_some_and(|directory| *directory != metadata.target_directory)
        {
            cargo.arg(format!("--config=build.build-dir={}", quoted(&target)));
        }
        if self.per_test && self.runner == Runner::Cargo {
            cargo
                .arg(format!("--config=target.'cfg(all())'.runner=[{ourselves}, '{RUNNER_FLAG}']"));
        }
        // Left over if we ourselves run in a test.
        cargo
            .env_remove(mcdc_runtime::trace::TEST_VARIABLE.to_str()?)
            .env_remove("NEXTEST_TEST_NAME");
        session.hand_to(cargo.args(&self.arguments.0))?;
        Ok(cargo)
    }

    fn run_cargo(
        &self,
        session: &Session,
        artifacts: &mut Artifacts,
    ) -> Result<(Finished, String)> {
        let mut cargo = self.command(session)?;
        let mut capture = (self.output == Output::Captured)
            .then(|| tempfile::tempfile_in(&session.directory))
            .transpose()?;
        let mut out: Box<dyn Write + Send> = match &capture {
            Some(file) => {
                cargo.stdin(Stdio::null());
                Box::new(file.try_clone()?)
            }
            None if self.output == Output::Stderr => Box::new(io::stderr()),
            None => Box::new(io::stdout()),
        };
        let mut hear = |message: Message| {
            let rendered =
                artifacts.hear(message).and_then(|diagnostic| diagnostic.rendered.as_ref());
            if let Some(rendered) = rendered.filter(|_| self.output != Output::Captured) {
                // With stderr closed there is nobody to tell.
                let _ = write!(anstream::stderr(), "{rendered}");
            }
        };
        // On a terminal, cargo keeps its colours and its progress bar.
        let is_one_log = self.output == Output::Stderr || platform::stdout_is_stderr();
        let and_stderr = capture.is_some() || (is_one_log && !io::stderr().is_terminal());
        let finished = cargo::output::run(cargo, and_stderr, &mut hear, &mut out)?;
        let mut log = Vec::new();
        capture.iter_mut().try_for_each(|file| {
            file.rewind().and_then(|()| file.read_to_end(&mut log)).map(drop)
        })?;
        Ok((finished, String::from_utf8_lossy(&log).into_owned()))
    }

    /// It is an error if cargo did not even accept its command line.
    fn has_built(&self, finished: &Finished) -> Result<bool> {
        let refusal = match (self.runner, finished.built, finished.status.code()) {
            (Runner::Cargo, None, Some(1)) => {
                "cargo did not accept these arguments\nhelp: `cargo mcdc test --help` lists our own"
            }
            (Runner::Nextest, None, Some(2 | 94)) => {
                "nextest did not accept these arguments; is it up to date?"
            }
            (Runner::Nextest, None, _)
                if !cargo::command().args(["nextest", "--version"]).output()?.status.success() =>
            {
                "cargo-nextest is not installed\nhelp: run `cargo install --locked cargo-nextest`"
            }
            (_, built, _) => return Ok(built == Some(true)),
        };
        Err(Exit::BadInput.because(refusal).into())
    }

    fn provenance(
        &self,
        session: &Session,
        artifacts: &Artifacts,
        packages: &BTreeSet<PackageId>,
        target: Option<String>,
        commit: Option<String>,
    ) -> Provenance {
        let measured =
            artifacts.built.iter().filter(|artifact| packages.contains(&artifact.package_id));
        let features = measured.flat_map(|artifact| {
            let package = &self.workspace.metadata[&artifact.package_id].name;
            artifact.features.iter().map(move |feature| format!("{package}/{feature}"))
        });
        let host = session.toolchain.lines().find_map(|line| line.strip_prefix("host: "));
        Provenance {
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            toolchain: session.toolchain.lines().next().unwrap_or_default().to_owned(),
            target: target.or(host.map(String::from)).unwrap_or_default(),
            features: Vec::from_iter(features.collect::<BTreeSet<_>>()),
            arguments: self.arguments.0.clone(),
            commit,
            only_marked: self.options.only_marked,
        }
    }
}

const WRAPPER_VARIABLE: &str = "RUSTC_WORKSPACE_WRAPPER";
const NEXTEST_NO_TESTS: i32 = 4;

fn commit(root: &Path) -> Option<String> {
    let output = Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Two runs share one trace, so they take turns.
pub fn lock(directory: &Path) -> io::Result<File> {
    fs::create_dir_all(directory)?;
    let file = File::create(directory.join("lock"))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        writeln!(io::stderr(), "    Blocking waiting for another `cargo mcdc` in this workspace")?;
        file.lock()?;
    }
    Ok(file)
}
