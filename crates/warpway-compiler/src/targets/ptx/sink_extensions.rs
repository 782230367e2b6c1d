//! Repeats the extension of a 32-bit index in each block that makes an address of it. The back end
//! sees one block at a time, and only there can it use one `mad.wide` instead of three instructions.
//!
//! ```text
//! before:  %wide = sext i32 %i to i64        after:  read:
//!        read:                                         %wide = sext i32 %i to i64
//!          %at = getelementptr .., i64 %wide           %at = getelementptr .., i64 %wide
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

pub(super) fn sink_extensions(module: &Module) {
    let is_extension = |it: Value<'_>| {
        it.is_instruction()
            && (it.is(Opcode::SExt) || it.is(Opcode::ZExt))
            && it.operand(0).ty() == module.int(32)
    };
    for address in module.instructions().into_iter().filter(|it| it.is(Opcode::GetElementPtr)) {
        for (place, index) in (0..).zip(address.operands().collect::<Vec<_>>()) {
            if is_extension(index) && index.block() != address.block() {
                address.set_operand(place, Builder::before(address).copy(index));
                // The back end would fold the copies into it again.
                if index.users().is_empty() {
                    index.erase();
                }
            }
        }
    }
}
