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

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Module, Opcode, TypeKind, Value};

use super::guesses::is_equality;
use crate::ir::{Arithmetic, after_phis, replace_operand};

/// The lanes of a register of masks.
const LANES: u32 = 8;

pub(in crate::targets::cpu) fn widen_masks(module: &Module) {
    module.definitions().into_iter().for_each(widen_in);
}

fn is_mask(value: &Value<'_>) -> bool {
    value.ty().kind() == TypeKind::Vector && value.ty().scalar() == value.module().int(1)
}

fn widen_in<'m>(function: Value<'m>) {
    let masks = Vec::from_iter(
        function.reverse_postorder().into_iter().flat_map(Block::instructions).filter(is_mask),
    );
    let wide_type = |mask: Value<'m>| function.module().int(32).vector(mask.ty().len() as u32);
    let uses: Vec<_> = masks.iter().map(|&mask| (mask, mask.users())).collect();
    let mut wide = HashMap::<Value<'m>, Value<'m>>::new();
    let widened = |wide: &mut HashMap<_, _>, mask: Value<'m>| {
        *wide.entry(mask).or_insert_with(|| {
            let next = mask.is_instruction().then(|| mask.next().map(after_phis)).flatten();
            next.map_or_else(|| Builder::at_start(function), Builder::before).cast(
                Opcode::SExt,
                mask,
                wide_type(mask),
            )
        })
    };

    // The phis, and the logic that follows from them, are done on wide masks.
    let mut replaced = HashSet::new();
    for &mask in &masks {
        let is_far = |it: Value<'m>| {
            replaced.contains(&it)
                || is_mask(&it) && it.is_instruction() && it.block() != mask.block()
        };
        let builder = Builder::before(mask);
        let mut of = |index| widened(&mut wide, mask.operand(index));
        let new = match mask.opcode() {
            Some(Opcode::Phi) => builder.phi(wide_type(mask)),
            _ if !mask.operands().any(is_far) => continue,
            Some(opcode @ (Opcode::And | Opcode::Or | Opcode::Xor)) => {
                builder.binary(opcode, of(0), of(1))
            }
            Some(Opcode::Freeze) => builder.freeze(of(0)),
            Some(Opcode::Select) if !is_mask(&mask.operand(0)) => {
                builder.select(mask.operand(0), of(1), of(2))
            }
            // A lane that is not chosen may be poison.
            Some(Opcode::Select) => {
                let [chooser, then, otherwise] = [0, 1, 2].map(|index| builder.freeze(of(index)));
                let is_set = |lane| mask.operand(1).member(lane).and_then(Value::as_u64) == Some(1);
                match (
                    mask.operand(1).is_constant() && (0..mask.ty().len() as u32).all(is_set),
                    mask.operand(2).is_zero(),
                ) {
                    (_, true) => builder.and(chooser, then),
                    (true, _) => builder.or(chooser, otherwise),
                    _ => builder.select(builder.is_negative(chooser), then, otherwise),
                }
            }
            _ => continue,
        };
        wide.insert(mask, new);
        replaced.insert(mask);
    }
    for &phi in masks.iter().filter(|it| it.is(Opcode::Phi)) {
        let new = wide[&phi];
        phi.incoming()
            .into_iter()
            .for_each(|(mask, from)| new.add_incoming(widened(&mut wide, mask), from));
    }
    for (mask, users) in uses {
        let is_far = |user: &Value<'m>| replaced.contains(&mask) || user.block() != mask.block();
        for user in users
            .into_iter()
            .filter(|user| !replaced.contains(user) && !user.is(Opcode::Phi) && is_far(user))
        {
            let (builder, mask_here) = (Builder::before(user), widened(&mut wide, mask));
            replace_operand(user, mask, builder.is_negative(mask_here));
            test_by_registers(user, mask_here);
        }
    }
    for mask in masks.into_iter().filter(|it| replaced.contains(it)) {
        mask.replace_with(mask.ty().poison());
    }
}

/// Where `bits` is a bit for each lane of `wide`, and is only compared with zero, joins the registers first.
fn test_by_registers<'m>(bits: Value<'m>, wide: Value<'m>) {
    let (lanes, builder) = (wide.ty().len() as u32, Builder::before(bits));
    let is_test =
        |it: &Value<'_>| it.is(Opcode::ICmp) && is_equality(*it) && it.operand(1).is_zero();
    if bits.is(Opcode::BitCast)
        && bits.ty() == bits.module().int(lanes)
        && lanes > LANES
        && lanes.is_multiple_of(LANES)
        && bits.users().iter().all(is_test)
    {
        let register =
            |first: u32| builder.shuffle(wide, wide, &Vec::from_iter(first..first + LANES));
        let any = (LANES..lanes)
            .step_by(LANES as usize)
            .fold(register(0), |all, first| builder.or(all, register(first)));
        let few = builder.cast(Opcode::BitCast, builder.is_negative(any), bits.module().int(LANES));
        bits.replace_uses(builder.fit(few, lanes));
    }
}
