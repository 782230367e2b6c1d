//! What a kernel may do elsewhere, and Metal cannot.

use warpway_llvm::{Module, Ordering, Value};
use warpway_metallib::Release;

use super::lower_atomics::value_of;
use crate::analysis::addresses::accessed;
use crate::analysis::graph::{callees, closure, symbols_in};
use crate::legalize::support::width;
use crate::spaces::{Inference, Space};
use crate::validate::refuse_as;
use crate::{Code, Result};

/// The bytes of threadgroup memory on every Apple GPU.
const SHARED_LIMIT: u64 = 32 << 10;
/// The version of the language that brings `atomic_thread_fence`.
const FENCES: [u16; 2] = [3, 2];

pub(super) fn too_much_shared_memory(module: &Module) -> Result<()> {
    let mut blocks = module.variables();
    blocks.retain(|it| Space::of(it.ty()) == Some(Space::Shared));
    let size = |it: &Value<'_>| {
        module.layout().size(it.content_type()).next_multiple_of(it.align().max(1).into())
    };
    let total: u64 = blocks.iter().map(size).sum();
    let Some(largest) = blocks.into_iter().max_by_key(size).filter(|_| total > SHARED_LIMIT) else {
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
pub(super) fn what_needs_fences(module: &Module, release: Release) -> Result<()> {
    if release.language() >= FENCES {
        return Ok(());
    }
    let inference = Inference::of(module);
    let entries = ["__warpway_alloc", "__warpway_dealloc"].map(|name| module.function(name));
    let allocator = closure(entries.into_iter().flatten(), callees);
    refuse_as(Code::Unsupported, module, |it| {
        let is_ordered = match it.ordering() {
            Ordering::NotAtomic => return None,
            ordering => !matches!(ordering, Ordering::Unordered | Ordering::Relaxed),
        };
        let what = match accessed(it) {
            None => "orders its accesses",
            Some(address) if inference.is_unshared(it, address) => return None,
            _ if is_ordered && allocator.contains(&it.parent()) => "allocates",
            _ if is_ordered => "has an atomic operation that is not relaxed",
            _ if width(value_of(it).ty()) > 32 => "has an atomic operation of 64 bits",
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
