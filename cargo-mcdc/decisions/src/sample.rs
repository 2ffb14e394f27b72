//! Runs made up from source files, with no build, for the tests of the layers above.
//!
//! A comment `//~ TF F-` gives the vectors that a test named `sample` saw for the first decision on
//! its line. A function was entered if one of its decisions has a vector.

use crate::entry::Content;
use crate::instrumenter::{Findings, Instrumenter};
use crate::options::Options;
use mcdc_run::{self as run, Evidence, Provenance, Run, Test, Witnesses};
use mcdc_source::Source;
use mcdc_system::paths::canonical;
use std::fs;
use std::path::{Path, PathBuf};

/// Each `.rs` file in a directory. There is at least one.
pub fn cases(directory: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let cases = files.filter(|file| file.extension().is_some_and(|it| it == "rs"));
    let mut cases = Vec::from_iter(cases.map(|file| canonical(file).unwrap()));
    assert!(!cases.is_empty(), "no case in {directory}");
    cases.sort();
    cases
}

/// Of a library named `subject`, of edition 2024, built for Unix. A file whose name starts with
/// `strict` is read so.
pub fn findings(root: &Path) -> Findings {
    let mut options = Options {
        crate_name: "subject".into(),
        edition: 2024,
        workspace_root: root.with_file_name(""),
        const_probes: true,
        strict: root.file_name().unwrap().to_str().unwrap().starts_with("strict"),
        ..Options::default()
    };
    options.cfg.set("unix");
    let mut instrumenter = Instrumenter::new(root, options).unwrap();
    let read = instrumenter.files().map(|(path, ..)| path.to_owned()).collect();
    instrumenter.finish(&read, &root.with_file_name("target"))
}

pub fn evidence(root: &Path) -> Evidence {
    let Findings { entries, sources, mut unit } = findings(root);
    unit.cfg.set("test");
    let mut run = Run {
        provenance: vec![Provenance::default()],
        tests: vec![Test { name: Some("sample".into()), binary: "subject (lib)".into() }],
        tests_run: 1,
        units: [unit].into(),
        ..Run::default()
    };
    for entry in entries {
        let (id, file) = (format!("{:016x}", entry.id), entry.file);
        match entry.content {
            Content::Decision(site, _) => {
                run.decisions.push(run::Decision {
                    id,
                    file,
                    site,
                    vectors: [].into(),
                    mutants: Vec::new(),
                });
            }
            Content::Unmeasured(site) => run.unmeasured.push(run::Unmeasured { id, file, site }),
            Content::Function(site) => {
                run.functions.push(run::Function { id, file, site, entered_by: [].into() });
            }
            Content::NotCompiled(site) => run.not_compiled.push(run::NotCompiled { file, site }),
            _ => {}
        }
    }
    run.sort();
    for (file, text) in &sources {
        for (line, code) in (1..).zip(text.lines()) {
            code.split_once("//~ ")
                .iter()
                .for_each(|(_, seen)| observe(&mut run, file, line, seen));
        }
    }
    let sources = sources.into_iter().map(|(file, text)| (file, Source::new(&text))).collect();
    Evidence { run, sources }
}

fn observe(run: &mut Run, file: &str, line: usize, seen: &str) {
    let is_it = |one: &&mut run::Decision| one.file == file && one.site.extent.start.line == line;
    let decision = run.decisions.iter_mut().find(is_it).unwrap();
    decision.vectors =
        seen.split(' ').map(|it| (it.parse().unwrap(), Witnesses::from([0]))).collect();
    let functions = run.functions.iter_mut().filter(|one| one.site.name == decision.site.function);
    functions.for_each(|one| one.entered_by = [0].into());
}
