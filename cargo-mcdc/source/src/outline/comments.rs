//! Finds *directives*, which are comments such as `// mcdc: exclude: why`, and the code that each
//! applies to.

use super::{Outline, Tokens};
use crate::{Extent, Position};

#[derive(Debug)]
pub struct DirectiveComment {
    /// The text after the prefix that makes the comment a directive.
    pub body: String,
    /// The line comments directly below, which continue the text.
    pub continuation: Vec<String>,
    pub extent: Extent,
    /// The item, statement or arm that follows.
    pub next: Option<Extent>,
    /// Where the files are, if `next` is a `mod name;`.
    pub module: Option<ModuleFiles>,
    /// The code that a justification may apply to: the next item, or the rest of the block.
    pub scope: Option<Extent>,
    /// The `?` that it was written before, if rustfmt has moved it behind that. It is its `scope`.
    pub trails: Option<Extent>,
    /// Whether the directive may apply to a macro's definition or arguments.
    pub in_macro: bool,
}

/// Where the files of a `mod name;` are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleFiles {
    /// At the default path for this name.
    Named(String),
    /// Behind a `#[path]`, or below an inline module.
    Elsewhere,
}

impl Outline {
    /// The comments that `body` recognises as directives. A text that is not valid Rust tokens was
    /// never compiled, and has none.
    pub fn directives(&self, body: fn(&str) -> Option<&str>) -> Vec<DirectiveComment> {
        let tokens = &self.tokens;
        let (mut found, mut continued_at) = (Vec::<DirectiveComment>::new(), None);
        for (index, bytes) in tokens.comments().iter().enumerate().filter(|_| tokens.is_rust()) {
            let (whole, extent) =
                (&tokens.source()[bytes.clone()], tokens.extent_of_bytes(bytes.clone()));
            let is_line = whole.starts_with("//");
            let inside = if is_line { &whole[2..] } else { whole[2..].trim_end_matches("*/") };
            let continues = continued_at.take() == Some(extent.start)
                && is_line
                && !is_doc(whole)
                && !inside.trim().is_empty();
            if let Some(body) = body(inside) {
                found.push(DirectiveComment::new(self, index, body, extent));
            } else if let Some(above) = found.last_mut().filter(|_| continues) {
                above.continuation.push(inside.to_owned());
            } else {
                continue;
            }
            continued_at =
                is_line.then_some(Position { line: extent.start.line + 1, ..extent.start });
        }
        found
    }
}

impl DirectiveComment {
    /// `index` is the comment's index among all the comments of the source.
    fn new(outline: &Outline, index: usize, body: &str, extent: Extent) -> Self {
        let tokens = &outline.tokens;
        let after = tokens.in_bytes(tokens.comments()[index].clone()).start;
        // A comment above `} else if` is inside one block, but applies to what follows that block.
        let following =
            after + usize::from(tokens.is_end(after) && tokens.text(after + 1) == "else");
        let group_end = tokens.group_end(following);
        let mut comment = Self {
            body: body.to_owned(),
            continuation: Vec::new(),
            extent,
            next: None,
            module: None,
            scope: None,
            trails: tokens.moved_past(after, extent),
            in_macro: is_in_macro(tokens, group_end),
        };
        let Some(node) = tokens.node(following) else { return comment };

        let mut bytes = tokens.bytes(following).start..tokens.bytes(node.whole.end - 1).end;
        let mut between =
            tokens.comments()[index..].iter().take_while(|one| one.end <= bytes.start);
        if let Some(doc) = between.find(|&one| is_doc(&tokens.source()[one.clone()])) {
            bytes.start = doc.start;
        }
        comment.next = Some(tokens.extent_of_bytes(bytes));
        let is_moved = (following..node.code.start).any(|at| tokens.text(at) == "path");
        let is_usual = !is_moved && group_end == tokens.all().end;
        let module = |name: &str| {
            if is_usual { ModuleFiles::Named(name.into()) } else { ModuleFiles::Elsewhere }
        };
        comment.module = tokens.declared_module(following).map(module);

        let last_group = node.code.clone().next_back().map(|last| tokens.partner(last));
        let arguments = last_group.filter(|&at| tokens.macro_name(at).is_some());
        let (keyword, _) = tokens.declared(&node);
        let is_item =
            !keyword.is_empty() || (arguments.is_some() && outline.is_among_items(following));
        let last = if is_item { node.whole.end } else { group_end } - 1;
        let rest = Extent { start: extent.end, ..tokens.extent(last..last + 1) };
        comment.scope = Some(comment.trails.unwrap_or(rest));
        comment.in_macro |= keyword == "macro_rules"
            || arguments.is_some_and(|at| tokens.inside(at).any(|at| tokens.may_decide(at)));
        comment
    }
}

impl Tokens {
    /// In a chain, rustfmt turns `a()/* … */?.b()` into `a()? /* … */`, with `.b()` on the next line.
    /// After `??` nothing shows which of the two was meant. `next` is the token after the `comment`.
    fn moved_past(&self, next: usize, comment: Extent) -> Option<Extent> {
        let is_in_chain = [1, 2].map(|steps| self.text_before(next, steps) == "?") == [true, false]
            && self.text(next) == "."
            && self.extent(next..next + 1).start.line > comment.end.line;
        let operator = is_in_chain.then(|| self.extent(next - 1..next));
        operator.filter(|it| it.end.line == comment.start.line)
    }
}

pub(super) fn is_doc(comment: &str) -> bool {
    ["///", "//!", "/**", "/*!"].iter().any(|start| comment.starts_with(start))
        && !["////", "/***", "/**/"].iter().any(|start| comment.starts_with(start))
}

/// Whether the group that ends here lies in a macro's arguments or rules.
pub(super) fn is_in_macro(tokens: &Tokens, mut group_end: usize) -> bool {
    while group_end < tokens.all().end {
        let opening = tokens.partner(group_end);
        if tokens.opens_rules(opening) || tokens.macro_name(opening).is_some() {
            return true;
        }
        group_end = tokens.group_end(group_end + 1);
    }
    false
}
