//! Keeps secrets and the home directory out of what a run records of its command lines.
//!
//! A secret cannot be recognised by its form, so a value is kept only where it is known to be
//! harmless. No hash is kept either, since a short secret could be guessed from one.

use crate::Provenance;
use mcdc_system::{paths::canonical, platform::short_path};
use regex_lite::{Captures, Regex, escape};
use std::{env, mem};
use std::{path::Path, sync::LazyLock};
use toml::{Table, Value};

/// Stands for a value that is not recorded.
pub const HIDDEN: &str = "<hidden>";

/// A runner's options that say which machine the tests ran on.
const MACHINE_OPTIONS: [&str; 7] =
    ["--chip", "--protocol", "--speed", "-L", "-M", "-cpu", "-machine"];

/// Keys of cargo's configuration whose value is the name or the path of a tool, target or package.
const NAMING_KEYS: &str = "build-dir linker path rustc rustc-workspace-wrapper rustc-wrapper \
    rustdoc target target-dir";

const LIBTEST_FLAGS: &str = "-- --bench --color --exact --exclude-should-panic --format --ignored \
    --include-ignored --list --logfile --no-capture --nocapture --quiet --show-output --shuffle \
    --shuffle-seed --skip --test --test-threads -Z -Zunstable-options -q";

impl Provenance {
    pub fn redact(&mut self) {
        self.arguments = arguments(&self.arguments);
        self.runner = runner(&self.runner);
        self.flags.values_mut().flatten().for_each(|flag| *flag = rustc_flag(flag));
        for text in self.arguments.iter_mut().chain(&mut self.runner).chain([&mut self.target]) {
            *text = without_home(text);
        }
        let inputs = mem::take(&mut self.inputs).into_iter();
        self.inputs = inputs.map(|(file, hash)| (without_home(&file), hash)).collect();
        self.incidental_inputs = self.incidental_inputs.iter().map(|it| without_home(it)).collect();
    }
}

/// Redacts cargo's arguments, and after `--` those of the tests, whose harness may take any.
fn arguments(all: &[String]) -> Vec<String> {
    let (for_cargo, for_tests) =
        all.split_at(all.iter().position(|word| word == "--").unwrap_or(all.len()));
    let mut kept = Vec::<String>::new();
    for word in for_cargo {
        kept.push(match word.strip_prefix("--config=") {
            Some(value) => format!("--config={}", config(value)),
            None if kept.last().is_some_and(|flag| flag == "--config") => config(word),
            None => word.clone(),
        });
    }
    let mut is_after_unknown_flag = false;
    for word in for_tests {
        let is_known = LIBTEST_FLAGS.split(' ').any(|flag| word.split('=').next() == Some(flag));
        is_after_unknown_flag = !is_known && (is_after_unknown_flag || word.starts_with('-'));
        let is_filter = !is_after_unknown_flag && !word.contains('=');
        kept.push(if is_known || is_filter { word.clone() } else { name_alone(word) });
    }
    kept
}

/// Redacts a value of `--config`, which is a file or `KEY=VALUE`. A quoted key may hold a `=` too.
fn config(text: &str) -> String {
    let mut keys = text.match_indices('=').map(|(at, _)| &text[..at]);
    let Some(key) = keys.find(|key| format!("{key}=0").parse::<Table>().is_ok()) else {
        return text.into();
    };
    let is_kept = text.parse::<Table>().is_ok_and(|table| {
        table.iter().all(|(section, value)| match section.as_str() {
            "profile" | "term" | "unstable" => true,
            "build" | "net" | "patch" | "target" => is_no_secret(section, value),
            _ => false,
        })
    });
    if is_kept { text.into() } else { format!("{key}={HIDDEN}") }
}

fn is_no_secret(key: &str, value: &Value) -> bool {
    let words: Vec<String> = match value {
        Value::Table(table) => return table.iter().all(|(key, value)| is_no_secret(key, value)),
        Value::String(text) => text.split_whitespace().map(String::from).collect(),
        Value::Array(all) => all.iter().filter_map(Value::as_str).map(String::from).collect(),
        _ => return true,
    };
    match key {
        "runner" => runner(&words) == words,
        "rustflags" | "rustdocflags" => words.iter().all(|it| !rustc_flag(it).contains(HIDDEN)),
        _ => NAMING_KEYS.split(' ').any(|known| known == key),
    }
}

/// Keeps the program, the names of its options, and what says which machine it is.
fn runner(words: &[String]) -> Vec<String> {
    let is_qemu =
        |word: &String| word.rsplit(['/', '\\']).next().is_some_and(|it| it.starts_with("qemu-"));
    let word = |(at, word): (usize, &String)| {
        let names_machine =
            |word: &str| MACHINE_OPTIONS.iter().any(|it| word.split('=').next() == Some(it));
        let is_kept = at == 0
            || word == "run"
            || is_qemu(word)
            || names_machine(word)
            || MACHINE_OPTIONS.contains(&&*words[at - 1])
            // QEMU's long options have one dash. Elsewhere, `-pVALUE` has a value attached.
            || (words[..at].iter().any(is_qemu) && word.starts_with('-') && !word.contains('='));
        if is_kept { word.clone() } else { name_alone(word) }
    };
    words.iter().enumerate().map(word).collect()
}

/// Keeps the program, the names of its options, and the names of files such as a script's.
pub fn command(words: &[String]) -> String {
    let kept = |(at, word): (usize, &String)| match at == 0 || Path::new(word).exists() {
        true => without_home(word),
        false => name_alone(word),
    };
    Vec::from_iter(words.iter().enumerate().map(kept)).join(" ")
}

/// The name of an option or of a variable, without its value.
fn name_alone(word: &str) -> String {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(--[\w-]*=?|-\w|[A-Z_][A-Z0-9_]*=)").unwrap());
    match NAME.find(word).map_or("", |name| name.as_str()) {
        name if name == word && !name.ends_with('=') => word.into(),
        // Base64 may end in `=`, and nothing follows that.
        name if !name.starts_with('-') && word.ends_with('=') => HIDDEN.into(),
        name => format!("{name}{HIDDEN}"),
    }
}

/// Hides what a flag defines, as in `--cfg key="value"` or `-C link-arg=--defsym=KEY=1`.
pub fn rustc_flag(flag: &str) -> String {
    let mut signs = flag.match_indices('=').map(|(at, _)| at);
    let names_at_once = ["--cfg ", "--env-set "].iter().any(|start| flag.starts_with(start));
    let quoted = flag.find("=\"");
    match signs.nth(usize::from(!names_at_once)).into_iter().chain(quoted).min() {
        Some(at) => without_home(&format!("{}={HIDDEN}", &flag[..at])),
        None => without_home(flag),
    }
}

/// What may stand before a path within an argument.
const BEFORE_PATH: &str = r#"(^|[\s=,:;@"']|-[A-Za-z])"#;

/// Writes the home directory as `~`, also where a relative path climbs to it.
pub fn without_home(text: &str) -> String {
    static HOME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let home = env::home_dir().filter(|home| home.parent().is_some())?;
        let spellings =
            [canonical(&home).ok(), short_path(&home), Some(home.components().collect())];
        let homes = Vec::from_iter(spellings.iter().flatten().map(|it| pattern_of(it))).join("|");
        Regex::new(&format!(r#"{BEFORE_PATH}(?:{homes})($|[/\\\s=,:;"'])"#)).ok()
    });
    HOME.as_ref().map_or(text.into(), |home| home.replace_all(text, "${1}~${2}").into())
}

/// Matches each spelling of an absolute path, and a relative one that climbs to the top first. On
/// Windows they differ in case and in their separators, and one that climbs has no drive.
fn pattern_of(path: &Path) -> String {
    let climb = r"\.\.(?:[/\\]\.\.)*";
    let text = path.to_string_lossy();
    match text.split_once(r":\") {
        Some((drive, rest)) => {
            let names =
                String::from_iter(rest.split('\\').map(|it| format!(r"[/\\]+{}", escape(it))));
            format!(r"(?i:(?:(?:\\\\\?\\)?{}:|{climb}){names})", escape(drive))
        }
        None => format!("(?:{climb})?{}", escape(&text)),
    }
}

/// Gives a recorded argument its home directory back.
pub fn with_home(text: &str) -> String {
    static TILDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"{BEFORE_PATH}~([/\\])")).unwrap());
    let Some(home) = env::home_dir() else { return text.into() };
    TILDE
        .replace_all(text, |found: &Captures| {
            format!("{}{}{}", &found[1], home.display(), &found[2])
        })
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `S` marks each secret, and `_` in what is expected stands for a hidden one.
    fn assert_redacts(redact: fn(&[String]) -> Vec<String>, cases: &[(&str, &str)]) {
        for (line, expected) in cases {
            let once = redact(&Vec::from_iter(line.split(' ').map(String::from)));
            assert_eq!(once.join(" ").replace(HIDDEN, "_"), *expected);
            assert_eq!(redact(&once), once);
        }
    }

    #[test]
    fn a_runner_keeps_its_machine_and_no_other_value() {
        let qemu = "qemu-system-arm -machine m0 -nographic -kernel";
        let cases = [
            ("./rig --token S --key=S -pS -v S", "./rig --token _ --key=_ -p_ -v _"),
            ("env TOKEN=S ssh u:S@host SS== sS=s", "env TOKEN=_ _ _ _ _"),
            ("probe-rs run --chip nRF52 --token S", "probe-rs run --chip nRF52 --token _"),
            (&format!("timeout 20 {qemu}"), &format!("timeout _ {qemu}")),
        ];
        assert_redacts(runner, &cases);
    }

    #[test]
    fn a_command_keeps_the_names_of_files_too() {
        let words = ["pytest", "src/lib.rs", "--token", "S", "-L", "S"].map(String::from);
        assert_eq!(command(&words).replace(HIDDEN, "_"), "pytest src/lib.rs --token _ -L _");
    }

    #[test]
    fn cargo_keeps_what_chooses_the_build_and_the_tests() {
        let kept = "-p a --config profile.dev.panic='abort' --config=ci.toml parse -- --skip b c";
        let cases = [
            (kept, kept),
            (
                "--config env.KEY='S' --config=env.path='S'",
                "--config env.KEY=_ --config=env.path=_",
            ),
            ("--config registries.r.token='S'", "--config registries.r.token=_"),
            ("--config patch.r.a.git='https://S@h'", "--config patch.r.a.git=_"),
            (
                "--config target.'cfg(a=\"b\")'.runner=['r','S']",
                "--config target.'cfg(a=\"b\")'.runner=_",
            ),
            ("--config target.t.runner='./r'", "--config target.t.runner='./r'"),
            ("--config build.rustflags=['--cfg','k=\"S\"']", "--config build.rustflags=_"),
            ("-- a --password S --pin=S K=S --exact b", "-- a --password _ --pin=_ K=_ --exact b"),
        ];
        assert_redacts(arguments, &cases);
    }

    #[test]
    fn a_flag_keeps_its_setting_and_not_what_it_defines() {
        for (flag, expected) in [
            ("-C overflow-checks=off", "-C overflow-checks=off"),
            ("--cfg=loom", "--cfg=loom"),
            ("--cfg key=\"S=S\"", "--cfg key=_"),
            ("--cfg=key=\"S\"", "--cfg=key=_"),
            ("-C link-arg=--defsym=KEY=1", "-C link-arg=--defsym=_"),
        ] {
            assert_eq!(rustc_flag(flag).replace(HIDDEN, "_"), expected);
        }
    }

    #[test]
    fn a_home_on_windows_is_found_however_it_is_spelled() {
        let home = Regex::new(&format!("^{}$", pattern_of(r"C:\Users\Ann".as_ref()))).unwrap();
        for spelling in [r"c:\users\ANN", "C:/Users/Ann", r"C:\\Users\\Ann", r"\\?\C:\Users\Ann"] {
            assert!(home.is_match(spelling), "{spelling}");
        }
        assert!(home.is_match("../../Users/Ann"));
        // The second is what follows the colon of the first.
        assert!(!home.is_match(r"D:\Users\Ann") && !home.is_match(r"\Users\Ann"));
    }

    #[test]
    fn the_home_directory_goes_and_comes_back() {
        let Some(home) = env::home_dir().filter(|home| home.parent().is_some()) else { return };
        let home = home.to_str().unwrap().trim_end_matches('/');
        for text in ["~/rig", "--manifest-path=~/a/Cargo.toml", "-Clink-arg=-T~/link.x"] {
            assert_eq!(without_home(&text.replace('~', home)), text);
            assert_eq!(without_home(&with_home(text)), text);
            assert!(!with_home(text).contains('~'));
        }
        assert_eq!(without_home(&format!("../..{home}/a.rs")), "~/a.rs");
        for other in [format!("{home}2/a"), format!("/mnt{home}/a")] {
            assert_eq!(without_home(&other), other);
        }
    }
}
