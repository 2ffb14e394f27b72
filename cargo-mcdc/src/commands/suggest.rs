//! `cargo mcdc suggest`: the vectors that the last run lacks, with inputs that produce them.

use super::cases::CaseOutputs;
use super::full_run::doubts_about;
use super::printing::{print, warn};
use super::verdict::last_coverage;
use anyhow::Result;
use mcdc_coverage::{Coverage, Decision, Location, Verdict};
use mcdc_logic::Criterion;
use mcdc_measure::cargo::Workspace;
use mcdc_report::{CombinedFunction, CombinedSuggestions, ExpansionGroup, Suggestions};
use mcdc_settings::Settings;
use mcdc_solve::{AdviceTable, Advisor};
use mcdc_system::exit::Exit;
use mcdc_system::paths::canonical;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct SuggestCommand {
    /// Only this file or directory, or only the decisions at this line
    #[arg(value_name = "FILE[:LINE]")]
    place: Option<String>,
    /// Merge the cases of each function's decisions into one table
    #[arg(long)]
    combined: bool,
    /// Also choose the inputs that a case leaves free, so that their conditions have this value
    #[arg(long, value_name = "BOOL")]
    fill: Option<bool>,
    /// The form of MC/DC to reach [default: masking]
    #[arg(long, value_name = "FORM")]
    criterion: Option<Criterion>,
    /// Refuse a run that was not made with `--strict`
    #[arg(long)]
    strict: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    outputs: CaseOutputs,
}

impl SuggestCommand {
    pub fn run(self) -> Result<Exit> {
        let workspace = Workspace::find(self.manifest_path.as_deref())?;
        let mut settings = Settings::load(workspace.root())?;
        settings.strict |= self.strict;
        let coverage = last_coverage(&workspace, &settings, self.criterion)?;
        warn(&doubts_about(&coverage))?;
        let (criterion, mut decisions) = (coverage.criterion, coverage.decisions.clone());
        if let Some(place) = &self.place {
            narrow(&mut decisions, &coverage, workspace.root(), place, self.combined)?;
        }
        let advice = &AdviceTable::new(&coverage, &Vec::from_iter(&decisions), self.fill);
        advice
            .warnings()
            .try_for_each(|text| print(true, |out| writeln!(out, "warning: {text}")))?;
        let is_notable = |one: &Decision| one.has_gaps() || !advice.of(one).warnings.is_empty();
        if !self.combined {
            let decisions = decisions.iter().filter(|decision| is_notable(decision)).collect();
            return self.outputs.write(&Suggestions { coverage: &coverage, decisions, advice });
        }
        let mut advisor = Advisor::new(&coverage);
        let functions = decisions.chunk_by(Decision::shares_function);
        let functions = functions.filter(|all| advice.has(&all[0]) && all.iter().any(is_notable));
        let functions = functions.map(|all| {
            let decisions = ExpansionGroup::group(all, &Verdict::default());
            let firsts = Vec::from_iter(decisions.iter().map(|it| it.first));
            let cases = advisor.combine(&firsts, self.fill);
            CombinedFunction { decisions, coverage: &coverage, advice, cases }
        });
        self.outputs.write(&CombinedSuggestions { criterion, functions: functions.collect() })
    }
}

/// Keeps the decisions at `place`, or if there are none at its line, those of its function.
fn narrow(
    decisions: &mut Vec<Decision>,
    coverage: &Coverage,
    root: &Path,
    place: &str,
    whole_function: bool,
) -> Result<()> {
    let (mut name, mut line) = (place, None);
    // Reports print `FILE:LINE:COLUMN`, so a column is accepted and ignored.
    while let Some((before, Ok(number))) =
        name.rsplit_once(':').map(|(before, after)| (before, after.parse::<usize>()))
    {
        (name, line) = (before, Some(number));
    }
    let from_here = canonical(Path::new(name)).ok().zip(canonical(root).ok());
    let from_here =
        from_here.and_then(|(path, root)| Some(path.strip_prefix(root).ok()?.to_owned()));
    let path = from_here.unwrap_or_else(|| name.into());
    let is_named = |file: &str| Path::new(file).starts_with(&path);
    if !coverage.sources.keys().any(|file| is_named(file)) {
        return Err(Exit::BadInput
            .because(format!("the last run measured no file at `{name}`"))
            .into());
    }
    decisions.retain(|decision| decision.location().files().any(is_named));
    let Some(line) = line else { return Ok(()) };
    let at_line = |decision: &Decision| {
        decision.location().places().any(|(file, it)| is_named(file) && it.lines().contains(&line))
    };
    let functions = coverage.functions.iter().filter(|one| is_named(&one.file));
    let mut functions = functions.map(|one| Location::written(&one.file, one.site.extent));
    let function = functions.rfind(|it| it.extent.lines().contains(&line));
    match function.filter(|_| whole_function || !decisions.iter().any(at_line)) {
        Some(function) => decisions.retain(|decision| function.contains(decision.location())),
        None => decisions.retain(at_line),
    }
    if decisions.is_empty() {
        return Err(Exit::BadInput
            .because(format!("there is no measured decision at `{name}:{line}`"))
            .into());
    }
    Ok(())
}
