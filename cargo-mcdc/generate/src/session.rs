//! One run of `generate`: takes each crate with goals from its source to confirmed tests.

use super::api::{Api, Operation, OperationId};
use super::builds::{Builds, Built, harness_library};
use super::confirm::{confirm, pending_tests};
use super::emit::Inspection;
use super::goals::{Goal, Site};
use super::harness::{Harness, Item, SERVE};
use super::obstacle::{Diagnosis, Obstacle};
use super::pending::PendingTest;
use super::probes::Probes;
use super::sandbox::{Executable, Sandbox};
use super::search::{Corpus, Dictionaries, Effort, Grammar, Limits, Problem, Technique, search};
use super::select::{met, select};
use super::source::Crate;
use super::status::{SearchBar, say, warn};
use super::summary::Summary;
use super::types::DebugInfo;
use super::under_test::CrateUnderTest;
use anyhow::Result;
use mcdc_coverage::Coverage;
use mcdc_measure::cargo::Workspace;
use mcdc_settings::Settings;
use mcdc_solve::AdviceTable;
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::wording::count;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;
use std::{panic, thread};

pub struct Options<'a> {
    pub budget: Duration,
    pub seed: u64,
    pub workers: Option<NonZero<usize>>,
    /// Whether to go on where side effects cannot be prevented.
    pub unconfined: bool,
    pub without: &'a [Technique],
}

struct Session<'a, 's> {
    workspace: &'a Workspace,
    settings: &'a Settings,
    coverage: &'a Coverage,
    advice: &'s AdviceTable,
    options: &'a Options<'a>,
    summary: Summary<'a>,
    budget_left: Duration,
    /// The patterns of `mcdc.toml` that have matched no function yet.
    unmatched: BTreeSet<&'a String>,
}

/// `keep` is given the tests so far after each crate, in case a later one fails.
pub fn generate<'a>(
    workspace: &'a Workspace,
    settings: &'a Settings,
    coverage: &'a Coverage,
    options: &'a Options<'a>,
    keep: &dyn Fn(&[PendingTest]) -> Result<()>,
) -> Result<Summary<'a>> {
    let advice = &AdviceTable::for_every_gap(coverage);
    advice.warnings().for_each(|warning| warn(&warning));
    let mut subjects = CrateUnderTest::all(workspace, coverage, advice);
    // The time that a small crate does not need goes to the larger ones.
    subjects.sort_by_key(|(subject, _)| subject.goals.len());
    let weight = |subject: &CrateUnderTest<'_>| (subject.goals.len() as f64).sqrt();
    let patterns = [&settings.generate.entry_points, &settings.generate.skip];
    let unmatched =
        patterns.into_iter().flat_map(|it| it.texts()).filter(|_| !subjects.is_empty()).collect();
    let (summary, has_others) = (Summary::new(coverage, advice), subjects.len() > 1);
    let mut session = Session {
        workspace,
        settings,
        coverage,
        advice,
        options,
        summary,
        budget_left: options.budget,
        unmatched,
    };
    let mut weight_left: f64 = subjects.iter().map(|(subject, _)| weight(subject)).sum();
    for (subject, krate) in subjects {
        session.summary.left.extend(subject.goals.iter().map(|goal| (*goal, Obstacle::NotFound)));
        if !interrupt::is_requested() {
            let share = session.budget_left.mul_f64(weight(&subject) / weight_left);
            match session.extend(&subject, krate, share) {
                Err(error)
                    if (has_others || coverage.is_from_device())
                        && Exit::of(&error) == Exit::BuildFailed =>
                {
                    warn(&format!("{error:#}"));
                    let obstacle = match coverage.is_from_device() {
                        true => Obstacle::NotOnHost("its crate's unit tests do not build there"),
                        false => Obstacle::unbuilt(),
                    };
                    let left = subject.goals.iter().map(|goal| (*goal, obstacle.clone()));
                    session.summary.left.extend(left);
                }
                other => other?,
            }
            keep(&session.summary.tests)?;
        }
        weight_left -= weight(&subject);
    }
    for pattern in &session.unmatched {
        warn(&format!("`{pattern}` in mcdc.toml matches no function that a test can call"));
    }
    session.summary.interrupted = interrupt::is_requested();
    session.summary.findings.sort();
    session.summary.tests.sort_by(|one, other| one.file.cmp(&other.file));
    Ok(session.summary)
}

impl Session<'_, '_> {
    fn extend(
        &mut self,
        subject: &CrateUnderTest<'_>,
        krate: Crate,
        budget: Duration,
    ) -> Result<()> {
        let (coverage, root, settings) =
            (self.coverage, self.workspace.root(), &self.settings.generate);
        let builds =
            Builds { workspace: self.workspace, settings: self.settings, coverage, subject };
        say("Reading", &format!("the types of {}", subject.name()));
        let mut debug_info = DebugInfo::default();
        let (library, executables) = thread::scope(|scope| {
            let library = scope.spawn(|| harness_library(builds.workspace, coverage));
            let executables = builds.survey();
            (library.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), executables)
        });
        executables?
            .iter()
            .try_for_each(|executable| debug_info.read(executable, &subject.name()))?;
        let literals = subject.literals(root, &krate);
        let api = Api::new(krate, &subject.declarations, debug_info, &|word| {
            literals.values().any(|file| file.words.contains(word))
        });
        for function in api.operations.iter().filter_map(Operation::function) {
            let matching: Vec<_> = [&settings.entry_points, &settings.skip]
                .iter()
                .flat_map(|it| it.matching(&function.path))
                .collect();
            self.unmatched.retain(|pattern| !matching.contains(pattern));
        }

        let usable = self
            .grammars(&api, &|_| true, &|_| true)
            .into_iter()
            .flat_map(|it| it.operations(&api));
        let mut harness = Harness::new(&api, usable.collect::<BTreeSet<_>>());
        say("Building", &format!("a harness for {}", subject.name()));
        let (built, errors) = build_harness(&builds, &library?, &api, &mut harness)?;
        let executable = Executable {
            path: built.executable.to_path_buf(),
            test: SERVE.into(),
            directory: subject.directory(),
        };
        let traits = self.greet(&executable)?;
        let inspection = Inspection::new(&api, &harness, &traits);
        let grammars = self
            .grammars(&api, &|id| harness.has(Item::Operation(id)), &|it| inspection.can_check(it));

        let probes = &Probes::new(built.catalog, coverage);
        let compiled = probes.sites();
        let is_here = |goal: &&Goal| !coverage.is_from_device() || compiled.contains(&goal.site);
        let (goals, absent): (Vec<Goal>, Vec<Goal>) = subject.goals.iter().partition(is_here);
        let obstacle =
            Obstacle::NotOnHost("the host does not compile this code, or compiles it differently");
        self.summary.left.extend(absent.into_iter().map(|goal| (goal, obstacle.clone())));

        let problem = Problem {
            api: &api,
            grammars: &grammars,
            coverage,
            advice: self.advice,
            goals: &goals,
            probes,
            executable: &executable,
            dictionaries: Dictionaries::new(coverage, &goals, &literals, self.options.without),
            without: self.options.without,
            around: goals
                .iter()
                .map(|goal| (goal.site, functions_around(&api, coverage, goal.site)))
                .collect::<HashMap<_, _>>(),
        };
        let corpus = self.search(&problem, budget)?;
        say("Shrinking", "what was found");
        self.summary.findings.extend(corpus.faults.findings(&problem)?);
        let mut selection = select(&problem, &corpus, &inspection)?;
        confirm(&builds, &api, &mut selection)?;
        let met = met(coverage, &goals, &selection.drafts);
        let diagnosis = Diagnosis {
            problem: &problem,
            corpus: &corpus,
            inspection: &inspection,
            settings,
            errors: &errors,
            lost: &selection.lost,
        };
        self.summary.left.extend(goals.iter().map(|&goal| (goal, diagnosis.obstacle(goal))));
        self.summary.left.retain(|goal, _| !met.contains(goal));
        if !subject.target.test && !selection.drafts.is_empty() {
            warn(&format!(
                "`{}` has `test = false`, so its new tests run only with `--lib`, on the host",
                subject.name()
            ));
        }
        self.summary.tests.extend(pending_tests(root, subject, &api, coverage, &selection.drafts));
        Ok(())
    }

    /// Those that the settings allow.
    fn grammars(
        &self,
        api: &Api,
        exists: &dyn Fn(OperationId) -> bool,
        can_check: &dyn Fn(&Operation) -> bool,
    ) -> Vec<Grammar> {
        let settings = &self.settings.generate;
        let exists = |id| {
            exists(id)
                && api.operation(id).function().is_none_or(|it| !settings.skip.matches(&it.path))
        };
        let is_entry = |it: &Operation| {
            it.function().is_some_and(|function| settings.admits(&function.path)) && can_check(it)
        };
        let mut grammars = Grammar::all(api, &Limits { exists: &exists, is_entry: &is_entry });
        if !settings.private {
            grammars.truncate(1);
        }
        grammars
    }

    /// Starts the harness, and refuses to go on if it could do harm.
    fn greet(&self, executable: &Executable) -> Result<Vec<mcdc_harness::protocol::Traits>> {
        let mut sandbox = Sandbox::new(executable)?;
        let greeting = sandbox.greeting()?;
        if let Some(why) = &greeting.unconfined {
            let problem = format!(
                "the code under test cannot be kept from files, sockets and processes here: {why}"
            );
            if !self.options.unconfined {
                let help = "it will be called with arbitrary input; if that can do no harm, pass `--unconfined`";
                return Err(Exit::BadInput.because(format!("{problem}\nhelp: {help}")).into());
            }
            warn(&problem);
        }
        Ok(greeting.traits.clone())
    }

    fn search(&mut self, problem: &Problem<'_>, budget: Duration) -> Result<Corpus> {
        if problem.grammars.iter().all(|grammar| grammar.entries.is_empty()) {
            return Ok(Corpus::new(problem));
        }
        let Options { seed, workers, .. } = *self.options;
        let (bar, last) = (SearchBar::new(budget), Cell::new((Duration::ZERO, 0)));
        let on_progress = |spent, trials, open| {
            last.set((spent, trials));
            bar.show(spent, trials, open);
        };
        say(
            "Searching",
            &format!(
                "for up to {:.0} s; Ctrl-C keeps what was found",
                budget.as_secs_f64().max(1.0)
            ),
        );
        interrupt::defer();
        let corpus = search(
            problem,
            &Effort {
                seed,
                budget,
                workers,
                is_interrupted: &interrupt::is_requested,
                on_progress: &on_progress,
            },
        );
        let (spent, trials) = last.get();
        drop(bar);
        self.budget_left = self.budget_left.saturating_sub(spent);
        say(
            "Searched",
            &format!("{} in {:.2} s", count(trials as usize, "call"), spent.as_secs_f64()),
        );
        corpus
    }
}

/// Drops what does not compile, until the rest does. Also gives rustc's word on each operation dropped.
fn build_harness(
    builds: &Builds<'_>,
    library: &Path,
    api: &Api,
    harness: &mut Harness<'_>,
) -> Result<(Built, BTreeMap<OperationId, String>)> {
    let mut errors = BTreeMap::new();
    loop {
        match builds.harness(library, &api.krate, &harness.appendices())? {
            Ok(built) => return Ok((built, errors)),
            Err(refused) => {
                for (item, error) in refused {
                    harness.remove(item);
                    if let Item::Operation(id) = item {
                        errors.entry(id).or_insert(error);
                    }
                }
            }
        }
    }
}

fn functions_around(api: &Api, coverage: &Coverage, site: Site) -> Vec<OperationId> {
    let (file, extent, _) = site.place(coverage);
    let file = api.krate.file_at(Path::new(file));
    let is_around = |operation: &Operation| {
        operation.function().is_some_and(|function| {
            Some(function.file) == file && function.lines.contains(&extent.start.line)
        })
    };
    api.numbered().filter(|(_, operation)| is_around(operation)).map(|(id, _)| id).collect()
}
