//! Remembers the table-driven tests that have been tried, so that none costs a second build.

use crate::emit::{Draft, TableTest};
use proc_macro2::TokenStream;
use std::collections::{BTreeMap, BTreeSet};

/// A table's home, its `cfg` and its contents.
type TableKey = (usize, BTreeSet<String>, BTreeSet<String>);

/// The body of each table that was tried, or `None` if it failed.
#[derive(Default)]
pub struct TriedTables(BTreeMap<TableKey, Option<TokenStream>>);

impl TriedTables {
    pub fn record<'t>(
        &mut self,
        tables: impl IntoIterator<Item = &'t TableTest>,
        verdicts: &[Result<Draft, String>],
    ) {
        for (table, verdict) in tables.into_iter().zip(verdicts) {
            self.0.insert(key(table), verdict.is_ok().then(|| table.draft.body.clone()));
        }
    }

    pub fn has(&self, table: &TableTest) -> bool {
        self.0.contains_key(&key(table))
    }

    /// `table` with its rows in the order in which it passed, if it did.
    pub fn as_passed(&self, mut table: TableTest) -> Option<TableTest> {
        table.draft.body = self.0.get(&key(&table))?.clone()?;
        Some(table)
    }
}

fn key(table: &TableTest) -> TableKey {
    (table.draft.home, table.draft.cfg.clone(), table.contents.clone())
}
