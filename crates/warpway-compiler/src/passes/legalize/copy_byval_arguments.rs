//! Has the caller make the copy that `byval` asks for. The kernel's own parameters stay.
//!
//! ```text
//! before:  call void @f(ptr byval([24 x i8]) %value)
//! after:   call void @llvm.memcpy(ptr %copy, ptr %value, i64 24, i1 false)
//!          call void @f(ptr %copy)
//! ```

use warpway_llvm::{Builder, Module, Place};

use crate::Result;
use crate::ir::facts::KERNEL;

pub(crate) fn copy_byval_arguments(module: &mut Module) -> Result<()> {
    let layout = module.layout();
    for function in module.definitions().into_iter().filter(|it| !KERNEL.is_on(*it)) {
        for index in 0..function.parameters().len() as u32 {
            let place = Place::Parameter(index);
            let Some(ty) = function.byval_type(place) else { continue };
            let align = function.align_attribute(place).map_or(layout.align(ty), |it| it as u32);
            for call in function.calls() {
                let copy = Builder::at_start(call.parent()).alloca(ty, align);
                Builder::before(call).copy_bytes(
                    copy,
                    call.operand(index),
                    module.i64(layout.size(ty)),
                );
                call.set_operand(index, copy);
                call.remove_attribute(place, "byval");
                call.clear_tail_call();
            }
            function.remove_attribute(place, "byval");
        }
    }
    Ok(())
}
