//! `warpway doctor`: tries each thing that Warpway needs, and says what to do about each lack.
//!
//! This process loads drivers, so it leaves LLVM to others.

mod cargo;
mod devices;
mod toolchain;
mod untested;

use crate::environment::{ask, this_program};
use crate::failure::{Failure, Result};

pub(super) const EXAMPLES: &str = "\
The exit status is 1 if a line says `problem`. A `note` is about something optional, such as a GPU.

Examples:
  warpway doctor
  RUSTUP_TOOLCHAIN=1.94 warpway doctor";

const PROBE: &str = include_str!("doctor/probe.ll");

/// Prints each finding at once, since the next check may be slow or may crash in a driver.
#[derive(Default)]
struct Report {
    problems: usize,
    unwritten: Option<Failure>,
}

impl Report {
    fn ok(&mut self, subject: &str, text: &str) {
        self.line("ok", subject, text);
    }

    /// Something optional is missing.
    fn note(&mut self, subject: &str, text: &str, remedy: &str) {
        self.line("note", subject, &format!("{text}\n{remedy}"));
    }

    fn problem(&mut self, subject: &str, text: &str, remedy: &str) {
        self.problems += 1;
        self.line("problem", subject, &format!("{text}\n{remedy}"));
    }

    fn line(&mut self, verdict: &str, subject: &str, text: &str) {
        let text = text.trim().replace('\n', &format!("\n{:19}", ""));
        let written = super::print(format!("{verdict:<8} {subject:<9} {text}\n"));
        self.unwritten = self.unwritten.take().or(written.err());
    }
}

pub(super) fn run() -> Result<()> {
    let mut report = Report::default();
    report.ok("warpway", &format!("{}, {}", crate::VERSION, this_program().display()));
    let compiles = toolchain::check(&mut report);
    cargo::check(&mut report);
    devices::check(&mut report, compiles);
    match (report.unwritten, report.problems) {
        (Some(failure), _) => Err(failure),
        (None, 0) => Ok(()),
        (None, 1) => Err(Failure::refused("found 1 problem")),
        (None, count) => Err(Failure::refused(format!("found {count} problems"))),
    }
}

/// A failure's message.
fn reason(failure: impl Into<Failure>) -> String {
    failure.into().to_string().trim().trim_start_matches("error: ").into()
}
