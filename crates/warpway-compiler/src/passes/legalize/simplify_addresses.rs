//! Gives each `getelementptr` one index of 64 bits, so that no struct or array type is left to write.
//!
//! ```text
//! before:  %field = getelementptr { i32, i32 }, ptr %p, i32 %i, i32 1
//! after:   %wide = sext i32 %i to i64
//!          %element = getelementptr [8 x i8], ptr %p, i64 %wide
//!          %field = getelementptr i8, ptr %element, i64 4
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::Result;
use crate::analysis::addresses::offset_terms;

pub(super) fn simplify_addresses(module: &mut Module) -> Result<()> {
    let (layout, word) = (module.layout(), module.int(64));
    for gep in module.instructions().into_iter().filter(|it| it.is(Opcode::GetElementPtr)) {
        if gep.operands().count() != 2 || gep.operand(1).ty() != word {
            let (offset, terms) = offset_terms(&layout, gep);
            gep.replace_with(chain(&Builder::before(gep), gep.operand(0), offset, terms));
        }
    }
    Ok(())
}

/// `base`, advanced by `offset` and by each index times its stride.
pub(super) fn chain<'m>(
    builder: &Builder<'m>,
    base: Value<'m>,
    offset: i64,
    terms: impl IntoIterator<Item = (Value<'m>, u64)>,
) -> Value<'m> {
    let module = base.module();
    let step = |address, (index, stride)| {
        builder.element(module.bytes(stride), address, builder.resize(index, module.int(64), true))
    };
    builder.offset(terms.into_iter().fold(base, step), offset as u64)
}
