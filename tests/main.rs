//! The end-to-end tests: each runs the built `cargo mcdc` on a scratch crate. They need a Unix shell,
//! so those for Windows run from here too, under Wine.
#![cfg(unix)]

mod accounting;
mod attribute;
mod awkward_syntax;
mod boundary;
mod counting;
mod differential;
mod evidence;
mod excuses;
mod faults;
mod forced_tests;
mod gate;
mod generating;
mod layering;
mod layouts;
mod macro_arguments;
mod measuring;
mod mutant_kinds;
mod mutant_reuse;
mod mutants;
mod nextest;
mod per_test;
mod project;
mod reports;
mod setups;
mod solving;
mod suites;
mod targets;
mod tutorial;
mod what_counts;
mod windows;
