//! Readies a cooperative kernel to be split at its barriers.
//!
//! The few rounds of a subgroup's reduction are unrolled, so that each shuffle reads a known lane. And a value is computed
//! as late as it can be: what is kept across a barrier comes back from memory, with nothing known of it.
//!
//! ```text
//! before:  for round in 0..5 { shuffle(x, lane + (1 << round)) }
//! after:   shuffle(x, lane + 1); shuffle(x, lane + 2); ..
//! ```

use warpway_llvm::{Block, Module, Opcode, Value};

use crate::analysis::flow::{Flow, Loop};
use crate::analysis::uniformity::Uniformity;
use crate::ir::{self, Builtin};
use crate::{Result, passes};

/// The most rounds of a loop that is unrolled, and the most instructions in one.
const ROUNDS: u64 = 5;
const LONGEST: usize = 60;

pub(super) fn ready_stretches(module: &mut Module) -> Result<()> {
    if !ir::is_cooperative(module) || !Uniformity::of(ir::kernel(module)).collectives_are_uniform()
    {
        return Ok(());
    }
    passes::unroll_fully(module, |function| {
        Flow::of(function).loops().iter().filter_map(short_exchange).collect()
    })?;
    Ok(module.run_passes_on(ir::is_kernel, "sink", None)?)
}

/// The branch that closes the loop, if that is short and has a shuffle.
fn short_exchange<'m>(cycle: &Loop<'m>) -> Option<Value<'m>> {
    let code = Vec::from_iter(cycle.blocks.iter().copied().flat_map(Block::instructions));
    let [latch] = cycle.latches()[..] else { return None };
    let condition = (latch.terminator().is(Opcode::Br) && latch.successors().len() == 2)
        .then(|| latch.terminator().operand(0))?;
    let next =
        condition.is(Opcode::ICmp).then(|| condition.operand(0)).filter(|it| it.is(Opcode::Add))?;
    let starts_at_zero =
        next.operand(0).is(Opcode::Phi) && next.operand(0).operands().any(Value::is_zero);
    let is_short = starts_at_zero
        && next.operand(1).as_u64() == Some(1)
        && condition.operand(1).as_u64()? <= ROUNDS;
    (is_short
        && code.len() <= LONGEST
        && code.into_iter().any(|it| Builtin::Shuffle.is_called_by(it)))
    .then(|| latch.terminator())
}
