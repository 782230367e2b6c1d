//! Gives each block of shared memory a variable in address space 3, which is shared memory in PTX,
//! GCN, SPIR-V and Metal alike. Code reaches it through an accessor that is inlined later, so that
//! the CPU can put something else there.
//!
//! ```text
//! before:  %tile = call ptr @warpway.shared.site(i32 0, i64 1024, i64 4)
//! after:   @warpway.shared.0 = internal addrspace(3) global [1024 x i8] poison, align 16
//!          %tile = call ptr @warpway.shared.0.address()
//! ```

use std::collections::BTreeMap;

use warpway_llvm::{Builder, Linkage, Module, TypeKind, Value};

use super::support::define;

use crate::validate::refuse_as;
use crate::{Code, Result, names};

pub(super) const ADDRESS_SPACE: u32 = 3;
/// Enough for a GPU's widest load.
const LEAST_ALIGN: u64 = 16;
/// What every GPU gives a group without being asked for more.
const LIMIT: u64 = warpway_device::abi::SHARED_LIMIT;

pub(crate) fn place_shared_memory(module: &Module) -> Result<()> {
    let calls = names::calls_of(module, names::SHARED_SITE);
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
        .map(|(site, (size, align))| (site, add_block(module, &site.to_string(), size, align)))
        .collect();
    for call in calls {
        let accessor = call.operand(0).as_u64().and_then(|site| accessors.get(&site));
        call.replace_with(
            accessor.map_or(module.ptr().poison(), |&it| Builder::before(call).call(it, &[])),
        );
    }
    if let Some(accessor) = module
        .function(names::SHARED_DYNAMIC)
        .filter(|it| it.content_type() == module.ptr().function(&[]))
    {
        let variable =
            module.add_variable("warpway.shared.dynamic", module.bytes(0), ADDRESS_SPACE);
        variable.set_align(LEAST_ALIGN as u32);
        define_accessor(accessor, variable);
    }
    Ok(())
}

/// Adds a block of shared memory, and returns its accessor.
pub(super) fn add_block<'m>(module: &'m Module, name: &str, size: u64, align: u64) -> Value<'m> {
    let variable =
        module.add_variable(&format!("warpway.shared.{name}"), module.bytes(size), ADDRESS_SPACE);
    variable.set_initializer(Some(module.bytes(size).poison()));
    variable.set_linkage(Linkage::Internal);
    variable.set_align(align as u32);
    let accessor =
        module.declare(&format!("warpway.shared.{name}.address"), module.ptr().function(&[]));
    define_accessor(accessor, variable);
    accessor
}

fn define_accessor(accessor: Value<'_>, variable: Value<'_>) {
    define(accessor).ret(Some(variable.const_address_space_cast(variable.module().ptr())));
    // Until `inline_shared_accessors`.
    accessor.unmark("alwaysinline");
    accessor.mark("noinline");
}

/// Each block of shared memory that is in use, with its accessor.
pub(crate) fn shared_blocks(module: &Module) -> Vec<(Value<'_>, Value<'_>)> {
    let is_shared = |variable: &Value<'_>| variable.ty().kind() == TypeKind::Pointer(ADDRESS_SPACE);
    let accessor = |variable: Value<'_>| match variable.is_declaration() {
        true => names::SHARED_DYNAMIC.to_owned(),
        false => format!("{}.address", variable.name()),
    };
    module
        .variables()
        .into_iter()
        .filter(is_shared)
        .filter_map(|it| Some((it, module.function(&accessor(it))?)))
        .collect()
}

/// The bytes of shared memory that are not sized at launch.
pub(crate) fn shared_size(module: &Module) -> u64 {
    let size = |(variable, _): (Value<'_>, _)| {
        module.layout().size(variable.content_type()).next_multiple_of(variable.align().into())
    };
    shared_blocks(module).into_iter().map(size).sum()
}

/// Replaces each call of an accessor with the address that it returns.
pub(crate) fn inline_shared_accessors(module: &Module) {
    for (variable, accessor) in shared_blocks(module) {
        accessor
            .calls()
            .into_iter()
            .for_each(|call| call.replace_with(variable.const_address_space_cast(module.ptr())));
    }
}
