//! What differs from one kind of device to the next. No target knows another, or the pipeline.

mod cpu;
mod emulate;
mod gcn;
mod metal;
mod opencl;
mod ptx;
mod vulkan;

use warpway_image::{Code, Host};
use warpway_llvm::{FileKind, Linkage, Llvm, Machine, Module, Value};

use crate::analysis::graph::reachable;
use crate::ir::facts::KERNEL;
use crate::ir::{self, Builtin, Trait};
use crate::passes::{self, Pass, Run};
use crate::{Error, Result};

/// A kind of device: what it has, and its steps, which the pipeline calls in this order.
///
/// A target gets the `portable` module, which has the host's data layout and in which only
/// intrinsics and Warpway's builtins are undefined. `docs/embedding.md` lists those.
pub trait Target {
    /// As `WARPWAY_TARGETS` spells it, with any default filled in.
    fn name(&self) -> String;
    /// Of the file that the vendor's loader takes.
    fn extension(&self) -> &'static str;
    /// The processors to generate code for, the most widely usable first.
    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>>;

    /// Whether it compiles plain functions, or if `functions` is false, kernels.
    fn compiles(&self, functions: bool) -> bool {
        !functions
    }

    /// Whether the target defines the subgroup builtins, for subgroups of 32. If not, they go
    /// through shared memory.
    fn has_subgroups(&self) -> bool {
        false
    }

    /// Whether shared memory stays in address space 3. If not, the target replaces its accessors.
    fn has_shared_memory(&self) -> bool {
        true
    }

    /// Changes that may add faults, which are lowered next.
    fn prepare(&self, _: &Run<'_>, _: &mut Module) -> Result<()> {
        Ok(())
    }

    /// Gives the kernel its ABI, defines the builtins, and changes to the target's data layout.
    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()>;

    /// Whether to build the next variant, going by the optimised module of the one before it.
    fn is_worth_building(&self, _: &Variant, _: &Module) -> bool {
        true
    }

    /// Optimises for one variant.
    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        Ok(module.run_passes("default<O3>", Some(machine))?)
    }

    /// Removes what the back end cannot take, or would get wrong.
    fn legalize(&self, module: &mut Module, _: &Machine) -> Result<()> {
        module.strip_debug_info();
        Ok(())
    }

    /// The text of the `asm` stage.
    fn assembly(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        Ok(machine.emit(module, FileKind::Assembly)?)
    }

    /// The target's own file.
    fn emit(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        Ok(machine.emit(module, FileKind::Object)?)
    }

    /// The passes that follow [`Target::legalize`].
    #[doc(hidden)]
    fn last_passes(&self) -> &'static [Pass] {
        &[]
    }

    /// The pass that makes a shortcut of the `portable` module, if the target's launcher can use one.
    #[doc(hidden)]
    fn shortcut(&self) -> Option<Pass> {
        None
    }

    /// A target that asks less of a device. It takes over this one's optimised module.
    #[doc(hidden)]
    fn fallback(&self) -> Option<Box<dyn Target>> {
        None
    }

    /// Whether `code` needs something that the fallback does without.
    #[doc(hidden)]
    fn needs_fallback(&self, _code: &Code) -> bool {
        false
    }

    /// One variant of a kernel: the target's own file, and the code as the image holds it.
    #[doc(hidden)]
    fn package(&self, _: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        package_as_file(self, module, machine)
    }
}

#[cfg(test)]
pub(crate) const TABLES: [&[Pass]; 9] = [
    cpu::TABLE,
    gcn::TABLE,
    metal::TABLE,
    metal::quirks::TABLE,
    opencl::TABLE,
    opencl::quirks::TABLE,
    ptx::TABLE,
    ptx::quirks::TABLE,
    vulkan::TABLE,
];

/// For code that Warpway does not launch.
pub(crate) fn package_as_file(
    target: &(impl Target + ?Sized),
    module: Module,
    machine: &Machine,
) -> Result<(Vec<u8>, Code)> {
    let (entry, file) = (ir::kernel(&module).name(), target.emit(module, machine)?);
    Ok((file.clone(), Code::File(entry, file)))
}

/// One processor of a target.
#[non_exhaustive]
pub struct Variant {
    /// Follows the target's name where stages are named. A target's only variant needs none.
    pub suffix: &'static str,
    /// LLVM's back end, or one like it that guides the optimiser.
    pub machine: Machine,
}

impl Variant {
    /// The only processor of a target.
    pub fn new(machine: Machine) -> Variant {
        Variant { suffix: "", machine }
    }
}

/// A target's kind, and what follows the colon.
pub(crate) fn split(name: &str) -> (&str, Option<&str>) {
    name.split_once(':').map_or((name, None), |(kind, detail)| (kind, Some(detail)))
}

pub(crate) fn parse(name: &str, host: Host) -> Result<Box<dyn Target>> {
    match split(name) {
        ("cpu", detail) => Ok(Box::new(cpu::Cpu::parse(detail, host)?)),
        _ => parse_for_gpu(name),
    }
}

pub(crate) fn parse_for_gpu(name: &str) -> Result<Box<dyn Target>> {
    let (kind, detail) = split(name);
    match kind {
        "ptx" => Ok(Box::new(ptx::Ptx::parse(detail)?)),
        "spirv" => opencl::parse(detail),
        "vulkan" => vulkan::parse(detail),
        "gcn" => gcn::parse(detail),
        "metal" => metal::parse(detail),
        "emulate" => emulate::parse(detail, parse_for_gpu),
        _ => Err(Error::Usage(format!(
            "there is no target `{name}`; the targets are `cpu`, `ptx[:sm_NN]`, `spirv[:basic]`, \
             `vulkan[:basic]`, `gcn[:gfxNNN]`, `metal[:VERSION]`, and `emulate:` before `ptx`, `gcn` or `metal`"
        ))),
    }
}

/// Checks the name of one of Warpway's targets, and returns it with any default filled in.
pub fn check_target(name: &str) -> Result<String> {
    // That host has every kind of `cpu`.
    parse(name, Host::X86Linux).map(|target| target.name())
}

/// The target of the code that formats a panic on the host.
pub(crate) fn reporter(host: Host) -> impl Target {
    cpu::Cpu::reporter(host)
}

/// For a target whose driver has the back end. NVIDIA's machine tells the optimiser that this is a GPU,
/// and generates no code.
fn stand_in_variant(llvm: &Llvm) -> Result<Vec<Variant>> {
    Ok(vec![Variant::new(Machine::new(llvm, "nvptx64-nvidia-cuda", "sm_75", "", 2)?)])
}

/// For the same targets. Unrolling and vectorising are left to the driver's compiler, which knows the device.
fn optimize_for_driver(module: &mut Module, machine: &Machine) -> Result<()> {
    passes::limit_inlining.apply(module)?;
    let passes = "thinlto-pre-link<O2>,function(lower-constant-intrinsics),globaldce";
    Ok(module.run_passes(passes, Some(machine))?)
}

/// Fails if the kernel's parameters take more than `most` bytes, which is the limit of `whom`.
fn check_parameter_bytes(kernel: Value<'_>, bytes: u64, most: u64, whom: &str) -> Result<()> {
    (bytes <= most).then_some(()).ok_or_else(|| {
        let name = kernel.name();
        Error::Input(format!("the parameters of `{name}` take {bytes} bytes, past {whom}'s limit of {most}; pass a buffer"))
    })
}

impl Run<'_> {
    /// For [`Target::lower`]: fixes the host's sizes and offsets in `module`, gives it the triple and
    /// data layout of `machine`, and inlines the builtins that the LLVM text `builtins` defines. Fails if
    /// the module needs a builtin that is not there.
    pub fn adopt(&self, module: &mut Module, machine: &Machine, builtins: &str) -> Result<()> {
        adopt(module, machine, builtins)?;
        let reached = reachable(ir::kernel(module));
        let is_missing = |builtin: &Builtin| {
            builtin.function(module).is_some_and(|it| it.is_declaration() && reached.contains(&it))
        };
        Builtin::all(Trait::Late).find(is_missing).map_or(Ok(()), |builtin| {
            let (entry, triple) = (ir::path_of(ir::kernel(module)), machine.triple());
            Err(Error::Input(format!(
                "`{entry}` needs `{}`, which {triple} lacks",
                builtin.symbol()
            )))
        })
    }
}

/// Changes the module to the data layout of `machine`, and links in the builtins that `text` defines.
fn adopt(module: &mut Module, machine: &Machine, text: &str) -> Result<()> {
    passes::memory::freeze_layout(module, &warpway_llvm::Layout::of(machine))?;
    let builtins = ir::parse_beside(module, text)?;
    for function in builtins.definitions() {
        function.mark("alwaysinline");
        if function.linkage() == Linkage::External && Builtin::of(function).is_some() {
            function.set_linkage(Linkage::LinkOnce);
        }
    }
    module.link(builtins)?;
    // The module may now be invalid, until the target has moved things to its address spaces.
    module.retarget(machine);
    for function in module.definitions() {
        function.mark("nounwind");
        ir::forbid_library_calls(function);
        if !KERNEL.is_on(function) {
            function.set_linkage(Linkage::Internal);
        }
    }
    Ok(())
}
