//! The LCOV tracefile.

use super::*;

/// The records of one source that start with `prefix`.
fn records(file: &str, prefix: &str) -> Vec<&'static str> {
    let section = report("lcov").lines().skip_while(|line| *line != format!("SF:{file}"));
    let section = section.take_while(|line| *line != "end_of_record");
    section.filter_map(|line| line.strip_prefix(prefix)).collect()
}

#[test]
fn two_decisions_on_a_line_are_one_group() {
    let group = ["2,t,1,0,-x > 0", "2,f,1,0,-x > 0", "2,t,1,1,y", "2,f,1,1,y"];
    assert_eq!(records("src/lib.rs", "MCDC:12,"), group);
    assert_eq!(records("src/lib.rs", "BRDA:12,"), ["0,0,1", "0,1,1", "1,0,1", "1,1,1"]);
}

#[test]
fn each_summary_counts_its_records() {
    assert!(records("src/lib.rs", "MCDC:8,")[4].starts_with("3,t,0,2,s == \"<script>"));
    assert_eq!(records("src/lib.rs", "FNDA:0,"), ["subject::never_called"]);
    let summaries = ["FNF:", "FNH:", "BRF:", "BRH:", "MCF:", "MCH:", "LF:", "LH:"];
    let counts = summaries.map(|summary| records("src/lib.rs", summary).concat());
    assert_eq!(counts, ["4", "3", "8", "8", "14", "12", "7", "6"]);
}

#[test]
fn source_text_never_starts_a_line() {
    let condition = r#"2,t,0,1,s == "\u{1b}[31m\u{c}\u{ffff} ::error::x""#;
    assert_eq!(records(ODD_FILE, "MCDC:2,")[2], condition);
}

#[test]
fn comments_list_the_ladder_and_what_was_let_off() {
    let comments: String = report("lcov").lines().filter(|line| line.starts_with('#')).collect();
    for part in ["MC/DC coverage: 66.6% (6 of 9)", JUSTIFICATION, EXCLUSION, "(compile-time)"] {
        assert_has(&comments, part);
    }
}
