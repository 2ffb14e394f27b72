//! Workspaces, paths, targets and cargo configurations as people have them.

use crate::measuring::{all, assert_vectors, snapshot, vectors};
use crate::project::{Outcome, Project};
use mcdc_system::paths::canonical;
use serde_json::Value;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

pub const LIBRARY: &str = "pub fn both(a: bool, b: bool) -> bool { a && b }\n\
    #[test] fn t() { assert!(both(true, true) && !both(true, false) && !both(false, true)); }\n";
pub const COMPLETE: &[(&str, &str)] = &[("a && b", "F- TF TT")];

pub fn package(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n{rest}\n")
}

#[track_caller]
pub fn report(command: &mut Command) -> Value {
    let outcome = Outcome::of(command);
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.text()))
}

pub fn measuring(project: &Project, flags: &[&str]) -> Command {
    project.command(&[&["mcdc", "test", "--json=-"], flags].concat())
}

#[test]
fn spaces_other_scripts_and_links() {
    let project = Project::empty();
    project.write("мой проект/Cargo.toml", package("subject", "[workspace]"));
    project.write("мой проект/src/lib.rs", "pub mod linked;\n");
    project.write("мой проект/共有 code/mod.rs", LIBRARY);
    symlink("../共有 code", project.path("мой проект/src/linked")).unwrap();
    symlink("мой проект", project.path("checkout")).unwrap();
    let report = report(&mut measuring(&project, &["--manifest-path", "checkout/Cargo.toml"]));
    assert_vectors(&report, COMPLETE);
    assert_eq!(report["decisions"][0]["file"], "共有 code/mod.rs");
    let again = project.mcdc(&["test", "--manifest-path", "checkout/Cargo.toml"]).exits(0);
    assert!(!again.stderr.contains("Compiling"));
}

#[test]
fn the_users_target_and_build_directories() {
    let (project, elsewhere) = (Project::library(LIBRARY), Project::empty());
    project.write(".cargo/config.toml", format!("build.build-dir = {:?}", elsewhere.path("build")));
    assert_vectors(
        &report(measuring(&project, &["--lib"]).env("CARGO_TARGET_DIR", elsewhere.path("one"))),
        COMPLETE,
    );
    let other = elsewhere.path("two");
    assert_vectors(
        &report(&mut measuring(&project, &["--lib", "--target-dir", other.to_str().unwrap()])),
        COMPLETE,
    );
    assert!(elsewhere.path("one/mcdc").exists() && other.join("mcdc").exists());
    assert!(!project.path("target").exists());
}

#[test]
fn a_read_only_source_tree() {
    let (project, elsewhere) = (Project::library(LIBRARY), Project::empty());
    project.cargo(&["generate-lockfile"]).exits(0);
    let set_mode = |mode: &str| {
        assert!(
            Command::new("chmod")
                .args(["-R", mode])
                .arg(project.path(""))
                .status()
                .unwrap()
                .success()
        )
    };
    // Permissions do not bind root, so the times show that nothing was even created and removed.
    let times = || {
        ["", "src"]
            .map(|directory| fs::metadata(project.path(directory)).unwrap().modified().unwrap())
    };
    let before = (times(), snapshot(&project));
    set_mode("a-w");
    let report = report(measuring(&project, &[]).env("CARGO_TARGET_DIR", elsewhere.path("target")));
    set_mode("u+w");
    assert_vectors(&report, COMPLETE);
    assert_eq!((times(), snapshot(&project)), before);
}

#[test]
fn members_outside_the_root_and_dependencies_outside_the_workspace() {
    let project = Project::empty();
    let members = "[workspace]\nmembers = [\"../far\"]\n[dependencies]\nfar.path = \"../far\"\nforeign.path = \"../foreign\"";
    project.write("root/Cargo.toml", package("near", members));
    project.write("root/src/lib.rs", "pub fn f(a: bool) -> bool { far::both(a, a) || foreign::both(a, a) }\n#[test] fn t() { assert!(f(true)); }");
    project.write("far/Cargo.toml", package("far", "workspace = \"../root\""));
    let place = format!(
        "#[test] fn place() {{ assert_eq!(file!(), {:?}); }}",
        canonical(project.path("far")).unwrap().join("src/lib.rs")
    );
    project.write("far/src/lib.rs", format!("{LIBRARY}{place}"));
    project.write("foreign/Cargo.toml", package("foreign", ""));
    project.write("foreign/src/lib.rs", LIBRARY);
    let files = |flags: &[&str]| {
        let arguments = [
            &["test", "--lib", "--fail-under=0", "--json=-", "--manifest-path=root/Cargo.toml"],
            flags,
        ]
        .concat();
        let report: Value =
            serde_json::from_str(&project.mcdc(&arguments).exits(0).stdout).unwrap();
        all(&report, "decisions")
            .iter()
            .map(|one| one["file"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(files(&[]), ["src/lib.rs"]);
    assert_eq!(files(&["--workspace"]), ["../far/src/lib.rs", "src/lib.rs"]);
    assert_eq!(files(&["-pf*"]), ["../far/src/lib.rs"]);
    assert_eq!(files(&["--workspace", "--exclude", "far"]), ["src/lib.rs"]);
}

#[test]
fn build_scripts_and_procedural_macros_add_no_coverage() {
    let project = Project::empty();
    let shared = "shared.path = \"../shared\"";
    project.write("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"user\"]");
    project.write("shared/Cargo.toml", package("shared", ""));
    project.write("shared/src/lib.rs", "pub fn both(a: bool, b: bool) -> bool { a && b }");
    project.write(
        "derive/Cargo.toml",
        package("derive", &format!("[lib]\nproc-macro = true\n[dependencies]\n{shared}")),
    );
    project.write(
        "derive/src/lib.rs",
        "use proc_macro::TokenStream;\nfn either(p: bool, q: bool) -> bool { p || q }\n\
         #[proc_macro] pub fn same(code: TokenStream) -> TokenStream { shared::both(either(true, true), true); code }\n\
         #[test] fn t() { assert!(!either(false, false)); }",
    );
    project.write(
        "user/Cargo.toml",
        package(
            "user",
            &format!("[dependencies]\nderive.path = \"../derive\"\n[build-dependencies]\n{shared}"),
        ),
    );
    project.write("user/build.rs", "fn main() { if shared::both(false, true) { panic!() } }");
    project.write("user/src/lib.rs", "//! ```\n//! assert!(derive::same!(true));\n//! ```\npub const ONE: u8 = derive::same!(1);");
    assert_vectors(&project.json(&["test", "--workspace"]), &[("p || q", "FF"), ("a && b", "")]);
}

#[test]
fn a_binary_alone_with_a_harness_of_its_own() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        package("subject", "[workspace]\n[[test]]\nname = \"own\"\nharness = false"),
    );
    project.write("src/main.rs", "fn main() { if std::env::args().count() > 1 { println!() } }");
    let run = "assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_subject\")).args(arguments).status().unwrap().success());";
    project.write(
        "tests/own.rs",
        format!("fn main() {{ for arguments in [&[][..], &[\"x\"]] {{ {run} }} }}"),
    );
    project.mcdc(&["test"]).exits(0);
    assert_eq!(vectors(&project.json(&["report"]))[0].1, "F T");
}

#[test]
fn a_target_that_is_not_built_is_named() {
    let project = Project::library(LIBRARY);
    project.write("src/main.rs", "fn main() {}");
    project.mcdc(&["test", "--lib"]).exits(0).says("the bin `subject` is not measured");
    let untested = "[[bin]]\nname = \"subject\"\ntest = false\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + untested);
    project.mcdc(&["test"]).exits(1).says("remove its `test = false`");
}

#[test]
fn the_users_flags_features_and_wrappers() {
    let guarded = "#[cfg(all(chosen, feature = \"extra\"))] pub fn either(p: bool, q: bool) -> bool { p || q }\n";
    let project = Project::library(&format!("{guarded}{LIBRARY}"));
    project.write("Cargo.toml", project.read("Cargo.toml") + "[features]\nextra = []\n");
    for name in ["outer", "inner"] {
        project.script(name, "echo \"$@\" >> \"$0.log\"\nexec \"$@\"");
    }
    let mut command = measuring(&project, &["--lib", "--features", "extra"]);
    command.env("RUSTFLAGS", "--cfg chosen").env("RUSTC_WRAPPER", project.path("outer"));
    assert_vectors(
        &report(command.env("RUSTC_WORKSPACE_WRAPPER", project.path("inner"))),
        &[("p || q", ""), COMPLETE[0]],
    );
    assert!(
        ["outer.log", "inner.log"]
            .iter()
            .all(|log| project.read(log).contains("--crate-name subject"))
    );
}

#[test]
fn release_with_lto_for_a_named_target() {
    let project = Project::library(LIBRARY);
    project.write("Cargo.toml", project.read("Cargo.toml") + "[profile.release]\nlto = true\n");
    let version = project.cargo(&["-vV"]).stdout;
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    assert_vectors(&project.json(&["test", "--lib", "--release", "--target", host]), COMPLETE);
}

/// `RUSTC_BOOTSTRAP` makes any toolchain a nightly one, or with `-1` strictly stable.
#[test]
fn nightly_features() {
    let project = Project::library(&format!(
        "#![feature(never_type, try_blocks)]\n\
        pub fn first(v: Option<u8>) -> Option<u8> {{ try {{ v? }} }}\n{LIBRARY}"
    ));
    assert_vectors(
        &report(measuring(&project, &["--lib"]).env("RUSTC_BOOTSTRAP", "1")),
        &[("?", ""), COMPLETE[0]],
    );
}
