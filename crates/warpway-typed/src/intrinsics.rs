//! Which of LLVM's intrinsics each version has, what their pointers point at, and their names.

use warpway_llvm::{Type, TypeKind, Value};

use crate::Version;
use crate::error::{Result, lack};
use crate::types::{Shape, Ty, Types};

/// Starts the name of a declaration that has the signature of an old intrinsic, which the loaded
/// LLVM would not accept under its real name.
pub(crate) const OLD: &str = "llvm.old.";

const SINCE_7: &str = "memcpy memmove memset sqrt powi sin cos pow exp exp2 log log10 log2 fma \
    fabs minnum maxnum copysign floor ceil trunc rint nearbyint round canonicalize fmuladd \
    bitreverse bswap ctpop ctlz cttz fshl fshr sadd.with.overflow uadd.with.overflow \
    ssub.with.overflow usub.with.overflow smul.with.overflow umul.with.overflow trap debugtrap \
    assume expect donothing sideeffect lifetime.start lifetime.end stacksave stackrestore va_start \
    va_end va_copy returnaddress addressofreturnaddress frameaddress prefetch readcyclecounter \
    launder.invariant.group strip.invariant.group convert.to.fp16 convert.from.fp16 stackguard \
    stackprotector eh.typeid.for eh.unwind.init eh.dwarf.cfa eh.sjlj.setjmp eh.sjlj.longjmp \
    masked.load masked.store masked.gather masked.scatter masked.expandload masked.compressstore \
    objectsize read_register write_register clear_cache thread.pointer get.dynamic.area.offset \
    load.relative type.test pcmarker annotation flt.rounds";

/// `minimum` and `maximum` are older than these, but few back ends of the time can select them.
const SINCE_14: &str = "abs smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat \
    ushl.sat fptosi.sat fptoui.sat lround llround lrint llrint roundeven is.constant ptrmask \
    experimental.noalias.scope.decl ubsantrap arithmetic.fence \
    memcpy.inline smul.fix umul.fix sdiv.fix udiv.fix smul.fix.sat umul.fix.sat sdiv.fix.sat \
    udiv.fix.sat vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or \
    vector.reduce.xor vector.reduce.smin vector.reduce.smax vector.reduce.umin vector.reduce.umax \
    vector.reduce.fadd vector.reduce.fmul vector.reduce.fmin vector.reduce.fmax var.annotation \
    ptr.annotation set.rounding read_volatile_register matrix.transpose matrix.multiply \
    get.active.lane.mask";

const SINCE_15: &str = "memset.inline";

/// What follows `experimental.constrained.` in LLVM 14.
const CONSTRAINED: &str = "fadd fsub fmul fdiv frem fma fmuladd fptosi fptoui sitofp uitofp \
    fptrunc fpext fcmp fcmps sqrt powi sin cos pow log log10 log2 exp exp2 rint nearbyint lrint \
    llrint maxnum minnum ceil floor lround llround round roundeven trunc";

/// The intrinsics of one processor change by rules of their own, and are written as they are.
const PROCESSORS: &str =
    "aarch64 amdgcn arm bpf hexagon mips nvvm ppc r600 riscv s390 ve wasm x86 xcore";

/// Those that took no vectors before a version, or never.
const SCALAR_IN_7: &str = "sadd.with.overflow uadd.with.overflow ssub.with.overflow \
    usub.with.overflow smul.with.overflow umul.with.overflow";
const SCALAR: &str = "lround llround lrint llrint ptrmask";

/// Those that are overloaded on an address space now, and were not before a version, or ever.
const FLAT_IN_7: &str = "prefetch frameaddress addressofreturnaddress";
const FLAT: &str = "stacksave stackrestore va_start va_end va_copy eh.typeid.for thread.pointer \
    var.annotation returnaddress clear_cache masked.expandload masked.compressstore";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

/// Whether a part of a name spells an overloaded type: `i32`, `f64`, `p1`, `v4f32`, `sl_i32i1s`.
fn is_type(part: &str) -> bool {
    let is_sized = |prefix| {
        part.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    ["i", "f", "bf", "p", "v", "nxv", "a", "ppcf"].into_iter().any(is_sized)
        || part.starts_with("sl_")
        || part.starts_with("s_")
}

/// The name of an intrinsic without `llvm.`, and apart from it the types that it is overloaded on.
pub(crate) fn split_name(function: Value<'_>) -> Option<(String, Vec<String>)> {
    let name = function.name();
    let mut parts = name.strip_prefix(OLD).or(name.strip_prefix("llvm."))?.split('.').peekable();
    let stem: Vec<_> = std::iter::from_fn(|| parts.next_if(|part| !is_type(part))).collect();
    Some((stem.join("."), parts.map(str::to_owned).collect()))
}

fn exists(function: Value<'_>, stem: &str, version: Version) -> bool {
    let is_vector = function.content_type().result().any(&|it| it.kind() == TypeKind::Vector);
    if is_vector && (is_in(SCALAR, stem) || version == Version::V7 && is_in(SCALAR_IN_7, stem)) {
        return false;
    }
    let is_constrained =
        stem.strip_prefix("experimental.constrained.").is_some_and(|it| is_in(CONSTRAINED, it));
    !function.is_intrinsic()
        || is_in(SINCE_7, stem)
        || version >= Version::V14 && (is_in(SINCE_14, stem) || is_constrained)
        || version >= Version::V15 && is_in(SINCE_15, stem)
        || stem.split('.').next().is_some_and(|processor| is_in(PROCESSORS, processor))
}

/// Whether an instruction calls an intrinsic that `version` does not have.
pub(crate) fn is_lacking(instruction: Value<'_>, version: Version) -> bool {
    let Some(callee) = instruction.called_function().filter(|it| it.is_intrinsic()) else {
        return false;
    };
    split_name(callee).is_some_and(|(stem, _)| !exists(callee, &stem, version))
}

/// What a pointer that an intrinsic takes or returns must point at.
pub(crate) enum Pointee<'m> {
    Byte,
    BytePointer,
    Data(Type<'m>),
}

/// The same for the result of `function`, at position 0, or for a parameter, from 1.
pub(crate) fn pointee(function: Value<'_>, position: usize) -> Pointee<'_> {
    let Some((stem, _)) = split_name(function) else { return Pointee::Byte };
    let signature = function.content_type();
    let (result, first) = (signature.result(), signature.parameters().first().copied());
    let is_access = |prefix| stem.starts_with(prefix) && !result.is_void();
    match (stem.as_str(), position, first) {
        ("stackprotector", 2, _) => Pointee::BytePointer,
        ("masked.load", 1, _) => Pointee::Data(result),
        ("masked.gather" | "masked.expandload", 1, _) => Pointee::Data(result.scalar()),
        ("masked.store", 2, Some(data)) => Pointee::Data(data),
        ("masked.scatter" | "masked.compressstore", 2, Some(data)) => Pointee::Data(data.scalar()),
        (_, 1, _) if ACCESSES.split(' ').any(is_access) => Pointee::Data(result),
        _ => Pointee::Byte,
    }
}

/// The starts of the names of GPU intrinsics whose first parameter points at their result's type.
const ACCESSES: &str = "nvvm.ldg.global nvvm.ldu.global nvvm.atomic. amdgcn.atomic. amdgcn.ds.f \
    amdgcn.global.atomic. amdgcn.flat.atomic.";

/// The name that a function has in `version`, if it is an intrinsic.
pub(crate) fn old_name<'m>(
    function: Value<'m>,
    types: &Types<'m>,
    version: Version,
) -> Result<Option<String>> {
    let is_ours = function.is_intrinsic() || function.name().starts_with(OLD);
    let Some((stem, mut overloads)) = split_name(function).filter(|_| is_ours) else {
        return Ok(None);
    };
    if !exists(function, &stem, version) {
        return lack(format!("the intrinsic `llvm.{stem}`"));
    }
    let mut dropped = match stem.as_str() {
        "ptr.annotation" | "annotation" => overloads.split_off(1),
        "powi" if version == Version::V7 => overloads.split_off(1),
        _ => Vec::new(),
    };
    if is_in(FLAT, &stem) || version == Version::V7 && is_in(FLAT_IN_7, &stem) {
        dropped.extend(overloads.extract_if(.., |it| it.starts_with('p')));
    }
    if let Some(other) = dropped.iter().find(|it| !matches!(it.as_str(), "p0" | "i32")) {
        return lack(format!("`llvm.{stem}` for the type `{other}`"));
    }

    // Each pointer in the name is the first in the signature that is like it and not yet named.
    let signature = types.pointee(types.of(function)).map(|it| types.shape(it).parts());
    let mut pointers: Vec<_> =
        signature.into_iter().flatten().map(|ty| (mangle(types, ty, false), ty)).collect();
    let mut name = format!("llvm.{stem}");
    for overload in overloads {
        let found = pointers.iter().position(|(opaque, _)| *opaque == overload);
        name.push('.');
        name += &found.map_or(overload, |index| mangle(types, pointers.remove(index).1, true));
    }
    Ok(Some(name))
}

/// A type as the name of an intrinsic spells it, with or without what its pointers point at.
fn mangle(types: &Types<'_>, ty: Ty, pointees: bool) -> String {
    let all =
        |parts: &[Ty]| parts.iter().map(|&it| mangle(types, it, pointees)).collect::<String>();
    match types.shape(ty) {
        Shape::Leaf(leaf) => match leaf.kind() {
            TypeKind::Float(bits) => format!("f{bits}"),
            TypeKind::Void => "isVoid".into(),
            _ => leaf.to_string().replace("bfloat", "bf16"),
        },
        Shape::Pointer { space, pointee } if pointees => format!("p{space}{}", all(&[pointee])),
        Shape::Pointer { space, .. } => format!("p{space}"),
        Shape::Array(length, element) => format!("a{length}{}", all(&[element])),
        Shape::Vector(length, element) => format!("v{length}{}", all(&[element])),
        Shape::Record { fields, .. } => format!("sl_{}s", all(&fields)),
        Shape::Opaque(name) => format!("s_{name}s"),
        Shape::Struct(named) => {
            format!("s_{}s", named.struct_form().and_then(|it| it.name).unwrap_or_default())
        }
        Shape::Function { result, parameters, variadic } => {
            let rest = if variadic { "vararg" } else { "" };
            format!("f_{}{}{rest}f", all(&[result]), all(&parameters))
        }
    }
}
