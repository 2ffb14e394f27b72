//! `cargo mcdc test` and `cargo mcdc nextest`: build, run, report and gate.

use super::verdict::{ReportArgs, conclude, print};
use anyhow::Result;
use mcdc_measure::cargo::{Arguments, Compiler};
use mcdc_measure::instrument::Options;
use mcdc_measure::{Build, Output, Purpose, Runner};
use mcdc_run::Run;
use mcdc_settings::Settings;
use mcdc_system::exit::Exit;
use std::ffi::OsString;

#[derive(clap::Args)]
#[command(
    after_help = "Every other argument goes to the test runner: --workspace, -p NAME, --features LIST, \
    --lib, --release, --target TRIPLE, a filter, and whatever follows `--`."
)]
pub struct Test {
    /// Measure only the items marked #[mcdc]
    #[arg(long)]
    only_marked: bool,
    /// Measure statement coverage too
    #[arg(long)]
    statements: bool,
    /// Record every test behind every vector, by running each test in its own process
    #[arg(long)]
    per_test: bool,
    #[arg(last = true, hide = true)]
    passed_on: Vec<String>,
    #[command(flatten)]
    report: ReportArgs,
}

impl Test {
    /// Moves what is not ours behind a `--`, so that users can mix our flags with cargo's.
    pub fn sort_arguments(arguments: Vec<OsString>) -> Vec<OsString> {
        let command = <Self as clap::Args>::augment_args(clap::Command::new("test"));
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy().into_owned();
            let long = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
            match command.get_arguments().find(|flag| long.is_some() && flag.get_long() == long) {
                Some(flag) if flag.get_action().takes_values() && !text.contains('=') => {
                    ours.extend([argument].into_iter().chain(arguments.next()));
                }
                Some(_) => ours.push(argument),
                None if text == "-h" || text == "--help" => ours.push(argument),
                None if text == "--" => theirs.extend([argument].into_iter().chain(&mut arguments)),
                None => theirs.push(argument),
            }
        }
        [ours, vec!["--".into()], theirs].concat()
    }

    pub fn run(self, runner: Runner) -> Result<Exit> {
        let mut arguments = Arguments(self.passed_on);
        if runner == Runner::Nextest && arguments.0.first().is_some_and(|word| word == "run") {
            arguments.0.remove(0);
        }
        let reserved =
            if runner == Runner::Cargo { "--message-format" } else { "--cargo-message-format" };
        if arguments.has(reserved) {
            return Err(Exit::BadInput
                .because(format!("`{reserved}` cannot be set: we read cargo's messages"))
                .into());
        }
        let workspace =
            Compiler::of(&arguments.config()).asking_version(|| arguments.workspace())?;
        let settings = Settings::load(workspace.root())?;
        self.report.validate(&workspace, &settings)?;
        Run::forget_last(&workspace.our_directory())?;

        let options = Options {
            only_marked: self.only_marked || settings.only_marked,
            statements: self.statements || settings.statements || self.report.needs_statements(),
            enter: settings.macros.enter.clone(),
            ignore: settings.macros.ignore.clone(),
            ..Options::default()
        };
        let output = if self.report.takes_stdout() { Output::Stderr } else { Output::Stdout };
        let per_test = self.per_test || settings.per_test;
        let measurement = Build {
            workspace: &workspace,
            purpose: Purpose::Measuring,
            options,
            arguments,
            runner,
            per_test,
            output,
        }
        .run()?;
        let Some((_, run)) = measurement.result else { return Ok(Exit::BuildFailed) };
        let yellow = anstyle::AnsiColor::Yellow.on_default().bold();
        print(true, |out| {
            measurement
                .warnings
                .iter()
                .try_for_each(|text| writeln!(out, "{yellow}warning{yellow:#}: {text}"))
        })?;
        run.save_as_last(&workspace.our_directory())?;
        conclude(&workspace, &settings, &self.report, run)
    }
}
