//! Copies the code from one barrier to the next ones into a function. No value lives across a barrier but in
//! a stack slot, and the function is given only the slots that it uses.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Linkage, Opcode, Place, Value};

use crate::analysis::graph::reachable_from;
use crate::ir::facts::UNIFORM;
use crate::ir::{Builtin, copy_blocks, force_inline};

/// What a stretch returns if no other follows.
const ENDED: u32 = u32::MAX;

pub(super) struct Stretch<'m> {
    /// After the kernel's parameters it takes the addresses of `own`, the values of `uniform`, and the addresses at which
    /// to leave `changed`. It returns the number of the next stretch.
    pub(super) function: Value<'m>,
    /// The kernel's slots that it uses: those of each item, those of the group, and which of the latter it writes.
    pub(super) own: Vec<Value<'m>>,
    pub(super) uniform: Vec<Value<'m>>,
    pub(super) changed: Vec<Value<'m>>,
    /// The numbers of the stretches that can come next.
    pub(super) followers: Vec<u32>,
}

impl<'m> Stretch<'m> {
    /// The stretch that starts at `first`, and then one for each barrier.
    pub(super) fn cut(kernel: Value<'m>, first: Value<'m>) -> Vec<Stretch<'m>> {
        let barriers = Builtin::Barrier.calls(kernel.module());
        let afters = barriers.iter().map(|it| it.next().expect("a call does not end its block"));
        let starts = Vec::from_iter([first].into_iter().chain(afters));
        starts.iter().for_each(|it| _ = Builder::at_end(it.split_before()).jump(it.block()));
        let ends = barriers.iter().map(|it| it.block()).zip(1..).collect();
        starts.iter().map(|start| Stretch::from(start.block(), &ends)).collect()
    }

    /// `ends` are the blocks that end in a barrier, each with the number of the stretch after it.
    fn from(start: Block<'m>, ends: &HashMap<Block<'m>, u32>) -> Stretch<'m> {
        let (kernel, module) = (start.function(), start.function().module());
        let blocks = reachable_from([start], |it| {
            if ends.contains_key(&it) { Vec::new() } else { it.successors() }
        });
        let code = Vec::from_iter(blocks.iter().flat_map(|it| it.instructions()));
        let is_slot = |it: &Value<'_>| it.is(Opcode::Alloca) && it.block() == kernel.entry();
        let slots =
            reachable_from(code.iter().flat_map(|it| it.operands()).filter(is_slot), |_| None);
        let (uniform, own): (Vec<_>, Vec<_>) =
            slots.into_iter().partition(|&slot| UNIFORM.is_on(slot));
        let written: HashSet<_> =
            code.iter().filter(|it| !it.is(Opcode::Load)).flat_map(|it| it.operands()).collect();
        let changed = Vec::from_iter(uniform.iter().copied().filter(|it| written.contains(it)));

        let (parameters, pointers) =
            (kernel.content_type().parameters(), |count| vec![module.ptr(); count]);
        let places = (0..parameters.len() as u32).map(Place::Parameter).chain([Place::Function]);
        let types = [
            parameters,
            pointers(own.len()),
            uniform.iter().map(|it| it.allocated_type()).collect(),
            pointers(changed.len()),
        ];
        let function =
            module.add_function(&kernel.name(), module.int(32).function(&types.concat()));
        places.for_each(|place| function.copy_attributes(place, kernel, place));
        function.set_linkage(Linkage::Internal);
        force_inline(function);
        let followers = blocks.iter().filter_map(|it| ends.get(it).copied()).collect();
        let stretch = Stretch { function, own, uniform, changed, followers };
        stretch.fill(&blocks, ends);
        stretch
    }

    /// Each of `blocks` comes after those that dominate it.
    fn fill(&self, blocks: &[Block<'m>], ends: &HashMap<Block<'m>, u32>) {
        let (module, mut given) = (self.function.module(), self.function.parameters().into_iter());
        let named = blocks[0].function().parameters().into_iter().chain(self.own.iter().copied());
        let mut values: HashMap<_, _> = named.zip(&mut given).collect();
        let builder = Builder::at_end(self.function.add_block("start"));
        for (&slot, value) in self.uniform.iter().zip(&mut given) {
            let copy = Builder::at_start(self.function).alloca(slot.allocated_type(), slot.align());
            builder.store(value, copy, slot.align());
            values.insert(slot, copy);
        }
        let results = Vec::from_iter(self.changed.iter().map(|slot| values[slot]).zip(given));
        let copies = copy_blocks(blocks, self.function, &mut values);
        builder.jump(copies[&blocks[0]]);
        for block in blocks {
            let end = copies[block].terminator();
            let next = ends.get(block).copied().or(end.is(Opcode::Ret).then_some(ENDED));
            let Some(next) = next else { continue };
            let builder = Builder::at_end(copies[block]).located_at(end);
            let barrier = end.previous().filter(|_| next != ENDED);
            barrier.into_iter().chain([end]).for_each(Value::erase);
            for &(slot, result) in results.iter().filter(|_| next != ENDED) {
                builder.store(
                    builder.load(slot.allocated_type(), slot, slot.align()),
                    result,
                    slot.align(),
                );
            }
            builder.ret(Some(module.i32(next)));
        }
    }
}
