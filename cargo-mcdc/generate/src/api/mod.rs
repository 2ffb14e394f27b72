//! Everything that a test can do with a crate, as operations that make values from values.
//!
//! A function, a variant, a borrow and `unwrap` are all operations. Each has one template, which
//! is filled in both for the harness and for the finished test, so the two cannot drift apart.

mod calls;
mod generics;
mod makers;
mod spelling;
mod template;
mod usage;

pub use spelling::{Speller, ident};
pub use template::{Template, referent, tight};

use super::source::{Crate, Declaration};
use super::types::{DebugInfo, Ty, Variant};
use mcdc_harness::{Float, Integer};
use mcdc_source::items::Visibility;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// The crate that the helper types belong to, as far as a [`Ty`] can tell.
pub const HELPERS: &str = "mcdc_harness::helpers";

/// Indexes [`Api::nodes`].
pub type NodeId = usize;
/// Indexes [`Api::operations`].
pub type OperationId = u32;

pub struct Api {
    pub krate: Crate,
    pub debug_info: DebugInfo,
    pub nodes: Vec<Node>,
    pub operations: Vec<Operation>,
    /// Why a function has no operation, with its file and lines.
    pub refusals: Vec<(usize, RangeInclusive<usize>, String)>,
    /// By the path of each trait.
    implementors: BTreeMap<String, BTreeSet<Ty>>,
    by_type: BTreeMap<(Ty, Origin), NodeId>,
}

/// A type, with the ways to get a value of it.
pub struct Node {
    pub ty: Ty,
    pub leaf: Option<Leaf>,
    pub makers: Vec<OperationId>,
    /// The methods that may change a value once it is made.
    pub steps: Vec<OperationId>,
}

/// `unwrap` is applied only to what a function returned, never to a `Some` written for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Any,
    Returned,
}

/// A type whose values the search writes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Bool,
    Integer(Integer),
    Float(Float),
    Char,
    Text,
    Bytes,
}

pub struct Operation {
    pub role: Role,
    pub template: Template,
    pub inputs: Vec<NodeId>,
    pub output: NodeId,
    pub scope: Visibility,
    /// Whether the compiler takes the types from the arguments, so that literals need a suffix.
    pub infers: bool,
}

pub enum Role {
    Function(Function),
    /// Writes a struct, or a variant of an enum.
    Variant(Variant),
    /// Writes a tuple or an array, or calls the standard library.
    Build,
    /// Takes any number of its one input.
    List,
    Borrow {
        mutable: bool,
    },
    /// Takes the value out of what a function returned, or else the error.
    Unwrap {
        error: bool,
    },
}

/// A function of the crate under test.
pub struct Function {
    /// As messages and the `entry-points` setting give it: `brake::Valve::open`.
    pub path: String,
    pub file: usize,
    pub lines: RangeInclusive<usize>,
    pub parameters: Vec<Option<String>>,
    /// The positions of its `&'static` parameters.
    pub statics: Vec<usize>,
    pub deprecated: bool,
}

impl Operation {
    pub fn function(&self) -> Option<&Function> {
        if let Role::Function(function) = &self.role { Some(function) } else { None }
    }
}

impl Leaf {
    pub fn of(ty: &Ty) -> Option<Self> {
        Some(match ty.path() {
            "bool" => Self::Bool,
            "char" => Self::Char,
            "f32" => Self::Float(Float::F32),
            "f64" => Self::Float(Float::F64),
            Ty::STRING => Self::Text,
            Ty::VEC if ty.parts() == [Ty::plain("u8")] => Self::Bytes,
            other => Self::Integer(Integer::named(other)?),
        })
    }
}

impl Api {
    /// `uses` tells whether a word occurs in the crate's source.
    pub fn new(
        krate: Crate,
        declarations: &[Declaration],
        debug_info: DebugInfo,
        uses: &dyn Fn(&str) -> bool,
    ) -> Self {
        let (nodes, operations, refusals, implementors, by_type) = Default::default();
        let mut api =
            Self { krate, debug_info, nodes, operations, refusals, implementors, by_type };
        api.find_implementors(declarations);
        api.add_functions(declarations, uses);
        api.add_projections();
        api
    }

    pub fn operation(&self, id: OperationId) -> &Operation {
        &self.operations[id as usize]
    }

    pub fn numbered(&self) -> impl Iterator<Item = (OperationId, &Operation)> {
        (0..).zip(&self.operations)
    }

    pub fn ty(&self, node: NodeId) -> &Ty {
        &self.nodes[node].ty
    }

    pub fn node_of(&self, ty: &Ty) -> Option<NodeId> {
        self.by_type.get(&(ty.clone(), Origin::Any)).copied()
    }

    /// The file in which an operation is compiled, and in which a test of it stands.
    pub fn home(&self, operation: &Operation) -> usize {
        operation
            .function()
            .map_or_else(|| self.krate.home_of(&operation.scope), |function| function.file)
    }

    /// From where `ty` can be written, if from anywhere.
    pub fn scope_of(&self, ty: &Ty) -> Option<Visibility> {
        ty.walk().into_iter().try_fold(Visibility::Public, |scope, part| match part {
            Ty::Named(path, _) | Ty::Dyn(path) => Some(scope.and(self.krate.names.scope(path)?)),
            Ty::Unwritable(_) => None,
            _ => Some(scope),
        })
    }

    fn node(&mut self, ty: &Ty) -> NodeId {
        self.node_from(ty, Origin::Any)
    }

    fn node_from(&mut self, ty: &Ty, origin: Origin) -> NodeId {
        let (key, id) = ((ty.clone(), origin), self.nodes.len());
        if let Some(&known) = self.by_type.get(&key) {
            return known;
        }
        self.by_type.insert(key, id);
        let (makers, steps) = Default::default();
        self.nodes.push(Node { ty: ty.clone(), leaf: Leaf::of(ty), makers, steps });
        if origin == Origin::Any && self.nodes[id].leaf.is_none() {
            self.add_makers(id);
        }
        id
    }

    /// Adds nothing if a type that it needs cannot be written.
    fn add(
        &mut self,
        role: Role,
        template: Template,
        inputs: Vec<NodeId>,
        output: NodeId,
    ) -> Option<OperationId> {
        let mut needed = inputs.iter().map(|&input| self.ty(input)).chain(&template.mentions);
        let scope =
            needed.try_fold(Visibility::Public, |scope, ty| Some(scope.and(self.scope_of(ty)?)))?;
        self.operations.push(Operation { role, template, inputs, output, scope, infers: false });
        Some(self.operations.len() as OperationId - 1)
    }
}
