//! How the project's own tests are written.

use mcdc_source::lex;
use mcdc_source::tokens::{is_punct, is_word};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeMap;

/// The path of the attribute that most of its `async` tests have, such as `tokio::test`.
pub fn async_test_attribute<'a>(texts: impl Iterator<Item = &'a String>) -> Option<String> {
    let mut uses = BTreeMap::new();
    texts
        .filter(|text| text.contains("::test"))
        .for_each(|text| count(lex(text).unwrap_or_default(), &mut uses));
    uses.into_iter().max_by_key(|(_, uses)| *uses).map(|(path, _)| path)
}

fn count(tokens: TokenStream, uses: &mut BTreeMap<String, usize>) {
    let (mut attribute, mut after_pound) = (None, false);
    for tree in tokens {
        match &tree {
            TokenTree::Group(group) if after_pound => {
                let path =
                    group.stream().into_iter().take_while(|it| !matches!(it, TokenTree::Group(_)));
                let path: String = path.map(|it| it.to_string()).collect();
                attribute = Some(path).filter(|path| path.ends_with("::test")).or(attribute);
            }
            TokenTree::Group(group) => {
                attribute = None;
                count(group.stream(), uses);
            }
            word if is_word(word, "async")
                && let Some(path) = attribute.take() =>
            {
                *uses.entry(path).or_default() += 1;
            }
            _ => {}
        }
        after_pound = is_punct(&tree, '#');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_attribute_on_an_async_test_counts() {
        let text = "#[a::test] fn f() {} #[a::test] fn g() {} mod m { #[b::test(c)] #[ignore] async fn h() {} }";
        assert_eq!(async_test_attribute([text.to_owned()].iter()).unwrap(), "b::test");
    }
}
