//! Tests the reading of lists and tags, and the coverage that is counted for each requirement.

use super::resolve::resolve;
use super::syntax::Verb;
use super::tags;
use super::{RequirementList, TagSyntax};
use crate::sample::Judged;
use crate::{Baseline, Coverage, Gate, Level};
use mcdc_run::sample::{FILE, Sample};
use mcdc_run::{Outcome, TestResult};
use mcdc_source::outline::Outline;
use mcdc_source::{ModuleFile, Unit};

fn rows(bytes: &[u8]) -> Result<String, String> {
    let list = RequirementList::parse(bytes, "list", "ID").map_err(|error| error.to_string())?;
    Ok(Vec::from_iter(list.rows.iter().map(|(id, text)| format!("{id}={text}"))).join(" ")
        + &list.warnings.concat())
}

#[test]
fn every_export_gives_the_same_list() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for export in [
        b"ID,Text\nA-1,x\nA-2,y".to_vec(),
        "\u{feff}Brakes, all;\r\n;\r\n\r\nText;Id;\r\nx;A-1 ;\r\n\"y\";A-2\r\n;\r\n".into(),
        b"sep=|\nid|Level|Title\nA-1|1|x\nid|Level|Title\nA-2|2|y\n".to_vec(),
        b"ID, \"Object Text\"\rA-1, x\rA-2, y\r".to_vec(),
        b"ID,Kind,Primary Text,Name\nA-1,Software,x,n\nA-2,Software,,y\nTotal,2\n".to_vec(),
        b"ID,Text\nA-1,x\nSubtotal,1\nA-2,y\nSubtotal,1\nGrand Total: 2 items".to_vec(),
        b"Text,ID\nx,A-1\ny,A-2\nTotal:,2\nTotal,".to_vec(),
        wide("\u{feff}ID\tText\r\nA-1\tx\r\nA-2\ty\r\n"),
    ] {
        assert_eq!(rows(&export).unwrap(), "A-1=x A-2=y", "{}", export.escape_ascii());
    }
    assert_eq!(rows(b"Text,ID\nx,TOTAL-1\nTotal,2").unwrap(), "TOTAL-1=x 2=Total");
    assert_eq!(rows(b"ID,Art,Inhalt\ntotal.sum,SW,Bremsen").unwrap(), "total.sum=Bremsen");
    assert_eq!(rows(b"ID\nA-1\n").unwrap(), "A-1=");
    assert_eq!(rows(b"ID;Text\nA-1;L\xe4mpchen, \"5\n").unwrap(), "A-1=L\u{fffd}mpchen, \"5");
}

#[test]
fn what_is_ambiguous_is_named() {
    for (export, problem) in [
        (&b""[..], "no row has a cell `ID`"),
        (b"Key,Text\nA,x", "no row has a cell `ID`"),
        (b"ID,Text\n", "no id below the header in row 1"),
        (b"Title\n\nID,id\nA,B", "row 3 has two columns"),
        (b"ID,T\r\nA,\"x\r\ny\"\r\n\r\nA,z", "`A` stands in rows 2 and 4"),
        (b"Project,ID,7\nID,Text\nA,x", "rows 1 and 2 both have"),
        (b"Text,ID\nx, y,A", "row 2 has more cells"),
        (b"ID,Text\nA,\"x\nB,y", "row 2 is never closed"),
        (b"ID\nA,x\n", "which separator"),
        (b"ID\n\xc4-1", "not UTF-8"),
    ] {
        assert!(
            rows(export).is_err_and(|it| it.contains(problem)),
            "{problem}: {:?}",
            rows(export)
        );
    }
    assert!(rows(b"ID,Text\n,Brakes\nA,x").unwrap().contains("1 row with text and no id"));
}

#[test]
fn each_spelling_names_its_ids_and_its_code() {
    let found = |syntax: &str, text: &str| {
        let setting = format!("tags = {syntax}").parse::<toml::Table>().unwrap().remove("tags");
        let (outline, syntax) =
            (Outline::new(text), TagSyntax::try_from(setting.unwrap()).unwrap());
        let all = tags::find(&outline, &syntax).into_iter();
        Vec::from_iter(all.map(|it| {
            (it.mention.verb, it.ids().join(" "), outline.tokens.written(it.subject).to_owned())
        }))
    };
    let tag = |verb, ids: &str, code: &str| (verb, ids.to_owned(), code.to_owned());
    let both = |ids| {
        [tag(Verb::Implements, ids, "fn f() {}"), tag(Verb::Verifies, ids, "#[test] fn t() {}")]
    };
    for (syntax, on_code, on_test, ids) in [
        ("'mcdc'", "/// Does it.\n/// Implements: `A`,\n/// B.", "/** Verifies: A, B */", "A B"),
        ("'tracey'", "// r[impl a.b]", "// r[verify a.b]", "a.b"),
        ("'openfasttrace'", "// [impl~~2->dsn~a~1]", "// [ utest -> dsn~a~1>>x ]", "dsn~a~1"),
        ("{ implements = 'does (.+)', verifies = 'shows (.+)' }", "// does A", "// shows A", "A"),
    ] {
        let text = format!("{on_code}\nfn f() {{}}\n{on_test}\n#[test] fn t() {{}}");
        assert_eq!(found(syntax, &text), both(ids), "{syntax}");
    }
    let ranges = "// @relation(A, B, scope=range_start, role=Test)\na(); b();\n// @relation(A, B, scope=range_end)\n\
                  c(); // @relation(C)\nd();";
    assert_eq!(
        found("'strictdoc'", ranges),
        [tag(Verb::Either, "A B", "a(); b();"), tag(Verb::Either, "C", "c();")]
    );
}

/// Each tag that counts with the first name in what it stands on, and then the warnings or errors.
fn counted(syntax: &str, ids: &str, text: &str) -> String {
    let syntax = TagSyntax::try_from(toml::Value::from(syntax)).unwrap();
    let list = format!("ID\n{}", ids.replace(' ', "\n"));
    let (list, outline) =
        (RequirementList::parse(list.as_bytes(), "list", "ID").unwrap(), Outline::new(text));
    let mut tags = [("file".to_owned(), tags::find(&outline, &syntax))].into();
    let warnings = match resolve(&mut tags, &list, syntax.tool) {
        Ok(warnings) => warnings,
        Err(error) => return error.to_string(),
    };
    let name = |tag: &tags::Tag| {
        let keyword = tag.subject.clone().find(|&at| outline.tokens.token(at) == "fn");
        outline.tokens.token(keyword.map_or(tag.subject.start, |at| at + 1))
    };
    let all = tags["file"].iter().map(|tag| format!("{}@{}", tag.ids().join(","), name(tag)));
    Vec::from_iter(all.chain(warnings)).join(" ")
}

const SPELLINGS: [(&str, &str, &str); 4] = [
    ("mcdc", "A", "Verifies: A"),
    ("tracey", "a.b", "r[verify a.b]"),
    ("openfasttrace", "dsn~a~1", "[utest->dsn~a~1]"),
    ("strictdoc", "A", "@relation(A, scope=function)"),
];

#[test]
fn a_tag_does_not_pass_from_code_that_is_commented_out() {
    for (syntax, id, tag) in SPELLINGS {
        let found = |above: &str| {
            counted(syntax, id, &format!("{}\n#[test] fn t() {{}}", above.replace("TAG", tag)))
        };
        for dead in [
            "// /// TAG\n// #[test]\n// fn old() {\n//     f();\n// }\n",
            "/// TAG\n// #[test]\n// async fn old() {\n//     f('}');\n\n//     g();\n// }\n// It's slow.",
            "// TAG\n//#[test] fn old() { to be written ... }",
            "/*\n// TAG\n#[test]\nfn old() {}\n*/",
            "// TAG\n/* #[test] fn old() {} */",
            "// fn old() {\n//     /*\n//     TAG\n//     */\n// }",
            "// TAG\n// case!(old, 1);",
            "///// TAG",
        ] {
            let found = found(dead);
            assert!(found.starts_with("the tag at") && found.ends_with("out"), "{dead}: {found}");
        }
        for live in [
            "// fn old() {}\n/// TAG",
            "/// TAG\n// #[ignore]",
            "/// TAG\n// fn t(old: u8) {",
            "// TAG\n// use a::b;\n// type the key; then wait!",
            "/// TAG\n/// ```\n/// fn example() {}\n/// ```",
            "// ~~~~\n//\n//      TAG\n// ~~~~",
            "/**\n        TAG\n */",
        ] {
            assert_eq!(found(live), format!("{id}@t"), "{live}");
        }
        let last = format!("mod tests {{ #[test] fn t() {{}}\n// {tag}\n}}");
        assert!(counted(syntax, id, &last).contains("stands on no code"));
    }
}

#[test]
fn an_example_is_no_tag() {
    for (syntax, id, tag) in SPELLINGS {
        for example in [
            "//! ```text\n//! TAG\n//! ```",
            "/// ~~~\n/// // TAG\n/// ~~~",
            "/// So:\n///\n///     TAG",
            "// ```\n// TAG\n// ```",
            "/**\n * ```\n * TAG\n * ```\n */",
            "/// `TAG` is how to write it.",
        ] {
            let text = format!("{}\n#[test] fn t() {{}}", example.replace("TAG", tag));
            assert_eq!(counted(syntax, id, &text), "", "{text}");
        }
    }
}

#[test]
fn tracey_has_prefixes_revisions_and_ignored_lines() {
    let found = |ids, above: &str| counted("tracey", ids, &format!("{above}\nfn f() {{}}"));
    let prose = "// [impl Trait], r[0], buffer[len], my_r[a], R[impl a], r[test a], r[depends a]";
    assert_eq!(found("a", prose), "");
    assert_eq!(found("a B-1", "// h2[a] h2[impl B-1]"), "a@f B-1@f");
    assert!(found("a", "// r[a] h2[impl x]").starts_with("a@f the tags `h2[…]` count for nothing"));
    assert!(found("a", "// h2[impl x]").starts_with("`x` is no requirement"));

    assert_eq!(found("a+2 b", "// r[a+2] r[b+1]"), "a+2@f b@f");
    assert_eq!(found("a", "// r[a+2] r[verify a+2]"), "a@f a@f");
    for (ids, tags) in [("a+2", "// r[a]"), ("a", "// r[a+2] r[verify a]")] {
        assert!(found(ids, tags).starts_with("`a` is stale: the requirement is at revision 2"));
    }
    assert!(found("a+2 b", "// r[b+2]").contains("no requirement in `list`, which has `b`"));

    assert_eq!(found("a", "// @tracey:ignore-next-line\n// r[x]\n// r[a]"), "a@f");
    assert_eq!(found("a", "// @tracey:ignore-next-line\n\n// r[a]"), "a@f");
    let start = "// @tracey:ignore-start\n// r[x]\nfn g() {}\n";
    assert_eq!(found("a", &format!("{start}{start}// @tracey:ignore-end r[x]\n// r[a]")), "a@f");
    assert_eq!(found("a", &format!("{start}// r[a]")), "");

    let bodies = "fn f() { if p {\n// r[a]\ng(); }\n// r[a]\nfn nested() {} }";
    assert_eq!(counted("tracey", "a", bodies), "a@f a@nested");
}

#[test]
fn open_fast_trace_needs_whole_ids_at_their_revision() {
    let found =
        |above: &str| counted("openfasttrace", "dsn~a~2 dsn~b~1", &format!("{above}\nfn f() {{}}"));
    assert_eq!(found("// [latest -> oldest] [impl->dsn~a] [impl->dsn~a~2 or so]"), "");
    assert_eq!(found("// [impl->dsn~a~2, dsn~b~1 >> utest, itest]"), "dsn~a~2,dsn~b~1@f");
    assert_eq!(found("/// `[impl->dsn~b~1]`"), "dsn~b~1@f");
    assert_eq!(found("// oft:off\n// [impl->dsn~x~1]\n// oft:on\n// [impl->dsn~b~1]"), "dsn~b~1@f");
    assert!(found("// [impl->dsn~a~1]").contains("is stale"));
    assert!(found("// [impl->dsn~a~3]").contains("which has `dsn~a~2`"));
}

#[test]
fn strict_doc_reads_markers_that_start_a_line_and_are_not_skipped() {
    let found = |above: &str| counted("strictdoc", "A", &format!("{above}\nfn f() {{}}"));
    let [start, end] = ["start", "end"].map(|it| format!("// @relation(skip, scope=range_{it})\n"));
    assert_eq!(found("/// Unlike @relation(X, scope=function)."), "");
    assert_eq!(
        found(&format!("{start}{start}{end}/// @relation(X)\n{end}/// @relation(A)")),
        "A@f"
    );
    assert_eq!(found("// @relation(skip, scope=file)\n/// @relation(X)"), "");
    assert!(found("//! @relation(A, scope=function)").contains("stands on no code"));
}

const TEXT: &str = "/// Implements: A
fn f() { p && q }

#[cfg(test)] mod tests {
    //! Verifies: C
    /// Verifies: A
    #[test] fn on() {}
    #[test]
    /// Verifies: A, B
    fn off() {}
    /// Verifies: A
    #[test] fn broken() {}
    mod mcdc_generated { #[test] fn made() {} }
}";

fn traced(text: &str, ids: &str) -> anyhow::Result<Coverage> {
    let seen =
        ["TT tests::on", "F- tests::off", "TF tests::broken", "TF tests::mcdc_generated::made"];
    let mut sample = Sample::new(text).decision("p && q", &seen).function("f", true);
    let (run, files) =
        (&mut sample.0.run, [ModuleFile { file: FILE.into(), ..ModuleFile::default() }].into());
    let unit = Unit { root: FILE.into(), files, ..Unit::default() };
    run.test_crates.insert("subject (lib)".into(), unit.clone());
    run.units.insert(unit);
    for test in run.tests.clone() {
        let outcome =
            if test.to_string().ends_with("broken") { Outcome::Failed } else { Outcome::Passed };
        run.results.push(TestResult { test, outcome });
    }
    let (mut coverage, list) =
        (sample.coverage(), RequirementList::parse(ids.as_bytes(), "list", "ID")?);
    coverage.trace(".".as_ref(), &list, &TagSyntax::ours()).map(|_| coverage)
}

#[test]
fn only_a_tagged_test_that_passed_counts() {
    let coverage = traced(TEXT, "ID\nA\nB\nC\nD").unwrap();
    let all = coverage.traceability.as_ref().unwrap().requirements.iter();
    let counts =
        all.map(|it| (it.tests.len(), it.passed, it.functions.len(), it.covered, it.conditions));
    assert_eq!(
        Vec::from_iter(counts),
        [(3, 2, 1, 1, 2), (1, 1, 0, 0, 0), (3, 2, 0, 0, 0), (0, 0, 0, 0, 0)]
    );
    let open = &coverage.traceability.as_ref().unwrap().requirements[0].open;
    assert_eq!(Vec::from_iter(open.iter().map(|it| &it.text)), ["q"]);
    assert_eq!((coverage.totals().covered, coverage.totals().traced.unwrap().met), (2, 1));

    let tagged = traced(
        &TEXT.replace("{ #[test] fn made", "{\n/// Verifies: A\n#[test] fn made"),
        "ID\nA\nB\nC",
    );
    assert_eq!(tagged.unwrap().totals().traced.unwrap().met, 2);
    let same_name = traced(
        &TEXT.replace("mod mcdc", "#[cfg(x)] fn off() {} mod mcdc").replace("//! Verifies: C", ""),
        "ID\nA\nB",
    );
    assert_eq!(same_name.unwrap().totals().traced.unwrap().met, 0);
}

#[test]
fn the_level_is_gated_and_a_baseline_holds_its_gaps() {
    let (coverage, mut gate) = (traced(TEXT, "ID\nA\nB\nC").unwrap(), Gate::default());
    assert!(gate.judge(&coverage).passed());
    gate.policy.override_level(Level::Traced, "100".parse().unwrap());
    assert!(gate.judge(&coverage).failures[0].to_string().starts_with("traced coverage is 50.0%"));
    let file = tempfile::NamedTempFile::new().unwrap();
    Baseline::save(&coverage, file.path()).unwrap();
    gate.baseline = Some(Baseline::load(file.path(), coverage.criterion).unwrap());
    assert!(gate.judge(&coverage).passed());
}

#[test]
fn a_tag_that_names_no_row_is_refused() {
    let error = traced(TEXT, "ID\nA\nb\nC").unwrap_err().to_string();
    assert_eq!(error, "`B` is no requirement in `list`, which has `b`\n --> src/lib.rs:9:5");
}
