//! An open device, which all its queues share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use ash::vk;

use super::explain;
use super::hardware::{Hardware, instance};
use super::memory::Heaps;
use crate::Result;
use crate::drivers::lock;

/// Further streams share these.
const MOST_QUEUES: u32 = 4;

/// The open devices. Loaders and drivers have crashed when two threads listed, made or destroyed devices at once, so
/// each of those holds this lock.
pub(super) static OPEN: Mutex<Vec<(vk::PhysicalDevice, Weak<Context>)>> = Mutex::new(Vec::new());

pub(super) struct Context {
    pub(super) hardware: Hardware,
    pub(super) device: ash::Device,
    pub(super) heaps: Mutex<Heaps>,
    pub(super) queues: Vec<Mutex<vk::Queue>>,
    streams: AtomicUsize,
    /// Whether there has ever been a buffer of 4 GiB.
    pub(super) has_large_buffers: AtomicBool,
    /// For `f32` and for `f64`, once the probe has run.
    pub(super) fuses: [OnceLock<bool>; 2],
}

impl Context {
    /// Drivers allow only so many devices, so all who open one GPU share it.
    pub(super) fn open(hardware: &Hardware) -> Result<Arc<Context>> {
        let mut open = lock(&OPEN);
        open.retain(|(_, context)| context.strong_count() > 0);
        if let Some(context) =
            open.iter().filter(|it| it.0 == hardware.id).find_map(|it| it.1.upgrade())
        {
            return Ok(context);
        }
        let context = Arc::new(Context::create(hardware.clone())?);
        open.push((hardware.id, Arc::downgrade(&context)));
        Ok(context)
    }

    fn create(hardware: Hardware) -> Result<Context> {
        let count = hardware.queues.min(MOST_QUEUES);
        let priorities = vec![1.0; count as usize];
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(hardware.family)
            .queue_priorities(&priorities)];
        let features = vk::PhysicalDeviceFeatures::default()
            .shader_int16(true)
            .shader_int64(true)
            .shader_float64(hardware.has("f64"));
        let mut of_11 =
            vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true);
        let mut of_12 = vk::PhysicalDeviceVulkan12Features::default()
            .buffer_device_address(true)
            .vulkan_memory_model(true)
            .timeline_semaphore(true)
            .shader_int8(true)
            .storage_buffer8_bit_access(true)
            .shader_buffer_int64_atomics(hardware.has("atomics64"))
            .shader_shared_int64_atomics(hardware.has("shared-atomics64"));
        let info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        // SAFETY: the device has been seen to have all these.
        let device = unsafe {
            instance()?.create_device(
                hardware.id,
                &info.push_next(&mut of_11).push_next(&mut of_12),
                None,
            )
        };
        let device = device.map_err(explain("open the device"))?;
        // SAFETY: so many have been asked for.
        let queues = (0..count)
            .map(|index| Mutex::new(unsafe { device.get_device_queue(hardware.family, index) }))
            .collect();
        let (heaps, streams, has_large_buffers, fuses) = Default::default();
        Ok(Context { hardware, device, heaps, queues, streams, has_large_buffers, fuses })
    }

    /// The queue for a new stream.
    pub(super) fn next_queue(&self) -> usize {
        self.streams.fetch_add(1, Ordering::Relaxed) % self.queues.len()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.free_all();
        let _alone = lock(&OPEN);
        // SAFETY: all else that was made from the device holds the context, and so is gone.
        unsafe { self.device.destroy_device(None) };
    }
}
