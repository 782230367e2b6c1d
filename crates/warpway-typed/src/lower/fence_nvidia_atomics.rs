//! Spells out orderings for NVIDIA's GPUs. Old compilers for them refuse `fence` and atomic loads
//! and stores, and silently ignore the ordering of the other atomics. A volatile access is a relaxed
//! one in PTX, and `membar` is a fence that is sequentially consistent.
//!
//! ```text
//! before:  %flag = load atomic i32, ptr %at syncscope("device") acquire, align 4
//! after:   %flag = load volatile i32, ptr %at, align 4
//!          call void @llvm.nvvm.membar.gl()
//! ```

use warpway_llvm::{Builder, Module, Opcode, Ordering, Value};

pub(super) fn fence_nvidia_atomics(module: &Module) {
    for atomic in module.instructions() {
        let ordering = atomic.ordering();
        // A volatile access of more than 64 bits may be torn, so it is left to be refused.
        let is_wide = |it: Value<'_>| it.ty().is_sized() && module.layout().store_size(it.ty()) > 8;
        let is_plain = atomic.is(Opcode::Load) || atomic.is(Opcode::Store);
        if ordering == Ordering::NotAtomic
            || is_plain && (is_wide(atomic) || is_wide(atomic.operand(0)))
        {
            continue;
        }
        let level = match atomic.sync_scope().to_string().as_str() {
            "singlethread" | "block" => "cta",
            "cluster" | "device" => "gl",
            _ => "sys",
        };
        let fence = |before| {
            let membar = module.intrinsic(&format!("llvm.nvvm.membar.{level}"), &[]);
            Builder::before(before).located_at(atomic).call(membar, &[]);
        };
        if atomic.is(Opcode::Fence) {
            fence(atomic);
            atomic.erase();
            continue;
        }
        if matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst) {
            fence(atomic);
        }
        if matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst) {
            atomic.next().into_iter().for_each(fence);
        }
        if is_plain {
            make_volatile(atomic);
        } else {
            atomic.relax();
            atomic.set_sync_scope("");
        }
    }
}

fn make_volatile(atomic: Value<'_>) {
    let builder = Builder::before(atomic);
    let access = match atomic.is(Opcode::Load) {
        true => builder.load(atomic.ty(), atomic.operand(0), atomic.align()),
        false => builder.store(atomic.operand(0), atomic.operand(1), atomic.align()),
    };
    access.set_volatile(true);
    atomic.replace_with(access);
}
