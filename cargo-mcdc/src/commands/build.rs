//! `cargo mcdc build`: makes images with probes, for a rig that flashes and runs them itself.

use super::building::{self, BuildArgs};
use super::printing::{print, warn};
use anyhow::Result;
use mcdc_measure::cargo::{CargoArguments, MessageFormat};
use mcdc_measure::{Images, Purpose, Runner, TestOutput};
use mcdc_settings::Settings;
use mcdc_system::{exit::Exit, status::status_line};

#[derive(clap::Args)]
#[command(
    after_help = "Every other argument goes to `cargo build`: --target TRIPLE, --release, --test NAME, \
    --features LIST, --message-format json."
)]
pub struct BuildCommand {
    #[command(flatten)]
    build: BuildArgs,
}

impl BuildCommand {
    pub fn run(self) -> Result<Exit> {
        let mut arguments = CargoArguments(self.build.passed_on.clone());
        let formats = Vec::from_iter(std::iter::from_fn(|| arguments.take("--message-format")));
        let format = MessageFormat::of(&formats)?;
        let workspace = building::workspace(&mut arguments)?;
        let settings = Settings::load(workspace.root())?;
        let build = mcdc_measure::Build {
            workspace: &workspace,
            purpose: Purpose::Measuring,
            options: self.build.options(&settings),
            arguments,
            runner: Runner::Rig,
            per_test: settings.per_test,
            cross_check: false,
            previews: None,
            transports: self.build.transports(&settings),
            verdict_words: settings.log.clone(),
            output: TestOutput::Stderr,
        };
        let project = super::evidence::project(&workspace, &settings);
        let Images { images, json, mut warnings } = build.images(&format, project)?;
        print(false, |out| out.write_all(json.as_bytes()))?;
        let Some(images) = images else { return Ok(Exit::BuildFailed) };
        let (probed, bare): (Vec<_>, Vec<_>) = images.iter().partition(|it| it.stamp.is_some());
        warnings.extend(bare.iter().map(|it| format!("`{}` runs no measured code", it.path)));
        warnings.extend(images.is_empty().then(|| NO_IMAGE.into()));
        warn(&warnings)?;
        print(true, |out| {
            for image in &probed {
                writeln!(out, "{}", status_line("Image", image.path.as_str()))?;
            }
            if !probed.is_empty() {
                writeln!(
                    out,
                    "help: run it, capture its output, and give that to `cargo mcdc report --log FILE`"
                )?;
            }
            Ok(())
        })?;
        Ok(Exit::Passed)
    }
}

const NO_IMAGE: &str =
    "this build made no program; choose one with `--bin`, `--test` or `--example`";
