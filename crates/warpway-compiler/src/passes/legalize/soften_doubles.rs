//! Keeps each `double` as its bits, and computes with routines of the runtime, for devices that
//! have no such type, as Apple's and many of Intel's.
//!
//! ```text
//! before:  %sum = fadd double %a, %b
//! after:   %sum = call i64 @__warpway_softdf_add(i64 %a, i64 %b)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Type, Value};

use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{self, Arithmetic};
use crate::passes::legalize::parts::{Parts, Scheme, bits_of_constant, split};

const SIGN: u64 = 1 << 63;

/// Whether the module has a double, or will once it is reduced: a fused operation on halves.
pub(crate) fn has_doubles(module: &Module) -> bool {
    let is_double = |value: Value<'_>| value.ty().any(&|ty| ty == module.double());
    let is_fused = |it: Value<'_>| {
        it.ty().scalar().kind() == warpway_llvm::TypeKind::Float(16)
            && intrinsic_stem(it).is_some_and(|name| name == "fma")
    };
    let has_double = |it: Value<'_>| it.operands().chain([it]).any(is_double) || is_fused(it);
    module.instructions().into_iter().any(has_double)
}

/// The module has been reduced to scalars.
pub(super) fn soften_doubles(module: &mut Module) -> Result<()> {
    if !has_doubles(module) {
        return Ok(());
    }
    // The optimiser would take the type from a slot.
    for slot in module.instructions().into_iter().filter(|it| it.is(Opcode::Alloca)) {
        if slot.allocated_type().any(&|ty| ty == module.double()) {
            let bytes = module.bytes(module.layout().size(slot.allocated_type()));
            let plain = Builder::before(slot).alloca(bytes, slot.align());
            plain.set_operand(0, slot.operand(0));
            slot.replace_with(plain);
        }
    }
    split(module, &Scheme { types, constant: bits_of_constant, also: |_| false, rewrite })
}

fn types(ty: Type<'_>) -> Option<Vec<Type<'_>>> {
    (ty == ty.module().double()).then(|| vec![ty.module().int(64)])
}

fn rewrite<'m>(
    parts: &Parts<'_, 'm>,
    builder: &Builder<'m>,
    it: Value<'m>,
) -> Option<Vec<Value<'m>>> {
    let (module, ty, opcode) = (it.module(), it.ty(), it.opcode()?);
    let (word, sign) = (module.int(64), module.i64(SIGN));
    let bits = |index| parts.of(it.operand(index))[0];
    let call_as = |result, name: &str, arguments: &[Value<'m>]| {
        builder.call_named(&ir::routine(format_args!("softdf_{name}")), result, arguments)
    };
    let call = |name: &str, arguments: &[Value<'m>]| call_as(word, name, arguments);
    let magnitude = || builder.and(bits(0), module.i64(!SIGN));
    Some(vec![match opcode {
        Opcode::BitCast | Opcode::Load | Opcode::Store => parts.move_bits(builder, it),
        Opcode::FNeg => builder.xor(bits(0), sign),
        Opcode::FAdd => call("add", &[bits(0), bits(1)]),
        Opcode::FSub => call("add", &[bits(0), builder.xor(bits(1), sign)]),
        Opcode::FMul => call("multiply", &[bits(0), bits(1)]),
        Opcode::FDiv => call("divide", &[bits(0), bits(1)]),
        Opcode::FCmp => {
            let outcome = call_as(module.int(32), "compare", &[bits(0), bits(1)]);
            builder.is_set(builder.and(outcome, module.i32(it.float_predicate())))
        }
        Opcode::FpExt if bits(0).ty() == module.float() => {
            call("from_float", &[builder.bits_of(bits(0))])
        }
        Opcode::FpTrunc if ty == module.float() => {
            builder.with_bits(call_as(module.int(32), "to_float", &[bits(0)]), ty)
        }
        Opcode::UiToFp => call("from_unsigned", &[builder.resize(bits(0), word, false)]),
        Opcode::SiToFp => call("from_signed", &[builder.resize(bits(0), word, true)]),
        Opcode::FpToUi | Opcode::FpToSi => {
            builder.resize(call("to_integer", &[bits(0)]), ty, false)
        }
        Opcode::Call => match intrinsic_stem(it)?.as_str() {
            "fabs" => magnitude(),
            "copysign" => builder.or(magnitude(), builder.and(bits(1), sign)),
            "rint" | "nearbyint" | "roundeven" => call("roundeven", &[bits(0)]),
            name @ ("sqrt" | "floor" | "ceil" | "trunc" | "round") => call(name, &[bits(0)]),
            name @ ("minnum" | "maxnum") => call(name, &[bits(0), bits(1)]),
            "fma" => call("fma", &[0, 1, 2].map(bits)),
            _ => return None,
        },
        _ => return None,
    }])
}
