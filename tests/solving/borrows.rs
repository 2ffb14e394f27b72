//! The solver against rustc: random functions that slice, reborrow and lend, run on every input.
//!
//! The solver does not follow pointers, so it may miss a proof here. It must never make a false one.

use super::author::Author;
use super::{each, list, untested};
use crate::project::Project;
use std::fmt::Write;

const FUNCTIONS: usize = 150;

const HELPERS: &str = "#![allow(warnings)]
struct Device(*mut u8);
impl Device { fn poll(&self, to: u8) { unsafe { *self.0 = to } } }
struct Guard<'a>(&'a Device, u8);
impl Drop for Guard<'_> { fn drop(&mut self) { self.0.poll(self.1) } }
fn attach(to: &mut u8) -> Device { Device(to) }
fn attach_first(to: &mut [u8]) -> Device { Device(to.as_mut_ptr()) }
fn set(place: &mut u8, to: u8) { *place = to }
fn advance(slice: &mut &[u8], by: u8) { *slice = &slice[usize::from(by).min(slice.len())..] }
";

const OPENING: &str = "let (mut x, mut spare, mut pair, mut buffer) = (#u8, 0u8, (#u8, #u8), [#u8; 2]); \
    let mut device = attach(&mut spare); let mut rest = L;";

/// `N` is a number, `P` a place that holds one, `L` a slice, `C` a condition, `Z` a statement and
/// `#` a literal.
const STATEMENTS: &[&str] = &[
    "P = N;",
    "P = #;",
    "P ^= N;",
    "{ let to = N; set(&mut P, to); }",
    "{ let to = N; let first = &mut P; let second = &mut *first; *second = to; }",
    "{ let to = N; let first = &mut P; set(first, to); }",
    "{ let to = N; let (ref mut first, _) = pair; *first = to; }",
    "{ let to = N; if let [first, ..] = &mut buffer[..] { *first = to; } }",
    "{ let mut write = || P = a; write(); }",
    "std::mem::swap(&mut x, &mut pair.1);",
    "buffer.fill(a);",
    "device = attach(&mut P);",
    "device = attach(&mut x); x = #;",
    "device = attach(&mut pair.0); pair.0 = #;",
    "device = attach_first(&mut buffer); assert!(buffer[0] < 2);",
    "device.poll(N);",
    "device.poll(b);",
    "{ let _guard = Guard(&device, b); P = #; }",
    "rest = L;",
    "rest = &rest[usize::from(a).min(rest.len())..];",
    "if let [_, tail @ ..] = rest { rest = tail; }",
    "{ let by = N; advance(&mut rest, by); }",
    "{ let by_reference = &mut rest; *by_reference = &frame[usize::from(b)..]; }",
    "if C { return false; }",
    "assert!(C);",
    "if C { Z }",
    "for _ in 0..b { Z Z }",
];
const SLICES: &[&str] = &[
    "frame.as_slice()",
    "&frame[..]",
    "&frame[usize::from(b)..]",
    "frame as &[u8]",
    "{ let whole: &[u8] = frame; whole }",
    "if a > 1 { frame } else { &frame[1..] }",
    "if a > 0 { frame } else { return true; &frame[1..] }",
    "match b { 0 => &[1u8, 2], _ => frame.as_slice() }",
];
const CONDITIONS: &[&str] = &[
    "(x == #)",
    "(x > #)",
    "(pair.0 == #)",
    "(pair.1 < #)",
    "(P != N)",
    "(buffer[0] > #)",
    "(a > #)",
    "rest.is_empty()",
    "(rest.len() == 4)",
    "(rest.len() > #)",
    "(frame.len() > #)",
];

fn choices(letter: char, is_simple: bool) -> &'static [&'static str] {
    match letter {
        'N' if is_simple => &["a", "b"],
        'N' => &["x", "pair.0", "#", "(rest.len() as u8)"],
        'P' => &["x", "x", "pair.0", "pair.1", "buffer[0]"],
        'L' => SLICES,
        'C' => CONDITIONS,
        'Z' if is_simple => &STATEMENTS[..STATEMENTS.len() - 2],
        'Z' => STATEMENTS,
        '#' => &["0", "1", "2", "3"],
        _ => &[],
    }
}

fn source() -> String {
    let (mut author, mut source) = (Author::new(choices), HELPERS.to_owned());
    for k in 0..FUNCTIONS {
        let body = author.expand(&format!("{OPENING} Z Z Z Z Z if C {{ Z }} C && C"));
        writeln!(source, "pub fn d{k}(a: u8, b: u8, frame: &[u8; 4]) -> bool {{ {body} }}")
            .unwrap();
    }
    let all = Vec::from_iter((0..FUNCTIONS).map(|k| format!("d{k}"))).join(", ");
    source
        + &format!(
            "#[test]
            fn every_input() {{
                std::panic::set_hook(Box::new(|_| ()));
                for function in [{all}] {{
                    for n in 0..25 {{
                        let _ = std::panic::catch_unwind(|| function(n % 5, n / 5, &[0, 1, 2, 3]));
                    }}
                }}
            }}\n"
        )
}

#[test]
fn nothing_that_a_run_covers_is_infeasible() {
    let source = source();
    let project = Project::library(&source);
    let claims = untested(&project, "masking");
    let truths = project.json(&["test", "--lib"]);
    let (mut proofs, mut covered) = (0, 0);
    for (claim, truth) in list(&claims["decisions"]).iter().zip(list(&truths["decisions"])) {
        let line = source.lines().nth(claim["line"].as_u64().unwrap() as usize - 1).unwrap();
        let [claimed, found] = [claim, truth].map(|one| each(one, "conditions", "status"));
        for verdicts in claimed.into_iter().zip(found) {
            assert_ne!(verdicts, ("infeasible", "covered"), "{}\n{line}", claim["text"]);
            proofs += usize::from(verdicts.0 == "infeasible");
            covered += usize::from(verdicts.1 == "covered");
        }
    }
    assert!(proofs > 40 && covered > 40, "{proofs} are infeasible and {covered} covered");
}
