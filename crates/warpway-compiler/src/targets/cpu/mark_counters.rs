//! Finds the buffers that a kernel only adds to, and never reads: counters, sums and histograms.
//!
//! Nothing in the launch can tell when such an update lands, so [`combine_atomics`] may put it off.
//! That holds if every access that could reach the buffer is a relaxed update whose result is
//! unused, and if all those are of one kind, so that their order does not matter. Buffers without
//! `noalias` may be one and the same, so either all of them are counters or none is.
//!
//! ```text
//! before:  define void @k(ptr noalias %in, ptr %bins)      after:  .. ptr "warpway-counter" %bins)
//!            %unused = atomicrmw add ptr %bins, i32 1 monotonic
//! ```
//!
//! [`combine_atomics`]: super::combine_atomics

use warpway_llvm::{AtomicOp, Module, Opcode, Ordering, Type, Value, ValueKind};

use crate::analysis::addresses::{accessed, origins};
use crate::analysis::graph::{callees, reachable_from};
use crate::ir::facts::has_attribute;
use crate::ir::{self, Builtin, Mark, Trait};

/// On such a parameter.
pub(super) const COUNTER: Mark = Mark::new("counter");

/// A kind of update whose order does not matter.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Update<'m> {
    /// What merges two partial results.
    pub(super) op: AtomicOp,
    pub(super) ty: Type<'m>,
    /// The partial result of no update.
    pub(super) neutral: u64,
}

impl<'m> Update<'m> {
    /// `None` unless `atomic` is such an update, and nothing looks at its result.
    pub(super) fn of(atomic: Value<'m>) -> Option<Update<'m>> {
        use AtomicOp::{Add, And, Max, Min, Or, Sub, UMax, UMin, Xor};
        let is_blind = atomic.is(Opcode::AtomicRmw)
            && atomic.ordering() == Ordering::Relaxed
            && !atomic.is_volatile()
            && atomic.users().is_empty();
        let (module, ty) = (atomic.module(), is_blind.then(|| atomic.ty())?);
        let bits = [8, 16, 32, 64].into_iter().find(|&bits| ty == module.int(bits))?;
        let ones = u64::MAX >> (64 - bits);
        let (op, neutral) = match atomic.atomic_op() {
            Add | Sub => (Add, 0),
            op @ (Or | Xor | UMax) => (op, 0),
            op @ (And | UMin) => (op, ones),
            Min => (Min, ones >> 1),
            Max => (Max, (ones >> 1) + 1),
            _ => return None,
        };
        (atomic.align() >= bits / 8).then_some(Update { op, ty, neutral })
    }
}

pub(super) fn mark_counters(module: &Module) {
    let (kernel, is_open) =
        (ir::kernel(module), |it| !["noalias", "byval"].iter().any(|name| has_attribute(it, name)));
    let buffers = Vec::from_iter(
        kernel.parameters().into_iter().filter(|&it| it.ty().is_pointer() && is_open(it)),
    );
    if !buffers.is_empty() && are_counters(kernel, &buffers) {
        buffers.into_iter().for_each(|buffer| COUNTER.put_on(buffer));
    }
}

fn are_counters<'m>(kernel: Value<'m>, buffers: &[Value<'m>]) -> bool {
    // A callee's parameter is as far from the buffers as the arguments of its calls are.
    let is_elsewhere = |pointer: Value<'m>| {
        origins(pointer).into_iter().all(|origin| match origin.kind() {
            ValueKind::Argument => !buffers.contains(&origin),
            ValueKind::Instruction => origin.is(Opcode::Alloca) || ir::calls_accessor(origin),
            _ => origin.is_read_only() || origin.is_zero(),
        })
    };
    let mut kind = None;
    let is_harmless = |instruction: Value<'m>| match accessed(instruction) {
        Some(address) if is_elsewhere(address) => true,
        Some(address) => {
            origins(address).iter().all(|it| buffers.contains(it))
                && Update::of(instruction).is_some_and(|it| *kind.get_or_insert(it) == it)
        }
        None if instruction.is_call() => instruction.called_function().is_some_and(|callee| {
            let mut arguments = instruction.arguments().into_iter();
            callee.name() == "llvm.assume"
                || is_known(callee)
                    && arguments.all(|it| match it.ty().is_pointer() {
                        true => is_elsewhere(it),
                        false => !it.ty().scalar().is_pointer(),
                    })
        }),
        None => !instruction.is(Opcode::VaArg),
    };
    let mut code = reachable_from([kernel], callees).into_iter().flat_map(Value::instructions);
    kernel.calls().is_empty() && code.all(is_harmless) && kind.is_some()
}

/// Whether `callee` reaches no memory but through its arguments, or has a body that shows it.
fn is_known(callee: Value<'_>) -> bool {
    let is_builtin = Builtin::of(callee).is_some_and(|builtin| builtin.is(Trait::Late));
    !callee.is_declaration() || callee.is_intrinsic() || is_builtin
}
