//! Starts on the terminal's advice while cargo builds and runs the tests.
//!
//! We put the questions of the last advice to the new text. An answer stands if the run then asks the
//! same of that function. If not, the parsed crate and what the prover has learnt still save most of the
//! work. Before the first advice, we ask about the decisions that the terminal would show if all had
//! gaps. A syntax tree cannot leave its thread, so that thread also gives the advice.

use crate::program::ParsedProgram;
use crate::prover::Prover;
use crate::request::Question;
use crate::{Advice, AdviceTable, Advisor};
use mcdc_coverage::{Coverage, Decision};
use mcdc_logic::Criterion;
use mcdc_run::CratePreview;
use mcdc_source::{Source, Unit};
use mcdc_system::threads::STACK_BYTES;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{fs, slice, thread};

const FILE: &str = "last-questions.json";
/// The terminal shows five decisions.
const KEPT_QUESTIONS: usize = 8;
/// A wrong guess may take a processor from rustc, so there are only so many, for so long.
const MAX_GUESSES: usize = 32;
const GUESSING_TIME: Duration = Duration::from_secs(1);
const MAX_CRATES: usize = 2;

/// The coverage, and the ids of the decisions to advise on.
type Order = (Coverage, BTreeSet<String>);

pub struct Prefetch {
    /// Takes the file of each [`CratePreview`].
    pub previews: Sender<PathBuf>,
    order: Sender<Order>,
    advice: Receiver<AdviceTable>,
    /// Each with its outline made.
    sources: Receiver<Source>,
}

/// What the last advice was about.
#[derive(Serialize, Deserialize)]
struct LastQuestions {
    /// Whether the solver read the crates as their unit tests have them.
    has_unit_tests: bool,
    criterion: Criterion,
    all: Vec<Question>,
}

struct PreparedCrate {
    unit: Unit,
    /// Of the text that was read.
    hashes: Vec<Option<String>>,
    program: ParsedProgram,
    prover: Prover,
    /// One entry for each function.
    answers: Vec<(Vec<Question>, Vec<Advice>)>,
}

/// The crates that are ready for the order, and the order if it has come meanwhile.
struct Preparation {
    root: PathBuf,
    last: Option<LastQuestions>,
    crates: Vec<PreparedCrate>,
    orders: Receiver<Order>,
    order: Option<Order>,
}

impl Prefetch {
    /// `directory` may hold the questions of an earlier advice. `None` if that had no gap to show.
    pub fn start(root: &Path, directory: &Path) -> Option<Self> {
        let last = LastQuestions::load(directory);
        last.as_ref().is_none_or(|it| !it.all.is_empty()).then_some(())?;
        let ((order, orders), (advised, advice)) = (mpsc::channel(), mpsc::channel());
        let (root, (previews, previewed)) = (root.to_owned(), mpsc::channel::<PathBuf>());
        let (outlined, sources) = mpsc::channel();
        let work = move || {
            let mut work = Preparation { root, last, crates: Vec::new(), orders, order: None };
            while work.crates.len() < MAX_CRATES
                && !work.has_order()
                && let Ok(path) = previewed.recv()
            {
                let read = CratePreview::load(&path).and_then(|it| work.prepare(&it));
                for source in read.into_iter().flatten().take_while(|_| !work.has_order()) {
                    // The first digest, which the ids need, hashes all the tokens.
                    source.outline().tokens.digest(0..0);
                    outlined.send(source).ok()?;
                }
            }
            work.advise(&advised)
        };
        thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok()?;
        Some(Self { previews, order, advice, sources })
    }

    /// Gives `sources` the outlines that have been made of the same texts meanwhile.
    pub fn share_outlines(&self, sources: &mut BTreeMap<String, Source>) {
        let ready = BTreeMap::from_iter(self.sources.try_iter().map(|it| (it.hash.clone(), it)));
        for source in sources.values_mut() {
            ready.get(&source.hash).into_iter().for_each(|it| source.clone_from(it));
        }
    }

    /// `None` if nothing is prepared.
    pub(super) fn advise(
        self,
        coverage: &Coverage,
        decisions: &[&Decision],
    ) -> Option<AdviceTable> {
        let ids = decisions.iter().map(|it| it.id.clone()).collect();
        self.order.send((coverage.clone(), ids)).ok()?;
        drop(self.previews);
        self.advice.recv().ok()
    }
}

/// Leaves the questions about `decisions` in `directory`, for the next [`Prefetch`].
pub(super) fn keep_questions(directory: &Path, coverage: &Coverage, decisions: &[&Decision]) {
    let last = LastQuestions {
        has_unit_tests: coverage.crates.iter().any(|it| it.cfg.is_test()),
        criterion: coverage.criterion,
        all: decisions.iter().take(KEPT_QUESTIONS).map(|it| Question::about(it)).collect(),
    };
    // A failure or a half-written file costs only time, and so is no error.
    _ = serde_json::to_vec(&last).map(|bytes| fs::write(directory.join(FILE), bytes));
}

impl LastQuestions {
    fn load(directory: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(directory.join(FILE)).ok()?).ok()
    }

    /// The questions whose decisions are still in `preview`, though an edit may have moved them.
    fn again(&self, preview: &CratePreview) -> Vec<Question> {
        let again = |question @ Question { file, site: old, .. }: &Question| {
            let alike = preview.decisions.iter().filter(|(own, new)| {
                (own, &new.function, &new.text, &new.formula)
                    == (file, &old.function, &old.text, &old.formula)
            });
            let (_, site) = alike
                .min_by_key(|(_, new)| new.extent.start.line.abs_diff(old.extent.start.line))?;
            Some(Question { site: site.clone(), ..question.clone() })
        };
        self.all.iter().filter_map(again).collect()
    }
}

/// Asks about every condition of the decisions that the terminal is likely to show first.
fn guess(preview: &CratePreview) -> Vec<Question> {
    let mut decisions = Vec::from_iter(preview.decisions.iter().filter(|(_, it)| !it.in_macro));
    decisions.sort_by_key(|(file, it)| (it.conditions.len() == 1, file, it.extent));
    let compound = decisions.partition_point(|(_, it)| it.conditions.len() != 1);
    let likely = decisions.into_iter().take(compound.clamp(KEPT_QUESTIONS, MAX_GUESSES));
    likely.map(|(file, site)| Question::for_untested(file, site)).collect()
}

fn hashes(unit: &Unit, sources: &BTreeMap<String, Source>) -> Vec<Option<String>> {
    unit.files.iter().map(|it| Some(sources.get(&it.file)?.hash.clone())).collect()
}

impl Preparation {
    fn has_order(&mut self) -> bool {
        self.order = self.order.take().or_else(|| self.orders.try_recv().ok());
        self.order.is_some()
    }

    fn criterion(&self) -> Criterion {
        self.last.as_ref().map_or(Criterion::Masking, |it| it.criterion)
    }

    /// Returns the sources that it has read.
    fn prepare(
        &mut self,
        preview @ CratePreview { unit, .. }: &CratePreview,
    ) -> Option<Vec<Source>> {
        let questions = self.last.as_ref().map_or_else(|| guess(preview), |it| it.again(preview));
        let has_unit_tests = self.last.as_ref().is_none_or(|it| it.has_unit_tests);
        (!questions.is_empty() && unit.cfg.is_test() == has_unit_tests).then_some(())?;
        let read = |file| Some(Source::new(&fs::read_to_string(self.root.join(file)).ok()?));
        let sources = unit.files.iter().filter_map(|it| Some((it.file.clone(), read(&it.file)?)));
        let sources = BTreeMap::from_iter(sources);
        let mut advisor = Advisor::of(slice::from_ref(unit), &sources, self.criterion());
        let end = self.last.is_none().then(|| Instant::now() + GUESSING_TIME);
        let mut answers = Vec::new();
        for function in questions.chunk_by(Question::shares_function) {
            let has_time = |_: &_| end.is_none_or(|end| Instant::now() < end) && !self.has_order();
            let asked = function.iter().filter(|it| sources.contains_key(&it.file));
            let answer = |it: &Question| (it.clone(), advisor.answer(it, None));
            answers.push(asked.take_while(has_time).map(answer).unzip());
        }
        let (hashes, (program, prover)) = (hashes(unit, &sources), advisor.into_program()?);
        self.crates.push(PreparedCrate { unit: unit.clone(), hashes, program, prover, answers });
        Some(sources.into_values().collect())
    }

    /// Sends the advice before it frees what it has built, which takes a while. It sends none if no
    /// order comes, or nothing is prepared.
    fn advise(self, advised: &Sender<AdviceTable>) -> Option<()> {
        let criterion = (!self.crates.is_empty()).then(|| self.criterion())?;
        let (coverage, ids) = self.order.or_else(|| self.orders.recv().ok())?;
        let (mut programs, mut answers) = (Vec::new(), Vec::new());
        for prepared in self.crates {
            // The work is of use only if it was done on the very crate that has been measured.
            if let Some(number) = coverage.crates.iter().position(|it| *it == prepared.unit)
                && hashes(&prepared.unit, &coverage.sources) == prepared.hashes
            {
                programs.push((number, prepared.program, prepared.prover));
                answers.extend(prepared.answers);
            }
        }
        answers.retain(|_| criterion == coverage.criterion);
        let mut advisor = Advisor::new(&coverage).with_programs(programs);
        let advise = |function: &[&Decision]| {
            let asked = Vec::from_iter(function.iter().map(|it| Question::about(it)));
            let known = answers.iter().find(|(questions, _)| *questions == asked);
            match known.filter(|_| advisor.needs_only_the_crate_of(&function[0].file)) {
                Some((_, advice)) => advice.clone(),
                None => asked.iter().map(|it| advisor.answer(it, None)).collect(),
            }
        };
        let decisions = Vec::from_iter(coverage.decisions.iter().filter(|it| ids.contains(&it.id)));
        advised.send(AdviceTable::on_this_thread(&decisions, advise)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_decisions::sample;
    use tempfile::TempDir;

    fn measured(root: &Path, source: &str) -> (Coverage, CratePreview) {
        fs::write(root.join("lib.rs"), source).unwrap();
        let evidence = sample::evidence(&root.join("lib.rs"));
        let coverage = Coverage::new(evidence, Criterion::Masking, &Default::default()).unwrap();
        let decisions = coverage.decisions.iter().map(|it| (it.file.clone(), it.site.clone()));
        let preview =
            CratePreview { unit: coverage.crates[0].clone(), decisions: decisions.collect() };
        (coverage, preview)
    }

    fn directory() -> (TempDir, PathBuf) {
        let directory = tempfile::tempdir().unwrap();
        let root = mcdc_system::paths::canonical(directory.path()).unwrap();
        (directory, root)
    }

    #[test]
    fn the_advice_is_for_the_text_that_was_measured() {
        let (_directory, root) = directory();
        let text =
            |argument| format!("fn f(a: u8) {{ if a > 5 {{}} }} pub fn g() {{ f({argument}) }}");
        let (coverage, preview) = measured(&root, &text(9));
        let decision = &coverage.decisions[0];
        for on_disk in [9, 2] {
            fs::write(root.join("lib.rs"), text(on_disk)).unwrap();
            let ((order, orders), (advised, advice)) = (mpsc::channel(), mpsc::channel());
            let mut work = Preparation {
                root: root.clone(),
                last: None,
                crates: Vec::new(),
                orders,
                order: None,
            };
            work.prepare(&preview);
            order.send((coverage.clone(), [decision.id.clone()].into())).unwrap();
            work.advise(&advised).unwrap();
            let proof = &advice.recv().unwrap().of(decision).infeasible[&0].clone();
            assert!(proof.starts_with("`a > 5` is always true"), "{proof}");
        }
    }

    #[test]
    fn an_answer_stands_only_for_the_same_vectors() {
        let (_directory, root) = directory();
        let (mut coverage, preview) = measured(&root, "pub fn f(a: u8) { if a > 5 {} } //~ T");
        keep_questions(&root, &coverage, &[&coverage.decisions[0]]);
        let mut warnings = Vec::new();
        for seen in ["T", "F"] {
            coverage.decisions[0].vectors[0].vector = seen.parse().unwrap();
            let ((order, orders), (advised, advice)) = (mpsc::channel(), mpsc::channel());
            let (root, last) = (root.clone(), LastQuestions::load(&root));
            let mut work = Preparation { root, last, crates: Vec::new(), orders, order: None };
            work.prepare(&preview);
            work.crates[0].answers[0].1[0].warnings.push("prepared".into());
            order.send((coverage.clone(), [coverage.decisions[0].id.clone()].into())).unwrap();
            work.advise(&advised).unwrap();
            warnings.push(advice.recv().unwrap().of(&coverage.decisions[0]).warnings.concat());
        }
        assert_eq!(warnings, ["prepared", ""]);
    }

    #[test]
    fn a_question_follows_its_decision_through_an_edit() {
        let (_directory, root) = directory();
        let (old, _) =
            measured(&root, "fn f(a: bool) { if a {} //~ T\n}\nfn g(b: bool) { if b {} }");
        keep_questions(&root, &old, &Vec::from_iter(&old.decisions));
        let (_, new) = measured(&root, "fn h(a: bool) { if a {} }\n\nfn f(a: bool) { if a {} }");
        let again = LastQuestions::load(&root).unwrap().again(&new);
        let again = again.iter().map(|it| (it.site.extent.start.line, it.seen[0].to_string()));
        assert_eq!(Vec::from_iter(again), [(3, "T".to_owned())]);
    }
}
