//! Turns the crate's functions into operations, and offers them as constructors and steps.

use super::generics::Bindings;
use super::usage::{Callee, Usage, usages};
use super::{Api, Function, OperationId, Origin, Role, Template};
use crate::source::{Declaration, segments};
use crate::types::{Definition, Instance, Ty, generic_arguments, joined};
use mcdc_source::items::{Owner, Visibility};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// More instances of one function add build time, and seldom a vector.
const MAX_INSTANCES: usize = 4;

impl Api {
    pub(super) fn add_functions(
        &mut self,
        declarations: &[Declaration],
        uses: &dyn Fn(&str) -> bool,
    ) {
        let mut instances: BTreeMap<Option<usize>, Vec<Instance>> = BTreeMap::new();
        for instance in &self.debug_info.instances {
            let Some(file) = self.krate.file_at(&instance.file) else { continue };
            let around = |it: &Declaration| it.file == file && it.lines.contains(&instance.line);
            let declared =
                declarations.iter().position(|it| around(it) && it.name() == instance.name);
            // Otherwise it stands inside another function, where no test can name it.
            if declared.is_some() || !declarations.iter().any(around) {
                instances.entry(declared).or_default().push(instance.clone());
            }
        }
        for (index, declaration) in declarations.iter().enumerate() {
            let known = instances.remove(&Some(index)).unwrap_or_default();
            if let Err(reason) = self.add_declared(declaration, known, uses) {
                self.refusals.push((declaration.file, declaration.lines.clone(), reason));
            }
        }
        for instance in instances.remove(&None).unwrap_or_default() {
            if let Some(callee) = self.undeclared(&instance) {
                self.add_instance(&callee, &instance, uses);
            }
        }
    }

    fn add_declared(
        &mut self,
        declaration: &Declaration,
        mut instances: Vec<Instance>,
        uses: &dyn Fn(&str) -> bool,
    ) -> Result<(), String> {
        declaration.objection().map_or(Ok(()), Err)?;
        let unwritable = |instance: &Instance| {
            let mut types = instance.parameters.iter().map(|(_, ty)| ty).chain(&instance.owner);
            types.find(|ty| self.scope_of(ty).is_none()).cloned()
        };
        let reason = match instances.first().and_then(unwritable) {
            Some(ty) => format!("no test can write the type `{ty}`"),
            None if instances.is_empty() => {
                "it is generic, and no test shows types that suit it".into()
            }
            None => "no path leads to it from a test module".into(),
        };
        let guess = self.guess_instance(declaration, &instances);
        instances.retain(|instance| unwritable(instance).is_none());
        let owner = self.self_type(declaration, &Bindings::new());
        let usual = owner.and_then(|owner| self.usual_instance(owner.referent()));
        instances.sort_by_key(|instance| {
            usual.is_none_or(|usual| !instance.mentions().contains(&usual))
        });
        instances.truncate(MAX_INSTANCES);
        instances.extend(guess);
        let before = self.operations.len();
        for instance in &instances {
            if let Some(callee) = self.declared(declaration, instance) {
                self.add_instance(&callee, instance, uses);
            }
        }
        if self.operations[before..].iter().any(|it| it.function().is_some()) {
            Ok(())
        } else {
            Err(reason)
        }
    }

    fn declared(&self, declaration: &Declaration, instance: &Instance) -> Option<Callee> {
        let module = &declaration.module;
        let implements = match &declaration.owner {
            Owner::Trait(name) => Some(Ty::plain(&format!("{module}::{name}"))),
            Owner::TraitImpl(_, path, _) => {
                let types = generic_arguments(path)
                    .into_iter()
                    .filter(|it| matches!(it, syn::GenericArgument::Type(_)));
                Some(Ty::named(
                    &self.item(module, &joined(path))?,
                    types.map(|_| Ty::Constant("_".into())),
                ))
            }
            _ => None,
        };
        let own = declaration
            .signature
            .generics
            .type_params()
            .map(|it| instance.generics.get(&it.ident.to_string()).cloned());
        let own: Vec<Ty> = own.collect::<Option<_>>()?;
        let is_settled = |ty: &Ty| {
            instance.parameters.iter().any(|(_, parameter)| parameter.walk().contains(&ty))
        };
        let is_inferred =
            own.iter().all(is_settled) || self.scope_of(&Ty::Tuple(own.clone())).is_none();
        // The debug information does not bind const parameters, but its types have their values.
        let as_compiled = |ty: Ty| {
            let is_it = |other: &&Ty| !ty.is_standard() && other.path() == ty.path();
            instance.mentions().into_iter().find(is_it).cloned().unwrap_or(ty)
        };
        Some(Callee {
            file: declaration.file,
            lines: declaration.lines.clone(),
            module: module.clone(),
            scope: declaration.scope.clone(),
            self_type: instance
                .owner
                .clone()
                .or_else(|| self.self_type(declaration, &instance.generics).map(as_compiled)),
            implements,
            has_receiver: declaration.has_receiver(),
            turbofish: if is_inferred { Vec::new() } else { own },
            item: self.item_type(declaration, &instance.generics),
            statics: declaration.static_parameters(),
            deprecated: declaration.deprecated,
        })
    }

    /// A function that a macro or a derive wrote, whose trait only its name betrays.
    fn undeclared(&self, instance: &Instance) -> Option<Callee> {
        let file = self.krate.file_at(&instance.file)?;
        let module = self.krate.files[file].module.clone();
        let receiver =
            instance.parameters.first().filter(|(name, _)| name.as_deref() == Some("self"));
        let receiver_type = receiver.map(|(_, ty)| {
            ty.parts().first().filter(|_| ty.path().is_empty()).unwrap_or(ty).clone()
        });
        // What a derive wrote for a transparent type reaches no decision.
        let is_opaque = |ty: &Ty| self.debug_info.definition(ty).is_some_and(|it| !it.is_open());
        let mentions_opaque = || instance.parameters.iter().any(|(_, ty)| is_opaque(ty.referent()));
        let (implements, self_type) = match instance.name.as_str() {
            _ if !instance.in_trait_impl => (None, instance.owner.clone()),
            "default" => (Some("Default"), Some(instance.result.clone())),
            "from" => (Some("From"), Some(instance.result.clone())),
            "try_from" => (Some("TryFrom"), instance.result.success().cloned()),
            "from_str" => (Some("FromStr"), instance.result.success().cloned()),
            "eq" | "cmp" | "partial_cmp" | "clone" if mentions_opaque() => {
                (Some(standard_trait(&instance.name)), receiver_type)
            }
            _ => return None,
        };
        // Its visibility is unknown, so it counts as private unless it is a trait's.
        let scope = if implements.is_some() {
            Visibility::Public
        } else {
            Visibility::Within(segments(&module))
        };
        let (implements, lines) = (implements.map(Ty::plain), instance.line..=instance.line);
        let (has_receiver, turbofish) = (receiver.is_some(), Vec::new());
        Some(Callee {
            file,
            lines,
            module,
            scope,
            self_type,
            implements,
            has_receiver,
            turbofish,
            item: None,
            statics: Vec::new(),
            deprecated: false,
        })
    }

    fn add_instance(&mut self, callee: &Callee, instance: &Instance, uses: &dyn Fn(&str) -> bool) {
        let owner = match &callee.self_type {
            Some(ty) if !ty.referent().is_standard() => ty.referent().path().to_owned(),
            Some(ty) => format!("{}::{ty}", callee.module),
            None => callee.module.clone(),
        };
        for Usage { template, inputs, output } in usages(callee, instance, uses) {
            let function = Function {
                path: format!("{owner}::{}", instance.name),
                file: callee.file,
                lines: callee.lines.clone(),
                parameters: instance.parameters.iter().map(|(name, _)| name.clone()).collect(),
                statics: callee.statics.clone(),
                deprecated: callee.deprecated,
            };
            let (inputs, result) =
                (inputs.iter().map(|ty| self.node(ty)).collect(), self.node(&output));
            let Some(id) = self.add(Role::Function(function), template, inputs, result) else {
                continue;
            };
            let operation = &mut self.operations[id as usize];
            operation.scope = operation.scope.clone().and(callee.scope.clone());
            let is_overloaded = callee
                .implements
                .as_ref()
                .is_some_and(|it| !it.parts().is_empty() || it.is_standard());
            let is_own = |ty: &Ty| !callee.self_type.iter().any(|owner| owner.walk().contains(&ty));
            operation.infers = (is_overloaded && instance.name != "fmt")
                || (instance.generics.values().any(is_own) && callee.turbofish.is_empty());
            self.offer(id, callee.has_receiver);
        }
    }

    /// Makes a function available as a constructor of what it returns, and as a step.
    fn offer(&mut self, id: OperationId, has_receiver: bool) {
        let (output, first) =
            (self.operation(id).output, self.operation(id).inputs.first().copied());
        let result = self.ty(output).clone();
        if self.needs_constructor(&result) {
            self.nodes[output].makers.push(id);
        } else if result.success().is_some() {
            self.offer_content(id, &result);
        }
        let target = match first.map(|first| self.ty(first)) {
            Some(Ty::Mutable(target)) if !target.is_standard() => target.clone(),
            Some(Ty::Shared(target))
                if has_receiver && self.has_cell(target, &mut BTreeSet::new()) =>
            {
                target.clone()
            }
            _ => return,
        };
        let target = self.node(&target);
        self.nodes[target].steps.push(id);
    }

    /// For a function that returns an `Option` or a `Result`.
    fn offer_content(&mut self, id: OperationId, result: &Ty) {
        let sides = result
            .parts()
            .iter()
            .zip([(false, quote!(_0.unwrap())), (true, quote!(_0.err().unwrap()))]);
        let sides: Vec<_> = sides.filter(|(content, _)| self.needs_constructor(content)).collect();
        if sides.is_empty() {
            return;
        }
        let returned = self.node_from(result, Origin::Returned);
        self.nodes[returned].makers.push(id);
        if self.nodes[returned].makers.len() == 1 {
            for (content, (error, tokens)) in sides {
                let content = self.node(content);
                let unwrap = self.add(
                    Role::Unwrap { error },
                    Template::new(tokens, []),
                    vec![returned],
                    content,
                );
                self.nodes[content].makers.extend(unwrap);
            }
        }
    }

    /// Whether some values of `ty` can be had only from a function.
    fn needs_constructor(&self, ty: &Ty) -> bool {
        let ty = ty.referent();
        let is_opaque = |ty: &Ty| {
            !ty.is_standard() && self.debug_info.definition(ty).is_none_or(|it| !it.is_open())
        };
        let holds_opaque = |definition: Definition| {
            definition.fields().any(|field| field.ty.walk().into_iter().any(is_opaque))
        };
        is_opaque(ty)
            || (!ty.is_standard() && self.debug_info.definition(ty).is_some_and(holds_opaque))
    }

    /// Whether a value can change through a shared reference.
    fn has_cell(&self, ty: &Ty, visited: &mut BTreeSet<Ty>) -> bool {
        let is_cell = |part: &Ty| {
            ["std::cell::", "std::sync::atomic::", "std::sync::Mutex", "std::sync::RwLock"]
                .iter()
                .any(|start| part.path().starts_with(start))
        };
        let Some(definition) =
            self.debug_info.definition(ty).filter(|_| visited.insert(ty.clone()))
        else {
            return false;
        };
        definition
            .fields()
            .flat_map(|field| field.ty.walk())
            .any(|part| is_cell(part) || self.has_cell(part, visited))
    }
}

fn standard_trait(method: &str) -> &'static str {
    match method {
        "eq" => "PartialEq",
        "cmp" => "Ord",
        "partial_cmp" => "PartialOrd",
        _ => "Clone",
    }
}
