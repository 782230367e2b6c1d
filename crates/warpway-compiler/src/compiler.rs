//! The compiler as callers see it: what it keeps between jobs, and what they can add to it.

use std::cell::{Cell, OnceCell};

use warpway_llvm::{Context, Llvm, Machine, Module};

use crate::libraries::Libraries;
use crate::memory_file::MemoryFile;
use crate::pipeline::{self, Goal, Stop};
use crate::{
    Cache, Compiled, Diagnostic, Error, Job, Program, Result, Run, RustKernel, Stage, Target,
    Toolchain, frontends, runtime, targets,
};

/// How deeply jobs may start other jobs.
const DEEPEST: u32 = 32;

type ParseTarget = dyn Fn(Option<&str>) -> Result<Box<dyn Target>>;
type Pass = dyn Fn(&Run<'_>, &mut Module) -> Result<()>;
type Observer = dyn Fn(Stage, &str, &str);

/// The compiler, in this process.
pub struct Compiler {
    llvm: &'static Llvm,
    pub(crate) toolchain: Toolchain,
    pub(crate) standard_library: Libraries,
    /// The runtime, then the standard library again, which it calls.
    runtime: OnceCell<(Libraries, Vec<MemoryFile>)>,
    pub(crate) cache: Option<Cache>,
    targets: Vec<(String, Box<ParseTarget>)>,
    pub(crate) passes: Vec<(Stage, String, Box<Pass>)>,
    pub(crate) observers: Vec<Box<Observer>>,
    depth: Cell<u32>,
    /// Called when the inputs have been read and found valid.
    pub(crate) on_accepted: fn(),
    pub(crate) on_progress: fn(Progress),
}

/// What a worker tells its parent while it works.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) enum Progress {
    /// Work towards this stage of this target has begun.
    Towards(Stage, String),
    /// Whether it waits for `rustc` to build the runtime, which is not the job's time.
    Waiting(bool),
}

impl Compiler {
    /// Loads the toolchain's LLVM, or the one that `WARPWAY_LLVM` names. It uses the user's cache.
    pub fn new(toolchain: Toolchain) -> Result<Compiler> {
        Ok(Compiler {
            llvm: Llvm::load(&Llvm::locate(|| Ok(toolchain.sysroot.clone()))?)?,
            standard_library: Libraries::open(&toolchain.standard_library()?)?,
            toolchain,
            runtime: OnceCell::new(),
            cache: Cache::find(),
            targets: Vec::new(),
            passes: Vec::new(),
            observers: Vec::new(),
            depth: Cell::new(0),
            on_accepted: || {},
            on_progress: |_| {},
        })
    }

    /// The LLVM library.
    pub fn llvm(&self) -> &'static Llvm {
        self.llvm
    }

    /// Uses another cache, or none. A compiler with added targets, passes or observers keeps only
    /// the device runtime there, since it cannot know what they depend on.
    pub fn set_cache(&mut self, cache: Option<Cache>) {
        self.cache = cache;
    }

    /// Adds the targets `KIND` and `KIND:DETAIL`, ahead of Warpway's own. `parse` gets the detail.
    pub fn add_target(
        &mut self,
        kind: &str,
        parse: impl Fn(Option<&str>) -> Result<Box<dyn Target>> + 'static,
    ) {
        self.targets.push((kind.into(), Box::new(parse)));
    }

    /// Runs `pass` as the last step towards `stage`, in every job. Up to `linked` it may add any
    /// code that a kernel could hold; later, only what the module's target takes as it is.
    ///
    /// # Panics
    ///
    /// If the stage is `asm`, which has no module.
    pub fn add_pass(
        &mut self,
        stage: Stage,
        name: &str,
        pass: impl Fn(&Run<'_>, &mut Module) -> Result<()> + 'static,
    ) {
        assert!(stage != Stage::Asm, "the stage `asm` has no module");
        self.passes.push((stage, name.into(), Box::new(pass)));
    }

    /// Calls `observer` with each stage, its target's name (empty up to `portable`) and its text.
    pub fn observe(&mut self, observer: impl Fn(Stage, &str, &str) + 'static) {
        self.observers.push(Box::new(observer));
    }

    /// Finds the kernels of a Rust program, and checks what their closures capture.
    #[doc(hidden)]
    pub fn gather(&self, program: &Program) -> Result<Vec<RustKernel>> {
        (self.on_accepted)();
        frontends::rust::gather(self, &Context::new(self.llvm), program)
    }

    /// Runs a job. A pass may call this too.
    pub fn compile(&self, job: &Job) -> Result<Compiled> {
        let (context, targets) = (Context::new(self.llvm), self.targets_of(job)?);
        match self.run(&context, job, &targets, job.stop_at.map_or(Goal::Code, Goal::Text)) {
            Ok(compiled) => Ok(compiled),
            Err(Stop::Text(text)) => Ok(Compiled { files: vec![text], ..Compiled::default() }),
            Err(Stop::Failed(Error::Refused(found))) => Err(refusal(job, found)),
            Err(stop) => Err(stop.into_error()),
        }
    }

    /// Runs a job as far as `stage` of its first target, and returns the module, which can be
    /// linked with others of `context`. Up to `portable`, the job needs no target.
    pub fn module(&self, context: &Context, job: &Job, stage: Stage) -> Result<Module> {
        match self.run(context, job, &self.targets_of(job)?, Goal::Module(stage)) {
            Err(Stop::Module(module)) => Ok(module),
            Err(stop) => Err(stop.into_error()),
            Ok(_) => Err(Error::Usage(format!("the stage `{stage}` has no module"))),
        }
    }

    pub(crate) fn run(
        &self,
        context: &Context,
        job: &Job,
        targets: &[Box<dyn Target>],
        goal: Goal,
    ) -> pipeline::Flow<Compiled> {
        /// Counts down again also when a caller's pass panics.
        struct Nested<'a>(&'a Cell<u32>);
        impl Drop for Nested<'_> {
            fn drop(&mut self) {
                self.0.update(|depth| depth - 1);
            }
        }
        self.depth.update(|depth| depth + 1);
        let _nested = Nested(&self.depth);
        if self.depth.get() > DEEPEST {
            return Err(Error::Usage(format!("jobs start jobs more than {DEEPEST} deep")).into());
        }
        pipeline::run(self, context, job, targets, goal)
    }

    fn targets_of(&self, job: &Job) -> Result<Vec<Box<dyn Target>>> {
        job.targets.iter().map(|name| self.target(name)).collect()
    }

    pub(crate) fn target(&self, name: &str) -> Result<Box<dyn Target>> {
        let (kind, detail) = targets::split(name);
        let added = self.targets.iter().rfind(|(known, _)| known == kind);
        added.map_or_else(|| targets::parse(name), |(_, parse)| parse(detail))
    }

    pub(crate) fn is_extended(&self) -> bool {
        !(self.targets.is_empty() && self.passes.is_empty() && self.observers.is_empty())
    }

    pub(crate) fn runtime(&self) -> Result<&Libraries> {
        if let Some((libraries, _)) = self.runtime.get() {
            return Ok(libraries);
        }
        (self.on_progress)(Progress::Waiting(true));
        let files = runtime::libraries(&self.toolchain, self.cache.as_ref());
        (self.on_progress)(Progress::Waiting(false));
        let files = files?;
        let paths = files.iter().map(MemoryFile::path).chain(self.toolchain.standard_library()?);
        let libraries = Libraries::open(&paths.collect::<Vec<_>>())?;
        Ok(&self.runtime.get_or_init(|| (libraries, files)).0)
    }

    pub(crate) fn host(&self) -> Result<Machine> {
        Ok(Machine::new(self.llvm, crate::toolchain::HOST, "x86-64", "", 0)?)
    }
}

/// Lists the problems of the kernel's captures too, and dumps the module as it was refused.
fn refusal(job: &Job, mut found: Vec<Diagnostic>) -> Error {
    let known = job.source.problems();
    found.retain(|it| known.iter().all(|other| other.message != it.message));
    if let Some((prefix, evidence)) =
        job.dump.as_ref().zip(found.iter().find_map(|it| it.evidence.as_ref()))
    {
        let path = prefix.with_added_extension("refused.ll");
        if let Err(error) = std::fs::write(&path, &evidence.module) {
            return Error::io("write", &path, error);
        }
    }
    Error::Refused([known, &found].concat())
}
