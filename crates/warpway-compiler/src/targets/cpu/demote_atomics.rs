//! Makes atomic operations on the stack plain. A group runs on one thread, and its shared memory
//! lies on that thread's stack. Runs after vectorising, which has to know that they may collide.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %bin, i32 1 monotonic      after:  %old = load i32, ptr %bin
//!                                                                      %new = add i32 %old, 1
//!                                                                      store i32 %new, ptr %bin
//! ```

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Ordering};

use crate::analysis::addresses::{accessed, origins};
use crate::legalize::plainly;

pub(super) fn demote_atomics(module: &Module) {
    for atomic in module.instructions().into_iter().filter(|it| it.ordering() == Ordering::Relaxed)
    {
        let Some(address) = accessed(atomic) else { continue };
        let is_known = !atomic.is(Opcode::AtomicRmw) || atomic.atomic_op() != AtomicOp::Other;
        if is_known && origins(address).iter().all(|origin| origin.is(Opcode::Alloca)) {
            match plainly(&Builder::before(atomic), atomic, address) {
                Some(result) => atomic.replace_with(result),
                None => atomic.erase(),
            }
        }
    }
}
