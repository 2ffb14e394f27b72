//! Writes a tree of calls as statements, in the order in which the harness ran them.

mod borrows;
mod calls;
mod stand_ins;
mod structs;
mod variables;

use super::assertion::{Asserter, AssertionStyle, TypeInspection};
use super::destructure::destructured;
use super::outcome::{GIVES_NOTHING, is_count_of_input, outcome, recorded};
use super::shorthands::Shorthands;
use crate::api::{Api, NodeId, OperationKind};
use crate::harness::case;
use crate::source::Speller;
use crate::types::Ty;
use mcdc_harness::protocol::ObservedValue;
use mcdc_harness::{Call, Value};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

pub struct TestBody {
    pub tokens: TokenStream,
    /// What the last call gives, or if that says little what it brings about, in a few words or none.
    pub outcome: String,
    /// What the first follow-up gives, in a few words or none.
    pub effect: String,
    /// Whether all that it asserts of the last call is `Ok(())`.
    pub is_weak: bool,
    /// Whether all that it asserts of the last call is that a fake was told nothing.
    pub is_silent: bool,
    pub has_needless_update: bool,
}

/// The choices of how to write a test.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub style: AssertionStyle,
    pub shorthands: &'a Shorthands,
    /// The text of the conditions that the test is for.
    pub conditions: &'a str,
    /// The path and the value of each constant that names a byte, in the decisions that it runs.
    pub named_bytes: &'a [(String, u8)],
}

impl From<AssertionStyle> for Wording<'_> {
    fn from(style: AssertionStyle) -> Self {
        Self { style, shorthands: Shorthands::NONE, conditions: "", named_bytes: &[] }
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
        writer.bind_bases(inspection, call)?;
        let last = writer.call(call, None, false)?;
        // What the steps gave does not show what the last call did.
        let has_steps_checked =
            std::mem::take(&mut writer.has_assertion) && style == AssertionStyle::Snapshots;
        let ty = api.ty(api.operation(call.operation).output);
        let is_mere_success =
            ty.is_mere_success() && writer.next_result().is_some_and(|it| it.variant != Some(1));
        let outcome = writer.next_outcome(call);
        let is_count =
            is_count_of_input(api, api.operation(call.operation)) && !outcome.starts_with("fails");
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
        let shown = recorded.or(writer.last_command).unwrap_or_else(|| effect.clone());
        let says_little = outcome.is_empty() || is_mere_success || is_count;
        let outcome = match shown.is_empty() {
            false if says_little => shown,
            // Of all counts, only this one says what became of the input.
            true if is_count && outcome != "returns 0" => String::new(),
            _ => outcome,
        };
        let is_silent = outcome == GIVES_NOTHING && effect.is_empty();
        (shows_effect || has_result_checked || has_steps_checked || panics).then(|| TestBody {
            tokens: destructured(quote!(#statements #last), &writer.tuples),
            outcome,
            effect,
            is_silent,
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
    /// The last call that a stand-in was given for its effect, in a few words.
    last_command: Option<String>,
    bases: Vec<(&'a Call, Ident)>,
    /// The calls of builders whose results are in variables.
    built: Vec<(Call, Ident)>,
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
            last_command: None,
            bases: Vec::new(),
            built: Vec::new(),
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
        let query = self.api.operation(first.operation);
        let (name, outcome) = (query.function()?.name(), self.next_outcome(first));
        let receiver = self.receiver.clone()?;
        call.steps.iter().try_for_each(|step| self.step(step, &receiver))?;
        Some(match outcome.strip_prefix("returns ") {
            // Making the same call again tells nothing that belongs in a name.
            _ if outcome.is_empty() || first.operation == call.operation => String::new(),
            Some(variant) if !self.api.ty(query.output).is_standard() => {
                format!("leads to {variant}")
            }
            _ => format!("then {name} {outcome}"),
        })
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
}
