//! The intrinsics that only move lanes and bits: lookups in tables, inserting shifts, and loads and stores of several
//! registers.

use warpway_llvm::{Builder, Opcode, Predicate, TypeKind, Value};

use super::each;
use crate::ir::{Arithmetic, width};

pub(super) fn translate<'m>(
    builder: &Builder<'m>,
    call: Value<'m>,
    stem: &str,
) -> Option<Value<'m>> {
    let (ty, arguments) = (call.ty(), call.arguments());
    // `ld2` deals the elements out to its registers in turn, and `ld1x2` fills one after the other.
    let place =
        |registers: usize, count: usize, register: usize, lane: usize| match stem.contains('x') {
            true => register * count + lane,
            false => lane * registers + register,
        };
    let element = |start, register: warpway_llvm::Type<'m>, at: usize| {
        builder.offset(start, at as u64 * call.module().layout().size(register.scalar()))
    };
    Some(match (stem, &arguments[..]) {
        ("tbl1" | "tbl2" | "tbl3" | "tbl4", [tables @ .., indices]) => {
            look_up(call, tables, *indices, ty.zero())
        }
        ("tbx1" | "tbx2" | "tbx3" | "tbx4", [otherwise, tables @ .., indices]) => {
            look_up(call, tables, *indices, *otherwise)
        }
        ("vsli" | "vsri", &[kept, moved, count]) if ty.kind() == TypeKind::Vector => {
            let count = count.as_u64()?;
            if count >= width(ty.scalar()).into() {
                return Some(kept);
            }
            let opcode = if stem == "vsli" { Opcode::Shl } else { Opcode::LShr };
            let shift = |value| builder.binary(opcode, value, each(builder, ty, count as i64));
            let ones = each(builder, ty, -1);
            builder.or(builder.and(kept, builder.xor(shift(ones), ones)), shift(moved))
        }
        ("ld2" | "ld3" | "ld4" | "ld1x2" | "ld1x3" | "ld1x4", &[start]) => {
            let (registers, each) = (ty.len() as usize, ty.member(0));
            let count = Some(each.len() as usize).filter(|&it| it > 0)?;
            let load = |at| builder.load(each.scalar(), element(start, each, at), 1);
            let register = |at| {
                builder
                    .compose(each, (0..count).map(|lane| load(place(registers, count, at, lane))))
            };
            builder.compose(ty, (0..registers).map(register))
        }
        ("st2" | "st3" | "st4" | "st1x2" | "st1x3" | "st1x4", [registers @ .., start]) => {
            let each = registers.first().map(|it| it.ty()).filter(|it| it.len() > 0)?;
            for (at, &register) in registers.iter().enumerate() {
                for (lane, value) in builder.lanes(register).into_iter().enumerate() {
                    let at = place(registers.len(), each.len() as usize, at, lane);
                    builder.store(value, element(*start, each, at), 1);
                }
            }
            call
        }
        _ => return None,
    })
}

/// The bytes of `tables` at `indices`. An index past their end gives that lane of `otherwise`.
fn look_up<'m>(
    call: Value<'m>,
    tables: &[Value<'m>],
    indices: Value<'m>,
    otherwise: Value<'m>,
) -> Value<'m> {
    let (builder, module, size) = (&Builder::before(call), call.module(), 16 * tables.len() as u64);
    let slot = Builder::at_start(call.parent()).alloca(module.bytes(size), 16);
    for (at, &table) in (0..).zip(tables) {
        builder.store(table, builder.offset(slot, 16 * at), 16);
    }
    let pick = |(index, otherwise): (Value<'m>, Value<'m>)| {
        let is_within = builder.compare(Predicate::Ult, index, index.ty().constant(size));
        let at = builder.resize(
            builder.select(is_within, index, index.ty().zero()),
            module.int(64),
            false,
        );
        builder.select(
            is_within,
            builder.load(index.ty(), builder.offset_by(slot, at), 1),
            otherwise,
        )
    };
    builder.compose(
        indices.ty(),
        builder.lanes(indices).into_iter().zip(builder.lanes(otherwise)).map(pick),
    )
}
