//! Keeps the name and the comment of a test true when it gets a new result.

use super::respell::Respelling;
use super::results::AssertingTest;
use crate::emit::is_title_line;
use heck::ToSnakeCase;
use mcdc_coverage::Coverage;
use mcdc_run::Witnesses;

/// A longer value says nothing in a name.
const MAX_VALUE: usize = 12;

/// The words with which a name begins to speak of a result. The first three are of the call under
/// test.
const VERBS: [&str; 9] = [
    "_returns_",
    "_fails_",
    "_succeeds_",
    "_stays_",
    "_gives_",
    "_calls_",
    "_then_",
    "_leads_",
    "_leaves_",
];
/// The words with which it goes on to the situation. The last is a table's.
const SITUATIONS: [&str; 5] = ["_when_", "_after_", "_for_", "_through_", "_by_"];

/// `name` with the new result in place of the old one. Where that is not sure to be true, the name
/// no longer speaks of the result.
pub fn renamed(name: &str, test: &AssertingTest<'_>, respellings: &[Respelling]) -> String {
    let whole = format!("{name}_");
    let first = |words: &[&str], from: usize| {
        words.iter().filter_map(|word| Some(from + whole[from..].find(word)?)).min()
    };
    // The name of the function under test may hold any word.
    let mut ends = name.rmatch_indices('_').map(|(at, _)| at);
    let from = ends.find(|&end| test.mentions(&name[..end])).unwrap_or(0);
    let end_after = |at| first(&SITUATIONS[..1], at).or_else(|| first(&SITUATIONS, at));
    let start = first(&VERBS, from).filter(|&it| first(&SITUATIONS, from).is_none_or(|at| it < at));
    let Some(start) = start else { return name.into() };
    let end = end_after(start).unwrap_or(name.len());
    let (subject, outcome, situation) = (&name[..start], &name[start..end], &name[end..]);

    let is_of_call = first(&VERBS[..3], start) == Some(start);
    let changes = test.changes_to_results_of(subject, respellings);
    let with_new_value = |Respelling { was, now, .. }: &Respelling| {
        let verb = outcome.strip_suffix(&in_words(was)?)?;
        let is_sure =
            ["_returns_", "_fails_with_"].contains(&verb) && !situation.starts_with("_by_");
        Some(verb.to_owned() + &in_words(now)?).filter(|_| is_sure)
    };
    let outcome = match &changes[..] {
        [_, ..] if is_of_call && changes.iter().all(Vec::is_empty) => Some(outcome.into()),
        [only] if only.len() == 1 => with_new_value(only[0]),
        _ => None,
    };
    [subject, &outcome.unwrap_or_default(), situation].concat()
}

/// A number, a word or a variant as a name has it.
fn in_words(value: &str) -> Option<String> {
    let bare = value.trim_matches('"').trim_end_matches(".0");
    let (sign, word) = bare.strip_prefix("- ").map_or(("", bare), |rest| ("minus_", rest));
    let is_word = word.chars().all(|it| it.is_ascii_alphanumeric()) && word != "None";
    (is_word && (1..=MAX_VALUE).contains(&word.len()))
        .then(|| format!("{sign}{}", word.to_snake_case()))
}

/// Whether the test `code` still does what its comment and the labels of its rows say. The first
/// code that each line quotes must be code that it ran, with the vector that the line gives.
pub fn still_does_as_it_says(code: &str, coverage: &Coverage, test: &Witnesses) -> bool {
    let unspaced = |text: &str| String::from_iter(text.split_whitespace());
    let mut ran: Vec<(String, Option<String>)> = Vec::new();
    for decision in &coverage.decisions {
        let conditions = decision.site.conditions.iter().map(|it| &*it.text);
        let tried =
            (decision.site.kind == mcdc_source::Kind::Try).then(|| coverage.tried(decision));
        let texts = Vec::from_iter(conditions.chain([&*decision.site.text]).chain(tried));
        for seen in decision.vectors.iter().filter(|seen| !seen.tests.is_disjoint(test)) {
            ran.extend(texts.iter().map(|text| {
                (unspaced(&mcdc_source::without_comments(text)), Some(seen.vector.to_string()))
            }));
        }
    }
    let entered = coverage.functions.iter().filter(|it| !it.entered_by.is_disjoint(test));
    ran.extend(entered.map(|it| (unspaced(&it.site.name), None)));
    let is_true = |line: &str| {
        let pieces = Vec::from_iter(line.split('`'));
        let [_, quoted, _, ..] = pieces[..] else { return true };
        let quoted = unspaced(quoted.trim_end_matches(" …"));
        let mut words = pieces
            .iter()
            .step_by(2)
            .skip(1)
            .flat_map(|it| it.split([' ', '(', ')', ',', ':', '.']));
        let vector = words
            .find(|word| word.starts_with(['T', 'F']) && word.chars().all(|it| "TF-".contains(it)));
        ran.iter().any(|(text, own)| {
            text.contains(&quoted) && vector.is_none_or(|it| Some(it) == own.as_deref())
        })
    };
    claims(code).all(|line| is_true(&line))
}

/// The generator's lines of a test's comment, and the text of the labels of its rows.
fn claims(code: &str) -> impl Iterator<Item = String> {
    code.lines().map(str::trim).filter_map(|line| match line.strip_prefix("///") {
        Some(comment) => is_title_line(comment.trim()).then(|| comment.trim().into()),
        None => {
            let row = Some(line.trim_start_matches('(')).filter(|it| it.starts_with("\"`"))?;
            let ends = row.match_indices('"').map(|(at, _)| at + 1);
            ends.skip(1)
                .find_map(|end| Some(syn::parse_str::<syn::LitStr>(&row[..end]).ok()?.value()))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::super::results::Evaluated;
    use super::*;

    /// The new name of a test whose last assertion now gets `now`.
    fn after(name: &str, assertions: &[(&str, &str)], now: &str) -> String {
        let body = assertions.iter().map(|(call, was)| format!("assert_eq!({call}, {was});"));
        let code = format!("fn {name}() {{ {} }}", String::from_iter(body));
        let (last, (_, was)) = (assertions.len() - 1, assertions[assertions.len() - 1]);
        let record = format!("{last}\0false\0{now}\0{was}\0");
        let test = AssertingTest::parse(&code).unwrap();
        renamed(name, &test, &test.respellings(&Evaluated::all_in(&record), &[]).unwrap())
    }

    #[test]
    fn a_name_gives_the_new_result_or_none() {
        for (name, was, now, expected) in [
            ("fee_returns_9_when_kilos_is_9", "9", "8", "fee_returns_8_when_kilos_is_9"),
            ("fee_returns_5", "5", "-5", "fee_returns_minus_5"),
            ("fee_fails_with_too_big", "Err(TooBig)", "Err(Empty)", "fee_fails_with_empty"),
            ("fee_returns_3_when_late", "Ok(3)", "Err(Busy)", "fee_when_late"),
            ("post_fee_succeeds", "Ok(())", "Err(Busy)", "post_fee"),
            ("fee_returns_capital_a_for_b", "\"A\"", "\"b\"", "fee_for_b"),
            ("fee_returns_5_by_zone", "5", "6", "fee_by_zone"),
            ("fee_for_5", "(5, 1)", "(6, 1)", "fee_for_5"),
            ("fee_when_read_fails", "1", "2", "fee_when_read_fails"),
            ("heavy_parcels_cost_more", "Ok(3)", "None", "heavy_parcels_cost_more"),
        ] {
            assert_eq!(after(name, &[("fee(1)", was)], now), expected);
        }
        assert_eq!(after("and_then_returns_1", &[("and_then()", "1")], "2"), "and_then_returns_2");
    }

    #[test]
    fn only_the_generators_lines_are_claims_and_a_label_is_read_as_its_text() {
        let code = r#"/// See `SPEC.md`.
            /// `c == '\"'` is true: C1, vector T.
            ("`\"\\n\"` is taken", "\n", 4),"#;
        let expected = [r#"`c == '\"'` is true: C1, vector T."#, r#"`"\n"` is taken"#];
        assert_eq!(Vec::from_iter(claims(code)), expected);
    }

    #[test]
    fn a_name_never_gets_the_result_of_another_call() {
        let (put, len) = (("s.put(7)", "1"), ("s.len()", "1"));
        assert_eq!(after("put_returns_1", &[put, len], "2"), "put_returns_1");
        assert_eq!(after("put_returns_1", &[put, put], "2"), "put");
        assert_eq!(after("put_then_len_returns_1", &[put, len], "2"), "put");
    }
}
