//! Atomic accesses and fences: their orderings, operations and scopes.

use std::fmt;

use crate::instruction::numbered;
use crate::sys::llvm;
use crate::{Builder, Module, Opcode, Value};

numbered! {
    /// How an access is ordered with others.
    Ordering {
        NotAtomic = 0, Unordered = 1, Relaxed = 2, Acquire = 4, Release = 5, AcqRel = 6, SeqCst = 7
    }
}

numbered! {
    /// What an `atomicrmw` computes.
    AtomicOp {
        Xchg = 0, Add = 1, Sub = 2, And = 3, Nand = 4, Or = 5, Xor = 6, Max = 7, Min = 8, UMax = 9,
        UMin = 10, FAdd = 11, FSub = 12, FMax = 13, FMin = 14
    }
}

/// With which threads an atomic operation synchronises. It prints as its name, which is empty for
/// all threads; that is slow, so keep the text.
#[derive(Clone, Copy)]
pub struct SyncScope<'m> {
    /// A number that has a meaning only in the module's context.
    raw: u32,
    module: &'m Module,
}

crate::value::identity!(SyncScope);

/// The C API has no accessor for the name, so it is read from a fence that is made for the purpose.
impl fmt::Display for SyncScope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scratch = self.module.context().module("");
        let block = scratch.add_function("f", scratch.void().function(&[])).add_block("");
        let fence = Builder::at_end(block).fence(Ordering::SeqCst);
        llvm!(LLVMSetAtomicSyncScopeID(fence.raw, self.raw));
        f.write_str(fence.to_string().split('"').nth(1).unwrap_or_default())
    }
}

impl<'m> Value<'m> {
    /// Whether an atomic operation or a fence is only for its own thread, as `compiler_fence` is.
    #[doc(hidden)]
    pub fn is_single_thread(self) -> bool {
        const SINGLE_THREAD: u32 = 0;
        self.sync_scope().raw == SINGLE_THREAD
    }

    /// How an instruction is ordered; for a `cmpxchg`, the stronger of its two orderings.
    pub fn ordering(self) -> Ordering {
        use Opcode::{AtomicRmw, CmpXchg, Fence, Load, Store};
        match self.opcode() {
            Some(Load | Store | AtomicRmw | Fence) => llvm!(LLVMGetOrdering(self.raw)).into(),
            Some(CmpXchg) => {
                let success = llvm!(LLVMGetCmpXchgSuccessOrdering(self.raw));
                let failure = llvm!(LLVMGetCmpXchgFailureOrdering(self.raw));
                match (success.into(), failure.into()) {
                    (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                    _ => success.max(failure).into(),
                }
            }
            _ => Ordering::NotAtomic,
        }
    }

    /// How a `cmpxchg` is ordered when it succeeds, and when it fails.
    pub fn exchange_orderings(self) -> [Ordering; 2] {
        assert!(self.is(Opcode::CmpXchg), "{self} is no cmpxchg");
        let success = llvm!(LLVMGetCmpXchgSuccessOrdering(self.raw));
        [success.into(), llvm!(LLVMGetCmpXchgFailureOrdering(self.raw)).into()]
    }

    /// Makes an atomic access promise atomicity alone.
    pub fn relax(self) {
        use Opcode::{AtomicRmw, CmpXchg, Load, Store};
        let relaxed = Ordering::Relaxed as u32;
        if self.is(CmpXchg) {
            llvm!(LLVMSetCmpXchgSuccessOrdering(self.raw, relaxed));
            llvm!(LLVMSetCmpXchgFailureOrdering(self.raw, relaxed));
        } else {
            llvm!(LLVMSetOrdering(self.one_of(&[Load, Store, AtomicRmw]), relaxed));
        }
    }

    /// What an `atomicrmw` computes.
    pub fn atomic_op(self) -> AtomicOp {
        llvm!(LLVMGetAtomicRMWBinOp(self.one_of(&[Opcode::AtomicRmw]))).into()
    }

    /// What an `atomicrmw` computes, as an `LLVMAtomicRMWBinOp`.
    #[doc(hidden)]
    pub fn atomic_op_number(self) -> u32 {
        assert!(self.is(Opcode::AtomicRmw), "{self} is no atomicrmw");
        llvm!(LLVMGetAtomicRMWBinOp(self.raw))
    }

    /// With which threads an atomic operation or fence synchronises.
    pub fn sync_scope(self) -> SyncScope<'m> {
        assert!(self.ordering() != Ordering::NotAtomic, "{self} is not atomic");
        SyncScope { raw: llvm!(LLVMGetAtomicSyncScopeID(self.raw)), module: self.module }
    }

    /// Gives an atomic operation or fence the scope of another, and returns it.
    #[doc(hidden)]
    pub fn scoped_like(self, other: Value<'_>) -> Value<'m> {
        assert!(self.ordering() != Ordering::NotAtomic, "{self} is not atomic");
        self.module.own(other);
        llvm!(LLVMSetAtomicSyncScopeID(self.raw, other.sync_scope().raw));
        self
    }

    /// Says with which threads an atomic operation or fence synchronises.
    pub fn set_sync_scope(self, scope: &str) {
        assert!(self.ordering() != Ordering::NotAtomic, "{self} is not atomic");
        let id = llvm!(LLVMGetSyncScopeID(
            self.module.context().raw(),
            scope.as_ptr().cast(),
            scope.len()
        ));
        llvm!(LLVMSetAtomicSyncScopeID(self.raw, id));
    }
}
