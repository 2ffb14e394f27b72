//! Functions, traits and their `impl`s as the source declares them, with their paths resolved.

use super::names::{Names, segments};
use crate::types::Ty;
use mcdc_source::items::Visibility;
use mcdc_source::usage::{ItemKind, TokenItem, has};
use std::ops::RangeInclusive;

/// A file, and a range of lines in it.
pub type SourceLines = (String, RangeInclusive<usize>);

/// The trait bound `subject: by`.
#[derive(Clone, Debug)]
pub struct Bound {
    pub subject: Ty,
    pub by: Ty,
}

#[derive(Clone, Debug, Default)]
pub struct Generics {
    /// The type parameters, with one for each `impl Trait` argument.
    pub types: Vec<String>,
    pub constants: Vec<String>,
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub module: String,
    /// The innermost home that is its module or contains it.
    pub home: usize,
    /// Its file and lines, unless a macro made it.
    pub place: Option<SourceLines>,
    /// Its declared visibility. A trait's methods are as visible as the trait.
    pub scope: Visibility,
    pub owner: Option<Ty>,
    pub implements: Option<Ty>,
    /// Its generics, together with those of its `impl` or trait.
    pub generics: Generics,
    /// The parameters that a turbofish gives.
    pub own: Vec<String>,
    pub inputs: Vec<(Option<String>, Ty)>,
    pub output: Ty,
    pub has_receiver: bool,
    /// The positions of the parameters that are `&'static`.
    pub statics: Vec<usize>,
    pub is_deprecated: bool,
    /// Whether only tests compile it.
    pub is_test_code: bool,
    /// Its documentation in lower case, if that speaks of a panic.
    pub on_panics: Option<String>,
    /// Why no test may call it, whatever its arguments.
    pub refusal: Option<&'static str>,
}

/// A constant whose type is a struct or an enum.
pub struct Constant {
    /// The type that it is associated with, or else the constant's own path.
    pub owner: Ty,
    /// Set if it is an associated constant.
    pub member: Option<String>,
    pub ty: Ty,
    pub scope: Visibility,
}

pub struct ImplDeclaration {
    pub generics: Generics,
    pub implements: Ty,
    pub ty: Ty,
    pub associated: Vec<(String, Ty)>,
    pub is_test_code: bool,
}

/// A trait that the crate declares.
pub struct Trait {
    pub module: String,
    /// The declaration, without the methods that have a default body.
    pub syntax: syn::ItemTrait,
    pub parameters: Vec<String>,
    pub supertraits: Vec<Ty>,
    /// The associated types, each with its bounds.
    pub associated: Vec<(String, Vec<Ty>)>,
}

impl Generics {
    pub fn bounds_on<'a>(&'a self, parameter: &'a str) -> impl Iterator<Item = &'a Ty> {
        let is_on =
            move |it: &&Bound| matches!(&it.subject, Ty::Parameter(name) if name == parameter);
        self.bounds.iter().filter(is_on).map(|bound| &bound.by)
    }
}

impl Declaration {
    /// Whether the crate's users can call it.
    pub fn is_public(&self, names: &Names) -> bool {
        let free =
            self.owner.is_none().then(|| Ty::plain(&format!("{}::{}", self.module, self.name)));
        let mut types = self.mentions().chain(&self.implements).chain(&free).flat_map(Ty::walk);
        self.scope == Visibility::Public
            && !self.is_test_code
            && types.all(|ty| {
                ty.krate().is_empty() || names.scope(ty.path()) == Some(Visibility::Public)
            })
    }

    /// The indices of the `items` that may be this function.
    pub fn among(&self, items: &[TokenItem]) -> Vec<usize> {
        let has_same_name =
            |&at: &usize| items[at].kind == ItemKind::Function && items[at].name == self.name;
        let is_in = |ty: &Option<Ty>, it: &TokenItem| match ty {
            Some(ty) => has(&it.owner, ty.referent().short_name()),
            None => !has(&it.owner, "for"),
        };
        let clues: [&dyn Fn(&TokenItem) -> bool; 4] = [
            &|it| it.module == segments(&self.module),
            &|it| it.owner.is_empty() == self.owner.is_none(),
            &|it| is_in(&self.owner, it),
            &|it| is_in(&self.implements, it),
        ];
        clues.iter().fold((0..items.len()).filter(has_same_name).collect(), |all: Vec<_>, fits| {
            let fewer = Vec::from_iter(all.iter().copied().filter(|&at| fits(&items[at])));
            if fewer.is_empty() { all } else { fewer }
        })
    }

    /// Whether it is a function of the tests that may make an input, or change its first argument.
    pub fn is_helper(&self) -> bool {
        let changes_first = matches!(self.inputs.first(), Some((_, Ty::Mutable(_))));
        self.is_test_code
            && self.owner.is_none()
            && self.generics.types.is_empty()
            && (self.output != Ty::UNIT || changes_first)
    }

    /// Its owner, and the types of its inputs.
    pub fn mentions(&self) -> impl Iterator<Item = &Ty> {
        self.owner.iter().chain(self.inputs.iter().map(|(_, ty)| ty))
    }
}
