//! The report formats, on a crate whose text would be markup in each of them.

mod browser;
mod completions;
mod diagnostics;
mod expansions;
mod first_things;
mod hosts;
mod html;
mod html_in_use;
mod html_links;
mod lcov;
mod outputs;
pub mod schema;
mod tables;
mod xml;

use crate::project::Project;
use std::{collections::BTreeMap, fs, sync::LazyLock};

const ODD_FILE: &str = "src/a b,c%&#é.rs";
const ODD_SOURCE: &str = "\u{feff}pub fn controls(a: bool, s: &str) -> bool {\r\n    a\r\n        \
                          && s == \"\u{1b}[31m\u{c}\u{ffff}\r\n::error::x\"\r\n}";
const GAP: &str = r#"a && (v[v[0]]>1 || s == "<script>alert(1)</script> {0} `|` 100% --> [x](y)")"#;
const JUSTIFICATION: &str = r#"=HYPERLINK("x") <img src=x onerror=alert(2)> ]]> -- *why*"#;
const EXCLUSION: &str = "@all </details><b>bench only</b>";
/// What a test's thread may be called, and so what a saved run may hold.
const TEST_NAME: &str = "=1+1 <script>alert(3)</script> ]]> |\u{7}";
const FORMATS: [&str; 8] =
    ["json", "junit", "cobertura", "lcov", "sarif", "csv", "markdown", "gitlab"];

/// The fixture, measured, with its run saved as `run.json` and its one test renamed there.
fn hostile_project() -> Project {
    let project = Project::fixture("hostile-text");
    project.write(ODD_FILE, ODD_SOURCE);
    project.mcdc(&["test", "--lib", "--save-run", "run.json"]).exits(1);
    let name = serde_json::to_string(TEST_NAME).unwrap();
    project.write("run.json", project.read("run.json").replace("\"prüfung\"", &name));
    project
}

/// Each of [`FORMATS`], and `annotations` and `summary`, from one run of a workspace that lies
/// in `firmware/` of its repository.
static REPORTS: LazyLock<BTreeMap<&str, String>> = LazyLock::new(|| {
    let (measured, repository) = (hostile_project(), Project::empty());
    fs::create_dir(repository.path(".git")).unwrap();
    for file in ["Cargo.toml", "src/lib.rs", ODD_FILE] {
        repository.write(&format!("firmware/{file}"), measured.read(file));
    }
    repository.write("summary", "earlier output\n");
    let mut command = repository.command(&["mcdc", "report", "--github"]);
    command
        .args(["--manifest-path", "firmware/Cargo.toml", "--run"])
        .arg(measured.path("run.json"));
    command.args(FORMATS.map(|format| format!("--{format}={format}")));
    command.env("GITHUB_STEP_SUMMARY", repository.path("summary"));
    let outcome = crate::project::Outcome::of(&mut command).exits(1);
    let files = FORMATS.into_iter().chain(["summary"]).map(|name| (name, repository.read(name)));
    files.chain([("annotations", outcome.stdout)]).collect()
});

fn report(format: &str) -> &'static str {
    &REPORTS[format]
}

fn json_report(format: &str) -> serde_json::Value {
    serde_json::from_str(report(format)).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// A library of `count` functions, each with one decision whose second condition has a gap.
fn many_gaps(count: usize) -> Project {
    let function = |k| format!("pub fn f{k}(a: bool, b: bool) -> bool {{\n    a && b\n}}\n");
    let calls: String =
        (0..count).map(|k| format!("f{k}(true, true); f{k}(false, true);\n")).collect();
    let functions: String = (0..count).map(function).collect();
    Project::library(&format!("{functions}#[test]\nfn all() {{\n{calls}}}\n"))
}
