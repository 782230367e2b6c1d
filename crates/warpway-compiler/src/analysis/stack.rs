//! How much stack a kernel takes.

use std::collections::HashMap;

use warpway_llvm::{Layout, Opcode, Place, Value};

use super::addresses::slot_size;
use super::graph::{callees, components};

/// An upper estimate of the stack below `root`, with no function entered twice.
pub(crate) fn estimate(root: Value<'_>) -> u64 {
    let layout = root.module().layout();
    let mut depths = HashMap::new();
    for component in components([root], callees) {
        let own = component
            .iter()
            .fold(0u64, |sum, &function| sum.saturating_add(frame(&layout, function)));
        let called = component.iter().flat_map(|&function| callees(function));
        let below = called.filter_map(|callee| depths.get(&callee).copied()).max().unwrap_or(0);
        depths.extend(component.into_iter().map(|function| (function, own.saturating_add(below))));
    }
    depths[&root]
}

fn frame(layout: &Layout, function: Value<'_>) -> u64 {
    const SAVED_REGISTERS: u64 = 128;
    const MOST_SPILLED: u64 = 2048;
    let (mut slots, mut copies, mut spills) = (0u64, 0, 0);
    for instruction in function.instructions() {
        if instruction.is(Opcode::Alloca) {
            let size = slot_size(layout, instruction).unwrap_or(0);
            slots = slots.saturating_add(size).saturating_add(instruction.align().into());
        } else if instruction.ty().is_sized() {
            spills += layout.size(instruction.ty());
        }
        if instruction.is(Opcode::Call) {
            copies = copies.max(copied_bytes(layout, instruction));
        }
    }
    slots.saturating_add(copies).saturating_add(SAVED_REGISTERS + spills.min(MOST_SPILLED))
}

/// The structs that a call passes by value, which it copies to the stack.
fn copied_bytes(layout: &Layout, call: Value<'_>) -> u64 {
    let places = (0..call.arguments().len() as u32).map(Place::Parameter);
    let types = places.filter_map(|place| call.byval_type(place));
    types.map(|ty| layout.size(ty)).fold(0, u64::saturating_add)
}
