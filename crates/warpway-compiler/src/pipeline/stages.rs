//! What happens at a stage: a caller's passes run, the module is verified, and it is shown and dumped.

use std::time::Instant;

use warpway_llvm::Module;

use super::Pipeline;
use crate::job::Progress;
use crate::passes::Run;
use crate::{Error, Result, Stage, ir};

type AddedPass = dyn Fn(&Run<'_>, &mut Module) -> Result<()>;
type Observer = dyn Fn(Stage, &str, &str);

/// What a caller has added to the pipeline.
pub(crate) struct Hooks {
    pub(crate) passes: Vec<(Stage, String, Box<AddedPass>)>,
    pub(crate) observers: Vec<Box<Observer>>,
    /// Whether a target may be one of theirs.
    pub(crate) has_targets: bool,
    /// Called when the inputs have been read and found valid.
    pub(crate) on_accepted: fn(),
}

impl Pipeline<'_> {
    /// Says which stage comes next, for the message if the process ends before it.
    pub(super) fn begin(&self, stage: Stage, target: &str) {
        (self.resources.on_progress)(Progress::Towards(stage, target.into()));
    }

    /// Counts the time since the last call towards `stage`.
    pub(super) fn lap(&self, stage: Stage, target: &str) {
        if self.is_shown.get() {
            let since = self.last_lap.replace(Instant::now()).elapsed();
            self.timings.borrow_mut().push((stage, target.into(), since));
        }
    }

    /// Runs one of a target's methods as if it were a pass.
    pub(super) fn step(
        &self,
        name: &str,
        module: &mut Module,
        step: impl FnOnce(&mut Module) -> Result<()>,
    ) -> Result<()> {
        self.run.trace(format!("  {name}"));
        let outcome = step(module).and_then(|()| Ok(module.ensure_valid()?));
        outcome.map_err(|error| error.during(&format!("in the pass `{name}`")))
    }

    /// Marks a stage. `target` is empty for those that all targets share.
    pub(super) fn stage(&self, stage: Stage, target: &str, module: &mut Module) -> Result<()> {
        for (_, name, pass) in
            self.hooks.passes.iter().filter(|(at, ..)| *at == stage && self.is_shown.get())
        {
            self.run.trace(format!("  {name}"));
            pass(&self.run, module)?;
            check_added_pass(name, stage, module)?;
        }
        module
            .verify()
            .map_err(|error| Error::from(error).during(&format!("at the stage `{stage}`")))?;
        let problems = self.run.job.source.problems();
        if stage == Stage::Portable && !problems.is_empty() {
            return Err(Error::Refused(problems.to_vec()));
        }
        self.show(stage, target, || Ok(module.to_text().into_bytes()))?;
        self.lap(stage, target);
        self.begin(Stage::ALL[stage as usize + 1], target);
        Ok(())
    }

    /// Hands a stage's text to the observers and the dump, if there are any.
    pub(super) fn show(
        &self,
        stage: Stage,
        target: &str,
        text: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<()> {
        if self.is_shown.get() && (self.run.job.dump.is_some() || !self.hooks.observers.is_empty())
        {
            let (text, dot) = (text()?, if target.is_empty() { "" } else { "." });
            let extension = if stage == Stage::Asm { "s" } else { "ll" };
            let name = format!("{target}{dot}{}-{stage}.{extension}", stage as u32);
            self.dump(&name, &text)?;
            self.run.trace(name.replace(':', "-"));
            self.dump("passes.txt", self.run.products.borrow().trace.as_bytes())?;
            for observer in &self.hooks.observers {
                observer(stage, target, &String::from_utf8_lossy(&text));
            }
        }
        Ok(())
    }

    pub(super) fn dump(&self, suffix: &str, content: &[u8]) -> Result<()> {
        let Some(prefix) = self.run.job.dump.as_ref().filter(|_| self.is_shown.get()) else {
            return Ok(());
        };
        let mut path = prefix.clone();
        path.as_mut_os_string().push(format!(".{}", suffix.replace(':', "-")));
        std::fs::write(&path, content).map_err(|error| Error::io("write", &path, error))
    }
}

/// What a caller's pass gets wrong is no fault of ours.
fn check_added_pass(name: &str, stage: Stage, module: &Module) -> Result<()> {
    let blame = |what: String| Error::Usage(format!("the added pass `{name}` left {what}"));
    module.verify().map_err(|error| blame(error.to_string()))?;
    if module.definitions().into_iter().filter(|&it| ir::is_kernel(it)).count() != 1 {
        return Err(blame("no entry, or several".into()));
    }
    // Nothing is linked in after this, and validation is over.
    let mut undefined = module.functions().into_iter().filter(|&it| {
        let is_ours = ir::Builtin::of(it).is_some() || ir::is_own_or_routine(&it.name());
        it.is_declaration() && !it.is_intrinsic() && !it.users().is_empty() && !is_ours
    });
    match undefined.next().filter(|_| stage == Stage::Portable) {
        Some(function) => Err(blame(format!("`{}` undefined", function.name()))),
        None => Ok(()),
    }
}
