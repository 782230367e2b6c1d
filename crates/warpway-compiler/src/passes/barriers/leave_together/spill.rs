//! Keeps the values that outlive a barrier in stack slots, or computes them again. Then an edge into
//! a barrier can come from anywhere, and the CPU can run each stretch between barriers by itself.
//! On a GPU the optimiser puts them back in registers.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Opcode, Value};

use crate::analysis::effects::intrinsic_stem;
use crate::analysis::graph::reachable_from;
use crate::ir::facts::UNIFORM;
use crate::ir::{self, Builtin, first_after_slots};

/// How many instructions are worth repeating for one value.
const CHEAP: u32 = 12;

/// Makes each of `barriers` the first instruction of a block that has one predecessor, and leaves
/// no value live into those blocks.
pub(super) fn spill_across<'m>(
    kernel: Value<'m>,
    barriers: &[Value<'m>],
    is_uniform: &dyn Fn(Value<'m>) -> bool,
) {
    let is_marker = |it: &Value<'_>| {
        it.called_function().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."))
    };
    kernel.instructions().into_iter().filter(is_marker).for_each(Value::erase);
    first_after_slots(kernel);
    for &barrier in barriers {
        Builder::at_end(barrier.split_before()).jump(barrier.block());
    }
    let mut spiller = Spiller {
        starts: barriers.iter().map(|it| it.block()).collect(),
        is_uniform,
        slots: HashMap::new(),
        originals: HashMap::new(),
    };
    let mut pending: Vec<_> = kernel.instructions().into_iter().rev().collect();
    while let Some(user) = pending.pop() {
        let incoming = if user.is(Opcode::Phi) { user.incoming() } else { Vec::new() };
        let mut made = HashMap::new();
        for (index, value) in (0..).zip(user.operands().collect::<Vec<_>>()) {
            let place = incoming.get(index as usize).map_or(user, |(_, block)| block.terminator());
            if value.is_instruction()
                && !value.is(Opcode::Alloca)
                && spiller.crosses(value, place.block())
            {
                let again =
                    *made.entry((value, place)).or_insert_with(|| spiller.provide(value, place));
                user.set_operand(index, again);
                // A copy's own operands may cross too.
                pending.push(again);
            }
        }
    }
}

struct Spiller<'m, 'a> {
    starts: HashSet<Block<'m>>,
    is_uniform: &'a dyn Fn(Value<'m>) -> bool,
    slots: HashMap<Value<'m>, Value<'m>>,
    /// What each load and copy stands for. Uniformity is known only of the originals.
    originals: HashMap<Value<'m>, Value<'m>>,
}

impl<'m> Spiller<'m, '_> {
    /// Whether some path from `value` to a use in `block` passes a barrier.
    fn crosses(&self, value: Value<'m>, block: Block<'m>) -> bool {
        let stop = value.block();
        let earlier = |it: Block<'m>| it.predecessors().into_iter().filter(move |&it| it != stop);
        block != stop
            && reachable_from([block], earlier).iter().any(|block| self.starts.contains(block))
    }

    /// `value`, made available just before `place`.
    fn provide(&mut self, value: Value<'m>, place: Value<'m>) -> Value<'m> {
        let original = self.original(value);
        let again = self.recompute_or_load(original, place);
        self.originals.insert(again, original);
        again
    }

    fn original(&self, value: Value<'m>) -> Value<'m> {
        self.originals.get(&value).copied().unwrap_or(value)
    }

    fn recompute_or_load(&mut self, value: Value<'m>, place: Value<'m>) -> Value<'m> {
        let builder = Builder::before(place);
        if self.cost(value, CHEAP).is_some() {
            return builder.copy(value);
        }
        let slot = *self.slots.entry(value).or_insert_with(|| {
            let slot = ir::spill(value);
            slot.set_name("spilled");
            if (self.is_uniform)(value) {
                UNIFORM.put_on(slot);
            }
            slot
        });
        builder.load(value.ty(), slot, slot.align())
    }

    /// What is left of `budget` after computing `value` from positions, parameters and uniform
    /// values. On the CPU an address that is seen to follow the position is loaded as a vector.
    fn cost(&self, value: Value<'m>, budget: u32) -> Option<u32> {
        use Opcode::{
            Add, And, Call, GetElementPtr, ICmp, LShr, Mul, Or, SExt, Select, Shl, Sub, Trunc, Xor,
            ZExt,
        };
        let budget = budget.checked_sub(1)?;
        match value.opcode()? {
            Call if !value.callee().is_intrinsic() => {
                let asks = ir::calls_accessor(value)
                    || Builtin::called_by(value).is_some_and(Builtin::is_position);
                (asks && value.arguments().iter().all(|it| it.is_constant())).then_some(budget)
            }
            Add | Sub | Mul | Shl | LShr | And | Or | Xor | ZExt | SExt | Trunc | GetElementPtr
            | ICmp | Select | Call => {
                let is_clamp =
                    || intrinsic_stem(value).is_some_and(|it| it == "umin" || it == "umax");
                (!value.is_call() || is_clamp()).then_some(())?;
                value.operands().map(|it| self.original(it)).try_fold(budget, |budget, operand| {
                    match operand.is_instruction() && !operand.is(Opcode::Alloca) {
                        true => self
                            .cost(operand, budget)
                            .or((self.is_uniform)(operand).then_some(budget)),
                        false => Some(budget),
                    }
                })
            }
            _ => None,
        }
    }
}
