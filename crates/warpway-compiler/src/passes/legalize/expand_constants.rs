//! Turns constant expressions into instructions, which the other passes can then change. The
//! `freeze` keeps LLVM from folding them back.
//!
//! ```text
//! before:  %x = load i32, ptr getelementptr (i8, ptr @table, i64 4)
//! after:   %table = freeze ptr @table
//!          %at = getelementptr i8, ptr %table, i64 4
//!          %x = load i32, ptr %at
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, Value, ValueKind};

use super::simplify_addresses::chain;
use crate::analysis::addresses::offset_terms;
use crate::{Error, Result};

pub(crate) fn expand_constants(module: &mut Module) -> Result<()> {
    for instruction in module.instructions() {
        // A phi must have the same value for all edges from one block.
        let mut made = HashMap::new();
        for (index, operand) in
            (0..).zip(instruction.operands()).filter(|it| it.1.kind() == ValueKind::Expression)
        {
            let place = match instruction.is(Opcode::Phi) {
                true => instruction.incoming()[index as usize].1.terminator(),
                false => instruction,
            };
            let value = match made.get(&(place, operand)) {
                Some(&value) => value,
                None => expand(&Builder::before(place), operand)?,
            };
            made.insert((place, operand), value);
            instruction.set_operand(index, value);
        }
    }
    Ok(())
}

fn expand<'m>(builder: &Builder<'m>, constant: Value<'m>) -> Result<Value<'m>> {
    let Some(opcode) = constant.opcode() else { return Ok(builder.freeze(constant)) };
    let first = expand(builder, constant.operand(0))?;
    Ok(match (opcode, constant.operands().count()) {
        (Opcode::GetElementPtr, _) if constant.ty().is_pointer() => {
            let (offset, terms) = offset_terms(&constant.module().layout(), constant);
            let terms =
                terms.into_iter().map(|(index, stride)| Ok((expand(builder, index)?, stride)));
            chain(builder, first, offset, terms.collect::<Result<Vec<_>>>()?)
        }
        (Opcode::PtrToAddr, _) => builder.cast(Opcode::PtrToInt, first, constant.ty()),
        (Opcode::Add | Opcode::Sub | Opcode::Xor, _) => {
            builder.binary(opcode, first, expand(builder, constant.operand(1))?)
        }
        (_, 1) => builder.cast(opcode, first, constant.ty()),
        _ => {
            return Err(Error::Input(format!(
                "this target has nothing for the constant `{constant}`"
            )));
        }
    })
}
