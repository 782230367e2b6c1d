//! Calls intrinsics with the arguments and names that they used to have, and drops those that only
//! inform the optimiser, if the version lacks them.
//!
//! ```text
//! before:  call void @llvm.lifetime.start.p0(ptr %slot)
//! after:   call void @llvm.old.lifetime.start.p0(i64 -1, ptr %slot)
//! ```

use warpway_llvm::{Builder, Opcode, Place, Predicate, TypeKind, Value};

use crate::Version;
use crate::intrinsics::{OLD, is_lacking, split_name};

pub(super) fn adapt_intrinsic(call: Value<'_>, version: Version) {
    let Some(callee) = call.called_function().filter(|it| it.is_intrinsic()) else { return };
    let Some((stem, overloads)) = split_name(callee) else { return };
    let (module, mut arguments) = (call.module(), call.arguments());
    let is_new = is_lacking(call, version);
    let is_flat = |arguments: &[Value<'_>]| {
        arguments.iter().all(|it| !matches!(it.ty().kind(), TypeKind::Pointer(1..)))
    };
    let mut name = stem.as_str();
    match name {
        "assume" if !call.bundle_tags().is_empty() => return call.erase(),
        "fake.use" | "invariant.start" | "invariant.end" | "pseudoprobe" => return call.erase(),
        "experimental.noalias.scope.decl" if is_new => return call.erase(),
        "var.annotation" if is_new || !is_flat(&arguments) => return call.erase(),
        "prefetch" if version == Version::V7 && !is_flat(&arguments) => return call.erase(),
        "ptr.annotation" | "annotation" if is_new || !is_flat(&arguments[1..]) => {
            return call.replace_with(arguments[0]);
        }
        "threadlocal.address" | "ssa.copy" | "expect.with.probability" if is_new => {
            return call.replace_with(arguments[0]);
        }
        "allow.runtime.check" | "allow.ubsan.check" => return call.replace_with(module.bool(true)),
        "lifetime.start" | "lifetime.end" if arguments.len() == 1 => {
            if !arguments[0].is(Opcode::Alloca) {
                return call.erase();
            }
            arguments.insert(0, module.i64(slot_size(arguments[0]).unwrap_or(u64::MAX)));
        }
        "masked.load" | "masked.gather" | "masked.store" | "masked.scatter"
            if arguments.len() == 3 =>
        {
            let address = usize::from(call.ty().is_void());
            let align = call.align_attribute(Place::Parameter(address as u32)).unwrap_or(1);
            arguments.insert(address + 1, module.i32(align.min(1 << 29) as u32));
        }
        "objectsize" if version == Version::V7 => arguments.truncate(3),
        "ubsantrap" if is_new => (name, arguments) = ("trap", Vec::new()),
        "memcpy.inline" | "memset.inline" if is_new => name = name.trim_end_matches(".inline"),
        "get.rounding" => name = "flt.rounds",
        "nvvm.barrier.cta.sync.aligned.all" if arguments[0].is_zero() => {
            (name, arguments) = ("nvvm.barrier0", Vec::new());
        }
        "nvvm.barrier.cta.sync.aligned.all" => name = "nvvm.bar.sync",
        "nvvm.barrier.cta.sync.all" => name = "nvvm.barrier.sync",
        "nvvm.barrier.cta.sync.count" => name = "nvvm.barrier.sync.cnt",
        "nvvm.barrier.cta.sync.aligned.count" => name = "nvvm.barrier",
        _ => return adapt_barrier_reduction(call, name),
    }
    let name = overloads.iter().fold(name.to_owned(), |name, overload| name + "." + overload);
    call.replace_with(call_old(call, &name, call.ty(), &arguments));
}

fn slot_size(slot: Value<'_>) -> Option<u64> {
    slot.module().layout().size(slot.allocated_type()).checked_mul(slot.operand(0).as_u64()?)
}

/// NVIDIA's barriers that also count or combine a predicate took it, and gave it, as an `i32`.
fn adapt_barrier_reduction(call: Value<'_>, stem: &str) {
    let operation = stem.strip_prefix("nvvm.barrier.cta.red.");
    let Some(operation) = operation.and_then(|it| it.strip_suffix(".aligned.all")) else { return };
    if call.operand(0).is_zero() {
        let (builder, word) = (Builder::before(call), call.module().int(32));
        let predicate = builder.resize(call.operand(1), word, false);
        let mut result = call_old(call, &format!("nvvm.barrier0.{operation}"), word, &[predicate]);
        if call.ty() != word {
            result = builder.compare(Predicate::Ne, result, word.zero());
        }
        call.replace_with(result);
    }
}

/// Calls, before `call`, the old intrinsic that has this name after `llvm.`.
fn call_old<'m>(
    call: Value<'m>,
    name: &str,
    result: warpway_llvm::Type<'m>,
    arguments: &[Value<'m>],
) -> Value<'m> {
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let old = call.module().declare(&format!("{OLD}{name}"), result.function(&parameters));
    old.copy_attributes(Place::Function, call.callee(), Place::Function);
    let new = Builder::before(call).call(old, arguments);
    if arguments == call.arguments() {
        new.copy_call_attributes(call);
    }
    new
}
