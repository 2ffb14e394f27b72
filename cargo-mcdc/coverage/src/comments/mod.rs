//! Reads and applies `// mcdc:` comments, which justify gaps or exclude code.
//!
//! They are placed by tokens and not by a syntax tree, so that they also work inside macros.

mod directive;
mod exclude;
mod justify;
mod mutants;
mod points;
mod quote;
mod statements;
mod subject;
mod targets;
#[cfg(test)]
mod tests;
mod writer;

pub use directive::DirectiveAction;
pub use subject::GapPlace;
pub use targets::tested_argument;
pub use writer::{Insertion, NewComments};

use crate::JustifyRules;
use anyhow::Result;
use directive::Directive;
use mcdc_source::outline::DirectiveComment;
use mcdc_source::{Extent, Position, Source};
use mcdc_system::exit::Exit;
use std::collections::BTreeMap;

/// The directives of one file, in source order.
#[derive(Debug, Default)]
pub struct Directives {
    list: Vec<(Directive, DirectiveComment)>,
    /// What a `cfg` may have removed, and test code, sorted by where each ends.
    optional: Vec<Extent>,
}

pub type ByFile = BTreeMap<String, Directives>;

pub fn read<'a>(
    sources: impl Iterator<Item = (&'a String, &'a Source)>,
    rules: &JustifyRules,
) -> Result<ByFile> {
    let mut by_file = ByFile::new();
    let mut mistakes = CommentErrors::default();
    for (file, source) in sources {
        let (directives, problems) = read_one(source);
        problems.iter().for_each(|(at, problem)| mistakes.add(file, *at, problem));
        for (directive, comment) in
            directives.iter().filter(|(it, _)| it.action != DirectiveAction::Exclude)
        {
            if let Err(problem) = rules.check(&directive.reason) {
                mistakes.add(file, comment.extent.start, &problem);
            }
        }
        if !directives.list.is_empty() {
            by_file.insert(file.clone(), directives);
        }
    }
    mistakes.raise().map(|()| by_file)
}

/// The valid directives, and what is wrong with each of the others.
pub fn read_one(source: &Source) -> (Directives, Vec<(Position, String)>) {
    let (mut directives, mut problems) = (Directives::default(), Vec::new());
    if source.text.contains(directive::PREFIX) {
        directives.optional = source.outline().tokens.optional();
        for comment in source.outline().directives(directive::body) {
            match directive::parse(&comment) {
                Ok(directive) => directives.list.push((directive, comment)),
                Err(problem) => problems.push((comment.extent.start, problem)),
            }
        }
    }
    (directives, problems)
}

impl Directives {
    pub fn iter(&self) -> impl Iterator<Item = &(Directive, DirectiveComment)> {
        self.list.iter()
    }

    pub fn exclusions(&self) -> impl Iterator<Item = &(Directive, DirectiveComment)> {
        self.iter().filter(|(directive, _)| directive.action == DirectiveAction::Exclude)
    }
}

/// Bad comments, gathered so that one run names them all.
#[derive(Default)]
pub struct CommentErrors(Vec<String>);

impl CommentErrors {
    pub fn add(&mut self, file: &str, Position { line, column }: Position, problem: &str) {
        self.0.push(format!("{problem}\n --> {file}:{line}:{column}"));
    }

    pub fn raise(self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        Err(Exit::BadInput.because(self.0.join("\n\nerror: ")).into())
    }
}
