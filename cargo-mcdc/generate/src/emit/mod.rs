//! Writes tests as Rust that a reviewer would accept.

mod assertion;
mod body;
mod destructure;
mod draft;
mod layout;
mod literal;
mod outcome;
mod shorthands;
mod support;
mod table;
mod test_names;
mod title;

pub use assertion::{AssertionStyle, TypeInspection};
pub use body::{TestBody, Wording, body};
pub use draft::{Draft, Trace};
pub use layout::{formatted, lay_out, pretty};
pub use outcome::is_count_of_input;
pub use shorthands::{Shorthands, wrapped_number};
pub use support::{SupportCollector, SupportItem};
pub use table::{TableTest, tables};
pub use title::{Title, is_title_line};

use crate::api::{AWAIT, Api, UNTIL_SCRIPT_ENDS, parenthesized};
use crate::harness::Case;
use crate::types::ident;
use mcdc_source::tokens::{is_word, refilled};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// The warning that heads each generated module, and is printed wherever tests are offered.
pub const CAUTION: [&str; 2] = [
    "These tests record what the code did when they were generated, not what it is required to do.",
    "Check each result against the requirements before relying on it.",
];

/// The statements that reproduce `case`, without assertions.
pub fn reproduction(api: &Api, case: &Case) -> Option<String> {
    let statements = body::statements(api, &case.call)?;
    let statements = awaiting(statements.clone(), may_await(&statements));
    let text = pretty(&quote!(async fn f() { #statements }));
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    Some(lines.join("\n"))
}

/// The test function for `draft`. `async_test` is the attribute of the project's own `async` tests.
pub fn function(draft: &Draft, name: &str, async_test: Option<&str>) -> String {
    let attribute = async_test.filter(|_| may_await(&draft.body) && !draft.needs_own_process);
    let (name, body) = (ident(name), awaiting(draft.body.clone(), attribute.is_some()));
    let body = if draft.needs_own_process { quote!(in_own_process(|| { #body });) } else { body };
    let (test, asynchronous) =
        (attribute.unwrap_or("test").parse::<TokenStream>().ok(), attribute.map(|_| quote!(async)));
    let cfg = cfg(&draft.cfg);
    let lints = [
        draft.uses_deprecated.then(|| quote!(deprecated)),
        draft.has_needless_update.then(|| quote!(clippy::needless_update)),
    ];
    let lints = Vec::from_iter(lints.into_iter().flatten());
    let allow = (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]));
    let panic =
        draft.expected_panic.as_ref().map(|message| quote!(#[should_panic(expected = #message)]));
    pretty(&quote!(#[#test] #cfg #panic #allow #asynchronous fn #name() { #body }))
}

/// Whether `statements` have a future to await, and none in a closure, where `.await` cannot stand.
fn may_await(statements: &TokenStream) -> bool {
    let text = statements.to_string();
    text.contains(AWAIT) && !text.contains(UNTIL_SCRIPT_ENDS)
}

/// Options of which one value rules out the others.
const SINGLE_VALUED: &str = "target_arch target_endian target_env target_os target_pointer_width";

/// An attribute that demands all of `predicates`.
pub fn cfg<'a>(predicates: impl IntoIterator<Item = &'a String>) -> TokenStream {
    let all = Vec::from_iter(predicates);
    let is_implied = |text: &str| {
        let is_set = |key: &&str| all.iter().any(|other| other.starts_with(&format!("{key} = ")));
        SINGLE_VALUED
            .split(' ')
            .filter(is_set)
            .any(|key| text.starts_with(&format!("not({key} = ")))
    };
    let needed = all.iter().filter(|text| !is_implied(text));
    let all: Vec<TokenStream> = needed.filter_map(|text| text.parse().ok()).collect();
    match &all[..] {
        [] => TokenStream::new(),
        [only] => quote!(#[cfg(#only)]),
        _ => quote!(#[cfg(all(#(#all),*))]),
    }
}

/// Replaces each [`AWAIT`] marker with `.await`, or outside `async` code with a call of `block_on`.
fn awaiting(tokens: TokenStream, is_async: bool) -> TokenStream {
    let (mut trees, mut out) = (tokens.into_iter(), TokenStream::new());
    while let Some(tree) = trees.next() {
        match tree {
            TokenTree::Group(group) => {
                out.extend([refilled(&group, awaiting(group.stream(), is_async))])
            }
            marker
                if is_word(&marker, AWAIT)
                    && let Some(TokenTree::Group(future)) = trees.next() =>
            {
                let future = awaiting(future.stream(), is_async);
                let receiver = parenthesized(&future);
                out.extend(if is_async {
                    quote!(#receiver.await)
                } else {
                    quote!(block_on(#future))
                });
            }
            other => out.extend([other]),
        }
    }
    out
}
