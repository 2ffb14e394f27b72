//! Lists the statics through which one test could change what another sees.
//!
//! rustc puts a static in a writable section exactly if it is `mut` or has a cell in it, however that
//! is wrapped. So the harness's symbols list them, and the harness says which of them a call uses.

use super::symbols::{Symbol, Symbols};
use crate::api::is_cell;
use crate::source::Program;
use crate::types::{DebugInfo, Ty, words};
use anyhow::{Context, Result};
use mcdc_harness::protocol::AmbientAccess;
use mcdc_source::usage::{has_constant_user, is_initialised_alone, is_static_mut};
use std::collections::BTreeSet;

/// Crates whose statics are only for their own bookkeeping, and never show in a result.
const SELF_CONTAINED: [&str; 18] = [
    "std",
    "core",
    "alloc",
    "test",
    "std_detect",
    "panic_unwind",
    "__mcdc",
    "mcdc_harness",
    "critical_section",
    "crossbeam_epoch",
    "crossbeam_utils",
    "once_cell",
    "parking_lot_core",
    "portable_atomic",
    "regex_automata",
    "thread_local",
    "tokio",
    "tracing_core",
];
/// The crates that draw a seed for hash maps when one of their statics is first used.
const HASHERS: [&str; 2] = ["ahash", "foldhash"];
/// The methods by which code can tell that another test holds a lock.
const LOCK_QUERIES: [&str; 5] = ["try_lock", "try_read", "try_write", "is_locked", "is_poisoned"];
/// To reset a larger static would slow every trial.
const MAX_RESET_BYTES: u64 = 1 << 20;

pub struct Statics {
    all: Vec<Static>,
    /// If not, a use of one is taken for a use of its neighbours.
    pub are_apart: bool,
}

pub struct Static {
    pub kind: StaticKind,
    /// Whether the user wrote it, and not a dependency.
    is_own: bool,
    /// Its address, relative to the harness's `ANCHOR` symbol.
    distance: i64,
    size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StaticKind {
    /// Any other test may change it, so even to read it is to share it.
    State,
    /// It may be read, and filled once after a look shows that it is empty.
    Cache,
    /// A lock that holds no data. Another test can only make a call wait for it.
    Lock,
    HashSeed,
    /// Where the standard library keeps the command line.
    Arguments,
    /// A panic takes its lock. Any other use of it changes what a panic does in every test.
    PanicHook,
}

impl Statics {
    /// `local` names the crates that the user writes.
    pub fn of(
        symbols: Symbols,
        debug_info: &DebugInfo,
        program: &Program,
        local: &BTreeSet<String>,
    ) -> Result<Self> {
        let anchor = symbols.anchor.context("the harness has no symbols")?;
        let mut all = Vec::new();
        for &Symbol { name: ref symbol_name, address, size, is_apart } in &symbols.writable {
            let path = format!("{:#}", rustc_demangle::demangle(symbol_name));
            let (krate, name) = crate_and_name(&path);
            let ty = debug_info.type_of_static(symbol_name);
            let is_own = ty.is_some() || local.contains(krate);
            let kind = match krate {
                _ if is_own => kind_of_own(name, ty, debug_info, program),
                _ if !is_apart => None,
                // A C library may be the allocator, which every call uses.
                _ if path == *symbol_name => None,
                // There they share a page with what every probe reads, so calls are watched instead.
                "std" if cfg!(windows) => None,
                "std" if path == "std::panicking::HOOK" => Some(StaticKind::PanicHook),
                "std" => (name == "ARGV").then_some(StaticKind::Arguments),
                _ if HASHERS.contains(&krate) => Some(StaticKind::HashSeed),
                _ => (!SELF_CONTAINED.contains(&krate)).then_some(StaticKind::Cache),
            };
            let Some(kind) = kind else { continue };
            let distance = address.wrapping_sub(anchor) as i64;
            all.push(Static { kind, is_own, distance, size });
        }
        Ok(Self { all, are_apart: symbols.are_apart })
    }

    /// The statics to watch, in the format of the harness's `AUDIT_VARIABLE`.
    pub fn to_watch(&self) -> String {
        list(self.all.iter())
    }

    /// The statics to reset before each trial. A dependency's may be tied to others that are not
    /// listed, so they are left as they are.
    pub fn to_reset(&self) -> String {
        list(self.all.iter().filter(|it| it.is_own && (1..=MAX_RESET_BYTES).contains(&it.size)))
    }

    /// The names of the user's statics through which one call may affect a later one. This needs no
    /// harness, and only guides the search.
    pub fn changing(debug_info: &DebugInfo, program: &Program) -> BTreeSet<String> {
        let changing = |(symbol, ty): (&String, &Ty)| {
            let path = format!("{:#}", rustc_demangle::demangle(symbol));
            let name = crate_and_name(&path).1;
            let is_writable =
                debug_info.holds(ty, &can_change) || is_static_mut(&program.token_items, name);
            let kind = is_writable.then(|| kind_of_own(name, Some(ty), debug_info, program))??;
            (kind != StaticKind::Lock).then(|| name.to_owned())
        };
        debug_info.statics().filter_map(changing).collect()
    }

    pub fn states(&self) -> impl Iterator<Item = &Static> {
        self.all.iter().filter(|it| it.kind == StaticKind::State)
    }

    pub fn has_own(&self) -> bool {
        self.all.iter().any(|it| it.is_own)
    }

    pub fn accessed_by(&self, access: &AmbientAccess) -> Option<&Static> {
        let (AmbientAccess::Touched(number)
        | AmbientAccess::Overwritten(number)
        | AmbientAccess::Updated(number)) = access
        else {
            return None;
        };
        self.all.get(*number as usize)
    }
}

fn list<'a>(statics: impl Iterator<Item = &'a Static>) -> String {
    Vec::from_iter(statics.map(|it| format!("{}:{}", it.distance, it.size))).join(" ")
}

/// Whether a value of this very type can change behind a shared reference.
fn can_change(ty: &Ty) -> bool {
    is_cell(ty) || ty.path().starts_with("std::sync::") && ty.short_name() != "Arc"
}

/// Classifies a static of the user's own code. `None` if every use of it is harmless.
fn kind_of_own(
    name: &str,
    ty: Option<&Ty>,
    debug_info: &DebugInfo,
    program: &Program,
) -> Option<StaticKind> {
    let Some(ty) = ty else { return Some(StaticKind::State) };
    let is_lock = ["std", "lock_api", "spin"].contains(&ty.krate())
        && ["Mutex", "RwLock", "ReentrantMutex"].contains(&ty.short_name())
        && ty.parts().contains(&Ty::UNIT);
    let mut tokens = program.token_items.iter().flat_map(|it| &it.body);
    if is_lock && !tokens.any(|it| LOCK_QUERIES.contains(&&**it)) {
        return Some(StaticKind::Lock);
    }
    // A regular expression has cells only for scratch space.
    let is_frozen = || {
        let is_regex = |part: &Ty| part.krate().starts_with("regex");
        let changes = |part: &Ty| can_change(part) || matches!(part, Ty::Unwritable(_));
        ty.parts().first().is_none_or(|it| !debug_info.holds_outside(it, &changes, &is_regex))
    };
    let is_constant = match (ty.krate(), ty.short_name()) {
        ("tracing_core", _) => true,
        ("std", "LazyLock") | ("once_cell" | "lazy_static" | "spin", "Lazy") => is_frozen(),
        ("std", "OnceLock" | "Once") | ("once_cell", "OnceCell") => {
            is_frozen() && is_initialised_alone(&program.token_items, name)
        }
        _ => false,
    };
    let is_cache = || has_constant_user(&program.token_items, name);
    (!is_constant).then(|| if is_cache() { StaticKind::Cache } else { StaticKind::State })
}

/// `lazy_static!` hides a static named `LAZY` inside the user's, whose name is then the first word
/// in capitals.
fn crate_and_name(path: &str) -> (&str, &str) {
    let is_upper_case = |word: &&str| word.len() > 1 && *word == word.to_uppercase();
    let last =
        words(path).rfind(|it| !it.starts_with(|it: char| it.is_ascii_digit())).unwrap_or(path);
    let name = if last == "LAZY" { words(path).find(is_upper_case) } else { None };
    (words(path).next().unwrap_or_default(), name.unwrap_or(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_static_has_the_name_that_its_author_gave_it() {
        assert_eq!(crate_and_name("car::brake::COUNT.0"), ("car", "COUNT"));
        let hidden = "<car::TABLE as core::ops::deref::Deref>::deref::__stability::LAZY";
        assert_eq!(crate_and_name(hidden), ("car", "TABLE"));
    }
}
