//! Calls the platform's library for the mathematical functions that have since become intrinsics,
//! as a compiler of the time would have.
//!
//! ```text
//! before:  %y = call float @llvm.tan.f32(float %x)
//! after:   %y = call float @tanf(float %x)                 ; or @_Z3tanf, @__nv_tanf
//! ```

use warpway_llvm::{Builder, Opcode, TypeKind, Value};

const FUNCTIONS: &str = "tan asin acos atan atan2 sinh cosh tanh exp10 ldexp frexp modf";
/// Intrinsics of every version, which are asked for only where libNVVM must take them from libdevice.
const ON_DEVICE: &str = "sin cos exp exp2 log log2 log10 pow powi";
const SPIR_FUNCTION: u32 = 75;

/// The members of the result, unless the platform has no such function.
pub(super) fn call_math_library<'m>(
    builder: &Builder<'m>,
    call: Value<'m>,
) -> Option<Vec<Value<'m>>> {
    let (module, callee, ty) = (call.module(), call.callee().name(), call.operand(0).ty());
    let is_known =
        |stem: &&str| FUNCTIONS.split(' ').chain(ON_DEVICE.split(' ')).any(|it| it == *stem);
    let stem = callee.split('.').nth(1).filter(is_known)?;
    // Libraries have nothing for `half`, each of which is a `float`.
    let wide = if ty.kind() == TypeKind::Float(16) { module.float() } else { ty };
    let TypeKind::Float(bits) = wide.kind() else { return None };
    let stored = match stem {
        "frexp" => Some(call.ty().member(1)),
        "modf" => Some(wide),
        _ => None,
    };
    let is_int = |ty| ty == module.int(32);
    if stem == "frexp" && !stored.is_some_and(is_int)
        || matches!(stem, "ldexp" | "powi") && !is_int(call.operand(1).ty())
    {
        return None;
    }
    let (name, convention) = library_name(&module.triple(), stem, bits)?;
    let mut parameters: Vec<_> =
        call.arguments().iter().map(|it| if it.ty() == ty { wide } else { it.ty() }).collect();
    let slot =
        stored.map(|ty| Builder::at_start(call.parent()).alloca(ty, module.layout().align(ty)));
    parameters.extend(slot.map(Value::ty));
    let function = module.function(&name).unwrap_or_else(|| {
        let function = module.add_function(&name, wide.function(&parameters));
        function.set_convention(convention);
        function.mark("nounwind");
        function
    });
    // The module may use the name for something of its own.
    let is_library = function.name() == name && !function.is_local() && function != call.parent();
    if !is_library || function.content_type() != wide.function(&parameters) {
        return None;
    }

    let widen =
        |it: Value<'m>| if it.ty() == ty { builder.cast(Opcode::FpExt, it, wide) } else { it };
    let narrow =
        |it: Value<'m>| if it.ty() == wide { builder.cast(Opcode::FpTrunc, it, ty) } else { it };
    let arguments: Vec<_> = call.arguments().into_iter().map(widen).chain(slot).collect();
    let result = builder.call(function, &arguments);
    let second = stored.zip(slot).map(|(ty, slot)| builder.load(ty, slot, slot.align()));
    Some([result].into_iter().chain(second).map(narrow).collect())
}

/// The function's name and its calling convention.
fn library_name(triple: &str, stem: &str, bits: u32) -> Option<(String, u32)> {
    let processor = triple.split('-').next().unwrap_or_default();
    let is = |family| processor.starts_with(family);
    let suffix = match bits {
        32 => "f",
        64 => "",
        80 => "l",
        _ => "f128",
    };
    Some(match bits {
        _ if is("air") || is("dxil") || is("r600") => return None,
        32 | 64 if is("spir") => {
            let letter = if bits == 32 { "f" } else { "d" };
            let second = match stem {
                "atan2" => letter.to_owned(),
                "ldexp" => "i".to_owned(),
                "frexp" => "Pi".to_owned(),
                "modf" => format!("P{letter}"),
                _ => String::new(),
            };
            (format!("_Z{}{stem}{letter}{second}", stem.len()), SPIR_FUNCTION)
        }
        32 | 64 if is("nvptx") => (format!("__nv_{stem}{suffix}"), 0),
        32 | 64 if is("amdgcn") => (format!("__ocml_{stem}_f{bits}"), 0),
        _ if is("spir") || is("nvptx") || is("amdgcn") => return None,
        _ if stem == "exp10" && triple.contains("apple") => (format!("__exp10{suffix}"), 0),
        _ => (format!("{stem}{suffix}"), 0),
    })
}
