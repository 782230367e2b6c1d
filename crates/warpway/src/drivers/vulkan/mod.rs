//! Devices with Vulkan 1.2 and buffer addresses, through the system's loader.

mod context;
mod copies;
mod exit;
mod hardware;
mod kernel;
mod memory;
mod probe;
mod shader;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use context::Context;
use hardware::Hardware;
use stream::Stream;
use warpway_image::{Build, Code, Image, VulkanCode};

use super::choice::{Candidate, Found, PassedOver, add_target};
use super::{Driver, Executable, PINNED_ALIGN, pointer};
use crate::{Error, Result};

fn explain(action: &str) -> impl Fn(vk::Result) -> Error {
    move |status| {
        let hint = match status {
            vk::Result::ERROR_DEVICE_LOST => {
                "; the system may end a kernel that runs for seconds, so launch less at once, or set WARPWAY_DEVICE=cpu"
            }
            _ => "",
        };
        Error::Driver(format!("Vulkan cannot {action}: {status} ({status:?}){hint}"))
    }
}

pub(super) fn open(wanted: Option<&str>) -> Result<Arc<dyn Driver>> {
    let (all, part) = (hardware::all()?, wanted.unwrap_or_default());
    // A model's number is longer, and is a part of its name.
    let matching = match part.parse::<usize>().ok().filter(|_| part.len() == 1) {
        Some(number) => Vec::from_iter(all.get(number)),
        None => Vec::from_iter(
            all.iter().filter(|it| it.name.to_lowercase().contains(&part.to_lowercase())),
        ),
    };
    match (matching.iter().find(|it| it.obstacle.is_none()), matching.first()) {
        (Some(usable), _) => usable.open(),
        (_, Some(it)) => Err(Error::NoDevice(format!(
            "the Vulkan device {} {}",
            it.name,
            it.obstacle.as_deref().unwrap_or_default()
        ))),
        _ => {
            let names = Vec::from_iter(all.iter().map(|it| it.name.as_str()));
            Err(Error::NoDevice(format!(
                "no Vulkan device has `{part}` in its name; there are: {}",
                names.join(", ")
            )))
        }
    }
}

pub(super) fn list() -> Result<Vec<Found>> {
    let find = |device: Hardware| match device.obstacle.clone() {
        None => Some(Ok(Box::new(device) as _)),
        Some(why) => device.is_gpu().then(|| Err(PassedOver::new(device, format!("it {why}")))),
    };
    Ok(hardware::all()?.into_iter().filter_map(find).collect())
}

impl Hardware {
    /// Software doubles are for a device that has none, and for a GPU whose own would be all that flushes.
    fn best_build<'a>(&self, image: &'a Image) -> Option<(usize, &'a VulkanCode)> {
        let all = image.builds.iter().enumerate().filter_map(|(index, build)| match &build.code {
            Code::Vulkan(code) => Some((index, code)),
            _ => None,
        });
        let lacks = |code, may_flush| self.lack_for(code, may_flush).is_some();
        let rank = |&(index, code): &(usize, _)| match lacks(code, true) {
            // The last needs least, so an error about it names only what nothing makes up for.
            true => (2, usize::MAX - index),
            false => (u8::from(self.is_gpu() && lacks(code, false)), index),
        };
        all.min_by_key(rank)
    }
}

impl Candidate for Hardware {
    fn is_gpu(&self) -> bool {
        self.kind != vk::PhysicalDeviceType::CPU
    }

    fn vendor(&self) -> Option<u32> {
        Some(self.vendor)
    }

    fn obstacle(&self, image: &Image) -> Option<String> {
        let Some((index, code)) = self.best_build(image) else {
            return Some(format!("the program has no code for it; {}", add_target("vulkan")));
        };
        let (limits, shape) = (&self.limits, &image.builds[index].needs.group_shape);
        let is_too_large = shape.iter().product::<u64>()
            > limits.max_compute_work_group_invocations.into()
            || shape
                .iter()
                .zip(limits.max_compute_work_group_size)
                .any(|(&size, most)| size > most.into());
        let sizes = [
            (code.shared > limits.max_compute_shared_memory_size.into(), "more shared memory"),
            (is_too_large, "larger groups"),
            (code.frames > self.most_private(), "more private memory"),
        ];
        let lack =
            self.lack_for(code, false).or(sizes.into_iter().find(|it| it.0).map(|it| it.1))?;
        Some(format!("`{}` needs {lack}, which it lacks", image.name))
    }

    fn open(&self) -> Result<Arc<dyn Driver>> {
        Vulkan::open(Context::open(self)?)
    }
}

struct Vulkan(Arc<Stream>);

impl Vulkan {
    fn open(context: Arc<Context>) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(Vulkan(Arc::new(Stream::open(context)?))))
    }
}

/// A point in a stream: a query for the time, and the number of the batch that it ends.
struct Point(Arc<Stream>, vk::QueryPool, u64);

impl Point {
    fn of<'a>(handle: u64) -> &'a Point {
        // SAFETY: a handle comes from `record`, and is not used after `forget`.
        unsafe { &*pointer(handle).cast() }
    }
}

impl Driver for Vulkan {
    fn name(&self) -> String {
        self.0.context.hardware.full_name()
    }

    fn description(&self) -> String {
        self.0.context.hardware.description()
    }

    fn target(&self) -> String {
        "vulkan".into()
    }

    fn lacks(&self) -> Vec<&'static str> {
        self.0.context.hardware.lacks()
    }

    fn default_stack_size(&self) -> usize {
        VulkanCode::STACK as usize
    }

    fn most_idle(&self) -> usize {
        let hardware = &self.0.context.hardware;
        let heaps = hardware.memory.memory_heaps_as_slice().iter();
        let own = heaps
            .filter(|it| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
            .map(|it| it.size)
            .max();
        own.filter(|_| hardware.kind == vk::PhysicalDeviceType::DISCRETE_GPU)
            .map_or(512 << 20, |size| size as usize / 2)
    }

    fn is_cpu(&self) -> bool {
        false
    }

    fn is_queued(&self) -> bool {
        true
    }

    fn sibling(&self) -> Result<Arc<dyn Driver>> {
        Vulkan::open(self.0.context.clone())
    }

    fn allocate(&self, size: usize, _: bool) -> Result<Option<u64>> {
        Ok(self.0.context.allocate(size, false)?.map(|allocation| allocation.address))
    }

    fn alignment(&self) -> usize {
        // No more is promised of a buffer's address.
        8
    }

    unsafe fn free(&self, address: u64, _: usize) {
        self.0.context.free(address, false);
    }

    fn allocate_pinned(&self, size: usize) -> Result<Option<u64>> {
        let made = self.0.context.allocate(size.saturating_add(PINNED_ALIGN), true)?;
        Ok(made.map(|allocation| allocation.mapped.next_multiple_of(PINNED_ALIGN as u64)))
    }

    unsafe fn free_pinned(&self, address: u64, _: usize) {
        self.0.context.free(address, true);
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.exchange(to, from.expose_provenance() as u64, size, false) }
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.exchange(from, to.expose_provenance() as u64, size, true) }
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.copy(self.0.find(from)?, self.0.find(to)?, size) }.map(drop)
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.zero(address, size) }
    }

    fn record(&self) -> Result<u64> {
        let (context, info) = (
            &self.0.context,
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1),
        );
        // SAFETY: the query is new, and is reset before it is written.
        unsafe {
            let pool =
                context.device.create_query_pool(&info, None).map_err(explain("mark the queue"))?;
            let added = self.0.add(|device, batch| {
                if context.hardware.clock_bits > 0 {
                    device.cmd_reset_query_pool(batch.commands, pool, 0, 1);
                    device.cmd_write_timestamp(
                        batch.commands,
                        vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                        pool,
                        0,
                    );
                }
                Ok(())
            });
            let number = added.inspect_err(|_| context.device.destroy_query_pool(pool, None))?;
            self.0.flush().inspect_err(|_| self.0.destroy_after(number, pool))?;
            Ok(Box::into_raw(Box::new(Point(self.0.clone(), pool, number))).expose_provenance()
                as u64)
        }
    }

    fn wait_for(&self, point: u64) -> Result<()> {
        self.0.follow(&Point::of(point).0, Point::of(point).2)
    }

    fn wait_until(&self, point: u64) -> Result<()> {
        self.0.wait(Point::of(point).2)
    }

    fn elapsed(&self, first: u64, last: u64) -> Result<Duration> {
        let context = &self.0.context;
        if context.hardware.clock_bits == 0 {
            return Err(Error::Limit(format!("{} has no clock", context.hardware.name)));
        }
        let ticks = |point| {
            let mut ticks = [0u64];
            // SAFETY: the point has been reached.
            let read = unsafe {
                context.device.get_query_pool_results(
                    Point::of(point).1,
                    0,
                    &mut ticks,
                    vk::QueryResultFlags::TYPE_64,
                )
            };
            read.map(|()| ticks[0]).map_err(explain("read the device's clock"))
        };
        let period = f64::from(context.hardware.limits.timestamp_period);
        // The clock wraps round, on some GPUs within an hour.
        let unused = 64 - context.hardware.clock_bits;
        let count = ((ticks(last)?.wrapping_sub(ticks(first)?) << unused) as i64 >> unused).max(0);
        Ok(Duration::from_nanos((count as f64 * period) as u64))
    }

    fn forget(&self, point: u64) {
        // SAFETY: `record` has made the box, and this is the last use of its handle.
        let Point(_, pool, number) = *unsafe { Box::from_raw(pointer(point).cast()) };
        self.0.destroy_after(number, pool);
    }

    fn synchronize(&self) -> Result<()> {
        self.0.wait(u64::MAX)
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        Some(self.0.context.hardware.best_build(image)?.0)
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let Code::Vulkan(code) = &build.code else { unreachable!("`best_build` chose it") };
        Ok(Box::new(kernel::Kernel::load(&self.0, code, &build.needs)?))
    }
}
