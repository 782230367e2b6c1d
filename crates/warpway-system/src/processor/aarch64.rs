//! What belongs to AArch64.

use std::arch::asm;

/// For people.
pub const NAME: &str = "AArch64";

/// The instruction sets that kernels are compiled for. Every processor has NEON.
pub const LEVELS: &[&str] = &["baseline"];

/// The place in [`LEVELS`] of the best that this processor has.
pub fn level() -> usize {
    0
}

/// Moves code that has just been written from the caches of data to those of instructions, on all cores.
pub(crate) unsafe fn publish_code(start: *mut u8, size: usize) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut u8, end: *mut u8);
    }
    // SAFETY: the caller passes readable memory.
    unsafe { __clear_cache(start, start.add(size)) }
}

/// Has this thread forget the instructions that it has fetched ahead, which another thread may have replaced since.
pub fn fetch_anew() {
    // SAFETY: a barrier has no other effect.
    unsafe { asm!("isb", options(nostack, preserves_flags)) }
}

/// Puts a function, or the type of a pointer to one, into the convention of compiled kernels.
#[macro_export]
macro_rules! in_kernel_convention {
    (type $name:ident = $($rest:tt)*) => { pub(super) type $name = unsafe extern "C" $($rest)*; };
    ($($function:tt)*) => { unsafe extern "C" $($function)* };
}

/// The address of a symbol that the linker may not have been given, and then null. Only assembly can say so.
#[macro_export]
macro_rules! weak_address {
    ($symbol:literal) => {{
        let address: *const u8;
        // SAFETY: these load an address, and do nothing else.
        unsafe {
            ::std::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("adrp {0}, :got:", $symbol),
                concat!("ldr {0}, [{0}, :got_lo12:", $symbol, "]"),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        address
    }};
}
