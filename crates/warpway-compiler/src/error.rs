//! Why a job failed.

mod code;
mod frame;
mod stopped;

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use code::Code;
pub use frame::{Frame, Location, Owner, function_name};
pub(crate) use frame::{abridge, primary};
pub use stopped::{Cause, Stopped};

/// The error of every call in this crate.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The kernel does what a device cannot. Every problem found is listed.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\nerror: "))]
    Refused(Vec<Diagnostic>),
    /// An input cannot be read, is not valid, or has no such kernel.
    #[error("{0}")]
    Input(String),
    /// The job makes no sense, whatever the inputs hold.
    #[error("{0}")]
    Usage(String),
    /// `rustc`, its LLVM or a folder that we write to is missing or unusable.
    #[error("{0}")]
    Environment(String),
    /// A [`Worker`](crate::Worker) crashed, or passed one of its limits.
    #[error("{0}")]
    Stopped(Box<Stopped>),
    /// A fault of Warpway's.
    #[error("{0}\nThis is a fault of Warpway's, not of your program; please report it.")]
    Internal(String),
}

impl Error {
    pub(crate) fn io(action: &str, path: &Path, error: impl fmt::Display) -> Error {
        Error::Environment(format!("cannot {action} {}: {error}", path.display()))
    }

    /// Says what was being done, if the fault is ours.
    pub(crate) fn during(self, activity: &str) -> Error {
        match self {
            Error::Internal(why) => Error::Internal(format!("{activity}: {why}")),
            other => other,
        }
    }
}

impl From<warpway_llvm::Error> for Error {
    fn from(error: warpway_llvm::Error) -> Error {
        match error {
            warpway_llvm::Error::Library(_) => Error::Environment(error.to_string()),
            _ => Error::Internal(error.to_string()),
        }
    }
}

/// One reason for refusing a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of problem.
    pub code: Code,
    /// What the kernel does.
    pub message: String,
    /// What to do instead.
    pub help: String,
    /// The shortest chain of calls that leads there, the innermost first.
    pub chain: Vec<Frame>,
    /// Other places in the user's code that have the same cause.
    pub also: Vec<Location>,
    /// The instruction at fault, if there is one.
    #[doc(hidden)]
    pub evidence: Option<Evidence>,
}

/// An instruction, in the module as it was when the kernel was refused.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The module's text.
    pub module: String,
    /// The instruction's line in it, from 0.
    pub line: usize,
}

impl fmt::Debug for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.lines().nth(self.line).fmt(f)
    }
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: String, help: String, chain: Vec<Frame>) -> Diagnostic {
        Diagnostic { code, message, help, chain, also: Vec::new(), evidence: None }
    }

    /// The place to point at: the innermost one in the user's own code.
    pub fn location(&self) -> Option<&Location> {
        primary(&self.chain)
    }

    /// The chain from the kernel inwards, without the launcher and the insides of `std`.
    pub fn calls(&self) -> Vec<&Frame> {
        abridge(&self.chain).into_iter().rev().collect()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.message, self.code)?;
        if let Some(location) = self.location() {
            write!(f, "\n  --> {location}")?;
        }
        self.calls().iter().try_for_each(|frame| write!(f, "\n   in {frame}"))?;
        write!(f, "\n   = help: {}", self.help)
    }
}
