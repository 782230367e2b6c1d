//! What a kernel prints. The launcher shows it with `print!`, which panics if the reader has gone.

use std::io::{self, IsTerminal, Seek, Write};

use warpway_system::tools::{duplicate, redirect_output, scratch_file};

use crate::failure::{Failure, Result};

/// Holds back what `launch` writes to standard output, and then prints it as any other result.
pub(super) fn pass_on(launch: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut out = io::stdout();
    if out.is_terminal() {
        return launch();
    }
    let hold = || -> io::Result<_> {
        let real = duplicate(&out)?;
        let mut held = scratch_file()?;
        redirect_output(&held)?;
        let outcome = launch();
        out.flush()?;
        redirect_output(&real)?;
        held.rewind().map(|()| (held, outcome))
    };
    let (mut held, outcome) =
        hold().map_err(|it| Failure::io("write", "the output".as_ref(), it))?;
    outcome.and(crate::stdout::print_with(|out| io::copy(&mut held, out).map(drop)))
}
