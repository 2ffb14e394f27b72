//! Says where code is. An expansion is in two places: in its macro's definition, and at its call.

use crate::{Coverage, Decision, Function, MutationPoint, Statement, Unmeasured};
use mcdc_run::site::Expansion;
use mcdc_source::{Extent, without_comments};
use mcdc_system::wording::one_line;
use std::{collections::BTreeSet, iter};

#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// With `extent`, where the code is written.
    pub file: &'a str,
    pub extent: Extent,
    pub expansion: Option<&'a Expansion>,
}

impl<'a> Location<'a> {
    pub fn written(file: &'a str, extent: Extent) -> Self {
        Self { file, extent, expansion: None }
    }

    pub fn call(self) -> Option<(&'a str, Extent)> {
        self.expansion.map(Expansion::call)
    }

    /// Where it is written, and then where it is called.
    pub fn places(self) -> impl Iterator<Item = (&'a str, Extent)> {
        iter::once((self.file, self.extent)).chain(self.call())
    }

    pub fn files(self) -> impl Iterator<Item = &'a str> {
        self.places().map(|(file, _)| file)
    }

    pub fn is_in(self, files: &BTreeSet<String>) -> bool {
        self.files().any(|file| files.contains(file))
    }

    pub fn contains(self, inner: Location) -> bool {
        let holds = |(file, extent)| file == self.file && self.extent.contains(extent);
        match self.expansion {
            None => inner.places().any(holds),
            Some(own) => {
                holds((inner.file, inner.extent))
                    && inner.expansion.is_some_and(|it| own.agrees_with(it))
            }
        }
    }
}

impl Decision {
    pub fn location(&self) -> Location<'_> {
        let expansion = self.site.expansion.as_ref();
        Location { file: &self.file, extent: self.site.extent, expansion }
    }

    /// Its expansion, unless it is in a function that the macro defines. It then runs in the
    /// caller.
    pub fn in_caller(&self) -> Option<&Expansion> {
        self.site.expansion.as_ref().filter(|_| self.site.function.ends_with('!'))
    }
}

impl Unmeasured {
    pub fn location(&self) -> Location<'_> {
        let expansion = self.site.expansion.as_ref();
        Location { file: &self.file, extent: self.site.extent, expansion }
    }
}

impl Function {
    pub fn location(&self) -> Location<'_> {
        let expansion = self.site.expansion.as_ref();
        Location { file: &self.file, extent: self.site.extent, expansion }
    }
}

impl MutationPoint {
    pub fn location(&self) -> Location<'_> {
        let expansion = self.site.expansion.as_ref();
        Location { file: &self.file, extent: self.site.extent, expansion }
    }
}

impl Statement {
    pub fn location(&self) -> Location<'_> {
        Location { file: &self.file, extent: self.extent, expansion: self.expansion.as_ref() }
    }
}

impl Coverage {
    /// The location of every decision, function, statement and mutation point.
    pub(crate) fn locations(&self) -> impl Iterator<Item = Location<'_>> {
        (self.decisions.iter().map(Decision::location))
            .chain(self.unmeasured.iter().map(Unmeasured::location))
            .chain(self.functions.iter().map(Function::location))
            .chain(self.statements.iter().flatten().map(Statement::location))
            .chain(self.points.iter().map(MutationPoint::location))
    }

    /// The indexes of the functions that `code` is or is in, the innermost first.
    pub fn enclosing_functions(&self, code: Location) -> impl Iterator<Item = usize> {
        let all = &self.functions;
        let in_file = |file: &str| {
            all.partition_point(|it| &*it.file < file)..all.partition_point(|it| &*it.file <= file)
        };
        // What a macro makes lies within what holds its call.
        let made = in_file(code.file).rev().filter(move |&it| {
            all[it].site.expansion.is_some() && all[it].location().contains(code)
        });
        let (file, extent) = code.call().unwrap_or((code.file, code.extent));
        made.chain(in_file(file).rev().filter(move |&it| {
            all[it].site.expansion.is_none() && all[it].site.extent.contains(extent)
        }))
    }

    /// What tells a reader which expansion this is: its arguments, as in `$t = u8`, or else its call.
    pub fn label(&self, expansion: &Expansion) -> String {
        let each =
            expansion.telling_arguments().map(|(name, tokens)| format!("${name} = {tokens}"));
        let arguments = Vec::from_iter(each).join(", ");
        match self.sources.get(&expansion.file).filter(|_| arguments.is_empty()) {
            Some(source) => {
                let tokens = &source.outline().tokens;
                one_line(&without_comments(tokens.written(tokens.in_extent(expansion.extent))))
            }
            None => arguments,
        }
    }
}
