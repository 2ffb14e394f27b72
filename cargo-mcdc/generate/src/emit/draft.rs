//! A *draft* is a test that has been written, but not yet compiled or named.

use crate::api::OperationId;
use crate::goals::Event;
use mcdc_harness::protocol::Tier;
use proc_macro2::TokenStream;
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Draft {
    pub home: usize,
    /// The call that it ends with.
    pub operation: OperationId,
    /// The name of that function, after its type's if the file has another of that name.
    pub subject: String,
    /// The name of that function's type or module.
    pub owner: String,
    pub body: TokenStream,
    /// What its last call gives, in a few words or none.
    pub outcome: String,
    /// What its first follow-up gives, such as `then poll returns idle`, or nothing.
    pub effect: String,
    /// Whether its input goes on past the condition that it is for, to show the effect.
    pub is_continued: bool,
    pub trace: Trace,
    pub tier: Tier,
    /// Some of the message of the documented panic that it ends in.
    pub expected_panic: Option<String>,
    /// Whether it uses a static that other tests could see or change.
    pub needs_own_process: bool,
    pub uses_deprecated: bool,
    /// Whether it has a `..Default::default()` that only a later field will need.
    pub has_needless_update: bool,
    /// The paths of the traits that it needs the stand-in to implement.
    pub needs: BTreeSet<String>,
    /// The predicates that must hold for it to compile and pass.
    pub cfg: BTreeSet<String>,
    pub events: BTreeSet<Event>,
}

/// When a test's events happen, so that its name joins no result to another call's condition.
#[derive(Clone, Default)]
pub struct Trace {
    /// The events of the call under test.
    pub during: BTreeSet<Event>,
    /// Those of the calls that prepare it.
    pub before: BTreeSet<Event>,
}

impl Draft {
    /// The name of the function under test, without its type's.
    pub fn function_name(&self) -> &str {
        self.subject.rsplit("::").next().unwrap_or_default()
    }

    pub fn outcome_in_words(&self) -> &str {
        if self.tier.panics { "panics" } else { &self.outcome }
    }

    /// The indices, among the coverage's functions, of those that the test enters.
    pub fn functions_entered(&self) -> Vec<usize> {
        self.events.iter().filter_map(Event::function).collect()
    }
}
