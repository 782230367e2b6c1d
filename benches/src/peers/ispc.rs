//! ISPC, from a library that `cargo xtask bench` has built. Its buffers are those of the device `cpu`, so that both
//! sides have the same kind of memory.

use std::path::Path;

use libloading::Library;
use warpway::{Buffer, Device};

use super::{Launch, Peer, Prepared};
use crate::Result;

/// Takes the addresses of its buffers, and `n`.
type Kernel = unsafe extern "C" fn(*const u64, i32);

pub struct Ispc(Library, Device);

struct Ready {
    buffers: Vec<Buffer<u32>>,
    launches: Vec<(Kernel, Vec<u64>, i32)>,
}

impl Ispc {
    pub fn open(library: &Path) -> Result<Ispc> {
        // SAFETY: it is ours, and has no constructors but OpenMP's.
        Ok(Ispc(unsafe { Library::new(library) }?, Device::open_named("cpu")?))
    }
}

impl Drop for Ispc {
    fn drop(&mut self) {
        // OpenMP's threads still run its code.
        std::mem::forget(std::mem::replace(
            &mut self.0,
            libloading::os::unix::Library::this().into(),
        ));
    }
}

impl Peer for Ispc {
    fn prepare(
        &self,
        contents: &[&[u32]],
        launches: Vec<Launch>,
    ) -> Result<Box<dyn Prepared + '_>> {
        let buffers: Vec<_> =
            contents.iter().map(|words| Ok(self.1.upload(words)?)).collect::<Result<_>>()?;
        let find = |launch: Launch| {
            let addresses = launch.buffers.iter().map(|&at| buffers[at].device_ptr()).collect();
            // SAFETY: every kernel has this type, and the library is never unloaded.
            Ok((
                *unsafe { self.0.get::<Kernel>(format!("ispc_{}", launch.kernel)) }?,
                addresses,
                launch.n as i32,
            ))
        };
        let launches = launches.into_iter().map(find).collect::<Result<_>>()?;
        Ok(Box::new(Ready { buffers, launches }))
    }
}

impl Prepared for Ready {
    fn run(&self) -> Result {
        // SAFETY: these are the kernel's arguments, and it stays within its buffers.
        self.launches
            .iter()
            .for_each(|(kernel, addresses, n)| unsafe { kernel(addresses.as_ptr(), *n) });
        Ok(())
    }

    fn read(&self, buffer: usize, _: usize) -> Result<Vec<u32>> {
        Ok(self.buffers[buffer].to_vec()?)
    }
}
