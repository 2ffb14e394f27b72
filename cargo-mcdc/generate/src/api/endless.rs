//! Lets a test call a function that never returns, by running it until a stand-in's script ends.

use super::producers::operands;
use super::{Api, Operation, OperationId, OperationKind, Template};
use crate::source::Program;
use crate::types::Ty;
use quote::{format_ident, quote};

/// The helper that runs such a function.
pub const UNTIL_SCRIPT_ENDS: &str = "until_script_ends";

impl Operation {
    pub fn runs_until_script_ends(&self) -> bool {
        self.template.mentions.last() == Some(&Ty::helper(UNTIL_SCRIPT_ENDS))
    }
}

impl Api<'_> {
    pub fn add_endless_functions(&mut self, program: &Program) {
        let looping = program.endless_loops().into_iter().flat_map(|it| self.forms_of(it));
        let (looping, mut needs_ending) = (Vec::from_iter(looping), false);
        let can_end = !self.has_stand_in_without_ending();
        for id in 0..self.operations.len() as OperationId {
            let output = self.ty(self.operation(id).output);
            let cannot_return = has_no_values(output);
            // With an `Option`, a `?` is an ordinary way out of a loop.
            let loops = looping.contains(&id) && output.path() != Ty::OPTION;
            if !(cannot_return || loops || output.success().is_some_and(has_no_values)) {
                continue;
            }
            let OperationKind::Function(function) = &mut self.operations[id as usize].kind else {
                continue;
            };
            function.is_endless = true;
            let is_plain_form_useless = cannot_return && function.on_panics.is_none();
            if can_end && self.may_call_stand_in(self.operation(id)) {
                let form = self.until_script_ends(id);
                match is_plain_form_useless {
                    true => self.operations[id as usize] = form,
                    false => self.operations.push(form),
                }
                needs_ending = true;
            }
        }
        if needs_ending {
            let node = self.node(&Ty::stand_in());
            let inputs = [Ty::stand_in().shared(), Ty::plain("u8")].map(|ty| self.node(&ty));
            let template = Template::new(quote!(_0.ending_after(_1)), []);
            let step = self.add(OperationKind::Script, template, inputs.into(), node);
            self.nodes[node].steps.extend(step);
        }
    }

    fn until_script_ends(&mut self, id: OperationId) -> Operation {
        let (plain, output) = (self.operation(id).clone(), self.node(&Ty::UNIT));
        let call = plain.template.with_operands(&operands(0..plain.inputs.len()));
        let helper = format_ident!("N{}", plain.template.mentions.len());
        let mentions = plain.template.mentions.into_iter().chain([Ty::helper(UNTIL_SCRIPT_ENDS)]);
        Operation { template: Template::new(quote!(#helper(|| #call)), mentions), output, ..plain }
    }

    fn may_call_stand_in(&self, operation: &Operation) -> bool {
        let is_double = |ty: &Ty| ty.is_stand_in() || matches!(ty, Ty::Dyn(_));
        operation.inputs.iter().any(|&input| self.debug_info.holds(self.ty(input), &is_double))
    }

    /// A stand-in that was accepted from an earlier release stays as it is, and ignores an ending.
    fn has_stand_in_without_ending(&self) -> bool {
        let is_old = |text: &String| {
            text.contains("the calls do not end") && !text.contains("the script has ended")
        };
        self.krate.texts.values().any(is_old)
    }
}

fn has_no_values(ty: &Ty) -> bool {
    [Ty::NEVER, "std::convert::Infallible"].contains(&ty.path())
}
