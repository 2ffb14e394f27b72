//! Says on standard error what is going on, as cargo does.

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};
use mcdc_system::wording::count;
use std::io::Write;
use std::time::Duration;

pub fn say(verb: &str, what: &str) {
    let green = AnsiColor::BrightGreen.on_default().bold();
    // With standard error closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{green}{verb:>12}{green:#} {what}");
}

pub fn warn(message: &str) {
    let yellow = AnsiColor::Yellow.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{yellow}warning{yellow:#}: {message}");
}

/// Drawn only on a terminal.
pub struct SearchBar(ProgressBar);

impl SearchBar {
    pub fn new(budget: Duration) -> Self {
        let template = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} s: {wide_msg}";
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::new(budget.as_secs())
                .with_style(style.progress_chars("=> "))
                .with_prefix("Searching"),
        )
    }

    pub fn show(&self, spent: Duration, trials: u64, open: usize) {
        self.0.set_position(spent.as_secs());
        self.0.set_message(format!(
            "{} left after {}",
            count(open, "goal"),
            count(trials as usize, "call")
        ));
    }
}

impl Drop for SearchBar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
