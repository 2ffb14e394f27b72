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
    pub body: TokenStream,
    /// What its last call gives, in a few words or none.
    pub outcome: String,
    pub tier: Tier,
    /// Some of the message of the documented panic that it ends in.
    pub expected_panic: Option<String>,
    /// Whether it uses a static that other tests could see or change.
    pub needs_own_process: bool,
    pub uses_deprecated: bool,
    /// The paths of the traits that it needs the stand-in to implement.
    pub needs: BTreeSet<String>,
    /// The predicates that must hold for it to compile and pass.
    pub cfg: BTreeSet<String>,
    pub events: BTreeSet<Event>,
}

impl Draft {
    /// The name of the function under test, without its type's.
    pub fn function_name(&self) -> &str {
        self.subject.rsplit("::").next().unwrap_or_default()
    }

    /// The indices, among the coverage's functions, of those that the test enters.
    pub fn functions_entered(&self) -> Vec<usize> {
        self.events.iter().filter_map(Event::function).collect()
    }
}
