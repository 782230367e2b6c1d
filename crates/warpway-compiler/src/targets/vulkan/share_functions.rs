//! Keeps one copy of each large function, where a driver would make millions of instructions of a few thousand. Drivers
//! inline every call, and code that formats calls the same functions from hundreds of places.
//!
//! Those functions become parts of the kernel, which is then one loop. A call notes where to resume, and goes round.
//! Nothing recurses, so what outlives a call stays in a fixed variable, past those that the function's callers use.
//!
//! ```text
//! before:  %y = call i64 @pad(i64 %x)
//! after:   ; store %x, and the numbers of %resume and of @pad
//!          br label %dispatch
//!        resume:
//!          ; load %y
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::graph::reverse_postorder;
use warpway_llvm::{Block, Builder, Module, Opcode, Type, Value};

use crate::Result;
use crate::analysis::graph::{callees, components, reachable_from};
use crate::ir::{self, FORCED, OptionalPath};
use crate::passes::legalize::{self, keep_in_frame, live_blocks, uses};

/// Up to so many instructions, once all is inlined, calls are left to the driver, which makes faster code of them.
const AFFORDABLE: u64 = 8000;
/// A function is shared if it has this many instructions, and that saves the second number.
const WORTH_SHARING: [u64; 2] = [50, 400];
/// About what a call becomes.
const CALL: u64 = 20;

pub(super) fn share_functions(module: &mut Module) -> Result<()> {
    let shared = choose(ir::kernel(module));
    if shared.is_empty() {
        return Ok(());
    }
    let callers = reachable_from(shared.iter().copied(), |function| {
        function.calls().into_iter().map(Value::parent)
    });
    for function in module.definitions() {
        function.unmark("alwaysinline");
        if callers.contains(&function)
            && !shared.contains(&function)
            && function != ir::kernel(module)
        {
            ir::force_inline(function);
        }
    }
    shared.iter().for_each(|&function| SHARED.put_on(function));
    module.run_passes("always-inline,globaldce,function(unreachableblockelim)", None)?;
    legalize::expand_intrinsics.apply(module)?;
    OptionalPath::SharedFunctions.note(module);
    merge(ir::kernel(module));
    module.run_passes("globaldce,function(unreachableblockelim)", None)?;
    legalize::expand_constants.apply(module)
}

const SHARED: ir::Mark = ir::Mark::new("shared-function");

fn choose(kernel: Value<'_>) -> Vec<Value<'_>> {
    let (order, is_forced) =
        (components([kernel], callees).concat(), FORCED.of(kernel.module()).is_some());
    // These are mostly code that a device never runs, or drops, around a few instructions that must be quick.
    let is_rounding = |it: &Value<'_>| it.name().starts_with(&ir::routine("rounded_"));
    let kept = reachable_from(order.iter().copied().filter(is_rounding), callees);
    // The instructions of each function if all that it calls is inlined, and if only what is not shared is.
    let (mut sizes, mut shared, mut total) = (HashMap::<_, [u64; 2]>::new(), Vec::new(), 0);
    for function in order {
        let of = |it: Value<'_>| {
            it.called_function().and_then(|callee| sizes.get(&callee).copied()).unwrap_or([1; 2])
        };
        let add = |a: [u64; 2], b: [u64; 2]| [a[0].saturating_add(b[0]), a[1].saturating_add(b[1])];
        let [whole, own] = if kept.contains(&function) {
            [CALL; 2]
        } else {
            function.instructions().into_iter().map(of).fold([0; 2], add)
        };
        let saved = own.saturating_mul((function.calls().len() as u64).saturating_sub(1));
        let is_worthwhile = own >= WORTH_SHARING[0] && saved >= WORTH_SHARING[1];
        let is_shared =
            !kept.contains(&function) && (is_worthwhile || is_forced && function != kernel);
        shared.extend(is_shared.then_some(function));
        total += if is_shared || function == kernel { own } else { 0 };
        sizes.insert(function, [whole, if is_shared { CALL } else { own }]);
    }
    if is_forced || sizes[&kernel][0] > AFFORDABLE.max(2 * total) { shared } else { Vec::new() }
}

/// The variables through which values cross the loop. They are volatile, to stay variables: as phis, each would have
/// an entry for every call and every return.
struct Variables<'m> {
    kernel: Value<'m>,
    all: HashMap<(bool, Type<'m>, usize), Value<'m>>,
}

/// How many variables of each type are taken.
type Counts<'m> = HashMap<Type<'m>, usize>;

impl<'m> Variables<'m> {
    /// One of those that keep values, or of those that pass them.
    fn get(&mut self, keeps: bool, ty: Type<'m>, number: usize) -> Value<'m> {
        *self
            .all
            .entry((keeps, ty, number))
            .or_insert_with(|| Builder::at_start(self.kernel).alloca(ty, 8))
    }

    fn take(&mut self, ty: Type<'m>, counts: &mut Counts<'m>) -> Value<'m> {
        let count = counts.entry(ty).or_default();
        *count += 1;
        self.get(false, ty, *count)
    }

    /// Keeps each of `values` that is live at one of `resumes` in a variable that is not `taken`. Returns how many are
    /// taken at each of those blocks.
    fn keep(
        &mut self,
        values: Vec<Value<'m>>,
        resumes: &[Block<'m>],
        taken: &Counts<'m>,
    ) -> HashMap<Block<'m>, Counts<'m>> {
        let mut counts: HashMap<_, _> =
            resumes.iter().map(|&block| (block, taken.clone())).collect();
        let mut kept = Vec::new();
        // Uses come before their values here, so that what a copy needs is seen to be live.
        for value in
            values.into_iter().rev().filter(|it| !it.is(Opcode::Alloca) && !it.ty().is_void())
        {
            let live = Vec::from_iter(live_blocks(value));
            let is_offset = value.is(Opcode::GetElementPtr) && value.operand(1).is_constant();
            match live.iter().any(|block| counts.contains_key(block)) {
                true if is_offset => uses(value).into_iter().for_each(|(user, index, place)| {
                    let same_edge = uses_on_edge(user, index);
                    let copy = Builder::before(place).copy(value);
                    same_edge.into_iter().for_each(|index| user.set_operand(index, copy));
                }),
                true => kept.push(value),
                false => {}
            }
        }
        let mut kept = Vec::from_iter(
            kept.into_iter().map(|value| (value, Vec::from_iter(live_blocks(value)))),
        );
        kept.sort_by_key(|(_, live)| std::cmp::Reverse(live.len()));
        let mut busy = HashSet::new();
        for (value, live) in kept {
            let (ty, blocks) = (value.ty(), || live.iter().copied().chain([value.block()]));
            let is_free =
                |&number: &usize| blocks().all(|block| !busy.contains(&(ty, number, block)));
            let number =
                (taken.get(&ty).copied().unwrap_or(0)..).find(is_free).expect("there is no last");
            busy.extend(blocks().map(|block| (ty, number, block)));
            live.iter().for_each(|block| {
                counts.get_mut(block).into_iter().for_each(|it| raise(it, ty, number + 1))
            });
            keep_in_frame(value, self.get(true, ty, number), 0);
        }
        counts
    }

    fn pass(&mut self, builder: &Builder<'m>, values: impl IntoIterator<Item = Value<'m>>) {
        let mut counts = Counts::new();
        values
            .into_iter()
            .for_each(|value| _ = builder.store(value, self.take(value.ty(), &mut counts), 8));
    }

    fn receive(
        &mut self,
        builder: &Builder<'m>,
        types: impl IntoIterator<Item = Type<'m>>,
    ) -> Vec<Value<'m>> {
        let mut counts = Counts::new();
        types.into_iter().map(|ty| builder.load(ty, self.take(ty, &mut counts), 8)).collect()
    }
}

fn raise<'m>(counts: &mut Counts<'m>, ty: Type<'m>, least: usize) {
    let count = counts.entry(ty).or_default();
    *count = least.max(*count);
}

/// The operands that must stay equal to this one: a phi's for the same block.
fn uses_on_edge(user: Value<'_>, index: u32) -> Vec<u32> {
    let edges = if user.is(Opcode::Phi) { user.incoming() } else { return vec![index] };
    (0..).zip(&edges).filter(|it| it.1.1 == edges[index as usize].1).map(|it| it.0).collect()
}

fn merge(kernel: Value<'_>) {
    let (module, word) = (kernel.module(), kernel.module().int(32));
    let shared_callees =
        |function| Vec::from_iter(callees(function).into_iter().filter(|&it| SHARED.is_on(it)));
    // Callers come first. A function's number is the state that starts it.
    let functions =
        Vec::from_iter(components([kernel], shared_callees).into_iter().flatten().rev());
    let number = |function| {
        module.i32(functions.iter().position(|&it| it == function).expect("it is shared") as u32)
    };
    let (state, first) = (Builder::at_start(kernel).alloca(word, 8), ir::first_after_slots(kernel));
    let (entry, mut bodies) = (Builder::at_end(first.split_before()), Vec::new());
    for &function in &functions {
        bodies.push(if function == kernel {
            reverse_postorder(first.block(), Block::successors)
        } else {
            function.reverse_postorder()
        });
    }
    let dispatch = kernel.add_block("dispatch");
    entry.store(number(kernel), state, 8);
    entry.jump(dispatch);
    let switch = Builder::at_end(dispatch)
        .switch(Builder::at_end(dispatch).load(word, state, 8), first.block());
    let (mut variables, mut taken, mut states) =
        (Variables { kernel, all: HashMap::new() }, HashMap::new(), functions.len() as u32..);

    for (&function, blocks) in functions.iter().zip(bodies) {
        let mut instructions = Vec::from_iter(blocks.iter().flat_map(|block| block.instructions()));
        let mut returns = Vec::new();
        if function != kernel {
            function.move_blocks_to(kernel);
            switch.add_case(number(function), blocks[0]);
            let parameters = function.parameters();
            let received = variables.receive(
                &Builder::before(blocks[0].first().expect("it has a terminator")),
                parameters.iter().map(|it| it.ty()).chain([word]),
            );
            parameters
                .iter()
                .zip(&received)
                .for_each(|(parameter, &value)| parameter.replace_uses(value));
            for ret in instructions.iter().filter(|it| it.is(Opcode::Ret)) {
                variables.pass(&Builder::before(*ret), ret.operands());
                Builder::before(*ret).store(received[parameters.len()], state, 8);
                returns.push(*ret);
            }
            instructions.splice(0..0, received);
            instructions
                .extract_if(.., |it| it.is(Opcode::Alloca))
                .for_each(|slot| Builder::at_start(kernel).take(slot));
        }
        let calls = Vec::from_iter(
            instructions
                .extract_if(.., |it| it.called_function().is_some_and(|it| SHARED.is_on(it))),
        );
        for call in &calls {
            let next = call.next().expect("a call does not end its block");
            Builder::at_end(next.split_before()).jump(next.block());
            let result = variables
                .receive(&Builder::before(next), Some(call.ty()).filter(|ty| !ty.is_void()));
            instructions
                .splice(0..0, result.into_iter().inspect(|&value| call.replace_uses(value)));
        }
        let resumes = Vec::from_iter(calls.iter().map(|call| call.block().successors()[0]));
        let counts =
            variables.keep(instructions, &resumes, &taken.remove(&function).unwrap_or_default());
        for ((call, after), resume) in calls.into_iter().zip(resumes).zip(&mut states) {
            let (builder, theirs) =
                (Builder::before(call), taken.entry(call.callee()).or_default());
            counts[&after].iter().for_each(|(&ty, &count)| raise(theirs, ty, count));
            variables.pass(&builder, call.arguments().into_iter().chain([module.i32(resume)]));
            builder.store(number(call.callee()), state, 8);
            switch.add_case(module.i32(resume), after);
            call.block().redirect(after, dispatch);
            call.erase();
        }
        returns.into_iter().for_each(|ret| ret.replace_with(Builder::before(ret).jump(dispatch)));
    }
    variables
        .all
        .into_values()
        .chain([state])
        .flat_map(Value::users)
        .for_each(|access| access.set_volatile(true));
    functions[1..]
        .iter()
        .for_each(|function| _ = Builder::at_end(function.add_block("start")).unreachable());
}
