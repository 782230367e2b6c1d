//! The `vulkan` target: a compute shader for Vulkan 1.2, in which a pointer is a buffer's address.

mod choose_flat_functions;
mod expand_for_shaders;
mod fit_accesses;
mod hide_conversions;
mod index_arrays;
mod merge_fault_records;
mod narrow_offsets;
mod pass_arguments;
mod round_doubles_in_integers;
mod share_functions;
mod writer;

use warpway_image::{Binding, Code, VulkanCode};
use warpway_llvm::{Attribute, Builder, Llvm, Machine, Module, Place, Type, Value};

use super::{Target, Variant};
use crate::ir::{self, Arithmetic, Fact};
use crate::passes::{self, Pass, Run, legalize};
use crate::{Error, Result};

/// On the kernel: where each value lies in the block of arguments.
const BINDINGS: Fact<Vec<Binding>> = Fact::new("bindings");
/// On the kernel: the first value of the variables without its last zeros, their size and alignment, and the offsets
/// of the addresses among them.
const VARIABLES: Fact<(Vec<u8>, [u64; 2], Vec<u64>)> = Fact::new("variables");

passes::table! {
    choose_flat_functions,
    drop_opaque_calls_for_vulkan = |module: &Module| ir::calls_of(module, &ir::own_name("vulkan.opaque")).into_iter().for_each(|call| call.erase()),
    expand_for_shaders,
    fit_accesses,
    hide_conversions,
    /// A shader's switch is one more kind of statement to arrange, and drivers turn it into branches anyway.
    lower_switches = "function(lower-switch)",
    merge_fault_records,
    narrow_offsets,
    pass_arguments,
    pass_variables_for_vulkan = pass_arguments::pass_variables,
    round_doubles_in_integers,
    share_functions,
    round_exactly_for_vulkan = |module: &Module| legalize::round_exactly(module, fuses),
}

struct Vulkan {
    /// Whether it does without the device's doubles.
    is_basic: bool,
}

/// Calls one of the functions that [`writer`] gives a meaning. None has an effect.
fn ask<'m>(builder: &Builder<'m>, name: &str, ty: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
    let call = builder.call_named(&ir::own_name(format_args!("vulkan.{name}")), ty, arguments);
    ["nounwind", "speculatable", "willreturn", "nosync"]
        .into_iter()
        .for_each(|flag| call.callee().mark(flag));
    call.callee().add_attribute(Place::Function, Attribute::Number("memory", 0));
    call
}

fn fuses<'m>(builder: &Builder<'m>, bits: u32) -> Value<'m> {
    builder.is_set(ask(builder, "fuses", builder.module().int(32), &[builder.module().i32(bits)]))
}

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    match detail {
        None | Some("basic") => Ok(Box::new(Vulkan { is_basic: detail.is_some() })),
        Some(detail) => Err(Error::Usage(format!(
            "there is no target `vulkan:{detail}`; use `vulkan` or `vulkan:basic`"
        ))),
    }
}

impl Target for Vulkan {
    fn name(&self) -> String {
        if self.is_basic { "vulkan:basic" } else { "vulkan" }.into()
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
        run.apply(module, &[pass_arguments])?;
        super::adopt(module, machine, include_str!("builtins.ll"))?;
        run.apply(module, &[passes::drop_unused])
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        super::optimize_for_driver(module, machine)
    }

    fn last_passes(&self) -> &'static [Pass] {
        macro_rules! with {
            ($($pass:path)?) => {
                &[
                    drop_opaque_calls_for_vulkan,
                    merge_fault_records,
                    narrow_offsets,
                    legalize::expand_atomics,
                    legalize::reduce,
                    $($pass,)?
                    round_doubles_in_integers,
                    round_exactly_for_vulkan,
                    legalize::link_arithmetic,
                    pass_variables_for_vulkan,
                    passes::memory::remove_generic_pointers,
                    share_functions,
                    legalize::keep_barriers_in_step,
                    legalize::make_reducible,
                    legalize::expand_constants,
                    fit_accesses,
                    expand_for_shaders,
                    hide_conversions,
                    lower_switches,
                    passes::drop_dead_code,
                    legalize::expand_constants,
                    choose_flat_functions,
                ]
            };
        }
        if self.is_basic { with!(legalize::soften_doubles) } else { with!() }
    }

    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        let text = warpway_spirv::disassemble(&writer::write(&module)?.module);
        Ok(text.map_err(|why| Error::Internal(why.to_string()))?.into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(writer::write(&module)?.module)
    }

    fn shortcut(&self) -> Option<Pass> {
        Some(passes::make_narrow_shortcut)
    }

    fn fallback(&self) -> Option<Box<dyn Target>> {
        (!self.is_basic).then(|| Box::new(Vulkan { is_basic: true }) as _)
    }

    fn needs_fallback(&self, code: &Code) -> bool {
        matches!(code, Code::Vulkan(code) if code.features.iter().any(|it| it == "f64"))
    }

    fn package(&self, _: &Run<'_>, module: Module, _: &Machine) -> Result<(Vec<u8>, Code)> {
        let (kernel, code) = (ir::kernel(&module), writer::write(&module)?);
        let (variables, [variables_size, variables_align], relocations) =
            VARIABLES.of(kernel).unwrap_or_default();
        let bindings = BINDINGS.of(kernel).unwrap_or_default();
        let code = VulkanCode {
            bindings,
            variables,
            variables_size,
            variables_align,
            relocations,
            ..code
        };
        Ok((code.module.clone(), Code::Vulkan(code)))
    }
}
