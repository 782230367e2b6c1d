//! Gives each call that asks for shared memory a block, and refuses a kernel that asks for too much.
//!
//! ```text
//! before:  %tile = call ptr @warpway.shared.site(i32 0, i64 1024, i64 4)
//! after:   @warpway.shared.0 = internal addrspace(3) global [1024 x i8] poison, align 16
//!          %tile = call ptr @warpway.shared.0.address()
//! ```

use std::collections::BTreeMap;

use warpway_llvm::{Builder, Module, Value};

use crate::ir::{self, Builtin, add_shared_block, shared_blocks};
use crate::passes::refuse_as;
use crate::{Code, Result};

/// Enough for a GPU's widest load.
const LEAST_ALIGN: u64 = 16;
/// What every GPU gives a group without being asked for more.
const LIMIT: u64 = warpway_device::abi::SHARED_LIMIT;

pub(crate) fn place_shared_memory(module: &Module) -> Result<()> {
    let calls = Builtin::SharedSite.calls(module);
    let constants = |call: Value<'_>| {
        let [site, size, align] = [0, 1, 2].map(|index| call.operand(index).as_u64());
        Some((site?, size?, align.filter(|align| align.is_power_of_two() && *align <= 1024)?))
    };
    let mut blocks = BTreeMap::new();
    for (site, size, align) in calls.iter().filter_map(|&call| constants(call)) {
        let (most, strictest) = blocks.entry(site).or_insert((1, LEAST_ALIGN));
        (*most, *strictest) = (size.max(*most), align.max(*strictest));
    }
    let total = blocks.values().fold(0u64, |end, &(size, align)| {
        end.next_multiple_of(align).saturating_add(size).min(1 << 62)
    });
    let largest =
        calls.iter().copied().max_by_key(|&call| constants(call).map(|(_, size, _)| size));
    refuse_as(Code::SharedMemory, module, |instruction| {
        match calls.contains(&instruction).then(|| constants(instruction))? {
        None => Some((
            "the kernel asks for shared memory whose size or alignment is not a valid constant".into(),
            "use constants, with an alignment that is a power of two up to 1024, or size it at launch".into(),
        )),
        Some(_) => (total > LIMIT && Some(instruction) == largest).then(|| {
            (format!("the kernel uses {total} bytes of shared memory, past the limit of {LIMIT}"), "use smaller tiles".into())
        }),
    }
    })?;

    let accessors: BTreeMap<_, _> = blocks
        .into_iter()
        .map(|(site, (size, align))| {
            (site, add_shared_block(module, &site.to_string(), size, align))
        })
        .collect();
    for call in calls {
        let accessor = call.operand(0).as_u64().and_then(|site| accessors.get(&site));
        call.replace_with(
            accessor.map_or(module.ptr().poison(), |&it| Builder::before(call).call(it, &[])),
        );
    }
    if let Some(accessor) = Builtin::SharedDynamic
        .function(module)
        .filter(|it| it.content_type() == module.ptr().function(&[]))
    {
        ir::add_dynamic_block(accessor, LEAST_ALIGN as u32);
    }
    Ok(())
}

/// Replaces each call of an accessor with the address that it returns.
pub(crate) fn inline_shared_accessors(module: &Module) {
    for (variable, accessor) in shared_blocks(module) {
        let address = variable.const_address_space_cast(module.ptr());
        accessor.calls().into_iter().for_each(|call| call.replace_with(address));
    }
}
