//! Finds the functions that may call some others, going by names.

use super::FunctionId;
use crate::source::{Declaration, Program, segments};
use crate::types::Ty;
use mcdc_source::usage::{Callers, TokenItem, has};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

/// Which calls a walk follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Calls {
    /// From a function that names the callee, or the type on which it is called implicitly.
    Likely,
    /// In a large crate, nearly every function may cause an implicit call.
    Possible,
}

/// Its nodes are the indices of [`Program::token_items`], which include what no test can call.
pub struct CallGraph<'a> {
    program: &'a Program,
    callers: Callers<'a>,
    /// The direct callers of each item that has been asked about.
    edges: RefCell<HashMap<(usize, Calls), Vec<usize>>>,
    /// The functions that each item may be.
    functions: HashMap<usize, Vec<FunctionId>>,
}

/// The items that may be this function. One that is derived or not compiled has none, though
/// others have its name.
pub fn items_of(program: &Program, declaration: &Declaration) -> Vec<usize> {
    let Declaration { module, place, implements, .. } = declaration;
    let mut items = declaration.among(&program.token_items);
    items.retain(|&at| {
        let item = &program.token_items[at];
        let has_trait = implements.iter().all(|it| has(&item.owner, it.short_name()));
        item.module == segments(module) && (place.is_some() || has_trait)
    });
    items
}

impl<'a> CallGraph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut functions = HashMap::<_, Vec<_>>::new();
        for (id, declaration) in program.declarations.iter().enumerate() {
            for item in items_of(program, declaration) {
                functions.entry(item).or_default().push(id);
            }
        }
        let callers = Callers::new(&program.token_items);
        Self { program, callers, edges: RefCell::default(), functions }
    }

    pub fn functions_of(&self, item: usize) -> &[FunctionId] {
        self.functions.get(&item).map_or(&[], Vec::as_slice)
    }

    /// The functions among the `first` items and their transitive callers, the nearest first. The
    /// walk does not go past a function that `is_last`, and ends once it has found `limit`.
    pub fn with_callers(
        &self,
        calls: Calls,
        first: impl IntoIterator<Item = usize>,
        is_last: &dyn Fn(FunctionId) -> bool,
        limit: usize,
    ) -> Vec<FunctionId> {
        let mut seen = BTreeSet::from_iter(first);
        let (mut queue, mut next) = (Vec::from_iter(seen.iter().copied()), 0);
        let (mut edges, mut found) = (self.edges.borrow_mut(), Vec::new());
        while let Some(&item) = queue.get(next).filter(|_| found.len() < limit) {
            next += 1;
            let own = self.functions_of(item);
            // No test ends with a call of test code.
            let is_product = |id: &&FunctionId| !self.program.declarations[**id].is_test_code;
            found.extend(own.iter().filter(is_product));
            if own.is_empty() || own.iter().filter(is_product).any(|&id| !is_last(id)) {
                let callers =
                    edges.entry((item, calls)).or_insert_with(|| self.callers_of(item, calls));
                queue.extend(callers.iter().filter(|&&it| seen.insert(it)));
            }
        }
        found
    }

    fn callers_of(&self, item: usize, calls: Calls) -> Vec<usize> {
        let (items, mut callers) = (&self.program.token_items, self.callers.of(item));
        let owners =
            self.functions_of(item).iter().flat_map(|&id| &self.program.declarations[id].owner);
        let names = Vec::from_iter(owners.map(Ty::short_name).chain([&*items[item].name]));
        let is_likely =
            |it: &TokenItem| it.tokens().chain(&it.owner).any(|it| names.contains(&&**it));
        callers.retain(|&at| calls == Calls::Possible || is_likely(&items[at]));
        callers
    }
}
