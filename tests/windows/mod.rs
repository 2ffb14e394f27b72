//! `cargo-mcdc.exe` with Rust's own Windows toolchain, under Wine. `ci/wine` sets that up.

mod generating;
mod measuring;
mod mutants;

use crate::project::{Project, files_under, repository, skip};
use std::{env, fs};

/// A copy of `project` as git would check it out on Windows, with CRLF, and whose cargo is Windows's.
/// If there is none, says that the test of `what` is skipped.
fn on_windows(project: &Project, what: &str) -> Option<Project> {
    if env::var_os("MCDC_FOR_WINDOWS").is_none() {
        skip(&format!("{what} on Windows: Wine is not set up, as `.ci/run` does"));
        return None;
    }
    let mut copy = Project::named("Zoë's code ");
    for file in files_under(&project.path("")) {
        let text = fs::read_to_string(project.path("").join(&file)).unwrap();
        copy.write(file.to_str().unwrap(), text.replace('\n', "\r\n"));
    }
    copy.set("CARGO", repository().join("ci/wine/cargo"));
    Some(copy)
}
