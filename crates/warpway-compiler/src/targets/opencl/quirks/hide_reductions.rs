//! Hides from the driver that a loop accumulates a float. Intel's runtime for CPUs vectorises such
//! a loop as if fast math were on: it splits a sum, difference, product or quotient among lanes, and
//! multiplies a fixed step. `docs/contributing/back-ends.md` has the kernel that shows whether it still does.
//!
//! The driver inlines, unrolls and keeps memory in registers first, so a float that comes round
//! through a call or through memory counts too. The mask is an `or`, because two `xor`s would cancel
//! if the driver folded what lies between them.
//!
//! ```text
//! before:  %sum = phi float [ 0.0, %start ], [ %next, %loop ]
//!          %next = fadd float %sum, %x
//! after:   %sum = phi float [ 0.0, %start ], [ %hidden, %loop ]
//!          %next = fadd float %sum, %x
//!          %bits = bitcast float %next to i32
//!          %same = or i32 %bits, %zero                   ; known only at run time
//!          %hidden = bitcast i32 %same to float
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Module, Opcode, Value};

use super::unknown_zero::UnknownZeros;
use crate::analysis::effects::{intrinsic_name, is_opaque};
use crate::analysis::flow::blocks_in_loops;
use crate::analysis::graph::{callees, components, reachable_from};
use crate::ir::{Arithmetic, replace_operand};

/// LLVM's flag `reassoc`, as its C API numbers it.
const MAY_REORDER: u32 = 1;

/// Where a number can be. Any load may see any store.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'m> {
    Value(Value<'m>),
    Memory,
}

/// Floats must be scalars by now.
pub(crate) fn hide_reductions(module: &Module) {
    let repeated = repeated_instructions(module);
    let is_repeated: HashSet<_> = repeated.iter().copied().collect();
    let loads = repeated.iter().filter(|it| it.is(Opcode::Load) && !is_opaque(**it));
    let next = |holder| match holder {
        Holder::Memory => loads.clone().copied().map(Holder::Value).collect(),
        Holder::Value(value) => {
            let users = value.users().into_iter().filter(|user| is_repeated.contains(user));
            users.flat_map(|user| receivers(value, user)).collect()
        }
    };
    let steps = repeated.iter().copied().filter(|&it| is_ordered_step(it)).map(Holder::Value);
    // Steps alone make no cycle, so it is enough to hide the last of each run of them.
    let mut last_steps = Vec::new();
    for cycle in components(steps, next) {
        let members: HashSet<_> = cycle.iter().copied().collect();
        for holder in cycle {
            if let Holder::Value(step) = holder
                && is_ordered_step(step)
            {
                let mut carriers = step.users();
                carriers.retain(|&user| {
                    !is_ordered_step(user)
                        && receivers(step, user).iter().any(|it| members.contains(it))
                });
                last_steps.extend((!carriers.is_empty()).then_some((step, carriers)));
            }
        }
    }
    let mut zeros = UnknownZeros::default();
    for (step, carriers) in last_steps {
        let builder = Builder::before(step.next().expect("a terminator follows"));
        // With an integer's zero x86 would move the value between its units, which takes longer.
        let zero = builder.bits_of(zeros.get(step.parent(), step.ty()));
        let hidden = builder.with_bits(builder.or(builder.bits_of(step), zero), step.ty());
        carriers.into_iter().for_each(|carrier| replace_operand(carrier, step, hidden));
    }
}

/// Whether it is float arithmetic that rounds, and that must keep its place.
fn is_ordered_step(value: Value<'_>) -> bool {
    use Opcode::{Call, FAdd, FDiv, FMul, FSub};
    let rounds = match value.opcode() {
        Some(FAdd | FSub | FMul | FDiv) => true,
        // With a factor of 1 it is a sum.
        Some(Call) => intrinsic_name(value).is_some_and(|name| name.starts_with("fma.")),
        _ => false,
    };
    rounds && value.fast_math().is_some_and(|flags| flags & MAY_REORDER == 0)
}

/// The instructions in loops, and in the functions that those call.
fn repeated_instructions(module: &Module) -> Vec<Value<'_>> {
    let looped: Vec<_> = module
        .definitions()
        .into_iter()
        .flat_map(blocks_in_loops)
        .flat_map(Block::instructions)
        .collect();
    let called = looped.iter().filter_map(|it| it.called_function());
    let called = reachable_from(called.filter(|it| !it.is_declaration()), callees);
    looped.into_iter().chain(called.into_iter().flat_map(Value::instructions)).collect()
}

/// Where `user` puts `value`, or a number that it computes from it.
fn receivers<'m>(value: Value<'m>, user: Value<'m>) -> Vec<Holder<'m>> {
    use Opcode::{FCmp, GetElementPtr, ICmp, Load, Ret, Store};
    if let Some(callee) = user.called_function().filter(|it| !it.is_declaration()) {
        let passed = user.arguments().into_iter().zip(callee.parameters());
        return passed.filter(|it| it.0 == value).map(|it| Holder::Value(it.1)).collect();
    }
    match user.opcode() {
        Some(Store) if user.operand(0) == value => vec![Holder::Memory],
        Some(Ret) => user.parent().calls().into_iter().map(Holder::Value).collect(),
        Some(Store | Load | GetElementPtr | ICmp | FCmp) => Vec::new(),
        _ => vec![Holder::Value(user)],
    }
}
