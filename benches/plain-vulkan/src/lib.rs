//! A Vulkan host that shares nothing with the launcher. It runs the benchmark's GLSL, launches a kernel from its
//! description, and asks a driver's compiler for its counts. Its programs end soon, so only buffers are freed.

use std::collections::BTreeMap;

use ash::vk::{self, MemoryPropertyFlags as Memory};

/// Any failure.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A shader can bind so many buffers.
const BINDINGS: u32 = 4;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The loader's first device, with all its features.
pub struct Host {
    _entry: ash::Entry,
    device: ash::Device,
    counter: Option<ash::khr::pipeline_executable_properties::Device>,
    memories: vk::PhysicalDeviceMemoryProperties,
    commands: vk::CommandBuffer,
    descriptors: vk::DescriptorPool,
    bindings: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
}

/// Memory of the device's.
#[derive(Clone, Copy)]
pub struct Buffer {
    handle: vk::Buffer,
    memory: vk::DeviceMemory,
    /// As a shader has it.
    pub address: u64,
}

/// A shader that the driver has built.
#[derive(Clone, Copy)]
pub struct Pipeline(vk::Pipeline);

/// A pipeline with all that it runs on.
pub struct Dispatch {
    pipeline: Pipeline,
    set: vk::DescriptorSet,
    pushed: Vec<u8>,
    groups: [u32; 2],
}

impl Host {
    /// If it `counts`, its pipelines keep their [`Host::statistics`].
    pub fn open(counts: bool) -> Result<Host> {
        // SAFETY: each call gets what those before it have made, and asks only for what the device has said it has.
        unsafe {
            let (entry, application) = (
                ash::Entry::load()?,
                vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2),
            );
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let id =
                *instance.enumerate_physical_devices()?.first().ok_or("Vulkan has no device")?;
            let (mut of_11, mut of_12) = (
                vk::PhysicalDeviceVulkan11Features::default(),
                vk::PhysicalDeviceVulkan12Features::default(),
            );
            let mut of_counts =
                vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
            let mut features =
                vk::PhysicalDeviceFeatures2::default().push_next(&mut of_11).push_next(&mut of_12);
            if counts {
                features = features.push_next(&mut of_counts);
            }
            instance.get_physical_device_features2(id, &mut features);
            features.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = Vec::from_iter(
                counts.then_some(ash::khr::pipeline_executable_properties::NAME.as_ptr()),
            );
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(id, &info.push_next(&mut features), None)?;

            let pool = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(device.create_command_pool(&pool, None)?)
                .command_buffer_count(1);
            let sizes = [vk::DescriptorPoolSize {
                ty: vk::DescriptorType::STORAGE_BUFFER,
                descriptor_count: 256 * BINDINGS,
            }];
            let descriptors = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(256).pool_sizes(&sizes),
                None,
            )?;
            let each = vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(sizes[0].ty)
                .descriptor_count(1)
                .stage_flags(COMPUTE);
            let all = Vec::from_iter((0..BINDINGS).map(|number| each.binding(number)));
            let bindings = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&all),
                None,
            )?];
            let pushed = [vk::PushConstantRange::default().stage_flags(COMPUTE).size(128)];
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&bindings)
                .push_constant_ranges(&pushed);
            Ok(Host {
                counter: counts.then(|| {
                    ash::khr::pipeline_executable_properties::Device::new(&instance, &device)
                }),
                memories: instance.get_physical_device_memory_properties(id),
                commands: device.allocate_command_buffers(&one)?[0],
                layout: device.create_pipeline_layout(&layout, None)?,
                bindings: bindings[0],
                descriptors,
                device,
                _entry: entry,
            })
        }
    }

    fn allocate(&self, length: usize, wish: Memory) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        // SAFETY: the memory is made to suit the buffer.
        unsafe {
            let info = vk::BufferCreateInfo::default()
                .size(length.max(1).next_multiple_of(8) as u64)
                .usage(usage);
            let handle = self.device.create_buffer(&info, None)?;
            let (needs, types) =
                (self.device.get_buffer_memory_requirements(handle), self.memories.memory_types);
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && types[index as usize].property_flags.contains(wish)
            };
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index((0..32).find(suits).ok_or("no memory suits")?);
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let memory = self.device.allocate_memory(&info.push_next(&mut flags), None)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            Ok(Buffer {
                handle,
                memory,
                address: self.device.get_buffer_device_address(
                    &vk::BufferDeviceAddressInfo::default().buffer(handle),
                ),
            })
        }
    }

    /// A buffer that starts with these bytes.
    pub fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.allocate(bytes.len(), Memory::DEVICE_LOCAL)?;
        // SAFETY: it has that length.
        unsafe { self.exchange(buffer, 0, &mut bytes.to_vec(), false) }.map(|()| buffer)
    }

    /// Copies to `bytes` if it `reads`, and otherwise from them.
    ///
    /// # Safety
    ///
    /// The buffer must have so many bytes from `offset` on.
    pub unsafe fn exchange(
        &self,
        buffer: Buffer,
        offset: u64,
        bytes: &mut [u8],
        reads: bool,
    ) -> Result {
        if bytes.is_empty() {
            return Ok(());
        }
        let (staging, size) = (
            self.allocate(bytes.len(), Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?,
            bytes.len() as u64,
        );
        let [(from, src_offset), (to, dst_offset)] =
            if reads { [(buffer, offset), (staging, 0)] } else { [(staging, 0), (buffer, offset)] };
        // SAFETY: the caller's promise, and the staging buffer has this length.
        unsafe {
            let mapped =
                self.device.map_memory(staging.memory, 0, size, Default::default())?.cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            self.submit(|| {
                self.device.cmd_copy_buffer(
                    self.commands,
                    from.handle,
                    to.handle,
                    &[vk::BufferCopy { src_offset, dst_offset, size }],
                )
            })?;
            mapped.copy_to(bytes.as_mut_ptr(), bytes.len());
            self.free(staging);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// It must not be used again.
    pub unsafe fn free(&self, buffer: Buffer) {
        // SAFETY: the caller's promise, and all work has ended.
        unsafe {
            self.device.destroy_buffer(buffer.handle, None);
            self.device.free_memory(buffer.memory, None);
        }
    }

    /// `constants` are the numbers and the values of specialisation constants.
    ///
    /// # Safety
    ///
    /// The module must be valid for the device.
    pub unsafe fn pipeline(&self, module: &[u8], constants: &[(u32, u32)]) -> Result<Pipeline> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(module))?;
        let entry = |(index, &(constant_id, _)): (u32, &(u32, u32))| vk::SpecializationMapEntry {
            constant_id,
            offset: 4 * index,
            size: 4,
        };
        let (entries, data) = (
            Vec::from_iter((0..).zip(constants).map(entry)),
            Vec::from_iter(constants.iter().flat_map(|it| it.1.to_ne_bytes())),
        );
        let values = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let flags = if self.counter.is_some() {
            vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
        } else {
            Default::default()
        };
        // SAFETY: the caller's promise.
        unsafe {
            let module = self
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(COMPUTE)
                .module(module)
                .name(c"main")
                .specialization_info(&values);
            let info = vk::ComputePipelineCreateInfo::default()
                .flags(flags)
                .stage(stage)
                .layout(self.layout);
            Ok(Pipeline(
                self.device
                    .create_compute_pipelines(Default::default(), &[info], None)
                    .map_err(|it| it.1)?[0],
            ))
        }
    }

    /// The driver's counts of registers, instructions and so on, by its names for them.
    pub fn statistics(&self, pipeline: Pipeline) -> Result<BTreeMap<String, u64>> {
        let counter = self.counter.as_ref().ok_or("the host does not count")?;
        // SAFETY: the pipeline has kept them, and each is read in the format that it names.
        unsafe {
            let all = counter.get_pipeline_executable_statistics(
                &vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.0),
            )?;
            let counts = all
                .iter()
                .filter(|it| it.format == vk::PipelineExecutableStatisticFormatKHR::UINT64);
            counts.map(|it| Ok((it.name_as_c_str()?.to_str()?.to_owned(), it.value.u64))).collect()
        }
    }

    /// Binds the buffers in order. `pushed` are the push constants.
    pub fn prepare(
        &self,
        pipeline: Pipeline,
        buffers: &[Buffer],
        pushed: &[u8],
        groups: [u32; 2],
    ) -> Result<Dispatch> {
        let layouts = [self.bindings];
        // SAFETY: the set is new, and has room for these.
        unsafe {
            let set = self.device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(self.descriptors)
                    .set_layouts(&layouts),
            )?[0];
            for (binding, buffer) in (0..BINDINGS).zip(buffers) {
                let whole = [vk::DescriptorBufferInfo {
                    buffer: buffer.handle,
                    offset: 0,
                    range: vk::WHOLE_SIZE,
                }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
                self.device.update_descriptor_sets(&[write.buffer_info(&whole)], &[]);
            }
            Ok(Dispatch { pipeline, set, pushed: pushed.into(), groups })
        }
    }

    /// Runs them one after the other, and waits.
    ///
    /// # Safety
    ///
    /// Each must stay within its buffers.
    pub unsafe fn run(&self, dispatches: &[Dispatch]) -> Result {
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the caller's promise.
        unsafe {
            self.submit(|| {
                for (index, Dispatch { pipeline, set, pushed, groups }) in
                    dispatches.iter().enumerate()
                {
                    (index > 0).then(|| self.barrier());
                    device.cmd_bind_pipeline(self.commands, point, pipeline.0);
                    device.cmd_bind_descriptor_sets(
                        self.commands,
                        point,
                        self.layout,
                        0,
                        &[*set],
                        &[],
                    );
                    device.cmd_push_constants(self.commands, self.layout, COMPUTE, 0, pushed);
                    device.cmd_dispatch(self.commands, groups[0], groups[1], 1);
                }
            })
        }
    }

    unsafe fn barrier(&self) {
        let (all, accesses) = (
            vk::PipelineStageFlags::ALL_COMMANDS,
            vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
        );
        let writes = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(accesses)];
        // SAFETY: the commands are being recorded.
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &writes,
                &[],
                &[],
            )
        };
    }

    unsafe fn submit(&self, record: impl FnOnce()) -> Result {
        // SAFETY: the last submission has ended, and what is recorded is the caller's promise.
        unsafe {
            self.device.begin_command_buffer(self.commands, &Default::default())?;
            record();
            self.barrier();
            self.device.end_command_buffer(self.commands)?;
            let queue = self.device.get_device_queue(0, 0);
            self.device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[self.commands])],
                vk::Fence::null(),
            )?;
            Ok(self.device.queue_wait_idle(queue)?)
        }
    }
}
