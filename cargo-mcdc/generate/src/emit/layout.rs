//! Formats generated code with the project's own rustfmt settings.

use mcdc_source::normalise;
use proc_macro2::TokenStream;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// Stands between texts that are formatted together, so that they can be told apart again.
const SEPARATOR: &str = "struct __McdcSeparator;";

/// Formats `items`. Code that does not parse is left as it is, so that the compiler can say why.
pub fn pretty(items: &TokenStream) -> String {
    syn::parse2(items.clone())
        .map_or_else(|_| items.to_string(), |file| prettyplease::unparse(&file))
}

/// Lays out each text as it will stand `depth` modules deep, by the user's rustfmt and its settings
/// for `directory`. Without a rustfmt, the texts are only indented.
pub fn lay_out(texts: &[String], depth: usize, directory: &Path, edition: &str) -> Vec<String> {
    let indent =
        |line: &str| format!("{}{line}\n", "    ".repeat(if line.is_empty() { 0 } else { depth }));
    let indented: Vec<String> =
        texts.iter().map(|text| text.lines().map(indent).collect()).collect();
    formatted(&indented, depth, directory, edition).unwrap_or(indented)
}

/// What rustfmt makes of each text, or `None` if it fails.
pub fn formatted(
    texts: &[String],
    depth: usize,
    directory: &Path,
    edition: &str,
) -> Option<Vec<String>> {
    let mut all = Vec::new();
    // An inner attribute has to come first in its module.
    for together in texts.chunk_by(|_, next| !next.contains("#![")) {
        let items = String::from_iter(together.iter().flat_map(|text| [text, SEPARATOR, "\n"]));
        let whole = ["mod m {\n".repeat(depth), items, "}\n".repeat(depth)].concat();
        let output = normalise(&rustfmt(&whole, directory, edition)?);
        let pieces = output.splitn(depth + 1, '{').last()?.split(SEPARATOR).take(together.len());
        all.extend(pieces.map(|text| text.trim_start_matches('\n').trim_end().to_owned() + "\n"));
    }
    Some(all).filter(|all| all.len() == texts.len())
}

fn rustfmt(text: &str, directory: &Path, edition: &str) -> Option<String> {
    let mut command = Command::new(std::env::var_os("RUSTFMT").unwrap_or_else(|| "rustfmt".into()));
    command.args(["--edition", edition]).current_dir(directory);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // It reads all of its input before it writes anything.
    let written = child.stdin.take()?.write_all(text.as_bytes());
    let output = child
        .wait_with_output()
        .ok()
        .filter(|output| written.is_ok() && output.status.success())?;
    String::from_utf8(output.stdout).ok()
}
