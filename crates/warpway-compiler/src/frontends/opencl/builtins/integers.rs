//! The integer functions.

use crate::frontends::opencl::body::{Body, Operand, Val, lanewise};
use crate::frontends::opencl::types::{Kind, Ty};

pub(super) fn call<'b>(_: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    arguments.iter().all(|it| it.ty.is_integer() && it.ty.bits >= 8).then_some(())?;
    lanewise(arguments, |lane| scalar(name, lane))
}

fn scalar<'b>(name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let ty = arguments[0].ty;
    let (bits, is_signed) = (i128::from(ty.bits), ty.kind == Kind::Signed);
    let wide = |it: Val<'b>| it.to(Ty::new(ty.kind, 2 * ty.bits));
    let high = |a, b| ((wide(a) * wide(b)) >> bits).to(ty);
    let zero_is_defined = arguments[0].body.number(Ty::BOOL, 0);
    let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
    Some(match (name, arguments) {
        ("abs", &[x]) => x.unless(x.lt(0), -x),
        ("abs_diff", &[a, b]) => (a - b).unless(a.lt(b), b - a),
        ("add_sat", &[a, b]) => a.apply(by_sign("sadd.sat", "uadd.sat"), &[b]),
        ("sub_sat", &[a, b]) => a.apply(by_sign("ssub.sat", "usub.sat"), &[b]),
        ("hadd", &[a, b]) => (a >> 1) + (b >> 1) + (a & b & 1),
        ("rhadd", &[a, b]) => (a >> 1) + (b >> 1) + ((a | b) & 1),
        ("clamp", &[x, low, high]) => x.max(low).min(high),
        ("max", &[a, b]) => a.max(b),
        ("min", &[a, b]) => a.min(b),
        ("clz", &[x]) => x.apply("ctlz", &[zero_is_defined]),
        ("ctz", &[x]) => x.apply("cttz", &[zero_is_defined]),
        ("popcount", &[x]) => x.apply("ctpop", &[]),
        ("bit_reverse", &[x]) => x.apply("bitreverse", &[]),
        ("rotate", &[x, by]) => x.apply("fshl", &[x, by]),
        ("mul_hi", &[a, b]) => high(a, b),
        ("mad_hi", &[a, b, c]) => high(a, b) + c,
        ("mad_sat", &[a, b, c]) => {
            let (exact, (least, greatest)) = (wide(a) * wide(b) + wide(c), ty.range());
            exact.max(least.like(exact)).min(greatest).to(ty)
        }
        ("mul24", &[a, b]) => a * b,
        ("mad24", &[a, b, c]) => a * b + c,
        ("upsample", &[high, low]) => wide(high) << bits | wide(low.seen_as(Kind::Unsigned)),
        _ => return None,
    })
}
