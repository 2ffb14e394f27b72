//! The solver against rustc: random functions of 8-bit inputs, run on every input there is.

use super::author::Author;
use super::{each, list, text, untested};
use crate::project::Project;
use std::fmt::Write;

const FUNCTIONS: usize = 120;

/// `U` is a `u8`, `I` an `i8`, `C` a condition, and `#` and `~` are literals of the two types.
const UNSIGNED: &[&str] = &[
    "(U + U)",
    "(U - #)",
    "(U * #)",
    "(U / U)",
    "(U % U)",
    "(U & #)",
    "(U | U)",
    "(U ^ U)",
    "(!U)",
    "(U << U)",
    "(U >> 3)",
    "(I as u8)",
    "U.wrapping_mul(U)",
    "U.saturating_add(U)",
    "U.saturating_sub(#)",
    "U.saturating_mul(3)",
    "U.min(U)",
    "U.abs_diff(U)",
    "I.abs_diff(I)",
    "I.unsigned_abs()",
    "U.checked_add(U).unwrap_or(#)",
    "(U.count_ones() as u8)",
    "(U.leading_zeros() as u8)",
    "(I.trailing_zeros() as u8)",
    "u8::from(f)",
    "U.pow(2)",
    "u8::try_from(I).unwrap_or(#)",
    "((u16::from(U) * 3 / 2) as u8)",
];
const SIGNED: &[&str] = &[
    "(I + I)",
    "(I - I)",
    "(I * ~)",
    "(I / I)",
    "(I % I)",
    "(-I)",
    "(I >> U)",
    "(I & ~)",
    "(U as i8)",
    "I.abs()",
    "I.wrapping_neg()",
    "I.signum()",
    "I.saturating_add(I)",
    "I.saturating_sub(I)",
    "I.saturating_mul(~)",
    "I.max(~)",
    "I.clamp(-5, 9)",
    "I.rem_euclid(I)",
    "I.checked_mul(I).unwrap_or(~)",
    "I.checked_div(I).unwrap_or(~)",
    "((i32::from(I) - 200) as i8)",
];
const CONDITIONS: &[&str] = &[
    "(U > #)",
    "(U <= #)",
    "(U == #)",
    "(U < U)",
    "(I >= ~)",
    "(I < ~)",
    "(I != I)",
    "(I == ~)",
    "f",
    "(a > #)",
    "(b < ~)",
    "(U % 4 == 0)",
    "U.is_power_of_two()",
    "U.is_ascii_digit()",
    "I.is_negative()",
    "(#..=200).contains(&U)",
    "(i16::from(U) < i16::from(I))",
    "I.checked_sub(I).is_none()",
];
const PRELUDES: &[&str] = &[
    "",
    "",
    "if C { return false; }",
    "let a = U;",
    "if C { b = I; }",
    "a ^= U;",
    "assert!(C || C);",
    "let b = match a { 0..=# => I, 250 | 252 if C => ~, _ => b };",
    "if C { if C { return true; } }",
    "let Some(a) = a.checked_sub(#) else { return true };",
    "match (f, b) { (true, ..0) | (false, 7) => return true, (_, 1 | 2) if C => a = U, _ => {} }",
    "match a.checked_sub(#) { Some(0) | None => return true, Some(n @ 1..9) => a = n, _ => {} }",
];
const DECISIONS: &[&str] =
    &["C && C", "C || C", "C && (C || !C)", "C || C && C", "(a > #) ^ (b < ~) && C"];

fn choices(letter: char, is_simple: bool) -> &'static [&'static str] {
    match letter {
        'U' if is_simple => &["a"],
        'I' if is_simple => &["b"],
        'U' => UNSIGNED,
        'I' => SIGNED,
        'C' => CONDITIONS,
        '#' => &["0", "1", "3", "10", "48", "127", "128", "200"],
        '~' => &["0", "1", "-1", "5", "-7", "100", "127", "-128"],
        _ => &[],
    }
}

fn source() -> String {
    let mut author = Author::new(choices);
    let mut source = String::new();
    for k in 0..FUNCTIONS {
        let body = format!("{} {}", author.pick(PRELUDES), author.pick(DECISIONS));
        let body = author.expand(&body);
        writeln!(source, "pub fn d{k}(mut a: u8, mut b: i8, f: bool) -> bool {{ {body} }}")
            .unwrap();
    }
    let all: Vec<_> = (0..FUNCTIONS).map(|k| format!("d{k}")).collect();
    source
        + &format!(
            "#[cfg(test)]
        fn call(function: fn(u8, i8, bool) -> bool, a: u8, b: i8, f: bool) {{
            static QUIET: std::sync::Once = std::sync::Once::new();
            QUIET.call_once(|| std::panic::set_hook(Box::new(|_| ())));
            let _ = std::panic::catch_unwind(|| function(a, b, f));
        }}
        #[test]
        fn every_input() {{
            for function in [{}] {{
                for n in 0..1 << 17 {{ call(function, n as u8, (n >> 8) as i8, n >> 16 == 1) }}
            }}
        }}\n",
            all.join(", ")
        )
}

#[test]
fn verdicts_and_inputs_agree_with_running_every_input() {
    let (source, project) = (source(), Project::library(""));
    // With wrapping, everything happens that can happen in any build.
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[profile.dev]\noverflow-checks = false\n",
    );
    project.write("src/lib.rs", &source);
    untested(&project, "masking");
    let criteria = ["masking", "unique-cause"];
    let report = || criteria.map(|criterion| project.json(&["report", "--criterion", criterion]));
    let claims = report();
    project.mcdc(&["test", "--lib", "--fail-under=0"]).exits(0);
    let truths = report();

    let (mut calls, mut proofs) = (String::new(), 0);
    for (claims, truths) in claims.iter().zip(&truths) {
        for (claim, truth) in list(&claims["decisions"]).iter().zip(list(&truths["decisions"])) {
            let line = source.lines().nth(claim["line"].as_u64().unwrap() as usize - 1).unwrap();
            let mut expected = each(truth, "conditions", "status");
            for status in &mut expected {
                proofs += usize::from(matches!(*status, "uncovered" | "infeasible"));
                *status = match *status {
                    "covered" => "uncovered",
                    "uncovered" => "infeasible",
                    other => other,
                };
            }
            assert_eq!(each(claim, "conditions", "status"), expected, "{}\n{line}", claim["text"]);
            for missing in list(&claim["missing"]) {
                let input = |name: &str, free| missing["inputs"][name].as_str().unwrap_or(free);
                let (a, b, f) = (input("a", "0"), input("b", "0"), input("f", "false"));
                let function = text(&claim["function"]).replace("subject::", "");
                writeln!(calls, "call({function}, {a}, {b}, {f});").unwrap();
            }
        }
    }
    assert!(proofs > 40, "only {proofs} conditions are infeasible");

    project.write("src/lib.rs", format!("{source}#[test]\nfn suggested() {{\n{calls}}}\n"));
    let replayed = project.json(&["test", "--lib", "suggested"]);
    for claims in &claims {
        for (claim, run) in list(&claims["decisions"]).iter().zip(list(&replayed["decisions"])) {
            let seen = each(run, "vectors", "values");
            assert!(
                each(claim, "missing", "values").iter().all(|one| seen.contains(one)),
                "{claim}"
            );
        }
    }
}
