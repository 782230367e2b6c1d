//! The device `host`: the host's memory, for kernels that run as the program's own code.

use std::alloc::{self, Layout};
use std::sync::Arc;

use warpway_image::{Build, Image};

use super::{Driver, Executable, pointer, processor};
use crate::Result;

/// With no more than this, the allocator can give pages that it has not touched.
const ALIGN: usize = 16;

pub(crate) struct Host;

impl Driver for Host {
    fn name(&self) -> String {
        "host".into()
    }

    fn description(&self) -> String {
        format!("the program's own code, {} threads", rayon::current_num_threads())
    }

    fn target(&self) -> String {
        "cpu".into()
    }

    fn default_stack_size(&self) -> usize {
        8 << 20
    }

    fn is_cpu(&self) -> bool {
        true
    }

    fn sibling(&self) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(Host))
    }

    fn allocate(&self, size: usize, is_zeroed: bool) -> Result<Option<u64>> {
        let layout = Layout::from_size_align(size, ALIGN).ok();
        let allocate = if is_zeroed { alloc::alloc_zeroed } else { alloc::alloc };
        // SAFETY: the size is not 0.
        let start = layout.map(|layout| unsafe { allocate(layout) });
        Ok(start.filter(|start| !start.is_null()).map(|start| start.expose_provenance() as u64))
    }

    fn alignment(&self) -> usize {
        ALIGN
    }

    unsafe fn free(&self, address: u64, size: usize) {
        // SAFETY: this undoes `allocate`, which has checked the layout, and every launch has ended.
        unsafe { alloc::dealloc(pointer(address), Layout::from_size_align_unchecked(size, ALIGN)) }
    }

    /// A stored image has no host code, but may have some for `cpu`, which works on the same memory.
    fn best_build(&self, image: &Image) -> Option<usize> {
        cfg!(has_drivers).then(|| processor().best_build(image))?
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        processor().load(build)
    }
}
