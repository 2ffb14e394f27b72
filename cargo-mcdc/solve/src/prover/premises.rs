//! What a proof across functions rests on, and how to say that in one sentence.

use super::bounds::{Bounds, FieldBounds};
use super::lemmas::Lemma;
use super::relations::FieldRelation;
use crate::cause::list;
use crate::program::{CodeLocation, ParsedProgram};
use mcdc_source::items::DefId;
use std::collections::{BTreeMap, BTreeSet};

/// A longer list of functions or lines ends with a count.
const MAX_LISTED: usize = 4;

#[derive(Clone, Default)]
pub struct Premises {
    /// The functions whose bodies it follows, the most telling first.
    pub(super) callees: Vec<DefId>,
    /// The outermost functions whose checks it needs, each with a call that it makes.
    pub(super) callers: BTreeMap<DefId, CodeLocation>,
    pub(super) lemmas: BTreeSet<Lemma>,
}

impl Premises {
    pub(super) fn is_empty(&self) -> bool {
        self.callees.is_empty() && self.callers.is_empty() && self.lemmas.is_empty()
    }

    pub fn absorb(&mut self, other: Self) {
        self.callees.extend(other.callees);
        self.callers.extend(other.callers);
        self.lemmas.extend(other.lemmas);
    }

    /// The names of the structs on whose fields' bounds or relations it rests.
    pub fn bounded_structs(&self, program: &ParsedProgram) -> BTreeSet<String> {
        let owner = |lemma: &Lemma| match lemma {
            Lemma::Bounds(field) => Some(program.items.get(field.owner).name.clone()),
            Lemma::Relation(it, _) => Some(program.items.get(it.owner).name.clone()),
            Lemma::NeverFails(_) | Lemma::TakesWhatFits(_) => None,
        };
        self.lemmas.iter().filter_map(owner).collect()
    }

    /// Such as "what `flush` (src/lib.rs:11) does", to follow "given".
    pub fn in_words(&self, program: &ParsedProgram) -> String {
        let name = |id: DefId| &program.items.get(id).name;
        let place = |id: DefId| {
            let line =
                program.items.function(id).map_or(0, |it| it.signature.ident.span().start().line);
            format!("{}:{line}", program.items.get(id).file)
        };
        let mut parts = Vec::new();
        let callees = self.callees.iter().map(|&id| format!("`{}` ({})", name(id), place(id)));
        if let Some((callees, is_one)) = abridged(callees) {
            parts.push(format!("what {callees} {}", if is_one { "does" } else { "do" }));
        }
        let callers = self.callers.iter();
        let callers = callers.map(|(&id, call)| format!("`{}` ({})", name(id), line_of(call)));
        if let Some((callers, _)) = abridged(callers) {
            parts.push(format!("that every call comes from {callers}"));
        }
        let mut relations = BTreeMap::<_, Vec<_>>::new();
        for lemma in &self.lemmas {
            match lemma {
                Lemma::NeverFails(all) => {
                    let places = abridged(all.iter().map(|&id| place(id))).unwrap_or_default().0;
                    parts.push(format!(
                        "that no implementation of `{}` fails ({places})",
                        name(all[0])
                    ));
                }
                Lemma::TakesWhatFits(id) => {
                    parts.push(format!("that `{}` ({}) takes whatever fits", name(*id), place(*id)))
                }
                Lemma::Bounds(field) => parts.push(bounds_in_words(name(field.owner), field)),
                Lemma::Relation(relation, value) => {
                    relations.entry(relation).or_default().push(*value)
                }
            }
        }
        let relations = relations.iter();
        parts.extend(relations.filter_map(|(it, values)| relation_in_words(program, it, values)));
        if parts.is_empty() { "the code above it".into() } else { parts.join(", and ") }
    }
}

fn bounds_in_words(owner: &str, FieldBounds { name, bounds, writes, .. }: &FieldBounds) -> String {
    let Bounds { least, most, is_within_capacity } = *bounds;
    let limits = match (least, most) {
        (Some(least), Some(most)) if least == most => vec![format!("at {most}")],
        _ => Vec::from_iter(
            (least.map(|least| format!("at least {least}")).into_iter())
                .chain(most.map(|most| format!("at most {most}")))
                .chain(is_within_capacity.then(|| "at most its `const` parameter".into())),
        ),
    };
    format!("that every write keeps `{owner}::{name}` {} ({})", list(&limits), lines_of(writes))
}

/// What the relation says for these `values` of its first field.
fn relation_in_words(
    program: &ParsedProgram,
    relation: &FieldRelation,
    values: &[u128],
) -> Option<String> {
    let ([first, second], domains) = (&relation.names, relation.domains(program)?);
    let owner = &program.items.get(relation.owner).name;
    let any_of = |side: usize, values: &[u128]| domains[side].any_of(program, values);
    let (never, others): (Vec<_>, Vec<_>) =
        values.iter().partition(|&&value| relation.partners(value).is_empty());
    let cases = Vec::from_iter(others.into_iter().map(|value| {
        let partners = any_of(1, &relation.partners(value));
        format!("at {partners} while `{first}` is {}", any_of(0, &[value]))
    }));
    let claims = [
        (!never.is_empty()).then(|| format!("`{owner}::{first}` from being {}", any_of(0, &never))),
        (!cases.is_empty()).then(|| format!("`{owner}::{second}` {}", list(&cases))),
    ];
    let claims = list(&Vec::from_iter(claims.into_iter().flatten()));
    Some(format!("that every write keeps {claims} ({})", lines_of(&relation.writes)))
}

fn lines_of(writes: &[CodeLocation]) -> String {
    let lines = BTreeSet::from_iter(writes.iter().map(|it| (&it.file, it.extent.start.line)));
    let mut last_file = None;
    let places =
        lines.into_iter().map(|(file, line)| match last_file.replace(file) == Some(file) {
            true => line.to_string(),
            false => format!("{file}:{line}"),
        });
    abridged(places).unwrap_or_default().0
}

fn line_of(location: &CodeLocation) -> String {
    format!("{}:{}", location.file, location.extent.start.line)
}

/// A list in words, and whether it has just one entry. `None` if it has none.
fn abridged(entries: impl Iterator<Item = String>) -> Option<(String, bool)> {
    let mut met = BTreeSet::new();
    let mut entries = Vec::from_iter(entries.filter(|it| met.insert(it.clone())));
    if entries.len() > MAX_LISTED {
        let more = entries.drain(MAX_LISTED - 1..).len();
        entries.push(format!("{more} more"));
    }
    (!entries.is_empty()).then(|| (list(&entries), entries.len() == 1))
}
