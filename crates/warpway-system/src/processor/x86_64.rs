//! What belongs to x86-64.

/// For people.
pub const NAME: &str = "x86-64";

/// The instruction sets that kernels are compiled for, the oldest first.
pub const LEVELS: &[&str] = &["baseline", "avx2", "avx512"];

/// The place in [`LEVELS`] of the best that this processor has.
pub fn level() -> usize {
    macro_rules! all {
        ($($feature:tt)*) => { true $(&& std::arch::is_x86_feature_detected!($feature))* };
    }
    let has_avx2 = all!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt" "cmpxchg16b");
    let has_avx512 = all!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
    usize::from(has_avx2) + usize::from(has_avx2 && has_avx512)
}

/// Its caches see to that.
pub(crate) unsafe fn publish_code(_: *mut u8, _: usize) {}

/// Has this thread forget the instructions that it has fetched ahead. This processor needs no telling.
pub fn fetch_anew() {}

/// Puts a function, or the type of a pointer to one, into the convention of compiled kernels. That is System V's, also
/// on Windows, so the code is the same on both systems.
#[macro_export]
macro_rules! in_kernel_convention {
    (type $name:ident = $($rest:tt)*) => { pub(super) type $name = unsafe extern "sysv64" $($rest)*; };
    ($($function:tt)*) => { unsafe extern "sysv64" $($function)* };
}

/// The address of a symbol that the linker may not have been given, and then null. Only assembly can say so.
#[macro_export]
macro_rules! weak_address {
    ($symbol:literal) => {{
        let address: *const u8;
        // SAFETY: these load an address, and do nothing else.
        unsafe {
            #[cfg(unix)]
            ::std::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("mov {}, qword ptr [rip + ", $symbol, "@GOTPCREL]"),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
            #[cfg(windows)]
            ::std::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("movabs {}, offset ", $symbol),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        address
    }};
}
