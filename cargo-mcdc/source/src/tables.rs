//! Takes large tables of literals out of a source's tokens before they are parsed.
//!
//! They hold no decision, and in a crate that has them they are most of the parser's work.

use crate::tokens::{is_punct, refilled};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

/// The most literals that an array may have and still be parsed.
const LARGEST_KEPT: usize = 1024;

/// Puts a name that means nothing in place of the array in each large `= [..];` or `= &[..];`.
/// What stands in a macro stays, since there the array might be a pattern.
pub(crate) fn without_tables(tokens: TokenStream) -> TokenStream {
    let mut trees = Vec::from_iter(tokens);
    for index in 0..trees.len() {
        let (before, [TokenTree::Group(group), after @ ..]) = trees.split_at(index) else {
            continue;
        };
        if is_whole_value(before, after) && is_table(group) {
            let start = group.span().start();
            let name = format!("__mcdc_table_{}_{}", start.line, start.column);
            trees[index] = Ident::new(&name, group.span()).into();
        } else if is_module_body(before) {
            trees[index] = refilled(group, without_tables(group.stream()));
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

fn is_table(group: &Group) -> bool {
    group.delimiter() == Delimiter::Bracket
        && count_literals(group).is_some_and(|count| count > LARGEST_KEPT)
}

/// `None` if it holds anything but literals, and tuples and arrays of them.
fn count_literals(group: &Group) -> Option<usize> {
    let count = |tree| match tree {
        TokenTree::Literal(_) => Some(1),
        TokenTree::Punct(sign) if matches!(sign.as_char(), ',' | '-') => Some(0),
        TokenTree::Group(inner) if inner.delimiter() != Delimiter::Brace => count_literals(&inner),
        _ => None,
    };
    group.stream().into_iter().map(count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `form` loses its `ROWS`, which are `row` so many times.
    fn is_taken_out(form: &str, row: &str, times: usize) -> bool {
        let tokens = form.replace("ROWS", &row.repeat(times)).parse().unwrap();
        without_tables(tokens).to_string().contains("__mcdc_table")
    }

    #[test]
    fn only_a_large_table_of_literals_is_taken_out() {
        let item = "static T: &[Row] = &[ROWS];";
        assert!(is_taken_out(item, "(-1, [\"a\"]),", 513));
        assert!(is_taken_out("mod a { mod b { const T: Rows = [ROWS]; } }", "1,", 1025));
        assert!(!is_taken_out(item, "1,", 1024));
        for row in ["1 > 2 && 3 > 4,", "f(1),", "{ 1 },"] {
            assert!(!is_taken_out(item, row, 2000), "{row}");
        }
        for form in ["m! { x = [ROWS]; }", "const T: u8 = [ROWS][0];", "m![ROWS];"] {
            assert!(!is_taken_out(form, "1,", 2000), "{form}");
        }
    }
}
