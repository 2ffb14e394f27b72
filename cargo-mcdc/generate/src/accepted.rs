//! Finds the generated modules in the user's source, and their items. It needs no build, since
//! those items may be what breaks it.

use mcdc_coverage::GENERATED_MODULE;
use mcdc_measure::cargo::{Workspace, is_product};
use mcdc_measure::instrument::{Overlay, Substitution};
use mcdc_source::{Extent, ModuleDirectory, ModuleText, module_tree};
use std::collections::BTreeMap;

/// A test that was accepted earlier, or a helper or an import beside it.
pub struct AcceptedItem {
    /// The file and the inline modules of the generated module's parent.
    pub home: (String, Vec<String>),
    /// The file that holds it, which is another if its module has a file of its own.
    pub file: String,
    pub extent: Extent,
    /// With the comments above it.
    pub code: String,
    /// A function's name, or else how the item begins.
    pub name: String,
    pub is_test: bool,
    /// The root of each crate that has it, and its path there as libtest prints it.
    pub paths: Vec<(String, String)>,
}

/// Has a build see other code in the place of each of these items.
pub fn substituting<'a>(changes: impl Iterator<Item = (&'a AcceptedItem, &'a str)>) -> Overlay {
    let mut overlay = Overlay::default();
    for (item, new) in changes {
        let (line, old) = (item.extent.start.line, item.code.clone());
        let own = overlay.0.entry(item.file.clone()).or_default();
        own.push(Substitution { line, old, new: new.into() });
    }
    overlay
}

#[derive(Default)]
pub struct AcceptedCode {
    /// In the order of their files and lines.
    pub items: Vec<AcceptedItem>,
    /// For each home that has a generated module, the file that holds it.
    pub modules: BTreeMap<(String, Vec<String>), String>,
    /// For each file, where rustc looks for the files of its modules.
    pub directories: BTreeMap<String, ModuleDirectory>,
    /// The files of each crate, by its root.
    pub crates: BTreeMap<String, Vec<ModuleText>>,
}

impl AcceptedCode {
    pub fn find(workspace: &Workspace) -> Self {
        let packages = workspace.metadata.workspace_packages();
        let targets = packages.iter().flat_map(|it| &it.targets).filter(|it| is_product(it));
        let mut all = Self::default();
        for root in targets.map(|it| it.src_path.as_std_path()) {
            let (name, files) = (workspace.name_of(root), module_tree(root));
            let mut homes = BTreeMap::new();
            // A file comes after the one that declares it, so its home is known by then.
            files.iter().for_each(|file| all.add_file(workspace, &name, file, &mut homes));
            all.crates.insert(name, files);
        }
        all.items.sort_by_key(|item| (item.file.clone(), item.extent));
        all
    }

    /// `homes` has the parent of each generated module that was declared so far, by its path.
    fn add_file(
        &mut self,
        workspace: &Workspace,
        root: &str,
        ModuleText { directory, module, tokens }: &ModuleText,
        homes: &mut BTreeMap<Vec<String>, (String, Vec<String>)>,
    ) {
        let file = workspace.name_of(&directory.file);
        self.directories.insert(file.clone(), directory.clone());
        if let Some(home) = homes.get(module) {
            self.modules.insert(home.clone(), file.clone());
        }
        for item in tokens.items().iter().filter(|item| item.owner.is_empty()) {
            let inline = Vec::from_iter(item.module.iter().map(|&name| name.to_owned()));
            let parent = [&module[..], &inline].concat();
            let path = [&parent[..], &[item.name.into()]].concat();
            if (item.keyword, item.name) == ("mod", GENERATED_MODULE) {
                self.modules.insert((file.clone(), inline.clone()), file.clone());
                homes.insert(path, (file.clone(), inline));
                continue;
            }
            let Some(home) = homes.get(&parent) else { continue };
            let bytes = tokens.bytes_with_comments(item);
            let (extent, path) =
                (tokens.extent_of_bytes(bytes.clone()), (root.into(), path.join("::")));
            if let Some(known) =
                self.items.iter_mut().find(|it| it.extent == extent && it.file == file)
            {
                known.paths.push(path);
                continue;
            }
            let head = mcdc_system::wording::one_line(tokens.written(item.head.clone()));
            self.items.push(AcceptedItem {
                home: home.clone(),
                file: file.clone(),
                extent,
                code: tokens.source()[bytes].into(),
                name: if item.keyword == "fn" { item.name.into() } else { head },
                is_test: tokens.is_test(item),
                paths: vec![path],
            });
        }
    }
}
