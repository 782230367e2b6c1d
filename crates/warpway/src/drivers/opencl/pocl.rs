//! Steers PoCL away from the faults of its compiler for CPUs, which `docs/contributing/back-ends.md` shows.
//!
//! PoCL has two ways to turn a kernel into loops over a group's items. The usual one cuts the kernel
//! at barriers and at loops, and may repeat a load after the cut, when the memory has changed. PoCL
//! takes the other way for a kernel that has a barrier in a loop with two exits, so we add one.
//! Its own switch is a variable of the environment, which a library cannot safely set.
//!
//! The other way gives each item a copy only of those private variables that are named on both
//! sides of a barrier, which misses one that is reached through a stored pointer. So all are named
//! before our barrier.
//!
//! ```text
//! before:  kernel(..) { int slot; .. }
//! after:   kernel(..) { int slot; volatile int zero = (int)&slot; zero = 0;
//!                       do barrier(); while (zero != 0 && zero != 0); .. }
//! ```

use std::collections::HashSet;

use warpway_image::spirv::words::{self, *};

const VOLATILE: u32 = 1;
const GROUP_SCOPE: u32 = 2;
/// Acquires and releases shared memory.
const ORDER: u32 = 0x108;

/// The changed module, or `None` if it needs no change. `kernel` is the id of a function.
pub(super) fn steer(module: &[u8], kernel: u32) -> Option<Vec<u8>> {
    let words = words::of(module);
    let all = instructions(&words)?;
    let has_barrier = all.iter().any(|&(_, opcode, _)| opcode == CONTROL_BARRIER);
    if !has_barrier && !has_loop(&all) {
        return None;
    }
    let functions = all.iter().find(|it| it.1 == FUNCTION)?.0;
    let own =
        all.iter().position(|it| matches!(it, &(_, FUNCTION, &[_, id, ..]) if id == kernel))?;
    let mut entry = all[own..].iter().skip_while(|it| it.1 != LABEL);
    let (start, body) = entry.next().and_then(|it| Some((it.0, *it.2.first()?)))?;
    let slots: Vec<_> = entry.clone().take_while(|it| it.1 == VARIABLE).collect();
    let rest = entry.nth(slots.len())?.0;

    let mut ids = words[BOUND]..;
    let mut id = || ids.next().unwrap_or_default();
    let mut new = words[..functions].to_vec();
    // These types may be declared only once.
    let [int, bool] = [(TYPE_INT, &[32, 0][..]), (TYPE_BOOL, &[])].map(|(opcode, details)| {
        let known = all.iter().find(|it| it.1 == opcode && it.2.get(1..) == Some(details));
        known.map(|it| it.2[0]).unwrap_or_else(|| {
            let ty = id();
            append(&mut new, opcode, &[&[ty], details].concat());
            ty
        })
    });
    let [pointer, flag, first, again, otherwise] = [(); 5].map(|()| id());
    append(&mut new, TYPE_POINTER, &[pointer, PRIVATE, int]);
    let [zero, scope, order] = [0, GROUP_SCOPE, ORDER].map(|value| {
        let constant = id();
        append(&mut new, CONSTANT, &[int, constant, value]);
        constant
    });
    new.extend(&words[functions..start]);

    append(&mut new, LABEL, &[first]);
    slots.iter().for_each(|slot| append(&mut new, VARIABLE, slot.2));
    append(&mut new, VARIABLE, &[pointer, flag, PRIVATE]);
    for slot in slots.iter().filter(|_| has_barrier) {
        let address = id();
        append(&mut new, POINTER_TO_INTEGER, &[int, address, *slot.2.get(1)?]);
        append(&mut new, STORE, &[flag, address, VOLATILE]);
    }
    append(&mut new, STORE, &[flag, zero, VOLATILE]);
    append(&mut new, BRANCH, &[again]);
    for (label, next) in [(again, otherwise), (otherwise, again)] {
        let (value, is_zero) = (id(), id());
        append(&mut new, LABEL, &[label]);
        if label == again {
            append(&mut new, CONTROL_BARRIER, &[scope, scope, order]);
        }
        append(&mut new, LOAD, &[int, value, flag, VOLATILE]);
        append(&mut new, EQUAL, &[bool, is_zero, value, zero]);
        append(&mut new, BRANCH_CONDITIONAL, &[is_zero, body, next]);
    }
    append(&mut new, LABEL, &[body]);
    new.extend(&words[rest..]);
    new[BOUND] = id();
    Some(new.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// Whether anything jumps backwards. A switch's values are taken for labels too, which is harmless.
fn has_loop(instructions: &[(usize, u32, &[u32])]) -> bool {
    let mut labels = HashSet::<u32>::new();
    instructions.iter().any(|&(_, opcode, operands)| {
        if opcode == LABEL {
            labels.extend(operands);
        }
        matches!(opcode, BRANCH | BRANCH_CONDITIONAL | SWITCH)
            && operands.iter().any(|it| labels.contains(it))
    })
}
