//! `cargo mcdc justify`: writes the comment that says why a gap stays open.

use super::full_run::doubts_about;
use super::printing::{print, warn};
use super::verdict::ensure_mode;
use anyhow::{Context, Result, ensure};
use mcdc_coverage::{Coverage, GapPlace, Insertion, NewComments};
use mcdc_logic::Criterion;
use mcdc_measure::cargo::Workspace;
use mcdc_run::Evidence;
use mcdc_settings::Settings;
use mcdc_source::source_hash;
use mcdc_system::{exit::Exit, files};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(
    after_help = "It works from the last run, which stays fresh: `cargo mcdc report` shows the result."
)]
pub struct JustifyCommand {
    /// The condition at this place, or with no column, every gap on this line
    #[arg(value_name = "FILE:LINE[:COLUMN]", required = true, value_parser = place)]
    places: Vec<GapPlace>,
    /// Why no test can close the gap
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// The form of MC/DC to apply [default: masking]
    #[arg(long, value_name = "FORM")]
    criterion: Option<Criterion>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

fn place(text: &str) -> Result<GapPlace> {
    fn split(text: &str) -> Option<(&str, usize)> {
        text.rsplit_once(':').and_then(|(before, after)| Some((before, after.parse().ok()?)))
    }
    let (before, last) = split(text).context("expected a file and a line, as in src/lib.rs:12")?;
    let (file, line, column) =
        split(before).map_or((before, last, None), |(file, line)| (file, line, Some(last)));
    Ok(GapPlace { file: file.into(), line, column })
}

impl JustifyCommand {
    pub fn run(mut self) -> Result<Exit> {
        let workspace = Workspace::find(self.manifest_path.as_deref())?;
        let settings = Settings::load(workspace.root())?;
        let _lock = files::lock_sources(&workspace.our_directory())?;
        let evidence = super::evidence::load(&workspace, &settings, &[])?;
        ensure_mode(&settings, &evidence)?;
        let (criterion, exemptions) =
            (self.criterion.unwrap_or(settings.criterion), settings.excuses());
        let judge = |evidence: &Evidence| Coverage::new(evidence.clone(), criterion, &exemptions);
        warn(&doubts_about(&judge(&evidence)?))?;
        // Reports name a file from the workspace's root, and a shell from the current directory.
        for GapPlace { file, .. } in
            self.places.iter_mut().filter(|it| Path::new(&it.file).exists())
        {
            *file = workspace.name_of(Path::new(file));
        }

        let hashes = evidence.run.sources.clone();
        let comments =
            NewComments::new(evidence, judge, &exemptions.rules, &self.places, &self.reason)?;
        for file in comments.insertions.keys() {
            let is_built =
                workspace.root().join(file).starts_with(&workspace.metadata.target_directory);
            let message = format!("`{file}` is written by a build, and would lose the comment");
            ensure!(!is_built, Exit::BadInput.because(message));
        }
        for (file, insertions) in &comments.insertions {
            write(&workspace.root().join(file), &hashes[file], insertions)
                .context(Exit::BadInput.because(format!("cannot add a comment to `{file}`")))?;
            let own = comments.subjects.iter().filter(|(subject, _)| subject.file == *file);
            print(false, |out| {
                own.clone().try_for_each(|(subject, at)| {
                    writeln!(
                        out,
                        "Justified `{}`, now at {file}:{}:{}.",
                        subject.text, at.line, at.column
                    )
                })
            })?;
        }
        Ok(Exit::Passed)
    }
}

fn write(path: &Path, hash: &str, insertions: &[Insertion]) -> Result<()> {
    let add = |text: String| {
        ensure!(source_hash(&text) == hash, "it has just changed");
        let ending = files::line_ending(&text);
        Ok(insertions.iter().fold(text, |text, it| it.apply(&text, ending)))
    };
    files::edit(path, add).map(drop)
}
