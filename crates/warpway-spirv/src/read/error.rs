//! Why a module cannot be read, and where.

use std::fmt;

use crate::grammar;

/// A module that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ReadError {
    /// The instruction's first word, counting from the start of the file.
    pub offset: usize,
    /// The instruction's opcode. The header has none.
    pub opcode: Option<u16>,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// It breaks SPIR-V's rules.
    #[error("{0}")]
    Invalid(String),
    /// It is for Vulkan or OpenGL.
    #[error("this is a Vulkan or OpenGL shader ({0}), and only OpenCL kernels can be read")]
    Shader(String),
    /// It needs this extension, or this extended instruction set.
    #[error("the extension `{}` is not supported", .0.escape_debug())]
    Extension(String),
    /// It may be valid, but has something that is not translated.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// It passes this limit.
    #[error("the module passes the limit of {0}")]
    Limit(&'static str),
    /// The options do not fit it.
    #[error("{0}")]
    Options(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "SPIR-V at word {}, ", self.offset)?;
        match self.opcode.map(|opcode| (opcode, grammar::of(opcode.into()))) {
            Some((opcode, Some(it))) => write!(out, "opcode {opcode} (Op{})", it.opname)?,
            Some((opcode, None)) => write!(out, "opcode {opcode}")?,
            None => write!(out, "in the header, before any opcode")?,
        }
        write!(out, ": {}", self.problem)
    }
}

pub(super) type Result<T> = std::result::Result<T, Problem>;

pub(super) fn invalid<T>(why: impl Into<String>) -> Result<T> {
    Err(Problem::Invalid(why.into()))
}

pub(super) fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Problem::Unsupported(what.into()))
}
