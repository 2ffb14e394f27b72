//! Runs on disk: the last one, and those that the user saved.

use crate::checkout::Checkout;
use crate::{Decision, Mutant, Mutation, Outcome, Project, Provenance, Run, Witnesses};
use anyhow::{Context, Result, ensure};
use mcdc_logic::Vector;
use mcdc_source::{Extent, Source};
use mcdc_system::exit::Exit;
use mcdc_system::stored::{StoredFormat, content};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(super) const FORMAT: StoredFormat<Run> = StoredFormat {
    noun: "saved run",
    readers: &[|text| Ok(Run { is_format_1: true, ..of_format_2(text)? }), of_format_2, content],
    exit: Exit::NoData,
    remedy: "run the tests again with this version of cargo-mcdc",
};

/// Reads format 2, whose releases recorded secrets, and trusted an exit code of 0 over a failed test.
fn of_format_2(text: &str) -> serde_json::Result<Run> {
    let mut run: Run = content(text)?;
    run.provenance.iter_mut().for_each(Provenance::redact);
    run.tests_failed |= run.results.iter().any(|result| result.outcome == Outcome::Failed);
    Ok(run)
}

/// A run together with the sources that it measured.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub run: Run,
    pub sources: BTreeMap<String, Source>,
}

impl Evidence {
    /// Reads the sources of a run that has just been made. An error calls the run `name`.
    pub fn fresh(root: &Path, run: Run, name: &str) -> Result<Self> {
        let mut checkout = Checkout::new(root);
        checkout.read(&run.sources, name)?;
        Ok(Self { run, sources: checkout.sources })
    }

    /// Both must have been checked against the present sources.
    pub fn merged(mut self, other: Self) -> Result<Self> {
        self.sources.extend(other.sources);
        Ok(Self { run: Run::of_one_mode(vec![self.run, other.run])?, sources: self.sources })
    }

    /// Merges the runs saved in `files`. With none, loads the last run from our `directory`. Each
    /// must be of the checkout at `root`, whose `project` is given. Only for the last run may its
    /// comments and layout differ.
    pub fn load(
        root: &Path,
        project: &Project,
        directory: &Path,
        files: &[PathBuf],
    ) -> Result<Self> {
        let mut checkout = Checkout::new(root);
        let mut read = |path: &Path, name: &str| -> Result<Run> {
            let mut run = FORMAT.read(path)?;
            let mut ensure_fresh = |run: &Run| {
                checkout.read(&run.sources, name)?;
                run.ensure_current(root, project, name)
            };
            match ensure_fresh(&run) {
                Err(_) if files.is_empty() => {
                    run.follow_edits(root, directory)?;
                    ensure_fresh(&run)?;
                }
                other => other?,
            }
            run.check(&checkout.sources).map_err(|problem| FORMAT.refuse(path, &problem))?;
            Ok(run)
        };
        let run = if !files.is_empty() {
            let runs = files.iter().map(|path| read(path, &format!("`{}`", path.display())));
            Run::of_one_mode(runs.collect::<Result<_>>()?)?
        } else if last_run(directory).exists() {
            read(&last_run(directory), "the last run")?
        } else {
            let message = "there is no finished run\nhelp: run `cargo mcdc test` first";
            return Err(Exit::NoData.because(message).into());
        };
        Ok(Self { run, sources: checkout.sources })
    }
}

/// The run before the one that was last started. Only its arguments are ever used.
const FORGOTTEN: &str = "forgotten-run.json";

fn last_run(directory: &Path) -> PathBuf {
    directory.join("last-run.json")
}

impl Run {
    /// Merges the runs. `--strict` counts other decisions, so mixing it with the default is an error.
    pub fn of_one_mode(runs: Vec<Self>) -> Result<Self> {
        let strict = runs.iter().filter(|run| run.is_strict()).count();
        let message = format!(
            "{strict} of these {} runs had `--strict`, and the two modes do not merge\n\
             help: measure all of them in the same mode",
            runs.len()
        );
        ensure!(strict == 0 || strict == runs.len(), Exit::NoData.because(message));
        Ok(Self::merged(runs))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        FORMAT.write(path, |out| Ok(serde_json::to_writer(out, self)?))
    }

    pub fn save_as_last(&self, directory: &Path) -> Result<()> {
        self.save(&last_run(directory))
    }

    /// How the last finished run was made, even if its sources have changed since, or a later build
    /// has failed.
    pub fn last_provenance(directory: &Path) -> Option<Provenance> {
        let read = |path: PathBuf| FORMAT.read(&path).ok();
        let run = read(last_run(directory)).or_else(|| read(directory.join(FORGOTTEN)));
        run?.provenance.into_iter().next()
    }

    /// Call this before a run, so that an earlier one cannot stand in for it if it fails.
    pub fn forget_last(directory: &Path) -> Result<()> {
        let path = last_run(directory);
        match fs::rename(&path, directory.join(FORGOTTEN)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other.with_context(|| format!("cannot remove `{}`", path.display())),
        }
    }

    /// Validates a run read from a file, so that the analysis and the reports can rely on it.
    pub fn check(&self, sources: &BTreeMap<String, Source>) -> Result<(), String> {
        let line_count = |file| Some((file, sources.get(file)?.text.split('\n').count()));
        let lines: BTreeMap<&String, usize> = self.sources.keys().filter_map(line_count).collect();
        let is_in_file = |file: &String, Extent { start, end }: Extent| {
            let counts_from_one = start.line > 0 && start.column > 0 && end.column > 0;
            counts_from_one && start <= end && lines.get(file).is_some_and(|&n| end.line <= n)
        };
        let known = |tests: &Witnesses| tests.last().is_none_or(|&last| last < self.tests.len());
        let sound = |sound: bool, what: &str, file: &str| {
            sound
                .then_some(())
                .ok_or_else(|| format!("is damaged: {what} in `{file}` is malformed"))
        };
        for one in &self.decisions {
            let conditions = one.site.conditions.iter().map(|condition| condition.extent);
            let fits = conditions.chain([one.site.extent]).all(|at| is_in_file(&one.file, at))
                && one.vectors.values().all(|tests| known(tests) && !tests.is_empty());
            sound(fits && is_coherent(one), "a decision", &one.file)?;
            let fits = |Mutant { mutation, outcome, .. }: &Mutant| {
                mutation.condition().is_none_or(|it| it < one.site.conditions.len())
                    && outcome.tests().is_none_or(known)
            };
            sound(one.mutants.iter().all(fits), "a mutant", &one.file)?;
        }
        for one in self.points.iter().flatten() {
            let fits = |Mutant { mutation, outcome, .. }: &Mutant| {
                matches!(mutation, Mutation::Replaced(_, 1..16))
                    && outcome.tests().is_none_or(known)
            };
            let fits = is_in_file(&one.file, one.site.extent) && one.mutants.iter().all(fits);
            sound(fits, "a mutant", &one.file)?;
        }
        for one in &self.unmeasured {
            sound(is_in_file(&one.file, one.site.extent), "a decision", &one.file)?;
        }
        for one in &self.functions {
            let fits = is_in_file(&one.file, one.site.extent) && known(&one.entered_by);
            sound(fits, "a function", &one.file)?;
        }
        for one in &self.not_compiled {
            sound(is_in_file(&one.file, one.site.extent), "code under a `cfg`", &one.file)?;
        }
        for one in self.statements.iter().flatten() {
            sound(
                is_in_file(&one.file, one.extent) && known(&one.reached_by),
                "a statement",
                &one.file,
            )?;
        }
        Ok(())
    }
}

/// Whether the conditions fit the formula, and evaluating it can leave each of the vectors.
fn is_coherent(Decision { site, vectors, .. }: &Decision) -> bool {
    let width = site.formula.width();
    let can_occur = |vector: &Vector| {
        vector.0.len() == width
            && Vector::observe(&site.formula, |index| vector.0[index] == Some(true)) == *vector
    };
    site.conditions.len() == width
        && site.conditions.iter().enumerate().all(|(index, one)| one.same_as <= index)
        && vectors.keys().all(can_occur)
}
