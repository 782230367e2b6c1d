//! A back end, set up for one processor.

use std::ptr::null_mut;

use crate::sys::{Ref, c_string, llvm, owned, take_buffer};
use crate::{Error, Llvm, Module};

/// What a back end writes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum FileKind {
    /// Assembly text.
    Assembly = 0,
    /// A relocatable object.
    Object = 1,
}

/// LLVM's target machine, for position-independent code.
pub struct Machine {
    pub(crate) raw: Ref,
    triple: String,
    cpu: String,
    layout: String,
}

impl Machine {
    /// A back end for `triple` and `cpu`, at an optimisation `level` from 0 to 3.
    pub fn new(
        _: &Llvm,
        triple: &str,
        cpu: &str,
        features: &str,
        level: u32,
    ) -> Result<Machine, Error> {
        const POSITION_INDEPENDENT: u32 = 2;
        const DEFAULT_CODE_MODEL: u32 = 0;
        crate::back_ends::initialize(triple);
        let [name, cpu, features] = [triple, cpu, features].map(c_string);
        let (mut target, mut message) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(name.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(Error::BackEnd(owned(message)));
        }
        let raw = llvm!(LLVMCreateTargetMachine(
            target,
            name.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            level.min(3),
            POSITION_INDEPENDENT,
            DEFAULT_CODE_MODEL,
        ));
        if raw.is_null() {
            return Err(Error::BackEnd(format!("no code generator for {triple}")));
        }
        llvm!(LLVMSetTargetMachineAsmVerbosity(raw, 0));
        let data = llvm!(LLVMCreateTargetDataLayout(raw));
        let layout = owned(llvm!(LLVMCopyStringRepOfTargetData(data)));
        llvm!(LLVMDisposeTargetData(data));
        Ok(Machine { raw, triple: triple.to_owned(), cpu: cpu.to_string_lossy().into(), layout })
    }

    /// The target triple.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// The processor, as LLVM names it.
    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// The data layout that the back end assumes, whatever a module says.
    pub fn layout_text(&self) -> &str {
        &self.layout
    }

    /// GPUs run work items side by side themselves; only a CPU gains from doing so with a loop's turns.
    pub(crate) fn interleaves_loops(&self) -> bool {
        ["x86_64", "aarch64"].iter().any(|start| self.triple.starts_with(start))
    }

    /// Generates code. The back end rewrites the module as it goes, so this consumes it.
    pub fn emit(&self, mut module: Module, kind: FileKind) -> Result<Vec<u8>, Error> {
        if module.layout_text() != self.layout {
            return Err(Error::BackEnd(format!("the data layout is not that of {}", self.triple)));
        }
        module.ready()?;
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let (raw, kind) = (module.raw, kind as u32);
        if llvm!(LLVMTargetMachineEmitToMemoryBuffer(
            self.raw,
            raw,
            kind,
            &mut message,
            &mut buffer
        )) != 0
        {
            return Err(Error::BackEnd(owned(message)));
        }
        let code = take_buffer(buffer);
        module.context().check(false, Error::BackEnd)?;
        Ok(code)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.raw));
    }
}
