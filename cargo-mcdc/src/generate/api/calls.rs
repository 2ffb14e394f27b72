//! Turns the crate's functions into operations, each written the way that its users call it.

use super::makers::{helper, operands};
use super::{Api, Function, OperationId, Origin, Role, Template, ident};
use crate::generate::source::{Declaration, Owner, Scope};
use crate::generate::types::{Definition, Instance, Ty, generic_arguments, joined};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// More instances of one function add build time, and seldom a vector.
const MAX_INSTANCES: usize = 4;

/// One way to use a function: the expression, its operands' types and its result's.
struct Usage {
    template: Template,
    inputs: Vec<Ty>,
    output: Ty,
}

/// What is known of a function, from its declaration or else from its instance alone.
struct Callee {
    file: usize,
    lines: std::ops::RangeInclusive<usize>,
    module: String,
    scope: Scope,
    self_type: Option<Ty>,
    /// With a `_` for each of its generic arguments.
    implements: Option<Ty>,
    has_receiver: bool,
    /// Its own type parameters, if its arguments do not settle them.
    turbofish: Vec<Ty>,
    deprecated: bool,
}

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
        instances.retain(|instance| unwritable(instance).is_none());
        instances.truncate(MAX_INSTANCES);
        instances.extend(self.guess_instance(declaration, &instances));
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
        Some(Callee {
            file: declaration.file,
            lines: declaration.lines.clone(),
            module: module.clone(),
            scope: declaration.scope.clone(),
            self_type: instance
                .owner
                .clone()
                .or_else(|| self.self_type(declaration, &instance.generics)),
            implements,
            has_receiver: declaration.has_receiver(),
            turbofish: if is_inferred { Vec::new() } else { own },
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
        let scope =
            if implements.is_some() { Scope::Public } else { Scope::Within(module.clone()) };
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
            let is_own = |ty: &Ty| !callee.self_type.iter().any(|owner| owner.parts().contains(ty));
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

fn usages(callee: &Callee, instance: &Instance, uses: &dyn Fn(&str) -> bool) -> Vec<Usage> {
    let mut inputs: Vec<Ty> = instance.parameters.iter().map(|(_, ty)| ty.clone()).collect();
    let mut output = instance.result.clone();
    let (name, rest) = (ident(&instance.name), operands(1..inputs.len().max(1)));
    let own = Ty::plain(&format!("{}::{}", callee.module, instance.name));
    let mut mentions = vec![callee.self_type.clone().unwrap_or(own)];
    let first_own = mentions.len() + usize::from(callee.implements.is_some());
    let own_types =
        (first_own..).zip(&callee.turbofish).map(|(index, _)| quote::format_ident!("T{index}"));
    let turbofish = (!callee.turbofish.is_empty()).then(|| quote!(::<#(#own_types),*>));
    let method = quote!(_0.#name #turbofish(#(#rest),*));
    let standard =
        callee.implements.as_ref().filter(|it| it.is_standard()).map_or("", Ty::short_name);
    let operator = OPERATORS
        .iter()
        .find(|(name, _)| *name == standard)
        .and_then(|(_, sign)| sign.parse::<proc_macro2::TokenStream>().ok());
    let tokens = match (standard, instance.name.as_str()) {
        (_, "fmt") if !standard.is_empty() => return formats(standard, &inputs, uses),
        ("Hash", "hash") => {
            // A hash's value may change with the toolchain, but not whether two are equal.
            (inputs, output) = (
                inputs.first().into_iter().flat_map(|it| [it, it]).cloned().collect(),
                Ty::plain("bool"),
            );
            mentions = vec![helper("hash_of")];
            let template = Template::new(quote!(N0(_0) == N0(_1)), mentions);
            return vec![Usage { template, inputs, output }];
        }
        ("FromStr", _) => quote!(_0.parse::<T0>()),
        ("TryFrom", _) => quote!(<T0 as std::convert::TryFrom<_>>::try_from(_0)),
        ("FromIterator", _) => quote!(_0.into_iter().collect::<T0>()),
        ("From" | "Default", _) => quote!(P0::#name(_all)),
        ("PartialEq", "eq") => quote!(*_0 == *_1),
        ("Index", _) => quote!(&_0[_1]),
        ("IndexMut", _) => quote!(&mut _0[_1]),
        ("IntoIterator", _) => quote!(IntoIterator::into_iter(_0)),
        ("Neg", _) => quote!(-_0),
        ("Not", _) => quote!(!_0),
        _ if operator.is_some() => quote!(_0 #operator _1),
        _ if IN_PRELUDE.contains(&standard) && callee.has_receiver => method,
        _ => match (&callee.implements, callee.has_receiver) {
            (Some(_), true) => quote!(N1::#name #turbofish(_all)),
            (Some(_), false) => quote!(<T0 as T1>::#name #turbofish(_all)),
            (None, true) => method,
            (None, false) if callee.self_type.is_some() => quote!(P0::#name #turbofish(_all)),
            (None, false) => quote!(N0 #turbofish(_all)),
        },
    };
    if callee.self_type.is_none() && callee.implements.is_some() {
        mentions[0] = inputs.first().cloned().unwrap_or(Ty::UNIT);
    }
    mentions.extend(callee.implements.iter().chain(&callee.turbofish).cloned());
    vec![Usage { template: Template::new(tokens, mentions), inputs, output }]
}

const OPERATORS: [(&str, &str); 10] = [
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
    ("Shl", "<<"),
    ("Shr", ">>"),
];

const IN_PRELUDE: [&str; 10] = [
    "Clone",
    "Ord",
    "PartialOrd",
    "Iterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "Extend",
    "AsRef",
    "AsMut",
    "ToString",
];

/// A formatting trait is used by formatting: into a string, and into a writer that fails. The
/// options are tried only if the crate asks a formatter for them.
fn formats(name: &str, inputs: &[Ty], uses: &dyn Fn(&str) -> bool) -> Vec<Usage> {
    let kind = match name {
        "Display" => "",
        "Debug" => "?",
        "LowerHex" => "x",
        "UpperHex" => "X",
        "Binary" => "b",
        "Octal" => "o",
        "LowerExp" => "e",
        "UpperExp" => "E",
        _ => return Vec::new(),
    };
    let options = [
        ("alternate", "#"),
        ("width", "20"),
        ("width", "1"),
        ("align", "<20"),
        ("align", ">20"),
        ("align", "^20"),
        ("precision", ".2"),
        ("sign_plus", "+"),
        ("sign_aware_zero_pad", "020"),
    ];
    let asked = options.into_iter().filter(|(word, _)| uses(word)).map(|(_, option)| option);
    let (Some(value), text) = (inputs.first(), Ty::plain(Ty::STRING)) else { return Vec::new() };
    let both = |option: &str| {
        let format = format!("{{:{option}{kind}}}").replace(":}", "}");
        let whole =
            if format == "{}" { quote!(_0.to_string()) } else { quote!(format!(#format, *_0)) };
        let failing = quote!(N0(_1, format_args!(#format, *_0)));
        [
            Usage {
                template: Template::new(whole, []),
                inputs: vec![value.clone()],
                output: text.clone(),
            },
            Usage {
                template: Template::new(failing, [helper("write_until")]),
                inputs: vec![value.clone(), Ty::plain("u8")],
                output: Ty::named(Ty::RESULT, [text.clone(), text.clone()]),
            },
        ]
    };
    [""].into_iter().chain(asked).flat_map(both).collect()
}
