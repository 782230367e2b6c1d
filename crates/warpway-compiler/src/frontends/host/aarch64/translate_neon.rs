//! Spells NEON's intrinsics in portable IR, with the processor's exact results. Most of NEON is portable IR already.
//! What is left after this, such as the estimates of reciprocals, is refused by name.
//!
//! ```text
//! before:  %sum = call <4 x i32> @llvm.aarch64.neon.sqadd.v4i32(<4 x i32> %a, <4 x i32> %b)
//! after:   %sum = call <4 x i32> @llvm.sadd.sat.v4i32(<4 x i32> %a, <4 x i32> %b)
//! ```

mod moves;

use warpway_llvm::{Builder, Module, Opcode, Ordering, Predicate, Type, TypeKind, Value};

use crate::ir::{Arithmetic, width};

/// Operations lane by lane that LLVM has under another name.
const RENAMED: [(&str, &str); 10] = [
    ("smax", "smax"),
    ("smin", "smin"),
    ("umax", "umax"),
    ("umin", "umin"),
    ("sqadd", "sadd.sat"),
    ("uqadd", "uadd.sat"),
    ("sqsub", "ssub.sat"),
    ("uqsub", "usub.sat"),
    ("fmax", "maximum"),
    ("fmin", "minimum"),
];

pub(crate) fn translate_neon(module: &Module) {
    for intrinsic in module.functions().into_iter().filter(|it| it.is_intrinsic()) {
        let name = intrinsic.name();
        let Some(rest) = name.strip_prefix("llvm.aarch64.") else { continue };
        let stem = rest.trim_start_matches("neon.").split('.').next().unwrap_or(rest);
        for call in intrinsic.calls().into_iter().filter(|call| call.is(Opcode::Call)) {
            let builder = Builder::before(call);
            let portable = match stem {
                "isb" | "hint" | "prefetch" => Some(call),
                "dmb" | "dsb" => Some(builder.fence(Ordering::SeqCst)),
                _ if !rest.starts_with("neon.") => None,
                _ => {
                    moves::translate(&builder, call, stem).or_else(|| compute(&builder, call, stem))
                }
            };
            portable.inspect(|&value| call.replace_with(value));
        }
    }
}

/// `ty`, or each of its lanes, with so many bits.
fn with_bits(ty: Type<'_>, bits: u32) -> Type<'_> {
    let lane = ty.module().int(bits);
    if ty.kind() == TypeKind::Vector { lane.vector(ty.len() as u32) } else { lane }
}

/// `number` in each lane of a `ty`.
fn each<'m>(builder: &Builder<'m>, ty: Type<'m>, number: i64) -> Value<'m> {
    let one = builder.resize(builder.module().i64(number as u64), ty.scalar(), true);
    if ty.kind() == TypeKind::Vector {
        builder.compose(ty, (0..ty.len()).map(|_| one))
    } else {
        one
    }
}

fn resize<'m>(builder: &Builder<'m>, value: Value<'m>, bits: u32, is_signed: bool) -> Value<'m> {
    let opcode = match bits < width(value.ty().scalar()) {
        true => Opcode::Trunc,
        false if is_signed => Opcode::SExt,
        false => Opcode::ZExt,
    };
    builder.cast(opcode, value, with_bits(value.ty(), bits))
}

fn compute<'m>(builder: &Builder<'m>, call: Value<'m>, stem: &str) -> Option<Value<'m>> {
    let (module, ty, arguments) = (call.module(), call.ty(), call.arguments());
    let (first, is_signed) = (arguments.first()?.ty(), stem.starts_with('s'));
    let is_number =
        |ty: Type<'_>| matches!(ty.scalar().kind(), TypeKind::Int(..=64) | TypeKind::Float(..=64));
    let takes_floats = matches!(first.scalar().kind(), TypeKind::Float(_));
    (is_number(ty) && is_number(first) && takes_floats == stem.starts_with('f')).then_some(())?;
    let (bits, is_vector) = (width(ty.scalar()), first.len().is_power_of_two());
    // Neighbours are combined.
    let pairwise = |stem: &str, all: Vec<Value<'m>>| -> Option<Vec<_>> {
        all.as_chunks().0.iter().map(|&[a, b]| combine(builder, stem, a, b)).collect()
    };
    let across = |stem: &str, all: Value<'m>| {
        (0..first.len().ilog2()).try_fold(builder.lanes(all), |rest, _| pairwise(stem, rest))
    };
    let widened = |all| resize(builder, all, bits, is_signed);
    Some(match (stem, &arguments[..]) {
        ("abs", &[x]) => {
            builder.call(module.intrinsic("llvm.abs", &[ty]), &[x, module.bool(false)])
        }
        ("frintn", &[x]) => builder.call(module.intrinsic("llvm.roundeven", &[ty]), &[x]),
        ("smull" | "umull", &[a, b]) => builder.mul(widened(a), widened(b)),
        ("saddlp" | "uaddlp", &[all]) if is_vector => {
            builder.compose(ty, pairwise("add", builder.lanes(widened(all)))?)
        }
        ("saddlv" | "uaddlv", &[all]) if is_vector => across("add", widened(all))?[0],
        ("sqxtn" | "uqxtn" | "sqxtun", &[x]) if first.len() == ty.len() => {
            let (least, most) = match stem {
                "sqxtn" => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
                _ => (0, (1 << bits) - 1),
            };
            let x = if is_signed {
                combine(builder, "smax", x, each(builder, first, least))?
            } else {
                x
            };
            let x = combine(
                builder,
                if is_signed { "smin" } else { "umin" },
                x,
                each(builder, first, most),
            )?;
            resize(builder, x, bits, false)
        }
        (_, &[x]) if stem.starts_with("fcvt") && first.len() == ty.len() => {
            let (rounding, sign) = stem["fcvt".len()..].split_at_checked(1)?;
            let roundings =
                [("z", "trunc"), ("n", "roundeven"), ("a", "round"), ("m", "floor"), ("p", "ceil")];
            let (_, rounding) =
                roundings.into_iter().find(|it| it.0 == rounding && ["s", "u"].contains(&sign))?;
            let whole = builder.call(module.intrinsic(&format!("llvm.{rounding}"), &[first]), &[x]);
            builder.call(module.intrinsic(&format!("llvm.fpto{sign}i.sat"), &[ty, first]), &[whole])
        }
        (_, &[all]) if is_vector && ty.len() == 0 => {
            let total = across(stem.strip_suffix('v')?, all)?[0];
            if takes_floats { total } else { builder.resize(total, ty, is_signed) }
        }
        (_, &[a, b]) if first == ty && b.ty() == ty => match stem.strip_suffix('p') {
            Some(stem) if is_vector => {
                builder.compose(ty, pairwise(stem, [builder.lanes(a), builder.lanes(b)].concat())?)
            }
            _ => combine(builder, stem, a, b)?,
        },
        _ => return None,
    })
}

/// An operation lane by lane, whose operands have the type of its result.
fn combine<'m>(builder: &Builder<'m>, stem: &str, a: Value<'m>, b: Value<'m>) -> Option<Value<'m>> {
    let (module, ty, is_signed) = (builder.module(), a.ty(), stem.starts_with('s'));
    let apply = |name: &str, operands: &[Value<'m>]| {
        builder.call(module.intrinsic(&format!("llvm.{name}"), &[ty]), operands)
    };
    if let Some((_, name)) = RENAMED.iter().find(|it| it.0 == stem) {
        return Some(apply(name, &[a, b]));
    }
    let (bits, number) = (width(ty.scalar()), |number| each(builder, ty, number));
    let right = if is_signed { Opcode::AShr } else { Opcode::LShr };
    Some(match stem {
        "add" | "sadd" | "uadd" => builder.add(a, b),
        "fadd" => builder.binary(Opcode::FAdd, a, b),
        "fabd" => apply("fabs", &[builder.binary(Opcode::FSub, a, b)]),
        // A quiet NaN gives way to the other operand, and a signalling one does not.
        "fmaxnm" | "fminnm" => {
            let least_quiet = [(16, 0x7e00), (32, 0x7fc0_0000), (64, 0x7ff8 << 48)];
            let (whole, (_, least)) =
                (with_bits(ty, bits), least_quiet.into_iter().find(|it| it.0 == bits)?);
            let unless_quiet = |x: Value<'m>, other| {
                let magnitude = builder.cast(Opcode::BitCast, apply("fabs", &[x]), whole);
                builder.select(
                    builder.compare(Predicate::Uge, magnitude, each(builder, whole, least)),
                    other,
                    x,
                )
            };
            combine(builder, &stem[..4], unless_quiet(a, b), unless_quiet(b, a))?
        }
        "sabd" | "uabd" => {
            let is_less =
                builder.compare(if is_signed { Predicate::Slt } else { Predicate::Ult }, a, b);
            builder.select(is_less, builder.sub(b, a), builder.sub(a, b))
        }
        "shadd" | "uhadd" => {
            builder.add(builder.and(a, b), builder.binary(right, builder.xor(a, b), number(1)))
        }
        "srhadd" | "urhadd" => {
            builder.sub(builder.or(a, b), builder.binary(right, builder.xor(a, b), number(1)))
        }
        // The count is the lowest byte, and a negative one shifts to the right.
        "sshl" | "ushl" => {
            let count = resize(builder, resize(builder, b, 8, true), bits, true);
            let is_negative = builder.compare(Predicate::Slt, count, number(0));
            let distance = builder.select(is_negative, builder.sub(number(0), count), count);
            let within = apply("umin", &[distance, number(i64::from(bits) - 1)]);
            let unless_all_out =
                |value| builder.select(builder.equal(within, distance), value, number(0));
            let down = builder.binary(right, a, within);
            let down = if is_signed { down } else { unless_all_out(down) };
            builder.select(is_negative, down, unless_all_out(builder.shl(a, within)))
        }
        _ => return None,
    })
}
