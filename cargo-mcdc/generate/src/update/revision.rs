//! Turns what triage found into pending changes, and matches new tests with those that they replace.

use super::triage::{Defect, Triage, is_run_as, witnesses};
use super::truth::still_does_as_it_says;
use crate::accepted::{AcceptedCode, AcceptedItem, substituting};
use crate::emit;
use crate::pending::{CodeHashes, GeneratedModule, OwnFile, PendingTest, Replaced};
use crate::run_flags::RunFlags;
use mcdc_coverage::{Coverage, TagSyntax};
use mcdc_measure::cargo::Workspace;
use mcdc_measure::instrument::Overlay;
use mcdc_run::Outcome;
use mcdc_settings::Settings;
use mcdc_system::status::warn;
use mcdc_system::wording::count;
use similar::TextDiff;
use std::collections::BTreeSet;

/// A new test is shown as the replacement of an old one if this share of their words is the same.
const MIN_LIKENESS: f32 = 0.6;

/// The accepted tests, and what is to change in them. `generate` alone changes none.
pub struct Revision {
    pub(crate) accepted: AcceptedCode,
    /// Keeps each item with a defect out of the generator's builds.
    pub(crate) overlay: Overlay,
    /// The new results, and the removals of tests that add nothing.
    settled: Vec<PendingTest>,
    /// The removals of what is broken, whose place a new test may take.
    vacated: Vec<PendingTest>,
    tags: TagSyntax,
    /// How many tests were not judged, since they were made for other flags.
    pub(crate) unjudged: usize,
}

impl Revision {
    pub fn none(workspace: &Workspace) -> Self {
        Self::empty(AcceptedCode::find(workspace), TagSyntax::ours())
    }

    fn empty(accepted: AcceptedCode, tags: TagSyntax) -> Self {
        let (overlay, settled, vacated) = Default::default();
        Self { accepted, overlay, settled, vacated, tags, unjudged: 0 }
    }

    /// Changes the tests of each file that `is_wanted`. Also returns the coverage that is left.
    pub fn new(
        Triage { accepted, mut defects, coverage }: Triage,
        workspace: &Workspace,
        settings: &Settings,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> (Self, Coverage) {
        let mut this = Self::empty(
            accepted,
            settings.requirements.tags.clone().unwrap_or_else(TagSyntax::ours),
        );
        this.overlay = substituting(defects.keys().map(|&at| (&this.accepted.items[at], "")));
        let is_wanted = |item: &AcceptedItem| is_wanted(&item.home.0) || is_wanted(&item.file);
        let mut chosen = Vec::from_iter(
            (0..this.accepted.items.len()).filter(|&at| is_wanted(&this.accepted.items[at])),
        );
        // Of two tests that do the same, the one that needed mending goes, or else the later one.
        chosen.sort_by_key(|at| (!defects.contains_key(at), std::cmp::Reverse(*at)));
        let needless = this.needless(&chosen, &coverage);
        chosen.sort();
        let kept = chosen.iter().filter(|at| !defects.contains_key(at) && !needless.contains(at));
        warn_of_stale_comments(kept.map(|&at| &this.accepted.items[at]), &coverage);
        let hashes = CodeHashes::new(workspace, &coverage);
        for at in chosen {
            let item = &this.accepted.items[at];
            let (reason, mended) = match (defects.remove(&at), needless.contains(&at)) {
                (Some(Defect { reason, mended }), false) => (reason, mended),
                (Some(it), true) => {
                    (format!("{}, and it adds nothing to the other tests", it.reason), None)
                }
                (None, true) => ("it adds nothing to the other tests".into(), None),
                (None, false) => continue,
            };
            let mut change = this.removal(&hashes, &coverage, item, reason);
            if let Some((name, code)) = mended {
                let is_free =
                    name == item.name || !this.is_taken(&item.home.0, &item.home.1, &name);
                change.name =
                    if is_free { name } else { format!("{name}_{}", item.extent.start.line) };
                let [old, new] = [&item.name, &change.name].map(|name| format!("fn {name}("));
                change.code = laid_out(workspace, &coverage, item, &code.replacen(&old, &new, 1));
            }
            let is_vacated = change.code.is_empty() && !needless.contains(&at);
            if is_vacated { &mut this.vacated } else { &mut this.settled }.push(change);
        }
        if !defects.is_empty() {
            warn(&format!(
                "broken, and left as they are outside these paths: {}\n\
                 help: run `cargo mcdc update` with no path",
                count(defects.len(), "generated item")
            ));
        }
        (this, coverage)
    }

    /// Those of the `chosen` items that passed and add nothing. A tagged test verifies a
    /// requirement, and so always adds something.
    fn needless(&mut self, chosen: &[usize], coverage: &Coverage) -> BTreeSet<usize> {
        let (items, flags) = (&self.accepted.items, RunFlags::of(coverage, coverage.mutant_set));
        let has_passed = |at: &usize| {
            let mut passed = coverage.results.iter().filter(|it| it.outcome == Outcome::Passed);
            passed.any(|it| is_run_as(&items[*at], &it.test, &coverage.test_crates))
        };
        let untagged =
            chosen.iter().copied().filter(|&at| self.tags.tagged_lines(&items[at].code).is_empty());
        let (judged, unjudged): (Vec<_>, Vec<_>) =
            untagged.filter(has_passed).partition(|&at| flags.can_judge(&items[at].code));
        self.unjudged = unjudged.len();
        let tests = Vec::from_iter(judged.iter().map(|&at| witnesses(&items[at], coverage)));
        judged
            .into_iter()
            .zip(coverage.needless_tests(&tests))
            .filter(|it| it.1)
            .map(|it| it.0)
            .collect()
    }

    fn removal(
        &self,
        hashes: &CodeHashes<'_>,
        coverage: &Coverage,
        item: &AcceptedItem,
        reason: String,
    ) -> PendingTest {
        let (file, inline) = item.home.clone();
        let own_file = (item.file != file)
            .then(|| OwnFile { file: item.file.clone(), declaration: String::new() });
        let test = witnesses(item, coverage);
        let entered = coverage.functions.iter().filter(|it| !it.entered_by.is_disjoint(&test));
        let files = entered.map(|it| &*it.file).chain([&*file, &item.file]);
        PendingTest {
            name: item.name.clone(),
            sources: hashes.of(files),
            place: GeneratedModule { file, inline, prelude: String::new(), own_file },
            replaces: Some(Replaced {
                name: item.name.clone(),
                code: item.code.clone(),
                reason,
                is_tagged: !self.tags.tagged_lines(&item.code).is_empty(),
                is_helper: !item.is_test,
            }),
            ..PendingTest::default()
        }
    }

    /// Whether no new test for the module `inline` of `file` may have this name. That of a broken
    /// test is free only in its own module, where the new one can replace it.
    pub(crate) fn is_taken(&self, file: &str, inline: &[String], name: &str) -> bool {
        let is_namesake = |it: &PendingTest| it.place.file == file && it.name == name;
        let is_vacated = self.vacated.iter().any(|it| is_namesake(it) && it.place.inline == inline);
        let is_accepted = self.accepted.items.iter().any(|it| it.home.0 == file && it.name == name);
        (is_accepted && !is_vacated) || self.settled.iter().any(is_namesake)
    }

    /// Every change, once the search has `found` these tests.
    pub(crate) fn changes(&self, found: &[PendingTest]) -> Vec<PendingTest> {
        let mut pairs = Vec::new();
        for (old_at, old) in self.vacated.iter().enumerate() {
            let Some(Replaced { code, is_helper: false, .. }) = &old.replaces else { continue };
            let is_beside = |it: &PendingTest| {
                (&it.place.file, &it.place.inline) == (&old.place.file, &old.place.inline)
            };
            for (new_at, new) in found.iter().enumerate().filter(|(_, it)| is_beside(it)) {
                let likeness = || TextDiff::from_slices(&words(code), &words(&new.code)).ratio();
                pairs.push((if new.name == old.name { 2.0 } else { likeness() }, old_at, new_at));
            }
        }
        pairs.retain(|(likeness, ..)| *likeness >= MIN_LIKENESS);
        pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
        let (mut vacated, mut found) =
            (Vec::from_iter(self.vacated.iter().cloned().map(Some)), found.to_vec());
        for (_, old_at, new_at) in pairs {
            let new = &mut found[new_at];
            if let Some(old) = vacated[old_at].take_if(|_| new.replaces.is_none()) {
                new.code.insert_str(
                    0,
                    &old.replaces
                        .as_ref()
                        .map(|it| self.own_comments(&it.code))
                        .unwrap_or_default(),
                );
                new.sources.extend(old.sources);
                new.replaces = old.replaces;
                if let Some(same) = new.replaces.as_mut().filter(|it| it.code == new.code) {
                    same.reason += "; only its helpers change";
                }
            }
        }
        self.settled.iter().cloned().chain(vacated.into_iter().flatten()).chain(found).collect()
    }

    /// The comments that a person put above the test `code`. They pass to its replacement.
    fn own_comments(&self, code: &str) -> String {
        let tagged = self.tags.tagged_lines(code);
        let is_own = |line: &str| match line.trim().strip_prefix("///").map(str::trim) {
            Some(doc) => !(doc.is_empty() || emit::is_title_line(doc) || RunFlags::is_note(doc)),
            None => line.trim().starts_with("//"),
        };
        let is_above = |line: &&str| line.trim().starts_with("//") || !line.contains("fn ");
        let above = (1..).zip(code.split_inclusive('\n').take_while(is_above));
        let is_tag = |number, line: &str| tagged.contains(&number) && line.trim().starts_with("//");
        above.filter(|&(number, it)| is_own(it) || is_tag(number, it)).map(|it| it.1).collect()
    }
}

/// `update` changes no test that passes and is needed, though the code that it quotes has changed.
fn warn_of_stale_comments<'a>(items: impl Iterator<Item = &'a AcceptedItem>, coverage: &Coverage) {
    let is_stale = |item: &&AcceptedItem| {
        let test = witnesses(item, coverage);
        // A comment quotes a macro's code with the arguments of its call.
        let has_run_macro = coverage.decisions.iter().any(|it| {
            it.site.text.contains('$') && it.vectors.iter().any(|it| !it.tests.is_disjoint(&test))
        });
        let has_run = coverage.functions.iter().any(|it| !it.entered_by.is_disjoint(&test));
        has_run && !has_run_macro && !still_does_as_it_says(&item.code, coverage, &test)
    };
    let lines = items.filter(is_stale).map(|it| format!("  {}::{}\n", it.home.0, it.name));
    let lines = String::from_iter(lines);
    if !lines.is_empty() {
        warn(&format!(
            "these tests pass, but no longer do what their comments say\n{lines}\
             help: correct each name and comment, or delete the test and run `update` again"
        ));
    }
}

fn words(code: &str) -> Vec<&str> {
    code.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect()
}

/// `code` as rustfmt would have it in the place of `item`.
fn laid_out(workspace: &Workspace, coverage: &Coverage, item: &AcceptedItem, code: &str) -> String {
    let depth = if item.file == item.home.0 { item.home.1.len() + 1 } else { 0 };
    let unit = coverage.crates.iter().find(|it| it.root == item.paths[0].0);
    let (directory, edition) =
        (workspace.root().join(&item.file).with_file_name(""), unit.map_or(2021, |it| it.edition));
    let whole_lines = code.ends_with('\n').then(|| [code.to_owned()]);
    let formatted =
        whole_lines.and_then(|it| emit::formatted(&it, depth, &directory, &edition.to_string()));
    formatted.and_then(|mut all| all.pop()).unwrap_or_else(|| code.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_keeps_only_the_comments_of_a_person() {
        let own =
            "// Checked with `fn fee`.\n/// Verifies: R-1,\n/// R-2\n/// `SPEC.md` says why.\n";
        let ours = "/// `a && b` is true, with vector TT:\n/// - C2 `b` is true\n///\n\
                    /// Enters `k::f`.\n/// Generated with `--lib`.\n";
        let code = format!("{own}{ours}#[test]\nfn t() {{\n    // Inside.\n}}\n");
        let revision = Revision::empty(AcceptedCode::default(), TagSyntax::ours());
        assert_eq!(revision.own_comments(&code), own);
    }

    #[test]
    fn a_test_replaces_only_one_of_its_own_module() {
        let test = |inline: &[&str]| {
            let inline = inline.iter().map(|&it| it.into()).collect();
            let place = GeneratedModule { inline, ..GeneratedModule::default() };
            PendingTest { name: "t".into(), code: "fn t() {}".into(), place, ..Default::default() }
        };
        let (name, code, reason) = ("t".into(), "fn t() { gone() }".into(), String::new());
        let replaces = Some(Replaced { name, code, reason, is_tagged: false, is_helper: false });
        let mut revision = Revision::empty(AcceptedCode::default(), TagSyntax::ours());
        revision.vacated.push(PendingTest { code: String::new(), replaces, ..test(&["tests"]) });
        let kinds =
            |new| Vec::from_iter(revision.changes(&[new]).iter().map(|it| it.change().name()));
        assert_eq!(kinds(test(&["tests"])), ["update"]);
        assert_eq!(kinds(test(&[])), ["remove", "add"]);
    }
}
