//! One run of the pipeline: what its steps share, and what happens between them.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use warpway_llvm::{Llvm, Machine, Module, Value};

use crate::compiler::Progress;
use crate::{Cache, Compiler, Error, Job, Result, Stage, names, passes, targets};

/// How far a run goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    Code,
    /// Code that the target keeps for itself, and that the cache cannot stand in for.
    Loaded,
    Text(Stage),
    Module(Stage),
}

/// Why a run ends early: it has failed, or has reached its goal.
pub(crate) enum Stop {
    Failed(Error),
    Text(Vec<u8>),
    Module(Module),
}

pub(crate) type Flow<T> = std::result::Result<T, Stop>;

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

impl Stop {
    pub(crate) fn into_error(self) -> Error {
        match self {
            Stop::Failed(error) => error,
            _ => Error::Internal("a run stopped short of its goal".into()),
        }
    }
}

/// A job under way, as its passes and targets see it.
pub struct Run<'a> {
    compiler: &'a Compiler,
    job: &'a Job,
    goal: Goal,
    /// The reporter's run is hidden from the caller.
    is_shown: bool,
    /// Whether there is a host program, which owns the mutable statics.
    pub(super) has_host: bool,
    /// The processor or features that the input was compiled for, if past the baseline.
    pub(super) host_flags: Option<String>,
    warnings: RefCell<Vec<String>>,
    timings: RefCell<Vec<(Stage, String, Duration)>>,
    last_lap: Cell<Instant>,
}

impl<'a> Run<'a> {
    /// The compiler, with which a pass can run another job.
    pub fn compiler(&self) -> &'a Compiler {
        self.compiler
    }

    /// The job.
    pub fn job(&self) -> &'a Job {
        self.job
    }

    /// The job's kernel or function in a module of this run.
    pub fn entry<'m>(&self, module: &'m Module) -> Value<'m> {
        names::kernel(module)
    }

    /// Adds to the job's warnings. One that is there already is not repeated.
    pub fn warn(&self, message: impl Into<String>) {
        let (message, mut warnings) = (message.into(), self.warnings.borrow_mut());
        if !warnings.contains(&message) {
            warnings.push(message);
        }
    }

    /// For [`Target::lower`](crate::Target::lower): fixes the host's sizes and offsets in `module`,
    /// gives it the triple and data layout of `machine`, and inlines the builtins that the LLVM
    /// text `builtins` defines. Fails if the module needs a builtin that is not there.
    pub fn adopt(&self, module: &mut Module, machine: &Machine, builtins: &str) -> Result<()> {
        targets::adopt(module, machine, builtins)?;
        let reached = crate::analysis::graph::reachable(names::kernel(module));
        let is_missing = |name: &&str| {
            module.function(name).is_some_and(|it| it.is_declaration() && reached.contains(&it))
        };
        names::BUILTINS.iter().map(|(name, _)| *name).find(is_missing).map_or(Ok(()), |name| {
            let (entry, triple) = (names::path_of(names::kernel(module)), machine.triple());
            Err(Error::Input(format!("`{entry}` needs `{name}`, which {triple} lacks")))
        })
    }

    pub(super) fn new(compiler: &'a Compiler, job: &'a Job, goal: Goal) -> Run<'a> {
        Run {
            compiler,
            job,
            goal,
            is_shown: true,
            has_host: job.source.has_host(),
            host_flags: None,
            warnings: RefCell::default(),
            timings: RefCell::default(),
            last_lap: Cell::new(Instant::now()),
        }
    }

    pub(super) fn note_host(&mut self, input: &Module) {
        self.host_flags = host_flags(input);
    }

    pub(super) fn for_reporter(&self) -> Run<'a> {
        let fresh = Run::new(self.compiler, self.job, Goal::Code);
        Run { is_shown: false, host_flags: self.host_flags.clone(), ..fresh }
    }

    pub(crate) fn is_function(&self) -> bool {
        self.job.is_function
    }

    pub(crate) fn llvm(&self) -> &'static Llvm {
        self.compiler.llvm()
    }

    pub(crate) fn toolchain(&self) -> &crate::Toolchain {
        &self.compiler.toolchain
    }

    /// The cache, unless someone waits for the stages or may change them.
    pub(super) fn cache(&self) -> Option<&Cache> {
        let is_plain = self.goal == Goal::Code
            && self.job.uses_cache
            && self.job.dump.is_none()
            && self.job.source.problems().is_empty()
            && !self.compiler.is_extended();
        self.compiler.cache.as_ref().filter(|_| is_plain)
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    pub(super) fn take_timings(&self) -> Vec<(Stage, String, Duration)> {
        self.timings.take()
    }

    /// Says which stage comes next, for the message if the process ends before it.
    pub(super) fn begin(&self, stage: Stage, target: &str) {
        (self.compiler.on_progress)(Progress::Towards(stage, target.into()));
    }

    /// Counts the time since the last call towards `stage`.
    pub(super) fn lap(&self, stage: Stage, target: &str) {
        let since = self.last_lap.replace(Instant::now()).elapsed();
        self.timings.borrow_mut().push((stage, target.into(), since));
    }

    pub(super) fn has_routine(&self) -> Result<impl Fn(&str) -> bool> {
        let runtime = self.compiler.runtime()?;
        Ok(|symbol: &str| runtime.defines(symbol))
    }

    /// Defines the routines that `module` calls, and returns whether there were any. The module
    /// must still have the host's data layout.
    pub(crate) fn link_runtime(&self, module: &mut Module) -> Result<bool> {
        let linked = self.compiler.runtime()?.resolve(module)?;
        if linked {
            passes::strip_host_attributes(module);
            passes::internalize(module, names::kernel(module));
            module.name_frames_by_symbol(|symbol| symbol.starts_with("_R"));
            module.run_passes("globaldce,strip-nonlinetable-debuginfo", None)?;
        }
        Ok(linked)
    }

    /// Runs one step. Debug builds verify after each, to name the one at fault.
    pub(crate) fn pass<T>(
        &self,
        name: &str,
        module: &mut Module,
        step: impl FnOnce(&mut Module) -> Result<T>,
    ) -> Result<T> {
        let checked = step(module).and_then(|value| match cfg!(debug_assertions) {
            true => Ok(module.verify().map(|()| value)?),
            false => Ok(value),
        });
        checked.map_err(|error| error.during(&format!("in the pass `{name}`")))
    }

    /// Marks a stage. `target` is empty for those that all targets share.
    pub(super) fn stage(&self, stage: Stage, target: &str, module: &mut Module) -> Flow<()> {
        let added = self.compiler.passes.iter().filter(|(at, ..)| *at == stage && self.is_shown);
        for (_, name, pass) in added {
            pass(self, module)?;
            self.check_added_pass(name, stage, module)?;
        }
        module
            .verify()
            .map_err(|error| Error::from(error).during(&format!("at the stage `{stage}`")))?;
        let problems = self.job.source.problems();
        if stage == Stage::Portable && !problems.is_empty() {
            return Err(Error::Refused(problems.to_vec()).into());
        }
        self.show(stage, target, "ll", || Ok(module.to_text().into_bytes()))?;
        if self.goal == Goal::Module(stage) {
            let module = module.clone();
            // It is now one function among others, in whatever it is linked with.
            names::kernel(&module).unmark(names::KERNEL);
            return Err(Stop::Module(module));
        }
        self.lap(stage, target);
        self.begin(Stage::ALL[stage as usize + 1], target);
        Ok(())
    }

    /// What a caller's pass gets wrong is no fault of ours.
    fn check_added_pass(&self, name: &str, stage: Stage, module: &Module) -> Result<()> {
        let blame = |what: String| Error::Usage(format!("the added pass `{name}` left {what}"));
        module.verify().map_err(|error| blame(error.to_string()))?;
        if module.definitions().into_iter().filter(|it| it.has(names::KERNEL)).count() != 1 {
            return Err(blame("no entry, or several".into()));
        }
        // Nothing is linked in after this, and validation is over.
        let is_ours = |name: &str| name.starts_with("warpway") || name.starts_with(names::RUNTIME);
        let mut undefined = module.functions().into_iter().filter(|it| {
            it.is_declaration()
                && !it.is_intrinsic()
                && !it.users().is_empty()
                && !is_ours(&it.name())
        });
        match undefined.next().filter(|_| stage == Stage::Portable) {
            Some(function) => Err(blame(format!("`{}` undefined", function.name()))),
            None => Ok(()),
        }
    }

    pub(super) fn assembly(
        &self,
        target: &str,
        text: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Flow<()> {
        self.show(Stage::Asm, target, "s", text)
    }

    fn show(
        &self,
        stage: Stage,
        target: &str,
        extension: &str,
        text: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Flow<()> {
        let (is_last, observers) = (self.goal == Goal::Text(stage), &self.compiler.observers);
        if self.is_shown && (is_last || self.job.dump.is_some() || !observers.is_empty()) {
            let (text, dot) = (text()?, if target.is_empty() { "" } else { "." });
            self.dump(&format!("{target}{dot}{}-{stage}.{extension}", stage as u32), || {
                text.clone()
            })?;
            for observer in observers {
                observer(stage, target, &String::from_utf8_lossy(&text));
            }
            if is_last {
                return Err(Stop::Text(text));
            }
        }
        Ok(())
    }

    pub(super) fn dump(&self, suffix: &str, content: impl FnOnce() -> Vec<u8>) -> Result<()> {
        let Some(prefix) = self.job.dump.as_ref().filter(|_| self.is_shown) else { return Ok(()) };
        let mut path = prefix.clone().into_os_string();
        path.push(format!(".{}", suffix.replace(':', "-")));
        std::fs::write(&path, content()).map_err(|error| Error::io("write", path.as_ref(), error))
    }
}

/// Reads the flags from the first function that the kernel calls, which the user's compiler made.
fn host_flags(input: &Module) -> Option<String> {
    const BASELINE: [&str; 9] =
        ["+64bit", "+cmov", "+cx8", "+fxsr", "+mmx", "+nopl", "+sse", "+sse2", "+x87"];
    // Zig also lists how code is tuned, which adds no instructions.
    const TUNING: [&str; 8] = [
        "+slow-",
        "+fast-",
        "+prefer-",
        "+false-deps-",
        "+tuning-",
        "+idiv",
        "+macrofusion",
        "+vzeroupper",
    ];
    let entry =
        names::kernel(input).instructions().into_iter().find_map(|it| it.called_function())?;
    let cpu = entry
        .text_attribute("target-cpu")
        .filter(|cpu| !["x86-64", "generic"].contains(&cpu.as_str()));
    cpu.or_else(|| {
        let features = entry.text_attribute("target-features")?;
        let extra: Vec<_> = features
            .split(',')
            .filter(|it| it.starts_with('+') && !BASELINE.contains(it))
            .filter(|it| !TUNING.iter().any(|start| it.starts_with(start)))
            .collect();
        (!extra.is_empty()).then(|| extra.join(","))
    })
}
