//! Errors, with the exit status that each stands for.

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

const REFUSED: u8 = 1;
const USAGE: u8 = 2;
const FAULTED: u8 = 3;
const INTERNAL: u8 = 70;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    status: u8,
    pub(crate) message: String,
}

impl Failure {
    pub(crate) fn refused(message: impl Display) -> Failure {
        Failure { status: REFUSED, message: message.to_string() }
    }

    pub(crate) fn usage(message: impl Display) -> Failure {
        Failure { status: USAGE, message: message.to_string() }
    }

    pub(crate) fn io(action: &str, path: &Path, error: impl Display) -> Failure {
        Failure::refused(format!("cannot {action} {}: {error}", path.display()))
    }

    /// One failure that lists all of these, unless there are none.
    pub(crate) fn join(failures: impl IntoIterator<Item = Failure>) -> Option<Failure> {
        failures.into_iter().reduce(|all, next| Failure {
            status: all.status.max(next.status),
            message: format!("{}\n\nerror: {}", all.message, next.message),
        })
    }

    pub(crate) fn report(self) -> ExitCode {
        eprintln!("error: {}", self.message);
        self.status.into()
    }
}

impl From<warpway_compiler::Error> for Failure {
    fn from(error: warpway_compiler::Error) -> Failure {
        let status = match error {
            warpway_compiler::Error::Usage(_) => USAGE,
            warpway_compiler::Error::Internal(_) => INTERNAL,
            _ => REFUSED,
        };
        Failure { status, message: error.to_string() }
    }
}

impl From<warpway::Error> for Failure {
    fn from(error: warpway::Error) -> Failure {
        use warpway::Error::{Fault, Invalid, Limit, NoDevice};
        let status = match error {
            Fault(_) => FAULTED,
            Invalid(_) | Limit(_) | NoDevice(_) => USAGE,
            _ => REFUSED,
        };
        Failure { status, message: error.to_string() }
    }
}
