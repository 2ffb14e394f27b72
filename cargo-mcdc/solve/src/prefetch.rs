//! Starts on the terminal's advice while cargo builds and runs the tests.
//!
//! Most of that work is to parse the crate and to execute functions with their callees, which needs no
//! result of a test. The functions that the last advice needed are a good guess at those that the next
//! will. A syntax tree cannot leave its thread, so that thread also gives the advice.

use crate::program::ParsedProgram;
use crate::prover::Prover;
use crate::{AdviceTable, Advisor};
use mcdc_coverage::{Coverage, Decision};
use mcdc_source::{Source, Unit};
use mcdc_system::threads::STACK_BYTES;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::{fs, path::Path};

const FILE: &str = "last-executed.json";

/// The coverage, and the ids of the decisions to advise on.
type Question = (Coverage, BTreeSet<String>);

pub struct Prefetch {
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

impl Prefetch {
    /// `None` if no earlier advice has left a guess in `directory`.
    pub fn start(root: &Path, directory: &Path) -> Option<Self> {
        let last = serde_json::from_slice(&fs::read(directory.join(FILE)).ok()?).ok()?;
        let (root, (question, asked)) = (root.to_owned(), mpsc::channel());
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        Some(Self { question, answer: thread.spawn(move || answer(&root, last, &asked)).ok()? })
    }

    fn advise(
        self,
        coverage: &Coverage,
        decisions: &[&Decision],
    ) -> Option<(AdviceTable, Vec<ExecutedCrate>)> {
        let ids = decisions.iter().map(|it| it.id.clone()).collect();
        self.question.send((coverage.clone(), ids)).ok()?;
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

/// `None` if no question comes, or no crate has changed, so that the last advice may well hold.
fn answer(
    root: &Path,
    last: Vec<ExecutedCrate>,
    asked: &Receiver<Question>,
) -> Option<(AdviceTable, Vec<ExecutedCrate>)> {
    let (mut prepared, mut question) = (Vec::new(), None);
    for ExecutedCrate { unit, hashes: old, functions } in last {
        let read = |file: &String| Some(Source::new(&fs::read_to_string(root.join(file)).ok()?));
        let sources = unit.files.iter().filter_map(|it| Some((it.file.clone(), read(&it.file)?)));
        let sources = BTreeMap::from_iter(sources);
        let new = hashes(&unit, &sources);
        if new == old {
            continue;
        }
        let (program, mut prover) = (ParsedProgram::new(&unit, &sources), Prover::default());
        for (id, definition) in program.items.definitions() {
            question = question.or_else(|| asked.try_recv().ok());
            let name = (definition.file.to_string(), definition.name.clone());
            if question.is_none() && functions.contains(&name) {
                prover.prepare(&program, id);
            }
        }
        prepared.push((unit, new, program, prover));
    }
    (!prepared.is_empty()).then_some(())?;
    let (coverage, ids) = question.or_else(|| asked.recv().ok())?;
    // The work is of use only if it was done on the very crate that has been measured.
    let usable = prepared.into_iter().filter_map(|(unit, read, program, prover)| {
        let number = coverage.crates.iter().position(|it| *it == unit)?;
        (hashes(&unit, &coverage.sources) == read).then_some((number, program, prover))
    });
    let advisor = Advisor::new(&coverage).with_programs(usable.collect());
    let decisions = Vec::from_iter(coverage.decisions.iter().filter(|it| ids.contains(&it.id)));
    Some(advise_with(advisor, &decisions))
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
}
