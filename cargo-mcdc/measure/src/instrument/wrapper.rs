//! What runs in place of rustc for each crate of the workspace.

use super::compile::{Compilation, Compiled};
use super::fallback::{Refused, find_culprits};
use super::invocation::Invocation;
use super::nested_cargo::files_that_start_cargo;
use super::record::{LIBTEST, Record};
use super::session::{Session, WRAPPER_VARIABLE};
use super::toolchain::{self, Runtime};
use anyhow::{Context, Result, anyhow};
use mcdc_decisions::{Findings, Instrumenter, Options, RUNTIME};
use mcdc_source::{Dependencies, source_hash};
use mcdc_system::platform::replace_process;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

/// Returns whether the crate compiled. `arguments` start with rustc's path.
pub fn wrap(mut arguments: Vec<String>) -> Result<bool> {
    let session = Session::receive()?;
    let rustc = PathBuf::from(arguments.remove(0));
    let program = session.inner_wrapper.iter().cloned().chain([rustc]).collect();
    let given = Invocation::new(program, arguments);
    let outcome = match given.expanded() {
        Ok(invocation) if is_for_our_cargo(&invocation) => compile(&session, &invocation)?,
        _ => None,
    };
    outcome.ok_or_else(|| {
        anyhow!(replace_process(given.bare().args(&given.arguments))).context("cannot run rustc")
    })
}

/// A build script comes here too: when it probes rustc, without cargo's JSON, and when it starts a
/// cargo of its own, which finds us in a variable.
fn is_for_our_cargo(invocation: &Invocation) -> bool {
    let inherited = env::var_os(WRAPPER_VARIABLE).map(PathBuf::from);
    invocation.value("--json").is_some() && inherited != env::current_exe().ok()
}

/// `None` leaves the crate to plain rustc.
fn compile(session: &Session, invocation: &Invocation) -> Result<Option<bool>> {
    // No test starts before the last compilation, and one follows every build script. So this
    // discards what build scripts and their children have recorded, and nothing else.
    session.empty_trace()?;
    let Some(source) = invocation.source_index() else { return Ok(None) };
    let root = env::current_dir()?.join(&invocation.arguments[source]);
    match fs::canonicalize(&root) {
        Ok(real) if session.product_roots.contains(&real) => {
            compile_product(session, invocation, &root, real)
        }
        Ok(real) if invocation.is_test() => compile_test(session, invocation, root, real),
        _ => Ok(None),
    }
}

/// What the first file of a crate ends in. It starts a line, in case the file ends in a comment.
fn footer(session: &Session, invocation: &Invocation) -> String {
    let names_threads = invocation.has("--test") && toolchain::can_name_threads(session);
    let naming = if names_threads { format!("{RUNTIME}::name_threads!();") } else { String::new() };
    // The root of a procedural macro may export nothing else.
    let is_macro = invocation.values("--extern").any(|name| name == "proc_macro");
    format!(
        "\n#[doc(hidden)] {} extern crate {RUNTIME}; {naming}\n",
        if is_macro { "" } else { "pub" }
    )
}

/// A test gets no probes, only the means to name its threads. `None` leaves it to plain rustc.
fn compile_test(
    session: &Session,
    plain: &Invocation,
    root: PathBuf,
    real_root: PathBuf,
) -> Result<Option<bool>> {
    let Ok(text) = fs::read_to_string(&real_root) else { return Ok(None) };
    let mut invocation = plain.clone();
    invocation.link(&toolchain::runtime(session, plain)?.library);
    invocation.trace = plain.output("trace");
    fs::write(&invocation.trace, "")?;
    let mut texts = BTreeMap::from([(real_root, text + &footer(session, plain))]);
    append(session, &mut texts, false)?;
    let compilation = Compilation {
        invocation: &invocation,
        mirror: plain.output("mirror"),
        texts,
        is_final: true,
    };
    let compiled = compilation.run(&[root], None)?;
    if !compiled.succeeded {
        return Ok(None);
    }
    let inputs = compiled.settle_dependencies(plain)?;
    let record = Record {
        variables: inputs.variables,
        expansions: (fs::metadata(&invocation.trace)?.len() > 0).then_some(invocation.trace),
        start_cargo: files_that_start_cargo(&inputs.files, false, &session.workspace_root),
        ..Record::default()
    };
    deliver(plain, &compiled, record).map(Some)
}

/// Adds the session's appendices: to any file if `anywhere`, or else to those in `texts`.
fn append(session: &Session, texts: &mut BTreeMap<PathBuf, String>, anywhere: bool) -> Result<()> {
    for (name, appendix) in &session.options.appendices {
        let path = fs::canonicalize(session.workspace_root.join(name))?;
        if anywhere && !texts.contains_key(&path) {
            texts.insert(path.clone(), fs::read_to_string(&path)?);
        }
        if let Some(text) = texts.get_mut(&path) {
            *text += &format!("\n{appendix}");
        }
    }
    Ok(())
}

fn deliver(invocation: &Invocation, compiled: &Compiled, mut unit: Record) -> Result<bool> {
    if invocation.has("--test") {
        fs::write(invocation.output(LIBTEST), "")?;
    }
    unit.target = invocation.value("--target").map(String::from);
    let announcement = unit.save(&invocation.output("mcdc"))?;
    io::stderr().write_all(&[&compiled.stderr, announcement.as_bytes()].concat())?;
    Ok(true)
}

/// A library or binary of the workspace.
pub(super) struct Product<'a> {
    session: &'a Session,
    pub instrumenter: Instrumenter,
    /// With the runtime.
    invocation: Invocation,
    real_root: PathBuf,
    has_attribute: bool,
}

fn compile_product(
    session: &Session,
    plain: &Invocation,
    root: &Path,
    real_root: PathBuf,
) -> Result<Option<bool>> {
    let Some(mut product) = Product::new(session, plain, root, real_root)? else { return Ok(None) };
    let mut compiled = product.compile(None)?;
    let mut refused = Refused::new();
    if !compiled.succeeded {
        let errors = compiled.stderr;
        drop(compiled.mirror);
        let without_probes = product.check_without_probes(plain)?;
        if !without_probes.succeeded {
            return fail(&without_probes);
        }
        let failed = Compiled { stderr: errors, ..without_probes };
        refused = find_culprits(&mut product, failed)?;
        product.instrumenter.refuse(refused.clone());
        compiled = product.compile(None)?;
    }
    if !compiled.succeeded {
        // The error has no place, as with the linker's, so nothing narrower can be blamed.
        let complaint =
            compiled.errors().first().map(|error| error.message.clone()).unwrap_or_default();
        refused.extend(
            product.instrumenter.everything().into_iter().map(|id| (id, complaint.clone())),
        );
        drop(compiled);
        product.instrumenter.refuse(refused.clone());
        compiled = product.compile(None)?;
    }
    if !compiled.succeeded {
        return fail(&compiled);
    }

    let inputs = compiled.settle_dependencies(plain)?;
    let Findings { entries, sources, unit } =
        product.instrumenter.finish(&inputs.files, &session.directory);
    let sources = sources.into_iter().map(|(name, text)| (name, source_hash(&text))).collect();
    let warning = |entry: &mcdc_decisions::Entry| {
        let (complaint, line) = (refused.get(&entry.id)?, entry.extent()?.start.line);
        Some(format!(
            "{}:{line} is left without probes, since with them it did not compile: {complaint}",
            entry.file
        ))
    };
    let warnings = entries.iter().filter_map(warning).collect();
    let (variables, unit) = (inputs.variables, Some(unit));
    let mut record = Record { entries, sources, variables, unit, warnings, ..Record::default() };
    if plain.is_test() {
        record.start_cargo = files_that_start_cargo(&inputs.files, true, &session.workspace_root);
    }
    deliver(plain, &compiled, record).map(Some)
}

/// A member of the workspace is left out: it is no published crate, whatever its name.
fn dependencies(session: &Session, invocation: &Invocation) -> Dependencies {
    let outside = |own_name: String| Some(own_name).filter(|it| !session.members.contains(it));
    invocation.externs().map(|(name, own_name)| (name, outside(own_name))).collect()
}

fn fail(compiled: &Compiled) -> Result<Option<bool>> {
    io::stderr().write_all(&compiled.stderr)?;
    Ok(Some(false))
}

impl<'a> Product<'a> {
    /// `None` if the first file cannot be read, which is for rustc to say.
    fn new(
        session: &'a Session,
        plain: &Invocation,
        root: &Path,
        real_root: PathBuf,
    ) -> Result<Option<Self>> {
        let chosen = &session.options;
        let has_attribute = chosen.only_marked
            || plain.values("--extern").any(|library| library.contains("mcdc_macros"));
        let mut options = Options {
            crate_name: plain.value("--crate-name").unwrap_or_default().to_owned(),
            edition: plain.value("--edition").and_then(|year| year.parse().ok()).unwrap_or(2015),
            cfg: toolchain::cfg(session, plain)?,
            workspace_root: session.workspace_root.clone(),
            dependencies: dependencies(session, plain),
            has_attribute,
            only_marked: chosen.only_marked,
            statements: chosen.statements,
            taps: chosen.taps,
            const_probes: true,
            enter: chosen.enter.clone(),
            ignore: chosen.ignore.clone(),
        };
        // On a first build the runtime is still being compiled, so the walk goes on meanwhile.
        let (runtime, mut instrumenter) = thread::scope(|scope| {
            let runtime = scope.spawn(|| toolchain::runtime(session, plain));
            let instrumenter = Instrumenter::new(root, options.clone());
            (runtime.join(), instrumenter)
        });
        let Runtime { library, is_const } = runtime.ok().context("cannot build the runtime")??;
        if !is_const {
            options.const_probes = false;
            instrumenter = Instrumenter::new(root, options);
        }
        let mut invocation = plain.clone();
        invocation.link(&library);
        invocation.arguments.extend_from_slice(&chosen.rustc_arguments);
        Ok(instrumenter.map(|instrumenter| Self {
            session,
            instrumenter,
            invocation,
            real_root,
            has_attribute,
        }))
    }

    pub fn is_for_search(&self) -> bool {
        self.session.options.taps
    }

    /// Compiles for cargo, or with `trial` for our own information.
    fn compile(&mut self, trial: Option<&Invocation>) -> Result<Compiled> {
        let is_needed =
            |(path, _, is_changed): &(&Path, &str, bool)| *is_changed || *path == self.real_root;
        let files = self.instrumenter.files().filter(is_needed);
        let texts = self
            .completed(files.map(|(path, text, _)| (path.to_owned(), text.to_owned())).collect())?;
        let (invocation, mirror) =
            (trial.unwrap_or(&self.invocation), self.invocation.output("mirror"));
        let routes = self.instrumenter.routes().to_vec();
        let compilation = Compilation { invocation, mirror, texts, is_final: trial.is_none() };
        compilation.run(&routes, self.has_attribute.then_some(&mut self.instrumenter))
    }

    fn completed(&self, mut texts: BTreeMap<PathBuf, String>) -> Result<BTreeMap<PathBuf, String>> {
        append(self.session, &mut texts, true)?;
        if !texts.contains_key(&self.real_root) {
            texts.insert(self.real_root.clone(), fs::read_to_string(&self.real_root)?);
        }
        texts
            .entry(self.real_root.clone())
            .and_modify(|text| *text += &footer(self.session, &self.invocation));
        Ok(texts)
    }

    pub fn check(&mut self, refused: Refused) -> Result<Compiled> {
        let scratch = tempfile::tempdir_in(self.invocation.out_directory())?;
        self.instrumenter.refuse(refused);
        self.compile(Some(&self.invocation.only_checking(scratch.path())))
    }

    /// Checks the user's own text, so that their own errors reach them in rustc's own words.
    fn check_without_probes(&self, plain: &Invocation) -> Result<Compiled> {
        let scratch = tempfile::tempdir_in(plain.out_directory())?;
        let (invocation, texts) = match self.session.options.appendices.is_empty() {
            true => (plain, BTreeMap::new()),
            false => (&self.invocation, self.completed(BTreeMap::new())?),
        };
        let invocation = &invocation.only_checking(scratch.path());
        Compilation { invocation, mirror: plain.output("mirror"), texts, is_final: false }
            .run(self.instrumenter.routes(), None)
    }
}
