//! What a Metal host does for a launch. All that it knows of the kernel's parameters are the names
//! and offsets in the library's own metadata.

use warpway_device::abi::slot;
use warpway_emulator::{Buffer, Gpu, Module};
use warpway_image::Needs;

use super::gpu;
use crate::drivers::Launch;
use crate::{Error, Result};

/// What a kernel that recurses has set aside for each item.
pub(super) const STACK: usize = 32 << 10;
/// `maxThreadgroupMemoryLength`.
const SHARED_LIMIT: u64 = 32 << 10;

/// Returns the length of threadgroup memory to set, which must be a multiple of 16.
pub(super) fn check_limits(needs: &Needs, launch: &Launch<'_>) -> Result<u64> {
    let (length, stack) =
        (launch.shared.next_multiple_of(16), launch.state[slot::STACK_SIZE as usize]);
    if needs.shared + length > SHARED_LIMIT {
        return Err(Error::Limit(format!(
            "the kernel would have {} bytes of shared memory, past Metal's limit of {SHARED_LIMIT}",
            needs.shared + length
        )));
    }
    if needs.recursion && stack > STACK as u64 {
        return Err(Error::Limit(format!(
            "on Metal an item has {STACK} bytes of stack, not {stack}; lower WARPWAY_STACK_SIZE"
        )));
    }
    Ok(length)
}

/// The table of the buffers' addresses. Those that are only for this launch are added to `made`.
///
/// # Safety
///
/// The arguments must fit the launch's parameters.
pub(super) unsafe fn bind(
    gpu: &mut Gpu,
    module: &Module,
    launch: &Launch<'_>,
    made: &mut Vec<u64>,
) -> std::result::Result<Vec<u8>, String> {
    let sizes: Vec<_> = gpu::shapes(launch).map(|(size, _)| size).collect();
    let value = |name: &str, size: usize| {
        let number = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
        let argument = number("argument_").filter(|&number| sizes.get(number) == Some(&size));
        let word = number("state_").and_then(|slot| launch.state.get(slot)).filter(|_| size == 8);
        let start = argument.map(|number| launch.arguments[number]);
        let start = start.or(word.map(|word| (&raw const *word).cast()));
        start.ok_or_else(|| format!("it asks for `{name}` of {size} bytes, which the launch lacks"))
    };
    let mut table = Vec::new();
    for Buffer { name, index, size, fields, .. } in module.buffers() {
        let address = match name.as_str() {
            "variables" => {
                module.variable(name).ok_or("it has no first value for its variables")?.0
            }
            "block" | "locks" => {
                let address = gpu.allocate(*size as usize).ok_or("its block is too large")?;
                made.push(address);
                for field in fields {
                    let size = field.size as usize;
                    let place = gpu.bytes(address + u64::from(field.offset), size);
                    let place = place.ok_or("a field lies outside its block")?.as_mut_ptr();
                    // SAFETY: both have been seen to have this size.
                    unsafe { value(&field.name, size)?.copy_to_nonoverlapping(place, size) };
                }
                address
            }
            // SAFETY: the value has been seen to have this size, and an address has no padding.
            _ => unsafe { value(name, 8)?.cast::<u64>().read_unaligned() },
        };
        table.resize(table.len().max(*index as usize + 1), 0);
        table[*index as usize] = address;
    }
    Ok(table.into_iter().flat_map(u64::to_le_bytes).collect())
}
