//! Passes each value whose type SPIR-V lacks in one that it has, which a host passes in the same
//! registers. Conversions between floats and 128 bits become calls of the host's own routines.
//!
//! ```text
//! before:  define i24 @f(i128 %x)
//! after:   define i32 @f([2 x i64] %x)
//! ```

use warpway_llvm::{Attribute, Builder, Module, Opcode, Place, Type, TypeKind, Value};
use warpway_spirv::has_type;

use crate::ir::{Arithmetic, width};
use crate::{Error, Result};

pub(super) fn carry_arguments(module: &mut Module) -> Result<()> {
    if !module.triple().starts_with("spir") {
        module.instructions().into_iter().for_each(convert_by_routine);
    }
    let calls = module.instructions().into_iter().filter(|it| it.is(Opcode::Call));
    let calls: Vec<_> =
        calls.filter(|it| !it.called_function().is_some_and(Value::is_intrinsic)).collect();
    for function in module.functions().into_iter().filter(|it| !it.is_intrinsic()) {
        let (old, is_odd) = (function.content_type(), |it: Type<'_>| {
            it.kind() == TypeKind::Vector && !has_type(it)
        });
        let is_seen =
            !(function.is_local() || function.is_declaration() && function.users().is_empty());
        if is_seen && old.parameters().into_iter().chain([old.result()]).any(|it| it.any(&is_odd)) {
            return Err(Error::Input(format!(
                "SPIR-V has nothing for the vectors that `{}` is called with: `{old}`",
                function.name()
            )));
        } else if carrier(old) != old {
            change_function(function);
        }
    }
    let changed =
        calls.into_iter().filter(|it| carrier(it.call_signature()) != it.call_signature());
    changed.for_each(change_call);
    Ok(())
}

fn convert_by_routine(it: Value<'_>) {
    let Some(opcode @ (Opcode::FpToSi | Opcode::FpToUi | Opcode::SiToFp | Opcode::UiToFp)) =
        it.opcode()
    else {
        return;
    };
    let (value, ty, is_signed) =
        (it.operand(0), it.ty(), matches!(opcode, Opcode::FpToSi | Opcode::SiToFp));
    let (builder, wide) = (Builder::before(it), it.module().int(128));
    let letter = |bits| if bits == 32 { 's' } else { 'd' };
    it.replace_with(match (value.ty().kind(), ty.kind()) {
        (TypeKind::Float(bits @ (32 | 64)), TypeKind::Int(65..=128)) => {
            let name = format!("__fix{}{}fti", if is_signed { "" } else { "uns" }, letter(bits));
            builder.resize(builder.call_named(&name, wide, &[value]), ty, false)
        }
        (TypeKind::Int(65..=128), TypeKind::Float(bits @ (32 | 64))) => {
            let name = format!("__float{}ti{}f", if is_signed { "" } else { "un" }, letter(bits));
            builder.call_named(&name, ty, &[builder.resize(value, wide, is_signed)])
        }
        _ => return,
    });
}

fn members(ty: Type<'_>) -> impl Iterator<Item = Type<'_>> {
    (0..ty.len() as u32).map(move |index| ty.member(index))
}

/// The integer that has a vector's bits.
fn packed(vector: Type<'_>) -> Type<'_> {
    vector.module().int(vector.len() as u32 * width(vector.scalar()))
}

fn carrier(ty: Type<'_>) -> Type<'_> {
    let module = ty.module();
    match ty.kind() {
        TypeKind::Function => {
            let parameters: Vec<_> = ty.parameters().into_iter().map(carrier).collect();
            carrier(ty.result()).signature(&parameters, ty.is_variadic())
        }
        _ if has_type(ty) => ty,
        TypeKind::Int(bits @ ..64) => module.int(bits.next_power_of_two().max(8)),
        TypeKind::Int(bits) => module.int(64).array(bits.div_ceil(64).into()),
        TypeKind::Vector if !ty.scalar().is_pointer() => carrier(packed(ty)),
        TypeKind::Array if ty.len() > 0 => carrier(ty.member(0)).array(ty.len()),
        TypeKind::Array | TypeKind::Struct => {
            module.struct_of(&members(ty).map(carrier).collect::<Vec<_>>())
        }
        _ => ty,
    }
}

fn pack<'m>(builder: &Builder<'m>, value: Value<'m>, is_signed: bool) -> Value<'m> {
    let (ty, wanted) = (value.ty(), carrier(value.ty()));
    match ty.kind() {
        _ if ty == wanted => value,
        TypeKind::Int(..64) => builder.resize(value, wanted, is_signed),
        TypeKind::Int(_) => {
            let whole =
                builder.resize(value, value.module().int(64 * wanted.len() as u32), is_signed);
            let word = |at| builder.fit(builder.shift(whole, -64 * at), 64);
            builder.compose(wanted, (0..wanted.len() as i64).map(word))
        }
        TypeKind::Vector => pack(builder, builder.cast(Opcode::BitCast, value, packed(ty)), false),
        _ => builder.compose(
            wanted,
            (0..ty.len() as u32).map(|at| pack(builder, builder.extract(value, at), false)),
        ),
    }
}

fn unpack<'m>(builder: &Builder<'m>, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
    match ty.kind() {
        _ if ty == value.ty() => value,
        TypeKind::Int(..64) => builder.resize(value, ty, false),
        TypeKind::Int(bits) => (0..value.ty().len() as u32).fold(ty.zero(), |low, at| {
            let word = builder.fit(builder.extract(value, at), bits);
            builder.or(low, builder.shift(word, 64 * i64::from(at)))
        }),
        TypeKind::Vector => builder.cast(Opcode::BitCast, unpack(builder, value, packed(ty)), ty),
        _ => builder.compose(
            ty,
            (0..).zip(members(ty)).map(|(at, it)| unpack(builder, builder.extract(value, at), it)),
        ),
    }
}

/// The attributes of a place whose type may have changed from `ty`.
fn keep_attributes(new: Value<'_>, old: Value<'_>, place: Place, ty: Type<'_>) {
    match ty.kind() {
        _ if carrier(ty) == ty => new.copy_attributes(place, old, place),
        TypeKind::Int(..64) => {
            for name in ["signext", "zeroext"].into_iter().filter(|it| old.has_attribute(place, it))
            {
                new.add_attribute(place, Attribute::Flag(name));
            }
        }
        _ => {}
    }
}

fn change_function(old: Value<'_>) {
    let (result, new) = (old.content_type().result(), old.move_body(carrier(old.content_type())));
    keep_attributes(new, old, Place::Result, result);
    for (index, (was, is)) in (0..).zip(old.parameters().into_iter().zip(new.parameters())) {
        keep_attributes(new, old, Place::Parameter(index), was.ty());
        is.set_name(&was.name());
        if !new.is_declaration() {
            was.replace_uses(unpack(&Builder::at_start(new), is, was.ty()));
        }
    }
    for ret in new.instructions().into_iter().filter(|it| it.is(Opcode::Ret) && !result.is_void()) {
        let builder = Builder::before(ret);
        let is_signed = new.has_attribute(Place::Result, "signext");
        builder.ret(Some(pack(&builder, ret.operand(0), is_signed)));
        ret.erase();
    }
    old.replace_uses(new);
}

fn change_call(old: Value<'_>) {
    let (builder, places) =
        (Builder::before(old), (0..).map(Place::Parameter).zip(old.arguments()));
    let arguments: Vec<_> = places
        .clone()
        .map(|(place, it)| pack(&builder, it, old.has_attribute(place, "signext")))
        .collect();
    let new = builder.call_as(carrier(old.call_signature()), old.callee(), &arguments);
    new.set_convention(old.convention());
    places.for_each(|(place, it)| keep_attributes(new, old, place, it.ty()));
    old.replace_with(unpack(&builder, new, old.ty()));
}
