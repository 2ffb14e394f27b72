//! The wrapper's entry point: what cargo runs in place of rustc for each crate of the workspace.
//!
//! Here and in the modules that it calls, `plain` is rustc's command line without our runtime.

use super::additions::{footer, named_tests, names_its_tests};
use super::cfg::transport;
use super::compile::{Compilation, Compiled};
use super::debug_info;
use super::expanded_source::expand;
use super::fallback::{probes_to_drop, probes_to_drop_blindly};
use super::instrumented::{DroppedProbes, InstrumentedCrate};
use super::invocation::{Invocation, Lints};
use super::lints;
use super::record::{Announcement, CrateRecord, LIBTEST, RECORD_EXTENSION, diagnostic};
use super::runtime::BuiltRuntime;
use super::session::{Appendix, Session, WRAPPER_VARIABLE};
use super::validation_libraries;
use anyhow::{Result, anyhow, ensure};
use mcdc_decisions::Findings;
use mcdc_run::redaction;
use mcdc_source::source_hash;
use mcdc_system::paths::canonical;
use mcdc_system::platform::replace_process;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

/// Returns whether the crate compiled. `arguments` start with rustc's path.
pub fn wrap(mut arguments: Vec<String>) -> Result<bool> {
    let session = Session::receive()?;
    let rustc = PathBuf::from(arguments.remove(0));
    let program = session.inner_wrapper.iter().cloned().chain([rustc]).collect();
    let given = Invocation::new(program, arguments);
    let outcome = match given.expanded() {
        Ok(mut invocation) if is_for_our_cargo(&invocation) => {
            let inputs = Announcement::DependencyFile(invocation.output("d"));
            io::stderr().write_all(inputs.line().as_bytes())?;
            if !session.needs_types && invocation.value("--target").is_none() {
                debug_info::limit(&session, &mut invocation)?;
            }
            // No test starts before the last compilation, and one follows every build script. So
            // this discards what build scripts and their children have recorded, and nothing else.
            let compiled = session.empty_trace().and_then(|()| compile(&session, &invocation));
            compiled.or_else(|error| report_error(&error))?
        }
        _ => None,
    };
    outcome.ok_or_else(|| {
        anyhow!(replace_process(given.bare().args(&given.arguments))).context("cannot run rustc")
    })
}

/// Reports our own error as rustc would, so that cargo shows it and not our command line.
pub(super) fn report_error(error: &anyhow::Error) -> Result<Option<bool>> {
    let line = diagnostic("error", &format!("{error:#}"), &format!("error: {error:#}\n\n"));
    io::stderr().write_all(line.as_bytes())?;
    Ok(Some(false))
}

/// A build script may call the wrapper too: directly, which lacks cargo's `--json`, or through a
/// cargo of its own, which finds the wrapper in an environment variable.
fn is_for_our_cargo(invocation: &Invocation) -> bool {
    let inherited = env::var_os(WRAPPER_VARIABLE).and_then(|path| canonical(path).ok());
    let ourselves = env::current_exe().and_then(canonical).ok();
    invocation.value("--json").is_some() && inherited != ourselves
}

/// Returns whether the crate compiled, or `None` to leave it to plain rustc.
pub(super) fn compile(session: &Session, invocation: &Invocation) -> Result<Option<bool>> {
    let Some(source) = invocation.source_index() else { return Ok(None) };
    let root = env::current_dir()?.join(&invocation.arguments[source]);
    let calls_validation = invocation.is_test() && !session.options.validation_libraries.is_empty();
    match canonical(&root) {
        Ok(real) if session.product_roots.contains(&real) && !calls_validation => {
            compile_product(session, invocation, &root, real)
        }
        Ok(real) if invocation.is_test() => compile_test(session, invocation, root, real),
        _ if debug_info::has_script(invocation) => compile_program(invocation),
        _ => Ok(None),
    }
}

/// Compiles an example or a build script with only the linker script added. If that fails, `None`
/// leaves it to plain rustc.
fn compile_program(invocation: &Invocation) -> Result<Option<bool>> {
    let output = invocation.command(&invocation.arguments)?.stdout(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Ok(None);
    }
    io::stderr().write_all(&output.stderr)?;
    Ok(Some(true))
}

/// Compiles an integration test. It gets no probes, only the code that reports its tests' names.
fn compile_test(
    session: &Session,
    plain: &Invocation,
    root: PathBuf,
    real_root: PathBuf,
) -> Result<Option<bool>> {
    let Ok(text) = fs::read_to_string(&real_root) else { return Ok(None) };
    let mut invocation = plain.clone();
    let runtime = BuiltRuntime::new(session, plain, transport(session, plain)?)?;
    invocation.link(&runtime.library);
    invocation.arguments.extend_from_slice(&session.options.rustc_arguments);
    invocation.trace = plain.output("trace");
    fs::write(&invocation.trace, "")?;
    let mut texts = match names_its_tests(&runtime, plain) {
        true => named_tests(session, &real_root, plain.edition()),
        false => BTreeMap::new(),
    };
    let text = texts.entry(real_root).or_insert(text);
    let libraries = &session.options.validation_libraries;
    for cases in libraries {
        let (session, library) = cases.build(session, plain);
        let built = compile_product(&session, &library, &cases.root, canonical(&cases.root)?)?;
        ensure!(built == Some(true), "cannot compile `{}`", cases.root.display());
        invocation.arguments.push(cases.extern_flag(&library));
    }
    if !libraries.is_empty() {
        *text = validation_libraries::with_calls(text, libraries, plain, runtime.transport);
    }
    *text += &footer(session, &runtime, plain)?;
    let compiled = lints::enforced(session, plain, false, |lints| {
        let (invocation, mirror) = (&invocation.with_lints(lints), plain.output("mirror"));
        let (texts, variables) = (texts.clone(), BTreeSet::new());
        Compilation { session, invocation, mirror, texts, variables, is_final: true }
            .run(std::slice::from_ref(&root), None)
    })?;
    if !compiled.succeeded {
        ensure!(!lacks_writer(&compiled), NO_WRITER);
        return if libraries.is_empty() { Ok(None) } else { fail(&compiled) };
    }
    let inputs = compiled.rewrite_dep_info(plain)?;
    let record = CrateRecord {
        compiled_probes: inputs.compiled_probes(true),
        transport: runtime.transport,
        macro_trace: (fs::metadata(&invocation.trace)?.len() > 0).then_some(invocation.trace),
        ..CrateRecord::default()
    };
    deliver(session, plain, &compiled, record).map(Some)
}

/// Passes rustc's messages on to cargo, followed by the announcement of the crate's record.
fn deliver(
    session: &Session,
    invocation: &Invocation,
    compiled: &Compiled,
    mut record: CrateRecord,
) -> Result<bool> {
    if invocation.has("--test") {
        fs::write(invocation.output(LIBTEST), "")?;
    }
    record.target = invocation.value("--target").map(String::from);
    record.flags = invocation.flags.iter().map(|flag| redaction::rustc_flag(flag)).collect();
    let announcement = record.save(&invocation.output(RECORD_EXTENSION))?;
    // A nested cargo would show it to the user.
    let announcement = if session.nested.is_some() { "" } else { &announcement };
    io::stderr().write_all(&[&compiled.stderr, announcement.as_bytes()].concat())?;
    Ok(true)
}

/// Compiles a library or a binary with probes. Any probes that keep it from compiling are dropped.
fn compile_product(
    session: &Session,
    plain: &Invocation,
    root: &Path,
    real_root: PathBuf,
) -> Result<Option<bool>> {
    let Some(mut instrumented) = InstrumentedCrate::new(session, plain, root, real_root.clone())?
    else {
        return Ok(None);
    };
    if session.gives_previews {
        instrumented.instrumenter.preview().save(&plain.output("preview"))?;
        io::stderr().write_all(Announcement::Preview(plain.output("preview")).line().as_bytes())?;
    }
    if session.options.expands && plain.is_test() {
        expand(session, plain, instrumented.instrumenter.routes())?;
    }
    if session.options.lints_appendices && plain.is_test() {
        // A lint in the user's own lines is not our concern, so only the appendices count.
        let linted = instrumented.lint_appendices(plain)?;
        let mut spans = linted.errors().into_iter().flat_map(|error| error.spans);
        if spans.any(|span| span.file_name.contains(Appendix::STEM)) {
            return fail(&linted);
        }
    }
    let expects_lint_errors = lints::denies_warnings(plain, &fs::read_to_string(root)?);
    let mut compiled = lints::enforced(session, plain, expects_lint_errors, |lints| {
        // `#[mcdc]` will send its items again.
        if instrumented.has_attribute {
            instrumented.instrumenter.restart();
        }
        instrumented.compile(lints)
    })?;
    ensure!(!lacks_writer(&compiled), NO_WRITER);
    if !compiled.succeeded && compiled.fails_only_in_appendices() {
        return fail(&compiled);
    }
    let mut dropped = DroppedProbes::new();
    if !compiled.succeeded {
        let errors = compiled.stderr;
        drop(compiled.mirror);
        let without_probes = instrumented.check_without_probes(plain)?;
        if !without_probes.succeeded {
            if instrumented.elision().is_none() || without_probes.fails_only_in_appendices() {
                return fail(&without_probes);
            }
            // A macro may need a body that was elided.
            drop(without_probes);
            let mut whole = session.clone();
            whole.options.elision = None;
            return compile_product(&whole, plain, root, real_root);
        }
        let failed = Compiled { stderr: errors, ..without_probes };
        dropped = probes_to_drop(&mut instrumented, failed)?;
        instrumented.instrumenter.refuse(dropped.clone());
        compiled = instrumented.compile(Lints::Off)?;
    }
    if !compiled.succeeded {
        dropped = probes_to_drop_blindly(&mut instrumented, dropped, compiled)?;
        instrumented.instrumenter.refuse(dropped.clone());
        compiled = instrumented.compile(Lints::Off)?;
    }
    if !compiled.succeeded {
        return fail(&compiled);
    }

    let inputs = compiled.rewrite_dep_info(plain)?;
    let expansions = instrumented.instrumenter.expansions(&inputs.variables);
    // A nested build may be anywhere, and so may the files that its build scripts write.
    let generated = session.nested.as_ref().and_then(|_| canonical(env::var_os("OUT_DIR")?).ok());
    let generated = generated.as_ref().unwrap_or(&session.directory);
    let Findings { entries, sources, unit } =
        instrumented.instrumenter.finish(&inputs.files, generated);
    let sources = sources.into_iter().map(|(name, text)| (name, source_hash(&text))).collect();
    let warning = |entry: &mcdc_decisions::Entry| {
        let (message, line) = (dropped.get(&entry.id)?, entry.extent()?.start.line);
        Some(format!(
            "{}:{line} is left without probes, since with them it did not compile: {message}",
            entry.file
        ))
    };
    let switches = instrumented.instrumenter.switches();
    let warnings =
        entries.iter().filter(|it| !switches.contains(&it.id)).filter_map(warning).collect();
    let (compiled_probes, unit) = (inputs.compiled_probes(false), Some(unit));
    let mut record = CrateRecord {
        entries,
        sources,
        compiled_probes,
        dropped: dropped.keys().copied().collect(),
        expansions,
        unit,
        warnings,
        ..CrateRecord::default()
    };
    (record.transport, record.slots) = (instrumented.runtime.transport, instrumented.slots.take());
    // Cargo is waiting, and exiting is quicker than freeing the syntax trees.
    std::mem::forget(instrumented);
    deliver(session, plain, &compiled, record).map(Some)
}

const NO_WRITER: &str = "the transport `function` needs `mcdc_write`, and this program has none\n\
    help: define `#[no_mangle] unsafe extern \"C\" fn mcdc_write(bytes: *const u8, length: usize)`";

fn lacks_writer(compiled: &Compiled) -> bool {
    let names_it = |line: &str| line.contains("undefined") && line.contains("mcdc_write");
    let errors = if compiled.succeeded { Vec::new() } else { compiled.errors() };
    let mut notes = errors.iter().flat_map(|error| &error.children);
    notes.any(|note| note.message.lines().any(names_it))
}

fn fail(compiled: &Compiled) -> Result<Option<bool>> {
    io::stderr().write_all(&compiled.stderr)?;
    Ok(Some(false))
}
