//! SPIR-V for OpenCL, which we write ourselves.

mod forbid_vectors;
mod hide_reductions;
mod hide_round_trips;
mod hide_strides;
mod keep_globals_in_kernel;
mod limit_inlining;
mod oclgrind;
mod pass_parameters;
mod place_atomics;
#[cfg(test)]
mod tests;
mod unknown_zero;

pub(crate) use forbid_vectors::forbid_vectors;
pub(crate) use hide_reductions::hide_reductions;
pub(crate) use hide_round_trips::hide_round_trips;
use warpway_image::Code;
use warpway_llvm::{Llvm, Machine, Module, Value};
use warpway_spirv::{Unsupported, Written};

use super::{Output, Target, Variant};
use crate::pipeline::Run;
use crate::{Error, Result, legalize, names};

/// Each position with its value in a fourth dimension.
const POSITIONS: [(&str, &str); 5] = [
    ("global_id", "0"),
    ("local_id", "0"),
    ("group_id", "0"),
    ("group_size", "1"),
    ("group_count", "1"),
];

/// Starts the name of each variable that a launch may change. The launcher must not lose those.
const STATIC: &str = "warpway.static.";

struct Spirv;

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    match detail {
        None => Ok(Box::new(Spirv)),
        Some("oclgrind") => Ok(Box::new(oclgrind::Oclgrind)),
        Some(detail) => {
            Err(Error::Usage(format!("there is no target `spirv:{detail}`; use `spirv`")))
        }
    }
}

impl Target for Spirv {
    fn name(&self) -> String {
        "spirv".into()
    }

    fn extension(&self) -> &'static str {
        "spv"
    }

    /// NVIDIA's machine tells the optimiser that this is a GPU. It generates no code.
    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        Ok(vec![Variant {
            suffix: "",
            machine: Machine::new(llvm, "nvptx64-nvidia-cuda", "sm_75", "", 2)?,
        }])
    }

    fn prepare(&self, _: &Run<'_>, module: &mut Module) -> Result<()> {
        legalize::copy_byval_arguments(module)?;
        legalize::move_frames_to_stack(module)
    }

    fn lower(&self, _: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        pass_parameters::pass_parameters(module)?;
        let positions = POSITIONS.map(|(name, beyond)| {
            include_str!("position.ll").replace("$NAME", name).replace("$BEYOND", beyond)
        });
        super::adopt(module, machine, &(positions.concat() + include_str!("builtins.ll")))?;
        let kernel = names::kernel(module);
        if !kernel.name().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            kernel.set_name(&names::identifier(&kernel.name()));
        }
        Ok(module.run_passes("globaldce", None)?)
    }

    /// Unrolling and vectorising are left to the driver's compiler, which knows the device.
    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        const PASSES: &str = "thinlto-pre-link<O2>,function(lower-constant-intrinsics),globaldce";
        limit_inlining::limit_inlining(module);
        Ok(module.run_passes(PASSES, Some(machine))?)
    }

    fn legalize(&self, module: &mut Module, _: &Machine) -> Result<()> {
        let is_static = |it: &Value<'_>| !it.is_read_only() && it.ty() == module.ptr();
        for variable in module.variables().into_iter().filter(is_static) {
            variable.set_name(&format!("{STATIC}{}", variable.name()));
        }
        legalize::store_initial_pointers(module)?;
        legalize::expand_atomics(module)?;
        place_atomics::place_atomics(module);
        legalize::reduce(module)?;
        hide_round_trips(module);
        hide_reductions(module);
        keep_globals_in_kernel::keep_globals_in_kernel(module)?;
        forbid_vectors(module);
        hide_strides::hide_strides(module);
        Ok(())
    }

    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(write(&module)?.to_text().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(write(&module)?.to_bytes())
    }

    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        let Output { entry, bytes, .. } = outputs.remove(0);
        Ok(Code::Spirv(warpway_spirv::features(&bytes).map_err(refusal)?, entry, bytes))
    }
}

fn write(module: &Module) -> Result<Written> {
    let entries: Vec<_> =
        module.function(legalize::INITIALIZE).into_iter().chain([names::kernel(module)]).collect();
    warpway_spirv::write(&entries).map_err(refusal)
}

fn refusal(unsupported: Unsupported) -> Error {
    Error::Input(unsupported.to_string())
}
