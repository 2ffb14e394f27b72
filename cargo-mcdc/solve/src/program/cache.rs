//! Remembers the answers about types that an execution asks for again and again.

use super::ty::SymType;
use mcdc_source::items::{DefId, ScopeId};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, hash::Hash};

#[derive(Default)]
pub(super) struct TypeCache {
    /// By the struct or the enum, and the address of the field's syntax there.
    pub fields: Memo<(DefId, *const syn::Field), SymType>,
    pub field_details: Memo<(DefId, String), FieldDetails>,
    pub own_types: Memo<ScopeId, SymType>,
    pub results: Memo<DefId, SymType>,
    pub capacity_positions: Memo<DefId, Option<usize>>,
}

/// What a field's declaration says beyond its [`SymType`].
#[derive(Clone, Default)]
pub struct FieldDetails {
    /// The struct that it is a `&mut` to.
    pub borrowed: Option<SymType>,
    pub capacity: Option<CapacityArgument>,
}

/// The argument for a struct's first `const` parameter of type `usize`.
#[derive(Clone, Copy)]
pub enum CapacityArgument {
    Literal(u128),
    Constant(DefId),
    /// A generic parameter of the code in which the type is written.
    Parameter(DefId),
}

pub(super) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            self.0.borrow_mut().insert(key, value.clone());
            value
        })
    }
}
