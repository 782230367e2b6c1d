//! `convert_TYPE[N][_sat][_ROUNDING]`. Devices only round to the nearest, so the other modes take
//! that result and step to its neighbour where it lies on the wrong side.

use crate::frontends::opencl::body::{Body, Val, lanewise};
use crate::frontends::opencl::types::{Kind, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

/// `name` without its rounding mode, and that mode.
pub(super) fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    use Rounding::{Down, Nearest, Up, Zero};
    let modes = [("_rte", Nearest), ("_rtz", Zero), ("_rtp", Up), ("_rtn", Down)];
    let found = modes.iter().find_map(|&(end, mode)| Some((name.strip_suffix(end)?, Some(mode))));
    found.unwrap_or((name, None))
}

pub(super) fn call<'b>(_: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let (name, rounding) = split_rounding(name.strip_prefix("convert_")?);
    let (name, saturates) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
    let to = Ty::named(name.trim_end_matches(|letter: char| letter.is_ascii_digit()))?;
    let [from] = *arguments else { return None };
    (from.ty.is_float() || from.ty.is_integer()).then_some(())?;
    lanewise(arguments, |lane| {
        let x = lane[0];
        Some(match (x.ty.is_float(), to.is_float()) {
            (_, true) => to_float(x, to, rounding.unwrap_or(Rounding::Nearest)),
            // Without `_sat` what does not fit may give anything, so it saturates too.
            (true, false) => match rounding.unwrap_or(Rounding::Zero) {
                Rounding::Nearest => x.promoted().apply("rint", &[]).to(to),
                Rounding::Zero => x.promoted().to(to),
                Rounding::Up => x.promoted().apply("ceil", &[]).to(to),
                Rounding::Down => x.promoted().apply("floor", &[]).to(to),
            },
            (false, false) if saturates => {
                let ((least, greatest), (low, high)) = (x.ty.range(), to.range());
                x.max(least.max(low)).min(greatest.min(high)).to(to)
            }
            (false, false) => x.to(to),
        })
    })
}

pub(super) fn to_float(x: Val<'_>, to: Ty, rounding: Rounding) -> Val<'_> {
    if x.ty.is_float() && x.ty.bits <= to.bits {
        return x.to(to);
    }
    if to == Ty::HALF && x.ty != Ty::FLOAT {
        // An odd last bit remembers that the `float` is not exact, so that only one rounding counts.
        let cut = to_float(x, Ty::FLOAT, Rounding::Zero);
        let bits = cut.seen_as(Kind::Unsigned);
        let odd = bits.unless(cut.to(x.ty).ne(x), bits | 1);
        return to_float(odd.seen_as(Kind::Float), to, rounding);
    }
    let nearest = x.to(to);
    let back = nearest.to(x.ty);
    let (mut is_above, is_below) = (back.gt(x), back.lt(x));
    if x.ty.is_integer() {
        // Rounded up past the integer's range, it would come back saturated.
        is_above = is_above | nearest.ge(x.ty.range().1 + 1);
    }
    let bits = nearest.seen_as(Kind::Signed);
    let (is_negative, outwards, inwards) = (bits.lt(0), bits + 1, bits - 1);
    let stepped = match rounding {
        Rounding::Nearest => bits,
        Rounding::Zero => bits.unless(is_above.unless(is_negative, is_below), inwards),
        Rounding::Up => bits.unless(is_below, outwards.unless(is_negative, inwards)),
        Rounding::Down => bits.unless(is_above, inwards.unless(is_negative, outwards)),
    };
    stepped.seen_as(Kind::Float)
}
