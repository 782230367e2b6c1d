//! Gives the body of a kernel that is called to a plain function, as clang now does. Older ones call
//! the kernel itself, which LLVM no longer verifies.
//!
//! ```text
//! before:  call spir_kernel void @k()
//! after:   call spir_func void @__clang_ocl_kern_imp_k()      ; and so does @k
//! ```

use warpway_llvm::{Builder, Linkage, Module, Place};

use crate::ir::redirect_call;

const SPIR_FUNC: u32 = 75;
const SPIR_KERNEL: u32 = 76;

pub(in crate::frontends) fn separate_called_kernels(module: &Module) {
    for kernel in module.functions().into_iter().filter(|it| it.convention() == SPIR_KERNEL) {
        let (calls, signature) = (kernel.calls(), kernel.content_type());
        if calls.is_empty() || !signature.result().is_void() {
            continue;
        }
        let body =
            module.add_function(&format!("__clang_ocl_kern_imp_{}", kernel.name()), signature);
        body.set_convention(SPIR_FUNC);
        body.copy_attributes(Place::Function, kernel, Place::Function);
        for (index, (old, new)) in (0..).zip(kernel.parameters().into_iter().zip(body.parameters()))
        {
            body.copy_attributes(Place::Parameter(index), kernel, Place::Parameter(index));
            old.replace_uses(new);
        }
        for call in calls {
            redirect_call(call, body);
            call.set_convention(SPIR_FUNC);
        }
        if !kernel.is_declaration() {
            body.set_linkage(Linkage::Internal);
            kernel.move_blocks_to(body);
            let builder = Builder::at_end(kernel.add_block("start"));
            builder.call(body, &kernel.parameters());
            builder.ret(None);
        }
    }
}
