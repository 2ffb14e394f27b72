//! Finds the rustc that cargo will use, and asks it for its version and its `cfg`.

use super::config::Config;
use anyhow::{Context, Result, ensure};
use mcdc_source::cfg::Cfg;
use mcdc_system::exit::Exit;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{env, fs, process::Command, thread};

static VERSIONS: Mutex<BTreeMap<PathBuf, RustcVersion>> = Mutex::new(BTreeMap::new());

/// The runtime and the generator's harness keep to this version of Rust 1.
const OLDEST: u32 = 75;

pub struct Compiler(PathBuf);

impl Compiler {
    pub fn of(config: &Config) -> Self {
        Self(tool(config, "rustc"))
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }

    /// Fails if the compiler is older than we support.
    pub fn version(&self) -> Result<RustcVersion> {
        let mut versions = VERSIONS.lock().unwrap_or_else(PoisonError::into_inner);
        if !versions.contains_key(&self.0) {
            let missing = || Exit::BadInput.because(format!("cannot run `{}`", self.0.display()));
            let output = self.command().arg("-vV").output().with_context(missing)?;
            let text = String::from_utf8_lossy(&output.stdout).into_owned();
            versions.insert(self.0.clone(), RustcVersion(text));
        }
        let version = &versions[&self.0];
        let too_old = format!(
            "cargo mcdc needs Rust 1.{OLDEST} or later, and this project uses {}",
            version.name()
        );
        ensure!(version.is_at_least(OLDEST), Exit::BadInput.because(too_old));
        Ok(version.clone())
    }

    /// Checks the version in parallel with `work`, since rustc is slow to start. An old compiler is
    /// reported in preference to any error from `work`.
    pub fn with_version_check<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = thread::scope(|scope| {
            scope.spawn(|| self.version());
            work()
        });
        self.version().and(result)
    }

    /// `None` if rustc does not know the target.
    pub fn cfg_of(&self, target: &str) -> Option<Cfg> {
        self.printed_cfg(target).map(|text| Cfg::printed(&text))
    }

    pub fn printed_cfg(&self, target: &str) -> Option<String> {
        let output = self.command().args(["--print=cfg", "--target", target]).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// What `rustc -vV` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RustcVersion(String);

impl RustcVersion {
    pub fn name(&self) -> &str {
        self.0.lines().next().unwrap_or_default()
    }

    pub fn host(&self) -> &str {
        self.0.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default()
    }

    /// Whether it is Rust 1.`minor` or later. One that states no number is taken to be.
    pub fn is_at_least(&self, minor: u32) -> bool {
        let release = self.0.lines().find_map(|line| line.strip_prefix("release: 1."));
        let own = release.and_then(|release| release.split('.').next()?.parse::<u32>().ok());
        own.is_none_or(|own| own >= minor)
    }
}

/// What cargo starts as `rustc` or `rustdoc`.
pub fn tool(config: &Config, name: &str) -> PathBuf {
    config.tool(name).or_else(|| behind_rustup(name)).unwrap_or_else(|| name.into())
}

/// The program that rustup's proxy would start. Cargo skips the proxy by the same test: the tool on
/// `PATH` has the same size as rustup itself.
fn behind_rustup(tool: &str) -> Option<PathBuf> {
    let paths = env::var_os("PATH")?;
    let file = |name: &str| format!("{name}{}", env::consts::EXE_SUFFIX);
    let size = |name: &str| {
        env::split_paths(&paths).find_map(|it| Some(fs::metadata(it.join(file(name))).ok()?.len()))
    };
    let toolchains = PathBuf::from(env::var_os("RUSTUP_HOME")?).join("toolchains");
    let program = toolchains.join(env::var_os("RUSTUP_TOOLCHAIN")?).join("bin").join(file(tool));
    (size(tool)? == size("rustup")? && program.exists()).then_some(program)
}
