//! Metal's IR can be read and explored, but not compiled: its kernels take their positions and
//! resources as parameters that only metadata explains.

use warpway_llvm::{Builder, Module};

use crate::validate::explain;
use crate::{Code, passes};

/// Starts each function with a call that validation refuses.
pub(super) fn refuse(module: &Module) {
    if !module.triple().starts_with("air") {
        return;
    }
    passes::forget_inferred_attributes(module);
    let refused = module.add_function("warpway.refused.air", module.void().function(&[]));
    explain(
        refused,
        Code::Unsupported,
        "the kernel is Metal's own IR, which can be explored but not compiled again",
        "`warpway explore --stage input` shows it; compile from the kernel's source",
    );
    for function in module.definitions().into_iter().filter(|function| !function.is_local()) {
        Builder::at_start(function).call(refused, &[]);
    }
}
