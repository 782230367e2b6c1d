//! Moves all constants of a kernel whose results may point to them into one static, which the launcher
//! provides. It can then tell such a pointer, and turn it into one to the same bytes on the host.
//!
//! ```text
//! before:  store ptr @message, ptr %result
//! after:   %constants = call ptr @warpway_state_pointer(i32 8)
//!          %message = getelementptr i8, ptr %constants, i64 16
//!          store ptr %message, ptr %result
//! ```

use std::collections::HashMap;

use warpway_cache::Key;
use warpway_device::abi::slot;
use warpway_image::Static;
use warpway_image::plan::Constants;
use warpway_llvm::{Builder, Module, Value};

use super::Packed;
use crate::Result;
use crate::analysis::graph::reachable;
use crate::ir::{self, Builtin};
use crate::passes::{Run, legalize};

pub(super) fn pool_constants(run: &Run<'_>, module: &mut Module) -> Result<()> {
    legalize::expand_constants.apply(module)?;
    let is_constant =
        |it: Value<'_>| !it.is_function() && it.is_read_only() && !it.is_declaration();
    // The compiler itself reads the text of a fault.
    let is_text = |user| matches!(Builtin::called_by(user), Some(Builtin::Fault | Builtin::Site));
    let mut variables = module.variables();
    variables.retain(|&it| {
        reachable(it).into_iter().all(is_constant) && !it.users().into_iter().all(is_text)
    });
    if variables.is_empty() {
        return Ok(());
    }
    let Packed { bytes, align, offsets, pointers, .. } = Packed::of(module, &variables)?;
    let mut products = run.products.borrow_mut();
    let index = products.statics.len() as u32;
    for (variable, offset) in offsets {
        let mut made = HashMap::new();
        for user in variable.users().into_iter().filter(|&it| it.is_instruction() && !is_text(it)) {
            let address = made.entry(user.parent()).or_insert_with(|| {
                let builder = Builder::before(ir::first_after_slots(user.parent()));
                builder.offset(
                    Builtin::StatePointer.call(&builder, &[module.i32(slot::STATICS + index)]),
                    offset,
                )
            });
            ir::replace_operand(user, variable, *address);
        }
    }
    let id = Key::of(&[format!("{align} {pointers:?}").as_bytes(), &bytes]).to_bytes();
    products.statics.push(Static { id, align: align.into(), initial: bytes });
    products.constants = Some(Constants { index, pointers });
    Ok(())
}
