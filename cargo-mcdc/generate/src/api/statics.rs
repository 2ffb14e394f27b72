//! Lets a test call several functions in a row that share nothing but statics.
//!
//! Each such function gets a second form, with `&CrateStatics` as a receiver that its code leaves
//! out. So the calls before the last are steps on that value, and are searched as any steps are.

use super::producers::operands;
use super::{Api, OperationId, OperationKind, Template};
use crate::source::Declaration;
use crate::types::Ty;
use quote::quote;

/// Each form is more for rustc to compile, and thins out the search.
const MAX_FORMS: usize = 64;

impl Api<'_> {
    /// `users` are the functions that may use a static that can change, the likeliest first.
    pub fn add_calls_in_a_row(&mut self, users: &[&Declaration]) {
        let mut originals = Vec::new();
        for id in users.iter().flat_map(|it| self.forms_of(it)) {
            let is_new = self.operation(id).part.is_none() && !originals.contains(&id);
            originals.extend((is_new && originals.len() < MAX_FORMS).then_some(id));
        }
        if originals.is_empty() {
            return;
        }
        let ty = Ty::helper("CrateStatics");
        let (statics, receiver) = (self.node(&ty), self.node(&ty.clone().shared()));
        let producer =
            self.add(OperationKind::Build, Template::new(quote!(N0), [ty]), Vec::new(), statics);
        self.nodes[statics].producers.extend(producer);
        for id in originals {
            let mut form = self.operation(id).clone();
            let tokens = form.template.with_operands(&operands(1..form.inputs.len() + 1));
            form.template = Template::new(tokens, form.template.mentions);
            form.inputs.insert(0, receiver);
            if let OperationKind::Function(function) = &mut form.kind {
                function.parameters.insert(0, None);
                function.fixed_types.insert(0, None);
                function.statics.iter_mut().for_each(|position| *position += 1);
            }
            self.nodes[statics].steps.push(self.operations.len() as OperationId);
            self.operations.push(form);
        }
    }

    /// The operations that call a function.
    pub(super) fn forms_of(&self, declaration: &Declaration) -> Vec<OperationId> {
        let Declaration { name, home, place, .. } = declaration;
        let functions = self.numbered().filter_map(|(id, it)| Some((id, it.function()?)));
        let own =
            functions.filter(|(_, it)| (it.home, &it.place, it.name()) == (*home, place, name));
        own.map(|(id, _)| id).collect()
    }
}
