//! The rustc command line that cargo gave the wrapper.

use crate::cargo::flag_values;
use mcdc_decisions::RUNTIME;
use mcdc_runtime::trace::{COMPILER_TRACE_VARIABLE, variable};
use mcdc_system::platform::{LONGEST_COMMAND, NULL_DEVICE};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// The `-Z` option by which cargo has a library's metadata written to a second file.
pub const EMBED_METADATA: &str = "embed-metadata";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lints {
    /// Those that are denied are errors, and the others are silent.
    Denied,
    Off,
}

#[derive(Clone)]
pub struct Invocation {
    /// The user's own wrapper, if any, and then rustc.
    program: Vec<PathBuf>,
    pub arguments: Vec<String>,
    /// As in [`mcdc_run::Provenance::flags`], from before we changed any.
    pub flags: Vec<String>,
    /// The user's `@` files, whose lines are among the arguments.
    pub argument_files: Vec<PathBuf>,
    /// Where the probes of a procedural macro report while rustc runs it.
    pub trace: PathBuf,
    is_unstable: bool,
}

impl Invocation {
    pub fn new(program: Vec<PathBuf>, arguments: Vec<String>) -> Self {
        let (argument_files, trace) = (Vec::new(), NULL_DEVICE.into());
        Self { program, arguments, flags: Vec::new(), argument_files, trace, is_unstable: false }
    }

    /// Replaces each `@` file with its lines, as rustc does.
    pub fn expanded(&self) -> io::Result<Self> {
        let mut expanded = Self::new(self.program.clone(), Vec::new());
        for argument in &self.arguments {
            let Some(file) = argument.strip_prefix('@') else {
                expanded.arguments.push(argument.clone());
                continue;
            };
            expanded.arguments.extend(fs::read_to_string(file)?.lines().map(String::from));
            // An `@` file that is the only argument is cargo's own, and is deleted afterwards.
            if self.arguments.len() > 1 {
                expanded.argument_files.push(std::path::absolute(file)?);
            }
        }
        expanded.flags = expanded.effective_flags();
        Ok(expanded)
    }

    /// rustc with no arguments yet.
    pub fn bare(&self) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]).env(variable(COMPILER_TRACE_VARIABLE), &self.trace);
        if self.is_unstable {
            command.env("RUSTC_BOOTSTRAP", "1");
        }
        command
    }

    /// Adds a `-Z` flag. Only the test generator's questions use one, and nothing built so is run.
    pub fn allow_unstable(&mut self, flag: &str) {
        self.arguments.push(flag.into());
        self.is_unstable = true;
    }

    /// rustc with `arguments` in place of its own. If they are too long, they go in an `@` file.
    pub fn command(&self, arguments: &[String]) -> io::Result<Command> {
        let (mut command, lines) = (self.bare(), arguments.join("\n"));
        if lines.len() > LONGEST_COMMAND && lines.split('\n').count() == arguments.len() {
            let file = self.output("arguments");
            fs::write(&file, lines)?;
            command.arg(format!("@{}", file.display()));
        } else {
            command.args(arguments);
        }
        Ok(command)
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
            let own = if library.ends_with(".dll") { stem } else { stem.strip_prefix("lib")? };
            // Options such as `priv:` stand before the name.
            Some((name.rsplit(':').next()?.into(), own.into()))
        })
    }

    /// The index of the crate root. Cargo puts it after the name and the edition, which an older
    /// cargo leaves out for 2015.
    pub fn source_index(&self) -> Option<usize> {
        let after = self.arguments.iter().position(|argument| argument == "--crate-name")? + 2;
        let index = after + usize::from(self.arguments.get(after)?.starts_with("--edition="));
        Some(index).filter(|index| *index < self.arguments.len())
    }

    /// The crate root, as cargo spells it.
    pub fn source(&self) -> &Path {
        Path::new(self.source_index().map_or("", |index| &self.arguments[index]))
    }

    pub fn edition(&self) -> u16 {
        self.value("--edition").and_then(|year| year.parse().ok()).unwrap_or(2015)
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

    pub fn is_optimised(&self) -> bool {
        let levels = self.values("-C").filter_map(|option| option.strip_prefix("opt-level="));
        levels.last().is_some_and(|level| level != "0")
    }

    pub fn is_test(&self) -> bool {
        self.has("--test") || self.values("--cfg").any(|option| option == "test")
    }

    /// Adds the runtime as a dependency.
    pub fn link(&mut self, runtime: &Path) {
        self.arguments.push(format!("--extern={RUNTIME}={}", runtime.display()));
    }

    pub(super) fn with_lints(&self, lints: Lints) -> Self {
        let mut changed = self.clone();
        if lints == Lints::Off {
            changed.remove("--cap-lints");
        }
        let flag = if lints == Lints::Off { "--cap-lints=allow" } else { "-Awarnings" };
        changed.arguments.insert(0, flag.into());
        changed
    }

    /// The same compilation, stopping before code generation and writing only into `scratch`.
    pub fn only_checking(&self, scratch: &Path) -> Self {
        self.emitting("metadata", scratch)
    }

    /// The same compilation, going only as far as `output` needs and writing only into `scratch`.
    pub fn emitting(&self, output: &str, scratch: &Path) -> Self {
        let mut trial = self.clone();
        trial.remove("--emit");
        trial.remove("--out-dir");
        trial.drop_incremental_cache();
        trial
            .arguments
            .extend([format!("--emit={output}"), format!("--out-dir={}", scratch.display())]);
        trial
    }

    pub fn drop_incremental_cache(&mut self) {
        self.remove_values("-C", |option| option.starts_with("incremental="));
    }

    /// The arguments that may set a `cfg`, except features and `--test`. Those known to set none
    /// are removed, so that most crates share one cached answer from rustc.
    pub fn setting_cfg(&self) -> Vec<String> {
        let mut rest = self.without_identity();
        rest.arguments.retain(|it| !it.starts_with("-Clink-arg="));
        rest.arguments
    }

    /// The flags that can change the compiled code, each joined with its value.
    fn effective_flags(&self) -> Vec<String> {
        let mut rest = self.without_identity();
        "--allow --cap-lints --crate-type --deny --forbid --warn"
            .split(' ')
            .for_each(|it| rest.remove(it));
        let mut flags = Vec::<String>::new();
        for argument in rest.arguments {
            match flags.last_mut().filter(|_| !argument.starts_with('-')) {
                Some(flag) => *flag += &format!(" {argument}"),
                None => flags.push(argument),
            }
        }
        flags
    }

    /// Without what names the crate, its features, its dependencies and its outputs.
    fn without_identity(&self) -> Self {
        let mut rest = self.clone();
        if let Some(source) = self.source_index() {
            rest.arguments.remove(source);
        }
        rest.arguments.retain(|it| it != "--test");
        let flags = "--check-cfg --crate-name --diagnostic-width --emit --error-format --extern \
                     --json --out-dir -L";
        flags.split(' ').for_each(|flag| rest.remove(flag));
        rest.remove_values("--cfg", |option| option.starts_with("feature="));
        rest.remove_values("--crate-type", |kind| kind != "proc-macro");
        rest.remove_values("-C", |option| {
            ["extra-filename=", "incremental=", "metadata="].iter().any(|it| option.starts_with(it))
        });
        rest
    }

    /// The same compilation for a library of ours, of edition 2021 or later, with this `root`.
    pub fn for_library(&self, name: &str, root: &Path) -> Self {
        let mut library = self.clone();
        if let Some(source) = self.source_index() {
            library.arguments.remove(source);
        }
        library.arguments.retain(|it| it != "--test");
        ["--crate-name", "--crate-type", "--edition", "--emit"]
            .iter()
            .for_each(|it| library.remove(it));
        library.remove_values("--cfg", |option| option == "test");
        library.remove_values("-Z", |option| option.starts_with(EMBED_METADATA));
        let (edition, root) =
            (format!("--edition={}", self.edition().max(2021)), root.display().to_string());
        let start =
            ["--crate-name", name, &edition, &root, "--crate-type", "lib", "--emit=dep-info,link"];
        library.arguments.splice(..0, start.map(String::from));
        library
    }

    /// Removes every use of a flag, with its value.
    fn remove(&mut self, flag: &str) {
        let mut is_value = false;
        self.arguments.retain(|argument| {
            let keep = !is_value && argument.split('=').next() != Some(flag);
            is_value = argument == flag;
            keep
        });
    }

    /// Removes a flag where its value is chosen. Cargo always gives that as the next argument.
    fn remove_values(&mut self, flag: &str, is_chosen: impl Fn(&str) -> bool) {
        for argument in std::mem::take(&mut self.arguments) {
            if self.arguments.pop_if(|last| last == flag && is_chosen(&argument)).is_none() {
                self.arguments.push(argument);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_known_to_be_idle_may_set_a_cfg() {
        let users = "--codegen panic=abort -gO --cfg=a --cfg b -C target-cpu=native --unknown";
        let cargos = "--crate-name x --edition=2021 src/lib.rs --json=artifacts --crate-type lib \
                      --test --cfg feature=\"f\" -C metadata=1 --out-dir d -L dependency=d";
        let arguments = format!("{cargos} {users}").split(' ').map(String::from).collect();
        let kept = Invocation::new(Vec::new(), arguments).setting_cfg();
        assert_eq!(kept.join(" "), format!("--edition=2021 {users}"));
    }
}
