//! Compares the names of functions across formats: format 1 left out generic arguments.

/// `name` without white space and generic arguments.
pub fn plain(name: &str) -> String {
    let (mut plain, mut depth, mut before) = (String::new(), 0, ' ');
    for letter in name.chars() {
        match letter {
            '<' if depth > 0 || before.is_alphanumeric() || before == '_' => depth += 1,
            '>' if depth > 0 && before != '-' => depth -= 1,
            _ if depth == 0 && !letter.is_whitespace() => plain.push(letter),
            _ => {}
        }
        before = letter;
    }
    plain
}

/// Whether `name` is `outer`, or the name of something within it.
pub fn is_within(name: &str, outer: &str) -> bool {
    plain(name)
        .strip_prefix(&plain(outer))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_format_1_matches_the_full_one() {
        assert!(is_within("k::<Bag as From<Vec<fn() -> u8>>>::from", "k::<Bag as From>::from"));
        assert!(is_within("k::<&'a mut Bag<T> as Iter>::next", "k::<&'amutBag<T> as Iter>::next"));
        assert!(is_within("k::Valve<Open>::close::inner", "k::Valve::close"));
        assert!(!is_within("k::Valve<Open>::closed", "k::Valve::close"));
    }
}
