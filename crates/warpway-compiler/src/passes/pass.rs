//! What a pass is, and how a table of them is written.

use warpway_llvm::Module;

use super::Run;
use crate::{Error, Result};

/// A named change to a module. The pipeline, the targets, dumps, errors and tests all know it by this.
#[derive(Clone, Copy)]
pub struct Pass {
    /// That of its constant, and most often of its file and its function.
    pub(crate) name: &'static str,
    pub(crate) step: fn(Option<&Run<'_>>, &mut Module) -> Result<()>,
}

impl Pass {
    /// As dumps, errors and tests spell it.
    pub(crate) fn name(self) -> String {
        self.name.replace('_', "-")
    }

    /// Runs it outside a job, which only a pass that takes no [`Run`] can.
    pub(crate) fn apply(self, module: &mut Module) -> Result<()> {
        self.apply_in(None, module)
    }

    /// Debug builds verify the module afterwards, to name the pass at fault.
    fn apply_in(self, run: Option<&Run<'_>>, module: &mut Module) -> Result<()> {
        run.inspect(|run| run.trace(format!("  {}", self.name())));
        let verify =
            |module: &Module| if cfg!(debug_assertions) { module.ensure_valid() } else { Ok(()) };
        let outcome = (self.step)(run, module).and_then(|()| Ok(verify(module)?));
        outcome.map_err(|error| error.during(&format!("in the pass `{}`", self.name())))
    }
}

/// What can be a pass: a function of the module and perhaps the run, a pipeline of LLVM's, or a list of
/// other passes. `Shape` only tells the implementations apart.
pub(crate) trait Step<Shape> {
    fn take(self, run: Option<&Run<'_>>, module: &mut Module) -> Result<()>;
}

/// What such a function returns.
pub(crate) trait Outcome {
    fn into_result(self) -> Result<()>;
}

impl Outcome for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Outcome for Result<()> {
    fn into_result(self) -> Result<()> {
        self
    }
}

macro_rules! step {
    ($shape:literal: $($parameter:ty),* => |$run:tt, $module:ident| $($argument:expr),*) => {
        impl<O: Outcome, F: Fn($($parameter),*) -> O> Step<[O; $shape]> for F {
            fn take(self, $run: Option<&Run<'_>>, $module: &mut Module) -> Result<()> {
                self($($argument),*).into_result()
            }
        }
    };
}

step!(0: &Module => |_, module| module);
step!(1: &mut Module => |_, module| module);
step!(2: &Run<'_>, &Module => |run, module| needed(run)?, module);
step!(3: &Run<'_>, &mut Module => |run, module| needed(run)?, module);

fn needed<'r, 'a>(run: Option<&'r Run<'a>>) -> Result<&'r Run<'a>> {
    run.ok_or_else(|| Error::Internal("it runs only in a job".into()))
}

impl Step<()> for &str {
    fn take(self, _: Option<&Run<'_>>, module: &mut Module) -> Result<()> {
        Ok(module.run_passes(self, None)?)
    }
}

impl Step<()> for &[Pass] {
    fn take(self, run: Option<&Run<'_>>, module: &mut Module) -> Result<()> {
        self.iter().try_for_each(|pass| pass.apply_in(run, module))
    }
}

/// Declares a [`Pass`] for each row. `name` alone stands for the function `name::name`, and
/// `name = step` for any [`Step`].
macro_rules! table {
    ($($(#[$doc:meta])* $name:ident $(= $step:expr)?,)*) => {
        $(
            $(#[$doc])*
            #[allow(non_upper_case_globals)]
            pub(crate) const $name: $crate::passes::Pass = $crate::passes::Pass {
                name: stringify!($name),
                step: |run, module| {
                    $crate::passes::Step::take($crate::passes::table!(@step $name $($step)?), run, module)
                },
            };
        )*

        #[cfg(test)]
        pub(crate) const TABLE: &[$crate::passes::Pass] = &[$($name),*];
    };
    (@step $name:ident) => { $name::$name };
    (@step $name:ident $step:expr) => { $step };
}
pub(crate) use table;
