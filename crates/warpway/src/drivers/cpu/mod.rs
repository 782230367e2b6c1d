//! The CPU as a device: host memory, and vectorised kernels on all cores.

mod code;
mod pages;
mod threads;

use std::alloc::{self, Layout};
use std::ptr::with_exposed_provenance;
use std::sync::Arc;

use warpway_device::abi::{CpuLaunch, slot};
use warpway_image::{Build, Code, CpuLevel, Image, Needs};

use super::{Driver, Executable, Launch, pointer};
use crate::{Error, Result};

/// A cache line, and the widest vector.
const ALIGN: usize = 64;
/// The most items that vector code runs side by side.
const LANES: u64 = 16;
/// From this size on memory is mapped, so that untouched pages cost nothing.
const MAPPED: usize = 256 << 10;
const LEVELS: [(&str, CpuLevel); 3] =
    [("baseline", CpuLevel::Baseline), ("avx2", CpuLevel::Avx2), ("avx512", CpuLevel::Avx512)];

pub(super) struct Cpu {
    level: CpuLevel,
}

fn detected_level() -> CpuLevel {
    macro_rules! all {
        ($($feature:tt)*) => { true $(&& std::arch::is_x86_feature_detected!($feature))* };
    }
    if !all!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt" "cmpxchg16b") {
        CpuLevel::Baseline
    } else if all!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
        CpuLevel::Avx512
    } else {
        CpuLevel::Avx2
    }
}

impl Cpu {
    pub(super) fn best() -> Cpu {
        Cpu { level: detected_level() }
    }

    /// The CPU, held to the instruction set called `level` if there is one.
    pub(super) fn open(level: Option<&str>) -> Result<Cpu> {
        let Some(name) = level else { return Ok(Cpu::best()) };
        match LEVELS.iter().find(|(known, _)| *known == name) {
            Some(&(_, level)) if level <= detected_level() => Ok(Cpu { level }),
            Some(_) => Err(Error::NoDevice(format!("this CPU has no {name}"))),
            None => Err(Error::NoDevice(format!(
                "no device is called `cpu:{name}`; try `cpu`, `cpu:baseline`, `cpu:avx2` or `cpu:avx512`"
            ))),
        }
    }

    fn level_name(&self) -> &'static str {
        LEVELS[self.level as usize].0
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
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let model = model.map_or("x86-64", |(_, model)| model);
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
        let start = match Layout::from_size_align(size, ALIGN) {
            // SAFETY: the size is not 0.
            Ok(layout) if size < MAPPED => unsafe { allocate(layout) },
            _ => pages::map_staggered(size),
        };
        Ok((!start.is_null()).then(|| start.expose_provenance() as u64))
    }

    fn alignment(&self) -> usize {
        ALIGN
    }

    unsafe fn free(&self, address: u64, size: usize) {
        // SAFETY: this undoes `allocate` for the same size, and every launch has ended.
        unsafe {
            match Layout::from_size_align(size, ALIGN) {
                Ok(layout) if size < MAPPED => alloc::dealloc(pointer(address), layout),
                _ => pages::unmap_staggered(pointer(address), size),
            }
        }
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        image.builds.iter().position(|build| {
            matches!(&build.code, Code::Cpu(all) if all.iter().any(|code| code.level <= self.level))
        })
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let Code::Cpu(variants) = &build.code else { unreachable!("`best_build` chose it") };
        let usable = variants.iter().filter(|code| code.level <= self.level);
        let best = usable.max_by_key(|code| code.level).expect("`best_build` found one");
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
                // SAFETY: the arguments and state outlive `share`, and the rest is the caller's promise.
                unsafe {
                    entry(with_exposed_provenance(arguments), &header, groups.start, groups.end)
                }
            },
        )
    }
}
