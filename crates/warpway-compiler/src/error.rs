//! Why a job failed.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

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
    /// What the kernel does.
    pub message: String,
    /// What to do instead.
    pub help: String,
    /// The calls that lead there, the innermost first.
    pub chain: Vec<Frame>,
}

/// A function, and a place within it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// The place, if the input has line tables.
    pub location: Option<Location>,
}

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The file, as its compiler was given it.
    pub file: String,
    /// The folder that `file` is relative to.
    pub directory: String,
    /// From 1; 0 if unknown.
    pub line: u32,
    /// From 1; 0 if unknown.
    pub column: u32,
}

impl From<warpway_llvm::Frame> for Frame {
    fn from(frame: warpway_llvm::Frame) -> Frame {
        let location =
            frame.location.map(|warpway_llvm::Location { file, directory, line, column }| {
                Location { file, directory, line, column }
            });
        Frame { function: crate::names::demangle(&frame.function), location }
    }
}

impl Location {
    /// The file's whole path.
    pub fn path(&self) -> PathBuf {
        Path::new(&self.directory).join(&self.file)
    }

    pub(crate) fn owner(&self) -> Owner {
        let path = self.path().to_string_lossy().into_owned();
        let has = |parts: &[&str]| parts.iter().any(|part| path.contains(part));
        if path.starts_with("/warpway/") {
            Owner::Warpway
        } else if path.starts_with("/rustc/") || has(&["/rust/deps/", "/rustlib/src/rust/"]) {
            Owner::Std
        } else if has(&["/registry/src/", "/git/checkouts/"]) {
            Owner::Dependency
        } else {
            Owner::User
        }
    }
}

/// Whose a source file is, from the nearest to the user to the farthest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    User,
    Dependency,
    Std,
    Warpway,
}

/// The innermost place in `chain` that is as near to the user's own code as any.
pub(crate) fn primary(chain: &[Frame]) -> Option<&Location> {
    let locations = chain.iter().filter_map(|frame| frame.location.as_ref());
    locations.min_by_key(|location| (location.owner(), location.line == 0))
}

impl Diagnostic {
    /// The place to point at: the innermost one in the user's own code.
    pub fn location(&self) -> Option<&Location> {
        primary(&self.chain)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, here) = (self.path(), std::env::current_dir().unwrap_or_default());
        let shown = match self.owner() {
            Owner::Std => Path::new(&self.file),
            _ => path.strip_prefix(here).unwrap_or(&path),
        };
        match (self.line, self.column) {
            (0, _) => write!(f, "{}", shown.display()),
            (line, 0) => write!(f, "{}:{line}", shown.display()),
            (line, column) => write!(f, "{}:{line}:{column}", shown.display()),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        if let Some(location) = self.location() {
            write!(f, "\n  --> {location}")?;
        }
        let owner = |frame: &Frame| frame.location.as_ref().map(Location::owner);
        let shown: Vec<_> =
            self.chain.iter().filter(|it| owner(it) != Some(Owner::Warpway)).collect();
        for (index, frame) in shown.iter().enumerate() {
            // Of a run of calls within `std`, the outermost is the one that the user knows.
            let outer = shown.get(index + 1).map_or(Some(Owner::Std), |outer| owner(outer));
            let name = frame
                .function
                .split_once('<')
                .map(|(name, _)| name)
                .filter(|name| !name.is_empty());
            match (name.unwrap_or(&frame.function).trim_end_matches(':'), &frame.location) {
                _ if owner(frame) == Some(Owner::Std) && outer == Some(Owner::Std) => {}
                (name, Some(location)) => write!(f, "\n   in {name} at {location}")?,
                (name, None) => write!(f, "\n   in {name}")?,
            }
        }
        write!(f, "\n   = help: {}", self.help)
    }
}
