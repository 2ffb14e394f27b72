//! The relay, a process that runs between cargo and the user's runner.
//!
//! It saves the vector lines in the tests' output to a file in the [`Inbox`], and prints the rest.
//! It also records a failure whose exit code the runner has lost.

use super::demultiplexer::{self, OutputEvent, Separated};
use super::received::{Received, Sender, SlotTables, damage_warning};
use super::verdict_scanner::VerdictScanner;
use crate::artifacts::{Artifacts, CompiledCrate};
use crate::attribution::Hits;
use crate::cargo::libtest::device_result;
use crate::cargo::suites::{LibtestSuite, SuiteParser};
use crate::instrument::is_libtest;
use anyhow::{Context, Result};
use mcdc_run::{DOCTESTS, Test, VerdictWords};
use mcdc_runtime::trace::{ATTEMPT_VARIABLE, NEXTEST_VARIABLE, TEST_VARIABLE, variable};
use mcdc_system::exit::Exit;
use mcdc_system::paths::canonical;
use mcdc_system::platform::ChildOutput;
use mcdc_system::threads::or_resume_panic;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, thread};
use tempfile::TempDir;

pub const RELAY_FLAG: &str = "--mcdc-relay";

const NO_RUNNER: &str = "help: for another machine, cargo needs a `runner` under `[target.TRIPLE]` in .cargo/config.toml";

/// In the inbox: the [`VerdictWords`], and a directory with a file for each relay.
const WORDS: &str = "words.json";
const FILES: &str = "relays";

/// The first line of a relay's file. Each other line is a [`RelayRecord`].
#[derive(Serialize, Deserialize)]
struct RelayHeader {
    executable: PathBuf,
    /// The test's name, if the process runs only one.
    only_test: Option<String>,
    attempt: u32,
    started: SystemTime,
}

#[derive(Serialize, Deserialize)]
enum RelayRecord {
    Output(OutputEvent),
    /// The runner exited with 0, after output that shows a failure.
    Failed,
}

/// What one relay has written.
struct RelayFile {
    header: RelayHeader,
    received: Received,
    has_failed: bool,
}

/// What the runner's standard output, or its standard error, says of the tests.
struct StreamResults<'a> {
    suites: Vec<LibtestSuite>,
    scanner: VerdictScanner<'a>,
}

/// Runs `command`, which starts the test binary `executable`. Returns whether it succeeded.
pub fn relay(inbox: &Path, executable: &Path, command: &[String]) -> Result<bool> {
    let only_test =
        [TEST_VARIABLE, NEXTEST_VARIABLE].iter().find_map(|it| env::var(variable(it)).ok());
    let mut records = tempfile::Builder::new();
    let records =
        &records.append(true).disable_cleanup(true).tempfile_in(inbox.join(FILES))?.into_file();
    let attempt = env::var(variable(ATTEMPT_VARIABLE)).ok().and_then(|it| it.parse().ok());
    let (has_runner, has_libtest) = (Path::new(&command[0]) != executable, is_libtest(executable));
    let words = &serde_json::from_slice(&fs::read(inbox.join(WORDS))?)?;
    let (executable, started) = (canonical(executable)?, SystemTime::now());
    write_line(
        records,
        &RelayHeader { executable, only_test, attempt: attempt.unwrap_or(1), started },
    )?;

    let ((stdout, to_stdout), (stderr, to_stderr)) = (ChildOutput::new()?, ChildOutput::new()?);
    let cannot_run = format!("cannot run `{}`\n{NO_RUNNER}", command[0]);
    let mut child = (Command::new(&command[0]).args(&command[1..]))
        .stdout(to_stdout)
        .stderr(to_stderr)
        .spawn()
        .context(Exit::BadInput.because(cannot_run))?;
    thread::scope(|scope| {
        // A runner may give us the device's standard error as its own standard output.
        let copiers = [
            scope.spawn(|| copy(&stdout, &mut io::stdout(), records, words)),
            scope.spawn(|| copy(&stderr, &mut io::stderr(), records, words)),
        ];
        let status = child.wait();
        [&stdout, &stderr].into_iter().for_each(ChildOutput::end);
        let [first, second] = copiers.map(|it| or_resume_panic(it.join()));
        let (results, status) = ([first?, second?], status?);
        if has_runner && status.success() && shows_failure(&results, has_libtest) {
            write_line(records, &RelayRecord::Failed)?;
        }
        if !matches!(status.code(), Some(0 | 1 | 101)) {
            writeln!(io::stderr(), "`{}` ended with {status}", command[0])?;
        }
        Ok(status.success())
    })
}

fn copy<'a>(
    output: &ChildOutput,
    screen: &mut dyn Write,
    records: &File,
    words: &'a VerdictWords,
) -> io::Result<StreamResults<'a>> {
    let (mut suites, mut scanner) = (SuiteParser::default(), VerdictScanner::new(words));
    for separated in demultiplexer::demultiplex(output) {
        let Separated { events, rest } = separated?;
        for event in events {
            if let OutputEvent::Text(line) = &event {
                suites.read_line(line);
                scanner.read_line(line);
            }
            if !matches!(&event, OutputEvent::Text(line) if device_result(line).is_none()) {
                write_line(records, &RelayRecord::Output(event))?;
            }
        }
        // With our own output closed, the tests must still run to their end.
        let _ = screen.write_all(&rest).and_then(|()| screen.flush());
    }
    Ok(StreamResults { suites: suites.finish(), scanner })
}

/// The two streams have no common order, so a pass on either cancels a panic on the other.
fn shows_failure(outputs: &[StreamResults; 2], has_libtest: bool) -> bool {
    let [first, second] = outputs.each_ref().map(|results| &results.scanner);
    match has_libtest && outputs.iter().any(|results| !results.suites.is_empty()) {
        true => outputs.iter().flat_map(|results| &results.suites).any(LibtestSuite::has_failed),
        false => [(first, second), (second, first)].iter().any(|(one, other)| {
            one.failure.is_some() || (one.panic.is_some() && !other.has_passed)
        }),
    }
}

fn write_line(mut records: &File, value: &impl Serialize) -> io::Result<()> {
    records.write_all((serde_json::to_string(value)? + "\n").as_bytes())
}

/// The directory in which the relays of one run leave what they receive.
pub struct Inbox(TempDir);

impl Inbox {
    pub fn new(directory: &Path, words: &VerdictWords) -> io::Result<Self> {
        let inbox = tempfile::Builder::new().prefix("inbox").tempdir_in(directory)?;
        fs::create_dir(inbox.path().join(FILES))?;
        fs::write(inbox.path().join(WORDS), serde_json::to_vec(words)?)?;
        Ok(Self(inbox))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The executables, in the order in which they were started.
    pub fn started(&self) -> Result<Vec<PathBuf>> {
        let mut headers = Vec::from_iter(self.files()?.into_iter().map(|it| it.header));
        headers.sort_by_key(|header| header.started);
        Ok(headers.into_iter().map(|header| header.executable).collect())
    }

    /// Adds the received vectors to `hits`, with a warning if any line was damaged. Returns the
    /// tests whose failure the runner did not pass on.
    pub fn add_hits(
        &self,
        artifacts: &Artifacts,
        crates: &[CompiledCrate],
        hits: &mut Hits,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Test>> {
        let (tables, mut damaged) = (SlotTables::of(crates.iter().map(|one| &one.record))?, 0);
        let (executables, mut failed) = (artifacts.by_executable(), Vec::new());
        for RelayFile { header, received, has_failed } in self.files()? {
            let RelayHeader { executable, only_test, attempt, .. } = header;
            let artifact = executables.get(&executable);
            let binary = artifact.map_or(DOCTESTS.into(), |it| artifacts.name_of(it));
            let sender = Sender { binary, is_libtest: is_libtest(&executable) };
            for sent in &received.sent {
                let only_test = only_test.as_deref().map(|name| (name, attempt));
                received.add_hit(sent, (&sender, only_test), &tables, hits)?;
            }
            let test = Test { name: only_test, binary: sender.binary };
            // A doctest may panic on purpose, and prints no verdict of its own.
            failed.extend((has_failed && artifact.is_some()).then(|| test.clone()));
            if test.name.is_some() {
                let test = hits.index_attempt(test, Some(attempt));
                hits.isolated.insert(test);
            }
            hits.has_reported |= !received.sent.is_empty();
            damaged += received.damaged;
        }
        warnings.extend(damage_warning(damaged, "from the device"));
        Ok(failed)
    }

    fn files(&self) -> io::Result<Vec<RelayFile>> {
        let files = fs::read_dir(self.path().join(FILES))?;
        files.filter_map(|file| file.and_then(|it| read(&it.path())).transpose()).collect()
    }
}

/// A relay that was killed may have left its last line unfinished, or its first.
fn read(path: &Path) -> io::Result<Option<RelayFile>> {
    let mut lines = BufReader::new(File::open(path)?).split(b'\n');
    let header = lines.next().transpose()?.and_then(|it| serde_json::from_slice(&it).ok());
    let (mut received, mut has_failed) = (Received::default(), false);
    for line in lines {
        match serde_json::from_slice(&line?).unwrap_or(RelayRecord::Output(OutputEvent::Damaged)) {
            RelayRecord::Output(event) => received.record(event),
            RelayRecord::Failed => has_failed = true,
        }
    }
    Ok(header.map(|header| RelayFile { header, received, has_failed }))
}
