//! Takes large tables of literals out of a source before it is lexed.
//!
//! They hold no decision, and in a crate that has them they are most of the parser's work.

use crate::tokens::{is_punct, refilled};
use proc_macro2::{Ident, LexError, TokenStream, TokenTree};
use std::ops::Range;

/// The most literals that an array may have and still be parsed.
const LARGEST_KEPT: usize = 1024;

/// Has a name that means nothing in place of the array in each large `= [..];` or `= &[..];`.
/// What stands in a macro stays, since there the array might be a pattern.
pub(crate) fn lex_without_tables(text: &str) -> Result<TokenStream, LexError> {
    let mut tables = seeming_tables(text);
    // The text alone cannot tell a table from its like in a string, a comment or a macro.
    while !tables.is_empty() {
        let mut real = Vec::new();
        let tokens = blanked(text, &tables).parse().map(|all| named(all, &tables, &mut real));
        if real.len() == tables.len() {
            return tokens;
        }
        tables = real;
    }
    text.parse()
}

/// Each with its brackets.
fn seeming_tables(text: &str) -> Vec<Range<usize>> {
    let (mut tables, mut done) = (Vec::new(), 0);
    while let Some(start) = text[done..].find('[').map(|at| done + at) {
        done = start + 1;
        if text[..start].trim_end().trim_end_matches('&').trim_end().ends_with('=') {
            let (literals, length) = scan(&text.as_bytes()[start..]);
            done = start + length;
            // Blanking such a line would move the columns of what follows on it.
            let is_plain = || text[start..done].lines().next_back().is_some_and(str::is_ascii);
            if literals.is_some_and(|count| count > LARGEST_KEPT) && is_plain() {
                tables.push(start..done);
            }
        }
    }
    tables
}

/// The number of literals in the array that `bytes` start with, and how far it was read. `None` if
/// it holds anything but literals, and tuples and arrays of them.
fn scan(bytes: &[u8]) -> (Option<usize>, usize) {
    let (mut literals, mut depth, mut at) = (0, 0, 0);
    loop {
        let rest = &bytes[at..];
        let run = |is_in: fn(&u8) -> bool| rest.iter().take_while(|byte| is_in(byte)).count();
        at += match rest {
            [b']', ..] if depth == 1 => return (Some(literals), at + 1),
            [b'[' | b'(', ..] => {
                depth += 1;
                1
            }
            [b']' | b')', ..] if depth > 1 => {
                depth -= 1;
                1
            }
            [b',' | b'-' | b' ' | b'\t' | b'\n', ..] => 1,
            [b'/', b'/', ..] => run(|byte| *byte != b'\n'),
            [b'0'..=b'9', ..] => {
                literals += 1;
                run(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
            }
            _ if let Some(length) = quoted(rest) => {
                literals += 1;
                length
            }
            _ => return (None, at),
        };
    }
}

/// The length of the string or character that `bytes` start with.
fn quoted(bytes: &[u8]) -> Option<usize> {
    let mut at = usize::from(bytes.first() == Some(&b'b'));
    if bytes.get(at) == Some(&b'r') {
        let hashes = bytes[at + 1..].iter().take_while(|byte| **byte == b'#').count();
        let text = bytes[at + 1 + hashes..].strip_prefix(b"\"")?;
        let is_end = |end: &[u8]| end[0] == b'"' && end[1..].iter().all(|byte| *byte == b'#');
        return Some(at + 3 + 2 * hashes + text.windows(1 + hashes).position(is_end)?);
    }
    let quote = *bytes.get(at).filter(|quote| b"\"'".contains(quote))?;
    loop {
        at += 1;
        match *bytes.get(at)? {
            b'\\' => at += 1,
            byte if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// With a comment in each table, of as many bytes and lines.
fn blanked(text: &str, tables: &[Range<usize>]) -> String {
    let mut blank = text.to_owned();
    for Range { start, end } in tables {
        let lines = text[start + 1..end - 1].split('\n').map(|line| " ".repeat(line.len()));
        let mut comment = Vec::from_iter(lines).join("\n");
        if let Some((first, last)) = comment.find("  ").zip(comment.rfind("  "))
            && first + 2 <= last
        {
            comment.replace_range(first..first + 2, "/*");
            comment.replace_range(last..last + 2, "*/");
        }
        blank.replace_range(start + 1..end - 1, &comment);
    }
    blank
}

/// Puts a name in place of each of `tables` that is an item's value, and adds those to `real`.
fn named(
    tokens: TokenStream,
    tables: &[Range<usize>],
    real: &mut Vec<Range<usize>>,
) -> TokenStream {
    let mut trees = Vec::from_iter(tokens);
    for index in 0..trees.len() {
        let (before, [TokenTree::Group(group), after @ ..]) = trees.split_at(index) else {
            continue;
        };
        if is_whole_value(before, after) && tables.contains(&group.span().byte_range()) {
            real.push(group.span().byte_range());
            let start = group.span().start();
            let name = format!("__mcdc_table_{}_{}", start.line, start.column);
            trees[index] = Ident::new(&name, group.span()).into();
        } else if is_module_body(before) {
            trees[index] = refilled(group, named(group.stream(), tables, real));
        }
    }
    trees.into_iter().collect()
}

fn is_whole_value(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let sign = before.iter().rfind(|tree| !is_punct(tree, '&'));
    sign.is_some_and(|sign| is_punct(sign, '='))
        && after.first().is_some_and(|end| is_punct(end, ';'))
}

fn is_module_body(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Ident(keyword), TokenTree::Ident(_)] if keyword == "mod")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `form` loses its `ROWS`, which are `row` so many times.
    fn is_taken_out(form: &str, row: &str, times: usize) -> bool {
        let text = form.replace("ROWS", &row.repeat(times));
        let tokens = lex_without_tables(&text).unwrap().to_string();
        tokens != text.parse::<TokenStream>().unwrap().to_string()
    }

    #[test]
    fn only_a_large_table_of_literals_is_taken_out() {
        let item = "static T: &[Row] = &[ROWS];";
        assert!(is_taken_out(item, "(-1, [\"a\"]),", 513));
        assert!(is_taken_out(item, "('\\'', b\"]\\\"\", '\"'), // é ]\n", 400));
        assert!(is_taken_out(
            item,
            r##"(r"\", r#"é"]"#, br"x"),"##.replace(',', ",\n").as_str(),
            513
        ));
        assert!(is_taken_out("mod a { mod b { const T: Rows = [ROWS]; } }", "1,", 1025));
        assert!(!is_taken_out(item, "1,", 1024));
        for row in ["1 > 2 && 3 > 4,", "f(1),", "{ 1 },", "'é',"] {
            assert!(!is_taken_out(item, row, 2000), "{row}");
        }
        for form in [
            "m! { x = [ROWS]; }",
            "const T: u8 = [ROWS][0];",
            "m![ROWS];",
            "const T: &str = \"= [ROWS];\";",
            "/// = [ROWS];\nstruct S;",
        ] {
            assert!(!is_taken_out(form, "1,", 2000), "{form}");
        }
    }

    #[test]
    fn what_follows_a_table_keeps_its_place() {
        let rows = "\"é\", 1,\n".repeat(600);
        let text = format!("m!(a = [{rows}];); const T: R = [{rows}2]; after");
        let place = |tokens: TokenStream| {
            let span = tokens.into_iter().last().unwrap().span();
            (span.start(), span.byte_range())
        };
        let tokens = lex_without_tables(&text).unwrap();
        assert_eq!(tokens.to_string().matches('é').count(), 600);
        assert_eq!(place(tokens), place(text.parse().unwrap()));
    }
}
