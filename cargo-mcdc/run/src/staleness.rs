//! Refuses a run that was built from other tests, targets, manifests or settings than the checkout's.

use crate::checkout::stale;
use crate::{Project, Provenance, Run};
use anyhow::Result;
use mcdc_source::sha256;
use mcdc_system::git;
use std::collections::BTreeSet;
use std::{fs, path::Path};

impl Run {
    /// `project` is that of the checkout at `root`. An error calls this run `name`.
    pub fn ensure_current(&self, root: &Path, project: &Project, name: &str) -> Result<()> {
        let mut compared = BTreeSet::new();
        for run in &self.provenance {
            // The measured sources have a check of their own.
            let inputs =
                run.inputs.keys().filter_map(|file| Some((file, run.expected_hash(file)?)));
            let inputs = inputs.filter(|&(file, hash)| {
                run.depends_on(file)
                    && !self.sources.contains_key(file)
                    && compared.insert((file, hash))
            });
            let mut changes = inputs.filter_map(|(file, hash)| change_to(root, file, hash));
            if let Some(change) = changes.next().or_else(|| run.change_to_project(project)) {
                return Err(stale(&format!("{change} since {name} was built")).into());
            }
        }
        Ok(())
    }
}

impl Provenance {
    pub(crate) fn depends_on(&self, file: &str) -> bool {
        match self.project {
            Some(_) => !self.incidental_inputs.contains(file),
            // Format 2 does not tell the two kinds of input apart.
            None => [".rs", "Cargo.toml", "Cargo.lock"].iter().any(|end| file.ends_with(end)),
        }
    }

    /// A package that the run did not build may change its targets.
    fn change_to_project(&self, now: &Project) -> Option<String> {
        let then = self.project.as_ref()?;
        for (manifest, targets) in &now.targets {
            let Some(known) = then.targets.get(manifest) else {
                return Some(format!("the package of `{manifest}` has been added"));
            };
            let mut new = targets.difference(known).filter(|_| self.inputs.contains_key(manifest));
            if let Some(file) = new.next() {
                return Some(format!("the target `{file}` has been added"));
            }
        }
        (then.settings != now.settings).then(|| "what `mcdc.toml` measures has changed".into())
    }
}

fn change_to(root: &Path, file: &str, hash: &str) -> Option<String> {
    match fs::read(root.join(file)) {
        Ok(bytes) => (!has_hash(&bytes, hash)).then(|| format!("`{file}` has changed")),
        Err(_) => is_part_of_checkout(root, file).then(|| format!("`{file}` has been removed")),
    }
}

/// Whether `bytes` have this hash with either kind of line ending, since checkouts may differ in that.
pub fn has_hash(bytes: &[u8], hash: &str) -> bool {
    let with_other_endings = |text: &str| {
        let with_lf = text.replace("\r\n", "\n");
        [with_lf.replace('\n', "\r\n"), with_lf].iter().any(|it| sha256(it.as_bytes()) == hash)
    };
    sha256(bytes) == hash || str::from_utf8(bytes).is_ok_and(with_other_endings)
}

/// Whether a missing file counts as removed. A CI job that only reports lacks generated files, and
/// those outside the workspace.
fn is_part_of_checkout(root: &Path, file: &str) -> bool {
    let is_outside =
        ["../", "~/", "//"].iter().any(|it| file.starts_with(it)) || file.get(1..3) == Some(":/");
    !(is_outside || file == "Cargo.lock" || git::line(root, &["check-ignore", "--", file]).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(targets: &[(&str, &str)], settings: &str) -> Project {
        let mut project = Project { settings: settings.into(), ..Project::default() };
        for &(manifest, file) in targets {
            project.targets.entry(manifest.into()).or_default().insert(file.into());
        }
        project
    }

    const TARGETS: [(&str, &str); 2] = [("Cargo.toml", "t.rs"), ("other/Cargo.toml", "o.rs")];

    /// The first line of the error, after `change` has been made to the checkout of a run.
    fn after(change: fn(&Path), now: &Project) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        let files = ["Cargo.toml", "Cargo.lock", "t.rs", "notes.md"];
        files.iter().for_each(|file| fs::write(root.path().join(file), "a\nb\n").unwrap());
        let provenance = Provenance {
            inputs: files.map(|file| (file.into(), sha256(b"a\nb\n"))).into(),
            incidental_inputs: ["notes.md".into()].into(),
            project: Some(project(&TARGETS, "")),
            ..Provenance::default()
        };
        change(root.path());
        let run = Run { provenance: vec![provenance], ..Run::default() };
        let error = run.ensure_current(root.path(), now, "it").err()?;
        error.to_string().lines().next()?.strip_suffix(" since it was built").map(String::from)
    }

    #[test]
    fn only_a_file_that_the_build_depends_on_makes_a_run_stale() {
        let same = &project(&TARGETS, "");
        let cases: [(fn(&Path), _); _] = [
            (|it| fs::write(it.join("t.rs"), "a\r\nb\r\n").unwrap(), None),
            (|it| fs::write(it.join("notes.md"), "c").unwrap(), None),
            (|it| fs::remove_file(it.join("Cargo.lock")).unwrap(), None),
            (|it| fs::write(it.join("Cargo.lock"), "c").unwrap(), Some("`Cargo.lock` has changed")),
            (|it| fs::write(it.join("t.rs"), "a\n").unwrap(), Some("`t.rs` has changed")),
            (|it| fs::remove_file(it.join("t.rs")).unwrap(), Some("`t.rs` has been removed")),
        ];
        for (change, problem) in cases {
            assert_eq!(after(change, same).as_deref(), problem);
        }
    }

    #[test]
    fn so_does_a_new_target_a_new_package_or_another_choice_of_code() {
        for (new, settings, problem) in [
            (("other/Cargo.toml", "n.rs"), "", None),
            (("Cargo.toml", "n.rs"), "", Some("the target `n.rs` has been added")),
            (("n/Cargo.toml", "n.rs"), "", Some("the package of `n/Cargo.toml` has been added")),
            (TARGETS[0], "other", Some("what `mcdc.toml` measures has changed")),
        ] {
            let now = project(&[TARGETS[0], TARGETS[1], new], settings);
            assert_eq!(after(|_| {}, &now).as_deref(), problem);
        }
    }
}
