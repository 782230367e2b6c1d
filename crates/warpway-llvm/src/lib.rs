//! LLVM, loaded at run time from the Rust toolchain and reached through its C API.
//!
//! This crate knows nothing about kernels or targets. It gives the compiler three things:
//!
//! - **Errors are values.** Every context has a diagnostic handler, so LLVM never prints and
//!   exits. What LLVM does not report (its reader on some corrupt bitcode, a back end's fatal
//!   error) still ends the process, which is why untrusted input is compiled in a worker.
//! - **Handles do not dangle.** They borrow their module, whatever frees IR takes `&mut Module`,
//!   and [`Value::erase`] only detaches. Handles to compound constants, which LLVM frees at will,
//!   expire when a symbol in them is replaced or a pass runs, and must then be fetched again.
//! - **Misuse panics**, where in the C API it is undefined: a load asked for its callee, a sum of
//!   two types, a value of another module, an expired handle. LLVM's passes, linker and back ends
//!   get only modules that its verifier has accepted.
//!
//! What is documented here stays supported. A kind that is `Other` today may get a name of its own.

mod atomic;
mod attribute;
mod back_ends;
mod block;
mod builder;
mod constant;
mod context;
mod debug;
mod debug_type;
mod forms;
mod global;
#[doc(hidden)]
pub mod graph;
mod instruction;
mod intrinsic;
mod jit;
mod layout;
mod library;
mod liveness;
mod machine;
mod metadata;
mod module;
mod producer;
mod removal;
mod symbol_table;
mod sys;
mod types;
mod value;
mod versions;

pub use atomic::{AtomicOp, Ordering, SyncScope};
pub use attribute::{Attribute, Place};
pub use block::Block;
pub use builder::Builder;
pub use context::Context;
pub use debug::{Frame, Location};
pub use global::Linkage;
pub use instruction::{Opcode, Predicate};
pub use jit::Jit;
pub use layout::Layout;
pub use library::Llvm;
pub use machine::{FileKind, Machine};
pub use metadata::{AttachmentKind, Metadata, MetadataKind};
pub use module::Module;
pub use types::{Type, TypeKind};
pub use value::{Value, ValueKind};
// For Warpway's other crates.
#[doc(hidden)]
pub use {
    attribute::{AttributeKind, AttributeValue},
    debug_type::{DebugKind, DebugType},
    forms::{AssemblyForm, Comdat, FunctionForm, Keywords, StructForm, SymbolForm, TargetType},
    symbol_table::defined_symbols,
    versions::NEWEST_TESTED,
};

/// Something that LLVM could not do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No usable LLVM library.
    #[error(
        "{0}\nWarpway needs LLVM 21 or later: use a Rust toolchain that has it, such as rustup's 1.95, or set WARPWAY_LLVM to a shared library of the version that `rustc -vV` shows"
    )]
    Library(String),
    /// Text or bitcode that is not a module.
    #[error("{0}")]
    Read(String),
    /// A module that breaks LLVM's rules.
    #[error("invalid IR: {0}")]
    Invalid(String),
    /// Modules that cannot be joined.
    #[error("cannot link: {0}")]
    Link(String),
    /// A pass pipeline that failed.
    #[error("LLVM's passes failed: {0}")]
    Passes(String),
    /// A back end that is missing, or that refused a module.
    #[error("LLVM's back end failed: {0}")]
    BackEnd(String),
}
