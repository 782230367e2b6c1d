//! Errors, with the exit status that each stands for.

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use warpway_compiler::Cause;

use crate::report::{Format, Origin, Problem};

const REFUSED: u8 = 1;
const USAGE: u8 = 2;
const FAULTED: u8 = 3;
const INTERNAL: u8 = 70;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    status: u8,
    problems: Vec<Problem>,
    format: Format,
}

impl Failure {
    fn new(status: u8, message: impl Display) -> Failure {
        let problems = vec![Problem::Plain(message.to_string())];
        Failure { status, problems, format: Format::Human }
    }

    pub(crate) fn refused(message: impl Display) -> Failure {
        Failure::new(REFUSED, message)
    }

    pub(crate) fn usage(message: impl Display) -> Failure {
        Failure::new(USAGE, message)
    }

    pub(crate) fn io(action: &str, path: &Path, error: impl Display) -> Failure {
        Failure::refused(format!("cannot {action} {}: {error}", path.display()))
    }

    /// Says which kernel this is about.
    pub(crate) fn of(mut self, kernel: &Origin) -> Failure {
        for problem in &mut self.problems {
            match problem {
                Problem::Refusal(_, origin) => *origin = Some(kernel.clone()),
                Problem::Plain(message) if kernel.catalog.is_some() => {
                    *message += &format!("\nin the kernel `{}`", kernel.name);
                }
                Problem::Plain(_) => {}
            }
        }
        self
    }

    pub(crate) fn shown_as(self, format: Format) -> Failure {
        Failure { format, ..self }
    }

    /// One failure that lists all of these, unless there are none. What several kernels have in
    /// common is listed once.
    pub(crate) fn join(failures: impl IntoIterator<Item = Failure>) -> Option<Failure> {
        failures.into_iter().reduce(|mut all, mut next| {
            next.problems.retain(|it| !all.problems.iter().any(|known| known.is_same(it)));
            all.problems.extend(next.problems);
            Failure { status: all.status.max(next.status), ..all }
        })
    }

    pub(crate) fn report(self) -> ExitCode {
        self.problems.iter().for_each(|problem| problem.show(self.format));
        self.status.into()
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.problems.iter().try_for_each(|problem| f.write_str(&problem.render(false)))
    }
}

impl From<warpway_compiler::Error> for Failure {
    fn from(error: warpway_compiler::Error) -> Failure {
        match error {
            warpway_compiler::Error::Refused(diagnostics) => {
                let refusal = |diagnostic| Problem::Refusal(Box::new(diagnostic), None);
                let problems = diagnostics.into_iter().map(refusal).collect();
                Failure { status: REFUSED, problems, format: Format::Human }
            }
            warpway_compiler::Error::Usage(_) => Failure::new(USAGE, error),
            warpway_compiler::Error::Internal(_) => Failure::new(INTERNAL, error),
            warpway_compiler::Error::Stopped(ref how) if how.is_internal() => {
                Failure::new(INTERNAL, error)
            }
            warpway_compiler::Error::Stopped(ref how) if !matches!(how.cause, Cause::Crash(_)) => {
                let help = "WARPWAY_COMPILE_SECONDS and WARPWAY_COMPILE_MIB set the limits";
                Failure::new(REFUSED, format!("{error}\n{help}"))
            }
            _ => Failure::new(REFUSED, error),
        }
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
        Failure::new(status, error)
    }
}
