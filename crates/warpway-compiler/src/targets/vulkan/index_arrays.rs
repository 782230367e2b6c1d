//! Finds the element that an access of private or shared memory takes. Each of those is an array of integers.
//!
//! A pointer is followed back through its offsets, and those that are whole elements are counted as such. So a
//! driver sees the index that the source had, and a slot whose address goes nowhere else can be an array of its own.

use std::collections::HashMap;

use warpway_llvm::{Builder, Opcode, Value, ValueKind};

use crate::analysis::addresses::offset_terms;
use crate::ir::{self, Arithmetic, Space};

/// A pointer, as so many elements and so many bytes past another. Both numbers are `i32`s.
#[derive(Clone, Copy)]
struct Place<'m> {
    base: Value<'m>,
    elements: Value<'m>,
    bytes: Value<'m>,
}

#[derive(Default)]
pub(super) struct Places<'m>(HashMap<Value<'m>, Place<'m>>);

fn sum<'m>(builder: &Builder<'m>, a: Value<'m>, b: Value<'m>) -> Value<'m> {
    if a.is_zero() {
        b
    } else if b.is_zero() {
        a
    } else {
        builder.add(a, b)
    }
}

impl<'m> Places<'m> {
    /// The address of the element of `unit` bytes that lies `offset` bytes past `pointer`, and the
    /// number of the byte within it.
    pub(super) fn element(
        &mut self,
        builder: &Builder<'m>,
        pointer: Value<'m>,
        offset: u32,
        unit: u32,
    ) -> [Value<'m>; 2] {
        let (module, Place { mut base, elements, bytes }) =
            (builder.module(), self.of(pointer, unit));
        let elements = sum(builder, elements, module.i32(offset / unit));
        let mut bytes = sum(builder, bytes, module.i32(offset % unit));
        if !base.is(Opcode::Alloca) && base.kind() != ValueKind::Variable {
            bytes = sum(builder, bytes, builder.cast(Opcode::PtrToInt, base, module.int(32)));
            base = base.ty().zero();
        }
        // On the way to an element, an offset may be negative.
        let index =
            sum(builder, elements, builder.binary(Opcode::AShr, bytes, module.i32(unit.ilog2())));
        let name = if Space::of(base.ty()) == Some(Space::Shared) {
            "shared_element"
        } else {
            "private_element"
        };
        // Unlike the other questions to the writer it seems to have effects, so it stays beside its access.
        let name = ir::own_name(format_args!("vulkan.{name}"));
        [
            builder.call_named(&name, base.ty(), &[base, index]),
            builder.and(bytes, module.i32(unit - 1)),
        ]
    }

    /// Each offset is worked out where the pointer had it added.
    fn of(&mut self, pointer: Value<'m>, unit: u32) -> Place<'m> {
        let (module, mut steps, mut at) = (pointer.module(), Vec::new(), pointer);
        while at.is_instruction()
            && !self.0.contains_key(&at)
            && (at.is(Opcode::GetElementPtr) || at.is(Opcode::Freeze))
        {
            steps.push(at);
            at = at.operand(0);
        }
        let start = Place { base: at, elements: module.i32(0), bytes: module.i32(0) };
        let mut place = self.0.get(&at).copied().unwrap_or(start);
        for step in steps.into_iter().rev().filter(|it| it.is(Opcode::GetElementPtr)) {
            let (builder, (constant, terms)) =
                (Builder::before(step), offset_terms(&module.layout(), step));
            place.elements =
                sum(&builder, place.elements, module.i32(constant.div_euclid(unit.into()) as u32));
            place.bytes =
                sum(&builder, place.bytes, module.i32(constant.rem_euclid(unit.into()) as u32));
            for (count, stride) in terms.into_iter().map(with_factor) {
                let is_whole = stride.is_multiple_of(unit.into());
                let (total, stride) = if is_whole {
                    (&mut place.elements, stride / u64::from(unit))
                } else {
                    (&mut place.bytes, stride)
                };
                let count = builder.resize(count, module.int(32), true);
                *total = sum(
                    &builder,
                    *total,
                    if stride == 1 { count } else { builder.mul(count, module.i32(stride as u32)) },
                );
            }
            self.0.insert(step, place);
        }
        place
    }
}

/// Moves a constant factor of a 64-bit count to its stride.
fn with_factor((count, stride): (Value<'_>, u64)) -> (Value<'_>, u64) {
    let factor = match count.opcode().filter(|_| ir::width(count.ty()) == 64) {
        Some(Opcode::Shl) => {
            count.operand(1).as_u64().and_then(|by| 1u64.checked_shl(by.try_into().ok()?))
        }
        Some(Opcode::Mul) => count.operand(1).as_u64(),
        _ => None,
    };
    factor.map_or((count, stride), |factor| (count.operand(0), stride.wrapping_mul(factor)))
}
