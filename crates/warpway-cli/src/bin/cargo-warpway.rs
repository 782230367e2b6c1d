//! Where cargo finds `cargo warpway`. The `warpway` beside this program does the work.
#![forbid(unsafe_code)]

use std::env;
use std::io::Write;
use std::process::{Command, ExitCode};

use warpway_system::tools::become_program;

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    arguments.next_if(|first| first == "warpway");
    let warpway = env::current_exe()
        .unwrap_or_default()
        .with_file_name("warpway")
        .with_extension(env::consts::EXE_EXTENSION);
    let error = become_program(Command::new(&warpway).arg("--cargo").args(arguments));
    let why = format!("cannot run {}: {error}; install all of `warpway-cli`", warpway.display());
    let _ = writeln!(std::io::stderr(), "error: {why}");
    ExitCode::FAILURE
}
