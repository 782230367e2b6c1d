//! Does subgroup operations through shared memory: each item leaves its value, the subgroup meets,
//! each reads what it wants, and the subgroup meets again. This serves targets that have no
//! subgroups of 32, and kernels that go through the state machine.
//!
//! Where there is room for two sets of words, they take turns, and the second meeting is not needed: an item
//! leaves a value in one set only after a meeting that all have come to since they read it.
//!
//! ```text
//! before:  %got = call i32 @warpway_subgroup_shuffle(i32 %value, i32 %lane)
//! after:   store i32 %value, ptr %mine
//!          call void @warpway.subgroup_barrier()
//!          %got = load i32, ptr %theirs
//!          call void @warpway.subgroup_barrier()
//! ```

use warpway_llvm::{Builder, Module};

use crate::Result;
use crate::analysis::uniformity::Uniformity;
use crate::ir::{self, Arithmetic, Builtin, add_shared_block, link_text};

/// The shared memory that this may take.
const ROOM: u64 = 4096;
/// What every device has. A second set must not be what takes a kernel past a limit.
const EVERYWHERE: u64 = 15 << 10;

pub(crate) fn expand_subgroups(module: &mut Module) -> Result<()> {
    if [Builtin::Shuffle, Builtin::Ballot].iter().all(|builtin| builtin.calls(module).is_empty()) {
        return Ok(());
    }
    let bytes = 4 * ir::facts::most_items(module);
    let own: u64 =
        ir::shared_blocks(module).into_iter().map(|(block, _)| ir::block_size(block)).sum();
    let has_room = ir::dynamic_block(module).is_none() && own + 2 * bytes <= EVERYWHERE;
    let has_two = has_room
        && 2 * bytes <= ROOM
        && Uniformity::of(ir::kernel(module)).collectives_are_uniform();
    link_text(module, include_str!("expand_subgroups.ll"))?;
    add_shared_block(module, "exchange", if has_two { 2 * bytes } else { bytes }, 16);
    module.run_passes("always-inline,globaldce", None)?;

    let (kernel, word) = (ir::kernel(module), module.int(64));
    let turn = has_two.then(|| Builder::at_start(kernel).alloca(word, 8));
    turn.inspect(|&slot| {
        _ = Builder::before(ir::first_after_slots(kernel)).store(word.zero(), slot, 8)
    });
    for call in ir::calls_of(module, &ir::own_name("subgroup.turn")) {
        let builder = Builder::before(call);
        call.replace_with(turn.map_or(word.zero(), |slot| {
            let offset = builder.load(word, slot, 8);
            builder.store(builder.xor(offset, word.constant(bytes)), slot, 8);
            offset
        }));
    }
    for call in ir::calls_of(module, &ir::own_name("subgroup.done")) {
        if !has_two {
            Builtin::SubgroupBarrier.call(&Builder::before(call), &[]);
        }
        call.erase();
    }
    module.run_passes_on(|it| has_two && ir::is_kernel(it), "mem2reg,instsimplify", None)?;
    Ok(module.run_passes("globaldce", None)?)
}
