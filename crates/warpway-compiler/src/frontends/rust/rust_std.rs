//! What the compiler knows of the private parts of Rust's standard library, any of which a release
//! may change. The check of an untested toolchain has a kernel for each group here.

use std::path::PathBuf;

use crate::{Error, Result, Toolchain};

// The functions and statics that are replaced.

/// A path, the routine that takes its place, and which parameters are passed on.
pub(crate) const FORWARDED: [(&str, &str, &[usize]); 15] = [
    ("core::panicking::panic_fmt", "panic", &[0, 1, 2]),
    ("core::panicking::panic_nounwind_fmt", "panic", &[0, 1, 3]),
    ("std::panicking::begin_panic::<alloc::string::String>", "panic_string", &[0, 1]),
    ("std::io::stdio::_print", "print", &[0, 1]),
    ("std::io::stdio::_eprint", "eprint", &[0, 1]),
    ("alloc::alloc::handle_alloc_error", "alloc_error", &[0, 1]),
    ("<std::backtrace::Backtrace>::capture", "backtrace", &[0]),
    ("<std::backtrace::Backtrace as core::fmt::Display>::fmt", "display_backtrace", &[1]),
    ("<std::backtrace::Backtrace as core::fmt::Debug>::fmt", "debug_backtrace", &[1]),
    // On x86-64 this one computes in `f64`.
    ("<f32>::midpoint", "midpointf", &[0, 1]),
    ("__rustc::__rust_alloc", "alloc", &[0, 1]),
    ("__rustc::__rust_alloc_zeroed", "alloc_zeroed", &[0, 1]),
    ("__rustc::__rust_realloc", "realloc", &[0, 1, 2, 3]),
    ("__rustc::__rust_dealloc", "dealloc", &[0, 1, 2]),
    ("__rustc::__rust_no_alloc_shim_is_unstable_v2", "", &[]),
];

/// One of these is in each symbol that is replaced, which saves demangling all the others.
pub(crate) const CLUES: [&str; 8] = [
    "midpoint",
    "panicking",
    "stdio",
    "handle_alloc_error",
    "__rust_",
    "abort",
    "Backtrace",
    "RandomState",
];

/// `RandomState::new`, and what is left of it where rustc has inlined it.
pub(crate) const NEW_SEEDS: [&str; 2] = [
    "<std::hash::random::RandomState>::new",
    "<std::thread::local::LocalKey<core::cell::Cell<(u64, u64)>>>::with::\
     <<std::hash::random::RandomState>::new::{closure#0}, std::hash::random::RandomState>",
];
/// Starts the path of each instance, whose argument is the type of the payload.
pub(crate) const BEGIN_PANIC: &str = "std::panicking::begin_panic::<";
pub(crate) const IS_NOT_PANICKING: &str = "std::panicking::panic_count::is_zero_slow_path";
pub(crate) const PANIC_COUNT: &str = "std::panicking::panic_count::GLOBAL_PANIC_COUNT";

/// From 1.99 on, whoever makes an `io::Error` of an `errno` first stores the address of one constant table
/// here. No such error can come from the host, so a kernel may have this static as its own.
pub(crate) const OS_FUNCTIONS: &str = "core::io::error::os_functions::OS_FUNCTIONS";

/// Whether `path` is the `known` one. In Rust 1.94 the symbols of `std` spell a method without brackets.
pub(crate) fn is_path(known: &str, path: &str) -> bool {
    known == path || known.replace(['<', '>'], "") == path
}

// A `fmt::Arguments` is two words: a template, and the address of an array of arguments.

/// The size of a `fmt::rt::Argument`: a value's address and its formatter, or null and a count.
pub(crate) const ARGUMENT: u64 = 16;
/// In a template, a byte up to this is the length of the text that follows, and 0 is the end.
pub(crate) const LONGEST_PIECE: u8 = 0x7f;
/// In a template: the next argument, with no options.
pub(crate) const PLAIN_PLACEHOLDER: u8 = 0xc0;
/// Plain text has no template. Its second word is twice its length, with this bit set.
pub(crate) const PLAIN_TEXT: u64 = 1;

// A `panic::Location` starts with the address of its file's name.

pub(crate) const LOCATION_FILE_LENGTH: u64 = 8;
/// The offset of the line and the column, which have 32 bits each.
pub(crate) const LOCATION_POSITION: u64 = 16;

// The toolchain's rlibs.

/// The device runtime has its own builtins, without x86 assembly, and its own panics.
const CRATES_LEFT_OUT: [&str; 6] =
    ["compiler_builtins", "profiler_builtins", "panic_unwind", "panic_abort", "proc_macro", "test"];
/// Each before those that it depends on. The others share their generic instances with programs too.
const LAST_CRATES: [&str; 3] = ["std", "alloc", "core"];

impl Toolchain {
    /// Differs between any two builds of Rust: the names of their rlibs hold a hash.
    #[doc(hidden)]
    pub fn identity(&self) -> Result<String> {
        let rlibs = self.standard_library()?;
        Ok(rlibs.iter().filter_map(|path| path.file_name()?.to_str()).collect())
    }

    /// The rlibs of the standard library, each before those it depends on.
    pub(crate) fn standard_library(&self) -> Result<Vec<PathBuf>> {
        let folder = self.sysroot.join("lib/rustlib").join(self.target()).join("lib");
        let entries = std::fs::read_dir(&folder).map_err(|error| {
            let (folder, target) = (folder.display(), self.target());
            Error::Environment(format!(
                "cannot read {folder}: {error}; try `rustup target add {target}`"
            ))
        })?;
        let mut found: Vec<_> = entries
            .flatten()
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let (name, _) = name.strip_prefix("lib")?.strip_suffix(".rlib")?.split_once('-')?;
                let rank = LAST_CRATES.iter().position(|&known| known == name);
                (!CRATES_LEFT_OUT.contains(&name)).then(|| (rank, entry.path()))
            })
            .collect();
        found.sort();
        Ok(found.into_iter().map(|(_, path)| path).collect())
    }
}
