//! Reads from the source of other crates how to make and name those of their types that the crate
//! under test takes. Their debug information has only what the existing tests happened to link.

use super::declaration::Declaration;
use super::program::Program;
use super::reading::read;
use crate::types::Ty;
use cargo_metadata::Artifact;
use mcdc_source::Unit;
use mcdc_source::items::Visibility;
use mcdc_system::paths::canonical;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// A library with more bytes of source is generated, as a chip's registers are, and would take
/// longer to read than the crate takes to build.
const MAX_BYTES: u64 = 4 << 20;

impl Program {
    /// `built` is all that cargo compiled for the crate's tests.
    pub fn read_libraries(&mut self, built: &[Artifact]) {
        let functions = self.declarations.iter().filter(|it| !it.is_test_code);
        let fields =
            self.public_fields().filter(|(.., are_all)| *are_all).flat_map(|(_, types, _)| types);
        let taken =
            Vec::from_iter(functions.flat_map(Declaration::mentions).cloned().chain(fields));
        let taken = taken.iter().flat_map(Ty::walk).filter(|ty| !ty.is_standard());
        let mut waiting = BTreeSet::from_iter(taken.map(|ty| ty.path().to_owned()));
        let mut met = BTreeSet::from([self.krate.names.module(&[])]);
        let mut wanted = BTreeSet::from_iter(waiting.iter().map(|it| last(it).to_owned()));
        while let Some(path) = waiting.pop_first() {
            let name = Ty::plain(&path).krate().to_owned();
            let is_new = met.insert(name.clone());
            let Some(library) = is_new.then(|| self.library(&name, built)).flatten() else {
                continue;
            };
            let names = &library.krate.names;
            for (item, export) in names.exports() {
                if names.is_local(item) {
                    self.krate.names.exported.insert(item.into(), export);
                } else if wanted.contains(last(&export)) {
                    // It only passes on a type of a third crate.
                    wanted.insert(last(item).into());
                    waiting.insert(item.into());
                }
            }
            let is_usable = |it: &&Declaration| it.is_public(names) && is_constructor(it);
            let constructors = library.declarations.iter().filter(is_usable);
            self.krate.foreign_constructors.extend(constructors.cloned());
            let unions = library.implementations.iter();
            let unions = unions.filter(|it| it.implements.short_name() == "BitOr");
            self.krate.flags.extend(unions.map(|it| it.ty.path().to_owned()));
            let constants = library.krate.constants.into_iter();
            self.krate.constants.extend(constants.filter(|it| it.scope == Visibility::Public));
        }
    }

    fn library(&self, name: &str, built: &[Artifact]) -> Option<Self> {
        let is_it = |it: &&Artifact| it.target.name.replace('-', "_") == name && !it.profile.test;
        let artifact = built.iter().filter(is_it).max_by_key(|it| &it.package_id)?;
        let root = &artifact.target.src_path;
        let directory = canonical(root.parent()?).ok()?;
        let unit = Unit {
            name: name.into(),
            root: root.file_name()?.into(),
            edition: artifact.target.edition.as_str().parse().ok()?,
            cfg: self.krate.cfg.for_dependency(&artifact.features),
            ..Unit::default()
        };
        (source_bytes(&directory) <= MAX_BYTES)
            .then(|| Self::collect(read(&directory, &unit, "", &Default::default())))
    }
}

fn last(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// Whether it makes a value of its own type from others, and the same one on every run.
fn is_constructor(function: &Declaration) -> bool {
    let Declaration { name, owner: Some(owner), implements, output, .. } = function else {
        return false;
    };
    let mut inputs = function.inputs.iter().flat_map(|(_, ty)| ty.walk());
    let varies = name.split('_').any(|word| ["now", "random"].contains(&word));
    output.success().unwrap_or(output) == owner
        && implements.as_ref().is_none_or(|it| it.short_name() == "From")
        && !inputs.any(|ty| ty.is_item(owner))
        && !(function.is_deprecated
            || function.refusal.is_some()
            || name.starts_with('_')
            || varies)
}

fn source_bytes(directory: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(it) if it.is_dir() && entry.file_name() != "target" => source_bytes(&entry.path()),
        Ok(it) if entry.path().extension().is_some_and(|end| end == "rs") => it.len(),
        _ => 0,
    };
    fs::read_dir(directory).into_iter().flatten().flatten().map(size).sum()
}
