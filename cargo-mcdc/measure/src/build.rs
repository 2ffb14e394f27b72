//! One instrumented run of cargo, from start to finish.

use super::artifacts::{Artifacts, Crate, is_product};
use super::assemble::assemble;
use super::catalog::Catalog;
use super::device::{Built, Image, Inbox, Targets};
use super::freshness::Freshness;
use super::invoke::{Cargo, Output, Purpose, Runner};
use super::trace::{Process, Trace};
use super::witnesses::Hits;
use super::{expansions, inputs, unbuilt};
use crate::cargo::{
    self, Arguments, Compiler, MessageFormat, Workspace, config::Config, output::Finished,
};
use crate::instrument::{self, Options, Session};
use anyhow::{Context, Result, ensure};
use cargo_metadata::PackageId;
use mcdc_run::{Provenance, Run, Transport, Transports};
use mcdc_system::exit::Exit;
use mcdc_system::git;
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::{env, thread};

pub struct Build<'a> {
    pub workspace: &'a Workspace,
    pub purpose: Purpose,
    pub options: Options,
    /// With `--no-run` it only builds.
    pub arguments: Arguments,
    pub runner: Runner,
    pub per_test: bool,
    pub transports: Transports,
    pub output: Output,
}

pub struct Measurement {
    pub artifacts: Artifacts,
    pub log: String,
    /// `None` if the build failed.
    pub result: Option<(Catalog, Run)>,
    pub warnings: Vec<String>,
}

/// What `cargo mcdc build` has made.
pub struct Images {
    /// `None` if the build failed.
    pub images: Option<Vec<Image>>,
    /// Cargo's messages, if the user asked for them.
    pub json: String,
    pub warnings: Vec<String>,
}

/// What is left when cargo has ended.
struct Ended {
    session: Session,
    artifacts: Artifacts,
    finished: Finished,
    log: String,
    packages: BTreeSet<PackageId>,
    commit: Option<String>,
    trace: Trace,
    inbox: Option<Inbox>,
    _lock: File,
}

impl Build<'_> {
    pub fn run(&self) -> Result<Measurement> {
        let ended = self.run_cargo(&MessageFormat::default())?;
        let Ended { ref artifacts, ref packages, ref finished, .. } = ended;
        if finished.built != Some(true) {
            let Ended { artifacts, log, .. } = ended;
            return Ok(Measurement { artifacts, log, result: None, warnings: Vec::new() });
        }
        let crates = artifacts.load_crates(packages)?;
        let mut warnings = warnings(&crates);
        let hits = self.hits(&ended, &crates, &mut warnings)?;
        let provenance = self.provenance(&ended, &crates);
        let (transport, has_product) = (provenance.transport, has_product(&crates));
        let catalog =
            Catalog::new(crates.into_iter().map(|one| (one.record, one.counts)).collect());
        let mut run = assemble(&catalog, &hits, self.per_test, self.options.statements);
        (run.tests_run, run.tests_failed) = self.tally(finished, artifacts, &hits);
        run.provenance = vec![provenance];
        let is_chosen = self.options.only_marked || unbuilt::are_targets_chosen(&self.arguments);
        warnings.extend(unbuilt::note(self.workspace, is_chosen, artifacts, packages, &mut run)?);
        ensure!(
            has_product || run.tests_failed || !run.unmeasured.is_empty(),
            Exit::NoData.because(NO_PRODUCT)
        );
        // nextest's tests are counted only as they are heard from.
        let has_run =
            run.tests_run > 0 || (self.runner == Runner::Nextest && finished.status.success());
        if has_run
            && !self.arguments.run_no_test()
            && artifacts.has_test_binary()
            && !hits.has_heard
        {
            ensure!(run.tests_failed, Exit::NoData.because(silence(transport)));
            warnings.push(silence(transport));
        }
        let Ended { artifacts, log, .. } = ended;
        Ok(Measurement { artifacts, log, result: Some((catalog, run)), warnings })
    }

    /// Builds for a rig, and keeps what it takes to read the logs of that.
    pub fn images(&self, format: &MessageFormat) -> Result<Images> {
        let ended = self.run_cargo(format)?;
        let Ended { ref artifacts, ref packages, .. } = ended;
        if ended.finished.built != Some(true) {
            return Ok(Images { images: None, json: ended.log, warnings: Vec::new() });
        }
        let crates = artifacts.load_crates(packages)?;
        ensure!(has_product(&crates), Exit::NoData.because(NO_PRODUCT));
        let mut warnings = warnings(&crates);
        warnings.extend(unbuilt::note(
            self.workspace,
            true,
            artifacts,
            packages,
            &mut Run::default(),
        )?);
        let (images, provenance) = (Image::stamp_all(artifacts)?, self.provenance(&ended, &crates));
        let records = crates.into_iter().map(|one| (one.record, one.counts)).collect();
        let statements = self.options.statements;
        Built { images: images.clone(), records, provenance, statements }
            .save(&self.workspace.our_directory())?;
        Ok(Images { images: Some(images), json: ended.log, warnings })
    }

    fn run_cargo(&self, format: &MessageFormat) -> Result<Ended> {
        let Self { workspace, purpose, runner, per_test, .. } = *self;
        let config = &self.arguments.config();
        let targets =
            Targets::of(&self.arguments, config, &self.transports, runner == Runner::Rig)?;
        let added = targets.added.iter().map(|host| format!("--target={host}"));
        let arguments = &Arguments(added.chain(self.arguments.0.clone()).collect());
        let directory = workspace.our_directory().join("build");
        let _lock = lock(&directory)
            .with_context(|| format!("cannot write in `{}`", directory.display()))?;
        let session = self.session(&directory, config, &targets)?;
        let freshness = Freshness::check(directory.join("inputs.json"), &session.target())?;
        let trace = Trace::start(&session)?;
        let inbox = targets.may_send_lines().then(|| Inbox::new(&session.directory)).transpose()?;

        let mut artifacts = Artifacts::default();
        let (finished, log, commit) = thread::scope(|scope| {
            let (session, inbox) = (&session, inbox.as_ref().map(Inbox::path));
            if targets.transports.is_empty() {
                scope.spawn(|| {
                    instrument::prepare_runtime(session, &|| Compiler::of(config).command())
                });
            }
            let commit =
                scope.spawn(|| git::line(&session.workspace_root, &["rev-parse", "HEAD"]).ok());
            let cargo = Cargo {
                purpose,
                workspace,
                session,
                config,
                arguments,
                runner,
                per_test,
                format,
                inbox,
            };
            let (finished, log) = cargo.run(self.output, &mut artifacts)?;
            anyhow::Ok((finished, log, commit.join().ok().flatten()))
        })?;
        freshness.record(inputs::read_by(&artifacts, workspace, &session.directory))?;
        let packages = cargo::selected_packages(workspace, arguments, &artifacts.built)?;
        Ok(Ended { session, artifacts, finished, log, packages, commit, trace, inbox, _lock })
    }

    fn hits(&self, ended: &Ended, crates: &[Crate], warnings: &mut Vec<String>) -> Result<Hits> {
        let processes = ended.trace.processes(&ended.session)?;
        let (compilers, tests) = processes.into_iter().partition(Process::is_compiler);
        let mut hits = Hits::of(tests, &ended.artifacts);
        if let Some(inbox) = &ended.inbox {
            warnings.extend(inbox.credit(&ended.artifacts, crates, &mut hits)?);
        }
        expansions::credit(&mut hits, self.workspace, crates, compilers)?;
        let has_named_tests = hits.tests.iter().any(|test| test.name.is_some());
        ensure!(
            !(self.per_test && hits.isolated.is_empty() && has_named_tests),
            Exit::BadInput.because(NOT_ISOLATED)
        );
        Ok(hits)
    }

    /// How many tests ran, and whether any failed.
    fn tally(&self, finished: &Finished, artifacts: &Artifacts, hits: &Hits) -> (usize, bool) {
        match self.runner {
            Runner::Cargo | Runner::Rig => {
                let custom =
                    if self.arguments.run_no_test() { 0 } else { artifacts.custom_harnesses() };
                (finished.tests_run + custom, !finished.status.success())
            }
            Runner::Nextest => {
                (hits.isolated.len(), !matches!(finished.status.code(), Some(0 | NEXTEST_NO_TESTS)))
            }
        }
    }

    fn session(&self, directory: &Path, config: &Config, built_for: &Targets) -> Result<Session> {
        let toolchain = Compiler::of(config).version()?;
        let known =
            built_for.transports.iter().filter_map(|(name, it)| Some((name.clone(), (*it)?)));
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
            transports: known.collect(),
            resends_for_each_test: self.per_test && built_for.may_send_lines(),
            // From Rust 1.93 an allocator may ask for the current thread, so a probe in one may too.
            names_threads: toolchain.is_at_least(93) || !inputs::may_set_allocator(self.workspace),
            toolchain,
            needs_types: self.purpose == Purpose::Generating,
            tool: format!(
                "{} {} {:?}",
                env!("CARGO_PKG_VERSION"),
                program.len(),
                program.modified()?
            ),
            inner_wrapper: config.tool("rustc-workspace-wrapper"),
        })
    }

    fn provenance(&self, ended: &Ended, crates: &[Crate]) -> Provenance {
        let Ended { session, artifacts, packages, commit, .. } = ended;
        let measured =
            artifacts.built.iter().filter(|artifact| packages.contains(&artifact.package_id));
        let features = measured.flat_map(|artifact| {
            let package = &self.workspace.metadata[&artifact.package_id].name;
            artifact.features.iter().map(move |feature| format!("{package}/{feature}"))
        });
        let crossed = crates.iter().map(|one| &one.record).find(|record| record.target.is_some());
        let target = crossed.and_then(|record| record.target.as_deref());
        Provenance {
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            toolchain: session.toolchain.name().to_owned(),
            target: target.unwrap_or(session.toolchain.host()).to_owned(),
            transport: crossed.map(|record| record.transport).unwrap_or_default(),
            features: Vec::from_iter(features.collect::<BTreeSet<_>>()),
            arguments: self.arguments.0.clone(),
            commit: commit.clone(),
            only_marked: self.options.only_marked,
        }
    }
}

const NEXTEST_NO_TESTS: i32 = 4;

const NO_PRODUCT: &str = "nothing was measured: this run builds no library or binary of the \
    packages that it selects\nhelp: select the packages under test too, with `-p` or `--workspace`";

const NOT_ISOLATED: &str = "`--per-test` could not tell the tests apart\n\
    help: a `runner` must pass the environment on to the test";

fn silence(transport: Transport) -> String {
    format!(
        "tests ran, and no vector came back from them by the transport `{transport}`\n\
         help: choose with `--transport`: `file` needs this machine's files; `console` and \
         `semihosting` need a runner that passes on the device's standard error; `function` needs \
         one that passes on what your `mcdc_write` sends"
    )
}

fn has_product(crates: &[Crate]) -> bool {
    crates.iter().any(|one| one.counts && is_product(&one.target))
}

fn warnings(crates: &[Crate]) -> Vec<String> {
    let unprobed = |file: &String| {
        format!(
            "`{file}` seems to start cargo, and what that builds runs without probes: code that \
             only it runs is reported as never entered\n\
             help: run a binary as `env!(\"CARGO_BIN_EXE_<name>\")`, and expand a macro in an \
             integration test or a doctest"
        )
    };
    let records = crates.iter().map(|one| &one.record);
    let all = records
        .flat_map(|record| record.start_cargo.iter().map(unprobed).chain(record.warnings.clone()));
    Vec::from_iter(all.collect::<BTreeSet<_>>())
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
