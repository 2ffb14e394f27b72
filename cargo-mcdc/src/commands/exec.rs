//! `cargo mcdc exec`: measures whatever a command builds and runs, reports and gates.

use super::test::TestCommand;
use anyhow::{Result, ensure};
use mcdc_measure::Runner;
use mcdc_measure::cargo::CargoArguments;
use mcdc_run::Transport;
use mcdc_system::exit::Exit;

#[derive(clap::Args)]
#[command(
    mut_arg("passed_on", |it| it.hide(false).required(true).value_name("COMMAND").help("The command, and its arguments")),
    mut_arg("per_test", |it| it.help("Mark the run as one that merges with runs of `test --per-test`")),
    mut_arg("transport", |it| it.hide(true)),
    after_help = "The command is one test, which passed if it exits with 0. Give cargo's own flags, such as \
    --release and --features, to the cargo that it starts."
)]
pub struct ExecCommand {
    /// Measure only this package; may be repeated [default: the whole workspace]
    #[arg(short, long, value_name = "NAME", conflicts_with_all = ["workspace", "exclude"])]
    package: Vec<String>,
    /// Do not measure this package; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    #[arg(long, hide = true)]
    workspace: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<String>,
    #[command(flatten)]
    test: TestCommand,
}

impl ExecCommand {
    pub fn run(self) -> Result<Exit> {
        let Self { package, exclude, manifest_path, test, .. } = self;
        let message = "`exec` takes vectors only by the transport `file`, since it runs no device\n\
            help: use `cargo mcdc build`, and give the device's output to `cargo mcdc report --log`";
        let is_by_file = test.build.transport.is_none_or(|it| it == Transport::File);
        ensure!(is_by_file, Exit::BadInput.because(message));

        let mut arguments = Vec::from_iter(package.is_empty().then(|| "--workspace".into()));
        arguments.extend(package.iter().map(|it| format!("--package={it}")));
        arguments.extend(exclude.iter().map(|it| format!("--exclude={it}")));
        arguments.extend(manifest_path.map(|it| format!("--manifest-path={it}")));
        arguments.push("--".into());
        arguments.extend_from_slice(&test.build.passed_on);
        test.run_with(CargoArguments(arguments), Runner::Command)
    }
}
