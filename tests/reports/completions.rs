//! `cargo mcdc completions`.

use super::*;
use crate::project::Outcome;
use std::process::Command;

#[test]
fn every_shell_learns_the_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        Project::empty().mcdc(&["completions", shell]).exits(0).says("cobertura");
    }
    Project::empty().mcdc(&["completions", "tcsh"]).exits(2).says("possible values: bash");
}

#[test]
#[cfg(unix)]
fn bash_completes_ours_and_leaves_the_rest_to_cargo() {
    let project = Project::empty();
    project.write("script", project.mcdc(&["completions", "bash"]).exits(0).stdout);
    let complete = |line: &str| {
        let program = r#"
            _cargo() { COMPREPLY=(cargos-own); }
            source "$0"
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _cargo_or_mcdc cargo "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
            printf %s "${COMPREPLY[*]}"
        "#;
        let mut bash = Command::new("bash");
        bash.args(["-c", program]).arg(project.path("script")).args(line.split(' '));
        Outcome::of(&mut bash).exits(0).stdout
    };
    assert_eq!(complete("cargo mcdc rep"), "report");
    assert_eq!(complete("cargo +nightly mcdc report --cob"), "--cobertura");
    assert_eq!(complete("cargo mcdc test --criterion u"), "unique-cause");
    assert_eq!(complete("cargo bui"), "cargos-own");
}
