//! Tests the levels, the gate, baselines and minimizing, on made-up runs.

use super::*;
use crate::sample::Judged;
use mcdc_logic::{Criterion, Vector};
use mcdc_run::sample::{FILE, Sample, seeded};
use mcdc_run::site::{Cause, Role};
use mcdc_run::{Evidence, Provenance, Run};
use mcdc_source::Unit;
use mcdc_system::exit::Exit;
use proptest::sample::{Index, select};
use proptest::{collection::vec, proptest};

const TEXT: &str = "fn f() { a && b; c || d; x? }\n\nfn g() {}\n";

fn levels(sample: Sample) -> Vec<(usize, usize)> {
    sample.coverage().totals().levels().iter().map(|(_, ratio)| (ratio.met, ratio.total)).collect()
}

fn failures(gate: &Gate, sample: Sample) -> Vec<String> {
    gate.judge(&sample.coverage()).failures.iter().map(ToString::to_string).collect()
}

fn gate(settings: &str) -> Gate {
    let mut table: toml::Table = settings.parse().unwrap();
    let general = table.remove("fail-under").map(|value| value.try_into().unwrap());
    let by_path = table.remove("path").map(|value| value.try_into().unwrap());
    let policy = ThresholdPolicy {
        general: general.unwrap_or_default(),
        by_path: by_path.unwrap_or_default(),
    };
    Gate { policy, ..Gate::default() }
}

fn half_covered() -> Sample {
    Sample::new(TEXT).decision("a && b", &["F-", "TT"]).function("f", true).function("g", false)
}

fn baseline_text(sample: Sample) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    Baseline::save(&sample.coverage(), file.path()).unwrap();
    std::fs::read_to_string(file.path()).unwrap()
}

#[test]
fn each_level_counts_only_what_can_happen() {
    assert_eq!(levels(half_covered()), [(1, 2), (2, 2), (3, 4), (1, 2)]);
    let always_false =
        Sample::new(TEXT).decision("a && b", &["F-"]).role(1, Role::Constant(Some(false)));
    assert_eq!(levels(always_false), [(0, 0), (1, 1), (1, 2), (0, 1)]);
    let last_arm = Sample::new(TEXT)
        .decision("c || d", &["T-"])
        .role(0, Role::Alternative { forced: false })
        .role(1, Role::Alternative { forced: true });
    assert_eq!(levels(last_arm), [(0, 0), (1, 1), (1, 2), (1, 2)]);
}

#[test]
fn generated_tests_are_also_left_out() {
    let seen = ["F-", "TT", "TT m::mcdc_generated::one", "TF m::mcdc_generated::two"];
    let mut sample = Sample::new(TEXT).decision("a && b", &seen);
    let coverage = sample.clone().coverage();
    assert_eq!(
        (coverage.totals().covered, coverage.without_generated_tests.unwrap().covered),
        (2, 1)
    );
    sample.0.run.per_test = false;
    assert_eq!(sample.coverage().without_generated_tests, None);
}

#[test]
fn strict_asks_for_every_statement_and_for_all_code_to_be_compiled() {
    let text = "‹fn f() {}› ‹g();›\n\nfn h() {}";
    let mut sample = Sample::marked(text).not_compiled("fn h() {}", "h");
    sample.0.run.functions.clear();
    assert_eq!(failures(&gate(""), sample.clone()), [""; 0]);
    sample.0.run.provenance = vec![Provenance { strict: true, ..Provenance::default() }];
    let all = failures(&gate(""), sample.clone());
    assert!(all[0].starts_with("statement coverage is 0%"));
    assert_eq!(all[1], "1 piece of code that no run compiled");
    let lenient =
        gate("fail-under = { mcdc = 0, statement = 0 }").judge(&sample.clone().coverage());
    assert!(lenient.passed() && lenient.reached[0].to_string().ends_with("which reaches 0%"));

    let file = tempfile::NamedTempFile::new().unwrap();
    let load = |strict| {
        Baseline::load(file.path(), Criterion::Masking)?.ensure_same_strictness(strict, file.path())
    };
    std::fs::write(&file, baseline_text(sample.clone())).unwrap();
    assert!(load(false).unwrap_err().to_string().contains("holds the gaps with `--strict`"));
    assert_eq!(failures(&Gate { baseline: load(true).ok(), ..gate("") }, sample), [""; 0]);
    std::fs::write(&file, baseline_text(half_covered())).unwrap();
    assert!(load(true).unwrap_err().to_string().contains("holds the gaps without `--strict`"));
}

#[test]
fn a_result_that_probes_change_spoils_the_evidence() {
    let mut sample = Sample::new(TEXT);
    let cross_check = Some(vec!["`t` passed with probes, and failed without".into()]);
    sample.0.run.provenance = vec![Provenance { cross_check, ..Provenance::default() }];
    let verdict = gate("").judge(&sample.coverage());
    assert_eq!(verdict.exit(), Exit::TestFailed);
    assert!(verdict.failures[0].to_string().ends_with("and failed without"));
}

#[test]
fn entry_and_measurement_are_asked_for_only_at_100() {
    let sample =
        || half_covered().unmeasured("c || d", Cause::Macro).unmeasured("x?", Cause::CompileTime);
    assert_eq!(
        failures(&gate(""), sample()),
        [
            "MC/DC coverage is 50.0% (1 of 2 conditions), under 100%",
            "1 function never entered",
            "1 decision neither measured nor justified"
        ]
    );
    assert_eq!(failures(&gate("fail-under = 50"), sample()), [""; 0]);
    assert_eq!(
        failures(&gate("fail-under = { mcdc = 0, decision = 100, condition = 76 }"), sample()),
        ["condition coverage is 75.0% (3 of 4 values), under 76%"]
    );
}

#[test]
fn the_last_rule_that_speaks_of_a_level_sets_it_and_a_flag_overrules_all() {
    let mut gate = gate(
        "fail-under = 0
         path = [{ files = ['src'], fail-under = 10 }, { files = ['src/*.rs'], fail-under = 60 },
                 { files = ['**'], fail-under = { decision = 1 } }, { files = ['x'], fail-under = 0 }]",
    );
    let expected = "MC/DC coverage of `src/*.rs` is 50.0% (1 of 2 conditions), under 60%";
    assert_eq!(failures(&gate, half_covered()), [expected]);
    gate.policy.override_level(Level::Mcdc, "50".parse().unwrap());
    assert_eq!(failures(&gate, half_covered()), [""; 0]);
}

#[test]
fn a_baseline_excuses_the_gaps_that_it_holds_and_no_others() {
    let baseline = baseline::FORMAT.parse(&baseline_text(half_covered())).unwrap();
    let gate = Gate { baseline: Some(baseline), ..Gate::default() };
    let (same, other_condition) =
        (half_covered(), Sample::new(TEXT).decision("a && b", &["TF", "TT"]));
    for (sample, standing) in [(same, GapStanding::Old), (other_condition, GapStanding::Failing)] {
        let coverage = sample.coverage();
        let verdict = gate.judge(&coverage);
        assert_eq!(verdict.standing(&coverage.decisions[0].id), standing);
        assert_eq!(verdict.passed(), standing == GapStanding::Old);
    }
    let closed = Sample::new(TEXT).decision("a && b", &["F-", "TF", "TT"]);
    assert_eq!(gate.judge(&closed.coverage()).closed, 1);
}

#[test]
fn a_run_that_is_no_evidence_has_its_own_exit_code() {
    let covered = || Sample::new(TEXT).decision("a && b", &["F-", "TF", "TT"]);
    let marked = |run: &mut Run| {
        run.provenance = vec![Provenance { only_marked: true, ..Provenance::default() }]
    };
    let needless =
        Sample::new("fn f() {\n// mcdc: justify C1: why\nif z {} }").decision("z", &["F", "T"]);
    type Change = fn(&mut Run);
    let cases: [(Sample, Change, Exit, &str); 7] = [
        (covered(), |_| {}, Exit::Passed, ""),
        (covered(), marked, Exit::Passed, ""),
        (half_covered(), |_| {}, Exit::GateFailed, "under 100%"),
        (needless, |_| {}, Exit::GateFailed, "1 justification no longer needed"),
        (half_covered(), |run| run.tests_failed = true, Exit::TestFailed, "a test failed"),
        (covered(), |run| run.tests_run = 0, Exit::NoData, "no test ran"),
        (
            Sample::new(TEXT).not_compiled("fn g() {}", "g"),
            marked,
            Exit::NoData,
            "nothing is marked",
        ),
    ];
    for (mut sample, change, exit, words) in cases {
        change(&mut sample.0.run);
        let verdict = gate("").judge(&sample.coverage());
        let first = verdict.failures.first().map(ToString::to_string).unwrap_or_default();
        assert!(verdict.exit() == exit && first.contains(words), "{words}: {first}");
    }
}

#[test]
fn a_vector_that_cannot_occur_marks_a_run_as_damaged() {
    for vector in ["T-", "FT", "T", "TTT"] {
        let Sample(Evidence { run, sources }) = Sample::new(TEXT).decision("a && b", &[vector]);
        assert!(run.check(&sources).unwrap_err().contains("is damaged"), "{vector}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_baseline_excuses_no_new_gap(at: Index, length in 0..4usize, patch in "[ -~é]{0,2}") {
        let mut text = baseline_text(half_covered());
        let at = at.index(text.len() - length);
        text.replace_range(at..at + length, &patch);
        if let Ok(baseline) = baseline::FORMAT.parse(&text) {
            let gate = Gate { baseline: Some(baseline), ..Gate::default() };
            assert!(!gate.judge(&half_covered().decision("c || d", &[]).coverage()).passed());
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn no_fewer_tests_give_the_same_coverage(
        calls in vec((0..6usize, 0..32usize), 1..16),
        criterion in select(&[Criterion::Masking, Criterion::UniqueCause][..]),
    ) {
        let text = "a && b || c && d || e";
        let formula = "0 1 && 2 3 && || 4 ||".parse().unwrap();
        let coverage_of = |tests: usize| {
            let made = calls.iter().filter(|(test, _)| tests >> test & 1 == 1).map(|(test, bits)| {
                format!("{} {test}", Vector::observe(&formula, |k| bits >> k & 1 == 1))
            });
            let seen: Vec<String> = made.collect();
            let seen: Vec<&str> = seen.iter().map(String::as_str).collect();
            Coverage::new(Sample::new(text).decision(text, &seen).0, criterion, &Default::default()).unwrap()
        };
        let all = coverage_of(63);
        let suffices = |tests: &usize| coverage_of(*tests).totals() == all.totals();
        let selection = all.minimize();
        let names = all.test_names(&selection.tests);
        let kept: usize = names.iter().map(|name| 1 << name.parse::<usize>().unwrap()).sum();
        assert!(selection.proved_smallest && suffices(&kept));
        assert_eq!((0..64).filter(suffices).map(usize::count_ones).min(), Some(kept.count_ones()));
    }
}

/// `a && b` is covered. Of its three mutants, the first is caught.
fn with_mutants(comment: &str) -> Sample {
    use mcdc_run::{Mutant, MutantOutcome, Mutation};
    let text = format!("fn f() {{\n{comment}\na && b; c || d; }}");
    let mut sample = Sample::new(&text).decision("a && b", &["F-", "TF", "TT"]);
    let mutant = |mutation, outcome| Mutant {
        mutation,
        replacement: String::new(),
        outcome,
        is_reused: false,
    };
    sample.0.run.has_mutants = true;
    sample.0.run.decisions[0].mutants = vec![
        mutant(Mutation::Forced(0, true), MutantOutcome::Caught([0].into())),
        mutant(Mutation::Forced(1, true), MutantOutcome::Survived([0].into())),
        mutant(Mutation::Arm, MutantOutcome::NotInfected([0].into())),
    ];
    sample
}

#[test]
fn missed_mutants_fail_unless_they_are_justified_old_or_equivalent() {
    let mut gate = gate("fail-under = { mcdc = 0, mutants = 100 }");
    let below = |counts: &str| [format!("mutant coverage is {counts}, under 100%")];
    assert_eq!(failures(&gate, with_mutants("")), below("33.3% (1 of 3 mutants)"));
    let one = with_mutants("// mcdc: justify mutants C2: only logged");
    assert_eq!(failures(&gate, one), below("66.6% (2 of 3 mutants)"));
    let all = || with_mutants("// mcdc: justify mutants: only logged");
    assert_eq!(failures(&gate, all()), [""; 0]);
    assert_eq!(
        failures(&gate, all().unmeasured("c || d", Cause::Macro)),
        ["1 decision neither measured nor justified"]
    );

    let mut coverage = with_mutants("").coverage();
    coverage.mark_equivalent(|it| it.mutation.condition().is_some());
    let statuses = coverage.decisions[0].mutants.iter().map(|it| it.status.name());
    assert_eq!(Vec::from_iter(statuses), ["caught", "equivalent", "missed"]);

    let (text, file) = (baseline_text(with_mutants("")), tempfile::NamedTempFile::new().unwrap());
    assert!(text.contains("\"C2 mutant true\"") && text.contains("\"mutant arm\""), "{text}");
    std::fs::write(file.path(), text).unwrap();
    gate.baseline = Some(Baseline::load(file.path(), Criterion::Masking).unwrap());
    assert_eq!(failures(&gate, with_mutants("")), [""; 0]);
}

#[test]
fn a_justification_waits_for_the_mode_that_it_is_for() {
    let failures = |comment: &str, strict: bool| {
        let mut sample =
            Sample::new(&format!("fn f() {{\n{comment}\nhot; }}")).decision("hot", &["T"]);
        sample.0.run.provenance = vec![Provenance { strict, ..Provenance::default() }];
        failures(&Gate::default(), sample).len()
    };
    let comment = "// mcdc: justify strict C1: by analysis";
    assert_eq!([failures(comment, false), failures(comment, true)], [1, 0]);
    assert_eq!(failures("// mcdc: justify mutants: by analysis", false), 1);
}

#[test]
fn tests_of_one_name_are_told_apart_by_their_binaries() {
    let test = |name: Option<&str>| mcdc_run::Test {
        name: name.map(String::from),
        binary: "a (test)".into(),
    };
    let coverage = Coverage { shared_names: ["basic".to_owned()].into(), ..Coverage::default() };
    let names = [Some("basic"), Some("own"), None].map(|name| coverage.test_name(&test(name)));
    assert_eq!(names, ["basic in a (test)", "own", "a (test)"]);
}

#[test]
fn each_level_is_read_by_its_key() {
    for level in Level::ALL {
        assert_eq!(clap::ValueEnum::from_str(level.key(), false), Ok(level));
    }
}

#[test]
fn git_tells_which_decisions_have_changed() {
    let directory = tempfile::tempdir().unwrap();
    let git = |line: &str| {
        let mut git = std::process::Command::new("git");
        git.args("-c user.name=test -c user.email=test@example.com".split(' '))
            .args(line.split(' '));
        git.env("GIT_CONFIG_GLOBAL", directory.path().join("no-config"));
        assert!(git.current_dir(&directory).output().unwrap().status.success(), "{line}");
    };
    let now = "fn f() {\n    a && b;\n    c || d;\n}\n";
    let mut coverage = Sample::new(now).decision("a && b", &[]).decision("c || d", &[]).coverage();
    let path = directory.path().join(&coverage.decisions[0].file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, now.replace("c || d", "c")).unwrap();
    ["init -q", "add -A", "commit -qm one"].into_iter().for_each(git);
    std::fs::write(&path, now).unwrap();

    coverage.crates.push(Unit { root: FILE.into(), ..Unit::default() });
    let history = History::since("HEAD", directory.path()).unwrap();
    let changes = Changes::new(&history, &coverage, None, |_| unreachable!()).unwrap();
    assert_eq!(
        Vec::from_iter(coverage.decisions.iter().map(|it| changes.affect(it.location(), &it.id))),
        [false, true]
    );
    assert!(
        History::since("nowhere", directory.path())
            .is_err_and(|it| Exit::of(&it) == Exit::BadInput)
    );
}

/// Each of its four mutation points has one missed mutant. `comment` goes above the code `below`.
fn with_points(comment: &str, below: &str) -> Sample {
    use mcdc_run::{Mutant, MutantKind, MutantOutcome, Mutation, MutationPoint, site};
    let body = "{\nlet c = a + b;\nloop {\nsend(c * 2);\n}\n}";
    let text =
        format!("fn f() {body}").replace(below, &format!("// mcdc: {comment}: why\n{below}"));
    let body = &text[text.find('{').unwrap()..];
    let mut sample = Sample::marked(&format!("{}›", text.replace("fn f", "‹fn f")));
    let tokens = &sample.0.sources[mcdc_run::sample::FILE].outline().tokens;
    let point = |(kind, code): (MutantKind, &str)| {
        let start = text.find(code).unwrap();
        let (extent, function) = (tokens.extent_of_bytes(start..start + code.len()), "f".into());
        let mutant = Mutant {
            mutation: Mutation::Replaced(kind, 1),
            replacement: String::new(),
            outcome: MutantOutcome::Survived([].into()),
            is_reused: false,
        };
        MutationPoint {
            id: code.into(),
            file: mcdc_run::sample::FILE.into(),
            site: site::MutationPoint {
                kind,
                text: code.into(),
                extent,
                function,
                expansion: None,
            },
            is_reached: true,
            ruled_out: 0,
            mutants: vec![mutant],
        }
    };
    let points = [
        (MutantKind::Body, body),
        (MutantKind::Operator, "a + b"),
        (MutantKind::Statement, "send(c * 2);"),
        (MutantKind::Operator, "c * 2"),
    ];
    let points = points.map(point).into();
    (sample.0.run.points, sample.0.run.has_mutants) = (Some(points), true);
    sample
}

#[test]
fn a_comment_justifies_the_points_of_its_statement_or_all_of_one_kind() {
    for (comment, below, expected) in [
        ("justify mutants", "fn f", "j---"),
        ("justify mutants", "let c", "-j--"),
        ("justify mutants", "send", "--jj"),
        ("justify mutants operator", "fn f", "-j-j"),
        ("justify mutants statement", "loop", "--j-"),
        ("justify mutants body", "send", "----"),
    ] {
        let coverage = with_points(comment, below).coverage();
        let statuses = coverage.mutants().map(|it| if it.mutant.is_missed() { '-' } else { 'j' });
        assert_eq!(String::from_iter(statuses), expected, "{comment} above {below}");
        assert_eq!(coverage.justifications[0].needed, expected.contains('j'));

        // A comment that names no kind is a mistake in a run without points.
        if comment != "justify mutants" {
            let mut without_points = with_points(comment, below);
            without_points.0.run.points = None;
            assert!(without_points.coverage().justifications.is_empty());
        }
    }
    let gate = gate("fail-under = { mcdc = 0, mutants = 100 }");
    let below = ["mutant coverage is 50.0% (2 of 4 mutants), under 100%"];
    assert_eq!(failures(&gate, with_points("justify mutants", "send")), below);
}
