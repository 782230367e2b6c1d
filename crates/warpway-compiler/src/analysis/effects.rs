//! What kind of thing an instruction does.

use warpway_llvm::{Opcode, Ordering, Value};

/// The name of the intrinsic that it calls, without `llvm.`.
pub(crate) fn intrinsic_name(instruction: Value<'_>) -> Option<String> {
    let callee = instruction.called_function().filter(|it| it.is_intrinsic())?;
    Some(callee.name().strip_prefix("llvm.")?.into())
}

/// Whether it is a `memcpy`, `memmove` or `memset`.
pub(crate) fn is_block_operation(instruction: Value<'_>) -> bool {
    intrinsic_name(instruction).is_some_and(|it| {
        ["memcpy.p", "memmove.p", "memset.p"].iter().any(|stem| it.starts_with(stem))
    })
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
