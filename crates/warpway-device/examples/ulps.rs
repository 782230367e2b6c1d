//! Measures the error of the device's math functions, and prints the table in `docs/math.md`.
//!
//! ```text
//! cargo run --release -p warpway-device --features runtime --example ulps -- [STRIDE [NAME...]]
//! ```
//!
//! The sweep takes every `STRIDE`th `f32`, so a stride of 1 tries them all. The references are
//! glibc's functions of the next wider type, `double` or `_Float128`, on x86-64.

use std::arch::x86_64::__m128i;
use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::transmute;
use warpway_device::runtime::math::*;

/// `_Float128` is slow, so `f64` gets this many times fewer points.
const DOUBLE_THINNING: u64 = 16;

/// A function in both widths. One that takes a single argument ignores the second.
struct Function {
    name: &'static str,
    binary: bool,
    opencl_bound: &'static str,
    single: fn(f32, f32) -> f32,
    double: fn(f64, f64) -> f64,
}

macro_rules! functions {
    ($($name:literal $bound:literal $single:ident $double:ident $($y:ident)?;)+) => {
        [$(Function {
            name: $name,
            binary: !stringify!($($y)?).is_empty(),
            opencl_bound: $bound,
            single: |x, _second| { $(let $y = _second;)? $single(x $(, $y)?) },
            double: |x, _second| { $(let $y = _second;)? $double(x $(, $y)?) },
        }),+]
    };
}

const FUNCTIONS: &[Function] = &functions! {
    "sin" "4" __warpway_sinf __warpway_sin;
    "cos" "4" __warpway_cosf __warpway_cos;
    "tan" "5" __warpway_tanf __warpway_tan;
    "asin" "4" __warpway_asinf __warpway_asin;
    "acos" "4" __warpway_acosf __warpway_acos;
    "atan" "5" __warpway_atanf __warpway_atan;
    "atan2" "6" __warpway_atan2f __warpway_atan2 y;
    "sinh" "4" __warpway_sinhf __warpway_sinh;
    "cosh" "4" __warpway_coshf __warpway_cosh;
    "tanh" "5" __warpway_tanhf __warpway_tanh;
    "asinh" "4" __warpway_asinhf __warpway_asinh;
    "acosh" "4" __warpway_acoshf __warpway_acosh;
    "atanh" "5" __warpway_atanhf __warpway_atanh;
    "exp" "3" __warpway_expf __warpway_exp;
    "exp2" "3" __warpway_exp2f __warpway_exp2;
    "exp10" "3" __warpway_exp10f __warpway_exp10;
    "expm1" "3" __warpway_expm1f __warpway_expm1;
    "log" "3" __warpway_logf __warpway_log;
    "log2" "3" __warpway_log2f __warpway_log2;
    "log10" "3" __warpway_log10f __warpway_log10;
    "log1p" "2" __warpway_log1pf __warpway_log1p;
    "pow" "16" __warpway_powf __warpway_pow y;
    "cbrt" "2" __warpway_cbrtf __warpway_cbrt;
    "hypot" "4" __warpway_hypotf __warpway_hypot y;
    "erf" "16" __warpway_erff __warpway_erf;
    "erfc" "16" __warpway_erfcf __warpway_erfc;
    "tgamma" "16" __warpway_tgammaf __warpway_tgamma;
    "lgamma" "none" __warpway_lgammaf __warpway_lgamma;
};

/// A function of glibc's `libm`. It is found at run time because stable Rust cannot declare one
/// that takes a `_Float128`.
fn glibc(name: String) -> *mut c_void {
    unsafe extern "C" {
        fn dlopen(file: *const c_char, mode: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    const RTLD_NOW: c_int = 2;
    let symbol = CString::new(&*name).expect("a name has no NUL");
    // SAFETY: both strings end in NUL, and a null library means the program itself.
    let address = unsafe { dlsym(dlopen(c"libm.so.6".as_ptr(), RTLD_NOW), symbol.as_ptr()) };
    assert!(!address.is_null(), "the host's libm has no {name}");
    address
}

/// The error of `got` in last places of the true value `high + low`, for a type with `digits`
/// bits of precision whose least exponent is `floor`. A wrong special value is infinitely wrong.
fn ulps(got: f64, rounded: f64, (high, low): (f64, f64), digits: i32, floor: i32) -> f64 {
    if !got.is_finite() || !rounded.is_finite() || (got == 0.0 && rounded == 0.0) {
        let same = got.to_bits() == rounded.to_bits() || (got.is_nan() && rounded.is_nan());
        return if same { 0.0 } else { f64::INFINITY };
    }
    let last_place = libm::ilogb(high).max(floor) - (digits - 1);
    (libm::scalbn(got - high, -last_place) - low).abs()
}

fn single_error(function: &Function, reference: *mut c_void, x: f32, y: f32) -> f64 {
    // SAFETY: the function takes one or two doubles, and on x86-64 a spare one does no harm.
    let reference: extern "C" fn(f64, f64) -> f64 = unsafe { transmute(reference) };
    let (got, exact) = ((function.single)(x, y), reference(x.into(), y.into()));
    ulps(got.into(), (exact as f32).into(), (exact, 0.0), 24, -126)
}

/// The bits of `x` as a `_Float128`.
fn widen(x: f64) -> u128 {
    let (fraction, exponent) = libm::frexp(x.abs());
    let magnitude = match x {
        0.0 => 0,
        _ if !x.is_finite() => 0x7fff << 112 | u128::from(x.is_nan()) << 111,
        _ => ((exponent + 16382) as u128) << 112 | u128::from(fraction.to_bits() << 12) << 48,
    };
    u128::from(x.is_sign_negative()) << 127 | magnitude
}

/// A `_Float128` cut to an `f64`, and what was cut off, in last places of that.
fn narrow(bits: u128) -> (f64, f64) {
    let sign = if bits >> 127 == 0 { 1.0 } else { -1.0 };
    let exponent = (bits >> 112 & 0x7fff) as i32 - 16383;
    let significand = bits << 16 >> 16 | 1 << 112;
    if exponent == 16384 && significand != 1 << 112 {
        return (f64::NAN, 0.0);
    }
    let last_place = exponent.max(-1022) - 52;
    let cut = (last_place - (exponent - 112)).min(127);
    let high = libm::scalbn((significand >> cut) as f64, last_place);
    let low = libm::scalbn((significand & ((1 << cut) - 1)) as f64, -cut);
    (sign * high, sign * low)
}

fn double_error(function: &Function, reference: *mut c_void, x: f64, y: f64) -> f64 {
    #[expect(improper_ctypes_definitions, reason = "it travels as a _Float128 does")]
    type Quad = extern "C" fn(__m128i, __m128i) -> __m128i;
    // SAFETY: the function takes one or two `_Float128`s, each in an SSE register like an
    // `__m128i`, and every bit pattern is valid in all of these types.
    let exact = narrow(unsafe {
        let [x, y] = transmute::<[u128; 2], [__m128i; 2]>([widen(x), widen(y)]);
        transmute::<__m128i, u128>(transmute::<*mut c_void, Quad>(reference)(x, y))
    });
    ulps((function.double)(x, y), exact.0, exact, 53, -1022)
}

/// SplitMix64's mixing function.
fn scramble(index: u64) -> u64 {
    let mix = |z: u64, shift: u32, factor: u64| (z ^ z >> shift).wrapping_mul(factor);
    let z = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = mix(mix(z, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// A second argument for `x`: by turns `unrelated`, and one that keeps the result interesting in
/// a type whose values reach `2^range`.
fn partner(name: &str, x: f64, unrelated: f64, range: f64, random: u64) -> f64 {
    let spread = random as i32 as f64 / i32::MAX as f64;
    match (name, random >> 32 & 3) {
        (_, 0) => unrelated,
        ("pow", 1) => (spread * range / x.abs().log2()).round(),
        ("pow", _) => spread * range / x.abs().log2(),
        _ => x * spread * 8.0,
    }
}

fn worst_single(function: &Function, stride: u64, keep: fn(f64) -> bool) -> f64 {
    let reference = glibc(function.name.into());
    let mut worst = 0f64;
    for bits in (0..=u32::MAX).step_by(stride as usize) {
        let (x, mut y) = (f32::from_bits(bits), 0.0);
        if function.binary {
            let random = scramble(bits.into());
            let unrelated = f32::from_bits(random as u32).into();
            y = partner(function.name, x.into(), unrelated, 150.0, random) as f32;
        }
        if keep(x.into()) {
            worst = worst.max(single_error(function, reference, x, y));
        }
    }
    worst
}

fn worst_double(function: &Function, stride: u64, keep: fn(f64) -> bool) -> f64 {
    let reference = glibc(format!("{}f128", function.name));
    let mut worst = 0f64;
    for bits in (0..=u32::MAX).step_by((stride * DOUBLE_THINNING) as usize) {
        let (noise, random) = (scramble(bits.into()), scramble(!u64::from(bits)));
        // Most exponents of an `f64` are dull, so sweep those of an `f32` as well.
        let anywhere = u64::from(bits) << 32 | noise >> 32;
        let moderate = f64::from(f32::from_bits(bits)).to_bits() | noise >> 35;
        for x in [anywhere, moderate].map(f64::from_bits) {
            let y = partner(function.name, x, f64::from_bits(random), 1075.0, random);
            if keep(x) {
                worst = worst.max(double_error(function, reference, x, y));
            }
        }
    }
    worst
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let stride = arguments.next().map_or(Ok(1021), |text| text.parse::<u32>());
    let Ok(stride @ 1..) = stride.map(u64::from) else {
        eprintln!("usage: ulps [STRIDE [NAME...]]");
        std::process::exit(2);
    };
    let names: Vec<String> = arguments.collect();
    let known = |name: &&String| FUNCTIONS.iter().any(|function| function.name == *name);
    if let Some(name) = names.iter().find(|name| !known(name)) {
        eprintln!("ulps: there is no function called {name}");
        std::process::exit(2);
    }

    println!("| Function | `f32` | `f64` | OpenCL's bound |\n|---|--:|--:|--:|");
    for function in FUNCTIONS {
        let Function { name, opencl_bound, .. } = function;
        let row = |note: &str, keep: fn(f64) -> bool| {
            let single = worst_single(function, stride, keep);
            let double = worst_double(function, stride, keep);
            println!("| `{name}`{note} | {single:.2} | {double:.2} | {opencl_bound} |");
        };
        if !names.is_empty() && !names.iter().any(|wanted| wanted == name) {
            continue;
        } else if *name == "lgamma" {
            row(", x ≥ 0", f64::is_sign_positive);
            row(", x < 0", f64::is_sign_negative);
        } else {
            row("", |_| true);
        }
    }
}
