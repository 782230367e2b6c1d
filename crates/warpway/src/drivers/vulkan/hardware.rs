//! Finding Vulkan's devices, and what each has.

use std::fmt;
use std::sync::LazyLock;

use ash::{Entry, Instance, vk};
use warpway_image::VulkanCode;

use super::context::OPEN;
use super::explain;
use crate::drivers::choice::Candidate;
use crate::drivers::lock;
use crate::{Error, Result};

/// What not every device has, as an image names it and in words. A kernel runs without the last two.
const FEATURES: [(&str, &str); 5] = [
    ("f64", "`f64` arithmetic"),
    ("atomics64", "64-bit atomics"),
    ("shared-atomics64", "64-bit atomics on shared memory"),
    ("denormals", "subnormal `f32` numbers"),
    ("denormals64", "subnormal `f64` numbers"),
];

/// The loader is looked for at run time, and never closed.
static INSTANCE: LazyLock<std::result::Result<(Entry, Instance), String>> = LazyLock::new(|| {
    // SAFETY: the loader's initialisers are sound, and the structures outlive the call.
    unsafe {
        let entry = Entry::load().map_err(|_| {
            format!("Vulkan is not installed ({} was not found)", warpway_system::os::VULKAN)
        })?;
        let application =
            vk::ApplicationInfo::default().engine_name(c"Warpway").api_version(vk::API_VERSION_1_2);
        let instance = entry.create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        );
        instance
            .map(|instance| (entry, instance))
            .map_err(|status| format!("Vulkan has no driver that works ({status})"))
    }
});

pub(super) fn instance() -> Result<&'static Instance> {
    INSTANCE.as_ref().map(|(_, instance)| instance).map_err(|why| Error::NoDevice(why.clone()))
}

#[derive(Clone)]
pub(super) struct Hardware {
    pub(super) id: vk::PhysicalDevice,
    pub(super) name: String,
    driver: String,
    pub(super) is_lavapipe: bool,
    /// Its number on the PCI bus.
    pub(super) vendor: u32,
    pub(super) kind: vk::PhysicalDeviceType,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) largest_allocation: u64,
    /// A family of queues that computes.
    pub(super) family: u32,
    pub(super) queues: u32,
    /// Changes with whatever would change a pipeline's code.
    pub(super) compiler: Vec<u8>,
    pub(super) clock_bits: u32,
    /// Those of [`FEATURES`] that it has.
    features: Vec<&'static str>,
    /// Why it can run nothing, as words that follow "it".
    pub(super) obstacle: Option<String>,
}

/// The GPUs first, and of those the separate ones.
pub(super) fn all() -> Result<Vec<Hardware>> {
    use vk::PhysicalDeviceType as Kind;
    let instance = instance()?;
    let _alone = lock(&OPEN);
    // SAFETY: the instance is alive.
    let ids = unsafe { instance.enumerate_physical_devices() }.map_err(|status| match status {
        vk::Result::ERROR_INITIALIZATION_FAILED => {
            Error::NoDevice("no Vulkan driver has found a device".into())
        }
        _ => explain("list its devices")(status),
    })?;
    let mut all = Vec::from_iter(ids.into_iter().map(|id| Hardware::of(instance, id)));
    all.sort_by_key(|it| (it.kind == Kind::CPU, it.kind != Kind::DISCRETE_GPU));
    Ok(all)
}

impl Hardware {
    fn of(instance: &Instance, id: vk::PhysicalDevice) -> Hardware {
        let (mut has_11, mut has_12): (
            vk::PhysicalDeviceVulkan11Features<'_>,
            vk::PhysicalDeviceVulkan12Features<'_>,
        ) = Default::default();
        let (mut is_11, mut is_12): (
            vk::PhysicalDeviceVulkan11Properties<'_>,
            vk::PhysicalDeviceVulkan12Properties<'_>,
        ) = Default::default();
        // SAFETY: the device is the instance's, and is asked about 1.2 only if it has that.
        let (properties, has, memory, families) = unsafe {
            let properties = instance.get_physical_device_properties(id);
            if properties.api_version >= vk::API_VERSION_1_2 {
                instance.get_physical_device_features2(
                    id,
                    &mut vk::PhysicalDeviceFeatures2::default()
                        .push_next(&mut has_11)
                        .push_next(&mut has_12),
                );
                instance.get_physical_device_properties2(
                    id,
                    &mut vk::PhysicalDeviceProperties2::default()
                        .push_next(&mut is_11)
                        .push_next(&mut is_12),
                );
            }
            let families = instance.get_physical_device_queue_family_properties(id);
            (
                properties,
                instance.get_physical_device_features(id),
                instance.get_physical_device_memory_properties(id),
                families,
            )
        };
        // A long kernel on a queue that also draws would hold up the display.
        let computing = (0..families.len())
            .filter(|&it| families[it].queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family =
            computing.min_by_key(|&it| families[it].queue_flags.contains(vk::QueueFlags::GRAPHICS));
        let needed = [
            ((properties.api_version >= vk::API_VERSION_1_2).into(), "Vulkan 1.2"),
            (family.is_some().into(), "a queue that computes"),
            (has_12.buffer_device_address, "buffer addresses"),
            (has_12.vulkan_memory_model, "Vulkan's memory model"),
            (has_12.timeline_semaphore, "timeline semaphores"),
            (
                has.shader_int64 & has.shader_int16 & has_12.shader_int8,
                "integers of 8, 16 and 64 bits",
            ),
            (
                has_12.storage_buffer8_bit_access & has_11.storage_buffer16_bit_access,
                "loads of 8 and 16 bits",
            ),
            (
                is_12.shader_signed_zero_inf_nan_preserve_float32
                    & is_12.shader_rounding_mode_rte_float32,
                "IEEE's floats",
            ),
        ];
        let lack = needed
            .into_iter()
            .find(|(is_there, _)| *is_there == vk::FALSE)
            .map(|(_, what)| format!("lacks {what}"));
        let text = |text: std::result::Result<&std::ffi::CStr, _>| {
            text.unwrap_or_default().to_string_lossy().into_owned()
        };
        let driver = text(is_12.driver_info_as_c_str());
        let release = driver
            .strip_prefix("Mesa ")
            .and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        let is_lavapipe = is_12.driver_id == vk::DriverId::MESA_LLVMPIPE;
        let cuts_loops = is_lavapipe && release.is_none_or(|release| release < 25);
        let doubles = has.shader_float64
            & is_12.shader_signed_zero_inf_nan_preserve_float64
            & is_12.shader_rounding_mode_rte_float64;
        let features = [
            doubles,
            has_12.shader_buffer_int64_atomics,
            has_12.shader_shared_int64_atomics,
            is_12.shader_denorm_preserve_float32,
            is_12.shader_denorm_preserve_float64,
        ];
        let numbers = [properties.vendor_id, properties.device_id, properties.driver_version]
            .map(u32::to_le_bytes);
        Hardware {
            id,
            features: FEATURES.into_iter().zip(features).filter(|it| it.1 != vk::FALSE).map(|it| it.0.0).collect(),
            compiler: [numbers.as_flattened(), &properties.pipeline_cache_uuid].concat(),
            queues: family.map_or(0, |family| families[family].queue_count),
            name: text(properties.device_name_as_c_str()),
            kind: properties.device_type,
            limits: properties.limits,
            memory,
            largest_allocation: is_11.max_memory_allocation_size,
            family: family.unwrap_or(0) as u32,
            clock_bits: family.map_or(0, |family| families[family].timestamp_valid_bits),
            obstacle: lack.or(cuts_loops.then(|| format!("has the lavapipe of {driver}, which ends long loops early; use Mesa 25 or later"))),
            driver,
            is_lavapipe,
            vendor: properties.vendor_id,
        }
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    /// NVIDIA's GPUs cannot flush doubles, so they keep subnormal ones whether or not the driver offers that.
    fn gives(&self, feature: &str) -> bool {
        self.has(feature) || feature == "denormals64" && self.vendor == 0x10de
    }

    /// Software doubles make up for the device's.
    pub(super) fn lacks(&self) -> Vec<&'static str> {
        let matters = |name| name != "f64" && (name != "denormals64" || self.has("f64"));
        FEATURES
            .into_iter()
            .filter(|it| matters(it.0) && !self.gives(it.0))
            .map(|it| it.1)
            .collect()
    }

    /// What the code needs, and the device lacks.
    pub(super) fn lack_for(&self, code: &VulkanCode, may_flush: bool) -> Option<&'static str> {
        let mut needed = FEATURES[..if may_flush { 3 } else { 5 }]
            .iter()
            .filter(|it| code.features.iter().any(|name| name == it.0));
        // Lavapipe would silently leave out the innermost.
        let is_too_deep = self.is_lavapipe && code.features.iter().any(|it| it == "deep");
        let lack = needed.find(|it| !self.gives(it.0)).map(|it| it.1);
        lack.or(is_too_deep.then_some("branches and loops that nest more than 80 deep"))
    }

    /// The bytes of private memory for an item. No device states a limit, and each fails in its own way: lavapipe
    /// crashes on an array of 65,536 words.
    pub(super) fn most_private(&self) -> u64 {
        if self.is_gpu() { 128 << 10 } else { 255 << 10 }
    }

    pub(super) fn full_name(&self) -> String {
        format!("vulkan:{}", self.name)
    }

    pub(super) fn description(&self) -> String {
        let flushes = if self.has("denormals") { "" } else { ", may flush subnormals" };
        format!("{}{flushes}", self.driver)
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.full_name(), self.description())
    }
}
