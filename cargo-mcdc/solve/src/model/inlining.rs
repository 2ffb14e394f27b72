//! Follows a call into the crate's own function, by executing its body on the arguments.
//!
//! A `&mut` argument is copied in, and what the callee changed is copied out. That is exact, since
//! nobody else can use the place meanwhile. If the callee lets the borrow go further, as by
//! returning it, the place already has an unknown value when it is copied out.

use super::activation::{Activation, Append, CallFrame, CallTarget, FunctionExit, TraitCall};
use super::places::ChangePoint;
use super::value::{EscapedPlaces, ValueAccess};
use super::variable::{Change, SymVariable, VariablePlace};
use super::{Assumptions, FunctionModel, Interpreter, SymValue};
use crate::bits::{Term, Terms};
use crate::program::{ParsedProgram, SymType};
use mcdc_source::Extent;
use mcdc_source::items::DefId;
use mcdc_source::tokens::unraw;
use proc_macro2::Span;
use syn::{Expr, FnArg, Pat, ReceiverKind};

const MAX_CALL_DEPTH: usize = 10;
/// How many expressions one execution evaluates before it follows no more calls.
const FUEL: usize = 25_000;
/// The last of the fuel is kept for calls that use their caller's state. If one of those is not
/// followed, that state is lost, and not just a result.
const RESERVED_FUEL: usize = 10_000;

/// What a call gives to one parameter.
struct Argument {
    value: SymValue,
    /// The place that it borrows mutably, if what the callee does to that can be copied out.
    place: Option<VariablePlace>,
    escaped: EscapedPlaces,
}

impl FunctionModel {
    /// Executes a function and its callees. Also gives the constraint under which it returns `None`
    /// or `Err`, if its type has those, and what it does if it is a `write_str`.
    pub fn read_with_callees(
        &mut self,
        program: &ParsedProgram,
        terms: &mut Terms,
        id: DefId,
    ) -> (Activation, Option<Term>, Option<Append>) {
        let scope = program.items.get(id).scope;
        let mut this = Interpreter::new(program, terms, self, scope, Assumptions::Conservative);
        this.fuel = FUEL;
        this.enter(id, Vec::new(), program.result_type(id));
        let inputs = program.items.function(id).into_iter().flat_map(|it| &it.signature.inputs);
        inputs.enumerate().for_each(|(position, input)| this.parameter(position, input));
        let (result, parameters) = this.run_body(id);
        let (ty, returns) = (this.type_of(result), this.path_since(None));
        let fails = matches!(ty, SymType::Option(_) | SymType::Result(..)).then(|| {
            let failure = this.is_variant(result, &ty, 0);
            this.terms.and(returns, failure)
        });
        let append = this.own_append(id, returns, result, &parameters);
        (this.recorded, fails, append)
    }
}

impl Interpreter<'_> {
    pub(super) fn follows_calls(&self) -> bool {
        self.frame.is_some()
    }

    pub(super) fn record_call(&mut self, name: &syn::Ident, target: CallTarget) {
        if self.follows_calls() && !self.is_dry_run {
            self.recorded.calls.push((Extent::of(name.span()), target));
        }
    }

    /// Evaluates the `arguments` and executes the function, or does neither. For a method call, the
    /// first argument is the receiver, which has been evaluated already.
    pub(super) fn follow(
        &mut self,
        (id, name): (DefId, &syn::Ident),
        receiver: Option<SymValue>,
        arguments: &[&Expr],
        span: Span,
    ) -> Option<SymValue> {
        let inputs = &self.program.items.function(id)?.signature.inputs;
        let is_outermost = self.frame.as_ref().is_some_and(|it| it.stack.len() == 1);
        let is_skipped = is_outermost && self.model.skipped_callees.contains(&id);
        if inputs.len() != arguments.len() || is_skipped || !self.can_enter(id) {
            self.record_call(name, CallTarget::NotFollowed(id));
            return None;
        }
        let arguments = self.pass(id, receiver, arguments, span);
        let (result, target) = self.execute(id, &arguments, self.program.result_type(id));
        self.record_call(name, target);
        Some(result)
    }

    /// The `ty` that a method gives, which the compiler calls on `&receiver` where no call is written.
    pub(super) fn follow_implicit(
        &mut self,
        id: DefId,
        receiver: SymValue,
        ty: SymType,
    ) -> Option<SymValue> {
        let value = receiver.with(ValueAccess::Shared);
        let argument = Argument { value, place: None, escaped: EscapedPlaces::default() };
        self.can_enter(id).then(|| self.execute(id, &[argument], ty).0)
    }

    fn can_enter(&self, id: DefId) -> bool {
        let receiver = self.program.items.function(id).and_then(|it| it.signature.receiver());
        let has_room = |it: &CallFrame| !it.stack.contains(&id) && it.stack.len() <= MAX_CALL_DEPTH;
        self.frame.as_ref().is_some_and(has_room)
            && self.fuel > 0
            && ((self.fuel > RESERVED_FUEL && !self.only_learns_changes) || self.uses_state(id))
            && !receiver.is_some_and(|it| matches!(it.kind, ReceiverKind::Typed(..)))
            && !self.has_pointers()
            && self.program.can_follow(self.scope, id)
    }

    /// Whether the function borrows a struct, or mutably borrows anything else of a known type.
    fn uses_state(&self, id: DefId) -> bool {
        let mut inputs =
            self.program.items.function(id).into_iter().flat_map(|it| &it.signature.inputs);
        inputs.any(|input| match self.declared_parameter(self.program.items.get(id).scope, input) {
            (ty, ValueAccess::Exclusive) => ty != SymType::Unknown,
            (ty, access) => access == ValueAccess::Shared && matches!(ty, SymType::Struct(_)),
        })
    }

    fn execute(
        &mut self,
        id: DefId,
        arguments: &[Argument],
        result: SymType,
    ) -> (SymValue, CallTarget) {
        let (program, scope) = (self.program, self.program.items.get(id).scope);
        let stack = self.frame.as_ref().map_or(Vec::new(), |frame| frame.stack.clone());
        let inputs = program.items.function(id).into_iter().flat_map(|it| &it.signature.inputs);
        let mut callee = Interpreter::new(program, self.terms, self.model, scope, self.assumptions);
        (callee.path, callee.fuel) = (self.path, self.fuel);
        callee.unknown_fields_read = self.unknown_fields_read;
        callee.foreign_traits = std::mem::take(&mut self.foreign_traits);
        callee.only_learns_changes = self.only_learns_changes;
        callee.enter(id, stack, result);
        let variables = Vec::from_iter(
            inputs.zip(arguments).map(|(input, argument)| callee.receive(input, argument)),
        );
        let (result, parameters) = callee.run_body(id);
        let Interpreter { recorded, changed, variables: finished, diverged, .. } = callee;
        (self.path, self.fuel) = (callee.path, callee.fuel);
        (self.unknown_fields_read, self.foreign_traits) =
            (callee.unknown_fields_read, callee.foreign_traits);

        for (argument, variable) in arguments.iter().zip(variables) {
            let Some(place) = &argument.place else { continue };
            let changed =
                changed.iter().filter_map(Change::place).filter(|it| it.variable == variable);
            self.copy_out(place, parameters[variable], changed.map(|it| &it.fields).collect());
            finished[variable].escaped.iter().for_each(|fields| self.escape(&place.inner(fields)));
        }
        self.invalidate_escaped();
        self.note_droppable(result);
        self.diverged |= diverged;
        (result, CallTarget::Followed { function: id, activation: recorded })
    }

    /// Evaluates the arguments of a call, as the parameters of `callee` take them.
    fn pass(
        &mut self,
        callee: DefId,
        receiver: Option<SymValue>,
        written: &[&Expr],
        span: Span,
    ) -> Vec<Argument> {
        let (program, changes) = (self.program, self.changed.len());
        let inputs = program.items.function(callee).into_iter().flat_map(|it| &it.signature.inputs);
        let mut passed = Vec::new();
        for (position, (input, &written)) in inputs.zip(written).enumerate() {
            let (ty, access) = self.declared_parameter(program.items.get(callee).scope, input);
            let receiver = receiver.filter(|_| position == 0);
            let place = match receiver {
                _ if access != ValueAccess::Exclusive || fixed_name(input).is_none() => None,
                Some(_) => self.whole_place(written),
                None => self.mutably_borrowed(written),
            };
            let place = place.filter(|it| ty != SymType::Unknown && self.type_at(it) == ty);
            let value = match (&place, receiver) {
                (Some(place), _) => self.contents(place).0,
                (None, Some(receiver)) => receiver,
                (None, None) if access == ValueAccess::Shared => {
                    let value = self.peek(written);
                    self.coerced_to_slice(value, &ty)
                }
                (None, None) => self.expression(written),
            };
            passed.push((value, place, ty, access, self.changed.len()));
        }
        let last_change = self.changed.len();
        self.invalidate_since(changes, ChangePoint::After(span));
        let mut arguments = Vec::new();
        for (position, (value, place, ty, access, read_at)) in passed.into_iter().enumerate() {
            let written = written[position];
            if let Some(place) = place {
                let (value, escaped) = (self.contents(&place).0, self.escaped_within(&place));
                arguments.push(Argument { value: value.with(access), place: Some(place), escaped });
                continue;
            }
            // A later argument may have written to it through a pointer.
            let is_stale =
                read_at != last_change && self.may_share_escaped(value.with(access), written);
            match access {
                ValueAccess::Shared => self.borrow_shared(written),
                ValueAccess::Exclusive if position == 0 && receiver.is_some() => {
                    self.borrow_mutably(written, &[])
                }
                _ => {}
            }
            let value = match is_stale {
                true => self.opaque(ty, &[value]).with(access),
                false => self.across_call(value, &ty).with(access),
            };
            let has_escaped =
                access != ValueAccess::Shared && self.may_share_escaped(value, written);
            let escaped = EscapedPlaces::from_iter(has_escaped.then(Vec::new));
            arguments.push(Argument { value, place: None, escaped });
        }
        arguments
    }

    /// `value` as an argument or a result of type `ty`. An unknown type may hide any coercion.
    fn across_call(&mut self, value: SymValue, ty: &SymType) -> SymValue {
        match ty {
            SymType::Unknown => self.opaque(SymType::Unknown, &[value]),
            _ => self.coerce(value, ty).with(ValueAccess::Owned),
        }
    }

    fn enter(&mut self, id: DefId, mut stack: Vec<DefId>, result: SymType) {
        stack.push(id);
        self.frame = Some(CallFrame {
            stack,
            result,
            start: self.path,
            parameters: 0,
            exits: Vec::new(),
            closures: 0,
            observed: Vec::new(),
        });
        self.function = Some(id);
    }

    /// Declares a parameter, and returns the index of its first variable.
    fn receive(&mut self, input: &FnArg, argument: &Argument) -> usize {
        let first = self.variables.len();
        match (input, fixed_name(input)) {
            (_, Some(name)) if argument.place.is_some() => {
                self.variables.push(SymVariable::new(name, argument.value, false))
            }
            _ => self.bind_parameter(input, argument.value),
        }
        self.variables[first..].iter_mut().for_each(|it| it.escaped = argument.escaped.clone());
        first
    }

    /// Returns the result and the final values of the parameters, by whichever exit is taken.
    fn run_body(&mut self, id: DefId) -> (SymValue, Vec<SymValue>) {
        let (program, parameters) = (self.program, self.variables.len());
        self.frame.iter_mut().for_each(|frame| frame.parameters = parameters);
        self.bind_own_capacity(id);
        let value = match program.code(id) {
            Some(code) => self.block(&code.block),
            None => self.opaque(SymType::Unknown, &[]),
        };
        self.exit(Terms::TRUE, Some(value));
        let Some(CallFrame { start, mut exits, .. }) = self.frame.take() else { unreachable!() };
        (self.path, self.diverged) = (start, false);
        let Some(mut all) = exits.pop() else {
            return (self.diverge(), self.variables.iter().map(|it| it.value).collect());
        };
        // The paths may overlap, since one that leaves a loop stands for any iteration.
        while let Some(exit) = exits.pop() {
            let is_taken = self.terms.variable(1);
            all.path = self.terms.select(is_taken, exit.path, all.path);
            all.result = self.merge(is_taken, exit.result, all.result);
            for (merged, value) in all.parameters.iter_mut().zip(exit.parameters) {
                *merged = self.merge(is_taken, value, *merged);
            }
        }
        self.require(all.path);
        (all.result, all.parameters)
    }

    /// The function returns here if `test` holds. With no `value`, it may return anything.
    pub(super) fn exit(&mut self, test: Term, value: Option<SymValue>) {
        let Some(frame) = self.frame.as_ref().filter(|_| !self.is_dry_run) else { return };
        let (ty, count, start) = (frame.result.clone(), frame.parameters, frame.start);
        let value = value.map(|value| self.coerced_to_slice(value, &ty));
        let reached = self.path_since(start);
        let path = self.terms.and(reached, test);
        if path == Terms::FALSE {
            return;
        }
        let result = match value {
            Some(value) => self.across_call(value, &ty),
            None => self.opaque(ty, &[]),
        };
        let parameters = self.variables.iter().take(count).map(|it| it.value).collect();
        if let Some(frame) = &mut self.frame {
            frame.exits.push(FunctionExit { path, result, parameters });
        }
    }

    /// A `?` returns `None` or an `Err` unless it `goes_on`.
    pub(super) fn exit_unless(&mut self, goes_on: Term) {
        let Some(ty) = self.frame.as_ref().map(|frame| frame.result.clone()) else { return };
        let is_known = matches!(ty, SymType::Option(_) | SymType::Result(..));
        let (leaves, failure) =
            (self.terms.not(goes_on), is_known.then(|| self.variant(ty, 0, Vec::new())));
        self.exit(leaves, failure);
    }

    /// Walks a closure or a future, in which `return` and `?` do not leave the function.
    pub(super) fn without_exits(&mut self, walk: impl FnOnce(&mut Self)) {
        let exits = self.frame.as_ref().map_or(0, |frame| frame.exits.len());
        self.frame.iter_mut().for_each(|frame| frame.closures += 1);
        walk(self);
        if let Some(frame) = &mut self.frame {
            frame.closures -= 1;
            frame.exits.truncate(exits);
        }
    }

    fn path_since(&mut self, start: Option<super::facts::FactId>) -> Term {
        self.terms.all(self.model.facts.between(start, self.path).iter().map(|fact| fact.term))
    }

    /// Stores each part of `value` that has `changed` in that part of `place`.
    fn copy_out(&mut self, place: &VariablePlace, value: SymValue, mut changed: Vec<&Vec<String>>) {
        changed.sort();
        changed.dedup_by(|inner, outer| inner.starts_with(outer));
        for fields in changed {
            let new = fields.iter().fold(value, |whole, name| self.field(whole, name));
            let place = place.inner(fields);
            let (old, _) = self.contents(&place);
            let new = self.coerce(new, &self.type_of(old));
            self.store(&place, new.with(old.access));
        }
    }

    /// The result of a method that the `receiver` has from one of the crate's private traits. It is
    /// unknown, but the call is noted, since every implementation may succeed.
    pub(super) fn trait_call(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &SymType,
    ) -> Option<SymValue> {
        let (program, parameters) = (self.program, self.frame.as_ref()?.parameters);
        let (function, method) = (self.function?, unraw(&call.method));
        let implementations = match &*call.receiver {
            Expr::Path(name) if *receiver == SymType::Unknown => {
                let variable = self.variable_named(name).filter(|&it| it < parameters)?;
                let bounds = program.bounds_of_parameter(function, &self.variables[variable].name);
                let scope = program.items.get(function).scope;
                let all = bounds
                    .into_iter()
                    .find_map(|it| program.implementations(scope, it, &method))?;
                // Another bound's method of that name wins if it needs fewer borrows.
                let takes_it_as_it_is = |&id: &DefId| {
                    let first =
                        program.items.function(id).and_then(|it| it.signature.inputs.first());
                    first.is_some_and(|first| {
                        self.declared_parameter(program.items.get(id).scope, first).1
                            == self.variables[variable].value.access
                    })
                };
                all.iter().all(takes_it_as_it_is).then_some(all)?
            }
            _ => program.implementations_for(self.scope, receiver, &method)?,
        };
        let unknown = || SymType::Unknown.into();
        let mut types = implementations.iter().map(|&id| match program.result_type(id) {
            SymType::Option(_) => Some(SymType::Option(unknown())),
            SymType::Result(..) => Some(SymType::Result(unknown(), unknown())),
            _ => None,
        });
        let ty = types.next()?.filter(|first| types.all(|it| it.as_ref() == Some(first)))?;
        let result = self.unknown_result(ty.clone(), call.method.span(), &[]);
        let succeeds = self.is_variant(result, &ty, 1);
        self.model.trait_calls.push(TraitCall { succeeds, implementations });
        Some(result)
    }
}

/// The name of a parameter that refers to one place throughout its function.
fn fixed_name(input: &FnArg) -> Option<String> {
    match input {
        FnArg::Receiver(receiver) => receiver.mutability.is_none().then(|| "self".into()),
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(syn::PatIdent {
                ident,
                by_ref: None,
                mutability: None,
                subpat: None,
                ..
            }) => Some(unraw(ident)),
            _ => None,
        },
    }
}
