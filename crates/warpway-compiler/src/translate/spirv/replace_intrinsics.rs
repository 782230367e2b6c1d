//! Replaces the intrinsics that SPIR-V lacks, where that needs no vector taken apart.
//!
//! ```text
//! before:  %nearest = call i64 @llvm.lround.i64.f32(float %x)
//! after:   %round = call float @llvm.round.f32(float %x)
//!          %nearest = fptosi float %round to i64
//! ```

use warpway_llvm::{Builder, Module, Opcode, Predicate, Type, TypeKind, Value};

use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, Routines, replace_members};
use crate::passes::legalize::expand_intrinsic;

/// These only inform a debugger, a profiler or an analysis.
const NOTES: [&str; 6] =
    ["dbg.", "debugtrap", "instrprof.", "var.annotation", "pseudoprobe", "codeview."];
const GENERIC: TypeKind = TypeKind::Pointer(4);
const CONSTANT: TypeKind = TypeKind::Pointer(2);
/// The predicate `oeq`.
const EQUAL: u32 = 1;

const FILL: (&str, &str) = (
    "fill",
    "
define void @$NAME(ptr addrspace($TO) %to, i8 %byte, i$BITS %count) {
start:
  br label %test
test:
  %done = phi i$BITS [ 0, %start ], [ %next, %step ]
  %is.all = icmp eq i$BITS %done, %count
  br i1 %is.all, label %end, label %step
step:
  %place = getelementptr i8, ptr addrspace($TO) %to, i$BITS %done
  store $VOLATILE i8 %byte, ptr addrspace($TO) %place
  %next = add i$BITS %done, 1
  br label %test
end:
  ret void
}
",
);

const MOVE: (&str, &str) = (
    "move",
    "
define void @$NAME(ptr addrspace($TO) %to, ptr addrspace($FROM) %from, i$BITS %count, i1 %backwards) {
start:
  br label %test
test:
  %done = phi i$BITS [ 0, %start ], [ %next, %step ]
  %is.all = icmp eq i$BITS %done, %count
  br i1 %is.all, label %end, label %step
step:
  %next = add i$BITS %done, 1
  %mirrored = sub i$BITS %count, %next
  %index = select i1 %backwards, i$BITS %mirrored, i$BITS %done
  %source = getelementptr i8, ptr addrspace($FROM) %from, i$BITS %index
  %place = getelementptr i8, ptr addrspace($TO) %to, i$BITS %index
  %byte = load $VOLATILE i8, ptr addrspace($FROM) %source
  store $VOLATILE i8 %byte, ptr addrspace($TO) %place
  br label %test
end:
  ret void
}
",
);

pub(super) fn replace_intrinsics(module: &mut Module) -> Result<()> {
    let mut routines = Routines::default();
    for call in module.instructions().into_iter().filter(|it| it.is(Opcode::Call)) {
        // An empty `asm` only hides something from the optimiser.
        if call.ty().is_void()
            && call.callee().as_assembly().is_some_and(|it| it.0.trim().is_empty())
        {
            call.erase();
        } else if let Some(name) =
            intrinsic_stem(call).filter(|_| !warpway_spirv::has_intrinsic(call))
        {
            replace(call, &name, &mut routines);
        }
    }
    Ok(routines.define(module)?)
}

fn replace(call: Value<'_>, name: &str, routines: &mut Routines) {
    let (builder, arguments, ty) = (Builder::before(call), call.arguments(), call.ty());
    let unary = |stem| builder.intrinsic(stem, &arguments[..1]);
    let is_vector = |ty: Type<'_>| ty.kind() == TypeKind::Vector;
    let value = match name {
        _ if NOTES.iter().any(|it| name.starts_with(it)) => return call.erase(),
        "memset" | "memset.inline" | "memmove" => return loop_over_bytes(call, name, routines),
        // SPIR-V cannot stop a kernel. A consumer without `abort` refuses the module.
        "trap" | "ubsantrap" => builder.call_named("abort", ty, &[]),
        "ptr.annotation" | "annotation" | "threadlocal.address" => arguments[0],
        "objectsize" if arguments[1].is_zero() => builder.ones(ty),
        "objectsize" | "is.constant" | "readcyclecounter" | "readsteadycounter" => ty.zero(),
        "lround" | "llround" => builder.cast(Opcode::FpToSi, unary("round"), ty),
        "lrint" | "llrint" => builder.cast(Opcode::FpToSi, unary("rint"), ty),
        "sincos" => return replace_members(call, &[unary("sin"), unary("cos")]),
        "modf" => {
            // Infinity less itself is no number, and its fraction is zero.
            let (x, whole) = (arguments[0], unary("trunc"));
            let (is_whole, rest) =
                (builder.compare_floats(EQUAL, x, whole), builder.binary(Opcode::FSub, x, whole));
            let fraction =
                builder.intrinsic("copysign", &[builder.select(is_whole, x.ty().zero(), rest), x]);
            return replace_members(call, &[fraction, whole]);
        }
        _ if !ty.is_void() && arguments.iter().any(|it| it.ty().any(&is_vector)) => return,
        _ => return expand_intrinsic(call),
    };
    call.replace_with(value);
}

fn loop_over_bytes(call: Value<'_>, name: &str, routines: &mut Routines) {
    let (builder, module) = (Builder::before(call), call.module());
    let space = |pointer: Value<'_>| {
        if let TypeKind::Pointer(space) = pointer.ty().kind() { space } else { 0 }
    };
    let (to, source, bits) =
        (call.operand(0), call.operand(1), 8 * module.layout().size(module.ptr()) as u32);
    let volatile = if call.operand(3).is_zero() { "" } else { "volatile" };
    let words = [("$TO", space(to)), ("$FROM", space(source)), ("$BITS", bits)]
        .map(|(key, it)| (key, it.to_string()));
    let words: Vec<_> = words.into_iter().chain([("$VOLATILE", volatile.into())]).collect();
    let mut arguments = vec![to, source, builder.fit(call.operand(2), bits)];
    if name == "memmove" {
        let kinds = [to, source].map(|it| it.ty().kind());
        let generic = |it| builder.cast(Opcode::AddrSpaceCast, it, module.ptr_in(4));
        arguments.push(match () {
            _ if kinds[0] == kinds[1] => builder.compare(Predicate::Ugt, to, source),
            _ if kinds.contains(&CONSTANT)
                || !kinds.contains(&GENERIC) && !kinds.contains(&TypeKind::Pointer(0)) =>
            {
                module.bool(false)
            }
            _ if kinds[0] == GENERIC => builder.compare(Predicate::Ugt, to, generic(source)),
            _ if kinds[1] == GENERIC => builder.compare(Predicate::Ugt, generic(to), source),
            _ => builder.compare(Predicate::Ugt, builder.bits_of(to), builder.bits_of(source)),
        });
    }
    let routine = routines.need(if name == "memmove" { MOVE } else { FILL }, &words);
    call.replace_with(builder.call_named(&routine, module.void(), &arguments));
}
