//! Writes the statements that build up and report one decision's *mask*, which has a bit for each
//! condition that was true.
//!
//! Insertions are unbalanced pieces of text, which is why `quote` cannot build them. They name
//! nothing but the runtime and their own variables, so no name of the user's can capture them.

use crate::expansions::path;
use crate::macros::Metavariable;
use crate::patterns::Checks;
use crate::slots::{Numbering, WIDEST_NARROW};
use crate::walk::state::Walker;
use crate::{Entry, Presence, patterns, spans};
use mcdc_source::tokens::last_segment;
use quote::ToTokens;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use syn::Attribute;

pub struct Probe {
    /// The id of its entry, which owns its edits.
    pub id: u64,
    /// What the probe reports at run time.
    pub number: u64,
    pub runtime: &'static str,
    width: usize,
    /// Whether the probe needs a [compile marker](Entry::marker_variable), as a macro may discard it.
    needs_marker: bool,
    is_optimised: bool,
    /// In a macro: its [path](crate::expansions), and the metavariables that are whole conditions.
    expansion: Option<[String; 2]>,
    numbering: Option<Rc<RefCell<Numbering>>>,
    /// The id that its variables are named after, and the bit of its first condition in them.
    home: (u64, usize),
    /// How many of its variables the probe has used.
    variables: Cell<usize>,
}

impl Probe {
    /// A probe of `width` conditions, for the code at `offset`.
    pub fn new(id: u64, number: u64, width: usize, offset: usize, walker: &Walker) -> Self {
        let presence = walker.context.build.presence;
        Self {
            id,
            number,
            runtime: walker.context.runtime(),
            width,
            needs_marker: !matches!(presence, Presence::Certain | Presence::Unless(_)),
            is_optimised: walker.options.is_optimised,
            expansion: walker.context.expansion_path(offset).map(|path| [path, String::new()]),
            numbering: walker.numbering.clone(),
            home: (id, 0),
            variables: Cell::new(0),
        }
    }

    /// Has rustc say what these metavariables stand for, in each expansion.
    pub fn with_metavariables(mut self, variables: &[&str]) -> Self {
        if let Some([_, notes]) = &mut self.expansion {
            notes.extend(
                variables.iter().map(|name| path::variable(Metavariable { name, repetitions: 0 })),
            );
        }
        self
    }

    /// Gives the mask more bits than the decision has conditions.
    pub fn with_width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// The expression that names this probe to the runtime.
    pub fn argument(&self) -> String {
        let Self { runtime, number, width, .. } = *self;
        let Some(numbering) = &self.numbering else { return self.with_marker(number) };
        let first = numbering.borrow_mut().of_any_mask(number, width);
        format!("{runtime}::Id({runtime}_crate,{})", self.with_marker(first.into()))
    }

    /// The same for `function`, which has a quicker form for a probe in a macro. Also gives the
    /// function's name.
    pub fn argument_for(&self, function: &str) -> (String, String) {
        let Self { runtime, number, .. } = *self;
        let Some(expansion @ [path, _]) =
            self.expansion.as_ref().filter(|_| self.numbering.is_none())
        else {
            return (format!("{runtime}::{function}"), self.argument());
        };
        let own = format!("{runtime}::expanded!({number:#x} {path})");
        (format!("{runtime}::{function}_expanded"), self.with_expansion_marker(expansion, &own))
    }

    fn with_marker(&self, literal: u64) -> String {
        let (runtime, variable) = (self.runtime, Entry::marker_variable(self.number));
        let Some(expansion @ [path, _]) = &self.expansion else {
            return match self.needs_marker {
                true => format!("{runtime}::compiled!({literal:#x} {variable:?})"),
                false => format!("{literal:#x}"),
            };
        };
        let own = match self.numbering {
            Some(_) => format!("{runtime}::slot!({runtime}_slot,{literal:#x} {path})"),
            None => format!("{runtime}::numbered!({literal:#x} {path})"),
        };
        self.with_expansion_marker(expansion, &own)
    }

    fn with_expansion_marker(&self, [path, notes]: &[String; 2], value: &str) -> String {
        let (runtime, variable) = (self.runtime, Entry::marker_variable(self.number));
        format!("{{{runtime}::expansion_marker!({variable:?} [{path}] {notes});{value}}}")
    }

    /// Keeps its mask in the variable of the probe `owner`, from bit `offset` on.
    pub fn sharing(self, owner: u64, offset: usize) -> Self {
        Self { home: (owner, offset), ..self }
    }

    pub fn bit(&self, condition: usize) -> u64 {
        bit(self.home.1 + condition)
    }

    pub fn empty_mask(&self) -> Vec<u64> {
        vec![0; words(self.width)]
    }

    /// One word of the stored mask. Each decision has its own, so nested ones cannot clash.
    pub fn variable(&self, word: usize) -> String {
        self.variables.set(self.variables.get().max(word + 1));
        format!("__mcdc_{:x}_{word}", self.home.0)
    }

    /// A variable that is no part of the mask.
    pub fn spare_variable(&self) -> String {
        self.variable(words(self.width))
    }

    pub fn declarations(&self) -> String {
        (0..self.variables.get())
            .map(|word| format!("let mut {}=0u64;", self.variable(word)))
            .collect()
    }

    pub fn store(&self, mask: &[u64]) -> String {
        mask.iter()
            .enumerate()
            .map(|(word, bits)| format!("{}={bits};", self.variable(word)))
            .collect()
    }

    pub fn keep_only(&self, mask: &[u64]) -> String {
        mask.iter()
            .enumerate()
            .map(|(word, bits)| format!("{}&={bits};", self.variable(word)))
            .collect()
    }

    pub fn set(&self, condition: usize) -> String {
        format!("{}|={};", self.variable(condition / 64), self.bit(condition))
    }

    pub fn stored_words(&self) -> String {
        (0..words(self.width)).map(|word| self.variable(word)).collect::<Vec<_>>().join(",")
    }

    pub fn report(&self, mask: &[u64]) -> String {
        let Some(numbering) = &self.numbering else {
            return self.call(&mask.iter().map(u64::to_string).collect::<Vec<_>>().join(","));
        };
        let (runtime, slot) = (self.runtime, numbering.borrow_mut().of_mask(self.number, mask));
        let hit = if self.is_optimised { "hit_slot_inline" } else { "hit_slot" };
        format!("{runtime}::{hit}({runtime}_crate,{});", self.with_marker(slot.into()))
    }

    pub fn report_stored(&self) -> String {
        self.call(&self.stored_words())
    }

    fn call(&self, words: &str) -> String {
        if self.width > if self.numbering.is_some() { WIDEST_NARROW } else { 64 } {
            return format!("{}::hit_wide({},&[{words}]);", self.runtime, self.argument());
        }
        let (hit, argument) = self.argument_for("hit");
        format!("{hit}({argument},{words});")
    }
}

fn words(width: usize) -> usize {
    width.div_ceil(64).max(1)
}

pub fn bit(condition: usize) -> u64 {
    1 << (condition % 64)
}

/// The mask of `width` conditions in which just those in `set` are true.
pub fn mask(width: usize, set: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let mut mask = vec![0; words(width)];
    set.into_iter().for_each(|condition| mask[condition / 64] |= bit(condition));
    mask
}

/// A match arm that runs `action` if the value matches `pattern`, and is never taken.
pub fn probe_arm(attributes: &str, pattern: &str, action: &str) -> String {
    format!(" {attributes}{pattern} if{{{action}false}}=>loop{{}} ")
}

/// A probe arm for each check, which runs that check's `action`.
pub fn check_arms(checks: &Checks, attributes: &str, action: impl Fn(usize) -> String) -> String {
    let arm = |(index, check): (usize, &patterns::Check)| {
        probe_arm(attributes, &spans::one_line(check.probe.clone()), &action(index))
    };
    checks.checks.iter().enumerate().map(arm).collect()
}

/// The attributes that may remove their statement or arm. A probe beside it needs them too.
pub fn conditional_attributes(attributes: &[Attribute]) -> String {
    let may_remove = |attribute: &&Attribute| match last_segment(attribute.path()).as_str() {
        _ if matches!(attribute.style, syn::AttrStyle::Inner(_)) => false,
        "cfg" => true,
        "cfg_attr" => attribute.meta.to_token_stream().to_string().contains("cfg ("),
        name => name.starts_with(mcdc_source::tokens::METAVARIABLE),
    };
    attributes
        .iter()
        .filter(may_remove)
        .map(|attribute| spans::one_line(attribute.to_token_stream()))
        .collect()
}
