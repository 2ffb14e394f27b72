//! `cargo mcdc table`.

use super::{list, text};
use crate::project::{Outcome, Project};
use serde_json::{Value, json};

fn run(arguments: &[&str]) -> Outcome {
    Project::empty().mcdc(&[&["table"], arguments].concat())
}

fn table(expression: &str, criterion: &str, flags: &[&str]) -> Value {
    Project::empty().json(&[&["table", expression, "--criterion", criterion], flags].concat())
}

/// Each case as `TF a=1 b=2`, sorted.
fn cases(table: &Value) -> Vec<String> {
    let case = |case: &Value| {
        let inputs = case["inputs"].as_object().unwrap().iter();
        let inputs = inputs.map(|(name, value)| format!(" {name}={}", text(value)));
        [text(&case["values"]).to_owned()].into_iter().chain(inputs).collect()
    };
    let mut cases: Vec<String> = list(&table["cases"]).iter().map(case).collect();
    cases.sort();
    cases
}

#[test]
fn text_marks_each_pair_and_keeps_the_order_typed() {
    let expected = "\
wet && (speed > 80 || armed)

  C1  wet         cases 1 and 2
  C2  speed > 80  cases 1 and 3
  C3  armed       cases 3 and 4

  case  C1  C2  C3  result  wet    speed  armed  shows
  1     T   T   F   true    true   81     false  C1, C2
  2     F   T   F   false   false  81     false  C1
  3     T   F   F   false   true   80     false  C2, C3
  4     T   F   T   true    true   80     true   C3

  note: 4 cases show 3 of 3 conditions independent (unique-cause): built directly; no fewer will do
  note: assuming `speed: i64`; `--let 'NAME: TYPE'` declares a type
";
    let outcome = run(&["wet && (speed > 80 || armed)", "--criterion=unique-cause"]).exits(0);
    assert_eq!(outcome.stdout, expected);
}

#[test]
fn it_says_how_the_suite_came_about() {
    for (expression, suite, size) in [
        ("a && b || c", "direct", 4),
        ("h > 16 || h == 16 && d > 7", "direct", 4),
        ("(x > 5 || a) && (x < 3 || b)", "alternative", 5),
        ("x == 1 && y == 1 || x == 2 && y == 2", "extended", 6),
        ("a > 10 && a > 5", "partial", 2),
    ] {
        let table = table(expression, "unique-cause", &[]);
        let found = (text(&table["suite"]), cases(&table).len(), &table["minimal"]);
        assert_eq!(found, (suite, size, &json!(true)), "{expression}");
    }
}

#[test]
fn a_wide_expression_with_coupled_conditions_still_takes_one_case_more() {
    let rest: String = (0..14).map(|k| format!(" && v{k}")).collect();
    let table = table(&format!("(x > 5 || a) && (x < 3 || b){rest}"), "unique-cause", &[]);
    assert_eq!((text(&table["suite"]), cases(&table).len()), ("alternative", 19));
}

#[test]
fn a_repeat_needs_masking() {
    let expression = "(x && y) || (!x && z)";
    let unique = table(expression, "unique-cause", &[]);
    assert!(text(&unique["conditions"][0]["reason"]).contains("repeats C3"), "{unique}");
    for criterion in ["masking", "hybrid"] {
        let table = table(expression, criterion, &[]);
        assert!(list(&table["conditions"]).iter().all(|one| one["status"] == "covered"));
        assert_eq!(cases(&table).len(), 4);
    }
    // Two calls are two values.
    assert_eq!(cases(&table("next() && !next()", "unique-cause", &[])).len(), 3);
}

#[test]
fn inputs_lie_at_the_boundary_and_inside_their_types() {
    let check = |expression, flags: &[&str], expected: &[&str]| {
        assert_eq!(cases(&table(expression, "masking", flags)), expected, "{expression}");
    };
    check("a >= -5", &[], &["F a=-6", "T a=-5"]);
    check("a != 255", &["--let", "a: u8"], &["F a=255", "T a=254"]);
    check("cfg.top < i8::MAX", &[], &["F cfg.top=127", "T cfg.top=126"]);
    check("t > 0.5", &["--let=t: f32"], &["F t=0.5", "T t=0.50000006"]);
    check("t != t", &["--let=t: f64"], &["F t=0.0", "T t=f64::NAN"]);
    let factors = cases(&table("x * y == 391 && x > 1 && y > x", "masking", &[]));
    assert_eq!(factors.last().unwrap(), "TTT x=17 y=23");
    check("c > 'y'", &[], &["F c='y'", "T c='z'"]);
    check("mode == Mode::Run", &[], &["F mode=Mode::Other", "T mode=Mode::Run"]);
    check("mode == Mode::Other", &[], &["F mode=Mode::Other2", "T mode=Mode::Other"]);
    check("matches!(o, Some(4..))", &[], &["F o=None", "T o=Some(4)"]);
    check("d != 0 && n / d > 2", &[], &["F- d=0 n=0", "TF d=1 n=2", "TT d=1 n=3"]);
    let guarded = ["F- v.len()=0 v[0]=-", "TF v.len()=1 v[0]=7", "TT v.len()=1 v[0]=8"];
    check("v.len() > 0 && v[0] > 7", &[], &guarded);
    check("(x as f64) > 0.5", &[], &["F x=? x as f64=0.5", "T x=? x as f64=0.5000000000000001"]);
}

#[test]
fn a_variant_that_stands_for_the_rest_is_explained() {
    run(&["mode == Mode::Run"]).exits(0).says("`mode: Mode { Run, Other /* any other */ }`");
}

#[test]
fn leap_years_are_within_reach() {
    let table = table("y % 4 == 0 && (y % 100 != 0 || y % 400 == 0)", "masking", &[]);
    assert_eq!((cases(&table).len(), &table["warnings"]), (4, &json!([])));
}

#[test]
fn bad_input_is_pointed_at() {
    for (expression, says, help, caret) in [
        ("a = 3", "`=` assigns", "write `a == 3`", "|   ^\n"),
        ("a < b < c", "cannot be chained", "`a < b && b < c`", "|       ^\n"),
        ("a and b", "`and` is not an operator", "write `&&`", "|   ^^^\n"),
        ("not a", "`not` is not an operator", "write `!`", "| ^^^\n"),
        ("a && (b", "never closed", "close it", "|      ^\n"),
        ("é) || b", "closes nothing", "remove it", "|  ^\n"),
        ("a &&", "an operand is missing", "write one here", "|     ^\n"),
        ("", "is empty", "write a Boolean expression", "| ^\n"),
        ("x > 1 && x", "is an integer, where `bool`", "`x != 0`", "|          ^\n"),
    ] {
        run(&[expression]).exits(2).says(says).says(help).says(caret);
    }
    run(&["a > 1", "--let", "a u8"]).exits(2).says("write `--let 'x: u8'`");
    run(&["a > 1", "--let", "b: u8"]).exits(2).says("no such input");
    run(&["a == b", "--let", "a: Metres"]).exits(2).says("this type is not known");
    run(&["a > 256", "--let", "a: u8"]).exits(2).says("does not fit");
}

#[test]
fn limits_are_refused_and_not_overrun() {
    let wide = |count| Vec::from_iter((0..count).map(|k| format!("v{k}"))).join("||");
    let deep = |levels| format!("{}a{}", "(".repeat(levels), ")".repeat(levels));
    run(&[&deep(256)]).exits(0);
    run(&[&wide(1025)]).exits(2).says("more than 1024 conditions");
    run(&[&"a||".repeat(40_000)]).exits(2).says("more than 1024 conditions");
    for expression in [deep(257), deep(50_000), "!".repeat(100_000) + "a"] {
        run(&[&expression]).exits(2).says("more than 256 levels");
    }
}

#[test]
fn csv_holds_no_formula_and_markdown_no_markup() {
    let expression = "-x > 3 || s == \"=1|<b>\"";
    let csv = run(&[expression, "--csv=-"]).exits(0).stdout;
    assert!(csv.starts_with("\u{feff}case,C1: -x > 3,"), "{csv}");
    assert!(csv.contains(",-4,") && csv.lines().count() == 4, "{csv}");
    run(&[expression, "--markdown=-"]).exits(0).says(r#"| `"=1\|<b>"` |"#);
    run(&["a", "--json=-", "--csv=-"]).exits(2).says("two formats");
}
