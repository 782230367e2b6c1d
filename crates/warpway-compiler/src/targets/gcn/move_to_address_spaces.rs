//! Moves stack slots to private memory and variables to global memory, as the new data layout
//! demands. Their users get a generic address, so every pointer that is stored or compared keeps
//! its 64 bits and its null of 0; the optimiser narrows those that it can follow.
//!
//! ```text
//! before:  %slot = alloca ptr
//!          call void @llvm.lifetime.start.p0(ptr %slot)
//! after:   %private = alloca ptr, addrspace(5)
//!          %slot = addrspacecast ptr addrspace(5) %private to ptr
//!          call void @llvm.lifetime.start.p5(ptr addrspace(5) %private)
//! ```

use warpway_llvm::{Builder, Linkage, Module, Opcode, Value};

use super::{GLOBAL, PRIVATE};
use crate::ir::{self, remake_variable};

/// The module already has AMD's data layout.
pub(super) fn move_to_address_spaces(module: &Module) {
    let is_generic = |it: &Value<'_>| it.ty() == module.ptr();
    let mut slots = module.instructions();
    slots.retain(|it| it.is(Opcode::Alloca) && is_generic(it));
    slots.into_iter().for_each(move_slot);
    move_stack_pointers(module);
    let variables = module.variables().into_iter().filter(is_generic);
    variables.filter(|it| it.linkage() != Linkage::Appending).for_each(move_variable);
}

fn move_slot(slot: Value<'_>) {
    let (module, builder) = (slot.module(), Builder::before(slot));
    let private = builder.alloca(slot.allocated_type(), slot.align());
    private.set_operand(0, slot.operand(0));
    for marker in slot.users() {
        let name = marker.called_function().map(Value::name).unwrap_or_default();
        if let Some(stem) = name.strip_suffix(".p0").filter(|it| it.starts_with("llvm.lifetime.")) {
            let mut arguments = marker.arguments();
            arguments.pop();
            arguments.push(private);
            let intrinsic = module.intrinsic(stem, &[private.ty()]);
            marker.replace_with(Builder::before(marker).call(intrinsic, &arguments));
        }
    }
    // The inliner moves only an unbroken row of slots to its caller's entry.
    let mut rest = std::iter::successors(slot.next(), |last| last.next());
    let after = rest.find(|it| !it.is(Opcode::Alloca)).expect("a block has a terminator");
    slot.replace_with(Builder::before(after).cast(Opcode::AddrSpaceCast, private, module.ptr()));
}

fn move_stack_pointers(module: &Module) {
    let private = module.ptr_in(PRIVATE);
    for call in ir::calls_of(module, "llvm.stacksave.p0") {
        let builder = Builder::before(call);
        let top = builder.call(module.intrinsic("llvm.stacksave", &[private]), &[]);
        // It is no address of an item's own, so a cast would not bring it back.
        let number = builder.cast(Opcode::PtrToInt, top, module.int(64));
        call.replace_with(builder.cast(Opcode::IntToPtr, number, module.ptr()));
    }
    for call in ir::calls_of(module, "llvm.stackrestore.p0") {
        let builder = Builder::before(call);
        let number = builder.cast(Opcode::PtrToInt, call.operand(0), module.int(64));
        let top = builder.cast(Opcode::IntToPtr, number, private);
        call.replace_with(builder.call(module.intrinsic("llvm.stackrestore", &[private]), &[top]));
    }
}

fn move_variable(variable: Value<'_>) {
    let moved = remake_variable(variable, variable.initializer(), Some(GLOBAL));
    variable.replace_uses(moved.const_address_space_cast(variable.module().ptr()));
}
