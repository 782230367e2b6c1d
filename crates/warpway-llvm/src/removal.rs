//! Takes instructions out of their blocks, and frees what was erased.
//!
//! When a block loses its last instruction, the debug records before that one go to a table in the
//! context, under the block's address, until a terminator is next added to the block. Freeing the
//! block does not clear its entry, and the next block at that address, in any module, would inherit
//! the records. So every block gets a terminator before it is freed.

use crate::sys::{Ref, llvm};
use crate::{Builder, Module, Value};

impl Value<'_> {
    /// Takes an instruction out of its block.
    pub(crate) fn detach(self) {
        let (block, was_last) = (self.block(), self.next().is_none());
        llvm!(LLVMInstructionRemoveFromParent(self.raw));
        // A block that was cut short has its terminator already, and takes the records back only
        // if that is added anew.
        if was_last && let Some(end) = block.maybe_terminator() {
            Builder::unlocated(block).take(end);
        }
    }
}

impl Module {
    /// Frees what was erased, which nothing in a valid module mentions.
    pub(crate) fn free_erased(&mut self) {
        if let Some(holder) = self.gather_erased() {
            llvm!(LLVMDeleteFunction(holder));
        }
    }

    /// Frees the erased instructions. The C API frees a block only with a function, so those go
    /// into one, which is returned.
    pub(crate) fn gather_erased(&mut self) -> Option<Ref> {
        for instruction in self.erased.take() {
            llvm!(LLVMDeleteInstruction(instruction));
        }
        let blocks = Some(self.erased_blocks.take()).filter(|blocks| !blocks.is_empty())?;
        let holder = self.add_function("", self.void().function(&[])).raw;
        for block in blocks {
            llvm!(LLVMAppendExistingBasicBlock(holder, block));
            Builder::unlocated(self.block(block)).unreachable();
        }
        Some(holder)
    }

    /// For a module that is dropped in the middle of an edit.
    pub(crate) fn end_open_blocks(&self) {
        let blocks = self.functions().into_iter().flat_map(Value::blocks);
        for block in blocks.filter(|block| block.maybe_terminator().is_none()) {
            Builder::unlocated(block).unreachable();
        }
    }
}
