//! Tests which code a comment applies to, and which it must not.

use crate::sample::Judged;
use crate::{Coverage, GapPlace, NewComments};
use mcdc_run::sample::{FILE, Sample, seeded};
use mcdc_run::site::Cause;
use mcdc_run::{Mutant, MutantOutcome, Mutation};
use mcdc_source::Source;
use mcdc_system::exit::Exit;
use proptest::{collection::vec, proptest, sample::select};

/// `a && b` is compiled and never evaluated. `p && q`, where there is one, is not compiled.
fn subject(text: &str) -> Sample {
    Sample::new(text).decision("a && b", &[]).function("f", true)
}

fn statuses(coverage: &Coverage) -> Vec<&'static str> {
    coverage.decisions.iter().flat_map(|one| &one.statuses).map(|status| status.name()).collect()
}

#[test]
fn a_justification_finds_the_next_decision() {
    for text in [
        "fn f() {\n // mcdc: justify C2: why\n if a && b {} }",
        "fn f() {\n //mcdc:justify c2 :why\n let x = 1;\n if a && b {} }",
        "fn f() { /* mcdc: justify C2: why */ a && b }",
        "fn f() { // mcdc: justify C2: why\n a && b }",
        "// mcdc: justify C2: why\n/// Docs.\n#[inline]\npub(crate) const fn f() { a && b }",
        "fn f() { if c {\n // mcdc: justify C2: why\n } else if a && b {} }",
        "fn f() {\n // mcdc: justify C2: why\n #[cfg(unix)]\n if a && b {} }",
        "fn f() { m! {\n // mcdc: justify C2: why\n $x => a && b } }",
        "\u{feff}/* é /* 語 */ */ fn f() {\r\n\t// mcdc: justify C2: why\r\n\ta && b }",
    ] {
        let coverage = subject(text).coverage();
        assert_eq!(statuses(&coverage), ["uncovered", "justified"], "{text}");
        assert_eq!(coverage.decisions[0].statuses[1].justification(), Some("why"), "{text}");
        assert!(coverage.justifications[0].needed);
    }
}

#[test]
fn a_reason_goes_on_in_the_lines_below() {
    let text = "fn f() {\n // mcdc: justify: one:\n //   two\n //\n // three\n a && b }";
    assert_eq!(subject(text).coverage().justifications[0].reason, "one: two");
}

#[test]
fn only_real_comments_count() {
    for before in [
        "let s = \"\n// mcdc: justify: no\n\";",
        "let s = r#\"\"\n// mcdc: justify: no\n\"#;",
        "/*\n// mcdc: justify: no\n*/",
        "/// mcdc: justify: no",
        "// see mcdc: justify",
        "// mcdc::justify",
    ] {
        let coverage = subject(&format!("fn f() {{\n{before}\n a && b }}")).coverage();
        assert_eq!(statuses(&coverage), ["uncovered"; 2], "{before}");
        assert!(coverage.justifications.is_empty() && coverage.dormant_justifications.is_empty());
    }
}

#[test]
fn a_justification_never_slides_past_code_that_was_not_compiled() {
    for text in [
        "fn f() {\n // mcdc: justify: why\n #[cfg(no)]\n if p && q {}\n if a && b {} }",
        "fn f() {\n #[cfg(no)]\n // mcdc: justify C9: why\n if p && q {}\n if a && b {} }",
        "fn f() {\n #[cfg(no)] {\n // mcdc: justify: why\n p && q; }\n a && b }",
        "fn f() { match x {\n // mcdc: justify: why\n #[cfg(no)] A if p && q => 1,\n B if a && b => 2 } }",
        "fn f() { match x {\n // mcdc: justify: why\n #[cfg(no)] 1 => {}\n ..0 if a && b => 2 } }",
        "fn f() {\n // mcdc: justify: why\n cfg_if! { if #[cfg(no)] { p && q } else { a && b } } }",
        "// mcdc: justify: why\n#[cfg(no)]\nfn g() { p && q }\n\nfn f() { a && b }",
        "#[test]\nfn g() {\n // mcdc: justify: why\n p && q }\n\nfn f() { a && b }",
        "// mcdc: justify: why\nfn unmarked<T, U>() { p && q }\n\nfn f() { a && b }",
        "mod m {\n // mcdc: justify: why\n proptest! { fn g() { p && q } }\n\nfn f() { a && b } }",
        "// mcdc: justify: why\nmod m { #[rstest] fn g() { p && q }\n\nfn f() { a && b } }",
        "#[test_case(1)]\nfn g() {\n // mcdc: justify C2: why\n p && q }\n\nfn f() { a && b }",
        "fn f() { a && b;\n // mcdc: justify: why\n ignored!(p && q) }",
        "fn f() {\n macro_rules! m { () => {\n // mcdc: justify: why\n p && q } }\n a && b }",
    ] {
        let coverage = subject(text).coverage();
        assert_eq!(statuses(&coverage), ["uncovered"; 2], "{text}");
        assert_eq!((coverage.justifications.len(), coverage.dormant_justifications.len()), (0, 1));
    }
}

#[test]
fn each_mistake_is_named_with_its_place() {
    for (text, problem) in [
        ("fn f() {\n// mcdc: justify C1:\n// no\na && b }", "needs a reason"),
        ("fn f() {\n// mcdc: justify\na && b }", "needs a reason"),
        ("fn f() {\n// mcdc: justfy: why\na && b }", "is not of the form"),
        ("fn f() {\n// mcdc: justify C0: why\na && b }", "is not of the form"),
        ("fn f() {\n// mcdc: justify C3: why\na && b }", "there is no C3"),
        ("fn f() { a && b;\n// mcdc: justify: why\nx }", "no decision follows"),
        ("fn f() { a && b }\n// mcdc: justify: why", "no decision follows"),
        ("fn f() { a && b }\n// mcdc: exclude: why", "no item follows"),
        ("fn f() { a && b }\n// mcdc: exclude: why\n#[path = \"x.rs\"] mod m;", "[[exclude]]"),
    ] {
        let error = subject(text).try_coverage().unwrap_err();
        assert_eq!(Exit::of(&error), Exit::BadInput);
        let message = error.to_string();
        assert!(message.contains(problem) && message.ends_with("src/lib.rs:2:1"), "{message}");
    }
}

#[test]
fn a_justification_beside_a_decision_is_not_given_to_the_next() {
    for (text, first) in [
        ("fn f() { if c || d { // mcdc: justify: why\n a && b } }", "c || d"),
        (
            "fn f() { if c\n // mcdc: justify: why\n || d { a && b } }",
            "c\n // mcdc: justify: why\n || d",
        ),
    ] {
        let error = subject(text).decision(first, &[]).try_coverage().unwrap_err();
        assert!(error.to_string().contains("on the line above"), "{error}");
    }
}

#[test]
fn a_justification_is_needed_only_while_it_answers_for_a_gap() {
    let text = "fn f() {\n// mcdc: justify: rest\n// mcdc: justify C1: one\n// mcdc: justify C2: two\na && b }";
    let coverage = Sample::new(text).decision("a && b", &["F-", "TT"]).coverage();
    let needed: Vec<_> = coverage.justifications.iter().map(|one| one.needed).collect();
    assert_eq!(
        (statuses(&coverage), needed),
        (vec!["covered", "justified"], vec![false, false, true])
    );
}

#[test]
fn an_unmeasured_decision_is_justified_as_a_whole() {
    let with = |comment: &str| {
        let sample = Sample::new(&format!("// mcdc: {comment}: why\nm!(a && b);"));
        sample.unmeasured("a && b", Cause::Macro).try_coverage()
    };
    assert!(!with("justify").unwrap().unmeasured[0].is_gap());
    assert!(with("justify C1").unwrap_err().to_string().contains("is unmeasured"));
}

#[test]
fn an_exclusion_takes_the_next_item_and_no_more() {
    for item in [
        "#[inline] pub unsafe extern \"C\" fn g<A, B>() -> X<{ 1 }> where A: B, { c || d }",
        "impl<A, B> T for S<A, B> { fn g() {\n // mcdc: justify C9: ignored\n c || d } }",
        "pub mod m { fn g() { c || d } }",
        "static F: fn(A, B) = if x { g } else { |a, b| c || d };",
        "macro_rules! m { () => { c || d } }",
        "m! { c || d }",
        "m!(c || d);",
        "if x {} else if c || d {}",
        "S { x } => c || d,",
    ] {
        let text = format!("// mcdc: exclude: why\n{item}\n\nfn f() {{ a && b }}");
        let coverage = subject(&text).decision("c || d", &[]).coverage();
        let left: Vec<_> = coverage.decisions.iter().map(|one| &one.site.text).collect();
        assert_eq!((left, coverage.functions.len()), (vec![&"a && b".to_owned()], 1), "{item}");
        assert_eq!((coverage.exclusions.len(), coverage.exclusions[0].conditions), (1, 2));
    }
}

#[test]
fn excluding_a_module_takes_its_files() {
    for (file, left) in
        [("src/m.rs", 0), ("src/m/mod.rs", 0), ("src/m/deep.rs", 0), ("src/mm.rs", 1)]
    {
        let mut sample = Sample::new("a && b").decision("a && b", &[]);
        let root = Source::new("// mcdc: exclude: why\npub mod m;");
        let module = sample.0.sources.insert(FILE.into(), root).unwrap();
        sample.0.sources.insert(file.into(), module);
        sample.0.run.decisions[0].file = file.into();
        let coverage = sample.coverage();
        assert_eq!(
            (coverage.decisions.len(), coverage.exclusions.len()),
            (left, 1 - left),
            "{file}"
        );
    }
}

#[test]
fn an_exclusion_takes_code_that_was_not_compiled() {
    let text = "#[cfg(a)]\n// mcdc: exclude: one\nfn g() {}\n// mcdc: exclude: two\n#[cfg(b)] mod b;\n\
                #[cfg(c)] mod c;\n#[cfg(d)] mod d;";
    let mut sample =
        Sample::new(text).not_compiled("#[cfg(a)]\n// mcdc: exclude: one\nfn g() {}", "g");
    for name in ["b", "c", "d"] {
        sample = sample.not_compiled(&format!("#[cfg({name})] mod {name};"), name);
    }
    let by_glob = toml::from_str("files = ['src/c']\nreason = 'three'").unwrap();
    let coverage = Coverage::new(
        sample.0,
        Default::default(),
        &crate::Exemptions { excluded: vec![by_glob], ..Default::default() },
    )
    .unwrap();
    assert_eq!(Vec::from_iter(coverage.not_compiled.iter().map(|one| &one.site.item)), ["d"]);
    let reasons = Vec::from_iter(coverage.exclusions.iter().map(|one| &one.reason));
    assert_eq!(reasons, ["one", "two", "three"]);
}

#[test]
fn a_justification_answers_for_the_statements_behind_its_outcome() {
    for (body, reasons) in [
        (
            "// mcdc: justify: why\nif «a» { ‹g()›; fn h() { ‹i()› } } ‹j()›",
            &[Some("why"), None, None][..],
        ),
        ("m! {\n// mcdc: justify: why\nif «a» { if «b» { ‹g()› } } }", &[Some("why")]),
        ("// mcdc: justify C1: why\nif «a && b» { ‹g()› }", &[None]),
        ("if «a» { ‹g()› }\n// mcdc: justify: why\nif «b» {}", &[None]),
    ] {
        let coverage = Sample::marked(&format!("fn f() {{\n{body} }}")).coverage();
        let found = coverage.statements.iter().flatten().map(|one| one.justification.as_deref());
        assert_eq!(Vec::from_iter(found), reasons, "{body}");
    }
}

/// The first letter of each condition's status, or else the error.
fn letters(body: &str) -> String {
    let sample = Sample::marked(&format!("fn f() {{\n{body} }}")).function("f", true);
    let letters = |coverage| statuses(&coverage).iter().map(|status| &status[..1]).collect();
    sample.try_coverage().map_or_else(|error| error.to_string(), letters)
}

#[test]
fn a_justification_that_rustfmt_has_moved_past_its_question_mark_stays_with_it() {
    assert_eq!(letters("if «a()» { b()«?» /* mcdc: justify: why */\n.c()«?»; }"), "uju");
    assert_eq!(letters("b()«?» /* mcdc: justify: why */ .c()«?»;"), "uj");
    assert!(letters("b()«?»«?» /* mcdc: justify: why */\n.c()«?»;").contains("inside or beside"));
}

#[test]
fn no_text_that_reports_put_on_one_line_has_a_line_comment() {
    let coverage =
        Sample::marked("fn f() { if «a // one\n.b()» {} c // two\n.d()«?»; }").coverage();
    let [first, second] = [0, 1].map(|index| &coverage.decisions[index].site);
    assert_eq!([&first.text, &first.conditions[0].text], ["a\n.b()"; 2]);
    assert_eq!(coverage.file(FILE).with_operand(&second.text, second.extent), ".d()?");
}

#[test]
fn a_quote_names_the_first_such_condition_of_the_next_statement() {
    for (quote, expected) in [("c", "uujuu"), ("d::<T>( e, )?", "uuuju"), ("x.d::<T>(e)?", "uuuju")]
    {
        let body = format!(
            "// mcdc: justify `{quote}`: a: b\nif «a» {{}} else if «b && c» {{ x.d::<T>(e)«?»; }}\nif «f» {{}}"
        );
        assert_eq!(letters(&body), expected, "{quote}");
    }
    assert!(
        letters("// mcdc: justify `f`: why\nif «a» {}\nif «f» {}")
            .contains("no condition that reads")
    );
    assert!(letters("// mcdc: justify C1 `a`: why\nif «a» {}").contains("not of the form"));
    assert_eq!(letters("// mcdc: justify `a`: why\n{ #[cfg(no)] if a {} if «a» {} }"), "u");
}

#[test]
fn a_justified_condition_answers_for_the_mutant_of_its_only_value() {
    for (comment, needed) in [("", 1), ("// mcdc: justify mutants C2: old", 2)] {
        let text = format!("fn f() {{\n{comment}\n// mcdc: justify C2: why\na && b }}");
        let mut sample = Sample::new(&text).decision("a && b", &["F-", "TT"]);
        let missed = |(condition, value)| Mutant {
            mutation: Mutation::Forced(condition, value),
            replacement: String::new(),
            outcome: MutantOutcome::Survived([].into()),
            is_reused: false,
        };
        sample.0.run.decisions[0].mutants = [(0, true), (1, true), (1, false)].map(missed).into();
        sample.0.run.has_mutants = true;
        let coverage = sample.coverage();
        let reasons = Vec::from_iter(
            coverage.decisions[0].mutants.iter().map(|it| it.status.justification()),
        );
        let old = Some("old");
        assert_eq!(reasons, if needed == 1 { [None, Some("why"), None] } else { [None, old, old] });
        assert_eq!(coverage.justifications.iter().filter(|it| it.needed).count(), needed);
    }
}

/// What `justify` makes of `text`, in which `^` marks the column. Without that, it takes line 2.
fn justified(text: &str, reason: &str) -> String {
    let sample = Sample::marked(&text.replace('^', ""));
    let before = text.split_once('^').map(|it| it.0.replace(['«', '»'], ""));
    let line = before.as_ref().map_or(2, |it| it.split('\n').count());
    let column = before.map(|it| it.rsplit('\n').next().unwrap().len() + 1);
    let (source, place) =
        (sample.0.sources[FILE].text.clone(), GapPlace { file: FILE.into(), line, column });
    match NewComments::new(
        sample.0,
        |it| Sample(it.clone()).try_coverage(),
        &Default::default(),
        &[place],
        reason,
    ) {
        Ok(comments) => {
            comments.insertions[FILE].iter().fold(source, |text, it| it.apply(&text, "\n"))
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn justify_writes_the_plainest_comment_that_answers_for_its_gap_alone() {
    for (text, written) in [
        ("fn f() {\n\tif «a && ^b» {} }", "fn f() {\n\t// mcdc: justify C2: why\n\tif a"),
        ("fn f() {\nif «a && b» {} }", "\n// mcdc: justify: why\nif a"),
        ("fn f() { if «^a» {} }", "// mcdc: justify: why\nfn f()"),
        ("fn f() { if «a» {\n} else if «^b» {} }", "{\n// mcdc: justify: why\n} else"),
        ("fn f() {\na()«?»\n  .b()«^?»; }", "?\n  // mcdc: justify: why\n  .b()"),
        ("fn f() {\nx.a()«?».b(1)«^?»; }", "// mcdc: justify `x.a()?.b(1)?`: why\nx.a()"),
        ("fn f() {\nmatch x { «A» => 1, «^B» => 2 } }", "// mcdc: justify `B`: why\nmatch"),
        ("fn f() {\ng(a()«?», a()«^?»); }", "\ng(a()?, a()/* mcdc: justify: why */?);"),
        ("fn f() {\ng(«a», «^a»); }", "\ng(a, \n// mcdc: justify: why\na);"),
        ("fn f() {\nif «a» {} ^g() }", "there is no gap at src/lib.rs:2:9\nhelp: `a` is one"),
    ] {
        let found = justified(text, " why\n");
        assert!(found.contains(written), "{found}");
    }
    let long = justified("fn f() {\n    if «a» {} }", &"word ".repeat(20));
    assert!(long.contains("word\n    // word word word word word\n    if"), "{long}");
    let unclosed = justified("fn f() {\ng(a()«?», a()«^?»); }", "a */ b");
    assert!(unclosed.starts_with("no comment with this reason"), "{unclosed}");
}

#[test]
fn a_comment_keeps_the_byte_order_mark_and_the_line_endings() {
    let sample = Sample::marked("fn f() { if «a» {} }\n");
    let place = GapPlace { file: FILE.into(), line: 1, column: None };
    let comments = NewComments::new(
        sample.0,
        |it| Sample(it.clone()).try_coverage(),
        &Default::default(),
        &[place],
        "é",
    );
    let written =
        comments.unwrap().insertions[FILE][0].apply("\u{feff}fn f() { if a {} }\r\n", "\r\n");
    assert_eq!(written, "\u{feff}// mcdc: justify: é\r\nfn f() { if a {} }\r\n");
}

const PIECES: &[&str] = &[
    "// mcdc: justify C1: é\n",
    "// mcdc: justify: x\n",
    "// mcdc: exclude: x\n",
    "// mcdc:",
    "/* mcdc: justify: x */",
    "/*",
    "*/",
    "/**/",
    "/** é */",
    "/// d\n",
    "//! d\n",
    "//",
    "/",
    "\"",
    "'",
    "r#\"",
    "\"#",
    "\n",
    "\r",
    "\r\n",
    "\u{feff}",
    "\u{200e}",
    "語",
    " ",
    "{}",
    "{",
    "}",
    "(/*ERROR*/)",
    "#",
    "#[cfg(x)]",
    "#[]",
    "!",
    ";",
    ",",
    "$",
    " fn ",
    " mod ",
    " pub ",
    " else ",
    " const ",
    " macro_rules ",
    " m ",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_is_read_or_refused(
        before in vec(select(PIECES), 0..8),
        after in vec(select(PIECES), 0..4),
    ) {
        let text = format!("{}\nfn f() {{ a && b }}\n\n{}", before.concat(), after.concat());
        match subject(&text).try_coverage() {
            Ok(coverage) => {
                let justified = statuses(&coverage).contains(&"justified");
                assert_eq!(justified, coverage.justifications.iter().any(|one| one.needed));
            }
            Err(error) => assert_eq!(Exit::of(&error), Exit::BadInput),
        }
    }
}
