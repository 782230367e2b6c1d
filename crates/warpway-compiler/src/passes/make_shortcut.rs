//! A second version of a kernel, for the launches in which its indices are known to be good. If it
//! is worth having, the run gets its premise.

mod align_buffers;
mod narrow_indices;

use warpway_image::Premise;
use warpway_llvm::Module;

use self::align_buffers::align_buffers;
use self::narrow_indices::NarrowIndices;
use super::Run;
use super::faults::ProvedChecks;
use crate::analysis::flow::{leading_to, returns};
use crate::analysis::ranges::{Launches, Ranges};
use crate::ir::{self, OptionalPath};

/// How many instructions are worth compiling again for a check, and for any smaller gain.
const FOR_A_CHECK: usize = 300;
const FOR_LESS: usize = 20;
/// A longer premise would slow every launch.
const MOST_STEPS: usize = 1500;

/// For OpenCL's compilers for CPUs, which lose sight of neighbouring addresses in 32 bits. Only divisions are narrowed.
pub(super) fn make_shortcut(run: &Run<'_>, module: &Module) {
    specialize(run, module, false);
}

/// Also aligns buffers, and computes indices in 32 bits.
pub(super) fn make_narrow_shortcut(run: &Run<'_>, module: &Module) {
    specialize(run, module, true);
}

/// Two builds would each have their own copy of a variable, unless that is in shared memory.
fn has_own_state(module: &Module) -> bool {
    module.variables().into_iter().any(|it| !it.is_read_only() && !ir::is_shared(it))
}

fn specialize(run: &Run<'_>, module: &Module, narrows: bool) {
    if has_own_state(module) {
        return;
    }
    let (kernel, size) = (ir::kernel(module), module.instructions().len());
    let (blocks, mut ranges) = (leading_to(kernel, returns), Ranges::of(kernel, Launches::Likely));
    let checks = ProvedChecks::find(&blocks, &mut ranges);
    let indices = match narrows {
        true => NarrowIndices::find(&blocks, &mut ranges),
        false => NarrowIndices::find_divisions(&blocks, &mut ranges),
    };
    if ranges.has_bounded_dividend && checks.count() > 0 {
        OptionalPath::BoundedDividend.note(module);
    }
    let mut draft = ranges.draft;
    let aligned = if narrows { align_buffers(kernel, &mut draft) } else { 0 };
    // Among barriers, a check also costs a vote at each of them.
    let weight = if ir::is_cooperative(module) { 3 } else { 1 };
    let gain = FOR_A_CHECK * (weight * checks.count() + aligned) + FOR_LESS * indices.count();
    checks.drop_all();
    indices.narrow_all();
    let is_worthwhile = |premise: &Premise| gain >= size && premise.steps.len() <= MOST_STEPS;
    run.products.borrow_mut().premise = Some(draft.finish()).filter(is_worthwhile);
}
