//! `emulate:TARGET`: every step of that target but the last. The IR that its back end would get is
//! spelt as a program for `warpway-emulator`.
//!
//! Nothing here calls a pass or shares a table with the targets, whose mistakes it is to find.

mod code;
mod constants;
mod function;
mod intrinsics;
#[cfg(test)]
mod tests;
mod vendor;
mod wide;

use warpway_emulator::Family;
use warpway_image::Code;
use warpway_llvm::{Llvm, Machine, Module};

use super::{Output, Target, Variant};
use crate::pipeline::Run;
use crate::{Error, Result};

struct Emulate {
    family: Family,
    target: Box<dyn Target>,
}

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    let name = detail.unwrap_or_default();
    let family = match name.split(':').next() {
        Some("ptx") => Family::Ptx,
        Some("gcn") => Family::Gcn,
        _ => {
            return Err(Error::Usage(format!(
                "there is no target `emulate:{name}`; try `emulate:ptx` or `emulate:gcn`"
            )));
        }
    };
    Ok(Box::new(Emulate { family, target: super::parse(name)? }))
}

impl Target for Emulate {
    fn name(&self) -> String {
        format!("emulate:{}", self.target.name())
    }

    fn extension(&self) -> &'static str {
        "emulated"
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

    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(function::translate(&module, self.family)?.to_string().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(function::translate(&module, self.family)?.to_bytes())
    }

    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        Ok(Code::Emulated(outputs.remove(0).bytes))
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
