//! Code for AArch64 gives what the host's processor does.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::transmute_copy;

use kernels::{agree, device, mix};

type Words = [u64; 8];

/// The first bits of `words`, as whatever vectors are wanted.
fn from<T>(words: &[u64]) -> T {
    assert!(size_of::<T>() <= size_of_val(words));
    // SAFETY: there are enough bits, and any are a vector or a number.
    unsafe { words.as_ptr().cast::<T>().read_unaligned() }
}

/// The bits of `value`, padded with zeros.
fn bits<T>(value: T) -> Words {
    let mut words = Words::default();
    const { assert!(size_of::<T>() <= size_of::<Words>()) };
    // SAFETY: it fits, and has no padding.
    unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(value) };
    words
}

/// The same with every NaN made one number, since arithmetic may give any payload.
fn floats<T>(value: T) -> Words {
    bits(from::<[f32; 16]>(&bits(value)).map(|x| if x.is_nan() { 1.234e-30 } else { x }))
}

fn stored(words: &Words, store: impl FnOnce(*mut u8)) -> Words {
    let mut memory = words.map(|word| !word);
    store(memory.as_mut_ptr().cast());
    memory
}

/// Each group is a way to call a function, and the functions to call that way.
macro_rules! operations {
    ($words:ident, $a:ident, $b:ident, $c:ident; $(|$f:ident| $call:expr => [$($name:ident $(<$count:literal>)?)+])+) => {
        const NAMES: &[&str] = &[$($(stringify!($name $($count)?),)+)+];

        fn apply(number: usize, $words: &Words) -> Words {
            let (($a, $b, $c), mut numbers) = (($words, &$words[2..], &$words[4..]), 0..);
            $($(if numbers.next() == Some(number) {
                let $f = $name $(::<$count>)?;
                // SAFETY: every processor has NEON, and each address has room for four vectors.
                return unsafe { $call };
            })+)+
            unreachable!()
        }
    };
}

operations! {
    words, a, b, c;
    |f| bits(f(from(a))) => [
        vabsq_s8 vaddvq_u8 vaddvq_s16 vaddvq_u64 vmaxvq_u8 vminvq_s8 vaddlvq_u8 vaddlvq_s16 vaddlvq_u32 vpaddlq_u8 vpaddlq_s32
        vqmovn_s16 vqmovn_u32 vqmovun_s16 vqmovn_s64 vcvtq_s32_f32 vcvtq_u32_f32 vcvtnq_s32_f32 vcvtaq_u32_f32 vcvtmq_s32_f32
        vcvtpq_s64_f64 vcntq_u8 vclzq_u32 vrbitq_u8
    ]
    |f| floats(f(from(a))) => [vaddvq_f32 vmaxvq_f32 vminvq_f32 vrndnq_f32 vrndmq_f32 vsqrtq_f32]
    |f| bits(f(from(a), from(b))) => [
        vqaddq_s8 vqaddq_u16 vqsubq_s32 vqsubq_u8 vmaxq_s16 vminq_u32 vabdq_s8 vabdq_u16 vhaddq_s8 vhaddq_u32 vrhaddq_s16 vrhaddq_u8
        vshlq_s8 vshlq_u8 vshlq_s32 vshlq_u64 vpaddq_u8 vpmaxq_u8 vpminq_s16 vmull_s16 vmull_u8 vqtbl1q_u8 vqtbl1_u8
        vsliq_n_u32<7> vsriq_n_u32<7> vsriq_n_u8<8> vsliq_n_u64<0>
    ]
    |f| floats(f(from(a), from(b))) => [vmaxq_f32 vminq_f32 vpaddq_f32 vpmaxq_f32 vabdq_f32]
    |f| bits(f(from(a), from(&c[2..]))) => [vqtbl2q_u8 vqtbl3q_u8 vqtbl4q_u8]
    |f| bits(f(from(a), from(b), from(c))) => [vqtbx1q_u8]
    |f| bits(f(a.as_ptr().cast())) => [vld2q_u8 vld3q_u16 vld4q_u32 vld1q_u8_x2 vld1q_u32_x4]
    |f| stored(words, |to| f(to.cast(), from(a))) => [vst2q_u8 vst3q_u16 vst4q_u32 vst1q_u8_x3]
    // Rust lets a signalling NaN count as a quiet one here.
    |f| floats(f(quieted(a), quieted(b))) => [vmaxnmq_f32 vminnmq_f32]
}

fn quieted(words: &[u64]) -> float32x4_t {
    // SAFETY: both are four floats.
    unsafe {
        transmute_copy(&from::<[f32; 4]>(words).map(|x| if x.is_nan() { f32::NAN } else { x }))
    }
}

#[test]
fn neon_with_subnormals() {
    const CASES: usize = 48;
    let word = |case: usize, at: usize| match (mix(mix(case as u64, at as u64), 1), case % 6) {
        (bits, 0) => bits | 0x7f80_0000 << (at / 2 % 2 * 32),
        (bits, 1) => bits & 0x8000_0000_8000_0001,
        (bits, 2) => bits & 0x3f1f_0f87_073f_ff1f,
        (bits, 3) => bits & 0x83ff_ffff_81e0_0000 | 0x4c00_0000_4000_0000,
        (bits, 4) => bits & 0x8181_8080_ff00_8001,
        (bits, _) => bits.rotate_left(17),
    };
    let operands = Vec::from_iter((0..CASES).map(|case| std::array::from_fn(|at| word(case, at))));
    let (device, item) =
        (device(), |i: usize, operands: &[Words]| apply(i / CASES, &operands[i % CASES]));
    let mut out = device.zeros(NAMES.len() * CASES).unwrap();
    device.tabulate(&mut out, &device.upload(&operands).unwrap(), item).unwrap();
    for (i, got) in out.to_vec().unwrap().into_iter().enumerate() {
        assert_eq!(got, item(i, &operands), "{} of {:x?}", NAMES[i / CASES], operands[i % CASES]);
    }
}

#[test]
fn detection_reports_the_baseline_and_the_rest_is_dropped() {
    #[target_feature(enable = "crc")]
    fn check_sum(x: u32) -> u32 {
        __crc32w(1, x)
    }
    let device = device();
    let mut out = device.zeros(2).unwrap();
    let item = |i: usize, ()| {
        // The optimiser cannot follow the answer through here.
        let has_crc = std::hint::black_box(is_aarch64_feature_detected!("crc"));
        // SAFETY: the feature was detected.
        let late = if has_crc { unsafe { check_sum(i as u32) } } else { 7 };
        (is_aarch64_feature_detected!("neon"), is_aarch64_feature_detected!("aes"), late)
    };
    device.tabulate(&mut out, (), item).unwrap();
    assert_eq!(out.to_vec().unwrap(), [(true, false, 7); 2]);
}

#[test]
fn the_assembly_of_libm() {
    agree(|i, words| {
        let (mut x, mut y) = (f64::from(words[i]) / 8.0, words[i + 1] as f32 / 1e6);
        // SAFETY: these only compute.
        unsafe {
            asm!("frintn {x:d}, {x:d}", x = inout(vreg) x, options(nomem, nostack, pure));
            asm!("fsqrt {x:d}, {x:d}", x = inout(vreg) x, options(nomem, nostack, pure));
            asm!("fmadd {y:s}, {y:s}, {a:s}, {b:s}", y = inout(vreg) y, a = in(vreg) 0.1f32, b = in(vreg) -3f32, options(nomem, nostack, pure));
        }
        std::hint::spin_loop();
        (x, y)
    });
}
