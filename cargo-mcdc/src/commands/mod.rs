//! The command line: one thin file for each subcommand.

mod clean;
mod completions;
mod minimize;
mod report;
mod verdict;

use crate::exit::Exit;
use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum Cargo {
    /// MC/DC coverage for stable Rust
    #[command(subcommand, version)]
    Mcdc(Command),
}

#[derive(Subcommand)]
pub enum Command {
    /// Report and gate again without building, from the last run or from saved runs
    Report(report::Report),
    /// Print a smallest set of tests with the same coverage, after `test --per-test`
    Minimize(minimize::Minimize),
    /// Remove our builds, the last run and any pending tests
    Clean(clean::Clean),
    /// Print a script that completes `cargo mcdc` in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Report(command) => command.run(),
            Self::Minimize(command) => command.run(),
            Self::Clean(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
