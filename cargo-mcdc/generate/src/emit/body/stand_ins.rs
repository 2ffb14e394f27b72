//! Writes a stand-in with its script, and the assertion on the calls that it logged.

use super::{BodyWriter, ValueSlot};
use crate::emit::outcome::command;
use mcdc_harness::protocol::ObservedValue;
use mcdc_harness::{Call, Value};
use proc_macro2::TokenStream;
use quote::quote;

/// If a stand-in logged more calls than this, a test asserts only their number.
const MAX_CALLS: usize = 16;

impl<'a> BodyWriter<'a> {
    /// Writes a stand-in with its script, and returns whether it was put in a variable. That is
    /// needed if its log is asserted, or if it is `borrowed`, which says whether mutably.
    pub(super) fn stand_in(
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
        let last = log.iter().flatten().copied().rfind(is_command);
        let last = last.filter(|_| self.depth == 1).and_then(|it| command(it));
        self.last_command = last.or(self.last_command.take());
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
}
