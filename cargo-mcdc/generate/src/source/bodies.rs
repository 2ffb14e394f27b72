//! Picks out declarations by what their bodies do.

use super::{Declaration, Program};
use mcdc_source::usage::{loops_for_ever, users_of_statics};
use std::collections::BTreeSet;

impl Program {
    /// The functions that may use one of `statics`, those that do so directly first.
    pub fn users_of(&self, statics: &BTreeSet<String>) -> Vec<&Declaration> {
        if statics.is_empty() {
            return Vec::new();
        }
        self.declared(users_of_statics(&self.token_items, statics))
    }

    /// The functions with a loop that only an error leaves.
    pub fn endless_loops(&self) -> Vec<&Declaration> {
        let items = &self.token_items;
        self.declared((0..items.len()).filter(|&at| loops_for_ever(&items[at])))
    }

    /// The declarations of the token items with these indices.
    fn declared(&self, indices: impl IntoIterator<Item = usize>) -> Vec<&Declaration> {
        let items = &self.token_items;
        let of_item = |at: usize| {
            let is_it =
                move |it: &&Declaration| it.name == items[at].name && it.among(items).contains(&at);
            self.declarations.iter().filter(is_it)
        };
        indices.into_iter().flat_map(of_item).collect()
    }
}
