//! What a module owes to the processor that it was compiled for, made explicit. From here on every
//! module counts as x86-64's.

use warpway_llvm::{Builder, Layout, Machine, Module, Opcode, Type, TypeKind, Value};

use crate::frontends::input::refuse;
use crate::ir::{Arithmetic, Builtin, define};
use crate::{Error, Result, passes};

/// How the triples of 64-bit little-endian processors start, for a module with no data layout.
const WIDE_AND_LITTLE: [&str; 11] = [
    "x86_64-",
    "amd64-",
    "aarch64-",
    "arm64-",
    "spir64",
    "spirv64",
    "air64",
    "riscv64-",
    "powerpc64le-",
    "nvptx64-",
    "amdgcn-",
];

pub(in crate::frontends) fn check(module: &Module) -> Result<()> {
    let (triple, layout) = (module.triple(), module.layout_text());
    let names_nvidias = |function: &Value<'_>| function.name().starts_with("llvm.nvvm.");
    if triple.starts_with("nvptx") && module.functions().iter().any(names_nvidias) {
        let [item, group, barrier] =
            [Builtin::LocalId, Builtin::GroupId, Builtin::Barrier].map(Builtin::symbol);
        return Err(Error::Input(format!(
            "this is CUDA's device code, which is already tied to NVIDIA's GPUs; Warpway takes code for the host\n\
             include `warpway.h` (`warpway header c` prints it), drop `__global__`, write `{item}(0)` for \
             `threadIdx.x`, `{group}(0)` for `blockIdx.x` and `{barrier}()` for `__syncthreads()`, and \
             compile with `clang++ -x c++ -O2 -c -emit-llvm`"
        )));
    }
    let is_known = WIDE_AND_LITTLE.iter().any(|start| format!("{triple}-").starts_with(start));
    let what = if layout.split('-').any(|part| part == "E") {
        "a big-endian host"
    } else if !module.layout().is_64_bit_little_endian() {
        "a 32-bit host"
    } else if layout.is_empty() && !is_known && !triple.is_empty() && !triple.starts_with("unknown")
    {
        "a host that may be 32-bit or big-endian"
    } else {
        return Ok(());
    };
    let (host, remedy) = match triple.as_str() {
        "" => (what.into(), "x86-64 or AArch64"),
        spir if spir.starts_with("spir") => (format!("{spir}, {what}"), "spir64 or spirv64"),
        other => (format!("{other}, {what}"), "x86-64 or AArch64"),
    };
    Err(Error::Input(format!(
        "it was compiled for {host}, but devices are 64-bit and little-endian; compile it for {remedy}"
    )))
}

pub(in crate::frontends) fn adopt(module: &Module, host: &Machine) -> Result<()> {
    let triple = module.triple();
    let is_arm = triple.starts_with("aarch64") || triple.starts_with("arm64");
    module.definitions().into_iter().for_each(refuse_scalable_vectors);
    // The conventions of other GPUs' kernels allow no calls, and the entry is going to call one.
    let uncalled = module.definitions().into_iter().filter(|function| function.calls().is_empty());
    uncalled.for_each(|function| function.set_convention(0));
    fuse_as_the_host(module, is_arm);
    if is_arm {
        if triple.contains("linux") {
            super::aarch64::ask_for_features::ask_for_features(module);
            ["ilogb", "ilogbf"].into_iter().for_each(|name| correct_ilogb(module, name));
        }
        for function in module.functions().into_iter().filter(|it| !it.is_intrinsic()) {
            ["target-cpu", "target-features"].into_iter().for_each(|key| function.unmark(key));
        }
    }
    if predates_wide_alignment(module) {
        module.forget_wide_alignment();
    }
    if !module.layout_text().is_empty() && module.layout_text() != host.layout_text() {
        passes::memory::freeze_layout(module, &Layout::of(host))?;
    }
    module.retarget(host);
    Ok(())
}

/// These have no size, and LLVM aborts when it is asked for one. So the function's body goes at once.
fn refuse_scalable_vectors(function: Value<'_>) {
    let is_scalable = |ty: Type<'_>| {
        let text = (ty.kind() == TypeKind::Other && ty.is_sized()).then(|| ty.to_string());
        text.is_some_and(|text| text.starts_with("<vscale") || text.contains("aarch64."))
    };
    let uses_one = |instruction: Value<'_>| {
        let named = match instruction.opcode() {
            Some(Opcode::Alloca) => Some(instruction.allocated_type()),
            Some(Opcode::GetElementPtr) => Some(instruction.indexed_type()),
            _ => None,
        };
        let types = instruction.operands().chain([instruction]).map(Value::ty);
        types.chain(named).any(|ty| ty.any(&is_scalable))
    };
    if function.instructions().into_iter().any(uses_one) {
        let linkage = function.linkage();
        define(function).unreachable();
        function.set_linkage(linkage);
        refuse(
            function,
            "the kernel uses scalable vectors, whose length belongs to the host's processor",
            "compile without SVE, as with -march=armv8-a",
        );
    }
}

/// Clang writes `a * b + c` as `fmuladd`, which a host rounds once if it has the instruction.
fn fuse_as_the_host(module: &Module, always: bool) {
    let has_instruction = |function: Value<'_>| {
        let features = function.text_attribute("target-features").unwrap_or_default();
        always || features.split(',').any(|feature| ["+fma", "+fma4"].contains(&feature))
    };
    let intrinsics = module.functions().into_iter();
    let intrinsics =
        intrinsics.filter(|it| it.is_intrinsic() && it.name().starts_with("llvm.fmuladd."));
    for call in intrinsics.flat_map(Value::calls) {
        if matches!(call.ty().scalar().kind(), TypeKind::Float(32 | 64))
            && has_instruction(call.parent())
        {
            let fused = module.intrinsic("llvm.fma", &[call.ty()]);
            call.replace_with(Builder::before(call).call(fused, &call.arguments()));
        }
    }
}

/// On AArch64, glibc's `ilogb` gives `-INT_MAX` for zero and `INT_MAX` for a NaN.
fn correct_ilogb(module: &Module, name: &str) {
    const EQUAL: u32 = 1;
    let function = module.function(name).filter(|function| function.is_declaration());
    for call in function.map(Value::calls).unwrap_or_default() {
        let [x] = call.arguments()[..] else { continue };
        let is_usual = call.ty() == module.int(32) && matches!(x.ty().kind(), TypeKind::Float(_));
        if !call.is(Opcode::Call) || !is_usual {
            continue;
        }
        let builder = Builder::before(call);
        let x86 = builder.call_as(call.call_signature(), call.callee(), &[x]);
        let is_zero = builder.compare_floats(EQUAL, x, x.ty().zero());
        let special = builder.select(is_zero, module.i32(0x8000_0001), module.i32(0x7fff_ffff));
        let is_special = builder.equal(x86, module.i32(1 << 31));
        call.replace_with(builder.select(is_special, special, x86));
    }
}

/// Before version 18, clang counted on x86-64's `i128` being aligned to 8, as `_BitInt(128)` is.
/// LLVM's reader raises that to 16 without moving the fields.
fn predates_wide_alignment(module: &Module) -> bool {
    let producers = module.named_metadata("llvm.ident").into_iter();
    let version = |text: String| {
        let (vendor, rest) = text.split_once("clang version ")?;
        rest.split('.').next()?.parse::<u32>().ok().filter(|_| !vendor.contains("Apple"))
    };
    let mut versions = producers.filter_map(|it| it.operand(0)?.as_text()).filter_map(version);
    module.triple().starts_with("x86_64") && versions.any(|version| version < 18)
}
