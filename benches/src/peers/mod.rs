//! Launches the twins in `peers`: `kernels.c` or `kernels.comp` through a driver's own API, and `kernels.ispc`.

mod cuda;
pub mod emulated;
pub mod ispc;
pub mod nvrtc;
mod opencl;
mod vulkan;

use crate::Result;

const SOURCE: &str = include_str!("../../peers/kernels.c");

/// A kernel takes its buffers, then `n`.
#[derive(Clone, Copy)]
pub struct Launch {
    pub kernel: &'static str,
    /// Counted through the inputs and then the outputs.
    pub buffers: &'static [usize],
    pub n: usize,
    pub items: [usize; 2],
    /// If none, the driver or the usual practice chooses.
    pub group: Option<[usize; 2]>,
}

impl Launch {
    /// The size of a group, as is usual there.
    fn group_on_gpus(&self) -> [usize; 2] {
        self.group.unwrap_or(if self.items[1] == 1 { [256, 1] } else { [32, 8] })
    }

    /// How many such groups there are.
    fn groups(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.items[axis].div_ceil(self.group_on_gpus()[axis]))
    }
}

pub trait Peer {
    fn has(&self, _kernel: &str) -> bool {
        true
    }

    fn prepare(&self, buffers: &[&[u32]], launches: Vec<Launch>) -> Result<Box<dyn Prepared + '_>>;
}

pub trait Prepared {
    /// Makes the launches and waits for them.
    fn run(&self) -> Result;
    fn read(&self, buffer: usize, words: usize) -> Result<Vec<u32>>;
}

/// The peer of the device that `WARPWAY_DEVICE` would call `name`, if it has one.
pub fn open(name: &str) -> Result<Option<Box<dyn Peer>>> {
    Ok(match name {
        "opencl" => Some(Box::new(opencl::OpenCl::open()?)),
        "cuda" => Some(Box::new(cuda::Cuda::open()?)),
        "vulkan" => Some(Box::new(plain_vulkan::Host::open(false)?)),
        _ => None,
    })
}
