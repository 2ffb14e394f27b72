//! Runs trials in a child process, and carries on when one of them kills it.

use super::code::SERVE;
use anyhow::{Context, Result};
use mcdc_harness::progress::{self, Progress};
use mcdc_harness::protocol::{
    AUDIT_VARIABLE, BatchReport, DEADLOCK_CODE, Handshake, HitTally, RESET_VARIABLE,
    SIDE_EFFECT_CODE, TALLY_VARIABLE, Trial, TrialReport,
};
use mcdc_harness::wire;
use mcdc_measure::Launch;
use mcdc_system::platform::{Crash, Worker};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use tempfile::NamedTempFile;

/// A trial that is still running after one to two such periods is a hang.
const HANG_TIMEOUT: Duration = Duration::from_secs(1);

/// A 32-bit device has its registers here, and a 64-bit process has nothing. Below is what a null
/// or dangling pointer reaches.
const DEVICE_ADDRESSES: Range<u64> = 0x1000..1 << 32;
const ABORTED: Termination = Termination::Crash(Crash::ABORT);

/// The unit-test binary that holds the harness.
pub struct Executable {
    pub path: PathBuf,
    pub launch: Launch,
    /// Set if the harness is to audit its trials. It lists the statics to watch.
    pub audit: Option<String>,
    /// The statics that get their initial values again before each trial, listed in the same way.
    pub reset: String,
}

impl Executable {
    /// The same harness, set to audit. It runs without the user's environment variables, as it
    /// would on another machine, and resets no static, so that a second trial meets what the first left.
    pub fn auditing(&self, statics: String) -> Self {
        let bare = Self {
            path: self.path.clone(),
            launch: self.launch.without_inherited_variables(),
            audit: Some(statics),
            reset: String::new(),
        };
        // A runner may need the variables.
        let starts = Sandbox::new(&bare).is_ok_and(|mut sandbox| sandbox.handshake().is_ok());
        if starts { bare } else { Self { launch: self.launch.clone(), ..bare } }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TrialOutcome {
    Reported(TrialReport),
    Died(Termination, Progress),
}

impl TrialOutcome {
    /// Whether the trial did something new, or went wrong.
    pub fn is_interesting(&self) -> bool {
        !matches!(self, Self::Reported(report) if report.ending.finished() && report.hits.is_empty())
    }
}

/// Why the harness's process ended during a trial.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Termination {
    /// It tried a system call that confinement forbids, or a function that is not linked.
    SideEffect,
    /// It used an address at which a device would have a register.
    FixedAddress,
    Exit(i32),
    Crash(Crash),
    TimedOut,
    Deadlock,
}

/// How many trials have hit each probe with each mask.
pub type HitTallies = HashMap<(u64, Vec<u64>), u64>;

pub struct Sandbox<'a> {
    /// `None` unless they were asked for, since they double the size of a short batch's report.
    pub tallies: Option<HitTallies>,
    executable: &'a Executable,
    progress: NamedTempFile,
    /// Receives standard error, if that is kept. The file has no name, so it cannot be left behind.
    stderr: Option<File>,
    process: Option<HarnessProcess>,
}

struct HarnessProcess {
    worker: Worker,
    handshake: Handshake,
}

impl<'a> Sandbox<'a> {
    pub fn new(executable: &'a Executable) -> Result<Self> {
        // On a full disk the harness would die at its first write to a page that has no room yet.
        let mut progress = NamedTempFile::new()?;
        progress.write_all(&[0; progress::BYTES])?;
        Ok(Self { executable, progress, stderr: None, process: None, tallies: None })
    }

    pub fn tallying(executable: &'a Executable) -> Result<Self> {
        Ok(Self { tallies: Some(HitTallies::new()), ..Self::new(executable)? })
    }

    pub fn keeping_stderr(executable: &'a Executable) -> Result<Self> {
        Ok(Self { stderr: Some(tempfile::tempfile()?), ..Self::new(executable)? })
    }

    pub fn stderr(&self) -> io::Result<String> {
        let mut bytes = Vec::new();
        if let Some(mut file) = self.stderr.as_ref() {
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn handshake(&mut self) -> Result<&Handshake> {
        let process = self.take_process()?;
        Ok(&self.process.insert(process).handshake)
    }

    fn take_process(&mut self) -> Result<HarnessProcess> {
        if let Some(process) = self.process.take() {
            return Ok(process);
        }
        let Executable { path, launch, audit, reset } = self.executable;
        let mut command = launch.command(path);
        // With one thread, libtest runs the test on the main one.
        command.args([SERVE, "--exact", "--nocapture", "--test-threads=1"]);
        command
            .env(progress::VARIABLE, self.progress.path())
            .env(RESET_VARIABLE, reset)
            .envs(self.tallies.iter().map(|_| (TALLY_VARIABLE, "1")))
            .envs(audit.iter().map(|statics| (AUDIT_VARIABLE, statics)));
        command.env("RUST_BACKTRACE", "0").env("RUST_LIB_BACKTRACE", "0");
        // Short of memory, glibc would read `/sys` to size a new arena, and die as a side effect.
        command.env("MALLOC_ARENA_MAX", "1");
        let stderr = self.stderr.as_ref().map(File::try_clone).transpose()?;
        command.stdout(Stdio::null()).stderr(stderr.map_or_else(Stdio::null, Stdio::from));
        let cannot_start = || format!("cannot start the harness in {}", path.display());
        // It is still needed after Ctrl-C, for shrinking.
        let mut worker = Worker::start(command).with_context(cannot_start)?;
        let handshake = wire::receive(&mut worker).with_context(cannot_start)?;
        worker.set_timeout(HANG_TIMEOUT)?;
        Ok(HarnessProcess { worker, handshake })
    }

    /// Runs `trials`, and returns each outcome with the index of its trial, in order. If the
    /// process dies, a new one runs the rest, unless `gives_up` says to leave them out.
    pub fn run(
        &mut self,
        trials: &[Trial],
        gives_up: &dyn Fn(&Termination) -> bool,
    ) -> Result<Vec<(usize, TrialOutcome)>> {
        let mut outcomes = Vec::new();
        let mut waiting = Vec::from([(0, trials)]);
        while let Some((start, trials)) = waiting.pop() {
            if trials.is_empty() {
                continue;
            }
            // A reset leaks what the statics held, so an old process may just be out of memory.
            let may_have_leaked = self.process.is_some() && !self.executable.reset.is_empty();
            match self.exchange(trials)? {
                Err((ABORTED, _)) if may_have_leaked => waiting.push((start, trials)),
                Ok(reports) => {
                    let valid =
                        reports.into_iter().filter(|report| (report.index as usize) < trials.len());
                    outcomes.extend(valid.map(|report| {
                        (start + report.index as usize, TrialOutcome::Reported(report))
                    }));
                }
                Err((termination, progress)) => {
                    // The reports on the earlier trials were lost with the process, so those run
                    // again.
                    let fatal = progress.trial.min(trials.len() - 1);
                    let is_last = gives_up(&termination);
                    outcomes.push((start + fatal, TrialOutcome::Died(termination, progress)));
                    if is_last {
                        break;
                    }
                    waiting.extend([
                        (start + fatal + 1, &trials[fatal + 1..]),
                        (start, &trials[..fatal]),
                    ]);
                }
            }
        }
        outcomes.sort_by_key(|(index, _)| *index);
        Ok(outcomes)
    }

    /// The outcome of a trial that asks for a report.
    pub fn run_one(&mut self, trial: Trial) -> Result<Option<TrialOutcome>> {
        Ok(self.run(&[trial], &|_| false)?.pop().map(|(_, outcome)| outcome))
    }

    fn exchange(
        &mut self,
        trials: &[Trial],
    ) -> Result<Result<Vec<TrialReport>, (Termination, Progress)>> {
        let mut process = self.take_process()?;
        let sent = wire::send_with(&mut process.worker, |out| wire::put_all(trials, out));
        let mut watched =
            WatchdogReader { worker: &mut process.worker, progress: &self.progress, trial: None };
        let error = match sent.and_then(|()| wire::receive(&mut watched)) {
            Ok(BatchReport { reports, tallies }) => {
                self.process = Some(process);
                if let Some(all) = &mut self.tallies {
                    for HitTally { probe, mask, trials } in tallies {
                        *all.entry((probe, mask)).or_default() += u64::from(trials);
                    }
                }
                return Ok(Ok(reports));
            }
            Err(error) => error,
        };
        let status = process.worker.end()?;
        let progress = read_progress(&self.progress)?;
        let termination = match status {
            _ if error.kind() == io::ErrorKind::TimedOut => Termination::TimedOut,
            _ if DEVICE_ADDRESSES.contains(&progress.bad_address) => Termination::FixedAddress,
            Ok(SIDE_EFFECT_CODE) => Termination::SideEffect,
            Ok(DEADLOCK_CODE) => Termination::Deadlock,
            Ok(code) => Termination::Exit(code),
            Err(crash) if crash.is_forbidden_call() => Termination::SideEffect,
            Err(crash) => Termination::Crash(crash),
        };
        Ok(Err((termination, progress)))
    }
}

fn read_progress(file: &NamedTempFile) -> io::Result<Progress> {
    let (mut file, mut bytes) = (file.as_file(), [0; progress::BYTES]);
    file.rewind()?;
    file.read_exact(&mut bytes)?;
    Ok(Progress::read(&bytes))
}

/// Reads from the harness, and times out if the harness stays in one trial.
struct WatchdogReader<'a> {
    worker: &'a mut Worker,
    progress: &'a NamedTempFile,
    trial: Option<usize>,
}

impl Read for WatchdogReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.worker.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let now = read_progress(self.progress)?.trial;
                    if self.trial.replace(now) == Some(now) {
                        return Err(io::ErrorKind::TimedOut.into());
                    }
                }
                other => return other,
            }
        }
    }
}
