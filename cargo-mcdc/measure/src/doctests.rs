//! Finds out which doctest a process runs. Rustdoc calls every doctest's program `rust_out`.
//!
//! It wraps a doctest that has no `main` in a function that is named after the doctest's file and
//! line, so our runner reads that name from the program's symbols. From edition 2024 on, it merges
//! doctests into one program, which starts itself with the number of each. We have that program
//! start us instead, and look the number up in its source.

use crate::cargo::suites::portable_name;
use anyhow::{Error, anyhow};
use mcdc_run::{DOCTESTS, Test, TestResult};
use mcdc_runtime::trace::{TEST_VARIABLE, variable};
use mcdc_system::platform::replace_process;
use memchr::memmem;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Makes this program the runner of the doctest whose path follows.
pub const DOCTEST_FLAG: &str = "--mcdc-doctest";
/// Holds the path of the merged doctests that have started this program in place of themselves.
pub const MERGED_DOCTESTS_VARIABLE: &str = "__MCDC_MERGED_DOCTESTS";
/// What merged doctests start for each of their number. Without it, they share one process.
const PROGRAM_VARIABLE: &str = "RUSTDOC_DOCTEST_BIN_PATH";
const NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

const WRAPPER: &[u8] = b"_doctest_main_";
/// The crate that runs merged doctests. Its program holds many, so no one name fits it.
const MERGED: &str = "doctest_runner_";

pub fn is_doctest(executable: &Path) -> bool {
    executable.file_stem().is_some_and(|name| name == "rust_out")
}

/// Gives each merged doctest a process of its own, which rustdoc does only if there is no runner.
pub fn keep_apart(command: &mut Command, executable: &Path) {
    command.envs(merged_source(executable).map(|_| (PROGRAM_VARIABLE, executable)));
}

/// Has each doctest of `executable` report a label, which [`name_of`] turns into its name.
pub fn label(command: &mut Command, executable: &Path) {
    if merged_source(executable).is_none() {
        command.envs(wrapper_symbol(executable).map(|it| (variable(TEST_VARIABLE), it)));
    } else if let Ok(ourselves) = env::current_exe()
        && command.get_envs().any(|(name, _)| name == PROGRAM_VARIABLE)
    {
        command.env(PROGRAM_VARIABLE, ourselves).env(MERGED_DOCTESTS_VARIABLE, executable);
    }
}

/// Becomes a doctest's program. Returns only if that fails.
pub fn run_doctest(executable: &Path) -> Error {
    let mut command = Command::new(executable);
    keep_apart(&mut command, executable);
    label(&mut command, executable);
    anyhow!(replace_process(&mut command)).context("cannot run the doctest")
}

/// Becomes the one of the merged doctests that they have asked for. Returns only if that fails.
pub fn run_merged_doctest(executable: &Path) -> Error {
    let source = merged_source(executable).and_then(|it| fs::read_to_string(it).ok());
    let asked = source.zip(env::var(NUMBER_VARIABLE).ok());
    let name = asked.and_then(|(source, number)| merged_name(&source, &number));
    let mut command = Command::new(executable);
    command.env_remove(MERGED_DOCTESTS_VARIABLE).envs(name.map(|it| (variable(TEST_VARIABLE), it)));
    anyhow!(replace_process(&mut command)).context("cannot run the doctest")
}

/// What rustdoc has compiled `executable` from, if that runs merged doctests.
fn merged_source(executable: &Path) -> Option<PathBuf> {
    let directory = executable.parent().filter(|_| is_doctest(executable))?;
    let mut beside = fs::read_dir(directory).ok()?.flatten().map(|it| it.path());
    beside.find(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(MERGED) && name.ends_with(".rs")
    })
}

/// Each doctest has a module in the `source`, whose first string is its name.
fn merged_name(source: &str, number: &str) -> Option<String> {
    let module = source.split_once(&format!("\nmod __doctest_{number} {{"))?.1;
    let arguments = module.split_once("new_doctest(")?.1;
    // JSON has the escapes that a path or an item's name needs.
    serde_json::Deserializer::from_str(arguments).into_iter().next()?.ok()
}

/// The rest of the wrapper's symbol, which starts like `src_lib_rs_12_`.
pub fn wrapper_symbol(executable: &Path) -> Option<String> {
    // The linker of MSVC puts the symbols in a file of their own.
    let read = || fs::read(executable.with_extension("pdb")).or_else(|_| fs::read(executable)).ok();
    let program = is_doctest(executable).then(read)??;
    let is_merged = || memmem::find(&program, MERGED.as_bytes()).is_some();
    let start = memmem::find(&program, WRAPPER).filter(|_| !is_merged());
    let rest = program[start? + WRAPPER.len()..].iter().map(|&byte| char::from(byte));
    Some(rest.take_while(|&letter| letter.is_ascii_alphanumeric() || letter == '_').collect())
}

/// The name of the doctest with this [`label`], such as `src/lib.rs - brake (line 12)`.
/// `None` unless exactly one of `results` fits.
pub fn name_of<'a>(label: &str, results: &'a [TestResult]) -> Option<&'a str> {
    let tests = results.iter().map(|it| &it.test).filter(|it| it.binary == DOCTESTS);
    let own_name = portable_name(label);
    let fits = |name: &&str| {
        *name == own_name || start_of_symbol(name).is_some_and(|start| label.starts_with(&start))
    };
    let mut fitting = tests.filter_map(|Test { name, .. }| name.as_deref()).filter(fits);
    fitting.next().filter(|_| fitting.next().is_none())
}

fn start_of_symbol(name: &str) -> Option<String> {
    let (file, line) =
        (name.split_once(" - ")?.0, name.strip_suffix(')')?.rsplit_once("(line ")?.1);
    Some(format!("{}_{line}_", file.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_run::Outcome;

    #[test]
    fn a_symbol_names_the_one_doctest_that_fits() {
        let names = [
            "src/lib.rs - (line 1)",
            "src/lib.rs - f (line 12)",
            "a/b.rs - g (line 3)",
            "a_b.rs - h (line 3)",
        ];
        let results = names.map(|name| TestResult {
            test: Test { name: Some(name.into()), binary: DOCTESTS.into() },
            outcome: Outcome::Passed,
        });
        assert_eq!(name_of("src_lib_rs_1_017h00E", &results), Some(names[0]));
        assert_eq!(name_of("src_lib_rs_12_017h00E", &results), Some(names[1]));
        assert_eq!(name_of("a_b_rs_3_017h00E", &results), None);
        assert_eq!(name_of("", &results), None);
        assert_eq!(name_of(names[2], &results), Some(names[2]));
    }

    #[test]
    fn a_number_names_a_merged_doctest() {
        let source = r#"
mod __doctest_10 { const T: D = D::new_doctest(
"src\\a.rs - f (line 3)", false); }
mod __doctest_1 { const T: D = D::new_doctest("src/b.rs - (line 1)", false); }"#;
        let names = ["10", "1", "0"].map(|number| merged_name(source, number).unwrap_or_default());
        assert_eq!(names, [r"src\a.rs - f (line 3)", "src/b.rs - (line 1)", ""]);
    }
}
