//! Records a mutation point, and writes its switch: a `match` with an arm for each replacement.
//!
//! Syntax does not show which replacements the types allow. So each arm is an
//! [assumption](crate::assumption), and one that rustc refuses is no mutant.

use crate::assumption::Assumed;
use crate::entry::{Content, Switch};
use crate::walk::record::{assumptions, entries};
use crate::walk::state::Walker;
use mcdc_run::site::MutationPoint;
use mcdc_run::{MutantKind, Mutation};
use std::ops::Range;

/// The numbers of a point and of its mutants differ only in these bits.
const OWN_BITS: u64 = 0xf;

pub struct Replacement {
    /// As the user would write it.
    pub text: String,
    /// As the switch holds it, or why it cannot.
    pub code: Result<String, String>,
    /// Whether it compiles wherever the written code does.
    pub is_sure: bool,
    /// A form that compiles for any types: the name of a change in the runtime, and its operands.
    pub generic: Option<(String, String)>,
}

impl Replacement {
    pub fn sure(text: String, code: String) -> Self {
        Self { text, code: Ok(code), is_sure: true, generic: None }
    }
}

pub struct PointSwitch {
    /// The id of its entry, which owns the edits round the written code.
    pub id: u64,
    runtime: &'static str,
    /// The expression that names its probe.
    argument: String,
    arms: Vec<SwitchArm>,
}

struct SwitchArm {
    index: u8,
    code: String,
    /// The runtime's change, if the code is generic.
    change: Option<String>,
}

/// Whether rustc's errors here can each be tied to one replacement.
pub fn can_ask(walker: &Walker) -> bool {
    walker.can_confirm() && walker.context.source.origin.is_none()
}

/// The id of a point of this kind, which is made from the text at `range`. `None` if this code gets
/// no mutants.
pub fn point_id(walker: &mut Walker, kind: MutantKind, range: &Range<usize>) -> Option<u64> {
    let id = entries::assign_id(walker, &format!("{kind} mutant"), range) & !OWN_BITS;
    let is_fit = walker.is_counting()
        && walker.obstacle().is_none()
        && !walker.context.has_no_points
        && !walker.context.crosses_repetition(range);
    is_fit.then_some(id)
}

/// A number that no mutant of the point `id` has, to own edits that have a fallback.
pub fn spare_owner(id: u64) -> u64 {
    id | OWN_BITS
}

/// Records the point at `range`, with those of `replacements` that may compile. `None` if it needs
/// no switch.
pub fn record(
    walker: &mut Walker,
    (id, kind): (u64, MutantKind),
    range: Range<usize>,
    replacements: Vec<Replacement>,
) -> Option<PointSwitch> {
    let (mut switches, mut arms) = (Vec::new(), Vec::new());
    let can_ask = can_ask(walker);
    for (index, Replacement { text, code, is_sure, generic }) in
        (1..OWN_BITS as u8).zip(replacements)
    {
        let number = id + u64::from(index);
        let is_direct = if can_ask { !walker.feedback.refuted.contains(&number) } else { is_sure };
        // What one expansion of a macro refuses, another may allow.
        let generic = generic.filter(|_| !can_ask || walker.context.in_macro.rule.is_some());
        let arm = match generic {
            _ if is_direct => code.map(|code| SwitchArm { index, code, change: None }),
            Some((change, operands)) if walker.options.const_probes => {
                let code = format!("{}.apply({operands})", variable(index));
                Ok(SwitchArm { index, code, change: Some(change) })
            }
            Some(_) => Err("this toolchain cannot say whether the types allow it".into()),
            None => continue,
        };
        let built = walker.feedback.unless_refused(id).and(arm);
        let number_if_built = built.map(|arm| arms.push(arm)).map(|()| number);
        if is_direct && can_ask {
            assumptions::assume(walker, number, Assumed::Viable, &range, number);
        }
        let mutation = Mutation::Replaced(kind, index);
        switches.push(Switch {
            mutation,
            replacement: text,
            number: number_if_built,
            is_endless: false,
        });
    }
    if switches.is_empty() {
        return None;
    }
    walker.found.mutants.switches.insert(id);
    let (source, function) = (&walker.context.source, walker.context.item.name.to_string());
    let (text, extent) = (source.written_text(&range).to_owned(), source.extent(&range));
    let site = MutationPoint { kind, text, extent, function, expansion: None };
    let probe = entries::point_probe(walker, id, range.start, Content::Point(site));
    walker.found.entries.last_mut()?.switches = switches;
    probe.map(|probe| PointSwitch { id, runtime: probe.runtime, argument: probe.argument(), arms })
}

fn variable(index: u8) -> String {
    format!("__mcdc_change_{index}")
}

impl PointSwitch {
    /// The text up to the first arm.
    pub fn opening(&self) -> String {
        self.opening_with("choice", "")
    }

    /// The same for a binary operator, so that the runtime can tell where a mutant changes nothing.
    pub fn opening_for(&self, operators: &[&str], operands: &str) -> String {
        self.opening_with("operator_choice", &format!("&{operators:?},{operands}"))
    }

    fn opening_with(&self, function: &str, more: &str) -> String {
        let Self { runtime, argument, arms, .. } = self;
        let built: u64 = arms.iter().map(|it| 1 << it.index).sum();
        let (mut changes, mut variables, mut ruled_out) = Default::default();
        for SwitchArm { index, change, .. } in arms {
            let Some(change) = change else { continue };
            let module = format!("{runtime}::change");
            String::push_str(
                &mut changes,
                &format!("{module}::Change::<{module}::{change},_,_>::NEW,"),
            );
            String::push_str(&mut variables, &format!("{},", variable(*index)));
            String::push_str(&mut ruled_out, &format!("|{}.ruled_out({index})", variable(*index)));
        }
        let switch =
            format!(" match {runtime}::{function}({argument},{built},0{ruled_out},{more}){{");
        if self.has_changes() {
            format!(" match({changes}){{({variables})=>{switch}")
        } else {
            switch
        }
    }

    /// The text after the last arm.
    pub fn closing(&self) -> &'static str {
        if self.has_changes() { "}}" } else { "}" }
    }

    fn has_changes(&self) -> bool {
        self.arms.iter().any(|it| it.change.is_some())
    }

    /// Inserts the arm of each replacement, with `before` and `after` round its code.
    pub fn insert_arms(&self, walker: &mut Walker, at: usize, [before, after]: [&str; 2]) {
        for SwitchArm { index, code, .. } in &self.arms {
            let owner = self.id + u64::from(*index);
            walker.edits.insert(at, format!("{index}=>{before}{code}{after},"), owner);
        }
    }

    /// Inserts the whole switch. The `written` code stands first, so that rustc blames a replacement
    /// for a type that differs.
    pub fn insert(&self, walker: &mut Walker, at: usize, opening: String, written: (&str, u64)) {
        walker.edits.insert(at, opening + "0=>", self.id);
        walker.edits.insert(at, written.0, written.1);
        self.finish(walker, at);
    }

    /// Inserts all that follows the written code, if that stands first.
    pub fn finish(&self, walker: &mut Walker, at: usize) {
        walker.edits.insert(at, ",", self.id);
        self.insert_arms(walker, at, ["", ""]);
        walker.edits.insert(at, format!("_=>loop{{}}{}", self.closing()), self.id);
    }
}
