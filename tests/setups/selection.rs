//! What counts is what cargo selected, however that was asked for.

use crate::layouts::{COMPLETE, LIBRARY, measuring, package, report};
use crate::measuring::assert_vectors;
use crate::project::{Outcome, Project};

fn workspace() -> Project {
    let project = Project::library(LIBRARY);
    project.write("Cargo.toml", project.read("Cargo.toml") + "members = ['member']");
    project.write("member/Cargo.toml", package("member", "[dependencies]\nsubject.path = '..'"));
    let member = "pub fn either(p: bool, q: bool) -> bool { p || q }
        #[test] fn t() { subject::both(true, true); }";
    project.write("member/src/lib.rs", member);
    project
}

#[test]
fn a_package_is_selected_in_every_spelling() {
    let project = workspace();
    let by_path = format!("path+file://{}", project.path("member").display());
    for flags in [
        &["-qp", "member"][..],
        &["-vpmember"],
        &["--package=mem*"],
        &["-p", "member@0.1"],
        &["-p", &by_path],
        &["--workspace", "--exclude", "subject"],
    ] {
        let flags = [flags, &["--lib"]].concat();
        assert_vectors(&report(&mut measuring(&project, &flags)), &[("p || q", "")]);
    }
}

#[test]
fn a_run_that_builds_no_product_does_not_pass() {
    let project = workspace();
    project.write("Cargo.toml", project.read("Cargo.toml").replace("'member'", "'checks'"));
    project.write("checks/Cargo.toml", package("checks", "[dependencies]\nsubject.path = '..'"));
    project.write("checks/tests/t.rs", "#[test] fn t() { subject::both(true, true); }");
    project.mcdc(&["test", "-p", "checks"]).exits(5).says("nothing was measured");
}

#[test]
fn workspaces_that_share_a_target_directory_keep_their_own_runs() {
    let (one, builds) = (Project::library(LIBRARY), Project::empty());
    let other = Project::library("pub fn f(p: bool) { if p {} } #[test] fn t() {}");
    let run = |project: &Project, arguments: &[&str]| {
        let mut command = project.command(&[&["mcdc"], arguments].concat());
        Outcome::of(command.env("CARGO_TARGET_DIR", builds.path("")))
    };
    run(&one, &["test", "--lib"]).exits(0);
    run(&other, &["report"]).exits(5);
    run(&other, &["test", "--lib"]).exits(1);
    run(&other, &["clean"]).exits(0);
    let last = run(&one, &["report", "--json=-"]).exits(0);
    assert_vectors(&serde_json::from_str(&last.stdout).unwrap(), COMPLETE);
}
