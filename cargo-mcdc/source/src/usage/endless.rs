//! Recognises a function that is meant to run for ever, though its type is not `!`.

use super::token_items::{TokenItem, enclosed, has};

/// Whether the function ends in a `loop`, and can be left only with an error.
pub fn loops_for_ever(function: &TokenItem) -> bool {
    let body = &function.body;
    let is_last_loop = |at: usize| {
        let after = || body.get(at + enclosed(&body[at + 1..]).len() + "{}".len() + 1..);
        body[at] == "loop" && after().is_some_and(|rest| rest.iter().all(|it| it == ";"))
    };
    let Some(start) = (0..body.len()).find(|&at| is_last_loop(at)) else { return false };
    !has(&body[start..], "break") && body.windows(2).all(|it| it[0] != "return" || it[1] == "Err")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_endless_if_every_call_comes_to_a_loop_that_only_an_error_leaves() {
        let items = TokenItem::all_in(
            "fn a() { f(); loop { f()?; if g() { return Err(1) } } } fn b() { loop { f(); }; }
            fn c() { loop { break } } fn d() { if g() { return } loop {} } fn e() { if g() { loop {} } }",
        );
        let verdicts = Vec::from_iter(items.iter().map(loops_for_ever));
        assert_eq!(verdicts, [true, true, false, false, false]);
    }
}
