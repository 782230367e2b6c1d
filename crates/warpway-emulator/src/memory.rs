//! The separate memories, and the check of every access.

use std::collections::{BTreeSet, VecDeque};

use crate::address::{self, MEMORY, MISCAST, REGION, SHARED_VARIABLE, STACKS, Space};
use crate::{Family, Misuse, UNDEFINED};

/// Until there are this many regions, a freed one's address is not used again.
const QUARANTINE: usize = 1 << 14;

/// A device's global and constant memory.
pub struct Gpu {
    pub(crate) family: Family,
    pub(crate) regions: Vec<Region>,
    freed: VecDeque<usize>,
    /// The regions that a kernel may write however it has them bound.
    pub(crate) indirect: BTreeSet<usize>,
}

pub(crate) struct Region {
    /// Empty once freed.
    pub(crate) bytes: Vec<u8>,
    pub(crate) space: Space,
    pub(crate) writable: bool,
}

impl Gpu {
    /// A device with nothing allocated.
    pub fn new(family: Family) -> Gpu {
        // What runs off the start of the first buffer lands here, not among the stacks.
        let guard = Region { bytes: Vec::new(), space: Space::Global, writable: true };
        Gpu { family, regions: vec![guard], freed: VecDeque::new(), indirect: BTreeSet::new() }
    }

    /// The address of `size` zeroed bytes, unless that is 4 GiB or more.
    pub fn allocate(&mut self, size: usize) -> Option<u64> {
        let fits = (size as u64) < REGION;
        fits.then(|| {
            self.add(Region { bytes: vec![0; size], space: Space::Global, writable: true })
        })
    }

    pub(crate) fn add(&mut self, region: Region) -> u64 {
        let full = self.regions.len() >= QUARANTINE;
        let index = self.freed.pop_front_if(|_| full).unwrap_or(self.regions.len());
        match self.regions.get_mut(index) {
            Some(old) => *old = region,
            None => self.regions.push(region),
        }
        (MEMORY + index as u64) * REGION
    }

    /// Says that kernels write to an allocation through pointers in memory, as Metal's `useResource` does.
    pub fn write_indirectly(&mut self, address: u64) {
        self.indirect.insert((address / REGION - MEMORY) as usize);
    }

    /// Frees what [`Gpu::allocate`] returned.
    pub fn free(&mut self, address: u64) {
        let index = (address / REGION - MEMORY) as usize;
        self.regions[index].bytes = Vec::new();
        self.indirect.remove(&index);
        self.freed.push_back(index);
    }

    /// Memory as the host sees it, if the range lies within one allocation or variable.
    pub fn bytes(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        let region = self.regions.get_mut((address / REGION).checked_sub(MEMORY)? as usize)?;
        within(&mut region.bytes, address % REGION, size)
    }
}

#[inline]
fn within(bytes: &mut [u8], offset: u64, size: usize) -> Option<&mut [u8]> {
    bytes.get_mut(offset as usize..)?.get_mut(..size)
}

/// An item's private memory.
#[derive(Default)]
pub(crate) struct Stack {
    bytes: Vec<u8>,
    /// The start and end of each live slot, in order.
    slots: Vec<(u64, u64)>,
    pub(crate) top: u64,
}

impl Stack {
    /// Adds a slot, and leaves a gap after it that catches an overrun.
    pub(crate) fn push(&mut self, size: u64, align: u64, limit: u64) -> Result<u64, Misuse> {
        let start = self.top.next_multiple_of(align);
        let end = start.saturating_add(size);
        if end >= limit {
            return Err(format!("ran past the {limit} bytes of its stack"));
        }
        if self.bytes.len() < end as usize {
            self.bytes.resize(end as usize, 0);
        }
        self.bytes[start as usize..end as usize].fill(UNDEFINED);
        self.slots.push((start, end));
        self.top = end + 1;
        Ok(start)
    }

    pub(crate) fn restore(&mut self, top: u64) {
        self.slots.truncate(self.slots.partition_point(|slot| slot.0 < top));
        self.top = top;
    }
}

/// All memory, as one item sees it.
pub(crate) struct View<'a> {
    pub(crate) gpu: &'a mut Gpu,
    pub(crate) shared: &'a mut [Vec<u8>],
    pub(crate) stack: &'a mut Stack,
    pub(crate) fences: &'a mut Fences,
    pub(crate) item: u32,
}

/// AMD's barrier orders no memory by itself, and Metal's only what its flags name.
#[derive(Default)]
pub(crate) struct Fences {
    /// The item has written shared memory since its last release.
    pub(crate) unreleased: bool,
    /// It has passed a barrier since its last acquire.
    pub(crate) unacquired: bool,
}

impl View<'_> {
    /// The bytes of an access, or what is wrong with it.
    #[inline]
    pub(crate) fn access(
        &mut self,
        space: Space,
        address: u64,
        size: usize,
        writes: bool,
    ) -> Result<&mut [u8], Misuse> {
        let (region, offset) = (address / REGION, address % REGION);
        let (actual, is_metal) = (address::space_of(address), self.gpu.family == Family::Metal);
        let claimed = match space {
            Space::Shared | Space::Private if is_metal && space == actual => Space::Generic,
            _ => space,
        };
        let found = match (claimed, actual) {
            (Space::Shared | Space::Private, _) if is_metal => Err(elsewhere(actual)),
            (Space::Shared, _) => self.in_shared(address, size, writes),
            (Space::Private, _) => self.in_stack(address, size),
            (Space::Generic, Space::Shared) => self.in_shared(offset, size, writes),
            (Space::Generic, Space::Private) if region == STACKS + u64::from(self.item) => {
                self.in_stack(offset, size)
            }
            (Space::Generic, Space::Private) => Err("which is on another item's stack"),
            (_, Space::Global) => self.in_memory(space, address, size, writes),
            _ => Err(elsewhere(actual)),
        };
        found.map_err(|why| describe(space, address, size, writes, why))
    }

    #[inline]
    fn in_memory(&mut self, space: Space, address: u64, size: usize, writes: bool) -> Found<'_> {
        let is_apart = self.gpu.family != Family::Gcn;
        let region = self.gpu.regions.get_mut((address / REGION - MEMORY) as usize);
        let region = region.ok_or("which is in no memory")?;
        // AMD's constant memory is global memory that is not written; the others' is apart.
        if is_apart && space != Space::Generic && space != region.space {
            return Err("which is in another kind of memory");
        }
        if writes && (!region.writable || space == Space::Constant) {
            return Err("which is read-only");
        }
        within(&mut region.bytes, address % REGION, size)
            .ok_or("which is outside every live buffer and variable")
    }

    fn in_shared(&mut self, offset: u64, size: usize, writes: bool) -> Found<'_> {
        check_cast(offset)?;
        if self.fences.unacquired {
            return Err("after a barrier that no acquire fence follows");
        }
        self.fences.unreleased |= writes;
        let variable = self.shared.get_mut((offset / SHARED_VARIABLE) as usize);
        variable
            .and_then(|bytes| within(bytes, offset % SHARED_VARIABLE, size))
            .ok_or("which is outside every shared variable")
    }

    fn in_stack(&mut self, offset: u64, size: usize) -> Found<'_> {
        check_cast(offset)?;
        let Stack { bytes, slots, .. } = &mut *self.stack;
        slots[..slots.partition_point(|slot| slot.0 <= offset)]
            .last()
            .and_then(|slot| within(&mut bytes[..slot.1 as usize], offset, size))
            .ok_or("which is outside every live stack slot")
    }
}

type Found<'a> = Result<&'a mut [u8], &'static str>;

fn elsewhere(actual: Space) -> &'static str {
    match actual {
        Space::Shared => "which is in shared memory",
        Space::Private => "which is in private memory",
        Space::Generic => "which is in no memory",
        Space::Global | Space::Constant => "which is in another kind of memory",
    }
}

fn check_cast(offset: u64) -> Result<(), &'static str> {
    match offset {
        MISCAST..0xffff_0000 => Err("which was cast from another address space"),
        _ => Ok(()),
    }
}

#[cold]
fn describe(space: Space, address: u64, size: usize, writes: bool, why: &str) -> Misuse {
    let (verb, space) =
        (if writes { "wrote" } else { "read" }, format!("{space:?}").to_lowercase());
    format!("{verb} {size} bytes at the {space} address {address:#x}, {why}")
}
