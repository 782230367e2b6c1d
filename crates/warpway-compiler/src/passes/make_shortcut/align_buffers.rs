//! Has a shortcut count on its buffers being aligned to the size of their elements, so that a GPU
//! loads a whole `[f32; 4]` at once. Rust promises only the alignment of an `f32`, but a device
//! allocates with much more.
//!
//! ```text
//! before:  %at = getelementptr [4 x float], ptr %bodies, i64 %i
//!          %x = load float, ptr %at, align 4
//! after:   %x = load float, ptr %at, align 16          ; claimed: %bodies is a multiple of 16
//! ```

use warpway_image::{Claim, Operation, Step};
use warpway_llvm::{Attribute, Layout, Opcode, Place, Value};

use crate::analysis::addresses::{accessed, offset_terms, origins, split};
use crate::analysis::graph::reachable_from;
use crate::analysis::ranges::Draft;
use crate::ir::facts::ELEMENT;

/// The widest access of a GPU.
const WIDEST: u64 = 16;

/// Returns how many buffers it has aligned.
pub(crate) fn align_buffers(kernel: Value<'_>, draft: &mut Draft) -> usize {
    let (layout, instructions) = (kernel.module().layout(), kernel.instructions());
    let mut aligned = Vec::new();
    for (number, parameter) in (0..).zip(kernel.parameters()) {
        let place = Place::Parameter(number);
        let align = ELEMENT.of(parameter).map_or(1, |size| power_in(size.max(1)));
        if align <= kernel.align_attribute(place).unwrap_or(1) {
            continue;
        }
        let address = draft.add(Step::Argument(number, 0, 8));
        let [mask, one] = [align as i64 - 1, 1].map(|it| draft.constant(it));
        let below = draft.apply(Operation::And, address, mask);
        draft.claim(Claim { below, above: one });
        kernel.add_attribute(place, Attribute::Number("align", align));
        aligned.push((parameter, align));
    }
    // LLVM does not follow a pointer's alignment round a loop.
    for access in instructions.into_iter().filter(|_| !aligned.is_empty()) {
        let Some(address) = accessed(access) else { continue };
        let of_origin = |origin| aligned.iter().find(|it| it.0 == origin).map_or(1, |it| it.1);
        let (base, offset) = split(&layout, address);
        let align = origins(base).into_iter().map(of_origin).min().unwrap_or(1);
        let align = align.min(power_in(offset as u64)).min(kept_by_steps(&layout, base));
        access.set_align(access.align().max(align as u32));
    }
    aligned.len()
}

/// The largest power of two, up to [`WIDEST`], of which `bytes` is a multiple.
fn power_in(bytes: u64) -> u64 {
    1 << (bytes | WIDEST).trailing_zeros()
}

/// The alignment that is kept by every offset between `pointer` and its origins.
fn kept_by_steps<'m>(layout: &Layout, pointer: Value<'m>) -> u64 {
    let sources = |it: Value<'m>| match it.opcode() {
        Some(Opcode::Load | Opcode::Call) | None => Vec::new(),
        _ => it.operands().filter(|it| it.ty().is_pointer()).collect(),
    };
    let steps =
        reachable_from([pointer], sources).into_iter().filter(|it| it.is(Opcode::GetElementPtr));
    let kept = |step| {
        let (constant, terms) = offset_terms(layout, step);
        power_in(terms.into_iter().fold(constant as u64, |all, (_, stride)| all | stride))
    };
    steps.map(kept).fold(WIDEST, u64::min)
}
