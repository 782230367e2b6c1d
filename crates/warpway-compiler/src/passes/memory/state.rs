//! The launcher's state: as a variable of the module, which is how CUDA and HIP take it, or as parameters.

use warpway_device::abi::{Fault, slot, symbol};
use warpway_llvm::{Builder, Linkage, Module, Value};

use crate::analysis::graph::reachable;
use crate::{Error, Result, ir};

/// The text of a target's builtins, with the sizes that `module` needs.
pub(crate) fn fill_in(module: &Module, builtins: &str) -> String {
    let slots = ir::state_reads(module).into_iter().filter_map(|(_, slot)| slot);
    let words = slots.map(|slot| u64::from(slot) + 1).fold(slot::STATICS.into(), u64::max);
    builtins
        .replace("$STATE", "{ ptr, i64, i64, $REST }")
        .replace("$REST", &format!("[{} x i64]", words - 3))
        .replace("$FAULT", &size_of::<Fault>().to_string())
}

pub(crate) fn drop_if_unused(module: &mut Module) -> Result<()> {
    let used = reachable(ir::kernel(module));
    for name in [&*symbol::STATE.to_string_lossy(), symbol::FAULT] {
        if let Some(unused) = module.variable(name).filter(|it| !used.contains(it)) {
            unused.set_linkage(Linkage::Internal);
        }
    }
    Ok(module.run_passes("globaldce", None)?)
}

pub(crate) fn has_variable(module: &Module) -> bool {
    module.variables().into_iter().any(ir::is_state)
}

/// Gives each word of state that the kernel reads a placeholder of its own, for `thread_parameter`.
/// Returns those with their slots, in order.
pub(crate) fn placeholders(module: &Module) -> Result<Vec<(u32, Value<'_>)>> {
    let mut found = std::collections::BTreeMap::new();
    for (call, slot) in ir::state_reads(module) {
        let slot = slot.ok_or_else(|| {
            Error::Input("a slot of the launcher's state must be a constant".into())
        })?;
        let add = || {
            module
                .add_function(&ir::own_name(format_args!("state_{slot}")), call.ty().function(&[]))
        };
        let placeholder = *found.entry((slot, call.ty().is_pointer())).or_insert_with(add);
        call.replace_with(Builder::before(call).call(placeholder, &[]));
    }
    Ok(found.into_iter().map(|((slot, _), placeholder)| (slot, placeholder)).collect())
}
