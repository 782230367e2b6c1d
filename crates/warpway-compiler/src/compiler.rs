//! The compiler as callers see it: what it keeps between jobs, and what they can add to it.

use std::cell::Cell;

use warpway_llvm::{Context, Llvm, Module};

use crate::frontends::{self, Resources};
use crate::ir::facts::KERNEL;
use crate::pipeline::{Hooks, Pipeline};
use crate::{
    Cache, Compiled, Diagnostic, Error, Job, Program, Result, Run, RustKernel, Stage, Target,
    Toolchain, ir, targets,
};

/// How deeply jobs may start other jobs.
const DEEPEST: u32 = 32;

type ParseTarget = dyn Fn(Option<&str>) -> Result<Box<dyn Target>>;

/// The compiler, in this process.
pub struct Compiler {
    pub(crate) resources: Resources,
    pub(crate) hooks: Hooks,
    targets: Vec<(String, Box<ParseTarget>)>,
    depth: Cell<u32>,
}

impl<'a> Run<'a> {
    /// The compiler, with which a pass can run another job.
    pub fn compiler(&self) -> &'a Compiler {
        self.compiler.downcast_ref().expect("a compiler has started the run")
    }
}

impl Compiler {
    /// Loads the toolchain's LLVM, or the one that `WARPWAY_LLVM` names. It uses the user's cache.
    pub fn new(toolchain: Toolchain) -> Result<Compiler> {
        let (passes, observers, targets, depth) = Default::default();
        let hooks = Hooks { passes, observers, has_targets: false, on_accepted: || {} };
        Ok(Compiler { resources: Resources::new(toolchain)?, hooks, targets, depth })
    }

    /// The LLVM library.
    pub fn llvm(&self) -> &'static Llvm {
        self.resources.llvm
    }

    /// Uses another cache, or none. A compiler with added targets, passes or observers keeps only
    /// the device runtime there, since it cannot know what they depend on.
    pub fn set_cache(&mut self, cache: Option<Cache>) {
        self.resources.cache = cache;
    }

    /// Adds the targets `KIND` and `KIND:DETAIL`, ahead of Warpway's own. `parse` gets the detail.
    pub fn add_target(
        &mut self,
        kind: &str,
        parse: impl Fn(Option<&str>) -> Result<Box<dyn Target>> + 'static,
    ) {
        self.hooks.has_targets = true;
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
        self.hooks.passes.push((stage, name.into(), Box::new(pass)));
    }

    /// Calls `observer` with each stage, its target's name (empty up to `portable`) and its text.
    pub fn observe(&mut self, observer: impl Fn(Stage, &str, &str) + 'static) {
        self.hooks.observers.push(Box::new(observer));
    }

    /// Finds the kernels of a Rust program, and checks what their closures capture.
    #[doc(hidden)]
    pub fn gather(&self, program: &Program) -> Result<Vec<RustKernel>> {
        (self.hooks.on_accepted)();
        frontends::rust::gather(&self.resources, &Context::new(self.llvm()), program)
    }

    /// Runs a job. A pass may call this too.
    pub fn compile(&self, job: &Job) -> Result<Compiled> {
        let (context, targets) = (Context::new(self.llvm()), self.targets_of(job)?);
        let outcome = self.run(job, |pipeline| {
            let Some(stage) = job.stop_at else { return pipeline.compile(&context, &targets) };
            let (module, assembly) = pipeline.stop_at(&context, &targets, stage)?;
            let text = assembly.unwrap_or_else(|| module.to_text().into_bytes());
            Ok(Compiled { files: vec![text], ..Compiled::default() })
        });
        outcome.map_err(
            |error| if let Error::Refused(found) = error { refusal(job, found) } else { error },
        )
    }

    /// Runs a job as far as `stage` of its first target, and returns the module, which can be
    /// linked with others of `context`. Up to `portable`, the job needs no target.
    pub fn module(&self, context: &Context, job: &Job, stage: Stage) -> Result<Module> {
        let targets = self.targets_of(job)?;
        let (module, None) =
            self.run(job, |pipeline| pipeline.stop_at(context, &targets, stage))?
        else {
            return Err(Error::Usage(format!("the stage `{stage}` has no module")));
        };
        // It is now one function among others, in whatever it is linked with.
        KERNEL.take_off(ir::kernel(&module));
        Ok(module)
    }

    pub(crate) fn run<T>(
        &self,
        job: &Job,
        work: impl FnOnce(&Pipeline<'_>) -> Result<T>,
    ) -> Result<T> {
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
            return Err(Error::Usage(format!("jobs start jobs more than {DEEPEST} deep")));
        }
        let (has_host, products) = (job.source.has_host(), Default::default());
        let run = Run { compiler: self, services: &self.resources, job, has_host, products };
        work(&Pipeline::new(run, &self.resources, &self.hooks))
    }

    fn targets_of(&self, job: &Job) -> Result<Vec<Box<dyn Target>>> {
        job.targets.iter().map(|name| self.target(name)).collect()
    }

    pub(crate) fn target(&self, name: &str) -> Result<Box<dyn Target>> {
        let (kind, detail) = targets::split(name);
        let added = self.targets.iter().rfind(|(known, _)| known == kind);
        added.map_or_else(
            || targets::parse(name, self.resources.toolchain.host),
            |(_, parse)| parse(detail),
        )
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
    let mut all = [known, &found].concat();
    if matches!(&job.source, crate::Source::Rust(kernel) if kernel.is_loop) {
        all.iter_mut().for_each(|problem| problem.help += "; or keep rayon for this loop");
    }
    Error::Refused(all)
}
