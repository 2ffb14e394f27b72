//! The part of a [`Coverage`] that lies in one source file.

use super::{
    Coverage, Decision, Exclusion, Function, Justification, MutationPoint, NotCompiled, Statement,
    Unmeasured,
};
use mcdc_run::MutantSet;
use mcdc_source::{Extent, Source};

#[derive(Clone, Copy, Debug)]
pub struct FileCoverage<'a> {
    pub name: &'a str,
    pub source: &'a Source,
    pub decisions: &'a [Decision],
    pub points: &'a [MutationPoint],
    pub unmeasured: &'a [Unmeasured],
    pub functions: &'a [Function],
    pub statements: Option<&'a [Statement]>,
    pub not_compiled: &'a [NotCompiled],
    pub justifications: &'a [Justification],
    pub exclusions: &'a [Exclusion],
    pub mutant_set: MutantSet,
    pub is_strict: bool,
    pub is_traced: bool,
}

impl Coverage {
    /// The files that have anything to report, sorted by name.
    pub fn files(&self) -> impl Iterator<Item = FileCoverage<'_>> {
        self.sources.keys().map(|name| self.file(name)).filter(|file| !file.is_empty())
    }

    /// `name` must be one of the sources.
    pub fn file<'a>(&'a self, name: &'a str) -> FileCoverage<'a> {
        FileCoverage {
            name,
            source: &self.sources[name],
            decisions: part(&self.decisions, name, |one| &one.file),
            points: part(&self.points, name, |one| &one.file),
            unmeasured: part(&self.unmeasured, name, |one| &one.file),
            functions: part(&self.functions, name, |one| &one.file),
            statements: self.statements.as_ref().map(|all| part(all, name, |one| &one.file)),
            not_compiled: part(&self.not_compiled, name, |one| &one.file),
            justifications: part(&self.justifications, name, |one| &one.file),
            exclusions: part(&self.exclusions, name, |one| &one.file),
            mutant_set: self.mutant_set,
            is_strict: self.is_strict(),
            is_traced: self.traceability.is_some(),
        }
    }
}

impl<'a> FileCoverage<'a> {
    /// `text`, which stands at `extent`. A lone `?` says too little, so it comes with its operand.
    pub fn with_operand(&self, text: &'a str, extent: Extent) -> &'a str {
        if text != "?" {
            return text;
        }
        let outline = self.source.outline();
        let mark = outline.tokens.in_extent(extent).start;
        match outline.tokens.token(mark) {
            "?" => outline.tokens.after_line_comments(outline.tried(mark).start..mark + 1),
            _ => text,
        }
    }

    fn is_empty(&self) -> bool {
        self.not_compiled.is_empty() && self.has_only_removed_code()
    }

    /// Whether it has nothing to report, beyond what `cfg` removed.
    pub(super) fn has_only_removed_code(&self) -> bool {
        self.decisions.is_empty()
            && self.points.is_empty()
            && self.unmeasured.is_empty()
            && self.functions.is_empty()
            && self.statements.is_none_or(<[_]>::is_empty)
            && self.justifications.is_empty()
            && self.exclusions.is_empty()
    }
}

/// The items of `name`, in a list that is sorted by file.
fn part<'a, T>(sorted: &'a [T], name: &str, file: fn(&T) -> &str) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| file(item) < name)..];
    &rest[..rest.partition_point(|item| file(item) == name)]
}
