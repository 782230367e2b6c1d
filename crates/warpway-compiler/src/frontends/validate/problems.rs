//! What no device can do, in words for the user.

use warpway_llvm::{Opcode, Type, TypeKind, Value, ValueKind};

use crate::Code;
use crate::frontends::julia::{JULIA_OBJECT, JULIA_TASK};
use crate::ir::{self, Builtin, Trait};
use crate::passes::{EXPLANATION, Problem};

/// The intrinsics that belong to one processor, or that ask about the host's stack or clock.
const HOST_INTRINSICS: [&str; 21] = [
    "aarch64",
    "amdgcn",
    "arm",
    "nvvm",
    "riscv",
    "spv",
    "wasm",
    "eh",
    "frameaddress",
    "returnaddress",
    "addressofreturnaddress",
    "readcyclecounter",
    "readsteadycounter",
    "read_register",
    "write_register",
    "thread",
    "clear_cache",
    "get",
    "set",
    "load",
    "instrprof",
];

fn problem(code: Code, message: String, help: &str) -> Option<Problem> {
    Some(Problem { code, message, help: help.into(), symbol: None })
}

pub(super) fn in_instruction(instruction: Value<'_>, host_flags: Option<&str>) -> Option<Problem> {
    let is_exotic = |ty: Type<'_>| matches!(ty.kind(), TypeKind::Float(65..));
    if let Some(value) =
        instruction.operands().chain([instruction]).find(|it| it.ty().any(&is_exotic))
    {
        let message =
            format!("the kernel computes with `{}`, a float of more than 64 bits", value.ty());
        return problem(Code::Unsupported, message, "use `f64` or `double`");
    }
    let is_unknown = |ty: Type<'_>| ty.kind() == TypeKind::Other && ty.is_sized();
    if let Some(value) =
        instruction.operands().chain([instruction]).find(|it| it.ty().any(&is_unknown))
    {
        let message = format!("the kernel computes with `{}`, which few devices have", value.ty());
        return problem(Code::Unsupported, message, "use `float`, `_Float16` or integers");
    }
    let is_foreign = |it: &Value<'_>| matches!(it.ty().scalar().kind(), TypeKind::Pointer(1..));
    if let Some(pointer) = instruction.operands().chain([instruction]).find(is_foreign) {
        let message = format!("the kernel uses a `{}`", pointer.ty().scalar());
        let shared = Builtin::Shared.symbol();
        let help = format!(
            "only IR for `spir64` may have address spaces; for shared memory, call `{shared}`"
        );
        return problem(Code::Unsupported, message, &help);
    }
    match instruction.opcode()? {
        Opcode::IndirectBr => problem(
            Code::Unsupported,
            "the kernel jumps to a computed label".into(),
            "use a `switch`",
        ),
        Opcode::VaArg => variadic(),
        Opcode::Call | Opcode::CallBr => in_call(instruction, host_flags),
        Opcode::AtomicRmw if instruction.atomic_op() == warpway_llvm::AtomicOp::Other => problem(
            Code::Unsupported,
            "the kernel uses an atomic operation that neither Rust nor C has".into(),
            "use a compare-and-swap loop",
        ),
        Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
            let value = if instruction.is(Opcode::Load) {
                instruction
            } else {
                instruction.operand(u32::from(!instruction.is(Opcode::Store)))
            };
            let is_atomic = instruction.ordering() != warpway_llvm::Ordering::NotAtomic;
            (is_atomic && instruction.module().layout().size(value.ty()) > 8).then_some(())?;
            problem(
                Code::Unsupported,
                "the kernel uses an atomic of more than 64 bits".into(),
                "use narrower ones",
            )
        }
        _ => None,
    }
}

fn variadic() -> Option<Problem> {
    problem(
        Code::Unsupported,
        "the kernel uses a function with variable arguments".into(),
        "only `printf` may take them; pass an array",
    )
}

fn in_call(call: Value<'_>, host_flags: Option<&str>) -> Option<Problem> {
    let callee = call.callee();
    let blame = |otherwise: &str| match host_flags {
        Some(flags) => format!(
            "the cause is probably `-Ctarget-cpu` or `-Ctarget-feature` (such as `-Ctarget-cpu=native` in \
             RUSTFLAGS, or `-march`), which makes crates choose code for {flags}; build without it"
        ),
        None => otherwise.to_owned(),
    };
    if let Some((text, _)) = callee.as_assembly() {
        let message = format!(
            "the kernel uses inline assembly: `{}`",
            text.lines().next().unwrap_or_default().trim()
        );
        return problem(
            Code::HostAssembly,
            message,
            &blame("assembly is for the host's processor; write it in plain code"),
        );
    }
    if !callee.is_function() || call.call_signature().is_variadic() && !callee.is_declaration() {
        return variadic();
    }
    let name = callee.name();
    let family = name.strip_prefix("llvm.").map(|rest| rest.split('.').next().unwrap_or(rest));
    match family {
        Some("x86") => {
            let help = match ["rcp", "rsqrt"].iter().any(|approximate| name.contains(approximate)) {
                true => "its result differs from one processor to the next; divide, or use `sqrt` (in Eigen, -DEIGEN_FAST_MATH=0)"
                    .into(),
                false => blame(
                    "SSE and SSE2 work on devices; put anything later behind `is_x86_feature_detected!`",
                ),
            };
            problem(
                Code::HostIntrinsic,
                format!("the kernel uses the x86 instruction `{}`", &name["llvm.x86.".len()..]),
                &help,
            )
        }
        Some("aarch64") => {
            let instruction = &name["llvm.aarch64.".len()..];
            let help = blame(
                "most of NEON works on devices, but not this; use portable code, or put it behind `is_aarch64_feature_detected!` if it is optional",
            );
            problem(
                Code::HostIntrinsic,
                format!("the kernel uses the AArch64 instruction `{instruction}`"),
                &help,
            )
        }
        Some("va_start" | "va_copy") => variadic(),
        Some(family)
            if HOST_INTRINSICS.contains(&family) && !name.starts_with("llvm.get.active")
                || !callee.is_intrinsic() =>
        {
            problem(
                Code::HostIntrinsic,
                format!("the kernel uses `{name}`, which belongs to one kind of processor"),
                "use portable code",
            )
        }
        None if callee.is_declaration() && call.call_signature() != callee.content_type() => {
            let message = format!(
                "the kernel calls `{name}` as {}, but declares it otherwise",
                call.call_signature()
            );
            problem(Code::Undefined, message, "give it a prototype")
        }
        _ => None,
    }
}

pub(super) fn in_symbol(symbol: Value<'_>) -> Option<Problem> {
    let problem = of_symbol(symbol)?;
    let path = ir::demangle(&ir::host_state_name(symbol).unwrap_or_else(|| symbol.name()));
    Some(Problem { symbol: Some(path), ..problem })
}

fn is_from_clang(symbol: Value<'_>) -> bool {
    let mut producers = symbol
        .module()
        .named_metadata("llvm.ident")
        .into_iter()
        .filter_map(|it| it.operand(0)?.as_text());
    producers.any(|producer| producer.contains("clang version"))
}

fn of_symbol(symbol: Value<'_>) -> Option<Problem> {
    let name = symbol.name();
    if let Some(original) = ir::host_state_name(symbol) {
        let path = ir::demangle(&original);
        // A thread-local lies within items that its macro makes.
        let path = ["::{K#", "::{constant"]
            .into_iter()
            .fold(&*path, |path, end| path.split(end).next().unwrap_or(path));
        return match symbol.is_thread_local() {
            true => problem(
                Code::ThreadLocal,
                format!(
                    "the kernel uses the thread-local `{path}`, which belongs to a host thread"
                ),
                "read it on the host, and capture the value",
            ),
            false => problem(
                Code::HostStatic,
                format!(
                    "the kernel uses the mutable static `{path}`, whose value belongs to the host"
                ),
                "read it on the host and capture the value, or declare it with `warpway::device_static!`",
            ),
        };
    }
    if symbol.kind() == ValueKind::Resolver {
        return problem(
            Code::Undefined,
            format!("the kernel calls `{name}`, which the host's loader picks"),
            "call one version",
        );
    }
    if !symbol.is_declaration() || symbol.is_intrinsic() {
        return None;
    }
    if symbol.is_function()
        && let Some((code, message, help)) = EXPLANATION.of(symbol)
    {
        return problem(code, message, &help);
    }
    let path = ir::demangle(&name);
    let late = Builtin::of(symbol).filter(|builtin| builtin.is(Trait::Late));
    match late.map(|builtin| builtin.signature(symbol.module())) {
        Some(signature) if signature == symbol.content_type() => None,
        Some(signature) => problem(
            Code::Undefined,
            format!("`{name}` is declared as {}", symbol.content_type()),
            &format!("its type is {signature}"),
        ),
        None if name == JULIA_TASK => problem(
            Code::ThreadLocal,
            "the kernel uses Julia's task-local state, as `rand` and allocation do".into(),
            "a work item is no task; seed a generator from the item's index, and keep to plain data",
        ),
        None if name.starts_with(JULIA_OBJECT) => problem(
            Code::HostStatic,
            "the kernel uses an object or global of the Julia process that compiled it".into(),
            "pass its value as an argument, or its data in a buffer",
        ),
        None if name == Builtin::Catch.symbol() => problem(
            Code::CatchUnwind,
            "the kernel catches panics or exceptions".into(),
            "a panic on a device ends its work item; return a `Result` instead",
        ),
        None if matches!(name.as_str(), "printf" | "__printf_chk") => problem(
            Code::Unsupported,
            "the kernel uses the result of `printf` or a conversion such as `%n`, `%1$d` or `%ls`, \
             or passes it what is no integer, `double` or pointer"
                .into(),
            "the host does the formatting, after the kernel has ended",
        ),
        None if name == "__errno_location" => problem(
            Code::ThreadLocal,
            "the kernel uses `errno`, which nothing sets on a device".into(),
            "test the function's result instead; in place of `std::stoi` and its like, call `strtol` or `strtod`",
        ),
        None if ["rand", "srand", "random", "srandom", "drand48", "srand48", "strtok"].contains(&&*name) => problem(
            Code::HostStatic,
            format!("the kernel calls `{name}`, whose state belongs to the host's C library"),
            "keep the state in the item: use `rand_r` or a generator of <random>, and `strtok_r`",
        ),
        None if name.contains("sprintf") || name.contains("snprintf") || name.contains("scanf") => problem(
            Code::Unsupported,
            format!("the kernel calls `{name}`, but a device cannot format or scan text in memory"),
            "print with `printf`, and read numbers with `strtol` or `strtod`",
        ),
        None if name.starts_with("_ZTI") => problem(
            Code::Undefined,
            format!("the kernel uses the {path}, which is in the host's C++ library"),
            "use `std::variant` in place of `std::any` or `typeid`",
        ),
        None if symbol.is_function() && path.starts_with("std::__cxx11::basic_string<char") => problem(
            Code::Undefined,
            format!("the kernel calls `{path}`, which this build has left to the host's C++ library"),
            "include `warpway.h` before any other header, or compile with -std=c++20",
        ),
        None if symbol.is_function() && is_from_clang(symbol) => problem(
            Code::Undefined,
            format!("the kernel calls `{path}`, which has no definition that a device can run"),
            match name.starts_with("_Z") {
                true => "pass the file that defines it too, as bitcode; of the C++ library, only the containers and what is in headers work on a device",
                false => "pass the file that defines it too, as bitcode. If it is a plain `inline` function, clang has left out its body: write `static inline`, or pass -fgnu89-inline",
            },
        ),
        None if symbol.is_function() => problem(
            Code::Undefined,
            format!("the kernel calls `{path}`, which has no definition that a device can run"),
            "only code that comes as Rust or as bitcode is compiled for a device; call it on the host, \
             and pass in the result",
        ),
        None => problem(
            Code::HostStatic,
            format!("the kernel uses `{path}`, a variable of the host"),
            "read it on the host, and pass in the value",
        ),
    }
}
