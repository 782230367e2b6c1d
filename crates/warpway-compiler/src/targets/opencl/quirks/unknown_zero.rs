//! A zero that a driver's compiler cannot fold, with which passes hide a value from it.

use std::collections::HashMap;

use warpway_llvm::{Builder, Opcode, Type, TypeKind, Value};

use crate::ir::{Arithmetic, Builtin};

/// The zeros made so far, one for each function and type of number.
#[derive(Default)]
pub(super) struct UnknownZeros<'m>(HashMap<(Value<'m>, Type<'m>), Value<'m>>);

impl<'m> UnknownZeros<'m> {
    /// The top bit of the number of groups, read at the start of `function`.
    pub(super) fn get(&mut self, function: Value<'m>, ty: Type<'m>) -> Value<'m> {
        *self.0.entry((function, ty)).or_insert_with(|| {
            let (builder, module) = (Builder::at_start(function), function.module());
            let signature = module.int(64).function(&[module.int(32)]);
            let count =
                module.declare(&crate::targets::opencl::position(Builtin::GroupCount), signature);
            let count = builder.call(count, &[module.i32(0)]);
            let zero = builder.lshr(count, module.i64(63));
            match ty.kind() {
                TypeKind::Float(_) => {
                    builder.cast(Opcode::UiToFp, builder.resize(zero, module.int(32), false), ty)
                }
                _ => builder.resize(zero, ty, false),
            }
        })
    }
}
