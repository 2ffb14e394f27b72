//! The rustc command line that cargo gave the wrapper.

use crate::cargo::flag_values;
use mcdc_syntax::RUNTIME;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone)]
pub struct Invocation {
    /// rustc, after any other wrapper.
    pub program: Vec<PathBuf>,
    pub arguments: Vec<String>,
}

impl Invocation {
    /// rustc with no arguments yet.
    pub fn bare(&self) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]);
        command
    }

    pub fn command(&self) -> Command {
        let mut command = self.bare();
        command.args(&self.arguments);
        command
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// Every value of a flag, however it is attached.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        flag_values(&self.arguments, flag)
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    /// Each dependency, by the name that the code uses and by its own.
    pub fn externs(&self) -> impl Iterator<Item = (String, String)> {
        self.values("--extern").filter_map(|given| {
            let (name, library) = given.split_once('=')?;
            let stem = Path::new(library).file_stem()?.to_str()?.split('-').next()?;
            // Options such as `priv:` stand before the name.
            Some((name.rsplit(':').next()?.into(), stem.strip_prefix("lib")?.into()))
        })
    }

    /// The position of the crate's first file. Cargo puts it right after the edition.
    pub fn source_index(&self) -> Option<usize> {
        let edition =
            self.arguments.iter().position(|argument| argument.starts_with("--edition="))?;
        Some(edition + 1).filter(|index| *index < self.arguments.len())
    }

    pub fn out_directory(&self) -> &Path {
        Path::new(self.value("--out-dir").unwrap_or("."))
    }

    /// A file that belongs with this crate's outputs.
    pub fn output(&self, extension: &str) -> PathBuf {
        let extra = self.values("-C").find_map(|option| option.strip_prefix("extra-filename="));
        let name = self.value("--crate-name").unwrap_or_default();
        self.out_directory().join(format!("{name}{}.{extension}", extra.unwrap_or_default()))
    }

    pub fn is_test(&self) -> bool {
        self.has("--test") || self.values("--cfg").any(|option| option == "test")
    }

    /// Gives the crate the runtime. The probes would trip the user's lints, so those are off.
    pub fn link(&mut self, runtime: &Path) {
        self.arguments.insert(0, "--cap-lints=allow".into());
        self.remove("--cap-lints", 1);
        self.arguments.push(format!("--extern={RUNTIME}={}", runtime.display()));
    }

    /// The same compilation, stopping before code generation and writing only into `scratch`.
    pub fn only_checking(&self, scratch: &Path) -> Self {
        let mut checking = self.clone();
        checking.remove("--emit", 0);
        checking.remove("--out-dir", 0);
        if let Some(index) =
            checking.arguments.iter().position(|argument| argument.starts_with("incremental="))
        {
            checking.arguments.drain(index - 1..=index);
        }
        checking
            .arguments
            .extend(["--emit=metadata".into(), format!("--out-dir={}", scratch.display())]);
        checking
    }

    /// Removes a long flag with its value, wherever it stands from position `from` on.
    fn remove(&mut self, flag: &str, from: usize) {
        let mut is_value = false;
        let mut rest = self.arguments.split_off(from);
        rest.retain(|argument| {
            let keep = !is_value && argument.split('=').next() != Some(flag);
            is_value = argument == flag;
            keep
        });
        self.arguments.append(&mut rest);
    }
}
