//! Formatting into a writer that fails at its nth call.

/// Formats into a writer that fails after `writes` calls. Either way, gives what was written.
pub fn write_until(
    writes: u8,
    text: std::fmt::Arguments<'_>,
) -> std::result::Result<String, String> {
    let mut writer = super::FailingWriter::after(writes);
    match std::fmt::write(&mut writer, text) {
        Ok(()) => Ok(writer.written),
        Err(_) => Err(writer.written),
    }
}
