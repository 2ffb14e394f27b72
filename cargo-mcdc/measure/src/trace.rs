//! Empties and reads back the trace, the file to which the probes of every test process append.

use crate::instrument::Session;
use anyhow::{Context, Result, ensure};
use mcdc_runtime::trace::{self, TraceRecord};
use mcdc_system::exit::{Exit, ExitError};
use mcdc_system::{paths::canonical, platform::RunMarker};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// One copy of the runtime. A compiler holds one for each procedural macro that it has loaded.
pub struct TracedProcess {
    /// Its process id, its parent's and its process group's.
    pub process_ids: [u32; 3],
    pub executable: PathBuf,
    /// The one test that it runs, or empty.
    pub test: String,
    /// Which attempt at that test it is, from 1.
    pub attempt: u32,
    /// The package that cargo started it for, or empty.
    pub package: String,
    pub hits: Vec<TracedHit>,
    marker: u32,
}

pub struct TracedHit {
    pub probe: u64,
    pub mask: Vec<u64>,
    pub thread: String,
}

impl TracedProcess {
    /// The runtime names no executable for a build script, or for what one has started.
    pub fn is_of_build_script(&self) -> bool {
        self.executable.as_os_str().is_empty()
    }

    pub fn is_compiler(&self) -> bool {
        let name = self.executable.file_stem().unwrap_or_default();
        ["rustc", "rustdoc", "clippy-driver"].iter().any(|it| name == *it)
    }
}

pub struct Trace(RunMarker);

impl Trace {
    pub fn start(session: &Session) -> Result<Self> {
        create(session)?;
        Ok(Self(RunMarker::renew(&session.control)))
    }

    /// The processes of this run, in the order in which they introduced themselves.
    pub fn processes(&self, session: &Session) -> Result<Vec<TracedProcess>> {
        let path = session.trace();
        let mut processes = read(&path)?;
        ensure!(session.intact().exists(), incomplete(&path));
        processes.retain(|process| !self.0.is_of_another_run(process.marker));
        Ok(processes)
    }

    /// Whether the process descends from us, as far as the system can tell.
    pub fn started(&self, process: &TracedProcess) -> bool {
        self.0.is_of_this_run(process.marker)
    }
}

/// Makes an empty trace, and the file that shows that it has lost nothing.
pub fn create(session: &Session) -> Result<()> {
    session.empty_trace()?;
    let intact = session.intact();
    fs::write(&intact, "").with_context(|| format!("cannot write `{}`", intact.display()))
}

/// Reads a trace. A process whose first record was lost when the trace was emptied is left out.
pub fn read(path: &Path) -> Result<Vec<TracedProcess>> {
    let bytes = fs::read(path).with_context(|| incomplete(path))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (mut processes, mut indexes) = (Vec::new(), HashMap::new());
    // Only Linux gives the canonical path. A doctest's program is gone by now.
    let real = |bytes: &[u8]| canonical(text(bytes)).unwrap_or(text(bytes).into());
    let mut executables = HashMap::new();
    for record in trace::records(&bytes) {
        match record.ok().with_context(|| incomplete(path))? {
            TraceRecord::Process {
                process,
                process_ids,
                marker,
                attempt,
                executable,
                test,
                package,
            } => {
                indexes.insert(process, processes.len());
                processes.push(TracedProcess {
                    process_ids,
                    executable: executables
                        .entry(executable)
                        .or_insert_with(|| real(executable))
                        .clone(),
                    test: text(test),
                    attempt: attempt.max(1),
                    package: text(package),
                    hits: Vec::new(),
                    marker,
                });
            }
            TraceRecord::Hit { process, probe, mask, thread } => {
                if let Some(&index) = indexes.get(&process) {
                    processes[index].hits.push(TracedHit { probe, mask, thread: text(thread) });
                }
            }
        }
    }
    Ok(processes)
}

fn incomplete(path: &Path) -> ExitError {
    Exit::NoData.because(format!(
        "the tests could not record everything in `{}`: the disk may be full, or a test may have \
         used up its file descriptors or changed its user",
        path.display()
    ))
}
