//! Says that atomics involve only this GPU's own memory. Otherwise the back end allows for the
//! host's memory across PCIe, and makes a compare-and-swap loop of every float atomic.
//!
//! It is not told to ignore denormals, so it keeps that loop where the instruction would flush them.
//!
//! ```text
//! before:  atomicrmw fadd ptr %sum, float %x monotonic
//! after:   atomicrmw fadd ptr %sum, float %x monotonic,
//!              !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}
//! ```

use warpway_llvm::{Module, Opcode};

pub(super) fn promise_own_memory(module: &Module) {
    for atomic in module.instructions().into_iter().filter(|it| it.is(Opcode::AtomicRmw)) {
        atomic.set_tag("amdgpu.no.fine.grained.memory", true);
        atomic.set_tag("amdgpu.no.remote.memory", true);
    }
}
