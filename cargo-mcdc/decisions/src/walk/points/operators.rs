//! The mutants that put another operator in place of one, or leave out a `!` or a `-`.
//!
//! The operands are evaluated once, by a `match` that keeps their order and their temporaries. The
//! written operator is then applied as the user's code would, with its own overflow checks.

use super::switch::{self, PointSwitch, Replacement};
use crate::spans;
use crate::walk::queries::{effects, macro_names};
use crate::walk::state::Walker;
use mcdc_run::MutantKind::Operator;
use mcdc_source::tokens::is_compound_assignment;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Expr, ExprBinary, ExprUnary, Lit, UnOp};

/// Each sign, with how tightly it binds, its trait, and the signs that take its place. For an
/// ordering, the last of those moves its boundary.
const OPERATORS: [(&str, u8, &str, &[&str]); 16] = [
    ("*", 6, "Mul", &["+", "/"]),
    ("/", 6, "Div", &["%", "*"]),
    ("%", 6, "Rem", &["/", "+"]),
    ("+", 5, "Add", &["-", "*"]),
    ("-", 5, "Sub", &["+", "/"]),
    ("<<", 4, "Shl", &[">>"]),
    (">>", 4, "Shr", &["<<"]),
    ("&", 3, "BitAnd", &["|", "^"]),
    ("^", 2, "BitXor", &["|", "&"]),
    ("|", 1, "BitOr", &["&", "^"]),
    ("==", 0, "", &["!="]),
    ("!=", 0, "", &["=="]),
    ("<", 0, "", &[">", "==", "<="]),
    (">", 0, "", &["<", "==", ">="]),
    ("<=", 0, "", &[">", "<"]),
    (">=", 0, "", &["<", ">"]),
];

const UNREPEATABLE: &str = "its operands cannot be written on one line";

fn row(sign: &str) -> (u8, &'static str, &'static [&'static str]) {
    let found = OPERATORS.iter().find(|it| it.0 == sign);
    found.map(|&(_, tightness, name, others)| (tightness, name, others)).unwrap_or_default()
}

fn sign_of(walker: &Walker, binary: &ExprBinary) -> String {
    walker.context.source.text[binary.op.span().byte_range()].to_owned()
}

fn range_of(binary: &ExprBinary) -> Range<usize> {
    spans::range(&binary.left).start..spans::range(&binary.right).end
}

/// The id of an operator's point. A borrowed constant has none, since a switch would keep it from
/// being `'static`.
fn point_id(walker: &mut Walker, range: &Range<usize>, operands: &[&Expr]) -> Option<u64> {
    let id = switch::point_id(walker, Operator, range)?;
    let is_borrowed = walker.context.body.borrowed || walker.context.body.is_in_receiver;
    (!is_borrowed || !operands.iter().all(|it| effects::is_constant(walker, it))).then_some(id)
}

/// Puts a switch round any binary operator but `&&` and `||`. `walk` walks its operands.
pub fn binary(walker: &mut Walker, binary: &ExprBinary, walk: impl FnOnce(&mut Walker)) {
    if !walker.wants_points() {
        walk(walker)
    } else if spans::is_comparison(&binary.op) {
        comparison(walker, binary, false, walk)
    } else if is_compound_assignment(&binary.op) {
        assignment(walker, binary, walk)
    } else {
        arithmetic(walker, binary, walk)
    }
}

/// `binary` with the operator `other`, and the parentheses that keep its operands as they are.
fn with_sign(walker: &Walker, binary: &ExprBinary, other: &str) -> String {
    let tightness = |binary: &ExprBinary| row(&sign_of(walker, binary)).0;
    let (written, new) = (tightness(binary), row(other).0);
    let side = |operand: &Expr, needs_parentheses: bool| {
        let text = walker.context.source.written_text(&spans::range(operand));
        if needs_parentheses { format!("({text})") } else { text.into() }
    };
    let is_below = |operand: &Expr, least: u8| {
        new > 0 && matches!(operand, Expr::Binary(inner) if tightness(inner) < least)
    };
    let mut last = &*binary.left;
    while let Expr::Binary(inner) = last {
        last = &inner.right;
    }
    // After a type, these would open its arguments.
    let follows_type = matches!(last, Expr::Cast(_)) && matches!(other, "<" | "<<");
    let left = side(&binary.left, follows_type || is_below(&binary.left, new));
    let text = format!("{left} {other} {}", side(&binary.right, is_below(&binary.right, new + 1)));
    let is_operand = walker.found.mutants.operands.contains(&range_of(binary));
    if is_operand && new < written { format!("({text})") } else { text }
}

fn arithmetic(walker: &mut Walker, binary: &ExprBinary, walk: impl FnOnce(&mut Walker)) {
    let (range, sign) = (range_of(binary), sign_of(walker, binary));
    let operands = [&*binary.left, &*binary.right];
    walker.found.mutants.operands.extend(operands.map(spans::range));
    let may_be_pattern = sign == "|"
        && walker.context.in_macro.runs_with_call
        && operands.iter().all(|it| effects::is_constant(walker, it));
    let Some(id) = point_id(walker, &range, &operands).filter(|_| !may_be_pattern) else {
        return walk(walker);
    };
    // A number is written again, so that no replacement has a say in the type of the written one.
    let [left, right] =
        [(0, "__mcdc_left"), (1, "__mcdc_right")].map(|(side, name)| match operands[side] {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.to_string(),
            Expr::Lit(syn::ExprLit { lit: Lit::Float(number), .. }) => number.to_string(),
            _ => name.to_owned(),
        });
    let replacement = |other: &&str| Replacement {
        text: with_sign(walker, binary, other),
        code: Ok(format!("{left} {other} {right}")),
        is_sure: false,
        generic: Some((row(other).1.into(), "(__mcdc_left,__mcdc_right)".into())),
    };
    let others = row(&sign).2;
    let replacements = others.iter().map(replacement).collect();
    let Some(switch) = switch::record(walker, (id, Operator), range.clone(), replacements) else {
        return walk(walker);
    };
    walker.edits.insert(range.start, "(match(", id);
    walker.edits.replace(binary.op.span().byte_range(), ",", Some(id));
    walk(walker);
    let opening = switch.opening_for(&[&[&*sign], others].concat(), "&__mcdc_left,&__mcdc_right");
    let opening = format!("){{(__mcdc_left,__mcdc_right)=>{opening}");
    switch.insert(walker, range.end, opening, (&format!("__mcdc_left {sign} __mcdc_right"), id));
    walker.edits.insert(range.end, "})", id);
}

/// The types decide which side of `a += b` is evaluated first. So it stays as it is, and each
/// replacement is a copy of the whole.
fn assignment(walker: &mut Walker, binary: &ExprBinary, walk: impl FnOnce(&mut Walker)) {
    let (range, sign) = (range_of(binary), sign_of(walker, binary));
    let Some(id) = switch::point_id(walker, Operator, &range) else { return walk(walker) };
    let copy = |side| spans::without_line_breaks(&walker.context.source.text[spans::range(side)]);
    let sides = copy(&binary.left).zip(copy(&binary.right));
    // The branch that is never taken gives a number the type that it has as written.
    let operands = |(place, value): &(String, String)| {
        format!(
            "match({value},&mut({place})){{(__mcdc_right,__mcdc_left)=>\
             {{if false{{*__mcdc_left {sign} __mcdc_right;loop{{}}}}(__mcdc_right,__mcdc_left)}}}}"
        )
    };
    let replacement = |other: &&str| {
        let code = sides.as_ref().map(|(place, value)| format!("({place}){other}=({value})"));
        Replacement {
            text: with_sign(walker, binary, &format!("{other}=")),
            is_sure: code.is_none(),
            code: code.ok_or(UNREPEATABLE.into()),
            generic: sides.as_ref().map(|it| (format!("{}Assign", row(other).1), operands(it))),
        }
    };
    let replacements = row(sign.trim_end_matches('=')).2.iter().map(replacement).collect();
    let Some(switch) = switch::record(walker, (id, Operator), range.clone(), replacements) else {
        return walk(walker);
    };
    let (opening, closing) = (switch.opening(), switch.closing());
    let leaving = format!(";break '__mcdc_{id:x}}}");
    // An arm would drop its temporaries early, but a labelled block can hold no bare `break`.
    let (opening, around, middle, end) =
        match [&binary.left, &binary.right].iter().any(|it| effects::may_leave(walker, it)) {
            true => (format!("({opening}"), ["", ""], "_=>".into(), format!("{closing})")),
            false => (
                format!("('__mcdc_{id:x}:{{{opening}"),
                ["{let()=", &*leaving],
                format!("_=>{{}}{closing};"),
                "})".into(),
            ),
        };
    walker.edits.insert(range.start, opening, id);
    switch.insert_arms(walker, range.start, around);
    walker.wrap(range, [middle, end], id, walk);
}

/// Puts a switch round a comparison. One that is a condition has a `boundary` mutant already.
pub fn comparison(
    walker: &mut Walker,
    binary: &ExprBinary,
    has_boundary: bool,
    walk: impl FnOnce(&mut Walker),
) {
    let Some(point) = comparison_point(walker, binary, has_boundary) else { return walk(walker) };
    let borrowing = walker.feedback.unless_refused(switch::spare_owner(point.switch.id));
    let written = format!("(*__mcdc_left){}(*__mcdc_right)", point.signs[0]);
    // The field of a packed struct cannot be borrowed, and is copied.
    let (owner, copies) = (borrowing.clone().unwrap_or(point.switch.id), borrowing.is_err());
    with_borrowed_operands(walker, binary, (owner, copies), &written, Some(point), walk);
}

pub struct ComparisonPoint {
    switch: PointSwitch,
    signs: Vec<&'static str>,
}

pub fn comparison_point(
    walker: &mut Walker,
    binary: &ExprBinary,
    has_boundary: bool,
) -> Option<ComparisonPoint> {
    let range = walker.wants_points().then(|| range_of(binary))?;
    let id = point_id(walker, &range, &[&binary.left, &binary.right])?;
    let sign = sign_of(walker, binary);
    let &(sign, .., others) = OPERATORS.iter().find(|it| it.0 == sign)?;
    let others = &others[..others.len() - usize::from(has_boundary && others.len() > 1)];
    let replacement = |other: &&str| {
        let code = format!("(*__mcdc_left){other}(*__mcdc_right)");
        Replacement::sure(with_sign(walker, binary, other), code)
    };
    let replacements = others.iter().map(replacement).collect();
    let switch = switch::record(walker, (id, Operator), range, replacements)?;
    Some(ComparisonPoint { switch, signs: [&[sign], others].concat() })
}

/// Makes a comparison bind its operands as `__mcdc_left` and `__mcdc_right`, and then give `value`
/// unless a mutant of `point` is on. `owner` owns those edits, and `copies` says to borrow copies.
pub fn with_borrowed_operands(
    walker: &mut Walker,
    binary: &ExprBinary,
    (owner, copies): (u64, bool),
    value: &str,
    point: Option<ComparisonPoint>,
    walk: impl FnOnce(&mut Walker),
) {
    let (range, runtime) = (range_of(binary), walker.context.runtime());
    let (before, after) = match &*binary.right {
        _ if copies => (format!("&{runtime}::copy_of("), ")"),
        Expr::Lit(_) => ("&(".into(), ")"),
        // There every operand is `Copy`, and no method of a trait can be called.
        _ if walker.context.body.in_const_fn => ("&(".into(), ",).0"),
        _ if effects::may_be_place(&binary.left) => {
            (format!("&*{runtime}::LeftSide::of(&("), ")).read()")
        }
        _ => ("&(".into(), ")"),
    };
    let right = if copies { &*before } else { "&(" };
    walker.found.mutants.switches.insert(owner);
    walker.edits.replace(binary.op.span().byte_range(), format!("{after},{right}"), Some(owner));
    let close = ")){(__mcdc_left,__mcdc_right)=>".into();
    walker.wrap(range.clone(), [format!("(match({before}"), close], owner, walk);
    match point {
        Some(ComparisonPoint { switch, signs }) => {
            let opening = switch.opening_for(&signs, "__mcdc_left,__mcdc_right");
            switch.insert(walker, range.end, opening, (value, owner));
        }
        None => walker.edits.insert(range.end, value, owner),
    }
    walker.edits.insert(range.end, "})", owner);
}

/// Puts a switch round a `!` or a `-`. `walk` walks its operand.
pub fn unary(walker: &mut Walker, unary: &ExprUnary, walk: impl FnOnce(&mut Walker)) {
    let sign = match unary.op {
        UnOp::Not(_) if walker.wants_points() => "!",
        UnOp::Neg(_) if walker.wants_points() => "-",
        _ => return walk(walker),
    };
    let (token, inner) = (unary.op.span().byte_range(), spans::range(&unary.expr));
    let range = token.start..inner.end;
    let id = point_id(walker, &range, &[&unary.expr]);
    let mut operand = &*unary.expr;
    while let Expr::Paren(syn::ExprParen { expr, .. }) = operand {
        operand = expr;
    }
    let Some(id) = id.filter(|_| !must_stay(walker, sign, operand)) else { return walk(walker) };
    let text = walker.context.source.written_text(&inner).to_owned();
    // A number stays under its sign, where it takes the type that is expected of the whole.
    let number = matches!(operand, Expr::Lit(_))
        .then(|| walker.context.source.text[spans::range(operand)].to_owned());
    let replacement = match number.clone() {
        Some(number) => Replacement::sure(text, number),
        None => {
            let generic = Some(("Same".into(), "__mcdc_value".into()));
            Replacement { text, code: Ok("__mcdc_value".into()), is_sure: false, generic }
        }
    };
    let Some(switch) = switch::record(walker, (id, Operator), range.clone(), vec![replacement])
    else {
        return walk(walker);
    };
    if number.is_some() {
        walker.edits.insert(range.start, format!("({}0=>", switch.opening()), id);
        switch.finish(walker, range.end);
        return walker.edits.insert(range.end, ")", id);
    }
    walker.edits.replace(token, "(match(", Some(id));
    walk(walker);
    let opening = format!(",){{(__mcdc_value,)=>{}", switch.opening());
    switch.insert(walker, range.end, opening, (&format!("{sign}__mcdc_value"), id));
    walker.edits.insert(range.end, "})", id);
}

/// Whether the operand is a constant condition, or may be a number that needs its sign as written:
/// the least of its type, one that takes its type from a cast, or one that a macro makes a pattern of.
fn must_stay(walker: &Walker, sign: &str, operand: &Expr) -> bool {
    match operand {
        Expr::Lit(_) if walker.context.in_macro.runs_with_call => true,
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
            let size = number.base10_parse().unwrap_or(u128::MAX);
            let is_least = [8, 16, 32, 64, 128].iter().any(|bits| size == 1 << (bits - 1));
            (sign == "-" && is_least) || (number.suffix().is_empty() && size > i32::MAX as u128)
        }
        Expr::Lit(syn::ExprLit { lit, .. }) => !matches!(lit, Lit::Float(_)),
        Expr::Macro(call) => sign == "-" || macro_names::is_standard(walker, &call.mac, "cfg"),
        Expr::Path(_) => {
            sign == "-" && walker.context.source.text[spans::range(operand)].starts_with('$')
        }
        _ => false,
    }
}
