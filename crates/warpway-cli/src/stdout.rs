//! Standard output, whose reader may stop early.

use std::io::{self, ErrorKind, Write};

use crate::failure::{Failure, Result};

/// Writes to standard output.
pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    print_with(|out| out.write_all(bytes.as_ref()))
}

/// The same, piece by piece.
pub(crate) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let outcome = write(&mut out).and_then(|()| out.flush());
    unless_closed(outcome).map_err(|error| Failure::io("write", "the output".as_ref(), error))
}

/// A reader that has gone is no error.
pub(crate) fn unless_closed(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
