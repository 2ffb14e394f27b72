//! Compiles one library or binary of the workspace with probes, as often as that takes.

use super::additions::{change_tests, footer, names_its_tests, slot_storage};
use super::cfg::{cfg, transport};
use super::compile::{Compilation, Compiled};
use super::elision::Elision;
use super::invocation::{Invocation, Lints};
use super::runtime::BuiltRuntime;
use super::session::{Session, WrapperOptions};
use anyhow::{Context, Result, ensure};
use mcdc_decisions::{Instrumenter, Options, ProbeExpansion, Slots, with_test_names};
use mcdc_source::outline::ElidedBodies;
use mcdc_source::{Dependencies, source_hash};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, thread};

/// The compiler's complaint about each thing that is left without probes, by id.
pub type DroppedProbes = BTreeMap<u64, String>;

pub(super) struct InstrumentedCrate<'a> {
    session: &'a Session,
    pub instrumenter: Instrumenter,
    /// The command line, with the runtime added as a dependency.
    invocation: Invocation,
    pub runtime: BuiltRuntime,
    /// For a device: the crate's stamp, and the slots that the last compilation reserved.
    pub slots: Option<(u32, Slots)>,
    real_root: PathBuf,
    pub has_attribute: bool,
}

impl<'a> InstrumentedCrate<'a> {
    /// `None` if the crate root cannot be read, which rustc will then report.
    pub fn new(
        session: &'a Session,
        plain: &Invocation,
        root: &Path,
        real_root: PathBuf,
    ) -> Result<Option<Self>> {
        let chosen = &session.options;
        let has_attribute = chosen.only_marked
            || plain.values("--extern").any(|library| library.contains("mcdc_macros"));
        let transport = transport(session, plain)?;
        let mut options = Options {
            crate_name: plain.value("--crate-name").unwrap_or_default().to_owned(),
            edition: plain.edition(),
            cfg: cfg(session, plain)?,
            workspace_root: session.workspace_root.clone(),
            dependencies: dependencies(session, plain),
            has_attribute,
            only_marked: chosen.only_marked,
            statements: chosen.statements,
            strict: chosen.strict,
            taps: chosen.taps,
            mutants: chosen.mutants,
            slots: transport.sends_lines(),
            is_optimised: plain.is_optimised(),
            const_probes: true,
            enter: chosen.enter.clone(),
            ignore: chosen.ignore.clone(),
            infallible: chosen.infallible.clone(),
            unlikely: fs::read(unlikely_file(session, plain, &real_root))
                .ok()
                .and_then(|it| serde_json::from_slice(&it).ok())
                .unwrap_or_default(),
        };
        // On a first build the runtime is still being compiled, so the source is instrumented
        // meanwhile.
        let (runtime, mut instrumenter) = thread::scope(|scope| {
            let runtime = scope.spawn(|| BuiltRuntime::new(session, plain, transport));
            let instrumenter = Instrumenter::new(root, options.clone());
            (runtime.join(), instrumenter)
        });
        let runtime = runtime.ok().context("cannot build the runtime")??;
        if !runtime.is_const {
            options.const_probes = false;
            instrumenter = Instrumenter::new(root, options);
        }
        let mut invocation = plain.clone();
        invocation.link(&runtime.library);
        invocation.arguments.extend_from_slice(&chosen.rustc_arguments);
        // On Windows rustc can fail to cache a library's unchanged metadata, and then panics next time.
        if chosen.is_one_off && (plain.is_test() || cfg!(windows)) {
            invocation.drop_incremental_cache();
        }
        if chosen.full_paths && plain.is_test() {
            invocation.allow_unstable("-Ztrim-diagnostic-paths=no");
        }
        Ok(instrumenter.map(|instrumenter| Self {
            session,
            instrumenter,
            invocation,
            runtime,
            slots: None,
            real_root,
            has_attribute,
        }))
    }

    pub fn is_for_search(&self) -> bool {
        self.session.options.taps
    }

    /// `#[mcdc]` must find its items as they are written.
    pub fn elision(&self) -> Option<&'a Elision> {
        let applies = self.invocation.is_test() && !self.has_attribute;
        self.session.options.elision.as_ref().filter(|_| applies)
    }

    /// The real compilation, whose outputs go to cargo.
    pub fn compile(&mut self, lints: Lints) -> Result<Compiled> {
        let invocation = self.invocation.with_lints(lints);
        let compiled = self.until_confirmed(|this| {
            let expansions = this.reserve_slots()?;
            this.attempt(&invocation, &expansions, true)
        })?;
        let has_room = self.instrumenter.slots().as_ref() == self.slots.as_ref().map(|it| &it.1);
        ensure!(has_room, "`#[mcdc]` was given other code on a second compilation");
        if compiled.succeeded {
            fs::write(
                unlikely_file(self.session, &invocation, &self.real_root),
                serde_json::to_vec(&self.instrumenter.unlikely())?,
            )?;
        }
        Ok(compiled)
    }

    /// The instrumenter guesses what syntax does not show, such as whether an operand is a `bool`.
    /// This recompiles while rustc's errors show a guess to be wrong. No guess is made twice.
    fn until_confirmed(
        &mut self,
        mut compile: impl FnMut(&mut Self) -> Result<Compiled>,
    ) -> Result<Compiled> {
        loop {
            let compiled = compile(self)?;
            if compiled.succeeded || !self.instrumenter.refute(&compiled.coded_errors()) {
                return Ok(compiled);
            }
        }
    }

    /// A device needs a slot for each vector before it is compiled. Macro expansions and `#[mcdc]`
    /// items are known only once rustc runs, so rustc first only expands the macros.
    fn reserve_slots(&mut self) -> Result<Vec<ProbeExpansion>> {
        let is_needed = self.has_attribute || self.instrumenter.has_probed_macros();
        if !(is_needed && self.runtime.transport.sends_lines()) {
            return Ok(Vec::new());
        }
        let scratch = tempfile::tempdir_in(self.invocation.out_directory())?;
        let expanding = self.invocation.with_lints(Lints::Off).emitting("dep-info", scratch.path());
        // If it fails, so will the compilation, with the same errors.
        let inputs = self.attempt(&expanding, &[], false)?.rewrite_dep_info(&expanding);
        let expansions = self.instrumenter.expansions(&inputs.unwrap_or_default().variables);
        self.instrumenter.restart();
        Ok(expansions)
    }

    fn attempt(
        &mut self,
        invocation: &Invocation,
        expansions: &[ProbeExpansion],
        is_final: bool,
    ) -> Result<Compiled> {
        let names_tests = names_its_tests(&self.runtime, &self.invocation);
        let changed = |(path, text, is_changed): (&Path, &str, bool)| {
            let named = names_tests.then(|| with_test_names(text, self.invocation.edition()));
            let is_needed = is_changed || path == self.real_root;
            Some((path.to_owned(), named.flatten().or(is_needed.then(|| text.into()))?))
        };
        let mut texts = self.completed(self.instrumenter.files().filter_map(changed).collect())?;
        let table = self.instrumenter.slot_table(expansions);
        if let Some(slots) = self.instrumenter.slots() {
            let (room, stamp) = slot_storage(&slots, &texts);
            texts.entry(self.real_root.clone()).or_default().push_str(&(room + &table));
            self.slots = Some((stamp, slots));
        }
        let (session, mirror) = (self.session, self.invocation.output("mirror"));
        let (routes, variables) =
            (self.instrumenter.routes().to_vec(), self.instrumenter.call_variables());
        let compilation = Compilation { session, invocation, mirror, texts, variables, is_final };
        compilation.run(&routes, self.has_attribute.then_some(&mut self.instrumenter))
    }

    fn completed(&self, mut texts: BTreeMap<PathBuf, String>) -> Result<BTreeMap<PathBuf, String>> {
        change_tests(self.session, &self.invocation, &mut texts)?;
        if let Some(elision) = self.elision() {
            elision.apply(&self.session.workspace_root, &mut texts)?;
        }
        if !texts.contains_key(&self.real_root) {
            texts.insert(self.real_root.clone(), fs::read_to_string(&self.real_root)?);
        }
        let footer = footer(self.session, &self.runtime, &self.invocation)?;
        texts.entry(self.real_root.clone()).or_default().push_str(&footer);
        Ok(texts)
    }

    /// Checks types and borrows without the `dropped` probes. Nothing goes to cargo.
    pub fn check(&mut self, dropped: DroppedProbes) -> Result<Compiled> {
        self.trial(dropped, Invocation::only_checking)
    }

    /// The same, but as far as linking.
    pub fn link(&mut self, dropped: DroppedProbes) -> Result<Compiled> {
        self.trial(dropped, |invocation, scratch| invocation.emitting("link", scratch))
    }

    fn trial(
        &mut self,
        dropped: DroppedProbes,
        how: fn(&Invocation, &Path) -> Invocation,
    ) -> Result<Compiled> {
        let scratch = tempfile::tempdir_in(self.invocation.out_directory())?;
        self.instrumenter.refuse(dropped);
        let trial = how(&self.invocation.with_lints(Lints::Off), scratch.path());
        self.until_confirmed(|this| this.attempt(&trial, &[], false))
    }

    /// Checks the user's own text with each [`Appendix`](super::Appendix), under the lints that
    /// probes would trip.
    pub fn lint_appendices(&self, plain: &Invocation) -> Result<Compiled> {
        let mut texts = BTreeMap::new();
        change_tests(self.session, plain, &mut texts)?;
        if let Some(elision) = self.elision() {
            let (elision, mut elided) =
                (Elision { bodies: ElidedBodies::All, ..elision.clone() }, texts.clone());
            elision.apply(&self.session.workspace_root, &mut elided)?;
            let linted = self.check_texts(&plain.with_lints(Lints::Denied), elided)?;
            // A crate may deny the unused variables that stubs leave, and that hides later lints.
            if linted.succeeded || linted.fails_only_in_appendices() {
                return Ok(linted);
            }
        }
        self.check_texts(plain, texts)
    }

    /// Checks the user's own text, so that their own errors reach them in rustc's own words.
    pub fn check_without_probes(&self, plain: &Invocation) -> Result<Compiled> {
        let WrapperOptions { appendices, overlay, .. } = &self.session.options;
        match appendices.is_empty() && overlay.is_empty() {
            true => self.check_texts(plain, BTreeMap::new()),
            false => self.check_texts(
                &self.invocation.with_lints(Lints::Off),
                self.completed(BTreeMap::new())?,
            ),
        }
    }

    fn check_texts(
        &self,
        invocation: &Invocation,
        texts: BTreeMap<PathBuf, String>,
    ) -> Result<Compiled> {
        let scratch = tempfile::tempdir_in(invocation.out_directory())?;
        let (session, mirror) = (self.session, invocation.output("mirror"));
        let invocation = &invocation.only_checking(scratch.path());
        Compilation {
            session,
            invocation,
            mirror,
            texts,
            variables: BTreeSet::new(),
            is_final: false,
        }
        .run(self.instrumenter.routes(), None)
    }
}

/// The file that keeps [`Instrumenter::unlikely`] for a crate's next compilation, whatever its purpose.
fn unlikely_file(session: &Session, invocation: &Invocation, root: &Path) -> PathBuf {
    let key = source_hash(&format!("{root:?} {}", invocation.is_test()));
    session.directory.join(format!("{}.unlikely", &key[..16]))
}

/// Each dependency's published name. A member of the workspace has none, so that it is never taken
/// for a well-known crate of the same name.
fn dependencies(session: &Session, invocation: &Invocation) -> Dependencies {
    let outside = |own_name: String| Some(own_name).filter(|it| !session.members.contains(it));
    invocation.externs().map(|(name, own_name)| (name, outside(own_name))).collect()
}
