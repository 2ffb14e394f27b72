//! What a nested cargo runs in place of rustc, for every crate.
//!
//! It is cargo's `RUSTC_WRAPPER`, since our packages may be dependencies of another workspace. It
//! is the workspace wrapper too, which keeps the members apart from their ordinary builds.

use super::ordinary_outputs::{profile_directory, set_aside};
use super::plain_errors;
use super::protocol::{NestedSession, NestedUnit, is_nested_wrapper};
use crate::cargo::{Compiler, dep_info};
use crate::instrument::cfg::transport;
use crate::instrument::invocation::Invocation;
use crate::instrument::record::RECORD_EXTENSION;
use crate::instrument::wrapper::{compile, report_error};
use anyhow::{Result, anyhow, ensure};
use mcdc_run::Transport;
use mcdc_runtime::trace::{BUILD_SCRIPT_VARIABLE, variable};
use mcdc_system::paths::canonical;
use mcdc_system::platform::replace_process;
use std::path::PathBuf;
use std::{env, fs};

/// Returns whether the crate compiled. `arguments` start with rustc's path, or with a wrapper's.
pub fn wrap_nested(mut arguments: Vec<String>) -> Result<bool> {
    let is_outer = env::var_os("RUSTC_WRAPPER").is_some_and(|it| is_nested_wrapper(it.as_ref()));
    let is_twice = arguments.first().is_some_and(|it| is_nested_wrapper(it.as_ref()));
    arguments.drain(..usize::from(is_twice));
    ensure!(!arguments.is_empty(), "expected the path of rustc");
    let (rustc, mut nested) = (PathBuf::from(arguments.remove(0)), NestedSession::receive());
    let users = nested.iter().flat_map(|it| {
        let inner = it.session.inner_wrapper.iter().filter(|_| is_twice || !is_outer);
        it.outer_wrapper.iter().filter(|_| is_outer).chain(inner)
    });
    let mut given = Invocation::new(users.cloned().chain([rustc.clone()]).collect(), arguments);

    if let Some((nested, mut plain)) = nested.as_mut().zip(given.expanded().ok())
        && is_for_a_test(&plain)
    {
        let package = env::var_os("CARGO_MANIFEST_DIR").and_then(|it| canonical(it).ok());
        let outcome = match package.filter(|it| nested.members.contains(it)) {
            Some(package) => compile_member(nested, &plain, package, rustc),
            // The user's own crate outside the workspace, such as a case of trybuild.
            None if env::var_os("CARGO_PRIMARY_PACKAGE").is_some() => {
                (given.trace, plain.trace) = (nested.macro_trace(), nested.macro_trace());
                plain_errors::compile(nested, &plain)
            }
            None => Ok(None),
        };
        if let Some(succeeded) = outcome.or_else(|error| report_error(&error))? {
            return Ok(succeeded);
        }
    }
    Err(anyhow!(replace_process(given.bare().args(&given.arguments))).context("cannot run rustc"))
}

/// Whether cargo itself calls us, with no other wrapper such as clippy, and not for a build script.
fn is_for_a_test(plain: &Invocation) -> bool {
    plain.arguments.first().is_some_and(|it| it == "--crate-name")
        && plain.value("--json").is_some()
        && plain.value("--crate-name").is_some_and(|it| !it.starts_with("build_script_"))
        && env::var_os(variable(BUILD_SCRIPT_VARIABLE)).is_none()
}

/// Whether it makes a program or a library, and no listing that a test may read, such as assembly.
fn is_only_linked(plain: &Invocation) -> bool {
    let kinds = plain.values("--emit").flat_map(|it| it.split(','));
    kinds.filter(|it| !["dep-info", "metadata"].contains(it)).eq(["link"])
        && !plain.values("-Z").any(|it| it.starts_with("unpretty"))
}

/// `None` leaves it to plain rustc: what is not to be run, and what could not write to the trace.
fn compile_member(
    nested: &mut NestedSession,
    plain: &Invocation,
    package: PathBuf,
    rustc: PathBuf,
) -> Result<Option<bool>> {
    if !is_only_linked(plain) {
        return Ok(None);
    }
    // The command may have chosen another toolchain than ours.
    let Ok(toolchain) = Compiler::at(rustc).version() else { return Ok(None) };
    nested.session.names_threads &= toolchain.name() == nested.session.toolchain.name();
    nested.session.toolchain = toolchain;
    let (nested, session) = (&*nested, &nested.session);
    if transport(session, plain)? != Transport::File {
        return Ok(None);
    }
    let root = plain.source();
    // Cargo names the roots of its own workspace by relative paths.
    if root.is_absolute() {
        plain_errors::prepare(nested, plain)?;
    }
    set_aside(nested, plain.out_directory())?;
    let (succeeded, has_record) = match compile(session, plain)? {
        Some(succeeded) => (succeeded, true),
        None => (plain.command(&plain.arguments)?.status()?.success(), false),
    };
    if !succeeded {
        return Ok(Some(false));
    }

    let read = fs::read_to_string(plain.output("d"))?;
    fs::write(plain.output("d"), nested.tie_to_run(&read))?;
    // Another build in this run may replace the record, or remove its directory.
    let record = has_record.then(|| nested.new_file()).transpose()?;
    record.iter().try_for_each(|copy| fs::copy(plain.output(RECORD_EXTENSION), copy).map(drop))?;
    let features = plain.values("--cfg").filter_map(|it| it.strip_prefix("feature="));
    nested.add(&NestedUnit {
        package,
        root: canonical(root)?,
        features: features.map(|it| it.trim_matches('"').into()).collect(),
        toolchain: session.toolchain.name().into(),
        profile_directory: profile_directory(plain.out_directory()),
        files: dep_info::files(&read).flat_map(canonical).collect(),
        record,
    })?;
    Ok(Some(true))
}
