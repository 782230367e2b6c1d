//! Windows' runtime has no routine for a whole exponent, so there the host's `powi` calls `pow`, which is more accurate than
//! repeated squaring. A constant exponent becomes products on every host.
//!
//! ```text
//! before:  %y = call float @llvm.powi.f32.i32(float %x, i32 %n)
//! after:   %e = sitofp i32 %n to float
//!          %y = call float @llvm.pow.f32(float %x, float %e)
//! ```

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::ir::Arithmetic;

pub(super) fn raise_as_windows_does(module: &Module) {
    let powers = module.functions().into_iter().filter(|it| it.name().starts_with("llvm.powi."));
    for call in powers.flat_map(Value::calls) {
        let (builder, exponent) = (Builder::before(call), call.operand(1));
        if !exponent.is_constant() && matches!(call.ty().kind(), TypeKind::Float(_)) {
            let exponent = builder.cast(Opcode::SiToFp, exponent, call.ty());
            call.replace_with(builder.intrinsic("pow", &[call.operand(0), exponent]));
        }
    }
}
