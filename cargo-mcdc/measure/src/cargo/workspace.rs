//! The user's workspace, as `cargo metadata` describes it.

use super::directory::ToolDirectory;
use anyhow::Result;
use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use mcdc_system::exit::Exit;
use mcdc_system::paths::canonical;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, process::Command};

pub struct Workspace {
    /// Lists the members only, and no dependencies.
    pub metadata: Metadata,
}

impl Workspace {
    /// The workspace of `manifest`, or else of the current directory.
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        Self::configured(manifest, &[])
    }

    /// The same, under the values of cargo's `--config`.
    pub fn configured(manifest: Option<&Path>, config: &[String]) -> Result<Self> {
        let mut query = MetadataCommand::new();
        query.other_options(Vec::from_iter(config.iter().map(|value| format!("--config={value}"))));
        if let Some(manifest) = manifest {
            query.manifest_path(manifest);
        }
        match query.no_deps().exec() {
            Ok(metadata) => Ok(Self { metadata }),
            Err(cargo_metadata::Error::CargoMetadata { stderr }) => {
                let message = stderr.trim().trim_start_matches("error: ");
                Err(Exit::BadInput.because(message).into())
            }
            Err(other) => Err(anyhow::Error::new(other).context("cannot run `cargo metadata`")),
        }
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// The name of a source file in runs and reports: its path from the workspace root.
    pub fn name_of(&self, file: &Path) -> String {
        let real = |path: &Path| canonical(path).unwrap_or_else(|_| path.to_owned());
        mcdc_source::relative_name(&real(file), &real(self.root()))
    }

    /// As in [`mcdc_run::Project::targets`].
    pub fn targets(&self) -> BTreeMap<String, BTreeSet<String>> {
        let of = |package: &Package| {
            let files = package.targets.iter().map(|target| self.name_of(target.src_path.as_ref()));
            (self.name_of(package.manifest_path.as_ref()), files.collect())
        };
        self.metadata.packages.iter().map(of).collect()
    }

    /// Whether `build.build-dir` has cargo compile elsewhere than in its target directory.
    pub fn has_build_directory(&self) -> bool {
        self.metadata
            .build_directory
            .as_ref()
            .is_some_and(|it| *it != self.metadata.target_directory)
    }

    pub fn directory(&self) -> ToolDirectory {
        ToolDirectory::new(self.root(), self.metadata.target_directory.as_std_path())
    }

    /// Everything that we write unasked is under here.
    pub fn our_directory(&self) -> PathBuf {
        self.directory().path()
    }
}

/// The cargo that started us, so that `cargo +nightly mcdc` stays on nightly.
pub fn command() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Whether a target is part of the *product*: a library or binary, as opposed to a test, bench,
/// example or build script. Only the product is measured.
pub fn is_product(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}
