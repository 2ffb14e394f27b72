//! Asks the `cargo mcdc` that started rustc where the probes go.
//!
//! That process knows the whole crate, its `cfg` and the user's settings, so a marked item is
//! measured by the very rules that apply to any other, and this crate need not match its version.
//!
//! The request gives the attribute and then each token as a line, `JOINT LINE COLUMN END_LINE
//! END_COLUMN FILE_BYTES TEXT_BYTES`, followed by the file and the text. The answer is the item as
//! text, with `__mcdc_token_N` for the Nth token, or nothing to leave it as it is.

use crate::tokens::FlatToken;
use proc_macro::Span;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

pub fn address() -> Option<OsString> {
    std::env::var_os("__MCDC_ATTRIBUTE_1")
}

pub fn ask(address: &OsStr, tokens: &[FlatToken]) -> io::Result<String> {
    let mut request = Vec::new();
    describe(&mut request, "", false, Span::call_site())?;
    for token in tokens {
        describe(&mut request, &token.text(), token.is_joint(), token.span())?;
    }
    exchange(address, &request)
}

fn describe(out: &mut Vec<u8>, text: &str, is_joint: bool, span: Span) -> io::Result<()> {
    let file = span.local_file().unwrap_or_default();
    let (file, end) = (file.to_string_lossy(), span.end());
    let numbers = [
        is_joint.into(),
        span.line(),
        span.column(),
        end.line(),
        end.column(),
        file.len(),
        text.len(),
    ];
    write!(out, "{}\n{file}{text}", numbers.map(|number| number.to_string()).join(" "))
}

#[cfg(unix)]
fn exchange(address: &OsStr, request: &[u8]) -> io::Result<String> {
    let mut stream = std::os::unix::net::UnixStream::connect(address)?;
    stream.write_all(request)?;
    stream.shutdown(std::net::Shutdown::Write)?;
    io::read_to_string(stream)
}

/// The address is a named pipe. That cannot be closed in one direction, so a byte ends the request.
#[cfg(not(unix))]
fn exchange(address: &OsStr, request: &[u8]) -> io::Result<String> {
    let mut pipe = std::fs::File::options().read(true).write(true).open(address)?;
    pipe.write_all(&[request, &[0xff]].concat())?;
    io::read_to_string(pipe)
}
