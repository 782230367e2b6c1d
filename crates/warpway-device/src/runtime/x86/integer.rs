//! Integer shifts, packs and sums, and the masked store.

use core::array::from_fn;

/// The lanes of `a` and then those of `b`, each narrowed.
#[inline]
fn pack<T: Copy, U, const N: usize, const M: usize>(
    a: [T; N],
    b: [T; N],
    narrow: impl Fn(T) -> U,
) -> [U; M] {
    from_fn(|i| narrow(if i < N { a[i % N] } else { b[i % N] }))
}

#[inline]
fn product(a: i16, b: i16) -> i32 {
    i32::from(a).wrapping_mul(b.into())
}

/// The sum of the absolute differences in one half of two vectors.
#[inline]
fn distance(a: [u8; 16], b: [u8; 16], half: usize) -> u64 {
    let differences = (0..8).map(|i| u32::from(a[8 * half + i].abs_diff(b[8 * half + i])));
    differences.fold(0, u32::wrapping_add).into()
}

vector_routines! {
    __warpway_x86_sse2_packsswb_128(a: [i16; 8], b: [i16; 8]) -> [i8; 16] =
        pack(a, b, |x| x.clamp(-0x80, 0x7f) as i8);
    __warpway_x86_sse2_packuswb_128(a: [i16; 8], b: [i16; 8]) -> [u8; 16] =
        pack(a, b, |x| x.clamp(0, 0xff) as u8);
    __warpway_x86_sse2_packssdw_128(a: [i32; 4], b: [i32; 4]) -> [i16; 8] =
        pack(a, b, |x| x.clamp(-0x8000, 0x7fff) as i16);
    __warpway_x86_sse2_pmadd_wd(a: [i16; 8], b: [i16; 8]) -> [i32; 4] =
        from_fn(|i| product(a[2 * i], b[2 * i]).wrapping_add(product(a[2 * i + 1], b[2 * i + 1])));
    __warpway_x86_sse2_psad_bw(a: [u8; 16], b: [u8; 16]) -> [u64; 2] =
        [distance(a, b, 0), distance(a, b, 1)];
}

/// A shift's count is the whole low half of its vector, whatever the lanes are. Any count above
/// 255 shifts everything out, and so does 255.
#[inline]
fn count<T: Copy + Default + PartialEq + TryInto<u8>, const N: usize>(by: [T; N]) -> u32 {
    let fits = (1..N / 2).all(|i| by[i] == T::default());
    let low = by[0].try_into().ok().filter(|_| fits);
    low.unwrap_or(u8::MAX).into()
}

macro_rules! shifts {
    ($($name:ident: $vector:ty, $shift:ident;)+) => {
        vector_routines! {$(
            $name(a: $vector, by: $vector) -> $vector = a.map(|x| x.$shift(count(by)));
        )+}
    };
}

shifts! {
    __warpway_x86_sse2_psll_w: [u16; 8], unbounded_shl;
    __warpway_x86_sse2_psll_d: [u32; 4], unbounded_shl;
    __warpway_x86_sse2_psll_q: [u64; 2], unbounded_shl;
    __warpway_x86_sse2_psrl_w: [u16; 8], unbounded_shr;
    __warpway_x86_sse2_psrl_d: [u32; 4], unbounded_shr;
    __warpway_x86_sse2_psrl_q: [u64; 2], unbounded_shr;
    __warpway_x86_sse2_psra_w: [i16; 8], unbounded_shr;
    __warpway_x86_sse2_psra_d: [i32; 4], unbounded_shr;
}

/// Stores each byte of `bytes` whose byte in `mask` has its top bit set, and touches no other.
///
/// # Safety
///
/// The chosen bytes after `destination` must be valid to write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __warpway_x86_sse2_maskmov_dqu(
    bytes: &[u8; 16],
    mask: &[i8; 16],
    destination: *mut u8,
) {
    for i in 0..16 {
        if mask[i] < 0 {
            // SAFETY: this is a chosen byte.
            unsafe { *destination.wrapping_add(i) = bytes[i] };
        }
    }
}
