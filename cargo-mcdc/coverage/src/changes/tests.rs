//! Which edits bring a decision before the gate, and which do not.

use super::Changes;
use super::alignment::Alignment;
use crate::sample::Judged;
use crate::{Baseline, Gate};
use mcdc_run::sample::{FILE, Sample, seeded};
use mcdc_source::Source;
use mcdc_source::outline::Tokens;
use proptest::{collection::vec, proptest, sample::select};

/// The lines of the marked code that is affected, given the earlier files.
fn affected(earlier: &[(&str, &str)], sample: Sample) -> Vec<usize> {
    let coverage = sample.coverage();
    let texts = earlier.iter().map(|&(name, text)| (name.into(), text.into())).collect();
    let changes = Changes::between("HEAD", texts, &coverage);
    let items = coverage.files().flat_map(|file| file.gated());
    items.filter(|one| changes.affect(one.id)).map(|one| one.extent.start.line).collect()
}

/// `diff` has `¦` between its lines. A `-` starts one that was removed, and a `+` a new one.
fn affected_by(diff: &str) -> Vec<usize> {
    let version = |own: char, other: char| {
        let lines = diff.split('¦').filter(|line| !line.starts_with(other));
        let lines = Vec::from_iter(lines.map(|line| line.strip_prefix(own).unwrap_or(line)));
        format!("fn f() {{\n{}\n}}\n", lines.join("\n"))
    };
    let old = Sample::marked(&version('-', '+'));
    affected(&[(FILE, &old.0.sources[FILE].text)], Sample::marked(&version('+', '-')))
}

#[test]
fn each_edit_to_the_meaning_or_the_excuse_counts() {
    for diff in [
        "-if a {}¦+if «b» {}",
        "-match a {¦+match b {¦«A» => 1,¦_ => 2,¦}",
        "match a¦-.b()¦{¦«A» => 1,¦_ => 2,¦}",
        "match a {¦-B => 0,¦«A» => 1,¦_ => 2,¦}",
        "match a {¦B¦+if c¦=> 0,¦«A» => 1,¦_ => 2,¦}",
        "match a {¦-B |¦«A» => 1,¦_ => 2,¦}",
        "g(¦-a,¦+b,¦)¦.h()«?»;",
        "g()¦-.a()¦.h()«?»;",
        "if «a¦-&& b¦&& c» {}",
        "if «a¦&& b»¦-&& c¦+// && c¦{}",
        "let x =¦-a &&¦«b && c»;",
        "if «a¦-/*¦&& b¦-*/¦&& c» {}",
        "if «s == \"a¦-b¦+c¦\"» {}",
        "-// mcdc: justify: why¦+// why¦if «a» {}",
        "-// mcdc: justify: why¦let x = 1;¦if «a» {}",
        "-// mcdc: justify: why¦+// mcdc: justify C1: why¦if «a && b» {}",
        "// mcdc: justify: why¦+#[cfg(no)] if b {}¦if «a» {}",
        "-// mcdc: exclude: why¦{¦g();¦if «a» {}¦}",
        "// mcdc: exclude: why¦+g();¦if «a» {}",
        "-#[cfg(test)]¦{¦if «a» {}¦}",
        "if «a» {¦-g();¦+h();¦}",
        "if «a» {¦-g();¦h();¦}",
        "if «a» {¦return;¦}¦-g();¦+h();",
        "g()«?»;¦+h();",
        "‹g(¦-a,¦)›;",
    ] {
        assert_eq!(affected_by(diff).len(), 1, "{diff}");
    }
}

#[test]
fn other_edits_do_not() {
    for diff in [
        "+g();¦if «a» {¦}¦+g();",
        "-g();¦if «a» {¦}¦-h();",
        "-g();¦«a && b»",
        "if «a» {¦+// note¦+¦g();¦}",
        "if «+a» {¦-g();¦+h();¦}",
        "match a {¦B =>¦-0,¦+3,¦«+A» => 1,¦+C => 4,¦_ => 2,¦}",
        "-g();¦h()«+?»;",
        "+g();¦// mcdc: justify: why¦if «a» {}",
        "+// mcdc: justify C1: why¦if «a && b» {}",
        "-// mcdc: justify: why¦-if b {}¦if «a» {}",
        "-// mcdc: exclude: why¦g();¦if «a» {}",
        "+#[cfg(unix)]¦if «a» {}",
    ] {
        assert_eq!(affected_by(diff), [0; 0], "{diff}");
    }
}

#[test]
fn a_decision_above_an_equal_one_is_the_new_one() {
    assert_eq!(affected_by("+if «+a» {¦+g();¦+}¦if «+a» {¦h();¦}"), [2]);
    assert_eq!(affected_by("+if «+a» {¦+g();¦+}¦if «+a» {¦g();¦}"), [2, 5]);
    assert_eq!(affected_by("-if a {¦-g();¦-}¦if «a» {¦h();¦}"), [0; 0]);
}

#[test]
fn a_statement_loses_its_excuse_with_its_decision() {
    assert_eq!(affected_by("-// mcdc: justify: why¦if «a» {¦‹g()›;¦}¦‹h()›;"), [2, 3]);
}

#[test]
fn code_that_did_not_count_is_new() {
    const TEXT: &str = "fn f() { m!(a && b) }";
    let with_root = |root: &str| {
        let mut sample = Sample::marked("fn f() { m!(«a && b») }");
        let module = sample.0.sources.insert(FILE.into(), Source::new(root)).unwrap();
        sample.0.sources.insert("src/m.rs".into(), module);
        sample.0.run.decisions[0].file = "src/m.rs".into();
        sample
    };
    for (root, settings, counted) in [
        ("mod m;", "", true),
        ("pub mod m; mod other;", "[[exclude]]\nfiles = ['src/other.rs']\nreason = 'x'", true),
        ("mod m;", "not toml", true),
        ("", "", false),
        ("// mcdc: exclude: why\nmod m;", "", false),
        ("#[cfg(test)] mod m;", "", false),
        ("mod m;", "[[exclude]]\nfiles = ['src/m.*']\nreason = 'x'", false),
        ("mod m;", "macros.ignore = ['m']", false),
        ("mod m;", "only-marked = true", false),
    ] {
        let earlier = [(FILE, root), ("src/m.rs", TEXT), ("mcdc.toml", settings)];
        assert_eq!(
            affected(&earlier, with_root("mod m;")).is_empty(),
            counted,
            "{root} {settings}"
        );
    }
    for (name, text, counted) in
        [("src/n.rs", TEXT, true), ("tests/n.rs", TEXT, false), ("src/n.rs", "fn g() {}", false)]
    {
        let earlier = [(FILE, "mod n;"), (name, text)];
        assert_eq!(affected(&earlier, with_root("mod m;")).is_empty(), counted, "{name} {text}");
    }
}

const LINES: &[&str] = &["if a {", "}", "} else {", "g();", "h();", "", "/*", "*/", "\""];

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn paired_tokens_are_equal_and_in_order(old in vec(select(LINES), 0..12), new in vec(select(LINES), 0..12)) {
        let [old, new] = [old, new].map(|lines| Tokens::new(&lines.join("\n")));
        let alignment = Alignment::new(&old, &new);
        let pairs = Vec::from_iter(new.all().filter_map(|at| Some((alignment.origin(at)?, at))));
        assert!(pairs.is_sorted_by(|one, next| one.0 < next.0));
        assert!(pairs.iter().all(|&(then, now)| old.text(then) == new.text(now)));
        assert!(!Alignment::new(&new, &new).is_edited(&new.all()));
    }
}

#[test]
fn the_gate_counts_changed_code_alone_and_says_so() {
    let before = "fn f() { if a {} }\nfn g() { if b {} }";
    let coverage = Sample::marked("fn f() { if «a» {} }\nfn g() { if «c» {} }").coverage();
    let changes = Changes::between("main", [(FILE.into(), before.into())].into(), &coverage);
    let mut gate = Gate { changes: Some(changes), ..Gate::default() };
    let verdict = gate.judge(&coverage);
    assert_eq!(verdict.scope.as_deref(), Some("code changed since main"));
    let expected = "gated MC/DC coverage is 0% (0 of 1 condition), under 100%";
    assert_eq!(verdict.failures[0].to_string(), expected);

    let file = tempfile::NamedTempFile::new().unwrap();
    Baseline::save(&coverage, file.path()).unwrap();
    gate.baseline = Baseline::load(file.path(), coverage.criterion).ok();
    let verdict = gate.judge(&coverage);
    assert!(verdict.passed());
    assert_eq!(verdict.scope.as_deref(), Some("new gaps in code changed since main"));
}
