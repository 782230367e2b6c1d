//! What to compile, and what comes of it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Error, Location};

/// One kernel to compile, for any number of targets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// Where the kernel is.
    pub source: Source,
    /// As `WARPWAY_TARGETS` spells them.
    pub targets: Vec<String>,
    /// Stop at this stage of the first target, and return its text as the only file.
    pub stop_at: Option<Stage>,
    /// Write each stage to files whose paths start with this.
    pub dump: Option<PathBuf>,
}

impl Job {
    /// A job that runs to the end and dumps nothing.
    pub fn new(source: Source, targets: Vec<String>) -> Job {
        Job { source, targets, stop_at: None, dump: None }
    }
}

/// Where a kernel is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Source {
    /// A function in LLVM text or bitcode, or in objects and archives with embedded bitcode. There
    /// is no host program, so mutable globals are the device's own.
    Files {
        /// The inputs.
        paths: Vec<PathBuf>,
        /// The function's symbol, or its demangled name.
        kernel: String,
    },
    /// One of the kernels that [`Compiler::gather`](crate::Compiler::gather) found.
    Rust(RustKernel),
}

impl Source {
    /// The problems that were known before the job started.
    pub(crate) fn problems(&self) -> &[Diagnostic] {
        match self {
            Source::Rust(kernel) => &kernel.problems,
            Source::Files { .. } => &[],
        }
    }
}

/// The device build of a Rust program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// The bitcode or rlib of each crate, each before those it depends on, and whether the crate
    /// can hold launches.
    pub crates: Vec<(PathBuf, bool)>,
    /// Where to write the bitcode of all its kernels.
    pub output: PathBuf,
}

/// A launch in a Rust program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RustKernel {
    pub(crate) path: PathBuf,
    pub(crate) symbol: String,
    pub(crate) name: String,
    pub(crate) id: [u8; 16],
    pub(crate) fingerprint: u64,
    pub(crate) location: Option<Location>,
    /// What is wrong with its captures. A job reports these with whatever else it finds.
    pub(crate) problems: Vec<Diagnostic>,
}

impl RustKernel {
    /// The path of the closure or function.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where its code starts in the source.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// Says where the [`Program`]'s output is now.
    pub fn move_to(&mut self, output: PathBuf) {
        self.path = output;
    }

    /// A name of letters, digits and underscores that no other kernel of the program has.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }
}

/// The result of a job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compiled {
    /// The stored form of a [`warpway_image::Image`]; empty if the job stopped at a stage.
    pub image: Vec<u8>,
    /// For each target, the file that its vendor's loader takes.
    pub files: Vec<Vec<u8>>,
}

/// A named point of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// The kernel, and what it reaches in the inputs.
    Input,
    /// With what it reaches in Rust's standard library.
    Linked,
    /// With nothing of the host left. All targets start from this.
    Portable,
    /// With the target's ABI, builtins, faults and data layout.
    Lowered,
    /// After LLVM's optimiser.
    Optimized,
    /// As the back end gets it.
    Legal,
    /// The target's assembly.
    Asm,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Stage; 7] = {
        use Stage::*;
        [Input, Linked, Portable, Lowered, Optimized, Legal, Asm]
    };
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Stage {
    type Err = Error;

    fn from_str(name: &str) -> Result<Stage, Error> {
        let names = Stage::ALL.map(|stage| stage.to_string());
        let found = names.iter().position(|known| known == name).map(|index| Stage::ALL[index]);
        found.ok_or_else(|| Error::Usage(format!("the stages are {}", names.join(", "))))
    }
}
