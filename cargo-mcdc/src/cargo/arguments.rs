//! The arguments that are passed on to cargo, as far as we need to understand them.

use super::Workspace;
use crate::exit::Exit;
use anyhow::{Context, Result};
use cargo_metadata::PackageId;
use globset::Glob;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Arguments(pub Vec<String>);

impl Arguments {
    /// Those before any `--`, after which they are the tests' own.
    fn for_cargo(&self) -> &[String] {
        self.0.split(|argument| argument == "--").next().unwrap_or_default()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.for_cargo().iter().any(|argument| argument.split('=').next() == Some(flag))
    }

    /// Every value of a flag, however it is attached.
    pub fn values(&self, flag: &str) -> Vec<&str> {
        flag_values(self.for_cargo(), flag).collect()
    }

    /// Removes a long flag, and returns its value.
    pub fn take(&mut self, flag: &str) -> Option<String> {
        let index = self
            .for_cargo()
            .iter()
            .position(|argument| argument.split('=').next() == Some(flag))?;
        match self.0.remove(index).split_once('=') {
            Some((_, value)) => Some(value.to_owned()),
            None => (index < self.0.len()).then(|| self.0.remove(index)),
        }
    }

    /// The workspace that they speak of. `--target-dir` is taken out: our directory is below it.
    pub fn workspace(&mut self) -> Result<Workspace> {
        let manifest = self.values("--manifest-path").pop().map(PathBuf::from);
        let mut config: Vec<String> =
            self.values("--config").into_iter().map(String::from).collect();
        if let Some(directory) = self.take("--target-dir") {
            let directory = std::path::absolute(directory)
                .context(Exit::BadInput.because("bad `--target-dir`"))?;
            config.push(format!(
                "build.target-dir={}",
                toml::Value::from(directory.to_string_lossy().as_ref())
            ));
        }
        Workspace::configured(manifest.as_deref(), &config)
    }

    /// The members whose tests will run, and whose code therefore counts.
    pub fn packages(&self, workspace: &Workspace) -> Result<BTreeSet<PackageId>> {
        let metadata = &workspace.metadata;
        let named = |specification: &str| {
            let name = specification
                .rsplit(['#', '/'])
                .next()
                .unwrap_or_default()
                .split(['@', ':'])
                .next();
            let glob = Glob::new(name.unwrap_or_default()).map(|glob| glob.compile_matcher());
            let is_named = |package: &&cargo_metadata::Package| {
                package.id.repr == specification
                    || glob.as_ref().is_ok_and(|glob| glob.is_match(package.name.as_str()))
            };
            metadata
                .packages
                .iter()
                .filter(is_named)
                .map(|package| package.id.clone())
                .collect::<Vec<_>>()
        };
        if self.has("--workspace") || self.has("--all") {
            let excluded: Vec<PackageId> =
                self.values("--exclude").into_iter().flat_map(named).collect();
            return Ok(metadata
                .workspace_members
                .iter()
                .filter(|id| !excluded.contains(id))
                .cloned()
                .collect());
        }
        let specifications = [self.values("--package"), self.values("-p")].concat();
        if specifications.is_empty() {
            return Ok(metadata.workspace_default_members.iter().cloned().collect());
        }
        if let Some(unknown) = specifications.iter().find(|one| named(one).is_empty()) {
            let message = format!(
                "`{unknown}` is no member of this workspace, and only members can be measured"
            );
            return Err(Exit::BadInput.because(message).into());
        }
        Ok(specifications.into_iter().flat_map(named).collect())
    }
}

/// Every value of `flag` in a command line of cargo's or rustc's, however it is attached.
pub fn flag_values<'a>(arguments: &'a [String], flag: &str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(index, argument)| {
        match argument.strip_prefix(flag)? {
            "" => arguments.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('=').or(Some(rest).filter(|_| flag.len() == 2)),
        }
    })
}
