//! Passes the arguments of `printf` and `fprintf` as words, for the host to format. The count of
//! characters is not known on the device, so a call whose result is used is left to be refused. So is
//! one with a format that the launcher cannot print; if that is no constant, the device checks it.
//!
//! ```text
//! before:  call i32 (ptr, ...) @printf(ptr @format, i32 %n)
//! after:   store i64 %n.wide, ptr %words
//!          call void @__warpway_printf(ptr %stdout, ptr @format, ptr %words, i64 1)
//! ```

use warpway_device::abi::{Printed, is_printf_format};
use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use super::define_c_library::stream;
use crate::analysis::constants::Constant;
use crate::ir::call_routine;

pub(crate) fn pack_printf_arguments(module: &Module) {
    // With `_FORTIFY_SOURCE`, a flag comes before the format.
    for (name, skipped) in
        [("printf", 0), ("__printf_chk", 1), ("fprintf", 1), ("__fprintf_chk", 2)]
    {
        let declared = module.function(name).filter(|function| function.is_declaration());
        for call in declared.map(Value::calls).unwrap_or_default() {
            let arguments = call.arguments();
            let Some((&format, values)) = arguments.get(skipped..).and_then(<[_]>::split_first)
            else {
                continue;
            };
            let fits = |it: &Value<'_>| {
                matches!(
                    it.ty().kind(),
                    TypeKind::Int(..=64) | TypeKind::Float(64) | TypeKind::Pointer(0)
                )
            };
            let text = Constant::at(format).and_then(|format| format.c_string());
            let is_refused = text.as_ref().is_some_and(|text| !is_printf_format(text));
            if !call.users().is_empty() || !values.iter().all(fits) || is_refused {
                continue;
            }
            let (builder, word, count) =
                (Builder::before(call), module.int(64), values.len() as u64);
            if text.is_none() {
                call_routine(&builder, "check_format", module.void(), &[format]);
            }
            let words = Builder::at_start(call.parent()).alloca(word.array(count.max(1)), 8);
            for (index, &value) in (0..).zip(values) {
                let value = match value.ty().kind() {
                    TypeKind::Int(_) => builder.resize(value, word, true),
                    TypeKind::Float(_) => builder.cast(Opcode::BitCast, value, word),
                    _ => builder.cast(Opcode::PtrToInt, value, word),
                };
                builder.store(value, builder.offset(words, 8 * index), 8);
            }
            let stream = if name.contains("fprintf") {
                arguments[0]
            } else {
                stream(module, Printed::STDOUT)
            };
            let arguments = [stream, format, words, module.i64(count)];
            call_routine(&builder, "printf", module.void(), &arguments);
            call.erase();
        }
    }
}
