//! The generator gives on Windows the tests that it gives here, and keeps the code from doing harm.

use super::on_windows;
use crate::project::Project;

const GENERATE: [&str; 5] =
    ["generate", "--seed=1", "--calls=1500", "--budget=600", "--json=g.json"];

const TYPES: &str = r#"
pub enum Shape<T> { Dot, Line(usize, T), Pair { wide: u64, é: Option<isize> } }
pub fn is_long(shape: &Shape<char>) -> bool { matches!(shape, Shape::Line(1.., _)) }
pub struct Ring<T, const N: usize> { pub items: [T; N] }
impl<T: Default + PartialEq, const N: usize> Ring<T, N> {
    pub fn is_clear(&self) -> bool { self.items.iter().all(|it| *it == T::default()) }
}
pub async fn limit(accepts: &dyn Fn(u8) -> bool) -> u8 { if accepts(1) { 9 } else { 0 } }
/// # Panics
/// If `n` is 7.
pub fn lucky(n: u8) -> u8 { if n == 7 { panic!("not seven") } n }
pub fn ratio(a: u8, b: u8) -> u8 { a / b }
"#;

const HAZARDS: &str = r#"
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex};
pub mod types;
static LOUD: AtomicBool = AtomicBool::new(false);
static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| vec![4]);
pub fn shout() { LOUD.store(true, SeqCst) }
pub fn is_loud() -> bool { LOUD.load(SeqCst) }
pub fn first() -> u8 { TABLE[0] }
pub fn tidy() -> bool { std::fs::remove_file("keep.txt").is_ok() }
pub fn listen() -> bool { std::net::TcpListener::bind("127.0.0.1:0").is_ok() }
pub fn is_late() -> bool { std::time::UNIX_EPOCH.elapsed().is_ok() }
pub fn has_user() -> bool { std::env::var("WHO").is_ok() }
pub fn status() -> u32 { unsafe { (0x4000_1000 as *const u32).read_volatile() } }
pub fn stuck() -> bool { let lock = Mutex::new(()); let both = (lock.lock(), lock.lock()); both.0.is_ok() }
pub fn hoard() -> usize { std::hint::black_box(vec![1_u8; 1 << 30]).len() }
"#;

#[test]
fn the_same_tests_are_generated_accepted_and_updated() {
    let here = Project::library(HAZARDS);
    here.write("src/types.rs", TYPES);
    let ring = "subject::types::Ring { items: [0_i16; 3] }";
    here.write("tests/outside.rs", format!("#[test] fn t() {{ assert!({ring}.is_clear()) }}"));
    here.write("keep.txt", "");
    let Some(windows) = on_windows(&here, "generating") else { return };
    here.mcdc(&GENERATE).exits(0);
    let generated = windows.mcdc(&GENERATE).exits(0);
    assert_eq!(windows.read("g.json"), here.read("g.json"), "{}", generated.stderr);
    let said = generated.stdout;
    assert!(windows.path("keep.txt").exists());
    for (heading, function) in [
        ("it uses files, sockets", "tidy`"),
        ("it uses files, sockets", "listen`"),
        ("reads the clock", "is_late`"),
        ("reads the variable `WHO`", "has_user`"),
        ("a fixed address", "status`"),
        ("finding: hang", "stuck("),
        ("finding: abort: memory allocation", "hoard("),
        ("--> src/types.rs:12", "ratio("),
    ] {
        let mut sections = said.split("\n\n");
        assert!(
            sections.any(|it| it.contains(heading) && it.contains(function)),
            "{function}\n{said}"
        );
    }

    windows.mcdc(&["accept", r".\src\lib.rs", r"src\types.rs"]).exits(0);
    let accepted = windows.read("src/lib.rs");
    assert!(accepted.contains("in_own_process(|| {\r\n            shout();"), "{accepted}");
    assert!(accepted.contains("{\r\n        assert_eq!(first(), 4);"), "{accepted}");
    windows.write("src/types.rs", windows.read("src/types.rs").replace("{ 9 }", "{ 8 }"));
    windows.mcdc(&["update", "src/types.rs"]).exits(0).says("it expects `9`, and now gets `8`");
    windows.mcdc(&["accept", "--all"]).exits(0);
    windows.cargo(&["test", "--lib"]).exits(0);
    for text in ["src/lib.rs", "src/types.rs"].map(|file| windows.read(file)) {
        assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    }
}
