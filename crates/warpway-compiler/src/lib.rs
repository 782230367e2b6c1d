//! Retargets the LLVM IR that a compiler made for the host: a [`Job`] in, an image out.
//!
//! This crate knows nothing of cargo, and never loads a driver. [`Compiler`] runs in the caller's
//! process, which LLVM may abort on corrupt input; [`Worker`] does the same work in another.
//! `docs/embedding.md` shows how to add targets and passes.
//!
//! ```
//! use warpway_compiler::{Compiler, Input, Job, Source, Toolchain};
//!
//! let text = "define void @fill(ptr %out) { store i32 7, ptr %out  ret void }";
//! let source = Source::new([Input::Bytes("fill.ll".into(), text.into())], "fill");
//! let compiler = Compiler::new(Toolchain::find()?)?;
//! let compiled = compiler.compile(&Job::new(source, vec!["ptx".into()]))?;
//! assert!(String::from_utf8_lossy(&compiled.files[0]).contains(".entry fill"));
//! # Ok::<(), warpway_compiler::Error>(())
//! ```
#![forbid(unsafe_code)]

mod analysis;
mod compiler;
mod error;
mod frontends;
mod jit;
mod job;
mod legalize;
mod libraries;
mod locate;
mod memory_file;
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

pub use compiler::Compiler;
pub use error::{Code, Diagnostic, Error, Evidence, Frame, Location, Owner, function_name};
pub use jit::Jitted;
pub use job::{Compiled, Input, Job, Program, RustKernel, Source, Stage};
pub use pipeline::Run;
pub use targets::{Output, Target, Variant, check_target};
pub use toolchain::Toolchain;
pub use translate::*;
pub use warpway_cache::Cache;
pub use warpway_llvm as llvm;
pub use worker::{Cause, Limits, Stopped, Worker, serve, serve_with};

/// The result of every call in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;
