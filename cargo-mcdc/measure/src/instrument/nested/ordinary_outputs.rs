//! Takes what has probes out of the user's target directories after a run, and puts back what it replaced.
//!
//! A nested cargo must be left to build where it is told, since a test may look for its program there.

use super::protocol::NestedSession;
use mcdc_decisions::RUNTIME;
use mcdc_source::source_hash;
use mcdc_system::{files::children, paths::canonical};
use memchr::memmem;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Has a file for each directory that rustc has written to, which holds its path.
const VISITED: &str = "visited";
/// Has a hard link to each output from before the run.
const KEPT: &str = "kept";

/// The directory such as `target/debug` that holds one of rustc's output directories.
pub(super) fn profile_directory(out_directory: &Path) -> Option<PathBuf> {
    let is_it =
        |it: &&Path| [".cargo-lock", ".cargo-build-lock"].iter().any(|n| it.join(n).exists());
    canonical(out_directory.ancestors().find(is_it)?).ok()
}

/// Call this before rustc writes anything with probes to `out_directory`.
pub(super) fn set_aside(nested: &NestedSession, out_directory: &Path) -> io::Result<()> {
    let note = entry_for(nested, VISITED, out_directory);
    if !note.exists() {
        [VISITED, KEPT]
            .iter()
            .try_for_each(|it| fs::create_dir_all(nested.directory().join(it)))?;
        for output in outputs(nested, out_directory) {
            // Without the link, as on another disk, the next ordinary build brings the file back.
            let _ = fs::hard_link(&output, entry_for(nested, KEPT, &output));
        }
        fs::write(note, out_directory.to_string_lossy().as_bytes())?;
    }
    Ok(())
}

/// A file that cannot be removed, such as a running program on Windows, stays until cargo replaces it.
pub fn restore_outputs(nested: &NestedSession) {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let runtimes = Vec::from_iter(children(&nested.session.cache()).map(|it| name(&it)));
    // A library names its runtime, and a program holds the path of the trace.
    let marks = [runtimes.clone(), vec![name(nested.directory())]].concat();
    let has_probes = |file: &Path| {
        let bytes = fs::read(file).unwrap_or_default();
        marks.iter().any(|mark| memmem::find(&bytes, mark.as_bytes()).is_some())
    };
    let modified = |file: &Path| fs::metadata(file).and_then(|it| it.modified()).ok();
    for note in children(&nested.directory().join(VISITED)) {
        let Ok(out_directory) = fs::read_to_string(note).map(PathBuf::from) else { continue };
        for key in &runtimes {
            let _ = fs::remove_file(out_directory.join(format!("lib{RUNTIME}-{key}.rlib")));
        }
        let is_users =
            !canonical(&out_directory).is_ok_and(|it| it.starts_with(&nested.session.directory));
        let compiled = children(&out_directory).filter(|_| is_users);
        for output in compiled.chain(outputs(nested, &out_directory)) {
            let kept = entry_for(nested, KEPT, &output);
            let may_be_new = modified(&output) >= modified(&nested.session.intact());
            if may_be_new && has_probes(&output) {
                let _ = fs::remove_file(&output);
                let _ = (!has_probes(&kept)).then(|| fs::rename(&kept, &output));
            }
        }
    }
}

/// The programs and libraries that cargo has put out for the user, unless it builds in our directory.
fn outputs(nested: &NestedSession, out_directory: &Path) -> Vec<PathBuf> {
    let Some(compiled_in) = profile_directory(out_directory) else { return Vec::new() };
    let profile = match compiled_in.strip_prefix(&nested.build_directory) {
        _ if compiled_in.starts_with(&nested.session.directory) => return Vec::new(),
        Ok(within) => nested.target_directory.join(within),
        Err(_) => compiled_in.clone(),
    };
    let all = children(&profile).chain(children(&profile.join("examples")));
    all.filter(|it| it.is_file() && it.extension().is_none_or(|it| it != "d")).collect()
}

fn entry_for(nested: &NestedSession, list: &str, path: &Path) -> PathBuf {
    nested.directory().join(list).join(&source_hash(&path.to_string_lossy())[..16])
}
