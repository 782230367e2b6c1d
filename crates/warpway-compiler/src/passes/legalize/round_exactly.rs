//! Calls the runtime for division and roots, on devices that let them be a few units off, and for multiply-adds, on
//! those that may round them twice. This comes after the optimiser, which knows the operations but not the routines.
//!
//! ```text
//! before:  %q = fdiv float %a, %b
//! after:   %q = call float @__warpway_rounded_divide32(float %a, float %b, i1 %fuses)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{self, Arithmetic, width};
use crate::passes::Run;

/// LLVM's flags `arcp` and `afn`, of which `fast_math` sets both.
const APPROXIMATE: u32 = 16 | 64;

/// Asks whether the device rounds a multiply-add of floats with so many bits once.
pub(crate) type Fuses = for<'m> fn(&Builder<'m>, u32) -> Value<'m>;

/// The module has been reduced to scalars.
pub(crate) fn round_exactly(module: &Module, fuses: Fuses) {
    for it in module.instructions() {
        let (name, mut operands) = match intrinsic_stem(it).as_deref() {
            Some("sqrt") => ("sqrt", it.arguments()),
            Some("fma") => ("fma", it.arguments()),
            _ if it.is(Opcode::FDiv) => ("divide", it.operands().collect()),
            _ => continue,
        };
        if it.fast_math().unwrap_or(0) & APPROXIMATE != APPROXIMATE {
            let (builder, bits) = (Builder::before(it), width(it.ty()));
            operands.push(fuses(&builder, bits));
            it.replace_with(builder.call_named(
                &ir::routine(format_args!("rounded_{name}{bits}")),
                it.ty(),
                &operands,
            ));
        }
    }
}

/// Defines the routines that this pass and `soften_doubles` have called, and reduces them too. Their own
/// divisions, roots and multiply-adds are the device's.
pub(super) fn link_arithmetic(run: &Run<'_>, module: &mut Module) -> Result<()> {
    let old: Vec<_> = module.definitions().into_iter().map(Value::name_bytes).collect();
    if !run.services.link_runtime(module)? {
        return Ok(());
    }
    let new = module.definitions().into_iter().filter(|it| !old.contains(&it.name_bytes()));
    for it in new.flat_map(Value::instructions) {
        let native = |stem| Builder::before(it).intrinsic(stem, &it.arguments());
        match it.called_function().map(Value::name).as_deref() {
            Some("fma" | "fmaf") => it.replace_with(native("fma")),
            Some("sqrt" | "sqrtf") => {
                let estimate = native("sqrt");
                estimate.add_fast_math(APPROXIMATE);
                it.replace_with(estimate);
            }
            _ if it.is(Opcode::FDiv) || intrinsic_stem(it).is_some_and(|it| it == "sqrt") => {
                it.add_fast_math(APPROXIMATE)
            }
            _ => {}
        }
    }
    run.apply(module, &[super::reduce])
}
