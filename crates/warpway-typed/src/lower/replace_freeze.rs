//! Replaces `freeze`, which LLVM 7 lacks. Dropping it would let each use of an `undef` see another
//! value, so a value that may be undefined passes through memory that the optimiser cannot read.
//!
//! ```text
//! before:  %fixed = freeze i32 %x
//! after:   store volatile i32 %x, ptr %slot
//!          %fixed = load volatile i32, ptr %slot
//! ```

use warpway_llvm::{Builder, Opcode, Place, Value, ValueKind};

/// How many instructions back a value is followed.
const DEPTH: u32 = 4;

pub(super) fn replace_freeze(freeze: Value<'_>) {
    let (value, ty) = (freeze.operand(0), freeze.ty());
    if value.kind() == ValueKind::Undefined && ty.as_target_type().is_none() {
        return freeze.replace_with(ty.zero());
    }
    if value != freeze && is_defined(value, DEPTH) {
        return freeze.replace_with(value);
    }
    let align = freeze.module().layout().align(ty);
    let slot = Builder::at_start(freeze.parent()).alloca(ty, align);
    let builder = Builder::before(freeze);
    builder.store(value, slot, align).set_volatile(true);
    let fixed = builder.load(ty, slot, align);
    fixed.set_volatile(true);
    freeze.replace_with(fixed);
}

/// Whether a value is surely neither `undef` nor `poison`.
fn is_defined(value: Value<'_>, depth: u32) -> bool {
    use Opcode::{Add, And, BitCast, ICmp, Mul, Or, SExt, Select, Sub, Trunc, Xor, ZExt};
    match value.opcode() {
        _ if value.kind() == ValueKind::Argument => {
            let function = value.parent();
            let index = function.parameters().iter().take_while(|&&it| it != value).count();
            function.has_attribute(Place::Parameter(index as u32), "noundef")
        }
        None => value.is_symbol() || matches!(value.kind(), ValueKind::Int | ValueKind::Data),
        Some(Opcode::Freeze) => true,
        Some(Opcode::Load) => value.attachment("noundef").is_some() || value.is_volatile(),
        Some(Opcode::Call | Opcode::Invoke) => [Some(value), value.called_function()]
            .into_iter()
            .flatten()
            .any(|it| it.has_attribute(Place::Result, "noundef")),
        // The flags that could make these poison, other than `nsw` and `nuw`, are not written.
        Some(Add | Sub | Mul | And | Or | Xor | Trunc | ZExt | SExt | BitCast | ICmp | Select) => {
            let words = value.keywords();
            depth > 0
                && !(words.nsw || words.nuw)
                && value.operands().all(|operand| is_defined(operand, depth - 1))
        }
        _ => false,
    }
}
