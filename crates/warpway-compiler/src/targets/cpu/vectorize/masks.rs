//! Keeps a mask that crosses from one block to another as wide as the comparison that made it.
//!
//! Before AVX-512 a mask is an ordinary vector. Within a block LLVM picks its width well, but between
//! blocks it packs it into 128 bits, and so packs and unpacks in every round of a loop. Runs after
//! the optimiser, which would undo it.
//!
//! ```text
//! before:  %lanes = phi <8 x i1> [ %inside, %loop ], ..
//! after:   %wide = phi <8 x i32> [ %inside.wide, %loop ], ..
//!          %lanes = icmp slt <8 x i32> %wide, zeroinitializer
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::ir::Arithmetic;

pub(in crate::targets::cpu) fn widen_masks(module: &Module) {
    for function in module.definitions() {
        let is_mask = |it: &Value<'_>| {
            it.ty().kind() == TypeKind::Vector && it.ty().scalar() == module.int(1)
        };
        let masks: Vec<_> = function.instructions().into_iter().filter(is_mask).collect();
        let wide_type = |mask: Value<'_>| module.int(32).vector(mask.ty().len() as u32);
        let phis: Vec<_> = masks.iter().copied().filter(|it| it.is(Opcode::Phi)).collect();
        let mut wide: HashMap<_, _> =
            phis.iter().map(|&phi| (phi, Builder::before(phi).phi(wide_type(phi)))).collect();
        let mut widened = |mask| {
            *wide.entry(mask).or_insert_with(|| {
                let next = Value::is_instruction(mask).then(|| mask.next()).flatten();
                let builder = next.map_or_else(|| Builder::at_start(function), Builder::before);
                builder.cast(Opcode::SExt, mask, wide_type(mask))
            })
        };
        let uses: Vec<_> = masks.iter().map(|&mask| (mask, mask.users())).collect();
        for &phi in &phis {
            phi.incoming()
                .into_iter()
                .for_each(|(mask, from)| widened(phi).add_incoming(widened(mask), from));
        }
        for (mask, users) in uses {
            let is_far = |user: &Value<'_>| mask.is(Opcode::Phi) || user.block() != mask.block();
            for user in users.into_iter().filter(|user| !user.is(Opcode::Phi) && is_far(user)) {
                let narrow = Builder::before(user).is_negative(widened(mask));
                let places =
                    (0..).zip(user.operands().collect::<Vec<_>>()).filter(|&(_, it)| it == mask);
                places.for_each(|(index, _)| user.set_operand(index, narrow));
            }
        }
        phis.into_iter().for_each(Value::erase);
    }
}
