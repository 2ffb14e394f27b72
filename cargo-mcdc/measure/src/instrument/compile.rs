//! Runs rustc once on changed source texts, in a [`Mirror`] of the user's files.

use super::attribute::Server;
use super::debug_info::{pass_to_doctests, without_script};
use super::invocation::Invocation;
use super::libtest_shim::with_shim;
use super::mirror::Mirror;
use super::session::{Appendix, FINGERPRINT_VARIABLE, Session};
use crate::cargo::{dep_info, with_call_sites};
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use mcdc_decisions::{CompileError, Entry, Instrumenter};
use mcdc_system::threads::or_resume_panic;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::{env, fs, thread};

/// The prefix of the environment variables that probes read at compile time.
const VARIABLE_PREFIX: &str = "__MCDC_";

pub struct Compilation<'a> {
    pub session: &'a Session,
    pub invocation: &'a Invocation,
    /// Where the mirror goes. It must not vary, or incremental compilation would start afresh.
    pub mirror: PathBuf,
    pub texts: BTreeMap<PathBuf, String>,
    /// Environment variables to set to the empty string.
    pub variables: BTreeSet<String>,
    /// Whether each output is announced to cargo at once, so that it can start dependants early.
    pub is_final: bool,
}

pub struct Compiled {
    pub succeeded: bool,
    /// Held back, since an attempt that fails may not be the last.
    pub stderr: Vec<u8>,
    pub mirror: Mirror,
}

/// What rustc's dependency file says that it read.
#[derive(Default)]
pub struct RustcInputs {
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

impl RustcInputs {
    /// The probes whose compile marker rustc has read. A compile marker is an `option_env!`, which
    /// the dependency file lists exactly if the code round it was compiled.
    pub fn compiled_probes(&self, with_expansions: bool) -> BTreeSet<u64> {
        let all = self.variables.iter().filter_map(|name| Entry::probe_of_marker(name));
        all.filter(|(_, path)| with_expansions || path.is_empty()).map(|(probe, _)| probe).collect()
    }
}

impl Compilation<'_> {
    /// `routes` are the paths by which rustc will reach the texts.
    pub fn run(
        self,
        routes: &[PathBuf],
        mut attribute: Option<&mut Instrumenter>,
    ) -> Result<Compiled> {
        let shimmed = self.is_final.then(|| with_shim(self.session, self.invocation)).flatten();
        let first = shimmed.as_ref().unwrap_or(self.invocation);
        let mut compiled = self.attempt(first, routes, attribute.as_deref_mut())?;
        // The shim brings the name `test` into scope, where it may clash with one of the user's.
        if shimmed.is_some() && !compiled.succeeded {
            drop(compiled);
            attribute.iter_mut().for_each(|it| it.restart());
            compiled = self.attempt(self.invocation, routes, attribute.as_deref_mut())?;
        }
        if compiled.succeeded && self.is_final {
            pass_to_doctests(self.session, self.invocation)?;
        }
        match without_script(self.invocation, &compiled.stderr).filter(|_| !compiled.succeeded) {
            Some(ref invocation) => {
                drop(compiled);
                attribute.iter_mut().for_each(|it| it.restart());
                self.attempt(invocation, routes, attribute)
            }
            None => Ok(compiled),
        }
    }

    fn attempt(
        &self,
        invocation: &Invocation,
        routes: &[PathBuf],
        mut attribute: Option<&mut Instrumenter>,
    ) -> Result<Compiled> {
        let mirror = Mirror::build(self.mirror.clone(), invocation, &self.texts, routes)
            .with_context(|| format!("cannot write `{}`", self.mirror.display()))?;
        let mut rustc = mirror.rustc(invocation)?;
        rustc.envs(self.variables.iter().map(|name| (name, ""))).stderr(Stdio::piped());
        let server = attribute.is_some().then(|| Server::open_for(&mut rustc)).transpose()?;
        let child = rustc.spawn().context("cannot run rustc")?;

        let is_final = self.is_final;
        let (succeeded, stderr) = thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let outcome = watch(child, is_final);
                server.iter().try_for_each(Server::close).and(outcome)
            });
            if let Some((server, instrumenter)) = server.as_ref().zip(attribute.as_deref_mut()) {
                server.serve(instrumenter, &mirror)?;
            }
            or_resume_panic(watcher.join())
        })?;
        if !succeeded && mirror.lacks_a_file(invocation)? {
            drop(mirror);
            attribute.iter_mut().for_each(|it| it.restart());
            return self.attempt(invocation, routes, attribute);
        }
        Ok(Compiled { succeeded, stderr, mirror })
    }
}

/// The outputs that were announced. A second attempt repeats them, and cargo must see each once.
static ANNOUNCED: Mutex<BTreeSet<Vec<u8>>> = Mutex::new(BTreeSet::new());

fn watch(mut rustc: Child, is_final: bool) -> io::Result<(bool, Vec<u8>)> {
    let mut held = Vec::new();
    for line in rustc.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
        let line = [&line?[..], b"\n"].concat();
        let starts = [r#"{"$message_type":"artifact""#, r#"{"artifact":"#];
        if !starts.iter().any(|start| line.starts_with(start.as_bytes())) {
            held.extend(line);
        } else if is_final && ANNOUNCED.lock().is_ok_and(|mut all| all.insert(line.clone())) {
            io::stderr().write_all(&line)?;
        }
    }
    Ok((rustc.wait()?.success(), held))
}

impl Compiled {
    pub fn errors(&self) -> Vec<Diagnostic> {
        let diagnostics = self
            .stderr
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        diagnostics
            .filter(|diagnostic: &Diagnostic| diagnostic.level == DiagnosticLevel::Error)
            .collect()
    }

    /// Whether each error that has a place is in an [`Appendix`], or in a macro that one calls.
    pub fn fails_only_in_appendices(&self) -> bool {
        let is_appended = |span: &DiagnosticSpan| {
            with_call_sites(span).any(|span| span.file_name.contains(Appendix::STEM))
        };
        let errors = Vec::from_iter(self.errors().into_iter().filter(|it| !it.spans.is_empty()));
        !errors.is_empty() && errors.iter().all(|error| error.spans.iter().any(is_appended))
    }

    pub fn has_denied_lint(&self) -> bool {
        let mut codes = self.errors().into_iter().filter_map(|error| error.code);
        codes.any(|it| it.code.starts_with(char::is_lowercase))
    }

    /// The errors that have a code, from which the instrumenter learns which assumptions were wrong.
    pub fn coded_errors(&self) -> Vec<CompileError> {
        let start = |span: &DiagnosticSpan| {
            let file = self.mirror.original(span.file_name.as_ref())?;
            Some((file, span.byte_start as usize))
        };
        let coded = |mut error: Diagnostic| {
            error.spans.sort_by_key(|span| !span.is_primary);
            Some(CompileError {
                code: error.code?.code,
                starts: error.spans.iter().filter_map(start).collect(),
            })
        };
        self.errors().into_iter().filter_map(coded).collect()
    }

    /// Reads the dependency file, and rewrites it to name the user's own files and our session.
    pub fn rewrite_dep_info(&self, invocation: &Invocation) -> Result<RustcInputs> {
        let path = invocation.output("d");
        let text = fs::read_to_string(&path)
            .with_context(|| format!("cannot read `{}`", path.display()))?;
        let text = self.mirror.restore_paths(&text);
        let files = dep_info::files(&text);
        let variables = dep_info::variables(&text).filter(|name| name.starts_with(VARIABLE_PREFIX));
        let inputs = RustcInputs {
            files: files.filter_map(|file| self.mirror.original(&file)).collect(),
            variables: variables.collect(),
        };
        // Cargo would not see a change to the flags in these.
        let flags = invocation.argument_files.iter();
        let text = flags.fold(dep_info::without_variables(&text, VARIABLE_PREFIX), |text, file| {
            dep_info::with_file(&text, file)
        });
        let fingerprint = env::var(FINGERPRINT_VARIABLE)?;
        fs::write(path, dep_info::with_variable(&text, FINGERPRINT_VARIABLE, &fingerprint))?;
        Ok(inputs)
    }
}
