//! Small changes that several passes make.

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Linkage, Module, Opcode, Place, TypeKind, Value};

use super::facts::KERNEL;

/// Gives `function` a new body of one block, which is inlined wherever it is called.
pub(crate) fn define(function: Value<'_>) -> Builder<'_> {
    function.delete_body();
    for attribute in
        ["noinline", "optnone", "allockind", "allocsize", "alloc-family", "alloc-variant-zeroed"]
    {
        function.unmark(attribute);
        function.calls().into_iter().for_each(|call| call.unmark(attribute));
    }
    function.mark("alwaysinline");
    function.set_linkage(Linkage::Internal);
    Builder::at_end(function.add_block("start"))
}

/// Has LLVM inline `function` wherever it is called.
pub(crate) fn force_inline(function: Value<'_>) {
    function.calls().into_iter().chain([function]).for_each(|holder| holder.unmark("noinline"));
    function.mark("alwaysinline");
}

/// Makes `kernel` the module's kernel, with all that is known of `body`, and that a function to inline.
pub(crate) fn hand_over(body: Value<'_>, kernel: Value<'_>) {
    for (key, value) in body.text_attributes(Place::Function) {
        kernel.add_attribute(Place::Function, warpway_llvm::Attribute::Text(&key, &value));
    }
    // The optimiser drops it again if there is no barrier.
    kernel.mark("convergent");
    KERNEL.take_off(body);
    force_inline(body);
    body.set_linkage(Linkage::Internal);
}

/// Has one instruction use `new` wherever it uses `old`.
pub(crate) fn replace_operand<'m>(user: Value<'m>, old: Value<'m>, new: Value<'m>) {
    let places = Vec::from_iter((0..).zip(user.operands()).filter(|&(_, operand)| operand == old));
    places.into_iter().for_each(|(index, _)| user.set_operand(index, new));
}

/// Makes a call go to `function`.
pub(crate) fn redirect_call<'m>(call: Value<'m>, function: Value<'m>) {
    call.set_operand(call.operands().count() as u32 - 1, function);
}

/// The first instruction from this one on that is no phi.
pub(crate) fn after_phis(instruction: Value<'_>) -> Value<'_> {
    let mut rest = std::iter::successors(Some(instruction), |last| last.next());
    rest.find(|it| !it.is(Opcode::Phi)).expect("a block has a terminator")
}

/// Stores an instruction's result in a new stack slot, and returns that.
pub(crate) fn spill(value: Value<'_>) -> Value<'_> {
    let align = value.module().layout().align(value.ty());
    let slot = Builder::at_start(value.parent()).alloca(value.ty(), align);
    Builder::before(after_phis(value.next().expect("it ends no block"))).store(value, slot, align);
    slot
}

/// Replaces an instruction whose result is a struct, leaving no struct if none is needed.
pub(crate) fn replace_members<'m>(instruction: Value<'m>, members: &[Value<'m>]) {
    for user in instruction.users().into_iter().filter(|it| it.is(Opcode::ExtractValue)) {
        user.replace_with(members[user.indices()[0] as usize]);
    }
    if instruction.users().is_empty() {
        return instruction.erase();
    }
    instruction.replace_with(
        Builder::before(instruction).compose(instruction.ty(), members.iter().copied()),
    );
}

/// Adds a last variable that takes over the name and the traits of `old`, and starts as `value`.
/// Once the caller has replaced the uses of `old`, `globaldce` drops that.
pub(crate) fn remake_variable<'m>(
    old: Value<'m>,
    value: Option<Value<'m>>,
    address_space: Option<u32>,
) -> Value<'m> {
    let TypeKind::Pointer(old_space) = old.ty().kind() else { unreachable!("it is an address") };
    let (name, ty) = (old.name(), value.map_or(old.content_type(), Value::ty));
    old.set_name("");
    let new = old.module().add_variable(&name, ty, address_space.unwrap_or(old_space));
    new.set_initializer(value);
    new.set_read_only(old.is_read_only());
    new.set_linkage(old.linkage());
    new.set_align(old.align().max(1));
    old.set_initializer(Some(old.content_type().zero()));
    old.set_linkage(Linkage::Private);
    new
}

/// Erases `instruction` and what follows it in its block, which must have no successors.
pub(crate) fn erase_from(instruction: Value<'_>) {
    let doomed: Vec<_> = std::iter::successors(Some(instruction), |last| last.next()).collect();
    doomed.into_iter().for_each(Value::erase);
}

/// Ends the path before `instruction`, and returns a builder for a new end. What followed is left
/// in a block that nothing reaches.
pub(crate) fn cut_before(instruction: Value<'_>) -> Builder<'_> {
    if instruction.next().is_some_and(|next| next.is(Opcode::Unreachable)) {
        let builder = Builder::at_end(instruction.block()).located_at(instruction);
        erase_from(instruction);
        return builder;
    }
    let builder = Builder::at_end(instruction.split_before()).located_at(instruction);
    instruction.erase();
    builder
}

/// Drops what the optimiser has concluded about functions whose bodies are about to do more: read
/// the device's state, or return after a fault. It concludes them anew.
pub(crate) fn forget_inferred_attributes(module: &Module) {
    let mut functions = module.functions();
    functions.retain(|function| !function.is_intrinsic());
    for function in functions {
        let parameters = function.content_type().parameters().len() as u32;
        for holder in function.calls().into_iter().chain([function]) {
            for attribute in
                ["memory", "noreturn", "willreturn", "speculatable", "nosync", "nofree"]
            {
                holder.unmark(attribute);
            }
            for place in (0..parameters).map(Place::Parameter) {
                holder.remove_attribute(place, "initializes");
                holder.remove_attribute(place, "returned");
            }
        }
    }
}

/// Brings the entry block's fixed slots to its start, and returns what follows them.
pub(crate) fn first_after_slots(function: Value<'_>) -> Value<'_> {
    let is_slot = |it: &Value<'_>| it.is(Opcode::Alloca) && it.operand(0).is_constant();
    let instructions = function.entry().instructions();
    let position =
        instructions.iter().position(|it| !is_slot(it)).expect("a block has a terminator");
    let builder = Builder::before(instructions[position]);
    instructions[position..].iter().filter(|it| is_slot(it)).for_each(|&slot| builder.take(slot));
    instructions[position]
}

/// Copies `blocks` to the end of `function`. Each must come after those of them that dominate it. `values` has what
/// stands for values from elsewhere, and gets each instruction's copy. Edges that leave the blocks go where they did,
/// and a phi keeps only the entries of edges among them.
pub(crate) fn copy_blocks<'m>(
    blocks: &[Block<'m>],
    function: Value<'m>,
    values: &mut HashMap<Value<'m>, Value<'m>>,
) -> HashMap<Block<'m>, Block<'m>> {
    let copies: HashMap<_, _> =
        blocks.iter().map(|&it| (it, function.add_block(&it.label()))).collect();
    let mut phis = Vec::new();
    for block in blocks {
        let builder = Builder::at_end(copies[block]);
        for old in block.instructions() {
            builder.locate_at(old);
            let new = if old.is(Opcode::Phi) { builder.phi(old.ty()) } else { builder.copy(old) };
            for (index, operand) in (0..).zip(old.operands()).filter(|_| !old.is(Opcode::Phi)) {
                values.get(&operand).into_iter().for_each(|&value| new.set_operand(index, value));
            }
            phis.extend(old.is(Opcode::Phi).then_some(old));
            values.insert(old, new);
        }
        for target in block.successors() {
            copies.get(&target).into_iter().for_each(|&copy| copies[block].redirect(target, copy));
        }
    }
    for phi in phis {
        for (value, from) in
            phi.incoming().into_iter().filter(|(_, from)| copies.contains_key(from))
        {
            values[&phi].add_incoming(values.get(&value).copied().unwrap_or(value), copies[&from]);
        }
    }
    copies
}
