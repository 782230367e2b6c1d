//! Replaces `memcpy`, `memmove` and `memset` with loads and stores: in line if there are few, and
//! otherwise in a loop, as wide as the alignment and the length allow.
//!
//! ```text
//! before:  call void @llvm.memcpy(ptr align 4 %to, ptr align 4 %from, i64 %bytes, i1 false)
//! after:   call void @warpway.copy.8.1(ptr %to, ptr %from, i64 %bytes, i1 false)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Place, Predicate, Value};

use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, Routines, align_at};

const MOST_IN_LINE: u64 = 16;

const COPY: (&str, &str) = (
    "copy",
    "
define void @$NAME(ptr %to, ptr %from, i64 %count, i1 %backwards) {
start:
  %last = sub i64 %count, 1
  %first = select i1 %backwards, i64 %last, i64 0
  %step = select i1 %backwards, i64 -1, i64 1
  br label %test
test:
  %at = phi i64 [ %first, %start ], [ %next, %body ]
  %more = icmp ult i64 %at, %count
  br i1 %more, label %body, label %end
body:
  %source = getelementptr i$BITS, ptr %from, i64 %at
  %target = getelementptr i$BITS, ptr %to, i64 %at
  %word = load i$BITS, ptr %source, align $ALIGN
  store i$BITS %word, ptr %target, align $ALIGN
  %next = add i64 %at, %step
  br label %test
end:
  ret void
}",
);

const FILL: (&str, &str) = (
    "fill",
    "
define void @$NAME(ptr %to, i$BITS %word, i64 %count) {
start:
  br label %test
test:
  %at = phi i64 [ 0, %start ], [ %next, %body ]
  %more = icmp ult i64 %at, %count
  br i1 %more, label %body, label %end
body:
  %target = getelementptr i$BITS, ptr %to, i64 %at
  store i$BITS %word, ptr %target, align $ALIGN
  %next = add i64 %at, 1
  br label %test
end:
  ret void
}",
);

pub(super) fn expand_memory_operations(module: &mut Module) -> Result<()> {
    let mut routines = Routines::default();
    for call in module.functions().into_iter().filter(|it| it.is_intrinsic()).flat_map(Value::calls)
    {
        let name = intrinsic_stem(call).unwrap_or_default();
        if let name @ ("memcpy" | "memmove" | "memset") = name.trim_end_matches(".inline") {
            expand(call, name, &mut routines);
            call.erase();
        }
    }
    Ok(routines.define(module)?)
}

fn expand(call: Value<'_>, name: &str, routines: &mut Routines) {
    let (module, builder, fills) = (call.module(), Builder::before(call), name == "memset");
    let flat = |index| builder.cast(Opcode::AddrSpaceCast, call.operand(index), module.ptr());
    let (to, from, size) =
        (flat(0), if fills { call.operand(1) } else { flat(1) }, builder.fit(call.operand(2), 64));
    let align_of = |index| call.align_attribute(Place::Parameter(index)).unwrap_or(1).min(8) as u32;
    let align = if fills { align_of(0) } else { align_of(0).min(align_of(1)) };
    let unit = align_at(align, known_factor(size));
    let ty = module.int(8 * unit);
    let pattern = || builder.mul(builder.fit(from, 8 * unit), ty.constant(u64::MAX / 255));
    let count = builder.shift(size, -i64::from(unit.ilog2()));
    if let Some(count @ ..=MOST_IN_LINE) = count.as_u64() {
        let offsets = (0..count).map(|index| index * u64::from(unit));
        // All loads come first, because the ranges may overlap.
        let words: Vec<_> = match fills {
            true => vec![pattern(); count as usize],
            false => offsets
                .clone()
                .map(|offset| builder.load(ty, builder.offset(from, offset), unit))
                .collect(),
        };
        for (word, offset) in words.into_iter().zip(offsets) {
            builder.store(word, builder.offset(to, offset), unit);
        }
        return;
    }
    let words = [("$BITS", (8 * unit).to_string()), ("$ALIGN", unit.to_string())];
    if fills {
        builder.call_named(&routines.need(FILL, &words), module.void(), &[to, pattern(), count]);
    } else {
        let backwards = if name == "memmove" {
            builder.compare(Predicate::Ugt, to, from)
        } else {
            module.bool(false)
        };
        let routine = routines.need(COPY, &words);
        builder.call_named(&routine, module.void(), &[to, from, count, backwards]);
    }
}

/// A number with no more trailing zeros than `size` has.
fn known_factor(size: Value<'_>) -> u64 {
    let constant = || size.operand(1).as_u64();
    let factor = match size.opcode() {
        Some(Opcode::Shl) => constant().map(|amount| 1 << amount.min(3)),
        Some(Opcode::Mul | Opcode::And) => constant(),
        _ => size.as_u64(),
    };
    factor.unwrap_or(1)
}
