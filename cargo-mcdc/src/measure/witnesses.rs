//! Reads the trace, and works out which test is behind each hit.

use crate::coverage::run::Test;
use crate::exit::Exit;
use crate::instrument::{Session, is_libtest};
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use mcdc_runtime::trace::{self, Record};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, iter};

/// The tests behind each distinct hit, which is a probe and a mask.
#[derive(Default)]
pub struct Hits {
    /// May hold tests that witnessed nothing.
    pub tests: Vec<Test>,
    pub witnesses: HashMap<(u64, Vec<u64>), BTreeSet<usize>>,
    /// The tests that a runner gave a process of their own.
    pub isolated: BTreeSet<usize>,
}

/// Starts an empty trace. A process left from an earlier run cannot add to it: it introduced
/// itself in the old one, and the hits of a stranger are ignored.
pub fn start(session: &Session) -> Result<()> {
    let create = |path: PathBuf| {
        fs::write(&path, "").with_context(|| format!("cannot write `{}`", path.display()))
    };
    create(session.trace()).and(create(session.intact()))
}

struct Process {
    /// Whom its hits are credited to, unless their thread is a test.
    test: usize,
    /// Set for a libtest binary that runs several tests.
    harness: Option<PathBuf>,
}

struct Reader<'a> {
    hits: Hits,
    executables: HashMap<PathBuf, &'a Artifact>,
    indexes: HashMap<Test, usize>,
    processes: HashMap<u64, Process>,
    /// The isolated test that each process id, and each group, belongs to.
    families: HashMap<u32, usize>,
    listed: HashMap<PathBuf, BTreeSet<String>>,
}

pub fn read(session: &Session, built: &[Artifact]) -> Result<Hits> {
    let path = session.trace();
    let incomplete = || {
        let causes = "the disk may be full, or a test may have used up its file descriptors or changed its user";
        Exit::NoData.because(format!(
            "the tests could not record everything in `{}`: {causes}",
            path.display()
        ))
    };
    let bytes = fs::read(&path).with_context(incomplete)?;
    anyhow::ensure!(session.intact().exists(), incomplete());

    let executables = built
        .iter()
        .filter_map(|one| Some((fs::canonicalize(one.executable.as_ref()?).ok()?, one)));
    let mut reader = Reader {
        hits: Hits::default(),
        executables: executables.collect(),
        indexes: HashMap::new(),
        processes: HashMap::new(),
        families: HashMap::new(),
        listed: HashMap::new(),
    };
    for record in trace::records(&bytes) {
        match record.ok().with_context(incomplete)? {
            Record::Process { process, id, parent, group, executable, test } => {
                let executable = PathBuf::from(&*String::from_utf8_lossy(executable));
                let introduced = reader.introduce(
                    &executable,
                    [id, parent, group],
                    &String::from_utf8_lossy(test),
                );
                reader.processes.extend(introduced.map(|introduced| (process, introduced)));
            }
            Record::Hit { process, probe, mask, thread } => {
                if let Some(test) = reader.witness(process, &String::from_utf8_lossy(thread)) {
                    reader.hits.witnesses.entry((probe, mask)).or_default().insert(test);
                }
            }
        }
    }
    Ok(reader.hits)
}

impl Reader<'_> {
    fn index(&mut self, test: Test) -> usize {
        *self.indexes.entry(test).or_insert_with_key(|test| {
            self.hits.tests.push(test.clone());
            self.hits.tests.len() - 1
        })
    }

    /// `None` for a process that is part of the build, which earns no coverage.
    fn introduce(
        &mut self,
        executable: &Path,
        [id, parent, group]: [u32; 3],
        test: &str,
    ) -> Option<Process> {
        let artifact = self.executables.get(executable).copied();
        let name = executable.file_name()?.to_string_lossy();
        let binary = match artifact {
            Some(Artifact { target, .. }) => {
                let kind = if target.is_dylib() || target.is_cdylib() || target.is_rlib() {
                    "lib".into()
                } else {
                    target.kind[0].to_string()
                };
                format!("{} ({kind})", target.name)
            }
            None if ["rustc", "rustdoc", "clippy-driver"].contains(&&*name) => return None,
            None if name.replace('_', "-").starts_with("build-script-") => return None,
            None if name == "rust_out" => "doctests".to_owned(),
            None => name.into_owned(),
        };
        let is_test_binary = artifact.is_some_and(|artifact| artifact.profile.test);

        // A child may have lost the test's name with its environment, but not its family.
        let inherited = [parent, group]
            .iter()
            .filter(|relative| **relative != id)
            .find_map(|relative| self.families.get(relative));
        let by_name = || {
            self.hits
                .isolated
                .iter()
                .copied()
                .rfind(|known| self.hits.tests[*known].name.as_deref() == Some(test))
        };
        let isolated = match inherited.copied() {
            _ if is_test_binary && !test.is_empty() => {
                Some(self.index(Test { name: Some(test.to_owned()), binary: binary.clone() }))
            }
            None if !test.is_empty() => by_name(),
            inherited => inherited,
        };
        // Process ids are used again.
        self.families.remove(&id);
        self.families.extend(isolated.map(|test| (id, test)));
        self.hits.isolated.extend(isolated);
        let harness = (isolated.is_none() && is_libtest(executable)).then(|| executable.to_owned());
        Some(Process {
            test: isolated.unwrap_or_else(|| self.index(Test { name: None, binary })),
            harness,
        })
    }

    fn witness(&mut self, process: u64, thread: &str) -> Option<usize> {
        let Process { test, harness } = self.processes.get(&process)?;
        let Some(harness) = harness.as_ref().filter(|_| !thread.is_empty()) else {
            return Some(*test);
        };
        // A test may name a thread of its own, so only libtest can say which names are tests.
        if !self.listed.contains_key(harness) {
            self.listed.insert(
                harness.clone(),
                list_tests(harness, &[]).unwrap_or_default().into_iter().collect(),
            );
        }
        match self.listed[harness].contains(thread) {
            true => Some(self.index(Test {
                name: Some(thread.to_owned()),
                binary: self.hits.tests[*test].binary.clone(),
            })),
            false => Some(*test),
        }
    }
}

/// The tests of a libtest binary that `arguments` select.
pub fn list_tests(executable: &Path, arguments: &[String]) -> Result<Vec<String>> {
    let arguments = arguments.iter().map(String::as_str).chain(iter::once("--list"));
    let output = Command::new(executable).args(arguments).stdin(Stdio::null()).output()?;
    anyhow::ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    let name = |line: &str| {
        line.strip_suffix(": test").or(line.strip_suffix(": benchmark")).map(String::from)
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(name).collect())
}
