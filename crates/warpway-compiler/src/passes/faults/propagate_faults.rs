//! Brings each fault up to the kernel by ordinary returns. A trap would poison a CUDA context, end a
//! whole AMD wave, and does not exist in SPIR-V or Metal.
//!
//! A function that can fault also returns whether it has. Afterwards only the kernel calls
//! `warpway_unwind`.
//!
//! ```text
//! before:  %x = call i32 @may_fault()
//! after:   %pair = call { i32, i1 } @may_fault()
//!          %x = extractvalue { i32, i1 } %pair, 0
//!          %faulted = extractvalue { i32, i1 } %pair, 1
//!          br i1 %faulted, label %unwind, label %next
//! ```

use warpway_llvm::{Builder, Module, Opcode, Place, Value};

use crate::analysis::graph::callers;
use crate::ir::{self, Builtin, cut_before};

pub(crate) fn propagate_faults(module: &Module) {
    let Some(unwind) = Builtin::Unwind.function(module) else { return };
    let kernel = ir::kernel(module);
    let mut faulting = callers([unwind]);
    faulting.retain(|&function| function != kernel);
    let moved: Vec<_> =
        faulting.into_iter().map(|function| (function, add_flag(function))).collect();

    for (old, new) in moved {
        for call in old.calls() {
            let builder = Builder::at_end(call.parent().add_block("unwind"));
            Builtin::Unwind.call(&builder, &[]);
            let exit = builder.unreachable().block();
            let builder = Builder::at_end(call.split_before()).located_at(call);
            let outcome = builder.repeat_call(call, new, &[]);
            forget_struct_return(outcome);
            let (value, flag) = match call.ty().is_void() {
                true => (call, outcome),
                false => (builder.extract(outcome, 0), builder.extract(outcome, 1)),
            };
            builder.branch(flag, exit, call.block());
            call.replace_with(value);
        }
    }
    for call in unwind.calls().into_iter().filter(|call| call.parent() != kernel) {
        let result = call.parent().content_type().result();
        let builder = cut_before(call);
        let faulted = module.bool(true);
        builder.ret(Some(if result == faulted.ty() {
            faulted
        } else {
            builder.insert(result.poison(), 1, faulted)
        }));
    }
}

/// Moves `function` to a signature with the flag, which each of its returns leaves clear.
fn add_flag(function: Value<'_>) -> Value<'_> {
    let (module, signature) = (function.module(), function.content_type());
    let result = match signature.result() {
        void if void.is_void() => module.int(1),
        value => module.struct_of(&[value, module.int(1)]),
    };
    let moved = function
        .move_to_signature(result.signature(&signature.parameters(), signature.is_variadic()));
    forget_struct_return(moved);
    for ret in moved.instructions().into_iter().filter(|it| it.is(Opcode::Ret)) {
        let (builder, clear) = (Builder::before(ret), module.bool(false));
        builder.ret(Some(
            ret.operands().next().map_or(clear, |value| builder.compose(result, [value, clear])),
        ));
        ret.erase();
    }
    moved
}

/// A function with `sret` must return nothing, and one that allocates a pointer.
fn forget_struct_return(holder: Value<'_>) {
    [0, 1].into_iter().for_each(|index| holder.remove_attribute(Place::Parameter(index), "sret"));
    ["allockind", "allocsize"].into_iter().for_each(|attribute| holder.unmark(attribute));
}
