//! Hides from the driver that a converted number is converted back. Vulkan lets it drop both conversions, as Mesa does,
//! and only arithmetic can be marked as exact. The driver inlines and follows memory, so any two conversions count.
//!
//! ```text
//! before:  %narrow = fptrunc double %x to float       after:  %narrow = fptrunc double %x to float
//!          %y = fpext float %narrow to double                 %same = ; the bits of %narrow, xor an unknown zero
//!                                                             %y = fpext float %same to double
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::ir::{Arithmetic, width};

/// The offset among the arguments of the number of groups along x, which is never 0.
const GROUP_COUNT: u32 = 12;

pub(super) fn hide_conversions(module: &Module) {
    use Opcode::*;
    let instructions = module.instructions();
    let is_any = |it: Value<'_>, opcodes: &[Opcode]| opcodes.iter().any(|&opcode| it.is(opcode));
    let (to_integer, to_float) = ([FpToSi, FpToUi], [SiToFp, UiToFp]);
    for (first, second) in
        [(&[FpTrunc][..], &[FpExt][..]), (&to_integer, &to_float), (&to_float, &to_integer)]
    {
        if !instructions.iter().any(|&it| is_any(it, first)) {
            continue;
        }
        for &it in
            instructions.iter().filter(|&&it| is_any(it, second) && width(it.operand(0).ty()) > 1)
        {
            let (builder, value, word) = (Builder::before(it), it.operand(0), module.int(32));
            let count = super::ask(&builder, "word", word, &[module.i32(GROUP_COUNT)]);
            let zero = builder.fit(builder.equal(count, word.zero()), width(value.ty()));
            it.set_operand(
                0,
                builder.with_bits(builder.xor(builder.bits_of(value), zero), value.ty()),
            );
        }
    }
}
