//! Runs a function on unknown inputs, to learn each condition as a term over them.
//!
//! The model over-approximates: whatever the code can do, the terms allow. Anything that it
//! cannot follow is a fresh unknown, and each place that may have changed is forgotten.

mod calls;
mod compare;
mod expression;
mod flow;
mod integers;
mod macros;
mod methods;
mod path;
mod patterns;
mod places;
mod source;
mod values;

pub use macros::matches_arguments;
pub use path::{Fact, FactId, Facts};
pub use source::{span, text, text_of};
pub use values::{ObjectId, Objects, Origin, Part, Root, Shape, Value};

use super::bits::{Term, Terms};
use super::items::{Id, Items, ScopeId, Ty};
use mcdc_syntax::site::Extent;
use places::{Place, Variable};
use rustc_hash::FxHashMap;
use values::Access;

/// What is known of one condition.
#[derive(Clone, Debug)]
pub struct Reading {
    pub value: Term,
    /// Whether evaluating it completes, and does not panic.
    pub defined: Term,
    /// The last thing that is known to hold before it.
    pub path: Option<FactId>,
    /// The constants and the computed variables that it reads.
    pub fixed: Vec<String>,
}

/// A constant that a variable is compared with.
pub struct Landmark {
    pub variable: Term,
    pub bits: u128,
    pub name: String,
}

/// The value of each `cfg!` of a file, in the build that was measured.
pub type Configuration = FxHashMap<Extent, bool>;

#[derive(Default)]
pub struct Model {
    pub readings: FxHashMap<Extent, Reading>,
    /// Each pattern and each alternative in one, read as a single condition.
    pub alternatives: FxHashMap<Extent, Reading>,
    pub facts: Facts,
    pub objects: Objects,
    pub landmarks: Vec<Landmark>,
}

struct Walker<'a> {
    items: &'a Items,
    terms: &'a mut Terms,
    model: Model,
    function: Option<Id>,
    configuration: Option<&'a Configuration>,
    scope: ScopeId,
    variables: Vec<Variable>,
    /// Every place that may have changed, in order.
    changed: Vec<Place>,
    path: Option<FactId>,
    /// Whether control cannot reach this point of the current branch.
    diverged: bool,
    /// How many ways out of a loop have been met.
    breaks: usize,
    /// How many fields of unknown types have been read.
    glimpses: usize,
    /// That the tests of the current pattern have held up to here.
    matched_so_far: Term,
    /// Whether this walk is only to learn what a loop changes.
    rehearsing: bool,
    /// The constants met so far. One that is still being worked out has no value.
    constants: FxHashMap<Id, Option<Value>>,
    fixed: Vec<String>,
}

impl Model {
    pub fn of_function(
        items: &Items,
        terms: &mut Terms,
        id: Id,
        configuration: Option<&Configuration>,
    ) -> Self {
        let mut walker = Walker::new(items, terms, items.get(id).scope);
        if let Some(function) = items.function(id) {
            (walker.function, walker.configuration) = (Some(id), configuration);
            function.signature.inputs.iter().for_each(|input| walker.parameter(input));
            walker.block(&function.block);
        }
        walker.model
    }

    /// Reads each of `conditions` on its own. An input is an identifier, a label and a type.
    pub fn of_conditions(
        items: &Items,
        terms: &mut Terms,
        scope: ScopeId,
        inputs: Vec<(String, String, Ty)>,
        conditions: &[syn::Expr],
    ) -> (Self, Vec<Reading>) {
        let mut walker = Walker::new(items, terms, scope);
        for (name, label, ty) in inputs {
            let value = walker.unknown(ty, Root::Input(label)).with(Access::Shared);
            walker.variables.push(Variable::new(name, value, false));
        }
        let read = |condition| {
            walker.path = None;
            walker.reading(|walker| walker.test(condition))
        };
        let readings = conditions.iter().map(read).collect();
        (walker.model, readings)
    }
}

impl<'a> Walker<'a> {
    fn new(items: &'a Items, terms: &'a mut Terms, scope: ScopeId) -> Self {
        Self {
            items,
            terms,
            model: Model::default(),
            function: None,
            configuration: None,
            scope,
            variables: Vec::new(),
            changed: Vec::new(),
            path: None,
            diverged: false,
            breaks: 0,
            glimpses: 0,
            matched_so_far: Terms::TRUE,
            rehearsing: false,
            constants: FxHashMap::default(),
            fixed: Vec::new(),
        }
    }

    fn parameter(&mut self, input: &syn::FnArg) {
        match input {
            syn::FnArg::Typed(typed) => {
                let (ty, access) = self.declared(&typed.ty);
                let name = match &*typed.pat {
                    syn::Pat::Ident(plain) => plain.ident.to_string(),
                    other => source::text_of(other),
                };
                let value = self.unknown(ty, Root::Input(name)).with(access);
                self.bind(&typed.pat, value);
            }
            syn::FnArg::Receiver(receiver) => {
                let own = self.items.self_type(self.scope);
                let (ty, access) = match &receiver.kind {
                    syn::ReceiverKind::Value => (own, Access::Owned),
                    syn::ReceiverKind::Reference(.., None) => (own, Access::Shared),
                    syn::ReceiverKind::Reference(..) => (own, Access::Exclusive),
                    syn::ReceiverKind::Typed(_, ty) => self.declared(ty),
                    _ => (Ty::Unknown, Access::Exclusive),
                };
                let value = self.unknown(ty, Root::Input("self".into())).with(access);
                let mutable = receiver.mutability.is_some();
                self.variables.push(Variable::new("self".into(), value, mutable));
            }
        }
    }

    /// The type of a variable that is declared so.
    fn declared(&self, ty: &syn::Type) -> (Ty, Access) {
        match ty {
            syn::Type::Reference(reference) => {
                let access = reference.mutability.map_or(Access::Shared, |_| Access::Exclusive);
                (self.items.type_of(self.scope, &reference.elem), access)
            }
            _ => (self.items.type_of(self.scope, ty), Access::Owned),
        }
    }

    fn reading(&mut self, evaluate: impl FnOnce(&mut Self) -> Term) -> Reading {
        let (path, named) = (self.path, self.fixed.len());
        let value = evaluate(self);
        self.reading_since(path, named, value)
    }

    fn reading_since(&mut self, path: Option<FactId>, named: usize, value: Term) -> Reading {
        let needs = self.model.facts.between(path, self.path);
        let defined = self.terms.all(needs.iter().map(|fact| fact.term));
        Reading { value, defined, path, fixed: self.fixed[named..].to_vec() }
    }

    /// Files a reading where a decision can find it.
    fn note(&mut self, span: proc_macro2::Span, reading: Reading) {
        if !self.rehearsing {
            self.model.readings.insert(Extent::of(span), reading);
        }
    }
}
