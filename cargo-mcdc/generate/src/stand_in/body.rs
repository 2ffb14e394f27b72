//! Writes one method of the stand-in, which logs the call and then fails or replies as its script
//! says.

use super::embedded;
use super::objects::HeldObject;
use super::vocabulary::ScriptVocabulary;
use crate::source::{CrateLayout, Speller};
use crate::types::{Signature, Ty, ident};
use mcdc_source::has_word;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

#[derive(Clone)]
pub struct StandInMethod {
    cfg: TokenStream,
    pub signature: syn::Signature,
    /// The types as rustc resolved them. Without them the method gets a placeholder for a body.
    pub types: Option<Signature>,
    /// Whether the stand-in implements the trait of an object, or an `impl Trait`, in its result.
    pub gives_object: bool,
}

/// A method's return type, taken apart.
struct ReturnShape<'a> {
    is_poll: bool,
    error: Option<&'a Ty>,
    value: &'a Ty,
}

/// Where the value that a method returns comes from.
#[derive(PartialEq)]
enum ReplySource<'a> {
    Nothing,
    /// The number of bytes that it read or wrote, by the position of that parameter.
    Read(usize),
    Written(usize),
    Itself,
    Object(HeldObject<'a>),
    Script,
}

impl StandInMethod {
    pub fn new(attributes: &[syn::Attribute], signature: syn::Signature) -> Self {
        let cfg = attributes.iter().filter(|it| it.path().is_ident("cfg"));
        Self {
            cfg: cfg.map(ToTokens::to_token_stream).collect(),
            signature,
            types: None,
            gives_object: false,
        }
    }

    pub fn is_static(&self) -> bool {
        self.signature.receiver().is_none()
    }

    /// Adds the replies, errors and data that a script could give this method.
    pub fn extend(&self, vocabulary: &mut ScriptVocabulary) {
        let Some(types) = self.types.as_ref().filter(|_| !self.is_static()) else { return };
        let (returned, inputs) = (ReturnShape::of(types), &types.inputs[1..]);
        vocabulary.errors.extend(returned.error.cloned());
        vocabulary.reads |= inputs.iter().any(is_buffer);
        match returned.source(inputs, self.gives_object) {
            _ if inputs.iter().any(|ty| embedded::operation(ty).is_some()) => {
                vocabulary.reads = true;
                vocabulary.commands.extend(embedded::COMMANDS.map(String::from));
            }
            ReplySource::Script if matches!(returned.value, Ty::Mutable(_)) => {}
            ReplySource::Script => vocabulary.replies.extend([returned.value.clone()]),
            ReplySource::Object(held) => vocabulary.replies.extend(held.reply()),
            ReplySource::Read(_) | ReplySource::Itself => {}
            ReplySource::Nothing
                if matches!(inputs, [.., last] if is_buffer(last))
                    && !inputs.iter().any(is_bytes) => {}
            ReplySource::Nothing | ReplySource::Written(_) => {
                vocabulary.commands.extend([self.signature.ident.to_string()])
            }
        }
    }

    /// `this` is the expression for the stand-in.
    pub fn code(
        &self,
        krate: &CrateLayout,
        speller: &Speller<'_>,
        this: &TokenStream,
    ) -> TokenStream {
        let (mut signature, names) = (self.signature.clone(), self.parameter_names());
        let body = self.body(krate, speller, this, &names).unwrap_or_else(|| self.placeholder());
        let typed = signature
            .inputs
            .iter_mut()
            .filter_map(|it| if let syn::FnArg::Typed(it) = it { Some(it) } else { None });
        for (parameter, name) in typed.zip(&names) {
            let is_used = has_word(&body.to_string(), &name.to_string());
            *parameter.pat = if is_used { syn::parse_quote!(#name) } else { syn::parse_quote!(_) };
        }
        // rustc spells it `<Self as ErrorType>::Error`.
        if let syn::ReturnType::Type(_, output) = &mut signature.output {
            syn::visit_mut::VisitMut::visit_type_mut(&mut Shortening, output);
        }
        let cfg = &self.cfg;
        quote!(#cfg #signature { #body })
    }

    /// A body that is never run. An `impl Trait` result still needs a value of some type.
    fn placeholder(&self) -> TokenStream {
        let output = self.signature.output.to_token_stream().to_string();
        match output.strip_prefix("-> impl") {
            Some(bounds) if has_word(bounds, "Future") => quote!(std::future::pending()),
            Some(_) if self.gives_object => quote!(StandIn::default()),
            Some(_) => quote!(std::iter::empty()),
            None => quote!(unimplemented!()),
        }
    }

    /// rustc's suggested signatures have no parameter names, so those are chosen by type.
    pub fn parameter_names(&self) -> Vec<Ident> {
        let mut names: Vec<String> = Vec::new();
        let types =
            self.types.iter().flat_map(|it| &it.inputs).skip(usize::from(!self.is_static()));
        let typed = self
            .signature
            .inputs
            .iter()
            .filter_map(|it| if let syn::FnArg::Typed(it) = it { Some(it) } else { None });
        let types: Vec<Option<&Ty>> =
            types.map(Some).chain(std::iter::repeat(None)).take(typed.clone().count()).collect();
        for (at, (parameter, ty)) in typed.zip(&types).enumerate() {
            let name = match (&*parameter.pat, ty) {
                (syn::Pat::Ident(own), _) => {
                    own.ident.to_string().trim_start_matches("r#").trim_matches('_').to_owned()
                }
                (_, Some(ty)) if is_buffer(ty) => "buffer".into(),
                (_, Some(ty)) if is_bytes(ty) => "bytes".into(),
                (_, Some(ty)) if embedded::operation(ty).is_some() => "operations".into(),
                _ if at == 0
                    && types.len() > 1
                    && types[1].is_some_and(|it| matches!(it.referent(), Ty::Slice(_))) =>
                {
                    "address".into()
                }
                _ => "value".into(),
            };
            let is_free = !names.contains(&name) && ident(&name) == name;
            names.push(if is_free { name } else { format!("value_{at}") });
        }
        names.iter().map(|name| ident(name)).collect()
    }

    pub fn body(
        &self,
        krate: &CrateLayout,
        speller: &Speller<'_>,
        this: &TokenStream,
        names: &[Ident],
    ) -> Option<TokenStream> {
        let types = self.types.as_ref()?;
        let returned = ReturnShape::of(types);
        if self.is_static() {
            let value = (has_default(returned.value) || returned.value.is_stand_in())
                .then(|| quote!(Default::default()))?;
            return Some(self.wrapped(
                types,
                &returned,
                if returned.error.is_some() { quote!(Ok(#value)) } else { value },
            ));
        }
        let inputs = &types.inputs[1..];
        if let Some(operation) = inputs.iter().find_map(embedded::operation) {
            return Some(self.wrapped(
                types,
                &returned,
                embedded::transaction(speller, operation, this, names)?,
            ));
        }
        let (call, source) =
            (self.call(krate, inputs, names), returned.source(inputs, self.gives_object));
        let buffers = (0..inputs.len())
            .filter(|&at| is_buffer(&inputs[at]) && source != ReplySource::Read(at))
            .map(|at| &names[at]);
        let filling = quote!(#(#this.fill_buffer(#buffers);)*);
        let value = match source {
            ReplySource::Nothing => TokenStream::new(),
            ReplySource::Read(at) => {
                names.get(at).map(|buffer| quote!(#this.fill_buffer(#buffer)))?
            }
            ReplySource::Written(at) => names.get(at).map(|bytes| quote!(#bytes.len()))?,
            ReplySource::Itself if self.returns_self() && this.to_string() != "self" => {
                quote!(Self(#this.clone()))
            }
            ReplySource::Itself => quote!(StandIn::clone(&#this)),
            ReplySource::Object(held) => {
                let is_result =
                    returned.error.is_none() && types.awaited.is_none() && !returned.is_poll;
                held.expression(speller, this, &types.inputs[0], is_result)?
            }
            ReplySource::Script if has_default(returned.value) => {
                quote!(#this.reply().unwrap_or_default())
            }
            ReplySource::Script => quote!(#this.reply().expect("the script has no reply")),
        };
        let result = match returned.error {
            Some(_) if filling.is_empty() && value.is_empty() => quote!(#this.attempt(#call)),
            Some(_) if filling.is_empty() => quote!(#this.attempt(#call).map(|()| #value)),
            Some(_) => quote!(#this.attempt(#call).map(|()| { #filling #value })),
            None if returned.is_poll || self.returns_future(types) => {
                quote!({ #this.log(#call); #filling #value })
            }
            None => quote!(#this.log(#call); #filling #value),
        };
        Some(self.wrapped(types, &returned, result))
    }

    fn returns_self(&self) -> bool {
        let output = self.signature.output.to_token_stream().to_string();
        has_word(&output.replace("Self ::", "").replace("Self as", ""), "Self")
    }

    /// Whether the body must construct a future, which an `async fn` does by itself.
    fn returns_future(&self, types: &Signature) -> bool {
        types.awaited.is_some() && self.signature.asyncness.is_none()
    }

    fn wrapped(
        &self,
        types: &Signature,
        returned: &ReturnShape<'_>,
        result: TokenStream,
    ) -> TokenStream {
        match self.returns_future(types) {
            _ if returned.is_poll => quote!(std::task::Poll::Ready(#result)),
            true if self.signature.output.to_token_stream().to_string().starts_with("-> impl")
                || types.output.path() == Ty::READY =>
            {
                quote!(std::future::ready(#result))
            }
            true => quote!(Box::pin(std::future::ready(#result))),
            false => result,
        }
    }

    /// An expression for the text that is logged.
    fn call(&self, krate: &CrateLayout, inputs: &[Ty], names: &[Ident]) -> TokenStream {
        let is_generic = self.signature.generics.type_params().next().is_some();
        let shown = |(ty, name): (&Ty, &Ident)| match ty.referent() {
            _ if is_buffer(ty) => Some("_".into()),
            _ if ty.referent().short_name() == "Context" => None,
            _ if is_generic && !is_bytes(ty) => Some("_".into()),
            byte if byte.path() == "u8"
                && inputs.iter().any(|it| is_bytes(it) || is_buffer(it)) =>
            {
                Some(format!("{{{name}:#04x}}"))
            }
            _ if is_bytes(ty) => Some(format!("{{{name}:02x?}}")),
            other if other.walk().iter().all(|part| prints_alike(krate, part)) => {
                Some(format!("{{{name}:?}}"))
            }
            _ => Some("_".into()),
        };
        let arguments: Vec<_> = inputs.iter().zip(names).filter_map(shown).collect();
        let text = format!("{}({})", self.signature.ident, arguments.join(", "));
        if text.contains('{') { quote!(format!(#text)) } else { quote!(#text.into()) }
    }
}

impl<'a> ReturnShape<'a> {
    fn of(types: &'a Signature) -> Self {
        let output = types.awaited.as_ref().unwrap_or(&types.output);
        let ready = output.parts().first().filter(|_| output.path() == "std::task::Poll");
        let (value, error) = match ready.unwrap_or(output) {
            Ty::Named(path, sides) if path == Ty::RESULT => (&sides[0], sides.get(1)),
            other => (other, None),
        };
        Self { is_poll: ready.is_some(), error, value }
    }

    fn source(&self, inputs: &[Ty], gives_object: bool) -> ReplySource<'a> {
        let is_count = self.value.path() == "usize";
        match (inputs.iter().position(is_buffer), inputs.iter().position(is_bytes)) {
            _ if *self.value == Ty::UNIT => ReplySource::Nothing,
            _ if self.value.is_stand_in() => ReplySource::Itself,
            _ if gives_object && let Some(held) = HeldObject::of(self.value) => {
                ReplySource::Object(held)
            }
            (Some(at), _) if is_count => ReplySource::Read(at),
            (_, Some(at)) if is_count => ReplySource::Written(at),
            _ => ReplySource::Script,
        }
    }
}

fn is_buffer(ty: &Ty) -> bool {
    matches!(ty, Ty::Mutable(_)) && holds_bytes(ty.referent())
}

fn is_bytes(ty: &Ty) -> bool {
    matches!(ty, Ty::Shared(_)) && holds_bytes(ty.referent())
}

fn holds_bytes(ty: &Ty) -> bool {
    matches!(ty, Ty::Slice(item) | Ty::Array(item, _) if item.path() == "u8")
}

fn has_default(ty: &Ty) -> bool {
    let is_empty_at_first = ty.path().starts_with("std::collections::")
        || [Ty::OPTION, Ty::VEC, Ty::STRING, "std::time::Duration"].contains(&ty.path());
    match ty {
        Ty::Shared(target) => matches!(**target, Ty::Slice(_)) || target.path() == "str",
        Ty::Tuple(_) | Ty::Array(_, 0..=32) => ty.parts().iter().all(has_default),
        _ => {
            is_empty_at_first
                || matches!(ty, Ty::Named(path, _) if !path.contains("::") && path != Ty::NEVER)
        }
    }
}

/// Whether it has a `Debug` that gives one text on every run.
fn prints_alike(krate: &CrateLayout, ty: &Ty) -> bool {
    match ty {
        Ty::Named(path, _) if ty.is_standard() => {
            !path.contains("::")
                || [Ty::OPTION, Ty::VEC, Ty::STRING, "std::time::Duration"].contains(&&**path)
        }
        Ty::Named(path, _) => krate.debuggable.contains(path),
        Ty::Shared(_) | Ty::Slice(_) | Ty::Array(..) | Ty::Tuple(_) => true,
        _ => false,
    }
}

/// Writes `<Self as Trait>::Name` as `Self::Name`.
struct Shortening;

impl syn::visit_mut::VisitMut for Shortening {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        syn::visit_mut::visit_type_path_mut(self, ty);
        if let (Some(own), Some(last)) = (&ty.qself, ty.path.segments.last())
            && own.ty.to_token_stream().to_string() == "Self"
        {
            *ty = syn::parse_quote!(Self::#last);
        }
    }
}
