//! Collects a thread's updates of a [counter](super::mark_counters) on its stack, and applies each element's
//! result once for the whole range of groups. An atomic costs as much as twenty plain additions, and
//! far more when cores take turns at one cache line. Runs after vectorising, as `demote_atomics` does.
//!
//! ```text
//! before:  for each item { atomic bins[i] += 1 }
//! after:   own = zeros
//!          for each item { if i < 1024 { own[i] += 1 } else { atomic bins[i] += 1 } }
//!          for i in 0..1024 { if own[i] != 0 { atomic bins[i] += own[i] } }
//! ```

use warpway_llvm::{Builder, Module, Opcode, Ordering, Value};

use super::mark_counters::{COUNTER, Update};
use super::rows::count_up;
use crate::analysis::addresses::origins;
use crate::ir::{Arithmetic, OptionalPath, first_after_slots};
use crate::passes::legalize::access_non_atomically;

/// How many bytes at the start of a buffer are collected. Updates of a longer one seldom collide.
const COLLECTED: u64 = 4096;

/// The parameters that are counters, in any function.
pub(super) fn counters(module: &Module) -> Vec<Value<'_>> {
    let parameters = module.definitions().into_iter().flat_map(Value::parameters);
    parameters.filter(|&parameter| COUNTER.is_on(parameter)).collect()
}

/// Works on the function that has the loops. An update in any other stays an atomic.
pub(super) fn combine_atomics(run: Value<'_>) {
    for buffer in counters(run.module()).into_iter().filter(|it| it.parent() == run) {
        let mut atomics = run.instructions();
        atomics.retain(|&it| Update::of(it).is_some() && origins(it.operand(0)) == [buffer]);
        if let Some(update) = atomics.first().and_then(|&it| Update::of(it)) {
            atomics.retain(|&it| Update::of(it) == Some(update));
            combine(buffer, update, &atomics);
            OptionalPath::CollectedCounters.note(run.module());
        }
    }
}

fn combine<'m>(buffer: Value<'m>, update: Update<'m>, atomics: &[Value<'m>]) {
    let (module, run, ty) = (buffer.module(), buffer.parent(), update.ty);
    let (word, size, neutral) =
        (module.int(64), module.layout().size(ty), ty.constant(update.neutral));
    let (step, align) = (module.i64(size), size as u32);

    let body = first_after_slots(run);
    let head = body.split_before();
    let builder = Builder::at_end(head);
    let (own, end) = (builder.alloca(module.bytes(COLLECTED), 64), builder.alloca(word, 8));
    builder.store(word.zero(), end, 8);
    // Offsets count from an aligned address, as those of the updates are.
    let number = builder.cast(Opcode::PtrToInt, buffer, word);
    let first = builder.and(number, module.i64(size.wrapping_neg()));
    let start = builder.offset_by(buffer, builder.sub(first, number));
    count_up(head, [word.zero(), module.i64(COLLECTED)], |builder, offset| {
        builder.store(neutral, builder.offset_by(own, offset), align);
        (builder, step)
    })
    .jump(body.block());

    for &atomic in atomics {
        let builder = Builder::at_end(atomic.split_before()).located_at(atomic);
        let address = builder.cast(Opcode::PtrToInt, atomic.operand(0), word);
        let (offset, after) = (builder.sub(address, first), atomic.block());
        let [near, far] = ["collect", "update"].map(|name| after.insert_before(name));
        builder.branch(builder.below(offset, module.i64(COLLECTED)), near, far);

        let builder = Builder::at_end(near).located_at(atomic);
        access_non_atomically(&builder, atomic, builder.offset_by(own, offset));
        // An upper bound is enough, and `or` is quicker than a maximum.
        builder.store(builder.or(builder.load(word, end, 8), offset), end, 8);
        builder.jump(after);
        let builder = Builder::at_end(far);
        builder.take(atomic);
        builder.jump(after);
    }

    for ret in run.instructions().into_iter().filter(|it| it.is(Opcode::Ret)) {
        let head = ret.split_before();
        let builder = Builder::at_end(head);
        let end = builder.add(builder.load(word, end, 8), step);
        count_up(head, [word.zero(), end], |builder, offset| {
            let [apply, next] = ["apply", "next"].map(|name| ret.block().insert_before(name));
            let value = builder.load(ty, builder.offset_by(own, offset), align);
            builder.branch(builder.differ(value, neutral), apply, next);
            let builder = Builder::at_end(apply);
            builder.atomic(update.op, builder.offset_by(start, offset), value, Ordering::Relaxed);
            builder.jump(next);
            (Builder::at_end(next), step)
        })
        .jump(ret.block());
    }
}
