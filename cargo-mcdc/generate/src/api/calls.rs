//! Turns the crate's functions into operations, which produce values or are steps that change them.

use super::call_syntax::{CallForm, call_forms};
use super::{
    Api, ApiFunction, LeafType, NodeOrigin, Operation, OperationId, OperationKind, Template,
};
use crate::instances::Callable;
use crate::types::Ty;
use mcdc_source::items::Visibility;
use quote::quote;

impl Api<'_> {
    pub(super) fn add_function(&mut self, callable: &Callable<'_>, uses: &dyn Fn(&str) -> bool) {
        let Callable { declaration, signature, needs, .. } = callable;
        // A derived method of a type whose fields are all public reaches no decision.
        let is_derived = declaration.place.is_none()
            && ["eq", "cmp", "partial_cmp", "clone"].contains(&&*declaration.name);
        if is_derived
            && self.debug_info.definition(&signature.owner).is_some_and(|it| it.is_open())
            && !self.needs_constructor(&signature.owner)
        {
            return;
        }
        // A test names the flags, and not their bits.
        if declaration.implements.as_ref().is_some_and(Ty::is_bitflags) {
            return;
        }
        let owner = match declaration.owner.as_ref().map(|_| &signature.owner) {
            Some(ty) if !ty.referent().is_standard() => ty.referent().path().to_owned(),
            Some(ty) => format!("{}::{ty}", declaration.module),
            None => declaration.module.clone(),
        };
        let fixed_type = |((_, declared), ty): (&(_, Ty), &Ty)| {
            (declaration.implements.is_none() && declared == ty).then(|| ty.clone())
        };
        let function = ApiFunction {
            path: format!("{owner}::{}", declaration.name),
            home: declaration.home,
            place: declaration.place.clone(),
            parameters: declaration.inputs.iter().map(|(name, _)| name.clone()).collect(),
            statics: declaration.statics.clone(),
            fixed_types: declaration.inputs.iter().zip(&signature.inputs).map(fixed_type).collect(),
            deprecated: declaration.is_deprecated,
            is_test_code: declaration.is_test_code,
            on_panics: declaration.on_panics.clone(),
            is_endless: false,
        };
        let is_counted = |part: &Ty| {
            ["std::sync::Arc", "std::sync::Weak", "std::rc::Rc", "std::rc::Weak"]
                .contains(&part.path())
        };
        let is_shared = |ty: &Ty| {
            self.krate.names.is_local(ty.path()) && self.debug_info.holds(ty, &is_counted)
        };
        for CallForm { template, inputs, output, infers } in
            call_forms(callable, self.krate.edition, uses, &is_shared)
        {
            let inputs = inputs.iter().enumerate();
            let inputs = inputs.map(|(at, ty)| self.argument_node(callable, at, ty)).collect();
            let result = self.node(&output);
            let Some(id) =
                self.add(OperationKind::Function(function.clone()), template, inputs, result)
            else {
                continue;
            };
            let mut types = signature.inputs.iter().chain([&signature.output]);
            let has_hidden_type = types.any(|ty| self.is_hidden(ty));
            let operation = &mut self.operations[id as usize];
            operation.scope = operation.scope.clone().and(declaration.scope.clone());
            operation.is_private = match declaration.is_test_code {
                true => declaration.is_helper() && has_hidden_type,
                false => operation.is_private || declaration.scope != Visibility::Public,
            };
            (operation.infers, operation.needs) =
                (infers, needs.iter().map(|it| it.path().into()).collect());
            self.offer_as_producer(id);
            self.offer_as_step(id);
            self.offer_as_query(id);
        }
    }

    /// Lets a test keep all that a function such as `channel` returns, and call methods of each part.
    pub(super) fn add_calls_on_parts(&mut self) {
        let returned = (0..self.nodes.len()).filter(|&node| self.is_returned(node));
        let tuples = returned.map(|node| self.ty(node)).filter(|ty| matches!(ty, Ty::Tuple(_)));
        let tuples = Vec::from_iter(tuples.cloned());
        for id in 0..self.operations.len() as OperationId {
            let Some(&first) = self
                .operation(id)
                .inputs
                .first()
                .filter(|_| self.operation(id).function().is_some())
            else {
                continue;
            };
            let receiver = self.ty(first).clone();
            let (Ty::Shared(target) | Ty::Mutable(target)) = &receiver else { continue };
            for tuple in tuples.iter().filter(|_| !target.is_standard()) {
                let Some(part) = tuple.parts().iter().position(|it| it == &**target) else {
                    continue;
                };
                let whole = self.node(&receiver.map(&mut |_| tuple.clone()));
                let mut on_part = Operation { part: Some(part), ..self.operation(id).clone() };
                on_part.inputs[0] = whole;
                self.operations.push(on_part);
                self.offer_as_step(self.operations.len() as OperationId - 1);
                self.offer_as_query(self.operations.len() as OperationId - 1);
            }
        }
    }

    fn offer_as_producer(&mut self, id: OperationId) {
        let output = self.operation(id).output;
        let result = self.ty(output).clone();
        // A helper of the tests knows what a valid input is, such as a frame with its checksum.
        let is_input = match self.nodes[output].leaf {
            Some(leaf) => matches!(leaf, LeafType::Text | LeafType::Bytes),
            None => result != Ty::UNIT && result.success().is_none(),
        };
        let is_helper = self.operation(id).function().is_some_and(|it| it.is_test_code);
        if self.needs_constructor(&result) || (is_helper && is_input) {
            self.nodes[output].producers.push(id);
        } else if result.success().is_some() {
            self.offer_content(id, &result);
        }
    }

    fn offer_as_step(&mut self, id: OperationId) {
        let operation = self.operation(id);
        let has_receiver = operation
            .function()
            .is_some_and(|it| matches!(it.parameters.first(), Some(Some(name)) if name == "self"));
        let target = match operation.inputs.first().map(|&first| self.ty(first)) {
            Some(ty) if ty.referent().krate() == "mcdc_harness" => return,
            Some(Ty::Mutable(target)) if !target.is_standard() || operation.part.is_some() => {
                target.clone()
            }
            Some(Ty::Shared(target)) if has_receiver && self.has_cell(target) => target.clone(),
            _ => return,
        };
        // A private function may leave a public type in a state that no user can bring about, and a
        // generic one that only uses a value is a roundabout way to change it.
        let is_its_own = has_receiver
            || operation.function().is_some_and(|it| matches!(it.fixed_types[..], [Some(_), ..]));
        if !operation.is_private || (self.is_hidden(&target) && is_its_own) {
            let target = self.node(&target);
            self.nodes[target].steps.push(id);
        }
    }

    /// Lets a function that returns an `Option` or a `Result` produce what that holds.
    fn offer_content(&mut self, id: OperationId, result: &Ty) {
        let sides = result
            .parts()
            .iter()
            .zip([(false, quote!(_0.unwrap())), (true, quote!(_0.err().unwrap()))]);
        let sides: Vec<_> = sides.filter(|(content, _)| self.yields_constructed(content)).collect();
        if sides.is_empty() {
            return;
        }
        let returned = self.node_from(result, NodeOrigin::Returned);
        self.nodes[returned].producers.push(id);
        if self.nodes[returned].producers.len() == 1 {
            for (content, (error, tokens)) in sides {
                let content = self.node(content);
                let unwrap = self.add(
                    OperationKind::Unwrap { error },
                    Template::new(tokens, []),
                    vec![returned],
                    content,
                );
                unwrap.inspect(|&id| self.offer_as_producer(id));
            }
        }
    }

    /// Whether `ty`, or what unwrapping it gives, needs a constructor.
    fn yields_constructed(&self, ty: &Ty) -> bool {
        self.needs_constructor(ty)
            || (ty.success().is_some() && ty.parts().iter().any(|it| self.yields_constructed(it)))
    }

    /// Whether some values of `ty` can be had only from a function.
    fn needs_constructor(&self, ty: &Ty) -> bool {
        let is_opaque = |ty: &Ty| {
            let is_ours = ty.krate() == "mcdc_harness";
            !ty.is_standard()
                && !is_ours
                && self.debug_info.definition(ty).is_none_or(|it| !it.is_open())
        };
        // Such as a raw pointer.
        let has_no_literal = |part: &Ty| is_opaque(part) || matches!(part, Ty::Unwritable(_));
        match ty.referent() {
            Ty::Tuple(parts) => parts.iter().any(|part| self.needs_constructor(part)),
            shared if ["std::sync::Arc", "std::rc::Rc"].contains(&shared.path()) => {
                shared.parts().iter().any(is_opaque)
            }
            fake if self.krate.names.fake(fake).is_some() => true,
            ty => {
                is_opaque(ty) || (!ty.is_standard() && self.debug_info.holds(ty, &has_no_literal))
            }
        }
    }

    /// Whether a value can change through a shared reference.
    fn has_cell(&self, ty: &Ty) -> bool {
        self.debug_info.holds(ty, &is_cell)
    }
}

pub fn is_cell(ty: &Ty) -> bool {
    let cells = ["std::cell::", "std::sync::atomic::", "std::sync::Mutex", "std::sync::RwLock"];
    matches!(ty, Ty::Dyn(_)) || cells.iter().any(|it| ty.path().starts_with(it))
}
