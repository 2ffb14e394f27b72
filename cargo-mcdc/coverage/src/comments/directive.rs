//! Parses the text of a `// mcdc:` comment, which is called a directive.

use crate::FileCoverage;
use mcdc_run::{MutantKind, MutantSet};
use mcdc_source::outline::{DirectiveComment, ModuleFiles};

pub const PREFIX: &str = "mcdc:";

/// What follows the prefix, if this is the text of a directive and not, say, the path `mcdc::x`.
pub fn body(comment: &str) -> Option<&str> {
    comment.trim().strip_prefix(PREFIX).filter(|rest| !rest.starts_with(':'))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub action: DirectiveAction,
    /// Whether it is to be ignored without `--strict`.
    pub is_for_strict: bool,
    /// The text of the condition, if that stands in place of its number.
    pub quote: Option<String>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveAction {
    /// One condition, counted from 0, or else the whole decision.
    Justify(Option<usize>),
    /// The missed mutants of one condition, or else of the whole decision.
    JustifyMutants(Option<usize>),
    /// The missed mutants of this kind, at the mutation points of the next item or statement.
    JustifyKind(MutantKind),
    Exclude,
}

impl Directive {
    /// The condition that it justifies, and whether it is for mutants. `None` if it has no effect
    /// on this run.
    pub fn justified(&self, file: FileCoverage<'_>) -> Option<(Option<usize>, bool)> {
        match self.action {
            _ if self.is_for_strict && !file.is_strict => None,
            DirectiveAction::Justify(condition) => Some((condition, false)),
            DirectiveAction::JustifyMutants(condition) if file.mutant_set.is_any() => {
                Some((condition, true))
            }
            _ => None,
        }
    }
}

pub fn parse(comment: &DirectiveComment) -> Result<Directive, String> {
    let (command, quote, reason) = split(&comment.body);
    let mut words: Vec<&str> = command.split_whitespace().collect();
    let is_for_strict = words.starts_with(&["justify", "strict"]);
    if is_for_strict {
        words.remove(1);
    }
    let action = match words[..] {
        _ if quote.is_some() && !matches!(words[..], ["justify"] | ["justify", "mutants"]) => None,
        ["exclude"] => Some(DirectiveAction::Exclude),
        ["justify"] => Some(DirectiveAction::Justify(None)),
        ["justify", "mutants"] => Some(DirectiveAction::JustifyMutants(None)),
        ["justify", "mutants", name] if let Some(kind) = kind_of_point(name) => {
            Some(DirectiveAction::JustifyKind(kind))
        }
        ["justify", "mutants", name] => {
            condition(name).map(|index| DirectiveAction::JustifyMutants(Some(index)))
        }
        ["justify", name] => condition(name).map(|index| DirectiveAction::Justify(Some(index))),
        _ => None,
    };
    let Some(action) = action else {
        let forms = "`mcdc: justify C1: REASON`, `mcdc: justify: REASON`, \
                     `mcdc: justify mutants C1: REASON` or `mcdc: exclude: REASON`";
        return Err(format!("this comment is not of the form {forms}"));
    };
    if reason.trim().is_empty() {
        return Err(format!("`mcdc: {}:` needs a reason after it, on its line", words.join(" ")));
    }
    if action == DirectiveAction::Exclude && comment.next.is_none() {
        return Err("no item follows this exclusion; put it above what it excludes".into());
    }
    if action == DirectiveAction::Exclude && comment.module == Some(ModuleFiles::Elsewhere) {
        let help = "name them under `[[exclude]]` in mcdc.toml";
        return Err(format!("the files of this module cannot be excluded by a comment; {help}"));
    }
    let lines = [reason].into_iter().chain(comment.continuation.iter().map(String::as_str));
    let reason = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    Ok(Directive { action, is_for_strict, quote: quote.map(String::from), reason })
}

/// The command, the quoted condition and the reason. The quote may hold a colon.
fn split(body: &str) -> (&str, Option<&str>, &str) {
    let quoted = || {
        let (command, rest) = body.split_once('`').filter(|(command, _)| !command.contains(':'))?;
        let (quote, rest) = rest.split_once('`')?;
        Some((command, Some(quote), rest.trim_start().strip_prefix(':')?))
    };
    let (command, reason) = body.split_once(':').unwrap_or((body, ""));
    quoted().unwrap_or((command, None, reason))
}

/// `C1` is condition 0.
fn condition(name: &str) -> Option<usize> {
    name.strip_prefix(['C', 'c'])?.parse::<usize>().ok()?.checked_sub(1)
}

fn kind_of_point(name: &str) -> Option<MutantKind> {
    let is_it = |kind: &MutantKind| kind.row().set == MutantSet::All && kind.row().name == name;
    MutantKind::ALL.iter().copied().find(is_it)
}
