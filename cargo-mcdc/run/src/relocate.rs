//! Gives a run the lines, columns and texts that its code has after an edit to comments or layout.

use crate::site::Expansion;
use crate::{Run, Test, dedup_results};
use mcdc_source::outline::Relocation;
use mcdc_source::{Extent, Source};
use std::mem;

impl Run {
    /// Why a run of the new text of `file` could differ from this one in more than its positions.
    pub(crate) fn doubt_about(&self, file: &str, edit: &Relocation) -> Option<&'static str> {
        let statements = || self.statements.iter().flatten();
        let mut calls = (self.decisions.iter().map(|it| &it.site.expansion))
            .chain(self.unmeasured.iter().map(|it| &it.site.expansion))
            .chain(self.functions.iter().map(|it| &it.site.expansion))
            .chain(statements().map(|it| &it.expansion))
            .chain(self.points.iter().flatten().map(|it| &it.site.expansion))
            .flatten();
        let tests = self.tests.iter().chain(self.results.iter().map(|it| &it.test));
        let mut examples = tests.filter_map(|test| example_in(file, test));
        if statements().any(|it| it.file == file) && !edit.keeps_blocks() {
            Some("an arm or a closure has other braces, and so may have other statements")
        } else if calls.any(|it| it.file == file && !edit.keeps_comments_in(it.extent)) {
            Some("one is in a macro's call, from whose text the ids of its expansions are made")
        } else if examples.any(|(_, line, _)| edit.line_of_example(line).is_none()) {
            Some("a doctest is named by a line that we cannot follow")
        } else {
            None
        }
    }

    /// `new` is the text of `file` after the `edit`.
    pub(crate) fn relocate(&mut self, file: &str, edit: &Relocation, new: &Source) {
        let decisions = self.decisions.iter().map(|it| (&it.file, it.site.extent));
        let points = self.points.iter().flatten().map(|it| (&it.file, it.site.extent));
        let has_stale_keys = decisions
            .chain(points)
            .any(|(own, extent)| own == file && !edit.keeps_comments_in(extent));
        self.provenance.iter_mut().for_each(|it| it.has_stale_keys |= has_stale_keys);
        self.sources.entry(file.into()).and_modify(|hash| hash.clone_from(&new.hash));

        let place = |name: &str, extent: &mut Extent| {
            if name == file {
                *extent = edit.extent(*extent);
            }
        };
        let code = |name: &str, extent: &mut Extent, text: &mut String| {
            if let Some(new) = (name == file).then(|| edit.text(text, *extent)).flatten() {
                *text = new.into();
            }
            place(name, extent);
        };
        let call = |expansion: &mut Option<Expansion>| {
            expansion.iter_mut().for_each(|it| place(&it.file, &mut it.extent));
        };
        for one in &mut self.decisions {
            code(&one.file, &mut one.site.extent, &mut one.site.text);
            one.site
                .conditions
                .iter_mut()
                .for_each(|it| code(&one.file, &mut it.extent, &mut it.text));
            call(&mut one.site.expansion);
        }
        for one in &mut self.unmeasured {
            code(&one.file, &mut one.site.extent, &mut one.site.text);
            call(&mut one.site.expansion);
        }
        for one in self.points.iter_mut().flatten() {
            code(&one.file, &mut one.site.extent, &mut one.site.text);
            call(&mut one.site.expansion);
        }
        for one in &mut self.functions {
            place(&one.file, &mut one.site.extent);
            call(&mut one.site.expansion);
        }
        for one in self.statements.iter_mut().flatten() {
            place(&one.file, &mut one.extent);
            call(&mut one.expansion);
        }
        self.not_compiled.iter_mut().for_each(|one| place(&one.file, &mut one.site.extent));
        if let Some(all) = self.compiled.get_mut(file) {
            *all = mem::take(all).into_iter().map(|extent| edit.extent(extent)).collect();
        }
        for test in self.tests.iter_mut().chain(self.results.iter_mut().map(|it| &mut it.test)) {
            if let Some((before, line, after)) = example_in(file, test)
                && let Some(line) = edit.line_of_example(line)
            {
                test.name = Some(format!("{before}(line {line}){after}"));
            }
        }
        dedup_results(&mut self.results);
    }
}

/// Splits the name of a doctest of `file`, such as `src/lib.rs - f (line 12)`, round its line.
fn example_in<'a>(file: &str, test: &'a Test) -> Option<(&'a str, usize, &'a str)> {
    let (before, rest) = test.name.as_ref()?.rsplit_once("(line ")?;
    let (line, after) = rest.split_once(')')?;
    before.strip_prefix(file)?.starts_with(" - ").then_some((before, line.parse().ok()?, after))
}
