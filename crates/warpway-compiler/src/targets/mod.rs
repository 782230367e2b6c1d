//! What differs from one kind of device to the next.

mod cpu;
mod emulate;
mod gcn;
mod metal;
mod ptx;
pub(crate) mod spirv;

use warpway_image::Code;
use warpway_llvm::{FileKind, Linkage, Llvm, Machine, Module, TypeKind};

use crate::pipeline::Run;
use crate::{Error, Result, names, passes};

/// A target's steps, which the pipeline calls in this order.
pub(crate) trait Target {
    /// As `WARPWAY_TARGETS` spells it, with any default filled in.
    fn name(&self) -> String;
    /// Of the file that the vendor's loader takes.
    fn extension(&self) -> &'static str;
    /// The processors to generate code for, the most widely usable first.
    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>>;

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

    /// Whether to build a later variant, going by how the one before it came out.
    fn is_worth_building(&self, _: &Variant, _: Hint) -> bool {
        true
    }

    fn optimize(&self, module: &mut Module, machine: &Machine) -> Result<()> {
        Ok(module.run_passes("default<O3>", Some(machine))?)
    }

    /// Removes what the back end cannot take, or would get wrong.
    fn legalize(&self, module: &mut Module, _: &Machine) -> Result<()> {
        module.strip_debug_info();
        Ok(())
    }

    fn assembly(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        Ok(machine.emit(module, FileKind::Assembly)?)
    }

    /// The target's own file.
    fn emit(&self, module: Module, machine: &Machine) -> Result<Vec<u8>>;
    /// The files of all variants, in the form that the launcher takes.
    fn package(&self, outputs: Vec<Output<'_>>) -> Result<Code>;
}

pub(crate) struct Variant {
    /// Follows the target's name in the names of dumped files.
    pub(crate) suffix: &'static str,
    pub(crate) machine: Machine,
}

pub(crate) struct Output<'a> {
    pub(crate) variant: &'a Variant,
    pub(crate) entry: String,
    pub(crate) bytes: Vec<u8>,
}

/// How a variant came out of the optimiser.
#[derive(Clone, Copy)]
pub(crate) struct Hint {
    instructions: usize,
    has_wide_vectors: bool,
}

impl Hint {
    pub(crate) fn of(module: &Module) -> Hint {
        let (instructions, layout) = (module.instructions(), module.layout());
        let is_wide =
            |ty: warpway_llvm::Type<'_>| ty.kind() == TypeKind::Vector && layout.size(ty) >= 32;
        let wide = instructions.iter().filter(|it| is_wide(it.ty())).count();
        Hint { instructions: instructions.len(), has_wide_vectors: wide * 10 > instructions.len() }
    }
}

pub(crate) fn parse(name: &str) -> Result<Box<dyn Target>> {
    let (kind, detail) =
        name.split_once(':').map_or((name, None), |(kind, detail)| (kind, Some(detail)));
    match kind {
        "cpu" => Ok(Box::new(cpu::Cpu::parse(detail)?)),
        "ptx" => Ok(Box::new(ptx::Ptx::parse(detail)?)),
        "spirv" => spirv::parse(detail),
        "gcn" => gcn::parse(detail),
        "metal" => metal::parse(detail),
        "emulate" => emulate::parse(detail),
        _ => Err(Error::Usage(format!(
            "there is no target `{name}`; the targets are `cpu`, `ptx[:sm_NN]`, `spirv`, \
             `gcn[:gfxNNN]`, `emulate:ptx` and `emulate:gcn`"
        ))),
    }
}

/// Checks a target's name, and returns it with any default filled in.
pub fn check_target(name: &str) -> Result<String> {
    parse(name).map(|target| target.name())
}

/// The target of the code that formats a panic on the host.
pub(crate) fn reporter() -> impl Target {
    cpu::Cpu::reporter()
}

/// Changes the module to the data layout of `machine`, and links in the builtins that `text` defines.
fn adopt(module: &mut Module, machine: &Machine, text: &str) -> Result<()> {
    passes::freeze_layout(module, &warpway_llvm::Layout::of(machine))?;
    module.retarget(machine);
    let builtins = module.context().parse("builtins", text.as_bytes())?;
    builtins.retarget(machine);
    for function in builtins.definitions() {
        function.mark("alwaysinline");
        if function.linkage() == Linkage::External && function.name().starts_with("warpway_") {
            function.set_linkage(Linkage::LinkOnce);
        }
    }
    module.link(builtins)?;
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
