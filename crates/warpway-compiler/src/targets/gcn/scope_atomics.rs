//! Says that atomics involve only this GPU and its own memory. Otherwise the back end allows for
//! the host's memory across PCIe, and makes a compare-and-swap loop of every float atomic.
//!
//! It is not told to ignore denormals, so it keeps that loop where the instruction would flush them.
//!
//! ```text
//! before:  atomicrmw fadd ptr %sum, float %x monotonic
//! after:   atomicrmw fadd ptr %sum, float %x syncscope("agent") monotonic,
//!              !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}
//! ```

use warpway_llvm::{Module, Opcode, Ordering};

pub(super) fn scope_atomics(module: &Module) {
    for atomic in
        module.instructions().into_iter().filter(|it| it.ordering() != Ordering::NotAtomic)
    {
        atomic.set_sync_scope("agent");
        if atomic.is(Opcode::AtomicRmw) {
            atomic.set_tag("amdgpu.no.fine.grained.memory", true);
            atomic.set_tag("amdgpu.no.remote.memory", true);
        }
    }
}
