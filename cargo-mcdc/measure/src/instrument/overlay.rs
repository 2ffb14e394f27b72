//! The *overlay*: changes to test code that a build sees, while the user's files stay as they are.

use mcdc_source::{line_starts, normalise};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The changes to each file, by its name in the workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overlay(pub BTreeMap<String, Vec<Substitution>>);

/// Text that takes the place of an item. Probes move no line and stand in no test, so the item is
/// found in the same way with them and without.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Substitution {
    /// The line on which `old` starts.
    pub line: usize,
    pub old: String,
    /// It has no more lines than `old`, and is empty if the item is to be left out.
    pub new: String,
}

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `text`, which is that of `file`, with its changes. No other line moves. Nor does any other
    /// byte if the new text is the shorter. `None` if an item is not there.
    pub fn apply(&self, file: &str, text: &str) -> Option<String> {
        let mut text = normalise(text);
        for Substitution { line, old, new } in self.0.get(file).into_iter().flatten() {
            let from = *line_starts(&text).get(line - 1)?;
            let start = from + text[from..].find(old)?;
            let breaks = old.matches('\n').count().checked_sub(new.matches('\n').count())?;
            let spaces = old.len().saturating_sub(new.len() + breaks);
            let padded = [&**new, &" ".repeat(spaces), &"\n".repeat(breaks)].concat();
            text.replace_range(start..start + old.len(), &padded);
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_item_on_its_line_changes_and_nothing_else_moves() {
        let change = |new: &str| Substitution { line: 3, old: "a(\n)".into(), new: new.into() };
        let apply = |new, text| Overlay([("f".into(), vec![change(new)])].into()).apply("f", text);
        let text = "a(\r\n)\r\nb a(\r\n) c";
        assert_eq!(apply("", text).unwrap(), "a(\n)\nb    \n c");
        assert_eq!(apply("longer()", text).unwrap(), "a(\n)\nb longer()\n c");
        assert_eq!(apply("", "a(\n)\nb"), None);
    }
}
