//! OpenCL C, on the only device that the loader knows. The program ends soon, so only buffers are freed.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use cl3::types::{cl_command_queue, cl_context, cl_kernel, cl_mem, cl_program};
use cl3::{command_queue as queue, context, device, kernel, memory, platform, program};

use super::{Launch, Peer, Prepared};
use crate::Result;

pub struct OpenCl {
    context: cl_context,
    queue: cl_command_queue,
    program: cl_program,
}

struct Ready<'a> {
    peer: &'a OpenCl,
    buffers: Vec<cl_mem>,
    launches: Vec<(cl_kernel, Launch)>,
}

fn ok<T>(outcome: std::result::Result<T, i32>) -> Result<T> {
    outcome.map_err(|status| cl3::error_codes::error_text(status).into())
}

impl OpenCl {
    pub fn open() -> Result<OpenCl> {
        let [platform] = ok(platform::get_platform_ids())?[..] else {
            return Err("OCL_ICD_VENDORS must give exactly one OpenCL platform".into());
        };
        let devices = &ok(device::get_device_ids(platform, device::CL_DEVICE_TYPE_ALL))?[..1];
        let context = ok(context::create_context(devices, null(), None, null_mut()))?;
        // SAFETY: the device belongs to the context.
        let queue = ok(unsafe {
            queue::create_command_queue_with_properties(context, devices[0], null())
        })?;
        let program = ok(program::create_program_with_source(context, &[super::SOURCE]))?;
        let build = |options| program::build_program(program, devices, options, None, null_mut());
        ok(build(c"-cl-fp32-correctly-rounded-divide-sqrt").or_else(|_| build(c"")))?;
        Ok(OpenCl { context, queue, program })
    }
}

impl Peer for OpenCl {
    fn prepare(
        &self,
        contents: &[&[u32]],
        launches: Vec<Launch>,
    ) -> Result<Box<dyn Prepared + '_>> {
        let mut ready = Ready { peer: self, buffers: Vec::new(), launches: Vec::new() };
        for words in contents {
            let (flags, start) = (
                memory::CL_MEM_READ_WRITE | memory::CL_MEM_COPY_HOST_PTR,
                words.as_ptr().cast_mut().cast(),
            );
            // SAFETY: the driver copies these bytes, and does not write to them.
            ready.buffers.push(ok(unsafe {
                memory::create_buffer(self.context, flags, size_of_val(*words), start)
            })?);
        }
        for launch in launches {
            let (kernel, n) = (
                ok(kernel::create_kernel(self.program, &CString::new(launch.kernel)?))?,
                launch.n as i32,
            );
            let buffers = launch
                .buffers
                .iter()
                .map(|&at| (8, (&raw const ready.buffers[at]).cast::<c_void>()));
            for (index, (size, value)) in (0..).zip(buffers.chain([(4, (&raw const n).cast())])) {
                // SAFETY: each value has this size, and the driver copies it.
                ok(unsafe { kernel::set_kernel_arg(kernel, index, size, value) })?;
            }
            ready.launches.push((kernel, launch));
        }
        Ok(Box::new(ready))
    }
}

impl Prepared for Ready<'_> {
    fn run(&self) -> Result {
        for (kernel, Launch { items, group, .. }) in &self.launches {
            let group = group.as_ref().map_or(null(), |it| it.as_ptr());
            // SAFETY: the sizes have two dimensions, and the kernels stay within their buffers.
            unsafe {
                let event = queue::enqueue_nd_range_kernel(
                    self.peer.queue,
                    *kernel,
                    2,
                    null(),
                    items.as_ptr(),
                    group,
                    0,
                    null(),
                );
                ok(cl3::event::release_event(ok(event)?))?;
            }
        }
        ok(queue::finish(self.peer.queue))
    }

    fn read(&self, buffer: usize, words: usize) -> Result<Vec<u32>> {
        let mut found = vec![0u32; words];
        // SAFETY: the read blocks, and `found` has room for it.
        ok(unsafe {
            queue::enqueue_read_buffer(
                self.peer.queue,
                self.buffers[buffer],
                1,
                0,
                4 * words,
                found.as_mut_ptr().cast(),
                0,
                null(),
            )
        })?;
        Ok(found)
    }
}

impl Drop for Ready<'_> {
    fn drop(&mut self) {
        // SAFETY: each was made once, and every launch has ended.
        self.buffers.iter().for_each(|&buffer| _ = unsafe { memory::release_mem_object(buffer) });
    }
}
