//! `generate PATH`: what the harness holds, and what is reported.

use super::assert_holds;
use crate::project::Project;

const WANTED: &str = "
use crate::units::Level;
pub fn is_high(level: &Level) -> bool { level.get() > 7 }
pub fn share(parts: u8) -> u8 { 100 / parts }
pub(crate) fn clipped(pointer: *const u8, value: u8) -> u8 { if value > 9 { 9 } else { u8::from(pointer.is_null()) } }
pub struct Guard<'a>(pub(crate) &'a mut u8);
impl Drop for Guard<'_> {
    fn drop(&mut self) { if *self.0 == 3 { *self.0 = 0 } }
}
";

const OTHERS: &str = "
pub mod wanted;
pub mod units {
    #[derive(Debug)]
    pub struct Level(u8);
    impl Level {
        pub fn new(value: u8) -> Self { Self(value) }
        pub fn get(&self) -> u8 { self.0 }
    }
}
pub fn clip(value: u8) -> u8 { wanted::clipped(&value, value) }
pub fn guarded(mut value: u8) -> u8 { drop(wanted::Guard(&mut value)); value }
pub fn elsewhere(value: u8) -> u8 { wanted::clipped(&value, 0) + 200 / value }
pub fn unrelated(value: u8) -> u8 { if value > 1 { value } else { 1 / value } }

// The builds leave out the bodies of functions, which this macro does not allow.
macro_rules! exactly { (fn $name:ident() { assert!($value:expr) }) => { #[test] fn $name() { assert!($value) } } }
exactly! { fn passes() { assert!(units::Level::new(1).get() == 1) } }
";

#[test]
fn one_file_gets_its_callers_and_constructors_and_only_its_own_findings() {
    let project = Project::library(OTHERS);
    project.write("src/wanted.rs", WANTED);
    let arguments = ["generate", "--calls=20000", "--budget=120", "src/wanted.rs"];
    let said = project.mcdc(&arguments).exits(0).says("--> src/wanted.rs:4").text();
    assert!(said.contains("a harness for 9 functions of"), "{said}");
    assert!(!said.contains("--> src/lib.rs") && !said.contains("Gaps left"), "{said}");
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs") + &project.read("src/wanted.rs");
    for code in ["assert_eq!(clip(10), 9);", "assert_eq!(guarded(3), 0);", "assert!(is_high("] {
        assert_holds(&source, code);
    }
}
