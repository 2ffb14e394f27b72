//! Tests which edits make `--since` gate a decision, and which do not.

use super::Changes;
use super::alignment::Alignment;
use super::history::FileVersions;
use crate::sample::Judged;
use crate::{Baseline, Coverage, Gate};
use mcdc_run::sample::{FILE, Sample, seeded};
use mcdc_run::site::Kind;
use mcdc_source::outline::Tokens;
use mcdc_source::{ModuleFile, Source, Unit};
use proptest::{collection::vec, proptest, sample::select};

type Files<'a> = &'a [(&'a str, &'a str)];

/// `then` has every earlier file, and `now` the present ones that are no sources. The crate's root
/// has gained `features`.
fn changes(then: Files, now: Files, features: &[&str], coverage: &Coverage) -> Changes {
    let owned = |&(name, text): &(&str, &str)| (name.to_owned(), text.to_owned());
    let (sources, then) =
        then.iter().map(owned).partition(|(name, _)| name.ends_with(".rs") && name != "build.rs");
    let versions = FileVersions { sources, then, now: now.iter().map(owned).collect() };
    let roots = [(FILE.into(), features.iter().map(|&it| it.into()).collect())];
    Changes::between("main", versions, Some(roots.into()), coverage)
}

/// Of a crate whose root is [`FILE`].
fn coverage(mut sample: Sample) -> Coverage {
    let file = |file: &String| ModuleFile { file: file.clone(), ..ModuleFile::default() };
    let files = sample.0.sources.keys().map(file).collect();
    sample.0.run.units.insert(Unit { root: FILE.into(), files, ..Unit::default() });
    sample.coverage()
}

/// The lines of the marked code that is affected.
fn affected(then: Files, now: Files, features: &[&str], sample: Sample) -> Vec<usize> {
    let coverage = coverage(sample);
    let changes = changes(then, now, features, &coverage);
    let items = coverage.files().flat_map(|file| file.gated());
    let affected = items.filter(|one| changes.affect_goal(one, one.goals[0].0));
    affected.map(|one| one.location.extent.start.line).collect()
}

/// `diff` has `¦` between its lines. A `-` starts one that was removed, and a `+` a new one.
fn affected_by(diff: &str) -> Vec<usize> {
    let version = |own: char, other: char| {
        let lines = diff.split('¦').filter(|line| !line.starts_with(other));
        let lines = Vec::from_iter(lines.map(|line| line.strip_prefix(own).unwrap_or(line)));
        format!("fn f() {{\n{}\n}}\n", lines.join("\n"))
    };
    let old = Sample::marked(&version('-', '+'));
    affected(&[(FILE, &old.0.sources[FILE].text)], &[], &[], Sample::marked(&version('+', '-')))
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
        "-// mcdc: justify `b`: why¦if «a && b» {}",
        "-a()«?» /* mcdc: justify: why */¦+a()«?»¦.b();",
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
        "mod m {¦-#![cfg(no)]¦fn g() { if «a» {} }¦}",
        "-discard! {¦if «a» {}¦-}",
        "macro_rules! m {¦-($a:expr) => {}¦+($a:expr) => { $a }¦}¦m!(«a && b»);",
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
        "+g();¦// mcdc: justify `c()?`: why¦b()«?».c()«?»;",
        "+g();¦a()«?» /* mcdc: justify: why */¦.b()«?»;",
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

const MODULE: &str = "fn f() { m!(a && b) }";

/// Has [`MODULE`] as `file`.
fn with_module(root: &str, file: &str) -> Sample {
    let mut sample = Sample::marked("fn f() { m!(«a && b») }");
    let module = sample.0.sources.insert(FILE.into(), Source::new(root)).unwrap();
    sample.0.sources.insert(file.into(), module);
    sample.0.run.decisions[0].file = file.into();
    sample
}

#[test]
fn a_file_is_new_unless_the_same_way_led_to_it() {
    for (then, now, file, counted) in [
        ("mod m;", "pub mod m; mod other;", "src/m.rs", true),
        ("mod m;", "#[cfg(unix)] mod m;", "src/m/mod.rs", true),
        ("#[cfg(a)] mod m;", "#[cfg(a)] mod m; fn g() {}", "src/m.rs", true),
        ("mod a { mod m; }", "mod a { pub mod m; }", "src/a/m.rs", true),
        ("#[path = \"../x.rs\"] mod m;", "#[path = \"../x.rs\"] mod n;", "x.rs", true),
        ("modules!(m);", "modules!(m, n);", "src/m.rs", true),
        ("", "mod m;", "src/m.rs", false),
        ("// mcdc: exclude: why\nmod m;", "mod m;", "src/m.rs", false),
        ("#[cfg(test)] mod m;", "mod m;", "src/m.rs", false),
        ("#[cfg(a)] mod m;", "#[cfg(a)] mod m; #[cfg(b)] mod m;", "src/m.rs", false),
        ("#![cfg(a)] mod m;", "mod m;", "src/m.rs", false),
        ("mod a {}", "mod a { mod m; }", "src/a/m.rs", false),
        ("#[cfg(a)] mod a { mod m; }", "mod a { mod m; }", "src/a/m.rs", false),
        ("#[path = \"y.rs\"] mod m;", "#[path = \"x.rs\"] mod m;", "src/x.rs", false),
        (
            "cfg_if! { if #[cfg(a)] { mod m; } }",
            "cfg_if! { if #[cfg(b)] { mod m; } }",
            "src/m.rs",
            false,
        ),
        ("", "include!(\"m.rs\");", "src/m.rs", false),
        ("modules!(n);", "modules!(m, n);", "src/m.rs", false),
    ] {
        let lines = affected(&[(FILE, then), (file, MODULE)], &[], &[], with_module(now, file));
        assert_eq!(lines.is_empty(), counted, "{then} to {now}");
    }
    for (root, name, text, counted) in [
        ("mod n;", "src/n.rs", MODULE, true),
        ("", "src/n.rs", MODULE, false),
        ("mod n;", "tests/n.rs", MODULE, false),
        ("mod n;", "src/n.rs", "fn g() {}", false),
    ] {
        let lines =
            affected(&[(FILE, root), (name, text)], &[], &[], with_module("mod m;", "src/m.rs"));
        assert_eq!(lines.is_empty(), counted, "{root} {name} {text}");
    }
}

#[test]
fn code_of_which_the_settings_ask_more_is_new() {
    for (then, now, counted) in [
        ("[[exclude]]\nfiles = ['src/other.rs']\nreason = 'x'", "", true),
        ("not toml", "", true),
        ("", "fail-under = { mcdc = 90, statement = 100 }", true),
        ("fail-under = 0", "fail-under = 0\n[[path]]\nfiles = ['x']\nfail-under = 9", true),
        ("criterion = 'hybrid'", "", true),
        ("[[exclude]]\nfiles = ['src/m.*']\nreason = 'x'", "", false),
        ("macros.ignore = ['m']", "", false),
        ("", "macros.enter = ['m']", false),
        ("only-marked = true", "", false),
        ("", "strict = true", false),
        ("", "criterion = 'unique-cause'", false),
        ("fail-under = 0", "fail-under = 0\n[[path]]\nfiles = ['src']\nfail-under = 9", false),
    ] {
        let earlier = [(FILE, "mod m;"), ("src/m.rs", MODULE), ("mcdc.toml", then)];
        let lines =
            affected(&earlier, &[("mcdc.toml", now)], &[], with_module("mod m;", "src/m.rs"));
        assert_eq!(lines.is_empty(), counted, "{then} to {now}");
    }
    let text = "fn f() { if a { unreachable!() } }";
    let then = [(FILE, text), ("mcdc.toml", "justify.unreachable = 'why'")];
    assert_eq!(
        affected(&then, &[], &[], Sample::new(text).decision("a", &["F"]).kind(Kind::If)),
        [1]
    );
}

#[test]
fn code_under_an_option_that_may_have_changed_is_new() {
    let sample = Sample::marked(
        r#"#![cfg_attr(not(feature = "a"), no_std)] fn f() { if «p» {} }
        #[cfg(not(feature = "a"))] fn g() { if «p» {} }
        #[cfg(feature = "b")] fn h() { if «p» {} }
        mod m { #![cfg(all(unix, feature = "a"))] fn f() { if «p» {} } }
        #[cfg(fast)] fn i() { if «p» {} }
        macro_rules! a { ($i:item) => { #[cfg(feature = "a")] $i } } a! { fn j() { if «p» {} } }
        cfg_if! { if #[cfg(feature = "a")] {} else { fn k() { if «p» {} } } }"#,
    );
    let text = sample.0.sources[FILE].text.clone();
    let lines = |file, then, now, features: &[&str]| {
        affected(&[(FILE, &text), (file, then)], &[(file, now)], features, sample.clone())
    };
    assert_eq!(lines("Cargo.toml", "", "", &["a"]), [2, 4, 6, 7]);
    assert_eq!(lines("build.rs", "fn main() {}", "fn main() {}", &[]), [0; 0]);
    assert_eq!(lines("build.rs", "fn main() {}", "fn main() {}", &["b"]), [3, 5]);
    assert_eq!(lines("build.rs", "fn main() {}", "fn main() { g() }", &[]), [5]);
    assert_eq!(lines(".cargo/config.toml", "", "alias.t = 'test'", &[]), [0; 0]);
    assert_eq!(lines(".cargo/config.toml", "", "build.rustflags = '--cfg fast'", &[]), [4, 5]);

    let root = "#[cfg(feature = \"a\")] mod m;";
    for (feature, lines) in [("a", vec![1]), ("b", vec![])] {
        let then = [(FILE, root), ("src/m.rs", MODULE)];
        assert_eq!(affected(&then, &[], &[feature], with_module(root, "src/m.rs")), lines);
    }
}

#[test]
fn a_new_call_gates_the_macros_that_it_expands() {
    let rules = "macro_rules! inner { () => { if «p» {} } }\n\
        macro_rules! outer { () => { inner!() } }\nmacro_rules! other { () => { if «q» {} } }\n";
    let then = Sample::marked(rules).0.sources[FILE].text.clone();
    for (call, lines) in [("outer!();", vec![1]), ("#[test] fn t() { outer!() }", vec![])] {
        let now = Sample::marked(&format!("{rules}{call}"));
        assert_eq!(affected(&[(FILE, &then)], &[], &[], now), lines);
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
        assert!(pairs.iter().all(|&(then, now)| old.token(then) == new.token(now)));
        assert!(!Alignment::new(&new, &new).is_edited(&new.all()));
    }
}

#[test]
fn the_gate_counts_changed_code_alone_and_says_so() {
    let before = "fn f() { if a {} }\nfn g() { if b {} }";
    let coverage = coverage(Sample::marked("fn f() { if «a» {} }\nfn g() { if «c» {} }"));
    let changes = changes(&[(FILE, before)], &[], &[], &coverage);
    let verdict = Gate { changes: Some(changes), ..Gate::default() }.judge(&coverage);
    assert_eq!(verdict.scope.as_deref(), Some("code changed since main"));
    let expected = "gated MC/DC coverage in changed code is 0% (0 of 1 condition), under 100%";
    assert_eq!(verdict.failures[0].to_string(), expected);
}

#[test]
fn with_a_baseline_too_a_gap_must_be_excused_by_both() {
    let (gap, covered) = ("fn f() { if «a» {} }", "fn f() { if «+a» {} }");
    let (same, other) = ("fn f() { if a {} }", "fn f() { if b {} }");
    for (saved, then, passes) in [(gap, same, true), (gap, other, false), (covered, same, false)] {
        let (now, file) = (coverage(Sample::marked(gap)), tempfile::NamedTempFile::new().unwrap());
        Baseline::save(&Sample::marked(saved).coverage(), file.path()).unwrap();
        let baseline = Baseline::load(file.path(), now.criterion).ok();
        let changes = Some(changes(&[(FILE, then)], &[], &[], &now));
        let verdict = Gate { baseline, changes, ..Gate::default() }.judge(&now);
        assert_eq!(
            (verdict.passed(), verdict.old.len()),
            (passes, passes.into()),
            "{saved} {then}"
        );
        assert_eq!(verdict.scope.as_deref(), Some("new gaps and code changed since main"));
    }
}
