//! Every stable method of `f32` and `f64` that computes something, behind one switch.

macro_rules! methods {
    ($x:ident, $y:ident: $float:ident; $($ulps:tt => [$($call:expr),+ $(,)?])+) => {
        /// Each method, and by how many ULPs the device may differ from the host.
        pub const METHODS: &[(&str, u64)] = &[$($((stringify!($call), $ulps),)+)+];

        methods!(@define single f32, $x $y $float $($($call,)+)+);
        methods!(@define double f64, $x $y $float $($($call,)+)+);
    };
    (@define $name:ident $ty:ty, $x:ident $y:ident $float:ident $($call:expr,)+) => {
        #[allow(deprecated)]
        pub fn $name(method: usize, $x: $ty, $y: $ty) -> $ty {
            type $float = $ty;
            let mut numbers = 0..METHODS.len();
            $(if numbers.next() == Some(method) {
                return $call;
            })+
            0.0
        }
    };
}

/// On Windows it is `powf`.
const POWI: u64 = if cfg!(windows) { 16 } else { 0 };

// The bounds are OpenCL's. Which zero `min` and `max` give is not defined, so they add one.
methods! {
    x, y: Float;
    0 => [
        x + y, x - y, x * y, x / y, x % y, -x, x * y + x, x.mul_add(y, x), x.sqrt(), x.recip(),
        x.floor(), x.ceil(), x.round(), x.round_ties_even(), x.trunc(), x.fract(), x.abs(),
        x.signum(), x.copysign(y), x.div_euclid(y), x.rem_euclid(y),
        x.abs_sub(y), x.to_degrees(), x.to_radians(), x.min(y) + 0.0, x.max(y) + 0.0,
        x.clamp(-1.5, 2.5), x.midpoint(y), x.next_up(), x.next_down(), x.classify() as u8 as Float,
        x.total_cmp(&y) as i8 as Float, x.partial_cmp(&y).map_or(2, |it| it as i8) as Float,
        [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal()]
            .into_iter()
            .fold(u8::from(x.is_sign_negative()), |bits, bit| 2 * bits + u8::from(bit)) as Float,
        Float::from_be_bytes(x.to_le_bytes()), x as u8 as Float, x as i16 as Float,
        x as i32 as Float, x as u32 as Float, x as i64 as Float, x as u64 as Float,
        x as i128 as Float, x as u128 as Float, x as f32 as Float,
    ]
    POWI => [x.powi(y as i8 as i32), x.powi(-3)]
    2 => [x.ln_1p(), x.cbrt()]
    3 => [x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10()]
    4 => [
        x.sin(), x.cos(), x.sin_cos().0, x.sin_cos().1, x.asin(), x.acos(), x.sinh(), x.cosh(),
        x.asinh(), x.acosh(), x.hypot(y),
    ]
    5 => [x.tan(), x.atan(), x.tanh(), x.atanh()]
    6 => [x.atan2(y), x.log(y)]
    16 => [x.powf(y), x.powf(0.5), Float::powf(2.0, x), Float::powf(10.0, x)]
}
