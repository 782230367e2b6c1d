//! Hides from the driver that an integer which becomes a float was one before. Outside its vector
//! code, Intel's runtime for CPUs makes one truncation of the two conversions, which turns -0.5
//! into -0.0 and not 0.0. The driver inlines and follows memory, so any two conversions count.
//!
//! ```text
//! before:  %whole = fptosi float %x to i32        after:  %whole = fptosi float %x to i32
//!          %y = sitofp i32 %whole to float                %same = xor i32 %whole, %zero
//!                                                         %y = sitofp i32 %same to float
//! ```

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use super::unknown_zero::UnknownZeros;
use crate::analysis::effects::intrinsic_name;
use crate::ir::Arithmetic;

pub(crate) fn hide_round_trips(module: &Module) {
    let (instructions, mut zeros) = (module.instructions(), UnknownZeros::default());
    let makes_integer = |it: &Value<'_>| {
        matches!(it.opcode(), Some(Opcode::FpToSi | Opcode::FpToUi))
            || intrinsic_name(*it).is_some_and(|name| name.starts_with("fpto"))
    };
    if !instructions.iter().any(makes_integer) {
        return;
    }
    let makes_float = |it: &Value<'_>| matches!(it.opcode(), Some(Opcode::SiToFp | Opcode::UiToFp));
    for conversion in instructions.into_iter().filter(makes_float) {
        let integer = conversion.operand(0);
        if matches!(integer.ty().kind(), TypeKind::Int(8..)) {
            let zero = zeros.get(conversion.parent(), integer.ty());
            conversion.set_operand(0, Builder::before(conversion).xor(integer, zero));
        }
    }
}
