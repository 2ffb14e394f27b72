//! Collects the items that a test needs beside it: helpers, imports, the stand-in and its `impl`s.

use super::draft::Draft;
use crate::builds::helpers;
use crate::emit;
use crate::source::{CrateLayout, Speller};
use crate::stand_in::StandIns;
use crate::types::Ty;
use mcdc_source::has_word;

pub struct SupportCollector<'a> {
    pub krate: &'a CrateLayout,
    pub stand_ins: &'a StandIns,
    /// The name of the module that the tests of each home stand in.
    pub module: &'a str,
    /// The traits that the stand-in there, or a wrapper of it, has already.
    pub present: &'a [(Ty, String)],
    /// All the tests. An `impl` is compiled wherever one of those that need it is.
    pub drafts: &'a [&'a Draft],
}

#[derive(Clone, PartialEq, Eq)]
pub struct SupportItem {
    pub home: usize,
    /// Text by which a module is known to have this item already.
    pub mark: String,
    pub code: String,
}

impl SupportCollector<'_> {
    /// The items that `draft` needs. `code` is the text of its test function.
    pub fn of(&self, draft: &Draft, code: &str) -> Vec<SupportItem> {
        let (mut impls, mut users) = (Vec::new(), vec![(draft.home, code.to_owned())]);
        for one in self.stand_ins.needed_for(&draft.needs) {
            let needs_it = |other: &&&Draft| {
                self.stand_ins.needed_for(&other.needs).iter().any(|it| std::ptr::eq(*it, one))
            };
            let is_common = |predicate: &&String| {
                self.drafts.iter().filter(needs_it).all(|it| it.cfg.contains(*predicate))
            };
            let cfg = emit::cfg(draft.cfg.iter().filter(is_common));
            for one in self.stand_ins.with_wrappers(one, &|name| has_word(code, name)) {
                let own = one.code(self.krate);
                let (home, code) = (one.home, emit::pretty(&quote::quote!(#cfg #own)));
                if !self.present.iter().any(|(it, implementor)| {
                    *implementor == one.implementor()
                        && it.path() == one.implements.path()
                        && it.unify(&one.implements, &mut Default::default())
                }) {
                    users.push((home, code.clone()));
                    impls.push(SupportItem {
                        home,
                        mark: one.header(self.krate).to_string(),
                        code,
                    });
                }
            }
        }
        let mut names = vec!["StandIn", "StandInError"];
        for (name, definition) in self.stand_ins.wrappers_in(code) {
            let (mark, code) = (format!("struct {name}<"), emit::pretty(&definition));
            names.push(name);
            users.push((0, code.clone()));
            impls.insert(0, SupportItem { home: 0, mark, code });
        }
        let mut all = Vec::new();
        for (home, code) in users {
            for name in names.iter().filter(|it| home != 0 && has_word(&code, it)) {
                let import = format!("use crate::{}::{name};", self.module);
                all.push(SupportItem { home, code: format!("{import}\n"), mark: import });
            }
            let place = |it: helpers::Helper| {
                let home = if it.is_shared { 0 } else { home };
                SupportItem {
                    home,
                    mark: it.mark,
                    code: helpers::as_spelt(&it.code, &Speller::new(self.krate, home)),
                }
            };
            all.extend(helpers::used_by(&code).into_iter().map(place));
        }
        let mut distinct = Vec::new();
        for one in all.into_iter().chain(impls) {
            distinct.extend((!distinct.contains(&one)).then_some(one));
        }
        distinct
    }
}
