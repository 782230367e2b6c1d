//! A module that the driver has read, its pipelines, and their dispatches.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ash::vk;
use warpway_cache::{Cache, Key};
use warpway_image::VulkanCode;

use super::explain;
use super::stream::Stream;
use crate::Result;
use crate::drivers::{lock, pointer};

/// The specialisation constants: the size of a group, the elements of shared memory, the words of private memory,
/// whether multiply-adds of `f32` and of `f64` are fused, whether this is lavapipe, whether all buffers are under 4 GiB,
/// and whether one dispatch has the whole grid.
pub(super) type Constants = [u32; 10];

pub(super) struct Shader {
    pub(super) stream: Arc<Stream>,
    /// A hash of the module and of the driver.
    key: Key,
    module: vk::ShaderModule,
    layout: vk::PipelineLayout,
    pipelines: Mutex<HashMap<Constants, vk::Pipeline>>,
}

impl Shader {
    /// # Safety
    ///
    /// The module must be valid for the device, with an entry `main` and at most 128 bytes of push constants.
    pub(super) unsafe fn new(stream: &Arc<Stream>, bytes: &[u8]) -> Result<Shader> {
        let (device, (module, layout, pipelines)) = (&stream.context.device, Default::default());
        let key = Key::of(&[b"vulkan", &stream.context.hardware.compiler, bytes]);
        let mut shader = Shader { stream: stream.clone(), key, module, layout, pipelines };
        let words =
            Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        let pushed = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(VulkanCode::PUSHED as u32 + 8)];
        // SAFETY: the caller's promise, and every device has room for so many push constants.
        unsafe {
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            shader.module = module.map_err(explain("read the kernel"))?;
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed),
                None,
            );
            shader.layout = layout.map_err(explain("read the kernel"))?;
        }
        Ok(shader)
    }

    /// Each pipeline has a cache of the driver's to itself, which is kept in ours.
    unsafe fn build(&self, constants: Constants) -> Result<vk::Pipeline> {
        let (device, data) = (&self.stream.context.device, constants.map(u32::to_ne_bytes));
        let (cache, key) = (Cache::find(), Key::of(&[&self.key.to_bytes(), data.as_flattened()]));
        let kept = cache.as_ref().and_then(|cache| cache.get(key));
        let entry = |number| vk::SpecializationMapEntry {
            constant_id: number,
            offset: 4 * number,
            size: 4,
        };
        let entries = Vec::from_iter((0..constants.len() as u32).map(entry));
        let values =
            vk::SpecializationInfo::default().map_entries(&entries).data(data.as_flattened());
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.module);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage.name(c"main").specialization_info(&values))
            .layout(self.layout);
        // SAFETY: the caller's promise, and this driver has written what was kept. The cache may be null.
        unsafe {
            let start = vk::PipelineCacheCreateInfo::default()
                .initial_data(kept.as_deref().unwrap_or_default());
            let own = device.create_pipeline_cache(&start, None);
            let made = device.create_compute_pipelines(own.unwrap_or_default(), &[info], None);
            if let (Some(cache), None, Ok(own), Ok(_)) = (cache, &kept, own, &made) {
                device
                    .get_pipeline_cache_data(own)
                    .into_iter()
                    .for_each(|bytes| cache.put(key, &bytes));
            }
            device.destroy_pipeline_cache(own.unwrap_or_default(), None);
            Ok(made.map_err(|(_, status)| explain("build the kernel")(status))?[0])
        }
    }

    /// Runs so many groups, in as many dispatches as the device's limits ask for.
    ///
    /// # Safety
    ///
    /// The constants must be within the device's limits, and `block` must hold what the shader may be given.
    pub(super) unsafe fn run(
        &self,
        constants: Constants,
        counts: [u32; 3],
        block: &[u8],
    ) -> Result<()> {
        const PUSHED: usize = VulkanCode::PUSHED as usize;
        let mut pipelines = lock(&self.pipelines);
        let pipeline = match pipelines.get(&constants) {
            Some(&pipeline) => pipeline,
            // SAFETY: the caller's promise.
            None => *pipelines.entry(constants).or_insert(unsafe { self.build(constants) }?),
        };
        drop(pipelines);
        let (context, mut pushed) = (&self.stream.context, [0; PUSHED + 8]);
        pushed[..block.len().min(PUSHED)].copy_from_slice(&block[..block.len().min(PUSHED)]);
        let most = context.hardware.limits.max_compute_work_group_count;
        let starts = |axis: usize| (0..counts[axis]).step_by(most[axis] as usize);
        let dispatches =
            starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
        // SAFETY: the scratch has room, the commands are being recorded, and each dispatch is within the limits.
        let added = self.stream.add(|device, batch| unsafe {
            if block.len() > PUSHED {
                let (scratch, offset) = batch.scratch(context, block.len())?;
                pointer(scratch.mapped + offset)
                    .copy_from_nonoverlapping(block.as_ptr(), block.len());
                pushed[PUSHED..].copy_from_slice(&(scratch.address + offset).to_le_bytes());
            }
            let extents = counts.iter().chain(&constants[..3]);
            batch.items = extents
                .fold(1, |items, &it| u64::saturating_mul(items, it.into()))
                .saturating_add(batch.items);
            device.cmd_bind_pipeline(batch.commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            for first in dispatches {
                let header = [first, counts].map(|it| it.map(u32::to_le_bytes));
                pushed[..VulkanCode::HEADER as usize]
                    .copy_from_slice(header.as_flattened().as_flattened());
                device.cmd_push_constants(
                    batch.commands,
                    self.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &pushed,
                );
                let [x, y, z] = [0, 1, 2].map(|axis| most[axis].min(counts[axis] - first[axis]));
                device.cmd_dispatch(batch.commands, x, y, z);
            }
            Ok(())
        });
        added.map(drop)
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        let device = &self.stream.context.device;
        _ = self.stream.wait(u64::MAX);
        // SAFETY: no command is left that could use these, which may be null.
        unsafe {
            lock(&self.pipelines)
                .values()
                .for_each(|&pipeline| device.destroy_pipeline(pipeline, None));
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_shader_module(self.module, None);
        }
    }
}
