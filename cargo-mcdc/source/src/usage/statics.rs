//! Finds the functions that may use some statics, so that a test can call them in a row.

use super::callers::Callers;
use super::token_items::TokenItem;
use std::collections::BTreeSet;

/// Callers that are further from a static than this are left out.
const MAX_DEPTH: usize = 4;
/// Once this many functions are found, no more callers are looked for.
const ENOUGH: usize = 200;

/// Whether some static of this name is declared `mut`.
pub fn is_static_mut(items: &[TokenItem], name: &str) -> bool {
    let declares = |code: &[String]| code.windows(3).any(|it| it == ["static", "mut", name]);
    items.iter().any(|it| declares(&it.head) || declares(&it.body))
}

/// The indices of the functions that name one of `statics`, then of their callers, and so on.
pub fn users_of_statics(items: &[TokenItem], statics: &BTreeSet<String>) -> Vec<usize> {
    let callers = Callers::new(items);
    let direct = callers.functions().filter(|(_, it)| it.tokens().any(|it| statics.contains(it)));
    let mut level = BTreeSet::from_iter(direct.map(|(at, _)| at));
    let mut found = Vec::from_iter(level.iter().copied());
    for _ in 0..MAX_DEPTH {
        if found.len() >= ENOUGH {
            break;
        }
        level = callers.with_callers(level.iter().copied(), &|it| !level.contains(&it));
        level.retain(|it| !found.contains(it));
        found.extend(&level);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_functions_that_name_a_static_come_before_their_callers() {
        let items = &TokenItem::all_in(
            "fn top() { middle() } fn middle() { tick() } fn apart() {}
            fn tick() { static mut TICKS: u8 = 0; }",
        );
        let users = users_of_statics(items, &BTreeSet::from(["TICKS".into()]));
        let names = Vec::from_iter(users.into_iter().map(|at| &items[at].name));
        assert_eq!(names, ["tick", "middle", "top"]);
        assert_eq!(["TICKS", "u8"].map(|name| is_static_mut(items, name)), [true, false]);
    }
}
