//! What may excuse a gap: baselines, `--since`, justifications and files of earlier formats.

mod expansions;
mod format_1;
mod format_2;
mod justifications;
mod settling;
mod since;
