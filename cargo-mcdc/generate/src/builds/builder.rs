//! Builds a crate's unit tests: to read its types, to add the harness, and to try the new tests.

use super::appendix::{Appendices, MODULE};
use super::linker::Linker;
use super::probes::events_by_test;
use super::under_test::CrateUnderTest;
use super::unlinked::Unlinked;
use crate::goals::{Event, Goal};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Artifact;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use mcdc_coverage::Coverage;
use mcdc_measure::cargo::{CargoArguments, Compiler, Workspace, dep_info, with_call_sites};
use mcdc_measure::instrument::{Overlay, WrapperOptions, expansion_of, is_libtest};
use mcdc_measure::{Build, Catalog, Launch, Measurement, Purpose, Runner, TestOutput};
use mcdc_run::{MutantSet, Provenance, Transports};
use mcdc_settings::Settings;
use mcdc_source::outline::ElidedBodies;
use mcdc_source::{Unit, source_hash};
use mcdc_system::exit::Exit;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};
use tempfile::TempPath;

#[derive(Clone, Copy)]
pub struct Builds<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub coverage: &'a Coverage,
    pub subject: &'a CrateUnderTest<'a>,
    /// Keeps broken tests out of every build.
    pub overlay: &'a Overlay,
    /// The functions that earlier builds failed to link.
    pub unlinked: &'a RefCell<Unlinked>,
}

/// What a build of the existing tests shows.
pub struct ExistingTests {
    /// The files that hold their debug information.
    pub types: Vec<PathBuf>,
    /// The compilation of the unit tests.
    pub unit: Unit,
    /// The crate's text after every macro has been expanded.
    pub expanded: String,
    /// All that cargo compiled, the dependencies too.
    pub built: Vec<Artifact>,
}

pub struct BuiltHarness {
    /// A copy, which later builds leave alone.
    pub executable: TempPath,
    /// Empty unless the linker is Microsoft's.
    pub link_map: String,
    pub launch: Launch,
    pub catalog: Catalog,
    /// The variables that rustc read while it compiled the crate, with their values.
    pub compiled_in: BTreeMap<String, String>,
}

/// What was built, or else rustc's errors, grouped by the owner of the appended line that each is
/// in.
pub type BuildResult<T, LineOwner> = Result<Result<T, BTreeMap<LineOwner, Vec<Diagnostic>>>>;

impl Builds<'_> {
    /// For a part of the crate, integration tests that were not measured are not worth building.
    pub fn existing_tests(&self, is_for_part: bool) -> Result<ExistingTests> {
        let is_lib_only = |run: &Provenance| CargoArguments(run.arguments.clone()).is_lib_only();
        let wants_others = !is_for_part || !self.coverage.provenance.iter().all(is_lib_only);
        // A device's integration tests are not for the host.
        let has_tests = !self.coverage.is_from_device()
            && wants_others
            && self.subject.package.targets.iter().any(|it| it.is_test());
        // These tests never run, so they need no probes.
        let (linker, with_types) = (self.linker()?, self.with_types(None)?);
        let options = || WrapperOptions { expands: true, only_marked: true, ..with_types.clone() };
        let mut measurement = None;
        if has_tests {
            let all = self.build(options(), &["--tests", "--no-run"], Runner::Cargo)?;
            measurement = all.result.is_some().then_some(all);
        }
        let measurement =
            measurement.map_or_else(|| self.build(options(), &["--no-run"], Runner::Cargo), Ok)?;
        let own = self.executable(&measurement).with_context(|| self.failure(&measurement))?;
        let custom =
            format!("`{}` has `harness = false`, so it runs no unit tests", self.subject.name());
        ensure!(is_libtest(&own), Exit::BuildFailed.because(custom));
        let root = self.workspace.name_of(self.subject.target.src_path.as_ref());
        let units = measurement.result.iter().flat_map(|(_, run)| &run.units);
        let unit = Unit::by_crate(units.filter(|unit| unit.root == root)).pop();
        let built = &measurement.artifacts.built;
        let others = built.iter().filter(|artifact| artifact.target.is_test());
        let others =
            others.filter_map(|it| Some(linker.types_of(it.executable.as_ref()?.as_ref())));
        let libraries = built.iter().flat_map(|it| &it.filenames);
        let libraries = libraries.filter_map(|it| linker.types_of_library(it.as_ref()));
        // What was compiled without our flags has no such file.
        let others = others.chain(libraries).filter(|it| it.exists());
        Ok(ExistingTests {
            unit: unit.with_context(|| self.failure(&measurement))?,
            expanded: expansion_of(&own),
            built: built.clone(),
            types: others.chain([linker.types_of(&own)]).collect(),
        })
    }

    /// Builds debug information that has the answers to `queries`, and gives its file.
    pub fn ask<T: Copy + Ord>(
        &self,
        library: &Path,
        queries: &Appendices<'_, T>,
    ) -> BuildResult<PathBuf, T> {
        let options = WrapperOptions {
            full_paths: true,
            appendices: queries.texts(),
            elision: queries.elision(ElidedBodies::All),
            ..self.with_types(Some(library))?
        };
        let measurement = self.build_with_stubs(&options, &["--no-run"], Runner::Cargo)?;
        match self.executable(&measurement) {
            Some(executable) => Ok(Ok(self.linker()?.types_of(&executable))),
            None => self.blame(&measurement, queries).map(Err),
        }
    }

    pub fn harness<T: Copy + Ord>(
        &self,
        library: &Path,
        harness: &Appendices<'_, T>,
        is_optimised: bool,
    ) -> BuildResult<BuiltHarness, T> {
        let mut flags = vec![linking(library), format!("-Copt-level={}", u8::from(is_optimised))];
        let linker = self.linker()?;
        flags.extend(linker.flags_for_harness().iter().map(|&it| it.into()));
        let for_statics = linker.flags_for_statics(&self.workspace.our_directory())?;
        if !for_statics.is_empty() {
            match self.harness_with([flags.clone(), for_statics].concat(), harness) {
                // mold and gold refuse the script: https://github.com/rui314/mold/issues/243
                Err(error) if Exit::of(&error) == Exit::BuildFailed => {}
                other => return other,
            }
        }
        self.harness_with(flags, harness)
    }

    fn harness_with<T: Copy + Ord>(
        &self,
        mut rustc_arguments: Vec<String>,
        harness: &Appendices<'_, T>,
    ) -> BuildResult<BuiltHarness, T> {
        // Even if it is optimised, it has every check that the tests will have.
        let checks = ["-Cdebug-assertions=on", "-Coverflow-checks=on"];
        // Optimising across codegen units would double the time of the build.
        let flags = checks.into_iter().chain(["-Clto=off", "-Cdebuginfo=0", "-Cstrip=none"]);
        rustc_arguments.extend(flags.map(String::from));
        let options = WrapperOptions {
            taps: true,
            mutants: Goal::mutant_set(&self.subject.goals).max(MutantSet::Conditions),
            rustc_arguments,
            appendices: harness.texts(),
            elision: harness.elision(ElidedBodies::OfTests),
            is_one_off: true,
            ..self.options()
        };
        let measurement = self.build_with_stubs(&options, &[], Runner::Recorder)?;
        let Some(original) = self.executable(&measurement) else {
            return self.blame(&measurement, harness).map(Err);
        };
        let launch = Launch::find(&measurement.starts, &original)?;
        let inputs = fs::read_to_string(original.with_extension("d"))?;
        let variables = Vec::from_iter(dep_info::variables(&inputs));
        let variables = variables.iter().filter_map(|it| it.split_once('='));
        let compiled_in = variables
            .filter(|(name, _)| !name.starts_with("__MCDC_"))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        // The copy stands beside the original, where it finds the same shared libraries.
        let mut copy = tempfile::Builder::new();
        let copy = copy.suffix(env::consts::EXE_SUFFIX).tempfile_in(original.with_file_name(""))?;
        let executable = copy.into_temp_path();
        fs::copy(&original, &executable)?;
        let link_map = match self.linker()? {
            Linker::Microsoft => {
                fs::read(original.with_extension("map")).context("the linker wrote no map")?
            }
            _ => Vec::new(),
        };
        let link_map = String::from_utf8_lossy(&link_map).into();
        let catalog = measurement.result.map(|(catalog, _)| catalog).unwrap_or_default();
        Ok(Ok(BuiltHarness { executable, link_map, launch, catalog, compiled_in }))
    }

    /// Runs the appended tests, each in its own process, and then against the mutants among `goals`.
    /// Gives the events of those that pass.
    pub fn measure<T: Copy + Ord>(
        &self,
        tests: &Appendices<'_, T>,
        goals: &[Goal],
    ) -> BuildResult<BTreeMap<String, BTreeSet<Event>>, T> {
        let wanted = |goal: &Goal| Some((goal.site.key(self.coverage), goal.mutation?));
        let wanted = BTreeSet::from_iter(goals.iter().filter_map(wanted));
        let options = WrapperOptions {
            mutants: Goal::mutant_set(goals),
            appendices: tests.texts(),
            lints_appendices: true,
            elision: tests.elision(ElidedBodies::OfTests),
            rustc_arguments: vec!["-Cdebuginfo=0".into()],
            is_one_off: true,
            ..self.options()
        };
        // Backtraces are off in the harness and on here, so a test that passes does so either way.
        let backtraces = [
            "--config=env.RUST_LIB_BACKTRACE.value='1'",
            "--config=env.RUST_LIB_BACKTRACE.force=true",
        ];
        let mut measurement =
            self.build(options, &[&backtraces[..], &[MODULE]].concat(), Runner::Cargo)?;
        let Some((catalog, run)) = &mut measurement.result else {
            let unlinked = Unlinked::in_errors(errors(&measurement));
            ensure!(unlinked.0.is_empty(), unlinked);
            return self.blame(&measurement, tests).map(Err);
        };
        if let Some(mutants) = measurement.mutants {
            mutants.try_all(
                catalog,
                run,
                &|key, mutation| wanted.contains(&(key, mutation)),
                true,
            )?;
        }
        let verdicts = measurement.log.lines().filter_map(|line| line.strip_prefix("test "));
        let passed: BTreeSet<_> =
            verdicts.filter_map(|line| line.strip_suffix(" ... ok")).collect();
        let passing = events_by_test(run, self.coverage)
            .into_iter()
            .filter(|(test, _)| passed.contains(&**test));
        Ok(Ok(passing
            .filter_map(|(test, events)| Some((test.rsplit("::").next()?.into(), events)))
            .collect()))
    }

    fn options(&self) -> WrapperOptions {
        let only_marked = self.coverage.provenance.iter().any(|run| run.only_marked);
        let (enter, ignore) =
            (self.settings.macros.enter.clone(), self.settings.macros.ignore.clone());
        let strict = self.coverage.is_strict();
        let overlay = self.overlay.clone();
        WrapperOptions { only_marked, strict, enter, ignore, overlay, ..WrapperOptions::default() }
    }

    fn with_types(&self, library: Option<&Path>) -> Result<WrapperOptions> {
        let flags = ["-Cdebuginfo=2", "-Copt-level=0", "-Cstrip=none"];
        let flags = flags.iter().chain(self.linker()?.flags_for_types());
        let rustc_arguments = flags.map(|&it| it.into()).chain(library.map(linking)).collect();
        Ok(WrapperOptions { rustc_arguments, is_one_off: true, ..self.options() })
    }

    fn linker(&self) -> Result<Linker> {
        let arguments = CargoArguments(inherited(self.coverage)?);
        let (target, rustc) =
            (arguments.values("--target").pop(), Compiler::of(&arguments.config()));
        Ok(Linker::of(target.as_deref().unwrap_or(rustc.version()?.host())))
    }

    /// The executable of the crate's unit tests, if the build succeeded.
    fn executable(&self, measurement: &Measurement) -> Option<PathBuf> {
        let mut built = measurement.artifacts.built.iter().filter(|_| measurement.result.is_some());
        let own = built
            .find(|it| it.profile.test && it.target.src_path == self.subject.target.src_path)?;
        Some(own.executable.clone()?.into())
    }

    /// Builds again and again, each time with stubs for the functions that failed to link.
    fn build_with_stubs(
        &self,
        options: &WrapperOptions,
        more: &[&str],
        runner: Runner,
    ) -> Result<Measurement> {
        let edition = self.subject.target.edition.as_str().parse()?;
        loop {
            let (mut options, known) = (options.clone(), self.unlinked.borrow().clone());
            options.appendices[0].text += &known.stubs(edition);
            let measurement = self.build(options, more, runner)?;
            let lacking = Unlinked::in_errors(errors(&measurement)).0;
            if lacking.is_subset(&known.0) {
                return Ok(measurement);
            }
            self.unlinked.borrow_mut().0.extend(lacking);
        }
    }

    /// Builds the crate's unit tests with the features that were measured.
    fn build(&self, options: WrapperOptions, more: &[&str], runner: Runner) -> Result<Measurement> {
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
        // LTO would merge the units of the debug information, and slow every build.
        arguments.push("--config=profile.test.lto=false".into());
        arguments.extend(more.iter().map(|&it| it.into()));
        Build {
            workspace: self.workspace,
            purpose: Purpose::Generating,
            options,
            arguments: CargoArguments(arguments),
            runner,
            per_test: more.contains(&MODULE),
            cross_check: false,
            previews: None,
            transports: Transports::default(),
            verdict_words: self.settings.log.clone(),
            output: TestOutput::Captured,
        }
        .run()
    }

    /// Groups the build's errors by the owner of their line. Fails if none is in appended code.
    fn blame<T: Copy + Ord>(
        &self,
        measurement: &Measurement,
        appendices: &Appendices<'_, T>,
    ) -> Result<BTreeMap<T, Vec<Diagnostic>>> {
        let owner = |span: &DiagnosticSpan| appendices.owner(&span.file_name, span.line_start);
        let mut refused: BTreeMap<T, Vec<_>> = BTreeMap::new();
        for error in errors(measurement) {
            // An error that shows only once generic code is instantiated points here in a note.
            let (primary, others): (Vec<_>, Vec<_>) =
                error.spans.iter().partition(|it| it.is_primary);
            let spans = primary
                .into_iter()
                .chain(others)
                .chain(error.children.iter().flat_map(|note| &note.spans));
            if let Some(owner) = spans.flat_map(with_call_sites).find_map(owner) {
                refused.entry(owner).or_default().push(error.clone());
            }
        }
        ensure!(!refused.is_empty(), self.failure(measurement));
        Ok(refused)
    }

    fn failure(&self, measurement: &Measurement) -> mcdc_system::exit::ExitError {
        let errors: String =
            errors(measurement).filter_map(|error| error.rendered.as_deref()).take(3).collect();
        let log = if errors.is_empty() { &measurement.log } else { &errors };
        Exit::BuildFailed.because(format!(
            "cannot build the unit tests of `{}`\n{}",
            self.subject.name(),
            log.trim_end()
        ))
    }
}

fn errors(measurement: &Measurement) -> impl Iterator<Item = &Diagnostic> {
    measurement.artifacts.diagnostics.iter().filter(|it| it.level == DiagnosticLevel::Error)
}

fn linking(library: &Path) -> String {
    format!("--extern=mcdc_harness={}", library.display())
}

/// The measured run's arguments that these builds repeat. The profile is left out, since a
/// generated test must pass under plain `cargo test`. After a run on a device, the target is the
/// host.
fn inherited(coverage: &Coverage) -> Result<Vec<String>> {
    let measured = CargoArguments(
        coverage.provenance.first().map(|run| run.arguments.clone()).unwrap_or_default(),
    );
    let flags = ["--offline", "--locked", "--frozen"].into_iter().filter(|flag| measured.has(flag));
    let targets = match coverage.is_from_device() {
        true => vec![Compiler::of(&measured.config()).version()?.host().to_owned()],
        false => measured.values("--target"),
    };
    let targets = targets.into_iter().map(|target| format!("--target={target}"));
    let config = measured.values("--config").into_iter().map(|value| format!("--config={value}"));
    Ok(flags.map(String::from).chain(targets).chain(config).collect())
}

/// The library that the harness calls, built once for each toolchain.
pub fn harness_library(workspace: &Workspace, coverage: &Coverage) -> Result<PathBuf> {
    let arguments = CargoArguments(inherited(coverage)?);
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
        // With more units, the code would be optimised a second time across them.
        "-Ccodegen-units=1",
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
