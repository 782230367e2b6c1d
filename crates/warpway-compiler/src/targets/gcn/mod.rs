//! AMD's GCN, CDNA and RDNA: a code object, linked by the toolchain's `rust-lld`.

mod copy_byval;
mod move_to_address_spaces;
mod promise_own_memory;
#[cfg(test)]
mod tests;
mod wrap_kernel;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::process::Command;

use warpway_image::{Code, amd};
use warpway_llvm::{Attribute, FileKind, Llvm, Machine, Module, Place};

use super::ptx::state;
use super::{Output, Target, Variant};
use crate::pipeline::Run;
use crate::toolchain::HOST;
use crate::{Error, Result, names, passes};

const GLOBAL: u32 = 1;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;

const SCOPES: passes::Scopes = passes::Scopes { group: "workgroup", device: "agent" };

struct Gcn {
    processor: &'static str,
    wave: u32,
    /// Known once a module has been lowered.
    linker: OnceCell<PathBuf>,
}

pub(super) fn parse(detail: Option<&str>) -> Result<Box<dyn Target>> {
    let name = detail.unwrap_or("gfx1100");
    let Some(processor) = amd::targets().find(|it| *it == name) else {
        let all = Vec::from_iter(amd::targets()).join(", ");
        return Err(Error::Usage(format!(
            "there is no target `gcn:{name}`; the processors are {all}"
        )));
    };
    let wave = if processor.starts_with("gfx9") { 64 } else { 32 };
    Ok(Box::new(Gcn { processor, wave, linker: OnceCell::new() }))
}

impl Gcn {
    fn features(&self) -> String {
        format!("+wavefrontsize{}", self.wave)
    }
}

impl Target for Gcn {
    fn name(&self) -> String {
        format!("gcn:{}", self.processor)
    }

    fn extension(&self) -> &'static str {
        "hsaco"
    }

    fn variants(&self, llvm: &Llvm) -> Result<Vec<Variant>> {
        let machine = Machine::new(llvm, "amdgcn-amd-amdhsa", self.processor, &self.features(), 3)?;
        Ok(vec![Variant { suffix: "", machine }])
    }

    fn has_subgroups(&self) -> bool {
        true
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        let tools = run.toolchain().sysroot.join("lib/rustlib").join(HOST).join("bin");
        // A distribution's Rust leaves the linker to another package.
        let own = Some(tools.join("rust-lld")).filter(|it| it.is_file());
        self.linker.get_or_init(|| own.unwrap_or("ld.lld".into()));
        passes::scope_atomics(module, SCOPES);
        promise_own_memory::promise_own_memory(module);
        wrap_kernel::wrap_kernel(module)?;
        copy_byval::copy_byval(module);
        let builtins = concat!(include_str!("builtins.ll"), include_str!("subgroups.ll"));
        let builtins = state::fill_in(module, builtins)
            .replace("$WAVE", &self.wave.to_string())
            .replace("$HALVES", &(self.wave / 32).to_string());
        // No module may be seen with one of these two done, and not the other.
        super::adopt(module, machine, &builtins)?;
        move_to_address_spaces::move_to_address_spaces(module);

        // Only version 6 can be for a family, and only 5 is read by every ROCm from 6.0 on.
        let version = if amd::is_family(self.processor) { 600 } else { 500 };
        module.add_flag("amdhsa_code_object_version", version);
        let set = |function: warpway_llvm::Value<'_>, key, value: &str| {
            function.add_attribute(Place::Function, Attribute::Text(key, value));
        };
        for function in module.definitions() {
            set(function, "target-cpu", self.processor);
            set(function, "target-features", &self.features());
        }
        let kernel = names::kernel(module);
        let limit = kernel.text_attribute(names::GROUP_LIMIT).unwrap_or("1024".into());
        set(kernel, "amdgpu-flat-work-group-size", &format!("1,{limit}"));
        set(kernel, "uniform-work-group-size", "true");
        Ok(module.run_passes("globaldce", None)?)
    }

    fn legalize(&self, module: &mut Module, _: &Machine) -> Result<()> {
        module.strip_debug_info();
        passes::narrow_shared_atomics(module, SCOPES);
        state::drop_if_unused(module)
    }

    fn emit(&self, module: Module, machine: &Machine) -> Result<Vec<u8>> {
        let linker = self.linker.get().expect("the module has been lowered");
        let folder =
            tempfile::tempdir().map_err(|it| Error::io("write to", &std::env::temp_dir(), it))?;
        let [object, linked] = ["kernel.o", "kernel.hsaco"].map(|name| folder.path().join(name));
        let code = machine.emit(module, FileKind::Object).map_err(|error| match error {
            warpway_llvm::Error::BackEnd(why) if why.contains("exceeds limit") => {
                Error::Input(format!("the kernel is too large for {}: {why}", self.processor))
            }
            other => other.into(),
        })?;
        std::fs::write(&object, code).map_err(|error| Error::io("write", &object, error))?;
        let answer = Command::new(linker)
            .args(["-flavor", "gnu", "-shared", "--no-undefined", "--threads=1", "-o"])
            .args([&linked, &object])
            .output()
            .map_err(|error| Error::io("run", linker, error))?;
        if !answer.status.success() {
            let errors = String::from_utf8_lossy(&answer.stderr);
            return Err(Error::Internal(format!("cannot link the code object: {}", errors.trim())));
        }
        std::fs::read(&linked).map_err(|error| Error::io("read", &linked, error))
    }

    fn package(&self, mut outputs: Vec<Output<'_>>) -> Result<Code> {
        let Output { entry, bytes, .. } = outputs.remove(0);
        Ok(Code::Gcn(self.processor.into(), entry, bytes))
    }
}
