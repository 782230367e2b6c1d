//! The CPU as a device: host memory, and vectorised kernels on all cores.

mod code;
mod imports;
mod memory;
mod threads;

use std::alloc::{self, Layout};
use std::ptr::with_exposed_provenance;
use std::sync::Arc;

use warpway_device::abi::{CpuLaunch, slot};
use warpway_image::{Build, Code, CpuCode, CpuLevel, Host, Image, Needs};
use warpway_system::{os, processor};

use super::{Driver, Executable, Launch, pointer};
use crate::{Error, Result};

/// A cache line, and the widest vector.
const ALIGN: usize = 64;
/// The most items that vector code runs side by side.
const LANES: u64 = 16;
/// From this size on memory is mapped, so that untouched pages cost nothing.
const MAPPED: usize = 256 << 10;

pub(super) struct Cpu {
    level: CpuLevel,
}

fn detected_level() -> CpuLevel {
    CpuLevel::ALL[processor::level()]
}

impl Cpu {
    pub(super) fn best() -> Cpu {
        Cpu { level: detected_level() }
    }

    /// The CPU, held to the instruction set called `level` if there is one.
    pub(super) fn open(level: Option<&str>) -> Result<Cpu> {
        let Some(name) = level else { return Ok(Cpu::best()) };
        match processor::LEVELS.iter().position(|&known| known == name) {
            Some(level) if level <= processor::level() => Ok(Cpu { level: CpuLevel::ALL[level] }),
            Some(_) => Err(Error::NoDevice(format!("this CPU has no {name}"))),
            None => Err(Error::NoDevice(format!(
                "no device is called `cpu:{name}`; try `cpu` or `cpu:{}`",
                processor::LEVELS.join("`, `cpu:")
            ))),
        }
    }

    fn level_name(&self) -> &'static str {
        processor::LEVELS[self.level as usize]
    }

    /// The variants of a build that this CPU can run.
    fn usable<'a>(&self, build: &'a Build) -> impl Iterator<Item = &'a CpuCode> {
        let variants = match &build.code {
            Code::Cpu(host, variants) if Some(*host) == Host::OWN => &variants[..],
            _ => &[],
        };
        variants.iter().filter(|code| code.level <= self.level)
    }
}

impl Driver for Cpu {
    fn name(&self) -> String {
        if self.level == detected_level() {
            "cpu".into()
        } else {
            format!("cpu:{}", self.level_name())
        }
    }

    fn description(&self) -> String {
        let model = os::processor_name().unwrap_or(processor::NAME.into());
        format!("{model}, {} threads, {}", threads::count(), self.level_name())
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

    fn threads(&self) -> usize {
        threads::count()
    }

    fn sibling(&self) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(Cpu { level: self.level }))
    }

    fn allocate(&self, size: usize, is_zeroed: bool) -> Result<Option<u64>> {
        let allocate = if is_zeroed { alloc::alloc_zeroed } else { alloc::alloc };
        Ok(match Layout::from_size_align(size, ALIGN) {
            Ok(layout) if size < MAPPED => {
                // SAFETY: the size is not 0.
                let start = unsafe { allocate(layout) };
                (!start.is_null()).then(|| start.expose_provenance() as u64)
            }
            _ => memory::map(size),
        })
    }

    fn alignment(&self) -> usize {
        ALIGN
    }

    unsafe fn free(&self, address: u64, size: usize) {
        match Layout::from_size_align(size, ALIGN) {
            // SAFETY: this undoes `allocate` for the same size, and every launch has ended.
            Ok(layout) if size < MAPPED => unsafe { alloc::dealloc(pointer(address), layout) },
            _ => memory::unmap(address),
        }
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        image.builds.iter().position(|build| self.usable(build).next().is_some())
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let best = self.usable(build).max_by_key(|code| code.level);
        let best = best.expect("`best_build` found one");
        Ok(Box::new(Kernel { code: code::Loaded::new(best)?, needs: build.needs.clone() }))
    }
}

struct Kernel {
    code: code::Loaded,
    needs: Needs,
}

impl Executable for Kernel {
    fn code(&self) -> Option<std::ops::Range<usize>> {
        Some(self.code.range())
    }

    fn preferred_group(&self, items: u64, guarded: bool, _: u64) -> u64 {
        if !guarded {
            return 256;
        }
        // A group is one vectorised loop: long, but with enough of them to share out.
        let threads = threads::count() as u64;
        match (items / (16 * threads)).min(1 << 14) {
            _ if items < LANES * threads => items.div_ceil(threads),
            share => share.max(LANES) / LANES * LANES,
        }
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let recursion =
            if self.needs.recursion { launch.state[slot::STACK_SIZE as usize] } else { 0 };
        let geometry = launch.geometry;
        let header = CpuLaunch {
            state: launch.state.as_ptr().expose_provenance() as u64,
            worker: 0,
            items: geometry.items,
            group_size: geometry.group_size,
            group_count: geometry.group_count,
        };
        let (entry, arguments) = (self.code.entry(), launch.arguments.as_ptr().expose_provenance());
        threads::share(
            geometry.groups(),
            self.needs.stack.saturating_add(recursion),
            move |worker, groups| {
                let header =
                    CpuLaunch { worker: worker.wrapping_mul(0x9e37_79b9).into(), ..header };
                processor::fetch_anew();
                // SAFETY: the arguments and state outlive `share`, and the rest is the caller's promise.
                unsafe {
                    entry(with_exposed_provenance(arguments), &header, groups.start, groups.end)
                }
            },
        )
    }
}
