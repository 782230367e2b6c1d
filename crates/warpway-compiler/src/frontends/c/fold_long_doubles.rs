//! Works out what `<random>` computes in `long double`, which no device has. The logarithm of a
//! generator's range is a constant. It gives the rounds of a loop that multiplies by that range, which a routine does in integers.
//!
//! ```text
//! before:  %a = call x86_fp80 @logl(x86_fp80 4294967296.0)      after:  uses of %bits see 32
//!          %b = call x86_fp80 @logl(x86_fp80 2.0)
//!          %ratio = fdiv x86_fp80 %a, %b
//!          %bits = fptoui x86_fp80 %ratio to i64
//! ```

use warpway_llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

use crate::ir::{Arithmetic, call_routine};
use crate::{Result, passes};

/// The logarithm of 2, times 2^113.
const LN_2: u128 = 0x1_62e4_2fef_a39e_f357_93c7_6730_07e6;

pub(super) fn fold_long_doubles(module: &mut Module) -> Result<()> {
    if !module.instructions().into_iter().any(is_long) {
        return Ok(());
    }
    let divisions =
        module.instructions().into_iter().filter(|&it| it.is(Opcode::FDiv) && is_long(it));
    divisions.for_each(|division| _ = fold_ratio(division));
    passes::simplify.apply(module)?;
    let narrowings =
        Vec::from_iter(module.instructions().into_iter().filter(|it| it.is(Opcode::FpTrunc)));
    narrowings.into_iter().for_each(|narrowing| _ = replace_product(narrowing));
    Ok(())
}

/// Replaces a float or a double that is made long only to be multiplied by a whole number.
fn replace_product(narrowing: Value<'_>) -> Option<()> {
    let product = narrowing.operand(0);
    (product.is(Opcode::FMul) && is_long(product)).then_some(())?;
    let (builder, module, ty) = (Builder::before(narrowing), narrowing.module(), narrowing.ty());
    let (widening, (factor, is_exact)) =
        (product.operand(0), as_double(&builder, product.operand(1))?);
    (widening.is(Opcode::FpExt) && widening.operand(0).ty() == ty).then_some(())?;
    (is_exact && factor >= 1.0 && factor.fract() == 0.0).then_some(())?;
    let digits = |ty: Type<'_>| match ty.kind() {
        TypeKind::Float(32) => Some(24),
        TypeKind::Float(64) => Some(53),
        TypeKind::Float(80) => Some(64),
        TypeKind::Float(128) => Some(113),
        _ => None,
    };
    let [long, short] = [digits(product.ty())?, digits(ty)?].map(|it| module.i32(it));
    let (double, x) = (module.double(), widening.operand(0));
    let x = if ty == double { x } else { builder.cast(Opcode::FpExt, x, double) };
    let factor = builder.with_bits(module.i64(factor.to_bits()), double);
    let result = call_routine(&builder, "c_times_long", double, &[x, factor, long, short]);
    narrowing.replace_with(if ty == double {
        result
    } else {
        builder.cast(Opcode::FpTrunc, result, ty)
    });
    for dead in [product, widening] {
        dead.users().is_empty().then(|| dead.erase());
    }
    Some(())
}

/// A constant rounded to a double, and whether that is exact.
fn as_double<'m>(builder: &Builder<'m>, long: Value<'m>) -> Option<(f64, bool)> {
    let module = Some(long).filter(|it| it.is_constant())?.module();
    let short = builder.cast(Opcode::FpTrunc, long, module.double());
    let bits = builder.cast(Opcode::BitCast, short, module.int(64)).as_u64()?;
    Some((f64::from_bits(bits), builder.cast(Opcode::FpExt, short, long.ty()) == long))
}

fn is_long(value: Value<'_>) -> bool {
    matches!(value.ty().kind(), TypeKind::Float(80..))
}

/// The argument of a logarithm, rounded to a double, and whether it is a power of two.
fn logarithm_of(call: Value<'_>) -> Option<(f64, bool)> {
    let name = Some(call).filter(|it| it.is_instruction())?.called_function()?.name();
    let argument = Some(*call.arguments().first()?).filter(|it| it.ty() == call.ty())?;
    (name == "logl" || name.starts_with("llvm.log.")).then_some(())?;
    let (number, is_exact) = as_double(&Builder::before(call), argument)?;
    Some((number, is_exact && number.to_bits() << 12 == 0))
        .filter(|it| it.0 > 1.0 && it.0.is_finite())
}

/// Replaces a ratio of logarithms that is only cut to an integer, if that integer is certain.
fn fold_ratio(division: Value<'_>) -> Option<()> {
    let calls = [0, 1].map(|at| division.operand(at));
    let ((top, is_power), (bottom, _)) = (logarithm_of(calls[0])?, logarithm_of(calls[1])?);
    let (builder, module, ty) = (Builder::before(division), division.module(), division.ty());
    division
        .users()
        .iter()
        .all(|it| it.is(Opcode::FpToUi) || it.is(Opcode::FpToSi))
        .then_some(())?;
    let ratio = top.ln() / bottom.ln();
    let long = |number: f64| {
        builder.cast(
            Opcode::FpExt,
            builder.with_bits(module.i64(number.to_bits()), module.double()),
            ty,
        )
    };
    let folded = if is_power && logarithm_of(calls[1]) == Some((2.0, true)) {
        // The host's two roundings can leave this just below the exponent, so they are repeated in the same type.
        let half = |shift: u32| builder.fit(module.i64((LN_2 >> shift) as u64), 128);
        let ln_2 =
            builder.cast(Opcode::UiToFp, builder.or(builder.shift(half(64), 64), half(0)), ty);
        builder.binary(Opcode::FDiv, builder.binary(Opcode::FMul, long(ratio.round()), ln_2), ln_2)
    } else {
        Some(ratio).filter(|ratio| (ratio - ratio.round()).abs() > 1e-12).map(long)?
    };
    division.replace_with(folded);
    // They would stay for the sake of `errno`.
    calls
        .into_iter()
        .filter(|call| !call.is_erased() && call.users().is_empty())
        .for_each(Value::erase);
    Some(())
}
