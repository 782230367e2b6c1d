//! AMD's GCN, CDNA and RDNA: a code object, linked by the toolchain's `rust-lld`.

mod copy_byval;
mod move_to_address_spaces;
mod promise_own_memory;
mod wrap_kernel;

use std::process::Command;

use warpway_image::{Code, amd};
use warpway_llvm::{Attribute, FileKind, Llvm, Machine, Module, Place};

use super::{Target, Variant};
use crate::passes::memory::{self, Scopes, state};
use crate::passes::{self, Pass, Run};
use crate::{Error, Result, ir};

const GLOBAL: u32 = 1;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;

const SCOPES: Scopes = Scopes { group: "workgroup", device: "agent" };

passes::table! {
    copy_byval,
    move_to_address_spaces,
    narrow_scopes_for_gcn = |module: &Module| memory::narrow_shared_atomics(module, SCOPES),
    promise_own_memory,
    scope_atomics_for_gcn = |module: &Module| memory::scope_atomics(module, SCOPES),
    wrap_kernel_for_gcn = wrap_kernel::wrap_kernel,
}

struct Gcn {
    processor: &'static str,
    wave: u32,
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
    Ok(Box::new(Gcn { processor, wave }))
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
        Ok(vec![Variant::new(machine)])
    }

    fn has_subgroups(&self) -> bool {
        true
    }

    fn lower(&self, run: &Run<'_>, module: &mut Module, machine: &Machine) -> Result<()> {
        let passes = [scope_atomics_for_gcn, promise_own_memory, wrap_kernel_for_gcn, copy_byval];
        run.apply(module, &passes)?;
        let builtins = concat!(include_str!("builtins.ll"), include_str!("subgroups.ll"));
        let builtins = state::fill_in(module, builtins)
            .replace("$WAVE", &self.wave.to_string())
            .replace("$HALVES", &(self.wave / 32).to_string());
        // No module may be seen with one of these two done, and not the other.
        super::adopt(module, machine, &builtins)?;
        run.apply(module, &[move_to_address_spaces])?;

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
        let kernel = ir::kernel(module);
        set(kernel, "amdgpu-flat-work-group-size", &format!("1,{}", ir::facts::most_items(module)));
        set(kernel, "uniform-work-group-size", "true");
        Ok(module.run_passes("globaldce", None)?)
    }

    fn last_passes(&self) -> &'static [Pass] {
        &[passes::legalize::expand_vector_calls, narrow_scopes_for_gcn, memory::drop_unused_state]
    }

    fn shortcut(&self) -> Option<Pass> {
        Some(passes::make_narrow_shortcut)
    }

    fn package(&self, run: &Run<'_>, module: Module, machine: &Machine) -> Result<(Vec<u8>, Code)> {
        let (entry, has_state) = (ir::kernel(&module).name(), state::has_variable(&module));
        // A distribution's Rust leaves the linker to another package.
        let linker = &Some(run.services.toolchain().tool("rust-lld"))
            .filter(|it| it.is_file())
            .unwrap_or("ld.lld".into());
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
        let file = std::fs::read(&linked).map_err(|error| Error::io("read", &linked, error))?;
        Ok((file.clone(), Code::Gcn(self.processor.into(), entry, has_state, file)))
    }
}
