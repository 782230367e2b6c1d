//! Gives each check in a loop a block of its own on the way to its fault. Checks share the code that records a fault,
//! and the back end would otherwise set up each one's words before its branch, in every round.
//!
//! ```text
//! before:    br i1 %past, label %fault, label %on      after:    br i1 %past, label %failed, label %on
//!                                                              failed:
//!                                                                call void @llvm.sideeffect()
//!          fault:                                              fault:
//!            phi i64 [ %length, %check ], ..                     phi i64 [ %length, %failed ], ..
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Module, Opcode};

use crate::analysis::flow::blocks_in_loops;
use crate::ir::OptionalPath;

pub(super) fn lighten_checks(module: &Module) {
    for function in module.definitions() {
        let in_loops: HashSet<_> = blocks_in_loops(function).into_iter().collect();
        let records = |block: &Block<'_>| {
            !in_loops.contains(block)
                && block.instructions().iter().any(|it| it.is(Opcode::CmpXchg))
        };
        for fault in function.blocks().into_iter().filter(records) {
            let is_check = |from: &Block<'_>| {
                matches!(from.successors()[..], [one, other] if one != other)
                    && from.terminator().is(Opcode::Br)
            };
            for check in
                fault.predecessors().into_iter().filter(|it| in_loops.contains(it) && is_check(it))
            {
                give_own_block(check, fault);
                OptionalPath::LightChecks.note(module);
            }
        }
    }
}

fn give_own_block<'m>(check: Block<'m>, fault: Block<'m>) {
    let failed = fault.insert_before("failed");
    let builder = Builder::at_end(failed).located_at(check.terminator());
    check.redirect(fault, failed);
    for phi in fault.instructions().into_iter().take_while(|it| it.is(Opcode::Phi)) {
        let new = Builder::before(phi).phi(phi.ty());
        for (value, from) in phi.incoming() {
            new.add_incoming(value, if from == check { failed } else { from });
        }
        phi.replace_with(new);
    }
    // An empty block would be removed again.
    builder.call(builder.module().intrinsic("llvm.sideeffect", &[]), &[]);
    builder.jump(fault);
}
