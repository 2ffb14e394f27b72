//! `// mcdc:` comments: justifications and exclusions.
//!
//! They are placed by tokens and not by a syntax tree, so that they also work inside macros.

mod directive;
mod exclude;
mod justify;
mod node;
mod scan;
#[cfg(test)]
mod tests;

use super::Source;
use crate::exit::Exit;
use anyhow::Result;
use directive::{Action, Directive};
use mcdc_syntax::site::{Extent, Position};
use std::collections::BTreeMap;

/// The directives of one file, in source order.
#[derive(Debug, Default)]
pub struct Directives {
    list: Vec<(Directive, scan::Comment)>,
    /// What a `cfg` may have removed, and test code, sorted by where each ends.
    optional: Vec<Extent>,
}

pub type ByFile = BTreeMap<String, Directives>;

pub fn read<'a>(sources: impl Iterator<Item = (&'a String, &'a Source)>) -> Result<ByFile> {
    let mut by_file = ByFile::new();
    let mut mistakes = Mistakes::default();
    for (file, source) in sources.filter(|(_, source)| source.text.contains(directive::PREFIX)) {
        let scan::Scan { comments, optional } = scan::scan(&source.text);
        let mut list = Vec::new();
        for comment in comments {
            match directive::parse(&comment) {
                Ok(directive) => list.push((directive, comment)),
                Err(problem) => mistakes.add(file, comment.extent.start, &problem),
            }
        }
        by_file.insert(file.clone(), Directives { list, optional });
    }
    mistakes.raise().map(|()| by_file)
}

impl Directives {
    fn exclusions(&self) -> impl Iterator<Item = (&Directive, &scan::Comment)> {
        let all = self.list.iter().map(|(directive, comment)| (directive, comment));
        all.filter(|(directive, _)| directive.action == Action::Exclude)
    }
}

/// Bad comments, gathered so that one run names them all.
#[derive(Default)]
struct Mistakes(Vec<String>);

impl Mistakes {
    fn add(&mut self, file: &str, Position { line, column }: Position, problem: &str) {
        self.0.push(format!("{problem}\n --> {file}:{line}:{column}"));
    }

    fn raise(self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        Err(Exit::BadInput.because(self.0.join("\n\nerror: ")).into())
    }
}
