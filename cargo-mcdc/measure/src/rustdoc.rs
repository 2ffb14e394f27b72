//! Stands in for rustdoc, so that its warnings about doctests reach the user as text, and so that
//! we run each doctest and can name it.
//!
//! We ask cargo for JSON. Cargo asks rustdoc for the same, and then does not read what it prints.

use crate::cargo::config::{Config, path_setting};
use crate::cargo::tool;
use crate::doctests::DOCTEST_FLAG;
use anyhow::{Error, anyhow};
use mcdc_system::platform::replace_process;
use std::env;
use std::path::Path;
use std::process::Command;

/// The name of the link through which cargo starts us as rustdoc.
pub const RUSTDOC_LINK: &str = "mcdc-rustdoc";
const VARIABLE: &str = "__MCDC_RUSTDOC";
const RUNNER_VARIABLE: &str = "__MCDC_DOCTEST_RUNNER";

/// Has `cargo` start `link` in place of the rustdoc that it would have chosen.
pub fn replace(cargo: &mut Command, config: &Config, link: &Path) {
    cargo
        .arg("--config")
        .arg(path_setting("build.rustdoc", link))
        .env(VARIABLE, tool(config, "rustdoc"));
    // It would override the flag.
    cargo.env_remove("RUSTDOC");
}

/// Has rustdoc start doctests through `program`, unless they have a runner. It needs Rust 1.89.
pub fn set_runner(cargo: &mut Command, program: &Path) {
    cargo.env(RUNNER_VARIABLE, program);
}

/// Becomes rustdoc. Returns only if that fails.
pub fn run_rustdoc(mut arguments: Vec<String>) -> Error {
    let asks_for_json = arguments.windows(2).position(|pair| pair == ["--error-format", "json"]);
    if let Some(at) = asks_for_json.filter(|_| arguments.iter().any(|it| it == "--test")) {
        arguments.drain(at..at + 2);
    }
    let mut rustdoc = Command::new(env::var_os(VARIABLE).unwrap_or("rustdoc".into()));
    if let Some(runner) = env::var_os(RUNNER_VARIABLE) {
        // A file of arguments may name a runner too.
        if !arguments.iter().any(|it| it.starts_with("--test-runtool") || it.starts_with('@')) {
            rustdoc.arg("--test-runtool").arg(runner).args(["--test-runtool-arg", DOCTEST_FLAG]);
        }
        // With MSVC, only debug information has the names of private functions.
        rustdoc.args(cfg!(windows).then_some("-Cdebuginfo=1")).env_remove(RUNNER_VARIABLE);
    }
    anyhow!(replace_process(rustdoc.args(arguments))).context("cannot run rustdoc")
}
