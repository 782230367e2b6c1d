//! Has a kernel use its parameters for what it borrows, where it would load the same values from its
//! closure or through that. Nothing can change those during a launch, so a load that is missed is only
//! slower. Runs once the closure has been inlined.
//!
//! ```text
//! before:  define void @k(ptr byval([8 x i8]) %closure, ptr %vector, ptr %elements, i64 %length) {
//!            %reference = load ptr, ptr %closure
//!            %start = load ptr, ptr %reference
//!            %first = load float, ptr %start
//! after:     %first = load float, ptr %elements
//! ```

use warpway_llvm::{Attribute, Builder, Module, Opcode, Ordering, Value};

use crate::analysis::addresses::{constant_offset, split};
use crate::analysis::effects::is_hint;
use crate::analysis::graph::reachable_from;
use crate::ir::{self, Fact, Mark};

/// On a parameter: the earlier one through which its value can be loaded, and the offset from that.
pub(super) const LOADED: Fact<(u32, u64)> = Fact::new("loaded");
/// On a pointer: where the last parameter has a copy of what it points to, and the bytes of that.
pub(super) const COPY: Fact<(u64, u64)> = Fact::new("copy");
/// On a pointer: only this and the closure's own copy of it lead to its elements.
pub(super) const EXCLUSIVE: Mark = Mark::new("exclusive");

pub(crate) fn forward_borrows(module: &Module) {
    let parameters = ir::kernel(module).parameters();
    for &parameter in &parameters {
        let Some((holder, offset)) = LOADED.of(parameter) else { continue };
        let holder = parameters[holder as usize];
        for (load, at) in uses(holder).into_iter().filter(|&(it, _)| is_plain_load(it)) {
            if at == offset && load.ty() == parameter.ty() {
                load.replace_with(parameter);
            }
        }
        let misses = |(user, at): (_, u64)| {
            is_plain_load(user) && (at + size(user) <= offset || offset + 8 <= at)
        };
        if EXCLUSIVE.is_on(parameter) && uses(holder).into_iter().all(misses) {
            let (kernel, place) = ir::facts::place_of(parameter);
            kernel.add_attribute(place, Attribute::Flag("noalias"));
        }
    }
    for &parameter in &parameters {
        let Some((start, bytes)) = COPY.of(parameter) else { continue };
        for (load, at) in uses(parameter).into_iter().filter(|&(it, _)| is_plain_load(it)) {
            if at + size(load) <= bytes {
                let copies = parameters[parameters.len() - 1];
                load.set_operand(0, Builder::before(load).offset(copies, start + at));
            }
        }
    }
}

fn is_plain_load(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::Load)
        && instruction.ordering() == Ordering::NotAtomic
        && !instruction.is_volatile()
}

fn size(load: Value<'_>) -> u64 {
    load.module().layout().store_size(load.ty())
}

/// Each instruction that uses `pointer` plus a constant, with that constant.
fn uses(pointer: Value<'_>) -> Vec<(Value<'_>, u64)> {
    let layout = pointer.module().layout();
    let is_step = |it: &Value<'_>| {
        it.is(Opcode::GetElementPtr)
            && constant_offset(&layout, *it).is_some_and(|offset| offset >= 0)
    };
    let mut found = Vec::new();
    for address in reachable_from([pointer], |it| it.users().into_iter().filter(is_step)) {
        let users = address.users().into_iter().filter(|it| !is_step(it) && !is_hint(*it));
        found.extend(users.map(|user| (user, split(&layout, address).1 as u64)));
    }
    found
}
