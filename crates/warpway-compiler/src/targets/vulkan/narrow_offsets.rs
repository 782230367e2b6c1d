//! Computes offsets into buffers in 32 bits, on condition that no buffer has 4 GiB. AMD's GPUs add such an offset to a
//! base as a part of the access, where 64 bits take four more instructions. The condition is a specialisation constant,
//! so the driver keeps one of the two ways.
//!
//! ```text
//! before:  %p = getelementptr inbounds nuw float, ptr %buffer, i64 %i
//! after:   %bytes = select i1 %is.small, i64 %narrow.bytes, i64 %wide.bytes
//!          %p = getelementptr i8, ptr %buffer, i64 %bytes
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::analysis::addresses::offset_terms;
use crate::ir::{Arithmetic, Space};

pub(super) fn narrow_offsets(module: &Module) {
    let is_buffer = |it: Value<'_>| {
        it.is(Opcode::AddrSpaceCast) && Space::of(it.operand(0).ty()) == Some(Space::Global)
    };
    // Each pointer that has only gone forwards within a buffer: where it started, and how far in 32 and in 64 bits.
    let (mut known, layout) = (HashMap::<_, (_, Option<[Value<'_>; 2]>)>::new(), module.layout());
    let blocks = module.definitions().into_iter().flat_map(Value::reverse_postorder);
    for old in blocks
        .flat_map(|block| block.instructions())
        .filter(|it| it.ty().is_pointer() && it.goes_forwards_within_object())
    {
        let (from, (constant, terms)) = (old.operand(0), offset_terms(&layout, old));
        let start = known.get(&from).copied().or(is_buffer(from).then_some((from, None)));
        // A driver folds a constant into the access.
        let Some((base, before)) = start.filter(|_| {
            !terms.is_empty() && terms.iter().all(|it| matches!(it.0.ty().kind(), TypeKind::Int(_)))
        }) else {
            continue;
        };
        let builder = Builder::before(old);
        let offsets = [0, 1].map(|which| {
            let ty = module.int(32 << which);
            let number = |value: u64| ty.constant(value & u64::MAX >> (32 - 32 * which));
            let products = terms.iter().map(|&(count, stride)| {
                builder.mul(builder.resize(count, ty, true), number(stride))
            });
            let parts = products
                .chain(before.map(|it| it[which]))
                .chain((constant != 0).then(|| number(constant as u64)));
            parts.reduce(|sum, part| builder.add(sum, part)).expect("there is a term")
        });
        let is_small =
            builder.is_set(super::ask(&builder, "has_small_buffers", module.int(32), &[]));
        let new = builder
            .offset_by(base, builder.select(is_small, builder.fit(offsets[0], 64), offsets[1]));
        old.replace_with(new);
        known.insert(new, (base, Some(offsets)));
    }
}
