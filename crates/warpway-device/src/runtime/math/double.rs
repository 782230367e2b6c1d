//! The `f64` functions: those of the `libm` crate, under C's signatures.

macro_rules! forward {
    ($($name:ident = $function:ident($($argument:ident: $ty:ty),+) -> $result:ty;)+) => {$(
        #[doc = concat!("C's `", stringify!($function), "`.")]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($argument: $ty),+) -> $result {
            libm::$function($($argument),+)
        }
    )+};
}

forward! {
    __warpway_sin = sin(x: f64) -> f64;
    __warpway_cos = cos(x: f64) -> f64;
    __warpway_tan = tan(x: f64) -> f64;
    __warpway_asin = asin(x: f64) -> f64;
    __warpway_acos = acos(x: f64) -> f64;
    __warpway_atan = atan(x: f64) -> f64;
    __warpway_sinh = sinh(x: f64) -> f64;
    __warpway_cosh = cosh(x: f64) -> f64;
    __warpway_tanh = tanh(x: f64) -> f64;
    __warpway_asinh = asinh(x: f64) -> f64;
    __warpway_atanh = atanh(x: f64) -> f64;
    __warpway_exp = exp(x: f64) -> f64;
    __warpway_exp2 = exp2(x: f64) -> f64;
    __warpway_expm1 = expm1(x: f64) -> f64;
    __warpway_log = log(x: f64) -> f64;
    __warpway_log2 = log2(x: f64) -> f64;
    __warpway_log10 = log10(x: f64) -> f64;
    __warpway_log1p = log1p(x: f64) -> f64;
    __warpway_cbrt = cbrt(x: f64) -> f64;
    __warpway_erf = erf(x: f64) -> f64;
    __warpway_erfc = erfc(x: f64) -> f64;
    __warpway_tgamma = tgamma(x: f64) -> f64;
    __warpway_lgamma = lgamma(x: f64) -> f64;
    __warpway_atan2 = atan2(x: f64, y: f64) -> f64;
    __warpway_pow = pow(x: f64, y: f64) -> f64;
    __warpway_hypot = hypot(x: f64, y: f64) -> f64;
    __warpway_fmod = fmod(x: f64, y: f64) -> f64;
    __warpway_remainder = remainder(x: f64, y: f64) -> f64;
    __warpway_fdim = fdim(x: f64, y: f64) -> f64;
    __warpway_nextafter = nextafter(x: f64, y: f64) -> f64;
    __warpway_ldexp = ldexp(x: f64, n: i32) -> f64;
    __warpway_scalbn = scalbn(x: f64, n: i32) -> f64;
    __warpway_ilogb = ilogb(x: f64) -> i32;
}

/// As `forward`, where `libm` returns a second result that C stores through a last argument.
macro_rules! forward_two_results {
    ($($name:ident = $function:ident($($argument:ident),+) -> $second:ty;)+) => {$(
        #[doc = concat!("C's `", stringify!($function), "`.")]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($argument: f64,)+ second: &mut $second) -> f64 {
            let results = libm::$function($($argument),+);
            *second = results.1;
            results.0
        }
    )+};
}

forward_two_results! {
    __warpway_frexp = frexp(x) -> i32;
    __warpway_lgamma_r = lgamma_r(x) -> i32;
    __warpway_modf = modf(x) -> f64;
    __warpway_remquo = remquo(x, y) -> i32;
}

/// C's `acosh`. The check can go when `libm` returns NaN for every negative argument, which
/// 0.2.16 does not.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// C's `exp10`. `libm::exp10` can be more than 3 ULPs out, where its `pow` is within one.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_exp10(x: f64) -> f64 {
    libm::pow(10.0, x)
}

/// C's `sincos`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_sincos(x: f64, sin: &mut f64, cos: &mut f64) {
    (*sin, *cos) = libm::sincos(x);
}

/// C's `scalbln`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_scalbln(x: f64, n: i64) -> f64 {
    libm::scalbn(x, n.clamp(-10_000, 10_000) as i32)
}

/// C's `logb`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_logb(x: f64) -> f64 {
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x.is_finite() {
        libm::ilogb(x).into()
    } else {
        x.abs()
    }
}

/// C's `nan`, without the payload.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_nan(_payload: *const u8) -> f64 {
    f64::NAN
}
