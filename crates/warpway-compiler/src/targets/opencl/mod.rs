//! The `spirv` target: SPIR-V for OpenCL, which we write ourselves.

mod oclgrind;
mod pass_parameters;
mod place_atomics;
pub(super) mod quirks;
mod writer;

use warpway_device::abi::symbol;
use warpway_image::{Code, SpirvCode};
use warpway_llvm::{Llvm, Machine, Module, Value};

use super::{Target, Variant};
use crate::ir::{self, Builtin, Mark};
use crate::passes::{self, Pass, Run, legalize};
use crate::{Error, Result};

/// On the kernel, if a launch may change a variable. The launcher must not lose those.
const HAS_STATICS: Mark = Mark::new("has-statics");

passes::table! {
    call_opencl_builtins = oclgrind::call_builtins,
    /// Later passes make constants writable too.
    note_statics = |module: &Module| {
        if module.variables().iter().any(|it| !it.is_read_only() && it.ty() == module.ptr()) {
            HAS_STATICS.put_on(ir::kernel(module));
        }
    },
    pass_parameters,
    place_atomics,
    wrap_kernel_for_oclgrind = oclgrind::wrap_kernel,
}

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

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        super::stand_in_variant(llvm)
    }

    fn prepare(&self, run: &Run<'_>, module: &mut Module) -> Result<()> {
        run.apply(module, &[legalize::copy_byval_arguments, legalize::move_frames_to_stack])
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        run.apply(module, &[pass_parameters])?;
        let positions = Builtin::POSITIONS.map(|(builtin, beyond)| {
            include_str!("position.ll")
                .replace("$NAME", builtin.word())
                .replace("$BEYOND", &beyond.to_string())
        });
        super::adopt(module, machine, &(positions.concat() + include_str!("builtins.ll")))?;
        let kernel = ir::kernel(module);
        if !ir::is_plain_name(&kernel.name()) {
            kernel.set_name(&ir::identifier(&kernel.name()));
        }
        run.apply(module, &[passes::drop_unused])
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        super::optimize_for_driver(module, machine)
    }

    /// The line tables stay, for what is refused.
    fn legalize(&self, _: &mut Module, _: &Machine) -> Result<()> {
        Ok(())
    }

    fn last_passes(&self) -> &'static [Pass] {
        &[
            note_statics,
            legalize::store_initial_pointers,
            legalize::expand_atomics,
            place_atomics,
            legalize::reduce,
            quirks::hide_round_trips,
            quirks::hide_reductions,
            quirks::keep_globals_in_kernel,
            quirks::forbid_vectors,
            quirks::hide_strides,
        ]
    }

    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(writer::write(&module)?.to_text().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(writer::write(&module)?.to_bytes())
    }

    fn shortcut(&self) -> Option<Pass> {
        Some(passes::make_shortcut)
    }

    fn package(&self, _: &Run<'_>, module: Module, _: &Machine) -> Result<(Vec<u8>, Code)> {
        let (kernel, file) = (ir::kernel(&module), writer::write(&module)?.to_bytes());
        let features =
            warpway_spirv::features(&file).map_err(|why| Error::Input(why.to_string()))?;
        let code = SpirvCode::measure(features, kernel.name(), file.clone());
        let mut code = code.ok_or_else(|| Error::Internal("the SPIR-V has no kernel".into()))?;
        for (binding, parameter) in code.bindings.iter_mut().zip(kernel.parameters()) {
            binding.value = pass_parameters::BOUND.of(parameter).unwrap_or(binding.value);
        }
        let initializer = module.function(symbol::INITIALIZER).map(Value::name);
        let has_statics = HAS_STATICS.is_on(kernel);
        Ok((file, Code::Spirv(SpirvCode { initializer, has_statics, ..code })))
    }
}

/// The name of what a position becomes, once its dimension is a constant.
fn position(builtin: Builtin) -> String {
    ir::own_name(format_args!("spirv.position.{}", builtin.word()))
}

/// The calls that ask for an item's own position, in the grid or in its group.
fn item_positions(module: &Module) -> Vec<Value<'_>> {
    [Builtin::GlobalId, Builtin::LocalId]
        .map(|builtin| ir::calls_of(module, &position(builtin)))
        .concat()
}
