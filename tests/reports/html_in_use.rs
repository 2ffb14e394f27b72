//! The HTML report as a reader uses it: on a narrow screen, across reloads, and on paper.

use super::browser::{Browser, fits, texts};
use super::*;
use serde_json::json;

const LONG: &str = "src/drivers/communication/controller_area_network/transceivers/high_speed/fault_tolerant/diagnostics/bus_monitor.rs";

fn report(test: &str) -> Option<(Browser, Project)> {
    let mut browser = Browser::start(test)?;
    let wide = Vec::from_iter((0..40).map(|k| format!("n == {k}"))).join(" || ");
    let padding = "\n".repeat(80);
    let project = Project::library(&format!(
        "#[path = \"../{LONG}\"] pub mod far;\nmod tables;
pub fn first(a: bool) {{ if a {{}} }}{padding}
pub fn wide(n: u8) -> bool {{ {wide} }}{padding}
pub fn third(a: bool) {{ if a {{}} }}
pub fn done(a: bool) {{ if a {{}} }}
// mcdc: exclude: bench only
pub fn probe() {{}}
#[test] fn t() {{ first(true); wide(99); third(true); done(true); done(false); }}"
    ));
    project.write(LONG, "pub fn idle(a: bool, b: bool) -> bool { a && b }");
    project.write("src/tables.rs", "pub const N: u8 = 1;");
    project.write(
        "mcdc.toml",
        "fail-under = 1\n[[exclude]]\nfiles = ['src/tables.rs']\nreason = 'data'",
    );
    ["init -q", "add -A", "commit -qm one"].into_iter().for_each(|it| project.git(it));
    project.mcdc(&["test", "--lib", "--html=html"]).exits(0);
    browser.open(&project.path("html/index.html"));
    Some((browser, project))
}

#[test]
fn the_overview_squares_its_figures_and_fits_any_screen() {
    let Some((mut browser, _project)) = report("the overview on narrow screens") else { return };
    let gaps = "The column Gaps counts 5 places: 4 decisions, with 44 conditions uncovered or infeasible; 1 function never entered.";
    browser.expect(&texts("#gaps"), json!([gaps]));
    browser.expect(
        &texts(".legend :is(.uncovered, .unmeasured)"),
        json!(["44 uncovered", "0 unmeasured"]),
    );
    browser.expect(
        &texts(".verdict p"),
        json!(["MC/DC coverage is 2.2% (1 of 45 conditions), which reaches 1%"]),
    );
    browser.expect(
        &texts("#excluded th, #excluded code"),
        json!(["src/lib.rs:168", "pub fn probe", "src/tables.rs:1"]),
    );
    browser.expect(&texts("#ranking tr:first-child code"), json!(["subject::wide"]));
    let breaks_in_a_word = "[...document.querySelectorAll('#files tbody a')].flatMap(link => [...link.childNodes])
        .some(word => { const range = new Range(); range.selectNode(word); return range.getClientRects().length > 1 })";
    for width in [1280, 800, 700, 375] {
        browser.resize(width);
        browser.expect(&fits("#files [data-level=mcdc]"), true);
        browser.expect(breaks_in_a_word, false);
        browser.expect("document.documentElement.scrollWidth <= innerWidth", true);
    }
    browser.assert_nothing_went_wrong();
}

#[test]
fn the_walk_keeps_its_place() {
    let Some((mut browser, _project)) = report("the walk through the gaps") else { return };
    browser.resize(375);
    let at = |browser: &mut Browser, number: usize| {
        browser.expect(&texts("#position"), json!([format!("{number} of 5")]));
        browser.expect("location.hash === '#' + document.querySelector('.current')?.id", true);
        browser
            .expect("document.querySelector('#next-gap').getBoundingClientRect().top >= 0", true);
    };
    browser.expect(&texts("#position"), json!(["5 gaps"]));
    for number in 1..=4 {
        browser.click("#next-gap");
        at(&mut browser, number);
    }
    browser.evaluate("window.isOld = true; location.reload()");
    browser.expect("'isOld' in window", false);
    at(&mut browser, 4);
    browser.click("#overview");
    browser.expect(&texts("#position"), json!(["5 gaps"]));
    browser.evaluate("history.back()");
    at(&mut browser, 4);
    browser.click(".line:has(+ .current) .chip");
    browser.expect(&texts(".current"), json!([]));
    browser.click("#next-gap");
    at(&mut browser, 5);

    browser.click(".chip.covered");
    browser.expect(
        "document.querySelector('.decision.covered .permalink').href === location.href",
        true,
    );
    browser.expect(&texts(".decision.covered .permalink"), json!(["Link"]));
    browser.type_keys("p");
    at(&mut browser, 5);
    browser.assert_nothing_went_wrong();
}

#[test]
fn the_view_is_remembered_and_paper_shows_everything() {
    let Some((mut browser, project)) = report("sorting, filtering and print") else { return };
    browser.click("#files th:nth-child(2) button");
    browser.type_keys("/lib");
    browser.call(
        "Input.dispatchKeyEvent",
        json!({ "type": "keyDown", "key": "Escape", "windowsVirtualKeyCode": 27 }),
    );
    browser.expect("document.activeElement.tagName", "BODY");
    browser.click("#files tbody a");
    browser.expect(&texts("h1"), json!(["src/lib.rs"]));
    browser.type_keys("o");
    browser.expect(&texts("#files tbody th"), json!(["src/lib.rs"]));

    browser.resize(690);
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    browser.expect(&texts("#files tbody th"), json!(["src/lib.rs", LONG, "src/tables.rs"]));
    browser.click("#files tbody a");
    let commit = project.json(&["report"])["runs"][0]["commit"].as_str().unwrap().to_owned();
    let name = project.path("").file_name().unwrap().display().to_string();
    browser.expect(&texts("h1"), json!(["src/lib.rs"]));
    browser.expect(&texts("#origin"), json!([format!("{name}, commit {commit}, clean")]));
    browser.expect(&fits(".wide :is(th, td)"), true);
    browser.assert_nothing_went_wrong();
}
