//! An approximate call graph, made from the names that each function mentions. Where in doubt, it
//! says that one function may call another.

use super::token_items::{ItemKind, TokenItem, has};
use crate::tokens::is_capitalised;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Trait methods that operators and macros call implicitly, but that only look at their arguments.
/// Such a call is left out of the graph.
const OBSERVERS: [&str; 5] = ["fmt", "eq", "cmp", "partial_cmp", "hash"];

pub struct Callers<'a> {
    items: &'a [TokenItem],
    /// For each name, the types that it gives access to: a type's fields, a trait's implementors,
    /// the types in a function's signature.
    accessible: HashMap<&'a str, Vec<&'a String>>,
    /// For each name, the functions that name it or can get a value of that type, in order.
    reached_by: HashMap<&'a str, Vec<usize>>,
    kinds: HashSet<(&'a str, ItemKind)>,
}

impl<'a> Callers<'a> {
    pub fn new(items: &'a [TokenItem]) -> Self {
        let mut accessible = HashMap::<_, Vec<_>>::new();
        let mut kinds = HashSet::from_iter(items.iter().map(|it| (&*it.name, it.kind)));
        for item in items {
            let mut give_access = |name: &'a String, to: &'a [String]| {
                accessible
                    .entry(&**name)
                    .or_default()
                    .extend(to.iter().filter(|it| is_capitalised(it)))
            };
            match item.kind {
                ItemKind::Impl => {
                    let own = item.head.iter().filter(|it| kinds.contains(&(it, ItemKind::Trait)));
                    own.for_each(|name| give_access(name, &item.head))
                }
                ItemKind::Use => {
                    let renames = item.head.windows(3).filter(|it| it[1] == "as");
                    for rename in renames {
                        accessible.entry(&*rename[2]).or_default().push(&rename[0]);
                        kinds.insert((&rename[2], ItemKind::Use));
                    }
                }
                ItemKind::Function | ItemKind::Constant => give_access(&item.name, &item.head),
                ItemKind::Struct | ItemKind::Enum | ItemKind::Alias | ItemKind::Trait => {
                    give_access(&item.name, &item.head);
                    give_access(&item.name, &item.body)
                }
                ItemKind::Macro | ItemKind::Module => {}
            }
        }
        let mut callers = Self { items, accessible, kinds, reached_by: HashMap::new() };
        for (at, function) in callers.functions() {
            // Most tokens are punctuation, and most names are repeated.
            let is_name =
                |it: &&String| !it.starts_with(|it: char| it != '_' && !it.is_alphabetic());
            let names =
                HashSet::<_>::from_iter(function.tokens().chain(&function.owner).filter(is_name));
            for name in callers.accessible_from(names) {
                callers.reached_by.entry(name).or_default().push(at);
            }
        }
        callers
    }

    /// Each function with its index among the items. A constant counts as a function, since it may
    /// hold a closure or a table of functions.
    pub fn functions(&self) -> impl Iterator<Item = (usize, &'a TokenItem)> + use<'a> {
        self.items.iter().enumerate().filter(|(_, it)| match it.kind {
            ItemKind::Constant => !it.is_thread_local(),
            kind => kind == ItemKind::Function,
        })
    }

    /// The items named in `tokens`, and every type that those give access to.
    pub fn accessible_from(
        &self,
        tokens: impl IntoIterator<Item = &'a String>,
    ) -> BTreeSet<&'a str> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(tokens));
        while let Some(name) = waiting.pop() {
            if let Some(next) = self.accessible.get(&**name).filter(|_| !found.contains(&**name)) {
                found.insert(&**name);
                waiting.extend(next);
            }
        }
        found
    }

    /// Whether a function can get a value of the type that has this name.
    pub fn reaches(&self, function: usize, name: &str) -> bool {
        self.reaching(name).binary_search(&function).is_ok()
    }

    fn reaching(&self, name: &str) -> &[usize] {
        self.reached_by.get(name).map_or(&[], Vec::as_slice)
    }

    /// The `first` functions and their transitive callers. The search stops at a function for which
    /// `is_last` holds.
    pub fn with_callers(
        &self,
        first: impl IntoIterator<Item = usize>,
        is_last: &dyn Fn(usize) -> bool,
    ) -> BTreeSet<usize> {
        let mut found = BTreeSet::from_iter(first);
        let mut waiting = Vec::from_iter(found.iter().copied());
        while let Some(callee) = waiting.pop() {
            let (is_last, callee) = (is_last(callee), &self.items[callee]);
            // A caller names the function, or else has a value on which a trait's method is called.
            let implementors =
                callee.owner.iter().filter(|it| has(&callee.owner, "for") && self.is_type(it));
            let names = implementors.chain([&callee.name]).filter(|_| !is_last);
            for &caller in names.flat_map(|name| self.reaching(name)) {
                if !found.contains(&caller) && self.may_call(caller, callee) {
                    found.insert(caller);
                    waiting.push(caller);
                }
            }
        }
        found
    }

    /// The functions that may call `callee` directly. Unlike the rest of the graph, this allows for
    /// every call that is not written out, as of `drop`, `next` or `fmt`.
    pub fn of(&self, callee: usize) -> Vec<usize> {
        let callee = &self.items[callee];
        let named = |kinds| callee.owner.iter().filter(move |it| self.is(it, kinds));
        let is_implicit = has(&callee.owner, "for") && named(&[ItemKind::Trait]).next().is_none();
        let owners = named(&[ItemKind::Struct, ItemKind::Enum]).filter(|_| is_implicit);
        let by_name = self.reaching(&callee.name).iter().filter(|&&it| self.may_call(it, callee));
        by_name.chain(owners.flat_map(|it| self.reaching(it))).copied().collect()
    }

    fn may_call(&self, function: usize, callee: &TokenItem) -> bool {
        let caller = &self.items[function];
        let is_of_trait = has(&callee.owner, "for") || has(&callee.owner, "trait");
        let owners = Vec::from_iter(callee.owner.iter().filter(|it| self.is_type(it)));
        let is_visible =
            is_of_trait || has(&callee.head, "pub") || caller.module.starts_with(&callee.module);
        let has_owner = owners.is_empty() || owners.iter().any(|it| self.reaches(function, it));
        // A trait method can be called without its name: `a[i]` calls `index`, and `into` calls
        // `from`.
        let is_implicit = has(&callee.owner, "for")
            && !owners.is_empty()
            && !owners.iter().any(|it| self.is(it, &[ItemKind::Trait]))
            && has(callee.parameters(), ":")
            && !OBSERVERS.contains(&&*callee.name);
        let is_named = || {
            let code = if caller.kind == ItemKind::Function { &caller.body } else { &caller.head };
            let is_renamed = |name: &str| {
                self.is(name, &[ItemKind::Use])
                    && self
                        .accessible_from(self.accessible[name].iter().copied())
                        .contains(&*callee.name)
            };
            // What a constant calls outside a closure has run before any test does.
            let is_live =
                |at: usize| caller.runs_code() || code.get(at + 1).is_none_or(|next| next != "(");
            let mentions =
                (0..code.len()).filter(|&at| code[at] == callee.name || is_renamed(&code[at]));
            mentions.filter(|&at| is_live(at)).map(|at| &code[..at]).any(|before| match before {
                [.., first, dot] if dot == "." && first != "." => !callee.owner.is_empty(),
                [.., ty, one, two] if one == ":" && two == ":" && is_capitalised(ty) => {
                    has(&callee.owner, ty) || self.may_stand_for_another(ty, caller)
                }
                [.., colon] if colon == ":" => true,
                _ => callee.owner.is_empty(),
            })
        };
        is_visible
            && has_owner
            && (is_implicit || self.reaches(function, &callee.name) && is_named())
    }

    /// Whether `name` may stand for another type, as `Self`, an alias, a trait or a generic
    /// parameter does.
    fn may_stand_for_another(&self, name: &str, function: &TokenItem) -> bool {
        let is_known = name == "Self"
            || self.accessible.contains_key(name)
            || function
                .head
                .windows(2)
                .chain(function.owner.windows(2))
                .any(|it| it == [name, ":"]);
        is_known && !self.is(name, &[ItemKind::Struct, ItemKind::Enum])
    }

    fn is_type(&self, name: &str) -> bool {
        self.is(name, &[ItemKind::Struct, ItemKind::Enum, ItemKind::Trait])
    }

    fn is(&self, name: &str, kinds: &[ItemKind]) -> bool {
        kinds.iter().any(|&kind| self.kinds.contains(&(name, kind)))
    }
}
