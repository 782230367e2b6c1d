//! GLSL on the loader's first device, from the modules that `cargo xtask` has had glslang put beside this program.

use bytemuck::{cast_slice, cast_slice_mut};
use plain_vulkan::{Buffer, Dispatch, Host};

use super::{Launch, Peer, Prepared};
use crate::Result;

struct Ready<'a> {
    host: &'a Host,
    buffers: Vec<Buffer>,
    dispatches: Vec<Dispatch>,
}

impl Peer for Host {
    fn has(&self, kernel: &str) -> bool {
        include_str!("../../peers/kernels.comp")
            .lines()
            .any(|line| line.ends_with(&format!(" KERNEL_{kernel}")))
    }

    fn prepare(
        &self,
        contents: &[&[u32]],
        launches: Vec<Launch>,
    ) -> Result<Box<dyn Prepared + '_>> {
        let buffers =
            contents.iter().map(|words| self.upload(cast_slice(words))).collect::<Result<_>>()?;
        let mut ready = Ready { host: self, buffers, dispatches: Vec::new() };
        for launch @ Launch { kernel, buffers, n, .. } in launches {
            let path = std::env::current_exe()?.with_file_name(format!("{kernel}.spv"));
            let module = std::fs::read(&path).map_err(|it| format!("{}: {it}", path.display()))?;
            let group = launch.group_on_gpus();
            // SAFETY: glslang has written the module.
            let pipeline =
                unsafe { self.pipeline(&module, &[(0, group[0] as u32), (1, group[1] as u32)]) }?;
            let bound = Vec::from_iter(buffers.iter().map(|&at| ready.buffers[at]));
            let groups = launch.groups().map(|it| it as u32);
            ready.dispatches.push(Host::prepare(
                self,
                pipeline,
                &bound,
                &(n as i32).to_ne_bytes(),
                groups,
            )?);
        }
        Ok(Box::new(ready))
    }
}

impl Prepared for Ready<'_> {
    fn run(&self) -> Result {
        // SAFETY: the kernels stay within their buffers.
        unsafe { self.host.run(&self.dispatches) }
    }

    fn read(&self, buffer: usize, words: usize) -> Result<Vec<u32>> {
        let mut found = vec![0u32; words];
        // SAFETY: the buffer was made with so many words.
        unsafe { self.host.exchange(self.buffers[buffer], 0, cast_slice_mut(&mut found), true) }
            .map(|()| found)
    }
}

impl Drop for Ready<'_> {
    fn drop(&mut self) {
        // SAFETY: each was made once, and every launch has ended.
        self.buffers.iter().for_each(|&buffer| unsafe { self.host.free(buffer) });
    }
}
