//! Builds images with probes for a rig, which is hardware that the user flashes and runs by themselves.

use super::build::{Build, FinishedBuild, NO_PRODUCT, has_product, warnings};
use super::device::{Image, ImageBuild};
use super::unbuilt;
use crate::cargo::MessageFormat;
use anyhow::{Result, ensure};
use mcdc_run::{Project, Provenance, Run};
use mcdc_system::exit::Exit;

/// What `cargo mcdc build` has made.
pub struct Images {
    /// `None` if the build failed.
    pub images: Option<Vec<Image>>,
    /// Cargo's messages, if the user asked for them.
    pub json: String,
    pub warnings: Vec<String>,
}

impl Build<'_> {
    /// Builds the images, and stores what is needed to decode their logs.
    pub fn images(&self, format: &MessageFormat, project: Project) -> Result<Images> {
        let ended = self.run_cargo(format)?;
        let FinishedBuild { ref artifacts, ref packages, .. } = ended;
        if ended.finished.built != Some(true) {
            return Ok(Images { images: None, json: ended.log, warnings: Vec::new() });
        }
        let mut crates = artifacts.load_crates(packages)?;
        ensure!(has_product(&crates), Exit::NoData.because(NO_PRODUCT));
        self.mark_infallible(&ended, &mut crates, None)?;
        let mut warnings = warnings(&crates);
        warnings.extend(unbuilt::report(
            self.workspace,
            None,
            artifacts,
            packages,
            &mut Run::default(),
        )?);
        let (images, test_crates) = (Image::stamp_all(artifacts)?, self.test_crates(&ended));
        let provenance = Provenance { project: Some(project), ..self.provenance(&ended, &crates) };
        let records = crates.into_iter().map(|one| (one.record, one.is_measured)).collect();
        let statements = self.options.statements;
        ImageBuild { images: images.clone(), records, provenance, test_crates, statements }
            .save(&self.workspace.our_directory())?;
        Ok(Images { images: Some(images), json: ended.log, warnings })
    }
}
