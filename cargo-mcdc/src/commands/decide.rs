//! `cargo mcdc accept` and `cargo mcdc reject`: decide on pending tests without a review.

use super::printing::{print, warn};
use anyhow::Result;
use mcdc_generate::{Accepted, Change, Pending, PendingTest};
use mcdc_measure::cargo::Workspace;
use mcdc_system::exit::Exit;
use mcdc_system::wording::count;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct DecideCommand {
    /// A pending test's name, or a file or directory for all of its tests
    #[arg(value_name = "TEST", required_unless_present = "all")]
    tests: Vec<String>,
    /// Every pending test
    #[arg(long, conflicts_with = "tests")]
    all: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

impl DecideCommand {
    pub fn accept(self) -> Result<Exit> {
        let (mut pending, chosen) = self.chosen()?;
        let is_meant = |test: &&PendingTest| {
            !test.is_tagged() || self.tests.iter().any(|filter| test.is_called(filter))
        };
        let (meant, tagged): (Vec<_>, Vec<_>) = chosen.iter().partition(is_meant);
        let mut accepted = Accepted::default();
        pending.accept(&meant.into_iter().map(PendingTest::label).collect(), &mut accepted)?;
        let held_back = |test: &PendingTest| {
            let label = test.label();
            format!(
                "`{label}` is still pending, since the test that it changes verifies a requirement\n\
                 help: check the change, and run `cargo mcdc accept {label}`"
            )
        };
        warn(&Vec::from_iter(tagged.into_iter().map(held_back)))?;
        conclude(&accepted)
    }

    pub fn reject(self) -> Result<Exit> {
        let (mut pending, chosen) = self.chosen()?;
        pending.reject(&chosen.iter().map(PendingTest::label).collect())?;
        print(false, |out| writeln!(out, "Rejected {}.", count(chosen.len(), "test")))?;
        Ok(Exit::Passed)
    }

    fn chosen(&self) -> Result<(Pending, Vec<PendingTest>)> {
        let pending = Pending::load(&Workspace::find(self.manifest_path.as_deref())?)?;
        let chosen = pending.named(&self.tests)?;
        Ok((pending, chosen))
    }
}

/// Says what was changed, and fails if a change was refused.
pub fn conclude(Accepted { made, refused }: &Accepted) -> Result<Exit> {
    print(false, |out| {
        if made.is_empty() && refused.is_empty() {
            writeln!(out, "No tests were added.")?;
        }
        made.iter().try_for_each(|((file, change), tests)| {
            let tests = count(*tests, "test");
            match change {
                Change::Add => writeln!(out, "Added {tests} to {file}."),
                Change::Update => writeln!(out, "Updated {tests} in {file}."),
                Change::Remove => writeln!(out, "Removed {tests} from {file}."),
            }
        })
    })?;
    if refused.is_empty() {
        return Ok(Exit::Passed);
    }
    let refusal = |(file, tests): (&String, &usize)| {
        format!("refused {}, since `{file}` has changed\n", count(*tests, "test"))
    };
    let refusals: String = refused.iter().map(refusal).collect();
    Err(Exit::NoData
        .because(format!("{refusals}help: run `cargo mcdc generate` or `update` again"))
        .into())
}
