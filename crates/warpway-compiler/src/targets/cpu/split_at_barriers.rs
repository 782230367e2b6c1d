//! Runs a group on one thread, as one loop over its items for each stretch between barriers.
//!
//! Each [`Stretch`] becomes a function for one item, which a loop calls. Barriers are uniform by now, so
//! the last item can say which stretch comes next. What an item keeps in stack slots moves to arrays,
//! but for uniform values, of which the group has one copy.
//!
//! ```text
//! before:  a(); barrier(); b();
//! after:   for each item { a() }  for each item { b() }
//! ```

mod stretch;

use std::collections::HashMap;

use warpway_llvm::{Attribute, Block, Builder, Opcode, Place, Value};

use self::stretch::Stretch;

use super::entry::builtin;
use super::rows;
use super::vectorize::DISTINCT;
use crate::analysis::addresses::slot_size;
use crate::ir::facts::{KERNEL, UNIFORM};
use crate::ir::{self, Arithmetic, Builtin, first_after_slots, shared_blocks};
use crate::passes::thread_parameter;

/// Replaces the kernel with one that runs a whole group.
pub(super) fn split_at_barriers(kernel: Value<'_>) {
    let (module, layout, name) = (kernel.module(), kernel.module().layout(), kernel.name());
    let (items, parameters) = (ir::facts::most_items(module), kernel.content_type().parameters());
    kernel.set_name(&format!("{name}.step"));
    let group = module.add_function(&name, kernel.content_type());
    group.copy_attributes(Place::Function, kernel, Place::Function);
    KERNEL.take_off(kernel);
    for place in (0..parameters.len() as u32).map(Place::Parameter) {
        group.copy_attributes(place, kernel, place);
        if kernel.has_attribute(place, "noalias") || kernel.byval_type(place).is_some() {
            group.add_attribute(place, Attribute::Text(&DISTINCT.key(), ""));
        }
        kernel.remove_attribute(place, "noalias");
    }
    // An item may change its copy of a struct, and then has to keep it like any other slot.
    for (index, parameter) in (0..).zip(kernel.parameters()) {
        let place = Place::Parameter(index);
        if let Some(ty) =
            kernel.byval_type(place).filter(|_| !kernel.has_attribute(place, "readonly"))
        {
            let align =
                kernel.align_attribute(place).map_or(layout.align(ty), |align| align as u32);
            let copy = Builder::at_start(kernel).alloca(ty, align);
            parameter.replace_uses(copy);
            Builder::before(first_after_slots(kernel)).copy_bytes(
                copy,
                parameter,
                module.i64(layout.size(ty)),
            );
        }
        kernel.remove_attribute(place, "byval");
    }

    let first = first_after_slots(kernel);
    let slots = kernel.entry().instructions().into_iter().filter(|it| it.is(Opcode::Alloca));
    let (uniform, own): (Vec<_>, Vec<_>) = slots.partition(|&slot| UNIFORM.is_on(slot));
    let start = Builder::at_end(group.add_block("start"));
    let stride = |slot| slot_size(&layout, slot).unwrap_or(0).next_multiple_of(slot.align().into());
    let array =
        |slot| start.alloca(module.bytes(stride(slot).saturating_mul(items)), slot.align().max(64));
    let result = |ty, align| {
        let slot = start.alloca(ty, align);
        rows::RESULT.put_on(slot);
        slot
    };
    // The group's array or copy for each slot.
    let mut homes: HashMap<_, _> = own.into_iter().map(|slot| (slot, array(slot))).collect();
    homes.extend(
        uniform.into_iter().map(|slot| (slot, result(slot.allocated_type(), slot.align()))),
    );
    let next = result(module.int(32), 4);
    let blocks: Vec<_> = (shared_blocks(module).into_iter())
        .map(|(variable, accessor)| {
            let ty = if variable.is_declaration() {
                module.bytes(warpway_device::abi::SHARED_LIMIT)
            } else {
                variable.content_type()
            };
            (accessor, start.alloca(ty, variable.align().max(64)))
        })
        .collect();

    let stretches = Stretch::cut(kernel, first);
    let loops: Vec<_> = stretches.iter().map(|_| group.add_block("stretch")).collect();
    let done = group.add_block("done");
    start.jump(loops[0]);
    Builder::at_end(done).ret(None);
    for (stretch, &block) in stretches.iter().zip(&loops) {
        // Every item starts from the same uniform values, and the last leaves the new ones.
        let (before, home) = (Builder::at_end(block), |slot| homes[slot]);
        let load = |slot: &Value<'_>| before.load(slot.allocated_type(), homes[slot], slot.align());
        let (values, copies) = (
            stretch.uniform.iter().map(load).collect(),
            stretch.changed.iter().map(home).collect(),
        );
        let builder = for_each_row(block, |builder, range, bias| {
            let passed = [
                group.parameters(),
                stretch.own.iter().map(home).collect(),
                values,
                copies,
                vec![next, bias],
            ];
            rows::for_each(builder, range, &passed.concat(), |builder, x, passed| {
                let [arguments @ .., next, bias] = passed else { unreachable!() };
                let (index, mut arguments) = (builder.add(x, *bias), arguments.to_vec());
                for (array, &slot) in arguments[parameters.len()..].iter_mut().zip(&stretch.own) {
                    *array =
                        builder.offset_by(*array, builder.mul(index, module.i64(stride(slot))));
                }
                builder.store(builder.call(stretch.function, &arguments), *next, 4);
            });
        });
        let switch = builder.switch(builder.load(module.int(32), next, 4), done);
        stretch
            .followers
            .iter()
            .for_each(|&number| switch.add_case(module.i32(number), loops[number as usize]));
    }
    kernel.delete_body();
    for (accessor, memory) in blocks {
        accessor.delete_body();
        thread_parameter(accessor, group, memory);
    }
}

/// Continues `block` with a loop that calls `body` for each row of the group: with the range of its
/// items in the grid, and what to add to one of those for its number in the group. Returns a builder
/// for what follows.
fn for_each_row<'m>(
    block: Block<'m>,
    body: impl FnOnce(&Builder<'m>, [Value<'m>; 2], Value<'m>),
) -> Builder<'m> {
    let (function, builder) = (block.function(), Builder::at_end(block));
    let (module, word) = (function.module(), function.module().int(64));
    let ask = |builder: &Builder<'m>, builtin: Builtin, dimension| {
        builtin.call(builder, &[module.i32(dimension)])
    };
    let [width, height, depth] =
        [0, 1, 2].map(|dimension| ask(&builder, Builtin::GroupSize, dimension));
    let [plane, row, plane_end, after] =
        ["plane", "row", "plane.end", "after"].map(|name| function.add_block(name));
    builder.jump(plane);
    let count = |builder: &Builder<'m>, counter: Value<'m>, from, limit, again, done| {
        let next = builder.add(counter, module.i64(1));
        let latch = builder.branch(builder.below(next, limit), again, done).block();
        counter.add_incoming(module.i64(0), from);
        counter.add_incoming(next, latch);
    };

    let builder = Builder::at_end(plane);
    let z = builder.phi(word);
    builder.jump(row);
    let builder = Builder::at_end(row);
    let y = builder.phi(word);
    builder.call(builtin(module, "enter_row"), &[y, z]);
    let first = ask(&builder, Builtin::GlobalId, 0);
    let number = builder.add(builder.mul(z, height), y);
    let bias = builder.sub(builder.mul(number, width), first);
    body(&builder, [first, builder.add(first, width)], bias);
    count(&builder, y, plane, height, row, plane_end);
    count(&Builder::at_end(plane_end), z, block, depth, plane, after);
    Builder::at_end(after)
}
