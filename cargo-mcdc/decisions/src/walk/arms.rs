//! Match arms, and `matches!`.
//!
//! A real arm never gains a guard, since a guard borrows its bindings. What its body cannot tell
//! is found by probe arms, `PATTERN if { ACTION; false } => loop {}`, which are never taken.

use super::attributes::Attributed;
use super::blocks::conditional_attributes;
use super::operands::Node;
use super::probe::{Probe, mask};
use super::register::{Candidate, FoundCondition};
use super::wiring::Ending;
use super::{Context, Walker};
use crate::entry::{Content, stable_hash};
use crate::patterns::{self, Checks, Row, Scope};
use crate::{Decoding, Presence, spans};
use mcdc_logic::{Formula, Operator};
use mcdc_run::site::{Kind, Role};
use mcdc_source::cfg::{Predicate, Reach, unfold};
use mcdc_source::items::Home;
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{Expr, Pat, Token, spanned::Spanned};

struct Head<'a> {
    candidate: Candidate,
    pattern: &'a Pat,
    checks: Checks,
    guard: Option<(&'a Expr, Node<'a>)>,
    /// May be absent or repeated, so that no other arm can speak for it.
    conditional: bool,
    /// For its probe arms.
    attributes: String,
}

/// How an arm is observed.
enum Method {
    /// It can match in one way, which its body reports, and fail in one, which a later arm implies.
    Body { taken: Option<Vec<u64>>, miss: Option<Vec<u64>> },
    /// Alternatives that exclude each other report themselves, and a later arm implies the miss.
    Alternatives,
    /// Probe arms and the guard build up the mask.
    Stored,
}

/// The text to go round an arm.
#[derive(Default)]
struct ArmProbes {
    before: String,
    taken: String,
    after: String,
    /// Whether the text reports that the arm above missed.
    speaks_for_above: bool,
    /// This arm's probe, if a later arm has to report its misses.
    silent_miss: Option<u64>,
}

fn probe_arm(attributes: &str, pattern: &str, action: &str) -> String {
    format!(" {attributes}{pattern} if{{{action}false}}=>loop{{}} ")
}

fn has_cfg(choice: &syn::ExprMatch) -> bool {
    choice.arms.iter().any(|arm| !conditional_attributes(&arm.attrs).is_empty())
}

fn without_guard(pattern: &Pat) -> (&Pat, Option<&Expr>) {
    match pattern {
        Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        _ => (pattern, None),
    }
}

impl Head<'_> {
    fn method(&self) -> Method {
        let Checks { formula: Some(formula), checks, disjoint, .. } = &self.checks else {
            return Method::Stored;
        };
        if self.guard.is_some() || self.conditional {
            return Method::Stored;
        }
        let fixed = |index: usize| match checks[index].role {
            Role::Constant(value) => Some(value == Some(true)),
            Role::Alternative { forced: true } => Some(true),
            _ => None,
        };
        if (0..checks.len()).filter(|index| fixed(*index).is_none()).count() <= 1 {
            let mut masks: [Option<Vec<u64>>; 2] = [None, None];
            let agree = [false, true].into_iter().all(|free| {
                let value = |index: usize| fixed(index).unwrap_or(free);
                let bits = mask(checks.len(), (0..checks.len()).filter(|index| value(*index)));
                *masks[usize::from(formula.evaluate(&mut { value }))].get_or_insert(bits.clone())
                    == bits
            });
            if let (true, [miss, taken]) = (agree, masks) {
                return Method::Body { taken, miss };
            }
        }
        if *disjoint { Method::Alternatives } else { Method::Stored }
    }
}

impl Walker {
    pub(super) fn match_expression(&mut self, choice: &syn::ExprMatch) {
        self.visit_expr(&choice.expr);
        let rows = choice.arms.iter().map(|arm| {
            let (pattern, guard) = without_guard(&arm.pat);
            let conditional =
                self.repeats(choice, arm) || !conditional_attributes(&arm.attrs).is_empty();
            Row { pattern, guarded: guard.is_some(), conditional }
        });
        let rows: Vec<Row> = rows.collect();
        let mut checks = self.analyse(&rows, &choice.expr, false);
        let reshaped = self.apply_cfg(choice, &rows, &mut checks);
        let mut above: Option<(u64, &syn::Arm)> = None;
        for (index, (arm, checks)) in choice.arms.iter().zip(checks).enumerate() {
            let stands_alone = rows[index].conditional || reshaped.contains(&index);
            let change = |context: &mut Context| context.once_a_gap |= has_cfg(choice);
            let walk = |this: &mut Self| {
                above = this.arm(arm, stands_alone, checks, above).map(|miss| (miss, arm))
            };
            let end = || arm_end(arm);
            self.attributed(&Attributed::nameless(&arm.attrs, &end), |this| {
                this.within(change, |this| this.binding(walk))
            });
        }
    }

    /// Whether the arm stands in a macro's repetition.
    fn repeats(&self, choice: &syn::ExprMatch, arm: &syn::Arm) -> bool {
        let opening = spans::start(choice.brace_token.span.open());
        let arrow = spans::start(arm.fat_arrow_token.spans[0]);
        self.context.seams.as_ref().is_some_and(|seams| seams.repeats(arrow, opening))
    }

    /// Refines the roles by which arms this build has. Returns the arms whose roles then no longer
    /// say how to observe them.
    fn apply_cfg(
        &self,
        choice: &syn::ExprMatch,
        rows: &[Row],
        checks: &mut [Checks],
    ) -> Vec<usize> {
        // An exported macro asks about the crate that expands it.
        if !has_cfg(choice) || self.context.presence == Presence::Exported {
            return Vec::new();
        }
        let cfg = &self.options.cfg;
        let built = |(index, arm): (usize, &syn::Arm)| {
            let conditional = match Predicate::of(&unfold(&arm.attrs)) {
                Some(demand) if cfg.reach(&demand) == Reach::Removed => return None,
                Some(demand) => cfg.holds(&demand) != Some(true) || self.repeats(choice, arm),
                None => rows[index].conditional,
            };
            Some((index, Row { conditional, ..rows[index] }))
        };
        let (kept, rows): (Vec<usize>, Vec<Row>) =
            choice.arms.iter().enumerate().filter_map(built).unzip();
        let refined = kept.into_iter().zip(self.analyse(&rows, &choice.expr, true));
        refined
            .filter_map(|(index, built)| checks[index].take_roles(built).then_some(index))
            .collect()
    }

    /// Where a file is several modules that disagree on a pattern, its names are taken as unknown.
    fn analyse(&self, rows: &[Row], scrutinee: &Expr, as_built: bool) -> Vec<Checks> {
        let nothing =
            Checks { formula: None, checks: Vec::new(), disjoint: false, overlapping: false };
        let mut scopes = self.pattern_scopes(scrutinee).map(|scope| Scope { as_built, ..scope });
        let Some(first) = scopes.next().filter(|_| self.is_counting()) else {
            return vec![nothing; rows.len()];
        };
        let checks = patterns::analyse(rows, &first);
        if scopes.all(|other| patterns::analyse(rows, &other) == checks) {
            return checks;
        }
        let nowhere = Home { module: &[String::new()], ..first.home };
        patterns::analyse(rows, &Scope { home: nowhere, self_type: None, ..first })
    }

    /// Returns the arm's probe if a later arm has to report its misses.
    fn arm(
        &mut self,
        arm: &syn::Arm,
        conditional: bool,
        checks: Checks,
        above: Option<(u64, &syn::Arm)>,
    ) -> Option<u64> {
        let mut head = self.head(Kind::Arm, arm.pat.span().byte_range(), &arm.pat, checks);
        let whole = spans::start_with(&arm.attrs, head.candidate.range.start)..arm_end(arm);
        head.candidate.crosses_seam |= self.crosses_seam(&whole);
        (head.conditional, head.attributes) = (conditional, conditional_attributes(&arm.attrs));
        if head.candidate.width == 0 {
            self.excuse(arm.fat_arrow_token.spans[0].byte_range());
        }
        let probes = self.observe(&head, above.map(|(probe, _)| probe));
        if let Some((probe, upper)) = above.filter(|_| !probes.speaks_for_above) {
            let owner = stable_hash([probe.to_le_bytes()]);
            if let Some(report) = self.passed(probe) {
                self.insert_after(upper, probe_arm("", "_", &report), owner);
            }
        }
        let owner = head.candidate.id;
        self.edits.insert(whole.start, probes.before, owner);
        self.body_starting_with(&arm.body, probes.taken, owner);
        if !probes.after.is_empty() {
            self.insert_after(arm, probes.after, owner);
        }
        probes.silent_miss
    }

    fn insert_after(&mut self, arm: &syn::Arm, arms: String, owner: u64) {
        let comma = if arm.comma.is_some() { "" } else { "," };
        self.edits.insert(arm_end(arm), format!("{comma}{arms}"), owner);
    }

    /// The statement that reports a miss of the arm with probe `above`.
    fn passed(&mut self, above: u64) -> Option<String> {
        self.point(stable_hash([above.to_le_bytes()]), Content::Passed(above))
    }

    fn head<'a>(
        &mut self,
        kind: Kind,
        range: Range<usize>,
        pattern: &'a Pat,
        checks: Checks,
    ) -> Head<'a> {
        let (pattern, guard) = without_guard(pattern);
        self.bind(pattern, None);
        let guard = guard.map(|guard| (guard, self.take_apart(guard, checks.checks.len())));
        let width = checks.checks.len() + guard.as_ref().map_or(0, |(_, tree)| tree.leaves().len());
        let mut candidate = self.candidate(kind, range, width);
        candidate.crosses_seam |=
            guard.as_ref().is_some_and(|(_, tree)| self.tree_crosses_seam(tree));
        Head { candidate, pattern, checks, guard, conditional: false, attributes: String::new() }
    }

    /// Registers the arm, and walks its guard.
    fn observe(&mut self, head: &Head, above: Option<u64>) -> ArmProbes {
        let Head { candidate, checks, guard, .. } = head;
        if candidate.width == 0 {
            let speaks_for_above = !head.conditional && !candidate.crosses_seam;
            let taken = above.filter(|_| speaks_for_above).and_then(|above| self.passed(above));
            return ArmProbes {
                taken: taken.unwrap_or_default(),
                speaks_for_above,
                ..ArmProbes::default()
            };
        }
        let method = head.method();
        // Within a pattern, a repetition could change which checks there are.
        let seam_in_pattern = self
            .context
            .seams
            .as_ref()
            .is_some_and(|seams| seams.within(&head.pattern.span().byte_range()));
        let lacks_room = matches!(method, Method::Stored) && self.context.declarations.is_none();
        let crosses_seam = candidate.crosses_seam || seam_in_pattern || lacks_room;
        if !self.admit(&Candidate { crosses_seam, range: candidate.range.clone(), ..*candidate }) {
            guard.iter().for_each(|(_, tree)| self.walk_operands(tree));
            return ArmProbes::default();
        }

        let speaks_for_above = !matches!(method, Method::Stored);
        let miss = match &method {
            Method::Body { miss, .. } => miss.clone(),
            Method::Alternatives => Some(mask(candidate.width, [])),
            Method::Stored => None,
        };
        let can_miss = miss.is_some();
        let probe = self.measure_arm(head, above.filter(|_| speaks_for_above), miss);
        let probes = match method {
            Method::Body { taken, .. } => ArmProbes {
                taken: taken.map(|mask| probe.report(&mask)).unwrap_or_default(),
                speaks_for_above,
                ..ArmProbes::default()
            },
            Method::Alternatives => {
                let report = |index: usize| probe.report(&mask(candidate.width, [index]));
                ArmProbes {
                    before: check_arms(checks, "", report),
                    speaks_for_above,
                    ..ArmProbes::default()
                }
            }
            Method::Stored => self.store(head, &probe),
        };
        self.declare(&probe);
        ArmProbes { silent_miss: can_miss.then_some(probe.number), ..probes }
    }

    fn measure_arm(&mut self, head: &Head, above: Option<u64>, miss: Option<Vec<u64>>) -> Probe {
        let guard = head.guard.as_ref().map(|(_, tree)| tree);
        let describe = |check: &patterns::Check| FoundCondition {
            range: check.span.byte_range(),
            role: check.role,
            tokens: None,
        };
        let mut conditions: Vec<FoundCondition> = head.checks.checks.iter().map(describe).collect();
        conditions
            .extend(guard.into_iter().flat_map(|tree| self.conditions(tree, head.candidate.width)));
        let formula = Formula::join(
            Operator::And,
            head.checks.formula.clone().into_iter().chain(guard.map(Node::formula)),
        );
        let inverted = guard.map(Node::inverted).unwrap_or_default();
        let decoding = Decoding { inverted, above, miss, ..Decoding::default() };
        self.measure(&head.candidate, formula, conditions, decoding)
    }

    fn store(&mut self, head: &Head, probe: &Probe) -> ArmProbes {
        let Head { checks, attributes, .. } = head;
        if let Some((_, tree)) = &head.guard
            && checks.checks.is_empty()
            && !tree.has_let()
        {
            self.wire(tree, probe, Ending::Report);
            return ArmProbes::default();
        }
        let mut start = probe.store(&probe.empty_mask());
        let report = probe_arm(attributes, "_", &probe.report_stored());
        let mut probes = ArmProbes::default();
        match &head.guard {
            None => probes.before = report,
            Some((guard, tree)) if checks.overlapping => {
                // The guard runs once for each alternative that matches. If only a later run
                // succeeds, the mask mixes two evaluations, so it is not reported.
                let runs = probe.spare_variable();
                let again = probe.keep_only(&mask(head.candidate.width, 0..checks.checks.len()));
                let (open, close) = if tree.has_let() { (" ", "") } else { ("(", ")") };
                let text = [format!("{{{again}{runs}+=1;true}}&&{open}"), close.into()];
                self.wrap(spans::range(guard), text, probe.id, |this| {
                    this.wire(tree, probe, Ending::Leave)
                });
                start += &format!("{runs}=0;");
                probes.taken = format!(
                    "if {runs}<2||{}{{{}}};",
                    checks.checks.is_empty(),
                    probe.report_stored()
                );
                probes.after = report;
            }
            Some((_, tree)) => {
                self.wire(tree, probe, Ending::Leave);
                (probes.taken, probes.after) = (probe.report_stored(), report);
            }
        }
        let finding = probe_arm(attributes, "_", &start)
            + &check_arms(checks, attributes, |index| probe.set(index));
        ArmProbes { before: finding + &probes.before, ..probes }
    }

    /// Rewrites `matches!` to the `match` that it stands for. False if the arguments do not parse.
    pub(super) fn matches(&mut self, call: &syn::Macro) -> bool {
        let Ok((scrutinee, comma, pattern, trailing)) = parse_matches.parse2(call.tokens.clone())
        else {
            return false;
        };
        let (range, brackets) = (spans::macro_range(call), call.delimiter.span());
        let (bare, guard) = without_guard(&pattern);
        let rest: Pat = syn::parse_quote!(_);
        let rows = [(bare, guard.is_some()), (&rest, false)].map(|(pattern, guarded)| Row {
            pattern,
            guarded,
            conditional: false,
        });
        let checks = self.analyse(&rows, &scrutinee, false).swap_remove(0);
        let walk = |this: &mut Self| {
            this.visit_expr(&scrutinee);
            let mut head = this.head(Kind::Expression, range.clone(), &pattern, checks);
            head.candidate.crosses_seam |=
                this.crosses_seam(&(spans::end(brackets.open())..spans::start(brackets.close())));
            if head.candidate.width == 0 {
                this.excuse(call.path.span().byte_range());
            }
            let known = this.found.entries.len();
            let ArmProbes { before, taken, after, silent_miss, .. } = this.observe(&head, None);
            let is_measured = |entry: &crate::Entry| {
                entry.id == head.candidate.id && matches!(entry.content, Content::Decision(..))
            };
            if !this.found.entries[known..].iter().any(is_measured) {
                return;
            }
            let missed = silent_miss.and_then(|probe| this.passed(probe)).unwrap_or_default();
            let end = spans::start(trailing.map_or(brackets.close(), |comma| comma.span));
            let owner = Some(head.candidate.id);
            this.edits.replace(range.start..spans::end(brackets.open()), "(match(", owner);
            this.edits.replace(comma.span.byte_range(), format!("){{{before}"), owner);
            this.edits.replace(
                end..range.end,
                format!(" =>{{{taken}true}}{after} _=>{{{missed}false}}}})"),
                owner,
            );
        };
        self.with_declarations(range.clone(), |this| this.binding(walk));
        true
    }
}

fn check_arms(checks: &Checks, attributes: &str, action: impl Fn(usize) -> String) -> String {
    let arm = |(index, check): (usize, &patterns::Check)| {
        probe_arm(attributes, &spans::one_line(check.probe.clone()), &action(index))
    };
    checks.checks.iter().enumerate().map(arm).collect()
}

fn arm_end(arm: &syn::Arm) -> usize {
    arm.comma.map_or_else(|| spans::range(&arm.body).end, |comma| spans::end(comma.span))
}

fn parse_matches(input: ParseStream) -> syn::Result<(Expr, Token![,], Pat, Option<Token![,]>)> {
    let (scrutinee, comma) = (input.parse()?, input.parse()?);
    let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
    if let Some(if_token) = input.parse()? {
        pattern = Pat::Guard(syn::PatGuard {
            attrs: Vec::new(),
            pat: Box::new(pattern),
            if_token,
            guard: input.parse()?,
        });
    }
    Ok((scrutinee, comma, pattern, input.parse()?))
}
