//! What `test`, `nextest` and `build` share: the choice of probes, and cargo's own arguments.

use anyhow::Result;
use mcdc_measure::cargo::{CargoArguments, Compiler, Workspace};
use mcdc_measure::instrument::WrapperOptions;
use mcdc_run::{Transport, Transports};
use mcdc_settings::Settings;
use std::ffi::OsString;

#[derive(Default, clap::Args)]
pub struct BuildArgs {
    /// Measure only the items marked #[mcdc]
    #[arg(long)]
    only_marked: bool,
    /// Measure statement coverage too
    #[arg(long)]
    statements: bool,
    /// Read "decision" as DO-178C does, and gate statements and code that was not compiled
    #[arg(long)]
    pub strict: bool,
    /// How vectors leave the tests
    #[arg(long, value_name = "WAY")]
    pub transport: Option<Transport>,
    #[arg(last = true, hide = true)]
    pub passed_on: Vec<String>,
}

impl BuildArgs {
    pub fn options(&self, settings: &Settings) -> WrapperOptions {
        let strict = self.strict || settings.strict;
        WrapperOptions {
            only_marked: self.only_marked || settings.only_marked,
            statements: self.statements || settings.statements || strict,
            strict,
            enter: settings.macros.enter.clone(),
            ignore: settings.macros.ignore.clone(),
            nested_builds: settings.nested_builds != Some(false),
            ..WrapperOptions::default()
        }
    }

    pub fn transports(&self, settings: &Settings) -> Transports {
        self.transport.map_or_else(|| settings.transport.clone(), Transports::Everywhere)
    }
}

/// Finds the workspace. Fails if the project's compiler is too old.
pub fn workspace(arguments: &mut CargoArguments) -> Result<Workspace> {
    Compiler::of(&arguments.config()).with_version_check(|| arguments.workspace())
}

/// Moves every argument that is not ours behind a `--`, so that users can mix our flags with cargo's.
pub fn sort_arguments<Ours: clap::Args>(arguments: Vec<OsString>) -> Vec<OsString> {
    let command = Ours::augment_args(clap::Command::new("ours"));
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy().into_owned();
        let long = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        match command.get_arguments().find(|flag| long.is_some() && flag.get_long() == long) {
            Some(flag) if flag.is_require_equals_set() => ours.push(argument),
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
