//! Drops debug information that a test run does not need, to win back the time that probes cost.

use super::cache::cached;
use super::invocation::Invocation;
use super::session::Session;
use anyhow::Result;
use object::{Object, ObjectSection, ReadCache};
use std::fs;
use std::path::Path;

const SCRIPT: &str = "mcdc-debug-info.ld";
const FOR_DOCTESTS: &str = "doctest-link-arguments";
/// The first lld that takes a number of threads.
const LLD_WITH_THREADS: u32 = 11;

/// Leaves out variables and types, and has the linker leave out the lines of other crates. The
/// workspace's frames in a backtrace stay as they are.
pub fn limit(session: &Session, invocation: &mut Invocation) -> Result<()> {
    // `RUSTFLAGS` and the choice of a linker come after the profile's flags, and can ask for more.
    let Some(end) = invocation.arguments.iter().position(|it| it == "--out-dir") else {
        return Ok(());
    };
    let is_library = invocation.values("--crate-type").any(|kind| kind != "bin");
    let (profile, own) = invocation.arguments.split_at_mut(end);
    let Some(level) = profile.iter_mut().find(|it| *it == "debuginfo=2") else { return Ok(()) };
    *level = "debuginfo=1".into();

    let affects_linking = |flag: &String| {
        let option = flag.trim_start_matches("-C").trim_start_matches("--codegen=");
        ["debuginfo", "link", "-g", "-Z"].iter().any(|start| option.starts_with(start))
    };
    let may_drop_lines = cfg!(target_os = "linux") && !session.needs_all_lines;
    if may_drop_lines && !is_library && !own.iter().any(affects_linking) {
        let script = script(session);
        let write = |home: &Path, _: &str| Ok(fs::write(home.join(SCRIPT), &script)?);
        let path = cached(session, &script, write)?.join(SCRIPT);
        invocation.arguments.push(format!("-Clink-arg=-T{}", path.display()));
    }
    Ok(())
}

/// The linker script that discards other crates' debug sections. `.debug_gdb_scripts` stays, since
/// code refers to it.
fn script(session: &Session) -> String {
    let ours = session.members.iter().map(|name| format!("*/lib{name}-*.rlib:* "));
    let others = format!("EXCLUDE_FILE({}*/lib__mcdc-*.rlib:*)", String::from_iter(ours));
    let sections = format!("{others} .debug_[a-f]* {others} .debug_[h-z]*");
    format!("SECTIONS {{ /DISCARD/ : {{ *.rlib:*({sections}) }} }} INSERT AFTER .comment;\n")
}

/// The linker's argument that names the script.
fn script_of(invocation: &Invocation) -> Option<&str> {
    invocation.values("-C").find(|option| option.ends_with(SCRIPT))?.strip_prefix("link-arg=")
}

pub fn has_script(invocation: &Invocation) -> bool {
    script_of(invocation).is_some()
}

/// Rustdoc's flag for a file of linker arguments, which stays empty until [`pass_to_doctests`]. A
/// doctest cannot be retried, so it gets the script only once the linker has accepted that.
pub fn doctest_flag(session: &Session) -> Result<String> {
    let path = session.directory.join(FOR_DOCTESTS);
    fs::write(&path, "")?;
    Ok(format!("-Clink-arg=@{}", path.display()))
}

/// Call this after `invocation` has succeeded.
pub fn pass_to_doctests(session: &Session, invocation: &Invocation) -> Result<()> {
    let Some(argument) = script_of(invocation) else { return Ok(()) };
    let quoted = format!("\"{}\"", argument.replace('\\', "\\\\").replace('"', "\\\""));
    // Rustdoc already links a doctest on each processor. Only lld knows this flag.
    let version = lld_version(&invocation.output("d").with_extension(""));
    let threads = if version >= Some(LLD_WITH_THREADS) { " -Wl,--threads=1" } else { "" };
    Ok(fs::write(session.directory.join(FOR_DOCTESTS), quoted + threads)?)
}

/// The major version of the lld that linked `executable`, if one did.
fn lld_version(executable: &Path) -> Option<u32> {
    let file = ReadCache::new(fs::File::open(executable).ok()?);
    let comment = object::File::parse(&file).ok()?.section_by_name(".comment")?.data().ok()?;
    String::from_utf8_lossy(comment).split_once("Linker: LLD ")?.1.split_once('.')?.0.parse().ok()
}

/// The invocation without the script, if `stderr` shows that the linker refused it.
pub fn without_script(invocation: &Invocation, stderr: &[u8]) -> Option<Invocation> {
    (has_script(invocation) && String::from_utf8_lossy(stderr).contains(SCRIPT)).then(|| {
        let mut plain = invocation.clone();
        plain.arguments.retain(|argument| !argument.ends_with(SCRIPT));
        plain
    })
}
