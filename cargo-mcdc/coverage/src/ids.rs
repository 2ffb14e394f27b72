//! Makes the stable ids by which reports and baselines know decisions, functions and statements.
//!
//! An id hashes the file, the enclosing items and `cfg`s, the code's tokens and what it tests.
//! *Duplicates* agree in all of these, and are told apart by their order. Their number is hashed
//! too, so that a new duplicate cannot take the id of the one that it pushes down. An expansion of
//! a macro adds its own id and that of its call.

use super::{
    Aliases, Coverage, Decision, Function, MutationPoint, NotCompiled, Statement, Unmeasured,
};
use mcdc_logic::Formula;
use mcdc_run::site::{Expansion, Kind};
use mcdc_source::Extent;
use mcdc_source::outline::{Digest, Outline};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

#[derive(Clone, Copy)]
enum IdKind<'a> {
    /// With no formula if it is unmeasured.
    Decision(Kind, Option<&'a Formula>),
    Function,
    Statement,
    Point,
    NotCompiled,
    Call,
}

/// The hashes for the id and for [`Aliases::context`].
type Digests = [Digest; 2];

/// The hashes of each macro call, by file and extent.
type Calls = BTreeMap<(String, Extent), Digests>;

struct IdSite<'a> {
    file: &'a str,
    extent: Extent,
    id_kind: IdKind<'a>,
    expansion: Option<&'a Expansion>,
    id: &'a mut String,
    aliases: &'a mut Aliases,
}

impl Coverage {
    /// Replaces the keys of the run with ids. Call this while excluded duplicates are still there.
    pub(super) fn identify(&mut self) {
        let (mut sites, is_strict, calls) = (Vec::new(), self.is_strict(), self.identify_calls());
        let mut add = |file, extent, expansion, id_kind, id, aliases| {
            sites.push(IdSite { file, extent, id_kind, expansion, id, aliases });
        };
        for Decision { id, aliases, file, site, .. } in &mut self.decisions {
            let id_kind = IdKind::Decision(site.kind, Some(&site.formula));
            add(file.as_str(), site.extent, site.expansion.as_ref(), id_kind, id, aliases);
        }
        for Unmeasured { id, aliases, file, site, .. } in &mut self.unmeasured {
            let id_kind = IdKind::Decision(site.kind, None);
            add(file, site.extent, site.expansion.as_ref(), id_kind, id, aliases);
        }
        for Function { id, aliases, file, site, .. } in &mut self.functions {
            add(file, site.extent, site.expansion.as_ref(), IdKind::Function, id, aliases);
        }
        for Statement { id, aliases, file, extent, expansion, .. } in
            self.statements.iter_mut().flatten()
        {
            add(file, *extent, expansion.as_ref(), IdKind::Statement, id, aliases);
        }
        for MutationPoint { id, aliases, file, site, .. } in &mut self.points {
            add(file, site.extent, site.expansion.as_ref(), IdKind::Point, id, aliases);
        }
        for NotCompiled { id, aliases, file, site } in
            self.not_compiled.iter_mut().filter(|_| is_strict)
        {
            add(file, site.extent, None, IdKind::NotCompiled, id, aliases);
        }
        sites.sort_by(|a, b| (a.code(), &a.id).cmp(&(b.code(), &b.id)));
        for file in sites.chunk_by_mut(|one, next| one.file == next.file) {
            identify_in(self.sources[file[0].file].outline(), file, &calls);
        }
        for one in &mut self.decisions {
            one.mutants.iter_mut().for_each(|mutant| mutant.identify(&one.id, &one.aliases));
        }
        for one in &mut self.points {
            one.mutants.iter_mut().for_each(|mutant| mutant.identify(&one.id, &one.aliases));
        }
    }

    /// Equal calls are duplicates too, so that a new one cannot take the ids of an old one's
    /// expansions.
    fn identify_calls(&self) -> Calls {
        let all = Vec::from_iter(BTreeSet::from_iter(self.locations().filter_map(|it| it.call())));
        let mut calls = Calls::new();
        for own in all.chunk_by(|one, next| one.0 == next.0) {
            let Some(source) = self.sources.get(own[0].0) else { continue };
            let each = own.iter().map(|&call| digests(source.outline(), call, IdKind::Call));
            let places = own.iter().map(|&(file, extent)| (file.to_owned(), extent));
            calls.extend(places.zip(disambiguated(each)));
        }
        calls
    }
}

/// What the decision at the token `start` tests beyond its own tokens: an arm's scrutinee, or the
/// operand of a `?`.
pub(crate) fn operand(outline: &Outline, kind: Kind, start: usize) -> Digest {
    match kind {
        Kind::Arm => outline.surroundings(start).scrutinee,
        Kind::Try => outline.tokens.digest(outline.tried(start)),
        _ => Digest::EMPTY,
    }
}

fn identify_in(outline: &Outline, sites: &mut [IdSite], calls: &Calls) {
    let is_same_code = |one: &IdSite, next: &IdSite| {
        one.code() == next.code() && (one.expansion.is_some() || next.expansion.is_some())
    };
    let written = Vec::from_iter(sites.chunk_by_mut(is_same_code));
    let each =
        written.iter().map(|all| digests(outline, (all[0].file, all[0].extent), all[0].id_kind));
    let each = disambiguated(each);
    for (sites, digests) in written.into_iter().zip(each) {
        sites.iter_mut().for_each(|site| site.identify(digests, calls));
    }
}

impl<'a> IdSite<'a> {
    /// What the expansions of one piece of code share.
    fn code(&self) -> (&'a str, Extent, &'static str) {
        (self.file, self.extent, self.id_kind.name())
    }

    fn identify(&mut self, digests: Digests, calls: &Calls) {
        // The same tokens have other conditions once an operand of `&` is known to be Boolean.
        let structure = match self.id_kind {
            IdKind::Decision(_, Some(formula)) => Digest::word(&formula.to_string()),
            _ => Digest::EMPTY,
        };
        let written = digests.map(|it| it.then(structure));
        let own = self.expansion.map_or(written, |it| {
            let call = calls.get(&(it.file.clone(), it.extent)).unwrap_or(&[Digest::EMPTY; 2]);
            [0, 1].map(|k| written[k].then(call[k]).then(Digest::word(&it.id)))
        });
        let [id, context] = own.map(Digest::hex);
        let definition = self.expansion.map(|_| written.map(Digest::hex));
        *self.aliases =
            Aliases { key: mem::replace(self.id, id), context, definition, commented_text: None };
    }
}

impl IdKind<'_> {
    fn name(self) -> &'static str {
        match self {
            Self::Decision(kind, _) => kind.name(),
            Self::Function => "function",
            Self::Statement => "statement",
            Self::Point => "mutation point",
            Self::NotCompiled => "not compiled",
            Self::Call => "call",
        }
    }
}

/// The hash that duplicates share, and the same with their surrounding code.
fn digests(outline: &Outline, (file, extent): (&str, Extent), id_kind: IdKind) -> Digests {
    let tokens = &outline.tokens;
    let mut code = tokens.in_extent(extent);
    if matches!(id_kind, IdKind::Function) {
        // Its scope has its name, and no edit to its body changes that nothing entered it.
        code.end = code.end.min(code.start + 2);
    }
    let operand = match id_kind {
        IdKind::Decision(kind, _) => operand(outline, kind, code.start),
        _ => Digest::EMPTY,
    };
    let surroundings = outline.surroundings(code.start);
    let parts = [surroundings.scope, surroundings.cfg, tokens.digest(code.clone()), operand];
    let start = Digest::word(file).then(Digest::word(id_kind.name()));
    let stem = parts.into_iter().fold(start, |stem, part| stem.then(part.sealed()));
    [stem, stem.then(outline.context(&code))]
}

fn disambiguated(all: impl Iterator<Item = Digests>) -> Vec<Digests> {
    let (stems, contexts) = all.map(|[stem, context]| (stem, context)).unzip();
    ranked(stems).zip(ranked(contexts)).map(Digests::from).collect()
}

/// Adds to each digest how many equal it, and which of those it is.
fn ranked(digests: Vec<Digest>) -> impl Iterator<Item = Digest> {
    let mut counts = FxHashMap::<Digest, u64>::default();
    let rank = |&digest: &Digest| *counts.entry(digest).and_modify(|rank| *rank += 1).or_default();
    let ranks = Vec::from_iter(digests.iter().map(rank));
    digests.into_iter().zip(ranks).map(move |(digest, rank)| {
        digest.then(Digest::number(rank)).then(Digest::number(counts[&digest]))
    })
}
