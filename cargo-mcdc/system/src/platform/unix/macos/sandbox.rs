//! Confines a process with `sandbox-exec`.
//!
//! The sandbox tells of a refusal only by killing the process, and only a parent learns of that. So
//! a confined process may start no other, and may write only its own files.

use crate::platform::{Effect, Supervision, Supervisor};
use rustix::process::Signal;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::{io, time::Duration};

const ALLOW_ALL: &str = "(version 1) (allow default)";
/// A later rule overrides an earlier one. The loader opens `dtracehelper` in every process.
const RULES: &str = r#"
    (deny file-write* process-fork signal (with send-signal SIGKILL))
    (allow signal (target self))
    (allow file-write* (literal "/dev/null") (literal "/dev/tty") (literal "/dev/dtracehelper"))"#;
const REFUSED: &str = "start or signal a process, or write outside its temporary directory";

/// Gives `run` a command that runs `command` in the sandbox.
pub fn supervise(
    Supervisor { supervision, own_files, allows }: Supervisor,
    command: Command,
    run: impl FnOnce(Command) -> io::Result<(Option<ExitStatus>, Duration)>,
) -> io::Result<(Option<ExitStatus>, Duration)> {
    // A run whose inputs are wanted is free, if we may stay ignorant of all that it does.
    let is_free = supervision == Supervision::ChangesAndInputs && allows(Effect::Unknown(REFUSED));
    let mut profile = format!("{ALLOW_ALL}{}", if is_free { "" } else { RULES });
    let mut confined = Command::new("/usr/bin/sandbox-exec");
    for (number, path) in own_files.iter().enumerate() {
        confined.arg("-D").arg(setting(format!("OWN{number}").as_ref(), path.as_ref()));
        profile += &format!(r#" (allow file-write* (subpath (param "OWN{number}")))"#);
    }
    confined.args(["-p", &profile, "/usr/bin/env"]).env_clear();
    for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
        // The system's own programs drop the loader's variables, so `env` sets them again.
        match name.as_encoded_bytes().starts_with(b"DYLD_") {
            true => confined.arg(setting(name, value)),
            false => confined.env(name, value),
        };
    }
    confined.arg(command.get_program()).args(command.get_args());
    command.get_current_dir().map(|directory| confined.current_dir(directory));
    let ended = run(confined)?;
    if ended.0.is_some_and(|status| status.signal() == Some(Signal::KILL.as_raw())) {
        allows(Effect::Unknown(REFUSED));
    }
    Ok(ended)
}

fn setting(name: &OsStr, value: &OsStr) -> OsString {
    [name, value].join(OsStr::new("="))
}
