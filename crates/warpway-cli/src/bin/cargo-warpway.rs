//! Where cargo finds `cargo warpway`. The `warpway` beside this program does the work.
#![forbid(unsafe_code)]

use std::env;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    arguments.next_if(|first| first == "warpway");
    let warpway = env::current_exe().unwrap_or_default().with_file_name("warpway");
    let error = Command::new(&warpway).arg("--cargo").args(arguments).exec();
    let why = format!("cannot run {}: {error}; install all of `warpway-cli`", warpway.display());
    let _ = writeln!(std::io::stderr(), "error: {why}");
    ExitCode::FAILURE
}
