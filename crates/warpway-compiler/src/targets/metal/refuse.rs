//! What a kernel may do elsewhere, and Metal cannot.

use warpway_llvm::{Module, Ordering};

use crate::analysis::addresses::accessed;
use crate::analysis::effects::atomic_value;
use crate::analysis::graph::{callees, reachable_from, symbols_in};
use crate::analysis::spaces::{Inference, Spaces};
use crate::ir::{self, Space, width};
use crate::passes::refuse_as;
use crate::{Code, Result};

/// The bytes of threadgroup memory on every Apple GPU.
const SHARED_LIMIT: u64 = 32 << 10;
/// The version of the language that brings `atomic_thread_fence`.
const FENCES: [u16; 2] = [3, 2];

pub(super) fn too_much_shared_memory(module: &Module) -> Result<()> {
    let blocks = Vec::from_iter(module.variables().into_iter().filter(|&it| ir::is_shared(it)));
    let total: u64 = blocks.iter().map(|&block| ir::block_size(block)).sum();
    let Some(largest) = blocks
        .into_iter()
        .max_by_key(|&block| ir::block_size(block))
        .filter(|_| total > SHARED_LIMIT)
    else {
        return Ok(());
    };
    let mut is_first = true;
    refuse_as(Code::SharedMemory, module, |instruction| {
        (symbols_in(instruction.operands()).contains(&largest) && std::mem::take(&mut is_first)).then(|| {
            let message = format!(
                "the kernel uses {total} bytes of shared memory, past Metal's limit of {SHARED_LIMIT}"
            );
            (message, "use smaller tiles".into())
        })
    })
}

/// Without a fence there is no ordering, no lock for wide atomics, and no way to hand a block of
/// the heap to another item.
pub(super) fn what_needs_fences(module: &Module) -> Result<()> {
    let release = super::release(module);
    if release.language() >= FENCES {
        return Ok(());
    }
    let inference = Inference::of(module);
    let entries = ["alloc", "dealloc"].map(|name| module.function(&ir::routine(name)));
    let allocator = reachable_from(entries.into_iter().flatten(), callees);
    refuse_as(Code::Unsupported, module, |it| {
        let is_ordered = match it.ordering() {
            Ordering::NotAtomic => return None,
            ordering => !matches!(ordering, Ordering::Unordered | Ordering::Relaxed),
        };
        let what = match accessed(it) {
            None => "orders its accesses",
            Some(address) if is_unshared(inference.at(it, address)) => return None,
            _ if is_ordered && allocator.contains(&it.parent()) => "allocates",
            _ if is_ordered => "has an atomic operation that is not relaxed",
            _ if width(atomic_value(it).ty()) > 32 => "has an atomic operation of 64 bits",
            _ => return None,
        };
        Some((
            format!(
                "the kernel {what}, which takes a fence, and Metal has none on macOS {}",
                release.macos()
            ),
            "compile for `metal:15` or later".into(),
        ))
    })
}

/// Whether a pointer never points to what another item could write.
fn is_unshared(spaces: Spaces) -> bool {
    !spaces.may_be(Space::Global) && !spaces.may_be(Space::Shared) && spaces != Spaces::NUMBER
}
