//! A crate's files and functions, read from the modules that its build recorded.

use super::declaration::Declaration;
use super::names::{Names, segments};
use mcdc_coverage::GENERATED_MODULE;
use mcdc_source::cfg::{Reach, unfold};
use mcdc_source::items::{Home, Items, Visibility};
use mcdc_source::{Parsed, Source, Syntax, Unit};
use std::collections::BTreeMap;
use std::path::{Component, Path};

pub struct SourceFile {
    /// Relative to the workspace root, with `/`.
    pub path: String,
    /// The module that the file is. Its generated tests stand in a child of it.
    pub module: String,
    /// The functions of its `mcdc_generated` module.
    pub generated: Vec<String>,
}

pub struct Crate {
    /// The root first.
    pub files: Vec<SourceFile>,
    pub names: Names,
    pub no_std: bool,
}

impl Crate {
    /// Leaves out test code, and the files that are no modules of their own or that do not parse.
    pub fn read(unit: &Unit, sources: &BTreeMap<String, Source>) -> (Self, Vec<Declaration>) {
        let mut items = Items::new(unit.edition, unit.cfg.clone(), unit.dependencies.clone());
        let (mut files, mut no_std) = (Vec::<SourceFile>::new(), false);
        for place in unit.files.iter().filter(|place| !place.is_included) {
            let (path, module) = (place.file.clone(), &place.module[..]);
            let is_product =
                items.module(module).is_none_or(|it| items.reach_of(it) == Reach::Product);
            let is_wanted = is_product && files.iter().all(|file| file.path != path);
            let Some(source) = sources.get(&path).filter(|_| is_wanted) else { continue };
            let parsed =
                Parsed::new(path.clone().into(), path.clone(), source.text.clone(), unit.edition);
            let Syntax::Items(syntax) = &parsed.syntax else { continue };
            no_std |= unfold(&syntax.attrs).iter().any(|one| one.meta.path().is_ident("no_std"));
            items.learn(Home { file: &path, module }, syntax);
            let module = [std::slice::from_ref(&unit.name), module].concat().join("::");
            files.push(SourceFile { path, module, generated: Vec::new() });
        }
        let (names, mut declarations) = (Names::new(&unit.name, &items), Vec::new());
        for (id, definition) in items.definitions() {
            let file = files.iter().position(|file| *file.path == *definition.file);
            let Some((function, file)) = items.function(id).zip(file) else { continue };
            let module = names.module(&items, definition.scope);
            if module == format!("{}::{GENERATED_MODULE}", files[file].module) {
                files[file].generated.push(definition.name.clone());
            } else if definition.reach == Reach::Product
                && !function.is_test
                && !items.is_in_block(definition.scope)
            {
                declarations.push(Declaration {
                    file,
                    lines: function.lines.clone(),
                    module,
                    scope: definition.visibility.clone(),
                    owner: function.owner.clone(),
                    signature: function.signature.clone(),
                    outer_generics: function.outer_generics.clone(),
                    deprecated: function.is_deprecated,
                });
            }
        }
        (Self { files, names, no_std }, declarations)
    }

    pub fn file_at(&self, path: &Path) -> Option<usize> {
        let path = normalized(path);
        self.files.iter().position(|file| file.path == path)
    }

    /// The innermost file from which what has `scope` can be named.
    pub fn home_of(&self, scope: &Visibility) -> usize {
        let Visibility::Within(module) = scope else { return 0 };
        let around = |index: &usize| module.starts_with(&segments(&self.files[*index].module));
        (0..self.files.len()).rfind(around).unwrap_or(0)
    }
}

fn normalized(path: &Path) -> String {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if parts.last().is_some_and(|last| last != "..") => {
                drop(parts.pop())
            }
            other => parts.push(other.as_os_str().to_string_lossy().into_owned()),
        }
    }
    parts.join("/")
}
