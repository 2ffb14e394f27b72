//! Divides a source into definitions, and says of each which other code an edit to it can affect.
//!
//! Every token is in some definition. One that is not known to act only through its name counts as
//! acting anywhere.

use super::{NodeKind, SyntaxNode, TokenClass, Tokens};
use crate::Extent;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// With one of these, an item acts without being named, even from within a function that never runs.
const ACT_UNNAMED: [&str; 9] = [
    "export_name",
    "global_allocator",
    "global_asm",
    "link_section",
    "macro_export",
    "macro_use",
    "no_mangle",
    "panic_handler",
    "used",
];

/// What a program can learn of this source, besides its tokens.
#[derive(Clone, Copy, Default)]
pub struct Sensitivity {
    pub to_spacing: bool,
    pub to_lines: bool,
    /// Whether it is built with a procedural macro, which can refer to an item by a name that no
    /// source holds.
    pub has_procedural_macros: bool,
}

/// Which code depends on a passage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Influence<'a> {
    Anywhere,
    /// Only code that has one of these words.
    Named(Vec<&'a str>),
    /// It is the test of this name.
    Test(&'a str),
}

/// Some tokens, with the headers of the modules and the `impl` that they stand in.
#[derive(Clone, Debug)]
pub struct Passage<'a> {
    pub hash: u64,
    /// Its words, with those in its strings, since `"{LIMIT}"` names a constant.
    pub words: Vec<&'a str>,
    pub influence: Influence<'a>,
}

#[derive(Debug)]
pub struct Definition<'a> {
    pub extent: Extent,
    pub whole: Passage<'a>,
    /// For a function whose body matters only to a program that enters it, all but that body.
    pub signature: Option<Passage<'a>>,
}

/// What stands round some items.
#[derive(Clone, Default)]
struct Context<'a> {
    headers: DefaultHasher,
    /// The words of the enclosing `impl`, for which `Self` stands.
    words: Vec<&'a str>,
    /// A method of a trait runs without being named, as `drop` does.
    is_in_trait: bool,
    is_given_to_macro: bool,
}

struct Divider<'a> {
    tokens: &'a Tokens,
    sensitivity: Sensitivity,
    /// The doc comments that a macro may read, each with the token that follows it.
    docs: Vec<(usize, Range<usize>)>,
    found: Vec<Definition<'a>>,
}

impl Tokens {
    /// In the order of the source.
    pub fn definitions(&self, sensitivity: Sensitivity) -> Vec<Definition<'_>> {
        let mut docs = self.code_in_docs();
        let given = self.read_by_macros();
        docs.retain(|(next, _)| given.iter().any(|it| (it.start..=it.end).contains(next)));
        let mut divider = Divider { tokens: self, sensitivity, docs, found: Vec::new() };
        divider.divide(0, &Context::default());
        divider.found
    }

    /// The words with which a macro that this source defines, or the code that it quotes, may name an
    /// item of the crate that calls it.
    pub fn names_in_macros(&self) -> Vec<&str> {
        let quotes = |at| self.macro_name(at).is_some_and(|name| name.contains("quote"));
        let is_template =
            |&at: &usize| quotes(at) || self.class(at) == TokenClass::Open && self.opens_rules(at);
        let may_be_callers = |&at: &usize| {
            let mut root = at;
            while self.text_before(root, 1) == "::" && self.follows_word(root - 1) {
                root -= 2;
            }
            match (self.text_before(root, 1), self.text(root)) {
                ("$", "crate") => false,
                ("$" | "#", _) => root < at,
                (_, first) => !["alloc", "core", "std"].contains(&first),
            }
        };
        let code = self.all().filter(is_template).flat_map(|at| self.inside(at));
        code.filter(may_be_callers).flat_map(|at| self.words_of(at)).collect()
    }

    fn words_of(&self, at: usize) -> impl Iterator<Item = &str> {
        let text = match self.class(at) {
            TokenClass::Word => self.text(at),
            TokenClass::Literal if self.text(at).contains('"') => self.text(at),
            _ => "",
        };
        text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
    }

    /// The doc comments that may be part of an example, in order.
    pub fn examples(&self) -> impl Iterator<Item = &str> {
        self.code_in_docs().into_iter().map(|(_, bytes)| &self.source()[bytes])
    }
}

impl<'a> Divider<'a> {
    fn divide(&mut self, start: usize, context: &Context<'a>) {
        let tokens = self.tokens;
        for node in tokens.nodes(start) {
            let (keyword, name) = tokens.declared(&node);
            let mut context = context.clone();
            let mut attributes = tokens.attributes(node.whole.start);
            context.is_given_to_macro |= self.sensitivity.has_procedural_macros
                && attributes.any(|it| tokens.may_name_macro(it.start));
            let acts_unnamed = self.has_any(node.whole.start..node.code.start, &ACT_UNNAMED);
            let is_plain = !(acts_unnamed || self.sensitivity.has_procedural_macros);
            let influence = match (keyword, tokens.body(&node)) {
                ("fn", Some(body)) => {
                    self.function(&node, name, body, &context);
                    continue;
                }
                ("mod" | "impl" | "trait", Some(body)) => {
                    self.container(&node, body, context);
                    continue;
                }
                // A `use` can bring a variant into scope without its enum.
                ("enum", Some(body)) if is_plain => {
                    let variants = tokens.nodes(body + 1).map(|it| tokens.text(it.code.start));
                    Influence::Named(variants.chain([name]).collect())
                }
                // An attribute can change which crates hold the file, and with it their methods.
                ("mod", None) if node.whole.start == node.code.start => {
                    Influence::Named(vec![name])
                }
                ("const" | "static" | "struct" | "type", _)
                    if is_plain
                        && name != "_"
                        && !context.is_in_trait
                        && !self.holds_unnamed(node.code.clone()) =>
                {
                    Influence::Named(vec![name])
                }
                _ => Influence::Anywhere,
            };
            self.add(node.whole, keyword == "struct", influence, &context);
        }
    }

    fn container(&mut self, node: &SyntaxNode, body: usize, mut context: Context<'a>) {
        let (tokens, header) = (self.tokens, node.whole.start..body);
        let (keyword, name) = tokens.declared(node);
        let is_inherent = keyword == "impl" && !self.has_any(header.clone(), &["for"]);
        context.is_in_trait = keyword != "mod" && !is_inherent;
        let is_plain = !context.is_given_to_macro && !self.has_any(header.clone(), &ACT_UNNAMED);
        if !(is_inherent && is_plain) {
            let is_named = keyword == "mod" && is_plain;
            let influence =
                if is_named { Influence::Named(vec![name]) } else { Influence::Anywhere };
            self.add(header.clone(), false, influence, &context);
        }
        self.hash(header.clone(), &mut context.headers);
        context.words = if keyword == "mod" { Vec::new() } else { self.words(header, false) };
        self.divide(body + 1, &context);
    }

    fn function(&mut self, node: &SyntaxNode, name: &'a str, body: usize, context: &Context<'a>) {
        let (tokens, head) = (self.tokens, node.whole.start..body);
        let mut attributes = tokens.attributes(node.whole.start);
        let is_test = attributes.any(|it| tokens.attribute_name(it.start) == Some("test"));
        let acts_unnamed =
            self.has_any(head.clone(), &ACT_UNNAMED) || self.holds_unnamed(tokens.inside(body));
        if acts_unnamed || (context.is_given_to_macro && !is_test) {
            return self.add(node.whole.clone(), false, Influence::Anywhere, context);
        }
        let by_name = match context.is_in_trait {
            true => Influence::Anywhere,
            false => Influence::Named(vec![name]),
        };
        let influence = match self.sensitivity.has_procedural_macros {
            _ if is_test => Influence::Test(name),
            true => Influence::Anywhere,
            false => by_name.clone(),
        };
        // The compiler runs a `const fn` too.
        let is_const = matches!(node.kind, NodeKind::Item { keyword }
            if self.has_any(node.code.start..keyword, &["const"]));
        let signature = (!is_test && !is_const).then(|| self.passage(head, true, by_name, context));
        let whole = self.passage(node.whole.clone(), false, influence, context);
        self.found.push(Definition { extent: tokens.extent(node.whole.clone()), whole, signature });
    }

    fn add(
        &mut self,
        code: Range<usize>,
        has_fields: bool,
        influence: Influence<'a>,
        context: &Context<'a>,
    ) {
        let whole = self.passage(code.clone(), has_fields, influence, context);
        self.found.push(Definition { extent: self.tokens.extent(code), whole, signature: None });
    }

    fn passage(
        &self,
        code: Range<usize>,
        has_fields: bool,
        influence: Influence<'a>,
        context: &Context<'a>,
    ) -> Passage<'a> {
        let mut hasher = context.headers.clone();
        self.hash(code.clone(), &mut hasher);
        let words = [self.words(code, has_fields), context.words.clone()].concat();
        Passage { hash: hasher.finish(), words, influence }
    }

    fn hash(&self, code: Range<usize>, hasher: &mut DefaultHasher) {
        let (tokens, Sensitivity { to_spacing, to_lines, .. }) = (self.tokens, self.sensitivity);
        if to_lines {
            let start = tokens.extent(code.clone()).start;
            (start.line, start.column).hash(hasher);
        }
        match to_spacing || to_lines {
            true => tokens.written(code.clone()).hash(hasher),
            false => code.clone().for_each(|at| tokens.token(at).hash(hasher)),
        }
        let docs = self.docs.iter().filter(|(next, _)| code.contains(next));
        docs.for_each(|(_, bytes)| tokens.source()[bytes.clone()].hash(hasher));
    }

    /// Where the code `has_fields` or parameters, their names are left out: they refer to nothing.
    fn words(&self, code: Range<usize>, has_fields: bool) -> Vec<&'a str> {
        let tokens = self.tokens;
        let is_field = |at: usize| {
            tokens.text(at + 1) == ":" && tokens.text(at).starts_with(char::is_lowercase)
        };
        code.filter(|&at| !(has_fields && is_field(at)))
            .flat_map(|at| tokens.words_of(at))
            .collect()
    }

    /// Whether a body holds an item that acts outside it.
    fn holds_unnamed(&self, mut code: Range<usize>) -> bool {
        code.any(|at| match self.tokens.text(at) {
            "impl" => true,
            "#" => self.has_any(at..self.tokens.next(at + 1), &ACT_UNNAMED),
            _ => false,
        })
    }

    fn has_any(&self, mut code: Range<usize>, words: &[&str]) -> bool {
        code.any(|at| words.contains(&self.tokens.text(at)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The influence of each definition, and after a `/` that of its signature.
    fn influences(source: &str, has_procedural_macros: bool) -> String {
        let word = |passage: &Passage| match &passage.influence {
            Influence::Anywhere => "*".into(),
            Influence::Named(names) => names.join("+"),
            Influence::Test(name) => format!("test {name}"),
        };
        let words = |it: &Definition| {
            Vec::from_iter([&it.whole].into_iter().chain(&it.signature).map(word)).join("/")
        };
        let sensitivity = Sensitivity { has_procedural_macros, ..Sensitivity::default() };
        Vec::from_iter(Tokens::new(source).definitions(sensitivity).iter().map(words)).join(", ")
    }

    #[test]
    fn only_what_must_be_named_is_taken_to_act_by_its_name() {
        for (source, plain, with_macros) in [
            ("const A: u8 = 1; static mut B: u8 = 2; const _: () = ();", "A, B, *", "*, *, *"),
            ("#[derive(Clone)] enum E { X, Y(u8) } struct S;", "X+Y+E, S", "*, *"),
            ("fn f() {} const fn g() {} #[test] fn t() {}", "f/f, g, test t", "*/f, *, test t"),
            ("impl S { fn f() {} } impl Drop for S { fn drop() {} }", "f/f, *, */*", "*/f, *, */*"),
            ("fn f() { impl T for S {} } #[no_mangle] fn g() {}", "*, *", "*, *"),
            ("#[traced] fn f() {} #[tokio::test] fn t() {}", "f/f, test t", "*, test t"),
            ("#![no_std] use a::B; m! { fn f() {} } macro_rules! m {}", "*, *, *, *", "*, *, *, *"),
            ("mod a; #[macro_use] mod b; mod c { fn f() {} }", "a, *, c, f/f", "a, *, c, */f"),
            ("/// A.\npub mod a; #[cfg(test)] mod b;", "a, *", "a, *"),
        ] {
            assert_eq!(influences(source, false), plain, "{source}");
            assert_eq!(influences(source, true), with_macros, "{source}");
        }
    }

    #[test]
    fn a_macro_may_name_whatever_is_not_its_own_or_an_argument() {
        for (source, names) in [
            ("macro_rules! m { ($a:ty) => { crate::A + B + $a::C + $a.d() } }", "ty crate A B C d"),
            ("macro_rules! m { () => { $crate::a::A + ::std::B + f!(\"{C}\") } }", "f C"),
            ("fn a() { b(); quote!(#c + #d::E + F) }", "E F"),
        ] {
            assert_eq!(Tokens::new(source).names_in_macros().join(" "), names);
        }
    }

    #[test]
    fn a_hash_follows_the_tokens_and_what_else_can_be_seen() {
        let hash = |source: &str, sensitivity| {
            Tokens::new(source).definitions(sensitivity).last().unwrap().whole.hash
        };
        let blind = Sensitivity::default();
        let to_lines = Sensitivity { to_lines: true, ..blind };
        for (old, new, sensitivity, is_equal) in [
            ("fn f() { a; b }", "/// F.\nfn f() {\n a; /* c */ b }", blind, true),
            ("fn f() { a; b }", "fn f() { a; b; }", blind, false),
            ("fn f() {}", "\nfn f() {}", to_lines, false),
            ("impl A { fn f() {} }", "impl B { fn f() {} }", blind, false),
            ("/// A\n#[derive(Help)] struct S;", "/// B\n#[derive(Help)] struct S;", blind, false),
        ] {
            assert_eq!(hash(old, sensitivity) == hash(new, sensitivity), is_equal, "{new}");
        }
    }
}
