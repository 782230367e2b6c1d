//! `<complex.h>`, and the division that compilers leave to their library. Infinities, NaNs and signed zeros are those of
//! Annex G of the C standard. Floats are computed as doubles, and then rounded.

use core::f64::consts::LN_2;

use libm::{asinh, atan2, cosh, exp, hypot, log, log1p, sincos, sinh, sqrt, tanh};

type Complex = [f64; 2];

const INFINITY: f64 = f64::INFINITY;
/// Below this, `exp` is finite.
const LARGEST_POWER: f64 = 709.0;

/// A product in which a zero stays a zero, whatever the other factor is.
fn times(any: f64, factor: f64) -> f64 {
    if factor == 0.0 { factor * 1f64.copysign(any) } else { any * factor }
}

/// `i * z`, and `-i * z`.
fn turn([x, y]: Complex) -> Complex {
    [-y, x]
}

fn turn_back([x, y]: Complex) -> Complex {
    [y, -x]
}

fn swap([x, y]: Complex) -> Complex {
    [y, x]
}

/// 1 for an infinity and otherwise 0, with the sign of `x`.
fn direction(x: f64) -> f64 {
    f64::from(u8::from(x.is_infinite())).copysign(x)
}

/// Mends a quotient that has come out as two NaNs.
fn recover(plain: Complex, [a, b]: Complex, [c, d]: Complex) -> Complex {
    let scaled =
        |by: f64, [a, b]: Complex, [c, d]: Complex| [by * (a * c + b * d), by * (b * c - a * d)];
    let (is_finite, is_infinite) = (
        |x: f64, y: f64| x.is_finite() && y.is_finite(),
        |x: f64, y: f64| x.is_infinite() || y.is_infinite(),
    );
    match () {
        () if !(plain[0].is_nan() && plain[1].is_nan()) => plain,
        () if c == 0.0 && d == 0.0 && !(a.is_nan() && b.is_nan()) => {
            [a, b].map(|it| INFINITY.copysign(c) * it)
        }
        () if is_infinite(a, b) && is_finite(c, d) => {
            scaled(INFINITY, [a, b].map(direction), [c, d])
        }
        () if is_infinite(c, d) && is_finite(a, b) => scaled(0.0, [a, b], [c, d].map(direction)),
        () => plain,
    }
}

/// By Smith's method, which keeps the squares of the divisor from overflowing.
fn divide(top: Complex, bottom: Complex) -> Complex {
    let largest = bottom[0].abs().max(bottom[1].abs());
    let scale = match () {
        () if largest >= f64::MAX / 2.0 => 0.5,
        () if largest < f64::EPSILON => 1.0 / f64::EPSILON,
        () => 1.0,
    };
    let ([a, b], [c, d]) = (top.map(|it| it * scale), bottom.map(|it| it * scale));
    let is_upright = c.abs() < d.abs();
    let (small, large) = if is_upright { (c, d) } else { (d, c) };
    let (ratio, norm) = (small / large, small * (small / large) + large);
    // A ratio that has lost digits is not used.
    let part =
        |x: f64| if ratio.abs() > f64::MIN_POSITIVE { x * ratio } else { small * (x / large) };
    let sums = if is_upright { [part(a) + b, part(b) - a] } else { [part(b) + a, b - part(a)] };
    recover(sums.map(|it| it / norm), top, bottom)
}

/// For floats, whose squares all fit.
fn divide_plainly(top @ [a, b]: Complex, bottom @ [c, d]: Complex) -> Complex {
    recover([a * c + b * d, b * c - a * d].map(|it| it / (c * c + d * d)), top, bottom)
}

fn root([x, y]: Complex) -> Complex {
    if y.is_infinite() {
        return [INFINITY, y];
    }
    let scale = match x.abs().max(y.abs()) {
        0.0 if !x.is_nan() && !y.is_nan() => return [0.0, y],
        ..1e-300 => (1u64 << 54) as f64,
        1e300.. => 0.5,
        _ => 1.0,
    };
    let large = match x.is_infinite() {
        true => INFINITY,
        false => {
            sqrt(0.5 * (x.abs() * scale * scale + hypot(x * scale * scale, y * scale * scale)))
                / scale
        }
    };
    let small = 0.5 * (y.abs() / large);
    if x >= 0.0 { [large, small.copysign(y)] } else { [small, large.copysign(y)] }
}

/// `x * x + y * y - 1`, without the cancellation.
fn norm_less_one(x: f64, y: f64) -> f64 {
    let (large, small) = (x.abs().max(y.abs()), x.abs().min(y.abs()));
    let squares = [large * large, small * small];
    let lost = libm::fma(large, large, -squares[0]) + libm::fma(small, small, -squares[1]);
    let (less, rest) = (squares[0] - 1.0, squares[0] - ((squares[0] - 1.0) + 1.0));
    (less + squares[1]) + rest + lost
}

fn logarithm([x, y]: Complex) -> Complex {
    let real = match hypot(x, y) {
        0.71..1.73 => 0.5 * log1p(norm_less_one(x, y)),
        ..1e-300 => log(hypot(x / f64::EPSILON, y / f64::EPSILON)) - 52.0 * LN_2,
        1e300.. => log(hypot(0.5 * x, 0.5 * y)) + LN_2,
        length => log(length),
    };
    [real, atan2(y, x)]
}

/// `factor * exp(x)`, which may be finite where `exp(x)` is not.
fn grown(x: f64, factor: f64) -> f64 {
    if x > LARGEST_POWER {
        times(exp(0.5 * x), times(exp(0.5 * x), factor))
    } else {
        times(exp(x), factor)
    }
}

fn exponential([x, y]: Complex) -> Complex {
    match sincos(y) {
        _ if x.is_infinite() && !y.is_finite() => {
            if x > 0.0 {
                [x, f64::NAN]
            } else {
                [0.0, 0f64.copysign(y)]
            }
        }
        (sine, cosine) => [grown(x, cosine), grown(x, sine)],
    }
}

/// `a * sinh(x)` and `b * cosh(x)`.
fn hyperbolic(x: f64, a: f64, b: f64) -> Complex {
    match x.abs() {
        0.0 => [times(a, x), b],
        LARGEST_POWER.. => [grown(x.abs(), 0.5 * a) * 1f64.copysign(x), grown(x.abs(), 0.5 * b)],
        _ => [times(sinh(x), a), times(cosh(x), b)],
    }
}

fn hyperbolic_sine([x, y]: Complex) -> Complex {
    let (sine, cosine) = sincos(y);
    if x.is_infinite() && !y.is_finite() {
        [INFINITY, f64::NAN]
    } else {
        hyperbolic(x, cosine, sine)
    }
}

fn hyperbolic_cosine([x, y]: Complex) -> Complex {
    let (sine, cosine) = sincos(y);
    let [imaginary, real] = hyperbolic(x, sine, cosine);
    if x.is_infinite() && !y.is_finite() { [INFINITY, f64::NAN] } else { [real, imaginary] }
}

fn hyperbolic_tangent([x, y]: Complex) -> Complex {
    let (sine, cosine) = sincos(y);
    match x.abs() {
        INFINITY if !y.is_finite() => [1f64.copysign(x), 0f64.copysign(y)],
        0.0 if !y.is_finite() => [x, f64::NAN],
        _ if y == 0.0 => [tanh(x), y],
        22.0.. if y.is_finite() => {
            [1f64.copysign(x), 4.0 * sine * cosine * exp(-x.abs()) * exp(-x.abs())]
        }
        _ => {
            [sinh(x) * cosh(x), sine * cosine].map(|it| it / (sinh(x) * sinh(x) + cosine * cosine))
        }
    }
}

/// `log(2 * z)`, which the inverse functions come to far from 0, unless `z` is near enough for their formulas.
fn far_logarithm([x, y]: Complex) -> Option<Complex> {
    let [real, imaginary] = logarithm([x, y]);
    (x.abs() > 1e9 || y.abs() > 1e9).then_some([real + LN_2, imaginary])
}

// These follow Kahan, "Branch Cuts for Complex Elementary Functions".

fn arc_sine([x, y]: Complex) -> Complex {
    if let Some([length, angle]) = far_logarithm([y.abs(), x]) {
        return [angle, length.copysign(y)];
    }
    let ([a, b], [c, d]) = (root([1.0 - x, -y]), root([1.0 + x, y]));
    [if x == 0.0 { x } else { atan2(x, a * c - b * d) }, asinh(a * d - b * c).copysign(y)]
}

fn arc_cosine([x, y]: Complex) -> Complex {
    if let Some([length, angle]) = far_logarithm([x, y]) {
        return [angle.abs(), length.copysign(-y)];
    }
    let ([a, b], [c, d]) = (root([1.0 - x, -y]), root([1.0 + x, y]));
    [
        if x == 0.0 { core::f64::consts::FRAC_PI_2 } else { 2.0 * atan2(a, c) },
        asinh(c * b - d * a).copysign(-y),
    ]
}

fn hyperbolic_arc_cosine(z: Complex) -> Complex {
    let [angle, length] = arc_cosine(z);
    [length.abs(), angle.copysign(z[1])]
}

fn hyperbolic_arc_tangent([x, y]: Complex) -> Complex {
    let (size, right_angle) = (x.abs(), core::f64::consts::FRAC_PI_2.copysign(y));
    let real = match hypot(x, y) {
        INFINITY => return [0f64.copysign(x), if y.is_nan() { y } else { right_angle }],
        length @ 1e17.. => return [x / length / length, right_angle],
        _ if x == 0.0 => 0.0,
        _ if size == 1.0 && y.abs() < 1e-100 => 0.5 * (LN_2 - log(y.abs())),
        _ => 0.25 * log1p(4.0 * size / ((1.0 - size) * (1.0 - size) + y * y)),
    };
    let rest = if x.is_nan() || y.is_nan() { f64::NAN } else { 0.0 - norm_less_one(x, y) };
    [real.copysign(x), 0.5 * atan2(2.0 * y, rest)]
}

fn power(base: Complex, [c, d]: Complex) -> Complex {
    let [a, b] = logarithm(base);
    let product = [a * c - b * d, a * d + b * c];
    // As in any product, an infinite factor beats a NaN.
    let (is_lost, tame) =
        (
            product[0].is_nan() && product[1].is_nan(),
            |x: f64| if x.is_nan() { 0f64.copysign(x) } else { x },
        );
    let ([a, b], [c, d]) = match () {
        () if is_lost && a.is_infinite() => ([a, b].map(direction), [c, d].map(tame)),
        () if is_lost && (c.is_infinite() || d.is_infinite()) => {
            ([a, b].map(tame), [c, d].map(direction))
        }
        () => return exponential(product),
    };
    exponential([INFINITY * (a * c - b * d), INFINITY * (a * d + b * c)])
}

macro_rules! functions {
    ($($double:ident $float:ident |$($z:ident = $x:ident $y:ident),+| $result:expr;)*) => {
        super::routines! {$(
            fn $double(out: *mut [f64; 2], $($x: f64, $y: f64),+) {
                $(let $z = [$x, $y];)+
                out.write($result)
            }
            fn $float(out: *mut [f32; 2], $($x: f32, $y: f32),+) {
                $(let $z: Complex = [$x.into(), $y.into()];)+
                out.write($result.map(|it: f64| it as f32))
            }
        )*}
    };
}

functions! {
    out_conj out_conjf |z = x y| [z[0], -z[1]];
    out_cproj out_cprojf |z = x y| if z[0].is_infinite() || z[1].is_infinite() { [INFINITY, 0f64.copysign(z[1])] } else { z };
    out_csqrt out_csqrtf |z = x y| root(z);
    out_cexp out_cexpf |z = x y| exponential(z);
    out_clog out_clogf |z = x y| logarithm(z);
    out_cpow out_cpowf |z = x y, w = u v| power(z, w);
    out_csinh out_csinhf |z = x y| hyperbolic_sine(z);
    out_ccosh out_ccoshf |z = x y| hyperbolic_cosine(z);
    out_ctanh out_ctanhf |z = x y| hyperbolic_tangent(z);
    out_csin out_csinf |z = x y| swap(hyperbolic_sine(swap(z)));
    out_ccos out_ccosf |z = x y| hyperbolic_cosine(turn(z));
    out_ctan out_ctanf |z = x y| turn_back(hyperbolic_tangent(turn(z)));
    out_casin out_casinf |z = x y| arc_sine(z);
    out_cacos out_cacosf |z = x y| arc_cosine(z);
    out_catan out_catanf |z = x y| turn_back(hyperbolic_arc_tangent(turn(z)));
    out_casinh out_casinhf |z = x y| turn_back(arc_sine(turn(z)));
    out_cacosh out_cacoshf |z = x y| hyperbolic_arc_cosine(z);
    out_catanh out_catanhf |z = x y| hyperbolic_arc_tangent(z);
}

super::routines! {
    fn out___divdc3(out: *mut [f64; 2], a: f64, b: f64, c: f64, d: f64) { out.write(divide([a, b], [c, d])) }
    fn out___divsc3(out: *mut [f32; 2], a: f32, b: f32, c: f32, d: f32) {
        out.write(divide_plainly([a, b].map(f64::from), [c, d].map(f64::from)).map(|it| it as f32))
    }
    fn out_cabs(out: *mut f64, x: f64, y: f64) { out.write(hypot(x, y)) }
    fn out_cabsf(out: *mut f32, x: f32, y: f32) { out.write(hypot(x.into(), y.into()) as f32) }
    fn out_carg(out: *mut f64, x: f64, y: f64) { out.write(atan2(y, x)) }
    fn out_cargf(out: *mut f32, x: f32, y: f32) { out.write(atan2(y.into(), x.into()) as f32) }
}
