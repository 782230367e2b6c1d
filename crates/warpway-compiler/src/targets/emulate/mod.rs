//! `emulate:TARGET`: every step of that target but the last. The IR that its back end would get is
//! spelt as a program for `warpway-emulator`. For Metal that IR is read back from the written library.
//!
//! Nothing here calls a pass or shares a table with the targets, whose mistakes it is to find.

mod air;
mod code;
mod constants;
mod function;
mod intrinsics;
#[cfg(test)]
mod tests;
mod vendor;
mod wide;

use std::cell::RefCell;

use warpway_emulator::{Family, Program};
use warpway_image::Code;
use warpway_llvm::{Llvm, Machine, Module};

use super::{Output, Target, Variant};
use crate::pipeline::Run;
use crate::{Error, Result};

struct Emulate {
    family: Family,
    target: Box<dyn Target>,
    /// On Metal the file is the real target's, so its program waits here for the image.
    from_library: RefCell<Option<Program>>,
}

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    let name = detail.unwrap_or_default();
    let family = match name.split(':').next() {
        Some("ptx") => Family::Ptx,
        Some("gcn") => Family::Gcn,
        Some("metal") => Family::Metal,
        _ => {
            return Err(Error::Usage(format!(
                "there is no target `emulate:{name}`; try `emulate:ptx`, `emulate:gcn` or `emulate:metal`"
            )));
        }
    };
    Ok(Box::new(Emulate { family, target: super::parse(name)?, from_library: RefCell::default() }))
}

impl Emulate {
    /// The program, and on Metal the library that it was read from.
    fn translate(&self, module: Module, machine: &Machine) -> Result<(Program, Option<Vec<u8>>)> {
        if self.family != Family::Metal {
            return Ok((function::translate(&module, self.family)?, None));
        }
        let (context, library) = (module.context().clone(), self.target.emit(module, machine)?);
        Ok((function::translate(&air::load(&context, &library)?, self.family)?, Some(library)))
    }
}

impl Target for Emulate {
    fn name(&self) -> String {
        format!("emulate:{}", self.target.name())
    }

    fn extension(&self) -> &'static str {
        if self.family == Family::Metal { self.target.extension() } else { "emulated" }
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        self.target.variants(llvm)
    }

    fn has_subgroups(&self) -> bool {
        self.target.has_subgroups()
    }

    fn has_shared_memory(&self) -> bool {
        self.target.has_shared_memory()
    }

    fn prepare(&self, run: &Run<'_>, module: &mut Module) -> Result<()> {
        self.target.prepare(run, module)
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        self.target.lower(run, module, machine)
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        self.target.optimize(module, machine)
    }

    fn legalize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        self.target.legalize(module, machine)
    }

    fn assembly(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        Ok(self.translate(module, machine)?.0.to_string().into_bytes())
    }

    fn emit(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        let (program, library) = self.translate(module, machine)?;
        let Some(library) = library else { return Ok(program.to_bytes()) };
        self.from_library.replace(Some(program));
        Ok(library)
    }

    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        let Some(mut program) = self.from_library.take() else {
            return Ok(Code::Emulated(outputs.remove(0).bytes));
        };
        if let Code::Metal(code) = self.target.package(outputs)? {
            air::add_variables(&mut program, code);
        }
        Ok(Code::Emulated(program.to_bytes()))
    }
}

/// The error for what the hardware could run.
fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::Input(format!("the emulator cannot run `{what}`"))
}

/// The error for IR that the target should not have made.
fn invalid(why: String) -> Error {
    Error::Internal(format!("the emulator found that {why}"))
}
