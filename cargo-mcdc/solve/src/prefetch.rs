//! Starts on the terminal's advice while cargo builds and runs the tests.
//!
//! Most of that work is to parse the crate and to execute functions with their callees, which needs no
//! result of a test. The functions that the last advice needed are a good guess at those that the next
//! will. Before the first advice, the guess is the decisions that the terminal would show if all had
//! gaps. A syntax tree cannot leave its thread, so that thread also gives the advice.

use crate::analysis::prepare_proofs;
use crate::program::ParsedProgram;
use crate::prover::Prover;
use crate::{AdviceTable, Advisor};
use mcdc_coverage::{Coverage, Decision};
use mcdc_run::CratePreview;
use mcdc_source::{Source, Unit};
use mcdc_system::threads::STACK_BYTES;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::{fs, path::Path};

const FILE: &str = "last-executed.json";
/// How much is guessed before the first advice. The terminal shows five decisions.
const GUESSED_DECISIONS: usize = 8;
const GUESSED_CRATES: usize = 2;

/// The coverage, and the ids of the decisions to advise on.
type Question = (Coverage, BTreeSet<String>);

pub struct Prefetch {
    /// `None` if an earlier advice has left a better guess.
    pub previews: Option<Sender<CratePreview>>,
    question: Sender<Question>,
    answer: JoinHandle<Option<(AdviceTable, Vec<ExecutedCrate>)>>,
}

/// What an advisor has executed of one crate.
#[derive(Serialize, Deserialize)]
struct ExecutedCrate {
    unit: Unit,
    hashes: Vec<Option<String>>,
    /// The file and the name of each.
    functions: BTreeSet<(String, String)>,
}

/// The crates that are ready for the question, and the question if it has come meanwhile.
struct Preparation<'a> {
    root: &'a Path,
    /// Each with the hashes of the text that was read.
    crates: Vec<(Unit, Vec<Option<String>>, ParsedProgram, Prover)>,
    asked: Receiver<Question>,
    question: Option<Question>,
}

impl Prefetch {
    /// `directory` may hold the guess that an earlier advice has left.
    pub fn start(root: &Path, directory: &Path) -> Option<Self> {
        let last = fs::read(directory.join(FILE)).ok();
        let last: Option<Vec<ExecutedCrate>> = last.and_then(|it| serde_json::from_slice(&it).ok());
        let ((question, asked), (previews, previewed)) = (mpsc::channel(), mpsc::channel());
        let (root, previews) = (root.to_owned(), last.is_none().then_some(previews));
        let work = move || {
            let mut work = Preparation { root: &root, crates: Vec::new(), asked, question: None };
            last.into_iter().flatten().for_each(|it| work.repeat(it));
            previewed.into_iter().take(GUESSED_CRATES).for_each(|it| work.guess(it));
            work.answer()
        };
        let answer = thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok()?;
        Some(Self { previews, question, answer })
    }

    fn advise(
        self,
        coverage: &Coverage,
        decisions: &[&Decision],
    ) -> Option<(AdviceTable, Vec<ExecutedCrate>)> {
        let ids = decisions.iter().map(|it| it.id.clone()).collect();
        self.question.send((coverage.clone(), ids)).ok()?;
        drop(self.previews);
        self.answer.join().ok()?
    }
}

/// Gives the advice, and leaves a guess in `directory` for the next.
pub(super) fn advise(
    prefetch: Option<Prefetch>,
    directory: &Path,
    coverage: &Coverage,
    decisions: &[&Decision],
) -> AdviceTable {
    if !AdviceTable::needs_one_advisor(decisions) {
        return AdviceTable::new(coverage, decisions, None);
    }
    let early =
        prefetch.filter(|_| !decisions.is_empty()).and_then(|it| it.advise(coverage, decisions));
    let (table, executed) = early.unwrap_or_else(|| advise_with(Advisor::new(coverage), decisions));
    // A failure or a half-written file costs only time, and so is no error.
    _ = serde_json::to_vec(&executed).map(|bytes| fs::write(directory.join(FILE), bytes));
    table
}

fn advise_with(mut advisor: Advisor, decisions: &[&Decision]) -> (AdviceTable, Vec<ExecutedCrate>) {
    let table = AdviceTable::by_one_advisor(&mut advisor, decisions);
    let executed = advisor.programs().map(|(unit, program, prover)| {
        let all = prover.executed().map(|id| program.items.get(id));
        let functions = all.map(|it| (it.file.to_string(), it.name.clone())).collect();
        let hashes = hashes(unit, &advisor.coverage.sources);
        ExecutedCrate { unit: unit.clone(), hashes, functions }
    });
    (table, executed.collect())
}

fn hashes(unit: &Unit, sources: &BTreeMap<String, Source>) -> Vec<Option<String>> {
    unit.files.iter().map(|it| Some(sources.get(&it.file)?.hash.clone())).collect()
}

impl Preparation<'_> {
    fn is_asked(&mut self) -> bool {
        self.question = self.question.take().or_else(|| self.asked.try_recv().ok());
        self.question.is_some()
    }

    fn sources(&self, unit: &Unit) -> BTreeMap<String, Source> {
        let read = |file| Some(Source::new(&fs::read_to_string(self.root.join(file)).ok()?));
        unit.files.iter().filter_map(|it| Some((it.file.clone(), read(&it.file)?))).collect()
    }

    /// Does nothing for a crate that has not changed, since the last advice may well hold.
    fn repeat(&mut self, ExecutedCrate { unit, hashes: old, functions }: ExecutedCrate) {
        let sources = self.sources(&unit);
        let new = hashes(&unit, &sources);
        if new == old {
            return;
        }
        let (program, mut prover) = (ParsedProgram::new(&unit, &sources), Prover::default());
        for (id, definition) in program.items.definitions() {
            let name = (definition.file.to_string(), definition.name.clone());
            if functions.contains(&name) && !self.is_asked() {
                prover.prepare(&program, id);
            }
        }
        self.crates.push((unit, new, program, prover));
    }

    fn guess(&mut self, CratePreview { unit, mut decisions }: CratePreview) {
        if self.is_asked() {
            return;
        }
        let sources = self.sources(&unit);
        let (program, mut prover) = (ParsedProgram::new(&unit, &sources), Prover::default());
        decisions.retain(|(_, site)| !site.in_macro);
        decisions
            .sort_by_cached_key(|(file, it)| (it.conditions.len() == 1, file.clone(), it.extent));
        for (file, site) in decisions.iter().take(GUESSED_DECISIONS) {
            if !self.is_asked() {
                prepare_proofs(&program, &mut prover, file, site);
            }
        }
        let hashes = hashes(&unit, &sources);
        self.crates.push((unit, hashes, program, prover));
    }

    /// `None` if no question comes, or nothing is prepared.
    fn answer(self) -> Option<(AdviceTable, Vec<ExecutedCrate>)> {
        (!self.crates.is_empty()).then_some(())?;
        let (coverage, ids) = self.question.or_else(|| self.asked.recv().ok())?;
        // The work is of use only if it was done on the very crate that has been measured.
        let usable = self.crates.into_iter().filter_map(|(unit, read, program, prover)| {
            let number = coverage.crates.iter().position(|it| *it == unit)?;
            (hashes(&unit, &coverage.sources) == read).then_some((number, program, prover))
        });
        let advisor = Advisor::new(&coverage).with_programs(usable.collect());
        let decisions = Vec::from_iter(coverage.decisions.iter().filter(|it| ids.contains(&it.id)));
        Some(advise_with(advisor, &decisions))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_decisions::sample;
    use mcdc_logic::Criterion::Masking;

    #[test]
    fn the_advice_is_for_the_text_that_was_measured() {
        let directory = tempfile::tempdir().unwrap();
        let root = mcdc_system::paths::canonical(directory.path()).unwrap();
        let write = |argument: u8| {
            let source = format!("fn f(a: u8) {{ if a > 5 {{}} }} pub fn g() {{ f({argument}) }}");
            fs::write(root.join("lib.rs"), source).unwrap();
        };
        let measure = |argument: u8| {
            write(argument);
            let evidence = sample::evidence(&root.join("lib.rs"));
            Coverage::new(evidence, Masking, &Default::default()).unwrap()
        };
        let (first, later) = (measure(1), measure(9));
        AdviceTable::cached_in(&root, &first, &[&first.decisions[0]], None);
        let claim = |on_disk: u8| {
            write(on_disk);
            let prefetch = Prefetch::start(&root, &root).unwrap();
            let (advice, executed) = prefetch.advise(&later, &[&later.decisions[0]])?;
            assert_eq!(executed[0].functions.len(), 2);
            let proof = &advice.of(&later.decisions[0]).infeasible[&0];
            proof.split(',').next().map(String::from)
        };
        let right = Some("`a > 5` is always true".to_owned());
        assert_eq!([9, 2, 1].map(claim), [right.clone(), right, None]);
    }

    #[test]
    fn a_guess_prepares_the_callers_and_changes_no_advice() {
        let directory = tempfile::tempdir().unwrap();
        let root = &mcdc_system::paths::canonical(directory.path()).unwrap();
        let source = "fn f(a: u8) { if a > 5 {} } pub fn g() { f(1) } pub fn unrelated() {}";
        fs::write(root.join("lib.rs"), source).unwrap();
        let evidence = sample::evidence(&root.join("lib.rs"));
        let coverage = Coverage::new(evidence, Masking, &Default::default()).unwrap();
        let (decision, (question, asked)) = (&coverage.decisions[0], mpsc::channel());
        let mut work = Preparation { root, crates: Vec::new(), asked, question: None };
        let decisions = vec![(decision.file.clone(), decision.site.clone())];
        work.guess(CratePreview { unit: coverage.crates[0].clone(), decisions });
        assert_eq!(work.crates[0].3.executed().count(), 2);

        question.send((coverage.clone(), [decision.id.clone()].into())).unwrap();
        let proofs = |advice: AdviceTable| advice.of(decision).infeasible.clone();
        let early = proofs(work.answer().unwrap().0);
        assert_eq!((early.len(), early), (1, proofs(AdviceTable::for_every_gap(&coverage))));
    }
}
