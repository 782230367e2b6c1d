//! x86-64, whose data layout every module has from the `input` stage on.

pub(super) mod translate_assembly;
mod translate_intrinsics;

/// Leaf 1's `edx`: x87, TSC, CMPXCHG8B, CMOV, MMX, FXSAVE, SSE and SSE2.
pub(super) const BASELINE: u32 = 1 | 1 << 4 | 1 << 8 | 1 << 15 | 0b1111 << 23;

/// The families of `llvm.x86.*` that every host has. Windows counts on SSE3.
const PRESENT: &str = "sse sse2 sse3 mmx addcarry subborrow flags rdtsc rdtscp fxsave64 fxrstor64";

/// The instruction that an intrinsic stands for, if the baseline lacks it.
pub(super) fn absent_instruction(intrinsic: &str) -> Option<String> {
    let short = intrinsic.strip_prefix("llvm.x86.")?;
    let is_present = PRESENT.split(' ').any(|family| short.split('.').next() == Some(family));
    (!is_present).then(|| format!("the x86 instruction `{short}`"))
}

crate::passes::table! {
    translate_intrinsics,
}
