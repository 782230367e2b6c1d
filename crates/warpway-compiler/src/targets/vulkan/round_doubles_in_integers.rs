//! Has the runtime round doubles to whole numbers. Lavapipe 26.2 leaves those from 2^31 on as they are, unless its
//! vectors have 512 bits. A GPU loses little by this, since most are many times slower with doubles than with integers.
//!
//! ```text
//! before:  %whole = call double @llvm.trunc.f64(double %x)
//! after:   %whole.bits = call i64 @__warpway_softdf_trunc(i64 %x.bits)
//! ```

use warpway_llvm::{Builder, Module};

use crate::analysis::effects::intrinsic_stem;
use crate::ir::{self, Arithmetic};

pub(super) fn round_doubles_in_integers(module: &Module) {
    for it in module.instructions().into_iter().filter(|it| it.ty() == module.double()) {
        let name = match intrinsic_stem(it).as_deref() {
            Some("rint" | "nearbyint" | "roundeven") => "roundeven".to_owned(),
            Some(name @ ("floor" | "ceil" | "trunc" | "round")) => name.into(),
            _ => continue,
        };
        let (builder, routine) = (Builder::before(it), ir::routine(format_args!("softdf_{name}")));
        let bits = builder.call_named(&routine, module.int(64), &[builder.bits_of(it.operand(0))]);
        it.replace_with(builder.with_bits(bits, it.ty()));
    }
}
