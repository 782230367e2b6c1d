//! `cargo warpway COMMAND`: runs cargo with this program as its rustc wrapper.

use std::ffi::OsString;

use warpway_system::tools::become_program;

use crate::cargo::command;
use crate::failure::{Failure, Result};
use crate::stdout::print;

/// The argument that `cargo-warpway` puts first.
pub(crate) const CALLED: &str = "--cargo";

const HELP: &str = "\
Builds a program together with its kernels.

Usage: cargo warpway run|build|test|bench|install [CARGO'S OPTIONS]
       cargo warpway explore|new|doctor [OPTIONS]   (as `warpway` does; see their --help)

Variables:
  WARPWAY_TARGETS  comma-separated targets, such as cpu,ptx:sm_90
  WARPWAY_DUMP     a folder that gets every stage of every kernel
  WARPWAY_DEVICE   the device to run on, such as cpu or cuda:1

Examples:
  cargo warpway run --release
  WARPWAY_TARGETS=emulate:ptx WARPWAY_DEVICE=emulate:ptx cargo warpway test
  cargo warpway explore --example blur --target ptx
";

pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    match arguments.first().map(|first| first.to_str().unwrap_or_default()) {
        None => Err(Failure::usage(format!("say what to do\n\n{}", HELP.trim_end()))),
        Some("-h" | "--help" | "help") => print(HELP),
        Some("-V" | "--version") => print(format!("cargo-warpway {}\n", crate::VERSION)),
        Some("explore" | "new" | "doctor") => super::run(arguments),
        Some(_) => {
            Err(Failure::io("run", "cargo".as_ref(), become_program(command().args(arguments))))
        }
    }
}
