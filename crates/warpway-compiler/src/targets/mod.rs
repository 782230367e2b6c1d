//! What differs from one kind of device to the next.

mod cpu;
mod emulate;
mod gcn;
mod metal;
mod ptx;
pub(crate) mod spirv;

use warpway_image::Code;
use warpway_llvm::{FileKind, Linkage, Llvm, Machine, Module};

use crate::pipeline::Run;
use crate::{Error, Result, names, passes};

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

    /// The files of all variants, of which there is at least one, as the image holds them.
    #[doc(hidden)]
    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        let Output { entry, bytes, .. } = outputs.remove(0);
        Ok(Code::File(entry, bytes))
    }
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

/// The file of one variant.
#[non_exhaustive]
pub struct Output<'a> {
    /// What it was compiled for.
    pub variant: &'a Variant,
    /// The name of the kernel in it.
    pub entry: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// A target's kind, and what follows the colon.
pub(crate) fn split(name: &str) -> (&str, Option<&str>) {
    name.split_once(':').map_or((name, None), |(kind, detail)| (kind, Some(detail)))
}

pub(crate) fn parse(name: &str) -> Result<Box<dyn Target>> {
    let (kind, detail) = split(name);
    match kind {
        "cpu" => Ok(Box::new(cpu::Cpu::parse(detail)?)),
        "ptx" => Ok(Box::new(ptx::Ptx::parse(detail)?)),
        "spirv" => spirv::parse(detail),
        "gcn" => gcn::parse(detail),
        "metal" => metal::parse(detail),
        "emulate" => emulate::parse(detail),
        _ => Err(Error::Usage(format!(
            "there is no target `{name}`; the targets are `cpu`, `ptx[:sm_NN]`, `spirv`, \
             `gcn[:gfxNNN]`, `metal[:VERSION]`, and `emulate:` before `ptx`, `gcn` or `metal`"
        ))),
    }
}

/// Checks the name of one of Warpway's targets, and returns it with any default filled in.
pub fn check_target(name: &str) -> Result<String> {
    parse(name).map(|target| target.name())
}

/// The target of the code that formats a panic on the host.
pub(crate) fn reporter() -> impl Target {
    cpu::Cpu::reporter()
}

/// Changes the module to the data layout of `machine`, and links in the builtins that `text` defines.
pub(crate) fn adopt(module: &mut Module, machine: &Machine, text: &str) -> Result<()> {
    passes::freeze_layout(module, &warpway_llvm::Layout::of(machine))?;
    let header = format!("target datalayout = \"{}\"\n", module.layout_text());
    let builtins = module.context().parse("builtins", (header + text).as_bytes())?;
    for function in builtins.definitions() {
        function.mark("alwaysinline");
        if function.linkage() == Linkage::External && function.name().starts_with("warpway_") {
            function.set_linkage(Linkage::LinkOnce);
        }
    }
    module.link(builtins)?;
    // The module may now be invalid, until the target has moved things to its address spaces.
    module.retarget(machine);
    for function in module.definitions() {
        function.mark("nounwind");
        function.add_attribute(
            warpway_llvm::Place::Function,
            warpway_llvm::Attribute::Text("no-builtins", ""),
        );
        if !function.has(names::KERNEL) {
            function.set_linkage(Linkage::Internal);
        }
    }
    Ok(())
}
