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
mod ir;
mod jit;
mod job;
mod locate;
mod passes;
mod pipeline;
mod targets;
mod toolchain;
mod translate;
mod worker;

pub use compiler::Compiler;
pub use error::{Cause, Code, Diagnostic, Error, Frame, Location, Stopped};
pub use jit::Jitted;
pub use job::{Compiled, Input, Job, Source, Stage};
pub use passes::Run;
pub use targets::{Target, Variant};
pub use toolchain::Toolchain;
pub use translate::{ModuleFormat, SpirvOptions, Translation};
#[doc(inline)]
pub use warpway_cache::Cache;
pub use warpway_llvm as llvm;
pub use worker::{Limits, Worker, serve, serve_with};
// For Warpway's command line.
#[doc(hidden)]
pub use {
    error::{Evidence, Owner, function_name},
    job::{Program, RustKernel},
    targets::check_target,
};

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes doctests of the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
#[doc = include_str!("../../../docs/translate.md")]
struct Manual;
