//! The launcher's state as a variable of the module, which is how CUDA and HIP both take it.

use warpway_device::abi::{Fault, slot};
use warpway_llvm::{Linkage, Module};

use crate::analysis::graph::reachable;
use crate::{Result, names};

/// The text of a target's builtins, with the sizes that `module` needs.
pub(in crate::targets) fn fill_in(module: &Module, builtins: &str) -> String {
    let calls = names::calls_of(module, names::STATE_POINTER);
    let slots = calls.into_iter().filter_map(|call| call.operand(0).as_u64());
    let words = slots.map(|slot| slot + 1).fold(slot::STATICS.into(), u64::max);
    builtins
        .replace("$STATE", "{ ptr, i64, i64, $REST }")
        .replace("$REST", &format!("[{} x i64]", words - 3))
        .replace("$FAULT", &size_of::<Fault>().to_string())
}

pub(in crate::targets) fn drop_if_unused(module: &mut Module) -> Result<()> {
    let used = reachable(names::kernel(module));
    for name in ["__warpway_state", "__warpway_fault"] {
        if let Some(unused) = module.variable(name).filter(|it| !used.contains(it)) {
            unused.set_linkage(Linkage::Internal);
        }
    }
    Ok(module.run_passes("globaldce", None)?)
}
