//! What reports call an `impl`: `Valve`, `Valve<Open>` or `<&'a mut Bag as From<u8>>`.

use super::Walker;
use crate::spans;
use mcdc_source::tokens::{METAVARIABLE, last_segment};
use quote::ToTokens;
use syn::{GenericArgument, ItemImpl, PathArguments, Type, spanned::Spanned};

fn joined(self_type: String, implemented: Option<String>) -> String {
    match implemented {
        Some(implemented) => format!("<{self_type} as {implemented}>"),
        None => self_type,
    }
}

/// The name in the keys of probes, which baselines of format 1 hold, so that it can never change.
pub(super) fn name_in_keys(block: &ItemImpl) -> String {
    let self_type = match &*block.self_ty {
        Type::Path(path) if path.qself.is_none() => last_segment(&path.path),
        other => other.to_token_stream().to_string().replace(' ', ""),
    };
    let implemented = block.trait_.as_ref().map(|(path, _)| last_segment(path));
    joined(self_type, implemented).replace(METAVARIABLE, "$")
}

impl Walker {
    /// Without the modules in its paths, unless only those tell it from another `impl`.
    pub(super) fn impl_name(&self, block: &ItemImpl) -> String {
        let short = self.spelled_impl(block, false);
        let namesakes = self.survey.impls.get(&(self.context.module.clone(), short.clone()));
        if namesakes.is_some_and(|all| all.len() > 1) {
            self.spelled_impl(block, true)
        } else {
            short
        }
    }

    pub(super) fn survey_impl(&mut self, block: &ItemImpl) {
        let [short, full] = [false, true].map(|in_full| self.spelled_impl(block, in_full));
        self.survey.impls.entry((self.context.module.clone(), short)).or_default().insert(full);
    }

    fn spelled_impl(&self, block: &ItemImpl, in_full: bool) -> String {
        let is_lifetime =
            |argument: &GenericArgument| matches!(argument, GenericArgument::Lifetime(_));
        let is_parameter = |argument: &GenericArgument| {
            let types = block.generics.type_params().map(|one| &one.ident);
            let mut parameters = types.chain(block.generics.const_params().map(|one| &one.ident));
            is_lifetime(argument)
                || matches!(argument, GenericArgument::Type(Type::Path(named))
                    if parameters.any(|parameter| named.path.is_ident(parameter)))
        };
        let self_type = match &*block.self_ty {
            Type::Path(path) if path.qself.is_none() => {
                self.spelled_path(&path.path, in_full, &is_parameter)
            }
            other => self.spelled(other),
        };
        let implemented = block.trait_.as_ref();
        joined(
            self_type,
            implemented.map(|(path, _)| self.spelled_path(path, in_full, &is_lifetime)),
        )
    }

    /// Leaves out the last segment's arguments if each of them `says_nothing`.
    fn spelled_path(
        &self,
        path: &syn::Path,
        in_full: bool,
        says_nothing: &dyn Fn(&GenericArgument) -> bool,
    ) -> String {
        let mut names = Vec::from_iter(path.segments.iter().map(|one| self.name_of(&one.ident)));
        let name = if in_full { names.join("::") } else { names.pop().unwrap_or_default() };
        match path.segments.last().map(|last| &last.arguments) {
            Some(PathArguments::AngleBracketed(list)) if !list.args.iter().all(says_nothing) => {
                name + &self.spelled(list)
            }
            _ => name,
        }
    }

    /// As the user wrote it, on one line.
    fn spelled(&self, syntax: &impl Spanned) -> String {
        let text = &self.context.source.text[syntax.span().byte_range()];
        let text = spans::without_line_breaks(text).unwrap_or_else(|| text.replace('\n', " "));
        [("< ", "<"), ("( ", "("), (", >", ">"), (", )", ")")]
            .into_iter()
            .fold(text, |text, (wrapped, flat)| text.replace(wrapped, flat))
    }
}
