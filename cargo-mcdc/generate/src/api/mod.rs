//! Models what a test can do with a crate, as a graph of types and of operations between them.
//!
//! A function, a variant, a borrow and `unwrap` are all *operations*, which make a value from other
//! values. Each has one template, which is filled in both for the harness and for the finished
//! test, so the two cannot drift apart.

mod builders;
mod call_syntax;
mod calls;
mod closures;
mod constants;
mod endless;
mod foreign;
mod producers;
mod reading;
mod script;
mod standard;
mod statics;
mod template;

pub use calls::is_cell;
pub use closures::held_closure;
pub use endless::UNTIL_SCRIPT_ENDS;
pub use template::{AWAIT, Template, parenthesized, referent};

use crate::instances::Instances;
use crate::source::{CrateLayout, SourceLines, Speller};
use crate::stand_in::RequiredTraits;
use crate::types::{DebugInfo, Ty, Variant};
use mcdc_harness::{Float, Integer};
use mcdc_source::items::Visibility;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// Indexes [`Api::nodes`].
pub type NodeId = usize;
/// Indexes [`Api::operations`].
pub type OperationId = u32;

pub struct Api<'a> {
    pub krate: &'a CrateLayout,
    pub debug_info: DebugInfo,
    pub nodes: Vec<TypeNode>,
    pub operations: Vec<Operation>,
    /// The names of the stand-in's methods that are called for their effect.
    pub commands: BTreeSet<String>,
    objects: BTreeMap<String, Vec<(Ty, RequiredTraits)>>,
    by_type: BTreeMap<(Ty, NodeOrigin), NodeId>,
}

/// A type, with the ways to get a value of it.
pub struct TypeNode {
    pub ty: Ty,
    pub leaf: Option<LeafType>,
    pub producers: Vec<OperationId>,
    /// The methods that may change a value once it is made.
    pub steps: Vec<OperationId>,
    /// The functions that take only a borrow of a value and tell something of it, such as a getter.
    pub queries: Vec<OperationId>,
    /// For a struct that tests write out, gives its default, or panics if it has none.
    pub default: Option<OperationId>,
}

/// Keeps a returned `Option` or `Result` apart from a written one, so that no test says
/// `Some(1).unwrap()`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NodeOrigin {
    Any,
    Returned,
    /// A boxed closure for a generic parameter, where a constant one needs no box.
    Scripted,
}

/// A type whose values the search writes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeafType {
    Bool,
    Integer(Integer),
    Float(Float),
    Char,
    Text,
    Bytes,
}

#[derive(Clone)]
pub struct Operation {
    pub kind: OperationKind,
    pub template: Template,
    pub inputs: Vec<NodeId>,
    pub output: NodeId,
    pub scope: Visibility,
    /// Whether the compiler takes the types from the arguments, so that literals need a suffix.
    pub infers: bool,
    /// Whether it uses an item of the code under test that is not public.
    pub is_private: bool,
    /// Whether it is a [builder](Api::is_builder), or writes a private value for one.
    pub builds_input: bool,
    /// The paths of the traits that it needs the stand-in to implement.
    pub needs: BTreeSet<String>,
    /// Set if its first input is a tuple, of which it uses only this part.
    pub part: Option<usize>,
}

#[derive(Clone)]
pub enum OperationKind {
    Function(ApiFunction),
    /// Writes a struct, or a variant of an enum.
    Variant(Variant),
    /// Writes a tuple or an array, or calls the standard library.
    Build,
    /// Makes an `Instant` by adding a `Duration` to the test's one reading of the clock, so that
    /// the test's instants are the same distance apart on every run.
    Instant,
    /// Makes a list from any number of values of its one input type.
    List,
    Borrow {
        mutable: bool,
    },
    /// Takes the value out of what a function returned, or else the error.
    Unwrap {
        error: bool,
    },
    /// Makes a stand-in with an empty script.
    StandIn,
    /// A step that adds to a stand-in's script.
    Script,
}

/// A function of the crate under test, or of its tests.
#[derive(Clone)]
pub struct ApiFunction {
    /// As messages and the `entry-points` setting give it: `brake::Valve::open`.
    pub path: String,
    pub home: usize,
    /// Its file and lines, unless a macro made it.
    pub place: Option<SourceLines>,
    pub parameters: Vec<Option<String>>,
    /// The positions of its `&'static` parameters.
    pub statics: Vec<usize>,
    /// The parameters' types that do not depend on the arguments, so that a literal needs no suffix.
    pub fixed_types: Vec<Option<Ty>>,
    pub deprecated: bool,
    pub is_test_code: bool,
    /// Its documentation in lower case, if that speaks of a panic.
    pub on_panics: Option<String>,
    /// Whether it is meant to return never, or only with an error.
    pub is_endless: bool,
}

impl ApiFunction {
    pub fn name(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
    }
}

impl Operation {
    /// The code of this operation, applied to `operands`.
    pub fn fill(
        &self,
        api: &Api<'_>,
        speller: &Speller<'_>,
        operands: &[TokenStream],
    ) -> Option<TokenStream> {
        let mut operands = operands.to_vec();
        if let (Some(part), Some(first)) = (self.part.map(syn::Member::from), operands.first_mut())
        {
            let whole = parenthesized(referent(first).as_ref().unwrap_or(first));
            *first = match api.ty(self.inputs[0]) {
                Ty::Shared(_) => quote!(&#whole.#part),
                Ty::Mutable(_) => quote!(&mut #whole.#part),
                _ => quote!(#whole.#part),
            };
        }
        self.template.fill(speller, &operands)
    }

    pub fn function(&self) -> Option<&ApiFunction> {
        if let OperationKind::Function(function) = &self.kind { Some(function) } else { None }
    }
}

impl LeafType {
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

impl<'a> Api<'a> {
    /// `uses` tells whether a word occurs in the crate's source.
    pub fn new(
        krate: &'a CrateLayout,
        instances: &Instances<'_>,
        mut debug_info: DebugInfo,
        uses: &dyn Fn(&str) -> bool,
    ) -> Self {
        debug_info.open(|ty| krate.names.fake(ty).is_some());
        let (nodes, operations, commands, by_type) = Default::default();
        let objects = instances.objects.clone();
        let mut api = Self { krate, debug_info, nodes, operations, commands, objects, by_type };
        api.add_stand_in();
        api.add_to_script(instances.stand_ins.vocabulary());
        instances.callables.iter().for_each(|callable| api.add_function(callable, uses));
        api.add_calls_on_parts();
        api.add_projections();
        api.mark_builders();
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
        self.by_type.get(&(ty.clone(), NodeOrigin::Any)).copied()
    }

    /// The home in which an operation is compiled.
    pub fn home(&self, operation: &Operation) -> usize {
        match operation.function() {
            Some(function) => self.krate.home_for_test(function.home, &operation.scope),
            None => self.krate.home_of(&operation.scope),
        }
    }

    /// Whether `ty` mentions a type of the code under test that the crate's users cannot name.
    pub fn is_hidden(&self, ty: &Ty) -> bool {
        let names = &self.krate.names;
        let is_hidden = |part: &Ty| {
            names.fake(part).is_none() && names.scope(part.path()) != Some(Visibility::Public)
        };
        ty.walk().into_iter().any(is_hidden)
    }

    /// Whether some function of the crate returns a value of this node.
    fn is_returned(&self, node: NodeId) -> bool {
        let mut kinds = self.nodes[node].producers.iter().map(|&id| &self.operation(id).kind);
        kinds.any(|it| matches!(it, OperationKind::Function(_) | OperationKind::Unwrap { .. }))
    }

    fn node(&mut self, ty: &Ty) -> NodeId {
        self.node_from(ty, NodeOrigin::Any)
    }

    fn node_from(&mut self, ty: &Ty, origin: NodeOrigin) -> NodeId {
        let (key, id) = ((ty.clone(), origin), self.nodes.len());
        if let Some(&known) = self.by_type.get(&key) {
            return known;
        }
        self.by_type.insert(key, id);
        let (leaf, (producers, steps, queries, default)) = (LeafType::of(ty), Default::default());
        self.nodes.push(TypeNode { ty: ty.clone(), leaf, producers, steps, queries, default });
        if origin == NodeOrigin::Any && self.nodes[id].leaf.is_none() {
            self.add_producers(id);
            self.add_readers(id);
        } else if origin == NodeOrigin::Scripted {
            self.add_scripted_closure(id);
        }
        id
    }

    /// Adds an operation, unless no module can name all the types that it needs.
    fn add(
        &mut self,
        kind: OperationKind,
        template: Template,
        inputs: Vec<NodeId>,
        output: NodeId,
    ) -> Option<OperationId> {
        let needed: Vec<&Ty> =
            inputs.iter().map(|&input| self.ty(input)).chain(&template.mentions).collect();
        let mut scope = self.krate.scope_of(needed.iter().copied())?;
        let names = &self.krate.names;
        if let (OperationKind::Variant(_), Some(of_fields)) = (&kind, names.fake(self.ty(output))) {
            scope = scope.and(of_fields.clone());
        }
        let is_private = needed.into_iter().any(|ty| self.is_hidden(ty));
        let (infers, builds_input, needs, part) = Default::default();
        self.operations.push(Operation {
            kind,
            template,
            inputs,
            output,
            scope,
            infers,
            is_private,
            builds_input,
            needs,
            part,
        });
        Some(self.operations.len() as OperationId - 1)
    }
}
