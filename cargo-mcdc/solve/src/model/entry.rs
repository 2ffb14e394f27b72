//! Starts a symbolic execution, of a whole function or of lone conditions, and records its results.

use super::activation::{Activation, SymbolicCondition};
use super::facts::FactId;
use super::source;
use super::state::{Assumptions, CfgValues, FunctionModel, Interpreter};
use super::value::{Root, SymValue, ValueAccess};
use super::variable::SymVariable;
use crate::bits::{Term, Terms};
use crate::program::{ParsedProgram, SymType};
use mcdc_source::Extent;
use mcdc_source::items::{DefId, ScopeId};
use rustc_hash::FxHashMap;

impl FunctionModel {
    pub fn read_function(
        &mut self,
        program: &ParsedProgram,
        terms: &mut Terms,
        id: DefId,
        cfg_values: Option<&CfgValues>,
        assumptions: Assumptions,
    ) -> Activation {
        let mut interpreter =
            Interpreter::new(program, terms, self, program.items.get(id).scope, assumptions);
        if let Some((function, code)) = program.items.function(id).zip(program.code(id)) {
            (interpreter.function, interpreter.cfg_values) = (Some(id), cfg_values);
            function
                .signature
                .inputs
                .iter()
                .enumerate()
                .for_each(|(k, one)| interpreter.parameter(k, one));
            interpreter.block(&code.block);
        }
        interpreter.recorded
    }

    /// Reads each of `conditions` on its own. An input is an identifier, a label and a type.
    pub fn of_conditions(
        program: &ParsedProgram,
        terms: &mut Terms,
        scope: ScopeId,
        inputs: Vec<(String, String, SymType)>,
        conditions: &[syn::Expr],
    ) -> (Self, Vec<SymbolicCondition>) {
        let mut model = Self::default();
        let mut interpreter =
            Interpreter::new(program, terms, &mut model, scope, Assumptions::Optimistic);
        for (name, label, ty) in inputs {
            let value = interpreter.unknown(ty, Root::Input(label)).with(ValueAccess::Shared);
            interpreter.variables.push(SymVariable::new(name, value, false));
        }
        let read = |condition| {
            interpreter.path = None;
            interpreter.symbolic_condition(|interpreter| interpreter.boolean_test(condition))
        };
        let recorded = conditions.iter().map(read).collect();
        (model, recorded)
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(
        program: &'a ParsedProgram,
        terms: &'a mut Terms,
        model: &'a mut FunctionModel,
        scope: ScopeId,
        assumptions: Assumptions,
    ) -> Self {
        Self {
            program,
            terms,
            model,
            recorded: Activation::default(),
            assumptions,
            function: None,
            cfg_values: None,
            scope,
            variables: Vec::new(),
            changed: Vec::new(),
            path: None,
            diverged: false,
            breaks: 0,
            returns: 0,
            droppables: 0,
            unfollowed: 0,
            foreign_traits: FxHashMap::default(),
            unknown_fields_read: 0,
            matched_so_far: Terms::TRUE,
            is_dry_run: false,
            only_learns_changes: false,
            constants: FxHashMap::default(),
            fixed: Vec::new(),
            frame: None,
            fuel: 0,
        }
    }

    pub(super) fn parameter(&mut self, position: usize, input: &syn::FnArg) {
        let name = match input {
            syn::FnArg::Receiver(_) => "self".into(),
            syn::FnArg::Typed(typed) => match &*typed.pat {
                syn::Pat::Ident(plain) => plain.ident.to_string(),
                other => source::text_of(other),
            },
        };
        let (ty, access) = self.declared_parameter(self.scope, input);
        let value = self.input(position, ty, name).with(access);
        self.bind_parameter(input, value);
    }

    pub(super) fn bind_parameter(&mut self, input: &syn::FnArg, value: SymValue) {
        match input {
            syn::FnArg::Typed(typed) => _ = self.bind(&typed.pat, value),
            syn::FnArg::Receiver(receiver) => {
                let mutable = receiver.mutability.is_some();
                self.variables.push(SymVariable::new("self".into(), value, mutable));
            }
        }
    }

    pub(super) fn declared_parameter(
        &self,
        scope: ScopeId,
        input: &syn::FnArg,
    ) -> (SymType, ValueAccess) {
        let receiver = match input {
            syn::FnArg::Typed(typed) => return self.declared(scope, &typed.ty),
            syn::FnArg::Receiver(receiver) => receiver,
        };
        let own = self.program.self_type(scope);
        match &receiver.kind {
            syn::ReceiverKind::Value => (own, ValueAccess::Owned),
            syn::ReceiverKind::Reference(.., None) => (own, ValueAccess::Shared),
            syn::ReceiverKind::Reference(..) => (own, ValueAccess::Exclusive),
            syn::ReceiverKind::Typed(_, ty) => self.declared(scope, ty),
            _ => (SymType::Unknown, ValueAccess::Exclusive),
        }
    }

    fn input(&mut self, position: usize, ty: SymType, name: String) -> SymValue {
        if position == self.model.parameters.len() {
            let value = self.unknown(ty, Root::Input(name));
            self.model.parameters.push(value);
        }
        self.model.parameters[position]
    }

    /// The type and the access of a variable that is declared as `ty`.
    pub(super) fn declared(&self, scope: ScopeId, ty: &syn::Type) -> (SymType, ValueAccess) {
        match ty {
            syn::Type::Reference(reference) => {
                let access =
                    reference.mutability.map_or(ValueAccess::Shared, |_| ValueAccess::Exclusive);
                (self.program.type_of(scope, &reference.elem), access)
            }
            _ => (self.program.type_of(scope, ty), ValueAccess::Owned),
        }
    }

    pub(super) fn symbolic_condition(
        &mut self,
        evaluate: impl FnOnce(&mut Self) -> Term,
    ) -> SymbolicCondition {
        let (path, named) = (self.path, self.fixed.len());
        let unfollowed = self.unfollowed;
        let value = evaluate(self);
        SymbolicCondition {
            is_followed: self.unfollowed == unfollowed,
            ..self.condition_since(path, named, value)
        }
    }

    pub(super) fn condition_since(
        &mut self,
        path: Option<FactId>,
        named: usize,
        value: Term,
    ) -> SymbolicCondition {
        let needs = self.model.facts.between(path, self.path);
        let defined = self.terms.all(needs.iter().map(|fact| fact.term));
        SymbolicCondition {
            value,
            defined,
            path,
            is_followed: false,
            fixed: self.fixed[named..].to_vec(),
        }
    }

    /// Evaluates and records an expression that is a condition only under `--strict`.
    pub(super) fn evaluate_and_record(
        &mut self,
        span: proc_macro2::Span,
        evaluate: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        let symbolic = self.symbolic_condition(evaluate);
        let value = symbolic.value;
        self.record(span, symbolic);
        value
    }

    /// Records a condition by its extent, where its decision will look for it.
    pub(super) fn record(&mut self, span: proc_macro2::Span, symbolic: SymbolicCondition) {
        if !self.is_dry_run {
            self.recorded.conditions.insert(Extent::of(span), symbolic);
        }
    }
}
