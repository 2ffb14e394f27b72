//! Observes what each assertion of a failing test now gives, and writes that in place of what it
//! expected.

use super::respell::{Respeller, Respelling};
use mcdc_source::tokens::identifiers;
use mcdc_source::{ModuleText, has_word};
use quote::ToTokens;
use std::ops::Range;
use std::path::Path;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Token};

/// An `assert!` of one of these says only what a value is not, once it is negated.
const PREDICATES: [&str; 6] = ["is_ok", "is_err", "is_some", "is_none", "is_empty", "is_nan"];

pub struct AssertingTest<'a> {
    code: &'a str,
    /// Just after the opening brace of the function's body.
    body_start: usize,
    assertions: Vec<Assertion>,
}

struct Assertion {
    whole: Range<usize>,
    actual: Expr,
    expected: Expected,
}

enum Expected {
    /// The second argument of an `assert_eq!`. In a table, it is the cell of each row.
    Values(Vec<Expr>),
    /// `assert!(actual)`, or with the position of its `!`, `assert!(!actual)`.
    Truth { negation: Option<Range<usize>> },
}

/// One evaluation of an assertion, with the `Debug` texts of its sides.
pub struct Evaluated<'a> {
    assertion: usize,
    pub holds: bool,
    pub actual: &'a str,
    pub expected: &'a str,
}

impl<'a> Evaluated<'a> {
    /// Reads what a test from [`AssertingTest::recording`] wrote.
    pub fn all_in(record: &'a str) -> Vec<Self> {
        let fields = Vec::from_iter(record.split('\0'));
        let read = |&[assertion, holds, actual, expected]: &[&'a str; 4]| {
            Some(Self {
                assertion: assertion.parse().ok()?,
                holds: holds == "true",
                actual,
                expected,
            })
        };
        fields.as_chunks().0.iter().filter_map(read).collect()
    }
}

impl<'a> AssertingTest<'a> {
    pub fn parse(code: &'a str) -> Option<Self> {
        let function: syn::ItemFn = syn::parse_str(code).ok()?;
        let mut finder = AssertionFinder::default();
        finder.visit_block(&function.block);
        Some(Self {
            code,
            body_start: function.block.brace_token.span.open().byte_range().end,
            assertions: finder.found,
        })
    }

    /// The test with assertions that never fail, and append their sides to the file `record`.
    pub fn recording(&self, record: &Path) -> String {
        let recorder = format!(
            "fn __mcdc_record(at: usize, holds: bool, a: &dyn std::fmt::Debug, b: &dyn std::fmt::Debug) {{ \
             let text = std::format!(\"{{}}\\0{{}}\\0{{:?}}\\0{{:?}}\\0\", at, holds, a, b); \
             let mut file = std::fs::OpenOptions::new().append(true).open({record:?}).unwrap(); \
             std::io::Write::write_all(&mut file, text.as_bytes()).unwrap() }}"
        );
        let recorded = |(at, assertion): (usize, &Assertion)| {
            let whole = &self.code[assertion.whole.clone()];
            let arguments = &whole[whole.find('!').map_or(0, |bang| bang + 1)..];
            let sides = match &assertion.expected {
                Expected::Values(_) => "($a:expr, $b:expr $(, $($rest:tt)*)?) => { (&$a, &$b) }",
                Expected::Truth { negation: Some(_) } => {
                    "($a:expr $(, $($rest:tt)*)?) => { (&!$a, &false) }"
                }
                Expected::Truth { negation: None } => {
                    "($a:expr $(, $($rest:tt)*)?) => { (&$a, &true) }"
                }
            };
            let code = format!(
                "{{ macro_rules! sides {{ {sides} }} \
                 match sides!{arguments} {{ (a, b) => __mcdc_record({at}, *a == *b, &a, &b) }}; }}"
            );
            (assertion.whole.clone(), code)
        };
        let edits = self.assertions.iter().enumerate().map(recorded);
        self.edited(edits.chain([(self.body_start..self.body_start, recorder)]).collect())
    }

    /// What must change for the test to expect what was `evaluated`. `None` if that cannot be
    /// written. `files` are those of its crate.
    pub fn respellings(
        &self,
        evaluated: &[Evaluated<'_>],
        files: &[ModuleText],
    ) -> Option<Vec<Respelling>> {
        let mut respeller = Respeller { code: self.code, files, found: Vec::new() };
        for (at, Assertion { actual, expected, .. }) in self.assertions.iter().enumerate() {
            let own = evaluated.iter().filter(|it| it.assertion == at).enumerate();
            for (round, one) in own.filter(|(_, it)| !it.holds) {
                match expected {
                    Expected::Values(rows) => {
                        respeller.respell(&rows[round % rows.len()], one.expected, one.actual)?;
                    }
                    Expected::Truth { .. } if is_predicate(actual) => return None,
                    Expected::Truth { negation } => {
                        let start = actual.span().byte_range().start;
                        respeller.found.push(Respelling {
                            bytes: negation.clone().unwrap_or(start..start),
                            code: if negation.is_some() { "" } else { "!" }.into(),
                            was: one.expected.into(),
                            now: one.actual.into(),
                        });
                    }
                }
            }
        }
        // A loop gives one change several times. If they differ, the test will fail again.
        respeller.found.sort_by_key(|it| it.bytes.start);
        respeller.found.dedup_by(|later, first| {
            later.bytes.start < first.bytes.end.max(first.bytes.start + 1)
        });
        Some(respeller.found).filter(|all| !all.is_empty())
    }

    pub fn mentions(&self, word: &str) -> bool {
        has_word(&self.code[self.body_start..], word)
    }

    /// For each assertion on a call of the function that `subject` ends with, the `respellings` of
    /// what it expects.
    pub fn changes_to_results_of<'r>(
        &self,
        subject: &str,
        respellings: &'r [Respelling],
    ) -> Vec<Vec<&'r Respelling>> {
        let is_on_call = |it: &&Assertion| {
            let mut names = identifiers(it.actual.to_token_stream()).into_iter();
            names.any(|name| format!("_{subject}").ends_with(&format!("_{name}")))
        };
        let changes = |Assertion { whole, expected, .. }: &Assertion| {
            let parts = match expected {
                Expected::Values(rows) => rows.iter().map(|it| it.span().byte_range()).collect(),
                Expected::Truth { .. } => vec![whole.clone()],
            };
            let is_own = |it: &&Respelling| parts.iter().any(|part| part.contains(&it.bytes.start));
            respellings.iter().filter(is_own).collect()
        };
        self.assertions.iter().filter(is_on_call).map(changes).collect()
    }

    /// The test with its new results.
    pub fn rewritten(&self, respellings: &[Respelling]) -> String {
        self.edited(respellings.iter().map(|it| (it.bytes.clone(), it.code.clone())).collect())
    }

    fn edited(&self, mut edits: Vec<(Range<usize>, String)>) -> String {
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let mut code = self.code.to_owned();
        edits.into_iter().rev().for_each(|(bytes, new)| code.replace_range(bytes, &new));
        code
    }
}

fn is_predicate(expression: &Expr) -> bool {
    match expression {
        Expr::MethodCall(call) => PREDICATES.iter().any(|name| call.method == name),
        other => matches!(other, Expr::Macro(_) | Expr::Binary(_)),
    }
}

#[derive(Default)]
struct AssertionFinder {
    /// The name and the cells of each column of the tables so far.
    columns: Vec<(syn::Ident, Vec<Expr>)>,
    found: Vec<Assertion>,
}

impl Visit<'_> for AssertionFinder {
    fn visit_expr_for_loop(&mut self, table: &syn::ExprForLoop) {
        if let (Pat::Tuple(names), Expr::Array(rows)) = (&*table.pat, &*table.expr) {
            let column = |(at, name): (usize, &Pat)| {
                let Pat::Ident(name) = name else { return None };
                let cell = |row: &Expr| match row {
                    Expr::Tuple(cells) => cells.elems.iter().nth(at).cloned(),
                    _ => None,
                };
                let cells: Vec<_> = rows.elems.iter().map(cell).collect::<Option<_>>()?;
                (!cells.is_empty()).then(|| (name.ident.clone(), cells))
            };
            self.columns.extend(names.elems.iter().enumerate().filter_map(column));
        }
        visit::visit_expr_for_loop(self, table);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let name = call.path.get_ident().map(ToString::to_string).unwrap_or_default();
        let (actual, expected) = match (&*name, &Vec::from_iter(arguments.unwrap_or_default())[..])
        {
            ("assert_eq", [actual, expected, ..]) => {
                let is_it = |name| matches!(expected, Expr::Path(it) if it.path.is_ident(name));
                let column = self.columns.iter().rfind(|(name, _)| is_it(name));
                let values = column.map_or_else(|| vec![expected.clone()], |it| it.1.clone());
                (actual.clone(), Expected::Values(values))
            }
            (
                "assert",
                [Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(bang), expr, .. }), ..],
            ) => (*expr.clone(), Expected::Truth { negation: Some(bang.span.byte_range()) }),
            ("assert", [actual, ..]) => (actual.clone(), Expected::Truth { negation: None }),
            _ => return,
        };
        self.found.push(Assertion { whole: call.span().byte_range(), actual, expected });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(body: &str, record: &str) -> Option<String> {
        let (code, record) = (format!("fn t() {{ {body} }}"), record.replace('|', "\0"));
        let test = AssertingTest::parse(&code).unwrap();
        Some(test.rewritten(&test.respellings(&Evaluated::all_in(&record), &[])?))
    }

    #[test]
    fn only_the_row_that_fails_changes() {
        let table =
            "for (x, expected) in [(1, 5), (2, 5)] { assert_eq!(f(x), expected, \"{}\", x); }";
        let new = mended(table, "0|true|5|5|0|false|6|5|").unwrap();
        assert!(new.starts_with("fn t() { for (x, expected) in [(1, 5), (2, 6)]"), "{new}");
    }

    #[test]
    fn a_truth_is_turned_round_unless_that_would_say_nothing() {
        let new = mended("assert!(f()); assert!(!g());", "0|false|false|true|1|false|true|false|");
        assert_eq!(new.unwrap(), "fn t() { assert!(!f()); assert!(g()); }");
        assert_eq!(mended("assert!(f().is_ok());", "0|false|false|true|"), None);
    }
}
