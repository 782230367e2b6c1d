//! Runs a group on one thread, as one loop over its items for each stretch between barriers.
//!
//! The kernel becomes a function that runs one item from one barrier to the next. Each loop calls
//! it with a constant barrier, so inlining leaves in each only the code of its stretch. Barriers
//! are uniform by now, so the last item can say which comes next. What an item keeps in stack slots
//! moves to arrays, but for uniform values, of which the group has one copy.
//!
//! ```text
//! before:  a(); barrier(); b();
//! after:   for each item { a() }  for each item { b() }
//! ```

use warpway_llvm::{Attribute, Block, Builder, Linkage, Opcode, Place, Value};

use super::entry::builtin;
use super::rows;
use super::vectorize::DISTINCT;
use crate::analysis::addresses::slot_size;
use crate::ir::facts::{KERNEL, UNIFORM};
use crate::ir::{self, Arithmetic, Builtin, first_after_slots, shared_blocks};
use crate::passes::thread_parameter;

const ENDED: u32 = u32::MAX;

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
    let arrays: Vec<_> = (own.iter())
        .map(|slot| {
            let stride =
                slot_size(&layout, *slot).unwrap_or(0).next_multiple_of(slot.align().into());
            (start.alloca(module.bytes(stride.saturating_mul(items)), slot.align().max(64)), stride)
        })
        .collect();
    let copies: Vec<_> =
        uniform.iter().map(|slot| start.alloca(slot.allocated_type(), slot.align())).collect();
    let next = start.alloca(module.int(32), 4);
    copies.iter().chain([&next]).for_each(|&slot| rows::RESULT.put_on(slot));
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

    let (step, stretches) = make_step(kernel, first, &own, &uniform);
    let loops: Vec<_> = (0..stretches).map(|_| group.add_block("stretch")).collect();
    let done = group.add_block("done");
    start.jump(loops[0]);
    Builder::at_end(done).ret(None);
    for (number, &block) in (0..).zip(&loops) {
        // Every item starts from the same uniform values, and the last leaves the new ones.
        let before = Builder::at_end(block);
        let values: Vec<_> = copies
            .iter()
            .map(|copy| before.load(copy.allocated_type(), *copy, copy.align()))
            .collect();
        let builder = for_each_row(block, |builder, range, bias| {
            let starts = arrays.iter().map(|&(array, _)| array).collect();
            let passed =
                [group.parameters(), starts, values.clone(), copies.clone(), vec![next, bias]];
            rows::for_each(builder, range, &passed.concat(), |builder, x, passed| {
                let (kernels, rest) = passed.split_at(parameters.len());
                let (starts, [rest @ .., next, bias]) = rest.split_at(arrays.len()) else {
                    unreachable!()
                };
                let index = builder.add(x, *bias);
                let slot = |(&start, &(_, stride))| {
                    builder.offset_by(start, builder.mul(index, module.i64(stride)))
                };
                let slots: Vec<_> = starts.iter().zip(&arrays).map(slot).collect();
                let arguments = [kernels, &[module.i32(number)], &slots, rest].concat();
                builder.store(builder.call(step, &arguments), *next, 4);
            });
        });
        let switch = builder.switch(builder.load(module.int(32), next, 4), done);
        (0..)
            .zip(&loops)
            .skip(1)
            .for_each(|(number, &block)| switch.add_case(module.i32(number), block));
    }
    for (accessor, memory) in blocks {
        accessor.delete_body();
        thread_parameter(accessor, group, memory);
    }
}

/// Turns the kernel into the function that runs one stretch, and counts the stretches. After the
/// kernel's parameters it takes the stretch's number, the addresses of the item's own slots, the
/// uniform values, and the addresses to leave those at.
fn make_step<'m>(
    kernel: Value<'m>,
    first: Value<'m>,
    own: &[Value<'m>],
    uniform: &[Value<'m>],
) -> (Value<'m>, u32) {
    let (module, count) = (kernel.module(), kernel.parameters().len());
    let pointers = |slots: &[Value<'m>]| vec![module.ptr(); slots.len()];
    let values = uniform.iter().map(|slot| slot.allocated_type()).collect();
    let types = [
        kernel.content_type().parameters(),
        vec![module.int(32)],
        pointers(own),
        values,
        pointers(uniform),
    ];
    let step = kernel.move_to_signature(module.int(32).function(&types.concat()));
    step.set_linkage(Linkage::Internal);
    step.add_attribute(Place::Function, Attribute::Flag("alwaysinline"));
    let parameters = step.parameters();
    let (addresses, rest) = parameters[count + 1..].split_at(own.len());
    let (values, results) = rest.split_at(uniform.len());

    let dispatch = Builder::at_end(first.split_before());
    own.iter().zip(addresses).for_each(|(slot, &address)| slot.replace_with(address));
    for (&slot, &value) in uniform.iter().zip(values) {
        dispatch.store(value, slot, slot.align());
    }
    let switch = dispatch.switch(parameters[count], first.block());
    let finish = |block: Block<'m>, next: u32| {
        let builder = Builder::at_end(block);
        for (&slot, &result) in uniform.iter().zip(results) {
            let value = builder.load(slot.allocated_type(), slot, slot.align());
            builder.store(value, result, slot.align());
        }
        builder.ret(Some(module.i32(next)));
    };
    for ret in step.instructions().into_iter().filter(|it| it.is(Opcode::Ret)) {
        Builder::before(ret).ret(Some(module.i32(ENDED)));
        ret.erase();
    }
    let barriers = Builtin::Barrier.calls(module);
    for (number, &barrier) in (1..).zip(&barriers) {
        finish(barrier.split_before(), number);
        switch.add_case(module.i32(number), barrier.block());
        barrier.erase();
    }
    (step, barriers.len() as u32 + 1)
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
