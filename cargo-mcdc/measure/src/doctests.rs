//! Finds out which doctest a process runs. Rustdoc calls every doctest's program `rust_out`.
//!
//! It wraps a doctest that has no `main` in a function that is named after the doctest's file and
//! line, so our runner reads that name from the program's symbols.

use mcdc_run::{DOCTESTS, Test, TestResult};
use memchr::memmem;
use std::fs;
use std::path::Path;

const WRAPPER: &[u8] = b"_doctest_main_";
/// The crate that runs merged doctests. Its program holds many, so no one name fits it.
const MERGED: &[u8] = b"doctest_runner_";

pub fn is_doctest(executable: &Path) -> bool {
    executable.file_stem().is_some_and(|name| name == "rust_out")
}

/// The rest of the wrapper's symbol, which starts like `src_lib_rs_12_`.
pub fn wrapper_symbol(executable: &Path) -> Option<String> {
    let program = is_doctest(executable).then(|| fs::read(executable).ok())??;
    let start =
        memmem::find(&program, WRAPPER).filter(|_| memmem::find(&program, MERGED).is_none());
    let rest = program[start? + WRAPPER.len()..].iter().map(|&byte| char::from(byte));
    Some(rest.take_while(|&letter| letter.is_ascii_alphanumeric() || letter == '_').collect())
}

/// The name of the doctest with this [`wrapper_symbol`], such as `src/lib.rs - brake (line 12)`.
/// `None` unless exactly one of `results` fits.
pub fn name_of<'a>(symbol: &str, results: &'a [TestResult]) -> Option<&'a str> {
    let tests = results.iter().map(|it| &it.test).filter(|it| it.binary == DOCTESTS);
    let mut fitting = tests
        .filter_map(|Test { name, .. }| name.as_deref())
        .filter(|name| start_of_symbol(name).is_some_and(|start| symbol.starts_with(&start)));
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
    }
}
