//! Matches the entries of a format 1 baseline to today's code.
//!
//! Such an entry is identified by the run's key for the code. A key ignores the contents of
//! literals, so the recorded text must agree too.

use super::entry::{BaselineEntry, Excuse, unwrapped};
use crate::FileCoverage;
use crate::goal::GatedItem;
use mcdc_run::names;
use mcdc_source::outline::Tokens;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

type ExcusesById<'a> = HashMap<&'a str, Excuse<'a>>;

pub fn excuses<'a>(
    entries: &'a [BaselineEntry],
    file: FileCoverage<'a>,
    items: &[GatedItem<'a>],
) -> ExcusesById<'a> {
    // Format 1 knew no mutants and no requirements.
    let items = &items[..items.partition_point(|item| item.id == item.owner)];
    let mut by_key = HashMap::<&str, Vec<&GatedItem>>::new();
    for item in items {
        by_key.entry(&item.aliases.key).or_default().push(item);
    }
    let (mut excuses, mut unmeasured, mut displaced) = (ExcusesById::new(), Vec::new(), Vec::new());
    let expansions = Vec::from_iter(items.iter().filter(|it| it.location.expansion.is_some()));
    for entry in entries {
        let mut keyed = by_key.get(entry.id.as_str()).cloned().unwrap_or_default();
        keyed.extend(expansions.iter().filter(|item| entry.is_definition_of(item)));
        let same = Vec::from_iter(keyed.iter().filter(|item| entry.has_text_of(item)));
        excuses.extend(same.iter().map(|item| (item.id, entry.excuse_for(item))));
        match entry.excuse() {
            // The decisions within it may have been listed as part of it.
            Excuse::Everything => {
                unmeasured.push((entry, same.first().map(|one| one.location.extent)))
            }
            _ if same.is_empty() && !keyed.is_empty() => displaced.push(entry),
            _ => {}
        }
    }
    // A new decision that differs only within a literal has taken the key.
    for entry in displaced {
        let same = items.iter().filter(|one| entry.is_around(one) && entry.has_text_of(one));
        let is_one_place =
            BTreeSet::from_iter(same.clone().map(|it| it.location.extent)).len() == 1;
        for item in same.filter(|_| is_one_place) {
            excuses.entry(item.id).or_insert(entry.excuse_for(item));
        }
    }
    if !unmeasured.is_empty() {
        let mut search = TextSearch::new(file, items);
        // Entries that were found by their keys go first, and then shorter texts before longer
        // ones.
        unmeasured
            .sort_by_key(|(entry, at)| (at.is_none(), entry.decision.as_ref().map(String::len)));
        for (entry, extent) in unmeasured {
            let listed = extent.map(|extent| search.tokens.in_extent(extent));
            search.excuse(entry, listed, &mut excuses);
        }
    }
    excuses
}

impl BaselineEntry {
    /// Format 1 knew no expansions, so an entry for code in a macro's definition applies to them
    /// all.
    fn is_definition_of(&self, item: &GatedItem) -> bool {
        let [definition, own] =
            [&self.id, &item.aliases.key].map(|it| u64::from_str_radix(it, 16).ok());
        let both = item.location.expansion.zip(definition);
        both.is_some_and(|(expansion, definition)| Some(expansion.key(definition)) == own)
    }

    fn excuse_for(&self, item: &GatedItem) -> Excuse<'_> {
        match self.excuse() {
            Excuse::Gaps(gaps) if item.location.expansion.is_some() => Excuse::Conditions(gaps),
            excuse => excuse,
        }
    }

    fn has_text_of(&self, item: &GatedItem) -> bool {
        match (&self.decision, item.aliases.commented_text.as_deref().or(item.text)) {
            (Some(recorded), Some(text)) => is_same_code(recorded, text),
            (recorded, text) => recorded.is_none() && text.is_none(),
        }
    }

    fn is_around(&self, item: &GatedItem) -> bool {
        let both = item.function.zip(self.function.as_ref());
        both.is_some_and(|(name, recorded)| names::is_within(name, recorded))
    }
}

fn is_same_code(recorded: &str, text: &str) -> bool {
    let text = unwrapped(text);
    text == recorded || {
        let [recorded, text] = [recorded, &text].map(Tokens::new);
        // On one line, a comment hides all that follows it.
        recorded.comments().is_empty() && recorded.digest(recorded.all()) == text.digest(text.all())
    }
}

/// Format 1 guessed at the decisions in a macro's arguments, so what it listed can be more or less
/// than a decision. Such an entry is found by its text.
struct TextSearch<'a, 's> {
    tokens: &'a Tokens,
    /// The source without white space and commas, and for each of its bytes where that came from.
    squeezed: String,
    origins: Vec<usize>,
    /// The decisions, with their tokens, in source order.
    decisions: Vec<(Range<usize>, &'s GatedItem<'a>)>,
    /// The bounds of each stretch of tokens that an entry has claimed.
    claimed: BTreeSet<(usize, usize)>,
}

fn is_layout(letter: char) -> bool {
    letter.is_whitespace() || letter == ','
}

impl<'a, 's> TextSearch<'a, 's> {
    fn new(file: FileCoverage<'a>, items: &'s [GatedItem<'a>]) -> Self {
        let tokens = &file.source.outline().tokens;
        let (mut squeezed, mut origins) = (String::new(), Vec::new());
        for (at, letter) in tokens.source().char_indices().filter(|(_, one)| !is_layout(*one)) {
            squeezed.push(letter);
            origins.extend(at..at + letter.len_utf8());
        }
        let measured = file.decisions.iter().map(|one| &*one.id);
        let ids: BTreeSet<_> = measured.chain(file.unmeasured.iter().map(|one| &*one.id)).collect();
        let eligible = items.iter().filter(|one| ids.contains(one.id));
        let mut decisions =
            Vec::from_iter(eligible.map(|one| (tokens.in_extent(one.location.extent), one)));
        decisions.sort_by_key(|(code, _)| code.start);
        Self { tokens, squeezed, origins, decisions, claimed: BTreeSet::new() }
    }

    /// Excuses the decisions at `listed`, or else at the first free place with the entry's text.
    fn excuse(
        &mut self,
        entry: &BaselineEntry,
        listed: Option<Range<usize>>,
        excuses: &mut ExcusesById<'a>,
    ) {
        let is_free = |code: &Range<usize>| {
            !self.claimed.contains(&(code.start, code.end))
                && self.decisions_at(code, entry).any(|one| !excuses.contains_key(one.id))
        };
        let Some(code) = listed.or_else(|| self.places(entry).into_iter().find(is_free)) else {
            return;
        };
        for item in self.decisions_at(&code, entry) {
            excuses.entry(item.id).or_insert(Excuse::Everything);
        }
        self.claimed.insert((code.start, code.end));
    }

    fn places(&self, entry: &BaselineEntry) -> Vec<Range<usize>> {
        let recorded = entry.decision.as_deref().unwrap_or_default();
        let wanted = recorded.replace(is_layout, "");
        let found = self.squeezed.match_indices(&wanted).filter(|_| !wanted.is_empty());
        let place = |(at, _): (usize, &str)| {
            let bytes = self.origins[at]..self.origins[at + wanted.len() - 1] + 1;
            let code = self.tokens.in_bytes(bytes);
            (!code.is_empty() && is_same_code(recorded, self.tokens.written(code.clone())))
                .then_some(code)
        };
        found.filter_map(place).collect()
    }

    fn decisions_at(
        &self,
        listed: &Range<usize>,
        entry: &BaselineEntry,
    ) -> impl Iterator<Item = &'s GatedItem<'a>> {
        // The guess ended at these, even within a pattern or generic arguments.
        let may_be_cut = matches!(self.tokens.token(listed.end), "{" | ",");
        let first = self.decisions.partition_point(|(code, _)| code.start < listed.start);
        let starting =
            self.decisions[first..].iter().take_while(|(code, _)| code.start < listed.end);
        let inside = starting.filter(move |(code, _)| code.end <= listed.end || may_be_cut);
        inside.map(|(_, item)| *item).filter(|item| entry.is_around(item))
    }
}
