//! The stand-in as a value: it starts empty, and each step adds to its script.

use super::{Api, Role, Template};
use crate::stand_in::Vocabulary;
use crate::types::Ty;
use quote::quote;

impl Api<'_> {
    pub(super) fn add_script(
        &mut self,
        Vocabulary { replies, errors, reads, commands }: Vocabulary,
    ) {
        let (node, receiver, byte) =
            (self.node(&Ty::stand_in()), self.node(&Ty::stand_in().shared()), Ty::plain("u8"));
        let empty = self.add(
            Role::StandIn,
            Template::new(quote!(StandIn::default()), []),
            Vec::new(),
            node,
        );
        self.nodes[node].makers.extend(empty);
        let reading = reads.then(|| (quote!(_0.reading(_1)), vec![byte.clone().slice().shared()]));
        let giving = replies.into_iter().map(|reply| (quote!(_0.giving(_1)), vec![reply]));
        let failing = errors
            .into_iter()
            .map(|error| (quote!(_0.failing_at(_1, _2)), vec![byte.clone(), error]));
        let generic = giving.chain(failing).map(|step| (step, true));
        for ((tokens, inputs), infers) in
            reading.map(|step| (step, false)).into_iter().chain(generic)
        {
            let inputs =
                [receiver].into_iter().chain(inputs.iter().map(|ty| self.node(ty))).collect();
            let step = self.add(Role::Script, Template::new(tokens, []), inputs, node);
            step.inspect(|&id| self.operations[id as usize].infers = infers);
            self.nodes[node].steps.extend(step);
        }
        self.commands = commands;
    }
}
