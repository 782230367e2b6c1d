//! A device's buffers, which are found again by their addresses.
//!
//! A driver may allow only 4,096 allocations, so small buffers share one, each in a slot of a *slab*.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering;

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Kind};

use super::context::Context;
use super::explain;
use crate::Result;
use crate::drivers::lock;

/// The sizes of slots are the powers of two between these.
const SLOTS: [u64; 2] = [1 << 10, 1 << 20];
const LARGEST_SLAB: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct Heaps {
    /// The device's buffers by their addresses there, and pinned ones by the host's.
    buffers: [BTreeMap<u64, Allocation>; 2],
    /// The bytes that slabs take of each of the device's heaps. Some drivers would go on into the host's memory.
    used: [u64; vk::MAX_MEMORY_HEAPS],
    slabs: HashMap<vk::DeviceMemory, Slab>,
    /// The slabs that have a free slot, by their type of memory and the size of a slot.
    roomy: HashMap<(u32, u64), Vec<vk::DeviceMemory>>,
}

struct Slab {
    class: (u32, u64),
    /// A bit for each slot, and for each that is free.
    all: u64,
    free: u64,
    mapped: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Allocation {
    pub(super) buffer: vk::Buffer,
    slot: (vk::DeviceMemory, u32),
    pub(super) size: u64,
    pub(super) address: u64,
    /// Where the host has it, or 0.
    pub(super) mapped: u64,
}

fn is_full(status: vk::Result) -> bool {
    [
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        vk::Result::ERROR_OUT_OF_HOST_MEMORY,
        vk::Result::ERROR_TOO_MANY_OBJECTS,
    ]
    .contains(&status)
}

impl Context {
    /// The types of memory to try, among those `allowed`, and whether the host is to map each.
    fn memory_types(&self, allowed: u32, is_pinned: bool) -> Vec<(u32, bool)> {
        let visible = Kind::HOST_VISIBLE | Kind::HOST_COHERENT;
        let readable = visible | Kind::HOST_CACHED;
        let wishes: &[_] = match is_pinned {
            true => &[readable, visible],
            // What does not fit in a separate GPU's memory would be far slower in the host's.
            false if self.hardware.kind == vk::PhysicalDeviceType::DISCRETE_GPU => {
                &[Kind::DEVICE_LOCAL]
            }
            false => &[Kind::DEVICE_LOCAL | readable, Kind::DEVICE_LOCAL, Kind::empty()],
        };
        // Other kinds need features of their own.
        let types = (0..).zip(self.hardware.memory.memory_types_as_slice());
        let usable = types.filter(|(index, it)| {
            allowed >> index & 1 == 1 && (Kind::DEVICE_LOCAL | readable).contains(it.property_flags)
        });
        let granting = |&wish: &Kind| {
            usable
                .clone()
                .filter(move |(_, it)| it.property_flags.contains(wish))
                .map(move |(index, _)| (index, wish.contains(visible)))
        };
        wishes.iter().flat_map(granting).collect()
    }

    /// `None` if there is no room.
    pub(super) fn allocate(&self, size: usize, is_pinned: bool) -> Result<Option<Allocation>> {
        // Atomics on narrow values touch the whole word around them.
        let (size, device, heaps) = (
            (size as u64).checked_next_multiple_of(8).unwrap_or(u64::MAX),
            &self.device,
            &mut *lock(&self.heaps),
        );
        if size > self.hardware.largest_allocation {
            return Ok(None);
        }
        let usage = Usage::STORAGE_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        // SAFETY: each call gets what the ones before it have made, and the slot suits the buffer.
        let mut make = || unsafe {
            let buffer = device
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let (needs, mut taken) = (
                device.get_buffer_memory_requirements(buffer),
                Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY),
            );
            for (kind, maps) in self.memory_types(needs.memory_type_bits, is_pinned) {
                if taken.is_err_and(is_full) {
                    taken = self.take_slot(heaps, kind, maps, needs.size.max(needs.alignment));
                }
            }
            let (slot, offset, mapped) =
                taken.inspect_err(|_| device.destroy_buffer(buffer, None))?;
            let made = Allocation { buffer, slot, size, address: 0, mapped };
            device
                .bind_buffer_memory(buffer, slot.0, offset)
                .inspect_err(|_| self.destroy(heaps, made))?;
            let address = device
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            VkResult::Ok(Allocation { address, ..made })
        };
        match make() {
            Ok(made) => {
                self.has_large_buffers.fetch_or(size > u32::MAX.into(), Ordering::Relaxed);
                heaps.buffers[usize::from(is_pinned)]
                    .insert(if is_pinned { made.mapped } else { made.address }, made);
                Ok(Some(made))
            }
            Err(status) if is_full(status) => Ok(None),
            Err(status) => Err(explain("allocate memory")(status)),
        }
    }

    /// A slot, its offset, and where the host has it.
    fn take_slot(
        &self,
        heaps: &mut Heaps,
        kind: u32,
        maps: bool,
        size: u64,
    ) -> VkResult<((vk::DeviceMemory, u32), u64, u64)> {
        let (size, count) = match size.max(SLOTS[0]).next_power_of_two() {
            slot if slot <= SLOTS[1] => (slot, (LARGEST_SLAB / slot).min(64)),
            _ => (size, 1),
        };
        let class = (kind, size);
        let is_suited = |memory: &&vk::DeviceMemory| !maps || heaps.slabs[memory].mapped != 0;
        let memory = match heaps.roomy.get(&class).and_then(|all| all.iter().rfind(is_suited)) {
            Some(&memory) => memory,
            None => {
                let heap = self.heap_of(kind);
                if heaps.used[heap] + size * count > self.hardware.memory.memory_heaps[heap].size {
                    return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
                }
                let (memory, mapped) = self.allocate_slab(kind, maps, size * count)?;
                heaps.used[heap] += size * count;
                let all = u64::MAX >> (64 - count);
                heaps.slabs.insert(memory, Slab { class, all, free: all, mapped });
                heaps.roomy.entry(class).or_default().push(memory);
                memory
            }
        };
        let slab = heaps.slabs.get_mut(&memory).expect("it is listed");
        let number = slab.free.trailing_zeros();
        slab.free &= !(1 << number);
        let (offset, mapped) = (u64::from(number) * size, slab.mapped);
        if slab.free == 0 {
            heaps.forget_room(class, memory);
        }
        Ok(((memory, number), offset, if maps { mapped + offset } else { 0 }))
    }

    fn heap_of(&self, kind: u32) -> usize {
        self.hardware.memory.memory_types[kind as usize].heap_index as usize
    }

    fn allocate_slab(&self, kind: u32, maps: bool, size: u64) -> VkResult<(vk::DeviceMemory, u64)> {
        let device = &self.device;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(kind);
        // SAFETY: the type is the device's, and is mapped only if the host can see it.
        unsafe {
            let memory = device.allocate_memory(&info.push_next(&mut flags), None)?;
            let mapped = maps
                .then(|| device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()))
                .transpose();
            let mapped = mapped.inspect_err(|_| device.free_memory(memory, None))?;
            Ok((memory, mapped.map_or(0, |it| it.expose_provenance() as u64)))
        }
    }

    /// Frees the buffer that holds `address`. No command may be using it.
    pub(super) fn free(&self, address: u64, is_pinned: bool) {
        let heaps = &mut *lock(&self.heaps);
        let buffers = &mut heaps.buffers[usize::from(is_pinned)];
        let start = buffers.range(..=address).next_back().map(|(&start, _)| start);
        self.destroy_each(start.and_then(|start| buffers.remove(&start)), heaps);
    }

    pub(super) fn free_all(&self) {
        let heaps = &mut *lock(&self.heaps);
        self.destroy_each(
            std::mem::take(&mut heaps.buffers).into_iter().flat_map(BTreeMap::into_values),
            heaps,
        );
    }

    fn destroy_each(&self, all: impl IntoIterator<Item = Allocation>, heaps: &mut Heaps) {
        all.into_iter().for_each(|allocation| self.destroy(heaps, allocation));
    }

    fn destroy(
        &self,
        heaps: &mut Heaps,
        Allocation { buffer, slot: (memory, number), .. }: Allocation,
    ) {
        // SAFETY: nothing else holds this handle.
        unsafe { self.device.destroy_buffer(buffer, None) };
        let slab = heaps.slabs.get_mut(&memory).expect("a buffer keeps its slab");
        let (class, was_full) = (slab.class, slab.free == 0);
        slab.free |= 1 << number;
        if slab.free == slab.all {
            heaps.used[self.heap_of(class.0)] -= class.1 * u64::from(slab.all.count_ones());
            heaps.slabs.remove(&memory);
            heaps.forget_room(class, memory);
            // SAFETY: that was its last buffer.
            unsafe { self.device.free_memory(memory, None) };
        } else if was_full {
            heaps.roomy.entry(class).or_default().push(memory);
        }
    }

    /// The buffer that holds an address, and the offset there.
    pub(super) fn find(&self, address: u64, is_pinned: bool) -> Option<(Allocation, u64)> {
        let heaps = lock(&self.heaps);
        let (start, allocation) =
            heaps.buffers[usize::from(is_pinned)].range(..=address).next_back()?;
        (address - start < allocation.size).then_some((*allocation, address - start))
    }
}

impl Heaps {
    fn forget_room(&mut self, class: (u32, u64), memory: vk::DeviceMemory) {
        let mut others = self.roomy.remove(&class).unwrap_or_default();
        others.retain(|&it| it != memory);
        self.roomy.extend((!others.is_empty()).then_some((class, others)));
    }
}
