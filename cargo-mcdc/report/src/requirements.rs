//! Prepares the traceability matrix: the code and tests of each requirement, and the requirements
//! of each function.

use crate::expansions::{in_each, tagged};
use crate::remark::{Remark, abridged};
use crate::results::ReportInput;
use mcdc_coverage::{Coverage, Function, OpenCondition, Requirement};
use mcdc_system::wording::count;

pub struct Matrix<'a> {
    /// The name and the hash of the file that lists the requirements.
    pub file: &'a str,
    pub sha256: &'a str,
    pub requirements: Vec<RequirementRow<'a>>,
    pub functions: Vec<FunctionRow<'a>>,
}

pub struct RequirementRow<'a> {
    pub requirement: &'a Requirement,
    pub tests: Vec<String>,
    /// What it lacks, in words.
    pub lacks: Vec<String>,
}

pub struct FunctionRow<'a> {
    pub function: &'a Function,
    /// How many it stands for: the expansions of one function share a row if they implement the same.
    pub expansions: usize,
    pub requirements: Vec<&'a str>,
}

impl<'a> ReportInput<'a> {
    /// `None` without a list of requirements.
    pub(crate) fn matrix(&self) -> Option<Matrix<'a>> {
        let coverage = self.coverage;
        let all = coverage.traceability.as_ref()?;
        let row = |it: &'a Function| (&it.file, it.site.extent, implemented_by(coverage, it));
        let functions = Vec::from_iter(&coverage.functions);
        let functions =
            functions.chunk_by(|one, next| row(one) == row(next)).map(|all| FunctionRow {
                function: all[0],
                expansions: all.len(),
                requirements: implemented_by(coverage, all[0]),
            });
        Some(Matrix {
            file: &all.file,
            sha256: &all.sha256,
            requirements: all
                .requirements
                .iter()
                .map(|it| RequirementRow::new(coverage, it))
                .collect(),
            functions: functions.collect(),
        })
    }
}

/// The ids of the requirements.
pub fn implemented_by<'a>(coverage: &'a Coverage, function: &Function) -> Vec<&'a str> {
    let ids = coverage.traceability.iter().filter_map(|all| all.by_function.get(&function.id));
    ids.flatten().map(String::as_str).collect()
}

/// Says which call's expansion the condition is in. Empty outside a macro.
pub fn expanded_at(condition: &OpenCondition) -> String {
    let call = condition.expansion.as_ref().map(|it| (&it.file, it.extent.start));
    call.map(|(file, at)| format!("expanded at {file}:{}:{}", at.line, at.column))
        .unwrap_or_default()
}

impl Matrix<'_> {
    pub fn unmet(&self) -> Vec<&RequirementRow<'_>> {
        self.requirements.iter().filter(|row| !row.lacks.is_empty()).collect()
    }

    pub fn untagged(&self) -> Vec<&FunctionRow<'_>> {
        self.functions.iter().filter(|row| row.requirements.is_empty()).collect()
    }

    pub fn in_words(&self) -> String {
        let all = self.requirements.len();
        format!(
            "{} of {all} have code that their own tests cover; {} with no requirement",
            all - self.unmet().len(),
            count(self.untagged().iter().map(|row| row.expansions).sum(), "function")
        )
    }
}

impl FunctionRow<'_> {
    pub fn name(&self, coverage: &Coverage) -> String {
        let (name, code) = (&self.function.site.name, self.function.location());
        match self.expansions {
            1 => tagged(name, coverage, code),
            several => format!("{name}{}", in_each(several)),
        }
    }
}

impl<'a> RequirementRow<'a> {
    fn new(coverage: &Coverage, requirement: &'a Requirement) -> Self {
        let Requirement { tests, passed, places, conditions, .. } = requirement;
        let open = requirement.open.len();
        let lacks = [
            (places.is_empty(), "no code".into()),
            (tests.is_empty(), "no test".into()),
            (
                *passed < tests.len(),
                format!("{} failed or ignored", count(tests.len() - passed, "test")),
            ),
            (
                open > 0 && *passed > 0,
                format!("{open} of {} not covered by its tests", count(*conditions, "condition")),
            ),
        ];
        Self {
            requirement,
            tests: tests.iter().map(|test| coverage.test_name(test)).collect(),
            lacks: lacks.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words).collect(),
        }
    }

    pub fn status(&self) -> String {
        if self.lacks.is_empty() { "covered".into() } else { self.lacks.join(", ") }
    }

    /// Names at most `limit` of the conditions that its tests leave open, and counts the rest.
    pub fn open(&self, limit: usize) -> Vec<Remark> {
        let all = &self.requirement.open;
        let named = all.iter().take(limit).map(|it| {
            let place = format!("{}:{}:{}", it.file, it.start.line, it.start.column);
            Remark::plain(place).code(abridged(&it.text)).prose(expanded_at(it))
        });
        let rest = all.len().saturating_sub(limit);
        named.chain((rest > 0).then(|| Remark::plain(format!("and {rest} more")))).collect()
    }

    /// Its functions, or where its tags are if they stand on none.
    pub fn code(&self) -> Vec<String> {
        let Requirement { functions, places, .. } = self.requirement;
        match functions.is_empty() {
            true => places.iter().map(|(file, line)| format!("{file}:{line}")).collect(),
            false => functions.iter().cloned().collect(),
        }
    }
}
