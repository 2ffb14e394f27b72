//! Divides the list of requirements into pages, and gives the links between them, code and tests.

use super::page::{MAX_ROWS, Pages, stem};
use crate::remark::abridged;
use crate::requirements::{Matrix, RequirementRow, implemented_by};
use crate::results::ReportInput;
use mcdc_coverage::{Coverage, OpenCondition, Requirement};
use mcdc_run::Test;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How many rows of source a requirement weighs as, without its code, tests and open conditions.
const ROWS_OF_ONE: usize = 4;

pub struct RequirementPages<'a> {
    coverage: &'a Coverage,
    /// Empty without a list. A lone page is a part of the overview.
    pub all: Vec<RequirementPage<'a>>,
    page_of: HashMap<&'a str, usize>,
    /// By the id of a requirement.
    code: HashMap<&'a str, BTreeSet<ImplementingCode<'a>>>,
    /// The ids of what is implemented at a file and a line.
    by_line: BTreeMap<(&'a str, usize), BTreeSet<&'a str>>,
}

pub struct RequirementPage<'a> {
    pub rows: &'a [RequirementRow<'a>],
    /// In the directory `requirements`.
    pub name: String,
}

/// A function that implements a requirement, or a tag that stands on other code.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ImplementingCode<'a> {
    pub file: &'a str,
    pub line: usize,
    pub name: String,
}

impl<'a> RequirementPages<'a> {
    pub fn new(results: &ReportInput<'a>, matrix: Option<&'a Matrix<'a>>) -> Self {
        let coverage = results.coverage;
        let rows = matrix.map_or(&[][..], |it| &it.requirements);
        let all = Vec::from_iter(
            split(rows)
                .into_iter()
                .zip(1..)
                .map(|(rows, number)| RequirementPage { rows, name: format!("{number}.html") }),
        );
        let page_of = all.iter().enumerate().flat_map(|(index, page)| {
            page.rows.iter().map(move |row| (&*row.requirement.id, index))
        });
        let mut code = HashMap::<_, BTreeSet<_>>::new();
        for function in &coverage.functions {
            let (file, line) = (&*function.file, function.site.extent.start.line);
            for id in implemented_by(coverage, function) {
                let name = function.site.name.clone();
                code.entry(id).or_default().insert(ImplementingCode { file, line, name });
            }
        }
        for Requirement { id, places, .. } in rows.iter().map(|row| row.requirement) {
            let functions = code.get(&**id);
            let is_on_function =
                |file: &str| functions.into_iter().flatten().any(|it| it.file == file);
            let others = places.iter().filter(|(file, _)| !is_on_function(file));
            let others = Vec::from_iter(others.map(|(file, line)| ImplementingCode {
                file,
                line: *line,
                name: format!("{file}:{line}"),
            }));
            code.entry(id).or_default().extend(others);
        }
        let mut by_line = BTreeMap::<_, BTreeSet<_>>::new();
        for (&id, all) in &code {
            for one in all {
                by_line.entry((one.file, one.line)).or_default().insert(id);
            }
        }
        Self { coverage, page_of: page_of.collect(), all, code, by_line }
    }

    /// The pages that are files of their own.
    pub fn separate(&self) -> &[RequirementPage<'a>] {
        if self.all.len() > 1 { &self.all } else { &[] }
    }

    /// The address of a requirement's row, from the top of the report.
    pub fn address(&self, id: &str) -> String {
        match self.page_of.get(id).and_then(|&page| self.separate().get(page)) {
            Some(page) => format!("requirements/{}#{}", page.name, anchor(id)),
            None => format!("index.html#{}", anchor(id)),
        }
    }

    pub fn code_of(&self, id: &str) -> impl Iterator<Item = &ImplementingCode<'a>> {
        self.code.get(id).into_iter().flatten()
    }

    /// Each line of `file` where the code of some requirements starts, with their ids.
    pub fn implemented_in(
        &self,
        file: &'a str,
    ) -> impl Iterator<Item = (usize, &BTreeSet<&'a str>)> {
        self.by_line.range((file, 0)..=(file, usize::MAX)).map(|(&(_, line), ids)| (line, ids))
    }

    pub fn verified_by(&self, test: &Test) -> Vec<&'a str> {
        let ids = self.coverage.traceability.iter().filter_map(|all| all.by_test.get(test));
        ids.flatten().map(String::as_str).collect()
    }
}

impl RequirementPage<'_> {
    /// Its first and its last id.
    pub fn label(&self) -> String {
        let mut ids = Vec::from_iter(
            [self.rows.first(), self.rows.last()]
                .into_iter()
                .flatten()
                .map(|row| abridged(&row.requirement.id)),
        );
        ids.dedup();
        ids.join(" – ")
    }
}

/// The id of a requirement's row.
pub fn anchor(id: &str) -> String {
    format!("r-{}", stem(id))
}

/// The id of a test's row in the overview.
pub fn test_anchor(name: &str, binary: &str) -> String {
    format!("t-{}", stem(&format!("{binary} {name}")))
}

/// The address of its truth table. Expansions share tables, so for those it is that of the line.
pub fn address_of_open(pages: &Pages, open: &OpenCondition) -> Option<String> {
    let OpenCondition { decision, file, start, .. } = open;
    match open.expansion {
        Some(_) => pages.address(file, start.line),
        None => Some(format!("{}#d-{decision}", pages.address_of_page(file, start.line)?)),
    }
}

fn split<'a>(mut rest: &'a [RequirementRow<'a>]) -> Vec<&'a [RequirementRow<'a>]> {
    let mut pages = Vec::new();
    while !rest.is_empty() {
        let mut weight = 0;
        let is_last = |row: &RequirementRow| {
            let Requirement { functions, tests, open, .. } = row.requirement;
            weight += ROWS_OF_ONE + functions.len() + tests.len() + open.len();
            weight >= MAX_ROWS
        };
        let length = rest.iter().position(is_last).map_or(rest.len(), |last| last + 1);
        pages.extend(rest.split_off(..length));
    }
    pages
}
