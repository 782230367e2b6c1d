//! `warpway doctor`: tries each thing that Warpway needs, and says what to do about each lack.
//!
//! This process loads drivers, so it leaves LLVM to others.

mod cargo;
mod devices;
mod toolchain;

use std::process::{Command, Stdio};

use crate::environment::this_program;
use crate::failure::{Failure, Result};

pub(super) const EXAMPLES: &str = "\
The exit status is 1 if a line says `problem`. A `note` is about something optional, such as a GPU.

Examples:
  warpway doctor
  RUSTUP_TOOLCHAIN=1.94 warpway doctor";

/// Gives each item three times its index.
const PROBE: &str = "
declare i64 @warpway_global_id(i32)
define void @probe(ptr %out) {
  %index = call i64 @warpway_global_id(i32 0)
  %value = mul i64 %index, 3
  %at = getelementptr i64, ptr %out, i64 %index
  store i64 %value, ptr %at
  ret void
}";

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

/// What a command prints, or why it has failed.
fn ask(command: &mut Command) -> std::result::Result<String, String> {
    let program = command.get_program().display().to_string();
    let answer = command.stdin(Stdio::null()).output();
    let answer = answer.map_err(|error| format!("cannot run {program}: {error}"))?;
    let [out, errors] = [&answer.stdout, &answer.stderr].map(|it| String::from_utf8_lossy(it));
    match errors.trim().trim_start_matches("error: ") {
        _ if answer.status.success() => Ok(out.trim().into()),
        "" => Err(format!("it has failed ({})", answer.status)),
        why => Err(why.into()),
    }
}

/// A failure's message.
fn reason(failure: impl Into<Failure>) -> String {
    failure.into().to_string().trim().trim_start_matches("error: ").into()
}
