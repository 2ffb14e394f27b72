//! The command line: one thin file for each subcommand.

mod build;
mod building;
mod cases;
mod changes;
mod clean;
mod completions;
mod decide;
mod evidence;
mod exec;
mod full_run;
mod generate;
mod justify;
mod measuring;
mod minimize;
mod paths;
mod printing;
mod report;
mod review;
mod suggest;
mod table;
mod test;
mod validate;
mod verdict;

use anyhow::Result;
use clap::CommandFactory;
use clap::{Parser, Subcommand};
use mcdc_measure::Runner;
use mcdc_system::exit::Exit;
use std::ffi::OsString;

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum CargoCli {
    /// MC/DC coverage for stable Rust
    #[command(subcommand, version)]
    Mcdc(Command),
}

#[derive(Subcommand)]
pub enum Command {
    /// Run `cargo test` with probes, report, and gate
    Test(test::TestCommand),
    /// The same with `cargo nextest run`
    Nextest(test::TestCommand),
    /// The same with any command, such as a script or pytest, that builds with cargo and runs the result
    Exec(exec::ExecCommand),
    /// Run `cargo build` with probes, for a rig that runs the image and captures a log
    Build(build::BuildCommand),
    /// Report and gate without building, from the last run, saved runs or logs
    Report(report::ReportCommand),
    /// Find tests that close the gaps, and keep them pending
    Generate(generate::GenerateCommand),
    /// Mend the generated tests after the code has changed, and then search as `generate` does
    Update(generate::GenerateCommand),
    /// Go through the pending tests, accepting or rejecting each
    Review(review::ReviewCommand),
    /// Write pending tests and changes into the source
    Accept(decide::DecideCommand),
    /// Discard pending tests
    Reject(decide::DecideCommand),
    /// Write the comment that justifies a gap
    Justify(justify::JustifyCommand),
    /// Design a minimal suite for a typed expression; needs no project
    Table(table::TableCommand),
    /// List the vectors that the last run lacks, with inputs, and why any gap cannot close
    Suggest(suggest::SuggestCommand),
    /// Print a smallest set of tests with the same coverage, after `test --per-test`
    Minimize(minimize::MinimizeCommand),
    /// Check this tool against known results, with the project's toolchain, flags and runner
    Validate(validate::ValidateCommand),
    /// Remove our builds, the last run and any pending tests
    Clean(clean::CleanCommand),
    /// Print a script that completes `cargo mcdc` in a shell
    Completions(completions::CompletionsCommand),
}

impl Command {
    /// Exits with clap's message if the arguments are bad, or ask for help.
    pub fn from_arguments(mut arguments: Vec<OsString>) -> Self {
        let rest = arguments.split_off(arguments.len().min(3));
        let sorted = match arguments.get(2).and_then(|word| word.to_str()) {
            Some("test" | "nextest") => building::sort_arguments::<test::TestCommand>(rest),
            Some("build") => building::sort_arguments::<build::BuildCommand>(rest),
            Some("validate") => building::sort_arguments::<validate::ValidateCommand>(rest),
            _ => rest,
        };
        arguments.extend(sorted);
        let CargoCli::Mcdc(command) = CargoCli::parse_from(arguments);
        command
    }

    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Test(command) => command.run(Runner::Cargo),
            Self::Nextest(command) => command.run(Runner::Nextest),
            Self::Exec(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Generate(command) => command.run(generate::Start::FromLastRun),
            Self::Update(command) => command.run(generate::Start::FromMendedTests),
            Self::Review(command) => command.run(),
            Self::Accept(command) => command.accept(),
            Self::Reject(command) => command.reject(),
            Self::Justify(command) => command.run(),
            Self::Table(command) => command.run(),
            Self::Suggest(command) => command.run(),
            Self::Minimize(command) => command.run(),
            Self::Validate(command) => command.run(),
            Self::Clean(command) => command.run(),
            Self::Completions(command) => command.run(CargoCli::command()),
        }
    }
}
