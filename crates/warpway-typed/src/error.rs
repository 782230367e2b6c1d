//! What an old LLVM cannot express, and where it was met.

use std::fmt;

use warpway_llvm::{Value, ValueKind};

use crate::Version;

/// Something in a module that the version asked for cannot express.
#[derive(Clone, Debug)]
pub struct Error {
    version: Version,
    lack: Lack,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} cannot express {}{}", self.version, self.lack.what, self.lack.place)
    }
}

impl std::error::Error for Error {}

/// The same, on its way up.
#[derive(Clone, Debug)]
pub(crate) struct Lack {
    what: String,
    place: String,
}

pub(crate) type Result<T> = std::result::Result<T, Lack>;

pub(crate) fn lack<T>(what: impl Into<String>) -> Result<T> {
    Err(Lack { what: what.into(), place: String::new() })
}

impl Lack {
    /// Names the instruction or symbol at fault, unless one is named already.
    pub(crate) fn at(mut self, value: Value<'_>) -> Lack {
        if self.place.is_empty() {
            self.place = match value.kind() {
                ValueKind::Instruction => {
                    let position = value.location().map_or(String::new(), |at| {
                        format!(" ({}:{}:{})", at.file, at.line, at.column)
                    });
                    format!(", in `{}`{position}:\n    {value}", value.parent().name())
                }
                _ => format!(", in `{}`", value.name()),
            };
        }
        self
    }

    pub(crate) fn in_version(self, version: Version) -> Error {
        Error { version, lack: self }
    }
}
