//! Lays out private and shared memory, and hands the module to the writer of shaders.

use std::collections::HashMap;

use warpway_image::{Request, VulkanCode};
use warpway_llvm::{Module, Opcode, Value};
use warpway_spirv::{ShaderCall, ShaderPlan};

use super::choose_flat_functions::FLAT;
use crate::analysis::addresses::{is_whole_variable, slot_size};
use crate::analysis::graph::{callees, components};
use crate::ir::{self, Builtin};
use crate::{Error, Result};

/// The stack for recursion, and the shared memory that is sized at launch, are aligned to this.
const ALIGN: u64 = 16;

fn meaning(function: Value<'_>) -> Option<ShaderCall> {
    let name = function.name();
    Some(match (Builtin::of(function), ir::strip_own(&name)) {
        (Some(Builtin::MultiplyHigh), _) => ShaderCall::MultiplyHigh,
        (Some(Builtin::StackMemory), _) => ShaderCall::Stack,
        (_, Some("vulkan.private_element" | "vulkan.shared_element")) => ShaderCall::Element,
        (_, Some("vulkan.has_small_buffers")) => ShaderCall::Specialised(8),
        (_, Some("vulkan.is_whole_grid")) => ShaderCall::Specialised(9),
        (_, Some("vulkan.read_only_pointer")) => ShaderCall::ReadOnlyArgument,
        (_, Some("vulkan.fuses")) => ShaderCall::Fuses,
        (_, Some("vulkan.word" | "vulkan.long" | "vulkan.pointer")) => ShaderCall::Argument,
        (_, Some("vulkan.local_id")) => ShaderCall::LocalId,
        (_, Some("vulkan.group_id")) => ShaderCall::GroupId,
        (_, Some("vulkan.group_size")) => ShaderCall::GroupSize,
        (Some(Builtin::Barrier), _) => ShaderCall::Barrier,
        _ => return None,
    })
}

/// A size or an offset, as the shader has it. No device has this much private or shared memory. The launcher
/// says so, where an error here would keep the kernel from the other targets too.
fn capped(bytes: u64) -> u32 {
    bytes.min(1 << 30) as u32
}

/// Places a thing after `end`, and returns its offset.
fn place(end: &mut u64, it: Value<'_>, size: u64) -> u32 {
    let start = end.next_multiple_of(it.align().max(8).into());
    *end = start + size.min(1 << 40);
    capped(start)
}

/// Without recursion each frame has a fixed place, after those of all its callers. Returns the end of the last.
/// A slot whose address goes nowhere has no place, and is one of `arrays`.
fn place_frames<'m>(
    kernel: Value<'m>,
    [offsets, arrays]: [&mut HashMap<Value<'m>, u32>; 2],
) -> Result<u64> {
    let (layout, mut starts, mut most) = (kernel.module().layout(), HashMap::new(), 0);
    for function in components([kernel], callees).into_iter().flatten().rev() {
        let mut end = starts.get(&function).copied().unwrap_or(0);
        for slot in function
            .instructions()
            .into_iter()
            .filter(|&it| it.is(Opcode::Alloca) && !is_whole_variable(it))
        {
            let size = slot_size(&layout, slot)
                .ok_or_else(|| Error::Internal(format!("`{slot}` has no fixed size")))?;
            let is_element = |user: &Value<'_>| {
                matches!(user.called_function().and_then(meaning), Some(ShaderCall::Element))
            };
            match slot.users().iter().all(is_element) {
                true => _ = arrays.insert(slot, capped(size)),
                false => _ = offsets.insert(slot, place(&mut end, slot, size)),
            }
        }
        for callee in callees(function) {
            let start = starts.entry(callee).or_insert(end);
            *start = end.max(*start);
        }
        most = end.max(most);
    }
    Ok(most)
}

/// The shader, and what the launcher must know of its memory and its needs.
pub(super) fn write(module: &Module) -> Result<VulkanCode> {
    let (kernel, mut offsets, mut arrays, mut shared) =
        (ir::kernel(module), HashMap::new(), HashMap::new(), 0);
    let private = place_frames(kernel, [&mut offsets, &mut arrays])?.next_multiple_of(ALIGN);
    let dynamic = ir::dynamic_block(module);
    for variable in
        module.variables().into_iter().filter(|&it| ir::is_shared(it) && Some(it) != dynamic)
    {
        offsets.insert(variable, place(&mut shared, variable, ir::block_size(variable)));
    }
    if let Some(variable) = dynamic {
        shared = shared.next_multiple_of(ALIGN);
        offsets.insert(variable, place(&mut shared, variable, 0));
    }
    let (shared_unit, pushed) =
        (super::fit_accesses::shared_unit(module), VulkanCode::PUSHED as u32);
    let stack = if Builtin::StackMemory.calls(module).is_empty() { 0 } else { VulkanCode::STACK };
    let (sizes, stack) = ([private + stack, shared].map(capped), capped(private));
    let frames = private
        + arrays
            .keys()
            .filter_map(|&it| slot_size(&module.layout(), it))
            .fold(0, u64::saturating_add)
            .min(1 << 60);
    let plan = ShaderPlan {
        kernel,
        call: meaning,
        flat: |function| FLAT.of(function),
        offsets,
        arrays,
        sizes,
        stack,
        shared_unit,
        pushed,
    };
    let shader = warpway_spirv::write_shader(&plan).map_err(|why| Error::Input(why.to_string()))?;
    let request = |(features, at): (Vec<&str>, std::ops::Range<usize>)| Request {
        features: features.into_iter().map(String::from).collect(),
        offset: at.start as u64,
        size: at.len() as u64,
    };
    Ok(VulkanCode {
        module: shader.bytes,
        features: shader.features.into_iter().map(String::from).collect(),
        requests: shader.requests.into_iter().map(request).collect(),
        shared,
        shared_unit,
        private,
        frames,
        ..VulkanCode::default()
    })
}
