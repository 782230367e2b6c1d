//! Defines the functions of the C library that the inputs call and that a device can do: as an
//! instruction where there is one, else with the runtime's routine.
//!
//! ```text
//! before:  declare float @floorf(float)
//! after:   define internal float @floorf(float %x) alwaysinline {
//!            %y = call float @llvm.floor.f32(float %x)
//! ```

mod complex;

use warpway_device::abi::Printed;
use warpway_llvm::{Builder, Module, TypeKind, Value};

use crate::Result;
use crate::ir::{self, c_string, call_routine, define, end_in_fault};
use crate::passes::{self, Run};

/// C's name for `double`, LLVM's, and the number of operands.
const NATIVE: [(&str, &str, usize); 13] = [
    ("sqrt", "sqrt", 1),
    ("fabs", "fabs", 1),
    ("floor", "floor", 1),
    ("ceil", "ceil", 1),
    ("trunc", "trunc", 1),
    ("round", "round", 1),
    ("rint", "rint", 1),
    ("nearbyint", "rint", 1),
    ("roundeven", "rint", 1),
    ("copysign", "copysign", 2),
    ("fmin", "minnum", 2),
    ("fmax", "maxnum", 2),
    ("fma", "fma", 3),
];

/// The functions, beside math, whose routine has their own name. For all others it starts with `c_`.
const PRINTING: [&str; 7] = ["puts", "putchar", "putc", "fputc", "fputs", "fwrite", "fflush"];

/// Linux has a text for each `errno` below this.
const ERROR_NUMBERS: u32 = 134;

/// Tells the optimiser which of them end the item, long before they are defined.
pub(super) fn declare_endings(module: &Module) {
    let named = ["abort", "__assert_fail"].into_iter().filter_map(|name| module.function(name));
    named.filter(|function| function.is_declaration()).for_each(passes::declare_ending);
}

pub(super) fn define_c_library(run: &Run<'_>, module: &Module) -> Result<()> {
    for (name, kind) in [("stdout", Printed::STDOUT), ("stderr", Printed::STDERR)] {
        if let Some(variable) =
            module.variable(name).filter(|it| it.is_declaration() && !it.users().is_empty())
        {
            let constant = module.add_constant(&ir::own_name("stream"), stream(module, kind), 8);
            variable.replace_uses(constant);
        }
    }
    for function in module.functions() {
        let (signature, name) = (function.content_type(), function.name());
        let misused = || function.calls().iter().any(|call| call.call_signature() != signature);
        if !function.is_declaration()
            || function.is_intrinsic()
            || signature.is_variadic()
            || misused()
        {
            continue;
        }
        let (result, parameters) = (signature.result(), function.parameters());
        let mut types = signature.parameters().into_iter().chain([result]);
        let is_math = types.any(|ty| matches!(ty.kind(), TypeKind::Float(_)));
        let routine = match name.as_str() {
            "bcmp" => "c_memcmp".into(),
            // As Windows spells them.
            "_hypot" | "_hypotf" => name[1..].into(),
            "__udivti3" | "__umodti3" | "__divti3" | "__modti3" => name[2..].into(),
            _ if PRINTING.contains(&name.as_str())
                || is_math && run.services.has_routine(&name)? =>
            {
                name.clone()
            }
            _ => format!("c_{name}"),
        };
        let finish = |builder: Builder<'_>, value: Value<'_>| {
            builder.ret((!result.is_void()).then_some(value));
        };
        if let Some(intrinsic) = native(function, &name) {
            let builder = define(function);
            let value = builder.call(intrinsic, &parameters);
            finish(builder, value);
        } else if run.services.has_routine(&routine)? {
            let builder = define(function);
            let value = call_routine(&builder, &routine, result, &parameters);
            finish(builder, value);
        } else if let routine = format!("c_out_{name}")
            && run.services.has_routine(&routine)?
            && result.is_sized()
        {
            define_through_memory(function, &routine);
        } else if let ("memcpy" | "memmove" | "memset", &[to, from, size]) =
            (name.as_str(), &parameters[..])
        {
            let builder = define(function);
            let (from, overloads) = match from.ty().is_pointer() {
                true => (from, vec![to.ty(), from.ty(), size.ty()]),
                false => (builder.resize(from, module.int(8), false), vec![to.ty(), size.ty()]),
            };
            let intrinsic = module.intrinsic(&format!("llvm.{name}"), &overloads);
            builder.call(intrinsic, &[to, from, size, module.bool(false)]);
            finish(builder, to);
        } else if let ("abs" | "labs" | "llabs", &[x]) = (name.as_str(), &parameters[..]) {
            let builder = define(function);
            let value =
                builder.call(module.intrinsic("llvm.abs", &[x.ty()]), &[x, module.bool(false)]);
            finish(builder, value);
        } else if matches!(name.as_str(), "__mulsc3" | "__muldc3") {
            complex::define_product(function);
        } else if let ("__assert_fail", &[test, file, line, _])
        | ("__assert_rtn", &[_, file, line, test]) = (name.as_str(), &parameters[..])
        {
            let builder = define(function);
            call_routine(&builder, "assert_fail", module.void(), &[test, file, line]);
            builder.unreachable();
        } else if let ("__xpg_strerror_r", &[number, out, size]) = (name.as_str(), &parameters[..])
        {
            let builder = define(function);
            let arguments = [number, out, size, error_texts(module), module.i32(ERROR_NUMBERS)];
            let value = call_routine(&builder, "strerror_r", result, &arguments);
            finish(builder, value);
        } else if name == "abort" {
            end_in_fault(&define(function), "aborted", &[]);
        }
    }
    Ok(())
}

/// Defines `function` by a routine that takes a place for the result, and every argument as scalars. Hosts pass a complex
/// number or a small struct in different ways, all of which keep its bytes.
fn define_through_memory(function: Value<'_>, routine: &str) {
    let (module, result, builder) =
        (function.module(), function.content_type().result(), define(function));
    let out = builder.alloca(module.bytes(16), 16);
    let scalars =
        function.parameters().into_iter().flat_map(|parameter| match parameter.ty().len() as u32 {
            0 => vec![parameter],
            count => (0..count).map(|at| builder.extract(parameter, at)).collect(),
        });
    call_routine(
        &builder,
        routine,
        module.void(),
        &Vec::from_iter([out].into_iter().chain(scalars)),
    );
    builder.ret(Some(builder.load(result, out, 16)));
}

/// The `FILE *` for a kind of [`Printed`]. There are no other streams, since nothing opens one.
pub(super) fn stream(module: &Module, kind: u32) -> Value<'_> {
    module.ptr().constant(u64::from(kind) + 16)
}

/// The host's text for each `errno`, with a NUL after each. Every `io::Error` can ask for one.
fn error_texts(module: &Module) -> Value<'_> {
    let text = |number| {
        let message = std::io::Error::from_raw_os_error(number as i32).to_string();
        message.split(" (os error").next().unwrap_or_default().to_owned()
    };
    c_string(module, &(0..ERROR_NUMBERS).map(text).collect::<Vec<_>>().join("\0"))
}

/// The intrinsic that does what `function` does, if it has the signature that its name implies.
fn native<'m>(function: Value<'m>, name: &str) -> Option<Value<'m>> {
    let module = function.module();
    NATIVE.iter().find_map(|&(c_name, intrinsic, operands)| {
        let ty = match name.strip_prefix(c_name)? {
            "" => module.double(),
            "f" => module.float(),
            _ => return None,
        };
        let fits = function.content_type() == ty.function(&vec![ty; operands]);
        fits.then(|| module.intrinsic(&format!("llvm.{intrinsic}"), &[ty]))
    })
}
