//! A context with one device, and its queues, each of which runs commands in order.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use cl3::command_queue::{self, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES};
use cl3::types::{cl_command_queue, cl_context, cl_event};
use cl3::{context, memory};

use super::ALIGNMENT;
use super::hardware::Hardware;
use super::status::Explain;
use crate::Result;
use crate::drivers::lock;

pub(super) struct Context {
    pub(super) hardware: Hardware,
    pub(super) context: cl_context,
    pub(super) allocations: Mutex<Allocations>,
}

/// The memory that a kernel may find the address of, and the queues on which it may run.
#[derive(Default)]
pub(super) struct Allocations {
    pub(super) own: BTreeSet<u64>,
    pub(super) foreign: Vec<u64>,
    pub(super) queues: Vec<cl_command_queue>,
}

pub(super) struct Queue {
    pub(super) shared: Arc<Context>,
    pub(super) queue: cl_command_queue,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: all of OpenCL's calls are thread-safe, but for those on a kernel, which has a lock.
unsafe impl Sync for Context {}
// SAFETY: as above.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

/// Lets go of a command's event. Nothing waits for single commands.
pub(super) fn enqueued(event: std::result::Result<cl_event, i32>, action: &str) -> Result<()> {
    // SAFETY: the event is new, and this is the only handle to it.
    event.and_then(|event| unsafe { cl3::event::release_event(event) }).explain(action)
}

impl Context {
    pub(super) fn open(hardware: Hardware) -> Result<Arc<Context>> {
        let properties = [context::CL_CONTEXT_PLATFORM, hardware.platform_id as isize, 0];
        let context =
            context::create_context(&[hardware.id], properties.as_ptr(), None, null_mut());
        let context = context.explain("create a context")?;
        Ok(Arc::new(Context { hardware, context, allocations: Mutex::default() }))
    }

    pub(super) fn allocate(&self, size: usize) -> Option<u64> {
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
        lock(&self.allocations).own.insert(address);
        Some(address)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every queue has finished, so nothing holds the handle or what is still allocated. There is
        // nobody to tell of a failure.
        unsafe {
            for &address in &lock(&self.allocations).own {
                _ = memory::svm_free(self.context, address as *mut c_void);
            }
            _ = context::release_context(self.context);
        }
    }
}

impl Queue {
    pub(super) fn open(shared: Arc<Context>) -> Result<Arc<Queue>> {
        let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0];
        let (context, device) = (shared.context, shared.hardware.id);
        // SAFETY: the device is the context's, and the list ends in 0.
        let queue = unsafe {
            command_queue::create_command_queue_with_properties(
                context,
                device,
                properties.as_ptr(),
            )
        };
        let queue = queue.explain("create a queue")?;
        lock(&shared.allocations).queues.push(queue);
        Ok(Arc::new(Queue { shared, queue }))
    }

    pub(super) fn finish(&self) -> Result<()> {
        command_queue::finish(self.queue).explain("finish the queued work")
    }
}

impl Deref for Queue {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.shared
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.finish();
        lock(&self.allocations).queues.retain(|&other| other != self.queue);
        // SAFETY: nothing else holds the handle.
        _ = unsafe { command_queue::release_command_queue(self.queue) };
    }
}
