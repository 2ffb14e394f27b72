//! Runs a function on unknown inputs, to learn each condition as a term over them.
//!
//! The model over-approximates: whatever the code can do, the terms allow. Anything that it
//! cannot follow is a fresh unknown, and each place that may have changed is forgotten. That
//! holds for a [wary](Stance::Wary) walk, which is the only one that proves anything.

mod arguments;
mod calls;
mod compare;
mod escapes;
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

pub use arguments::matches_arguments;
pub use path::{Fact, FactId, Facts};
pub use source::{span, text, text_of};
pub use values::{Label, ObjectId, Objects, Origin, Part, Root, Shape, Value};

use super::bits::{Term, Terms};
use super::program::{Program, Ty};
use mcdc_source::Extent;
use mcdc_source::items::{Id, ScopeId};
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

/// How a walk takes what code can do, but hardly ever does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// It does not happen. That leaves more inputs to name, and so suits advice.
    Likely,
    /// A pointer may outlive its borrow, another crate's macro may hide a variable or take the name
    /// of a standard one, and its trait may take the name of a method.
    Wary,
}

/// What one walk found, by where it is written.
#[derive(Default)]
pub struct Readings {
    pub conditions: FxHashMap<Extent, Reading>,
    /// Each pattern and each alternative in one, read as a single condition.
    pub alternatives: FxHashMap<Extent, Reading>,
}

/// What the readings of one function refer to.
#[derive(Default)]
pub struct Model {
    pub facts: Facts,
    pub objects: Objects,
    pub landmarks: Vec<Landmark>,
    /// All walks have the same, so that one test can serve the readings of several.
    parameters: Vec<Value>,
}

struct Walker<'a> {
    program: &'a Program,
    terms: &'a mut Terms,
    model: &'a mut Model,
    readings: Readings,
    stance: Stance,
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
    /// How many values have been met that may have a destructor.
    held: usize,
    /// Whether another crate's trait may be in each scope that has been asked about.
    foreign_traits: FxHashMap<ScopeId, bool>,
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
    pub fn read_function(
        &mut self,
        program: &Program,
        terms: &mut Terms,
        id: Id,
        configuration: Option<&Configuration>,
        stance: Stance,
    ) -> Readings {
        let mut walker = Walker::new(program, terms, self, program.items.get(id).scope, stance);
        if let Some((function, code)) = program.items.function(id).zip(program.code(id)) {
            (walker.function, walker.configuration) = (Some(id), configuration);
            function
                .signature
                .inputs
                .iter()
                .enumerate()
                .for_each(|(k, one)| walker.parameter(k, one));
            walker.block(&code.block);
        }
        walker.readings
    }

    /// Reads each of `conditions` on its own. An input is an identifier, a label and a type.
    pub fn of_conditions(
        program: &Program,
        terms: &mut Terms,
        scope: ScopeId,
        inputs: Vec<(String, String, Ty)>,
        conditions: &[syn::Expr],
    ) -> (Self, Vec<Reading>) {
        let mut model = Self::default();
        let mut walker = Walker::new(program, terms, &mut model, scope, Stance::Likely);
        for (name, label, ty) in inputs {
            let value = walker.unknown(ty, Root::Input(label)).with(Access::Shared);
            walker.variables.push(Variable::new(name, value, false));
        }
        let read = |condition| {
            walker.path = None;
            walker.reading(|walker| walker.test(condition))
        };
        let readings = conditions.iter().map(read).collect();
        (model, readings)
    }
}

impl<'a> Walker<'a> {
    fn new(
        program: &'a Program,
        terms: &'a mut Terms,
        model: &'a mut Model,
        scope: ScopeId,
        stance: Stance,
    ) -> Self {
        Self {
            program,
            terms,
            model,
            readings: Readings::default(),
            stance,
            function: None,
            configuration: None,
            scope,
            variables: Vec::new(),
            changed: Vec::new(),
            path: None,
            diverged: false,
            breaks: 0,
            held: 0,
            foreign_traits: FxHashMap::default(),
            glimpses: 0,
            matched_so_far: Terms::TRUE,
            rehearsing: false,
            constants: FxHashMap::default(),
            fixed: Vec::new(),
        }
    }

    fn parameter(&mut self, position: usize, input: &syn::FnArg) {
        match input {
            syn::FnArg::Typed(typed) => {
                let (ty, access) = self.declared(&typed.ty);
                let name = match &*typed.pat {
                    syn::Pat::Ident(plain) => plain.ident.to_string(),
                    other => source::text_of(other),
                };
                let value = self.input(position, ty, name).with(access);
                self.bind(&typed.pat, value);
            }
            syn::FnArg::Receiver(receiver) => {
                let own = self.program.self_type(self.scope);
                let (ty, access) = match &receiver.kind {
                    syn::ReceiverKind::Value => (own, Access::Owned),
                    syn::ReceiverKind::Reference(.., None) => (own, Access::Shared),
                    syn::ReceiverKind::Reference(..) => (own, Access::Exclusive),
                    syn::ReceiverKind::Typed(_, ty) => self.declared(ty),
                    _ => (Ty::Unknown, Access::Exclusive),
                };
                let value = self.input(position, ty, "self".into()).with(access);
                let mutable = receiver.mutability.is_some();
                self.variables.push(Variable::new("self".into(), value, mutable));
            }
        }
    }

    fn input(&mut self, position: usize, ty: Ty, name: String) -> Value {
        if position == self.model.parameters.len() {
            let value = self.unknown(ty, Root::Input(name));
            self.model.parameters.push(value);
        }
        self.model.parameters[position]
    }

    /// The type of a variable that is declared so.
    fn declared(&self, ty: &syn::Type) -> (Ty, Access) {
        match ty {
            syn::Type::Reference(reference) => {
                let access = reference.mutability.map_or(Access::Shared, |_| Access::Exclusive);
                (self.program.type_of(self.scope, &reference.elem), access)
            }
            _ => (self.program.type_of(self.scope, ty), Access::Owned),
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
            self.readings.conditions.insert(Extent::of(span), reading);
        }
    }
}
