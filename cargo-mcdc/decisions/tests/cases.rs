//! Each file in `cases/` holds what the `.snap` beside it says. `UPDATE_EXPECT=1` writes those.

use expect_test::expect_file;
use mcdc_decisions::{Content, Entry, sample};
use mcdc_run::site::{Condition, Role};

fn condition(Condition { text, role, .. }: &Condition) -> String {
    match role {
        Role::Ordinary => format!("    {text}\n"),
        Role::Constant(Some(value)) => format!("    {text}    (always {value})\n"),
        Role::Constant(None) => format!("    {text}    (constant)\n"),
        Role::Alternative { .. } => format!("    {text}    (alternative)\n"),
    }
}

fn described(entry: &Entry) -> Option<(usize, String)> {
    let (extent, words) = match &entry.content {
        Content::Decision(site, _) => {
            let conditions = String::from_iter(site.conditions.iter().map(condition));
            let (kind, function) = (site.kind.name(), &site.function);
            (site.extent, format!("{kind} in {function}: {}\n{conditions}", site.formula))
        }
        Content::Unmeasured(site) => {
            (site.extent, format!("unmeasured ({}): {}\n", site.cause.name(), site.text))
        }
        Content::NotCompiled(site) => {
            (site.extent, format!("not compiled: {} needs {}\n", site.item, site.cfg))
        }
        _ => return None,
    };
    Some((extent.start.line, words))
}

#[test]
fn each_case_has_its_decisions() {
    for case in sample::cases("tests/cases") {
        let mut found =
            Vec::from_iter(sample::findings(&case).entries.iter().filter_map(described));
        found.sort_by_key(|(line, _)| *line);
        let text = String::from_iter(found.iter().map(|(line, words)| format!("{line}: {words}")));
        expect_file![case.with_extension("snap")].assert_eq(&text);
    }
}
