//! Unrolls the loops that count through a small stack array, so that its elements become registers.
//! LLVM's own limits stop short of a hash's 64 words, and on a GPU the stack is slow memory.
//!
//! ```text
//! before:  for t in 0..64 { sum += w[t] }        after:  sum += w0; sum += w1; ..
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Module, Opcode, Value};

use crate::Result;
use crate::analysis::addresses::{accessed, slot_size, slot_uses};
use crate::analysis::effects::is_opaque;
use crate::analysis::flow::{Flow, Loop};
use crate::analysis::graph::reachable_from;

/// The most bytes of an array, and the most instructions that its loops may grow to.
const LARGEST: u64 = 512;
const LONGEST: u64 = 8000;

pub(crate) fn unroll_array_loops(module: &mut Module) -> Result<()> {
    unroll_fully(module, |function| {
        let slots = function.entry().instructions().into_iter().filter(|it| it.is(Opcode::Alloca));
        slots.filter_map(latches).flatten().collect()
    })
}

/// Unrolls the loops that the branches which `find` gives for each function close, if their lengths are known.
pub(crate) fn unroll_fully(
    module: &mut Module,
    find: fn(Value<'_>) -> Vec<Value<'_>>,
) -> Result<()> {
    let mut changed = HashSet::new();
    for function in module.definitions() {
        for latch in find(function) {
            latch.set_loop_hint("llvm.loop.unroll.full");
            changed.insert(function.name());
        }
    }
    if !changed.is_empty() {
        let pipeline = "loop(indvars,loop-unroll-full),sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg";
        module.run_passes_on(|function| changed.contains(&function.name()), pipeline, None)?;
        // A loop of unknown length is still there, and LLVM would warn of its hint.
        let blocks =
            changed.iter().filter_map(|name| module.function(name)).flat_map(Value::blocks);
        let is_ours = |it: &Value<'_>| {
            let hint =
                it.attachment("llvm.loop").and_then(|node| node.operand(1)?.operand(0)?.as_text());
            hint.is_some_and(|hint| hint == "llvm.loop.unroll.full")
        };
        blocks.map(Block::terminator).filter(is_ours).for_each(|it| it.set_tag("llvm.loop", false));
    }
    Ok(())
}

/// The branches that close the loops to unroll, if that leaves only constant indices into `slot`.
fn latches<'m>(slot: Value<'m>) -> Option<Vec<Value<'m>>> {
    let (layout, function) = (slot.module().layout(), slot.parent());
    let size = slot_size(&layout, slot).filter(|&size| size <= LARGEST)?;
    let mut counted = Vec::new();
    for access in slot_uses(slot)? {
        let inputs = |it: Value<'m>| {
            if it.is_instruction() && it != slot { it.operands().collect() } else { Vec::new() }
        };
        let sources = reachable_from(accessed(access), inputs);
        let is_known = |it: &Value<'_>| {
            it.is_constant() || it.is_instruction() && !it.is_call() && accessed(*it).is_none()
        };
        sources.iter().all(is_known).then_some(())?;
        counted.extend(sources.into_iter().filter(|it| it.is(Opcode::Phi)).map(Value::block));
    }
    let loops = if counted.is_empty() { Vec::new() } else { Flow::of(function).loops() };
    let (mut found, mut length) = (Vec::new(), 0);
    for header in reachable_from(counted, |_| None) {
        let own = loops.iter().find(|it| it.blocks[0] == header);
        let blocks = own.map_or(vec![header], |it| it.blocks.clone());
        let code: Vec<_> = blocks.into_iter().flat_map(Block::instructions).collect();
        (!code.iter().copied().any(is_opaque)).then_some(())?;
        length += code.len() as u64 * size / 4;
        found.extend(own.into_iter().flat_map(Loop::latches).map(Block::terminator));
    }
    (length <= LONGEST && found.iter().all(|it| it.is(Opcode::Br))).then_some(found)
}
