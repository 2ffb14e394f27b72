//! What a test needs beside it: helpers, the stand-in, and its `impl`s.

use crate::draft::Draft;
use crate::emit;
use crate::helpers;
use crate::source::Crate;
use crate::spelling::Speller;
use crate::stand_in::StandIns;
use crate::types::Ty;
use mcdc_source::has_word;

pub struct Supports<'a> {
    pub krate: &'a Crate,
    pub stand_ins: &'a StandIns,
    /// The name of the module that the tests of each home stand in.
    pub module: &'a str,
    /// The traits that the stand-in there has already.
    pub present: &'a [Ty],
    /// All the tests. An `impl` is compiled wherever one of those that need it is.
    pub drafts: &'a [&'a Draft],
}

#[derive(Clone, PartialEq, Eq)]
pub struct Needed {
    pub home: usize,
    /// Text that is in the module if this is.
    pub mark: String,
    pub code: String,
}

impl Supports<'_> {
    /// `code` is that of `draft`.
    pub fn of(&self, draft: &Draft, code: &str) -> Vec<Needed> {
        let (mut impls, mut users) = (Vec::new(), vec![(draft.home, code.to_owned())]);
        for one in self.stand_ins.needed_for(&draft.needs) {
            let needs_it = |other: &&&Draft| {
                self.stand_ins.needed_for(&other.needs).iter().any(|it| std::ptr::eq(*it, one))
            };
            let is_common = |predicate: &&String| {
                self.drafts.iter().filter(needs_it).all(|it| it.cfg.contains(*predicate))
            };
            let (cfg, own) = (emit::cfg(draft.cfg.iter().filter(is_common)), one.code(self.krate));
            let (home, code) = (one.home, emit::pretty(&quote::quote!(#cfg #own)));
            if !self.present.iter().any(|it| {
                it.path() == one.implements.path()
                    && it.unify(&one.implements, &mut Default::default())
            }) {
                users.push((home, code.clone()));
                impls.push(Needed { home, mark: one.header(self.krate).to_string(), code });
            }
        }
        let mut all = Vec::new();
        for (home, code) in users {
            for name in ["StandIn", "StandInError"]
                .into_iter()
                .filter(|it| home != 0 && has_word(&code, it))
            {
                let import = format!("use crate::{}::{name};", self.module);
                all.push(Needed { home, code: format!("{import}\n"), mark: import });
            }
            let place = |it: helpers::Helper| {
                let home = if it.is_shared { 0 } else { home };
                Needed {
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
