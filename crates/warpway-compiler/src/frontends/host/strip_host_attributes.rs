//! Removes what ties functions and variables to the host: its processor, calling conventions,
//! sections, stack probes, and a front end's wish not to optimise.
//!
//! `nounwind` goes too. To the optimiser a fault must look like an exception, after which the
//! caller can see memory; else it drops the stores that an item made before it faulted.
//!
//! ```text
//! before:  define preserve_mostcc void @f() nounwind uwtable "target-cpu"="x86-64"
//! after:   define void @f() "no-builtins"
//! ```

use warpway_llvm::{Module, Opcode, Place, Value};

use crate::ir;

const HOST_ONLY: [&str; 9] = [
    "nounwind",
    "uwtable",
    "nonlazybind",
    "ssp",
    "sspstrong",
    "sspreq",
    "noredzone",
    "nobuiltin",
    "builtin",
];

pub(crate) fn strip_host_attributes(module: &Module) {
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        if function.has("optnone") {
            function.unmark("optnone");
            function.unmark("noinline");
        }
        strip(function);
        function.set_section("");
        ir::forbid_library_calls(function);
    }
    for call in module.instructions().into_iter().filter(|it| it.is_call()) {
        if !call.callee().is_intrinsic() {
            strip(call);
            if call.is(Opcode::Call) {
                call.clear_tail_call();
            }
        }
    }
    for variable in module.variables().into_iter().filter(|it| !it.name().starts_with("llvm.")) {
        if variable.section() != ir::SET_BY_HOST {
            variable.set_section("");
        }
    }
}

fn strip(holder: Value<'_>) {
    holder.set_convention(0);
    HOST_ONLY.into_iter().for_each(|attribute| holder.unmark(attribute));
    for (key, _) in holder.text_attributes(Place::Function) {
        if !ir::facts::is_fact(&key) && key != "alloc-family" {
            holder.unmark(&key);
        }
    }
}
