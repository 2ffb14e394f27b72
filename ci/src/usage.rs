//! What a command costs: time, memory and disk.

use anyhow::{Context, Result, bail};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

/// The exit code of `timeout` when the time ran out.
const TIMED_OUT: i32 = 124;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// By the wall clock.
    pub seconds: f64,
    /// In all its processes together.
    pub cpu_seconds: f64,
    /// The peak resident memory of the largest process.
    pub megabytes: f64,
}

impl Usage {
    /// Runs `command`, which must succeed, under GNU `time`.
    pub fn of(command: &Command) -> Result<Self> {
        Self::within(Duration::from_secs(3600), command)
    }

    /// Also fails once `limit` has passed.
    pub fn within(limit: Duration, command: &Command) -> Result<Self> {
        Ok(Self::with_output(limit, command)?.0)
    }

    /// Also returns what it printed, on standard error and then on standard output.
    pub fn with_output(limit: Duration, command: &Command) -> Result<(Self, String)> {
        let record = tempfile::NamedTempFile::new()?;
        let mut timed = Command::new("time");
        timed.args(["--format=%M %U %S", "--output"]).arg(record.path());
        timed.args(["timeout", &limit.as_secs_f64().to_string()]);
        timed.arg(command.get_program()).args(command.get_args());
        timed.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => timed.env(name, value),
                None => timed.env_remove(name),
            };
        }
        let start = Instant::now();
        let output = timed.stdin(Stdio::null()).output().context("cannot run GNU `time`")?;
        let seconds = start.elapsed().as_secs_f64();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.code() == Some(TIMED_OUT) {
            bail!("did not finish in {} s", limit.as_secs());
        } else if !output.status.success() {
            let lines: Vec<_> = stderr.lines().collect();
            let last = lines[lines.len().saturating_sub(10)..].join("\n");
            bail!("ended with {}:\n{last}", output.status);
        }
        let record = fs::read_to_string(record.path())?;
        let figures = record.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let [kibibytes, user, system] = figures[..] else { bail!("GNU `time` wrote `{record}`") };
        let (cpu_seconds, megabytes) = (user + system, kibibytes * 1024.0 / 1e6);
        Ok((
            Self { seconds, cpu_seconds, megabytes },
            stderr + &String::from_utf8_lossy(&output.stdout),
        ))
    }
}

/// The sum of the lengths of the files under `path`. Links are not followed.
pub fn disk_megabytes(path: &Path) -> io::Result<f64> {
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_dir() {
        return Ok(metadata.len() as f64 / 1e6);
    }
    fs::read_dir(path)?.map(|entry| disk_megabytes(&entry?.path())).sum()
}

/// There must be at least one figure.
pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<_> = figures.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2].midpoint(sorted[(sorted.len() - 1) / 2])
}
