//! `cargo mcdc suggest`: the vectors that the last run lacks, with inputs that produce them.

use super::cases::CaseOutputs;
use super::verdict::last_coverage;
use crate::cargo::Workspace;
use crate::coverage::{Coverage, Decision, advisor};
use crate::exit::Exit;
use crate::logic::Criterion;
use crate::report::{CombinedFunction, CombinedSuggestions, Suggestions};
use crate::settings::Settings;
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Suggest {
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
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    outputs: CaseOutputs,
}

impl Suggest {
    pub fn run(self) -> Result<Exit> {
        let workspace = Workspace::find(self.manifest_path.as_deref())?;
        let mut coverage = last_coverage(&workspace, &Settings::load(&workspace)?, self.criterion)?;
        let sources = coverage.sources.clone();
        let mut advisor = advisor(&sources, &coverage);
        if let Some(place) = &self.place {
            narrow(&mut coverage, workspace.root(), place, self.combined)?;
        }
        let Coverage { criterion, mut decisions, .. } = coverage;
        for decision in &mut decisions {
            decision.take_advice(advisor.advise(&decision.request(criterion), self.fill));
        }
        let is_notable =
            |decision: &Decision| decision.has_gaps() || !decision.advice.warnings.is_empty();
        if !self.combined {
            let decisions = decisions.iter().filter(|decision| is_notable(decision)).collect();
            return self.outputs.write(&Suggestions { criterion, decisions });
        }
        let functions = decisions.chunk_by(share_function).filter(|all| all.iter().any(is_notable));
        let functions = functions.map(|decisions| {
            let requests: Vec<_> = decisions.iter().map(|one| one.request(criterion)).collect();
            CombinedFunction { decisions, cases: advisor.combine(&requests, self.fill) }
        });
        self.outputs.write(&CombinedSuggestions { criterion, functions: functions.collect() })
    }
}

fn share_function(one: &Decision, other: &Decision) -> bool {
    one.file == other.file && one.site.function == other.site.function
}

/// Keeps the decisions at `place`, or if there are none at its line, those of its function.
fn narrow(coverage: &mut Coverage, root: &Path, place: &str, whole_function: bool) -> Result<()> {
    let (mut name, mut line) = (place, None);
    // A column, as reports print one, is dropped.
    while let Some((before, Ok(number))) =
        name.rsplit_once(':').map(|(before, after)| (before, after.parse::<usize>()))
    {
        (name, line) = (before, Some(number));
    }
    let from_here = Path::new(name).canonicalize().ok().zip(root.canonicalize().ok());
    let from_here =
        from_here.and_then(|(path, root)| Some(path.strip_prefix(root).ok()?.to_owned()));
    let path = from_here.unwrap_or_else(|| name.into());
    let is_named = |file: &str| Path::new(file).starts_with(&path);
    if !coverage.sources.keys().any(|file| is_named(file)) {
        return Err(Exit::BadInput
            .because(format!("the last run measured no file at `{name}`"))
            .into());
    }
    coverage.decisions.retain(|decision| is_named(&decision.file));
    let Some(line) = line else { return Ok(()) };
    let at_line = |decision: &Decision| decision.site.extent.lines().contains(&line);
    let functions = coverage.functions.iter().filter(|one| is_named(&one.file));
    let function =
        functions.map(|one| one.site.extent).rfind(|extent| extent.lines().contains(&line));
    match function.filter(|_| whole_function || !coverage.decisions.iter().any(at_line)) {
        Some(function) => {
            coverage.decisions.retain(|decision| function.contains(decision.site.extent))
        }
        None => coverage.decisions.retain(at_line),
    }
    if coverage.decisions.is_empty() {
        return Err(Exit::BadInput
            .because(format!("there is no measured decision at `{name}:{line}`"))
            .into());
    }
    Ok(())
}
