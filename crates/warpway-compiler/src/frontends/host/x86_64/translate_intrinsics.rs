//! Replaces the intrinsics of SSE to SSE3 with routines of the runtime that give x86's exact results.
//! Vectors go through stack slots, which vanish when the routine is inlined.
//!
//! ```text
//! before:  %sums = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> %a, <16 x i8> %b)
//! after:   call void @__warpway_x86_sse2_psad_bw(ptr %result, ptr %slot.a, ptr %slot.b)
//!          %sums = load <2 x i64>, ptr %result
//! ```

use warpway_llvm::{Builder, Module, Opcode, Ordering, TypeKind, Value};

use crate::Result;
use crate::ir::{Arithmetic, call_routine};
use crate::passes::Run;

pub(super) fn translate_intrinsics(run: &Run<'_>, module: &Module) -> Result<()> {
    for intrinsic in module.functions() {
        let name = intrinsic.name();
        let Some(short) = name.strip_prefix("llvm.") else { continue };
        let routine = short.replace('.', "_");
        for call in intrinsic.calls() {
            match short {
                "x86.sse2.pause" | "x86.sse2.clflush" | "prefetch.p0" => call.erase(),
                "x86.sse.sfence" | "x86.sse2.lfence" | "x86.sse2.mfence" => {
                    call.replace_with(Builder::before(call).fence(Ordering::SeqCst));
                }
                "x86.sse3.ldu.dq" => {
                    call.replace_with(Builder::before(call).load(call.ty(), call.operand(0), 1))
                }
                _ if short.starts_with("x86.sse3.h") || short.starts_with("x86.sse3.addsub") => {
                    across_lanes(call, short)
                }
                "x86.addcarry.32" | "x86.addcarry.64" => {
                    with_carry(call, "llvm.uadd.with.overflow")
                }
                "x86.subborrow.32" | "x86.subborrow.64" => {
                    with_carry(call, "llvm.usub.with.overflow")
                }
                _ if short.starts_with("x86.") && run.services.has_routine(&routine)? => {
                    by_reference(call, &routine);
                }
                _ => break,
            }
        }
    }
    Ok(())
}

/// SSE3's sums and differences of neighbours, or by turns those of two vectors' lanes.
fn across_lanes(call: Value<'_>, name: &str) {
    let (builder, count) = (Builder::before(call), call.ty().len() as u32);
    let lane = |at: u32| builder.extract(call.operand(at / count), at % count);
    let result = |at: u32| {
        let (subtracts, a, b) = match name.contains("addsub") {
            true => (at.is_multiple_of(2), at, count + at),
            false => (name.contains("hsub"), 2 * at, 2 * at + 1),
        };
        builder.binary(if subtracts { Opcode::FSub } else { Opcode::FAdd }, lane(a), lane(b))
    };
    call.replace_with(builder.compose(call.ty(), (0..count).map(result)));
}

/// `adc` or `sbb`, as two of the `operation` that reports its overflow.
fn with_carry(call: Value<'_>, operation: &str) {
    let (builder, [carry, left, right]) =
        (Builder::before(call), [0, 1, 2].map(|at| call.operand(at)));
    let operation = call.module().intrinsic(operation, &[left.ty()]);
    let is_set = builder.differ(carry, carry.ty().zero());
    let first = builder.call(operation, &[left, right]);
    let second = builder
        .call(operation, &[builder.extract(first, 0), builder.resize(is_set, left.ty(), false)]);
    let overflow = builder.or(builder.extract(first, 1), builder.extract(second, 1));
    let results = [builder.resize(overflow, carry.ty(), false), builder.extract(second, 0)];
    call.replace_with(builder.compose(call.ty(), results));
}

fn by_reference(call: Value<'_>, routine: &str) {
    let (module, builder) = (call.module(), Builder::before(call));
    let is_vector = |value: Value<'_>| value.ty().kind() == TypeKind::Vector;
    let slot = |ty| Builder::at_start(call.parent()).alloca(ty, 16);
    let result = is_vector(call).then(|| slot(call.ty()));
    let operands = call.arguments().into_iter().map(|argument| match is_vector(argument) {
        true => builder.store(argument, slot(argument.ty()), 16).operand(1),
        false => argument,
    });
    let arguments: Vec<_> = result.into_iter().chain(operands).collect();
    let ty = if result.is_some() { module.void() } else { call.ty() };
    let returned = call_routine(&builder, routine, ty, &arguments);
    returned.mark("alwaysinline");
    call.replace_with(result.map_or(returned, |result| builder.load(call.ty(), result, 16)));
}
