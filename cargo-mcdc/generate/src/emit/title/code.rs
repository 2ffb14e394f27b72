//! Quotes the user's code in a name or a comment.

use crate::goals::Site;
use mcdc_coverage::Coverage;
use mcdc_source::has_word;

const MAX_QUOTED: usize = 96;

/// `code` from `site`, with a macro's metavariables replaced by the arguments of its call.
pub fn expanded(coverage: &Coverage, site: Site, code: &str) -> String {
    let Some(expansion) = site.location(coverage).expansion else { return code.into() };
    let is_name_character = |it: char| it.is_alphanumeric() || it == '_';
    let mut pieces = code.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |before, piece| {
        let (name, rest) =
            piece.split_at(piece.find(|it| !is_name_character(it)).unwrap_or(piece.len()));
        match expansion.argument(name) {
            Some(tokens) if tokens.contains(' ') && code.len() > name.len() + 1 => {
                format!("{before}({tokens}){rest}")
            }
            Some(tokens) => format!("{before}{tokens}{rest}"),
            None => format!("{before}${piece}"),
        }
    })
}

/// The macro arguments that tell this expansion from its siblings, and that [its code](expanded)
/// does not show.
pub fn hidden_arguments(
    coverage: &Coverage,
    site: Site,
) -> impl Iterator<Item = &(String, String)> {
    let said = site.text(coverage);
    let all = site.location(coverage).expansion.into_iter().flat_map(|it| it.telling_arguments());
    all.filter(move |(name, _)| !has_word(said, &format!("${name}")))
}

/// The name of the function that `site` is in, after its type's if the name alone says little, as
/// with `from`, or with a name that several types use.
pub fn enclosing_function(coverage: &Coverage, site: Site) -> String {
    let (name, path) = (site.function_name(coverage), site.place(coverage).2);
    let is_namesake = |other: &str| other != path && other.rsplit("::").next() == Some(name);
    let owner = path.rsplit_once("::").map_or("", |(owner, _)| owner);
    let owner =
        owner.split(" as ").next().and_then(|it| it.rsplit("::").next()).unwrap_or_default();
    let owner = owner.trim_start_matches('<');
    let is_type = owner.starts_with(char::is_uppercase) && owner.chars().all(char::is_alphanumeric);
    let is_vague = !name.contains('_') || name.ends_with("from");
    let is_shared =
        name.ends_with("from") || coverage.functions.iter().any(|it| is_namesake(&it.site.name));
    if is_type && is_vague && is_shared { format!("{owner}::{name}") } else { name.into() }
}

/// Quotes code on one line, without characters that could end a comment or reverse the text's
/// direction.
pub fn quoted(text: &str) -> String {
    let is_safe = |it: &char| {
        !it.is_control() && !matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut line = String::new();
    for next in mcdc_source::without_comments(text).lines().map(str::trim) {
        let is_tight = line.is_empty() || line.ends_with('(') || next.starts_with(['.', ')']);
        line += if is_tight { "" } else { " " };
        line += &next.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let line: Vec<char> = line.chars().filter(is_safe).collect();
    if line.len() <= MAX_QUOTED {
        return format!("`{}`", String::from_iter(line));
    }
    let kept = &line[..MAX_QUOTED - 2];
    let end = kept.iter().rposition(|it| *it == ' ').filter(|&it| it > MAX_QUOTED / 2);
    format!("`{} …`", String::from_iter(&kept[..end.unwrap_or(kept.len())]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_source_stays_on_its_line() {
        assert_eq!(quoted("a\r\n    && \"\u{202e}\""), "`a && \"\"`");
        assert_eq!(quoted("f(\n    a // why\n        .b()\n)"), "`f(a.b())`");
    }

    #[test]
    fn long_source_is_cut_between_words() {
        assert_eq!(quoted(&"longest ".repeat(20)), format!("`{}…`", "longest ".repeat(11)));
    }
}
