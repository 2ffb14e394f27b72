//! Merges tests that differ only in their values into one table-driven test, with a row for each.

use super::draft::Draft;
use super::title::Title;
use crate::api::{Api, Operation};
use crate::source::Speller;
use crate::types::ident;
use mcdc_source::tokens::{identifiers, is_capitalised, is_punct, is_word, refilled, segments_of};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};
use syn::Expr;

/// Fewer tests than this read better apart.
const MIN_ROWS: usize = 4;
/// With more columns, a reader cannot tell which value is which.
const MAX_COLUMNS: usize = 4;
const HOLE: &str = "__mcdc_hole";

pub struct TableTest {
    /// Indexes the drafts that it takes the place of.
    pub rows: Vec<usize>,
    /// The code of its rows and of its loop, which two tables share if they differ only in order.
    pub contents: BTreeSet<String>,
    pub draft: Draft,
    pub title: Title,
}

/// A value in a test, with a name for its column.
type TableCell = (TokenStream, String);

/// The rows of a table are all about one function.
pub fn tables(api: &Api, drafts: &[(Draft, Title)]) -> Vec<TableTest> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    // The rows of a table would share one process, and so its statics.
    let may_be_row = |draft: &Draft| !draft.tier.panics && !draft.needs_own_process;
    for (index, (draft, title)) in drafts.iter().enumerate().filter(|(_, (it, _))| may_be_row(it)) {
        let mut extractor = ExtractLiterals { api, cells: Vec::new() };
        let skeleton = extractor.within(as_equalities(&draft.body));
        let about = (draft.home, draft.operation, &title.function);
        let key = (about, draft.tier, &draft.cfg, skeleton.to_string());
        alike.entry(key).or_default().push((index, skeleton, extractor.cells));
    }
    let table = |group: Vec<(usize, TokenStream, Vec<TableCell>)>| {
        let (first, skeleton, cells) = &group[0];
        let column = |at: usize| Vec::from_iter(group.iter().map(|(.., cells)| &cells[at].0));
        let varies =
            |at: usize| column(at).iter().any(|it| it.to_string() != cells[at].0.to_string());
        let (speller, mut taken) =
            (Speller::new(api.krate, drafts[*first].0.home), identifiers(skeleton.clone()));
        let mut fresh = |stem: &str| {
            let mut names =
                [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
            taken.extend(names.find(|name| {
                !taken.contains(name) && !speller.is_taken(name) && ident(name) == name
            }));
            ident(&taken[taken.len() - 1])
        };
        let (label, names) = (
            fresh("case"),
            Vec::from_iter((0..cells.len()).map(|at| varies(at).then(|| fresh(&cells[at].1)))),
        );
        let mut fillings = names
            .iter()
            .zip(cells)
            .map(|(name, (value, _))| name.as_ref().map_or(value.clone(), |it| quote!(#it)));
        let (body, columns) = (
            labelled(filled(skeleton.clone(), &mut fillings), &label),
            Vec::from_iter(names.iter().flatten()),
        );
        let rows = group.iter().map(|(index, _, cells)| {
            let values = cells
                .iter()
                .zip(&names)
                .filter(|(_, name)| name.is_some())
                .map(|((value, _), _)| unsized_borrow(value));
            let label = &drafts[*index].1.label;
            quote!((#label, #(#values),*))
        });
        let parts = rows.clone().chain([quote!((#label, #(#columns),*) #body)]);
        let contents = parts.map(|it| it.to_string()).collect();
        let mut draft = Draft {
            body: quote!(for (#label, #(#columns),*) in [#(#rows),*] { #body }),
            ..drafts[*first].0.clone()
        };
        for (other, _) in group.iter().map(|(index, ..)| &drafts[*index]) {
            draft.events.extend(other.events.iter().cloned());
            draft.needs.extend(other.needs.iter().cloned());
            if draft.outcome != other.outcome {
                draft.outcome.clear();
            }
            draft.uses_deprecated |= other.uses_deprecated;
            draft.has_needless_update |= other.has_needless_update;
        }
        let input = (0..cells.len()).find(|at| varies(*at)).map(|at| &*cells[at].1);
        let input = input.filter(|it| *it != "expected").unwrap_or("input");
        let title = Title::of_table(&draft, &drafts[*first].1.function, input);
        let rows = group.iter().map(|(index, ..)| *index).collect();
        (columns.len() <= MAX_COLUMNS).then_some(TableTest { rows, contents, draft, title })
    };
    alike.into_values().filter(|group| group.len() >= MIN_ROWS).filter_map(table).collect()
}

/// Replaces the values in a test with holes, and collects them as the cells of its row.
struct ExtractLiterals<'a> {
    api: &'a Api<'a>,
    cells: Vec<TableCell>,
}

impl ExtractLiterals<'_> {
    fn hole(&mut self, value: TokenStream, name: &str) -> TokenTree {
        self.cells.push((value, name.into()));
        ident(HOLE).into()
    }

    fn within(&mut self, tokens: TokenStream) -> TokenStream {
        let trees = Vec::from_iter(tokens);
        let extract = |(at, tree): (usize, &TokenTree)| match tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
                let callee = trees[..at]
                    .iter()
                    .rfind(|it| !is_punct(it, '!'))
                    .map(ToString::to_string)
                    .unwrap_or_default();
                let is_method = at >= 2 && is_punct(&trees[at - 2], '.');
                refilled(group, self.arguments(group.stream(), &callee, is_method))
            }
            TokenTree::Literal(_)
                if trees.get(at + 1).is_some_and(|it| is_punct(it, '.'))
                    && (at == 0 || !matches!(trees[at - 1], TokenTree::Punct(_))) =>
            {
                self.hole(tree.clone().into(), "input")
            }
            other => other.clone(),
        };
        trees.iter().enumerate().map(extract).collect()
    }

    fn arguments(&mut self, tokens: TokenStream, callee: &str, is_method: bool) -> TokenStream {
        let list = syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated;
        let Ok(arguments) = syn::parse::Parser::parse2(list, tokens.clone()) else { return tokens };
        let mut functions = self.api.operations.iter().filter_map(Operation::function);
        let parameters =
            functions.find(|it| it.name() == callee).map_or(&[][..], |it| &it.parameters);
        let trailing = (arguments.len() == 1 && arguments.trailing_punct()).then(|| quote!(,));
        let extract = |(at, argument): (usize, &Expr)| match (callee, at) {
            // A name in place of a pattern would match anything, and a format must be a literal.
            ("matches", 1..) | ("format" | "format_args", 0) => quote!(#argument),
            _ if !is_value(argument) => self.within(quote!(#argument)),
            ("assert_eq", 1) => self.hole(quote!(#argument), "expected").into(),
            _ => {
                let name = parameters
                    .get(at + usize::from(is_method))
                    .and_then(Option::as_deref)
                    .filter(|it| *it != "self");
                self.hole(quote!(#argument), name.unwrap_or("value").trim_matches('_')).into()
            }
        };
        let arguments: Vec<TokenStream> = arguments.iter().enumerate().map(extract).collect();
        quote!(#(#arguments),* #trailing)
    }
}

/// Whether it names no variable and calls nothing of the crate's.
fn is_value(expression: &Expr) -> bool {
    let is_constructor = |path: &syn::Path| {
        let names = segments_of(path);
        names.last().is_some_and(|it| is_capitalised(it))
            || names.iter().any(|it| ["String", "Vec", "Duration"].contains(&&**it))
    };
    match expression {
        Expr::Lit(_) => true,
        Expr::Path(it) => is_constructor(&it.path),
        Expr::Unary(it) => is_value(&it.expr),
        Expr::Reference(it) => it.mutability.is_none() && is_value(&it.expr),
        Expr::Index(syn::ExprIndex { expr, .. }) | Expr::Repeat(syn::ExprRepeat { expr, .. }) => {
            is_value(expr)
        }
        Expr::Range(it) => it.start.iter().chain(&it.end).all(|end| is_value(end)),
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().all(is_value)
        }
        Expr::Struct(it) => {
            !matches!(it.rest.as_deref(), Some(Expr::Path(_)))
                && it.fields.iter().all(|field| is_value(&field.expr))
        }
        Expr::Call(it) => is_value(&it.func) && it.args.iter().all(is_value),
        Expr::MethodCall(it) => it.method == "to_vec" && is_value(&it.receiver),
        Expr::Macro(it) => {
            let items = &it.mac.tokens;
            it.mac.path.is_ident("vec")
                && syn::parse2(quote!([#items])).is_ok_and(|items| is_value(&items))
        }
        _ => false,
    }
}

/// The rows of a column need one type, and arrays of different lengths have several.
fn unsized_borrow(value: &TokenStream) -> TokenStream {
    match syn::parse2(value.clone()) {
        Ok(Expr::Lit(syn::ExprLit { lit: syn::Lit::ByteStr(_), .. })) => quote!(&#value[..]),
        Ok(Expr::Reference(it)) if matches!(*it.expr, Expr::Array(_) | Expr::Repeat(_)) => {
            quote!(#value[..])
        }
        _ => value.clone(),
    }
}

fn filled(skeleton: TokenStream, fillings: &mut dyn Iterator<Item = TokenStream>) -> TokenStream {
    let fill = |tree: TokenTree| match &tree {
        TokenTree::Group(group) => refilled(group, filled(group.stream(), fillings)).into(),
        _ if is_word(&tree, HOLE) => fillings.next().unwrap_or_default(),
        _ => tree.into(),
    };
    skeleton.into_iter().flat_map(fill).collect()
}

/// Changes each assertion among `statements`, given its name and its arguments.
fn with_assertions(
    statements: &TokenStream,
    change: impl Fn(&str, Vec<TokenTree>) -> TokenStream,
) -> TokenStream {
    let trees = Vec::from_iter(statements.clone());
    let statement = |trees: &[TokenTree]| match trees {
        [TokenTree::Ident(name), _, TokenTree::Group(arguments), end]
            if name.to_string().starts_with("assert") =>
        {
            let changed = change(&name.to_string(), Vec::from_iter(arguments.stream()));
            quote!(#changed #end)
        }
        other => quote!(#(#other)*),
    };
    trees.split_inclusive(|it| is_punct(it, ';')).map(statement).collect()
}

/// Writes `assert!(x)` as `assert_eq!(x, true)`, so that true and false results can share a table.
fn as_equalities(statements: &TokenStream) -> TokenStream {
    with_assertions(statements, |name, arguments| match (name, &arguments[..]) {
        ("assert", [bang, rest @ ..]) if is_punct(bang, '!') => {
            quote!(assert_eq!(#(#rest)*, false))
        }
        ("assert", all) => quote!(assert_eq!(#(#all)*, true)),
        (_, all) => quote!(assert_eq!(#(#all)*)),
    })
}

/// Undoes [`as_equalities`] where every row is alike, and has each assertion name its row.
fn labelled(statements: TokenStream, label: &Ident) -> TokenStream {
    with_assertions(&statements, |_, arguments| match &arguments[..] {
        [actual @ .., _, last] if is_word(last, "true") => {
            quote!(assert!(#(#actual)*, "{}", #label))
        }
        [actual @ .., _, last] if is_word(last, "false") => {
            quote!(assert!(!#(#actual)*, "{}", #label))
        }
        all => {
            // Before edition 2021, only `assert_eq!` takes a lone message for a format.
            let message = format!("{{{label}}}");
            quote!(assert_eq!(#(#all)*, #message))
        }
    })
}
