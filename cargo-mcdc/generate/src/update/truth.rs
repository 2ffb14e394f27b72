//! Keeps the name and the comment of a test true when it gets a new result.

use super::respell::Respelling;
use crate::run_flags::RunFlags;
use heck::ToSnakeCase;
use mcdc_coverage::Coverage;
use mcdc_run::Witnesses;
use mcdc_source::has_word;

/// A longer value says nothing in a name.
const MAX_VALUE: usize = 12;

/// `name` with each changed value in place of the old one. Where that cannot be done, the name no
/// longer speaks of the result. `body` is the test's code after its name.
pub fn renamed(name: &str, body: &str, respellings: &[Respelling]) -> String {
    let (head, situation) = name.split_at(name.find("_when_").unwrap_or(name.len()));
    let mut head = format!("{head}_");
    for Respelling { was, now, .. } in respellings {
        match [was, now].map(|value| in_words(value)) {
            [Some(was), Some(now)] => {
                head = head.replacen(&format!("_{was}_"), &format!("_{now}_"), 1)
            }
            [Some(was), None] if !head.contains(&format!("_{was}_")) => {}
            _ => {
                let ends = head.rmatch_indices('_').map(|(at, _)| at);
                let is_subject = |&end: &usize| {
                    let starts =
                        [0].into_iter().chain(head[..end].match_indices('_').map(|it| it.0 + 1));
                    starts
                        .map(|start| &head[start..end])
                        .any(|it| has_word(body, it) && body.contains(&format!("{it}(")))
                };
                let end = ends.filter(is_subject).min();
                head.truncate(end.map_or(head.len(), |end| end + 1));
            }
        }
    }
    head.pop();
    head + situation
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
        let quoted = unspaced(&quoted.trim_end_matches(" …").replace("\\\"", "\""));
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
    let is_ours =
        |line: &&str| line.starts_with("///") || line.starts_with("(\"") || line.starts_with("\"`");
    code.lines().map(str::trim).filter(is_ours).filter(|line| !RunFlags::is_note(line)).all(is_true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_new_result_or_none() {
        for (name, was, now, expected) in [
            (
                "fee_returns_900_when_kilos_is_900",
                "900",
                "950",
                "fee_returns_950_when_kilos_is_900",
            ),
            ("fee_returns_5", "5", "- 5", "fee_returns_minus_5"),
            ("fee_fails_with_too_big", "TooBig", "Empty", "fee_fails_with_empty"),
            ("fee_returns_3_when_late", "Ok (3)", "Err (Busy)", "fee_when_late"),
            ("post_fee_succeeds", "Ok (())", "Err (Busy)", "post_fee"),
            ("heavy_parcels_cost_more", "Ok (3)", "None", "heavy_parcels_cost_more"),
        ] {
            let change =
                Respelling { bytes: 0..0, code: String::new(), was: was.into(), now: now.into() };
            assert_eq!(renamed(name, "() { fee(1) }", &[change]), expected);
        }
    }
}
