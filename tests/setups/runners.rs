//! The user's runners, and libtest's other formats.

use crate::layouts::{LIBRARY, measuring, report};
use crate::measuring::all;
use crate::project::{Outcome, Project};
use serde_json::json;

#[test]
fn per_test_goes_through_the_runner_however_it_is_set() {
    let project = Project::library(
        "pub fn f(a: bool) { if a {} }
        #[test] fn yes() { std::thread::spawn(|| f(true)).join().unwrap(); }
        #[test] fn no() { std::env::var(\"NEEDED\").unwrap(); f(false); }",
    );
    let version = project.cargo(&["-vV"]).stdout;
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    let variable = format!("CARGO_TARGET_{}_RUNNER", host.to_uppercase().replace('-', "_"));
    let check = |config: &str, flags: &[&str], variables: &[(&str, &str)]| {
        project.write(".cargo/config.toml", config);
        let mut command = measuring(&project, &[&["--lib", "--per-test"], flags].concat());
        let report = report(command.envs(variables.iter().copied()));
        let vectors = all(&report["decisions"][0], "vectors").iter();
        assert_eq!(
            json!(Vec::from_iter(vectors.map(|one| &one["tests"]))),
            json!([["no"], ["yes"]])
        );
    };
    check(&format!("target.{host}.runner = ['env', 'NEEDED=1']"), &[], &[]);
    check(
        "target.'cfg(unix)'.runner = 'env NEEDED=1'\ntarget.'cfg(windows)'.runner = 'x'",
        &[],
        &[],
    );
    check("", &["--config", "target.'cfg(all())'.runner='env NEEDED=1'"], &[]);
    check("target.'cfg(unix)'.runner = 'false'", &[], &[(&variable, "env NEEDED=1")]);
}

#[test]
fn tests_are_counted_in_every_format_of_libtest() {
    let project = Project::library(LIBRARY);
    for format in ["terse", "json", "junit"] {
        for flag in ["--quiet", "--per-test"] {
            let arguments = ["--lib", flag, "--", "-Zunstable-options", "--format", format];
            let mut command = project.command(&[&["mcdc", "test"], &arguments[..]].concat());
            Outcome::of(command.env("RUSTC_BOOTSTRAP", "1")).exits(0);
        }
    }
    project.mcdc(&["test", "--lib", "--fail-under=0", "--", "--list"]).exits(5);
}
