//! Writes the HTML report: an overview, and pages of source and of requirements. It needs no server
//! or network.

mod highlight;
mod listing;
mod overview;
mod page;
mod panel;
mod requirement_pages;
mod standing;
mod walk;

use super::{destination::write_to, results::ReportInput};
use anyhow::{Context, Result};
use askama::Template;
use listing::Listing;
use mcdc_system::exit::Exit;
use overview::Overview;
use page::{HtmlPage, Pages};
use rayon::prelude::*;
use requirement_pages::{RequirementPage, RequirementPages};
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read};
use std::path::Path;

const ASSETS: [(&str, &str); 2] = [
    ("report.css", include_str!("../../assets/report.css")),
    ("report.js", include_str!("../../assets/report.js")),
];

/// How `layout.html` begins, and so how a page is known to be ours.
const SIGNATURE: &str = "<!DOCTYPE html>\n<!-- Written by cargo-mcdc. -->";

#[derive(Template)]
#[template(path = "html/source.html", whitespace = "minimize")]
struct SourcePage<'a> {
    results: &'a ReportInput<'a>,
    pages: &'a Pages<'a>,
    requirements: &'a RequirementPages<'a>,
    page: &'a HtmlPage<'a>,
    /// Every page of the same file.
    siblings: &'a [HtmlPage<'a>],
    listing: &'a Listing<'a>,
}

#[derive(Template)]
#[template(path = "html/requirement_page.html", whitespace = "minimize")]
struct RequirementListing<'a> {
    results: &'a ReportInput<'a>,
    pages: &'a Pages<'a>,
    requirements: &'a RequirementPages<'a>,
    page: &'a RequirementPage<'a>,
}

pub fn write(results: &ReportInput, directory: &Path) -> Result<()> {
    let (pages, matrix) = (&Pages::new(results), results.matrix());
    let requirements = &RequirementPages::new(results, matrix.as_ref());
    let overview = Overview::new(results, pages, requirements, matrix.as_ref());
    write_to(&directory.join("index.html"), |out| overview.write_into(out))?;
    write_assets(directory)?;

    let sources = directory.join("source");
    Vec::from_iter(pages.by_file()).into_par_iter().try_for_each(|siblings| {
        let listing = &Listing::new(results, requirements, siblings[0].file);
        siblings.iter().try_for_each(|page| {
            let source = SourcePage { results, pages, requirements, page, siblings, listing };
            write_to(&sources.join(&page.name), |out| source.write_into(out))
        })
    })?;
    remove_stale_pages(&sources, pages.by_file().flatten().map(|page| &*page.name))?;

    let lists = directory.join("requirements");
    requirements.separate().par_iter().try_for_each(|page| {
        let list = RequirementListing { results, pages, requirements, page };
        write_to(&lists.join(&page.name), |out| list.write_into(out))
    })?;
    remove_stale_pages(&lists, requirements.separate().iter().map(|page| &*page.name))
}

/// What [`write`] makes in its directory.
pub fn entries() -> impl Iterator<Item = &'static str> {
    ["index.html", "source", "requirements"].into_iter().chain(ASSETS.map(|it| it.0))
}

pub fn write_assets(directory: &Path) -> Result<()> {
    ASSETS.iter().try_for_each(|(name, text)| {
        write_to(&directory.join(name), |out| out.write_all(text.as_bytes()))
    })
}

/// A page that an earlier report left behind would pass for evidence of this one.
fn remove_stale_pages<'a>(directory: &Path, current: impl Iterator<Item = &'a str>) -> Result<()> {
    remove_pages_but(directory, &current.map(Path::new).collect()).with_context(|| {
        Exit::BadInput.because(format!("cannot remove old pages from `{}`", directory.display()))
    })
}

fn remove_pages_but(directory: &Path, current: &BTreeSet<&Path>) -> io::Result<()> {
    if !directory.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if current.contains(Path::new(&entry.file_name())) || !entry.file_type()?.is_file() {
            continue;
        }
        let mut start = Vec::new();
        fs::File::open(entry.path())?.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
        if start == SIGNATURE.as_bytes() {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
