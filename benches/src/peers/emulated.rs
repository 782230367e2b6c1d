//! The C kernels on an emulated GPU, which counts their sectors. `cargo xtask bench` has put their images in a folder.

use std::path::PathBuf;

use warpway::raw::{Argument, Program};
use warpway::{Buffer, Device, Grid};
use warpway_image::Image;

use super::{Launch, Peer, Prepared};
use crate::Result;

pub struct Emulated(pub Device, pub PathBuf);

struct Ready {
    buffers: Vec<Buffer<u32>>,
    launches: Vec<(Program, Launch)>,
}

impl Peer for Emulated {
    fn prepare(
        &self,
        contents: &[&[u32]],
        launches: Vec<Launch>,
    ) -> Result<Box<dyn Prepared + '_>> {
        let buffers =
            contents.iter().map(|words| Ok(self.0.upload(words)?)).collect::<Result<_>>()?;
        let load = |launch: Launch| {
            let image = Image::from_bytes(&std::fs::read(
                self.1.join(launch.kernel).with_extension("image"),
            )?)?;
            // SAFETY: the compiler has written the image.
            Ok((unsafe { Program::load(&self.0, image) }?, launch))
        };
        Ok(Box::new(Ready {
            buffers,
            launches: launches.into_iter().map(load).collect::<Result<_>>()?,
        }))
    }
}

impl Prepared for Ready {
    fn run(&self) -> Result {
        for (program, launch) in &self.launches {
            let buffers = launch.buffers.iter().map(|&at| Argument::buffer(&self.buffers[at]));
            let arguments = Vec::from_iter(buffers.chain([Argument::int(launch.n as u64, 32)]));
            // SAFETY: these are the kernel's arguments, and it stays within its buffers.
            unsafe {
                program.launch(Grid::groups(launch.groups(), launch.group_on_gpus()), &arguments)
            }?;
        }
        Ok(())
    }

    fn read(&self, buffer: usize, _: usize) -> Result<Vec<u32>> {
        Ok(self.buffers[buffer].to_vec()?)
    }
}
