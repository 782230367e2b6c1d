//! CUDA C on the first GPU, from the PTX that `cargo xtask gpu-kit` has had NVRTC put beside this
//! program. The program ends soon, so only buffers are freed.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use cudarc::driver::{result, sys};

use super::{Launch, Peer, Prepared};
use crate::Result;

pub struct Cuda(sys::CUmodule);

struct Ready {
    buffers: Vec<sys::CUdeviceptr>,
    launches: Vec<(sys::CUfunction, Launch)>,
}

impl Cuda {
    pub fn open() -> Result<Cuda> {
        let path = std::env::current_exe()?.with_file_name("peers.ptx");
        let text =
            CString::new(std::fs::read(&path).map_err(|it| format!("{}: {it}", path.display()))?)?;
        // SAFETY: this is asked first, the context is the device's own, and the text ends in a NUL.
        unsafe {
            sys::is_culib_present().then_some(()).ok_or("there is no NVIDIA driver")?;
            result::init()?;
            result::ctx::set_current(result::primary_ctx::retain(result::device::get(0)?)?)?;
            Ok(Cuda(result::module::load_data(text.as_ptr().cast())?))
        }
    }
}

impl Peer for Cuda {
    fn prepare(
        &self,
        contents: &[&[u32]],
        launches: Vec<Launch>,
    ) -> Result<Box<dyn Prepared + '_>> {
        let mut ready = Ready { buffers: Vec::new(), launches: Vec::new() };
        // SAFETY: each buffer has the size of what is copied to it, and the module stays loaded.
        unsafe {
            for words in contents {
                ready.buffers.push(result::malloc_sync(size_of_val(*words))?);
                result::memcpy_htod_sync(ready.buffers[ready.buffers.len() - 1], words)?;
            }
            for launch in launches {
                ready.launches.push((
                    result::module::get_function(self.0, CString::new(launch.kernel)?)?,
                    launch,
                ));
            }
        }
        Ok(Box::new(ready))
    }
}

impl Prepared for Ready {
    fn run(&self) -> Result {
        for (function, launch @ Launch { buffers, .. }) in &self.launches {
            let (group, n) = (launch.group_on_gpus(), launch.n as i32);
            let pointers = buffers.iter().map(|&at| (&raw const self.buffers[at]).cast::<c_void>());
            let mut arguments: Vec<_> =
                pointers.chain([(&raw const n).cast()]).map(<*const _>::cast_mut).collect();
            let [across, down] = launch.groups().map(|it| it as u32);
            let size = (group[0] as u32, group[1] as u32, 1);
            // SAFETY: these are the kernel's arguments, and it stays within its buffers.
            unsafe {
                result::launch_kernel(
                    *function,
                    (across, down, 1),
                    size,
                    0,
                    null_mut(),
                    &mut arguments,
                )?
            };
        }
        Ok(result::ctx::synchronize()?)
    }

    fn read(&self, buffer: usize, words: usize) -> Result<Vec<u32>> {
        let mut found = vec![0; words];
        // SAFETY: the buffer has this many words.
        unsafe { result::memcpy_dtoh_sync(&mut found, self.buffers[buffer])? };
        Ok(found)
    }
}

impl Drop for Ready {
    fn drop(&mut self) {
        // SAFETY: each was made once, and every launch has ended.
        self.buffers.iter().for_each(|&buffer| _ = unsafe { result::free_sync(buffer) });
    }
}
