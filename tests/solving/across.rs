//! The solver against rustc: random structs with private functions, driven through the public ones.

use super::author::Author;
use super::{list, untested};
use crate::project::Project;

const MODULES: usize = 30;

/// `§` is a statement, `¿` a condition, `№` a number and `¤` a literal. `@` is the number of the
/// module, which keeps its types apart from those of the others.
const MODULE: &str = "pub mod m@ {
    use std::{fmt::{self, Write}, panic::{AssertUnwindSafe, catch_unwind}};
    #[derive(Clone)] struct Stack@<const N: usize> { cells: [u8; N], len: usize }
    impl<const N: usize> Stack@<N> {
        fn new() -> Self { Self { cells: [0; N], len: 0 } }
        fn size(&self) -> usize { self.len }
        fn add(&mut self, a: u8) -> Result<u8, ()> {
            if self.len == N { return Err(()); }
            if self.len < N { self.cells[self.len] = a; self.len += 1; Ok(a) } else { Err(()) }
        }
        fn empty(&mut self) { self.len = 0 }
    }
    impl<const N: usize> std::ops::Deref for Stack@<N> {
        type Target = [u8];
        fn deref(&self) -> &[u8] { &self.cells[..self.len] }
    }
    impl<const N: usize> Write for Stack@<N> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if self.len + text.len() > N ¡ { return Err(fmt::Error); }
            self.len += text.len();
            Ok(())
        }
    }
    fn measure(all: &[u8]) -> u8 { if all.len() > ¤ { 1 } else { 0 } }
    #[derive(Clone, Copy, PartialEq)] enum Phase@ { Idle, Busy, Done }
    struct Filler@<'a> { stack: &'a mut Stack@<2> }
    impl Drop for Filler@<'_> { fn drop(&mut self) { let _ = self.stack.add(1); } }
    trait Sink@ { fn put@(&mut self, a: u8) -> Result<u8, ()>; }
    impl Sink@ for u8 { fn put@(&mut self, a: u8) -> Result<u8, ()> { ¶ } }
    fn send<S: Sink@>(sink: &mut S, a: u8) -> Result<u8, ()> { sink.put@(a)?; Ok(a) }
    fn set(place: &mut u8, a: u8) -> bool { if a > ¤ { return false; } *place = a; true }
    #[derive(Clone)] pub struct Subject@ { at: u8, on: bool, all: Vec<u8>, stack: Stack@<2>,
        phase: Phase@, job: Option<u8>, next: Option<Phase@>, rank: u8 }
    impl Subject@ {
        pub fn new() -> Self { Self { at: ¤, on: false, all: Vec::new(), stack: Stack@::new(),
            phase: Phase@::Idle, job: None, next: None, rank: 0 } }
        fn is_ready(&self, a: u8) -> bool { a < ¤ || self.on }
";
const BODY: &str = "§ ‡ § if ¿ { § } ‡ § Ok(№)";
/// These set and test fields that tend to go together.
const TRANSITIONS: &[&str] = &[
    "if a == ¤ { self.phase = Phase@::Busy; self.job = Some(a); }",
    "if a == ¤ { self.job = None; self.phase = Phase@::Idle; }",
    "if a == ¤ { self.job = Some(a); assert!(¿); self.phase = Phase@::Busy; }",
    "if self.job.is_some() { self.phase = Phase@::Busy; }",
    "if self.phase == Phase@::Idle { self.job = None; }",
    "if a == ¤ { self.rank = 2; self.next = Some(Phase@::Done); }",
    "if a == ¤ { self.next = None; self.rank = ¤; }",
    "if let Some(next) = self.next { self.phase = next; if self.rank == ¤ { x = 2; } }",
    "if self.phase == Phase@::Busy { x = self.job.ok_or(())?; }",
    "if self.job.is_none() { if let Phase@::Busy = self.phase { x = 0; } }",
    "if self.phase == Phase@::Done { if self.on { x = 0; } }",
    "",
    "†",
];
const STATEMENTS: &[&str] = &[
    "self.at = ¤;",
    "self.at = № % 3;",
    "self.at = №.min(¤);",
    "if self.at < ¤ { self.at += 1; }",
    "self.on = ¿;",
    "self.all.clear();",
    "self.all.push(№);",
    "self.all.pop().ok_or(())?;",
    "self.all.truncate(¤);",
    "self.stack.empty();",
    "self.stack.add(№)?;",
    "{ let _filler = Filler@ { stack: &mut self.stack }; }",
    "send(&mut 0u8, №)?;",
    "{ let to = №; set(&mut x, to); }",
    "x = №;",
    "if ¿ { return Err(()); }",
    "if ¿ { return Ok(¤); }",
    "assert!(¿);",
    "x = self.callee(№)?;",
    "self.callee(¤)?;",
    "if ¿ { self.callee(№)?; }",
    "let _ = self.callee(a);",
    "x = measure(&self.stack);",
    "{ let part = self.all.get_mut(..¤).ok_or(())?; part.reverse(); x = measure(part); }",
    "x = measure(self.all.get(¤..=№ as usize).ok_or(())?);",
    "{ let mut parts = self.stack.split(|it| *it == a); parts.next().ok_or(())?; parts.next().ok_or(())?; }",
    "{ let mut text: Stack@<¬> = Stack@::new(); let n = a.wrapping_mul(60); \
        write!(text, \"{n}\").map_err(|_| ())?; write!(text, \"{:b}\", n).map_err(|_| ())?; }",
    "(№ as usize).checked_add(self.all.len() & 3).ok_or(())?;",
    "‡",
    "†",
    // These nest.
    "if ¿ { § } else { § }",
    "for _ in 0..a { § § }",
    "loop { § break; }",
    "let _ = catch_unwind(AssertUnwindSafe(|| -> Result<u8, ()> { § § Ok(0) }));",
];
/// Each of these ends many proofs, so they are rare.
const HAZARDS: &[&str] = &[
    "self.at = self.at.wrapping_sub(1);",
    "self.at += 1; assert!(¿); self.at = 0;",
    "set(&mut self.at, a);",
    "{ let pointer = Self::callee; pointer(self, a)?; }",
    "if a > 0 { Self::itself(self, a - 1)?; }",
    "*self = Self { at: №, ..self.clone() };",
    "std::mem::swap(self, &mut Self::new());",
    "if a == ¤ { self.phase = Phase@::Busy; assert!(¿); self.job = Some(a); }",
    "if a == ¤ { self.phase = Phase@::Busy; self.job = Some(1 / x); }",
    "if a == ¤ { self.job.take(); }",
    "if a == ¤ { *self = Self { job: None, ..self.clone() }; }",
    "if a == ¤ { self.job = Some(1); let mut go = || self.phase = Phase@::Busy; self.job = None; go(); }",
    "self.all.retain(|it| *it != a);",
];
const CONDITIONS: &[&str] = &[
    "(a > ¤)",
    "(a == ¤)",
    "(x < ¤)",
    "(№ != №)",
    "(self.at > ¤)",
    "(self.at == ¤)",
    "self.on",
    "self.job.is_some()",
    "(self.phase == Phase@::Busy)",
    "self.is_ready(№)",
    "self.all.is_empty()",
    "(self.all.len() > ¤)",
    "(self.stack.size() > ¤)",
    "(a < ¤ && self.at <= ¤)",
];

fn choices(letter: char, is_simple: bool) -> &'static [&'static str] {
    match letter {
        '§' if is_simple => &STATEMENTS[..STATEMENTS.len() - 4],
        '§' => STATEMENTS,
        '†' => HAZARDS,
        '‡' => TRANSITIONS,
        '¡' => &["", "", "|| self.len == ¤"],
        '¬' => &["2", "10", "32"],
        '¿' => CONDITIONS,
        '№' => &["a", "x", "self.at", "¤u8", "(a & 1)"],
        '¶' => &["Ok(a)", "if a > ¤ { Err(()) } else { Ok(a) }"],
        '¤' => &["0", "1", "2", "3"],
        _ => &[],
    }
}

fn module(author: &mut Author, number: usize) -> String {
    let mut source = author.expand(MODULE);
    for (visibility, name, callee) in [
        ("", "inner", "last"),
        ("", "middle", "inner"),
        ("pub", "first", "middle"),
        ("pub", "second", author.pick(&["middle", "inner", "last"])),
    ] {
        let body = author.expand(BODY).replace("callee", callee).replace("itself", name);
        let head = format!("{visibility} fn {name}(&mut self, a: u8) -> Result<u8, ()>");
        source += &format!("{head} {{ let mut x = 1u8; {body} }}\n");
    }
    source += &author.expand(
        "fn last(&mut self, a: u8) -> Result<u8, ()> { let x = a; if ¿ { Err(()) } else { Ok(№) } } } }
        #[test] fn every_short_sequence@() {
            std::panic::set_hook(Box::new(|_| ()));
            for mut steps in 0..10u32.pow(4) {
                let mut it = m@::Subject@::new();
                while steps > 0 {
                    let (is_first, a) = (steps % 2 == 0, (steps / 2 % 5) as u8);
                    let step = || if is_first { it.first(a) } else { it.second(a) };
                    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(step));
                    steps /= 10;
                }
            }
        }\n",
    );
    source.replace('@', &number.to_string())
}

#[test]
fn nothing_that_public_calls_reach_is_ruled_out() {
    let mut author = Author::new(choices);
    let modules = String::from_iter((0..MODULES).map(|number| module(&mut author, number)));
    let source = format!("#![allow(warnings)]\n{modules}");
    let project = Project::library(&source);
    let manifest = project.read("Cargo.toml");
    project.write("Cargo.toml", manifest + "[profile.dev]\noverflow-checks = false\n");
    let (claims, truths) = (untested(&project, "masking"), project.json(&["test", "--lib"]));
    let mut reasons = Vec::new();
    for (claim, truth) in list(&claims["decisions"]).iter().zip(list(&truths["decisions"])) {
        for (claimed, found) in list(&claim["conditions"]).iter().zip(list(&truth["conditions"])) {
            let Some(reason) = claimed["reason"].as_str() else { continue };
            assert_ne!(found["status"], "covered", "line {}: {reason}\n{source}", claim["line"]);
            reasons.push(reason);
        }
    }
    for kind in [
        "given what",
        "every call",
        "every write",
        "no implementation",
        "` while `",
        "whatever fits",
    ] {
        assert!(reasons.iter().any(|it| it.contains(kind)), "no proof has `{kind}`");
    }
}

#[test]
fn generate_keeps_to_what_a_proof_assumes_and_a_person_need_not() {
    let source = "fn share(total: u8, parts: u8) -> u8 {
            if parts == 0 { return 0; }
            if total.reverse_bits() == 3 { 1 } else { 2 }
        }
        pub fn third(total: u8) -> u8 { share(total % 2, 3) }
        #[test] fn by_hand() { assert_eq!(third(0), 2); }";
    let project = Project::library(source);
    let statuses = || {
        let report = project.json(&["test", "--lib"]);
        Vec::from_iter(
            list(&report["decisions"]).iter().map(|it| it["conditions"][0]["status"].clone()),
        )
    };
    assert_eq!(statuses(), ["infeasible", "uncovered"]);
    project.mcdc(&["generate", "--calls=2000", "-j1"]);
    project.mcdc(&["accept", "--all"]).exits(0);
    assert_eq!(statuses(), ["infeasible", "covered"]);
    let direct = "#[test] fn direct() { assert_eq!(share(1, 0), 0); }";
    project.write("src/lib.rs", project.read("src/lib.rs") + direct);
    assert_eq!(statuses(), ["covered", "covered"]);
}
