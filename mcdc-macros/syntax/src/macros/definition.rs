//! One of the crate's own `macro_rules!` macros, and what it does with its arguments.

use super::Known;
use super::matcher::{Captured, Matcher};
use super::scan::ends_operand;
use crate::spans::{self, is_punct, is_word, refilled, unraw};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// How many macros deep an argument is followed before it counts as out of reach.
const MAX_FORWARDING: usize = 8;

pub(crate) struct Definition {
    pub name: String,
    pub rules: Vec<Rule>,
    /// The `#[mcdc]` attributes in the rules. Their items are left to the attribute.
    pub marks: Vec<Range<usize>>,
}

pub(crate) struct Rule {
    pub matcher: Matcher,
    /// Without the items that are marked `#[mcdc]`.
    pub body: Group,
    uses: HashMap<String, Uses>,
}

#[derive(Default)]
struct Uses {
    /// The macros whose arguments it appears in. An attribute counts as a macro with no name.
    passed_to: Vec<String>,
    /// Whether it appears other than as `$($name)*` making up whole arguments or statements.
    spliced: bool,
    /// Whether it appears outside test code.
    in_product: bool,
}

/// What to do with an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    Enter,
    /// The macro may depend on its exact tokens.
    Opaque,
    /// It becomes no code of the product, or the attribute will see it.
    Skip,
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<Rc<Definition>>;

impl Definition {
    pub fn new(name: String, rules: TokenStream, has_attribute: bool) -> Self {
        let tokens: Vec<TokenTree> = rules.into_iter().collect();
        let mut marks = Vec::new();
        let rule = |tokens: &[TokenTree]| {
            let [TokenTree::Group(matcher), _, _, TokenTree::Group(body)] = tokens else {
                return None;
            };
            let unmarked = if has_attribute {
                without_marked(body.stream(), &mut marks)
            } else {
                body.stream()
            };
            let TokenTree::Group(body) = refilled(body, unmarked) else { return None };
            let mut rule =
                Rule { matcher: Matcher::new(matcher.stream()), body, uses: HashMap::new() };
            rule.find_uses(rule.body.stream(), &mut Vec::new(), false);
            Some(rule)
        };
        let rules = tokens.split(|token| is_punct(token, ';')).filter_map(rule).collect();
        Self { name, rules, marks }
    }

    /// Whether an expansion may hold a closure or a function, and so run its arguments later.
    pub fn may_defer(&self) -> bool {
        fn defers(tokens: TokenStream) -> bool {
            let tokens = Vec::from_iter(tokens);
            tokens.iter().enumerate().any(|(index, token)| match token {
                TokenTree::Group(group) => defers(group.stream()),
                _ if is_punct(token, '|') => {
                    !ends_operand(&tokens[..index])
                        && !tokens[..index].last().is_some_and(|last| is_punct(last, '|'))
                }
                _ => is_word(token, "fn") || is_word(token, "async"),
            })
        }
        self.rules.iter().any(|rule| defers(rule.body.stream()))
    }

    /// The arguments of a call that may hold code. `None` if no rule is seen to accept them.
    pub fn arguments(
        &self,
        call: &TokenStream,
        lookup: Lookup,
    ) -> Option<Vec<(Captured, Treatment)>> {
        let mut rules = self.rules.iter().enumerate();
        let (index, captures) =
            rules.find_map(|(k, rule)| Some((k, rule.matcher.capture(call.clone())?)))?;
        let rule = &self.rules[index];
        // With probes in it, the call might suit an earlier rule that takes any tokens.
        let settled = !self.rules[..index].iter().any(Rule::takes_tokens);
        let treat = |(name, captured): (String, Captured)| {
            let treatment = match rule.uses.get(&name) {
                None => Treatment::Skip,
                Some(uses) if !uses.in_product || uses.is_only_asserted() => Treatment::Skip,
                Some(uses) => {
                    let is_tokens = matches!(captured, Captured::Tokens(_));
                    let safe =
                        settled && uses.is_only_evaluated(is_tokens, lookup, &mut Vec::new());
                    if safe { Treatment::Enter } else { Treatment::Opaque }
                }
            };
            (captured, treatment)
        };
        Some(captures.into_iter().map(treat).collect())
    }
}

impl Uses {
    fn is_only_asserted(&self) -> bool {
        let inert = |name: &String| matches!(Known::named(name), Some(Known::Asserts));
        !self.passed_to.contains(&DIRECT.to_owned()) && self.passed_to.iter().all(inert)
    }

    /// Whether no expansion can tell this argument from one with probes in it. A parsed fragment
    /// is sealed, so only `stringify!` could; loose tokens can also be matched or regrouped.
    fn is_only_evaluated(&self, is_tokens: bool, lookup: Lookup, trail: &mut Vec<String>) -> bool {
        let mut evaluates = |name: &String| match lookup(name) {
            _ if name == DIRECT => true,
            Some(_) if is_tokens || trail.len() > MAX_FORWARDING => false,
            Some(_) if trail.contains(name) => true,
            Some(own) => {
                trail.push(name.clone());
                !own.may_quote(lookup, trail)
            }
            None => matches!(
                Known::named(name),
                Some(Known::Evaluates | Known::Matches | Known::Try | Known::Selects)
            ),
        };
        !(is_tokens && self.spliced) && self.passed_to.iter().all(&mut evaluates)
    }
}

/// Stands in [`Uses::passed_to`] for a use outside any macro.
const DIRECT: &str = "-";

impl Definition {
    /// Whether a fragment that is passed on to this macro might be turned into text.
    fn may_quote(&self, lookup: Lookup, trail: &mut Vec<String>) -> bool {
        self.rules.iter().any(|rule| {
            let can_hold_code = |name: &String| {
                let kind = rule.matcher.fragments.get(name).map_or("", String::as_str);
                ["expr", "expr_2021", "stmt", "block", "item", "tt"].contains(&kind)
            };
            rule.uses.iter().any(|(name, uses)| {
                can_hold_code(name) && !uses.is_only_evaluated(false, lookup, trail)
            })
        })
    }
}

impl Rule {
    fn takes_tokens(&self) -> bool {
        self.matcher.fragments.values().any(|kind| kind == "tt")
    }

    fn find_uses(&mut self, tokens: TokenStream, within: &mut Vec<String>, all_test: bool) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut in_test = all_test;
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..index], &tokens[index + 1..]);
            let after_dollar = before.last().is_some_and(|last| is_punct(last, '$'));
            match token {
                TokenTree::Ident(name) if after_dollar => {
                    self.note_use(name, within, true, in_test)
                }
                TokenTree::Group(group)
                    if after_dollar && let Some(name) = sole_variable(group) =>
                {
                    let begins = before
                        .iter()
                        .nth_back(1)
                        .is_none_or(|t| is_punct(t, ',') || is_punct(t, ';'));
                    self.note_use(&name, within, !(begins && after.len() == 1), in_test);
                }
                TokenTree::Group(group) => {
                    let depth = within.len();
                    match before {
                        [.., dollar, _, bang] if is_punct(dollar, '$') && is_punct(bang, '!') => {
                            within.push(String::new())
                        }
                        [.., name @ TokenTree::Ident(_), bang]
                            if is_punct(bang, '!') && !is_keyword(name) =>
                        {
                            within.push(name.to_string().trim_start_matches("r#").to_owned());
                        }
                        [.., pound] if is_punct(pound, '#') => {
                            in_test |= marks_test(group);
                            within.push(String::new());
                        }
                        _ => {}
                    }
                    self.find_uses(group.stream(), within, in_test);
                    within.truncate(depth);
                }
                _ => {}
            }
            if self.ends_item(token) {
                in_test = all_test;
            }
        }
    }

    fn ends_item(&self, token: &TokenTree) -> bool {
        match token {
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
            TokenTree::Ident(name) => {
                let kind = self.matcher.fragments.get(&unraw(name));
                kind.is_some_and(|kind| kind == "item" || kind == "block")
            }
            _ => is_punct(token, ';') || is_punct(token, ','),
        }
    }

    fn note_use(
        &mut self,
        name: &proc_macro2::Ident,
        within: &[String],
        spliced: bool,
        in_test: bool,
    ) {
        let uses = self.uses.entry(unraw(name)).or_default();
        uses.spliced |= spliced;
        uses.in_product |= !in_test;
        uses.passed_to.extend_from_slice(within);
        if within.is_empty() {
            uses.passed_to.push(DIRECT.to_owned());
        }
    }
}

/// Whether a word before `!` is no macro's name, as in `if !(…)`.
pub(super) fn is_keyword(token: &TokenTree) -> bool {
    ["if", "while", "match", "return", "break", "in", "else", "move", "async", "mut", "as", "let"]
        .iter()
        .any(|keyword| is_word(token, keyword))
}

/// Whether an attribute is `#[test]`, one such as `#[tokio::test]`, or `#[cfg(test)]`.
fn marks_test(attribute: &Group) -> bool {
    match syn::parse2(attribute.stream()) {
        Ok(syn::Meta::List(list)) if list.path.is_ident("cfg") => list.tokens.to_string() == "test",
        other => other.is_ok_and(|meta| spans::last_segment(meta.path()) == "test"),
    }
}

fn sole_variable(repetition: &Group) -> Option<proc_macro2::Ident> {
    match &Vec::from_iter(repetition.stream())[..] {
        [dollar, TokenTree::Ident(name)] if is_punct(dollar, '$') => Some(name.clone()),
        _ => None,
    }
}

/// Cuts out each `#[mcdc]` and its item, which ends at the first braces or with its brackets.
fn without_marked(tokens: TokenStream, marks: &mut Vec<Range<usize>>) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        let is_mark = group.stream().into_iter().last().is_some_and(|last| is_word(&last, "mcdc"));
        if is_mark && let Some(pound) = kept.pop_if(|last| is_punct(last, '#')) {
            marks.push(spans::start(pound.span())..spans::end(group.span()));
            tokens.find(
                |t| matches!(t, TokenTree::Group(body) if body.delimiter() == Delimiter::Brace),
            );
            // What stood before the mark, such as other attributes, still needs an item.
            kept.extend(quote::quote_spanned!(pound.span()=> stringify! {}));
        } else {
            kept.push(refilled(group, without_marked(group.stream(), marks)));
        }
    }
    kept.into_iter().collect()
}
