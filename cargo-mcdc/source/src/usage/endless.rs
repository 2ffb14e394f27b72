//! Recognises a function that is meant to run for ever, though its type is not `!`.

use super::token_items::{TokenItem, has};

/// Whether the function has a `loop`, and after its start can be left only with an error.
pub fn loops_for_ever(function: &TokenItem) -> bool {
    let Some(start) = function.body.iter().position(|it| it == "loop") else { return false };
    let rest = &function.body[start..];
    !has(rest, "break") && rest.windows(2).all(|it| it[0] != "return" || it[1] == "Err")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_endless_if_only_an_error_leaves_it() {
        let items = TokenItem::all_in(
            "fn a() { loop { f()?; if g() { return Err(1) } } } fn b() { loop { break } }
            fn c() { loop { if g() { return } } } fn d() { while g() {} }",
        );
        assert_eq!(Vec::from_iter(items.iter().map(loops_for_ever)), [true, false, false, false]);
    }
}
