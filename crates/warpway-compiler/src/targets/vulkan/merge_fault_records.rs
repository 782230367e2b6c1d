//! Has the places that record a fault in the same way share their calls. A driver inlines each call, and a kernel with
//! hundreds of checks would mostly consist of those.
//!
//! ```text
//! before:  a:  %r = call @claim(i32 1)      after:  a:  br label %record
//!              br label %leave                      b:  br label %record
//!          b:  %s = call @claim(i32 2)         record:  %site = phi [ 1, %a ], [ 2, %b ]
//!              br label %leave                          %r = call @claim(i32 %site)
//! ```

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Module, Opcode, Value};

use crate::ir;
use crate::passes::legalize::uses;

/// The calls that end a block, which then goes to one other.
struct Tail<'m> {
    calls: Vec<Value<'m>>,
    /// The arguments of those, and then what the next block's phis take from this one.
    values: Vec<Value<'m>>,
}

/// What tails must have in common: where they go, what they call, and which values are the results of which calls.
type Shape<'m> = (Block<'m>, Vec<Value<'m>>, Vec<Option<usize>>);

fn phis(block: Block<'_>) -> Vec<Value<'_>> {
    block.instructions().into_iter().take_while(|it| it.is(Opcode::Phi)).collect()
}

pub(super) fn merge_fault_records(module: &Module) {
    for function in module.definitions() {
        let (mut groups, mut numbers) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (block, shape) in
            function.blocks().into_iter().filter_map(|block| Some((block, tail_of(block)?.0)))
        {
            let number = *numbers.entry(shape).or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push(block);
        }
        // Merging replaces phis, which other tails may use, so each is read again.
        for blocks in groups.into_iter().filter(|blocks| blocks.len() > 1) {
            let (shapes, tails): (Vec<_>, Vec<_>) = blocks.into_iter().filter_map(tail_of).unzip();
            merge(&shapes[0], &tails);
        }
    }
}

fn tail_of(block: Block<'_>) -> Option<(Shape<'_>, Tail<'_>)> {
    let [next] = block.successors()[..] else { return None };
    let earlier = std::iter::successors(block.terminator().previous(), |it| it.previous());
    let mut calls = Vec::from_iter(
        earlier.take_while(|it| it.called_function().is_some_and(ir::records_fault)),
    );
    calls.reverse();
    let is_near = |&call: &Value<'_>| uses(call).iter().all(|(.., place)| place.block() == block);
    if calls.is_empty() || next == block || !calls.iter().all(is_near) {
        return None;
    }
    let passed = phis(next)
        .into_iter()
        .flat_map(|phi| phi.incoming().into_iter().find(|it| it.1 == block))
        .map(|it| it.0);
    let values = Vec::from_iter(calls.iter().flat_map(|it| it.arguments()).chain(passed));
    let results = values.iter().map(|value| calls.iter().position(|call| call == value)).collect();
    Some(((next, calls.iter().map(|it| it.callee()).collect(), results), Tail { calls, values }))
}

fn merge<'m>((next, _, results): &Shape<'m>, tails: &[Tail<'m>]) {
    let (record, blocks) =
        (next.insert_before("record"), Vec::from_iter(tails.iter().map(|it| it.calls[0].block())));
    let builder = Builder::at_end(record);
    let gathered = |(index, result): (usize, &Option<usize>)| {
        result.map_or_else(
            || {
                let phi = builder.phi(tails[0].values[index].ty());
                tails
                    .iter()
                    .zip(&blocks)
                    .for_each(|(tail, &block)| phi.add_incoming(tail.values[index], block));
                Ok(phi)
            },
            Err,
        )
    };
    let (mut values, mut calls) =
        (Vec::from_iter(results.iter().enumerate().map(gathered)).into_iter(), Vec::new());
    let mut take = |calls: &[Value<'m>]| {
        values.next().expect("each has its value").unwrap_or_else(|call| calls[call])
    };
    for old in &tails[0].calls {
        let new = builder.copy(*old);
        (0..old.arguments().len() as u32).for_each(|index| new.set_operand(index, take(&calls)));
        calls.push(new);
    }
    builder.jump(*next);
    for old in phis(*next) {
        let new = Builder::before(old).phi(old.ty());
        old.incoming()
            .into_iter()
            .filter(|it| !blocks.contains(&it.1))
            .for_each(|(value, from)| new.add_incoming(value, from));
        new.add_incoming(take(&calls), record);
        old.replace_with(new);
    }
    for (tail, block) in tails.iter().zip(blocks) {
        block.terminator().replace_with(Builder::before(block.terminator()).jump(record));
        tail.calls.iter().rev().for_each(|call| call.erase());
    }
}
