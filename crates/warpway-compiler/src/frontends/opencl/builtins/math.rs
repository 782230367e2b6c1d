//! The math and common functions, on top of the runtime's `<math.h>`. `half` is computed in `float`,
//! and the `half_` and `native_` forms are the accurate ones.

use std::f64::consts::PI;

use crate::frontends::opencl::body::{Body, Operand, Val, lanewise};
use crate::frontends::opencl::types::{Kind, Ty};
use crate::ir;

/// The functions that are C's, by the number of their operands.
const UNARY: &str = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 exp10 expm1 \
                     lgamma log log2 log10 log1p logb sin sinh tan tanh tgamma";
const BINARY: &str = "atan2 fdim fmod hypot nextafter pow remainder";
const INSTRUCTIONS: &str = "ceil fabs floor rint round sqrt trunc";

pub(super) fn call<'b>(_: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let name = name.strip_prefix("native_").or(name.strip_prefix("half_")).unwrap_or(name);
    lanewise(arguments, |lane| match (name, lane) {
        ("nan", &[code]) if code.ty.is_integer() && code.ty.bits >= 16 => {
            Some(code.body.real(Ty::new(Kind::Float, code.ty.bits), f64::NAN))
        }
        _ if !lane[0].ty.is_float() => None,
        ("fma", &[a, b, c]) if a.ty != Ty::HALF => Some(a.apply("fma", &[b, c])),
        ("fma", &[a, b, c]) => Some(fuse_halves([a, b, c].map(Val::promoted))),
        ("nextafter", &[x, y]) if x.ty == Ty::HALF => Some(next_half(x, y)),
        _ => {
            let result = scalar(name, &lane.iter().map(|it| it.promoted()).collect::<Vec<_>>())?;
            Some(if result.ty.is_float() { result.to(lane[0].ty) } else { result })
        }
    })
}

/// Calls the runtime's version of C's function `name`, for the type of the first argument.
fn routine<'b>(name: &str, result: Ty, arguments: &[Val<'b>]) -> Val<'b> {
    let (stem, end) = name.strip_suffix("_r").map_or((name, ""), |stem| (stem, "_r"));
    let suffix = if arguments[0].ty.bits == 32 { "f" } else { "" };
    let is_pure = arguments.iter().all(|it| it.ty.space.is_none());
    let attributes = if is_pure { "nounwind willreturn memory(none)" } else { "" };
    let symbol = ir::routine(format_args!("{stem}{suffix}{end}"));
    arguments[0].body.call(result, &symbol, arguments, attributes)
}

fn c<'b>(name: &str, arguments: &[Val<'b>]) -> Val<'b> {
    routine(name, arguments[0].ty, arguments)
}

fn scalar<'b>(name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let is_in = |list: &str| list.split(' ').any(|known| known == name);
    let (last, others) = arguments.split_last()?;
    others.iter().all(|it| it.ty == arguments[0].ty).then_some(())?;
    if last.ty != arguments[0].ty {
        return mixed(name, others, *last);
    }
    Some(match (name, arguments) {
        (_, [_]) if is_in(UNARY) => c(name, arguments),
        (_, [_, _]) if is_in(BINARY) => c(name, arguments),
        (_, &[x]) if is_in(INSTRUCTIONS) => x.apply(name, &[]),
        ("acospi" | "asinpi" | "atanpi", [_]) | ("atan2pi", [_, _]) => {
            c(name.trim_end_matches("pi"), arguments) / PI
        }
        ("sinpi" | "cospi" | "tanpi", &[x]) => in_half_turns(name, x),
        ("rsqrt", &[x]) => 1.0.like(x) / x.apply("sqrt", &[]),
        ("recip", &[x]) => 1.0.like(x) / x,
        ("divide", &[x, y]) => x / y,
        ("copysign", &[x, y]) => x.with_sign_of(y),
        ("fmax" | "max", &[x, y]) => x.max(y),
        ("fmin" | "min", &[x, y]) => x.min(y),
        ("maxmag", &[x, y]) => {
            x.max(y).unless(x.fabs().gt(y.fabs()), x).unless(y.fabs().gt(x.fabs()), y)
        }
        ("minmag", &[x, y]) => {
            x.min(y).unless(x.fabs().lt(y.fabs()), x).unless(y.fabs().lt(x.fabs()), y)
        }
        ("mad", &[a, b, c]) => a * b + c,
        ("ilogb", &[x]) => routine(name, Ty::INT, &[x]).unless(x.is_nan(), i128::from(i32::MAX)),
        ("powr", &[x, y]) => {
            let is_limit = (x.eq(0.0) | x.is_infinite()) & y.eq(0.0) | x.eq(1.0) & y.is_infinite();
            let is_undefined = !x.ge(0.0) | y.is_nan() | is_limit;
            c("pow", &[x.fabs(), y]).unless(is_undefined, f64::NAN)
        }
        ("clamp", &[x, low, high]) => x.max(low).min(high),
        ("degrees", &[x]) => x * (180.0 / PI),
        ("radians", &[x]) => x * (PI / 180.0),
        ("mix", &[x, y, share]) => x + (y - x) * share,
        ("step", &[edge, x]) => 1.0.like(x).unless(x.lt(edge), 0.0),
        ("smoothstep", &[low, high, x]) => {
            let t = ((x - low) / (high - low)).max(0.0).min(1.0);
            t * t * (t * -2.0 + 3.0)
        }
        ("sign", &[x]) => 1.0.like(x).with_sign_of(x).unless(x.eq(0.0), x).unless(x.is_nan(), 0.0),
        _ => return None,
    })
}

/// The functions whose last parameter is an integer, or the place for a second result.
fn mixed<'b>(name: &str, floats: &[Val<'b>], last: Val<'b>) -> Option<Val<'b>> {
    let (x, target) = (floats[0], last.ty.pointee());
    let is_int = Ty { kind: Kind::Signed, ..target } == Ty::INT && target.is_integer();
    let with_int = || {
        let slot = x.body.slot(Ty::INT);
        (c(name, &[floats, &[slot]].concat()), slot.load())
    };
    let (result, second) = match (name, floats, last.ty.space) {
        ("ldexp", [_], None) if is_int => return Some(c(name, &[x, last])),
        ("pown", [_], None) if is_int => return Some(power(x, last.to(Ty::INT))),
        ("rootn", [_], None) if is_int => return Some(root(x, last.to(Ty::INT))),
        (_, _, None) => return None,
        ("frexp", [_], _) if is_int => with_int(),
        ("remquo", [_, _], _) if is_int => {
            let (rest, quotient) = with_int();
            (rest, (quotient % 128).unless(rest.is_nan(), 0))
        }
        ("lgamma_r", [_], _) if is_int => {
            let (logarithm, sign) = with_int();
            (logarithm, sign.unless(x.le(0.0) & x.apply("floor", &[]).eq(x), 0))
        }
        _ if !target.is_float() => return None,
        ("sincos", [_], _) => (c("sin", &[x]), c("cos", &[x])),
        ("modf", [_], _) => {
            let whole = x.apply("trunc", &[]);
            ((x - whole).unless(x.is_infinite(), 0.0).with_sign_of(x), whole)
        }
        ("fract", [_], _) => {
            let digits =
                [(16, 11), (32, 24), (64, 53)].into_iter().find(|it| it.0 == target.bits)?.1;
            let whole = x.apply("floor", &[]);
            let part = (x - whole).min(1.0 - 0.5f64.powi(digits)).unless(x.is_nan(), x);
            (part.unless(x.eq(0.0) | x.is_infinite(), 0.0.like(x).with_sign_of(x)), whole)
        }
        _ => return None,
    };
    last.store(second.to(target));
    Some(result)
}

/// `sinpi`, `cospi` and `tanpi`. The argument is reduced exactly, to within a quarter of a multiple
/// of a half.
fn in_half_turns<'b>(name: &str, x: Val<'b>) -> Val<'b> {
    let within_turn = x.fabs() - (x.fabs() * 0.5).apply("floor", &[]) * 2.0;
    let halves = (within_turn * 2.0).apply("rint", &[]);
    let angle = (within_turn - halves * 0.5) * PI;
    let is_odd = halves.eq(1.0) | halves.eq(3.0);
    let is_beyond = halves.eq(2.0) | halves.eq(3.0);
    let negated_if = |value: Val<'b>, condition| value.unless(condition, -value);
    let (sine, cosine) = (|| c("sin", &[angle]), || c("cos", &[angle]));
    // Adding zero makes a zero positive.
    let result = match name {
        "cospi" => return negated_if(cosine().unless(is_odd, -sine()), is_beyond) + 0.0,
        "sinpi" => negated_if(sine().unless(is_odd, cosine()), is_beyond) + 0.0,
        _ => {
            let tangent = c("tan", &[angle]);
            let at_multiple = negated_if(0.0.like(x).unless(is_odd, f64::INFINITY), is_beyond);
            tangent.unless(is_odd, (-1.0).like(x) / tangent).unless(angle.eq(0.0), at_multiple)
        }
    };
    result * 1.0.like(x).with_sign_of(x)
}

/// `pown`. A `float` cannot hold every exponent, but it can hold one's low bits, and the others.
fn power<'b>(x: Val<'b>, exponent: Val<'b>) -> Val<'b> {
    let raise = |exponent: Val<'b>| c("pow", &[x, exponent.to(x.ty)]);
    if x.ty != Ty::FLOAT {
        return raise(exponent);
    }
    let (low, is_exact) = (exponent % 256, exponent.ge(-1 << 24) & exponent.le(1 << 24));
    x.body.either(is_exact, |is_exact| match is_exact {
        true => raise(exponent),
        false => raise(exponent - low) * raise(low),
    })
}

/// `rootn`. The rounding of `1 / degree` would cost tens of ULPs, so it is made up for.
fn root<'b>(x: Val<'b>, degree: Val<'b>) -> Val<'b> {
    let (size, n) = (x.fabs(), degree.to(x.ty));
    let share = 1.0.like(x) / n;
    let missing = (-share).apply("fma", &[n, 1.0.like(x)]) / n;
    let rough = c("pow", &[size, share]);
    let exact = rough.apply("fma", &[missing * c("log", &[size]), rough]);
    let root = exact.unless(rough.eq(0.0) | rough.is_infinite(), rough);
    let is_odd = (degree & 1).ne(0);
    root.unless(is_odd, root.with_sign_of(x)).unless(degree.eq(0) | x.lt(0.0) & !is_odd, f64::NAN)
}

/// The product of two `half`s is exact in a `float`. If the sum is not, it is given an odd last bit,
/// which the rounding to `half` then treats rightly.
fn fuse_halves([a, b, c]: [Val<'_>; 3]) -> Val<'_> {
    let (product, sum) = (a * b, a * b + c);
    let from_c = sum - product;
    let error = (product - (sum - from_c)) + (c - from_c);
    let bits = sum.seen_as(Kind::Signed);
    let is_inexact = error.lt(0.0) | error.gt(0.0);
    let is_too_large = (error.seen_as(Kind::Signed) ^ bits).lt(0);
    let odd = bits.unless(is_too_large, bits - 1) | 1;
    bits.unless(is_inexact, odd).seen_as(Kind::Float).to(Ty::HALF)
}

fn next_half<'b>(from: Val<'b>, towards: Val<'b>) -> Val<'b> {
    let (x, y, bits) = (from.promoted(), towards.promoted(), from.seen_as(Kind::Signed));
    let least = towards.seen_as(Kind::Signed) & -0x8000 | 1;
    let next = (bits + 1).unless(x.lt(y) ^ x.gt(0.0), bits - 1).unless(x.eq(0.0), least);
    next.seen_as(Kind::Float).unless(x.eq(y) | y.is_nan(), towards).unless(x.is_nan(), from)
}
