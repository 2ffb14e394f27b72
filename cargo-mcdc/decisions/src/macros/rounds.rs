//! Tells apart the rounds of a repetition that one macro call gives equal tokens.
//!
//! An expansion is known by the tokens of its metavariables, so the two rounds of `check!(x, x)`
//! would count as one. Writing it `check!(x, (x))` sets them apart. Where parentheses could change
//! what the macro does, the call must be listed as unmeasured.

use super::matcher::Fragment;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// rustc's parser overflows its stack on deeply nested parentheses.
const MAX_PARENTHESES: usize = 16;

/// What the repetitions of a rule took from one call.
#[derive(Default)]
pub(crate) struct Rounds {
    pub(super) fragments: Vec<Fragment>,
    /// The metavariables that are passed on to a macro which may match them as a `literal`.
    pub(super) matched_again: HashSet<String>,
    /// For each repetition that holds a decision: its depth, and the metavariables in scope there.
    pub(super) deciding: BTreeSet<(usize, Vec<String>)>,
}

impl Rounds {
    pub fn is_empty(&self) -> bool {
        self.fragments.is_empty()
    }

    /// The arguments to enclose, each with its number of parentheses. `source` is the text that the
    /// call is in.
    pub fn parentheses(
        &self,
        source: &str,
        can_enclose: impl Fn(&Range<usize>) -> bool,
    ) -> Vec<(Range<usize>, usize)> {
        let (mut counts, mut enclosed) = (HashMap::<_, usize>::new(), Vec::new());
        for fragment in self.fragments.iter().filter(|it| it.is_enclosable) {
            let text = compact(source, fragment);
            let count = counts.entry((&fragment.name, text.clone()));
            let earlier = *count.and_modify(|it| *it += 1).or_default();
            // `(_)` is no value and `(..)` is a tuple. `(1)` does not match another macro's `literal`.
            let is_literal = || syn::parse_str::<syn::Lit>(&text).is_ok();
            let would_change = || {
                text == "_"
                    || text.ends_with("..")
                    || (self.matched_again.contains(&fragment.name) && is_literal())
            };
            if (1..=MAX_PARENTHESES).contains(&earlier)
                && can_enclose(&fragment.range)
                && !would_change()
            {
                enclosed.push((fragment.range.clone(), earlier));
            }
        }
        enclosed
    }

    /// Whether two rounds that hold a decision are still equal, once `enclosed` has its parentheses.
    pub fn are_pooled(&self, source: &str, enclosed: &[(Range<usize>, usize)]) -> bool {
        let enclosed: HashMap<_, _> = enclosed.iter().cloned().collect();
        self.deciding.iter().any(|(depth, names)| {
            let mut by_round = BTreeMap::<&[usize], Vec<_>>::new();
            for fragment in self.fragments.iter().filter(|it| names.contains(&it.name)) {
                let round = &fragment.rounds[..fragment.rounds.len().min(*depth)];
                let tokens = (compact(source, fragment), enclosed.get(&fragment.range));
                by_round.entry(round).or_default().push(tokens);
            }
            // A round's path also holds the tokens of the rounds that it is within.
            let path = |round: &[usize]| {
                Vec::from_iter((1..=*depth).map(|level| by_round.get(&round[..level])))
            };
            let mut paths = HashSet::new();
            by_round.keys().any(|round| round.len() == *depth && !paths.insert(path(round)))
        })
    }
}

fn compact(source: &str, fragment: &Fragment) -> String {
    source[fragment.range.clone()].replace(char::is_whitespace, "")
}
