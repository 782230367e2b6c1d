//! Whether vector code pays, and for how many lanes. Costs are rough counts of simple instructions.

use std::ops::Range;

use warpway_llvm::{Block, Opcode, Ordering, Type, TypeKind, Value};

use super::agreed_rounds::asked_of_all;
use super::divergence::Lanes;
use super::guesses::is_only_assumed;
use super::memory::{Pattern, moved};
use super::shapes::{Plan, Shape};
use super::widen::vector_intrinsic;
use super::{Reason, Wish};
use crate::analysis::addresses::{accessed, slot_size};
use crate::analysis::effects::{is_block_operation, is_hint, is_opaque};
use crate::analysis::graph::{callees, reachable_from};
use crate::ir;

/// The most bytes of stack slots in one lane.
const STACK: u64 = 4096;
/// How often a loop is taken to run.
const ROUNDS: f64 = 12.0;
/// The part of the scalar cost that vector code must stay under.
const GAIN: f64 = 0.7;

pub(super) fn lanes(plan: &Plan<'_>, wish: Wish) -> Result<u32, Reason> {
    let blocks = plan.graph.blocks.iter().enumerate();
    let code: Vec<_> = blocks
        .flat_map(|(at, block)| block.instructions().into_iter().map(move |it| (at, it)))
        .collect();
    let slots = code.iter().filter(|(_, it)| it.is(Opcode::Alloca));
    let stack = slots
        .map(|&(at, it)| slot_size(&plan.layout, it).filter(|_| at == 0))
        .try_fold(0u64, |sum, size| sum.checked_add(size?));
    if stack.is_none_or(|it| it > STACK) {
        return Err("an item has more than 4 KiB of stack");
    }
    if !code.iter().all(|&(block, it)| is_supported(plan, it, block)) {
        return Err(
            "it has vectors or large values of its own, calls outside, or may wait for another item",
        );
    }

    let is_serial = |&(block, it): &(usize, Value<'_>)| {
        it.ordering() != Ordering::NotAtomic && plan.graph.loops_around(block).next().is_some()
    };
    if code.iter().any(is_serial) && !wish.is_forced {
        return Err("it has an atomic operation in a loop");
    }

    // Twice the lanes hide the latency of a chain of operations, while the registers last.
    let carried = |block: usize| -> u64 {
        let phis = code.iter().filter(|&&(at, it)| {
            at == block && it.is(Opcode::Phi) && plan.shape(it) == Shape::Varying
        });
        phis.map(|(_, it)| plan.layout.size(it.ty()).max(4)).sum()
    };
    let length = |blocks: &Range<usize>| code.iter().filter(|(at, _)| blocks.contains(at)).count();
    // The bytes that a loop may carry, and the instructions of a function without loops, for so many lanes.
    let suits = |lanes: u64, bytes: &dyn Fn(&Range<usize>) -> u64, longest: usize| {
        let is_lean = plan.graph.loops.iter().all(|it| carried(it.start) <= bytes(it));
        is_lean
            && (!plan.graph.loops.is_empty() || code.len() <= longest)
            && wish.row.is_none_or(|row| row % lanes == 0)
    };
    let lanes = match () {
        // A whole subgroup at once reads each cache line once, and has its lanes' numbers as constants.
        () if wish.row == Some(32)
            && suits(32, &|it| if length(it) <= 30 { 8 } else { 0 }, 100)
            && code.len() <= 160 =>
        {
            32
        }
        () if suits(16, &|it| if length(it) <= 50 { 24 } else { 16 }, 400) => 16,
        // NEON's registers are half as wide as those of AVX2, and twice as many.
        () => wish.register.max(256) as u32 / 32,
    };

    let (mut scalar, mut vector) = (0.0, 0.0);
    for &(block, instruction) in &code {
        let weight = plan
            .graph
            .loops_around(block)
            .map(|it| if plan.is_remainder(it) { 0.5 } else { ROUNDS })
            .product::<f64>();
        let (one, all) = costs(plan, instruction, block, lanes.into(), wish.register);
        (scalar, vector) = (scalar + weight * one * f64::from(lanes), vector + weight * all);
    }
    match wish.is_forced || vector < GAIN * scalar {
        true => Ok(lanes),
        false if count_scattered(plan) > 0 => {
            Err("neighbouring items do not touch neighbouring elements")
        }
        false => Err("an estimate says that it would not pay"),
    }
}

/// How many accesses go lane by lane.
pub(super) fn count_scattered(plan: &Plan<'_>) -> usize {
    let code = plan.graph.blocks.iter().flat_map(|it| it.instructions());
    code.filter(|&it| {
        accessed(it).is_some() && plan.pattern(it) == Pattern::Scattered && plan.field(it).is_none()
    })
    .count()
}

/// Whether a load's address rests on what its loop has loaded in the round before, as in a search of a tree. Scalar
/// code waits for each such load, where lanes wait together.
fn follows_links<'m>(plan: &Plan<'m>, load: Value<'m>, block: usize) -> bool {
    let Some(blocks) = plan
        .graph
        .loops_around(block)
        .next()
        .map(|it| &plan.graph.blocks[plan.graph.loops[it].clone()])
    else {
        return false;
    };
    let sources = |of: Vec<Value<'m>>| {
        reachable_from(of, |it| {
            Vec::from_iter(
                it.operands().filter(|it| it.is_instruction() && blocks.contains(&it.block())),
            )
        })
    };
    let is_link = |phi: &Value<'m>| {
        phi.is(Opcode::Phi)
            && phi.block() == blocks[0]
            && sources(vec![*phi]).iter().any(|it| it.is(Opcode::Load))
    };
    load.is(Opcode::Load) && sources(vec![load]).iter().any(is_link)
}

fn is_supported<'m>(plan: &Plan<'m>, instruction: Value<'m>, block: usize) -> bool {
    use Opcode::{Load, Store, VaArg};
    let is_odd = |ty: Type<'_>| {
        matches!(ty.kind(), TypeKind::Vector | TypeKind::Other | TypeKind::Float(80..))
            || ty.len() > 16
    };
    let is_plain = |value: Value<'m>| !value.ty().any(&is_odd);
    let may_wait = |it: Value<'m>| {
        it.ordering() != Ordering::NotAtomic && !it.ty().is_void() && !it.users().is_empty()
            || it.is(Load) && it.is_volatile()
    };
    match instruction.opcode() {
        Some(Opcode::Br | Opcode::Ret) => true,
        _ if is_hint(instruction) || asked_of_all(instruction).is_some() => true,
        Some(VaArg | Opcode::Other | Opcode::PtrToAddr) => false,
        // Lanes move in step, so one that spins until another has done something would spin for ever.
        _ if may_wait(instruction) && plan.graph.loops_around(block).next().is_some() => false,
        _ if is_opaque(instruction)
            && instruction.called_function().is_some_and(|it| !ir::records_fault(it)) =>
        {
            let callee = instruction.callee();
            let next =
                |function| callees(function).into_iter().filter(|&it| !ir::records_fault(it));
            !callee.is_declaration()
                && !reachable_from([callee], next)
                    .into_iter()
                    .flat_map(Value::instructions)
                    .any(may_wait)
                && is_plain(instruction)
                && instruction.operands().all(is_plain)
        }
        Some(Load | Store)
            if moved(instruction).len() > 0 && plan.shape(instruction) == Shape::Varying =>
        {
            false
        }
        _ => is_plain(instruction) && instruction.operands().all(is_plain),
    }
}

/// What an instruction costs one item of scalar code, and all the lanes of vector code.
fn costs<'m>(
    plan: &Plan<'m>,
    instruction: Value<'m>,
    block: usize,
    lanes: f64,
    register: u64,
) -> (f64, f64) {
    use Opcode::{
        Alloca, Br, Call, ExtractValue, FAdd, FDiv, FMul, FRem, FSub, FpToSi, FpToUi, Freeze,
        GetElementPtr, InsertValue, Load, Mul, Phi, Ret, SDiv, SRem, SiToFp, Store, UDiv, URem,
        UiToFp,
    };
    let widest = instruction
        .operands()
        .chain([instruction])
        .filter(|it| it.ty().is_sized() && !it.is_function() && it.ty().len() == 0);
    let bits = widest.map(|it| 8 * plan.layout.size(it.ty())).max().unwrap_or(32);
    let registers = |bits: u64| (bits as f64 * lanes / register as f64).max(1.0);
    let by_constant = || instruction.operand(1).is_constant();
    let leaves_loop = || {
        let depth = |block| plan.graph.loops_around(block).count();
        plan.graph.successors[block].iter().any(|&next| depth(next) < depth(block))
    };
    let stem = vector_intrinsic(instruction).unwrap_or_default();
    let opcode = instruction.opcode().expect("it is an instruction");
    let one = match opcode {
        _ if is_hint(instruction) || is_only_assumed(instruction) => return (0.0, 0.0),
        Alloca | Ret | Freeze | ExtractValue | InsertValue => return (0.0, 0.0),
        Phi if plan.divergence.is_join[block] => return (0.0, 2.0 * registers(bits)),
        Phi => return (0.0, 0.0),
        // A branch on data is hard to predict, but for the end of a loop.
        Br if plan.has_divergent_branch(block) && leaves_loop() => {
            return (0.5, 4.0 * registers(32));
        }
        Br if plan.has_divergent_branch(block) => return (2.0, 4.0 * registers(32)),
        Br => return (0.25, 0.5),
        GetElementPtr => 0.25,
        FAdd | FSub | FMul => 2.0,
        FDiv | FRem => 8.0,
        UDiv | URem | SDiv | SRem => {
            if by_constant() {
                3.0
            } else {
                12.0
            }
        }
        Call if stem == "sqrt" => 8.0,
        Call if is_opaque(instruction) || is_block_operation(instruction) => 10.0,
        _ => 1.0,
    };
    if plan.shape(instruction) != Shape::Varying {
        // Scalar code shares most of this among its items too, by hoisting and unrolling.
        return (one / 3.0, one);
    }
    let one_by_one = (one + 2.0) * lanes;
    let all = match opcode {
        _ if is_opaque(instruction) => one_by_one + 4.0 * lanes,
        Load if plan.field(instruction).is_some() => {
            3.0 * registers(8 * plan.layout.size(instruction.ty()))
        }
        Load | Store => match plan.pattern(instruction) {
            Pattern::Scattered if follows_links(plan, instruction, block) => {
                return (5.0, 2.0 * lanes);
            }
            Pattern::Scattered => {
                // In a loop, each item most often goes through memory of its own in order. Scalar code
                // then streams, and may have that loop vectorised.
                let is_in_loop = plan.graph.loops_around(block).next().is_some();
                let each = if plan.divergence.lanes[block] == Lanes::All { 1.75 } else { 3.0 };
                lanes * each * if is_in_loop { 3.0 } else { 1.0 }
            }
            Pattern::Same => 3.0,
            // NEON has no masks for these, so each lane gets a branch.
            _ if register == 128 && plan.divergence.lanes[block] != Lanes::All => 3.0 * lanes,
            _ => registers(8 * plan.layout.size(moved(instruction))),
        },
        _ if bits > 64 => one_by_one,
        UDiv | URem | SDiv | SRem if bits > 32 || !by_constant() => one_by_one,
        FpToSi | FpToUi | SiToFp | UiToFp if bits > 32 && register == 256 => lanes,
        Call if stem.is_empty() || stem.contains("mul.with") || stem.starts_with("fpto") => {
            one_by_one
        }
        Mul if bits > 32 => 4.0 * registers(bits),
        _ => one.max(1.0) * registers(bits),
    };
    (one, all)
}

/// Whether a block is better run with no lane than tested for that, and can do no harm then.
pub(super) fn is_cheap(block: Block<'_>) -> bool {
    use Opcode::{Call, FDiv, FRem, Load, SDiv, SRem, Store, UDiv, URem};
    let is_harmless = |it: &Value<'_>| {
        !is_opaque(*it)
            && !matches!(
                it.opcode(),
                Some(Call | FDiv | FRem | Load | SDiv | SRem | Store | UDiv | URem)
            )
    };
    let instructions = block.instructions();
    instructions.len() <= 8 && instructions.iter().all(is_harmless)
}
