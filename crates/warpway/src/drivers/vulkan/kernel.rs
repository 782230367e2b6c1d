//! A kernel on a Vulkan device: its variables, its limits, and the block of its arguments.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use warpway_device::abi::slot;
use warpway_image::{Bound, Needs, VulkanCode};

use super::probe;
use super::shader::Shader;
use super::stream::Stream;
use crate::drivers::gpu::shapes;
use crate::drivers::{Executable, Launch};
use crate::{Error, Result};

pub(super) struct Kernel {
    shader: Shader,
    /// Without its module.
    code: VulkanCode,
    recurses: bool,
    fuses: [bool; 2],
    /// The allocation that holds the variables, and their address.
    variables: Option<[u64; 2]>,
}

impl Kernel {
    pub(super) fn load(stream: &Arc<Stream>, code: &VulkanCode, needs: &Needs) -> Result<Kernel> {
        let (hardware, mut code) = (&stream.context.hardware, code.clone());
        if let Some(lack) = hardware.lack_for(&code, true) {
            return Err(Error::Limit(format!(
                "the kernel needs {lack}, which {} lacks; use another device",
                hardware.name
            )));
        }
        let mut module = std::mem::take(&mut code.module);
        for request in
            code.requests.iter().rev().filter(|it| !it.features.iter().any(|it| hardware.has(it)))
        {
            module.drain(request.offset as usize..(request.offset + request.size) as usize);
        }
        let fuses = |feature, bits| {
            Ok::<_, Error>(
                code.features.iter().any(|it| it == feature) && probe::fuses(stream, bits)?,
            )
        };
        let fuses = [fuses("fma", 32)?, fuses("fma64", 64)?];
        // SAFETY: the compiler has written the module, and the device has all that is left in it.
        let shader = unsafe { Shader::new(stream, &module) }?;
        let mut kernel = Kernel { shader, code, recurses: needs.recursion, fuses, variables: None };
        if kernel.code.variables_size > 0 {
            kernel.place_variables()?;
        }
        Ok(kernel)
    }

    fn place_variables(&mut self) -> Result<()> {
        let (code, stream) = (&self.code, &self.shader.stream);
        let size = (code.variables_size + code.variables_align) as usize;
        let no_room = || Error::OutOfMemory {
            bytes: size as u128,
            device: stream.context.hardware.full_name(),
        };
        let start = stream.context.allocate(size, false)?.ok_or_else(no_room)?.address;
        let address = start.next_multiple_of(code.variables_align.max(1));
        self.variables = Some([start, address]);
        let mut bytes = code.variables.clone();
        for &offset in &code.relocations {
            bytes.resize(bytes.len().max(offset as usize + 8), 0);
            let word =
                bytes[offset as usize..].first_chunk_mut().expect("it has just been made to fit");
            *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
        }
        // SAFETY: the allocation has room, and the bytes are not pinned.
        unsafe {
            stream.zero(start, size)?;
            if bytes.is_empty() {
                Ok(())
            } else {
                stream.exchange(
                    address,
                    bytes.as_ptr().expose_provenance() as u64,
                    bytes.len(),
                    false,
                )
            }
        }
    }

    fn shared_bytes(&self, launch: &Launch<'_>) -> u64 {
        self.code.shared + launch.shared
    }

    fn check_limits(&self, launch: &Launch<'_>, stack: u64) -> Result<()> {
        let (hardware, geometry) = (&self.shader.stream.context.hardware, &launch.geometry);
        let limits = &hardware.limits;
        let ([size, count], most) =
            ([geometry.group_size, geometry.group_count], limits.max_compute_work_group_size);
        let all = [
            (
                "a group",
                geometry.items_in_group(),
                "items",
                limits.max_compute_work_group_invocations.into(),
            ),
            ("a group", size[0], "items along x", most[0].into()),
            ("a group", size[1], "items along y", most[1].into()),
            ("a group", size[2], "items along z", most[2].into()),
            (
                "a group",
                self.shared_bytes(launch),
                "bytes of shared memory",
                limits.max_compute_shared_memory_size.into(),
            ),
            (
                "a grid",
                count.into_iter().fold(0, u64::max),
                "groups along an axis",
                u32::MAX.into(),
            ),
            ("an item", self.code.frames, "bytes of local variables", hardware.most_private()),
            (
                "a stack",
                stack,
                "bytes, which WARPWAY_STACK_SIZE sets,",
                hardware.most_private().saturating_sub(self.code.frames),
            ),
        ];
        all.into_iter().find(|it| it.1 > it.3).map_or(Ok(()), |(what, count, unit, limit)| {
            Err(Error::Limit(format!(
                "{what} of {count} {unit} is past the limit of {limit} on {}",
                hardware.name
            )))
        })
    }

    /// The block of arguments.
    ///
    /// # Safety
    ///
    /// The arguments must fit the launch's parameters.
    unsafe fn arguments(&self, launch: &Launch<'_>) -> Result<Vec<u8>> {
        let sizes = Vec::from_iter(shapes(launch).map(|(size, _)| size));
        let (mut block, variables) = (Vec::new(), self.variables.map_or(0, |it| it[1]));
        for binding in &self.code.bindings {
            let source = match binding.value {
                Bound::Argument(number) => launch
                    .arguments
                    .get(number as usize)
                    .copied()
                    .zip(sizes.get(number as usize).copied()),
                Bound::State(slot) => {
                    launch.state.get(slot as usize).map(|word| ((&raw const *word).cast(), 8))
                }
                _ => Some(((&raw const variables).cast(), 8)),
            };
            let mismatch =
                || Error::Invalid("the kernel's code does not match its signature".into());
            let ((start, size), offset) = source.zip(binding.offset).ok_or_else(mismatch)?;
            block.resize(block.len().max((offset + binding.size).next_multiple_of(8) as usize), 0);
            // SAFETY: the value has `size` bytes, and the block has room for the binding.
            unsafe {
                start.copy_to_nonoverlapping(
                    block.as_mut_ptr().add(offset as usize),
                    size.min(binding.size as usize),
                )
            };
        }
        Ok(block)
    }
}

impl Executable for Kernel {
    fn preferred_group(&self, _: u64, _: bool, _: u64) -> u64 {
        let limits = &self.shader.stream.context.hardware.limits;
        let [x, y, _] = limits.max_compute_work_group_size;
        limits.max_compute_work_group_invocations.min(x).min(y).min(256).into()
    }

    fn builds_each_shape(&self) -> bool {
        true
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let stack = if self.recurses { launch.state[slot::STACK_SIZE as usize] } else { 0 };
        self.check_limits(launch, stack)?;
        let [[x, y, z], counts] = [launch.geometry.group_size, launch.geometry.group_count]
            .map(|it| it.map(|it| it as u32));
        // Each size is another pipeline.
        let most = self.shader.stream.context.hardware.limits.max_compute_shared_memory_size;
        let rounded = self.code.shared
            + if launch.shared == 0 { 0 } else { launch.shared.next_power_of_two() };
        let shared = (rounded as u32).min(most).div_ceil(self.code.shared_unit).max(1);
        let private = ((self.code.private + stack) as u32).div_ceil(4).max(1);
        let context = &self.shader.stream.context;
        let is_whole = counts
            .iter()
            .zip(context.hardware.limits.max_compute_work_group_count)
            .all(|(&count, most)| count <= most);
        let facts = [
            self.fuses[0],
            self.fuses[1],
            context.hardware.is_lavapipe,
            !context.has_large_buffers.load(Relaxed),
            is_whole,
        ];
        let [fuses, fuses_doubles, is_lavapipe, is_small, is_whole] = facts.map(u32::from);
        let constants =
            [x, y, z, shared, private, fuses, fuses_doubles, is_lavapipe, is_small, is_whole];
        // SAFETY: the limits have been checked, and the rest is the caller's promise.
        unsafe { self.shader.run(constants, counts, &self.arguments(launch)?) }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if let Some([start, _]) = self.variables {
            _ = self.shader.stream.wait(u64::MAX);
            self.shader.stream.context.free(start, false);
        }
    }
}
