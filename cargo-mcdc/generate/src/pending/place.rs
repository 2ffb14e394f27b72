//! Says where the generated module of a home stands: within its file, or in a file of its own.

use crate::accepted::AcceptedCode;
use crate::source::HomeModule;
use mcdc_coverage::GENERATED_MODULE;
use mcdc_measure::cargo::Workspace;
use mcdc_settings::TestPlace;
use mcdc_source::outline::Tokens;
use mcdc_source::{inline_module, relative_name};
use serde::{Deserialize, Serialize};

/// A generated module, which may not exist yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GeneratedModule {
    /// The file of its parent, relative to the workspace root.
    pub file: String,
    /// The path of inline modules, within that file, to its parent.
    #[serde(default)]
    pub inline: Vec<String>,
    /// The imports that the module begins with, if it has to be created.
    pub prelude: String,
    #[serde(default)]
    pub own_file: Option<OwnFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnFile {
    pub file: String,
    /// What the parent gets, unless it has the module already.
    pub declaration: String,
}

impl GeneratedModule {
    /// Its path within its parent's file.
    pub fn path(&self) -> Vec<String> {
        [&self.inline[..], &[GENERATED_MODULE.into()]].concat()
    }

    /// The file that holds its items.
    pub fn holder(&self) -> &str {
        self.own_file.as_ref().map_or(&self.file, |own| &own.file)
    }
}

impl OwnFile {
    /// `None` if the tests of `home` stand inline. A module that exists stays where it is. `text` is
    /// that of the home's file.
    pub fn of(
        workspace: &Workspace,
        accepted: &AcceptedCode,
        wanted: TestPlace,
        home: &HomeModule,
        text: &str,
    ) -> Option<Self> {
        match accepted.modules.get(&(home.file.clone(), home.inline.clone())) {
            Some(file) if *file == home.file => return None,
            Some(file) => return Some(Self { file: file.clone(), declaration: String::new() }),
            None if wanted == TestPlace::Inline => return None,
            None => {}
        }
        let directory = accepted.directories.get(&home.file)?;
        // Beside `main.rs` the file would be the library's too, and in `src/bin` a program.
        let stem = directory.file.file_stem()?.to_str().filter(|it| !["lib", "mod"].contains(it));
        let is_beside =
            directory.module_among("", None, |_| true).file.parent() == directory.file.parent();
        let path = stem.filter(|_| is_beside).map(|stem| format!("{stem}/{GENERATED_MODULE}.rs"));
        let lines = ["#[cfg(test)]".into()].into_iter();
        let lines = lines.chain(path.map(|path| format!("#[path = {path:?}]")));
        let lines = lines.chain([format!("mod {GENERATED_MODULE};")]);
        let indent = "    ".repeat(home.inline.len());
        let declaration = String::from_iter(lines.map(|line| format!("{indent}{line}\n")));

        let (before, after) = text.split_at(inline_module(text, &home.inline, &|_| true)?.end);
        let tokens = Tokens::new(&format!("{before}\n{declaration}{after}"));
        let module = [&home.inline[..], &[GENERATED_MODULE.into()]].concat();
        let mut files = tokens.module_files(directory, &|_| true).into_iter();
        let (_, own) = files.find(|(path, _)| *path == module)?;
        Some(Self { file: relative_name(&own.file, workspace.root()), declaration })
    }
}
