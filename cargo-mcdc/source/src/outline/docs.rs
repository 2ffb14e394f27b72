//! Finds what is code in doc comments: the examples that rustdoc runs, and what a macro may read.

use super::comments::is_doc;
use super::tokens::Tokens;
use crate::{Known, attributes::BUILT_IN};
use std::ops::Range;

const STANDARD_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";

impl Tokens {
    /// The bytes of each doc comment that is code, in order, with the token that follows it.
    pub(super) fn code_in_docs(&self) -> Vec<(usize, Range<usize>)> {
        let read_by_macros = self.read_by_macros();
        // An attribute can open an example that comments continue.
        let has_hidden_fence = self.all().any(|at| {
            self.reads(at, &["doc", "="])
                && ["```", "~~~"].iter().any(|it| self.text(at + 2).contains(it))
        });
        let (mut code, mut markdown, mut owner) = (Vec::new(), Markdown::default(), None);
        for bytes in self.comments() {
            let (comment, next) =
                (&self.source()[bytes.clone()], self.in_bytes(bytes.clone()).start);
            if !is_doc(comment) {
                continue;
            }
            let item = self.attributes(next).last().map_or(next, |last| last.end);
            let is_inner = comment[2..].starts_with('!');
            let documented =
                Some(if is_inner { (true, self.group_end(next)) } else { (false, item) });
            if owner != documented {
                (markdown, owner) = (Markdown::default(), documented);
            }
            let is_example = markdown.is_code(&comment[3..]);
            if is_example || has_hidden_fence || read_by_macros.iter().any(|it| it.contains(&item))
            {
                code.push((next, bytes.clone()));
            }
        }
        code
    }

    /// The tokens that a macro is given, as its arguments or as the item that it stands on.
    pub(super) fn read_by_macros(&self) -> Vec<Range<usize>> {
        let given = |at: usize| match self.opens_verbatim(at) {
            true => Some(at + 1..self.next(at)),
            false if self.may_name_macro(at) => self.node(at).map(|node| node.whole),
            false => None,
        };
        self.all().filter_map(given).collect()
    }

    /// Whether an attribute starts here that may hand its item to a macro which reads doc comments.
    pub(super) fn may_name_macro(&self, at: usize) -> bool {
        let lists = |names: &str, name: &str| names.split(' ').any(|it| it == name);
        match self.attribute_name(at) {
            None | Some("test" | "ignore" | "should_panic" | "mcdc" | "default") => false,
            Some("derive") => {
                let mut derived = self.inside(at + 3).map(|at| self.text(at));
                derived.any(|name| name != "," && !lists(STANDARD_DERIVES, name))
            }
            Some(name) => !lists(BUILT_IN, self.text(at + 2)) && !Known::Tests.has_name(name),
        }
    }
}

/// Follows the lines of one item's documentation.
#[derive(Default)]
struct Markdown<'a> {
    /// The backticks or tildes that opened the example which the next line is in.
    fence: Option<&'a str>,
    /// An indented line that continues a paragraph is no example.
    in_paragraph: bool,
    /// A block of HTML hides the examples in it, and any later line may end it.
    follows_html: bool,
}

impl<'a> Markdown<'a> {
    /// Whether the next comment, whose text this is, may be part of an example.
    fn is_code(&mut self, text: &'a str) -> bool {
        let line = text.trim_start_matches(|it: char| " \t>-*+.)".contains(it) || it.is_numeric());
        let mark = line.chars().next().filter(|mark| "`~".contains(*mark));
        let marks = &line[..line.len() - line.trim_start_matches(|it| Some(it) == mark).len()];
        if let Some(fence) = self.fence {
            if marks.starts_with(fence) && text.trim() == marks {
                self.fence = None;
            }
            return true;
        }
        self.fence = Some(marks).filter(|it| it.len() >= 3 && !line[it.len()..].contains('`'));
        let is_indented = !self.in_paragraph && (text.contains("    ") || text.contains('\t'));
        self.follows_html |= line.starts_with('<');
        let is_code =
            self.fence.is_some() || is_indented || self.follows_html || text.contains('\n');
        self.in_paragraph = !is_code && line.starts_with(char::is_alphabetic);
        is_code
    }
}
