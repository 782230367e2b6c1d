//! Retargets the LLVM IR that a compiler made for the host: a [`Job`] in, an image out.
//!
//! This crate knows nothing of cargo, and never loads a driver. [`Compiler`] runs in the caller's
//! process, which LLVM may abort on bad input; [`Worker`] does the same work in another.
#![forbid(unsafe_code)]

mod analysis;
mod error;
mod frontends;
mod job;
mod legalize;
mod libraries;
mod locate;
mod names;
mod passes;
mod pipeline;
mod runtime;
mod spaces;
mod targets;
mod toolchain;
mod translate;
mod validate;
mod worker;

pub use error::{Code, Diagnostic, Error, Evidence, Frame, Location, Owner, function_name};
pub use job::{Compiled, Job, Program, RustKernel, Source, Stage};
pub use pipeline::Compiler;
pub use targets::check_target;
pub use toolchain::Toolchain;
pub use translate::*;
pub use worker::{Worker, serve};

type Result<T> = std::result::Result<T, Error>;
