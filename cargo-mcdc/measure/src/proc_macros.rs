//! Counts as coverage the code of a procedural macro that runs inside the compiler.
//!
//! Only what the tests and doctests of the macro's own package expand is counted.

use super::artifacts::{Artifacts, CompiledCrate};
use super::attribution::Hits;
use super::trace::{self, TracedProcess};
use crate::cargo::Workspace;
use anyhow::Result;
use mcdc_run::{DOCTESTS, Test};
use std::collections::HashSet;

/// `compilers` are the processes that compiled doctests during this run. An integration test was
/// compiled earlier, perhaps in another run, and has a trace of its own from then.
pub fn add_hits(
    hits: &mut Hits,
    workspace: &Workspace,
    artifacts: &Artifacts,
    crates: &[CompiledCrate],
    compilers: Vec<TracedProcess>,
) -> Result<()> {
    let macros = || crates.iter().filter(|one| one.is_measured && one.target.is_proc_macro());
    let probes: HashSet<(&str, u64)> = macros()
        .flat_map(|one| {
            let package = workspace.metadata[&one.package].name.as_str();
            one.record.entries.iter().map(move |entry| (package, entry.probe))
        })
        .collect();
    let is_own = |process: &TracedProcess| {
        process.hits.iter().any(|hit| probes.contains(&(process.package.as_str(), hit.probe)))
    };
    let mut add = |binary: &str, processes: Vec<TracedProcess>| {
        for hit in processes.into_iter().filter(is_own).flat_map(|process| process.hits) {
            let test = hits.index(Test { name: None, binary: binary.to_owned() });
            hits.add(hit, test);
        }
    };
    add(DOCTESTS, compilers);
    for test in crates.iter().filter(|one| one.target.is_test()) {
        // A nested build may have removed its directory.
        if let Some(path) =
            test.record.macro_trace.as_ref().filter(|it| !test.is_nested || it.exists())
            && macros().any(|one| one.package == test.package)
        {
            add(&artifacts.name(&test.package, &test.target), trace::read(path)?);
        }
    }
    Ok(())
}
