//! Makes one call again of the copies that rustc has made of a barrier or a subgroup operation, or of
//! a call that leads to one.
//!
//! When it optimises, rustc threads jumps before LLVM sees the code: between two tests of one
//! condition, it copies what lies in between into both arms. If the condition differs between items,
//! no copy of a barrier is reached by the whole group, and the kernel would need the state machine.
//!
//! Copies are known by their source location. The calls and branches that lead to them are merged
//! too, since they were copied along. Each item still does what it did, because it notes where it came
//! from and goes back there; so to take two things for copies by mistake changes no result.
//!
//! ```text
//! before:  yes:     call void @warpway_barrier(), !dbg !1      ; then the rest of this arm
//!          no:      call void @warpway_barrier(), !dbg !1      ; then the rest of that one
//! after:   merged:  %from = phi i32 [ 0, %yes ], [ 1, %no ]
//!                   call void @warpway_barrier(), !dbg !1
//!                   switch i32 %from, label %yes.rest [ i32 1, label %no.rest ]
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Attribute, Block, Builder, Metadata, Module, Opcode, Place, Type, Value};

use crate::Result;
use crate::analysis::graph::{callers, reachable_from};
use crate::ir::{self, Builtin};

/// Folds what is left alike in the arms between two merged instructions, while it is still in the
/// same stack slots.
const TIDY: &str =
    "instsimplify,simplifycfg<hoist-common-insts;sink-common-insts;no-speculate-blocks>";

/// The `memory` attribute of a function that touches only what the module cannot.
const INACCESSIBLE_MEMORY: u64 = 3 << 2;

/// Must follow `mark_convergent`, which keeps LLVM from copying the calls again. The branches are
/// held together until [`unpin_merged_branches`].
pub(crate) fn merge_copied_collectives(module: &mut Module) -> Result<()> {
    let collectives = ir::collectives(module).into_iter();
    let mut leading: Vec<_> = collectives.clone().chain(callers(collectives)).collect();
    let through_pointers = leading.iter().any(|it| it.users().len() > it.calls().len());
    let is_indirect = |it: Value<'_>| it.is(Opcode::Call) && !it.callee().is_function();
    if through_pointers {
        let holders = module.instructions().into_iter().filter(|&it| is_indirect(it));
        let holders: Vec<_> = holders.map(Value::parent).collect();
        leading.extend(callers(holders.clone()).into_iter().chain(holders));
    }
    let leading: HashSet<_> = leading.into_iter().collect();
    let leads = |it| {
        through_pointers && is_indirect(it)
            || Value::called_function(it).is_some_and(|callee| leading.contains(&callee))
    };

    let mut changed = HashSet::new();
    for function in module.definitions().into_iter().filter(|it| leading.contains(it)) {
        let groups = copies_to_merge(function, leads);
        if !groups.is_empty() {
            groups.iter().for_each(|copies| merge(copies));
            pass_values_in_slots(function);
            changed.insert(function.name());
        }
    }
    if !changed.is_empty() {
        module.run_passes_on(|it| changed.contains(&it.name()), TIDY, None)?;
    }
    Ok(())
}

/// For when LLVM has done its own threading of jumps.
pub(crate) fn unpin_merged_branches(module: &Module) {
    Builtin::Pin.calls(module).into_iter().for_each(Value::erase);
}

/// What copies of one call or branch have in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'m> {
    location: Metadata<'m>,
    is_call: bool,
    /// The function that is called, or the values of a switch.
    constants: Vec<Value<'m>>,
    types: Vec<Type<'m>>,
}

fn likeness(instruction: Value<'_>) -> Option<Likeness<'_>> {
    let location = instruction.debug_location()?;
    let has_phi = |block: Block<'_>| block.first().is_some_and(|it| it.is(Opcode::Phi));
    let constants = if instruction.is(Opcode::Call) {
        let callee = instruction.called_function();
        callee.is_none_or(|it| !it.is_intrinsic()).then(|| callee.into_iter().collect())?
    } else {
        let (block, is_switch) = (instruction.block(), instruction.is(Opcode::Switch));
        let is_branch = instruction == block.terminator() && block.successors().len() > 1;
        (is_branch && !block.successors().into_iter().any(has_phi)).then_some(())?;
        let cases = if is_switch { instruction.cases() } else { Vec::new() };
        cases.into_iter().map(|(value, _)| value).collect()
    };
    let types = inputs(instruction).into_iter().map(Value::ty).chain([instruction.ty()]).collect();
    let is_placed = location.line_and_column().is_some_and(|(line, _)| line != 0);
    is_placed.then(|| Likeness {
        location,
        is_call: instruction.is(Opcode::Call),
        constants,
        types,
    })
}

/// The operands in which copies may differ. They come first.
fn inputs(instruction: Value<'_>) -> Vec<Value<'_>> {
    instruction.operands().take(if instruction.is(Opcode::Call) { usize::MAX } else { 1 }).collect()
}

/// Each set of copies of a call that `leads` to a collective, and of what comes before one.
fn copies_to_merge<'m>(
    function: Value<'m>,
    leads: impl Fn(Value<'m>) -> bool,
) -> Vec<Vec<Value<'m>>> {
    let order = function.reverse_postorder();
    let ranks: HashMap<_, _> = order.iter().zip(0..).map(|(&block, rank)| (block, rank)).collect();
    let forward = |block: Block<'m>| {
        let mut predecessors = block.predecessors();
        predecessors.retain(|it| ranks.get(it).is_some_and(|rank| *rank < ranks[&block]));
        predecessors
    };
    let earlier: HashMap<_, _> = order.iter().map(|&block| (block, forward(block))).collect();

    let (mut alike, mut numbers) = (Vec::<Vec<_>>::new(), HashMap::new());
    for instruction in order.iter().flat_map(|block| block.instructions()) {
        if let Some(likeness) = likeness(instruction) {
            let number = *numbers.entry(likeness).or_insert(alike.len());
            alike.resize(alike.len().max(number + 1), Vec::new());
            alike[number].push(instruction);
        }
    }
    alike.retain(|instructions| instructions.len() > 1);
    let side_by_side = |alike: &Vec<Value<'m>>| side_by_side(alike, &order, &earlier);
    let (collective, other): (Vec<_>, Vec<_>) = alike.into_iter().partition(|it| leads(it[0]));
    let mut groups: Vec<_> = collective.iter().flat_map(side_by_side).collect();
    if !groups.is_empty() {
        let blocks = groups.iter().flatten().map(|it| it.block());
        let before: HashSet<_> =
            reachable_from(blocks, |it| earlier[&it].clone()).into_iter().collect();
        let mut other: Vec<_> = other.iter().flat_map(side_by_side).collect();
        other.retain(|copies| copies.iter().all(|it| before.contains(&it.block())));
        groups.extend(other);
    }
    groups
}

/// Sorts instructions that are `alike` into sets in which none follows another, going by how many
/// of them can come before each. A macro gives one location to all of its code, and that is no copy.
fn side_by_side<'m>(
    alike: &[Value<'m>],
    order: &[Block<'m>],
    earlier: &HashMap<Block<'m>, Vec<Block<'m>>>,
) -> Vec<Vec<Value<'m>>> {
    let (mut sets, mut passed) = (Vec::<Vec<_>>::new(), HashMap::new());
    let mut rest = alike.iter().copied().peekable();
    for &block in order {
        let mut count = earlier[&block].iter().map(|it| passed[it]).max().unwrap_or(0);
        while let Some(instruction) = rest.next_if(|it| it.block() == block) {
            sets.resize(sets.len().max(count + 1), Vec::new());
            sets[count].push(instruction);
            count += 1;
        }
        passed.insert(block, count);
    }
    sets.retain(|set| set.len() > 1 && set.iter().all(|&it| promises(it) == promises(set[0])));
    sets
}

/// What a call promises of itself, its arguments and its result. The merged call keeps one copy's.
fn promises(instruction: Value<'_>) -> Option<impl PartialEq> {
    let call = Some(instruction).filter(|it| it.is(Opcode::Call))?;
    let attributes: Vec<_> = places(call).map(|place| call.builtin_attributes(place)).collect();
    Some((call.convention(), attributes))
}

fn places(call: Value<'_>) -> impl Iterator<Item = Place> {
    let parameters = (0..call.arguments().len() as u32).map(Place::Parameter);
    [Place::Function, Place::Result].into_iter().chain(parameters)
}

/// Has all items pass one instruction in place of its `copies`, and then go their own ways.
fn merge(copies: &[Value<'_>]) {
    let (first, module) = (copies[0], copies[0].module());
    let heads: Vec<_> = copies.iter().map(|copy| copy.split_before()).collect();
    let merged = first.block().insert_before("merged");
    for &head in &heads {
        Builder::at_end(head).located_at(first).jump(merged);
    }
    let builder = Builder::at_end(merged).located_at(first);
    let join = |values: Vec<_>| {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let phi = builder.phi(Value::ty(values[0]));
        values.into_iter().zip(&heads).for_each(|(value, &head)| phi.add_incoming(value, head));
        phi
    };
    let from = join((0..copies.len() as u32).map(|number| module.i32(number)).collect());
    let of_all = |index: usize| join(copies.iter().map(|it| it.operand(index as u32)).collect());
    let joined: Vec<_> = (0..inputs(first).len()).map(of_all).collect();
    let part = |block, targets: Vec<_>| {
        let switch = Builder::at_end(block).located_at(first).switch(from, targets[0]);
        (0..).zip(targets).skip(1).for_each(|(number, to)| switch.add_case(module.i32(number), to));
    };

    if first.is(Opcode::Call) {
        let call = builder.copy(first);
        // LLVM's C API cannot read these, so they have not been compared.
        places(call).for_each(|place| call.remove_attribute(place, "range"));
        (0..).zip(joined).for_each(|(index, value)| call.set_operand(index, value));
        part(merged, copies.iter().map(|copy| copy.block()).collect());
        copies.iter().for_each(|copy| copy.replace_with(call));
        return;
    }
    let pin = Builtin::Pin.call(&builder, &[]).callee();
    pin.add_attribute(Place::Function, Attribute::Number("memory", INACCESSIBLE_MEMORY));
    ["convergent", "nounwind", "willreturn"].into_iter().for_each(|flag| pin.mark(flag));
    let exit = |index: usize| {
        let block = first.block().insert_before("part");
        part(block, copies.iter().map(|copy| copy.block().successors()[index]).collect());
        block
    };
    let exits: Vec<_> = (0..first.block().successors().len()).map(exit).collect();
    if first.is(Opcode::Switch) {
        let switch = builder.switch(joined[0], exits[0]);
        let cases = first.cases().into_iter().zip(&exits[1..]);
        cases.for_each(|((value, _), &exit)| switch.add_case(value, exit));
    } else {
        builder.branch(joined[0], exits[0], exits[1]);
    }
    for copy in copies {
        Builder::before(*copy).unreachable();
        copy.erase();
    }
}

/// Where paths now cross, a value may no longer dominate its uses. So each that another block uses
/// goes through a stack slot, which LLVM turns into phis.
fn pass_values_in_slots(function: Value<'_>) {
    for value in function.instructions().into_iter().filter(|it| it.block() != function.entry()) {
        let (mut uses, mut seen) = (Vec::new(), HashSet::new());
        for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
            for (index, _) in (0..).zip(user.operands()).filter(|&(_, operand)| operand == value) {
                let is_phi = user.is(Opcode::Phi);
                let at = if is_phi { user.incoming()[index as usize].1.terminator() } else { user };
                uses.extend((at.block() != value.block()).then_some((user, index, at)));
            }
        }
        if uses.is_empty() {
            continue;
        }
        let slot = ir::spill(value);
        // A phi must name one value for all its edges from one block.
        let mut loads = HashMap::new();
        for (user, index, at) in uses {
            let load = || Builder::before(at).load(value.ty(), slot, slot.align());
            user.set_operand(index, *loads.entry(at).or_insert_with(load));
        }
    }
}
