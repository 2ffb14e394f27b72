//! Reads cargo's configuration, for the compiler, wrappers, runners and targets that it names.
//!
//! Stable cargo cannot print it (<https://github.com/rust-lang/cargo/issues/9301>), and the
//! cargo-config2 crate reads neither `--config` nor `include`. Malformed settings are skipped,
//! since cargo reads them too and reports the error.

use cargo_metadata::cargo_platform::Platform;
use mcdc_system::paths::canonical;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};
use toml::{Table, Value};

/// The value for `--config` that sets `key` to `path`.
pub fn path_setting(key: &str, path: &Path) -> String {
    format!("{key}={}", Value::from(path.to_string_lossy().as_ref()))
}

pub struct Config {
    /// From `--config`, which overrides the environment. The highest precedence is first.
    arguments: Vec<Layer>,
    variables: BTreeMap<String, String>,
    /// The highest precedence is first.
    files: Vec<Layer>,
    directory: PathBuf,
}

struct Layer {
    table: Table,
    /// What its relative paths start from.
    base: PathBuf,
    file: Option<PathBuf>,
}

/// One setting of `runner`. Which of them applies to a test is for cargo to say.
#[derive(Debug, PartialEq, Eq)]
pub struct RunnerSetting {
    pub location: RunnerKey,
    /// The program, and then its arguments.
    pub words: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum RunnerKey {
    /// A table under `target`. A triple with dots in it is several keys.
    Table {
        keys: Vec<String>,
        is_list: bool,
    },
    Variable(String),
}

impl Config {
    /// What cargo sees from the current directory, given these values of `--config`.
    pub fn load(arguments: &[String]) -> Self {
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self::seen_from(env::current_dir().unwrap_or_default(), variables.collect(), arguments)
    }

    fn seen_from(
        directory: PathBuf,
        variables: BTreeMap<String, String>,
        arguments: &[String],
    ) -> Self {
        let home = variables.get("CARGO_HOME").map(|home| directory.join(home));
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = directory.ancestors().map(|parent| parent.join(".cargo")).chain(home);
        let file_in = |folder: PathBuf| {
            ["config", "config.toml"]
                .map(|name| folder.join(name))
                .into_iter()
                .find(|it| it.exists())
        };
        let files = folders.filter_map(file_in).flat_map(|file| read(&file, &mut BTreeSet::new()));
        let argument = |text: &String| match directory.join(text) {
            file if file.is_file() => read(&file, &mut BTreeSet::new()),
            _ => layers(text, &directory, &directory, &mut BTreeSet::new()),
        };
        Self {
            arguments: arguments.iter().rev().flat_map(argument).collect(),
            variables,
            files: files.collect(),
            directory,
        }
    }

    /// A program such as `rustc`, which `RUSTC` or else `build.rustc` names.
    pub fn tool(&self, key: &str) -> Option<PathBuf> {
        let variable = |name: &str| {
            Some((self.variables.get(&variable_name(name))?.as_str(), self.directory.as_path()))
        };
        let (name, base) = variable(key)
            .or_else(|| self.arguments.iter().find_map(|layer| layer.tool(key)))
            .or_else(|| variable(&format!("cargo.build.{key}")))
            .or_else(|| self.files.iter().find_map(|layer| layer.tool(key)))?;
        (!name.is_empty()).then(|| program(name, base))
    }

    /// Whether this key of `build` has a value.
    pub fn sets(&self, key: &str) -> bool {
        let has = |layer: &Layer| layer.table.get("build").is_some_and(|it| it.get(key).is_some());
        self.variables.contains_key(&variable_name(&format!("cargo.build.{key}")))
            || self.arguments.iter().chain(&self.files).any(has)
    }

    /// Whether a configuration file outside the user's cargo home gives a variable this value,
    /// either in `[env]` or in a runner such as `env NAME=value`.
    pub fn project_sets(&self, name: &str, value: &str) -> bool {
        let home = self.variables.get("CARGO_HOME").map(|home| self.directory.join(home));
        let homes = [home, env::home_dir().map(|home| home.join(".cargo"))];
        let is_users = |file: &&PathBuf| homes.iter().flatten().any(|it| file.parent() == Some(it));
        let mut layers = self.files.iter().filter(|it| it.file.as_ref().filter(is_users).is_none());
        let word = format!("{name}={value}");
        let has_word = |runner: &Value| match runner {
            Value::Array(words) => words.iter().any(|it| it.as_str() == Some(&word)),
            _ => runner.as_str().is_some_and(|it| it.split_whitespace().any(|it| it == word)),
        };
        layers.any(|Layer { table, .. }| {
            let given = table.get("env").and_then(|it| it.get(name));
            let targets = table.get("target").and_then(Value::as_table).into_iter().flatten();
            given.and_then(|it| it.get("value").unwrap_or(it).as_str()) == Some(value)
                || targets.filter_map(|(_, it)| it.get("runner")).any(has_word)
        })
    }

    /// What `build.target` names. If several files give a list, the highest precedence wins.
    pub fn targets(&self) -> Vec<String> {
        let variable = || Some(vec![self.variables.get("CARGO_BUILD_TARGET")?.clone()]);
        let targets = (self.arguments.iter().find_map(Layer::targets).or_else(variable))
            .or_else(|| self.files.iter().find_map(Layer::targets));
        targets.unwrap_or_default()
    }

    /// Each file that was read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.arguments.iter().chain(&self.files).flat_map(|layer| &layer.file)
    }

    /// The runner that cargo uses for `target`, if any. `cfg` gives rustc's `--print=cfg` for it.
    pub fn runner_for(&self, target: &str, cfg: impl FnOnce() -> Option<String>) -> Vec<String> {
        let (name, runners) = (target_name(target), self.runners());
        let is_named = |runner: &&RunnerSetting| match &runner.location {
            RunnerKey::Table { keys, .. } => keys.join(".") == name,
            RunnerKey::Variable(variable) => {
                *variable == variable_name(&format!("cargo.target.{name}.runner"))
            }
        };
        let options = LazyCell::new(|| {
            Vec::from_iter(cfg().unwrap_or_default().lines().flat_map(str::parse))
        });
        let matches = |runner: &&RunnerSetting| match &runner.location {
            RunnerKey::Table { keys, .. } => {
                matches!(keys.join(".").parse(), Ok(Platform::Cfg(predicate)) if predicate.matches(&options))
            }
            RunnerKey::Variable(_) => false,
        };
        let chosen = runners.iter().find(is_named).or_else(|| runners.iter().find(matches));
        chosen.map(|runner| runner.words.clone()).unwrap_or_default()
    }

    /// Every `runner` setting, except those in files that something else overrides.
    pub fn runners(&self) -> Vec<RunnerSetting> {
        let mut tables = BTreeMap::new();
        for layer in self.files.iter().rev() {
            layer.add_runners(&mut tables);
        }
        tables.retain(|keys, _| {
            let name = variable_name(&format!("cargo.target.{}.runner", keys.join(".")));
            !self.variables.contains_key(&name)
        });
        for layer in self.arguments.iter().rev() {
            layer.add_runners(&mut tables);
        }
        let is_runner = |name: &str| name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER");
        let variables = self.variables.iter().filter(|(name, _)| is_runner(name));
        let variables = variables.filter_map(|(name, value)| {
            let words = words(&value.as_str().into(), &self.directory)?;
            Some(RunnerSetting { location: RunnerKey::Variable(name.clone()), words })
        });
        tables.into_values().chain(variables).collect()
    }
}

impl Layer {
    fn tool(&self, key: &str) -> Option<(&str, &Path)> {
        Some((self.table.get("build")?.get(key)?.as_str()?, &self.base))
    }

    fn targets(&self) -> Option<Vec<String>> {
        let value = self.table.get("build")?.get("target")?;
        let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let target = |name: &str| match name.ends_with(".json") {
            true => self.base.join(name).to_string_lossy().into_owned(),
            false => name.to_owned(),
        };
        Some(names.iter().filter_map(Value::as_str).map(target).collect())
    }

    fn add_runners(&self, runners: &mut BTreeMap<Vec<String>, RunnerSetting>) {
        let mut pending = Vec::from_iter(self.table.get("target").map(|all| (Vec::new(), all)));
        while let Some((keys, table)) = pending.pop() {
            for (key, value) in table.as_table().into_iter().flatten() {
                if key != "runner" {
                    pending.push(([&keys[..], std::slice::from_ref(key)].concat(), value));
                } else if let Some(words) = words(value, &self.base) {
                    let location =
                        RunnerKey::Table { keys: keys.clone(), is_list: value.is_array() };
                    runners.insert(keys.clone(), RunnerSetting { location, words });
                }
            }
        }
    }
}

fn read(file: &Path, seen: &mut BTreeSet<PathBuf>) -> Vec<Layer> {
    let is_new = canonical(file).is_ok_and(|file| seen.insert(file));
    let text = fs::read_to_string(file).ok().filter(|_| is_new).unwrap_or_default();
    let folder = file.parent().unwrap_or(file);
    let mut all = layers(&text, folder, folder.parent().unwrap_or(folder), seen);
    all[0].file = Some(file.to_owned());
    all
}

/// Parses `text`, and then the files that it includes, which are relative to `folder`.
fn layers(text: &str, folder: &Path, base: &Path, seen: &mut BTreeSet<PathBuf>) -> Vec<Layer> {
    let table: Table = text.parse().unwrap_or_default();
    let includes = table.get("include").and_then(Value::as_array).into_iter().flatten().rev();
    let paths = includes.filter_map(|include| include.get("path").unwrap_or(include).as_str());
    let included: Vec<Layer> = paths.flat_map(|path| read(&folder.join(path), seen)).collect();
    [Layer { table, base: base.to_owned(), file: None }].into_iter().chain(included).collect()
}

/// The name of a target, given its triple or the path of its JSON file.
pub fn target_name(target: &str) -> &str {
    let stem = target.strip_suffix(".json").map(Path::new).and_then(Path::file_name);
    stem.and_then(|stem| stem.to_str()).unwrap_or(target)
}

fn variable_name(key: &str) -> String {
    key.to_uppercase().replace(['.', '-'], "_")
}

/// A bare name is left for `PATH` to find.
fn program(name: &str, base: &Path) -> PathBuf {
    if name.contains(std::path::is_separator) { base.join(name) } else { name.into() }
}

fn words(value: &Value, base: &Path) -> Option<Vec<String>> {
    let words: Vec<&str> = match value {
        Value::Array(words) => words.iter().filter_map(Value::as_str).collect(),
        other => other.as_str()?.split_whitespace().collect(),
    };
    let (name, arguments) = words.split_first()?;
    let program = program(name, base).to_string_lossy().into_owned();
    Some([program].into_iter().chain(arguments.iter().map(|&word| word.into())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As seen from `root/inner`, with `root/home` as cargo's home.
    fn config(root: &Path, variables: &[(&str, &str)], arguments: &[&str]) -> Config {
        let variables = variables.iter().chain(&[("CARGO_HOME", "../home")]);
        let variables = variables.map(|&(name, value)| (name.into(), value.into())).collect();
        let arguments: Vec<String> = arguments.iter().map(|&text| text.into()).collect();
        Config::seen_from(root.join("inner"), variables, &arguments)
    }

    fn write(root: &Path, file: &str, text: &str) {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::write(root.join(file), text).unwrap();
    }

    #[test]
    fn each_way_to_name_rustc_overrides_the_one_before() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        let rustc = |variables: &[_], arguments: &[_]| {
            config(root, variables, arguments).tool("rustc").unwrap()
        };
        write(root, "inner/Cargo.toml", "");
        write(root, "home/config.toml", "build.rustc = 'home'");
        assert_eq!(rustc(&[], &[]), Path::new("home"));
        write(root, ".cargo/config.toml", "build.rustc = 'bin/outer'");
        assert_eq!(rustc(&[], &[]), root.join("bin/outer"));
        write(root, "inner/.cargo/config.toml", "include = ['a.toml', { path = 'b.toml' }]");
        write(root, "inner/.cargo/a.toml", "build.rustc = 'a'");
        write(root, "inner/.cargo/b.toml", "include = ['b.toml']\nbuild.rustc = 'b'");
        assert_eq!(rustc(&[], &[]), Path::new("b"));
        let variable = ("CARGO_BUILD_RUSTC", "./variable");
        assert_eq!(rustc(&[variable], &[]), root.join("inner/variable"));
        assert_eq!(rustc(&[variable], &["build.rustc='x'", ".cargo/a.toml"]), Path::new("a"));
        assert_eq!(rustc(&[("RUSTC", "own")], &["build.rustc='x'"]), Path::new("own"));
    }

    #[test]
    fn a_variable_overrides_the_runner_of_its_own_triple_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let file = "target.a-b.runner = 'hidden'\ntarget.v8m.main.runner = ['bin/run', 'x y']";
        write(scratch.path(), ".cargo/config.toml", file);
        let runners =
            config(scratch.path(), &[("CARGO_TARGET_A_B_RUNNER", "env A=1")], &[]).runners();
        let dotted = RunnerSetting {
            location: RunnerKey::Table { keys: vec!["v8m".into(), "main".into()], is_list: true },
            words: vec![scratch.path().join("bin/run").display().to_string(), "x y".into()],
        };
        let location = RunnerKey::Variable("CARGO_TARGET_A_B_RUNNER".into());
        assert_eq!(
            runners,
            [dotted, RunnerSetting { location, words: vec!["env".into(), "A=1".into()] }]
        );
    }
}
