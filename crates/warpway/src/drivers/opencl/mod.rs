//! OpenCL devices that take SPIR-V, through the system's loader, which is looked for at run time.
//!
//! Device memory is coarse-grained shared virtual memory, so an address means the same in every
//! kernel and may be stored.

mod hardware;
mod kernel;
mod pocl;
mod queue;
mod status;

use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;
use std::time::Duration;

use cl3::types::cl_event;
use cl3::{command_queue, event, memory};
use hardware::Hardware;
use queue::{Context, Queue, enqueued};
use status::Explain;
use warpway_image::{Build, Code, Image, SpirvCode};

use super::choice::{Candidate, Found, PassedOver, add_target};
use super::{Driver, Executable, lock};
use crate::{Error, Result};

/// The size of OpenCL's largest type, past which a runtime need not align.
const ALIGNMENT: usize = 128;

pub(super) fn open(wanted: Option<&str>) -> Result<Arc<dyn Driver>> {
    let all = hardware::all()?;
    let matching: Vec<_> =
        all.iter().filter(|it| wanted.is_none_or(|part| it.is_called(part))).collect();
    match (matching.iter().find(|it| it.lack.is_none()), matching.first()) {
        (Some(&usable), _) => usable.clone().named().open(),
        (_, Some(unusable)) => Err(Error::NoDevice(format!(
            "the OpenCL device {} lacks {}; update its driver, or use another device",
            unusable.name,
            unusable.lack.unwrap_or_default()
        ))),
        _ => {
            let names: Vec<_> =
                all.iter().map(|it| format!("{} ({})", it.name, it.platform)).collect();
            Err(Error::NoDevice(format!(
                "no OpenCL platform or device has `{}` in its name; there are: {}",
                wanted.unwrap_or_default(),
                names.join(", ")
            )))
        }
    }
}

pub(super) fn list() -> Result<Vec<Found>> {
    let find = |device: Hardware| match device.lack {
        None => Some(Ok(Box::new(device) as _)),
        Some(lack) => {
            device.is_gpu.then(|| Err(PassedOver::new(device, format!("it lacks {lack}"))))
        }
    };
    Ok(hardware::all()?.into_iter().filter_map(find).collect())
}

impl Candidate for Hardware {
    fn is_gpu(&self) -> bool {
        self.is_gpu
    }

    fn obstacle(&self, image: &Image) -> Option<String> {
        let Some((_, code)) = self.best_build(image) else {
            return Some(format!("the program has no code for it; {}", add_target("spirv")));
        };
        self.check_code(&image.name, code).err().map(|error| error.to_string())
    }

    fn open(&self) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(OpenCl(Queue::open(Context::open(self.clone())?)?)))
    }
}

impl Hardware {
    /// The first that the device can run. If there is none, the last, which needs least.
    fn best_build<'a>(&self, image: &'a Image) -> Option<(usize, &'a SpirvCode)> {
        let all = image.builds.iter().enumerate().filter_map(|(index, build)| match &build.code {
            Code::Spirv(code) => Some((index, code)),
            _ => None,
        });
        all.reduce(
            |first, next| if self.check_code(&image.name, first.1).is_ok() { first } else { next },
        )
    }
}

struct OpenCl(Arc<Queue>);

impl Driver for OpenCl {
    fn name(&self) -> String {
        format!("opencl:{}", self.0.hardware.name)
    }

    fn description(&self) -> String {
        self.0.hardware.description()
    }

    fn lacks(&self) -> Vec<&'static str> {
        self.0.hardware.lacks()
    }

    fn target(&self) -> String {
        "spirv".into()
    }

    fn default_stack_size(&self) -> usize {
        // Every item that runs at one time has this much private memory.
        16 << 10
    }

    fn is_cpu(&self) -> bool {
        false
    }

    fn is_queued(&self) -> bool {
        true
    }

    fn sibling(&self) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(OpenCl(Queue::open(self.0.shared.clone())?)))
    }

    fn native_queue(&self) -> Option<usize> {
        Some(self.0.queue.expose_provenance())
    }

    fn allocate(&self, size: usize, _: bool) -> Result<Option<u64>> {
        Ok(self.0.allocate(size))
    }

    fn alignment(&self) -> usize {
        ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        // Every launch names every allocation. The lock keeps new ones from doing so, and the waits end the others.
        let mut allocations = lock(&self.0.allocations);
        allocations.own.remove(&address);
        allocations.queues.iter().for_each(|&queue| _ = command_queue::finish(queue));
        // SAFETY: the caller allocated it, and no command is left that could use it.
        _ = unsafe { memory::svm_free(self.0.context, address as *mut c_void) };
    }

    fn most_idle(&self) -> usize {
        // The memory may be the host's.
        let largest = usize::try_from(self.0.hardware.largest_allocation).unwrap_or(usize::MAX);
        largest.min(2 << 30)
    }

    fn note_foreign(&self, address: u64, is_used: bool) {
        let foreign = &mut lock(&self.0.allocations).foreign;
        match foreign.iter().position(|&it| it == address) {
            Some(index) if !is_used => _ = foreign.swap_remove(index),
            _ => foreign.push(address),
        }
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(from.expose_provenance() as u64, to, size) }
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(from, to.expose_provenance() as u64, size) }
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        let (from, to) = (from as *const c_void, to as *mut c_void);
        // SAFETY: the caller's promise.
        let event = unsafe {
            command_queue::enqueue_svm_mem_cpy(self.0.queue, 0, to, from, size, 0, null())
        };
        enqueued(event, "copy memory")
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        static PATTERN: [u8; ALIGNMENT] = [0; ALIGNMENT];
        let unit = 1 << (address as usize | size | ALIGNMENT).trailing_zeros();
        let (start, pattern) = (address as *mut c_void, PATTERN.as_ptr().cast());
        // SAFETY: the range is the caller's promise, and the unit divides its start and its size.
        enqueued(
            unsafe {
                command_queue::enqueue_svm_mem_fill(
                    self.0.queue,
                    start,
                    pattern,
                    unit,
                    size,
                    0,
                    null(),
                )
            },
            "clear memory",
        )
    }

    fn record(&self) -> Result<u64> {
        // SAFETY: the queue is alive.
        let marker =
            unsafe { command_queue::enqueue_marker_with_wait_list(self.0.queue, 0, null()) };
        let point = marker.explain("mark the queue")? as u64;
        // Another queue may wait only for what has been flushed.
        let flushed = command_queue::flush(self.0.queue).explain("mark the queue");
        flushed.inspect_err(|_| self.forget(point)).map(|()| point)
    }

    fn wait_for(&self, point: u64) -> Result<()> {
        let events = [point as cl_event];
        // SAFETY: the event is alive, and of this context.
        let barrier = unsafe {
            command_queue::enqueue_barrier_with_wait_list(self.0.queue, 1, events.as_ptr())
        };
        enqueued(barrier, "wait for another queue")
    }

    fn wait_until(&self, point: u64) -> Result<()> {
        event::wait_for_events(&[point as cl_event]).explain("wait for an event")
    }

    fn elapsed(&self, first: u64, last: u64) -> Result<Duration> {
        let end = |point| {
            let time =
                event::get_event_profiling_info(point as cl_event, event::CL_PROFILING_COMMAND_END);
            time.map(u64::from).explain("read the device's clock")
        };
        Ok(Duration::from_nanos(end(last)?.saturating_sub(end(first)?)))
    }

    fn forget(&self, point: u64) {
        // SAFETY: this is the handle of `record`, and it is released once.
        _ = unsafe { event::release_event(point as cl_event) };
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        Some(self.0.hardware.best_build(image)?.0)
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let Code::Spirv(code) = &build.code else { unreachable!("`best_build` chose it") };
        self.0.hardware.check_code(&code.entry, code)?;
        Ok(Box::new(kernel::Kernel::load(&self.0, code, &build.needs)?))
    }

    fn synchronize(&self) -> Result<()> {
        self.0.finish()
    }
}
