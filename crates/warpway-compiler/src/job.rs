//! What to compile, and what comes of it.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use warpway_image::plan::Plan;

use crate::{Diagnostic, Error, Location, Result};

/// One kernel or function to compile, for any number of targets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// Where the entry is.
    pub source: Source,
    /// As `WARPWAY_TARGETS` spells them.
    pub targets: Vec<String>,
    /// Compile a plain function, which keeps its signature and is called and not launched.
    pub is_function: bool,
    /// Format the message of a panic where it happens, for a host that has no launcher to do that.
    /// It costs many registers. Plain functions always do.
    pub formats_on_device: bool,
    /// Searched for what the source leaves undefined. Only what the entry reaches is taken.
    pub libraries: Vec<Input>,
    /// Each pair is a function, by symbol or Rust path, and one of the same type to call in its
    /// place. Only the replacement itself still calls the original.
    pub overrides: Vec<(String, String)>,
    /// Also put into the image, where it pays, code without the checks that the launcher can make
    /// ahead. The files are the same either way. At first this is set.
    pub makes_shortcuts: bool,
    /// Take the result from the cache if it is there, and put it there if not. At first this is set.
    pub uses_cache: bool,
    /// Stop at this stage of the first target, and return its text as the only file.
    pub stop_at: Option<Stage>,
    /// Write each stage to files whose paths start with this.
    pub dump: Option<PathBuf>,
}

impl Job {
    /// A job for a kernel, which runs to the end and dumps nothing.
    pub fn new(source: Source, targets: Vec<String>) -> Job {
        let (is_function, formats_on_device, libraries, overrides) = Default::default();
        Job {
            source,
            targets,
            is_function,
            formats_on_device,
            libraries,
            overrides,
            makes_shortcuts: true,
            uses_cache: true,
            stop_at: None,
            dump: None,
        }
    }

    /// The same for a plain function.
    pub fn function(source: Source, targets: Vec<String>) -> Job {
        Job { is_function: true, ..Job::new(source, targets) }
    }
}

/// LLVM text or bitcode, SPIR-V, or an object, archive or shared library with embedded bitcode.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Input {
    /// A file.
    Path(PathBuf),
    /// What to call it in messages, and its content.
    Bytes(String, #[serde(with = "serde_bytes")] Vec<u8>),
}

impl Input {
    pub(crate) fn name(&self) -> &Path {
        match self {
            Input::Path(path) => path,
            Input::Bytes(name, _) => name.as_ref(),
        }
    }

    pub(crate) fn content(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Input::Path(path) => std::fs::read(path).map(Cow::Owned).map_err(|error| {
                Error::Input(format!("{}: cannot be read: {error}", path.display()))
            }),
            Input::Bytes(_, bytes) => Ok(bytes.into()),
        }
    }
}

impl<P: Into<PathBuf>> From<P> for Input {
    fn from(path: P) -> Input {
        Input::Path(path.into())
    }
}

/// Where a kernel or function is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Source {
    /// Inputs, which are linked, and a function in them by symbol or demangled name. There is no
    /// host program, so mutable globals are the device's own.
    Inputs(Vec<Input>, String),
    /// One of the kernels that [`Compiler::gather`](crate::Compiler::gather) found.
    #[doc(hidden)]
    Rust(RustKernel),
}

impl Source {
    /// The function called `entry` in these inputs.
    pub fn new(inputs: impl IntoIterator<Item: Into<Input>>, entry: &str) -> Source {
        Source::Inputs(inputs.into_iter().map(Into::into).collect(), entry.into())
    }

    /// Whether there is a host program, which owns the mutable statics.
    pub(crate) fn has_host(&self) -> bool {
        matches!(self, Source::Rust(_))
    }

    /// What a Rust program's closure borrows.
    pub(crate) fn plan(&self) -> Option<&Plan> {
        match self {
            Source::Rust(kernel) => kernel.plan.as_deref(),
            Source::Inputs(..) => None,
        }
    }

    /// The problems that were known before the job started.
    pub(crate) fn problems(&self) -> &[Diagnostic] {
        match self {
            Source::Rust(kernel) => &kernel.problems,
            Source::Inputs(..) => &[],
        }
    }
}

/// The bitcode of a Rust program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// For each crate, a folder with the unoptimised bitcode of its codegen units, and whether it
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
    /// Whether it is one of the prelude's loops.
    pub(crate) is_loop: bool,
    /// Whether it is a form of an algorithm that the CPU is never asked to run.
    pub(crate) is_for_gpus: bool,
    pub(crate) plan: Option<Box<Plan>>,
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

    /// Those of a program's targets that it is built for. An algorithm has other kernels for the CPU than for GPUs.
    pub fn targets(&self, all: &[String]) -> Vec<String> {
        let is_for_cpu = self.plan.as_ref().is_some_and(|plan| plan.is_for_cpu);
        let is_wanted = |name: &&String| match name.split(':').next() {
            Some("cpu") => !self.is_for_gpus,
            _ => !is_for_cpu,
        };
        all.iter().filter(is_wanted).cloned().collect()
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
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    /// For each target, the file that its vendor's loader takes.
    pub files: Vec<Vec<u8>>,
    /// What the user should know, although the code is right.
    pub warnings: Vec<String>,
    /// The time that it took to reach each stage from the one before, with the target's name for
    /// those that targets do not share. A result from the cache has only `input`.
    pub timings: Vec<(Stage, String, Duration)>,
}

/// A named point of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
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
    #[doc(hidden)]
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

    fn from_str(name: &str) -> Result<Stage> {
        let names = Stage::ALL.map(|stage| stage.to_string());
        let found = names.iter().position(|known| known == name).map(|index| Stage::ALL[index]);
        found.ok_or_else(|| Error::Usage(format!("the stages are {}", names.join(", "))))
    }
}

/// What a worker tells its parent while it works.
#[derive(Serialize, Deserialize)]
pub(crate) enum Progress {
    /// Work towards this stage of this target has begun.
    Towards(Stage, String),
    /// Whether it waits for `rustc` to build the runtime, which is not the job's time.
    Waiting(bool),
}
