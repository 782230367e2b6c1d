//! What kind of thing an instruction does.

use warpway_llvm::{Module, Opcode, Ordering, Value};

/// The name of the intrinsic that it calls, without `llvm.`.
pub(crate) fn intrinsic_name(instruction: Value<'_>) -> Option<String> {
    let callee = instruction.called_function().filter(|it| it.is_intrinsic())?;
    Some(callee.name().strip_prefix("llvm.")?.into())
}

/// The name of the intrinsic that `call` calls, without `llvm.` and without its overloaded types.
pub(crate) fn intrinsic_stem(call: Value<'_>) -> Option<String> {
    let name = call.called_function().filter(|callee| callee.is_declaration())?.name();
    let is_word = |part: &&str| !part.contains(|c: char| c.is_ascii_digit());
    let mut parts = name.strip_prefix("llvm.")?.split('.');
    Some(parts.next().into_iter().chain(parts.take_while(is_word)).collect::<Vec<_>>().join("."))
}

/// Whether it is a `memcpy`, `memmove` or `memset`.
pub(crate) fn is_block_operation(instruction: Value<'_>) -> bool {
    intrinsic_name(instruction).is_some_and(|it| {
        ["memcpy.p", "memmove.p", "memset.p"].iter().any(|stem| it.starts_with(stem))
    })
}

/// The atomic operations and fences of a module.
pub(crate) fn atomics(module: &Module) -> Vec<Value<'_>> {
    module.instructions().into_iter().filter(|it| it.ordering() != Ordering::NotAtomic).collect()
}

/// What an atomic access loads, or else what it is given.
pub(crate) fn atomic_value(atomic: Value<'_>) -> Value<'_> {
    match atomic.opcode() {
        Some(Opcode::Load) => atomic,
        Some(Opcode::Store) => atomic.operand(0),
        _ => atomic.operand(1),
    }
}

/// Whether it is one of LLVM's traps.
pub(crate) fn is_trap(instruction: Value<'_>) -> bool {
    intrinsic_name(instruction).is_some_and(|it| ["trap", "debugtrap", "ubsantrap"].contains(&&*it))
}

/// Whether it only tells the optimiser something.
pub(crate) fn is_hint(instruction: Value<'_>) -> bool {
    const HINTS: [&str; 4] = ["lifetime.", "assume", "experimental.noalias.", "donothing"];
    intrinsic_name(instruction).is_some_and(|name| HINTS.iter().any(|it| name.starts_with(it)))
}

/// Whether it may do more than compute, load and store.
pub(crate) fn is_opaque(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        _ if instruction.ordering() != Ordering::NotAtomic => true,
        Some(Opcode::Load | Opcode::Store) => instruction.is_volatile(),
        Some(Opcode::Call) if is_block_operation(instruction) => !instruction.operand(3).is_zero(),
        Some(Opcode::Call) => {
            let is_pure = |callee: Value<'_>| callee.is_intrinsic() && callee.has("speculatable");
            !is_hint(instruction) && !instruction.called_function().is_some_and(is_pure)
        }
        _ => false,
    }
}
