//! `cargo mcdc suggest`.

use super::{list, untested};
use crate::project::Project;
use serde_json::json;

const SOURCE: &str = "\
pub const LIMIT: u8 = 80;
#[derive(PartialEq)]
pub enum Mode { Off, Run }
pub struct Car { pub mode: Mode, pub speed: u8 }

pub fn brake(car: &Car, wet: bool, load: i16) -> u8 {
    if car.mode == Mode::Off {
        return 0;
    }
    let heavy = load - 10;
    if wet && car.speed > LIMIT {
        return 2;
    }
    if heavy > 100 { 1 } else { 0 }
}

pub fn checked(n: u8, readings: &[u8]) -> bool {
    n > 3 && plausible(n) || !readings.is_empty() && readings[0] == 7
}

fn plausible(n: u8) -> bool {
    n % 2 == 0
}
";

fn project() -> Project {
    let project = Project::library(SOURCE);
    untested(&project, "masking");
    project
}

#[test]
fn it_gives_inputs_with_their_path() {
    let project = project();
    let expected = "\
src/lib.rs:11:8 in subject::brake: wet && car.speed > LIMIT

  C1  wet                uncovered
  C2  car.speed > LIMIT  uncovered

  C1  C2  result  car.mode   car.speed  wet
  F   -   false   Mode::Run             false
  T   F   false   Mode::Run  LIMIT      true
  T   T   true    Mode::Run  LIMIT + 1  true

  path: `car.mode != Mode::Off`

3 new vectors would close 2 gaps (masking)
";
    assert_eq!(project.mcdc(&["suggest", "src/lib.rs:11"]).exits(0).stdout, expected);
    project
        .mcdc(&["suggest", "src", "--markdown=-"])
        .says("| T | T | true | `Mode::Run` | `LIMIT + 1` | true |");
    project
        .mcdc(&["suggest", "--csv=-"])
        .says(",missing,T,true,\"car.mode = Mode::Run, wet = false, load = 111\",");

    // What feeds a call is not guessed, and what a guard leaves undefined is not filled.
    let filled = project.json(&["suggest", "src/lib.rs:18", "--fill=true"]);
    let missing = list(&filled["decisions"][0]["missing"]);
    let inputs =
        |values: &str| &missing.iter().find(|one| one["values"] == values).unwrap()["inputs"];
    let expected =
        json!({"n": "?", "plausible(n)": "true", "readings.len()": "0", "readings[0]": "-"});
    assert_eq!(inputs("TT--"), &expected);

    project.mcdc(&["suggest", "src/other.rs"]).exits(2).says("no file at `src/other.rs`");
    project.mcdc(&["suggest", "src/lib.rs:2"]).exits(2).says("no measured decision");
    project.write("src/lib.rs", format!("{SOURCE}\nconst NEW: u8 = 0;"));
    project.mcdc(&["suggest"]).exits(5);
}

#[test]
fn it_says_when_the_vectors_are_not_proved_the_fewest() {
    let function = |width: usize| {
        let tests = Vec::from_iter((0..width).map(|k| format!("(v[{k}] > 0)"))).join(" ^ ");
        format!("pub fn odd{width}(v: [u8; {width}]) -> bool {{\n    {tests}\n}}\n")
    };
    let project = Project::library(&[3, 13].map(function).concat());
    untested(&project, "masking");
    let advice = project.json(&["suggest"]);
    let proved = Vec::from_iter(list(&advice["decisions"]).iter().map(|one| &one["minimal"]));
    assert_eq!(proved, [true, false]);
    let notes = |place| project.mcdc(&["suggest", place]).stdout.matches("fewer vectors").count();
    assert_eq!(["src/lib.rs:2", "src/lib.rs:5"].map(notes), [0, 1]);
}

#[test]
fn combined_cases_serve_several_decisions() {
    let project = project();
    let expected = "\
src/lib.rs: subject::brake

  D1  car.mode == Mode::Off     line 7
  D2  wet && car.speed > LIMIT  line 11
  D3  heavy > 100               line 14

  case  car.mode   car.speed  wet    load  D1     D2     D3     from
  1     Mode::Run             false  111   false  false  true   D1 F, D2 F-, D3 T
  2     Mode::Off                          true   -      -      D1 T
  3     Mode::Run  LIMIT      true   110   false  false  false  D2 TF, D3 F
  4     Mode::Run  LIMIT + 1  true         false  true   -      D2 TT

4 cases would give 7 missing vectors (masking)
";
    let arguments = ["suggest", "src/lib.rs:7", "--combined"];
    assert_eq!(project.mcdc(&arguments).exits(0).stdout, expected);
    let filled = project.json(&[&arguments[..], &["--fill=false"]].concat());
    let first = &filled["functions"][0]["cases"][1];
    project
        .mcdc(&[&arguments[..], &["--csv=-"]].concat())
        .says(",load,D1: car.mode == Mode::Off (line 7),");
    assert_eq!(
        first,
        &json!({"inputs": {"car.mode": "Mode::Off", "car.speed": "LIMIT", "wet": "false", "load": "110"}, "outcomes": [true, null, null], "from": [{"decision": 0, "values": "T"}]})
    );
}

#[test]
fn inputs_suit_the_configuration_that_was_measured() {
    let project = Project::library(
        "pub fn f(a: bool, b: bool) -> u8 { if cfg!(test) && a { 1 } else if b { 2 } else { 3 } }",
    );
    let report = untested(&project, "masking");
    assert_eq!(report["decisions"][1]["missing"][0]["inputs"], json!({"a": "false", "b": "false"}));
}

#[test]
fn no_input_is_advised_that_cannot_affect_the_condition() {
    let project = Project::library(
        "use std::mem::size_of;
        fn level() -> u8 { std::hint::black_box(3) }
        pub fn f(text: &str, n: u8, each: &dyn Fn(&dyn Fn(u8) -> u8)) -> u8 {
            assert!(text.len() == 2);
            let mut sum = if size_of::<usize>() < 8 { 1 } else { 0 };
            let narrow = usize::BITS < 64;
            sum |= if narrow { 2 } else { 0 };
            sum |= if level() > 3 { 4 } else { 0 };
            sum |= if n > 3 && size_of::<usize>() < 8 { 8 } else { 0 };
            each(&|item| if item > 3 { 1 } else { 0 });
            sum
        }",
    );
    let report = untested(&project, "masking");
    let inputs_for_true = |decision: &serde_json::Value| {
        let mut missing = list(&decision["missing"]).iter();
        missing.find(|one| one["outcome"] == true).unwrap()["inputs"].clone()
    };
    assert_eq!(
        Vec::from_iter(list(&report["decisions"]).iter().map(inputs_for_true)),
        [
            json!({}),
            json!({}),
            json!({"level()": "4"}),
            json!({"text": "\"aa\"", "n": "4", "size_of::<usize>()": "?"}),
            json!({"text": "\"aa\"", "item": "?"}),
        ]
    );
}
