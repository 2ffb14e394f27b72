//! One instrumented run of cargo, from start to finish.

use super::artifacts::{Artifacts, Crate, is_product};
use super::assemble::assemble;
use super::catalog::Catalog;
use super::freshness::Freshness;
use super::invoke::{Cargo, Output, Purpose, Runner};
use super::trace::{Process, Trace};
use super::witnesses::Hits;
use super::{expansions, inputs, unbuilt};
use crate::cargo::{self, Arguments, Compiler, Workspace, config::Config, output::Finished};
use crate::instrument::{self, Options, Session};
use anyhow::{Context, Result, ensure};
use cargo_metadata::PackageId;
use mcdc_run::{Provenance, Run};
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
    pub output: Output,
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
        let Self { workspace, ref arguments, runner, per_test, .. } = *self;
        let directory = workspace.our_directory().join("build");
        let _lock = lock(&directory)
            .with_context(|| format!("cannot write in `{}`", directory.display()))?;
        let config = &arguments.config();
        let session = &self.session(&directory, config)?;
        let freshness = Freshness::check(directory.join("inputs.json"), &session.target())?;
        let trace = Trace::start(session)?;

        let mut artifacts = Artifacts::default();
        let (finished, log, commit) = thread::scope(|scope| {
            if !arguments.has("--target") {
                scope.spawn(|| {
                    instrument::prepare_runtime(session, &|| Compiler::of(config).command())
                });
            }
            let commit =
                scope.spawn(|| git::line(&session.workspace_root, &["rev-parse", "HEAD"]).ok());
            let cargo = Cargo {
                purpose: self.purpose,
                workspace,
                session,
                config,
                arguments,
                runner,
                per_test,
            };
            let (finished, log) = cargo.run(self.output, &mut artifacts)?;
            anyhow::Ok((finished, log, commit.join().ok().flatten()))
        })?;
        freshness.record(inputs::read_by(&artifacts, workspace, &session.directory))?;
        let packages = cargo::selected_packages(workspace, arguments, &artifacts.built)?;
        if finished.built != Some(true) {
            return Ok(Measurement { artifacts, log, result: None, warnings: Vec::new() });
        }

        let crates = artifacts.load_crates(&packages)?;
        let hits = self.hits(trace, &artifacts, &crates)?;
        let mut warnings = warnings(&crates);
        let target = crates.iter().find_map(|one| one.record.target.clone());
        let has_product = crates.iter().any(|one| one.counts && is_product(&one.target));
        let catalog =
            Catalog::new(crates.into_iter().map(|one| (one.record, one.counts)).collect());
        let mut run = assemble(&catalog, &hits, per_test, self.options.statements);
        (run.tests_run, run.tests_failed) = self.tally(&finished, &artifacts, &hits);
        run.provenance = vec![self.provenance(session, &artifacts, &packages, target, commit)];
        let is_chosen = self.options.only_marked || unbuilt::are_targets_chosen(arguments);
        warnings.extend(unbuilt::note(workspace, is_chosen, &artifacts, &packages, &mut run)?);
        ensure!(
            has_product || run.tests_failed || !run.unmeasured.is_empty(),
            Exit::NoData.because(NO_PRODUCT)
        );
        Ok(Measurement { artifacts, log, result: Some((catalog, run)), warnings })
    }

    fn hits(&self, trace: Trace, artifacts: &Artifacts, crates: &[Crate]) -> Result<Hits> {
        let (compilers, tests) = trace.finish()?.into_iter().partition(Process::is_compiler);
        let mut hits = Hits::of(tests, &artifacts.built);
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
            Runner::Cargo => {
                let custom =
                    if self.arguments.run_no_test() { 0 } else { artifacts.custom_harnesses() };
                (finished.tests_run + custom, !finished.status.success())
            }
            Runner::Nextest => {
                (hits.isolated.len(), !matches!(finished.status.code(), Some(0 | NEXTEST_NO_TESTS)))
            }
        }
    }

    fn session(&self, directory: &Path, config: &Config) -> Result<Session> {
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
            toolchain: Compiler::of(config).version()?,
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

const NEXTEST_NO_TESTS: i32 = 4;

const NO_PRODUCT: &str = "nothing was measured: this run builds no library or binary of the \
    packages that it selects\nhelp: select the packages under test too, with `-p` or `--workspace`";

const NOT_ISOLATED: &str = "`--per-test` could not tell the tests apart\n\
    help: a `runner` must pass the environment on to the test";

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
