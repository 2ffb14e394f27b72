//! What the wrapper needs from the user's rustc, made once and kept: the runtime, and the `cfg`.

use super::invocation::Invocation;
use super::session::Session;
use anyhow::{Context, Result, ensure};
use mcdc_decisions::RUNTIME;
use mcdc_source::cfg::Cfg;
use mcdc_source::source_hash;
use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

pub struct Runtime {
    pub library: PathBuf,
    /// Whether its probes can stand in a `const fn`.
    pub is_const: bool,
    /// The module that a test binary needs to name its threads. rustc compiles again what has moved
    /// in its file, so this has a file of its own.
    pub thread_module: PathBuf,
}

const THREAD_MODULE: &str = "thread_module.rs";

/// The directory for `key`, filled by `make` unless some process has already done that.
fn cached(
    session: &Session,
    key: &str,
    make: impl FnOnce(&Path, &str) -> Result<()>,
) -> Result<PathBuf> {
    let Session { tool, toolchain, directory, options, .. } = session;
    let key =
        &source_hash(&format!("{tool} {toolchain} {directory:?} {} {key}", options.taps))[..16];
    let home = directory.join("toolchain").join(key);
    let done = home.join("done");
    if !done.exists() {
        fs::create_dir_all(&home)?;
        let lock = File::create(home.join("lock"))?;
        lock.lock()?;
        if !done.exists() {
            make(&home, key)?;
            File::create(done)?;
        }
    }
    Ok(home)
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run rustc")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(output.stdout)
}

fn build_runtime(
    session: &Session,
    rustc: &dyn Fn() -> Command,
    target: Option<&str>,
) -> Result<PathBuf> {
    let build = |home: &Path, key: &str| {
        for (name, text) in mcdc_runtime::SOURCES {
            fs::write(home.join(name), text)?;
        }
        let mut module = File::create(home.join(THREAD_MODULE))?;
        write!(module, "crate::{RUNTIME}::name_threads!();")?;
        // Else cargo would take it for an edit made during the build.
        module.set_modified(UNIX_EPOCH)?;
        let attempt = |is_const: bool| {
            let mut command = rustc();
            command.arg(home.join("lib.rs")).arg("--out-dir").arg(home);
            command.args([
                "--crate-name",
                RUNTIME,
                "--crate-type=rlib",
                "--edition=2021",
                "--cap-lints=allow",
            ]);
            // Always optimised: most tests run in debug builds, and spend their time in the probes.
            command.args(["-Copt-level=2", "-Ccodegen-units=1", "-Cdebug-assertions=off"]);
            command.args([format!("-Cmetadata={key}"), format!("-Cextra-filename=-{key}")]);
            command.args(target.map(|target| format!("--target={target}")));
            command.args(session.options.taps.then_some("--cfg=mcdc_search"));
            command.env("__MCDC_TRACE", session.trace()).env("__MCDC_INTACT", session.intact());
            if is_const {
                command.env("RUSTC_BOOTSTRAP", RUNTIME).arg("--cfg=mcdc_const");
            }
            output_of(&mut command)?;
            anyhow::Ok(fs::write(home.join("const"), is_const.to_string())?)
        };
        attempt(true).or_else(|_| attempt(false))
    };
    cached(session, &format!("runtime {target:?}"), build).context("cannot build the runtime")
}

/// Builds the host's runtime while cargo is still starting. The wrapper reports any failure.
pub fn prepare_runtime(session: &Session, rustc: &dyn Fn() -> Command) {
    let _ = build_runtime(session, rustc, None);
}

/// The runtime, placed beside the crate's outputs: doctests and dependants look for it there.
pub fn runtime(session: &Session, invocation: &Invocation) -> Result<Runtime> {
    let home = build_runtime(session, &|| invocation.bare(), invocation.value("--target"))?;
    let name = format!("lib{RUNTIME}-{}.rlib", home.file_name().unwrap_or_default().display());
    let library = invocation.out_directory().join(&name);
    if !library.exists() {
        let copy = tempfile::NamedTempFile::new_in(invocation.out_directory())?;
        fs::copy(home.join(name), &copy)?;
        copy.persist(&library)?;
    }
    let is_const = fs::read(home.join("const"))? == b"true";
    Ok(Runtime { library, is_const, thread_module: home.join(THREAD_MODULE) })
}

/// As rustc prints it for these arguments, however they are spelled.
pub fn cfg(session: &Session, invocation: &Invocation) -> Result<Cfg> {
    let arguments = [invocation.setting_cfg(), vec!["--print=cfg".into()]].concat();
    let print = |home: &Path, _: &str| {
        Ok(fs::write(home.join("cfg"), output_of(&mut invocation.command(&arguments)?)?)?)
    };
    let key = format!("cfg {arguments:?} {:?}", env::var_os("RUSTC_BOOTSTRAP"));
    let printed = fs::read_to_string(cached(session, &key, print)?.join("cfg"))?;

    let mut cfg = Cfg::default();
    for line in printed.lines() {
        // rustc prints a value with no escapes.
        match line.strip_suffix('"').and_then(|line| line.split_once("=\"")) {
            Some((name, value)) => cfg.set(&format!("{name}={value:?}")),
            None => cfg.set(line),
        }
    }
    let test = invocation.has("--test").then_some("test");
    invocation.values("--cfg").chain(test).for_each(|option| cfg.set(option));
    Ok(cfg)
}

/// From Rust 1.93 an allocator may ask for the current thread, so a probe in one may too.
pub fn can_name_threads(session: &Session) -> bool {
    let minor = session.toolchain.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    minor.is_some_and(|minor| minor >= 93)
}
