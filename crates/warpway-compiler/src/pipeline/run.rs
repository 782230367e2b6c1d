//! One run of the pipeline: what its steps share, and what happens between them.

use std::path::PathBuf;

use warpway_llvm::{Llvm, Module};

use super::Compiler;
use crate::{Diagnostic, Error, Job, Result, Source, Stage, names, passes};

/// Why a run ends early.
pub(super) enum Stop {
    Failed(Error),
    /// The job asked for this stage's text.
    Reached(Vec<u8>),
}

pub(super) type Flow<T> = std::result::Result<T, Stop>;

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

#[derive(Clone)]
pub(crate) struct Run<'a> {
    compiler: &'a Compiler,
    stop_at: Option<Stage>,
    dump: Option<PathBuf>,
    /// Reasons to refuse the kernel, which wait until validation has had its say.
    problems: Vec<Diagnostic>,
    /// Whether there is a host program, which owns the mutable statics.
    pub(super) has_host: bool,
    /// The processor or features that the input was compiled for, if past the baseline.
    pub(super) host_flags: Option<String>,
}

impl<'a> Run<'a> {
    pub(super) fn new(compiler: &'a Compiler, job: &Job, input: &Module) -> Run<'a> {
        let has_host = matches!(job.source, Source::Rust(_));
        Run {
            compiler,
            stop_at: job.stop_at,
            dump: job.dump.clone(),
            problems: job.source.problems().to_vec(),
            has_host,
            host_flags: host_flags(input),
        }
    }

    pub(super) fn for_reporter(&self) -> Run<'a> {
        Run { stop_at: None, dump: None, ..self.clone() }
    }

    pub(crate) fn llvm(&self) -> &'static Llvm {
        self.compiler.llvm()
    }

    pub(crate) fn toolchain(&self) -> &crate::Toolchain {
        &self.compiler.toolchain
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
    pub(super) fn stage(&self, stage: Stage, target: &str, module: &Module) -> Flow<()> {
        module
            .verify()
            .map_err(|error| Error::from(error).during(&format!("at the stage `{stage}`")))?;
        if stage == Stage::Portable && !self.problems.is_empty() {
            return Err(Error::Refused(self.problems.clone()).into());
        }
        self.show(stage, target, "ll", || Ok(module.to_text().into_bytes()))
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
        let is_last = self.stop_at == Some(stage);
        if is_last || self.dump.is_some() {
            let (text, dot) = (text()?, if target.is_empty() { "" } else { "." });
            self.dump(&format!("{target}{dot}{}-{stage}.{extension}", stage as u32), || {
                text.clone()
            })?;
            if is_last {
                return Err(Stop::Reached(text));
            }
        }
        Ok(())
    }

    pub(super) fn dump(&self, suffix: &str, content: impl FnOnce() -> Vec<u8>) -> Result<()> {
        let Some(prefix) = &self.dump else { return Ok(()) };
        let mut path = prefix.clone().into_os_string();
        path.push(format!(".{}", suffix.replace(':', "-")));
        std::fs::write(&path, content()).map_err(|error| Error::io("write", path.as_ref(), error))
    }
}

/// Reads the flags from the first function that the kernel calls, which the user's compiler made.
fn host_flags(input: &Module) -> Option<String> {
    const BASELINE: [&str; 7] = ["+cmov", "+cx8", "+fxsr", "+mmx", "+sse", "+sse2", "+x87"];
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
            .collect();
        (!extra.is_empty()).then(|| extra.join(","))
    })
}
