//! The text of a source file as rustc reads it, with its hash and the name that reports give it.

use crate::Extent;
use crate::outline::{Outline, Relocation, Tokens};
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::path::{Component, Path};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub struct Source {
    pub hash: String,
    /// The text without a byte-order mark, and with LF for CRLF.
    pub text: String,
    outline: Arc<OnceLock<Outline>>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let text = normalise(text);
        Self { hash: source_hash(&text), text, outline: Arc::default() }
    }

    /// The outline is made on first use, and is shared between clones.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::new(&self.text))
    }

    /// The operand of the `?` at `operator`, as written.
    pub fn tried(&self, operator: Extent) -> &str {
        let outline = self.outline();
        outline.tokens.written(outline.tried(outline.tokens.in_extent(operator).start))
    }

    /// Where this code stands in the text `new`. `None` if more than comments and layout differ.
    pub fn relocation_to<'a>(&'a self, new: &'a Self) -> Option<Relocation<'a>> {
        Relocation::between(&self.outline().tokens, &new.outline().tokens)
    }
}

/// The SHA-256 of a source as rustc reads it. Two checkouts of one commit therefore agree, whatever
/// their line endings.
pub fn source_hash(text: &str) -> String {
    sha256(normalise(text).as_bytes())
}

/// A SHA-256 that an edit to comments or layout alone leaves as it is. An example in a doc comment
/// is code, and so is a doc comment that a macro may read.
pub fn code_hash(text: &str) -> String {
    sha256(Tokens::new(&normalise(text)).canonical_code().as_bytes())
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A source as rustc reads it: with no byte-order mark, and LF for CRLF.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// `path` relative to `root`, with `/`. Both are absolute, and one on another drive stays so.
pub fn relative_name(path: &Path, root: &Path) -> String {
    let shared = path.components().zip(root.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 && path.is_absolute() && root.is_absolute() {
        return path.to_string_lossy().replace('\\', "/");
    }
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(path.components().skip(shared));
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// Code on one line, with one space for each run of spaces and comments. `None` if a literal in it
/// has a line break.
pub fn without_line_breaks(code: &str) -> Option<String> {
    if !code.contains('\n') {
        return Some(code.to_owned());
    }
    let (tokens, mut line, mut end) = (Tokens::new(code), String::new(), 0);
    for piece in tokens.all().map(|at| tokens.bytes(at)) {
        line.extend((piece.start > end).then_some(' '));
        end = piece.end;
        line += &code[piece];
    }
    (tokens.is_rust() && !line.contains('\n')).then_some(line)
}

/// `code` without its comments, and without the white space that only set them apart.
pub fn without_comments(code: &str) -> Cow<'_, str> {
    if !code.contains("//") && !code.contains("/*") {
        return code.into();
    }
    let (mut bare, mut end) = (String::new(), 0);
    for comment in Tokens::new(code).comments() {
        bare += &code[end..comment.start];
        end = comment.end;
        let next = code[end..].chars().next();
        if next.is_none_or(|next| next.is_whitespace() || "?.,)".contains(next)) {
            bare.truncate(bare.trim_end().len());
        } else if !bare.ends_with([' ', '(']) {
            bare.push(' ');
        }
    }
    if end == 0 { code.into() } else { (bare + &code[end..]).into() }
}

/// The text after each `word` that stands outside all brackets, up to the next one.
pub fn sections<'a>(text: &'a str, word: &str) -> Vec<&'a str> {
    let tokens = Tokens::new(text);
    let words = tokens.siblings(0).filter(|&at| tokens.text(at) == word);
    let words = Vec::from_iter(words.map(|at| tokens.bytes(at)));
    let ends = words.iter().skip(1).map(|next| next.start).chain([text.len()]);
    words.iter().zip(ends).map(|(word, end)| text[word.end..end].trim()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_no_two_tokens_join() {
        for (code, bare) in [
            ("name\n    // why\n    .trim()", "name\n    .trim()"),
            ("a // one\n    && /* two */ b", "a\n    && b"),
            ("read() /* why */? as/**/u8", "read()? as u8"),
            ("url == \"http://a\"", "url == \"http://a\""),
        ] {
            assert_eq!(without_comments(code), bare);
        }
    }
}
