//! Makes one byte offset of two in a row. The driver's compiler silently drops an access of one
//! byte through such a chain, when the grid has exactly two groups (`merge_byte_gep_chains!` in
//! GPUCompiler.jl). LLVM would split them again, so no optimiser runs after this. It can go once
//! every supported macOS has a fix.
//!
//! ```text
//! before:  %row = getelementptr i8, ptr addrspace(1) %p, i64 %i
//!          %field = getelementptr i8, ptr addrspace(1) %row, i64 3
//! after:   %sum = add i64 %i, 3
//!          %field = getelementptr i8, ptr addrspace(1) %p, i64 %sum
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::Result;
use crate::ir::Arithmetic;

pub(super) fn merge_byte_offsets(module: &mut Module) -> Result<()> {
    for function in module.definitions() {
        // In this order each base has been merged already.
        for it in function.reverse_postorder().into_iter().flat_map(|block| block.instructions()) {
            if it.is(Opcode::Freeze) && it.ty().is_pointer() {
                // The driver's optimiser would look through it, and find a chain.
                it.replace_with(it.operand(0));
            } else if is_byte_offset(it) && is_byte_offset(it.operand(0)) {
                let (builder, base) = (Builder::before(it), it.operand(0));
                let [first, second] =
                    [base, it].map(|it| builder.resize(it.operand(1), module.int(64), true));
                it.replace_with(builder.offset_by(base.operand(0), builder.add(first, second)));
            }
        }
    }
    Ok(module.run_passes("function(dce),globaldce", None)?)
}

fn is_byte_offset(value: Value<'_>) -> bool {
    value.is(Opcode::GetElementPtr)
        && value.operands().count() == 2
        && value.indexed_type() == value.module().int(8)
}
