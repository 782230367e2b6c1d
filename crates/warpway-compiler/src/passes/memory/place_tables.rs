//! Takes large constants out of a Rust program's kernel, and has the launcher provide them as it
//! does device statics. In the code, a table would be stored once for each instruction set, target
//! and shortcut, and PTX would spell each byte in decimal. This way the image holds it once, and the
//! kernels on a device share one copy.
//!
//! A table that holds addresses stays in the code, and so does one that another constant points to.
//!
//! ```text
//! before:  %entry = getelementptr i8, ptr @TABLE, i64 %i
//! after:   %table = call ptr @warpway_state_pointer(i32 8)
//!          %entry = getelementptr i8, ptr %table, i64 %i
//! ```

use std::collections::HashMap;

use warpway_cache::Key;
use warpway_device::abi::slot;
use warpway_image::Static;
use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::analysis::addresses::split;
use crate::analysis::constants::Constant;
use crate::analysis::graph::reachable_from;
use crate::ir::{Builtin, first_after_slots};
use crate::passes::Run;

/// A smaller table costs little room, and in the code the optimiser still sees its values.
const SMALLEST: u64 = 64 << 10;

/// Adds the tables that the run's statics lack to their end.
pub(super) fn place_tables(run: &Run<'_>, module: &Module) {
    let statics = &mut run.products.borrow_mut().statics;
    for variable in module.variables() {
        let Some(table) = Constant::at(variable).filter(|it| it.size() >= SMALLEST) else {
            continue;
        };
        let Some((uses, initial)) = uses(variable).zip(table.bytes(0, table.size())) else {
            continue;
        };
        // Two statics have two addresses, even if their bytes are the same.
        let name = if variable.address_matters() { variable.name() } else { String::new() };
        let align = u64::from(variable.align().max(module.layout().align(variable.content_type())));
        let id = Key::of(&[name.as_bytes(), &align.to_le_bytes(), &initial]).to_bytes();
        let index = statics.iter().position(|known| known.id == id).unwrap_or_else(|| {
            statics.push(Static { id, align, initial });
            statics.len() - 1
        });
        let (slot, mut made) = (module.i32(slot::STATICS + index as u32), HashMap::new());
        for (user, operand, offset) in uses {
            let address = made.entry((user.parent(), offset)).or_insert_with(|| {
                let builder = Builder::before(first_after_slots(user.parent()));
                let start = Builtin::StatePointer.call(&builder, &[slot]);
                builder.offset(start, offset as u64)
            });
            user.set_operand(operand, *address);
        }
    }
}

/// Each instruction that names a place in `table`, with the operand's number and the place's offset,
/// unless something needs the address to be a constant.
fn uses(table: Value<'_>) -> Option<Vec<(Value<'_>, u32, i64)>> {
    let (layout, mut found) = (table.module().layout(), Vec::new());
    let is_place = |it: &Value<'_>| it.is_constant() && it.is(Opcode::GetElementPtr);
    for place in reachable_from([table], |it| it.users().into_iter().filter(is_place)) {
        let (base, offset) = split(&layout, place);
        (base == table && place.ty() == table.module().ptr()).then_some(())?;
        for user in place.users().into_iter().filter(|it| !is_place(it)) {
            // The compiler itself reads the text of a fault.
            let is_text = matches!(Builtin::called_by(user), Some(Builtin::Fault | Builtin::Site));
            (user.is_instruction() && !is_text).then_some(())?;
            let operands = (0..).zip(user.operands()).filter(|it| it.1 == place);
            found.extend(operands.map(|(operand, _)| (user, operand, offset)));
        }
    }
    Some(found).filter(|found| !found.is_empty())
}
