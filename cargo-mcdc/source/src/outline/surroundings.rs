//! Builds the [`Outline`], which records what surrounds each token: the items, `cfg`s, branches and
//! `match` that it stands in.
//!
//! Stable ids and `--since` use this to recognise code that has moved.

use super::digest::Digest;
use super::lexer::TokenClass;
use super::node::{NodeKind, SyntaxNode};
use super::tokens::Tokens;
use std::ops::Range;

#[derive(Debug)]
pub struct Outline {
    pub tokens: Tokens,
    /// The surroundings of the whole source and then of each node, in the order in which they
    /// start.
    nodes: Vec<Surroundings>,
}

/// The surroundings of one node.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    whole: Range<usize>,
    code: Range<usize>,
    parent: usize,
    /// The keyword of the innermost item.
    pub item: Option<usize>,
    /// A hash of the names of the enclosing items, and of the matcher of an enclosing macro rule.
    pub scope: Digest,
    /// A hash of the enclosing attributes that can keep the node out of a build.
    pub cfg: Digest,
    /// Whether the node is under `#[mcdc]`.
    pub marked: bool,
    /// A hash of the path to the node within its item: the start of each enclosing node, up to the
    /// bracket that holds this one.
    path_in_item: Digest,
    /// For an arm, a hash of the expression that is matched.
    pub scrutinee: Digest,
    /// For an arm, the tokens of the expression that is matched. It is empty for other nodes.
    pub matched: Range<usize>,
    /// For an arm, a hash of the patterns and guards above it.
    pub arms_above: Digest,
}

impl Outline {
    pub fn new(source: &str) -> Self {
        let tokens = Tokens::new(source);
        let root =
            Surroundings { whole: tokens.all(), code: tokens.all(), ..Surroundings::default() };
        let mut builder = OutlineBuilder { tokens: &tokens, nodes: vec![root.clone()] };
        builder.group(0, root);
        Self { nodes: builder.nodes, tokens }
    }

    /// The surroundings of the innermost node that holds the token `at`.
    pub fn surroundings(&self, at: usize) -> &Surroundings {
        let mut index = self.nodes.partition_point(|own| own.whole.start <= at) - 1;
        while index > 0 && !self.nodes[index].whole.contains(&at) {
            index = self.nodes[index].parent;
        }
        &self.nodes[index]
    }

    /// The innermost node that holds this token, with its attributes. Past the end, the whole source.
    pub fn enclosing_node(&self, at: usize) -> Range<usize> {
        self.surroundings(at).whole.clone()
    }

    /// The pattern of the innermost arm that holds the token `at` in its guard or its body, and the
    /// expression that it matches.
    pub fn enclosing_arm(&self, at: usize) -> Option<[Range<usize>; 2]> {
        let parent = |it: &&Surroundings| Some(&self.nodes[it.parent]).filter(|_| it.parent > 0);
        let own = self.surroundings(at);
        let in_item = std::iter::successors(Some(own), parent).take_while(|it| it.item == own.item);
        in_item.filter(|it| !it.matched.is_empty()).find_map(|arm| {
            let pattern = arm.code.start..self.tokens.seek(arm.code.start, &["if", "=>"]);
            (pattern.end <= at).then(|| [pattern, arm.matched.clone()])
        })
    }

    /// The operand of the `?` at the token `at`, or the arguments of a `try!` there.
    pub fn tried(&self, at: usize) -> Range<usize> {
        let tokens = &self.tokens;
        if tokens.text(at) == "?" {
            return tokens.operand_start(at, self.surroundings(at).code.start)..at;
        }
        let arguments = tokens.seek(at, &["(", "[", "{"]);
        arguments..tokens.next(arguments)
    }

    /// Where the last call or field of the operand of the `?` at `at` starts, as `c` in `a.b().c()?`.
    pub fn last_step(&self, at: usize) -> usize {
        let operand = self.tried(at);
        let own = self.tokens.siblings(operand.start).take_while(|it| operand.contains(it));
        own.filter(|&it| self.tokens.text(it) == ".").last().map_or(operand.start, |dot| dot + 1)
    }

    /// The first token of each line above which a comment on the token `at` can stand, the nearest
    /// first. Such a line starts a node that holds the token, a step of a chain, or an `else`.
    pub fn lines_for_comment(&self, at: usize) -> Vec<usize> {
        let tokens = &self.tokens;
        let starts_line = |&at: &usize| {
            let before = tokens.source()[..tokens.bytes(at).start].trim_end_matches([' ', '\t']);
            before.is_empty() || before.ends_with('\n')
        };
        let own = (0..=at).rfind(starts_line);
        let own = own.filter(|&it| tokens.text(it) == "." || tokens.reads(it, &["}", "else"]));
        let (mut lines, mut node) = (Vec::from_iter(own), self.surroundings(at));
        while !std::ptr::eq(node, &self.nodes[0]) {
            lines.extend(Some(node.whole.start).filter(starts_line));
            node = &self.nodes[node.parent];
        }
        lines
    }

    /// A hash that tells equal pieces of `code` in one item apart. It covers the path to the code,
    /// and its statement or arm up to the end of the block that the code guards.
    pub fn context(&self, code: &Range<usize>) -> Digest {
        let (tokens, own) = (&self.tokens, self.surroundings(code.start));
        let own_block = tokens.text(code.end) == "{";
        let end = if own_block { tokens.next(code.end) } else { own.code.end.max(code.end) };
        let before = own.path_in_item.then(tokens.digest(own.code.start..code.start));
        before.sealed().then(tokens.digest(code.start..end))
    }
}

struct OutlineBuilder<'a> {
    tokens: &'a Tokens,
    nodes: Vec<Surroundings>,
}

impl OutlineBuilder<'_> {
    /// Adds the nodes from `start` to the end of their group, each of which inherits from `outer`.
    fn group(&mut self, start: usize, mut outer: Surroundings) {
        let tokens = self.tokens;
        let has_cases = start.checked_sub(1).is_some_and(|opening| {
            tokens.opens_rules(opening) || tokens.macro_name(opening) == Some("cfg_select")
        });
        for node in tokens.nodes(start) {
            let mut own = Surroundings {
                whole: node.whole.clone(),
                code: node.code.clone(),
                ..outer.clone()
            };
            for attribute in tokens.attributes(node.whole.start) {
                own.marked |= tokens.attribute_name(attribute.start) == Some("mcdc");
                if tokens.is_optional(attribute.start) {
                    own.cfg = own.cfg.then(tokens.digest(attribute));
                }
            }
            match node.kind {
                NodeKind::Item { keyword } => {
                    own.scope = own.scope.then(self.header(keyword).sealed());
                    (own.item, own.path_in_item) = (Some(keyword), Digest::EMPTY);
                }
                NodeKind::Arm { arrow } => {
                    let head = tokens.digest(node.whole.start..arrow + 1);
                    outer.arms_above = outer.arms_above.then(head);
                    if has_cases {
                        own.scope = own.scope.then(head);
                    }
                }
                NodeKind::Other => {}
            }
            self.nodes.push(own.clone());
            self.groups_in(&node, Surroundings { parent: self.nodes.len() - 1, ..own });
        }
    }

    fn groups_in(&mut self, node: &SyntaxNode, mut own: Surroundings) {
        let tokens = self.tokens;
        let mut matches = Vec::new();
        for at in tokens.siblings(node.whole.start).take_while(|&at| at < node.whole.end) {
            if tokens.text(at) == "match" {
                matches.extend(tokens.block_of(at).map(|block| at + 1..block));
            }
            // In `cfg_if!` the attributes stand in the middle of a node, and bear on its `else`.
            if at > node.code.start && tokens.is_optional(at) {
                own.cfg = own.cfg.then(tokens.digest(at - 1..tokens.next(at + 1)));
            } else if tokens.text(at) == "else" && tokens.is_optional(node.code.start + 1) {
                own.cfg = own.cfg.then(Digest::word("else"));
            }
            // A table of literals can be large, and nobody asks about its elements.
            let has_word = || tokens.inside(at).any(|at| tokens.class(at) == TokenClass::Word);
            if tokens.class(at) != TokenClass::Open || (tokens.text(at) != "{" && !has_word()) {
                continue;
            }
            let mut inner = own.clone();
            if !matches!(node.kind, NodeKind::Item { .. }) {
                inner.path_in_item = own.path_in_item.then(tokens.digest(node.code.start..at + 1));
            }
            // The arms in a macro's repetition belong to the enclosing `match`.
            if tokens.text_before(at, 1) != "$" {
                let scrutinee = matches.pop_if(|scrutinee| scrutinee.end == at);
                inner.matched = scrutinee.clone().unwrap_or_default();
                inner.scrutinee = scrutinee.map_or(Digest::EMPTY, |range| tokens.digest(range));
                inner.arms_above = Digest::EMPTY;
            }
            self.group(at + 1, inner);
        }
    }

    /// A hash of an item's keyword and name, without its bounds and parameters.
    fn header(&self, keyword: usize) -> Digest {
        let tokens = self.tokens;
        let (start, ends): (usize, &[&str]) = match tokens.text(keyword) {
            "impl" if tokens.text(keyword + 1) == "<" => {
                (tokens.angles_end(keyword + 1), &["{", ";", "where"])
            }
            "impl" => (keyword + 1, &["{", ";", "where"]),
            _ => (keyword + 1, &["{", "(", ";", "<", ":", "=", "where"]),
        };
        Digest::word(tokens.text(keyword)).then(tokens.digest(start..tokens.seek(start, ends)))
    }
}
