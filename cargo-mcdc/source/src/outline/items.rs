//! Lists the items in a file's tokens, including those in modules, `impl`s and the arguments of
//! macros.

use super::node::TERMINATED_ITEMS;
use super::{Digest, NodeKind, Outline, SyntaxNode, TokenClass, Tokens};
use crate::Extent;
use std::ops::Range;

#[derive(Debug)]
pub struct OutlineItem<'a> {
    pub keyword: &'a str,
    /// Meaningless for an `impl` and a `use`.
    pub name: &'a str,
    /// The inline modules that enclose the item.
    pub module: Vec<&'a str>,
    /// The header of the enclosing `impl` or trait. It is empty if there is none.
    pub owner: Range<usize>,
    /// All the item's tokens, including its attributes.
    pub whole: Range<usize>,
    /// The tokens from after the attributes up to the body.
    pub head: Range<usize>,
    /// The tokens between the braces.
    pub body: Range<usize>,
}

impl Tokens {
    /// Lists each item before those inside it. Items inside functions are left out.
    pub fn items(&self) -> Vec<OutlineItem<'_>> {
        let mut items = Vec::new();
        self.add_items(0, &[], &(0..0), &mut items);
        items
    }

    fn add_items<'a>(
        &'a self,
        start: usize,
        module: &[&'a str],
        owner: &Range<usize>,
        items: &mut Vec<OutlineItem<'a>>,
    ) {
        for node in self.nodes(start).map(|node| self.union(&node).unwrap_or(node)) {
            let (keyword, name) = self.declared(&node);
            if keyword.is_empty() {
                // A macro such as `proptest!` holds items as they are written.
                self.groups(&node).for_each(|at| self.add_items(at + 1, module, owner, items));
                continue;
            }
            let braces = self.body(&node).filter(|_| !TERMINATED_ITEMS.contains(&keyword));
            let Range { start, end } = node.code;
            let head = start..braces.unwrap_or(end);
            let body = braces.map_or(end..end, |opening| self.inside(opening));
            let (own, whole) = (head.clone(), node.whole);
            items.push(OutlineItem {
                keyword,
                name,
                module: module.into(),
                owner: owner.clone(),
                whole,
                head,
                body,
            });
            match (keyword, braces) {
                ("mod", Some(at)) => {
                    self.add_items(at + 1, &[module, &[name]].concat(), owner, items)
                }
                ("impl" | "trait", Some(at)) => self.add_items(at + 1, module, &own, items),
                _ => {}
            }
        }
    }

    /// Recognises a `union`. The division into nodes does not, and cannot be changed, because the
    /// ids in baselines depend on it.
    fn union(&self, node: &SyntaxNode) -> Option<SyntaxNode> {
        let mut own =
            self.siblings(node.code.start).take(3).filter(|_| node.kind == NodeKind::Other);
        let keyword =
            own.find(|&at| self.text(at) == "union" && self.class(at + 1) == TokenClass::Word)?;
        let end = self.next(self.seek_past_generics(keyword, "{"));
        Some(SyntaxNode {
            whole: node.whole.start..end,
            code: node.code.start..end,
            kind: NodeKind::Item { keyword },
        })
    }

    /// The opening brace of the block with which `node` ends.
    pub(crate) fn body(&self, node: &SyntaxNode) -> Option<usize> {
        Some(self.partner(node.code.clone().next_back()?)).filter(|&at| self.text(at) == "{")
    }

    /// Whether `item` has `#[test]`, or an attribute such as `#[tokio::test]`.
    pub fn is_test(&self, item: &OutlineItem<'_>) -> bool {
        self.attributes(item.whole.start).any(|it| self.attribute_name(it.start) == Some("test"))
    }

    /// The bytes of `item` with the comments directly above it. They include its indentation and
    /// the end of its last line, unless it shares that line with other code.
    pub fn bytes_with_comments(&self, item: &OutlineItem<'_>) -> Range<usize> {
        let source = self.source();
        let line_start = |at: usize| {
            let before = source[..at].trim_end_matches([' ', '\t']);
            (before.is_empty() || before.ends_with('\n')).then_some(before.len())
        };
        let first = self.bytes(item.whole.start).start;
        let mut start = line_start(first).unwrap_or(first);
        for comment in self.comments().iter().rev().skip_while(|it| it.start > first) {
            let is_inner = source[comment.clone()].starts_with("//!");
            let is_adjacent = matches!(source.get(comment.end..start), Some("" | "\n"));
            match line_start(comment.start).filter(|_| is_adjacent && !is_inner) {
                Some(above) => start = above,
                None => break,
            }
        }
        let end = self.bytes(item.whole.end - 1).end;
        let rest = source[end..].trim_start_matches([' ', '\t']).strip_prefix('\n');
        start..rest.map_or(end, |rest| source.len() - rest.len())
    }

    /// The source with no code in its functions, and with `0` as the value of each constant.
    pub fn without_bodies(&self) -> String {
        let (mut bare, mut done) = (String::new(), 0);
        for OutlineItem { keyword, head, body, .. } in self.items() {
            let (code, stand_in) = match keyword {
                "fn" => (body, ""),
                "const" | "static" => {
                    (self.seek_past_generics(head.start, "=") + 1..head.end, " 0")
                }
                _ => continue,
            };
            if !code.is_empty() {
                bare.extend([&self.source()[done..self.bytes(code.start - 1).end], stand_in]);
                done = self.bytes(code.end).start;
            }
        }
        bare + &self.source()[done..]
    }

    /// The start of the item or statement at `extent`, such as `pub fn f`, without its attributes.
    pub fn heading(&self, extent: Extent) -> Option<&str> {
        let code = self.node(self.in_extent(extent).start)?.code;
        let is_function = self.siblings(code.start).take(6).any(|at| self.text(at) == "fn");
        let ends: &[&str] = if is_function { &["{", "<", "("] } else { &["{", "=", "=>", "where"] };
        // The parentheses of `pub(crate)` must not be taken for a parameter list.
        let is_public = self.text(code.start) == "pub";
        let start = if is_public { self.next(code.start + 1) } else { code.start + 1 };
        Some(self.written(code.start..self.seek(start.min(code.end), ends).min(code.end)))
    }

    /// The line on which the first item of `text` ends. `None` if `text` starts with something
    /// else, such as prose or a bare signature.
    pub fn lines_of_first_item(text: &str) -> Option<usize> {
        let tokens = Self::new(text);
        let node = tokens.node(0)?;
        // The body of a commented-out function need not parse.
        let is_function =
            tokens.declared(&node).0 == "fn" && tokens.text(node.whole.end - 1) == "}";
        (is_function || syn::parse_str::<syn::Item>(tokens.written(node.whole.clone())).is_ok())
            .then(|| tokens.extent(node.whole).end.line)
    }

    /// Whether a macro's call or an item other than an import may start with `line`.
    pub fn may_start_item(line: &str) -> bool {
        let tokens = Self::new(line);
        tokens.node(0).is_some_and(|mut node| match tokens.declared(&node).0 {
            "" => node.code.any(|at| tokens.text(at) == "!"),
            keyword => keyword != "use",
        })
    }
}

impl Outline {
    /// The keyword of the innermost item that holds the token `at`, if that is a function.
    pub fn enclosing_function(&self, at: usize) -> Option<usize> {
        self.surroundings(at).item.filter(|&keyword| self.tokens.text(keyword) == "fn")
    }

    /// Whether the token `at` is where items stand, and not statements.
    pub(super) fn is_among_items(&self, at: usize) -> bool {
        let enclosing = self.surroundings(at).item.map(|keyword| self.tokens.text(keyword));
        matches!(enclosing, None | Some("mod" | "impl" | "trait"))
    }

    /// Whether the file, a module, an `impl` or a trait ends at the token `at`.
    pub fn ends_items(&self, at: usize) -> bool {
        self.tokens.is_end(at) && self.is_among_items(at)
    }

    /// A digest of each function, macro and constant that is not test code. Nodes that end at one
    /// of the `skipped` tokens are left out.
    pub fn digests_of_code(&self, skipped: &[usize]) -> Vec<Digest> {
        let tokens = &self.tokens;
        let (mut pending, mut found) = (vec![tokens.nodes(0)], Vec::new());
        while let Some(nodes) = pending.last_mut() {
            let Some(node) = nodes.find(|node| !skipped.contains(&node.whole.end)) else {
                pending.pop();
                continue;
            };
            let is_test = |it| matches!(tokens.written(it), "#[test]" | "#[cfg(test)]");
            let first =
                if let NodeKind::Item { keyword } = node.kind { keyword } else { node.code.start };
            match tokens.text(first) {
                _ if tokens.attributes(node.whole.start).any(is_test) => {}
                "#" | "use" | "struct" | "enum" | "type" => {}
                "mod" | "impl" | "trait" => {
                    pending.extend(tokens.body(&node).map(|at| tokens.nodes(at + 1)))
                }
                _ => {
                    let (place, code) =
                        (self.surroundings(first), tokens.digest(first..node.code.end));
                    found.push(place.scope.then(place.cfg).then(code));
                }
            }
        }
        found
    }
}
