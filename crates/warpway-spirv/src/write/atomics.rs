//! LLVM's atomic instructions and fences.

use rspirv::spirv::{Capability, MemorySemantics, Op, Scope, Word};
use warpway_llvm::{AtomicOp, Opcode, Ordering, Value};

use super::module::ids;
use super::spaces::Space;
use super::types::Kind;
use super::{Held, Result, Writer, refuse, unsupported};

/// What an atomic orders: any that a work item shares.
pub(super) const MEMORIES: MemorySemantics =
    MemorySemantics::WORKGROUP_MEMORY.union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

impl<'m> Writer<'m> {
    pub(super) fn semantics(&mut self, ordering: Ordering) -> Held {
        let semantics = match ordering {
            Ordering::Acquire => MemorySemantics::ACQUIRE | MEMORIES,
            Ordering::Release => MemorySemantics::RELEASE | MEMORIES,
            Ordering::AcqRel => MemorySemantics::ACQUIRE_RELEASE | MEMORIES,
            Ordering::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT | MEMORIES,
            _ => MemorySemantics::empty(),
        };
        self.word(semantics.bits())
    }

    fn scope(&mut self, atomic: Value<'m>, space: Option<Space>) -> Held {
        let scope = match self.is_target() {
            true if space == Some(Space::Shared) => Scope::Workgroup,
            true => Scope::Device,
            false => match atomic.sync_scope().to_string().as_str() {
                "singlethread" | "work_item" => Scope::Invocation,
                "subgroup" | "sub_group" => Scope::Subgroup,
                "workgroup" => Scope::Workgroup,
                "device" => Scope::Device,
                _ => Scope::CrossDevice,
            },
        };
        self.word(scope as u32)
    }

    /// Declares what an atomic needs for its type.
    pub(super) fn admit_atomic(&mut self, op: Op, ty: Word) -> Result<()> {
        use Capability::*;
        let capability = match (op, self.kind(ty)) {
            (Op::AtomicFAddEXT, Kind::Float(16)) => {
                self.require_extension("SPV_EXT_shader_atomic_float_add");
                AtomicFloat16AddEXT
            }
            (Op::AtomicFAddEXT, &Kind::Float(bits)) => {
                if bits == 32 {
                    AtomicFloat32AddEXT
                } else {
                    AtomicFloat64AddEXT
                }
            }
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, &Kind::Float(bits)) => {
                [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]
                    [bits as usize / 32]
            }
            (Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange, Kind::Float(_)) => {
                return Ok(());
            }
            (_, Kind::Int(64)) => Int64Atomics,
            (_, Kind::Int(32)) => return Ok(()),
            (_, Kind::Int(8 | 16)) if !self.is_target() => return Ok(()),
            _ => return refuse(format!("SPIR-V has no Op{op:?} for this type")),
        };
        self.require(capability);
        Ok(())
    }

    pub(super) fn atomic(&mut self, atomic: Value<'m>) -> Result<Option<Held>> {
        let (operand, mut orders) = (|index| atomic.operand(index), vec![atomic.ordering()]);
        let (op, address, values) = match atomic.opcode() {
            Some(Opcode::Fence) => {
                let operands = [self.scope(atomic, None).id, self.semantics(orders[0]).id];
                self.statement(Op::MemoryBarrier, ids(&operands));
                return Ok(None);
            }
            Some(Opcode::Load) => (Op::AtomicLoad, operand(0), vec![]),
            Some(Opcode::Store) => (Op::AtomicStore, operand(1), vec![operand(0)]),
            Some(Opcode::CmpXchg) => {
                // SPIR-V's failure may be no stronger than its success.
                orders = match atomic.exchange_orderings() {
                    [_, Ordering::SeqCst] => vec![Ordering::SeqCst; 2],
                    [Ordering::Relaxed, Ordering::Acquire] => vec![Ordering::Acquire; 2],
                    [Ordering::Release, Ordering::Acquire] => {
                        vec![Ordering::AcqRel, Ordering::Acquire]
                    }
                    both => both.into(),
                };
                (Op::AtomicCompareExchange, operand(0), vec![operand(2), operand(1)])
            }
            _ => {
                let op = match atomic.atomic_op() {
                    AtomicOp::FAdd => Op::AtomicFAddEXT,
                    AtomicOp::FMax => Op::AtomicFMaxEXT,
                    AtomicOp::FMin => Op::AtomicFMinEXT,
                    _ => integer_update(atomic)?,
                };
                (op, operand(0), vec![operand(1)])
            }
        };
        let ty = self.ty(values.first().unwrap_or(&atomic).ty())?;
        self.admit_atomic(op, ty)?;
        let mut operands =
            vec![self.pointer_to(address, ty)?, self.scope(atomic, Some(self.space(address)?))];
        operands.extend(orders.into_iter().map(|it| self.semantics(it)).collect::<Vec<_>>());
        operands.extend(self.all_held(values)?);
        if op == Op::AtomicStore {
            self.statement(op, ids(&operands.iter().map(|it| it.id).collect::<Vec<_>>()));
            return Ok(None);
        }
        let old = self.apply(op, ty, &operands);
        if op != Op::AtomicCompareExchange
            || atomic.users().iter().all(|it| it.is(Opcode::ExtractValue))
        {
            return Ok(Some(old));
        }
        let (members, pair) = ([old, self.has_exchanged(atomic, old)?], self.ty(atomic.ty())?);
        Ok(Some(self.compose(pair, &members)))
    }

    /// The second result of a `cmpxchg`, from its first.
    pub(super) fn has_exchanged(&mut self, exchange: Value<'m>, old: Held) -> Result<Held> {
        let (expected, ty) = (self.held(exchange.operand(1))?, self.int(1));
        Ok(self.apply(Op::IEqual, ty, &[old, expected]))
    }
}

/// The instruction for an `atomicrmw` of integers.
pub(super) fn integer_update(atomic: Value<'_>) -> Result<Op> {
    Ok(match atomic.atomic_op() {
        AtomicOp::Xchg => Op::AtomicExchange,
        AtomicOp::Add => Op::AtomicIAdd,
        AtomicOp::Sub => Op::AtomicISub,
        AtomicOp::And => Op::AtomicAnd,
        AtomicOp::Or => Op::AtomicOr,
        AtomicOp::Xor => Op::AtomicXor,
        AtomicOp::Max => Op::AtomicSMax,
        AtomicOp::Min => Op::AtomicSMin,
        AtomicOp::UMax => Op::AtomicUMax,
        AtomicOp::UMin => Op::AtomicUMin,
        _ => return unsupported(atomic),
    })
}
