//! Makes atomic operations on the stack plain. A group runs on one thread, and its shared memory
//! lies on that thread's stack. Runs after vectorising, which has to know that they may collide.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %bin, i32 1 monotonic      after:  %old = load i32, ptr %bin
//!                                                                      %new = add i32 %old, 1
//!                                                                      store i32 %new, ptr %bin
//! ```

use warpway_llvm::{AtomicOp, Module, Opcode, Ordering};

use crate::analysis::addresses::{accessed, origins};
use crate::passes::legalize::make_non_atomic;

pub(super) fn demote_atomics(module: &Module) {
    for atomic in module.instructions().into_iter().filter(|it| it.ordering() == Ordering::Relaxed)
    {
        let Some(address) = accessed(atomic) else { continue };
        let is_known = !atomic.is(Opcode::AtomicRmw) || atomic.atomic_op() != AtomicOp::Other;
        if is_known && origins(address).iter().all(|origin| origin.is(Opcode::Alloca)) {
            make_non_atomic(atomic, address);
        }
    }
}
