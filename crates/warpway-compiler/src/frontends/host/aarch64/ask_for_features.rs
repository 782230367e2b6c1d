//! On AArch64 a program asks Linux what its processor can do. That becomes a question to the builtin for `cpuid`, at
//! leaves that x86 does not have, so that the answer is folded in the same way.
//!
//! ```text
//! before:  %features = call i64 @getauxval(i64 16)
//! after:   %low = call i32 @warpway.cpuid(i32 268435472, i32 0)
//!          %features = zext i32 %low to i64
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::ir::Builtin;

/// Linux's `AT_HWCAP`, and the three words that continue it.
const KEYS: [u64; 4] = [16, 26, 29, 30];
const LEAVES: u32 = 1 << 28;
/// The leaf for `AT_HWCAP`.
pub(crate) const CAPABILITIES: u32 = LEAVES + KEYS[0] as u32;
/// Its answer: floats and NEON.
pub(crate) const BASELINE: u32 = 0b11;

pub(crate) fn ask_for_features(module: &Module) {
    let function = module.function("getauxval").filter(|it| it.is_declaration());
    for call in function.map(Value::calls).unwrap_or_default() {
        let key = call.arguments().first().and_then(|it| it.as_u64());
        if let Some(key) = key.filter(|key| KEYS.contains(key))
            && call.is(Opcode::Call)
            && call.ty() == module.int(64)
        {
            let (builder, leaf) = (Builder::before(call), module.i32(LEAVES + key as u32));
            let low = Builtin::Cpuid.call(&builder, &[leaf, module.i32(0)]);
            call.replace_with(builder.resize(low, call.ty(), false));
        }
    }
}
