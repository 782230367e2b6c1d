//! The relational functions. Truth is 1 in a scalar, and all bits in a lane of a vector.

use crate::frontends::opencl::body::{Body, Val, lanewise};
use crate::frontends::opencl::types::{Kind, Ty};

pub(super) fn call<'b>(_: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let ty = arguments.first()?.ty;
    let top_bit = |x: Val<'b>| x.seen_as(Kind::Signed).lt(0);
    match (name, arguments) {
        ("any" | "all", &[x]) => {
            let tops = x.lanes().into_iter().map(top_bit);
            Some(tops.reduce(|a, b| if name == "any" { a | b } else { a & b })?.to(Ty::INT))
        }
        ("select", [_, _, _]) => lanewise(arguments, |lane| {
            let is_second = if ty.lanes == 1 { lane[2].ne(0) } else { top_bit(lane[2]) };
            Some(lane[0].unless(is_second, lane[1]))
        }),
        ("bitselect", [_, _, _]) => lanewise(arguments, |lane| {
            let [a, b, mask] = [0, 1, 2].map(|at| lane[at].seen_as(Kind::Unsigned));
            Some((a & !mask | b & mask).seen_as(ty.kind))
        }),
        _ if ty.is_float() => lanewise(arguments, |lane| {
            let holds = if name == "signbit" { top_bit(lane[0]) } else { test(name, lane)? };
            Some(if ty.lanes == 1 {
                holds.to(Ty::INT)
            } else {
                -holds.to(Ty::new(Kind::Signed, ty.bits))
            })
        }),
        _ => None,
    }
}

fn test<'b>(name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let least_normal = match arguments[0].ty.bits {
        16 => 0.5f64.powi(14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let promoted: Vec<_> = arguments.iter().map(|it| it.promoted()).collect();
    Some(match (name, &promoted[..]) {
        ("isequal", &[x, y]) => x.eq(y),
        ("isnotequal", &[x, y]) => x.ne(y),
        ("isgreater", &[x, y]) => x.gt(y),
        ("isgreaterequal", &[x, y]) => x.ge(y),
        ("isless", &[x, y]) => x.lt(y),
        ("islessequal", &[x, y]) => x.le(y),
        ("islessgreater", &[x, y]) => x.lt(y) | x.gt(y),
        ("isordered", &[x, y]) => !(x.is_nan() | y.is_nan()),
        ("isunordered", &[x, y]) => x.is_nan() | y.is_nan(),
        ("isnan", &[x]) => x.is_nan(),
        ("isinf", &[x]) => x.is_infinite(),
        ("isfinite", &[x]) => x.fabs().lt(f64::INFINITY),
        ("isnormal", &[x]) => x.fabs().lt(f64::INFINITY) & x.fabs().ge(least_normal),
        _ => return None,
    })
}
