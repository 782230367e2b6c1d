//! NVIDIA's CUB, from the library that `cargo xtask gpu-kit` has built from `peers/cub.cu` and put beside this
//! program. It works on Warpway's own buffers, and on its stream.

use std::cell::RefCell;
use std::ffi::c_void;

use libloading::Library;
use warpway::{Buffer, Device};

use super::Words;
use super::cases::{Case, OnDevice};
use crate::Result;
use crate::race::{Job, untimed};

/// As in `peers/cub.cu`.
#[repr(C)]
struct Call {
    stream: *mut c_void,
    scratch: u64,
    scratch_bytes: usize,
    len: usize,
    keys: u64,
    groups: u64,
    out: u64,
    more: u64,
    count: u64,
}

type Function = unsafe extern "C" fn(*mut Call) -> i32;

pub struct Cub(Library);

impl Cub {
    pub fn open() -> Result<Cub> {
        // SAFETY: the library is ours, and its initialisers are CUDA's.
        Ok(Cub(unsafe { Library::new(std::env::current_exe()?.with_file_name("cub.so")) }?))
    }

    /// CUB's form of a case, if it has one. That has run once, and has given our result.
    pub fn job<'a>(
        &'a self,
        case: &Case,
        device: &'a Device,
        arrays: &'a RefCell<OnDevice>,
    ) -> Result<Option<Job<'a>>> {
        // SAFETY: every function of the library has this type.
        let Ok(function) =
            (unsafe { self.0.get::<Function>(format!("cub_{}", case.name).as_bytes()) })
        else {
            return Ok(None);
        };
        let returned = (case.ours)(device, &mut arrays.borrow_mut())?.words();
        let (it, stream) =
            (arrays.borrow(), device.native_queue().ok_or("the device has no stream")?);
        let expected = if returned.is_empty() { it.out.words() } else { returned };
        let len = it.keys.len();
        let [mut out, more, count]: [Buffer<u32>; 3] =
            [device.zeros(len)?, device.zeros(len)?, device.zeros(1)?];
        let [keys, groups] = [&it.keys, &it.groups].map(Buffer::device_ptr);
        let (to, more_at, count_at) = (out.device_ptr(), more.device_ptr(), count.device_ptr());
        let mut call = Call {
            stream,
            scratch: 0,
            scratch_bytes: 0,
            len,
            keys,
            groups,
            out: to,
            more: more_at,
            count: count_at,
        };
        // SAFETY: each address is that of a buffer which is long enough, and which outlives the job.
        let run = move |call: &mut Call| match unsafe { function(call) } {
            0 => Result::Ok(()),
            status => Err(format!("CUB has failed with the status {status}").into()),
        };
        // Without scratch, it only says how much it needs.
        run(&mut call)?;
        let scratch = device.zeros::<u8>(call.scratch_bytes.max(1))?;
        call.scratch = scratch.device_ptr();
        device.copy(&mut out, &it.keys)?;
        run(&mut call)?;
        // Two results of one length lie in two buffers, and CUB's partition has the others backwards.
        let (first, second) = expected.split_at(if case.name == "reduce_by_key" {
            expected.len() / 2
        } else {
            expected.len()
        });
        let mut found = out.slice(..first.len())?.to_vec()?;
        if case.name == "partition" {
            found[count.to_vec()?[0] as usize..].reverse();
        }
        if found != first || more.slice(..second.len())?.to_vec()? != second {
            return Err(format!("{}: CUB does not give our results", case.name).into());
        }
        let (is_in_place, has_count) = (case.name == "sort_by", case.has_unknown_length);
        Ok(Some(Box::new(move || {
            let _kept = (&scratch, &more);
            if is_in_place {
                untimed(|| {
                    device.copy(&mut out, &arrays.borrow().keys).and_then(|()| device.synchronize())
                })?;
            }
            run(&mut call)?;
            Ok(if has_count { count.to_vec().map(drop) } else { device.synchronize() }?)
        })))
    }
}
