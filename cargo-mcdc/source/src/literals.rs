//! Collects the literals in a file's code, tests and doctests. The test generator uses them as a
//! fuzzer uses its dictionary.

use crate::tokens::is_punct;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Longer text is a document rather than a value, and makes every trial slow.
const MAX_TEXT: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Literal {
    Integer(i128),
    /// The bits of an `f64`, which unlike the number itself can be ordered.
    Float(u64),
    /// A string, a character, or some bytes.
    Text(Vec<u8>),
}

#[derive(Default)]
pub struct Literals {
    /// Each literal with its line. Those of doctests have line 0.
    found: Vec<(usize, Literal)>,
    pub words: BTreeSet<String>,
    documentation: String,
}

impl Literals {
    pub fn of(text: &str) -> Self {
        let mut literals = Self::default();
        literals.scan(text.parse().unwrap_or_default());
        let documentation = std::mem::take(&mut literals.documentation);
        for example in documentation.split("```").skip(1).step_by(2) {
            let mut inner = Self::default();
            inner.scan(example.parse().unwrap_or_default());
            literals.found.extend(inner.found.into_iter().map(|(_, literal)| (0, literal)));
        }
        literals
    }

    /// Takes the whole contents of each data file as one literal.
    pub fn of_data(files: Vec<Vec<u8>>) -> Self {
        Self {
            found: files.into_iter().map(|bytes| (0, Literal::Text(bytes))).collect(),
            ..Self::default()
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Literal> {
        self.within(0..=usize::MAX)
    }

    pub fn within(&self, lines: RangeInclusive<usize>) -> impl Iterator<Item = &Literal> {
        self.found.iter().filter(move |(line, _)| lines.contains(line)).map(|(_, literal)| literal)
    }

    fn scan(&mut self, tokens: TokenStream) {
        let mut is_documentation = false;
        for token in tokens {
            match token {
                TokenTree::Group(group) => {
                    let line = group.span().start().line;
                    self.found.extend(byte_list(&group).map(|bytes| (line, Literal::Text(bytes))));
                    self.scan(group.stream());
                }
                TokenTree::Ident(word) => {
                    is_documentation = word == "doc";
                    self.words.insert(word.to_string());
                }
                TokenTree::Literal(literal) => {
                    let line = literal.span().start().line;
                    match syn::Lit::new(literal) {
                        syn::Lit::Str(text) if is_documentation => {
                            self.documentation += &(text.value() + "\n")
                        }
                        other => {
                            self.found.extend(values(&other).into_iter().map(|value| (line, value)))
                        }
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
}

/// Reads an array of byte literals, such as `[0xBE, 0xEF]`.
fn byte_list(group: &Group) -> Option<Vec<u8>> {
    let items = group.stream().into_iter().filter(|it| !is_punct(it, ','));
    let byte = |tree: TokenTree| match tree {
        TokenTree::Literal(it) if let syn::Lit::Int(number) = syn::Lit::new(it.clone()) => {
            number.base10_parse::<u8>().ok()
        }
        _ => None,
    };
    let bytes: Vec<u8> = items.map(byte).collect::<Option<_>>()?;
    (group.delimiter() == Delimiter::Bracket && (2..=MAX_TEXT).contains(&bytes.len()))
        .then_some(bytes)
}

fn values(literal: &syn::Lit) -> Vec<Literal> {
    let text =
        |bytes: Vec<u8>| Vec::from_iter((bytes.len() <= MAX_TEXT).then_some(Literal::Text(bytes)));
    match literal {
        syn::Lit::Str(literal) => text(literal.value().into_bytes()),
        syn::Lit::ByteStr(literal) => text(literal.value()),
        syn::Lit::Byte(byte) => {
            vec![Literal::Text(vec![byte.value()]), Literal::Integer(byte.value().into())]
        }
        syn::Lit::Char(letter) => text(letter.value().to_string().into_bytes()),
        syn::Lit::Int(number) => Vec::from_iter(number.base10_parse().ok().map(Literal::Integer)),
        syn::Lit::Float(number) => {
            Vec::from_iter(number.base10_parse().ok().map(f64::to_bits).map(Literal::Float))
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_bytes_is_a_value_too() {
        let literals = Literals::of("fn f() { g(&[0xBE, 7], [1, 256], [0; 4], (1, 2)) }");
        let texts = literals.all().filter(|it| matches!(it, Literal::Text(_)));
        assert!(texts.eq([&Literal::Text(vec![0xBE, 7])]));
    }

    #[test]
    fn examples_count_and_prose_does_not() {
        let text = "/// Not \"this\".\n/// ```\n/// f(\"1.2\");\n/// ```\nfn f() { m!(0x10, 2.5) }";
        let literals = Literals::of(text);
        let code = [Literal::Integer(16), Literal::Float(2.5_f64.to_bits())];
        assert!(literals.within(5..=5).eq(&code));
        assert!(literals.all().eq(code.iter().chain(&[Literal::Text(b"1.2".into())])));
    }
}
