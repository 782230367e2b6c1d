//! Loading a kernel's machine code into this process.

use std::ptr::with_exposed_provenance_mut;

use warpway_device::abi::CpuLaunch;
use warpway_image::CpuCode;
use warpway_system::Pages;

use super::imports;
use crate::{Error, Result};

// Runs a range of groups.
warpway_system::in_kernel_convention!(type Entry = fn(*const *const u8, *const CpuLaunch, u64, u64));

pub(super) struct Loaded {
    pages: Pages,
    entry: usize,
}

impl Loaded {
    pub(super) fn new(code: &CpuCode) -> Result<Loaded> {
        let refuse = |why: &str| Error::Driver(format!("cannot load a CPU kernel: {why}"));
        let [size, align, data_offset] =
            [code.size, code.align, code.data_offset].map(|it| it as usize);
        let consistent = align.is_power_of_two()
            && size.max(align) < 1 << 40
            && code.entry < code.text.len() as u64
            && code.text.len() <= data_offset
            && data_offset.saturating_add(code.data.len()) <= size;
        if !consistent {
            return Err(refuse("its parts do not fit"));
        }
        let full = || Error::OutOfMemory { bytes: size as u128, device: "cpu".into() };
        let pages = Pages::new(size + align).ok_or_else(full)?;
        let offset = pages.start().align_offset(align);
        let base = pages.start().wrapping_add(offset);
        let entry = base.expose_provenance() + code.entry as usize;

        // SAFETY: these bytes lie within the mapping, which nothing else uses yet.
        let bytes = unsafe { std::slice::from_raw_parts_mut(base, size) };
        bytes[..code.text.len()].copy_from_slice(&code.text);
        bytes[data_offset..][..code.data.len()].copy_from_slice(&code.data);
        for relocation in &code.relocations {
            let address = match &relocation.import {
                Some(name) => {
                    imports::find(name).ok_or_else(|| refuse(&format!("it calls `{name}`")))?
                }
                None => base.addr(),
            };
            let word =
                bytes.get_mut(relocation.offset as usize..).and_then(|rest| rest.first_chunk_mut());
            let word = word.ok_or_else(|| refuse("a relocation lies outside it"))?;
            *word = u64::from_le_bytes(*word).wrapping_add(address as u64).to_le_bytes();
        }
        // SAFETY: the text is complete, and the data starts on a later page.
        unsafe { pages.make_executable(offset, code.text.len()) }
            .map_err(|error| refuse(&error.to_string()))?;
        Ok(Loaded { pages, entry })
    }

    pub(super) fn range(&self) -> std::ops::Range<usize> {
        let start = self.pages.start().addr();
        start..start + self.pages.size()
    }

    pub(super) fn entry(&self) -> Entry {
        // SAFETY: the compiler gives every CPU kernel an entry of this type.
        unsafe { std::mem::transmute::<*mut u8, Entry>(with_exposed_provenance_mut(self.entry)) }
    }
}
