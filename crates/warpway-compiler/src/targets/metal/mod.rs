//! Apple's GPUs: AIR, which is bitcode of LLVM 14 that the driver finishes compiling, in a metallib.

mod annotate;
mod call_air_functions;
mod keep_coherent;
mod lock_wide_atomics;
mod lower_atomics;
mod merge_byte_offsets;
mod pass_parameters;
mod refuse;
mod remove_dead_ends;
mod soften_doubles;
#[cfg(test)]
mod tests;
mod widen_slots;
mod wrap_kernel;

use std::cell::RefCell;

use warpway_device::abi::slot;
use warpway_image::{Code, MetalCode};
use warpway_llvm::{Builder, Llvm, Machine, Module};
use warpway_metallib::{Library, Release};
use warpway_typed::{Fixed, Version};

use super::{Output, Target, Variant};
use crate::legalize::support::Arithmetic;
use crate::pipeline::Run;
use crate::{Error, Result, legalize, names, spaces};

/// The oldest release that has fences, and so all that the other targets have.
const DEFAULT: &str = "15";
/// The bytes of the stack that recursion runs on. Metal cannot size an item's memory at launch.
const STACK: u64 = 32 << 10;
/// Each position as Warpway and as Metal name it, and its value in a fourth dimension.
const POSITIONS: [(&str, &str, u32); 5] = [
    ("global_id", "thread_position_in_grid", 0),
    ("local_id", "thread_position_in_threadgroup", 0),
    ("group_id", "threadgroup_position_in_grid", 0),
    ("group_size", "threads_per_threadgroup", 1),
    ("group_count", "threadgroups_per_grid", 1),
];

struct Metal {
    release: Release,
    /// What the host must bind, which the steps add to.
    code: RefCell<MetalCode>,
}

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    let (name, versions) = (detail.unwrap_or(DEFAULT), Release::ALL.iter());
    let versions: Vec<_> = versions.map(|release| release.macos().to_string()).collect();
    let Some(index) = versions.iter().position(|version| version == name) else {
        return Err(Error::Usage(format!(
            "there is no target `metal:{name}`; the versions of macOS are {}",
            versions.join(", ")
        )));
    };
    Ok(Box::new(Metal { release: Release::ALL[index], code: RefCell::default() }))
}

impl Target for Metal {
    fn name(&self) -> String {
        format!("metal:{}", self.release.macos())
    }

    fn extension(&self) -> &'static str {
        "metallib"
    }

    /// NVIDIA's machine tells the optimiser that this is a GPU. It generates no code.
    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        let machine = Machine::new(llvm, "nvptx64-nvidia-cuda", "sm_75", "", 2)?;
        Ok(vec![Variant { suffix: "", machine }])
    }

    fn has_subgroups(&self) -> bool {
        true
    }

    fn prepare(&self, _: &Run<'_>, module: &mut Module) -> Result<()> {
        legalize::copy_byval_arguments(module)?;
        legalize::move_frames_to_stack(module)?;
        reserve_stack(module);
        Ok(())
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        refuse::too_much_shared_memory(module)?;
        let bindings = wrap_kernel::wrap_kernel(module)?;
        self.code.replace(MetalCode { bindings, ..MetalCode::default() });
        if soften_doubles::has_doubles(module) {
            reduce(module)?;
            soften_doubles::soften_doubles(module)?;
            if run.link_runtime(module)? {
                run.warn("the kernel computes with `f64`, which Apple's GPUs lack; it is done in software, exactly but slowly");
            }
        }
        let positions = POSITIONS.map(|(name, air, beyond)| {
            let text = include_str!("position.ll").replace("$NAME", name).replace("$AIR", air);
            text.replace("$BEYOND", &beyond.to_string())
        });
        super::adopt(module, machine, &(positions.concat() + include_str!("builtins.ll")))?;
        Ok(module.run_passes("globaldce", None)?)
    }

    /// As for SPIR-V, the driver's compiler optimises again, and is best given a small module.
    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        super::spirv::parse(None)?.optimize(module, machine)
    }

    fn legalize(&self, module: &mut Module, _: &Machine) -> Result<()> {
        let code = &mut *self.code.borrow_mut();
        names::calls_of(module, "warpway.air.opaque").into_iter().for_each(|call| call.erase());
        reduce(module)?;
        if soften_doubles::has_doubles(module) {
            // The optimiser has taken the type from a variable, and only moves such values.
            soften_doubles::soften_doubles(module)?;
        }
        pass_parameters::pass_variables(module, code)?;
        refuse::what_needs_fences(module, self.release)?;
        spaces::remove_generic_pointers(module)?;

        let is_ordered = lower_atomics::relax_atomics(module);
        lock_wide_atomics::lock_wide_atomics(module, &mut code.bindings)?;
        lower_atomics::lower_atomics(module);
        if is_ordered {
            keep_coherent::keep_coherent(module);
        }
        pass_parameters::pass_positions(module);
        widen_slots::widen_slots(module);
        module.run_passes("function(early-cse,adce),globaldce", None)?;
        call_air_functions::call_air_functions(module)?;
        remove_dead_ends::remove_dead_ends(module);
        merge_byte_offsets::merge_byte_offsets(module)?;
        annotate::annotate(module, self.release, &code.bindings)
    }

    /// What the driver's compiler gets, but for the types of its pointers.
    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        Ok(module.to_text().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        let (kernel, mut fixed) = (names::kernel(&module), Fixed::default());
        let pointees = annotate::pointees(&module, &self.code.borrow().bindings);
        pointees.into_iter().for_each(|(parameter, ty)| fixed.pointee(parameter, ty));
        kernel.unmark(names::KERNEL);
        let bitcode = warpway_typed::write(&module, Version::V14, &fixed)
            .map_err(|error| Error::Input(format!("Metal has nothing for this: {error}")))?;
        Ok(Library::of_kernel(self.release, &kernel.name(), &bitcode).to_bytes())
    }

    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        let Output { entry, bytes, .. } = outputs.remove(0);
        Ok(Code::Metal(MetalCode { entry, library: bytes, ..self.code.take() }))
    }
}

/// Leaves scalars of up to 64 bits. That also splits each load of a struct, on which the driver's
/// compiler crashes (Metal.jl issue 792), and removes the hints, vector reductions and `minimum`
/// that AIR has nothing for.
fn reduce(module: &mut Module) -> Result<()> {
    lower_atomics::add_floats_natively(module);
    legalize::expand_atomics(module)?;
    legalize::reduce(module)
}

/// Gives recursion a slot of the kernel's, and keeps it within that.
fn reserve_stack(module: &Module) {
    for call in names::calls_of(module, warpway_spirv::builtin::STACK) {
        call.replace_with(Builder::at_start(call.parent()).alloca(module.bytes(STACK), 16));
    }
    for call in names::calls_of(module, names::STATE_WORD) {
        if call.operand(0).as_u64() == Some(slot::STACK_SIZE.into()) {
            let builder = Builder::before(call);
            call.replace_with(builder.intrinsic("umin", &[builder.copy(call), module.i64(STACK)]));
        }
    }
}
