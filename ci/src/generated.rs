//! Workspaces of any size, for the benchmarks to measure.

use std::{fs, io, path::Path};
use tempfile::TempDir;

const DECISIONS_IN_A_FUNCTION: usize = 5;
const FUNCTIONS_IN_A_MODULE: usize = 20;
const MODULES_IN_A_CRATE: usize = 10;
const DECISIONS_IN_A_CRATE: usize =
    DECISIONS_IN_A_FUNCTION * FUNCTIONS_IN_A_MODULE * MODULES_IN_A_CRATE;

/// A workspace with `decisions` decisions, a multiple of 1,000, of the kinds that real code has.
/// Each module has a test, which leaves gaps in three functions out of four.
pub fn workspace(decisions: usize) -> io::Result<TempDir> {
    let root = tempfile::tempdir()?;
    write(root.path(), "Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n")?;
    for member in 0..decisions / DECISIONS_IN_A_CRATE {
        let directory = root.path().join(format!("crates/part{member}"));
        write(&directory, "Cargo.toml", &manifest(&format!("part{member}")))?;
        let modules = (0..MODULES_IN_A_CRATE).map(|module| format!("pub mod unit{module};\n"));
        write(&directory, "src/lib.rs", &modules.collect::<String>())?;
        for index in 0..MODULES_IN_A_CRATE {
            let source = module(member * MODULES_IN_A_CRATE + index);
            write(&directory, &format!("src/unit{index}.rs"), &source)?;
        }
    }
    Ok(root)
}

/// A crate that is a workspace of its own.
pub fn library(source: &str) -> io::Result<TempDir> {
    let root = tempfile::tempdir()?;
    write(root.path(), "Cargo.toml", &(manifest("subject") + "\n[workspace]\n"))?;
    write(root.path(), "src/lib.rs", source)?;
    Ok(root)
}

fn manifest(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n")
}

/// Each function has a limit of its own, so that no two decisions are one question to the solver.
fn module(index: usize) -> String {
    let (mut functions, mut calls) = (String::new(), String::new());
    for function in 0..FUNCTIONS_IN_A_MODULE {
        let limit = 10 + index * FUNCTIONS_IN_A_MODULE + function;
        functions += &format!(
            "/// Chooses how hard to brake.
pub fn brake{function}(speed: u32, armed: bool, wet: bool, grip: Option<u32>) -> Option<u32> {{
    let grip = grip?;
    if armed && (speed > {limit} || wet) {{
        return Some(3);
    }}
    let sliding = wet && grip < {limit};
    match grip {{
        0..={limit} if sliding => Some(2),
        {limit}0 => Some(1),
        _ => Some(0),
    }}
}}

"
        );
        let inputs = if function % 4 == 0 { 36 } else { 12 + function % 4 * 3 };
        calls += &format!("    try_inputs(brake{function}, {limit}, {inputs});\n");
    }
    format!(
        "{functions}#[cfg(test)]
fn try_inputs(brake: fn(u32, bool, bool, Option<u32>) -> Option<u32>, limit: u32, count: usize) {{
    let grips = [None, Some(0), Some(limit * 10), Some(limit + 1), Some(limit)];
    for k in 0..count {{
        let speed = if k & 4 == 0 {{ 0 }} else {{ limit + 1 }};
        assert!(brake(speed, k & 1 == 1, k & 2 == 2, grips[k / 8]) <= Some(3));
    }}
}}

#[test]
fn brakes() {{
{calls}}}
"
    )
}

fn write(directory: &Path, file: &str, text: &str) -> io::Result<()> {
    let path = directory.join(file);
    fs::create_dir_all(path.parent().unwrap_or(directory))?;
    fs::write(path, text)
}
