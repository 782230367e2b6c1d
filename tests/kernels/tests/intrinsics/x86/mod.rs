//! Code for x86 gives what the host's processor does.

mod sse;

use std::arch::asm;
use std::arch::x86_64::*;

use kernels::{agree, device, fault_of, mix};

#[test]
fn sse_and_sse2() {
    check_sse(false);
}

#[test]
fn sse_and_sse2_with_subnormals() {
    check_sse(true);
}

/// Checks the cases in which floats are computed with and one is subnormal, or all the others.
fn check_sse(subnormals: bool) {
    const CASES: usize = 64;
    let word = |case: usize, at: u64| match (mix(mix(case as u64, at), 1), case % 8) {
        (bits, 0) => bits | 0x7ff0_0000_7f80_0000,
        (bits, 1) => bits & 0x8000_0000_8000_0001,
        (bits, 2) => (bits as i64 as f64 / 2f64.powi(30)).to_bits(),
        (bits, 3) => bits & 0x83ff_ffff_83ff_ffff | 0x4c00_0000_4000_0000,
        (bits, 4) => bits & 0x8181_8080_ff00_8001,
        (bits, _) => bits.rotate_left(17),
    };
    let operands: Vec<_> = (0..CASES).map(|case| [0, 1, 2, 3].map(|at| word(case, at))).collect();
    let item = |i: usize, operands: &[[u64; 4]]| {
        let [a, b, c, d] = operands[i % CASES];
        sse::apply(i / CASES, [a, b], [c, d])
    };
    let device = device();
    let mut out = device.zeros(sse::COUNT * CASES).unwrap();
    device.tabulate(&mut out, &device.upload(&operands).unwrap(), item).unwrap();
    for (i, got) in out.to_vec().unwrap().into_iter().enumerate() {
        let (name, given) = (sse::NAMES[i / CASES], operands[i % CASES]);
        let expected = item(i, &operands);
        let is_subnormal = |&bits: &u64| {
            let floats = [bits as u32, (bits >> 32) as u32].map(f32::from_bits);
            let has = |kinds: [&str; 2]| kinds.iter().any(|kind| name.contains(kind));
            has(["ps", "ss"]) && floats.iter().any(|it| it.is_subnormal())
                || has(["pd", "sd"]) && f64::from_bits(bits).is_subnormal()
        };
        if given.iter().chain(&expected).any(is_subnormal) == subnormals {
            assert_eq!(got, expected, "{name} of {given:x?}");
        }
    }
}

#[test]
fn detection_reports_the_baseline_and_the_rest_is_dropped() {
    #[target_feature(enable = "aes")]
    fn scramble(x: i32) -> i32 {
        _mm_cvtsi128_si32(_mm_aesimc_si128(_mm_set1_epi32(x)))
    }
    let device = device();
    let mut out = device.zeros(2).unwrap();
    let item = |i: usize, ()| {
        // The optimiser cannot follow the answer through here.
        let has_aes = std::hint::black_box(is_x86_feature_detected!("aes"));
        // SAFETY: the feature was detected.
        let late = if has_aes { unsafe { scramble(i as i32) } } else { -1 };
        (is_x86_feature_detected!("sse2"), is_x86_feature_detected!("avx2"), late)
    };
    device.tabulate(&mut out, (), item).unwrap();
    assert_eq!(out.to_vec().unwrap(), [(true, false, -1); 2]);
}

fn operands(i: usize, words: &[u32]) -> [u64; 2] {
    [i, i + i % 3]
        .map(|at| [0, u64::MAX, mix(1, words[at].into())][(words[at] as usize % 5).min(2)])
}

#[test]
fn carries() {
    agree(|i, words| {
        let ([a, b], carry) = (operands(i, words), i as u8 & 0x82);
        let (mut wide, mut narrow) = ([0; 2], [0; 2]);
        let carries = [
            _addcarry_u64(carry, a, b, &mut wide[0]),
            _subborrow_u64(carry, a, b, &mut wide[1]),
            _addcarry_u32(carry, a as u32, b as u32, &mut narrow[0]),
            _subborrow_u32(carry, a as u32, b as u32, &mut narrow[1]),
        ];
        (carries, wide, narrow)
    });
}

/// # Safety
///
/// On the host, `high` must be below `divisor`.
unsafe fn divide(mut high: u64, mut low: u64, divisor: u64) -> [u64; 2] {
    // SAFETY: the caller's promise.
    unsafe { asm!("div {}", in(reg) divisor, inout("rdx") high, inout("rax") low) };
    [low, high]
}

#[test]
fn assembly_on_registers() {
    agree(|i, words| {
        let [a, b] = operands(i, words);
        macro_rules! run {
            ($($line:literal),+) => {{
                let (mut x, mut y) = (a, mix(a, b));
                // SAFETY: these use only their operands.
                unsafe {
                    asm!($($line,)+ "/* {0} {1} {2} */", inout(reg) x, inout(reg) y, in(reg) b);
                }
                mix(x, y)
            }};
        }
        let choices = [
            run!("test {0}, {0}", "cmovz {1}, {2}"),
            run!("xor {0:e}, {2:e}", "cmovnz {1:e}, {2:e}"),
            run!("cmp {0}, {2}", "cmovb {1:x}, {2:x}"),
            run!("add {0:l}, {2:l}", "cmovae {1}, {0}"),
            run!(
                "sub {0}, {2}",
                "cmovc {1}, {0}",
                "and {0}, {1}",
                "or {1}, {2}",
                "mov {0:x}, {2:x}"
            ),
        ];
        let (mut halves, mut product) = ([a as u32, b as u32 >> 1], [a, 0]);
        let equal: u32;
        // SAFETY: these use only their operands, and no quotient overflows.
        unsafe {
            let [low, high] = &mut halves;
            asm!("div {:e}", in(reg) b as u32 | 1 << 31, inout("eax") *low, inout("edx") *high);
            asm!("mul {}", in(reg) b, inout("rax") product[0], out("rdx") product[1]);
            asm!(
                "pcmpeqb {0}, {1}", "pxor {0}, {1}", "pmovmskb {2:e}, {0}",
                inout(xmm_reg) _mm_set_epi64x(a as i64, 7) => _,
                in(xmm_reg) _mm_set_epi64x(b as i64, a as i64),
                out(reg) equal,
            );
            (choices, halves, product, equal, divide(a % (b | 1), a, b | 1))
        }
    });
}

#[test]
fn a_quotient_that_overflows_is_a_fault() {
    let device = device();
    // SAFETY: this runs only on the device.
    let item = |i: usize, ()| unsafe { divide(i as u64, 0, 3) };
    let launch = device.tabulate(&mut device.zeros(4).unwrap(), (), item);
    let fault = fault_of(&device, launch).unwrap();
    assert!(fault.item[0] == 3 && fault.message.contains("overflowed"), "{fault}");
}

#[test]
fn streaming_stores_and_hints() {
    agree(|i, words| {
        // SAFETY: each address is that of an aligned local, and the fence follows the stores.
        unsafe {
            let (mut vector, mut word) = (_mm_setzero_si128(), 0);
            _mm_prefetch::<_MM_HINT_T0>(words.as_ptr().cast());
            _mm_stream_si128(&mut vector, _mm_set1_epi32(words[i] as i32));
            _mm_stream_si32(&mut word, i as i32);
            _mm_sfence();
            std::hint::spin_loop();
            (_mm_cvtsi128_si64(vector), word)
        }
    });
}

/// Every program for Windows may use these.
#[test]
fn sse3() {
    #[target_feature(enable = "sse3")]
    fn all(words: &[u32]) -> u64 {
        let [a, b] =
            [0, 4].map(|at| std::array::from_fn::<_, 4, _>(|lane| words[at + lane] as f32));
        let [c, d] = [0, 2].map(|at| _mm_set_pd(words[at].into(), words[at + 1].into()));
        let [a, b] = [a, b].map(|[x, y, z, w]| _mm_set_ps(x, y, z, w));
        let floats = [_mm_hadd_ps(a, b), _mm_hsub_ps(a, b), _mm_addsub_ps(a, b)]
            .map(|it| _mm_castps_si128(it));
        let doubles = [_mm_hadd_pd(c, d), _mm_hsub_pd(c, d), _mm_addsub_pd(c, d)]
            .map(|it| _mm_castpd_si128(it));
        // SAFETY: there are more than four words, and any bits are a `u64`.
        let results: [[u64; 2]; 7] = unsafe {
            let ([p, q, r], [s, t, u]) = (floats, doubles);
            std::mem::transmute([p, q, r, s, t, u, _mm_lddqu_si128(words[1..].as_ptr().cast())])
        };
        results.as_flattened().iter().copied().fold(0, mix)
    }
    assert!(is_x86_feature_detected!("sse3"));
    // SAFETY: the host has them, and a device needs no feature.
    agree(|i, words| unsafe { all(&words[i..]) });
}
