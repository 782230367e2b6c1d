//! Lists a long phi's entries in the order of their blocks. When the optimiser merges blocks it takes
//! many predecessors from a table ordered by address, and so gives another module from run to run.
//!
//! ```text
//! before:  %x = phi i32 [ 1, %c ], [ 1, %a ], [ 2, %b ], ..      after:  %x = phi i32 [ 1, %a ], [ 2, %b ], [ 1, %c ], ..
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, Value};

/// Up to this many blocks, LLVM's tables keep the order in which they were filled.
const SHORT: usize = 8;

pub(crate) fn order_phis(module: &Module) {
    for function in module.definitions() {
        let blocks = function.blocks();
        let places: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let is_long = |it: &Value<'_>| it.is(Opcode::Phi) && it.operands().count() > SHORT;
        for block in blocks.into_iter().filter(|block| block.first().is_some_and(|it| is_long(&it)))
        {
            for phi in block.instructions().into_iter().take_while(is_long) {
                let (mut entries, ordered) = (phi.incoming(), Builder::before(phi).phi(phi.ty()));
                entries.sort_by_key(|(_, from)| places[from]);
                entries.into_iter().for_each(|(value, from)| ordered.add_incoming(value, from));
                phi.replace_with(ordered);
            }
        }
    }
}
