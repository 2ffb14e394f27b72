//! The flags by which each kind of target gives up its types and its statics.

use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};

/// A linker script that gives each static pages of its own, so that a fault tells which was used.
const LAYOUT: &str = "\
SECTIONS { .mcdc_data : ALIGN(CONSTANT(MAXPAGESIZE)) SUBALIGN(CONSTANT(MAXPAGESIZE))
    { *(.data.[!r]*) . = ALIGN(CONSTANT(MAXPAGESIZE)); } } INSERT AFTER .data;
SECTIONS { .mcdc_bss : ALIGN(CONSTANT(MAXPAGESIZE)) SUBALIGN(CONSTANT(MAXPAGESIZE))
    { *(.bss.*) . = ALIGN(CONSTANT(MAXPAGESIZE)); } } INSERT AFTER .bss;
";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linker {
    Linux,
    Apple,
    Microsoft,
    Other,
}

impl Linker {
    pub fn of(target: &str) -> Self {
        let kinds = [("-linux", Self::Linux), ("-apple", Self::Apple), ("-msvc", Self::Microsoft)];
        kinds.into_iter().find(|(part, _)| target.contains(part)).map_or(Self::Other, |it| it.1)
    }

    /// For a build that is only read, and never run.
    pub fn flags_for_types(self) -> &'static [&'static str] {
        match self {
            Self::Apple => &["-Csplit-debuginfo=packed"],
            // With one unit the IR is one file. The linker then meets functions that no test uses,
            // and what those call may be missing.
            Self::Microsoft => &[
                "--emit=llvm-ir",
                "-Ccodegen-units=1",
                "-Clink-arg=/FORCE:UNRESOLVED",
                "-Clink-arg=/DEBUG:NONE",
            ],
            Self::Linux | Self::Other => &["-Csplit-debuginfo=off"],
        }
    }

    /// The file in which a build with those flags leaves the types of an executable.
    pub fn types_of(self, executable: &Path) -> PathBuf {
        match self {
            Self::Apple => {
                let bundle =
                    executable.with_added_extension("dSYM").join("Contents/Resources/DWARF");
                bundle.join(executable.file_name().unwrap_or_default())
            }
            Self::Microsoft => executable.with_extension("ll"),
            Self::Linux | Self::Other => executable.into(),
        }
    }

    /// The same for a library, if executables lack its types.
    pub fn types_of_library(self, library: &Path) -> Option<PathBuf> {
        let name = library.file_name()?.to_str()?.strip_prefix("lib")?.strip_suffix(".rlib")?;
        (self == Self::Microsoft).then(|| library.with_file_name(format!("{name}.ll")))
    }

    /// For the harness, which does without them if the linker refuses. `directory` is ours.
    pub fn flags_for_statics(self, directory: &Path) -> Result<Vec<String>> {
        if self != Self::Linux {
            return Ok(Vec::new());
        }
        let script = directory.join("statics.ld");
        fs::write(&script, LAYOUT)?;
        Ok(vec![format!("-Clink-arg=-T{}", script.display())])
    }

    pub fn flags_for_harness(self) -> &'static [&'static str] {
        match self {
            // Trials run on the main thread, whose stack would be smaller than a test's.
            Self::Microsoft => {
                &["-Clink-arg=/MAP", "-Clink-arg=/STACK:8388608", "-Clink-arg=/DEBUG:NONE"]
            }
            _ => &[],
        }
    }
}
