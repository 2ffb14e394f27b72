//! Accepted tests that need helpers: accepted once, and built under any features.

use crate::project::Project;

const FAKED: &str = r#"pub mod lamp {
    pub trait Clock {
        fn now(&self) -> u8;
    }

    #[cfg(feature = "rig")]
    impl Clock for char {
        fn now(&self) -> u8 { 1 }
    }

    pub struct Lamp<C>(C);

    impl<C: Clock> Lamp<C> {
        pub fn new(clock: C) -> Self { Self(clock) }
        pub fn level(&self, on: bool) -> u8 { if on { 9 } else { 0 } }
    }

    #[cfg(all(test, feature = "rig"))]
    pub(crate) mod fakes {
        #[derive(Default)]
        pub struct Dial;

        impl crate::Knob for Dial {
            fn turn(&self) -> u8 { 3 }
        }
    }
}

pub trait Knob {
    fn turn(&self) -> u8;
}

pub fn set(knob: impl Knob, on: bool) -> u8 { if on { knob.turn() } else { 0 } }

pub fn late(wake: bool, hold: bool) -> bool {
    if wake && hold { std::time::Instant::now().elapsed().as_secs() > 9 } else { false }
}

#[test]
fn by_hand() {}
"#;

#[test]
fn tests_are_accepted_once_and_carry_the_cfg_of_their_fakes() {
    let project = Project::library(FAKED);
    project.write("Cargo.toml", project.read("Cargo.toml") + "[features]\nrig = []\n");
    project.mcdc(&["test", "--features=rig"]).exits(1);
    let json = project.json(&["generate", "--budget=3"]);
    let left = json["left"].as_array().unwrap();
    assert!(left.len() == 2 && left.iter().all(|it| it["reason"] == "has side effects"), "{json}");
    project.mcdc(&["accept", "--all"]).exits(0);
    project.mcdc(&["review"]).exits(0).says("No tests are pending");
    project.cargo(&["test", "--lib"]).exits(0);
    project.cargo(&["test", "--lib", "--features=rig"]).exits(0).says("set_returns_3");
}
