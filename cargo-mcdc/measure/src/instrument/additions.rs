//! What the wrapper adds to a crate's text, besides probes.

use super::cfg::cfg;
use super::invocation::Invocation;
use super::runtime::{BuiltRuntime, TestModule};
use super::session::{Appendix, Session};
use anyhow::{Context, Result};
use mcdc_decisions::{RUNTIME, Slots, with_test_names};
use mcdc_source::cfg::Reach;
use mcdc_source::{ModuleFile, Unit, inline_module, relative_name};
use mcdc_system::paths::canonical;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, btree_map::Entry};
use std::fs;
use std::path::{Path, PathBuf};

/// The text to append to a crate root. It starts a new line, in case the file ends in a comment.
pub(super) fn footer(
    session: &Session,
    runtime: &BuiltRuntime,
    invocation: &Invocation,
) -> Result<String> {
    // The root of a procedural macro may export nothing else.
    let is_macro = invocation.values("--extern").any(|name| name == "proc_macro");
    let visibility = if is_macro { "" } else { "pub" };
    let mut footer = format!(
        "
#[doc(hidden)] {visibility} extern crate {RUNTIME};
"
    );
    let sends_lines = runtime.transport.sends_lines();
    let module = if invocation.has("--test") && session.names_threads {
        let has_threads =
            !sends_lines || cfg(session, invocation)?.has("target_family", &["unix", "windows"]);
        has_threads.then_some(TestModule::Libtest)
    } else {
        (invocation.is_test() && !sends_lines).then_some(TestModule::Plain)
    };
    if let Some(module) = module {
        footer += &format!(
            "#[path = {:?}] mod __mcdc_test_binary;
",
            runtime.file_of(module)
        );
    }
    Ok(footer)
}

/// The item that stores a bit for each slot, and the stamp that identifies this build of the crate.
pub(super) fn slot_storage(slots: &Slots, texts: &BTreeMap<PathBuf, String>) -> (String, u32) {
    let hash = Sha256::digest(format!("{slots:?} {:?}", Vec::from_iter(texts.values())));
    let stamp = u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]);
    (
        format!(
            "crate::{RUNTIME}::slots!({stamp} {});
",
            slots.bytes()
        ),
        stamp,
    )
}

/// Whether this is a test binary for a device with no libtest, whose tests must report their names.
pub(super) fn names_its_tests(runtime: &BuiltRuntime, invocation: &Invocation) -> bool {
    runtime.transport.sends_lines() && invocation.is_test() && !invocation.has("--test")
}

/// The files of such an integration test, with code added to each test to report its name.
pub(super) fn named_tests(
    session: &Session,
    root: &Path,
    edition: u16,
) -> BTreeMap<PathBuf, String> {
    let workspace = &session.workspace_root;
    let mut unit = Unit { root: relative_name(root, workspace), edition, ..Unit::default() };
    unit.find_files(workspace, &|_| true);
    let named = |one: &ModuleFile| {
        let path = canonical(workspace.join(&one.file)).ok()?;
        let text = with_test_names(&fs::read_to_string(&path).ok()?, edition)?;
        Some((path, text))
    };
    unit.files.iter().filter_map(named).collect()
}

/// Applies the session's overlay and declares its [`Appendix`] modules, if this is a build of unit
/// tests.
pub(super) fn change_tests(
    session: &Session,
    invocation: &Invocation,
    texts: &mut BTreeMap<PathBuf, String>,
) -> Result<()> {
    if !invocation.is_test() {
        return Ok(());
    }
    apply_overlay(session, texts)?;
    for (number, Appendix { file, inline, name, text }) in
        session.options.appendices.iter().enumerate()
    {
        let own = session.directory.join(Appendix::file_name(number));
        fs::write(&own, text)?;
        let parent = text_of(session, file, texts)?;
        let cfg = cfg(session, invocation)?;
        let is_compiled = |all: &[_]| matches!(cfg.reach_under(all), Reach::Product | Reach::Test);
        let inside = inline_module(parent, inline, &is_compiled)
            .with_context(|| format!("`{file}` has no module `{}`", inline.join("::")))?;
        // A file may end in a comment.
        let gap = if inline.is_empty() { '\n' } else { ' ' };
        parent.insert_str(inside.end, &format!("{gap}#[path = {own:?}] pub(crate) mod {name};"));
    }
    Ok(())
}

pub(super) fn apply_overlay(
    session: &Session,
    texts: &mut BTreeMap<PathBuf, String>,
) -> Result<()> {
    let overlay = &session.options.overlay;
    for file in overlay.0.keys() {
        let text = text_of(session, file, texts)?;
        *text = overlay.apply(file, text).with_context(|| format!("`{file}` has changed"))?;
    }
    Ok(())
}

/// The text that the mirror will have for `file`.
fn text_of<'a>(
    session: &Session,
    file: &str,
    texts: &'a mut BTreeMap<PathBuf, String>,
) -> Result<&'a mut String> {
    Ok(match texts.entry(canonical(session.workspace_root.join(file))?) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let text = fs::read_to_string(new.key())?;
            new.insert(text)
        }
    })
}
