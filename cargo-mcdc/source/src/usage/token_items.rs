//! A crate's items as flat lists of tokens, for asking which item names which.
//!
//! Unlike a syntax tree, this can be had of macros' definitions and of all that rustc's expansion
//! prints.

use crate::outline::{TokenClass, Tokens};
use crate::tables::without_tables;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Function,
    Struct,
    Enum,
    Alias,
    /// A constant or a static.
    Constant,
    Macro,
    Trait,
    /// The header of an `impl`. Its members are items of their own.
    Impl,
    Module,
    Use,
}

#[derive(Debug)]
pub struct TokenItem {
    pub kind: ItemKind,
    /// Empty for an `impl` and a `use`.
    pub name: String,
    /// The inline modules that enclose the item in the text that was read.
    pub module: Vec<String>,
    /// The header of the enclosing `impl` or trait.
    pub owner: Vec<String>,
    /// The tokens before the item's braces. Attributes are left out, here and in the body.
    pub head: Vec<String>,
    pub body: Vec<String>,
}

impl TokenItem {
    /// Lists the items of `text`, except the `impl`s that derives wrote.
    pub fn all_in(text: &str) -> Vec<Self> {
        let (tokens, mut derived) = (Tokens::new(&without_tables(text)), 0..0);
        let items = tokens.items().into_iter().filter_map(|item| {
            let mut attributes = tokens.attributes(item.whole.start);
            if attributes.any(|it| tokens.attribute_name(it.start) == Some("automatically_derived"))
            {
                derived = item.whole.clone();
            }
            let (kind, name, body) = match item.keyword {
                _ if derived.contains(&item.whole.start) => return None,
                "impl" => (ItemKind::Impl, "", 0..0),
                "use" => (ItemKind::Use, "", 0..0),
                "trait" => (ItemKind::Trait, item.name, 0..0),
                "mod" => (ItemKind::Module, item.name, 0..0),
                "fn" => (ItemKind::Function, item.name, item.body),
                "struct" | "union" => (ItemKind::Struct, item.name, item.body),
                "enum" => (ItemKind::Enum, item.name, item.body),
                "type" => (ItemKind::Alias, item.name, item.body),
                "macro_rules" => (ItemKind::Macro, item.name, item.body),
                _ => (ItemKind::Constant, item.name, item.body),
            };
            let [owner, head, body] = [item.owner, item.head, body].map(|it| flat(&tokens, it));
            let module = item.module.into_iter().map(String::from).collect();
            Some(Self { kind, name: name.into(), module, owner, head, body })
        });
        items.collect()
    }

    pub fn tokens(&self) -> impl Iterator<Item = &String> {
        self.head.iter().chain(&self.body)
    }

    pub fn is_thread_local(&self) -> bool {
        self.kind == ItemKind::Constant && has(&self.head, "LocalKey")
    }

    /// Whether the item is a static, or a function that declares one.
    pub fn has_static(&self) -> bool {
        matches!(self.kind, ItemKind::Constant | ItemKind::Function)
            && self.tokens().any(|it| it == "static" || it == "LocalKey")
    }

    /// Whether the item is a function, or may hold a closure.
    pub fn runs_code(&self) -> bool {
        self.kind == ItemKind::Function || has(&self.head, "|")
    }

    /// The tokens between the parentheses after a function's name.
    pub fn parameters(&self) -> &[String] {
        let mut depth = 0;
        let is_start = |(at, token): (usize, &String)| {
            depth += i32::from(token == "<") - i32::from(token == ">" && self.head[at - 1] != "-");
            token == "(" && depth == 0 && self.head[at - 1] != "pub"
        };
        let start = self.head.iter().enumerate().position(is_start);
        start.map_or(&[], |start| enclosed(&self.head[start..]))
    }
}

pub fn has(tokens: &[String], word: &str) -> bool {
    tokens.iter().any(|token| token == word)
}

/// What is inside the brackets with which `tokens` begin.
pub(super) fn enclosed(tokens: &[String]) -> &[String] {
    let mut depth = 0;
    let closes = |token: &String| {
        depth += i32::from(matches!(&**token, "(" | "[" | "{"));
        depth -= i32::from(matches!(&**token, ")" | "]" | "}"));
        depth == 0
    };
    tokens.iter().position(closes).and_then(|end| tokens.get(1..end)).unwrap_or_default()
}

/// The texts of a range of tokens, without attributes. Each punctuation character is a token of its
/// own.
fn flat(tokens: &Tokens, Range { start: mut at, end }: Range<usize>) -> Vec<String> {
    let mut texts = Vec::new();
    while at < end {
        match tokens.text(at) {
            "#" if tokens.text(at + 1) == "[" => at = tokens.partner(at + 1),
            marks if tokens.class(at) == TokenClass::Punct => {
                texts.extend(marks.chars().map(String::from))
            }
            text => texts.push(text.trim_start_matches("r#").into()),
        }
        at += 1;
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_found_wherever_they_stand() {
        let items = TokenItem::all_in(
            "mod a { impl<const N: u8> T<{ N }> { pub(crate) const fn f<F: Fn() -> u8>(x: F) { g() } } }
            const C: P = P { x: 1 }.y(); lazy_static! { static ref S: u8 = 1; }
            #[automatically_derived] impl Eq for T { fn eq() {} } macro_rules! m { () => {} } pub union U<A, B> { a: A }",
        );
        let names = items.iter().map(|it| &*it.name).filter(|it| !it.is_empty());
        assert!(names.eq(["a", "f", "C", "S", "m", "U"]));
        let function = &items[2];
        assert_eq!(function.module, ["a"]);
        assert_eq!(function.parameters(), ["x", ":", "F"]);
        assert_eq!(function.body, ["g", "(", ")"]);
        assert!(has(&function.owner, "T"));
        assert_eq!(items[6].body, ["a", ":", "A"]);
    }
}
