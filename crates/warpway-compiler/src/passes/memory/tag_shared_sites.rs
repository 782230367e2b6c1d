//! Numbers the calls of `warpway_shared` before the optimiser can copy or merge them: each call in
//! the input is one block, however often it is inlined. Their sizes need not be constants yet.
//!
//! ```text
//! before:  %tile = call ptr @warpway_shared(i64 1024, i64 4)
//! after:   %tile = call ptr @warpway.shared.site(i32 0, i64 1024, i64 4)
//! ```

use warpway_llvm::{Attribute, Builder, Module, Place};

use crate::ir::Builtin;

pub(crate) fn tag_shared_sites(module: &Module) {
    let calls = Builtin::Shared.calls(module).into_iter();
    for (site, call) in
        (0..).zip(calls.filter(|call| call.call_signature() == Builtin::Shared.signature(module)))
    {
        let tagged =
            module.declare(Builtin::SharedSite.symbol(), Builtin::SharedSite.signature(module));
        tagged.add_attribute(Place::Function, Attribute::Number("memory", 0));
        ["nounwind", "willreturn", "nomerge"].into_iter().for_each(|flag| tagged.mark(flag));
        let arguments = [module.i32(site), call.operand(0), call.operand(1)];
        call.replace_with(Builder::before(call).call(tagged, &arguments));
    }
}
