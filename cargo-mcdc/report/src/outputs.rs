//! The command-line flags that ask for reports, and the writing of each to its destination.

use super::results::ReportInput;
use super::{
    cobertura, csv, diagnostics, github, gitlab, html, json, junit, lcov, markdown, provenance,
    sarif,
};
use crate::destination::{is_stdout, name, write_to};
use anyhow::{Context, Result};
use mcdc_system::exit::Exit;
use mcdc_system::threads;
use rayon::prelude::*;
use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports (a FILE of `-` is standard output)")]
pub struct Outputs {
    /// Write pages to browse, starting at DIR/index.html
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    html: Option<PathBuf>,
    /// Write every decision, vector and pair as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each decision
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write Cobertura XML
    #[arg(long, value_name = "FILE")]
    cobertura: Option<PathBuf>,
    /// Write an LCOV tracefile with MC/DC records, for lcov 2.3 or later
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write the gaps as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write CSV, with a row for each condition, and what was run in NAME.provenance.csv
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a summary and the gaps as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the gaps as a GitLab Code Quality report
    #[arg(long, value_name = "FILE")]
    gitlab: Option<PathBuf>,
    /// Write the gaps as cargo's JSON messages, for an editor
    #[arg(long, value_name = "FILE")]
    diagnostics: Option<PathBuf>,
    /// Annotate the gaps in GitHub Actions, and add to the step summary
    #[arg(long)]
    github: bool,
}

type FormatWriter = fn(&ReportInput, &mut dyn Write) -> io::Result<()>;

impl Outputs {
    /// Whether a report goes to standard output, so that nothing else may.
    pub fn takes_stdout(&self) -> bool {
        self.files().any(|(_, path, _)| is_stdout(&path))
    }

    /// Whether a report gives the solver's advice for every gap. Two formats hold only counts.
    pub fn show_advice(&self) -> bool {
        let mut files = self.files().filter(|(flag, ..)| !["cobertura", "lcov"].contains(flag));
        files.next().is_some() || self.html.is_some() || self.github
    }

    /// Refuses flags that cannot work together. Call this before any long work.
    pub fn check(&self) -> Result<()> {
        if self.html.as_deref().is_some_and(is_stdout) {
            return Err(Exit::BadInput.because("`--html` needs a directory, not `-`").into());
        }
        let mut taken: Vec<_> = self.html.iter().map(|path| ("html", path.clone())).collect();
        taken.extend(self.github.then_some(("github", "-".into())));
        for (flag, path, _) in self.files() {
            if let Some((other, _)) = taken.iter().find(|(_, other)| *other == path) {
                let message = format!("`--{other}` and `--{flag}` both write to {}", name(&path));
                return Err(Exit::BadInput.because(message).into());
            }
            taken.push((flag, path));
        }
        Ok(())
    }

    /// Writes every report that was asked for. One that cannot be written does not stop the rest.
    pub fn write(&self, results: &ReportInput) -> Result<()> {
        self.check()?;
        if self.files().next().is_none() && self.html.is_none() && !self.github {
            return Ok(());
        }
        let write = |(_, path, format): (_, PathBuf, FormatWriter)| {
            write_to(&path, |out| format(results, out))
        };
        let files = || Vec::from_iter(self.files()).into_par_iter().map(write).collect::<Vec<_>>();
        let pages = || self.html.as_ref().map(|directory| html::write(results, directory));
        let (mut outcomes, pages) = threads::in_parallel(|| rayon::join(files, pages))?;
        outcomes.extend(pages);
        outcomes.extend(self.github.then(|| write_to_github(results)));
        outcomes.into_iter().collect()
    }

    /// The files and directories that [`Self::write`] fills.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let pages = self.html.iter().flat_map(|it| html::entries().map(|name| it.join(name)));
        self.files().map(|(_, path, _)| path).filter(|path| !is_stdout(path)).chain(pages)
    }

    /// An editor reads nothing but `--diagnostics`. `lines` are cargo's messages.
    pub fn write_build_failure(&self, lines: &[u8]) -> Result<()> {
        self.diagnostics
            .iter()
            .try_for_each(|path| write_to(path, |out| diagnostics::relay(lines, out)))
    }

    /// The reports that are one file each, with the names of their flags.
    fn files(&self) -> impl Iterator<Item = (&'static str, PathBuf, FormatWriter)> {
        let all: [(_, _, FormatWriter); _] = [
            ("json", &self.json, json::write),
            ("junit", &self.junit, junit::write),
            ("cobertura", &self.cobertura, cobertura::write),
            ("lcov", &self.lcov, lcov::write),
            ("sarif", &self.sarif, sarif::write),
            ("csv", &self.csv, csv::write),
            ("markdown", &self.markdown, markdown::write),
            ("gitlab", &self.gitlab, gitlab::write),
            ("diagnostics", &self.diagnostics, diagnostics::write),
        ];
        // The provenance file goes beside the CSV, so there is none for standard output, a pipe or
        // a device.
        let csv = self.csv.iter().filter(|it| {
            !is_stdout(it) && (it.is_file() || !it.exists()) && !it.starts_with("/dev")
        });
        let beside = csv.map(|it| {
            ("csv", it.with_extension("provenance.csv"), provenance::write_csv as FormatWriter)
        });
        all.into_iter()
            .filter_map(|(flag, path, format)| Some((flag, path.clone()?, format)))
            .chain(beside)
    }
}

fn write_to_github(results: &ReportInput) -> Result<()> {
    write_to(Path::new("-"), |out| github::annotate(results, out))?;
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    github::add_summary(results, path.as_ref()).with_context(|| {
        Exit::BadInput.because(format!("cannot add to the step summary {}", name(path.as_ref())))
    })
}
