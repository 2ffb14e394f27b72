//! `--mutants=all`: operators, bodies and statements, with the verdicts that edits would give.

use crate::measuring::all;
use crate::project::Project;
use serde_json::Value;
use std::process::Command;

const METER: &str = "#[derive(Default)]
pub struct Meter { pub total: u32, pub log: Vec<u32> }
impl Meter {
    pub fn add(&mut self, litres: u32, price: u32) {
        self.log.push(litres);
        self.total += litres * price;
    }
    pub fn is_empty(&self) -> bool { self.total == 0 }
}
#[test] fn t() { let mut m = Meter::default(); m.add(3, 1); assert_eq!(m.total, 3); assert!(!m.is_empty()); }
";
const SETTINGS: &str = "mutants = 'all'\nfail-under = { mutants = 100 }";

fn word<'a>(mutant: &'a Value, key: &str) -> &'a str {
    mutant[key].as_str().unwrap()
}

fn of_points(report: &Value) -> impl Iterator<Item = &Value> {
    all(report, "mutants").iter().filter(|it| it["decision"].is_null())
}

/// The replacements in the functions or macros whose names hold `name`.
fn replacements<'a>(report: &'a Value, name: &str, kind: &str) -> Vec<&'a str> {
    let is_meant = |it: &&Value| word(it, "function").contains(name) && it["kind"] == kind;
    of_points(report).filter(is_meant).map(|it| word(it, "replacement")).collect()
}

/// The module of the fixture that holds `mutant`, with that edit made, and named `name`.
fn edited_module(source: &str, mutant: &Value, name: &str) -> String {
    let offset = |line: &str, column: &str| {
        let [line, column] = [line, column].map(|it| mutant[it].as_u64().unwrap() as usize - 1);
        source.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
    };
    let (start, end) = (offset("line", "column"), offset("end_line", "end_column"));
    assert_eq!(&source[start..end], word(mutant, "text"));
    let (before, after) = (&source[..start], &source[end..]);
    let before = before.rsplit_once("\npub mod ").unwrap().1.split_once(' ').unwrap().1;
    let after = after.split_once("\n}\n").unwrap().0;
    format!("mod {name} {before}{}{after}\n}}\n", word(mutant, "replacement"))
}

#[test]
fn every_edit_compiles_and_gives_the_same_verdict() {
    let project = Project::fixture("all-mutants");
    // The fixture's own tests fail if a switch changes what the code does.
    project.mcdc(&["test", "--lib", "--mutants=all"]).exits(1);
    let (report, source) = (project.json(&["report"]), project.read("src/lib.rs"));
    assert!(!report.to_string().contains("was not tried"), "{report}");
    let mutants = Vec::from_iter(of_points(&report).filter(|it| it["expansion"].is_null()));
    assert!(mutants.len() > 140);
    let each = mutants.iter().enumerate();
    let modules = each.map(|(index, it)| edited_module(&source, it, &format!("edit_{index}")));
    project.write("edited.rs", String::from_iter(modules).replace("#[macro_export]", ""));
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--test", "--cap-lints=allow", "edited.rs"]);
    assert!(rustc.current_dir(project.path("")).status().unwrap().success());
    let log = Command::new(project.path("edited")).env("RUST_BACKTRACE", "0").output().unwrap();
    let log = String::from_utf8(log.stdout).unwrap();
    assert!(log.contains("test result: FAILED"), "{log}");
    for (index, mutant) in mutants.iter().enumerate() {
        let fails = log.contains(&format!("---- edit_{index}::"));
        assert_eq!(mutant["status"] == "caught", fails, "{mutant}");
    }

    for (name, kind, expected) in [
        // What the types refuse costs the others nothing.
        ("types::joined", "operator", &[][..]),
        ("types::slower", "operator", &["time * 2 - time", "time / 2"]),
        ("types::sum", "operator", &["a * b"]),
        ("types::is_set", "operator", &["it.1 -= 1", "it.1 *= 1", "it.1 != 2"]),
        ("Name::count", "body", &["{ 0 }", "{ 1 }"]),
        ("Name::first", "body", &["{ None }", r"{ Some('\0') }", "{ Some('x') }"]),
        ("Name::token", "body", &[]),
        ("Name::yes", "body", &["{ false }"]),
        ("flow::checked", "statement", &[]),
        ("unnoticed", "operator", &[]),
        ("unnoticed", "statement", &[]),
        ("unnoticed::log", "body", &[]),
        // Of two expansions, only that for a number has these.
        ("plus!", "operator", &["$a - $b", "$a * $b"]),
        ("getter!", "body", &["{ Default::default() }", "{ true.into() }"]),
    ] {
        assert_eq!(replacements(&report, name, kind), expected, "{name}");
    }
    // The code does not compile without the other statements.
    let is_meant =
        |it: &&Value| word(it, "function").contains("needed") && it["kind"] == "statement";
    assert_eq!(
        Vec::from_iter(of_points(&report).filter(is_meant).map(|it| word(it, "text"))),
        ["all.push(word);", "word.push(letter);", "cell.get_mut().clone_from(&0);", "drop(owned);"]
    );
    assert!(
        replacements(&report, "bump!", "operator").starts_with(&["$place -= $by", "$place *= $by"])
    );
}

#[test]
fn switches_cost_awkward_code_no_probe() {
    let project = Project::fixture("awkward-syntax");
    let [plain, mutated] = [&["test"][..], &["test", "--mutants=all"]].map(|it| project.json(it));
    for key in ["conditions", "covered"] {
        assert_eq!(plain["totals"][key], mutated["totals"][key]);
    }
    let ids = |report| Vec::from_iter(all(report, "decisions").iter().map(|it| &it["id"]));
    assert_eq!((ids(&plain), &plain["unmeasured"]), (ids(&mutated), &mutated["unmeasured"]));
    let refused = of_points(&mutated).filter(|it| it["reason"].to_string().contains("not tried"));
    // This compiles only as long as rustc can see which way the code goes.
    let first_lines = refused.filter_map(|it| word(it, "text").lines().next());
    assert_eq!(Vec::from_iter(first_lines), ["!(a && {"]);
}

#[test]
fn missed_ones_are_reported_gated_justified_and_then_caught() {
    let project = Project::library(METER);
    project.write("mcdc.toml", SETTINGS);
    let said = project.mcdc(&["test", "--lib", "--save-baseline=old.json"]).exits(1);
    let said = said.says("no test tells it from `litres / price`").says("both give the same value");
    said.says("no test fails with `self.log.push(litres);` left out");
    for format in ["--markdown", "--csv", "--junit", "--sarif", "--gitlab"] {
        project.mcdc(&["report", format, "-"]).says("{ false }");
    }
    project.mcdc(&["report", "--baseline=old.json"]).exits(0);

    let commented = METER
        .replace("        self.log", "// mcdc: justify mutants: only kept\nself.log")
        .replace("    pub fn add", "// mcdc: justify mutants operator: see HAZ-1\npub fn add")
        .replace("    pub fn is_", "// mcdc: justify mutants body: see HAZ-2\npub fn is_");
    project.write("src/lib.rs", &commented);
    project.mcdc(&["report"]).exits(0).says("3 justified");

    // A comment that is taken away brings its own mutants back, and no others.
    project.write(".gitignore", "target\n*.json\nCargo.lock");
    project.write("src/lib.rs", commented.replace("mcdc: justify mutants body", "once"));
    ["init -q", "add -A", "commit -qm one"].iter().for_each(|it| project.git(it));
    project.mcdc(&["report", "--since=HEAD"]).exits(0);
    project.write("src/lib.rs", commented.replace("mcdc: justify mutants: only", "only"));
    project.mcdc(&["report", "--since=HEAD"]).exits(1).says("(0 of 1 mutant)");

    // Where only decisions have mutants, a comment that names no kind must have one below it.
    project.write("src/lib.rs", &commented);
    project.write("mcdc.toml", "");
    project.mcdc(&["test", "--lib", "--mutants"]).exits(2).says("no decision follows");

    project.write("src/lib.rs", METER);
    project.write("mcdc.toml", SETTINGS);
    let found = project.mcdc(&["generate", "--mutants=all", "--seed=1"]).exits(0);
    found.says("catch 3 of 3 missed mutants");
    project.mcdc(&["accept", "--all"]).exits(0);
    assert!(project.read("src/lib.rs").contains("`self.log.push(litres);` is left out"));
    project.mcdc(&["test", "--lib"]).exits(0);
}
