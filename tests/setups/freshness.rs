//! A run measures the files as they are, whatever their times say.

use crate::layouts::LIBRARY;
use crate::project::Project;
use std::fs::File;
use std::time::{Duration, SystemTime};

fn restore(project: &Project, file: &str, text: &str) {
    project.write(file, text);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
    File::open(project.path(file)).unwrap().set_modified(long_ago).unwrap();
}

#[test]
fn a_file_restored_with_an_older_time_is_compiled_again() {
    let product = LIBRARY.lines().next().unwrap();
    let project = Project::library(product);
    project.write("tests/t.rs", LIBRARY.replace(product, "use subject::both;"));
    project.mcdc(&["test", "--tests"]).exits(0);

    restore(&project, "src/lib.rs", &format!("{product} pub fn new() {{}}"));
    project.mcdc(&["test", "--tests"]).exits(1).says("subject::new");
    restore(&project, "src/lib.rs", product);
    project.mcdc(&["test", "--tests"]).exits(0);
    restore(&project, "tests/t.rs", "#[test] fn t() {}");
    project.mcdc(&["test", "--tests"]).exits(1).says("0 of 2 conditions");
    assert!(!project.mcdc(&["test", "--tests"]).stderr.contains("Compiling"));
}
