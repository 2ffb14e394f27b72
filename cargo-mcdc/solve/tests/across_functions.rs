//! What is proved across functions, and each thing that must end such a proof.

use mcdc_coverage::Coverage;
use mcdc_decisions::sample;
use mcdc_logic::Criterion;
use mcdc_solve::AdviceTable;
use mcdc_system::paths::canonical;

/// The reason for each infeasible condition of a crate that no test has run.
fn proofs(source: &str) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let file = canonical(directory.path()).unwrap().join("lib.rs");
    std::fs::write(&file, source).unwrap();
    let coverage =
        Coverage::new(sample::evidence(&file), Criterion::Masking, &Default::default()).unwrap();
    let advice = AdviceTable::for_every_gap(&coverage);
    assert_eq!(advice.warnings().next(), None);
    coverage.decisions.iter().flat_map(|it| advice.of(it).infeasible.values()).cloned().collect()
}

/// Checks that `source` has these proofs, and none after any one of the `edits`. An edit replaces
/// its first text with its second, or else adds a line at `//MORE`.
fn check(source: &str, expected: &[&str], edits: &[&str]) {
    assert_eq!(proofs(source), expected);
    let mut unsound = Vec::new();
    for edit in edits {
        let (old, new) = edit.split_once(" ~> ").unwrap_or(("//MORE", edit));
        assert!(source.contains(old), "{edit}");
        let left = proofs(&source.replacen(old, new, 1));
        unsound.extend(left.first().map(|proof| format!("{edit}: {proof}")));
    }
    assert_eq!(unsound, [""; 0]);
}

#[test]
fn what_every_caller_has_checked_is_known() {
    let source = "fn share(total: u32, parts: u32) -> u32 { if parts == 0 { 0 } else { total / parts } }
        fn split(total: u32, count: u32) -> u32 { share(total, count) }
        pub fn mean(total: u32, count: u32) -> u32 { if count > 0 { split(total, count) } else { 0 } }
        pub fn half(total: u32) -> u32 { share(total, 2) }
        #[test] fn by_attribute() { share(1, 0); }
        #[cfg(test)] mod tests { fn by_module() { super::share(1, 0); } }
        //MORE";
    let proof = "`parts == 0` is always false, \
        given that every call comes from `mean` (lib.rs:3) and `half` (lib.rs:4)";
    let edits = [
        "fn share ~> pub fn share",
        "fn split ~> pub fn split",
        "fn share ~> #[unsafe(no_mangle)] fn share",
        "fn share ~> #[cfg_attr(windows, unsafe(export_name = \"s\"))] fn share",
        "share(total, 2) ~> share(total, total.wrapping_add(1))",
        "share(total, 2) ~> share(total, total | 1) + share(1, (total | 1) + 1)",
        "{ share(total, count) } ~> { share(total, count) + split(total, count - 1) }",
        "{ split(total, count) } ~> { let count = total; split(total, count) }",
        "pub fn get() -> fn(u32, u32) -> u32 { share }",
        "pub static TABLE: [fn(u32, u32) -> u32; 1] = [share];",
        "pub static CLOSURE: fn(u32) -> u32 = |n| share(1, n);",
        "pub fn later() -> impl Fn(u32) -> u32 { |n| share(1, n) }",
        "pub fn looping(mut n: u32) { if n > 0 { loop { share(1, n); n -= 1; } } }",
        "pub fn checked(n: u32) { debug_assert!(n > 0); share(1, n); }",
        "pub fn shown(n: u32) { println!(\"{}\", share(1, n)); }",
        "use share as part; pub fn raw(n: u32) -> u32 { part(1, n) }",
        "pub mod child { pub fn raw(n: u32) -> u32 { super::share(1, n) } }",
        "#[cfg(target_os = \"none\")] pub fn raw(n: u32) -> u32 { share(1, n) }",
        "#[cfg(target_os = \"none\")] mod unread;",
        "macro_rules! call { ($n:expr) => { share(1, $n) } } pub fn raw(n: u32) -> u32 { call!(n) }",
        "other::items!();",
        "#[other::attribute] pub fn rewritten() {}",
        "#[derive(other::Anything)] pub struct Derived;",
        "#[derive(serde::Serialize)] pub struct S { #[serde(serialize_with = \"share\")] n: u32 }",
        "pub fn poked() -> u32 { let n = 1; unsafe { poke(&raw const n) }; share(1, n) }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_method_has_the_callers_whose_receivers_may_be_of_its_type() {
    let source = "pub struct Gauge;
        impl Gauge { fn push(&self, n: u8) { if n > 9 {} } }
        pub fn small(gauge: &Gauge, all: &mut Vec<u8>) { Gauge::push(gauge, 1); all.push(10); }
        //MORE";
    let proof = "`n > 9` is always false, given that every call comes from `small` (lib.rs:3)";
    let edits = [
        "pub fn large(gauge: &Gauge) { gauge.push(10) }",
        "pub fn boxed(gauge: Box<Gauge>) { gauge.push(10) }",
        "pub fn qualified() { <Gauge>::push(&Gauge, 10) }",
        "pub fn each(all: &[u8]) { all.iter().for_each(|&n| Gauge.push(n)) }",
        "pub struct Outer(Gauge); impl std::ops::Deref for Outer { type Target = Gauge; \
            fn deref(&self) -> &Gauge { &self.0 } } pub fn through(it: Outer) { it.push(10) }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_function_that_only_tests_call_gets_no_proof() {
    check("fn f(n: u8) { if n > 3 {} } #[test] fn t() { f(1) }", &[], &[]);
}

#[test]
fn a_bound_that_every_write_keeps_is_known() {
    let source = "#[derive(Clone, Debug, Default)] pub struct Ring { at: usize, cells: [u8; 4] }
        impl Ring {
            pub fn put(&mut self, byte: u8) {
                if self.at >= 4 { return; }
                self.cells[self.at] = byte;
                self.at = (self.at + 1) % 4;
            }
        }
        #[test] fn t() { Ring::default().at = 9; }
        //MORE";
    let proof = "`self.at >= 4` is always false, \
        given that every write keeps `Ring::at` at most 3 (lib.rs:1 and 6)";
    let edits = [
        "{ at: ~> { pub at:",
        "Clone, ~> serde::Deserialize,",
        "pub struct ~> #[repr(C)] pub struct",
        ", Default ~> ",
        "#[derive ~> use other::Default; #[derive",
        "self.at = (self.at + 1) % 4; ~> self.at += 1; may_panic(); self.at %= 4;",
        "pub fn back(ring: &mut Ring) { ring.at -= 1 }",
        "pub fn far(ring: &mut Ring) { ring.at = 4 }",
        "pub fn skip(ring: Ring) -> Ring { Ring { at: ring.at + 4, ..ring } }",
        "pub fn new(at: usize) -> Ring { Ring { at, cells: [0; 4] } }",
        "pub const FAR: Ring = Ring { at: 2 + 2, cells: [0; 4] };",
        "pub fn at(ring: &mut Ring) -> &mut usize { &mut (ring.at) }",
        "pub fn copy(ring: &mut Ring, n: usize) { ring.at.clone_from(&n) }",
        "pub fn bind(Ring { at, .. }: &mut Ring) { *at = 7 }",
        "pub fn bind(ring: &mut Ring) { let ref mut at = ring.at; *at = 7 }",
        "pub fn both(ring: &mut Ring, n: usize) { (ring.at, _) = (n, n) }",
        "pub fn boxed(mut ring: Box<Ring>, n: usize) { ring.at = n }",
        "pub fn each(rings: &mut [Ring], n: usize) { rings[0].at = n }",
        "pub fn later(ring: &mut Ring) -> impl FnMut(usize) { |n| ring.at = n }",
        "pub struct Guard<'a>(&'a mut Ring); impl Drop for Guard<'_> { fn drop(&mut self) { self.0.at += 1 } }",
        "pub mod child { pub fn seek(ring: &mut super::Ring, n: usize) { ring.at = n } }",
        "#[cfg(windows)] pub fn seek(ring: &mut Ring, n: usize) { ring.at = n }",
        "macro_rules! set { ($p:expr) => { $p = 9 } } pub fn seek(ring: &mut Ring) { set!(ring.at) }",
        "pub fn any(bytes: [u8; 16]) -> Ring { unsafe { std::mem::transmute(bytes) } }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn callees_and_lengths_are_followed() {
    let source = "pub struct Sender { out: Vec<u8> }
        impl Sender {
            pub fn push(&mut self, byte: u8) -> Result<(), ()> {
                if self.out.len() >= 2 { return Err(()); }
                self.out.push(byte);
                Ok(())
            }
            pub fn flush(&mut self) { self.out.clear(); }
            pub fn restart(&mut self) -> Result<(), ()> { self.flush(); self.push(1)?; Ok(()) }
        }
        //MORE";
    let proof =
        "`self.push(1)` never fails, given what `push` (lib.rs:3) and `flush` (lib.rs:8) do";
    let edits = [
        "self.out.clear(); ~> self.out.truncate(2);",
        "self.out.clear(); ~> self.out.truncate(1); self.out.push(1);",
        "self.out.clear(); ~> for _ in 0..self.out[0] { return; } self.out.clear();",
        "self.out.clear(); ~> other::may_return!(); self.out.clear();",
        "self.out.clear(); ~> let _ = || self.out.clear();",
        "self.out.clear(); ~> #[cfg(unix)] self.out.clear();",
        "self.out.clear(); ~> debug_assert!({ self.out.clear(); true });",
        "self.out.clear(); ~> self.out.clear(); let _guard = Refill(&mut self.out);",
        "self.out.clear(); ~> self.out.clear(); other::fill(self);",
        "pub fn flush ~> #[cfg(unix)] pub fn flush",
        "pub fn flush ~> pub async fn flush",
        "self.flush(); ~> let _ = catch_unwind(|| { may_panic(); self.flush() });",
        "self.flush(); ~> self.flush(); let _ = self.restart();",
        "Ok(()) ~> other::may_fail()",
        "pub trait Flush { fn flush(self); } impl Flush for &mut Sender { fn flush(self) {} }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn the_lengths_of_other_collections_are_followed() {
    let source = "use std::collections::{HashSet, VecDeque};
        pub fn queue(all: &mut VecDeque<u8>) -> Option<u8> { all.push_back(1); Some(all.pop_front()?) }
        pub fn set(all: &mut HashSet<u8>) { all.clear(); all.insert(1); if all.is_empty() {} }
        pub fn twice(all: &mut HashSet<u8>, n: u8) { all.clear(); all.insert(1); all.insert(n); if all.len() == 2 {} }
        pub fn text(letter: char) { let mut text = String::new(); text.push(letter); if text.len() == 1 {} }";
    let expected = [
        "`all.pop_front()` never fails, given the code above it",
        "`all.is_empty()` is always false, given the code above it",
    ];
    check(source, &expected, &[]);
}

#[test]
fn a_private_trait_has_only_the_implementations_in_sight() {
    let source = "trait Sink { fn put(&mut self, byte: u8) -> Result<(), ()>; }
        struct Null;
        impl Sink for Null { fn put(&mut self, _: u8) -> Result<(), ()> { Ok(()) } }
        fn send<S: Sink>(sink: &mut S) -> Result<(), ()> { sink.put(1)?; Ok(()) }
        //MORE";
    let proof = "`sink.put(1)` never fails, given that no implementation of `put` fails (lib.rs:3)";
    let edits = [
        "trait Sink ~> pub trait Sink",
        "impl Sink for u8 { fn put(&mut self, _: u8) -> Result<(), ()> { Err(()) } }",
        "use Sink as Out; impl Out for u8 { fn put(&mut self, _: u8) -> Result<(), ()> { Err(()) } }",
        "#[cfg(windows)] impl Sink for u8 { fn put(&mut self, _: u8) -> Result<(), ()> { Err(()) } }",
        "macro_rules! sink { () => { impl Sink for u8 { fn put(&mut self, _: u8) -> Result<(), ()> { Err(()) } } } } sink!();",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_method_of_another_trait_may_come_first() {
    let source = "trait Tail { fn last(&self) -> Option<u8>; }
        pub struct Bytes;
        impl Tail for Bytes { fn last(&self) -> Option<u8> { Some(0) } }
        fn tail(all: Bytes) -> Option<u8> { Some(all.last()?) }
        //MORE";
    let proof = "`all.last()` never fails, given that no implementation of `last` fails (lib.rs:3)";
    let edits = [
        "impl Iterator for Bytes { type Item = u8; fn next(&mut self) -> Option<u8> { None } }",
        "all: Bytes ~> all: impl Tail + Iterator<Item = u8>",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn the_right_side_of_a_compound_assignment_may_run_first() {
    let callee = "pub struct Counts { all: Vec<u32> }
        impl Counts {
            fn grow(&mut self, at: usize) -> u32 { if at >= self.all.len() { self.all.resize(at + 1, 0); } 1 }
            pub fn count(&mut self, at: usize) { self.all[at] += self.grow(at); }
        }";
    let state = "pub struct Pool { costs: [u32; 4], is_busy: bool }
        impl Pool {
            fn take(&mut self) -> usize { self.is_busy = true; 0 }
            fn cost(&self) -> u32 { if self.is_busy { 2 } else { 1 } }
            pub fn charge(&mut self) { self.costs[self.take()] += self.cost(); }
        }";
    let local =
        "pub fn f(all: &mut [u8; 4], at: usize) { all[at] += if at > 3 { return } else { 1 }; }";
    for source in [callee, state, local] {
        check(source, &[], &[]);
    }
}

#[test]
fn a_named_argument_assigns_nothing() {
    let source = r#"fn unit(n: u8) -> &'static str { if n == 0 { "none" } else { "some" } }
        pub fn show(n: u8, out: &mut String) { write!(out, "{n} {s}", n = n | 1, s = unit(n | 1)); }"#;
    let proof = "`n == 0` is always false, given that every call comes from `show` (lib.rs:2)";
    let edits = [
        "unit(n | 1) ~> unit(n)",
        r#"write!(out, "{n} {s}", n = n | 1, s = unit(n | 1)) ~> print!(concat!("{n}", "{s}"), n = 1, s = unit(n))"#,
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_field_may_be_bounded_by_a_const_parameter() {
    let source = "pub struct Stack<const N: usize> { len: usize }
        impl<const N: usize> Stack<N> {
            pub fn new() -> Self { Self { len: 0 } }
            pub fn push(&mut self) { if self.len < N { self.len += 1 } }
            pub fn is_broken(&self) -> u8 { if self.len > N { 1 } else { 0 } }
            //MORE
        }";
    let proof = "`self.len > N` is always false, given that every write keeps `Stack::len` \
        at most its `const` parameter (lib.rs:3 and 4)";
    let edits = [
        "len: 0 ~> len: 1",
        "self.len < N ~> self.len <= N",
        "pub fn resized<const M: usize>(self) -> Stack<M> { Stack { len: self.len } }",
        "pub fn copy_to<const M: usize>(&self, to: &mut Stack<M>) { to.len = self.len }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_name_means_what_it_does_in_each_call() {
    let generic = "fn size<const N: usize>() -> usize { N }
        pub fn f<const A: usize, const B: usize>() { if size::<A>() == size::<B>() {} }";
    let pattern = "mod a { use one::LIMIT; pub fn is(n: u8) -> bool { matches!(n, LIMIT) } }
        use two::LIMIT; pub fn f(n: u8) { if matches!(n, LIMIT) { if a::is(n) {} } }";
    let cell = "fn bump(n: &std::cell::Cell<u8>) -> u8 { n.set(n.get() + 1); n.get() }
        pub fn f(n: &std::cell::Cell<u8>) { if bump(n) == bump(n) {} }";
    let narrow = "fn wide(n: u32) -> usize { n as usize } pub fn f(n: u32) { if n > 0 { if wide(n) == 0 {} } }";
    for source in [generic, pattern, cell, narrow] {
        check(source, &[], &[]);
    }
}

#[test]
fn a_relation_that_every_write_keeps_is_known() {
    let source = "#[derive(Clone, Copy, Default, PartialEq)] enum Phase { #[default] Idle, Busy }
        #[derive(Clone, Default)] pub struct Link { phase: Phase, job: Option<u8>, log: Vec<u8> }
        impl Link {
            pub fn start(&mut self, n: u8) { self.phase = Phase::Busy; self.job = Some(n); }
            pub fn stop(&mut self) { self.phase = Phase::Idle; may_panic(); self.job = None; }
            pub fn poll(&self) -> Option<u8> { if self.phase == Phase::Idle { return None; } Some(self.job?) }
        }
        #[test] fn t() { Link::default().phase = Phase::Busy; }
        //MORE";
    let proof = "`self.job` never fails, given that every write keeps `Link::job` at `Some` \
        while `phase` is `Busy` (lib.rs:2, 4 and 5)";
    let edits = [
        "{ phase: ~> { pub phase:",
        " job: ~>  pub job:",
        "#[default] Idle, Busy ~> Idle, #[default] Busy",
        "Default, PartialEq)] enum Phase { #[default] Idle, Busy } ~> PartialEq)] enum Phase { Idle, Busy } \
            impl Default for Phase { fn default() -> Self { Self::Busy } }",
        "#[derive(Clone, Copy, Default, ~> impl Clone for Phase { fn clone(&self) -> Self { Self::Busy } } #[derive(Default,",
        "Clone, Default)] pub ~> Default, serde::Deserialize)] pub",
        "pub struct ~> #[repr(C)] pub struct",
        // Something can run, or panic, between the two writes.
        "Busy; self.job ~> Busy; may_panic(); self.job",
        "Some(n); ~> Some(n + 1);",
        "Some(n); ~> Some(self.log[0]);",
        "Some(n); ~> Some(wrap(n));",
        "Some(n); ~> Some(other::pick!(n));",
        "Busy; self.job ~> Busy; self.log = other::LOG; self.job",
        "Phase::Busy; ~> (Phase::Busy, Guard).0;",
        "Phase::Busy; ~> { let _guard = Guard; Phase::Busy };",
        "Busy; self.job ~> Busy; #[cfg(unix)] self.job",
        "impl Drop for Phase { fn drop(&mut self) { panic!() } }",
        "pub fn two(a: &mut Link, b: &mut Link) { a.phase = Phase::Busy; b.job = Some(1); }",
        "pub fn copy(mut a: Link, to: &mut (Link,)) { a.phase = Phase::Busy; to.0 = a.clone(); a.job = Some(1); }",
        // Another write breaks it.
        "pub fn drop_job(it: &mut Link) { it.job = None }",
        "pub fn take(it: &mut Link) { it.job.take(); }",
        "pub fn swap(a: &mut Link, b: &mut Link) { std::mem::swap(&mut a.job, &mut b.job) }",
        "pub fn bind(it: &mut Link) { match it.job { ref mut job => *job = None } }",
        "pub fn bind(Link { job, .. }: &mut Link) { *job = None }",
        "pub fn update(it: Link) -> Link { Link { job: None, ..it } }",
        "pub const BUSY: Link = Link { phase: Phase::Busy, job: None, log: Vec::new() };",
        "pub fn later(it: &mut Link) -> impl FnMut() { it.job = Some(1); || it.phase = Phase::Busy }",
        "pub fn looping(it: &mut Link) { it.job = Some(1); loop { it.phase = Phase::Busy; it.stop(); } }",
        "pub fn again(it: &mut Link) { it.job = Some(1); again(it); it.phase = Phase::Busy; }",
        "pub fn pointer(it: &mut Link, f: fn(&mut Link)) { it.job = Some(1); f(it); it.phase = Phase::Busy; }",
        "impl Phase { fn min(&mut self) { *self = Self::Busy } } pub fn by(it: &mut Link) { it.phase.min() }",
        "trait Set { fn is_some(&mut self); } pub fn by(it: &mut Link) { it.job.is_some() }",
        "impl std::ops::AddAssign<u8> for Phase { fn add_assign(&mut self, _: u8) { *self = Self::Busy } } \
            pub fn by(it: &mut Link) { it.phase += 1 }",
        "pub fn by_index(it: &mut Link) { it.phase[0] = 1 }",
        "pub fn by_write(it: &mut Link) { write!(it.phase, \"busy\"); }",
        "impl Drop for Link { fn drop(&mut self) { self.job = None; self.poll(); } }",
        "#[cfg(windows)] pub fn busy(it: &mut Link) { it.phase = Phase::Busy }",
        "macro_rules! set { ($p:expr) => { $p = None } } pub fn by(it: &mut Link) { set!(it.job) }",
        "pub fn any(bytes: [u8; 32]) -> Link { unsafe { std::mem::transmute(bytes) } }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_field_has_only_the_variants_and_the_constants_that_are_written() {
    let variants = "enum Phase { Idle, Busy, Gone }
        pub struct Link { phase: Phase }
        pub fn new() -> Link { Link { phase: Phase::Idle } }
        pub fn start(it: &mut Link) { it.phase = Phase::Busy }
        pub fn is_gone(it: &Link) -> u8 { if let Phase::Gone = it.phase { 1 } else { 0 } }
        //MORE";
    let proof = "`let Phase::Gone = it.phase` never matches, \
        given that every write keeps `Link::phase` from being `Gone` (lib.rs:3 and 4)";
    check(variants, &[proof], &["pub fn set(it: &mut Link, to: Phase) { it.phase = to }"]);

    let constants = "pub struct Frame { is_long: bool, size: u8 }
        fn size() -> u8 { 9 }
        pub fn short() -> Frame { Frame { is_long: false, size: 4 } }
        pub fn grow(it: &mut Frame) { it.size = size(); it.is_long = true; }
        pub fn check(it: &Frame) { if it.is_long { if it.size < 9 {} } }";
    let proof = "`it.size < 9` is always false, \
        given that every write keeps `Frame::size` at `9` while `is_long` is `true` (lib.rs:3 and 4)";
    check(
        constants,
        &[proof],
        &["it.size = size(); it.is_long = true; ~> it.is_long = true; it.size = size();"],
    );
}

const BUFFER: &str = "use std::fmt::{self, Write};
    pub struct Text<const N: usize> { bytes: [u8; N], len: usize }
    impl<const N: usize> Text<N> { pub fn new() -> Self { Self { bytes: [0; N], len: 0 } } }
    impl<const N: usize> Write for Text<N> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if self.len + text.len() > N { return Err(fmt::Error); }
            self.len += text.len();
            Ok(())
        }
    }
    impl<const N: usize> std::ops::Deref for Text<N> {
        type Target = [u8];
        fn deref(&self) -> &[u8] { &self.bytes[..self.len] }
    }
    //MORE
";

#[test]
fn a_buffer_takes_formatted_integers_that_fit() {
    let source = BUFFER.to_owned()
        + r#"pub fn twice(n: u8) -> fmt::Result { let mut to: Text<24> = Text::new(); write!(to, "{n}"); write!(to, "{n:x}")?; Ok(()) }"#;
    let proof = "`write!(to, \"{n:x}\")` never fails, given that `write_str` (lib.rs:5) takes whatever fits";
    let edits = [
        "Text<24> ~> Text<4>",
        "{n:x} ~> {n:30}",
        "{n:x} ~> {n:n$}",
        "{n:x} ~> {n:€<9}",
        "twice(n: u8) ~> twice(n: u64)",
        "twice(n: u8) ~> twice(n: &str)",
        "write!(to, \"{n}\"); ~> for _ in 0..n { write!(to, \"{n}\"); }",
        "write!(to, \"{n}\"); ~> other::fill(&mut to);",
        "> N { ~> > N || self.len == 1 {",
        "self.len += text.len(); ~> self.len += text.len() + 8;",
        "self.len += text.len(); ~> self.len += text.len(); other::flush()?;",
        "fn write_str ~> fn write_char(&mut self, _: char) -> fmt::Result { Err(fmt::Error) } fn write_str",
        "fn write_str ~> #[cfg(unix)] fn write_str",
        "use std::fmt::{self, Write}; ~> use std::fmt; use other::Write;",
        "use other::Extension;",
        "impl<const N: usize> std::io::Write for Text<N> {}",
        "impl Text<24> { fn write_fmt(&mut self, _: fmt::Arguments) -> fmt::Result { Err(fmt::Error) } }",
        "macro_rules! write { ($($any:tt)*) => { other::fail() } }",
        "pub fn len(it: &mut Text<24>) -> &mut usize { &mut it.len }",
    ];
    check(&source, &[proof], &edits);
}

#[test]
fn a_deref_to_a_slice_is_followed() {
    let source = BUFFER.to_owned()
        + "fn is_long(all: &[u8]) -> u8 { if all.len() > 0 { 1 } else { 0 } }
        pub fn fresh() -> u8 { let text: Text<8> = Text::new(); is_long(&text) }";
    let proof =
        "`all.len() > 0` is always false, given that every call comes from `fresh` (lib.rs:17)";
    let edits = [
        "&self.bytes[..self.len] ~> &self.bytes",
        "&self.bytes[..self.len] ~> other::view(self)",
        "fn deref ~> #[cfg(unix)] fn deref",
        "std::ops::Deref ~> other::Deref",
        "all: &[u8] ~> all: &mut [u8]",
    ];
    check(&source, &[proof], &edits);
}

#[test]
fn a_range_gives_a_slice_of_its_length() {
    let source = "fn fill(all: &[u8]) { if all.len() > 3 {} }
        pub fn part(all: &mut Vec<u8>, n: usize) -> Option<()> {
            let head = all.get_mut(..n % 4)?;
            other::decode(head);
            fill(head);
            None
        }";
    let proof =
        "`all.len() > 3` is always false, given that every call comes from `part` (lib.rs:5)";
    let edits = [
        "..n % 4 ~> ..=n % 4",
        "..n % 4 ~> n % 4..",
        "let head = all.get_mut(..n % 4)?; ~> let mut head = all.get_mut(..n % 4)?; other::swap(&mut head);",
        "let head = all.get_mut(..n % 4)?; ~> let head = &mut all.get_mut(..n % 4)?;",
        "let head = all.get_mut(..n % 4)?; ~> let head = &mut all.get(..n % 4)?;",
        "fill(head); ~> let mut shared = &head; let again = &mut shared; *again = other::pick(); fill(again);",
        "fn fill ~> use other::Slices; fn fill",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_split_has_a_first_piece() {
    let source = "pub fn name(line: &str) -> Option<&str> { let mut all = line.split(':'); Some(all.next()?) }";
    let edits = [
        "split( ~> split_terminator(",
        "Some( ~> all.next(); Some(",
        "Some( ~> all.next_back(); Some(",
        "Some( ~> let rest = &mut all; rest.count(); Some(",
        "Some( ~> for _ in &mut all {} Some(",
        "Some( ~> let mut skip = || all.next(); skip(); Some(",
        "Some(all.next()?) ~> loop { all.next()?; }",
        "line: &str ~> line: impl std::io::BufRead",
    ];
    check(source, &["`all.next()` never fails, given the code above it"], &edits);

    let bytes = "use std::io::BufRead;
        pub fn name(line: &mut &[u8]) -> Option<()> { let mut all = line.split(|&it| it == 0); all.next()?; None }";
    check(bytes, &["`all.next()` never fails, given the code above it"], &["|&it| it == 0 ~> 0"]);
}

#[test]
fn a_write_to_a_field_changes_whether_the_whole_matches_a_constant() {
    let source = "#[derive(PartialEq)] pub struct Point { pub x: u8 }
        const ORIGIN: Point = Point { x: 0 }; const PAIR: (u8, u8) = (0, 0);
        fn step(it: &mut Point) { it.x += 1 }
        pub fn f(mut it: Point) { if let ORIGIN = it { /**/ if let ORIGIN = it {} } }";
    let proof = "the path contradicts it: `let ORIGIN = it` is always true after `let ORIGIN = it`";
    let tuple = "Point) { if let ORIGIN = it { /**/ if let ORIGIN ~> (u8, u8)) { if let PAIR = it { it.0 = 1; if let PAIR";
    check(source, &[proof], &["/**/ ~> it.x = 1;", "/**/ ~> step(&mut it);", tuple]);
}

#[test]
fn a_call_may_change_the_fields_that_have_escaped_and_no_others() {
    let source = "pub struct Inner { pub lent: u8, pub kept: u8 } pub struct Outer { pub inner: Inner }
        fn set(it: &mut Outer) { it.inner.lent = 1; it.inner.kept = 1; }
        fn call(it: &mut Outer) { other::poll() }
        pub fn f(it: &mut Outer) { other::keep(&mut it.inner.lent); set(it); call(it); if it.inner.kept == 1 {} }";
    let proof =
        "`it.inner.kept == 1` is always true, given what `call` (lib.rs:3) and `set` (lib.rs:2) do";
    let edits = [
        "if it.inner.kept ~> if it.inner.lent",
        "&mut it.inner.lent ~> &mut it.inner",
        "call(it); if it.inner.kept == 1 ~> let old = it.inner.lent; call(it); if it.inner.lent == old",
        "call(it); if it.inner.kept == 1 ~> call(it); let old = it.inner.lent; for _ in 0..2 { other::poll() } if it.inner.lent == old",
        "other::poll() } ~> other::keep(&mut it.inner.kept); it.inner.kept = 1; other::poll() }",
    ];
    check(source, &[proof], &edits);
}

#[test]
fn a_checked_sum_of_sizes_fits_every_target_or_may_fail() {
    let source = "pub fn end(at: usize, n: usize) -> Option<usize> { if at > 9 || n > 9 { return None; } Some(at.checked_add(n)?) }";
    assert_eq!(proofs(source).len(), 1);
    check(
        "pub fn sum(a: u16, b: u16) -> Option<usize> { Some((a as usize).checked_add(b as usize)?) }",
        &[],
        &[],
    );
}

#[test]
fn a_type_that_a_macro_declares_is_no_trait() {
    let source =
        "mod kinds { macro_rules! declare { ($it:item) => { $it } } declare!(pub struct Flags;); }
        use kinds::Flags;
        pub fn f(all: &mut Vec<u8>) { all.clear(); if all.is_empty() {} }";
    let edits = ["struct Flags; ~> use other::Flags;", "declare!(pub ~> other::declare!(pub"];
    check(source, &["`all.is_empty()` is always true, given the code above it"], &edits);
}

#[test]
fn try_from_gives_the_type_that_it_is_called_on() {
    let source = "pub enum Kind { One } impl TryFrom<u8> for Kind { type Error = (); \
            fn try_from(_: u8) -> Result<Self, ()> { other::kind() } }
        pub fn f(n: u8) { if Kind::try_from(n).unwrap() as u8 > 0 {} }
        //MORE";
    let inherent = "impl Kind { #[cfg(unix)] fn try_from(n: u8) -> Option<u8> { Some(n) } }";
    assert_eq!(proofs(source).len(), 1);
    for more in [inherent, "use other::Convert;"] {
        assert_eq!(proofs(&source.replace("//MORE", more)), [""; 0], "{more}");
    }
}

#[test]
fn a_proof_names_just_the_callees_that_it_needs() {
    let source =
        "fn digit(code: u8) -> Option<u8> { match code { 0..=9 => Some(code), _ => None } }
        fn pair(a: u8, b: u8) -> u16 { u16::from(a) * 256 + u16::from(b) }
        fn reset(count: &mut u8) { *count = 0; }
        pub fn twice(code: u8, count: &mut u8) -> Option<u16> {
            let first = digit(code)?;
            reset(count);
            if first == 0 { Some(pair(first, 0)) } else { Some(pair(digit(code)?, 1)) }
        }";
    assert_eq!(proofs(source), ["`digit(code)` never fails, given what `digit` (lib.rs:1) does"]);
}
