//! A library or binary of the workspace, as it is compiled with probes.

use super::additions::{append, footer, names_its_tests, room_for};
use super::cfg::{cfg, transport};
use super::compile::{Compilation, Compiled};
use super::invocation::Invocation;
use super::runtime::Runtime;
use super::session::Session;
use anyhow::{Context, Result, ensure};
use mcdc_decisions::{Instrumenter, Options, Slots, with_test_names};
use mcdc_source::Dependencies;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, thread};

/// The compiler's complaint about each thing that is left without probes, by id.
pub type Refused = BTreeMap<u64, String>;

pub(super) struct Product<'a> {
    session: &'a Session,
    pub instrumenter: Instrumenter,
    /// With the runtime.
    invocation: Invocation,
    pub runtime: Runtime,
    /// With the crate's stamp, those that the last compilation had room for.
    pub slots: Option<(u32, Slots)>,
    real_root: PathBuf,
    has_attribute: bool,
}

impl<'a> Product<'a> {
    /// `None` if the first file cannot be read, which is for rustc to say.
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
        };
        // On a first build the runtime is still being compiled, so the walk goes on meanwhile.
        let (runtime, mut instrumenter) = thread::scope(|scope| {
            let runtime = scope.spawn(|| Runtime::new(session, plain, transport));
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
        if chosen.full_paths {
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

    /// `#[mcdc]` takes its slots while rustc runs, too late to make room for them. So a trial takes
    /// them first.
    pub fn reserve_slots(&mut self) -> Result<()> {
        if self.has_attribute && self.runtime.transport.sends_lines() {
            self.check(Refused::new())?;
            self.instrumenter.refuse(Refused::new());
        }
        Ok(())
    }

    /// Compiles for cargo, or with `trial` for our own information.
    pub fn compile(&mut self, trial: Option<&Invocation>) -> Result<Compiled> {
        let names_tests = names_its_tests(&self.runtime, &self.invocation);
        let changed = |(path, text, is_changed): (&Path, &str, bool)| {
            let named = names_tests.then(|| with_test_names(text, self.invocation.edition()));
            let is_needed = is_changed || path == self.real_root;
            Some((path.to_owned(), named.flatten().or(is_needed.then(|| text.into()))?))
        };
        let mut texts = self.completed(self.instrumenter.files().filter_map(changed).collect())?;
        if let Some(slots) = self.instrumenter.slots() {
            let (room, stamp) = room_for(&slots, &texts);
            texts.entry(self.real_root.clone()).or_default().push_str(&room);
            self.slots = Some((stamp, slots));
        }
        let (invocation, mirror) =
            (trial.unwrap_or(&self.invocation), self.invocation.output("mirror"));
        let routes = self.instrumenter.routes().to_vec();
        let session = self.session;
        let compilation =
            Compilation { session, invocation, mirror, texts, is_final: trial.is_none() };
        let compiled =
            compilation.run(&routes, self.has_attribute.then_some(&mut self.instrumenter))?;
        let has_room = self.instrumenter.slots().as_ref() == self.slots.as_ref().map(|it| &it.1);
        ensure!(
            has_room || trial.is_some(),
            "`#[mcdc]` was given other code on a second compilation"
        );
        Ok(compiled)
    }

    fn completed(&self, mut texts: BTreeMap<PathBuf, String>) -> Result<BTreeMap<PathBuf, String>> {
        append(self.session, &self.invocation, &mut texts)?;
        if !texts.contains_key(&self.real_root) {
            texts.insert(self.real_root.clone(), fs::read_to_string(&self.real_root)?);
        }
        let footer = footer(self.session, &self.runtime, &self.invocation)?;
        texts.entry(self.real_root.clone()).or_default().push_str(&footer);
        Ok(texts)
    }

    pub fn check(&mut self, refused: Refused) -> Result<Compiled> {
        let scratch = tempfile::tempdir_in(self.invocation.out_directory())?;
        self.instrumenter.refuse(refused);
        self.compile(Some(&self.invocation.only_checking(scratch.path())))
    }

    /// Checks the user's own text with the appendices, under the lints that probes would trip.
    pub fn lint_appendices(&self, plain: &Invocation) -> Result<Compiled> {
        let mut texts = BTreeMap::new();
        append(self.session, plain, &mut texts)?;
        self.check_texts(plain, texts)
    }

    /// Checks the user's own text, so that their own errors reach them in rustc's own words.
    pub fn check_without_probes(&self, plain: &Invocation) -> Result<Compiled> {
        match self.session.options.appendices.is_empty() {
            true => self.check_texts(plain, BTreeMap::new()),
            false => self.check_texts(&self.invocation, self.completed(BTreeMap::new())?),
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
        Compilation { session, invocation, mirror, texts, is_final: false }
            .run(self.instrumenter.routes(), None)
    }
}

/// A member of the workspace has no name here: it is no published crate, whatever its name.
fn dependencies(session: &Session, invocation: &Invocation) -> Dependencies {
    let outside = |own_name: String| Some(own_name).filter(|it| !session.members.contains(it));
    invocation.externs().map(|(name, own_name)| (name, outside(own_name))).collect()
}
