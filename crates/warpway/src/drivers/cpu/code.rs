//! Loading a kernel's machine code into this process.

use std::ffi::{c_int, c_void};
use std::ptr::with_exposed_provenance_mut;

use warpway_device::abi::CpuLaunch;
use warpway_image::CpuCode;

use super::pages;
use crate::{Error, Result};

/// Runs a range of groups.
pub(super) type Entry = unsafe extern "C" fn(*const *const u8, *const CpuLaunch, u64, u64);

pub(super) struct Loaded {
    mapping: usize,
    size: usize,
    entry: usize,
}

/// The functions that LLVM's back end calls in place of instructions. All are exact.
fn import(name: &str) -> Option<usize> {
    macro_rules! among {
        ($([$($function:ident)*] $signature:tt -> $result:ty;)*) => {{
            unsafe extern "C" {
                $($(fn $function $signature -> $result;)*)*
            }
            match name {
                $($(stringify!($function) => Some($function as *const () as usize),)*)*
                _ => None,
            }
        }};
    }
    among! {
        [memcpy memmove] (to: *mut c_void, from: *const c_void, size: usize) -> *mut c_void;
        [memset] (to: *mut c_void, byte: c_int, size: usize) -> *mut c_void;
        [memcmp bcmp] (a: *const c_void, b: *const c_void, size: usize) -> c_int;
        [floor ceil trunc round rint nearbyint roundeven] (x: f64) -> f64;
        [floorf ceilf truncf roundf rintf nearbyintf roundevenf] (x: f32) -> f32;
        [fmin fmax] (x: f64, y: f64) -> f64;
        [fminf fmaxf] (x: f32, y: f32) -> f32;
        [fma] (x: f64, y: f64, z: f64) -> f64;
        [fmaf] (x: f32, y: f32, z: f32) -> f32;
        [__udivti3 __umodti3] (x: u128, y: u128) -> u128;
        [__divti3 __modti3] (x: i128, y: i128) -> i128;
        // Stable Rust cannot name the type of a `half`. Only the addresses are taken.
        [__extendhfsf2 __truncsfhf2 __truncdfhf2] () -> ();
    }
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
        let mapping = pages::map(size + align);
        if mapping.is_null() {
            return Err(Error::OutOfMemory { bytes: size as u128, device: "cpu".into() });
        }
        let base = mapping.wrapping_add(mapping.align_offset(align));
        let entry = base.expose_provenance() + code.entry as usize;
        let loaded = Loaded { mapping: mapping.expose_provenance(), size: size + align, entry };

        // SAFETY: these bytes lie within the mapping, which nothing else uses yet.
        let bytes = unsafe { std::slice::from_raw_parts_mut(base, size) };
        bytes[..code.text.len()].copy_from_slice(&code.text);
        bytes[data_offset..][..code.data.len()].copy_from_slice(&code.data);
        for relocation in &code.relocations {
            let address = match &relocation.import {
                Some(name) => import(name).ok_or_else(|| refuse(&format!("it calls `{name}`")))?,
                None => base.addr(),
            };
            let word =
                bytes.get_mut(relocation.offset as usize..).and_then(|rest| rest.first_chunk_mut());
            let word = word.ok_or_else(|| refuse("a relocation lies outside it"))?;
            *word = u64::from_le_bytes(*word).wrapping_add(address as u64).to_le_bytes();
        }
        // SAFETY: the text is complete, and the data starts on a later page.
        unsafe { pages::make_executable(base, code.text.len()) }
            .map_err(|error| refuse(&error.to_string()))?;
        Ok(loaded)
    }

    pub(super) fn range(&self) -> std::ops::Range<usize> {
        self.mapping..self.mapping + self.size
    }

    pub(super) fn entry(&self) -> Entry {
        // SAFETY: the compiler gives every CPU kernel an entry of this type.
        unsafe { std::mem::transmute::<*mut u8, Entry>(with_exposed_provenance_mut(self.entry)) }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: this is the mapping of `new`, and every launch has ended.
        unsafe { pages::unmap(with_exposed_provenance_mut(self.mapping), self.size) };
    }
}
