//! Writes a tree of calls as statements, in the order in which the harness ran them.

use super::assertion::{Asserter, AssertionStyle, TypeInspection, owned};
use super::destructure::destructured;
use super::literal::{literal, with_repetitions};
use super::outcome::{outcome, recorded};
use super::shorthands::Shorthands;
use crate::api::{Api, NodeId, Operation, OperationKind, held_closure};
use crate::harness::case;
use crate::source::Speller;
use crate::types::{Ty, ident};
use heck::ToSnakeCase;
use mcdc_harness::protocol::ObservedValue;
use mcdc_harness::{Call, Value};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

/// If a stand-in logged more calls than this, a test asserts only their number.
const MAX_CALLS: usize = 16;

pub struct TestBody {
    pub tokens: TokenStream,
    /// What the last call gives, in a few words or none.
    pub outcome: String,
    /// What the first follow-up gives, in a few words or none.
    pub effect: String,
    /// Whether all that it asserts of the last call is `Ok(())`.
    pub is_weak: bool,
    pub has_needless_update: bool,
}

/// The choices of how to write a test.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub style: AssertionStyle,
    pub shorthands: &'a Shorthands,
    /// The text of the conditions that the test is for.
    pub conditions: &'a str,
}

impl From<AssertionStyle> for Wording<'_> {
    fn from(style: AssertionStyle) -> Self {
        Self { style, shorthands: Shorthands::NONE, conditions: "" }
    }
}

/// The statements of a test, given what the harness saw. `None` if it would neither assert anything
/// nor end in a panic.
pub fn body(
    inspection: &TypeInspection<'_>,
    home: usize,
    call: &Call,
    mut results: Vec<ObservedValue>,
    panics: bool,
    wording: Wording<'_>,
) -> Option<TestBody> {
    let Wording { style, shorthands, .. } = wording;
    let (api, speller) = (inspection.api, Speller::new(inspection.api.krate, home));
    let is_stand_in =
        |it: &&&Call| matches!(api.operation(it.operation).kind, OperationKind::StandIn);
    let stand_ins = if panics { 0 } else { case::calls(call).iter().filter(is_stand_in).count() };
    let logs = results.split_off(results.len().checked_sub(stand_ins)?);
    let bytes = |(value, _): (&Value, _)| match value {
        Value::Bytes(bytes) => bytes.clone(),
        _ => Vec::new(),
    };
    let input = &Vec::from_iter(case::values(api, call).into_iter().flat_map(bytes));
    let write = |asserts_every_log| {
        let (logs, asserter) =
            (logs.iter(), Asserter { style, inspection, speller: &speller, shorthands, input });
        let mut writer =
            BodyWriter { logs, asserts_every_log, wording, ..BodyWriter::new(api, &speller) };
        writer.checks = Some((asserter, results.iter()));
        let last = writer.call(call, None, false)?;
        // What the steps gave does not show what the last call did.
        let has_steps_checked =
            std::mem::take(&mut writer.has_assertion) && style == AssertionStyle::Snapshots;
        let ty = api.ty(api.operation(call.operation).output);
        let is_mere_success =
            ty.is_mere_success() && writer.next_result().is_some_and(|it| it.variant != Some(1));
        let outcome = writer.next_outcome(call);
        writer.check(last, call);
        let has_result_checked = std::mem::take(&mut writer.has_assertion);
        let effect = writer.follow_ups(call)?;
        let (asserter, states) = writer.checks.take()?;
        // A variable that an inner call borrowed may still be borrowed, or have been moved.
        let mut direct = writer.lent.iter().zip(states).filter(|(lent, _)| lent.depth == 1);
        let of_state = |(MutableBorrow { name, node, .. }, seen): (&MutableBorrow, _)| {
            asserter.assert(&quote!(#name), api.ty(*node), seen)
        };
        let last: TokenStream =
            direct.clone().filter_map(of_state).chain([writer.log_assertions]).collect();
        let recorded = direct.find_map(|(lent, seen)| recorded(api, api.ty(lent.node), seen));
        let (statements, shows_effect) =
            (writer.statements, writer.has_assertion || !last.is_empty());
        (shows_effect || has_result_checked || has_steps_checked || panics).then(|| TestBody {
            tokens: destructured(quote!(#statements #last), &writer.tuples),
            outcome: recorded.filter(|_| outcome.is_empty()).unwrap_or(outcome),
            effect,
            is_weak: is_mere_success && !shows_effect,
            has_needless_update: writer.has_needless_update,
        })
    };
    match write(false) {
        Some(body) if !body.is_weak => Some(body),
        weak => write(true).filter(|it| !it.is_weak).or(weak),
    }
}

/// The statements that make a call, asserting nothing.
pub fn statements(api: &Api, call: &Call) -> Option<TokenStream> {
    let speller = Speller::new(api.krate, case::home(api, call));
    let mut writer = BodyWriter::new(api, &speller);
    let last = writer.call(call, None, false)?;
    writer.check(last, call);
    Some(destructured(writer.statements, &writer.tuples))
}

/// A variable that is borrowed mutably.
struct MutableBorrow {
    name: Ident,
    node: NodeId,
    depth: usize,
}

struct BodyWriter<'a> {
    api: &'a Api<'a>,
    speller: &'a Speller<'a>,
    checks: Option<(Asserter<'a>, std::slice::Iter<'a, ObservedValue>)>,
    /// The log of each stand-in that is still to be written.
    logs: std::slice::Iter<'a, ObservedValue>,
    asserts_every_log: bool,
    wording: Wording<'a>,
    has_needless_update: bool,
    /// The first variable that the last call borrows.
    receiver: Option<Ident>,
    /// The type of the variable whose step is being written.
    stepped: Option<NodeId>,
    log_assertions: TokenStream,
    /// The variables that hold tuples, each with a name for each of its parts.
    tuples: Vec<(Ident, Vec<Ident>)>,
    start: Option<Ident>,
    statements: TokenStream,
    has_assertion: bool,
    variables: Vec<String>,
    lent: Vec<MutableBorrow>,
    /// How many calls enclose the value being written, not counting a borrow.
    depth: usize,
}

/// The parameter that a value is written for.
#[derive(Clone, Copy)]
struct ValueSlot<'a> {
    node: NodeId,
    /// Whether the expression must settle its own type.
    typed: bool,
    /// Whether a borrow must last for ever.
    is_static: bool,
    /// The parameter's name.
    name: Option<&'a str>,
}

impl<'a> BodyWriter<'a> {
    fn new(api: &'a Api<'a>, speller: &'a Speller<'a>) -> Self {
        let (statements, variables) = (TokenStream::new(), vec!["result".into()]);
        Self {
            api,
            speller,
            checks: None,
            logs: [].iter(),
            asserts_every_log: false,
            wording: AssertionStyle::Public.into(),
            has_needless_update: false,
            receiver: None,
            stepped: None,
            log_assertions: TokenStream::new(),
            tuples: Vec::new(),
            start: None,
            statements,
            has_assertion: false,
            variables,
            lent: Vec::new(),
            depth: 0,
        }
    }

    fn next_result(&self) -> Option<&'a ObservedValue> {
        self.checks.as_ref()?.1.clone().next()
    }

    /// The next result in a few words or none, given that it is that of `call`.
    fn next_outcome(&self, call: &Call) -> String {
        let ty = self.api.ty(self.api.operation(call.operation).output);
        self.next_result().map(|seen| outcome(self.api, ty, seen)).unwrap_or_default()
    }

    /// Writes the follow-ups of the last call, and says what the first one gives.
    fn follow_ups(&mut self, call: &Call) -> Option<String> {
        let Some(first) = call.steps.first() else { return Some(String::new()) };
        let (name, outcome) =
            (self.api.operation(first.operation).function()?.name(), self.next_outcome(first));
        let receiver = self.receiver.clone()?;
        call.steps.iter().try_for_each(|step| self.step(step, &receiver))?;
        Some(if outcome.is_empty() { outcome } else { format!("then {name} {outcome}") })
    }

    /// Writes the statement that evaluates a step or the last call.
    fn check(&mut self, expression: TokenStream, call: &Call) {
        let ty = self.api.ty(self.api.operation(call.operation).output);
        let assertion = self
            .checks
            .as_mut()
            .and_then(|(asserter, results)| asserter.assert(&expression, ty, results.next()?));
        self.has_assertion |= assertion.is_some();
        let is_bare = *ty == Ty::UNIT || self.checks.is_none();
        self.statements.extend(assertion.unwrap_or(if is_bare {
            quote!(#expression;)
        } else {
            quote!(let _ = #expression;)
        }));
    }

    /// Writes `call` without its steps. If it is itself a step, `receiver` is its first operand.
    fn call(
        &mut self,
        call: &Call,
        receiver: Option<TokenStream>,
        typed: bool,
    ) -> Option<TokenStream> {
        self.call_for(call, receiver, typed, None)
    }

    /// `outer` is the name of the parameter that the result is for.
    fn call_for(
        &mut self,
        call: &Call,
        receiver: Option<TokenStream>,
        typed: bool,
        outer: Option<&str>,
    ) -> Option<TokenStream> {
        let operation = self.api.operation(call.operation);
        // A step only prepares the call under test, so the conditions are not about its fields.
        let conditions = if self.stepped.is_some() { "" } else { self.wording.conditions };
        if let Some(omissible) = self.wording.shorthands.omissible(operation, conditions) {
            return self.with_default(call, &omissible);
        }
        let mut operands = Vec::from_iter(receiver);
        self.depth += 1;
        for (position, value) in (operands.len()..).zip(&call.arguments) {
            let is_list = matches!(operation.kind, OperationKind::List);
            let (inherited, name) = match &operation.kind {
                OperationKind::Function(function) => {
                    let fixed = function.fixed_types.get(position).and_then(Option::as_ref);
                    let is_fixed = fixed == Some(self.api.ty(operation.inputs[position]));
                    let name = function.parameters.get(position).and_then(Option::as_deref);
                    (operation.infers && !is_fixed, name)
                }
                OperationKind::Script => {
                    (operation.infers && position + 1 == operation.inputs.len(), None)
                }
                OperationKind::Build if call.arguments.len() == 1 => {
                    (typed && !self.api.ty(operation.output).parts().is_empty(), outer)
                }
                OperationKind::List => (typed && position == 0, None),
                // Only a generic type leaves the types of its parts open.
                _ => (typed && !self.api.ty(operation.output).parts().is_empty(), None),
            };
            let typed = inherited || (position == 0 && operation.template.has_receiver());
            let node = operation.inputs[if is_list { 0 } else { position }];
            let is_static = matches!(operation.kind, OperationKind::Script)
                || operation.function().is_some_and(|it| it.statics.contains(&position));
            let slot = ValueSlot { node, typed, is_static, name };
            operands.push(match operation.kind {
                OperationKind::Build
                    if operation.part.is_some() && !self.others(operation).is_empty() =>
                {
                    self.variable(value, slot, false)?.into_token_stream()
                }
                _ => self.value(value, slot)?,
            });
        }
        self.depth -= 1;
        if let OperationKind::Instant = operation.kind {
            operands.push(self.start(operation.output)?.into_token_stream());
        }
        // The rest of a tuple would outlive the part that is taken out of its variable.
        if let (OperationKind::Build, Some(_), [whole]) =
            (&operation.kind, operation.part, &operands[..])
        {
            let others = self.others(operation);
            self.statements.extend(quote!(#(drop(#whole.#others);)*));
        }
        let (ty, filled) =
            (self.api.ty(operation.output), operation.fill(self.api, self.speller, &operands)?);
        let parts: Vec<_> = ty.parts().iter().filter_map(|part| self.speller.ty(part)).collect();
        Some(match &operation.kind {
            OperationKind::Unwrap { error: false }
                if !self.can_unwrap(self.api.ty(operation.inputs[0])) =>
            {
                quote!(#(#operands)*.ok().unwrap())
            }
            OperationKind::List if typed && operands.is_empty() => {
                let path = self.speller.path(ty)?;
                quote!(#path::new())
            }
            OperationKind::Variant(variant)
                if typed && !ty.parts().iter().all(|it| variant.holds(it)) =>
            {
                let mut tokens: Vec<_> = filled.into_iter().collect();
                let fields = tokens.pop_if(|_| !variant.fields.is_empty());
                quote!(#(#tokens)*::<#(#parts),*> #fields)
            }
            _ => filled,
        })
    }

    /// Writes a struct without the fields that have their `omissible` value.
    fn with_default(&mut self, call: &Call, omissible: &[Option<&Value>]) -> Option<TokenStream> {
        let operation = self.api.operation(call.operation);
        let OperationKind::Variant(variant) = &operation.kind else { return None };
        let mut fields = Vec::new();
        self.depth += 1;
        for (at, value) in call.arguments.iter().enumerate() {
            if omissible[at] != Some(value) {
                let (node, name) = (operation.inputs[at], variant.fields[at].name.as_deref());
                let slot = ValueSlot { node, typed: false, is_static: false, name };
                let (name, value) = (ident(name?), self.value(value, slot)?);
                let is_same = name == value.to_string();
                fields.push(if is_same { value } else { quote!(#name: #value) });
            }
        }
        self.depth -= 1;
        self.has_needless_update |= fields.len() == call.arguments.len();
        let (name, default) = (
            self.speller.ty(self.api.ty(operation.output))?,
            if self.speller.is_taken("Default") {
                quote!(std::default::Default)
            } else {
                quote!(Default)
            },
        );
        Some(match fields.is_empty() {
            true => quote!(#name::default()),
            false => quote!(#name { #(#fields,)* ..#default::default() }),
        })
    }

    /// For an operation that takes one part out of a tuple, the other parts whose drop may have an
    /// effect.
    fn others(&self, operation: &Operation) -> Vec<syn::Member> {
        let parts = self.api.ty(operation.inputs[0]).parts().iter().enumerate();
        let others = parts.filter(|(at, ty)| Some(*at) != operation.part && !ty.is_standard());
        others.map(|(at, _)| syn::Member::from(at)).collect()
    }

    /// The variable with the test's one reading of the clock. `node` is that of `Instant`.
    fn start(&mut self, node: NodeId) -> Option<Ident> {
        if self.start.is_none() {
            let slot = ValueSlot { node, typed: false, is_static: false, name: Some("start") };
            let (name, instant) = (self.fresh_name(slot), self.speller.ty(self.api.ty(node))?);
            self.statements.extend(quote!(let #name = #instant::now();));
            self.start = Some(name);
        }
        self.start.clone()
    }

    fn value(&mut self, value: &Value, slot: ValueSlot<'_>) -> Option<TokenStream> {
        let Value::Call(call) = value else { return owned(self.speller, value, slot.typed) };
        match self.api.operation(call.operation).kind {
            OperationKind::Borrow { mutable } => self.borrow(call, mutable, slot),
            OperationKind::StandIn => match self.stand_in(call, slot, None)? {
                (name, true) => Some(quote!(#name.clone())),
                (whole, false) => Some(whole),
            },
            _ if call.steps.is_empty() && !self.api.is_scripted_closure(call.operation) => {
                self.call_for(call, None, slot.typed, slot.name)
            }
            _ => self.variable(value, slot, false).map(|name| quote!(#name)),
        }
    }

    /// Whether `unwrap` compiles, which needs the error to implement `Debug`.
    fn can_unwrap(&self, result: &Ty) -> bool {
        self.checks
            .as_ref()
            .zip(result.parts().get(1))
            .is_none_or(|((it, _), error)| it.inspection.is_debug(error))
    }

    /// Writes a stand-in with its script, and returns whether it was put in a variable. That is
    /// needed if its log is asserted, or if it is `borrowed`, which says whether mutably.
    fn stand_in(
        &mut self,
        call: &Call,
        slot: ValueSlot<'_>,
        borrowed: Option<bool>,
    ) -> Option<(TokenStream, bool)> {
        let text = |seen: &'a ObservedValue| {
            if let Some(Value::Text(text)) = &seen.plain { Some(text) } else { None }
        };
        let log: Option<Vec<&String>> =
            self.logs.next().map(|log| log.parts.iter().filter_map(text).collect());
        let mut whole = self.call(call, None, false)?;
        for step in &call.steps {
            whole = self.call(step, Some(whole), false)?;
            self.checks.as_mut().map(|(_, results)| results.next());
        }
        let is_command = |call: &&String| {
            call.split('(').next().is_some_and(|it| self.api.commands.contains(it))
        };
        let is_left_alone =
            |log: &[&String]| log.is_empty() && self.depth == 1 && !self.api.commands.is_empty();
        let log = log.filter(|log| {
            self.asserts_every_log || log.iter().any(is_command) || is_left_alone(log)
        });
        if log.is_none() && borrowed.is_none() {
            return Some((whole, false));
        }
        let (name, mutability) =
            (self.fresh_name(slot), (borrowed == Some(true)).then(|| quote!(mut)));
        self.statements.extend(quote!(let #mutability #name = #whole;));
        self.log_assertions.extend(log.map(|log| {
            match proc_macro2::Literal::usize_unsuffixed(log.len()) {
                _ if log.is_empty() => quote!(assert!(#name.calls().is_empty());),
                length if log.len() > MAX_CALLS => {
                    quote!(assert_eq!(#name.calls().len(), #length);)
                }
                _ => quote!(assert_eq!(#name.calls(), [#(#log),*]);),
            }
        }));
        Some((quote!(#name), true))
    }

    fn borrow(&mut self, borrow: &Call, mutable: bool, slot: ValueSlot<'_>) -> Option<TokenStream> {
        let (owner, node) =
            (borrow.arguments.first()?, self.api.operation(borrow.operation).inputs[0]);
        let (target, inner) = (self.api.ty(slot.node).parts().first()?, ValueSlot { node, ..slot });
        let is_coerced = target != self.api.ty(node);
        if !mutable
            && is_coerced
            && matches!(owner, Value::Text(_) | Value::Bytes(_))
            && (slot.is_static || with_repetitions(owner).is_none())
        {
            return literal(owner, slot.typed);
        }
        if !mutable
            && matches!(target, Ty::Slice(_))
            && let Value::Call(list) = owner
            && matches!(self.api.operation(list.operation).kind, OperationKind::List)
            && list.arguments.iter().all(|item| self.is_constant(item))
        {
            let item = self.api.operation(list.operation).inputs[0];
            let slot_at = |position| ValueSlot {
                node: item,
                typed: slot.typed && position == 0,
                is_static: false,
                name: None,
            };
            let items = list
                .arguments
                .iter()
                .enumerate()
                .map(|(position, value)| self.value(value, slot_at(position)));
            let items: Vec<_> = items.collect::<Option<_>>()?;
            let ty = self.speller.ty(self.api.ty(slot.node))?;
            return Some(match slot.typed {
                true if items.is_empty() => quote!(&[] as #ty),
                true => quote!(&[#(#items),*][..]),
                false => quote!(&[#(#items),*]),
            });
        }
        let is_small =
            slot.is_static || !matches!(owner, Value::Call(call) if call.arguments.len() > 1);
        if !mutable && is_small && self.is_constant(owner) {
            let value = self.value(owner, inner)?;
            return Some(quote!(&#value));
        }
        if slot.is_static && !mutable {
            let (value, boxed) = (self.value(owner, inner)?, self.speller.item(Ty::BOX)?);
            return Some(quote!(#boxed::leak(#boxed::new(#value))));
        }
        if mutable && self.is_scratch(owner, node) {
            let value = self.value(owner, inner)?;
            self.lent.push(MutableBorrow { name: ident("unused"), node, depth: self.depth });
            return Some(quote!(&mut #value));
        }
        let name = self.variable(owner, inner, mutable)?;
        if self.depth == 1 {
            self.receiver.get_or_insert(name.clone());
        }
        if mutable {
            self.lent.push(MutableBorrow { name: name.clone(), node, depth: self.depth });
        }
        let whole =
            (is_coerced && slot.typed && !matches!(target, Ty::Dyn(_))).then(|| quote!([..]));
        Some(if mutable { quote!(&mut #name #whole) } else { quote!(&#name #whole) })
    }

    /// Whether `value` is a new fake for one step, which nothing keeps or looks at afterwards.
    fn is_scratch(&self, value: &Value, node: NodeId) -> bool {
        let is_borrow = |ty: &Ty| matches!(ty, Ty::Mutable(_) | Ty::Shared(_));
        let is_new = |call: &Call| call.steps.is_empty() && call.arguments.len() <= 1;
        self.stepped.is_some_and(|it| !self.api.debug_info.holds(self.api.ty(it), &is_borrow))
            && self.api.krate.names.fake(self.api.ty(node)).is_some()
            && case::as_call(value).is_some_and(is_new)
    }

    /// Whether `value` is promoted to a constant when it is borrowed, and so needs no variable.
    fn is_constant(&self, value: &Value) -> bool {
        let Value::Call(call) = value else {
            return !matches!(value, Value::Text(_) | Value::Bytes(_));
        };
        let operation = self.api.operation(call.operation);
        let ty = self.api.ty(operation.output);
        let has_no_destructor = |ty: &Ty| {
            ty.walk().iter().all(|part| !part.path().contains("::") || part.path() == Ty::OPTION)
        };
        let is_plain = match &operation.kind {
            OperationKind::Borrow { mutable: false } if matches!(ty.referent().path(), "str") => {
                return true;
            }
            _ if self.wording.shorthands.defaults.contains_key(&operation.output) => false,
            OperationKind::Variant(_) => self
                .api
                .debug_info
                .definition(ty)
                .is_some_and(|it| it.fields().all(|field| has_no_destructor(&field.ty))),
            OperationKind::Build => ty.path().is_empty(),
            _ => false,
        };
        is_plain
            && call.steps.is_empty()
            && call.arguments.iter().all(|argument| self.is_constant(argument))
    }

    /// Binds `value`, and applies its steps.
    fn variable(&mut self, value: &Value, slot: ValueSlot<'_>, mutable: bool) -> Option<Ident> {
        let (expression, steps) = match value {
            Value::Call(call) if self.api.ty(slot.node).is_stand_in() => {
                return syn::parse2(self.stand_in(call, slot, Some(mutable))?.0).ok();
            }
            Value::Call(call) if self.api.is_scripted_closure(call.operation) => {
                (self.call(call, None, false)?, &[][..])
            }
            Value::Call(call) if call.steps.is_empty() => {
                (self.value(value, ValueSlot { name: None, ..slot })?, &[][..])
            }
            Value::Call(call) => (self.call(call, None, true)?, &call.steps[..]),
            plain => (owned(self.speller, plain, slot.typed)?, &[][..]),
        };
        let name = self.fresh_name(slot);
        if let Ty::Tuple(parts) = self.api.ty(slot.node) {
            let nodes: Vec<_> = parts.iter().filter_map(|part| self.api.node_of(part)).collect();
            let names = nodes
                .into_iter()
                .map(|node| self.fresh_name(ValueSlot { node, name: None, ..slot }))
                .collect();
            self.tuples.push((name.clone(), names));
        }
        let mut all_steps = steps.iter().flat_map(|it| [it].into_iter().chain(&it.steps));
        let mutability =
            (mutable || all_steps.any(|it| self.mutates_receiver(it))).then(|| quote!(mut));
        if !self.api.ty(slot.node).is_statics() {
            self.statements.extend(quote!(let #mutability #name = #expression;));
        }
        let outer = self.stepped.replace(slot.node);
        steps.iter().try_for_each(|step| self.step(step, &name))?;
        self.stepped = outer;
        Some(name)
    }

    /// Writes a step on the variable `name`, or the loop that it begins.
    fn step(&mut self, step: &Call, name: &Ident) -> Option<()> {
        let is_instant = |it: &&Operation| matches!(it.kind, OperationKind::Instant);
        let mut operations =
            case::calls(step).into_iter().map(|it| self.api.operation(it.operation));
        if let Some(instant) = operations.find(is_instant) {
            self.start(instant.output)?;
        }
        let outside = (step.times > 1)
            .then(|| (std::mem::take(&mut self.statements), self.log_assertions.clone()));
        let receiver =
            if self.mutates_receiver(step) { quote!(&mut #name) } else { quote!(&#name) };
        self.depth += 1;
        let expression = self.call(step, Some(receiver), false)?;
        self.depth -= 1;
        self.check(expression, step);
        step.steps.iter().try_for_each(|next| self.step(next, name))?;
        if let Some((before, log_assertions)) = outside {
            let (body, times) =
                (&self.statements, proc_macro2::Literal::u32_unsuffixed(step.times));
            self.statements = quote!(#before for _ in 0..#times { #body });
            // The stand-ins that were made in the loop end with it.
            self.log_assertions = log_assertions;
        }
        Some(())
    }

    fn mutates_receiver(&self, step: &Call) -> bool {
        matches!(self.api.ty(self.api.operation(step.operation).inputs[0]), Ty::Mutable(_))
    }

    fn fresh_name(&mut self, slot: ValueSlot<'_>) -> Ident {
        let ty = self.api.ty(slot.node);
        let by_type = match ty {
            Ty::Tuple(_) => "parts".into(),
            _ if matches!(ty, Ty::Function(_)) || held_closure(ty).is_some() => "callback".into(),
            _ if ty.path().contains("::") => ty.short_name().to_snake_case(),
            _ => "value".into(),
        };
        let given = slot
            .name
            .map(|name| name.trim_matches('_').to_snake_case())
            .filter(|name| name.len() > 1 && name != "self");
        let stem = given.unwrap_or(by_type);
        let is_free = |name: &String| {
            !self.variables.contains(name)
                && !self.speller.is_taken(name)
                && ident(name) == name.as_str()
                && !matches!(name.as_str(), "self" | "crate" | "super")
        };
        let second =
            format!("{}_{stem}", if self.variables.contains(&stem) { "other" } else { "the" });
        let mut names = [stem.clone(), second]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}_{number}")));
        let name = names.find(is_free).unwrap_or(stem);
        self.variables.push(name.clone());
        ident(&name)
    }
}
