//! Works out what `<random>` computes in `long double`, which no device has. It is all constants: the logarithm of a
//! generator's range gives the rounds of a loop, which multiplies that range up.
//!
//! ```text
//! before:  %a = call x86_fp80 @logl(x86_fp80 4294967296.0)      after:  uses of %bits see 32, and the loop is unrolled
//!          %b = call x86_fp80 @logl(x86_fp80 2.0)
//!          %ratio = fdiv x86_fp80 %a, %b
//!          %bits = fptoui x86_fp80 %ratio to i64
//! ```

use warpway_llvm::{Block, Builder, Module, Opcode, TypeKind, Value};

use crate::analysis::flow::{Flow, Loop};
use crate::ir::Arithmetic;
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
    // That loop may share its start with one around it.
    module.run_passes("function(loop-simplify)", None)?;
    passes::unroll_fully(module, |function| {
        let loops = Flow::of(function).loops();
        let has_long =
            |it: &&Loop<'_>| it.blocks.iter().flat_map(|block| block.instructions()).any(is_long);
        loops.iter().filter(has_long).flat_map(Loop::latches).map(Block::terminator).collect()
    })
}

fn is_long(value: Value<'_>) -> bool {
    matches!(value.ty().kind(), TypeKind::Float(80..))
}

/// The argument of a logarithm, rounded to a double, and whether it is a power of two.
fn logarithm_of(call: Value<'_>) -> Option<(f64, bool)> {
    let name = Some(call).filter(|it| it.is_instruction())?.called_function()?.name();
    let argument =
        Some(*call.arguments().first()?).filter(|it| it.is_constant() && it.ty() == call.ty())?;
    (name == "logl" || name.starts_with("llvm.log.")).then_some(())?;
    let (builder, module) = (Builder::before(call), call.module());
    let short = builder.cast(Opcode::FpTrunc, argument, module.double());
    let bits = builder.cast(Opcode::BitCast, short, module.int(64)).as_u64()?;
    let is_exact = builder.cast(Opcode::FpExt, short, call.ty()) == argument;
    Some((f64::from_bits(bits), is_exact && bits << 12 == 0))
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
