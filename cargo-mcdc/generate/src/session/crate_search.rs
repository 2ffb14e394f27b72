//! Takes one crate from its source to confirmed tests.

use crate::api::{Api, Operation, OperationId};
use crate::audit::{Auditor, CompiledIn, HostValues, Statics, Symbols};
use crate::builds::{Builds, BuiltHarness, CrateUnderTest, Probes, harness_library};
use crate::confirm::Confirmer;
use crate::emit::TypeInspection;
use crate::focus::{Focus, wanted_part};
use crate::goals::{Goal, Site};
use crate::harness::{Executable, Harness, HarnessItem, Sandbox, is_worth_optimising};
use crate::instances::{Instances, instantiate};
use crate::pending::{Destination, PendingTest, likely_tables, offer};
use crate::proofs::bounded_structs;
use crate::run_flags::RunFlags;
use crate::search::{
    Corpus, Dictionaries, GoalRoutes, Grammar, GrammarFilter, SearchOptions, SearchProblem,
    Technique, search, weigh,
};
use crate::select::{SelectedTests, met, select};
use crate::source::Program;
use crate::stand_in::StandIns;
use crate::summary::{Diagnosis, FaultFinding, Obstacle, encloses};
use crate::types::{DebugInfo, Ty};
use crate::update::Revision;
use anyhow::{Result, ensure};
use mcdc_coverage::Location;
use mcdc_harness::WATCHES_STATICS;
use mcdc_solve::AdviceTable;
use mcdc_source::{Literals, usage::async_test_attribute};
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::paths::canonical;
use mcdc_system::status::{Bar, say, warn};
use mcdc_system::wording::count;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;
use std::{fs, panic, thread};
use tempfile::TempPath;

const NOT_COMPILED_ON_HOST: Obstacle =
    Obstacle::NotOnHost("the host does not compile this code, or compiles it differently");

#[derive(Clone, Copy)]
pub struct GenerateOptions<'a> {
    pub budget: Duration,
    pub seed: u64,
    pub workers: Option<NonZero<usize>>,
    /// Whether to go on where side effects cannot be prevented.
    pub unconfined: bool,
    /// Those of these mutants that are missed are goals too.
    pub mutants: mcdc_run::MutantSet,
    /// Whether the findings that need a private item are shown, and not only counted.
    pub private_findings: bool,
    pub without: &'a [Technique],
    /// If set, each technique is first weighed with this many seeds, for the benchmark.
    pub weigh: Option<u64>,
    /// Ends each search after about this many calls, if its time has not run out before.
    pub max_calls: Option<u64>,
    /// Whether to work on a decision or a function, by its file and its id.
    pub is_wanted: &'a dyn Fn(Location, &str) -> bool,
}

pub struct CrateSearch<'a> {
    pub builds: &'a Builds<'a>,
    pub advice: &'a AdviceTable,
    pub revision: &'a Revision,
    pub options: &'a GenerateOptions<'a>,
    pub budget: Duration,
}

pub struct CrateResult {
    pub tests: Vec<PendingTest>,
    pub findings: Vec<FaultFinding>,
    pub left: Vec<(Goal, Obstacle)>,
    /// The paths of the functions that a test can call, or that were left out of the harness.
    pub functions: BTreeSet<String>,
    /// The time spent on searching, without the builds.
    pub time: Duration,
}

/// A harness that has been compiled and started once, and what that showed.
struct ReadyHarness<'a> {
    executable: Executable,
    /// Deletes the executable when it is dropped.
    _file: TempPath,
    inspection: TypeInspection<'a>,
    grammars: Vec<Grammar>,
    probes: Probes,
    statics: Rc<Statics>,
    /// The variables that rustc read while it compiled the crate, with their values.
    compiled_in: BTreeMap<String, String>,
    /// rustc's error for each operation that had to be left out.
    errors: BTreeMap<OperationId, String>,
}

impl CrateSearch<'_> {
    pub fn run(&self) -> Result<CrateResult> {
        say("Reading", &format!("the types of {}", self.builds.subject.name()));
        let part = wanted_part(self.builds, self.options.is_wanted);
        let (library, program, debug_info) = self.read(part.is_some())?;
        let mut focus = part.and_then(|it| Focus::new(self.builds, &program, &it));
        loop {
            if let Some(result) =
                self.attempt(&library, &program, debug_info.clone(), &mut focus)?
            {
                return Ok(result);
            }
        }
    }

    /// `None` if the focus had to be widened, which shows before any search.
    fn attempt(
        &self,
        library: &Path,
        program: &Program,
        mut debug_info: DebugInfo,
        focus: &mut Option<Focus<'_>>,
    ) -> Result<Option<CrateResult>> {
        let (builds, Builds { workspace, subject, .. }) = (self.builds, *self.builds);
        let chosen = focus
            .as_ref()
            .map_or_else(|| program.declarations.iter().collect(), Focus::declarations);
        let mut instances = instantiate(builds, library, program, &chosen, &mut debug_info)?;
        let texts = subject.texts(workspace, &program.krate);
        let (literals, async_test) = (self.literals(&texts), async_test_attribute(texts.values()));
        let is_in_source = |word: &str| literals.values().any(|file| file.words.contains(word));
        let mut api = Api::new(&program.krate, &instances, debug_info, &is_in_source);
        api.add_endless_functions(program);
        api.add_calls_in_a_row(&program.users_of(&Statics::changing(&api.debug_info, program)));
        let api = &api;
        if focus.as_mut().is_some_and(|it| it.widen(api, &self.grammars(api, &|_| true, &|_| true)))
        {
            return Ok(None);
        }

        let part = focus.as_ref().map(|_| format!("{} of ", count(chosen.len(), "function")));
        say("Building", &format!("a harness for {}{}", part.unwrap_or_default(), subject.name()));
        let async_test = async_test.as_deref();
        let harness =
            &self.prepare_harness(api, program, library, async_test, &mut instances.stand_ins)?;
        if focus.as_mut().is_some_and(|it| it.widen(api, &harness.grammars)) {
            return Ok(None);
        }
        let (goals, not_on_host) = self.partition_goals(&harness.probes);

        let problem_without = |without| self.problem(harness, &goals, &texts, &literals, without);
        if let Some(seeds) = self.options.weigh {
            weigh(problem_without, self.options.without, self.effort(&|_, _, _| {}), seeds)?;
        }
        let problem = &problem_without(self.options.without);
        let (mut corpus, time) = self.search(problem)?;
        if let Some(focus) = focus {
            corpus.faults.smallest.retain(|(_, file, line), _| focus.wants(file, *line));
        }

        say("Shrinking", "what was found");
        let auditor = &self.auditor(program, harness);
        let findings = corpus.faults.findings(problem, auditor, self.options.private_findings)?;
        let mut selection = select(problem, &corpus, auditor)?;

        let mut confirmer = Confirmer::new(builds, api, &instances.stand_ins, async_test);
        let tables = likely_tables(&confirmer, program, &goals, &selection.drafts);
        confirmer.confirm(&goals, &mut selection, &tables)?;
        self.warn_if_tests_are_off(&selection);

        let mut left = self.diagnose(problem, &corpus, auditor, harness, &instances, &selection)?;
        for (goal, obstacle) in &mut left {
            let lacks_caller = |it: &Focus<'_>| it.lacks_caller_of(builds.coverage, goal.site);
            if matches!(obstacle, Obstacle::NotCallable(_))
                && focus.as_ref().is_some_and(lacks_caller)
            {
                *obstacle = Obstacle::NotTried;
            }
        }
        left.extend(not_on_host.into_iter().map(|goal| (goal, NOT_COMPILED_ON_HOST)));
        let destination = Destination {
            accepted: &self.revision.accepted,
            is_taken: &|home, name| self.revision.is_taken(&home.file, &home.inline, name),
            flags: RunFlags::of(builds.coverage, self.options.mutants),
        };
        let tests = offer(&mut confirmer, program, &goals, selection.drafts, &destination)?;
        let functions = api.operations.iter().filter_map(|it| Some(it.function()?.path.clone()));
        let functions = functions.chain(focus.iter().flat_map(Focus::left_out)).collect();
        Ok(Some(CrateResult { tests, findings, left, functions, time }))
    }

    /// Builds the harness library, and meanwhile reads the crate's source and debug information.
    fn read(&self, is_for_part: bool) -> Result<(PathBuf, Program, DebugInfo)> {
        let Builds { workspace, coverage, subject, .. } = *self.builds;
        let (library, existing_tests) = thread::scope(|scope| {
            let library = scope.spawn(|| harness_library(workspace, coverage));
            let existing_tests = self.builds.existing_tests(is_for_part);
            (library.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), existing_tests)
        });
        let (existing_tests, mut debug_info) = (existing_tests?, DebugInfo::default());
        let mut program = Program::read(
            &canonical(workspace.root())?,
            &subject.with_versions_apart(existing_tests.unit),
            &existing_tests.expanded,
            self.builds.overlay,
            &subject.build_script_names(workspace),
        );
        program.read_libraries(&existing_tests.built);
        program
            .krate
            .types_with_invariants
            .extend(bounded_structs(self.builds.coverage, self.advice));
        let inputs = program.declarations.iter().flat_map(|it| it.mentions()).flat_map(Ty::walk);
        let wanted =
            inputs.map(|ty| ty.krate().to_owned()).filter(|name| !name.is_empty()).collect();
        existing_tests
            .types
            .iter()
            .try_for_each(|it| debug_info.read(it, &subject.name(), &wanted))?;
        Ok((library?, program, debug_info))
    }

    /// The literals of each text by its file, and the contents of the tests' data files.
    fn literals(&self, texts: &BTreeMap<String, String>) -> BTreeMap<String, Literals> {
        let of_texts = texts.iter().map(|(file, text)| (file.clone(), Literals::of(text)));
        let of_data = Literals::of_data(self.builds.subject.test_data());
        of_texts.chain([("tests".into(), of_data)]).collect()
    }

    /// Builds a harness with every operation that a test could use, and starts it once.
    fn prepare_harness<'a>(
        &self,
        api: &'a Api<'a>,
        program: &Program,
        library: &Path,
        async_test: Option<&str>,
        stand_ins: &mut StandIns,
    ) -> Result<ReadyHarness<'a>> {
        let usable =
            self.grammars(api, &|_| true, &|_| true).into_iter().flat_map(|it| it.operations(api));
        let mut harness = Harness::new(api, BTreeSet::from_iter(usable), async_test);
        let is_optimised = is_worth_optimising(program.declarations.len(), self.budget);
        let (built, errors) = self.build(library, &mut harness, stand_ins, is_optimised)?;
        let BuiltHarness { executable: file, link_map, launch, catalog, compiled_in } = built;
        let local = CrateUnderTest::local_crates(self.builds.workspace);
        let symbols = Symbols::read(&fs::read(&file)?, &link_map)?;
        let statics = Rc::new(Statics::of(symbols, &api.debug_info, program, &local)?);
        let executable =
            Executable { path: file.to_path_buf(), launch, audit: None, reset: statics.to_reset() };
        let inspection = TypeInspection::new(api, &harness, &self.handshake(&executable)?);
        let is_compiled = |id| harness.has(HarnessItem::Operation(id));
        let grammars = self.grammars(api, &is_compiled, &|it| inspection.can_check(it));
        let probes = Probes::new(catalog, self.builds.coverage);
        Ok(ReadyHarness {
            executable,
            _file: file,
            inspection,
            grammars,
            probes,
            statics,
            compiled_in,
            errors,
        })
    }

    /// Drops the items that do not compile until the rest do. Also returns rustc's error for each
    /// operation that was dropped.
    fn build(
        &self,
        library: &Path,
        harness: &mut Harness<'_>,
        stand_ins: &mut StandIns,
        is_optimised: bool,
    ) -> Result<(BuiltHarness, BTreeMap<OperationId, String>)> {
        let mut errors = BTreeMap::new();
        loop {
            let appendices = harness.appendices(stand_ins);
            let refused = match self.builds.harness(library, &appendices, is_optimised)? {
                Ok(built) => return Ok((built, errors)),
                Err(refused) => refused,
            };
            for (item, own) in refused {
                let message = &own[0].message;
                match item {
                    HarnessItem::Operation(id) => drop(errors.insert(id, message.clone())),
                    HarnessItem::Method(number, method) => ensure!(
                        stand_ins.give_up(number, method),
                        "the stand-in does not compile: {message}"
                    ),
                    _ => {}
                }
                harness.remove(item);
            }
        }
    }

    /// The grammars of the operations that exist and that the settings allow.
    fn grammars(
        &self,
        api: &Api,
        exists: &dyn Fn(OperationId) -> bool,
        can_check: &dyn Fn(&Operation) -> bool,
    ) -> Vec<Grammar> {
        let settings = &self.builds.settings.generate;
        let exists = |id| {
            exists(id)
                && (settings.private || !api.operation(id).is_private)
                && api.operation(id).function().is_none_or(|it| !settings.skip.matches(&it.path))
        };
        let is_entry = |it: &Operation| {
            it.function().is_some_and(|function| settings.admits(&function.path)) && can_check(it)
        };
        let mut grammars =
            Grammar::all(api, &GrammarFilter { exists: &exists, is_entry: &is_entry });
        if !settings.private {
            grammars.retain(|grammar| !grammar.is_private);
        }
        grammars
    }

    /// The goals that the harness can reach, and those that were compiled only for a device.
    fn partition_goals(&self, probes: &Probes) -> (Vec<Goal>, Vec<Goal>) {
        let (Builds { coverage, subject, .. }, compiled) = (self.builds, probes.sites());
        subject
            .goals
            .iter()
            .partition(|it| !coverage.is_from_device() || compiled.contains(&it.site))
    }

    fn problem<'a>(
        &'a self,
        harness: &'a ReadyHarness<'a>,
        goals: &'a [Goal],
        texts: &'a BTreeMap<String, String>,
        literals: &BTreeMap<String, Literals>,
        without: &'a [Technique],
    ) -> SearchProblem<'a> {
        let ReadyHarness { executable, inspection, grammars, probes, .. } = harness;
        let (api, coverage) = (inspection.api, self.builds.coverage);
        let enclosing_functions = |site: Site| {
            let encloses = encloses(coverage, api, site);
            let is_it = |it: &Operation| {
                it.function().is_some_and(|it| encloses(it.name(), it.place.as_ref()))
            };
            api.numbered().filter(|(_, operation)| is_it(operation)).map(|(id, _)| id).collect()
        };
        SearchProblem {
            api,
            inspection,
            grammars,
            coverage,
            advice: self.advice,
            goals,
            probes,
            probe_of: probes.by_site(),
            executable,
            dictionaries: Dictionaries::new(coverage, goals, literals, without),
            texts,
            routes: GoalRoutes::new(coverage, goals),
            without,
            enclosing_functions: goals
                .iter()
                .map(|goal| (goal.site, enclosing_functions(goal.site)))
                .collect(),
        }
    }

    fn warn_if_tests_are_off(&self, selection: &SelectedTests) {
        let subject = self.builds.subject;
        if !subject.target.test && !selection.drafts.is_empty() {
            warn(&format!(
                "`{}` has `test = false`, so its new tests run only with `--lib`, on the host",
                subject.name()
            ));
        }
    }

    /// Each goal that the selected tests do not meet, with the reason.
    fn diagnose(
        &self,
        problem: &SearchProblem<'_>,
        corpus: &Corpus,
        auditor: &Auditor,
        harness: &ReadyHarness<'_>,
        instances: &Instances<'_>,
        selection: &SelectedTests,
    ) -> Result<Vec<(Goal, Obstacle)>> {
        let (settings, errors) = (&self.builds.settings.generate, &harness.errors);
        let (refusals, discarded) = (&instances.refusals, &selection.discarded);
        let diagnosis =
            Diagnosis { problem, corpus, auditor, settings, errors, refusals, discarded };
        let met = met(problem.coverage, problem.goals, &selection.drafts);
        let unmet = problem.goals.iter().filter(|goal| !met.contains(goal));
        diagnosis.obstacles(unmet.copied())
    }

    fn auditor(&self, program: &Program, harness: &ReadyHarness<'_>) -> Auditor {
        let Builds { workspace, coverage, .. } = *self.builds;
        let ReadyHarness { executable, statics, compiled_in, .. } = harness;
        let measured = coverage.sources.iter().map(|(file, source)| (file, &source.text));
        let texts =
            Vec::from_iter(BTreeMap::from_iter(measured.chain(&program.krate.texts)).into_values());
        let inputs = coverage.provenance.iter().flat_map(|run| run.inputs.keys());
        let command = executable.launch.command(&executable.path);
        let host = HostValues::new(workspace, &command, compiled_in, inputs, &texts);
        let compiled_in = CompiledIn::find(coverage, &texts, &|name| host.is_reproducible(name));
        if WATCHES_STATICS && !statics.are_apart && statics.states().next().is_some() {
            warn(
                "the linker cannot set the statics apart, so any call may seem to use one; lld and GNU ld can",
            );
        }
        let executable = executable.auditing(statics.to_watch());
        Auditor { executable, host, statics: Rc::clone(statics), compiled_in }
    }

    /// Starts the harness and returns the traits that it found. Fails if the harness cannot be
    /// confined, unless the user has allowed that.
    fn handshake(&self, executable: &Executable) -> Result<Vec<mcdc_harness::protocol::Traits>> {
        let mut sandbox = Sandbox::new(executable)?;
        let handshake = sandbox.handshake()?;
        if let Some(why) = &handshake.unconfined {
            let problem = format!(
                "the code under test cannot be kept from files, sockets and processes here: {why}"
            );
            if !self.options.unconfined {
                let help = "it will be called with arbitrary input; if that can do no harm, pass `--unconfined`";
                return Err(Exit::BadInput.because(format!("{problem}\nhelp: {help}")).into());
            }
            warn(&problem);
        }
        Ok(handshake.traits.clone())
    }

    fn effort<'a>(&self, on_progress: &'a dyn Fn(Duration, u64, usize)) -> SearchOptions<'a> {
        let (GenerateOptions { seed, workers, max_calls, .. }, budget) =
            (*self.options, self.budget);
        let max_trials = max_calls.unwrap_or(u64::MAX);
        SearchOptions {
            seed,
            budget,
            max_trials,
            workers,
            is_interrupted: &interrupt::is_requested,
            on_progress,
        }
    }

    /// Searches with a progress bar, and also returns the time that it took.
    fn search(&self, problem: &SearchProblem<'_>) -> Result<(Corpus, Duration)> {
        if problem.grammars.iter().all(|grammar| grammar.entries.is_empty()) {
            return Ok((Corpus::new(problem), Duration::ZERO));
        }
        let budget = self.budget;
        let (bar, last) = (Bar::new("Searching", budget.as_secs()), Cell::new((Duration::ZERO, 0)));
        let on_progress = |spent: Duration, trials, open| {
            last.set((spent, trials));
            let (left, calls) = (count(open, "goal"), count(trials as usize, "call"));
            bar.show(spent.as_secs(), format!("s: {left} left after {calls}"));
        };
        say(
            "Searching",
            &format!(
                "for up to {:.0} s; Ctrl-C keeps what was found",
                budget.as_secs_f64().max(1.0)
            ),
        );
        interrupt::defer();
        let corpus = search(problem, &self.effort(&on_progress));
        let (spent, trials) = last.get();
        drop(bar);
        say(
            "Searched",
            &format!("{} in {:.2} s", count(trials as usize, "call"), spent.as_secs_f64()),
        );
        Ok((corpus?, spent))
    }
}
