//! Prints status lines, warnings and progress bars on standard error, as cargo does.

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// The longest time for which a [`Heartbeat`] lets nothing be shown.
const MAX_SILENCE: Duration = Duration::from_secs(10);

static ACTIVITY: Mutex<Option<Activity>> = Mutex::new(None);

/// What the last status line announced.
struct Activity {
    words: String,
    /// What a bar that cannot be drawn would show.
    progress: Option<String>,
    began: Instant,
    last_shown: Instant,
}

impl Activity {
    fn lock() -> MutexGuard<'static, Option<Self>> {
        ACTIVITY.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new(words: String, began: Instant) -> Self {
        Self { words, progress: None, began, last_shown: began }
    }

    /// The words to print `now`, if it has been silent for too long.
    fn reminder(&mut self, now: Instant) -> Option<String> {
        if now - self.last_shown < MAX_SILENCE {
            return None;
        }
        self.last_shown = now;
        let timed = || format!("{}, after {} s", self.words, (now - self.began).as_secs());
        Some(self.progress.clone().unwrap_or_else(timed))
    }
}

/// Until it is dropped, it repeats the last status line after each long silence.
pub struct Heartbeat {
    _stop: mpsc::Sender<()>,
}

impl Heartbeat {
    /// `words` say what is being done until the next status line, as in "reading the source".
    pub fn start(words: &str) -> Self {
        *Activity::lock() = Some(Activity::new(words.into(), Instant::now()));
        let (_stop, stopped) = mpsc::channel();
        // The work goes on without it if no thread can be had.
        let _ = thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(MAX_SILENCE / 10) == Err(RecvTimeoutError::Timeout) {
                let reminder = Activity::lock().as_mut().and_then(|it| it.reminder(Instant::now()));
                reminder.inspect(|words| print_status("Still", words));
            }
        });
        Self { _stop }
    }
}

/// A line such as cargo's `   Compiling NAME`.
pub fn status_line(verb: &str, what: &str) -> String {
    let green = AnsiColor::BrightGreen.on_default().bold();
    format!("{green}{verb:>12}{green:#} {what}")
}

pub fn warning_line(message: &str) -> String {
    let yellow = AnsiColor::Yellow.on_default().bold();
    format!("{yellow}warning{yellow:#}: {message}")
}

pub fn say(verb: &str, what: &str) {
    let words = format!("{} {what}", verb.to_lowercase());
    *Activity::lock() = Some(Activity::new(words, Instant::now()));
    print_status(verb, what);
}

fn print_status(verb: &str, what: &str) {
    // A failure to write to standard error cannot be reported anywhere.
    let _ = writeln!(anstream::stderr(), "{}", status_line(verb, what));
}

pub fn warn(message: &str) {
    let _ = writeln!(anstream::stderr(), "{}", warning_line(message));
}

/// Drawn only on a terminal, and only until it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(verb: &'static str, length: u64) -> Self {
        let template = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {wide_msg}";
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(length).with_style(style.progress_chars("=> "));
        Self(bar.with_prefix(verb).with_finish(ProgressFinish::AndClear))
    }

    /// `words` follow the two numbers.
    pub fn show(&self, position: u64, words: String) {
        match Activity::lock().as_mut() {
            Some(activity) if self.0.is_hidden() => {
                let (verb, length) = (self.0.prefix().to_lowercase(), self.0.length().unwrap_or(0));
                activity.progress = Some(format!("{verb}, {position}/{length} {words}"));
            }
            Some(activity) => activity.last_shown = Instant::now(),
            None => {}
        }
        self.0.set_position(position);
        self.0.set_message(words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_long_silence_gets_one_reminder() {
        let start = Instant::now();
        let mut activity = Activity::new("building".into(), start);
        let said = [9, 10, 19, 21].map(|it| activity.reminder(start + Duration::from_secs(it)));
        assert_eq!(
            said.each_ref().map(Option::as_deref),
            [None, Some("building, after 10 s"), None, Some("building, after 21 s")]
        );
    }
}
