//! Has each function copy its own `byval` arguments. The back end would take their addresses for
//! private ones, and the host's are generic.
//!
//! ```text
//! before:  define void @f(ptr byval([24 x i8]) align 8 %p) {
//! after:   define void @f(ptr %p) {
//!            %copy = alloca [24 x i8], align 8
//!            call void @llvm.memcpy(ptr %copy, ptr %p, i64 24)
//! ```

use warpway_llvm::{Attribute, Builder, Module, Place};

pub(super) fn copy_byval(module: &Module) {
    let layout = module.layout();
    for function in module.definitions() {
        for (place, parameter) in (0..).map(Place::Parameter).zip(function.parameters()) {
            if let Some(ty) = function.byval_type(place) {
                let (builder, size) = (Builder::at_start(function), layout.size(ty));
                let align = function.align_attribute(place).unwrap_or(layout.align(ty).into());
                let copy = builder.alloca(module.bytes(size), align as u32);
                parameter.replace_uses(copy);
                let copying = builder.copy_bytes(copy, parameter, module.i64(size));
                copying.add_attribute(Place::Parameter(0), Attribute::Number("align", align));
                // These described the copy.
                for holder in function.calls().into_iter().chain([function]) {
                    holder.unmark("memory");
                    for name in
                        ["byval", "align", "noalias", "readnone", "writeonly", "initializes"]
                    {
                        holder.remove_attribute(place, name);
                    }
                }
            }
        }
    }
}
