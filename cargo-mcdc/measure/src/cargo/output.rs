//! Runs cargo, reads its messages about the build, and lets the tests' own output through.

use super::libtest::SUMMARY;
use super::nextest::{EVENT, Events};
use super::suites::{LibtestSuite, SuiteParser};
use anyhow::{Context, Result};
use cargo_metadata::Message;
use mcdc_system::threads::or_resume_panic;
use mcdc_system::{interrupt, platform::ChildOutput};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus};
use std::thread;

pub struct CargoResult {
    pub status: ExitStatus,
    /// Whether the build succeeded. `None` if cargo did not get that far.
    pub built: Option<bool>,
    /// The tests that passed or failed, according to libtest's summaries.
    pub tests_run: usize,
    pub suites: Vec<LibtestSuite>,
    pub events: Events,
}

impl CargoResult {
    /// Of a command that is no cargo of ours, and counts as one test.
    pub fn of_one_test(status: ExitStatus) -> Self {
        Self {
            status,
            built: Some(true),
            tests_run: 1,
            suites: Vec::new(),
            events: Events::default(),
        }
    }
}

#[derive(Default)]
struct ParsedOutput {
    built: Option<bool>,
    tests_run: usize,
    suites: SuiteParser,
    events: Events,
}

/// What is to be done with cargo's output.
#[derive(Clone, Copy, Default)]
pub struct OutputHandling {
    /// Whether standard error shares the pipe, so that it stays in order with the tests' output.
    pub and_stderr: bool,
    /// Whether nextest prints its events for us alone.
    pub hides_events: bool,
}

/// Receives one of cargo's messages, and the line of JSON that it came in.
pub type OnMessage<'a> = dyn FnMut(Message, &[u8]) + Send + 'a;

/// Runs `cargo`. `on_message` gets each message up to the end of the build, and `out` the rest.
pub fn run(
    mut cargo: Command,
    OutputHandling { and_stderr, hides_events }: OutputHandling,
    on_message: &mut OnMessage,
    out: &mut (dyn Write + Send),
) -> Result<CargoResult> {
    let (output, writer) = ChildOutput::new()?;
    if and_stderr {
        cargo.stderr(writer.try_clone()?);
    }
    let mut child = cargo.stdout(writer).spawn().context("cannot run cargo")?;
    thread::scope(|scope| {
        let listener = scope.spawn(|| listen(&output, hides_events, on_message, out));
        let status = interrupt::wait_for(&mut child);
        output.end();
        let ParsedOutput { built, tests_run, suites, events } = or_resume_panic(listener.join())?;
        Ok(CargoResult { status: status?, built, tests_run, suites: suites.finish(), events })
    })
}

fn listen(
    pipe: impl Read,
    hides_events: bool,
    on_message: &mut OnMessage,
    out: &mut dyn Write,
) -> io::Result<ParsedOutput> {
    let (mut pipe, mut parsed) = (BufReader::new(pipe), ParsedOutput::default());
    let ParsedOutput { built, tests_run, suites, events } = &mut parsed;
    let (mut line, mut shown) = (Vec::new(), 0);
    // An event may run over several lines.
    let mut is_event = false;
    // With our own output closed, the tests must still run to their end.
    let mut show = |bytes: &[u8]| drop(out.write_all(bytes).and_then(|()| out.flush()));
    loop {
        let available = pipe.fill_buf()?;
        let length =
            available.iter().position(|byte| *byte == b'\n').map_or(available.len(), |at| at + 1);
        line.extend_from_slice(&available[..length]);
        pipe.consume(length);
        if length == 0 {
            show(&line[shown..]);
            return Ok(parsed);
        }
        if !line.ends_with(b"\n") {
            // libtest prints a test's name before running it, so an unfinished line is shown at once. A
            // summary is held until it is whole, or cargo's next status line could split it.
            let may_be =
                |start: &str| line.iter().zip(start.bytes()).all(|(ours, its)| *ours == its);
            if built.is_some() && !(may_be(SUMMARY) || is_event || (hides_events && may_be(EVENT)))
            {
                show(&line[shown..]);
                shown = line.len();
            }
            continue;
        }
        is_event |= hides_events && line.starts_with(EVENT.as_bytes());
        // A message may start in mid-line, after cargo's progress bar.
        let start = line.iter().position(|byte| *byte == b'{').filter(|_| built.is_none());
        let json = start.map(|start| &line[start..]);
        match json.and_then(|json| Some((serde_json::from_slice(json).ok()?, json))) {
            Some((message, json)) => {
                if let Message::BuildFinished(build) = &message {
                    *built = Some(build.success);
                }
                on_message(message, json);
            }
            None if is_event => is_event = !line.ends_with(b"}\n"),
            None => show(&line[shown..]),
        }
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&line)).to_string();
        if built.is_some() {
            *tests_run += suites.read_line(&text).map_or(0, |it| it.passed + it.failed);
            events.read_line(&text);
        }
        line.clear();
        shown = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Writes(Vec<String>);

    impl Write for Writes {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push(String::from_utf8_lossy(bytes).into_owned());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn progress_shows_at_once_and_a_summary_shows_whole() {
        let built = &b"{\"reason\":\"build-finished\",\"success\":true}\n"[..];
        let pieces = [
            "test a ... ",
            "ok\n",
            "test result: ",
            "ok",
            ". 2 passed; 1 failed; 4 ignored;\n",
            "tail",
        ];
        let [a, b, c, d, e, f] = pieces.map(str::as_bytes);
        let pipe = built.chain(a).chain(b).chain(c).chain(d).chain(e).chain(f);
        let mut writes = Writes(Vec::new());
        let ParsedOutput { built, tests_run, .. } =
            listen(pipe, false, &mut |_, _| {}, &mut writes).unwrap();
        assert_eq!((built, tests_run), (Some(true), 3));
        assert_eq!(writes.0, [pieces[0], pieces[1], &pieces[2..5].concat(), pieces[5]]);
    }
}
