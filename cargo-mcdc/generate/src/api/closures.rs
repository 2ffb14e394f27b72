//! The ways to make a closure: one that returns a constant, and one that replays a stand-in's
//! script.

use super::{Api, NodeId, NodeOrigin, Operation, OperationId, OperationKind, Template};
use crate::instances::Callable;
use crate::source::Declaration;
use crate::stand_in;
use crate::types::Ty;
use proc_macro2::TokenStream;
use quote::quote;

/// The expressions for a [`Ty::Function`]. A closure that captures nothing is a function pointer too.
pub fn constant_closures(function: &Ty) -> Vec<TokenStream> {
    let Some((result, parameters)) = function.parts().split_last() else { return Vec::new() };
    // In a variable, a closure takes a borrow of any lifetime only if it says so.
    let ignored = parameters.iter().map(|ty| match ty {
        Ty::Shared(_) => quote!(_: &_),
        Ty::Mutable(_) => quote!(_: &mut _),
        _ => quote!(_),
    });
    let ignored = Vec::from_iter(ignored);
    constant_results(result).iter().map(|result| quote!(|#(#ignored),*| #result)).collect()
}

fn constant_results(result: &Ty) -> Vec<TokenStream> {
    match result.path() {
        path if let Some(output) = result.awaited() => {
            let ready =
                constant_results(output).into_iter().map(|it| quote!(std::future::ready(#it)));
            ready.map(|it| if path == Ty::PIN { quote!(Box::pin(#it)) } else { it }).collect()
        }
        "bool" => vec![quote!(false), quote!(true)],
        Ty::OPTION => vec![quote!(None), quote!(Some(Default::default()))],
        Ty::RESULT if result.success() == Some(&Ty::UNIT) => vec![quote!(Ok(()))],
        Ty::RESULT => vec![quote!(Ok(Default::default()))],
        _ if *result == Ty::UNIT => vec![quote!(())],
        _ => vec![quote!(Default::default())],
    }
}

/// A closure that returns `()` is called for its effect, which only a stand-in's log can show.
pub fn gives_an_answer(function: &Ty) -> bool {
    function.parts().last().map(|it| it.awaited().unwrap_or(it)) != Some(&Ty::UNIT)
}

/// The [`Ty::Function`] of a `Box`, an `Rc` or an `Arc` that holds a closure.
pub fn held_closure(ty: &Ty) -> Option<&Ty> {
    let is_pointer = [Ty::BOX, "std::rc::Rc", "std::sync::Arc"].contains(&ty.path());
    ty.parts().first().filter(|_| is_pointer)?.called_as()
}

impl Api<'_> {
    /// The node for the argument `at` of a call, which has the type `ty`.
    pub(super) fn argument_node(&mut self, callable: &Callable<'_>, at: usize, ty: &Ty) -> NodeId {
        let Declaration { inputs, generics, .. } = callable.declaration;
        let is_any_closure = matches!(inputs.get(at), Some((_, Ty::Parameter(name)))
            if generics.bounds_on(name).any(|by| matches!(by, Ty::Function(_))));
        let is_scripted = is_any_closure && held_closure(ty).is_some();
        self.node_from(ty, if is_scripted { NodeOrigin::Scripted } else { NodeOrigin::Any })
    }

    pub fn is_scripted_closure(&self, id: OperationId) -> bool {
        let Operation { inputs, output, .. } = self.operation(id);
        matches!(inputs[..], [only] if self.ty(only).is_stand_in())
            && held_closure(self.ty(*output)).is_some()
    }

    /// If `node` is a boxed closure, adds the operation that makes one from a stand-in.
    pub(super) fn add_scripted_closure(&mut self, node: NodeId) {
        let ty = self.ty(node).clone();
        let Some(function) = held_closure(&ty) else { return };
        let objects = function.parts().last().map(stand_in::objects_in).unwrap_or_default();
        let mut implementors = objects.into_iter().flat_map(|object| self.objects_of(object));
        let needs = implementors.find(|(it, _)| it.is_stand_in()).map(|(_, needs)| needs.clone());
        let played = stand_in::closure(self.krate, function, needs.is_some());
        let Some(stand_in::Closure { tokens, mentions, vocabulary }) = played else { return };
        self.add_to_script(vocabulary);
        let template = Template::new(
            quote!(N0::new({ let stand_in = _0; #tokens })),
            [ty].into_iter().chain(mentions),
        );
        let inputs = vec![self.node(&Ty::stand_in())];
        let producer = self.add(OperationKind::Build, template, inputs, node);
        let needs = needs.iter().flatten().map(|it| it.path().into());
        producer.inspect(|&id| self.operations[id as usize].needs.extend(needs));
        self.nodes[node].producers.extend(producer);
    }
}
