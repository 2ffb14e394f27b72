//! Shorter and sturdier ways to write a value, each of which the harness was seen to agree with.

use crate::api::{NodeId, Operation, OperationId, OperationKind};
use crate::types::Ty;
use mcdc_harness::Value;
use mcdc_source::has_word;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Shorthands {
    /// For each struct with a default, the fields of that, as far as a test could write them.
    pub defaults: BTreeMap<NodeId, Vec<Option<Value>>>,
    /// For each type that only wraps a private number, the function that wraps one.
    pub newtypes: BTreeMap<Ty, OperationId>,
}

impl Shorthands {
    pub const NONE: &Self = &Self { defaults: BTreeMap::new(), newtypes: BTreeMap::new() };

    /// If `operation` writes a struct with a default, the value with which each field can be left
    /// out. A field that the `conditions` name is what the test is about, so it is always written.
    pub fn omissible(
        &self,
        operation: &Operation,
        conditions: &str,
    ) -> Option<Vec<Option<&Value>>> {
        let OperationKind::Variant(variant) = &operation.kind else { return None };
        let is_named = |at: usize| {
            variant.fields[at].name.as_deref().is_some_and(|name| has_word(conditions, name))
        };
        let fields = self.defaults.get(&operation.output)?.iter().enumerate();
        Some(fields.map(|(at, value)| value.as_ref().filter(|_| !is_named(at))).collect())
    }
}

/// The number in the `Debug` text of a newtype, such as `Position(7)`.
pub fn wrapped_number(ty: &Ty, debug: &str) -> Option<i128> {
    debug.strip_prefix(ty.short_name())?.strip_prefix('(')?.strip_suffix(')')?.parse().ok()
}
