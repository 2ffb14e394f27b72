//! What may excuse a gap: baselines, `--since`, justifications and files of earlier formats.
