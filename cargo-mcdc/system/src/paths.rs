//! One spelling for each file, so that paths can be compared.

use std::io;
use std::path::{Path, PathBuf};

/// The absolute path with no links, in the case that the disk has. Unlike `fs::canonicalize`, it has
/// no `\\?\` on Windows: cargo's paths lack that, and `/` and `..` mean nothing after it.
#[allow(clippy::disallowed_methods)]
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = std::fs::canonicalize(path)?;
    Ok(path.to_str().and_then(without_verbatim_prefix).map_or(path, PathBuf::from))
}

/// `None` unless `path` is on a drive or a share, and starts with Windows's `\\?\`.
pub(crate) fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => rest.get(1..)?.starts_with(r":\").then(|| rest.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_drive_or_a_share_loses_its_prefix() {
        for (path, expected) in [
            (r"\\?\C:\Zoë\a.rs", Some(r"C:\Zoë\a.rs")),
            (r"\\?\UNC\server\share\a.rs", Some(r"\\server\share\a.rs")),
            (r"\\?\Volume{1}\a.rs", None),
            (r"\\?\C:", None),
            (r"\\?\", None),
            ("/home/a.rs", None),
        ] {
            assert_eq!(without_verbatim_prefix(path).as_deref(), expected);
        }
    }
}
