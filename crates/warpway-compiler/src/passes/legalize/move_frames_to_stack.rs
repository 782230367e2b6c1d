//! Runs recursion, and slots of variable size, on a stack of our own, for targets that have none.
//!
//! The functions of a cycle become one loop. A call among them pushes a frame and jumps; what is
//! live across such a call lives in the frame. Running out of stack is a fault, so this comes
//! before faults are lowered.
//!
//! ```text
//! before:  %y = call i64 @recursive(i64 %x)
//! after:   ; push a frame that holds %x, this frame's offset, and the number of %resume
//!          br label %dispatch
//!        resume:
//!          %y = load i64, ptr %result.in.popped.frame
//! ```

use std::collections::{HashMap, HashSet};

use warpway_device::abi::slot;
use warpway_llvm::{Block, Builder, Linkage, Module, Opcode, Predicate, Value};

use crate::analysis::effects::intrinsic_stem;
use crate::analysis::graph::{callees, cyclic_components, reachable_from};
use crate::ir::{self, Arithmetic, Builtin, end_in_overflow};
use crate::{Error, Result, passes};

/// Gives the stack's address. Its first word holds the offset of its top.
const STACK: &str = "stack";
const ALIGN: u64 = 16;
/// A frame starts with the state to return to, and the offset of the caller's frame.
const CALLER: u64 = 8;
const RESULT: u64 = 16;
/// The state that leaves the loop.
const EXIT: u64 = 0;

pub(crate) fn move_frames_to_stack(module: &mut Module) -> Result<()> {
    // The usual checks measure the device's own stack, which no longer grows.
    ir::reads_of_slot(module, slot::STACK_SIZE)
        .into_iter()
        .for_each(|call| call.replace_with(module.i64(u64::MAX)));
    let kernel = ir::kernel(module);
    module.definitions().into_iter().for_each(move_variable_slots);
    for cycle in cyclic_components([kernel], callees) {
        if cycle.contains(&kernel) {
            return Err(Error::Input(
                "on this target a kernel cannot call itself; move its body to another function"
                    .into(),
            ));
        }
        merge(&cycle);
    }
    if let Some(placeholder) = ir::own_function(module, STACK) {
        let builder = Builder::at_start(kernel);
        let memory = Builtin::StackMemory.call(&builder, &[]);
        builder.store(module.i64(ALIGN), memory, 8);
        passes::thread_parameter(placeholder, kernel, memory);
    }
    Ok(module.run_passes("globaldce", None)?)
}

fn stack<'m>(builder: &Builder<'m>) -> Value<'m> {
    builder.call_named(&ir::own_name(STACK), builder.module().ptr(), &[])
}

fn top<'m>(builder: &Builder<'m>) -> Value<'m> {
    builder.load(builder.module().int(64), stack(builder), 8)
}

/// Takes `size` bytes before `instruction`, which then starts its block. Returns their offset.
fn push<'m>(instruction: Value<'m>, size: Value<'m>, owner: Value<'m>) -> Value<'m> {
    let (module, overflow) = (instruction.module(), instruction.parent().add_block("overflow"));
    let builder = Builder::at_end(instruction.split_before()).located_at(instruction);
    let limit = Builtin::StateWord.call(&builder, &[module.i32(slot::STACK_SIZE)]);
    let old = top(&builder);
    let new = builder.intrinsic("uadd.sat", &[old, size]);
    let raised = builder.intrinsic("uadd.sat", &[new, module.i64(ALIGN - 1)]);
    let new = builder.and(raised, module.i64(!(ALIGN - 1)));
    builder.store(new, stack(&builder), 8);
    builder.branch(builder.compare(Predicate::Ugt, new, limit), overflow, instruction.block());

    end_in_overflow(&Builder::at_end(overflow).located_at(instruction), owner, limit);
    old
}

/// The bytes that a slot needs beyond its size, to be aligned within the stack.
fn slack(slot: Value<'_>) -> u64 {
    u64::from(slot.align()).saturating_sub(ALIGN)
}

fn aligned<'m>(builder: &Builder<'m>, address: Value<'m>, slot: Value<'m>) -> Value<'m> {
    if slack(slot) == 0 {
        return address;
    }
    let (zero, mask) = (slot.module().i64(0), slot.module().i64(u64::from(slot.align()) - 1));
    builder.offset_by(address, builder.and(builder.sub(zero, builder.bits_of(address)), mask))
}

fn drop_lifetimes(slot: Value<'_>) {
    let is_marker =
        |user: &Value<'_>| intrinsic_stem(*user).is_some_and(|name| name.starts_with("lifetime."));
    slot.users().into_iter().filter(is_marker).for_each(Value::erase);
}

fn move_variable_slots(function: Value<'_>) {
    let (module, entry, instructions) =
        (function.module(), function.entry(), function.instructions());
    let is_slot = |it: &&Value<'_>| it.is(Opcode::Alloca);
    let (fixed, variable): (Vec<Value<'_>>, Vec<_>) = instructions
        .iter()
        .filter(is_slot)
        .partition(|it| it.block() == entry && it.operand(0).is_constant());
    for &call in &instructions {
        match intrinsic_stem(call).as_deref() {
            Some("stacksave") if variable.is_empty() => call.replace_with(call.ty().zero()),
            Some("stackrestore") if variable.is_empty() => call.erase(),
            Some("stacksave") => call.replace_with(
                Builder::before(call).with_bits(top(&Builder::before(call)), call.ty()),
            ),
            Some("stackrestore") => {
                let builder = Builder::before(call);
                let top = builder.bits_of(call.operand(0));
                call.replace_with(builder.store(top, stack(&builder), 8));
            }
            _ => {}
        }
    }
    if variable.is_empty() {
        return;
    }
    let at_entry = top(&Builder::at_start(function));
    fixed.into_iter().for_each(|slot| Builder::before(at_entry).take(slot));
    for ret in instructions.into_iter().filter(|it| it.is(Opcode::Ret)) {
        Builder::before(ret).store(at_entry, stack(&Builder::before(ret)), 8);
    }
    for slot in variable {
        let (builder, each) = (Builder::before(slot), module.layout().size(slot.allocated_type()));
        let most = module.i64((1 << 62) / each.max(1));
        let count = builder.intrinsic("umin", &[builder.fit(slot.operand(0), 64), most]);
        let size = builder.add(builder.mul(count, module.i64(each)), module.i64(slack(slot)));
        let offset = push(slot, size, function);
        let builder = Builder::before(slot);
        drop_lifetimes(slot);
        slot.replace_with(aligned(&builder, builder.offset_by(stack(&builder), offset), slot));
    }
}

/// Where a function keeps things in its frame.
struct Frame<'m> {
    /// The state that starts the function.
    state: u64,
    start: Block<'m>,
    size: u64,
    /// The offset of each parameter, each slot, and each value that outlives a recursive call.
    places: Vec<(Value<'m>, u64)>,
    /// The recursive calls, each of which ends its block.
    calls: Vec<Value<'m>>,
    returns: Vec<Value<'m>>,
}

impl<'m> Frame<'m> {
    fn of(function: Value<'m>, cycle: &[Value<'m>], state: u64) -> Frame<'m> {
        let (layout, instructions) = (function.module().layout(), function.instructions());
        let mut calls = instructions.clone();
        calls.retain(|it| it.called_function().is_some_and(|callee| cycle.contains(&callee)));
        for call in &calls {
            let next = call.next().expect("a call is no terminator");
            let (head, tail) = (next.split_before(), next.block());
            Builder::at_end(head).jump(tail);
        }
        let resumes: HashSet<_> = calls.iter().map(|call| call.block().successors()[0]).collect();
        let size_of = |ty: warpway_llvm::Type<'m>| if ty.is_void() { 0 } else { layout.size(ty) };
        let (mut size, mut places) =
            (RESULT + size_of(function.content_type().result()), Vec::new());
        let is_kept = |it: &Value<'m>| {
            it.is(Opcode::Alloca)
                || !it.ty().is_void() && live_blocks(*it).any(|block| resumes.contains(&block))
        };
        for value in
            function.parameters().into_iter().chain(instructions.iter().copied().filter(is_kept))
        {
            let (bytes, align) = match value.is(Opcode::Alloca) {
                true => (
                    value.operand(0).as_u64().unwrap_or(0) * size_of(value.allocated_type())
                        + slack(value),
                    value.align(),
                ),
                false => (size_of(value.ty()), alignment(value)),
            };
            let offset = size.next_multiple_of(ALIGN.min(align.into()));
            places.push((value, offset));
            size = offset + bytes;
        }
        let returns = instructions.into_iter().filter(|it| it.is(Opcode::Ret)).collect();
        Frame { state, start: function.entry(), size, places, calls, returns }
    }
}

fn alignment(value: Value<'_>) -> u32 {
    value.module().layout().align(value.ty()).min(8)
}

/// Each use of `value`: the user, the operand's index, and the instruction before which it is needed.
pub(crate) fn uses(value: Value<'_>) -> Vec<(Value<'_>, u32, Value<'_>)> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
        for (index, _) in (0..).zip(user.operands()).filter(|it| it.1 == value) {
            let edge = user.is(Opcode::Phi).then(|| user.incoming()[index as usize].1);
            found.push((user, index, edge.map_or(user, |from| from.terminator())));
        }
    }
    found
}

/// The blocks at whose start `value` is live.
pub(crate) fn live_blocks(value: Value<'_>) -> impl Iterator<Item = Block<'_>> {
    let is_later = move |block: &Block<'_>| *block != value.block();
    let using = uses(value).into_iter().map(|(.., place)| place.block()).filter(is_later);
    reachable_from(using, |block| block.predecessors().into_iter().filter(is_later)).into_iter()
}

/// Pushes a frame for `callee` before `instruction`, and returns the frame's offset.
fn enter<'m>(
    instruction: Value<'m>,
    callee: Value<'m>,
    frame: &Frame<'m>,
    arguments: &[Value<'m>],
    resume: u64,
) -> Value<'m> {
    let module = instruction.module();
    let offset = push(instruction, module.i64(frame.size), callee);
    let builder = Builder::before(instruction);
    let base = builder.offset_by(stack(&builder), offset);
    builder.store(module.i64(resume), base, 8);
    for (&argument, &(_, place)) in arguments.iter().zip(&frame.places) {
        builder.store(argument, builder.offset(base, place), alignment(argument));
    }
    offset
}

/// Reads the result of the frame at `offset`, which has just been popped.
fn result<'m>(
    builder: &Builder<'m>,
    ty: warpway_llvm::Type<'m>,
    offset: Value<'m>,
) -> Option<Value<'m>> {
    (!ty.is_void()).then(|| {
        builder.load(ty, builder.offset(builder.offset_by(stack(builder), offset), RESULT), 8)
    })
}

fn merge<'m>(cycle: &[Value<'m>]) {
    let (module, word) = (cycle[0].module(), cycle[0].module().int(64));
    let frames: HashMap<_, _> =
        (1..).zip(cycle).map(|(state, &it)| (it, Frame::of(it, cycle, state))).collect();
    let machine =
        module.add_function(&ir::own_name("recursion"), module.void().function(&[word, word]));
    machine.set_linkage(Linkage::Internal);
    machine.mark("noinline");
    let [start, dispatch, exit] = ["start", "dispatch", "exit"].map(|name| machine.add_block(name));
    Builder::at_end(start).jump(dispatch);
    Builder::at_end(exit).ret(None);
    let builder = Builder::at_end(dispatch);
    let (state, current) = (builder.phi(word), builder.phi(word));
    let base = builder.offset_by(stack(&builder), current);
    let switch = builder.switch(state, exit);
    let go = |from: Block<'m>, to: Value<'m>, offset: Value<'m>| {
        state.add_incoming(to, from);
        current.add_incoming(offset, from);
    };
    go(start, machine.parameters()[0], machine.parameters()[1]);
    cycle.iter().for_each(|function| function.move_blocks_to(machine));

    let mut resumes = cycle.len() as u64 + 1..;
    for frame in cycle.iter().map(|function| &frames[function]) {
        switch.add_case(module.i64(frame.state), frame.start);
    }
    for frame in cycle.iter().map(|function| &frames[function]) {
        let mut places = frame.places.clone();
        // A call's result is now first known in the block that resumes.
        for &call in &frame.calls {
            let builder =
                Builder::before(call.block().successors()[0].first().expect("it has a terminator"));
            if let Some(loaded) = result(&builder, call.ty(), top(&builder)) {
                call.replace_uses(loaded);
                places.iter_mut().filter(|it| it.0 == call).for_each(|it| it.0 = loaded);
            }
        }
        places.into_iter().for_each(|(value, offset)| keep_in_frame(value, base, offset));
        for (&call, resume) in frame.calls.iter().zip(&mut resumes) {
            let callee = &frames[&call.callee()];
            let offset = enter(call, call.callee(), callee, &call.arguments(), resume);
            let (builder, block) = (Builder::before(call), call.block());
            let frame = builder.offset_by(stack(&builder), offset);
            builder.store(current, builder.offset(frame, CALLER), 8);
            switch.add_case(module.i64(resume), block.successors()[0]);
            block.redirect(block.successors()[0], dispatch);
            go(block, module.i64(callee.state), offset);
            call.erase();
        }
        for &ret in &frame.returns {
            let builder = Builder::before(ret);
            ret.operands()
                .for_each(|value| _ = builder.store(value, builder.offset(base, RESULT), 8));
            builder.store(current, stack(&builder), 8);
            let first = builder.load(word, base, 8);
            go(ret.block(), first, builder.load(word, builder.offset(base, CALLER), 8));
            ret.replace_with(builder.jump(dispatch));
        }
    }
    for &function in cycle {
        let (frame, end) =
            (&frames[&function], Builder::at_end(function.add_block("start")).unreachable());
        let offset = enter(end, function, frame, &function.parameters(), EXIT);
        let builder = Builder::before(end);
        builder.call(machine, &[module.i64(frame.state), offset]);
        end.replace_with(builder.ret(result(&builder, function.content_type().result(), offset)));
    }
}

/// Has each use of `value` find it in the frame at `base`.
pub(crate) fn keep_in_frame<'m>(value: Value<'m>, base: Value<'m>, offset: u64) {
    let is_slot = value.is(Opcode::Alloca);
    if is_slot {
        drop_lifetimes(value);
    }
    let mut made = HashMap::new();
    for (user, index, place) in uses(value) {
        let found = made.entry(place).or_insert_with(|| {
            let builder = Builder::before(place);
            let address = builder.offset(base, offset);
            if is_slot {
                aligned(&builder, address, value)
            } else {
                builder.load(value.ty(), address, alignment(value))
            }
        });
        user.set_operand(index, *found);
    }
    if is_slot {
        value.erase();
    } else if value.is_instruction() {
        let after =
            std::iter::successors(value.next(), |it| it.next()).find(|it| !it.is(Opcode::Phi));
        let builder = Builder::before(after.expect("a block has a terminator"));
        builder.store(value, builder.offset(base, offset), alignment(value));
    }
}
