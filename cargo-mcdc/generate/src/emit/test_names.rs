//! Puts a condition into English for a test's name: `load < 800` becomes `when load is below 800`.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, Lit, Pat, Token};

/// The most words that are spent on one operand or one pattern.
const MAX_WORDS: usize = 4;
const MAX_ALTERNATIVES: usize = 3;

/// Methods that say nothing of what their result is.
const ADAPTERS: &str = "as_bytes as_ref as_mut as_str as_slice as_deref borrow clone cloned copied get into \
    iter map map_err map_or ok ok_or ok_or_else to_owned unwrap unwrap_or unwrap_or_default";

/// Each entry is a character followed by its name.
const CHARACTERS: &str = "\0nul|\ttab|\nnewline|\rreturn| space|!bang|\"quote|#hash|$dollar|%percent|&ampersand|\
    'apostrophe|(open paren|)close paren|*star|+plus|,comma|-minus|.dot|/slash|:colon|;semicolon|<less than|\
    =equals|>greater than|?question mark|@at sign|[open bracket|\\backslash|]close bracket|^caret|_underscore|\
    `backtick|{open brace|}close brace|~tilde";

/// The state that a test puts a condition in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConditionState {
    Is(bool),
    /// The operands of a comparison are equal.
    Boundary,
}

/// A phrase such as `when day is at least 15` or `for colon`. `None` if the condition is too
/// complex.
pub fn situation(condition: &str, side: ConditionState, is_pattern: bool) -> Option<String> {
    let (text, holds) = (condition.replace('$', ""), side != ConditionState::Is(false));
    if is_pattern {
        let words = pattern(&Pat::parse_multi_with_leading_vert.parse_str(&text).ok()?)?;
        return Some(format!("for {}{words}", if holds { "" } else { "other than " }));
    }
    Some(format!("when {}", clause(&syn::parse_str(&text).ok()?, side)?))
}

/// Rewords the `situation` of a false comparison. With a NaN, not being below 5 does not mean being
/// at least 5.
pub fn allowing_for_nan(situation: &str) -> String {
    let opposites =
        [("at least", "below"), ("above", "at most"), ("at most", "above"), ("below", "at least")];
    let reword = |(said, compared)| {
        let (left, right) = situation.split_once(&format!(" is {said} "))?;
        Some(format!("{left} is not {compared} {right}"))
    };
    opposites.into_iter().find_map(reword).unwrap_or_else(|| situation.into())
}

/// The first words of the value that `body` expects from its last call of `function`, or else of
/// the last value that it expects.
pub fn asserted(body: &TokenStream, function: &str) -> Option<String> {
    let statements = syn::Block::parse_within.parse2(body.clone()).ok()?;
    let sides = statements.iter().filter_map(|statement| {
        let syn::Stmt::Macro(it) = statement else { return None };
        let sides = it.mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?;
        Some([sides.first()?, sides.get(1)?].map(|side| side.to_token_stream().to_string()))
    });
    let [_, expected] =
        sides.max_by_key(|[actual, _]| actual.contains(&format!("{function} (")))?;
    let words = expected.replace(|it: char| !it.is_ascii(), " ").to_snake_case();
    let words = Vec::from_iter(words.split('_').take(MAX_WORDS + 1));
    Some(if expected == "\"\"" { "empty".into() } else { words.join(" ") })
        .filter(|it| !it.is_empty())
}

/// Names the call that can fail in the operand of a `?`.
pub fn attempt(operand: &str) -> Option<String> {
    callee(&syn::parse_str(&operand.replace('$', "")).ok()?)
}

fn callee(operand: &Expr) -> Option<String> {
    let writing =
        |what: Option<&Expr>| Some(format!("writing {}", what.and_then(noun).unwrap_or_default()));
    match operand {
        Expr::MethodCall(it)
            if it.method != "get" && ADAPTERS.split(' ').any(|name| it.method == name) =>
        {
            callee(&it.receiver)
        }
        Expr::MethodCall(it) if it.method == "write_str" || it.method == "write_char" => {
            writing(it.args.first())
        }
        Expr::MethodCall(it) => Some(it.method.to_string()),
        Expr::Macro(it) if it.mac.path.is_ident("write") || it.mac.path.is_ident("writeln") => {
            let arguments =
                it.mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?;
            writing(arguments.get(2).or(arguments.get(1)))
        }
        Expr::Macro(it) => Some(it.mac.path.segments.last()?.ident.to_string()),
        Expr::Call(it) => noun(&it.func),
        Expr::Await(syn::ExprAwait { base: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. }) => callee(inner),
        _ => noun(operand),
    }
}

fn clause(condition: &Expr, side: ConditionState) -> Option<String> {
    let holds = side != ConditionState::Is(false);
    let not = if holds { "" } else { "not " };
    Some(match condition {
        Expr::Binary(it) => {
            let relations = match it.op {
                _ if side == ConditionState::Boundary => ["is exactly"; 2],
                BinOp::Eq(_) => ["is not", "is"],
                BinOp::Ne(_) => ["is", "is not"],
                BinOp::Lt(_) => ["is at least", "is below"],
                BinOp::Le(_) => ["is above", "is at most"],
                BinOp::Gt(_) => ["is at most", "is above"],
                BinOp::Ge(_) => ["is below", "is at least"],
                _ => return None,
            };
            format!("{} {} {}", noun(&it.left)?, relations[usize::from(holds)], noun(&it.right)?)
        }
        Expr::Let(it) => match &*format!("{not}{}", pattern(&it.pat)?) {
            "not some" => format!("{} is none", noun(&it.expr)?),
            state => format!("{} is {state}", noun(&it.expr)?),
        },
        Expr::MethodCall(it) if it.method == "load" || it.method == "get" => {
            format!("{} is {holds}", noun(&it.receiver)?)
        }
        Expr::MethodCall(it) => {
            let receiver = noun(&it.receiver).filter(|it| it != "self");
            predicate(receiver, &it.method.to_string(), it.args.first(), holds)
        }
        Expr::Call(it) => {
            predicate(it.args.first().and_then(noun), &noun(&it.func)?, it.args.get(1), holds)
        }
        Expr::Macro(it) if it.mac.path.is_ident("matches") => {
            let tokens = it.mac.tokens.to_string();
            let (value, wanted) = tokens.split_once(',')?;
            clause(&syn::parse_str(&format!("let ({wanted}) = {value}")).ok()?, side)?
        }
        _ => {
            let flag = noun(condition)?.replace('_', " ");
            match flag.strip_prefix("is ").map(|state| ("", state)).or(flag.split_once(" is ")) {
                Some(("", state)) => format!("{not}{state}"),
                Some((subject, state)) => format!("{subject} is {not}{state}"),
                None => format!("{flag} is {holds}"),
            }
        }
    })
}

/// The clause for a call that returns a `bool`, such as `line does not start with halt`.
fn predicate(subject: Option<String>, name: &str, object: Option<&Expr>, holds: bool) -> String {
    let name = name.to_snake_case();
    let (verb, rest) = name.split_once('_').unwrap_or((&name, ""));
    let said = match (verb, verb.strip_suffix('s')) {
        _ if holds && verb.ends_with('s') => name.clone(),
        ("is", _) if rest == "some" => "is none".into(),
        ("is", _) if rest == "none" => "is some".into(),
        ("is", _) => format!("is not {rest}"),
        ("has", _) => format!("has no {rest}"),
        (_, Some(stem)) => format!("does not {stem} {rest}"),
        _ => {
            return format!(
                "{name} {} is {holds}",
                object.and_then(noun).or(subject).unwrap_or_default()
            );
        }
    };
    format!("{} {said} {}", subject.unwrap_or_default(), object.and_then(noun).unwrap_or_default())
}

pub fn noun(value: &Expr) -> Option<String> {
    let words = match value {
        Expr::Lit(it) => literal(&it.lit)?,
        Expr::Path(it) => match it.path.segments.last()?.ident.to_string() {
            name if name == "ch" => "char".into(),
            name => name,
        },
        Expr::Field(it) => match (&it.member, noun(&it.base)?) {
            (syn::Member::Named(name), base) if base == "self" || base.len() == 1 => {
                name.to_string()
            }
            (syn::Member::Named(name), base) => format!("{base} {name}"),
            (syn::Member::Unnamed(_), base) => base.replace("self", "value"),
        },
        Expr::Index(it) => {
            format!("{} at {}", noun(&it.expr)?, noun(&it.index).unwrap_or("index".into()))
        }
        Expr::MethodCall(it)
            if it.method == "load" && it.args.iter().any(is_memory_order)
                || ADAPTERS.split(' ').any(|name| it.method == name) =>
        {
            noun(&it.receiver)?
        }
        Expr::MethodCall(it) => {
            let method = if it.method == "len" { "length".into() } else { it.method.to_string() };
            let receiver = noun(&it.receiver).filter(|it| it != "self" && !it.contains('_'));
            let argument = it.args.first().filter(|it| matches!(it, Expr::Lit(_) | Expr::Path(_)));
            let argument = argument.and_then(noun).unwrap_or_default();
            format!("{} {method} {argument}", receiver.unwrap_or_default())
        }
        Expr::Call(it) => match (noun(&it.func)?, it.args.first()) {
            (name, Some(inner)) if ["some", "ok", "from"].contains(&&*name) => noun(inner)?,
            (name, _) => name,
        },
        Expr::Binary(it) => {
            let operator = match it.op {
                BinOp::Add(_) => "plus",
                BinOp::Sub(_) => "minus",
                BinOp::Mul(_) => "times",
                BinOp::Div(_) => "over",
                BinOp::Rem(_) => "mod",
                BinOp::BitAnd(_) => "masked by",
                BinOp::BitOr(_) => "or",
                BinOp::BitXor(_) => "xor",
                BinOp::Shl(_) | BinOp::Shr(_) => "shifted by",
                _ => return None,
            };
            let [left, right] = [noun(&it.left)?, noun(&it.right)?];
            // A part of a sum would say something else.
            let whole = format!("{left} {operator} {right}").to_snake_case();
            return Some(if whole.split('_').count() > MAX_WORDS + 1 {
                "computed value".into()
            } else {
                whole
            });
        }
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => {
            format!("minus {}", noun(expr)?)
        }
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(_), expr, .. }) => {
            format!("not {}", noun(expr)?)
        }
        Expr::Await(syn::ExprAwait { base: expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Try(syn::ExprTry { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => noun(expr)?,
        _ => return None,
    };
    shortened(&words)
}

fn is_memory_order(argument: &Expr) -> bool {
    matches!(argument, Expr::Path(it) if it.path.segments.last()
        .is_some_and(|last| ["Relaxed", "Acquire", "SeqCst"].iter().any(|it| last.ident == it)))
}

fn pattern(wanted: &Pat) -> Option<String> {
    let last = |path: &syn::Path| path.segments.last().map(|it| it.ident.to_string());
    let words = match wanted {
        Pat::Lit(it) => literal(&it.lit)?,
        Pat::Ident(it) => {
            it.subpat.as_ref().map_or(Some(it.ident.to_string()), |(_, inner)| pattern(inner))?
        }
        Pat::Path(it) => last(&it.path)?,
        Pat::Struct(it) => last(&it.path)?,
        Pat::TupleStruct(it) => {
            match it.elems.first().filter(|it| !matches!(it, Pat::Ident(_))).and_then(pattern) {
                Some(inner) if it.path.is_ident("Some") => return Some(inner),
                _ => last(&it.path)?,
            }
        }
        Pat::Range(it) => {
            let [start, end] =
                [&it.start, &it.end].map(|end| end.as_deref().and_then(noun).unwrap_or_default());
            return Some(format!("{start} to {end}"));
        }
        // Some of the alternatives would say something else.
        Pat::Or(it) => {
            let all: Vec<_> = it.cases.iter().map(pattern).collect::<Option<_>>()?;
            return (all.len() <= MAX_ALTERNATIVES).then(|| all.join(" or "));
        }
        Pat::Slice(it) if it.elems.is_empty() => "empty".into(),
        Pat::Slice(syn::PatSlice { elems, .. }) | Pat::Tuple(syn::PatTuple { elems, .. }) => {
            Vec::from_iter(elems.iter().filter_map(pattern)).join(" ")
        }
        Pat::Paren(syn::PatParen { pat, .. }) | Pat::Reference(syn::PatReference { pat, .. }) => {
            return pattern(pat);
        }
        _ => return None,
    };
    shortened(&words)
}

fn literal(value: &Lit) -> Option<String> {
    Some(match value {
        Lit::Byte(it) => text(&char::from(it.value()).to_string()),
        Lit::Char(it) => text(&it.value().to_string()),
        Lit::Str(it) => text(&it.value()),
        Lit::ByteStr(it) => text(&String::from_utf8_lossy(&it.value())),
        // A capital would split a hexadecimal number in two.
        Lit::Int(it) => it
            .to_string()
            .trim_end_matches(it.suffix())
            .replace('_', "")
            .to_lowercase()
            .replace('-', "minus "),
        Lit::Float(it) => {
            it.base10_digits().trim_end_matches(".0").replace('.', " point ").replace('-', "minus ")
        }
        Lit::Bool(it) => it.value.to_string(),
        _ => return None,
    })
}

/// The words in `value`, or if it has none, the names of its characters.
pub fn text(value: &str) -> String {
    let name = |character: char| {
        let known = CHARACTERS.split('|').find_map(|entry| entry.strip_prefix(character));
        known.map_or_else(
            || {
                if character == '|' {
                    "bar".into()
                } else {
                    format!("u{:04x}", u32::from(character))
                }
            },
            String::from,
        )
    };
    match value {
        "" => "empty".into(),
        _ if value.len() == 1 && value.starts_with(|it: char| it.is_ascii_uppercase()) => {
            format!("capital {value}")
        }
        _ if value.contains(|it: char| it.is_ascii_alphanumeric()) => {
            value.replace(|it: char| !it.is_ascii(), " ")
        }
        _ => Vec::from_iter(value.chars().map(name)).join(" "),
    }
}

fn shortened(words: &str) -> Option<String> {
    let words = words.replace(|it: char| !it.is_ascii(), " ").to_snake_case();
    Some(Vec::from_iter(words.split('_').take(MAX_WORDS)).join("_")).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_mark_is_named_for_what_can_fail() {
        for (operand, said) in [
            ("digits.parse::<u16>().ok()", "parse"),
            ("write!(f, \"-{}\", self.pre).map_err(|_| Error::Io)", "writing pre"),
            ("f.write_str(\"Error(\")", "writing error"),
            ("Bus::read(bus).await", "read"),
            ("pending", "pending"),
        ] {
            assert_eq!(attempt(operand).unwrap(), said);
        }
    }

    #[test]
    fn nothing_is_claimed_of_a_nan_but_that_the_comparison_is_false() {
        let said = situation("temp < 80.0", ConditionState::Is(false), false).unwrap();
        assert_eq!(allowing_for_nan(&said), "when temp is not below 80");
    }

    #[test]
    fn all_alternatives_are_named_or_none() {
        let said = |it| Some(situation(it, ConditionState::Is(true), false)?.to_snake_case());
        assert_eq!(said("matches!(x, 1..=9 | 200)").unwrap(), "when_x_is_1_to_9_or_200");
        assert_eq!(said("matches!(x, 1 | 2 | 3 | 4)"), None);
    }

    #[test]
    fn a_long_result_is_named_by_its_first_words() {
        let body = quote::quote!(assert_eq!(all.size_hint(), (1, None)); assert_eq!(all.len(), 7););
        assert_eq!(asserted(&body, "size_hint").unwrap(), "1 none");
        assert_eq!(asserted(&body, "clear").unwrap(), "7");
    }

    #[test]
    fn a_condition_is_said_as_it_holds_in_the_test() {
        for (condition, side, is_pattern, said) in [
            (
                "self.radar_faults >= 5",
                ConditionState::Is(false),
                false,
                "when_radar_faults_is_below_5",
            ),
            ("load < 800", ConditionState::Boundary, false, "when_load_is_exactly_800"),
            ("frame[0] != 0xA5", ConditionState::Is(false), false, "when_frame_at_0_is_0xa5"),
            ("ch == ':'", ConditionState::Is(true), false, "when_char_is_colon"),
            ("c", ConditionState::Is(true), false, "when_c_is_true"),
            (
                "line.starts_with(\"HALT \")",
                ConditionState::Is(false),
                false,
                "when_line_does_not_start_with_halt",
            ),
            ("is_leap(year)", ConditionState::Is(false), false, "when_year_is_not_leap"),
            (
                "let Some(n) = digits.next()",
                ConditionState::Is(true),
                false,
                "when_digits_next_is_some",
            ),
            ("sum == a ^ 5", ConditionState::Is(true), false, "when_sum_is_a_xor_5"),
            ("self.blocked()", ConditionState::Is(true), false, "when_blocked_is_true"),
            ("STOP.load(Relaxed)", ConditionState::Is(true), false, "when_stop_is_true"),
            ("N.load(Ordering::SeqCst) > 2", ConditionState::Is(true), false, "when_n_is_above_2"),
            ("armed", ConditionState::Is(false), false, "when_armed_is_false"),
            ("self.is_open", ConditionState::Is(false), false, "when_not_open"),
            ("door.is_open", ConditionState::Is(true), false, "when_door_is_open"),
            ("b'0'..=b'9'", ConditionState::Is(true), true, "for_0_to_9"),
            ("'é'", ConditionState::Is(false), true, "for_other_than_u00e9"),
        ] {
            assert_eq!(situation(condition, side, is_pattern).unwrap().to_snake_case(), said);
        }
    }
}
