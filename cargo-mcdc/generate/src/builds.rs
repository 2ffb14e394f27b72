//! The three builds of a crate: one for its types, one with the harness, and one with the tests.

use super::goals::Event;
use super::harness::{Appendix, Item};
use super::probes::events_by_test;
use super::source::Crate;
use super::under_test::CrateUnderTest;
use anyhow::{Context, Result, ensure};
use cargo_metadata::diagnostic::{DiagnosticLevel, DiagnosticSpan};
use mcdc_coverage::Coverage;
use mcdc_measure::cargo::{Arguments, Compiler, Workspace};
use mcdc_measure::instrument::{Options, is_libtest};
use mcdc_measure::{Build, Catalog, Measurement, Output, Purpose, Runner};
use mcdc_run::{Run, Transports};
use mcdc_settings::Settings;
use mcdc_source::source_hash;
use mcdc_system::exit::Exit;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, iter};
use tempfile::TempPath;

pub struct Builds<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub coverage: &'a Coverage,
    pub subject: &'a CrateUnderTest<'a>,
}

pub struct Built {
    /// A copy, which later builds leave alone.
    pub executable: TempPath,
    pub catalog: Catalog,
}

/// What was built, or else what rustc said of each owner of appended lines that it refused.
pub type Attempt<T, Owner> = Result<Result<T, BTreeMap<Owner, String>>>;

impl Builds<'_> {
    /// The test binaries, with every function in their debug information.
    pub fn survey(&self) -> Result<Vec<PathBuf>> {
        let unpacking = if cfg!(target_vendor = "apple") { "packed" } else { "off" };
        let plain = [
            "-Cdebuginfo=2",
            "-Copt-level=0",
            "-Cstrip=none",
            &format!("-Csplit-debuginfo={unpacking}"),
        ]
        .map(String::from);
        let with_dead_code = [&plain[..], &["-Clink-dead-code".into()]].concat();
        // A device's integration tests are not for the host.
        let has_tests = !self.coverage.is_from_device()
            && self.subject.package.targets.iter().any(|target| target.is_test());
        let targets = if has_tests { &["--tests", "--no-run"][..] } else { &["--no-run"] };
        let mut measurement = self.build(
            Options { rustc_arguments: with_dead_code, ..self.options() },
            targets,
            false,
        )?;
        if measurement.result.is_none() {
            // Dead code may mention a symbol that nothing defines.
            measurement = self.build(
                Options { rustc_arguments: plain.into(), ..self.options() },
                &["--no-run"],
                false,
            )?;
        }
        ensure!(measurement.result.is_some(), self.failure(&measurement));
        let tests = measurement.artifacts.built.iter().filter(|artifact| artifact.profile.test);
        let ours = tests.filter(|artifact| {
            artifact.target.is_test() || artifact.target == *self.subject.target
        });
        Ok(ours.filter_map(|artifact| Some(artifact.executable.clone()?.into())).collect())
    }

    pub fn harness(
        &self,
        library: &Path,
        krate: &Crate,
        appendices: &BTreeMap<usize, Appendix<Item>>,
    ) -> Attempt<Built, Item> {
        // Optimised, but with every check that the tests will have.
        let flags = [
            "-Copt-level=1",
            "-Cdebug-assertions=on",
            "-Coverflow-checks=on",
            "-Cdebuginfo=0",
            "--extern",
        ];
        let library = format!("mcdc_harness={}", library.display());
        let rustc_arguments = flags.map(String::from).into_iter().chain([library]).collect();
        let options = Options {
            taps: true,
            rustc_arguments,
            appendices: texts(krate, appendices),
            ..self.options()
        };
        let measurement = self.build(options, &["--no-run"], false)?;
        let mut tests = measurement.artifacts.built.iter().filter(|artifact| artifact.profile.test);
        let original = tests.find_map(|artifact| artifact.executable.clone());
        let (Some(original), true) = (original, measurement.result.is_some()) else {
            return self.blame(&measurement, krate, appendices).map(Err);
        };
        let custom =
            format!("`{}` has `harness = false`, so it runs no unit tests", self.subject.name());
        ensure!(is_libtest(original.as_std_path()), Exit::BuildFailed.because(custom));
        // Beside the original, where it finds the same libraries.
        let executable =
            tempfile::NamedTempFile::new_in(original.with_file_name(""))?.into_temp_path();
        fs::copy(original, &executable)?;
        Ok(Ok(Built {
            executable,
            catalog: measurement.result.map(|(catalog, _)| catalog).unwrap_or_default(),
        }))
    }

    /// Runs the tests in `module`, each in its own process. Gives the events of those that pass.
    pub fn measure(
        &self,
        krate: &Crate,
        appendices: &BTreeMap<usize, Appendix<usize>>,
        module: &str,
    ) -> Attempt<BTreeMap<String, BTreeSet<Event>>, usize> {
        let options = Options { appendices: texts(krate, appendices), ..self.options() };
        let measurement = self.build(options, &[module], true)?;
        let Some((_, run)) = &measurement.result else {
            return self.blame(&measurement, krate, appendices).map(Err);
        };
        let passed: BTreeSet<_> = measurement
            .log
            .lines()
            .filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"))
            .collect();
        let passing = events_by_test(run, self.coverage)
            .into_iter()
            .filter(|(test, _)| passed.contains(&**test));
        Ok(Ok(passing
            .filter_map(|(test, events)| Some((test.rsplit("::").next()?.into(), events)))
            .collect()))
    }

    fn options(&self) -> Options {
        let only_marked = self.coverage.provenance.iter().any(|run| run.only_marked);
        Options { only_marked, ..options(self.settings) }
    }

    /// Of the subject's unit tests, with the features that were measured.
    fn build(&self, options: Options, more: &[&str], per_test: bool) -> Result<Measurement> {
        let CrateUnderTest { package, target, .. } = self.subject;
        let features = self.coverage.provenance.iter().flat_map(|run| &run.features);
        let features: Vec<_> = features
            .filter_map(|it| it.strip_prefix(package.name.as_str())?.strip_prefix('/'))
            .collect();
        let mut arguments = vec![
            format!("--manifest-path={}", package.manifest_path),
            format!("--package={}@{}", package.name, package.version),
            if target.is_bin() { format!("--bin={}", target.name) } else { "--lib".into() },
            "--no-default-features".into(),
            format!("--features={}", features.join(",")),
        ];
        arguments.extend(inherited(self.coverage)?);
        arguments.extend(more.iter().map(|&it| it.into()));
        Build {
            workspace: self.workspace,
            purpose: Purpose::Generating,
            options,
            arguments: Arguments(arguments),
            runner: Runner::Cargo,
            per_test,
            transports: Transports::default(),
            output: Output::Captured,
        }
        .run()
    }

    /// It is an error if no error lies in a line that has an owner.
    fn blame<T: Copy + Ord>(
        &self,
        measurement: &Measurement,
        krate: &Crate,
        appendices: &BTreeMap<usize, Appendix<T>>,
    ) -> Result<BTreeMap<T, String>> {
        let owner = |span: &DiagnosticSpan| {
            let path = Path::new(&span.file_name);
            let file = krate.file_at(path.strip_prefix(self.workspace.root()).unwrap_or(path))?;
            let own_lines =
                self.coverage.sources.get(&krate.files[file].path)?.text.split('\n').count();
            *appendices.get(&file)?.lines.get(span.line_start.checked_sub(own_lines + 1)?)?
        };
        let mut refused = BTreeMap::new();
        for error in
            measurement.artifacts.diagnostics.iter().filter(|it| it.level == DiagnosticLevel::Error)
        {
            // An error that shows only once generic code is instantiated points here in a note.
            let spans =
                error.spans.iter().chain(error.children.iter().flat_map(|note| &note.spans));
            let mut call_sites = spans.flat_map(|span| {
                iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span))
            });
            if let Some(owner) = call_sites.find_map(owner) {
                refused.entry(owner).or_insert_with(|| error.message.clone());
            }
        }
        ensure!(!refused.is_empty(), self.failure(measurement));
        Ok(refused)
    }

    fn failure(&self, measurement: &Measurement) -> mcdc_system::exit::Failure {
        let errors = measurement
            .artifacts
            .diagnostics
            .iter()
            .filter(|it| it.level == DiagnosticLevel::Error);
        let errors: String = errors.filter_map(|error| error.rendered.as_deref()).take(3).collect();
        let log = if errors.is_empty() { &measurement.log } else { &errors };
        Exit::BuildFailed.because(format!(
            "cannot build the unit tests of `{}`\n{}",
            self.subject.name(),
            log.trim_end()
        ))
    }
}

fn texts<T>(krate: &Crate, appendices: &BTreeMap<usize, Appendix<T>>) -> BTreeMap<String, String> {
    appendices
        .iter()
        .map(|(&file, appendix)| (krate.files[file].path.clone(), appendix.text.clone()))
        .collect()
}

/// Of the measured run's arguments, those that choose neither packages nor tests. Its profile is
/// left out too: a generated test must pass under plain `cargo test`, with overflow checks.
/// After a run on a device, the target is the host.
fn inherited(coverage: &Coverage) -> Result<Vec<String>> {
    let measured =
        Arguments(coverage.provenance.first().map(|run| run.arguments.clone()).unwrap_or_default());
    let flags = ["--offline", "--locked", "--frozen"].into_iter().filter(|flag| measured.has(flag));
    let targets = match coverage.is_from_device() {
        true => vec![Compiler::of(&measured.config()).version()?.host().to_owned()],
        false => measured.values("--target"),
    };
    let targets = targets.into_iter().map(|target| format!("--target={target}"));
    let config = measured.values("--config").into_iter().map(|value| format!("--config={value}"));
    Ok(flags.map(String::from).chain(targets).chain(config).collect())
}

fn options(settings: &Settings) -> Options {
    let (enter, ignore) = (settings.macros.enter.clone(), settings.macros.ignore.clone());
    Options { only_marked: settings.only_marked, enter, ignore, ..Options::default() }
}

/// Measures the existing tests, and keeps that as the last run.
pub fn measure_afresh(
    workspace: &Workspace,
    settings: &Settings,
    arguments: Arguments,
    transports: Transports,
) -> Result<()> {
    Run::forget_last(&workspace.our_directory())?;
    let build = Build {
        workspace,
        purpose: Purpose::Measuring,
        options: Options { statements: settings.statements, ..options(settings) },
        arguments,
        runner: Runner::Cargo,
        per_test: settings.per_test,
        transports,
        output: Output::Stderr,
    };
    let (_, run) =
        build.run()?.result.context(Exit::BuildFailed.because("the tests do not build"))?;
    run.save_as_last(&workspace.our_directory())
}

/// The library that the harness calls, built once for each toolchain.
pub fn harness_library(workspace: &Workspace, coverage: &Coverage) -> Result<PathBuf> {
    let arguments = Arguments(inherited(coverage)?);
    let rustc = Compiler::of(&arguments.config());
    let target: Vec<_> =
        arguments.0.into_iter().filter(|flag| flag.starts_with("--target=")).collect();
    let version = rustc.version()?;
    let key = source_hash(&format!("{version:?} {target:?} {:?}", mcdc_harness::SOURCES));
    let library = workspace.our_directory().join(format!("libmcdc_harness-{}.rlib", &key[..16]));
    if library.exists() {
        return Ok(library);
    }
    let scratch = tempfile::tempdir_in(workspace.our_directory())?;
    for (name, text) in mcdc_harness::SOURCES {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)?;
    }
    let mut command = rustc.command();
    command.arg(scratch.path().join("lib.rs")).arg("--out-dir").arg(scratch.path()).args(target);
    command.args([
        "--crate-name=mcdc_harness",
        "--crate-type=rlib",
        "--edition=2021",
        "--cap-lints=allow",
        "-Copt-level=2",
    ]);
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "cannot build the harness library\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    fs::rename(scratch.path().join("libmcdc_harness.rlib"), &library)?;
    Ok(library)
}
