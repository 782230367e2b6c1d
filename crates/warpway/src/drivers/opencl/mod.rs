//! OpenCL devices that take SPIR-V, through the system's loader, which is looked for at run time.
//!
//! Device memory is coarse-grained shared virtual memory, so an address means the same in every
//! kernel and may be stored.

mod hardware;
mod kernel;
mod pocl;
mod status;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cl3::command_queue as queue;
use cl3::types::{cl_command_queue, cl_context, cl_event};
use cl3::{context, memory};
use hardware::Hardware;
use status::Explain;
use warpway_image::{Build, Code, Image};

use super::choice::{Candidate, Found, PassedOver, add_target};
use super::{Driver, Executable};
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
        let Some(Code::Spirv(code)) = best_build(image).map(|index| &image.builds[index].code)
        else {
            return Some(format!("the program has no code for it; {}", add_target("spirv")));
        };
        self.check_code(&image.name, code).err().map(|error| error.to_string())
    }

    fn open(&self) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(OpenCl(Queue::open(self.clone())?)))
    }
}

fn best_build(image: &Image) -> Option<usize> {
    image.builds.iter().position(|build| matches!(build.code, Code::Spirv(..)))
}

/// A context with one device, and its queue, which runs commands in order.
struct Queue {
    hardware: Hardware,
    context: cl_context,
    queue: cl_command_queue,
    /// The size of each live allocation, by its address.
    allocations: Mutex<BTreeMap<u64, usize>>,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Send for Queue {}
// SAFETY: all of OpenCL's calls are thread-safe, but for those on a kernel, which has a lock.
unsafe impl Sync for Queue {}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets go of a command's event. Nothing waits for single commands.
fn enqueued(event: std::result::Result<cl_event, i32>, action: &str) -> Result<()> {
    // SAFETY: the event is new, and this is the only handle to it.
    event.and_then(|event| unsafe { cl3::event::release_event(event) }).explain(action)
}

impl Queue {
    fn open(hardware: Hardware) -> Result<Arc<Queue>> {
        let properties = [context::CL_CONTEXT_PLATFORM, hardware.platform_id as isize, 0];
        let context =
            context::create_context(&[hardware.id], properties.as_ptr(), None, null_mut());
        let context = context.explain("create a context")?;
        let mut opened =
            Queue { hardware, context, queue: null_mut(), allocations: Mutex::default() };
        // SAFETY: the device is the context's, and null asks for the default properties.
        let queue = unsafe {
            queue::create_command_queue_with_properties(context, opened.hardware.id, null())
        };
        opened.queue = queue.explain("create a queue")?;
        Ok(Arc::new(opened))
    }

    fn finish(&self) -> Result<()> {
        queue::finish(self.queue).explain("finish the queued work")
    }

    fn allocate(&self, size: usize) -> Option<u64> {
        // Atomics on narrow values touch the whole word around them. And OpenCL takes only addresses
        // within an allocation, but that of an empty range may lie just past the end.
        let limit = usize::try_from(self.hardware.largest_allocation).unwrap_or(usize::MAX);
        let size = size.checked_next_multiple_of(8).filter(|&size| size <= limit)?;
        let size = size.saturating_add(8).min(limit);
        // SAFETY: the context is alive. The call's only way to fail is to return nothing.
        let address = unsafe {
            memory::svm_alloc(self.context, memory::CL_MEM_READ_WRITE, size, ALIGNMENT as u32)
        };
        let address = address.ok()? as u64;
        lock(&self.allocations).insert(address, size);
        Some(address)
    }

    /// # Safety
    ///
    /// Both ranges must be valid until the copy is done, and must not overlap.
    unsafe fn copy(&self, from: u64, to: u64, size: usize, blocking: bool) -> Result<()> {
        let (from, to) = (from as *const c_void, to as *mut c_void);
        // SAFETY: the caller's promise.
        enqueued(
            unsafe {
                queue::enqueue_svm_mem_cpy(self.queue, blocking.into(), to, from, size, 0, null())
            },
            "copy memory",
        )
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the handles or what is still allocated, and once the queue
        // has finished, no command does. There is nobody to tell of a failure.
        unsafe {
            if !self.queue.is_null() {
                let _ = self.finish();
                let _ = queue::release_command_queue(self.queue);
            }
            for &address in lock(&self.allocations).keys() {
                let _ = memory::svm_free(self.context, address as *mut c_void);
            }
            let _ = context::release_context(self.context);
        }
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

    fn allocate(&self, size: usize) -> Result<Option<u64>> {
        let Some(address) = self.0.allocate(size) else { return Ok(None) };
        // SAFETY: the memory is new, and has been rounded up to whole words.
        if let Err(error) = unsafe { self.zero(address, size.next_multiple_of(8)) } {
            // SAFETY: nobody else knows the address.
            unsafe { self.free(address, size) };
            return Err(error);
        }
        Ok(Some(address))
    }

    fn alignment(&self) -> usize {
        ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        // Held throughout, so that no launch names the memory between the wait and the release.
        let mut allocations = lock(&self.0.allocations);
        allocations.remove(&address);
        let _ = self.0.finish();
        // SAFETY: the caller allocated it, and no command is left that could use it.
        let _ = unsafe { memory::svm_free(self.0.context, address as *mut c_void) };
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the caller's promise, which need last only for this call.
        unsafe { self.0.copy(from as u64, to, size, true) }
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: as for `write`.
        unsafe { self.0.copy(from, to as u64, size, true) }
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        // SAFETY: the caller's promise, and `free` waits for the queue.
        unsafe { self.0.copy(from, to, size, false) }
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        static PATTERN: [u8; ALIGNMENT] = [0; ALIGNMENT];
        let unit = 1 << (address as usize | size | ALIGNMENT).trailing_zeros();
        let (start, pattern) = (address as *mut c_void, PATTERN.as_ptr().cast());
        // SAFETY: the range is the caller's promise, and the unit divides its start and its size.
        enqueued(
            unsafe {
                queue::enqueue_svm_mem_fill(self.0.queue, start, pattern, unit, size, 0, null())
            },
            "clear memory",
        )
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        best_build(image)
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let Code::Spirv(code) = &build.code else { unreachable!("`best_build` chose it") };
        self.0.hardware.check_code(&code.entry, code)?;
        Ok(Box::new(kernel::Kernel::load(&self.0, code, &build.needs)?))
    }

    fn wait(&self) -> Result<()> {
        self.0.finish()
    }
}
