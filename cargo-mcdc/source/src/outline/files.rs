//! Finds the files that a source brings in with `mod` and `include!`, whatever `cfg` says.

use super::{Digest, NodeKind, OutlineItem, SyntaxNode, Tokens};
use crate::ModuleDirectory;
use std::path::Path;

pub struct DeclaredFile {
    pub token: usize,
    pub directory: ModuleDirectory,
    /// A hash of the macros, inner `cfg`s and conditional paths that decide whether the file is
    /// compiled.
    pub guards: Digest,
}

type Exists<'a> = &'a dyn Fn(&Path) -> bool;

impl Tokens {
    /// The name of the module, if a `mod name;` starts here.
    pub fn declared_module(&self, start: usize) -> Option<&str> {
        let node = self.node(start)?;
        let NodeKind::Item { keyword } = node.kind else { return None };
        (self.text(keyword) == "mod" && self.text(keyword + 2) == ";")
            .then(|| self.declared(&node).1)
    }

    pub fn declared_files(&self, directory: &ModuleDirectory, exists: Exists) -> Vec<DeclaredFile> {
        let mut search = FileFinder { tokens: self, exists, found: Vec::new() };
        search.group(0, directory, Digest::EMPTY);
        search.found
    }

    /// The file of each `mod name;`, with the path to that module from this file's.
    pub fn module_files(
        &self,
        directory: &ModuleDirectory,
        exists: Exists,
    ) -> Vec<(Vec<String>, ModuleDirectory)> {
        let items = self.items();
        let with_path = |file: DeclaredFile| {
            let is_it = |it: &&OutlineItem| it.keyword == "mod" && it.head.contains(&file.token);
            let item = items.iter().find(is_it)?;
            let path = item.module.iter().chain([&item.name]).map(|&name| name.into());
            Some((path.collect(), file.directory))
        };
        self.declared_files(directory, exists).into_iter().filter_map(with_path).collect()
    }
}

struct FileFinder<'a> {
    tokens: &'a Tokens,
    exists: Exists<'a>,
    found: Vec<DeclaredFile>,
}

impl FileFinder<'_> {
    /// Searches from the token `start` to the end of its group.
    fn group(&mut self, start: usize, directory: &ModuleDirectory, mut guards: Digest) {
        let tokens = self.tokens;
        for node in tokens.nodes(start) {
            match node.kind {
                _ if tokens.is_inner_cfg(node.whole.start) => {
                    guards = guards.then(tokens.digest(node.whole));
                }
                NodeKind::Item { keyword } if tokens.text(keyword) == "mod" => {
                    self.module(&node, keyword, directory, guards);
                }
                _ => {
                    for token in tokens.groups(&node) {
                        let name = tokens.macro_name(token);
                        if name == Some("include") {
                            let directory = directory.included(literal(tokens, token + 1).as_ref());
                            self.found.push(DeclaredFile { token, directory, guards });
                        }
                        let guards = guards.then(name.map_or(Digest::EMPTY, Digest::word));
                        self.group(token + 1, directory, guards);
                    }
                }
            }
        }
    }

    fn module(
        &mut self,
        node: &SyntaxNode,
        token: usize,
        outer: &ModuleDirectory,
        mut guards: Digest,
    ) {
        let (tokens, mut paths, mut is_usual) = (self.tokens, Vec::new(), true);
        for attribute in tokens.attributes(node.whole.start) {
            let Some(at) = attribute.clone().find(|&at| tokens.reads(at, &["path", "="])) else {
                continue;
            };
            paths.push(Some(literal(tokens, at + 2)));
            match tokens.attribute_name(attribute.start) {
                Some("path") => is_usual = false,
                _ => guards = guards.then(tokens.digest(attribute)),
            }
        }
        let (_, name) = tokens.declared(node);
        for path in paths.into_iter().chain(is_usual.then_some(None)) {
            match tokens.text(token + 2) {
                ";" => {
                    let directory = outer.module_among(name, path, self.exists);
                    self.found.push(DeclaredFile { token, directory, guards });
                }
                "{" => self.group(token + 3, &outer.inline(name, path), guards),
                _ => {}
            }
        }
    }
}

fn literal(tokens: &Tokens, at: usize) -> &str {
    tokens.text(at).split('"').nth(1).unwrap_or_default()
}
