//! Computes a position in each block that uses it, if the block where it stands does not. The code
//! that records a fault wants all positions, so LLVM has them computed at the kernel's start, and
//! they would hold up to ten registers throughout.
//!
//! ```text
//! before:  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()      after:  fault:
//!          br i1 %fits, label %write, label %fault                       %y = call i32 @llvm.nvvm..
//!                                                                      write:
//!                                                                        %y.1 = call i32 @llvm.nvvm..
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Module, Opcode, Value};

use crate::analysis::effects::intrinsic_name;
use crate::analysis::flow::blocks_in_loops;
use crate::ir::{self, replace_operand};

/// In how many blocks a value is worth computing.
const MOST_COPIES: usize = 4;

pub(super) fn sink_positions(module: &Module) {
    let kernel = ir::kernel(module);
    let in_loops: HashSet<_> = blocks_in_loops(kernel).into_iter().collect();
    let mut positions = Vec::new();
    let once = kernel.reverse_postorder().into_iter().filter(|block| !in_loops.contains(block));
    for instruction in once.flat_map(Block::instructions) {
        if is_read(instruction) || is_arithmetic_of(instruction, &positions) {
            positions.push(instruction);
        }
    }
    for position in positions.into_iter().rev() {
        let users = position.users();
        let blocks: HashSet<_> = users.iter().map(|it| it.block()).collect();
        let must_stay = |it: &Value<'_>| {
            it.is(Opcode::Phi) || it.block() == position.block() || in_loops.contains(&it.block())
        };
        if blocks.len() > MOST_COPIES || users.iter().any(must_stay) {
            continue;
        }
        let mut copies = HashMap::new();
        for user in users {
            let copy = *copies.entry(user.block()).or_insert_with(|| {
                let mut all = user.block().instructions().into_iter();
                let first = all.find(|it| it.operands().any(|operand| operand == position));
                Builder::before(first.unwrap_or(user)).copy(position)
            });
            replace_operand(user, position, copy);
        }
        position.erase();
    }
}

fn is_read(instruction: Value<'_>) -> bool {
    let name = intrinsic_name(instruction).unwrap_or_default();
    let register = name.strip_prefix("nvvm.read.ptx.sreg.").and_then(|it| it.split_once('.'));
    register.is_some_and(|(name, _)| ["tid", "ntid", "ctaid", "nctaid"].contains(&name))
}

fn is_arithmetic_of<'m>(instruction: Value<'m>, positions: &[Value<'m>]) -> bool {
    matches!(instruction.opcode(), Some(Opcode::Add | Opcode::Mul | Opcode::ZExt))
        && instruction.operands().all(|it| it.is_constant() || positions.contains(&it))
}
