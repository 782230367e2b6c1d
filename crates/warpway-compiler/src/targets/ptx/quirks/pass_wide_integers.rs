//! Passes integers of more than 64 bits between functions as arrays of words. LLVM 21's back end
//! crashes on all but `i128`, and rustc makes an `i96` of any twelve bytes.
//!
//! ```text
//! before:  define i96 @f(i96 %x)        after:  define [2 x i64] @f([2 x i64] %x)
//! ```

use warpway_llvm::{Builder, Linkage, Module, Place, Type, TypeKind, Value};

use crate::Result;
use crate::ir::facts::KERNEL;
use crate::ir::{Arithmetic, define};

pub(super) fn pass_wide_integers(module: &mut Module) -> Result<()> {
    let is_affected = |it: &Value<'_>| {
        let signature = it.content_type();
        !KERNEL.is_on(*it)
            && signature.parameters().into_iter().chain([signature.result()]).any(is_wide)
    };
    let affected: Vec<_> = module.definitions().into_iter().filter(is_affected).collect();
    if affected.is_empty() {
        return Ok(());
    }
    // Callers get a function that packs, and the body goes into one that unpacks.
    for old in affected {
        let (signature, name) = (old.content_type(), old.name());
        let types: Vec<_> = signature.parameters().into_iter().map(in_words).collect();
        old.set_name("");
        let new = module.add_function(&name, in_words(signature.result()).function(&types));
        let packing = module.add_function("", signature);
        new.copy_attributes(Place::Function, old, Place::Function);
        new.set_linkage(Linkage::Internal);
        packing.set_convention(old.convention());
        old.replace_uses(packing);
        forward(define(packing), packing, new);
        forward(Builder::at_end(new.add_block("start")), new, old);
        ["noinline", "optnone"].into_iter().for_each(|it| old.unmark(it));
        old.mark("alwaysinline");
    }
    Ok(module.run_passes("always-inline,globaldce,function(instsimplify)", None)?)
}

fn is_wide(ty: Type<'_>) -> bool {
    ty.any(&|it| matches!(it.kind(), TypeKind::Int(bits) if bits > 64 && bits != 128))
}

fn in_words(ty: Type<'_>) -> Type<'_> {
    let module = ty.module();
    match ty.kind() {
        _ if !is_wide(ty) => ty,
        TypeKind::Int(bits) => module.int(64).array(bits.div_ceil(64).into()),
        _ => module
            .struct_of(&Vec::from_iter((0..ty.len() as u32).map(|at| in_words(ty.member(at))))),
    }
}

/// Ends `from` with a call of `to`, whose types are its own in the other form.
fn forward<'m>(builder: Builder<'m>, from: Value<'m>, to: Value<'m>) {
    let pairs = from.parameters().into_iter().zip(to.content_type().parameters());
    let call = builder.call(to, &Vec::from_iter(pairs.map(|(it, ty)| convert(&builder, it, ty))));
    call.set_convention(to.convention());
    let result = from.content_type().result();
    builder.ret((!result.is_void()).then(|| convert(&builder, call, result)));
}

fn convert<'m>(builder: &Builder<'m>, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
    let (from, word) = (value.ty(), builder.module().int(64));
    match (from.kind(), ty.kind()) {
        _ if from == ty => value,
        (TypeKind::Int(_), _) => {
            let part =
                |at| builder.resize(builder.lshr(value, from.constant(64 * at)), word, false);
            builder.compose(ty, (0..ty.len()).map(part))
        }
        (_, TypeKind::Int(_)) => (0..from.len()).fold(ty.zero(), |sum, at| {
            let part = builder.resize(builder.extract(value, at as u32), ty, false);
            builder.or(sum, builder.shl(part, ty.constant(64 * at)))
        }),
        _ => builder.compose(
            ty,
            (0..ty.len() as u32)
                .map(|at| convert(builder, builder.extract(value, at), ty.member(at))),
        ),
    }
}
