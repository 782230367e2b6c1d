//! Whether vector code pays, and for how many lanes. Costs are rough counts of simple instructions.

use warpway_llvm::{Block, Opcode, Ordering, Type, TypeKind, Value};

use super::Wish;
use super::divergence::Lanes;
use super::guesses::is_only_assumed;
use super::memory::{Pattern, moved};
use super::shapes::{Plan, Shape};
use super::widen::vector_intrinsic;
use crate::analysis::addresses::slot_size;
use crate::analysis::effects::{is_block_operation, is_hint, is_opaque};
use crate::analysis::graph::{callees, reachable_from};
use crate::ir;

/// The most bytes of stack slots in one lane.
const STACK: u64 = 4096;
/// How often a loop is taken to run.
const ROUNDS: f64 = 12.0;
/// The part of the scalar cost that vector code must stay under.
const GAIN: f64 = 0.7;

pub(super) fn lanes(plan: &Plan<'_>, wish: Wish) -> Option<u32> {
    let blocks = plan.graph.blocks.iter().enumerate();
    let code: Vec<_> = blocks
        .flat_map(|(at, block)| block.instructions().into_iter().map(move |it| (at, it)))
        .collect();
    let slots = code.iter().filter(|(_, it)| it.is(Opcode::Alloca));
    let stack = slots
        .map(|&(at, it)| slot_size(&plan.layout, it).filter(|_| at == 0))
        .try_fold(0u64, |sum, size| sum.checked_add(size?))?;
    if stack > STACK || !code.iter().all(|&(block, it)| is_supported(plan, it, block)) {
        return None;
    }

    let is_serial = |&(block, it): &(usize, Value<'_>)| {
        it.ordering() != Ordering::NotAtomic && plan.graph.loops_around(block).next().is_some()
    };
    if code.iter().any(is_serial) && !wish.is_forced {
        return None;
    }

    // Twice the lanes hide the latency of a chain of operations, while the registers last.
    let carried = |block: usize| -> u64 {
        let phis = code.iter().filter(|&&(at, it)| {
            at == block && it.is(Opcode::Phi) && plan.shape(it) == Shape::Varying
        });
        phis.map(|(_, it)| plan.layout.size(it.ty()).max(4)).sum()
    };
    let most_carried = plan.graph.loops.iter().map(|it| carried(it.start)).max();
    let is_lean = most_carried.map_or(code.len() <= 400, |bytes| bytes <= 16)
        && wish.row.is_none_or(|row| row % 16 == 0);
    let lanes = if is_lean { 16 } else { wish.register as u32 / 32 };

    let (mut scalar, mut vector) = (0.0, 0.0);
    for &(block, instruction) in &code {
        let weight = ROUNDS.powi(plan.graph.loops_around(block).count() as i32);
        let (one, all) = costs(plan, instruction, block, lanes.into(), wish.register);
        (scalar, vector) = (scalar + weight * one * f64::from(lanes), vector + weight * all);
    }
    (wish.is_forced || vector < GAIN * scalar).then_some(lanes)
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
        _ if is_hint(instruction) => true,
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
        Load | Store => match plan.pattern(instruction) {
            Pattern::Scattered => {
                // In a loop, each item most often goes through memory of its own in order. Scalar code
                // then streams, and may have that loop vectorised.
                let is_in_loop = plan.graph.loops_around(block).next().is_some();
                let each = if plan.divergence.lanes[block] == Lanes::All { 1.75 } else { 3.0 };
                lanes * each * if is_in_loop { 3.0 } else { 1.0 }
            }
            Pattern::Same => 3.0,
            _ => registers(8 * plan.layout.size(moved(instruction))),
        },
        _ if bits > 64 => one_by_one,
        UDiv | URem | SDiv | SRem if bits > 32 || !by_constant() => one_by_one,
        FpToSi | FpToUi | SiToFp | UiToFp if bits > 32 && register < 512 => lanes,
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
