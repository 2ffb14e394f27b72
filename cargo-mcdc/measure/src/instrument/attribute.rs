//! Instruments the items that `#[mcdc]` sends while rustc runs. `mcdc-macros` has the protocol.

use super::mirror::Mirror;
use mcdc_decisions::{Instrumenter, MarkedToken};
use mcdc_source::Position;
use mcdc_system::platform::{Listener, connect};
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Command;

const VARIABLE: &str = "__MCDC_ATTRIBUTE_1";
/// Ends a request on Windows, whose pipes cannot be closed in one direction. No UTF-8 has this byte.
const END: u8 = 0xff;

pub struct Server(Listener);

impl Server {
    pub fn open_for(rustc: &mut Command) -> io::Result<Self> {
        Listener::open().inspect(|it| _ = rustc.env(VARIABLE, it.address())).map(Self)
    }

    /// Ends [`Self::serve`], with an empty request.
    pub fn close(&self) -> io::Result<()> {
        connect(self.0.address()).map(drop)
    }

    pub fn serve(&self, instrumenter: &mut Instrumenter, mirror: &Mirror) -> io::Result<()> {
        let mut files: HashMap<String, Option<PathBuf>> = HashMap::new();
        loop {
            let mut stream = self.0.accept()?;
            let request = BufReader::new(&stream).split(END).next().transpose()?;
            let request =
                String::from_utf8(request.unwrap_or_default()).map_err(io::Error::other)?;
            let mut locate = |file: &str| {
                files
                    .entry(file.to_owned())
                    .or_insert_with(|| mirror.original(file.as_ref()))
                    .clone()
            };
            let mut rest = request.as_str();
            let tokens: Vec<MarkedToken> =
                std::iter::from_fn(|| take_token(&mut rest, &mut locate)).collect();
            let Some((attribute, item)) = tokens.split_first() else { return Ok(()) };
            stream.write_all(
                instrumenter.instrument_marked(attribute, item).unwrap_or_default().as_bytes(),
            )?;
        }
    }
}

fn take_token(
    request: &mut &str,
    locate: &mut dyn FnMut(&str) -> Option<PathBuf>,
) -> Option<MarkedToken> {
    let (header, rest) = request.split_once('\n')?;
    let numbers: Vec<usize> = header.split(' ').map_while(|number| number.parse().ok()).collect();
    let [joint, line, column, end_line, end_column, file_bytes, text_bytes] =
        numbers.try_into().ok()?;
    let (file, rest) = rest.split_at_checked(file_bytes)?;
    let (text, rest) = rest.split_at_checked(text_bytes)?;
    *request = rest;
    Some(MarkedToken {
        text: text.to_owned(),
        is_joint: joint == 1,
        file: locate(file),
        start: Position { line, column },
        end: Position { line: end_line, column: end_column },
    })
}
