//! Remembers the answers about names and types that an execution asks for again and again.

use super::ty::{SureMeaning, SymType};
use mcdc_source::items::{DefId, Namespace, ScopeId, Visibility};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, hash::Hash, rc::Rc};

#[derive(Default)]
pub(super) struct TypeCache {
    /// By the struct or the enum, and the address of the field's syntax there.
    pub fields: Memo<(DefId, *const syn::Field), SymType>,
    pub fields_by_name: Memo<DefId, Rc<FxHashMap<String, DeclaredField>>>,
    pub declared: Memo<DefId, SymType>,
    pub plain: Memo<SymType, bool>,
    pub meanings: Memo<(ScopeId, Vec<String>, Namespace), SureMeaning>,
    pub named_types: Memo<(ScopeId, Vec<String>), SymType>,
    pub own_types: Memo<ScopeId, SymType>,
    pub results: Memo<DefId, SymType>,
    pub capacity_positions: Memo<DefId, Option<usize>>,
}

pub(super) struct DeclaredField {
    pub ty: SymType,
    /// Where its name is sure to mean it. Elsewhere that may be a field of the `Deref` target.
    pub sure_within: Visibility,
    pub details: FieldDetails,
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
