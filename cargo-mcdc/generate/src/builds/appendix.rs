//! An *appendix* is a generated module that is added to a copy of the user's crate. Each line
//! records its owner, so that a compile error can be traced to what caused it.

use super::helpers;
use crate::source::{CrateLayout, Speller};
use mcdc_measure::instrument::{Appendix, Elision};
use mcdc_source::outline::ElidedBodies;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeMap;

/// The name of every appendix. It differs from that of accepted tests, which a home may have
/// already.
pub const MODULE: &str = "__mcdc_harness";

/// The appendices of one build, at most one for each home module.
pub struct Appendices<'a, LineOwner> {
    krate: &'a CrateLayout,
    /// The imports that each appendix has after its prelude.
    opening: TokenStream,
    /// The names of the root's types that every other appendix imports.
    shared: Vec<String>,
    by_home: BTreeMap<usize, Vec<(Option<LineOwner>, String)>>,
}

impl<'a, LineOwner: Copy> Appendices<'a, LineOwner> {
    pub fn new(krate: &'a CrateLayout) -> Self {
        Self { krate, opening: TokenStream::new(), shared: Vec::new(), by_home: BTreeMap::new() }
    }

    /// For code that calls the harness library, and may name every helper.
    pub fn with_library(krate: &'a CrateLayout) -> Self {
        let opening = quote! {
            extern crate mcdc_harness;
            use self::mcdc_harness::{TraitAbsent as _, signature::Otherwise as _, awaited as __mcdc_await};
            use self::mcdc_harness::helpers::{FailingReader, FailingWriter, hash_of, write_until};
            use self::mcdc_harness::helpers::{CrateStatics, PendingOnce, until_script_ends};
        };
        let shared = vec!["StandIn".into(), "StandInError".into()];
        let mut appendices = Self { opening, shared, ..Self::new(krate) };
        appendices.push(0, None, "pub(crate) struct McdcItems;");
        appendices.push(
            0,
            None,
            helpers::as_spelt(&helpers::whole_stand_in(), &Speller::new(krate, 0)),
        );
        appendices
    }

    /// Starts the appendix of `home` with some inner attributes, unless it has been started.
    pub fn begin(&mut self, home: usize, owner: Option<LineOwner>, attributes: &str) {
        self.by_home.entry(home).or_insert_with(|| {
            let (prelude, opening) = (prelude(self.krate, home), &self.opening);
            vec![(owner, format!("{attributes} {}", quote!(#prelude #opening)))]
        });
    }

    pub fn push(&mut self, home: usize, owner: Option<LineOwner>, code: impl ToString) {
        self.begin(home, None, "");
        let lines = self.by_home.entry(home).or_default();
        lines.extend(code.to_string().lines().map(|line| (owner, line.to_owned())));
    }

    /// Adds a type that every home can name.
    pub fn push_shared(&mut self, name: &str, definition: TokenStream) {
        self.shared.push(name.into());
        self.push(0, None, definition);
    }

    /// Adds a function that the root can call as `McdcItems::name`. An inherent `impl` may stand
    /// anywhere, so the root can reach into private modules.
    pub fn push_function(&mut self, home: usize, owner: LineOwner, function: &TokenStream) {
        self.push(
            home,
            Some(owner),
            quote!(impl crate::__mcdc_harness::McdcItems { pub(crate) #function }),
        );
    }

    pub fn texts(&self) -> Vec<Appendix> {
        let import = |name| format!("use crate::{MODULE}::{name};\n");
        let appendix = |(&home, lines): (&usize, &Vec<(_, String)>)| Appendix {
            file: self.krate.homes[home].file.clone(),
            inline: self.krate.homes[home].inline.clone(),
            name: MODULE.into(),
            text: (lines.iter().map(|(_, line)| format!("{line}\n")))
                .chain(self.shared.iter().filter(|_| home != 0).map(import))
                .collect(),
        };
        self.by_home.iter().map(appendix).collect()
    }

    /// Leaves `bodies` out of every module of the crate.
    pub fn elision(&self, bodies: ElidedBodies) -> Option<Elision> {
        let files = self.krate.homes.iter().filter(|it| it.inline.is_empty());
        Some(Elision { bodies, files: files.map(|it| it.file.clone()).collect() })
    }

    /// `file` is as rustc names it, and lines count from 1.
    pub fn owner(&self, file: &str, line: usize) -> Option<LineOwner> {
        let mut numbered = self.by_home.values().enumerate();
        let (_, lines) =
            numbered.find(|(number, _)| file.ends_with(&Appendix::file_name(*number)))?;
        lines.get(line.checked_sub(1)?)?.0
    }
}

/// What a module of generated code begins with.
pub fn prelude(krate: &CrateLayout, home: usize) -> TokenStream {
    // A helper is unused in a build whose `cfg` leaves its tests out.
    let mut items = quote!(#![allow(dead_code, unused_imports)] use super::*;);
    if krate.no_std {
        let speller = Speller::new(krate, home);
        let wanted = [
            ("Box", quote!(boxed::Box)),
            ("String", quote!(string::String)),
            ("ToString", quote!(string::ToString)),
            ("Vec", quote!(vec::Vec)),
        ];
        let free =
            wanted.into_iter().filter(|(name, _)| !speller.is_taken(name)).map(|(_, path)| path);
        // A feature may bring it into the crate anyway.
        items.extend(quote!(#[allow(unused_extern_crates)] extern crate std; use self::std::{#(#free,)* format, vec};));
    }
    if krate.has_other_assertions {
        // An `assert_eq` that the glob import brings in would be ambiguous with the prelude's.
        let own = krate.no_std.then(|| quote!(self::));
        items.extend(quote!(use #own std::{assert, assert_eq};));
    }
    items
}
