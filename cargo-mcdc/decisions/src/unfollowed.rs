//! Lists the decisions of the files that rustc read and the walk did not reach as the product.

use crate::entry::Content;
use crate::walk::{ComputedInclude, Context, Walker};
use mcdc_run::site::Cause;
use mcdc_source::{Parsed, Syntax};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const BROUGHT_IN: &str =
    "a macro or a computed path brings this file in; name it in a plain `mod` or `include!`";

impl Walker {
    /// Those of a generated file are listed where it is included, which the user can read and
    /// comment on. Returns the other files, whose decisions are listed under their own names.
    pub(crate) fn list_unfollowed(
        &mut self,
        read: &BTreeSet<PathBuf>,
        root: &Context,
        build_directory: &Path,
    ) -> Vec<PathBuf> {
        let includes = self.found.computed_includes.clone();
        let is_product = |one: &&ComputedInclude| one.context.reach.is_product();
        let unplaced =
            includes.iter().filter(is_product).find(|one| !read.iter().any(|path| one.names(path)));
        let mut listed = Vec::new();
        for path in read {
            let named = includes.iter().filter(|one| one.names(path));
            let include = named.min_by_key(|one| one.context.reach);
            let is_wanted = include.filter(is_product).is_some();
            let is_settled = match self.found.files.get(path) {
                Some((reach, _)) => reach.is_product() || !is_wanted,
                None => self.found.is_quoted(path) && !is_wanted && unplaced.is_none(),
            };
            let Some(source) = (!is_settled).then(|| self.load(path)).flatten() else { continue };
            // Whatever `include!` takes is Rust, so a file that is not, and claims not to be, is data.
            let claims_to_be_code =
                include.is_some() || path.extension().is_some_and(|extension| extension == "rs");
            if matches!(source.syntax, Syntax::Unreadable(..)) && !claims_to_be_code {
                continue;
            }
            let is_generated = path.starts_with(build_directory)
                || !path.starts_with(&self.options.workspace_root);
            let include = include.or(unplaced);
            self.context = include.map_or(root, |one| &one.context).clone();
            if is_generated {
                self.list_generated(&source, &include.map_or(0..0, |one| one.call.clone()));
            } else {
                self.list_file(source, Cause::Macro, BROUGHT_IN);
                listed.push(path.clone());
            }
        }
        listed
    }

    fn list_file(&mut self, source: Rc<Parsed>, cause: Cause, reason: &str) {
        let first = self.found.entries.len();
        self.found.excused.remove(&source.path);
        (self.context.source, self.context.barrier) = (source, Some((cause, reason.into())));
        self.context.follows_modules = false;
        self.contents();
        self.list_omissions(first..self.found.entries.len());
    }

    fn list_generated(&mut self, source: &Parsed, call: &std::ops::Range<usize>) {
        let name = source.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let reason = format!(
            "it is in the generated file `{name}`; exclude this `include!`, or keep that code in the source tree"
        );
        // Its directory differs between builds, and ids must not.
        let source =
            Parsed::new(source.path.clone(), name, source.text.clone(), self.options.edition);
        let (home, first) = (self.context.source.clone(), self.found.entries.len());
        self.list_file(Rc::new(source), Cause::Generated, &reason);
        for mut entry in self.found.entries.split_off(first) {
            if let Content::Unmeasured(unmeasured) = &mut entry.content {
                (entry.file, unmeasured.extent) = (home.file().name.clone(), home.extent(call));
                self.found.entries.push(entry);
            }
        }
    }
}
