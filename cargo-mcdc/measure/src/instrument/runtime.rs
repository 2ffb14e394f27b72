//! Builds the runtime with the user's rustc, for the target and the transport of a crate.

use super::cache::{cached, output_of};
use super::invocation::{EMBED_METADATA, Invocation};
use super::session::{Session, WrapperOptions};
use anyhow::{Context, Result};
use mcdc_decisions::RUNTIME;
use mcdc_run::{MutantSet, Transport};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

pub struct BuiltRuntime {
    pub library: PathBuf,
    /// Whether its probes can stand in a `const fn`.
    pub is_const: bool,
    pub transport: Transport,
    home: PathBuf,
}

/// The runtime's macros that a test binary may expand, each in a module of its own.
#[derive(Clone, Copy)]
pub enum TestModule {
    Plain,
    Libtest,
}

impl TestModule {
    fn name(self) -> &'static str {
        match self {
            Self::Plain => "test_binary",
            Self::Libtest => "libtest_binary",
        }
    }
}

/// The options of code generation that all crates of a program must agree on.
const SHARED_OPTIONS: [&str; 6] = [
    "code-model",
    "panic=immediate",
    "relocation-model",
    "soft-float",
    "target-cpu",
    "target-feature",
];

const CORTEX_M: [&str; 4] = ["thumbv6m", "thumbv7em", "thumbv7m", "thumbv8m"];

/// How one runtime differs from the host's usual one.
#[derive(Default)]
struct RuntimeVariant {
    transport: Transport,
    flags: Vec<String>,
    /// Under `-Zbuild-std`, the standard crates as `--extern` gives them.
    standard: Vec<String>,
    search_paths: Vec<String>,
}

impl RuntimeVariant {
    fn of(session: &Session, invocation: &Invocation, transport: Transport) -> Self {
        let Some(target) = invocation.value("--target") else { return Self::default() };
        let all = |flag: &'static str| invocation.values(flag);
        let is_shared = |option: &&str| SHARED_OPTIONS.iter().any(|it| option.starts_with(it));
        let mut flags = vec![format!("--target={target}")];
        flags.extend(
            all("-C").chain(all("--codegen")).filter(is_shared).map(|it| format!("-C{it}")),
        );
        // The runtime is one file, which must hold its own metadata.
        let unstable = all("-Z").filter(|option| !option.starts_with(EMBED_METADATA));
        flags.extend(unstable.map(|option| format!("-Z{option}")));
        flags.extend(all("--sysroot").map(|path| format!("--sysroot={path}")));

        let triple = llvm_target(target);
        let features = flags.iter().filter_map(|flag| flag.strip_prefix("-Ctarget-feature="));
        let mode = features.flat_map(|list| list.split(',')).rfind(|it| it.ends_with("thumb-mode"));
        let is_thumb = mode.map_or(triple.starts_with("thumb"), |mode| mode.starts_with('+'));
        let options = [
            ("mcdc_lines", transport.sends_lines()),
            ("mcdc_per_test", session.resends_for_each_test),
            ("mcdc_thumb", is_thumb),
            ("mcdc_cortex_m", CORTEX_M.iter().any(|core| triple.starts_with(core))),
        ];
        flags.extend(options.iter().filter(|it| it.1).map(|(name, _)| format!("--cfg={name}")));

        let is_needed = |given: &&str| {
            let name = given.split_once('=').and_then(|(name, _)| name.split_once(':'));
            matches!(name, Some((_, "compiler_builtins" | "core" | "std")))
        };
        let standard = Vec::from_iter(all("--extern").filter(is_needed).map(String::from));
        let search_paths = all("-L").filter(|path| path.starts_with("dependency="));
        Self { transport, flags, standard, search_paths: search_paths.map(String::from).collect() }
    }

    /// The cache key. It ignores extensions, since cargo passes a standard crate as `.rmeta` to a
    /// library and as `.rlib` to a program.
    fn key(&self) -> String {
        let standard = self.standard.iter().map(|given| Path::new(given).with_extension(""));
        format!("runtime {} {:?} {:?}", self.transport, self.flags, Vec::from_iter(standard))
    }
}

fn llvm_target(target: &str) -> String {
    let specified = || {
        let text = fs::read(Some(target).filter(|it| it.ends_with(".json"))?).ok()?;
        let specification: serde_json::Value = serde_json::from_slice(&text).ok()?;
        specification["llvm-target"].as_str().map(String::from)
    };
    specified().unwrap_or_else(|| target.into())
}

fn build(
    session: &Session,
    rustc: &dyn Fn() -> Command,
    variant: &RuntimeVariant,
) -> Result<PathBuf> {
    let build = |home: &Path, key: &str| {
        write_sources(home)?;
        let attempt = |is_const: bool| {
            let mut command = rustc();
            command.arg(home.join("lib.rs")).arg("--out-dir").arg(home);
            command.args(["--crate-name", RUNTIME, "--crate-type=rlib", "--edition=2021"]);
            command.args(["--cap-lints=allow", "-Ccodegen-units=1", "-Cdebug-assertions=off"]);
            // Always optimised: most tests run in debug builds, and spend their time in the probes.
            command.arg("-Copt-level=s");
            command.args([format!("-Cmetadata={key}"), format!("-Cextra-filename=-{key}")]);
            command
                .args(&variant.flags)
                .arg(format!("--cfg=mcdc_transport=\"{}\"", variant.transport));
            command.args(variant.standard.iter().map(|given| format!("--extern={given}")));
            command.args(variant.search_paths.iter().map(|path| format!("-L{path}")));
            let WrapperOptions { taps, mutants, strict, .. } = session.options;
            command.args(strict.then_some("--cfg=mcdc_strict"));
            command.args(
                taps.then_some("--cfg=mcdc_search")
                    .or(mutants.is_any().then_some("--cfg=mcdc_mutants")),
            );
            command.args((mutants == MutantSet::All).then_some("--cfg=mcdc_points"));
            command.env("__MCDC_TRACE", session.trace()).env("__MCDC_INTACT", session.intact());
            command.env("__MCDC_CONTROL", &session.control);
            if is_const {
                command.env("RUSTC_BOOTSTRAP", RUNTIME).arg("--cfg=mcdc_const");
            }
            output_of(&mut command)?;
            anyhow::Ok(fs::write(home.join("const"), is_const.to_string())?)
        };
        attempt(true).or_else(|_| attempt(false))
    };
    cached(session, &variant.key(), build).context("cannot build the runtime")
}

fn write_sources(home: &Path) -> Result<()> {
    for (name, text) in mcdc_runtime::SOURCES {
        fs::create_dir_all(home.join(name).with_file_name(""))?;
        fs::write(home.join(name), text)?;
    }
    for name in [TestModule::Plain, TestModule::Libtest].map(TestModule::name) {
        let mut module = File::create(home.join(name).with_extension("rs"))?;
        write!(module, "mod unmoved {{ crate::{RUNTIME}::{name}!(); }}")?;
        // With the present time, cargo would take it for an edit made during the build.
        module.set_modified(UNIX_EPOCH)?;
    }
    Ok(())
}

/// Builds the host's runtime while cargo is still starting. The wrapper reports any failure.
pub fn prepare_runtime(session: &Session, rustc: &dyn Fn() -> Command) {
    let _ = build(session, rustc, &RuntimeVariant::default());
}

impl BuiltRuntime {
    /// Builds the runtime and copies it beside the crate's outputs, where doctests and dependants look.
    pub fn new(session: &Session, invocation: &Invocation, transport: Transport) -> Result<Self> {
        let variant = RuntimeVariant::of(session, invocation, transport);
        let home = build(session, &|| invocation.bare(), &variant)?;
        let name = format!("lib{RUNTIME}-{}.rlib", home.file_name().unwrap_or_default().display());
        let library = invocation.out_directory().join(&name);
        if !library.exists() {
            let copy =
                tempfile::NamedTempFile::new_in(invocation.out_directory())?.into_temp_path();
            fs::copy(home.join(name), &copy)?;
            // Another wrapper may have been quicker, and its rustc may have the file open.
            copy.persist(&library).or_else(|error| library.exists().then_some(()).ok_or(error))?;
        }
        Ok(Self { library, is_const: fs::read(home.join("const"))? == b"true", transport, home })
    }

    /// The file of a module that is added to a test binary. rustc recompiles a module whose
    /// declaration has moved, so the code is in an inner module there, which no edit moves.
    pub fn file_of(&self, module: TestModule) -> PathBuf {
        self.home.join(module.name()).with_extension("rs")
    }
}
