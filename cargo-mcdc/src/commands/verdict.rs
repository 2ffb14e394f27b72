//! What `test`, `nextest` and `report` share: gates a run, writes the reports, and picks the exit code.

use super::changes::changes_since;
use super::measuring::MutantChoice;
use super::paths::{files_under, name_in};
use super::printing::print;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use mcdc_coverage::{
    Baseline, Coverage, Decision, Gate, History, Level, MutantScope, RequirementList, TagSyntax,
    Threshold, Verdict,
};
use mcdc_logic::Criterion;
use mcdc_measure::cargo::Workspace;
use mcdc_report as report;
use mcdc_report::{Outputs, ReportInput, Show};
use mcdc_run::{Evidence, MutantSet, Outcome};
use mcdc_settings::Settings;
use mcdc_solve::{AdviceTable, Prefetch};
use mcdc_system::{exit::Exit, interrupt};
use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::mpsc::Sender;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Gate")]
pub struct ReportArgs {
    /// The form of MC/DC to apply [default: masking]
    #[arg(long, value_name = "FORM")]
    criterion: Option<Criterion>,
    /// Fail below this percentage [default: 100]
    ///
    /// A bare number is for MC/DC. Repeat the flag for other levels: function, statement, decision,
    /// condition, traced or mutants, as in `--fail-under function=100`.
    #[arg(long, value_name = "[LEVEL=]PERCENT", value_parser = threshold)]
    fail_under: Vec<(Level, Threshold)>,
    /// Leave out mutants and their thresholds, whatever the settings say
    #[arg(long)]
    no_mutants: bool,
    /// Gate only the gaps that this baseline does not hold
    #[arg(long, value_name = "FILE", value_parser = file)]
    baseline: Option<PathBuf>,
    /// Write the present gaps as a baseline
    #[arg(long, value_name = "FILE", value_parser = file)]
    save_baseline: Option<PathBuf>,
    /// Gate and mutate only the code that changed since this git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Gate, mutate and show only this file or directory; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "save_baseline")]
    only: Vec<PathBuf>,
    /// Give coverage by the requirements in this CSV export; implies --per-test
    #[arg(long, value_name = "FILE", value_parser = file)]
    requirements: Option<PathBuf>,
    /// Save what was observed, for `report --run` to merge
    #[arg(long, value_name = "FILE", value_parser = file)]
    save_run: Option<PathBuf>,
    /// How much to print
    #[arg(long, value_name = "WHAT", value_enum, default_value_t)]
    show: Show,
    #[command(flatten)]
    outputs: Outputs,
}

fn threshold(text: &str) -> Result<(Level, Threshold)> {
    let (level, percent) = text.split_once('=').unwrap_or((Level::Mcdc.key(), text));
    let level = Level::from_str(level, true).ok().with_context(|| {
        format!("expected one of the levels {}", Level::ALL.map(Level::key).join(", "))
    })?;
    Ok((level, percent.parse()?))
}

fn file(text: &str) -> Result<PathBuf> {
    ensure!(!matches!(text, "" | "-"), "expected the name of a file");
    Ok(text.into())
}

/// What the gate reads besides the run: thresholds, a baseline, requirements and git's history.
pub struct GateInputs {
    gate: Gate,
    list: Option<RequirementList>,
    history: Option<History>,
    prefetch: Option<Prefetch>,
}

impl GateInputs {
    /// Call this before a build, so that the solver can work meanwhile.
    pub fn with_prefetch(self, workspace: &Workspace, args: &ReportArgs) -> Self {
        let start = || Prefetch::start(workspace.root(), &workspace.our_directory());
        Self { prefetch: if args.outputs.show_advice() { None } else { start() }, ..self }
    }

    pub fn previews(&self) -> Option<&Sender<PathBuf>> {
        Some(&self.prefetch.as_ref()?.previews)
    }
}

impl ReportArgs {
    /// Call this before a build, so that the user does not wait to hear of a bad file or revision.
    pub fn gate_inputs(
        &self,
        workspace: &Workspace,
        settings: &Settings,
        strict: bool,
    ) -> Result<GateInputs> {
        let gate = self.gate(workspace, settings, strict)?;
        let list = self.requirements(workspace, settings, &gate)?;
        let history =
            self.since.as_ref().map(|it| History::since(it, workspace.root())).transpose()?;
        Ok(GateInputs { gate, list, history, prefetch: None })
    }

    /// Whether a flag sets a threshold on `level`, which must then be measured.
    pub fn needs(&self, level: Level) -> bool {
        self.fail_under.iter().any(|(other, _)| *other == level)
    }

    pub fn wanted_mutants(&self, settings: &Settings) -> MutantSet {
        let least =
            if self.needs(Level::Mutants) { MutantSet::Conditions } else { MutantSet::None };
        if self.no_mutants { least } else { least.max(settings.mutants) }
    }

    /// Whether the user has given `--fail-under 0`.
    pub fn waives_gate(&self) -> bool {
        let last = self.fail_under.iter().rfind(|(level, _)| *level == Level::Mcdc);
        last.is_some_and(|(_, threshold)| {
            "0".parse().is_ok_and(|zero: Threshold| zero == *threshold)
        })
    }

    pub fn write_build_failure(&self, messages: &[u8]) -> Result<()> {
        self.outputs.write_build_failure(messages)
    }

    pub fn mutant_choice<'a>(&'a self, inputs: &'a GateInputs, is_fresh: bool) -> MutantChoice<'a> {
        let since = inputs.history.as_ref().filter(|_| !self.judges_old_code(&inputs.gate));
        MutantChoice { only: &self.only, since, is_fresh }
    }

    /// Whether a baseline needs the mutants outside `--since` too.
    fn judges_old_code(&self, gate: &Gate) -> bool {
        gate.baseline.is_some() || self.save_baseline.is_some()
    }

    pub fn names_requirements(&self) -> bool {
        self.requirements.is_some()
    }

    /// Whether a report goes to standard output, so that nothing else may.
    pub fn takes_stdout(&self) -> bool {
        self.outputs.takes_stdout()
    }

    fn criterion(&self, settings: &Settings) -> Criterion {
        self.criterion.unwrap_or(settings.criterion)
    }

    fn gate(&self, workspace: &Workspace, settings: &Settings, strict: bool) -> Result<Gate> {
        self.outputs.check()?;
        let mut policy = settings.policy();
        if self.no_mutants {
            policy.drop(Level::Mutants);
        }
        for &(level, threshold) in &self.fail_under {
            policy.override_level(level, threshold);
        }
        // The settings may name a baseline that is about to be written, for the first time or in
        // place of a bad one.
        let usual = settings.baseline.as_ref().filter(|_| self.save_baseline.is_none());
        let baseline = self.baseline.clone().or(usual.map(|path| workspace.root().join(path)));
        let baseline = baseline.map(|path| {
            Baseline::load(&path, self.criterion(settings))?.ensure_same_strictness(strict, &path)
        });
        let only = self.only.iter().map(|path| name_in(workspace, path)).collect::<Result<_>>()?;
        Ok(Gate { policy, baseline: baseline.transpose()?, changes: None, only })
    }

    fn requirements(
        &self,
        workspace: &Workspace,
        settings: &Settings,
        gate: &Gate,
    ) -> Result<Option<RequirementList>> {
        let usual = settings.requirements.file.as_ref().map(|path| workspace.root().join(path));
        let Some(path) = self.requirements.clone().or(usual) else {
            let message = "there is a threshold on `traced`, but no list of requirements\n\
                           help: name one with `--requirements FILE`";
            ensure!(!gate.policy.has_threshold(Level::Traced), Exit::BadInput.because(message));
            return Ok(None);
        };
        let name = workspace.name_of(&std::path::absolute(&path)?);
        RequirementList::load(&path, &name, &settings.requirements.column).map(Some)
    }

    /// Asks the solver only about the gaps that are about to be shown.
    fn advice(
        &self,
        workspace: &Workspace,
        whole: &Coverage,
        shown: &Coverage,
        verdict: &Verdict,
        prefetch: Option<Prefetch>,
    ) -> AdviceTable {
        let on_screen = self.show.decisions(shown, verdict).0.into_iter().flat_map(|it| it.all);
        let (on_screen, directory) = (with_gaps(on_screen), workspace.our_directory());
        if !self.outputs.show_advice() {
            return AdviceTable::cached_in(&directory, whole, &on_screen, prefetch);
        }
        let advice = AdviceTable::new(whole, &with_gaps(shown.decisions.iter()), None);
        advice.keep_in(&directory, whole, &on_screen);
        advice
    }
}

/// In the order of the source.
fn with_gaps<'a>(decisions: impl Iterator<Item = &'a Decision>) -> Vec<&'a Decision> {
    let mut open = Vec::from_iter(decisions.filter(|one| one.has_gaps()));
    open.sort_by_key(|one| (&one.file, one.site.extent));
    open
}

/// Gates the run, and reports on the files under `paths`, or on all that it gates if there are none.
pub fn conclude(
    workspace: &Workspace,
    settings: &Settings,
    args: &ReportArgs,
    loaded: Option<GateInputs>,
    mut evidence: Evidence,
    paths: &[PathBuf],
) -> Result<Exit> {
    let run_saved = args.save_run.iter().try_for_each(|path| evidence.run.save(path));
    ensure_mode(settings, &evidence)?;
    let load = || args.gate_inputs(workspace, settings, evidence.run.is_strict());
    let GateInputs { mut gate, list, history, prefetch } = loaded.map_or_else(load, Ok)?;
    let optional = [
        (Level::Statement, "statements", evidence.run.statements.is_some()),
        (Level::Mutants, "mutants", evidence.run.has_mutants),
        (Level::Mutants, "mutants=all", evidence.run.mutant_set() >= settings.mutants),
    ];
    for (level, name, is_measured) in optional {
        let message = format!(
            "there is a threshold on {name}, but not every run measured them\n\
             help: run the tests with `--{name}`"
        );
        ensure!(is_measured || !gate.policy.has_threshold(level), Exit::NoData.because(message));
    }
    prefetch.iter().for_each(|it| it.share_outlines(&mut evidence.sources));
    let mut coverage = coverage_of(evidence, args.criterion(settings), settings)?;
    coverage.recall_search(&workspace.our_directory());
    let gated_files = files_under(&args.only, workspace, &coverage)?;
    let files = files_under(paths, workspace, &coverage)?;
    let mut warnings = unmatched_globs(settings, &coverage);
    warnings.extend(without_verdict(&coverage));
    if let Some(list) = &list {
        let spelling = settings.requirements.tags.clone().unwrap_or_else(TagSyntax::ours);
        warnings.extend(coverage.trace(workspace.root(), list, &spelling)?);
    }
    gate.changes = changes_since(history.as_ref(), workspace, &coverage, gate.baseline.as_ref())?;
    let changes = gate.changes.as_ref().filter(|_| !args.judges_old_code(&gate));
    coverage.skip_mutants_outside(MutantScope { files: &gated_files, changes });
    let on_mutants = AdviceTable::for_missed_mutants(&mut coverage);
    let mut shown = Cow::Borrowed(&coverage);
    if !args.only.is_empty() {
        shown.to_mut().narrow(&gated_files, gate.only.clone());
    }
    let verdict = gate.judge(&shown);

    let mut baseline_saved = Ok(());
    if let Some(path) = &args.save_baseline {
        if matches!(verdict.exit(), Exit::Passed | Exit::GateFailed) && !interrupt::is_requested() {
            baseline_saved = Baseline::save(&coverage, path);
        } else {
            warnings.push("the baseline was not saved, since this run is no evidence".into());
        }
    }

    if !paths.is_empty() {
        shown
            .to_mut()
            .narrow(&files, paths.iter().map(|path| path.display().to_string()).collect());
    }
    let advice = args.advice(workspace, &coverage, &shown, &verdict, prefetch).with(on_mutants);
    warnings.extend(advice.warnings());
    let packages = &workspace.metadata.packages;
    let results =
        ReportInput { packages, ..ReportInput::new(workspace.root(), &shown, &verdict, &advice) };
    let reports_written = args.outputs.write(&results);
    let saved = args.save_run.iter().chain(&args.save_baseline).cloned();
    workspace.directory().add_reports(args.outputs.paths().chain(saved));
    print(args.takes_stdout(), |out| report::terminal::write(&results, args.show, &warnings, out))?;
    // A file that cannot be written stops none of the others.
    run_saved.and(baseline_saved).and(reports_written).map(|()| verdict.exit())
}

/// The coverage of the last run. It is an error if the sources have changed since.
pub fn last_coverage(
    workspace: &Workspace,
    settings: &Settings,
    criterion: Option<Criterion>,
) -> Result<Coverage> {
    let criterion = criterion.unwrap_or(settings.criterion);
    let evidence = super::evidence::load(workspace, settings, &[])?;
    ensure_mode(settings, &evidence)?;
    coverage_of(evidence, criterion, settings)
}

pub fn coverage_of(
    evidence: Evidence,
    criterion: Criterion,
    settings: &Settings,
) -> Result<Coverage> {
    Coverage::with_proofs(evidence, criterion, &settings.excuses(), AdviceTable::proofs)
}

pub fn ensure_mode(settings: &Settings, evidence: &Evidence) -> Result<()> {
    let message = "the strict reading is asked for, but this run had the default one\n\
                   help: run the tests with `--strict`";
    ensure!(evidence.run.is_strict() || !settings.strict, Exit::NoData.because(message));
    Ok(())
}

/// A misspelt glob would quietly free safety code from its threshold. It is no error, since a run
/// may be of some packages only.
fn unmatched_globs(settings: &Settings, coverage: &Coverage) -> Vec<String> {
    let by_path = settings.path.iter().map(|rule| &rule.files);
    let all = by_path.chain(settings.exclude.iter().map(|rule| &rule.files));
    let unmatched = all.flat_map(|globs| globs.unmatched(coverage.sources.keys()));
    unmatched.map(|glob| format!("`{glob}` in mcdc.toml matches no measured file")).collect()
}

fn without_verdict(coverage: &Coverage) -> impl Iterator<Item = String> {
    let results = coverage.results.iter().filter(|it| it.test.name.is_none());
    results.filter(|it| it.outcome == Outcome::Unknown).map(|it| {
        format!(
            "a log of `{}` gave no verdict after its last vector, so it verifies no requirement\n\
             help: give the rig's own words as `passed` and `failed` under `[log]` in mcdc.toml",
            it.test
        )
    })
}
