//! Where a pointer points.

use std::collections::HashSet;

use warpway_llvm::{Layout, Opcode, Ordering, TypeKind, Value};

use super::effects::{atomic_value, is_block_operation, is_hint, is_opaque};
use super::graph::reachable_from;

/// The bytes that a `getelementptr` adds: a constant, and each other index with its stride.
pub(crate) fn offset_terms<'m>(layout: &Layout, gep: Value<'m>) -> (i64, Vec<(Value<'m>, u64)>) {
    let (mut constant, mut terms) = (0i64, Vec::new());
    let mut ty = gep.indexed_type();
    for (depth, index) in gep.operands().skip(1).enumerate() {
        if depth > 0 && ty.kind() == TypeKind::Struct {
            let field = index.as_u64().or_else(|| index.member(0)?.as_u64()).unwrap_or(0) as u32;
            constant = constant.wrapping_add(layout.offset(ty, field) as i64);
            ty = ty.member(field);
            continue;
        }
        if depth > 0 {
            ty = ty.member(0);
        }
        match index.as_i64() {
            Some(count) => {
                constant = constant.wrapping_add(count.wrapping_mul(layout.size(ty) as i64))
            }
            None => terms.push((index, layout.size(ty))),
        }
    }
    (constant, terms)
}

/// The bytes that a `getelementptr` adds, if they are constant.
pub(crate) fn constant_offset(layout: &Layout, gep: Value<'_>) -> Option<i64> {
    let (constant, terms) = offset_terms(layout, gep);
    terms.is_empty().then_some(constant)
}

/// `pointer` as a base and a constant offset.
pub(crate) fn split<'m>(layout: &Layout, mut pointer: Value<'m>) -> (Value<'m>, i64) {
    let mut total = 0i64;
    while pointer.is(Opcode::GetElementPtr)
        && pointer.operand(0) != pointer
        && let Some(offset) = constant_offset(layout, pointer)
    {
        total = total.wrapping_add(offset);
        pointer = pointer.operand(0);
    }
    (pointer, total)
}

/// Every value that `pointer` may be derived from by offsets, casts and choices.
pub(crate) fn origins(pointer: Value<'_>) -> Vec<Value<'_>> {
    let (mut origins, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![pointer]);
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if !seen.insert(value) => {}
            Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::Freeze) => {
                pending.push(value.operand(0))
            }
            Some(Opcode::Phi) => pending.extend(value.operands()),
            Some(Opcode::Select) => pending.extend(value.operands().skip(1)),
            _ => origins.push(value),
        }
    }
    origins
}

/// The address that a load, store or atomic operation accesses.
pub(crate) fn accessed(instruction: Value<'_>) -> Option<Value<'_>> {
    match instruction.opcode()? {
        Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => Some(instruction.operand(0)),
        Opcode::Store => Some(instruction.operand(1)),
        _ => None,
    }
}

/// The bytes of an `alloca`, if they are constant.
pub(crate) fn slot_size(layout: &Layout, alloca: Value<'_>) -> Option<u64> {
    Some(alloca.operand(0).as_u64()?.saturating_mul(layout.size(alloca.allocated_type())))
}

/// Whether it is an `alloca` whose bytes are taken only when it runs, and not with the frame.
pub(crate) fn is_variable_slot(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::Alloca)
        && (instruction.block() != instruction.parent().entry()
            || !instruction.operand(0).is_constant())
}

/// The loads, stores and copies that reach a slot, unless its address is put to any other use.
pub(crate) fn slot_uses(slot: Value<'_>) -> Option<Vec<Value<'_>>> {
    let derives = |it: &Value<'_>| {
        matches!(it.opcode(), Some(Opcode::GetElementPtr | Opcode::Phi | Opcode::Select))
    };
    let pointers = reachable_from([slot], |pointer| pointer.users().into_iter().filter(derives));
    let mut uses = Vec::new();
    for &pointer in &pointers {
        (origins(pointer) == [slot]).then_some(())?;
        for user in pointer.users().into_iter().filter(|it| !derives(it) && !is_hint(*it)) {
            let is_within = || user.operands().all(|operand| pointers.contains(&operand));
            match user.opcode()? {
                Opcode::ICmp if is_within() => continue,
                Opcode::Store if user.operand(0) == pointer => return None,
                Opcode::Load | Opcode::Store if user.ordering() == Ordering::NotAtomic => {}
                _ if is_block_operation(user) => {}
                _ => return None,
            }
            (!is_opaque(user)).then_some(())?;
            uses.extend((!uses.contains(&user)).then_some(user));
        }
    }
    Some(uses)
}

/// Whether `function` only loads from `variable`, and lets no address in it get away. The address
/// is followed into callees, and through the stack slots of unoptimised code.
pub(crate) fn is_only_read<'m>(variable: Value<'m>, function: Value<'m>) -> bool {
    let mut is_read = true;
    reachable_from([variable], |pointer| {
        let mut users = pointer.users();
        users.retain(|it| match it.is_instruction() {
            true => !pointer.is_constant() || it.parent() == function,
            false => !it.is_symbol(),
        });
        let found: Option<Vec<_>> = users.into_iter().map(|user| copies(pointer, user)).collect();
        is_read &= found.is_some();
        found.unwrap_or_default().concat()
    });
    is_read
}

/// The values in which `user` passes `pointer` on, unless it may write there or lets it get away.
fn copies<'m>(pointer: Value<'m>, user: Value<'m>) -> Option<Vec<Value<'m>>> {
    match user.opcode() {
        Some(Opcode::Load | Opcode::ICmp) => Some(Vec::new()),
        Some(Opcode::Store) => {
            let slot = Some(user.operand(1)).filter(|it| it.is(Opcode::Alloca))?;
            let mut uses = slot_uses(slot)?;
            uses.retain(|it| !it.is(Opcode::Store));
            uses.iter().all(|it| it.is(Opcode::Load)).then_some(uses)
        }
        Some(Opcode::Ret | Opcode::AtomicRmw | Opcode::CmpXchg) => None,
        _ if user.is_call() => {
            let callee = user.called_function().filter(|it| !it.is_declaration())?;
            (callee.parameters().len() == user.arguments().len()).then_some(())?;
            let passed = callee.parameters().into_iter().zip(user.arguments());
            Some(passed.filter(|it| it.1 == pointer).map(|it| it.0).collect())
        }
        _ => Some(vec![user]),
    }
}

/// Whether `slot` is a stack slot that is no array, and is only ever loaded and stored as a whole.
pub(crate) fn is_whole_variable(slot: Value<'_>) -> bool {
    let is_whole = |&it: &Value<'_>| {
        let is_plain = accessed(it) == Some(slot) && it.ordering() == Ordering::NotAtomic;
        is_plain && atomic_value(it) != slot && atomic_value(it).ty() == slot.allocated_type()
    };
    slot.is(Opcode::Alloca)
        && slot.allocated_type().kind() != TypeKind::Array
        && slot.users().iter().all(is_whole)
}
