//! How much stack the host's threads have, for the devices that run kernels on them.

use std::mem::MaybeUninit;
use std::ops::Range;

/// The bytes that are left below the caller's frame. It is 0 if that is unknown, as on the stack
/// of a coroutine.
pub(super) fn remaining() -> u64 {
    thread_local!(static BOUNDS: Range<usize> = bounds());
    let marker = 0u8;
    let here = (&raw const marker).addr();
    BOUNDS.with(|bounds| if bounds.contains(&here) { (here - bounds.start) as u64 } else { 0 })
}

/// This thread's stack, without its guard page.
fn bounds() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once the first call has filled them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start.addr()..start.addr() + size
}

/// The stack of a thread that a C library starts without asking for a size. `ulimit -s` sets it.
pub(super) fn default_size() -> u64 {
    let (mut attributes, mut size) = (MaybeUninit::uninit(), 0);
    // SAFETY: as above.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    size as u64
}
