//! A job under way: what its passes may ask, and what they leave beside the module.

use std::any::Any;
use std::cell::RefCell;

use warpway_image::plan::Constants;
use warpway_image::{Premise, Site, Static};
use warpway_llvm::{Module, Value};

use super::{Pass, Step};
use crate::{Job, Result, Toolchain, ir};

/// What a front end does for passes and targets, which know none.
pub(crate) trait Services {
    fn toolchain(&self) -> &Toolchain;

    /// Whether the device runtime has a routine of this name.
    fn has_routine(&self, name: &str) -> Result<bool>;

    /// Defines the routines that `module` calls, and returns whether there were any. Unless they
    /// only compute with scalars, the module must still have the host's data layout.
    fn link_runtime(&self, module: &mut Module) -> Result<bool>;
}

/// What passes have taken out of the module, for the image.
#[derive(Default)]
pub(crate) struct Products {
    pub(crate) statics: Vec<Static>,
    /// Whether some of those are state, and not constants.
    pub(crate) has_device_statics: bool,
    pub(crate) constants: Option<Constants>,
    /// Those of the build in hand.
    pub(crate) sites: Vec<Site>,
    pub(crate) premise: Option<Premise>,
    pub(crate) reporter: Option<Module>,
    pub(crate) warnings: Vec<String>,
    /// A line for each pass and each stage so far, if the job is dumped.
    pub(crate) trace: String,
}

/// A job under way, as its passes and targets see it.
pub struct Run<'a> {
    /// Only added passes look at it.
    pub(crate) compiler: &'a dyn Any,
    pub(crate) services: &'a dyn Services,
    pub(crate) job: &'a Job,
    /// Whether there is a host program, which owns the mutable statics.
    pub(crate) has_host: bool,
    pub(crate) products: RefCell<Products>,
}

impl<'a> Run<'a> {
    /// The job.
    pub fn job(&self) -> &'a Job {
        self.job
    }

    /// The job's kernel or function in a module of this run.
    pub fn entry<'m>(&self, module: &'m Module) -> Value<'m> {
        ir::kernel(module)
    }

    /// Adds to the job's warnings. One that is there already is not repeated.
    pub fn warn(&self, message: impl Into<String>) {
        let (message, warnings) = (message.into(), &mut self.products.borrow_mut().warnings);
        if !warnings.contains(&message) {
            warnings.push(message);
        }
    }

    pub(crate) fn is_function(&self) -> bool {
        self.job.is_function
    }

    pub(crate) fn apply(&self, module: &mut Module, passes: &[Pass]) -> Result<()> {
        passes.take(Some(self), module)
    }

    pub(crate) fn trace(&self, line: String) {
        if self.job.dump.is_some() {
            self.products.borrow_mut().trace.extend([&line, "\n"]);
        }
    }
}
