//! Finds the comments that are directives, and the code that each stands before.

use mcdc_source::outline::{Node, Outline, Shape, Tokens};
use mcdc_source::{Extent, Position};
use std::ops::Range;

pub const PREFIX: &str = "mcdc:";

/// What follows the prefix, if this is the text of a directive and not, say, the path `mcdc::x`.
pub fn body(comment: &str) -> Option<&str> {
    comment.trim().strip_prefix(PREFIX).filter(|rest| !rest.starts_with(':'))
}

#[derive(Debug)]
pub struct Comment {
    /// What follows `mcdc:`.
    pub body: String,
    /// The line comments straight below it.
    pub continuation: Vec<String>,
    pub extent: Extent,
    /// The item, statement or arm that follows.
    pub next: Option<Extent>,
    /// If that is a module in other files.
    pub module: Option<Module>,
    /// The code that a justification may speak of: the next item, or the rest of the block.
    pub scope: Option<Extent>,
    /// Whether it may speak of a macro's definition or arguments.
    pub in_macro: bool,
}

/// Where the files of a `mod name;` are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Module {
    /// Where its name says.
    Named(String),
    /// Behind a `#[path]`, or below an inline module.
    Elsewhere,
}

/// What is not made of Rust tokens was never compiled, and has no comments.
pub fn comments(outline: &Outline) -> Vec<Comment> {
    let tokens = &outline.tokens;
    let (mut found, mut continued_at) = (Vec::<Comment>::new(), None);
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
            found.push(Comment::new(outline, index, body, extent));
        } else if let Some(above) = found.last_mut().filter(|_| continues) {
            above.continuation.push(inside.to_owned());
        } else {
            continue;
        }
        continued_at = is_line.then_some(Position { line: extent.start.line + 1, ..extent.start });
    }
    found
}

/// What a `cfg` may have removed, and test code, sorted by where each ends.
pub fn optional(tokens: &Tokens) -> Vec<Extent> {
    let nodes = tokens.all().filter(|&at| tokens.is_optional(at)).filter_map(|at| tokens.node(at));
    let mut extents = Vec::from_iter(nodes.map(|node| tokens.extent(node.whole)));
    extents.sort_by_key(|extent| extent.end);
    extents
}

impl Comment {
    /// `index` is its place among all the comments of the source.
    fn new(outline: &Outline, index: usize, body: &str, extent: Extent) -> Self {
        let tokens = &outline.tokens;
        let after = tokens.in_bytes(tokens.comments()[index].clone()).start;
        // A comment above `} else if` is inside one block, but speaks of what follows it.
        let following =
            after + usize::from(tokens.is_end(after) && tokens.text(after + 1) == "else");
        let group_end = tokens.seek(following, &[]);
        let mut comment = Self {
            body: body.to_owned(),
            continuation: Vec::new(),
            extent,
            next: None,
            module: None,
            scope: None,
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
        comment.module = module(tokens, &node, group_end < tokens.all().end);

        let arguments = macro_arguments(tokens, &node);
        let item = outline.place(following).item.map(|keyword| tokens.text(keyword));
        let makes_items =
            arguments.is_some() && matches!(item, None | Some("mod" | "impl" | "trait"));
        let is_item = makes_items || matches!(node.shape, Shape::Item { .. });
        let last = if is_item { node.whole.end } else { group_end } - 1;
        comment.scope = Some(Extent { start: extent.end, ..tokens.extent(last..last + 1) });
        comment.in_macro |= arguments.is_some_and(|mut all| all.any(|at| tokens.may_decide(at)))
            || matches!(node.shape, Shape::Item { keyword } if tokens.text(keyword) == "macro_rules");
        comment
    }
}

fn is_doc(comment: &str) -> bool {
    ["///", "//!", "/**", "/*!"].iter().any(|start| comment.starts_with(start))
        && !["////", "/***", "/**/"].iter().any(|start| comment.starts_with(start))
}

/// Whether the group that ends here lies in a macro's arguments or rules.
fn is_in_macro(tokens: &Tokens, mut group_end: usize) -> bool {
    while group_end < tokens.all().end {
        let opening = tokens.partner(group_end);
        if tokens.opens_rules(opening) || tokens.macro_name(opening).is_some() {
            return true;
        }
        group_end = tokens.seek(group_end + 1, &[]);
    }
    false
}

/// If the node ends with the call of a macro.
fn macro_arguments(tokens: &Tokens, node: &Node) -> Option<Range<usize>> {
    let opening = tokens.partner(node.code.clone().next_back()?);
    tokens.macro_name(opening).map(|_| tokens.inside(opening))
}

fn module(tokens: &Tokens, node: &Node, is_nested: bool) -> Option<Module> {
    let name = tokens.declared_module(node)?;
    let is_moved = (node.whole.start..node.code.start).any(|at| tokens.text(at) == "path");
    Some(if is_moved || is_nested { Module::Elsewhere } else { Module::Named(name.into()) })
}
