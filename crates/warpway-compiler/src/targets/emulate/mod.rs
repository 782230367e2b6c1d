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

use warpway_emulator::{Family, Program};
use warpway_image::Code;
use warpway_llvm::{Llvm, Machine, Module};

use super::{Target, Variant};
use crate::passes::{self, Pass, Run};
use crate::{Error, Result};

struct Emulate {
    family: Family,
    target: Box<dyn Target>,
}

/// `real` gives the target that is emulated.
pub(super) fn parse(
    detail: Option<&str>,
    real: fn(&str) -> Result<Box<dyn Target>>,
) -> Result<Box<dyn Target>> {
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
    Ok(Box::new(Emulate { family, target: real(name)? }))
}

impl Emulate {
    fn translate(&self, module: Module, machine: &Machine) -> Result<Program> {
        if self.family != Family::Metal {
            return function::translate(&module, self.family);
        }
        let (context, library) = (module.context().clone(), self.target.emit(module, machine)?);
        function::translate(&air::load(&context, &library)?, self.family)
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

    fn last_passes(&self) -> &'static [Pass] {
        self.target.last_passes()
    }

    fn assembly(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        Ok(self.translate(module, machine)?.to_string().into_bytes())
    }

    fn shortcut(&self) -> Option<Pass> {
        Some(passes::make_narrow_shortcut)
    }

    /// On Metal the file is the real target's.
    fn package(&self, run: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        if self.family != Family::Metal {
            let program = self.translate(module, machine)?.to_bytes();
            return Ok((program.clone(), Code::Emulated(program)));
        }
        let (context, (library, code)) =
            (module.context().clone(), self.target.package(run, module, machine)?);
        let mut program = function::translate(&air::load(&context, &library)?, self.family)?;
        if let Code::Metal(code) = code {
            air::add_variables(&mut program, code);
        }
        Ok((library, Code::Emulated(program.to_bytes())))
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
