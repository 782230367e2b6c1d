//! Apple's GPUs: AIR, which is bitcode of LLVM 14 that the driver finishes compiling, in a metallib.

mod annotate;
mod call_air_functions;
mod keep_coherent;
mod lock_wide_atomics;
mod lower_atomics;
mod pass_parameters;
pub(super) mod quirks;
mod refuse;
mod wrap_kernel;

use warpway_device::abi::slot;
use warpway_image::{Binding, Bound, Code, MetalCode};
use warpway_llvm::{Builder, Llvm, Machine, Module};
use warpway_metallib::{Library, Release};
use warpway_typed::{Fixed, Version};

use super::{Target, Variant};
use crate::ir::facts::KERNEL;
use crate::ir::{self, Arithmetic, Builtin, Fact};
use crate::passes::{self, Pass, Run, legalize};
use crate::{Error, Result};

/// The oldest release that has fences, and so all that the other targets have.
const DEFAULT: &str = "15";
/// The bytes of the stack that recursion runs on. Metal cannot size an item's memory at launch.
const STACK: u64 = 32 << 10;
/// Metal's names for [`Builtin::POSITIONS`].
const POSITIONS: [&str; 5] = [
    "thread_position_in_grid",
    "thread_position_in_threadgroup",
    "threadgroup_position_in_grid",
    "threads_per_threadgroup",
    "threadgroups_per_grid",
];

/// On the kernel: the version of macOS.
const MACOS: Fact<u16> = Fact::new("macos");
/// On the kernel: what the host must bind, which several passes add to.
const BINDINGS: Fact<Vec<Binding>> = Fact::new("bindings");
/// On the kernel: the first value of [`Bound::Variables`] without its last zeros, its alignment, and the
/// offsets of the addresses in it.
const VARIABLES: Fact<(Vec<u8>, u64, Vec<u64>)> = Fact::new("variables");

passes::table! {
    annotate,
    call_air_functions,
    drop_opaque_calls = |module: &Module| ir::calls_of(module, &ir::own_name("air.opaque")).into_iter().for_each(|call| call.erase()),
    lower_atomics,
    pass_positions = pass_parameters::pass_positions,
    pass_variables = pass_parameters::pass_variables,
    /// Leaves scalars of up to 64 bits. That also splits each load of a struct, on which the driver's
    /// compiler crashes (Metal.jl issue 792), and removes the hints, vector reductions and `minimum`
    /// that AIR has nothing for.
    reduce_for_metal = &[add_floats_natively, legalize::expand_atomics, legalize::reduce][..],
    add_floats_natively = lower_atomics::add_floats_natively,
    refuse_fences = refuse::what_needs_fences,
    refuse_large_tiles = refuse::too_much_shared_memory,
    reserve_stack = self::give_recursion_a_slot,
    wrap_kernel_for_metal = wrap_kernel::wrap_kernel,
}

struct Metal {
    release: Release,
}

fn release(module: &Module) -> Release {
    let macos = MACOS.of(ir::kernel(module));
    let found = Release::ALL.iter().find(|release| Some(release.macos()) == macos);
    *found.expect("`lower` has noted it")
}

fn bindings(module: &Module) -> Vec<Binding> {
    BINDINGS.of(ir::kernel(module)).unwrap_or_default()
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
    Ok(Box::new(Metal { release: Release::ALL[index] }))
}

impl Target for Metal {
    fn name(&self) -> String {
        format!("metal:{}", self.release.macos())
    }

    fn extension(&self) -> &'static str {
        "metallib"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        super::stand_in_variant(llvm)
    }

    fn has_subgroups(&self) -> bool {
        true
    }

    fn prepare(&self, run: &Run<'_>, module: &mut Module) -> Result<()> {
        run.apply(module, &[legalize::copy_byval_arguments, legalize::move_frames_to_stack])?;
        run.apply(module, &[reserve_stack])
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        MACOS.set(ir::kernel(module), &self.release.macos());
        run.apply(module, &[refuse_large_tiles, wrap_kernel_for_metal])?;
        // Here the optimiser sees into the routines and, with no double left, makes no new operation on one.
        if legalize::has_doubles(module) {
            run.apply(module, &[reduce_for_metal, legalize::soften_doubles])?;
            if run.services.link_runtime(module)? {
                run.warn("the kernel computes with `f64`, which Apple's GPUs lack; it is done in software, exactly but slowly");
            }
        }
        let position = |((builtin, beyond), air): ((Builtin, u32), &str)| {
            let text =
                include_str!("position.ll").replace("$NAME", builtin.word()).replace("$AIR", air);
            text.replace("$BEYOND", &beyond.to_string())
        };
        let positions: String =
            Builtin::POSITIONS.into_iter().zip(POSITIONS).map(position).collect();
        super::adopt(module, machine, &(positions + include_str!("builtins.ll")))?;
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
            drop_opaque_calls,
            reduce_for_metal,
            // The optimiser may have taken the type from a variable, and then only moves such values.
            legalize::soften_doubles,
            pass_variables,
            refuse_fences,
            passes::memory::remove_generic_pointers,
            lower_atomics,
            pass_positions,
            quirks::widen_slots,
            passes::drop_dead_code,
            call_air_functions,
            quirks::remove_dead_ends,
            quirks::merge_byte_offsets,
            annotate,
        ]
    }

    /// What the driver's compiler gets, but for the types of its pointers.
    fn assembly(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        forget_facts(&module);
        Ok(module.to_text().into_bytes())
    }

    fn emit(&self, module: Module, _: &Machine) -> Result<Vec<u8>> {
        let (kernel, mut fixed) = (ir::kernel(&module), Fixed::default());
        let pointees = annotate::pointees(&module, &bindings(&module));
        pointees.into_iter().for_each(|(parameter, ty)| fixed.pointee(parameter, ty));
        forget_facts(&module);
        KERNEL.take_off(kernel);
        let bitcode = warpway_typed::write(&module, Version::V14, &fixed)
            .map_err(|error| Error::Input(format!("Metal has nothing for this: {error}")))?;
        Ok(Library::of_kernel(self.release, &kernel.name(), &bitcode).to_bytes())
    }

    fn package(&self, _: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        let (entry, bindings) = (ir::kernel(&module).name(), bindings(&module));
        let (mut variables, align, relocations) =
            VARIABLES.of(ir::kernel(&module)).unwrap_or_default();
        let buffer = bindings.iter().find(|binding| binding.value == Bound::Variables);
        let size = buffer.map_or(0, |binding| binding.size);
        variables.resize(size as usize, 0);
        let library = self.emit(module, machine)?;
        let code = MetalCode { entry, library, bindings, variables, align, relocations };
        Ok((code.library.clone(), Code::Metal(code)))
    }
}

fn forget_facts(module: &Module) {
    BINDINGS.forget(ir::kernel(module));
    VARIABLES.forget(ir::kernel(module));
}

/// Gives recursion a slot of the kernel's, and keeps it within that.
fn give_recursion_a_slot(module: &Module) {
    for call in Builtin::StackMemory.calls(module) {
        call.replace_with(Builder::at_start(call.parent()).alloca(module.bytes(STACK), 16));
    }
    for call in ir::reads_of_slot(module, slot::STACK_SIZE) {
        let builder = Builder::before(call);
        call.replace_with(builder.intrinsic("umin", &[builder.copy(call), module.i64(STACK)]));
    }
}
