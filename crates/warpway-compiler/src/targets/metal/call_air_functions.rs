//! Replaces the intrinsics that are left with AIR's functions, and refuses whatever else the
//! driver's compiler would not know. The precise forms are used, never `air.fast_*`.
//!
//! ```text
//! before:  %least = call i32 @llvm.umin.i32(i32 %a, i32 %b)
//! after:   %least = call i32 @air.min.u.i32(i32 %a, i32 %b)
//! ```

use warpway_llvm::{Attribute, Builder, Module, Place, Type, TypeKind, Value};

use crate::analysis::effects::intrinsic_stem;
use crate::analysis::graph::callers;
use crate::ir::{Arithmetic, Builtin, width};
use crate::{Error, Result, ir};

pub(super) fn call_air_functions(module: &Module) -> Result<()> {
    for call in module.functions().into_iter().filter(|it| it.is_intrinsic()).flat_map(Value::calls)
    {
        if let Some(value) = intrinsic_stem(call).and_then(|name| replacement(call, &name)) {
            call.replace_with(value);
        }
    }
    for call in Builtin::MultiplyHigh.calls(module) {
        call.replace_with(pure(&Builder::before(call), "mul_hi.u", &call.arguments()));
    }
    let is_known =
        |callee: Value<'_>| !callee.is_declaration() || callee.name().starts_with("air.");
    let is_foreign = |ty: Type<'_>| match ty.kind() {
        TypeKind::Int(bits) => bits > 64,
        TypeKind::Float(bits) => bits != 32,
        kind => kind == TypeKind::Other,
    };
    let is_left = |it: &Value<'_>| {
        it.ty().any(&is_foreign) || it.is_call() && !it.called_function().is_some_and(is_known)
    };
    if let Some(left) = module.instructions().into_iter().find(is_left) {
        let function = ir::path_of(left.parent());
        return Err(Error::Input(format!("Metal has nothing for `{left}`, in `{function}`")));
    }
    let mut declared = module.functions();
    declared.retain(|it| it.is_declaration());
    declared
        .iter()
        .for_each(|it| ["nounwind", "willreturn"].into_iter().for_each(|flag| it.mark(flag)));
    // A wide atomic that was relaxed now has fences.
    module.definitions().into_iter().for_each(|it| it.unmark("nosync"));
    // So that the driver's optimiser leaves the control flow around them alone.
    callers(declared.into_iter().filter(|it| it.has("convergent")))
        .into_iter()
        .for_each(|it| it.mark("convergent"));
    Ok(())
}

/// How AIR's names spell a scalar type.
pub(super) fn suffix(ty: Type<'_>) -> String {
    format!("{}{}", if matches!(ty.kind(), TypeKind::Float(_)) { 'f' } else { 'i' }, width(ty))
}

fn replacement<'m>(call: Value<'m>, name: &str) -> Option<Value<'m>> {
    let (builder, ty, arguments) = (Builder::before(call), call.ty(), call.arguments());
    let air = match name {
        "fabs" | "floor" | "ceil" | "trunc" | "round" | "rint" | "sqrt" | "fma" => name,
        "nearbyint" | "roundeven" => "rint",
        "minnum" => "fmin",
        "maxnum" => "fmax",
        "smin" => "min.s",
        "smax" => "max.s",
        "umin" => "min.u",
        "umax" => "max.u",
        "ctpop" => "popcount",
        "ctlz" => "clz",
        "cttz" => "ctz",
        "copysign" => {
            let [magnitude, sign] = [0, 1].map(|at| builder.bits_of(arguments[at]));
            let top = builder.shift(sign.ty().constant(1), i64::from(width(ty)) - 1);
            let bits = builder.or(builder.and(magnitude, builder.not(top)), builder.and(sign, top));
            return Some(builder.with_bits(bits, ty));
        }
        _ => return None,
    };
    Some(pure(&builder, air, &arguments))
}

/// Calls a function that only computes a value of its first argument's type.
fn pure<'m>(builder: &Builder<'m>, name: &str, arguments: &[Value<'m>]) -> Value<'m> {
    let ty = arguments[0].ty();
    let result = builder.call_named(&format!("air.{name}.{}", suffix(ty)), ty, arguments);
    result.callee().add_attribute(Place::Function, Attribute::Number("memory", 0));
    result
}
