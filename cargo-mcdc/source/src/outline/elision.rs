//! Replaces the bodies of functions that a build does not need, so that rustc is quicker.

use super::{OutlineItem, Tokens};
use serde::{Deserialize, Serialize};

/// What stands in place of a body. It suits every return type.
const STUB: &str = "panic!()";
const TEST_ATTRIBUTES: [&str; 3] = ["test", "rstest", "test_case"];
/// A body with one of these may define something that code outside it uses.
const SEEN_OUTSIDE: [&str; 5] =
    ["impl", "macro_export", "no_mangle", "export_name", "global_allocator"];

/// Which functions lose their bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ElidedBodies {
    /// For a build that runs none of the existing tests.
    OfTests,
    /// For a build that runs nothing. Bodies that may decide a type or a constant stay.
    All,
}

impl Tokens {
    /// The source with a stub for each of the `elided` bodies. No other byte or line moves.
    pub fn eliding(&self, elided: ElidedBodies) -> String {
        let mut text = self.source().to_owned();
        for item in self.items().iter().filter(|it| self.can_elide(it, elided)) {
            let bytes = self.bytes(item.body.start - 1).end..self.bytes(item.body.end).start;
            let blank = text[bytes.clone()].bytes().map(|it| if it == b'\n' { '\n' } else { ' ' });
            let stub = String::from_iter(blank).replacen(&" ".repeat(STUB.len()), STUB, 1);
            if stub.contains(STUB) {
                text.replace_range(bytes, &stub);
            }
        }
        text
    }

    fn can_elide(&self, item: &OutlineItem<'_>, elided: ElidedBodies) -> bool {
        if item.keyword != "fn" || item.body.is_empty() {
            return false;
        }
        let mut attributes =
            self.attributes(item.whole.start).filter_map(|it| self.attribute_name(it.start));
        let is_test = attributes.any(|name| TEST_ATTRIBUTES.contains(&name));
        let head = || item.head.clone().map(|at| self.text(at));
        let decides_type =
            head().take_while(|it| *it != "fn").any(|it| ["const", "async"].contains(&it))
                || head().skip_while(|it| *it != "->").any(|it| it == "impl" || it == "$");
        (is_test || elided == ElidedBodies::All && !decides_type)
            && !item.body.clone().any(|at| SEEN_OUTSIDE.contains(&self.text(at)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_moves_nothing() {
        let text =
            "fn f() -> u8 { 1 + 2 + 3 }\n#[tokio::test] async fn t() {\n é();\n assert!(f() > 5) }";
        assert_eq!(
            Tokens::new(text).eliding(ElidedBodies::OfTests),
            "fn f() -> u8 { 1 + 2 + 3 }\n#[tokio::test] async fn t() {\n      \npanic!()          }"
        );
        assert!(
            Tokens::new(text).eliding(ElidedBodies::All).starts_with("fn f() -> u8 {panic!()   }")
        );
    }

    #[test]
    fn a_body_that_other_code_depends_on_stays() {
        let text = "const fn a() -> u8 { 1 + 2 + 3 } async fn b() { wait().await }
            fn c() -> impl Copy { 1 + 2 + 3 } fn d() { impl Marker for u8 {} } fn short() { e() }";
        assert_eq!(Tokens::new(text).eliding(ElidedBodies::All), text);
    }
}
