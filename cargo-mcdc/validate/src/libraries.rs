//! Writes the cases out as two `no_std` libraries: one for `--strict`, and one for the default mode.

use crate::suite::ValidationCase;
use anyhow::{Context, Result};
use mcdc_measure::cargo::Workspace;
use mcdc_measure::instrument::ValidationLibrary;
use mcdc_system::paths::canonical;
use std::fs;
use std::path::PathBuf;

const SUPPORT: &str = include_str!("../cases/support.rs");

pub struct Libraries {
    directory: PathBuf,
    /// The directory as a run names it.
    name: String,
}

fn name(is_strict: bool) -> &'static str {
    if is_strict { "mcdc_strict_cases" } else { "mcdc_cases" }
}

impl Libraries {
    pub fn write(workspace: &Workspace, cases: &[ValidationCase]) -> Result<Self> {
        let directory = workspace.our_directory().join("validation");
        let write = || {
            for is_strict in [false, true] {
                let folder = directory.join(name(is_strict));
                fs::create_dir_all(&folder)?;
                let (mut modules, mut calls) = (String::new(), String::new());
                for ValidationCase { name, source, .. } in
                    cases.iter().filter(|it| it.is_strict == is_strict)
                {
                    fs::write(folder.join(format!("{name}.rs")), source)?;
                    modules += &format!("mod {name};\n");
                    calls += &format!("    {name}::run();\n");
                }
                fs::write(
                    folder.join("lib.rs"),
                    format!("{SUPPORT}\n{modules}\npub fn run() {{\n{calls}}}\n"),
                )?;
            }
            canonical(&directory)
        };
        let directory =
            write().with_context(|| format!("cannot write in `{}`", directory.display()))?;
        Ok(Self { name: workspace.name_of(&directory), directory })
    }

    pub fn validation_libraries(&self) -> Vec<ValidationLibrary> {
        let validation_library = |strict| ValidationLibrary {
            name: name(strict).into(),
            root: self.directory.join(name(strict)).join("lib.rs"),
            strict,
        };
        [false, true].map(validation_library).into()
    }

    /// What the names of one library's files start with.
    pub fn prefix(&self, is_strict: bool) -> String {
        format!("{}/{}/", self.name, name(is_strict))
    }

    pub fn file_of(&self, case: &ValidationCase) -> String {
        format!("{}{}.rs", self.prefix(case.is_strict), case.name)
    }
}
