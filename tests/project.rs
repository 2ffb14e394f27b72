//! A scratch crate, and `cargo mcdc` run in it.

use serde_json::Value;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};
use tempfile::TempDir;

pub struct Project(TempDir, Vec<(String, OsString)>);

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Says what a test leaves out. The test harness would swallow an `eprintln!`.
pub fn skip(what: &str) {
    assert!(env::var_os("MCDC_SKIP_NOTHING").is_none(), "would have skipped {what}");
    io::stderr().write_all(format!("skipped {what}\n").as_bytes()).unwrap();
}

impl Project {
    pub fn empty() -> Self {
        Self::named("mcdc-test-")
    }

    /// An empty project, in a directory whose name starts so.
    pub fn named(start: &str) -> Self {
        Self(tempfile::Builder::new().prefix(start).tempdir().unwrap(), Vec::new())
    }

    /// A library named `subject`, of edition 2024.
    pub fn library(source: &str) -> Self {
        let project = Self::empty();
        let manifest = "[package]\nname = \"subject\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
        project.write("Cargo.toml", format!("{manifest}\n[workspace]\n"));
        project.write("src/lib.rs", source);
        project
    }

    /// A copy of a directory in `tests/fixtures`, with each `Cargo.toml.in` as `Cargo.toml`.
    pub fn fixture(name: &str) -> Self {
        Self::copy_of(&repository().join("tests/fixtures").join(name))
    }

    pub fn copy_of(source: &Path) -> Self {
        let project = Self::empty();
        for file in files_under(source) {
            let copy = file.to_str().unwrap().replace("Cargo.toml.in", "Cargo.toml");
            fs::create_dir_all(project.path(&copy).parent().unwrap()).unwrap();
            fs::copy(source.join(file), project.path(&copy)).unwrap();
        }
        project
    }

    /// For every command from here on. With `CARGO` and `PATH`, it chooses another toolchain.
    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.1.push((variable.into(), value.into()));
    }

    pub fn unset(&mut self, variable: &str) {
        self.1.retain(|(own, _)| own != variable);
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        self.1.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone())
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    pub fn script(&self, file: &str, body: &str) -> PathBuf {
        self.write(file, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(file), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// `cargo` in this project, with our binary first on its path.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(self.variable("CARGO").unwrap_or(env!("CARGO").into()), arguments)
    }

    /// The same for any program.
    pub fn program(&self, name: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_cargo-mcdc")).parent().unwrap();
        let path = self.variable("PATH").or(env::var_os("PATH")).unwrap();
        let path = env::join_paths([ours.to_owned()].into_iter().chain(env::split_paths(&path)));
        let mut command = Command::new(name);
        command.envs(self.1.iter().cloned());
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("PATH", path.unwrap()).env("CARGO_TERM_COLOR", "never");
        for inherited in ["CARGO_TARGET_DIR", "CI", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"] {
            command.env_remove(inherited);
        }
        command
    }

    pub fn cargo(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn mcdc(&self, arguments: &[&str]) -> Outcome {
        self.cargo(&[&["mcdc"], arguments].concat())
    }

    /// If not, says that the test of `what` is skipped.
    pub fn has_nextest(&self, what: &str) -> bool {
        let is_installed = self.cargo(&["nextest", "--version"]).code == 0;
        if !is_installed {
            skip(&format!("{what} under nextest: cargo-nextest is not installed"));
        }
        is_installed
    }

    pub fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args("-c user.name=test -c user.email=test@example.com".split(' '));
        git.args(["-c", "protocol.file.allow=always"]);
        git.args(arguments.split(' ')).current_dir(self.path(""));
        Outcome::of(git.env("GIT_CONFIG_GLOBAL", self.path("no-config"))).exits(0);
    }

    /// The JSON that a subcommand writes, whatever its exit code.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let file = tempfile::tempdir().unwrap();
        let path = file.path().join("report.json");
        let flag = ["--json", path.to_str().unwrap()];
        let outcome = self.mcdc(&[&arguments[..1], &flag, &arguments[1..]].concat());
        let text = fs::read_to_string(path).unwrap_or_else(|_| panic!("{}", outcome.text()));
        serde_json::from_str(&text).unwrap()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }
}

/// Every file below `root`, relative to it and sorted, leaving out what cargo writes.
pub fn files_under(root: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if name == Path::new("target") || name == Path::new("Cargo.lock") {
            continue;
        }
        if entry.path().is_dir() {
            files.extend(files_under(&entry.path()).iter().map(|file| name.join(file)));
        } else {
            files.push(name);
        }
    }
    files.sort();
    files
}
