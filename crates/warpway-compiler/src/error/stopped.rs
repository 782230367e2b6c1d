//! The error of a worker that has ended in the middle of a request.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Stage;

/// Why a worker ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// It aborted, panicked or was killed, with this to say.
    Crash(String),
    /// It took longer than this.
    Time(Duration),
    /// It took more bytes than this.
    Memory(u64),
}

/// How far a worker came before it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stopped {
    /// Why it ended.
    pub cause: Cause,
    /// The stage that it was working towards.
    pub stage: Stage,
    /// The target of that stage, or nothing.
    pub target: String,
    /// Whether the inputs had been read and found valid.
    pub is_accepted: bool,
    /// A folder with copies of the inputs, and with the request in `request.json`.
    pub reproducer: Option<PathBuf>,
}

impl Stopped {
    /// Whether this is a fault of Warpway's, or of what was added to it, and not of the input.
    pub fn is_internal(&self) -> bool {
        matches!(&self.cause, Cause::Crash(how) if self.is_accepted || how.starts_with("panicked at"))
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = if self.target.is_empty() { "" } else { " of " };
        let place = format!("at the stage `{}`{of}{}", self.stage, self.target);
        match &self.cause {
            Cause::Crash(how) if self.is_internal() => write!(
                f,
                "the compiler crashed {place}: {how}\n\
                 This is a fault of Warpway's, not of your program; please report it."
            ),
            Cause::Crash(how) => write!(
                f,
                "an input is corrupt or invalid, and LLVM failed while reading it, {place}: {how}"
            ),
            Cause::Time(limit) => {
                write!(f, "the compiler passed its time limit of {limit:?} {place}")
            }
            Cause::Memory(limit) => {
                write!(f, "the compiler passed its memory limit of {} MiB {place}", limit >> 20)
            }
        }?;
        let Some(folder) = &self.reproducer else { return Ok(()) };
        write!(f, "\nThe job and its inputs are kept in {}", folder.display())
    }
}
