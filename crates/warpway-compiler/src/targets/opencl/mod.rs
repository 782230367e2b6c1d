//! The `spirv` target: SPIR-V for OpenCL, which we write ourselves.

mod oclgrind;
mod pass_parameters;
mod place_atomics;
mod place_variables;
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
    place_variables,
    drop_opaque_calls_for_opencl = |module: &Module| ir::calls_of(module, &ir::own_name("spirv.opaque")).into_iter().for_each(|call| call.erase()),
    make_private_atomics_plain = place_atomics::make_private_atomics_plain,
    /// OpenCL's `fma` is always rounded once.
    round_exactly_for_opencl = |module: &Module| legalize::round_exactly(module, |builder, _| builder.module().bool(true)),
    wrap_kernel_for_oclgrind = oclgrind::wrap_kernel,
}

/// What `spirv:basic` does without.
const OPTIONAL: [&str; 3] = ["f64", "division", "generic"];

struct Spirv {
    is_basic: bool,
}

const SPIRV: Spirv = Spirv { is_basic: false };

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    match detail {
        None | Some("basic") => Ok(Box::new(Spirv { is_basic: detail.is_some() })),
        Some("oclgrind") => Ok(Box::new(oclgrind::Oclgrind)),
        Some(detail) => Err(Error::Usage(format!(
            "there is no target `spirv:{detail}`; use `spirv` or `spirv:basic`"
        ))),
    }
}

impl Target for Spirv {
    fn name(&self) -> String {
        if self.is_basic { "spirv:basic" } else { "spirv" }.into()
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
        if self.is_basic {
            return &[
                note_statics,
                drop_opaque_calls_for_opencl,
                place_variables,
                legalize::expand_atomics,
                legalize::reduce,
                legalize::soften_doubles,
                round_exactly_for_opencl,
                legalize::link_arithmetic,
                quirks::hide_round_trips,
                quirks::hide_reductions,
                quirks::keep_positions_in_kernel,
                quirks::forbid_vectors,
                quirks::hide_strides,
                passes::memory::remove_generic_pointers,
                make_private_atomics_plain,
                // Those two make pairs of what a `cmpxchg` gives.
                legalize::flatten_composites,
                legalize::expand_constants,
            ];
        }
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
        Ok(writer::write(&module, !self.is_basic)?.to_text().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(writer::write(&module, !self.is_basic)?.to_bytes())
    }

    fn shortcut(&self) -> Option<Pass> {
        Some(passes::make_shortcut)
    }

    fn fallback(&self) -> Option<Box<dyn Target>> {
        (!self.is_basic).then(|| Box::new(Spirv { is_basic: true }) as _)
    }

    fn needs_fallback(&self, code: &Code) -> bool {
        matches!(code, Code::Spirv(code) if code.features.iter().any(|it| OPTIONAL.contains(&it.as_str())))
    }

    fn package(&self, _: &Run<'_>, module: Module, _: &Machine) -> Result<(Vec<u8>, Code)> {
        let (kernel, file) =
            (ir::kernel(&module), writer::write(&module, !self.is_basic)?.to_bytes());
        let mut features =
            warpway_spirv::features(&file).map_err(|why| Error::Input(why.to_string()))?;
        // The divisions that are left need only be estimates.
        features.retain(|it| !self.is_basic || it != "division");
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
