//! Keeps a mutant from changing any file that the unmutated tests leave alone.
//!
//! The infection run records the tests' [`Footprint`]. Under a mutant, a test may change the files
//! in that, and those that it has created, which are removed afterwards. Anything else stops it.

use mcdc_system::files;
use mcdc_system::paths::canonical;
use mcdc_system::platform::{
    Effect, FileAccess, FileStamp, Marker, Process, is_writable, link_stamp,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Permissions;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{env, fs};

/// What unchanged tests do outside their own `TMPDIR`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Footprint {
    changed: BTreeSet<PathBuf>,
    /// Files with no content, such as locks and devices, that they open for writing.
    opened: BTreeSet<PathBuf>,
    /// The directories in which they create something, perhaps under another name each time.
    directories: BTreeSet<PathBuf>,
}

impl Footprint {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, other: &Self) {
        self.changed.extend(other.changed.iter().cloned());
        self.opened.extend(other.opened.iter().cloned());
        self.directories.extend(other.directories.iter().cloned());
    }
}

/// What an unchanged test takes from outside its own process.
#[derive(Clone, Default)]
pub struct TestInputs {
    /// The files that it reads or runs, and has not made itself.
    pub files: BTreeSet<PathBuf>,
    /// Whether it takes something that we cannot follow, as through a socket.
    pub is_open: bool,
}

/// What a test may do under a mutant.
pub struct WritePolicy {
    pub footprint: Footprint,
    pub workspace: PathBuf,
    /// Trees in which it may create anything, besides the workspace.
    pub open_trees: Vec<PathBuf>,
}

impl WritePolicy {
    /// Whether it is in the workspace, and not in a target directory there.
    fn is_users(&self, path: &Path) -> bool {
        let mut inner_trees = self.open_trees.iter().filter(|it| !self.workspace.starts_with(it));
        path.starts_with(&self.workspace) && !inner_trees.any(|tree| path.starts_with(tree))
    }
}

/// Judges the effects of one run of a test, and remembers them.
pub struct Journal<'a> {
    /// `None` in the infection run, where everything is allowed.
    policy: Option<&'a WritePolicy>,
    marker: &'a Marker,
    control: &'a Path,
    temporary: &'a Path,
    created: BTreeSet<PathBuf>,
    /// The renamings, from and to, of what was there before the run.
    renamed: Vec<(PathBuf, PathBuf)>,
    /// The other files that the run may have changed, as they were at first.
    before: BTreeMap<PathBuf, Option<FileStamp>>,
    /// Backups of the workspace's files. A test that edits one may fail before it puts it back.
    copies: BTreeMap<PathBuf, (Vec<u8>, Permissions)>,
    seen: Footprint,
    inputs: TestInputs,
}

impl<'a> Journal<'a> {
    pub fn new(
        policy: Option<&'a WritePolicy>,
        marker: &'a Marker,
        control: &'a Path,
        temporary: &'a Path,
    ) -> Self {
        let (created, renamed, before, copies, seen, inputs) = Default::default();
        Self { policy, marker, control, temporary, created, renamed, before, copies, seen, inputs }
    }

    /// The error says what was refused, such as "remove `notes`".
    pub fn admit(&mut self, effect: Effect) -> Result<(), String> {
        match effect {
            Effect::File(access, path) if has_no_effect(access, &path) => Ok(()),
            Effect::File(FileAccess::Write, path) if path == self.control => Ok(()),
            Effect::File(_, path) if is_cargos_usage_log(&path) => Ok(()),
            Effect::File(FileAccess::Create, path) => self.create(&path),
            Effect::File(access, path) => self.change(access, &path),
            Effect::Rename { from, to } => self.rename(from, to),
            Effect::Read(path) => {
                let is_made = path.ancestors().any(|it| self.created.contains(it));
                if !(is_made || path.starts_with(self.temporary)) {
                    self.inputs.files.insert(path);
                }
                Ok(())
            }
            Effect::Socket | Effect::Unknown(_) if self.policy.is_none() => {
                self.inputs.is_open = true;
                Ok(())
            }
            Effect::Socket => Ok(()),
            _ if self.policy.is_none() => Ok(()),
            Effect::Signal(id) if self.marker.is_set_on(Process(id)) || !Process(id).exists() => {
                Ok(())
            }
            Effect::Signal(_) => Err("signal a process that it did not start".into()),
            Effect::Unknown(what) => Err(what.into()),
        }
    }

    fn create(&mut self, path: &Path) -> Result<(), String> {
        let path = self.original_path(path);
        let Some(directory) = path.parent().filter(|_| !self.is_own(&path)) else { return Ok(()) };
        if let Some(WritePolicy { footprint, workspace, open_trees }) = self.policy
            && !footprint.directories.contains(directory)
            && !open_trees.iter().chain([workspace]).any(|tree| path.starts_with(tree))
        {
            return Err(self.refusal("create", &path));
        }
        self.seen.directories.insert(directory.into());
        self.before.entry(path.clone()).or_default();
        self.created.insert(path);
        Ok(())
    }

    fn change(&mut self, access: FileAccess, present_name: &Path) -> Result<(), String> {
        let path = self.original_path(present_name);
        if self.policy.is_some() && self.is_own(&path) || path.starts_with(self.temporary) {
            return Ok(());
        }
        if let Some(WritePolicy { footprint, .. }) = self.policy
            && !footprint.changed.contains(&path)
            && !(access == FileAccess::Write && footprint.opened.contains(&path))
        {
            let verb = match access {
                FileAccess::RemoveFile | FileAccess::RemoveDirectory => "remove",
                FileAccess::Write => "write to",
                FileAccess::Create | FileAccess::Metadata => "change",
            };
            return Err(self.refusal(verb, &path));
        }
        if access == FileAccess::Write && fs::metadata(present_name).is_ok_and(|it| it.len() == 0) {
            self.seen.opened.insert(path.clone());
        }
        if self.policy.is_some_and(|it| it.is_users(&path)) && !self.before.contains_key(&path) {
            self.copies.extend(copy_of(present_name).map(|copy| (path.clone(), copy)));
        }
        self.before.entry(path).or_insert_with(|| link_stamp(present_name));
        Ok(())
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> Result<(), String> {
        if link_stamp(&from).is_none() || !to.parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        self.change(FileAccess::RemoveFile, &from)?;
        if self.renamed.last() == Some(&(to.clone(), from.clone())) {
            self.renamed.pop();
            return Ok(());
        }
        match link_stamp(&to) {
            Some(_) => self.change(FileAccess::RemoveFile, &to)?,
            None => self.create(&to)?,
        }
        if self.policy.is_some() && !self.is_own(&self.original_path(&from)) && self.is_own(&to) {
            self.renamed.push((from, to));
        }
        Ok(())
    }

    /// Whether the run has made it, and it is to go when the run ends.
    fn is_own(&self, path: &Path) -> bool {
        let is_kept =
            |it: &Path| self.policy.is_none_or(|policy| policy.footprint.changed.contains(it));
        path.starts_with(self.temporary)
            || path.ancestors().any(|it| self.created.contains(it) && !is_kept(it))
    }

    /// The path that the file had when the run began. Moving a file does not make it the run's own.
    fn original_path(&self, path: &Path) -> PathBuf {
        self.renamed.iter().rev().fold(path.into(), |path, (from, to)| {
            match path.strip_prefix(to) {
                Ok(rest) => from.components().chain(rest.components()).collect(),
                Err(_) => path,
            }
        })
    }

    /// The reason for a refusal. It appears in reports, so it names no home directory.
    fn refusal(&self, verb: &str, path: &Path) -> String {
        let in_workspace = self.policy.and_then(|it| path.strip_prefix(&it.workspace).ok());
        let in_home = || {
            let home = canonical(env::home_dir()?).ok()?;
            Some(Path::new("~").join(path.strip_prefix(home).ok()?))
        };
        let shown = in_workspace.map(PathBuf::from).or_else(in_home).unwrap_or(path.into());
        let shown = shown.to_string_lossy();
        format!(
            "{verb} `{}`, which the unchanged tests leave alone",
            shown.replace(MAIN_SEPARATOR, "/")
        )
    }

    /// Undoes what a mutant has left behind, and returns what the run changed and what it used.
    pub fn close(mut self) -> (Footprint, TestInputs) {
        // Each step fails harmlessly if the test has tidied up. A test that moved a file aside and
        // then failed has not, so moves are undone before anything is removed.
        let mut is_restored = true;
        for (from, to) in self.renamed.iter().rev() {
            is_restored &= fs::rename(to, from).is_ok() || link_stamp(to).is_none();
        }
        for path in self.created.iter().filter(|it| is_restored && self.is_own(it)) {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
        for (path, copy) in self.copies.iter().filter(|it| copy_of(it.0).as_ref() != Some(it.1)) {
            let _ = files::write(path, &copy.0)
                .and_then(|()| fs::set_permissions(path, copy.1.clone()));
        }
        let changed = self.before.into_iter().filter(|(path, stamp)| link_stamp(path) != *stamp);
        self.seen.changed = changed.map(|(path, _)| path).collect();
        (self.seen, self.inputs)
    }
}

fn copy_of(path: &Path) -> Option<(Vec<u8>, Permissions)> {
    const MAX_BYTES: u64 = 64 << 20;
    let file =
        fs::symlink_metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    Some((fs::read(path).ok()?, file.permissions()))
}

/// Every cargo opens its database of when it last used each download, and writes it now and then.
fn is_cargos_usage_log(path: &Path) -> bool {
    [".global-cache", ".global-cache-journal"].iter().any(|name| path.ends_with(name))
}

/// Whether the call will fail, or do nothing, as a test of an error path may well intend.
fn has_no_effect(access: FileAccess, path: &Path) -> bool {
    let can_change_directory = || path.parent().is_some_and(is_writable);
    let Ok(file) = fs::symlink_metadata(path) else {
        return access != FileAccess::Create || !can_change_directory();
    };
    match access {
        FileAccess::Create => true,
        FileAccess::Write => file.is_dir() || !is_writable(path),
        FileAccess::Metadata => false,
        FileAccess::RemoveFile => file.is_dir() || !can_change_directory(),
        FileAccess::RemoveDirectory => {
            !file.is_dir()
                || !can_change_directory()
                || fs::read_dir(path).is_ok_and(|mut it| it.next().is_some())
        }
    }
}
